//! Lends a login from a person's own browser as a named session. Only the command line and the extension lead here.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use browser_driver::{LoginReading, StorageState, TabLogin, TabState};
use forge_primitives::{LendRequest, PERSON, Role, SessionName, SessionSlot, random_id};
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

use super::{browser::BrowserFamily, sessions::seed_from};
use crate::{
    Error,
    activity::{Entry, Outcome, Query},
    caller::Caller,
    config::{EngineName, Policies, Policy, RelayChoice, Writes},
    error::Result,
    hosts::{
        self, Source,
        relay::{Offer, Relay},
    },
    session::{Session, Sessions},
    store::{Kind, Loan, Record, Saved, Tabs},
    tools::TabObservation,
};

const MAX_ORIGINS: usize = 20;
const MAX_PROJECT_BYTES: usize = 4096;
/// An application may take this long after its page has loaded to show that it does not know the user.
const TIME_TO_REJECT: Duration = Duration::from_secs(1);
const USE_THE_RELAY: &str = "A site may bind a login to its device, or change its token on each use. Agents can then \
    work in your own browser instead, with --extension.";

/// What a person has agreed to lend.
struct Terms {
    name: SessionName,
    origins: Vec<Url>,
    writes: Writes,
}

impl Terms {
    fn new(name: SessionName, origins: &[String], writes: Writes) -> Result<Self> {
        if !(1..=MAX_ORIGINS).contains(&origins.len()) {
            return Err(Error::Refused(format!("A login is lent for 1 to {MAX_ORIGINS} origins.")));
        }
        let parse = |text: &String| {
            let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let origin = url.map(|url| url.origin().ascii_serialization()).filter(|origin| !origin.contains('*'));
            origin
                .and_then(|origin| origin.parse().ok())
                .ok_or_else(|| Error::Refused(format!("{text:.100?} is no origin, such as https://shop.example.")))
        };
        Ok(Self { name, origins: origins.iter().map(parse).collect::<Result<_>>()?, writes })
    }

    fn origin_names(&self) -> Vec<String> {
        self.origins.iter().map(|url| url.origin().ascii_serialization()).collect()
    }

    /// The caller's policies and the person's choice. The origins are the fence, unless a policy has its own.
    fn policies(&self, caller: &Caller) -> Result<Policies> {
        let mut own = json!({ "writes": self.writes });
        if !caller.policies.limit_origins() {
            own["allow"] = json!(self.origin_names());
        }
        let own = Policy::parse(&own.to_string()).map_err(Error::Refused)?;
        Ok(caller.policies.and(&Policies::from_iter([own])))
    }
}

/// Gives the lines for the person.
pub(crate) async fn serve(browser: BrowserFamily<'_>, relay: &Relay, request: LendRequest) -> Result<String> {
    let BrowserFamily { sessions, caller, .. } = browser;
    let (name, origins, writes) = match request {
        LendRequest::Lend { name, origins, writes } => (name, origins, writes),
        LendRequest::Revoke(name) => {
            return sessions.revoke(&sessions.loan_named(&name, &caller.slot.project)?.id).await;
        }
    };
    let writes: Option<Writes> =
        serde_json::from_value(json!(writes)).map_err(|error| Error::Argument(error.to_string()))?;
    let terms = Terms::new(name, &origins, writes.unwrap_or_default())?;
    earlier_session(browser, &terms.name).await?;
    let config = &caller.config().browser;
    if let Some(address) = &config.cdp_endpoint {
        let endpoint = hosts::endpoint_at(address, config, &caller.settings)?;
        return lend(browser, &terms, LoginReading::from_endpoint(&endpoint, &terms.origins).await?).await;
    }
    let choice = RelayChoice { profile: caller.config().profile_dir_name.clone() };
    let Source::Relay(profile) = relay.reach(&choice, &Default::default(), caller).await? else {
        return Err(Error::refused("The extension cannot be reached."));
    };
    let asked = json!({
        "name": terms.name,
        "project": caller.slot.project,
        "origins": terms.origin_names(),
        "writes": writes,
        "hasOwnFence": caller.policies.limit_origins(),
    });
    let (offer, replier) = relay.ask_to_lend(&profile.name, asked, caller).await?;
    let outcome = lend(browser, &Terms { writes: offer.writes, ..terms }, offer.reading).await;
    replier.reply(outcome.as_ref().map(|told| json!(told)).map_err(ToString::to_string));
    outcome
}

/// The person who makes an offer in the extension's popup.
pub(crate) fn lender_of(offer: &Offer) -> Result<SessionSlot> {
    let project = offer.project.trim();
    if !(1..=MAX_PROJECT_BYTES).contains(&project.len()) {
        return Err(Error::refused("Name a project, such as the folder in which your agents work."));
    }
    Ok(SessionSlot::named(project.to_owned(), PERSON.to_owned(), Role::Lead))
}

/// Takes an offer from the popup. Gives the lines for the person.
pub(crate) async fn accept(browser: BrowserFamily<'_>, offer: Offer) -> Result<String> {
    lend(browser, &Terms::new(offer.name, &offer.origins, offer.writes)?, offer.reading).await
}

/// What the popup needs: the projects in which agents have worked, the latest first, and how to read a tab's login.
pub(crate) async fn choices(sessions: &Sessions) -> Value {
    let entries = sessions.registry.activity.find(Query { limit: Some(1000), ..Query::default() }).await.entries;
    let mut records = Vec::from_iter(sessions.registry.select(|_| true).iter().map(|it| it.record()));
    records.sort_by_key(|record| record.last_used_at);
    let named = records.into_iter().map(|it| it.project).chain(entries.into_iter().map(|it| it.project));
    let mut seen = BTreeSet::from([String::new()]);
    let projects = Vec::from_iter(named.rev().filter(|project| seen.insert(project.clone())));
    json!({ "projects": projects, "expression": LoginReading::expression() })
}

/// The session that was lent under this name before. Fails if another has the name.
async fn earlier_session(browser: BrowserFamily<'_>, name: &SessionName) -> Result<Option<Arc<Session>>> {
    let BrowserFamily { sessions, caller, .. } = browser;
    sessions.registry.adopt_pool_states(caller).await?;
    let has_name = |record: &Record| {
        record.kind == Kind::Named
            && record.project == caller.slot.project
            && record.name.eq_ignore_ascii_case(name.as_str())
    };
    let Some(session) = sessions.registry.select(has_name).pop() else { return Ok(None) };
    if session.record().loan.is_some_and(|loan| loan.name.eq_ignore_ascii_case(name.as_str())) {
        return Ok(Some(session));
    }
    Err(Error::Refused(format!("The name {name} is taken by a session that was not lent. Choose another name.")))
}

/// Makes the session from what was read, once the site has taken the copy. Gives the lines for the person.
async fn lend(browser: BrowserFamily<'_>, terms: &Terms, mut reading: LoginReading) -> Result<String> {
    let caller = &browser.caller.with_config(|config| {
        config.extension = false;
        config.browser.cdp_endpoint = None;
        config.browser.launch_options.headless = Some(true);
    });
    let browser = BrowserFamily { caller, ..browser };
    let (sessions, origins) = (browser.sessions, terms.origin_names());
    // A tab may have moved on while it was read.
    reading.tabs.retain(|tab| origins.contains(&tab.stored.origin));
    let Some(first) = reading.tabs.first().filter(|tab| tab.stored.origin == origins[0]) else {
        return Err(Error::Refused(format!(
            "No tab of {} is open. Open the site, sign in, and lend it again.",
            origins[0]
        )));
    };
    let (url, asks_for_password) = (first.url.clone(), first.has_password_field);
    let policies = terms.policies(caller)?;
    let mut notes = remarks_on(&reading.tabs, &origins, &policies);
    let mut state = state_of(&mut reading, &terms.origins);
    if state.cookies.is_empty()
        && state.origins.iter().all(|it| it.is_empty())
        && state.forge.tabs.list[0].session_storage.is_empty()
    {
        return Err(Error::Refused(format!("Your browser holds no login of {}. Sign in there first.", origins[0])));
    }

    let mut record = Record::new(Kind::Named, terms.name.as_str(), &caller.slot, "");
    record.engine = EngineName::Native;
    record.narrow(&policies);
    record.check_fence(caller)?;
    let earlier_loan = sessions
        .loans()
        .into_iter()
        .find(|it| it.project == record.project && it.name.eq_ignore_ascii_case(&record.name));
    let id = earlier_loan.map_or_else(random_id, |loan| loan.id);
    let (name, project) = (record.name.clone(), record.project.clone());
    record.loan = Some(Loan { id, name, project, origins: origins.clone(), since: Timestamp::now() });
    notes.extend(try_copy(browser, &record, &mut state, &url, asks_for_password).await?);

    let earlier = earlier_session(browser, &terms.name).await?;
    if let Some(earlier) = &earlier {
        // Agents may know the session by its id.
        record.id.clone_from(&earlier.id);
        sessions.discard(earlier).await?;
        notes.push("It replaces the earlier copy. Forks that were made before keep theirs, and their policies.".into());
    }
    record.state_file = Some(sessions.registry.state_file(&record, caller));
    let session = sessions.register(record, Some(state)).await?;
    session.trail(caller).add(Entry::new(Entry::LEND, Outcome::Ok).on(origins.join(", ")));
    let writes = match policies.on_write(&[&url]) {
        Writes::Allow => "Agents may write there",
        Writes::Ask => "Each write waits for your approval",
        Writes::Deny => "Agents can only read",
    };
    let Terms { name, .. } = terms;
    let lent = format!(
        "{} is lent to the project {} as the session {name}. {writes}.",
        origins.join(", "),
        caller.slot.project
    );
    let undoing = format!("To take it back, use the dashboard or run: forge-mcp lend --revoke {name}");
    Ok(Vec::from_iter([lent].into_iter().chain(notes).chain([undoing])).join("\n"))
}

/// What the copy lacks, and what its page will miss.
fn remarks_on(tabs: &[TabLogin], origins: &[String], policies: &Policies) -> Vec<String> {
    let without_tab = origins.iter().filter(|origin| !tabs.iter().any(|tab| tab.stored.origin == **origin));
    let mut notes =
        Vec::from_iter(without_tab.map(|origin| format!("No tab of {origin} is open, so only its cookies are lent.")));
    for tab in tabs {
        notes.extend(tab.skipped.iter().map(|what| format!("Not copied from {}: {what:.200}", tab.stored.origin)));
    }
    let is_fenced_out =
        |origin: &&str| crate::url_pattern::destination_of(origin).is_some_and(|to| !policies.admit(&to));
    let others = BTreeSet::from_iter(tabs.iter().flat_map(|tab| &tab.uses).map(String::as_str).filter(is_fenced_out));
    if !others.is_empty() {
        let others = Vec::from_iter(others).join(", ");
        notes.push(format!(
            "The page also uses {others}, which agents cannot reach. If it needs one, lend again with that origin too."
        ));
    }
    notes
}

/// The state that opens on the first tab.
fn state_of(reading: &mut LoginReading, origins: &[Url]) -> Saved {
    let cookies = reading.take_cookies_for(origins);
    let with_items = reading.tabs.iter().filter(|tab| !tab.session_storage.is_empty());
    let session_storage = with_items.map(|tab| (tab.stored.origin.clone(), tab.session_storage.clone())).collect();
    let tab = TabState { url: reading.tabs[0].url.clone(), session_storage, ..TabState::default() };
    let origins = reading.tabs.drain(..).map(|tab| tab.stored).collect();
    Saved::new(StorageState { cookies, origins }, Tabs { list: vec![tab], ..Tabs::default() })
}

/// Opens the page with the copy, in a session that is not kept. `state` gets what that has changed, such as a token that
/// the site has replaced. Fails if the site rejects the copy, and gives a note if that could not be tried.
async fn try_copy(
    browser: BrowserFamily<'_>,
    lent: &Record,
    state: &mut Saved,
    url: &str,
    asks_for_password: bool,
) -> Result<Option<String>> {
    let mut caller = Caller { part_of: Some("trying a lent login".into()), ..browser.caller.clone() };
    // The record must not say that the person opened the page.
    caller.slot.name = "forge-mcp".into();
    let caller = &caller;
    let (browser, sessions) = (BrowserFamily { caller, ..browser }, browser.sessions);
    let id = random_id();
    let record = Record { name: format!("{}-{id:.6}", lent.name), id, kind: Kind::Instance, ..lent.clone() };
    let trial = sessions.register(record, Some(seed_from(state.clone(), false))).await?;
    let trying = async {
        if let Err(error) = browser.resume(&trial, Some(url.to_owned())).await {
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            return match trial.engine() {
                None => Ok(Some(format!("Whether the site takes the copy could not be tried: {cause}"))),
                Some(_) => Err(format!("With the copy, the page did not open: {cause}")),
            };
        }
        tokio::time::sleep(TIME_TO_REJECT).await;
        let Some(page) = trial.visible_pages().into_iter().next() else {
            return Err("With the copy, the page closed.".into());
        };
        let seen = TabObservation::read(&page, Default::default(), None).await;
        if let Some(status @ (401 | 403)) = seen.error_status {
            return Err(format!("The site answers the copy with status {status}."));
        }
        if seen.asks_to_sign_in() && !asks_for_password || seen.address.starts_with("chrome-error:") {
            return Err("The site does not take the copy, and asks to sign in.".into());
        }
        if let Ok(now) = sessions.whole_state(&trial, caller).await {
            let session_storage = now.forge.tabs.list.into_iter().next().map(|tab| tab.session_storage);
            state.forge.tabs.list[0].session_storage.extend(session_storage.into_iter().flatten());
            (state.cookies, state.origins) = (now.cookies, now.origins);
        }
        Ok(asks_for_password
            .then(|| "Your tab shows a password field. If you are not signed in, do so and lend again.".into()))
    };
    let outcome = trying.await.map_err(|why: String| {
        let blocked = String::from_iter(
            trial.take_notes().iter().filter(|note| note.contains("policy")).map(|note| format!("\n{note}")),
        );
        Error::Refused(format!("{why} Nothing was lent.{blocked}\n{USE_THE_RELAY}"))
    });
    sessions.discard(&trial).await.and(outcome)
}

//! The tools of the `sessions` and `instances` families. Their results are JSON text.

use std::{sync::Arc, time::Duration};

use browser_driver::TabState;
use forge_primitives::{
    BrowserAnswer, ListActivity, ProfileMode, ProfileName, ProfileSource, Role, SessionName, SessionOptions,
    SessionRequest, SessionRoute, random_id,
};
use serde_json::{Value, json};

use super::browser::BrowserFamily;
use crate::{
    Error,
    activity::{Entry, Outcome, Query},
    caller::{
        Caller,
        reach::{self, Profiles},
    },
    config::{BrowserName, Policies, Policy},
    desks::{DeskLocation, Desks},
    error::Result,
    json::extend,
    session::{DEFAULT, Session, Sessions},
    store::{Kind, Record, Saved, Tabs},
};

const MAX_LISTED_ENTRIES: usize = 100;

pub(crate) async fn serve(browser: BrowserFamily<'_>, request: SessionRequest) -> Result<BrowserAnswer> {
    let BrowserFamily { sessions, caller, .. } = browser;
    let find = async |name: String| sessions.registry.resolve(&SessionRoute::Session(name), caller).await;
    let mut result = match request {
        SessionRequest::Create(new) => {
            let source = match new.profile_source {
                Some(ProfileSource::Session { session_id }) => Some(find(session_id).await?),
                _ => None,
            };
            create(sessions, new.name, new.options, source, false, caller).await?
        }
        SessionRequest::Fork(fork) => {
            create(sessions, fork.name, fork.options, Some(find(fork.source_session_id).await?), true, caller).await?
        }
        SessionRequest::List(_) => {
            sessions.registry.adopt_pool_states(caller).await?;
            let listed = sessions.registry.select(|record| {
                record.project == caller.slot.project && (record.kind == Kind::Named || may_control(record, caller))
            });
            let mut rows = Vec::new();
            for session in listed {
                caller.redactor.cover_session(&session.id);
                rows.push(row(&session).await);
            }
            rows.into()
        }
        SessionRequest::ListActivity(wanted) => list_activity(sessions, wanted, caller).await?,
        SessionRequest::Save(which) => {
            let session = find(which.session_id).await?;
            let (file, not_carried) = sessions.save(&session, caller).await?;
            json!({ "sessionId": session.id, "stateFile": file, "notCarried": not_carried })
        }
        SessionRequest::Resume(resume) => {
            let session = find(resume.session_id).await?;
            browser.resume(&session, resume.url).await?;
            outcome("sessionId", &session)
        }
        SessionRequest::Close(close) => {
            let session =
                controlled(sessions.registry.look_up(&SessionRoute::Session(close.session_id), caller).await?, caller)?;
            if close.discard == Some(true) {
                sessions.discard(&session).await?
            } else {
                sessions.suspend(&session, Some("This session was closed")).await?
            }
            let entry = Entry::new("close_session", Outcome::Ok);
            session.trail(caller).add(if close.discard == Some(true) { entry.on("discard") } else { entry });
            json!({ "closedSessionId": session.id, "status": session.status().status, "discarded": close.discard == Some(true), "notes": session.retained.notes.peek() })
        }
        SessionRequest::Restart(which) => {
            let session = controlled(find(which.session_id).await?, caller)?;
            sessions.restart(&session, caller).await?;
            outcome("restartedSessionId", &session)
        }
        SessionRequest::Cleanup(which) => cleanup(sessions, which.idle_seconds, caller).await?,
        SessionRequest::PoolStatus(_) => pool_status(sessions, caller),
        SessionRequest::ListProfiles(list) => {
            let known = sessions.registry.profiles(caller);
            caller.off_thread(move |caller| local_profiles(list.root, &known, caller)).await?
        }
        SessionRequest::CreateInstance(create) => {
            let name =
                create.instance_id.map_or_else(|| format!("instance-{}", &random_id()[..8]), |name| name.to_string());
            let mut record = Record::new(Kind::Instance, &name, &caller.slot, &caller.settings.client_id);
            record.follow_engine(&caller.config().browser);
            record.narrow(&caller.policies);
            record.state_file = Some(sessions.registry.state_file(&record, caller));
            instance(&*sessions.register(record, None).await?)
        }
        SessionRequest::ListInstances(_) => {
            let all = [find(DEFAULT.to_owned()).await?].into_iter().chain(sessions.registry.instances(caller));
            all.map(|session| instance(&session)).collect()
        }
        SessionRequest::CloseInstance(close) if close.instance_id == DEFAULT => {
            return Err(Error::refused("The default instance cannot be closed. browser_close closes its current tab."));
        }
        SessionRequest::CloseInstance(close) => {
            let session = sessions.registry.resolve(&SessionRoute::Instance(close.instance_id.clone()), caller).await?;
            sessions.discard(&session).await?;
            json!({ "closedInstanceId": close.instance_id })
        }
        _ => return Err(Error::refused("This daemon does not know that request.")),
    };
    caller.redactor.redact_strings(&mut result);
    Ok(BrowserAnswer::text(format!("{result:#}")))
}

/// Creates a named session, with a copy of the login of `source`. A fork also opens on the source's current page.
async fn create(
    sessions: &Sessions,
    name: SessionName,
    options: SessionOptions,
    source: Option<Arc<Session>>,
    is_fork: bool,
    caller: &Caller,
) -> Result<Value> {
    caller.check_may_name_executable(options.executable_path.as_deref())?;
    sessions.registry.adopt_pool_states(caller).await?;
    let mut record = Record::new(Kind::Named, name.as_str(), &caller.slot, "");
    record.follow_engine(&caller.config().browser);
    if options.browser_type.is_some() {
        record.browser_name = BrowserName::Chromium;
    }
    record.loan = source.as_ref().and_then(|source| source.record().loan);
    // A copy in a profile could not be erased when its login is revoked.
    record.profile_mode =
        if record.loan.is_some() { ProfileMode::Isolated } else { options.profile_mode.unwrap_or_default() };
    let mut note = None;
    if record.profile_mode != ProfileMode::Isolated {
        let profiles = sessions.registry.profiles(caller);
        let is_named = options.profile.is_some();
        let profile = options.profile.unwrap_or_else(|| name.into());
        let folder = if is_named { profiles.named(&profile) } else { profiles.implied(&profile) };
        note = profiles.note_on(&folder, &profile);
        record.owns_profile = !folder.exists() && profile != ProfileName::default();
        record.seed_pending = source.is_some();
        record.profile = Some(folder);
    } else if options.profile.is_some() {
        return Err(Error::refused(
            "An isolated session has no profile. Leave out \"profile\", or use another profileMode.",
        ));
    }
    record.browser_type = options.browser_type;
    record.headless = options.headless;
    record.executable_path = options.executable_path.map(|path| caller.files.workspace.join(path));
    let parse =
        |json| Policy::parse(&json!(json).to_string()).map_err(|fault| Error::Argument(format!("policy: {fault}")));
    let own = Policies::from_iter(options.policy.map(parse).transpose()?);
    record.narrow(&source.as_ref().map_or_else(|| caller.policies.clone(), |source| source.policies(caller)).and(&own));
    record.check_fence(caller)?;
    note.take_if(|_| !record.policies.is_empty());
    record.state_file = Some(sessions.registry.state_file(&record, caller));

    let seed = match &source {
        Some(source) => Some(seed_from(sessions.whole_state(source, caller).await?, is_fork)),
        None => None,
    };
    let session = sessions.register(record, seed).await?;
    let entry = Entry::new(if is_fork { "fork_session" } else { "create_session" }, Outcome::Ok);
    session
        .trail(caller)
        .add(Entry { target: source.as_ref().map(|source| format!("from {}", source.record().name)), ..entry });
    if let Some(source) = source {
        caller.typed_secrets.copy(&source.id, &session.id);
    }
    let mut result = json!({ "sessionId": session.id });
    extend(&mut result, json!(session.status()));
    if let Some(note) = note {
        result["notes"] = json!([note]);
    }
    Ok(result)
}

/// What a new session gets of another's state: the login, and if it `keeps_page` the current tab's address.
pub(super) fn seed_from(mut state: Saved, keeps_page: bool) -> Saved {
    let forge = &mut state.forge;
    if !keeps_page {
        forge.tabs.remove_isolated();
    }
    let Tabs { list, current, contexts, .. } = std::mem::take(&mut forge.tabs);
    forge.tabs.contexts = contexts;
    // sessionStorage is part of a login, and lives in a tab.
    forge.tabs.list.extend(list.into_iter().nth(current));
    forge.downloads.clear();
    for tab in &mut forge.tabs.list {
        // What was typed into the source's page is not the new session's to lose.
        tab.had_input = false;
        if !keeps_page {
            *tab = TabState { session_storage: std::mem::take(&mut tab.session_storage), ..TabState::default() };
        }
    }
    state
}

async fn list_activity(sessions: &Sessions, wanted: ListActivity, caller: &Caller) -> Result<Value> {
    let query = Query {
        project: Some(caller.slot.project.clone()),
        slot: (caller.slot.role != Role::Lead).then(|| caller.slot.name.clone()),
        session: wanted.session_id.map(|name| if name == DEFAULT { caller.slot.name.clone() } else { name }),
        writes: wanted.writes == Some(true),
        since: None,
        limit: Some(MAX_LISTED_ENTRIES),
    };
    sessions.flush_activity().await;
    let found = sessions.registry.activity.find(query).await;
    let brief = |entry| {
        let mut entry = json!(entry);
        let is_news = |key: &String| !["id", "project", "sessionId", "picture", "revision"].contains(&key.as_str());
        entry.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| is_news(key)));
        entry
    };
    let mut notes =
        Vec::from_iter(found.has_more.then_some("Older entries are left out. Ask for one session, or for writes."));
    notes.extend(
        (!found.problems.is_empty()).then_some("Entries may be missing. The user can see why with forge-mcp log."),
    );
    notes.extend(caller.settings.activity.is_only_for_fences.then_some("Only fenced sessions are recorded."));
    Ok(json!({ "entries": Vec::from_iter(found.entries.into_iter().map(brief)), "notes": notes }))
}

async fn cleanup(sessions: &Sessions, idle_seconds: Option<f64>, caller: &Caller) -> Result<Value> {
    let limit = match idle_seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds)
            .map_err(|_| Error::Argument("idleSeconds: it must be 0 or more".into()))?,
        None => caller.idle_timeout(true).unwrap_or(Duration::MAX),
    };
    let mut closed = Vec::new();
    for session in sessions.at_desks(DeskLocation::ALL) {
        let record = session.record();
        let is_idle = session.idle_time() >= limit;
        if is_idle
            && may_control(&record, caller)
            && sessions.suspend_if_idle(&session, "This session was closed while it was idle").await
        {
            closed.push(session.status());
        }
    }
    Ok(json!(closed))
}

fn pool_status(sessions: &Sessions, caller: &Caller) -> Value {
    let (ours, others): (Vec<_>, Vec<_>) = sessions
        .at_desks(DeskLocation::ALL)
        .into_iter()
        .partition(|session| session.record().project == caller.slot.project);
    let desks = Desks::count(caller, DeskLocation::Local);
    let free = desks.saturating_sub(sessions.desks.holders(&[DeskLocation::Local]).len());
    let project_desks = caller.settings.project.desks;
    let seated = ours.iter().map(|session| {
        let status = session.status();
        json!({
            "name": status.name,
            "createdBy": status.created_by,
            "status": status.status,
            "busy": session.is_busy(),
            "tabs": status.tabs,
            "remote": status.remote,
            "lastUsedAt": status.last_used_at,
        })
    });
    json!({
        "desks": project_desks.unwrap_or(usize::MAX).min(desks),
        "free": project_desks.map_or(free, |desks| desks.saturating_sub(ours.len()).min(free)),
        "seated": seated.collect::<Vec<_>>(),
        "heldByOtherProjects": others.len(),
    })
}

pub(crate) fn may_control(record: &Record, caller: &Caller) -> bool {
    record.project == caller.slot.project && (caller.slot.role == Role::Lead || record.creator == caller.slot.name)
}

pub(crate) fn controlled(session: Arc<Session>, caller: &Caller) -> Result<Arc<Session>> {
    if may_control(&session.record(), caller) {
        return Ok(session);
    }
    let what = format!("close, restart or discard the {}, which someone else created", session.label());
    Err(Error::Refused(caller.slot.refuse_unless_lead(&what).unwrap_or_default()))
}

/// A session as `list_sessions` shows it.
async fn row(session: &Session) -> Value {
    let (url, title) = session.page().await.unzip();
    let mut row = json!(session.status());
    extend(&mut row, json!({ "url": url, "title": title }));
    row
}

fn outcome(key: &str, session: &Session) -> Value {
    json!({ key: session.id, "status": session.status().status, "notes": session.take_notes() })
}

fn instance(session: &Session) -> Value {
    let status = session.status();
    let name = if status.kind == Kind::Default { DEFAULT } else { &status.name };
    json!({ "instanceId": name, "status": status.status, "tabs": status.tabs })
}

fn local_profiles(root: Option<std::path::PathBuf>, known: &Profiles, caller: &Caller) -> Result<Value> {
    let profiles = match &root {
        Some(root) if caller.slot.grants.outside_files => reach::folders_in(&caller.files.workspace.join(root))?,
        Some(root) => reach::folders_in(&caller.files.resolve(root)?)?,
        None => known.list()?,
    };
    Ok(profiles.iter().map(|(name, path)| json!({ "name": name, "path": path.display().to_string() })).collect())
}

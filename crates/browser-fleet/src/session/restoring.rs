//! Puts a session's login and tabs back into a browser, and tells its agent what came back and what did not.

use std::time::Duration;

use browser_driver::{Error as DriverError, OriginState, Page, StorageState, TabState};
use futures_util::future::join_all;
use serde_json::Value;

use super::{Kind, Landing, Live, Record, Session, status::Event};
use crate::{
    Error,
    caller::Files,
    caller::check_url,
    config::BrowserConfig,
    error::Result,
    read_storage_state,
    store::{Saved, Tabs},
};

const RELOAD_LIMIT: Duration = Duration::from_secs(15);
const NOT_RESTORED: &str = "Form input, scroll positions and history are not restored, and earlier refs are void.";

impl Session {
    /// Puts the network rules, the login and the tabs in place, in that order.
    pub(super) async fn furnish(
        &self,
        live: &Live,
        record: &Record,
        saved: Option<Saved>,
        landing: Landing,
    ) -> Result<()> {
        let routes = self.state().routes.clone();
        live.apply_network_rules(routes).await;
        let has_own_login = match (live.is_on_profile(), &record.profile) {
            (true, _) | (false, Some(_)) if record.seed_pending => true,
            (true, _) => false,
            (false, profile) => profile.is_none() || record.fell_back,
        };
        let mut saved = match saved {
            Some(saved) if has_own_login => saved,
            Some(Saved { origins, forge, .. }) if live.is_on_profile() => {
                live.group.jar().remember(origins.into_iter().filter(|_| !record.fell_back));
                Saved::new(StorageState::default(), forge.tabs)
            }
            saved => {
                let contexts = saved.map(|saved| saved.forge.tabs.contexts).unwrap_or_default();
                Saved::new(initial_state(&live.config).await?, Tabs { contexts, ..Tabs::default() })
            }
        };
        let mut missing = std::mem::take(&mut saved.forge.not_carried);
        missing.extend(
            live.group
                .put_cookies(&saved.cookies)
                .await?
                .iter()
                .map(|name| format!("the cookie \"{name}\", which the browser refused")),
        );
        let tabs = &saved.forge.tabs;
        // In an attached browser the tabs may well be there still.
        let kept = live.borrow_tabs(tabs.list.iter().map(|tab| tab.id.as_str()).collect()).await;
        // Upstream's browser starts on a profile with a blank tab, which a first new tab comes after.
        *live.owes_blank_tab.lock() = record.kind == Kind::Default && live.is_on_profile() && !live.is_guest();
        let first_own = tabs.list.iter().position(|tab| tab.isolated_context.is_none());
        if tabs.list.is_empty() && !saved.origins.is_empty() {
            live.new_tab().await?.page.seed(&saved.origins, &Default::default()).await?;
        } else if first_own.is_none() {
            live.group.restore_origins(&saved.origins).await?;
        }
        for (name, login) in &tabs.contexts {
            self.open_context(live, name, login).await?;
        }
        let mut pages = Vec::new();
        for (index, tab) in tabs.list.iter().enumerate() {
            let origins: &[OriginState] = if first_own == Some(index) { &saved.origins } else { &[] };
            if let Some(page) = kept.iter().find(|page| page.id() == tab.id) {
                pages.push(page.clone());
                continue;
            }
            let page = match &tab.isolated_context {
                Some(name) => self.new_isolated_tab(live, name).await?.page,
                None => live.new_tab().await?.page,
            };
            page.seed(origins, &tab.session_storage).await?;
            pages.push(page);
        }
        let loads = pages.iter().zip(&tabs.list).enumerate().filter(|(index, (page, _))| {
            !kept.contains(page) && (*index != tabs.current || landing == Landing::AsBefore)
        });
        for outcome in join_all(loads.map(|(_, (page, tab))| reload(live, page, tab))).await {
            missing.extend(outcome?);
        }
        if let Some(page) = pages.get(tabs.current) {
            live.select(page)?;
        }

        let absence = self.state().absence.take();
        if let Some(absence) =
            absence.as_ref().filter(|_| !pages.is_empty() && pages.iter().all(|page| kept.contains(page)))
        {
            self.note(format!(
                "{absence}. The session is back in its tabs, which stayed as they were. Earlier refs are void."
            ));
        } else if let Some(absence) = absence {
            self.note(back_from(&absence, &saved, live.is_on_profile()));
        }
        self.note_missing(missing);
        Ok(())
    }

    pub(super) fn note_missing(&self, missing: impl IntoIterator<Item = String>) {
        missing.into_iter().for_each(|what| self.note(format!("Not restored: {what}.")));
    }

    /// Replaces each tab whose renderer has died.
    pub(super) async fn revive_tabs(&self, live: &Live, landing: Landing) -> Result<()> {
        let (tabs, current) = live.tabs();
        for (index, old) in tabs.iter().map(|tab| &tab.page).enumerate().filter(|(_, page)| page.failure().is_some()) {
            self.apply(Event::Lost);
            let (state, page) = (old.tab_state(), Live::new_page(old.group(), old.next_frame_number()).await?);
            live.replace(old, &page).await;
            page.seed(&[], &state.session_storage).await?;
            if let Some(size) = old.viewport() {
                page.set_viewport(size).await?;
            }
            page.set_media(old.media()).await?;
            self.note(format!(
                "The page in tab {index} crashed. The tab is back with its login and sessionStorage. {NOT_RESTORED}"
            ));
            if index != current || landing == Landing::AsBefore {
                self.note_missing(reload(live, &page, &state).await?);
            }
        }
        self.apply(Event::Opened);
        Ok(())
    }
}

/// Where a restored tab goes, unless it was blank. The error is what to report if it must not go there.
pub(super) fn url_to_reload(tab: &TabState, files: &Files) -> Result<Option<String>, String> {
    match tab.url.as_str() {
        "" | "about:blank" => Ok(None),
        url if tab.from_post => {
            Err(format!("the page {url}, which came from a POST that is not sent again; its tab is blank"))
        }
        url => check_url(url, files).map(Some).map_err(|refusal| format!("the page {url} ({refusal})")),
    }
}

/// Loads a tab's page again. Gives what to report if that cannot or must not be done.
async fn reload(live: &Live, page: &Page, tab: &TabState) -> Result<Option<String>> {
    let allowed = url_to_reload(tab, &live.caller.lock().files);
    let url = match allowed {
        Ok(Some(url)) => url,
        other => return Ok(other.err()),
    };
    // The next call on the tab reports a module that fails.
    let _ = live.run_init_pages(page).await;
    match page.unless_modal(page.navigate(&url, RELOAD_LIMIT)).await {
        None | Some(Ok(())) => Ok(None),
        Some(Err(DriverError::Disconnected)) => Err(DriverError::Disconnected.into()),
        Some(Err(DriverError::PageCrashed)) => {
            let blank = Live::new_page(page.group(), page.next_frame_number()).await?;
            live.replace(page, &blank).await;
            blank.seed(&[], &tab.session_storage).await?;
            Ok(Some(format!("the page {url}, which crashed again; its tab is blank")))
        }
        Some(Err(error)) => {
            Ok(Some(format!("the page {url} ({})", error.to_string().lines().next().unwrap_or_default())))
        }
    }
}

/// What `--storage-state` gives a session that has no state of its own yet.
pub(super) async fn initial_state(config: &BrowserConfig) -> Result<StorageState> {
    let Some(given) = config.context_options.storage_state.clone() else { return Ok(StorageState::default()) };
    crate::fs::off_thread(move || match given {
        Value::String(path) => read_storage_state(path.as_ref()),
        inline => serde_json::from_value(inline)
            .map_err(|error| Error::Refused(format!("storageState is not valid: {error}"))),
    })
    .await
}

/// The note for a session that is open again with `saved` in place.
pub(super) fn back_from(absence: &str, saved: &Saved, on_profile: bool) -> String {
    let (cookies, origins) = (counted(saved.cookies.len(), "cookie"), counted(saved.origins.len(), "origin"));
    let login =
        if on_profile { "its profile's login".to_owned() } else { format!("{cookies} and the storage of {origins}") };
    let tabs = counted(saved.forge.tabs.list.len(), "tab");
    let contexts = match saved.forge.tabs.contexts.len() {
        0 => String::new(),
        count => format!(" {},", counted(count, "isolated context")),
    };
    format!("{absence}. The session is back with {login},{contexts} and {tabs}. {NOT_RESTORED}")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

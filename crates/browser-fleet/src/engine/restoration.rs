//! What an engine is asked to put into its browser, and what it reports back.

use browser_driver::{OriginState, StorageState, TabState};
use serde_json::Value;

use crate::{
    Error,
    caller::{Files, check_url},
    config::BrowserConfig,
    error::Result,
    fs::off_thread,
    store::{Tabs, read_storage_state},
};

pub(crate) const NOT_RESTORED: &str =
    "Form input, scroll positions and history are not restored, and earlier refs are void.";

/// Where the current tab should be once a session is open.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Landing {
    /// The current tab returns to its earlier URL.
    AsBefore,
    /// Nowhere yet: the caller is about to navigate, so loading the old page would be a wasted request.
    Blank,
}

pub(crate) struct Restoration {
    pub login: Login,
    pub tabs: Tabs,
    pub landing: Landing,
}

/// The login that a session is to have.
pub(crate) enum Login {
    /// The session has no saved state yet, and gets that of `--storage-state`.
    Initial,
    /// The one that it was saved with.
    Own(StorageState),
    /// Whatever its profile holds. That had these origins when the session was saved.
    Profile(Vec<OriginState>),
}

pub(crate) struct Restored {
    pub extent: Extent,
    /// What could not be put back.
    pub missing: Vec<String>,
}

pub(crate) enum Extent {
    /// The tabs were loaded again. The text says what else this engine loses.
    Reloaded(Option<&'static str>),
    /// The tabs were still there, in an attached browser.
    TabsStayed,
    /// The engine has no access to its browser's login and tabs.
    Nothing,
}

/// What `--storage-state` gives a session that has no state of its own yet.
pub(super) async fn initial_state(config: &BrowserConfig) -> Result<StorageState> {
    let Some(given) = config.context_options.storage_state.clone() else { return Ok(StorageState::default()) };
    off_thread(move || match given {
        Value::String(path) => read_storage_state(path.as_ref()),
        inline => serde_json::from_value(inline)
            .map_err(|error| Error::Refused(format!("storageState is not valid: {error}"))),
    })
    .await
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

/// What to tell of the popup in the tab with this index, once it or its opener has been loaded anew.
pub(crate) fn note_on_opener(index: usize) -> String {
    format!(
        "Tab {index} is a popup that has lost its opener, so it cannot report back to that page. If it has to, close it \
         and open it again from there."
    )
}

//! What can go wrong in the driver. Recovery matches on the variant; an agent reads the text.

use std::{path::PathBuf, time::Duration};

/// The driver's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the browser, a page or an action.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Start(#[from] crate::StartError),
    #[error(
        "Browser is already in use for {}, use --isolated to run multiple instances of the same browser\n\
        That profile is in use by {holder}. Close that browser, or use another profile.",
        .profile.display()
    )]
    ProfileLocked { profile: PathBuf, holder: String },
    #[error("The extension \"{id}\" could not be loaded from {}: {cause}. Mend it, or take it out of config.toml.", .folder.display())]
    Extension { id: String, folder: PathBuf, cause: String },
    #[error("The browser has exited.")]
    Disconnected,
    #[error("Target page, context or browser has been closed")]
    PageClosed,
    #[error("The page crashed.")]
    PageCrashed,
    #[error(
        "The browser has taken the relay's debugger off the tab at {0}, as it does while a tab shows a page of the \
        browser's or a frame of another extension, such as a password manager's menu. What the call had sent may have \
        arrived. The tab is still yours, and works again once that is gone: take a snapshot, or ask the person to close it."
    )]
    Detached(String),
    #[error("Execution context was destroyed, most likely because of a navigation.")]
    DocumentGone,
    #[error(
        "The page has not responded for {}ms: its script may be in an endless loop. Navigate away or close the tab.",
        .0.as_millis()
    )]
    Unresponsive(Duration),
    #[error("Timeout {}ms exceeded.\nCall log:\n{log}", .limit.as_millis())]
    Timeout { limit: Duration, log: String },
    #[error("Protocol error ({method}): {message}")]
    Protocol { method: String, message: String },
    /// Thrown in the page, by our scripts or the caller's.
    #[error("{0}")]
    Script(String),
    /// A target matches several elements. The text lists them.
    #[error("{0}")]
    Ambiguous(String),
    #[error("{reason} at {url}")]
    Navigation { reason: String, url: String },
    #[error("Ref {0} not found in the current page snapshot. Try capturing new snapshot.")]
    UnknownRef(String),
    #[error("Ref {0} is from before the page was restored. Take a new snapshot.")]
    OutdatedRef(String),
    #[error("\"{0}\" does not match any elements.")]
    NoMatch(String),
    #[error("The text was entered, but the field now holds {0:?}.")]
    Mistyped(String),
    /// A request that cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// Whether the page or its browser is gone, so that no retry in that page can help.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Disconnected | Self::PageClosed | Self::PageCrashed)
    }
}

/// Gives `work` a deadline. `doing` becomes the call log of the timeout.
pub(crate) async fn within<T>(limit: Duration, doing: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or_else(|_| Err(Error::Timeout { limit, log: format!("  - {doing}") }))
}

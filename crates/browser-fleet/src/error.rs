//! Why a call failed. Recovery matches on the variant; an agent reads the text.

use std::{
    io,
    path::{Path, PathBuf},
};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the fleet or of a tool.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Browser(#[from] browser_driver::Error),
    /// A request that cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
    /// A failure after which the answer still describes the page.
    #[error("{0}")]
    Reported(String),
    #[error("Invalid argument {0}")]
    Argument(String),
    #[error("Could not {verb} {}: {source}", .path.display())]
    File { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is damaged: {cause}", .path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} is not UTF-8 text. Save it as UTF-8, which Excel calls \"CSV UTF-8\" for a table.", .path.display())]
    Encoding { path: PathBuf },
    #[error("{} is larger than {} MiB, which is the most that is read.", .path.display(), .limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{} has format version {found}, from a newer forge-mcp. Upgrade to open it; it is unchanged.", .path.display())]
    Newer { path: PathBuf, found: u64 },
    #[error(
        "{0} while this call ran, so its outcome is unknown and it was not repeated. Take a snapshot to see where things stand."
    )]
    Interrupted(String),
    #[error("The browser stopped answering.")]
    Frozen,
    #[error(
        "This call was not carried out: the tab was loaded anew, and what had been typed or chosen in it is gone. \
        Look at the page, enter that again if it is needed, and repeat the call."
    )]
    InputLost,
    #[error("The call was cancelled.")]
    Cancelled,
    /// A task or a job on the blocking pool panicked.
    #[error("forge-mcp has a bug, and the call failed: {0}")]
    Panicked(#[from] tokio::task::JoinError),
}

impl From<browser_driver::StartError> for Error {
    fn from(error: browser_driver::StartError) -> Self {
        Self::Browser(error.into())
    }
}

impl Error {
    pub(crate) fn refused(text: impl Into<String>) -> Self {
        Self::Refused(text.into())
    }

    /// For `map_err` on a file operation.
    pub(crate) fn file(verb: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { verb, path: path.into(), source }
    }

    pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    /// True if a file operation failed because the file does not exist.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::File { source, .. } if source.kind() == io::ErrorKind::NotFound)
    }

    /// Whether the page or browser died under the call, so that healing comes next.
    pub(crate) fn is_crash(&self) -> bool {
        matches!(
            self,
            Self::Frozen | Self::Browser(browser_driver::Error::Disconnected | browser_driver::Error::PageCrashed)
        )
    }

    /// The error to report if the call is not retried. A crash becomes `Interrupted`, since the outcome is unknown.
    pub(crate) fn once_concluded(self) -> Self {
        match self {
            Self::Browser(browser_driver::Error::Disconnected) => {
                Self::Interrupted("The browser exited or disconnected".into())
            }
            Self::Browser(browser_driver::Error::PageCrashed) => Self::Interrupted("The page crashed".into()),
            Self::Frozen => Self::Interrupted("The browser froze and was given up".into()),
            other => other,
        }
    }

    /// The text under `### Error`. Clients match upstream's first line, which names the error's class and, for a
    /// failure inside Playwright, the call that it happened in.
    pub(crate) fn for_agent(&self) -> String {
        use browser_driver::Error as Driver;
        match self {
            Self::Reported(text) => text.clone(),
            Self::Browser(Driver::Start(error)) => format!("{}{error}", error.heading()),
            Self::Browser(Driver::Timeout { .. }) => format!("TimeoutError: browserBackend.callTool: {self}"),
            Self::Browser(
                Driver::Script(_)
                | Driver::Ambiguous(_)
                | Driver::Navigation { .. }
                | Driver::Protocol { .. }
                | Driver::Refused(_)
                | Driver::PageClosed,
            ) => {
                format!("Error: browserBackend.callTool: {self}")
            }
            _ => format!("Error: {self}"),
        }
    }
}

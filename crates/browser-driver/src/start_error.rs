//! Why no browser could be started or reached. Clients match upstream's first lines, so ours come after them.

use std::{path::PathBuf, time::Duration};

const HOW_TO_INSTALL: &str = "Install Chrome, Chromium or Edge (Debian and Ubuntu: `sudo apt install chromium`; Fedora: \
    `sudo dnf install chromium`; macOS: `brew install --cask google-chrome`), or name yours with --executable-path.";
const BROWSER_CLOSED: &str = "Target page, context or browser has been closed";

/// A failure before there is a browser to work in.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum StartError {
    #[error("Failed to launch chromium because executable doesn't exist at {}", .0.display())]
    NoExecutable(PathBuf),
    #[error("Chromium distribution '{channel}' is not found at {}\n{HOW_TO_INSTALL}", .place.display())]
    NoChannel { channel: String, place: PathBuf },
    #[error("Chromium distribution '{0}' is not supported on {os}\n{HOW_TO_INSTALL}", os = std::env::consts::OS)]
    UnsupportedChannel(String),
    #[error("Browser \"{0}\" is not installed.\n{HOW_TO_INSTALL}")]
    NoChromium(String),
    /// One of the user's switches conflicts with how the driver controls the browser.
    #[error("{0}")]
    Switch(&'static str),
    #[error(
        "{BROWSER_CLOSED}\nA browser with a window needs a display, and none is set. Use --headless, or set DISPLAY."
    )]
    NoDisplay,
    #[error("Failed to launch: Error: spawn {} {cause}", .executable.display())]
    Spawn { executable: PathBuf, cause: String },
    #[error("{BROWSER_CLOSED}\nBrowser logs:\n{log}")]
    Exited { log: String },
    #[error(
        "Missing system dependencies required to run browser {channel}. Install them with: sudo npx playwright \
        install-deps {channel}\nBrowser logs:\n{log}"
    )]
    MissingLibrary { channel: String, log: String },
    #[error("Timeout {}ms exceeded.\nCall log:\n{log}", .limit.as_millis())]
    Timeout { limit: Duration, log: String },
    /// An endpoint that is no address at all.
    #[error("{0}\nAn endpoint is an http, https, ws or wss URL, or the name of a channel such as chrome.")]
    Address(String),
    /// An endpoint that answers, but not with an address.
    #[error("{0}")]
    Answer(String),
    #[error("{0}")]
    Connect(String),
    /// The error message of another program that was to start the browser.
    #[error("{0}")]
    Quoted(String),
}

impl StartError {
    /// Whether a program was run and failed, which is too costly to repeat without end.
    pub fn is_failed_launch(&self) -> bool {
        matches!(self, Self::Spawn { .. } | Self::Exited { .. } | Self::MissingLibrary { .. } | Self::Quoted(_))
    }

    /// What upstream puts before this text in an answer.
    pub fn heading(&self) -> &'static str {
        match self {
            Self::Quoted(_) => "",
            Self::NoChromium(_) | Self::MissingLibrary { .. } => "Error: ",
            Self::Timeout { .. } => "TimeoutError: async initializeServer: ",
            Self::Address(_) => "TypeError: async initializeServer: ",
            Self::Answer(_) => "SyntaxError: async initializeServer: ",
            _ => "Error: async initializeServer: ",
        }
    }
}

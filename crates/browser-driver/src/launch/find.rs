//! Where browsers are installed.

use std::path::PathBuf;

use crate::{Error, Result};

const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];

/// Channel, then the names on `PATH` and the fixed places of Linux and macOS.
const CHANNELS: &[(&str, &[&str])] = &[
    ("chrome", &["google-chrome-stable", "google-chrome", "/opt/google/chrome/chrome", "Google Chrome.app"]),
    ("chromium", &["chromium", "chromium-browser", "/usr/bin/chromium", "/snap/bin/chromium", "Chromium.app"]),
    ("msedge", &["microsoft-edge-stable", "microsoft-edge", "/opt/microsoft/msedge/msedge", "Microsoft Edge.app"]),
    ("chrome-beta", &["google-chrome-beta", "/opt/google/chrome-beta/chrome", "Google Chrome Beta.app"]),
    ("chrome-dev", &["google-chrome-unstable", "/opt/google/chrome-unstable/chrome", "Google Chrome Dev.app"]),
    ("chrome-canary", &["google-chrome-canary", "/opt/google/chrome-canary/chrome", "Google Chrome Canary.app"]),
    ("msedge-beta", &["microsoft-edge-beta", "/opt/microsoft/msedge-beta/msedge", "Microsoft Edge Beta.app"]),
    ("msedge-dev", &["microsoft-edge-dev", "/opt/microsoft/msedge-dev/msedge", "Microsoft Edge Dev.app"]),
    ("msedge-canary", &["Microsoft Edge Canary.app"]),
];

const HOW_TO_INSTALL: &str = "Install one (Debian and Ubuntu: `sudo apt install chromium`; Fedora: `sudo dnf install \
    chromium`; macOS: `brew install --cask google-chrome`), or name yours with --executable-path.";

/// The executable of `channel`, or with none named of the first of Chrome, Chromium and Edge that is installed.
///
/// `path` is the caller's `PATH`. With `prefer_shell`, the lighter headless shell wins where it is installed.
pub fn find_browser(channel: Option<&str>, path: &str, prefer_shell: bool) -> Result<PathBuf> {
    let channels: &[&str] = match channel {
        // Chrome is upstream's default and stands in many configurations whose machine has only Chromium.
        None | Some("chrome") => &["chrome", "chromium", "msedge"],
        Some("chromium" | "chrome-for-testing" | "chromium-headless-shell") => &["chromium", "chrome"],
        Some(channel) => &[channel],
    };
    let shells =
        if prefer_shell && matches!(channel, None | Some("chromium-headless-shell")) { HEADLESS_SHELLS } else { &[] };
    let places = channels.iter().flat_map(|wanted| CHANNELS.iter().filter(move |(name, _)| name == wanted));
    shells.iter().chain(places.flat_map(|(_, places)| *places)).find_map(|place| locate(place, path)).ok_or_else(|| {
        Error::NotInstalled(match channel {
            Some(channel) => format!("Browser \"{channel}\" is not installed. {HOW_TO_INSTALL}"),
            None => format!("No Chrome, Chromium or Edge is installed. {HOW_TO_INSTALL}"),
        })
    })
}

fn locate(place: &str, path: &str) -> Option<PathBuf> {
    let place = match place.strip_suffix(".app") {
        Some(name) => format!("/Applications/{place}/Contents/MacOS/{name}"),
        None => place.to_owned(),
    };
    which::which_in(place, Some(path), "/").ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_browser_comes_with_how_to_install_one() {
        let error = find_browser(Some("msedge-canary"), "", false).unwrap_err().to_string();
        assert!(
            error.starts_with("Browser \"msedge-canary\" is not installed") && error.contains("apt install"),
            "{error}"
        );
    }
}

//! Where browsers are installed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::StartError;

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

/// Where the executable is in one of Playwright's downloads of Chromium, by platform and age.
const IN_A_DOWNLOAD: &[&str] = &[
    "chrome-linux64/chrome",
    "chrome-linux/chrome",
    "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "chrome-mac/Chromium.app/Contents/MacOS/Chromium",
];

/// The executable of `channel`, or with none named of the first of Chrome, Chromium and Edge that is installed.
///
/// `path` is the caller's `PATH`. With `prefer_shell`, the lighter headless shell wins where it is installed.
pub fn find_browser(channel: Option<&str>, path: &str, prefer_shell: bool) -> Result<PathBuf, StartError> {
    let channels: &[&str] = match channel {
        // Chrome is upstream's default and stands in many configurations whose machine has only Chromium.
        None | Some("chrome") => &["chrome", "chromium", "msedge"],
        Some("chromium" | "chrome-for-testing" | "chromium-headless-shell") => &["chromium", "chrome"],
        Some(channel) => &[channel],
    };
    let shells =
        if prefer_shell && matches!(channel, None | Some("chromium-headless-shell")) { HEADLESS_SHELLS } else { &[] };
    let places = channels.iter().flat_map(|wanted| CHANNELS.iter().filter(move |(name, _)| name == wanted));
    let found = shells.iter().chain(places.flat_map(|(_, places)| *places)).find_map(|place| locate(place, path));
    found.ok_or_else(|| missing(channel.unwrap_or("chrome")))
}

/// The newest Chromium that Playwright has downloaded into `folder`, if that may serve for `channel`.
pub fn find_download(channel: Option<&str>, folder: &Path) -> Option<PathBuf> {
    if !matches!(channel, None | Some("chrome" | "chromium" | "chrome-for-testing" | "chromium-headless-shell")) {
        return None;
    }
    let downloads = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| {
        let revision: u32 = entry.file_name().to_str()?.strip_prefix("chromium-")?.parse().ok()?;
        let executable = IN_A_DOWNLOAD.iter().map(|inner| entry.path().join(inner)).find(|path| path.is_file())?;
        Some((revision, executable))
    });
    downloads.max().map(|(_, executable)| executable)
}

fn locate(place: &str, path: &str) -> Option<PathBuf> {
    which::which_in(spelled_out(place), Some(path), "/").ok()
}

fn spelled_out(place: &str) -> String {
    match place.strip_suffix(".app") {
        Some(name) => format!("/Applications/{place}/Contents/MacOS/{name}"),
        None => place.to_owned(),
    }
}

fn missing(channel: &str) -> StartError {
    match channel {
        "chromium" | "chrome-for-testing" => return StartError::NoChromium("chrome-for-testing".into()),
        "chromium-headless-shell" => return StartError::NoChromium(channel.into()),
        _ => {}
    }
    let is_usual =
        |place: &&&str| if cfg!(target_os = "macos") { place.ends_with(".app") } else { place.starts_with('/') };
    let mut places = CHANNELS.iter().filter(|(name, _)| *name == channel).flat_map(|(_, places)| *places);
    match places.find(is_usual) {
        Some(place) => StartError::NoChannel { channel: channel.into(), place: spelled_out(place).into() },
        None => StartError::UnsupportedChannel(channel.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_whole_download_serves_for_chromium_but_not_for_edge() {
        let folder = tempfile::tempdir().unwrap();
        let downloads =
            ["chromium-999/chrome-linux/chrome", "chromium-1200/chrome-linux64/chrome", "chromium-1300/part"];
        for path in downloads.map(|path| folder.path().join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        assert_eq!(find_download(Some("chromium"), folder.path()), Some(folder.path().join(downloads[1])));
        assert_eq!(find_download(Some("msedge"), folder.path()), None);
    }
}

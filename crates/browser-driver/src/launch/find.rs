//! Where browsers are installed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use forge_system::{Environment, SYSTEM};

use crate::StartError;

const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];

/// The executable of `channel`, or with none named of the first of Chrome, Chromium and Edge that is installed.
///
/// With `prefer_shell`, the lighter headless shell wins where it is installed.
pub fn find_browser(
    channel: Option<&str>,
    environment: &Environment,
    prefer_shell: bool,
) -> Result<PathBuf, StartError> {
    let channels: &[&str] = match channel {
        // Chrome is upstream's default and stands in many configurations whose machine has only Chromium.
        None | Some("chrome") => &["chrome", "chromium", "msedge"],
        Some("chromium" | "chrome-for-testing" | "chromium-headless-shell") => &["chromium", "chrome"],
        Some(channel) => &[channel],
    };
    let shells =
        if prefer_shell && matches!(channel, None | Some("chromium-headless-shell")) { HEADLESS_SHELLS } else { &[] };
    let places = channels.iter().flat_map(|channel| SYSTEM.browser_places(channel, environment));
    let locate = |place| forge_system::find_program(place, environment, Path::new("/"));
    let found = shells.iter().map(PathBuf::from).chain(places).find_map(locate);
    found.ok_or_else(|| missing(channel.unwrap_or("chrome"), environment))
}

/// The newest Chromium that Playwright has downloaded into `folder`, if that may serve for `channel`.
pub fn find_download(channel: Option<&str>, folder: &Path) -> Option<PathBuf> {
    if !matches!(channel, None | Some("chrome" | "chromium" | "chrome-for-testing" | "chromium-headless-shell")) {
        return None;
    }
    let downloads = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| {
        let revision: u32 = entry.file_name().to_str()?.strip_prefix("chromium-")?.parse().ok()?;
        let executable =
            SYSTEM.places_in_a_download().iter().map(|inner| entry.path().join(inner)).find(|path| path.is_file())?;
        Some((revision, executable))
    });
    downloads.max().map(|(_, executable)| executable)
}

fn missing(channel: &str, environment: &Environment) -> StartError {
    match channel {
        "chromium" | "chrome-for-testing" => return StartError::NoChromium("chrome-for-testing".into()),
        "chromium-headless-shell" => return StartError::NoChromium(channel.into()),
        _ => {}
    }
    match SYSTEM.browser_places(channel, environment).into_iter().find(|place| place.is_absolute()) {
        Some(place) => StartError::NoChannel { channel: channel.into(), place },
        None => StartError::UnsupportedChannel(channel.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_whole_download_serves_for_chromium_but_not_for_edge() {
        let folder = tempfile::tempdir().unwrap();
        let [newer, .., older] = SYSTEM.places_in_a_download() else { panic!("there are two layouts") };
        let downloads =
            [format!("chromium-999/{older}"), format!("chromium-1200/{newer}"), "chromium-1300/part".into()];
        for path in downloads.each_ref().map(|path| folder.path().join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        assert_eq!(find_download(Some("chromium"), folder.path()), Some(folder.path().join(&downloads[1])));
        assert_eq!(find_download(Some("msedge"), folder.path()), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_download_for_arm64_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("chromium-1240/chrome-linux-arm64/chrome");
        fs::create_dir_all(program.parent().unwrap()).unwrap();
        fs::write(&program, "").unwrap();
        assert_eq!(find_download(None, folder.path()), Some(program));
    }
}

//! Where each system keeps browsers, programs and folders.

use std::path::{Path, PathBuf};

use crate::{Environment, System};

/// A release channel of Chrome or Edge.
struct Channel {
    name: &'static str,
    /// Names on the `PATH`, and then fixed places.
    on_linux: &'static [&'static str],
    /// The name of the browser's application bundle, and of the program in the bundle.
    on_macos: &'static str,
    /// The folder that holds its `Application` and its `User Data`, and its program.
    on_windows: [&'static str; 2],
    /// The folder of its own profiles on Linux and on macOS.
    profiles: [&'static str; 2],
}

#[rustfmt::skip]
const CHANNELS: [Channel; 9] = [
    Channel { name: "chrome", on_linux: &["google-chrome-stable", "google-chrome", "/opt/google/chrome/chrome"], on_macos: "Google Chrome", on_windows: ["Google/Chrome", "chrome.exe"], profiles: ["google-chrome", "Google/Chrome"] },
    Channel { name: "chrome-beta", on_linux: &["google-chrome-beta", "/opt/google/chrome-beta/chrome"], on_macos: "Google Chrome Beta", on_windows: ["Google/Chrome Beta", "chrome.exe"], profiles: ["google-chrome-beta", "Google/Chrome Beta"] },
    Channel { name: "chrome-dev", on_linux: &["google-chrome-unstable", "/opt/google/chrome-unstable/chrome"], on_macos: "Google Chrome Dev", on_windows: ["Google/Chrome Dev", "chrome.exe"], profiles: ["google-chrome-unstable", "Google/Chrome Dev"] },
    Channel { name: "chrome-canary", on_linux: &["google-chrome-canary", "/opt/google/chrome-canary/chrome"], on_macos: "Google Chrome Canary", on_windows: ["Google/Chrome SxS", "chrome.exe"], profiles: ["google-chrome-canary", "Google/Chrome Canary"] },
    Channel { name: "chromium", on_linux: &["chromium", "chromium-browser", "/usr/bin/chromium", "/snap/bin/chromium"], on_macos: "Chromium", on_windows: ["Chromium", "chrome.exe"], profiles: ["chromium", "Chromium"] },
    Channel { name: "msedge", on_linux: &["microsoft-edge-stable", "microsoft-edge", "/opt/microsoft/msedge/msedge"], on_macos: "Microsoft Edge", on_windows: ["Microsoft/Edge", "msedge.exe"], profiles: ["microsoft-edge", "Microsoft Edge"] },
    Channel { name: "msedge-beta", on_linux: &["microsoft-edge-beta", "/opt/microsoft/msedge-beta/msedge"], on_macos: "Microsoft Edge Beta", on_windows: ["Microsoft/Edge Beta", "msedge.exe"], profiles: ["microsoft-edge-beta", "Microsoft Edge Beta"] },
    Channel { name: "msedge-dev", on_linux: &["microsoft-edge-dev", "/opt/microsoft/msedge-dev/msedge"], on_macos: "Microsoft Edge Dev", on_windows: ["Microsoft/Edge Dev", "msedge.exe"], profiles: ["microsoft-edge-dev", "Microsoft Edge Dev"] },
    Channel { name: "msedge-canary", on_linux: &[], on_macos: "Microsoft Edge Canary", on_windows: ["Microsoft/Edge SxS", "msedge.exe"], profiles: ["microsoft-edge-canary", "Microsoft Edge Canary"] },
];

/// Where package managers put programs, which a desktop client's `PATH` leaves out.
const MACOS_PROGRAMS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"];

/// No program starts well on Windows without these.
const WINDOWS_VARIABLES: [&str; 14] = [
    "APPDATA",
    "COMSPEC",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// The kinds of program that Windows starts by their bare names, if `PATHEXT` does not say.
const USUAL_PATHEXT: &str = ".COM;.EXE;.BAT;.CMD";

/// Adds the variables that clients on the MCP SDK 1.x leave out, with their usual values.
fn complete_for_windows(environment: &mut Environment) {
    let mut derive = |name: &str, base: &str, rest: &str| {
        let usual = environment.get(base).filter(|base| !base.is_empty()).map(|base| format!("{base}{rest}"));
        if let Some(usual) = usual.filter(|_| folder(environment, name).is_none()) {
            environment.insert(name.to_owned(), usual);
        }
    };
    derive("PROGRAMFILES", "SYSTEMDRIVE", r"\Program Files");
    derive("PROGRAMFILES(X86)", "SYSTEMDRIVE", r"\Program Files (x86)");
    derive("PROGRAMDATA", "SYSTEMDRIVE", r"\ProgramData");
    derive("COMSPEC", "SYSTEMROOT", r"\system32\cmd.exe");
    derive("WINDIR", "SYSTEMROOT", "");
    derive("TMP", "TEMP", "");
    if folder(environment, "PATHEXT").is_none() {
        environment.insert("PATHEXT".to_owned(), USUAL_PATHEXT.to_owned());
    }
}

fn folder(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl System {
    /// The names of the browser channels.
    pub fn channels() -> impl Iterator<Item = &'static str> {
        CHANNELS.iter().map(|channel| channel.name)
    }

    /// Where a channel's program may be, likeliest first. A bare name is to be sought on the `PATH`.
    pub fn browser_places(self, channel: &str, environment: &Environment) -> Vec<PathBuf> {
        let Some(Channel { on_linux, on_macos, on_windows: [product, program], .. }) =
            CHANNELS.iter().find(|known| known.name == channel)
        else {
            return Vec::new();
        };
        match self {
            Self::Linux => on_linux.iter().map(PathBuf::from).collect(),
            Self::MacOs => {
                let inside = format!("Applications/{on_macos}.app/Contents/MacOS/{on_macos}");
                [PathBuf::from("/"), self.home(environment)].map(|root| root.join(&inside)).into()
            }
            Self::Windows => {
                let roots = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].map(|name| folder(environment, name));
                roots.into_iter().flatten().map(|root| root.join(product).join("Application").join(program)).collect()
            }
        }
    }

    /// Where the program is in one of Playwright's downloads of Chromium, newest layout first.
    pub fn places_in_a_download(self) -> &'static [&'static str] {
        match self {
            Self::Linux => &["chrome-linux64/chrome", "chrome-linux-arm64/chrome", "chrome-linux/chrome"],
            Self::MacOs => &[
                "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
                "chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
                "chrome-mac/Chromium.app/Contents/MacOS/Chromium",
            ],
            Self::Windows => &["chrome-win64/chrome.exe", "chrome-win/chrome.exe"],
        }
    }

    /// Where a channel keeps the person's own profiles. The last is the usual place.
    pub fn browser_profiles(self, channel: &str, environment: &Environment) -> Vec<PathBuf> {
        let Some(Channel { profiles: [on_linux, on_macos], on_windows: [product, _], .. }) =
            CHANNELS.iter().find(|known| known.name == channel)
        else {
            return Vec::new();
        };
        let home = self.home(environment);
        match self {
            Self::Linux => {
                let roots = folder(environment, "XDG_CONFIG_HOME").into_iter().chain([home.join(".config")]);
                roots.map(|root| root.join(on_linux)).collect()
            }
            Self::MacOs => vec![home.join("Library/Application Support").join(on_macos)],
            Self::Windows => vec![self.cache_folder(environment).join(product).join("User Data")],
        }
    }

    /// The name under which Playwright keeps its own ffmpeg.
    pub fn playwrights_ffmpeg(self) -> &'static str {
        match self {
            Self::Linux => "ffmpeg-linux",
            Self::MacOs => "ffmpeg-mac",
            Self::Windows => "ffmpeg-win64.exe",
        }
    }

    /// The user's home folder.
    pub fn home(self, environment: &Environment) -> PathBuf {
        let name = if self == Self::Windows { "USERPROFILE" } else { "HOME" };
        folder(environment, name).or_else(std::env::home_dir).unwrap_or_default()
    }

    /// Where the user's programs keep what they can fetch again.
    pub fn cache_folder(self, environment: &Environment) -> PathBuf {
        let home = self.home(environment);
        match self {
            Self::Linux => folder(environment, "XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")),
            Self::MacOs => home.join("Library/Caches"),
            Self::Windows => folder(environment, "LOCALAPPDATA").unwrap_or_else(|| home.join("AppData/Local")),
        }
    }

    /// Where they keep what they cannot, unless the user has no home. On Windows it is the one that does not roam.
    pub fn data_folder(self, environment: &Environment) -> Option<PathBuf> {
        let home = self.home(environment);
        let folder = match self {
            Self::Linux => folder(environment, "XDG_DATA_HOME")
                .filter(|folder| folder.is_absolute())
                .unwrap_or_else(|| home.join(".local/share")),
            Self::MacOs => home.join("Library/Application Support"),
            Self::Windows => self.cache_folder(environment),
        };
        folder.is_absolute().then_some(folder)
    }

    /// The folder for temporary files.
    pub fn temporary_folder(self, environment: &Environment) -> PathBuf {
        match self {
            Self::Windows => folder(environment, "TEMP").unwrap_or_else(std::env::temp_dir),
            _ => folder(environment, "TMPDIR").unwrap_or_else(|| "/tmp".into()),
        }
    }

    /// The variables that every process of ours needs, whatever else it is given.
    pub fn essential_variables(self) -> &'static [&'static str] {
        if self == Self::Windows { &WINDOWS_VARIABLES } else { &[] }
    }

    /// These variables as a process of ours looks them up: on Windows their names have no case and the essential ones
    /// are filled in, and on macOS the `PATH` gains the folders of package managers.
    pub fn environment(self, variables: impl Iterator<Item = (String, String)>) -> Environment {
        let spell = |name: String| if self == Self::Windows { name.to_uppercase() } else { name };
        let mut environment: Environment = variables.map(|(name, value)| (spell(name), value)).collect();
        if self == Self::Windows {
            complete_for_windows(&mut environment);
        }
        if self == Self::MacOs {
            let path = environment.entry("PATH".to_owned()).or_insert_with(|| "/usr/bin:/bin".to_owned());
            for folder in MACOS_PROGRAMS {
                if !path.split(':').any(|known| known == folder) {
                    path.extend([":", folder]);
                }
            }
        }
        environment
    }

    /// The file names that a program may have, in the order in which they are tried.
    pub(crate) fn program_spellings(self, name: &Path, environment: &Environment) -> Vec<PathBuf> {
        if self != Self::Windows {
            return vec![name.to_owned()];
        }
        let extensions = environment.get("PATHEXT").map_or(USUAL_PATHEXT, String::as_str).to_lowercase();
        let extended = extensions.split(';').filter(|extension| extension.starts_with('.')).map(|extension| {
            let mut spelled = name.as_os_str().to_owned();
            spelled.push(extension);
            PathBuf::from(spelled)
        });
        // Beside `npm.cmd` lies a shell script named `npm`, which Windows cannot start.
        name.extension().map(|_| name.to_owned()).into_iter().chain(extended).collect()
    }

    /// The switches that keep a browser from starting itself anew, which would lose the pipes that it inherited.
    pub fn switches_against_relaunch(self) -> &'static [&'static str] {
        // Chrome 138 and later does so to drop an elevated shell's rights, and Edge to leave a compatibility mode.
        if self == Self::Windows { &["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"] } else { &[] }
    }

    /// For a browser that is a snap, the folder outside of which it cannot write to hidden ones.
    pub fn snap_folder(self, program: &Path, environment: &Environment) -> Option<PathBuf> {
        /// Ubuntu's `chromium-browser` is a script that runs the snap. The browser itself is far larger.
        const LARGEST_SCRIPT: u64 = 1 << 16;
        let runs_snap = || {
            let is_small = program.metadata().is_ok_and(|file| file.len() < LARGEST_SCRIPT);
            is_small && std::fs::read_to_string(program).is_ok_and(|script| script.contains("/snap/bin/chromium"))
        };
        let is_snap = self == Self::Linux && (program.starts_with("/snap") || runs_snap());
        is_snap.then(|| self.home(environment).join("snap/chromium/common"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment_of(system: System, variables: &[(&str, &str)]) -> Environment {
        system.environment(variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())))
    }

    #[test]
    fn edge_is_sought_where_each_system_installs_it() {
        let windows = environment_of(System::Windows, &[("ProgramFiles(x86)", "C:/x86"), ("LocalAppData", "C:/me")]);
        assert_eq!(
            System::Windows.browser_places("msedge", &windows),
            ["C:/x86", "C:/me"].map(|root| Path::new(root).join("Microsoft/Edge/Application/msedge.exe"))
        );
        let macos = environment_of(System::MacOs, &[("HOME", "/Users/me")]);
        let bundle = "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge";
        assert_eq!(
            System::MacOs.browser_places("msedge", &macos),
            ["/", "/Users/me"].map(|root| Path::new(root).join(bundle))
        );
    }

    #[test]
    fn programs_are_found_with_the_few_variables_that_the_sdk_passes_on_windows() {
        let environment = environment_of(System::Windows, &[("SYSTEMDRIVE", "D:"), ("PROGRAMFILES", r"E:\Apps")]);
        let edge = [r"E:\Apps", r"D:\Program Files (x86)"];
        let edge = edge.map(|root| Path::new(root).join("Microsoft/Edge/Application/msedge.exe"));
        assert_eq!(System::Windows.browser_places("msedge", &environment), edge);
        let spellings = |name: &str| System::Windows.program_spellings(name.as_ref(), &environment);
        assert_eq!(spellings("npm"), ["npm.com", "npm.exe", "npm.bat", "npm.cmd"].map(PathBuf::from));
        assert_eq!(spellings("node.exe")[0], Path::new("node.exe"));
    }

    #[test]
    fn a_desktop_client_on_macos_finds_what_homebrew_installed() {
        let environment = environment_of(System::MacOs, &[("PATH", "/usr/local/bin:/usr/bin")]);
        assert_eq!(environment["PATH"], "/usr/local/bin:/usr/bin:/opt/homebrew/bin:/opt/local/bin");
    }
}

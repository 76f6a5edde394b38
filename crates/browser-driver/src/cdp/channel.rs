//! A running browser that is named by its channel, and found through the port that it notes in its default profile.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use forge_system::{SYSTEM, System};
use url::Url;

use crate::StartError;

const PORT_FILE: &str = "DevToolsActivePort";
const MAX_PORT_FILE_BYTES: u64 = 1024;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(super) struct Channel {
    pub name: &'static str,
    /// The paths where the browser's port file may be. The last is the usual one.
    port_files: Vec<PathBuf>,
}

impl Channel {
    /// The channel of this name, for the user whose variables these are.
    pub fn named(name: &str, environment: &BTreeMap<String, String>) -> Option<Self> {
        let name = System::channels().find(|known| *known == name)?;
        let profiles = SYSTEM.browser_profiles(name, environment);
        Some(Self { name, port_files: profiles.into_iter().map(|profile| profile.join(PORT_FILE)).collect() })
    }

    /// The URL of the browser's socket. The port changes with each start.
    pub fn socket_url(&self) -> Result<Url, StartError> {
        let name = self.name;
        let Some((file, text)) = self.port_files.iter().find_map(|file| Some((file, read(file)?))) else {
            let usual = self.port_files.last().expect("there is a usual place").display();
            return Err(self.failure(&format!("Could not connect to {name}: {PORT_FILE} file not found at {usual}.")));
        };
        let mut lines = text.lines().map(str::trim);
        let port = lines.next().and_then(|line| line.parse::<u16>().ok());
        let path = lines.next().filter(|line| line.starts_with('/')).unwrap_or("/devtools/browser");
        port.and_then(|port| format!("ws://localhost:{port}{path}").parse().ok()).ok_or_else(|| {
            self.failure(&format!("Could not connect to {name}: invalid {PORT_FILE} file at {}.", file.display()))
        })
    }

    /// The error for a failed connection to the port in the port file.
    pub fn unreachable(&self, cause: &str) -> StartError {
        self.failure(&format!("Could not connect to {}.\n{cause}", self.name))
    }

    fn failure(&self, what: &str) -> StartError {
        StartError::Connect(format!(
            "{what}\nMake sure {} is running with remote debugging enabled. Open chrome://inspect/#remote-debugging in \
            it, and check \"Allow remote debugging for this browser instance\".",
            self.name
        ))
    }
}

/// The start of a file that is there and not empty.
fn read(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    file.is_file().then(|| File::open(file))?.ok()?.take(MAX_PORT_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
}

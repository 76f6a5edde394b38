//! What an embedder may choose.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, Result, ensure};
use browser_backend::{
    daemon::Program,
    home::Home,
    options::{Choices, flags},
};
use browser_fleet::Settings;
use clap::{Args, FromArgMatches};
use forge_primitives::{ProfileName, Upstream};

const PROGRAM: &str = "forge-mcp";
/// The embedder does the serving, so these would do nothing.
const SERVER_FLAGS: [&str; 3] = ["allowed-hosts", "host", "port"];

/// How to set up [`Browsers`](crate::Browsers). Variables and configuration files apply as they do to the binary.
#[derive(Clone, Debug, Default)]
pub struct BrowserOptions {
    flags: Vec<OsString>,
    home: Option<PathBuf>,
    workspace: Option<PathBuf>,
    program: Option<PathBuf>,
}

/// The binary's own flags that are about browsers.
#[derive(Args)]
struct OwnFlags {
    #[arg(long, env = "FORGE_PROFILE")]
    profile: Option<ProfileName>,
    #[arg(long, env = "FORGE_UPSTREAM")]
    upstream: Option<Upstream>,
}

impl BrowserOptions {
    /// The binary's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds flags as the binary takes them: Playwright MCP's, `--profile` and `--upstream`.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Sets the folder of the fleet, in place of `FORGE_HOME`.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// Sets the folder in which tools read and write, in place of the working folder.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// Sets the `forge-mcp` binary that is started as the daemon. The default is the one beside this program, or on `PATH`.
    pub fn program(mut self, path: impl Into<PathBuf>) -> Self {
        self.program = Some(path.into());
        self
    }

    pub(crate) fn resolve(&self) -> Result<(Home, Settings)> {
        let home = match &self.home {
            Some(folder) => Home::at(std::path::absolute(folder).context("the home folder")?),
            None => Home::locate()?,
        };
        let folder = self.workspace.as_deref().unwrap_or(".".as_ref());
        let workspace = folder.canonicalize().with_context(|| format!("the workspace {}", folder.display()))?;
        let definition = clap::Command::new(PROGRAM).no_binary_name(true).args_override_self(true);
        let matches = OwnFlags::augment_args(definition).args(flags::arguments()).try_get_matches_from(&self.flags)?;
        for flag in SERVER_FLAGS {
            ensure!(!matches.contains_id(flag), "--{flag} is no browser's flag. Set it in forge_mcp::HttpOptions");
        }
        let OwnFlags { profile, upstream } = OwnFlags::from_arg_matches(&matches)?;
        let upstream = upstream.unwrap_or_default();
        let choices = Choices { matches: &matches, workspace, upstream, profile, profile_is_for_session: false };
        let settings = choices.settings(&home)?;
        Ok((home, settings))
    }

    /// A program that is not found is an error only once a daemon has to be started.
    pub(crate) fn daemon_program(&self) -> Program {
        let beside = || Some(std::env::current_exe().ok()?.with_file_name(PROGRAM)).filter(|path| path.is_file());
        let path = self.program.clone().or_else(beside).unwrap_or_else(|| PROGRAM.into());
        // The daemon starts in another folder and without PATH.
        let folder = std::env::current_dir().unwrap_or_default();
        Program::At(forge_system::find_program(&path, &forge_system::own_environment(), &folder).unwrap_or(path))
    }
}

//! Where Playwright is found, what its processes are started with, and which engine a configuration needs.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use browser_fleet::config::{Config, EngineName, NodeSettings, SnapshotMode};

use super::variable;
use crate::home::Home;

/// The folder in `FORGE_HOME` that `setup playwright` installs into.
pub const FOLDER: &str = "playwright";
/// The folder in the home that `setup audit` installs into.
pub const AUDIT_FOLDER: &str = "audit";

/// Node gets the variables that start with one of these, besides a browser's.
const NODE_PREFIXES: [&str; 6] = ["DEBUG", "NODE_", "NPM_CONFIG_", "PLAYWRIGHT_", "PW", "SELENIUM_REMOTE_"];

pub fn node_settings(config: &Config, home: &Home, workspace: &Path) -> Result<NodeSettings> {
    check_engine(config)?;
    let node_path = variable("NODE_PATH").unwrap_or_default();
    let others = env::split_paths(&node_path).filter(|folder| !folder.as_os_str().is_empty());
    let installed = [FOLDER, AUDIT_FOLDER].map(|folder| home.join(folder).join("node_modules"));

    let child_arguments = match variable("PSMCP_PLAYWRIGHT_MCP_ARGS") {
        Some(text) if text.starts_with('[') => {
            serde_json::from_str(&text).context("PSMCP_PLAYWRIGHT_MCP_ARGS is not a JSON list of strings")?
        }
        text => text.unwrap_or_default().split_whitespace().map(str::to_owned).collect::<Vec<_>>(),
    };
    // Arguments alone are flags for our copy, unless they start as npx's do: with a package, or with -y.
    let are_for_npx = child_arguments.first().is_some_and(|first| !first.starts_with("--") || first == "--yes");
    let child_command = variable("PSMCP_PLAYWRIGHT_MCP_COMMAND").or(are_for_npx.then(|| "npx".to_owned()));

    // The user's own modules may read any variable. Upstream's are in the configuration already, in their place.
    let runs_own_code = !config.browser.init_page.is_empty() || child_command.is_some();
    let is_passed_on = |name: &str| {
        let is_for_node = NODE_PREFIXES.iter().any(|prefix| name.to_uppercase().starts_with(prefix));
        let is_setting = name.starts_with("PLAYWRIGHT_MCP_") && name != "PLAYWRIGHT_MCP_EXTENSION_TOKEN";
        (runs_own_code || is_for_node) && !is_setting
    };
    let variables = forge_system::own_environment().into_iter();
    Ok(NodeSettings {
        module_folders: installed.into_iter().chain(others.map(|folder| workspace.join(folder))).collect(),
        downloads: downloads(workspace),
        environment: variables.filter(|(name, _)| is_passed_on(name)).collect(),
        child_command,
        child_arguments,
    })
}

/// Where Playwright keeps the browsers that it downloads.
fn downloads(workspace: &Path) -> PathBuf {
    let cache = forge_system::SYSTEM.cache_folder(&forge_system::own_environment());
    variable("PLAYWRIGHT_BROWSERS_PATH").map_or_else(|| cache.join("ms-playwright"), |folder| workspace.join(folder))
}

fn check_engine(config: &Config) -> Result<()> {
    ensure!(
        config.snapshot.mode != SnapshotMode::Diff || config.browser.engine() == EngineName::Native,
        "snapshot.mode: diff needs the native engine, and these settings choose the playwright engine."
    );
    if config.browser.engine() == EngineName::Playwright {
        config.check_for_child()?;
    }
    match config.browser.key_beyond_native() {
        Some(key) if config.browser.engine() == EngineName::Native => {
            bail!("{key}: only Playwright itself can honour this. Use --engine playwright, or remove it.")
        }
        _ => Ok(()),
    }
}

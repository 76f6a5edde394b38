//! The command and the configuration file that a child is started with.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    caller::Caller,
    config::{BrowserConfig, BrowserName, SnapshotMode},
    error::Result,
    json::{remove, without_nulls},
    playwright::{Process, Workshop, find_package},
    write_private,
};

/// Where a child's browser keeps its login.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Storage {
    Memory,
    Profile(PathBuf),
    /// In a browser that was running already, and is somebody else's.
    Attached,
}

pub(super) fn command(
    caller: &Caller,
    config: &BrowserConfig,
    storage: &Storage,
    workshop: &Workshop,
) -> Result<Command> {
    let node = &caller.settings.node;
    let mut command = Process::command(node.child_command.as_deref().unwrap_or("node"), caller);
    if node.child_command.is_none() {
        command.arg(find_package(&caller.settings, "@playwright/mcp")?.join("cli.js"));
    }
    // A file, since secrets and passwords are in it.
    let file = workshop.join("config.json");
    let keeper = (*storage != Storage::Attached).then(|| workshop.join("keeper.cjs"));
    write_private(&file, configuration(caller, config, storage, keeper.as_deref())?.to_string().as_bytes())?;
    command.args(&node.child_arguments).arg("--config").arg(file);
    Ok(command)
}

/// The caller's configuration as it was written, with what the session and the fleet decide laid over it.
fn configuration(caller: &Caller, config: &BrowserConfig, storage: &Storage, keeper: Option<&Path>) -> Result<Value> {
    caller.config().check_for_child()?;
    let mut all = caller.settings.written.clone();
    remove(&mut all, &["configFile", "maxAnswerChars", "saveSession", "server", "sharedBrowserContext"]);
    all["secrets"] = json!(caller.config().secrets);
    all["allowUnrestrictedFileAccess"] = caller.files.unrestricted.into();
    // The fleet puts an idle session away with its state, which the child's own timer would drop.
    all["timeouts"]["idle"] = 0.into();

    if caller.config().snapshot.mode == SnapshotMode::Diff {
        // A session that was made for this engine can be reached by a caller on the native one.
        all["snapshot"]["mode"] = "full".into();
    }

    let uses_extension = caller.config().extension && *storage == Storage::Attached;
    all["extension"] = uses_extension.into();

    let browser = &mut all["browser"];
    if config.cdp_endpoint.is_none() {
        remove(browser, &["cdpEndpoint"]);
    }
    remove(browser, &["engine", "userDataDir"]);
    browser["browserName"] = json!(config.browser_name);
    browser["isolated"] = (*storage == Storage::Memory).into();
    if let Storage::Profile(folder) = storage {
        browser["userDataDir"] = json!(folder);
    }
    browser["initPage"] =
        json!(keeper.into_iter().chain(config.init_page.iter().map(PathBuf::as_path)).collect::<Vec<_>>());

    let (launch, ours) = (&mut browser["launchOptions"], &config.launch_options);
    launch["headless"] = config.is_headless().into();
    launch["channel"] = json!(ours.channel);
    launch["executablePath"] = json!(ours.executable_path);
    let launches = config.remote_endpoint.is_none() && config.cdp_endpoint.is_none() && !uses_extension;
    if launches && config.browser_name == BrowserName::Chromium {
        // The browser that the native engine would start, so that no download is needed and profiles serve both.
        let native = config.launch(&caller.settings, Some(Path::new("")), Path::new(""))?;
        launch["executablePath"] = json!(native.executable);
        launch["chromiumSandbox"] = native.sandbox.into();
    }
    *launch = without_nulls(launch.take());
    Ok(all)
}

//! The command and the configuration file that a child is started with.

use std::{
    fs,
    path::{Path, PathBuf},
};

use forge_primitives::random_id;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    Error, Settings,
    caller::Caller,
    config::{BrowserConfig, BrowserName, SnapshotMode},
    error::Result,
    fs::{off_thread, write_private},
    hosts::launch_options,
    json::{remove, without_nulls},
    node::{Process, ScratchFolder, find_package},
};

/// Where a child's browser keeps its login.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Storage {
    Memory,
    Profile(PathBuf),
    /// The child works in somebody else's browser, which was running already.
    Attached,
    /// In a Playwright server's browser. Once the child runs it is [`Self::Attached`] if that had a context already,
    /// and [`Self::Memory`] if the child had to make one.
    Served,
}

impl Storage {
    pub fn profile(&self) -> Option<&Path> {
        match self {
            Self::Profile(folder) => Some(folder),
            _ => None,
        }
    }
}

pub(super) async fn command(
    caller: &Caller,
    config: &BrowserConfig,
    storage: &Storage,
    scratch_folder: &ScratchFolder,
) -> Result<Command> {
    let node = &caller.settings.node;
    let mut command = Process::command(node.child_command.as_deref().unwrap_or("node"), caller);
    if node.child_command.is_none() {
        command.arg(find_package(&caller.settings, "@playwright/mcp")?.join("cli.js"));
    }
    // A file, since secrets and passwords are in it.
    let file = scratch_folder.join("config.json");
    let keeper = (*storage != Storage::Attached).then(|| scratch_folder.join("keeper.cjs"));
    let mut configuration = configuration(caller, config, storage, keeper.as_deref())?;
    if *storage == Storage::Served {
        command.env("FORGE_CONTEXT_MARK", mark_new_context(&mut configuration["browser"]["contextOptions"]));
    }
    let written = file.clone();
    off_thread(move || write_private(&written, configuration.to_string().as_bytes())).await?;
    if node.child_command.is_none() && config.browser_name == BrowserName::Chromium {
        lend_ffmpeg(&mut command, &caller.settings, scratch_folder)?;
    }
    command.args(&node.child_arguments).arg("--config").arg(file);
    Ok(command)
}

/// Gives the base URL a fragment that no other context has. A fragment changes no URL that is resolved against it.
fn mark_new_context(options: &mut Value) -> String {
    let mark = format!("#{}", random_id());
    options["baseURL"] = format!("{}{mark}", options["baseURL"].as_str().unwrap_or("about:blank")).into();
    mark
}

/// Playwright looks for ffmpeg only among its own downloads, so the child gets a folder of those with the system's.
fn lend_ffmpeg(command: &mut Command, settings: &Settings, scratch_folder: &ScratchFolder) -> Result<()> {
    let revision = || {
        let list = fs::read(find_package(settings, "playwright-core").ok()?.join("browsers.json")).ok()?;
        let list: Value = serde_json::from_slice(&list).ok()?;
        let ffmpeg = list["browsers"].as_array()?.iter().find(|download| download["name"] == "ffmpeg")?;
        ffmpeg["revision"].as_str().map(str::to_owned)
    };
    let program = forge_system::find_program("ffmpeg", &settings.environment, &settings.workspace);
    // Without one, Playwright says how to get its own when a video needs it.
    let Some((program, revision)) = program.zip(revision()) else { return Ok(()) };
    let name = format!("ffmpeg-{revision}");
    if settings.node.downloads.join(&name).is_dir() {
        return Ok(());
    }
    let downloads = scratch_folder.join("downloads");
    let folder = downloads.join(name);
    let link = folder.join(forge_system::SYSTEM.playwrights_ffmpeg());
    fs::create_dir_all(&folder)
        .and_then(|()| forge_system::link_program(&program, &link))
        .map_err(Error::file("write", &link))?;
    command.env("PLAYWRIGHT_BROWSERS_PATH", downloads);
    Ok(())
}

/// The caller's configuration as it was written, with what the session and the fleet decide laid over it.
fn configuration(caller: &Caller, config: &BrowserConfig, storage: &Storage, keeper: Option<&Path>) -> Result<Value> {
    caller.config().check_for_child()?;
    let mut all = caller.settings.written.clone();
    // With `outputMaxSize` the child would delete any file in the output folder, so the fleet trims for it.
    remove(
        &mut all,
        &[
            "configFile",
            "handOffWait",
            "lean",
            "maxAnswerChars",
            "outputMaxSize",
            "saveSession",
            "server",
            "sharedBrowserContext",
        ],
    );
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

    // Playwright would drop a login that is written into a proxy's address.
    let proxies = [("launchOptions", &config.launch_options.proxy), ("contextOptions", &config.context_options.proxy)];
    for (section, proxy) in proxies.into_iter().filter(|(_, proxy)| proxy.is_some()) {
        browser[section]["proxy"] = without_nulls(json!(proxy));
    }

    let launch = &mut browser["launchOptions"];
    let ours = &config.launch_options;
    launch["headless"] = config.is_headless().into();
    launch["channel"] = json!(ours.channel);
    launch["executablePath"] = json!(ours.executable_path);
    let launches = config.remote_endpoint.is_none() && config.cdp_endpoint.is_none() && !uses_extension;
    if launches && config.browser_name == BrowserName::Chromium {
        // The browser that the native engine would start, so that no download is needed and profiles serve both.
        let native = launch_options(config, &caller.settings, Some(Path::new("")), Path::new(""))?;
        launch["executablePath"] = json!(native.executable);
        launch["chromiumSandbox"] = native.sandbox.into();
    }
    *launch = without_nulls(launch.take());
    Ok(all)
}

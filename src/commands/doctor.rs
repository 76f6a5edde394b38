//! `doctor`: tries each thing that a first call needs, and says how to mend what fails.

use std::{process::ExitCode, time::Instant};

use anyhow::{Context, Result, anyhow, ensure};
use browser_driver::{Browser, LaunchOptions, PageGroup, SnapshotOptions};
use browser_fleet::Settings;
use tempfile::TempDir;

use super::say;
use crate::{
    cli::Invocation,
    daemon::{link::ask, wire::Greeting},
    home::Home,
};

const OLDEST_CHROMIUM: u32 = 140;

/// What a failed launch printed, and the remedy.
const REMEDIES: [(&str, &str); 4] = [
    (
        "sandbox",
        "Chromium's sandbox cannot run here. Install chromium-sandbox, allow user namespaces, or pass --no-sandbox.",
    ),
    (
        "shared libraries",
        "A library is missing. Install the browser through your package manager, which brings its libraries.",
    ),
    ("X server", "The display cannot be reached. Pass --headless, or set DISPLAY."),
    ("Permission denied", "The file is not executable, or a folder on its path cannot be read."),
];

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Report {
    fn check<T>(&mut self, name: &str, outcome: Result<(T, String)>) -> Option<T> {
        match &outcome {
            Ok((_, found)) => say(format_args!("ok    {name}: {found}")),
            Err(error) => say(format_args!("FAIL  {name}: {error:#}")),
        }
        self.failed |= outcome.is_err();
        outcome.ok().map(|(value, _)| value)
    }
}

pub async fn run(invocation: &Invocation, home: &Home) -> Result<ExitCode> {
    let mut report = Report::default();
    let writable = home
        .create()
        .and_then(|()| Ok(tempfile::tempfile_in(home.folder())?))
        .context("set FORGE_HOME to a folder that you can write to");
    report.check("home", writable.map(|_| ((), home.folder().display().to_string())));
    let daemon = ask(home, &Greeting::Status).await.map(|status| match status {
        Some(status) => {
            ((), format!("pid {}, version {}", status["pid"], status["version"].as_str().unwrap_or_default()))
        }
        None => ((), "not running; the first browser call starts it".to_owned()),
    });
    report.check("daemon", daemon);
    if let Some(settings) =
        report.check("configuration", invocation.settings(home).map(|settings| (settings, "valid".to_owned())))
    {
        let profile = trial_profile(&settings).map(|folder| (folder, settings.profile_root.display().to_string()));
        let profile = report.check("profiles", profile);
        let browser = &settings.config.browser;
        let used = profile.as_ref().map(TempDir::path).filter(|_| !browser.isolated);
        let found = browser_fleet::launch_options(browser, &settings, used, &home.join("tmp")).map_err(Into::into);
        if let Some(options) =
            report.check("browser", found.map(|options| (options.clone(), options.executable.display().to_string())))
            && let Some(version) = report.check("launch", try_launch(&settings, &options).await)
        {
            report.check("version", check_version(&version).map(|found| ((), found)));
        }
    }
    Ok(if report.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A profile beside the real ones, which the browser has to be able to write to as well.
fn trial_profile(settings: &Settings) -> Result<TempDir> {
    let root = &settings.profile_root;
    let made = forge_system::create_private_folder(root).and_then(|()| TempDir::with_prefix_in(".doctor-", root));
    made.with_context(|| {
        format!("set FORGE_PROFILE_ROOT to a folder that you can write to, in place of {}", root.display())
    })
}

/// `version` is such as `Chrome/140.0.7339.80`.
fn check_version(version: &str) -> Result<String> {
    let major = version.split(['/', '.']).nth(1).and_then(|major| major.parse::<u32>().ok());
    let major = major.with_context(|| format!("{version:?} is not a version of Chromium"))?;
    ensure!(
        major >= OLDEST_CHROMIUM,
        "{version} is older than {OLDEST_CHROMIUM}, which downloads need. Update the browser."
    );
    Ok(format!("{major}, and the oldest that is supported is {OLDEST_CHROMIUM}"))
}

/// Gives the browser's version, and what was found.
async fn try_launch(settings: &Settings, options: &LaunchOptions) -> Result<(String, String)> {
    let started = Instant::now();
    let browser = Browser::launch(options).await.map_err(|error| {
        let remedy = REMEDIES.iter().find(|(sign, _)| error.to_string().contains(sign));
        anyhow!(
            "{error}\n{}",
            remedy
                .map_or("Check that it starts by hand, or name another with --executable-path.", |(_, remedy)| remedy)
        )
    })?;
    let tried = async {
        let page = PageGroup::isolated(
            &browser,
            browser_fleet::context_options(&settings.config.browser, settings).await?,
            None,
        )
        .await?
        .new_page()
        .await?;
        page.navigation.navigate("data:text/html,<h1>Well</h1>", settings.config.timeouts.navigation()).await?;
        ensure!(
            page.reader.snapshot(&SnapshotOptions::default()).await?.contains("Well"),
            "a test page came out empty"
        );
        let mode = if options.headless { "headless" } else { "headed" };
        let version = browser.version().await?;
        let found = format!("{version}, {mode}, showed a page in {} ms", started.elapsed().as_millis());
        Ok((version, found))
    };
    let outcome = tried.await;
    browser.close().await;
    outcome
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn a_browser_before_140_is_too_old() {
        assert!(check_version("Chrome/139.0.7258.5").unwrap_err().to_string().contains("Update the browser"));
        assert!(check_version("Edg/140.0.3485.54").is_ok() && check_version("HeadlessChrome/1000.0").is_ok());
    }
}

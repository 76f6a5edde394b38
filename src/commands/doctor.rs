//! `doctor`: tries each thing that a first call needs, and says how to mend what fails.

use std::{process::ExitCode, time::Instant};

use anyhow::{Context, Result, anyhow};
use browser_driver::{Browser, LaunchOptions, PageGroup, SnapshotOptions};
use browser_fleet::Settings;

use super::say;
use crate::{
    cli::Invocation,
    daemon::{link::ask, wire::Greeting},
    home::Home,
};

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
        let found = browser_fleet::launch_options(&settings.config.browser, &settings, None, &std::env::temp_dir())
            .map_err(Into::into);
        if let Some(options) =
            report.check("browser", found.map(|options| (options.clone(), options.executable.display().to_string())))
        {
            report.check("launch", try_launch(&settings, &options).await.map(|found| ((), found)));
        }
    }
    Ok(if report.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn try_launch(settings: &Settings, options: &LaunchOptions) -> Result<String> {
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
        let page =
            PageGroup::isolated(&browser, browser_fleet::context_options(&settings.config.browser, settings).await?)
                .await?
                .new_page()
                .await?;
        page.navigate("data:text/html,<h1>Well</h1>", settings.config.timeouts.navigation()).await?;
        anyhow::ensure!(
            page.snapshot(&SnapshotOptions::default()).await?.contains("Well"),
            "a test page came out empty"
        );
        let mode = if options.headless { "headless" } else { "headed" };
        Ok(format!("{}, {mode}, showed a page in {} ms", browser.version().await?, started.elapsed().as_millis()))
    };
    let outcome = tried.await;
    browser.close().await;
    outcome
}

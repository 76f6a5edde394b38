//! Remote browsers: the `[remote]` table of `config.toml`, and over it Playwright's `SELENIUM_REMOTE_*` variables.

use anyhow::{Context, Result, ensure};
use browser_fleet::config::{Remote, When};
use serde::de::DeserializeOwned;
use url::Url;

use super::variable;

/// Checks what the file says.
pub fn check(remote: &Remote) -> Result<()> {
    ensure!(remote.grid.is_none() || remote.endpoints.is_empty(), "remote: name a grid or endpoints, not both");
    remote.grid.iter().try_for_each(|url| check_url(url, &["http", "https"])).context("remote.grid")?;
    for (index, endpoint) in remote.endpoints.iter().enumerate() {
        check_url(endpoint.url(), &["ws", "wss", "http", "https"])
            .with_context(|| format!("remote.endpoints[{index}]"))?;
    }
    ensure!(remote.desks != Some(0), "remote.desks: there must be at least one");
    ensure!(remote.sessions_per_browser != Some(0), "remote.sessions_per_browser: there must be at least one");
    Ok(())
}

/// The settings in force, if any remote browser is named.
pub fn with_variables(mut remote: Remote) -> Result<Option<Remote>> {
    if let Some(url) = variable("SELENIUM_REMOTE_URL") {
        check_url(&url, &["http", "https"]).context("SELENIUM_REMOTE_URL")?;
        if remote.grid.as_ref() != Some(&url) {
            // They may be the keys of another service.
            remote.headers.clear();
        }
        remote.grid = Some(url);
        remote.endpoints = Vec::new();
        remote.when.get_or_insert(When::Always);
    }
    if remote.grid.is_some() {
        remote.capabilities.append(&mut object("SELENIUM_REMOTE_CAPABILITIES")?);
        remote.headers.append(&mut object("SELENIUM_REMOTE_HEADERS")?);
    }
    Ok(Some(remote).filter(|remote| remote.grid.is_some() || !remote.endpoints.is_empty()))
}

/// Neither this nor [`object`] shows the text, since it may hold a key.
fn check_url(text: &str, schemes: &[&str]) -> Result<()> {
    let is_valid = Url::parse(text).is_ok_and(|url| schemes.contains(&url.scheme()));
    ensure!(is_valid, "it is not a URL that starts with {}://", schemes.join(":// or "));
    Ok(())
}

fn object<T: Default + DeserializeOwned>(name: &str) -> Result<T> {
    let parse = |text: String| serde_json::from_str(&text).ok();
    variable(name)
        .map_or(Some(T::default()), parse)
        .with_context(|| format!("{name}: it is not a JSON object of names and values"))
}

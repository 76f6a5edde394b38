//! What `--extension` needs of the other options.

use anyhow::{Result, ensure};
use browser_fleet::{Pairing, config::Config};
use subtle::ConstantTimeEq;

use super::variable;
use crate::home::Home;

/// The relay's pairing file. The daemon and standalone servers share the one in the user's home.
pub const PAIRING_FILE: &str = "relay.json";
const TOKEN: &str = "PLAYWRIGHT_MCP_EXTENSION_TOKEN";

/// `names_profile` says that `--profile` was given.
pub fn check(config: &Config, names_profile: bool, home: &Home) -> Result<()> {
    if !config.extension {
        return Ok(());
    }
    let browser = &config.browser;
    ensure!(
        browser.cdp_endpoint.is_none() && browser.remote_endpoint.is_none(),
        "--extension cannot be used with --cdp-endpoint or --endpoint: each names a browser to work in"
    );
    ensure!(
        browser.user_data_dir.is_none() && !names_profile,
        "--extension cannot be used with --user-data-dir or --profile; --profile-dir-name chooses among paired browser profiles"
    );
    browser.check_for_relay()?;
    if let Some(token) = variable(TOKEN) {
        let code = Pairing::read(&home.join(PAIRING_FILE))?.map(|pairing| pairing.code());
        ensure!(
            code.is_some_and(|code| code.as_bytes().ct_eq(token.as_bytes()).into()),
            "{TOKEN} is not the pairing code that `forge-mcp extension install` prints. Set it to that code, or leave it out"
        );
    }
    Ok(())
}

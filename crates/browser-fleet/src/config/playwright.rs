//! The settings that concern real Playwright: where it is, and whether it runs a whole session.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{BrowserConfig, BrowserName, browser::Logins, choices};

/// The version of `@playwright/mcp` that forge-mcp stands in for.
pub const PLAYWRIGHT_MCP_VERSION: &str = "0.0.83";
/// The version of `playwright-core` that the pinned `@playwright/mcp` uses.
pub const PLAYWRIGHT_CORE_VERSION: &str = "1.64.0-alpha-1790635538000";

choices! {
    EngineName { Native, Playwright }
}

/// How a caller's Node processes are started.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct NodeSettings {
    /// The `node_modules` folders to look in, in order.
    pub module_folders: Vec<PathBuf>,
    /// The folder that Playwright downloads browsers into.
    #[serde(default)]
    pub downloads: PathBuf,
    /// The variables that Node gets besides a browser's.
    pub environment: BTreeMap<String, String>,
    /// The program to run in place of `@playwright/mcp`.
    pub child_command: Option<String>,
    pub child_arguments: Vec<String>,
}

impl BrowserConfig {
    /// The engine of the sessions that these settings create.
    pub fn engine(&self) -> EngineName {
        let implied = self.key_beyond_native().is_some();
        self.engine.unwrap_or(if implied { EngineName::Playwright } else { EngineName::Native })
    }

    /// The first key that is set and that only the `playwright` engine can honour.
    pub fn key_beyond_native(&self) -> Option<&'static str> {
        let launch = &self.launch_options;
        let context = &self.context_options;
        let keys = [
            ("browser.browserName", self.browser_name != BrowserName::Chromium),
            ("browser.remoteEndpoint", self.remote_endpoint.is_some()),
            ("browser.remoteHeaders", !self.remote_headers.is_empty()),
            ("browser.launchOptions.artifactsDir", launch.artifacts_dir.is_some()),
            ("browser.launchOptions.downloadsPath", launch.downloads_path.is_some()),
            ("browser.contextOptions.clientCertificates", context.client_certificates.iter().flatten().count() > 0),
            (
                "browser.contextOptions.httpCredentials",
                context.http_credentials.iter().flat_map(Logins::all).count() > 1,
            ),
            ("browser.contextOptions.recordHar", context.record_har.is_some()),
            ("browser.contextOptions.recordVideo", context.record_video.is_some()),
        ];
        keys.into_iter().find_map(|(key, is_set)| is_set.then_some(key))
    }
}

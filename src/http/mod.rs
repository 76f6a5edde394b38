//! Serving over HTTP: from the options to an open port, and the `token` command.

mod command;
mod tokens;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use browser_fleet::Settings;
use forge_mcp::{HttpOptions, McpServer};
use forge_primitives::Role;
use serde_json::json;

pub use self::command::TokenCommand;
use self::tokens::TokenStore;
use crate::{cli::Invocation, home::Home, options::variable};

const PING_TIMEOUT: &str = "PLAYWRIGHT_MCP_PING_TIMEOUT_MS";

/// How to serve HTTP, if a port was asked for.
pub fn options(invocation: &Invocation, settings: &Settings, home: &Home) -> Result<Option<HttpOptions>> {
    let server = settings.config.server.clone();
    let own = &invocation.own;
    let Some(port) = server.port else {
        ensure!(!own.require_token, "--require-token needs --port beside it");
        return Ok(None);
    };
    let from_flag = |name| invocation.matches.value_source(name) == Some(clap::parser::ValueSource::CommandLine);
    ensure!(
        !from_flag("slot") && !from_flag("role"),
        "--slot and --role cannot be used with --port: over HTTP they come from each caller's token"
    );
    let mut options = HttpOptions::new(port);
    options.host = server.host.unwrap_or(options.host);
    options.allowed_hosts = server.allowed_hosts.filter(|hosts| !hosts.is_empty());
    options.tokens = Some(Arc::new(TokenStore::of(home)));
    options.tokenless_project = (!own.require_token).then(|| invocation.slot(settings, None, Role::Worker).project);
    if let Some(text) = variable(PING_TIMEOUT) {
        let milliseconds: i64 =
            text.parse().ok().with_context(|| format!("{PING_TIMEOUT}: {text:?} is not a whole number"))?;
        options.ping_timeout = (milliseconds > 0).then(|| Duration::from_millis(milliseconds.unsigned_abs()));
    }
    Ok(Some(options))
}

/// Opens the port, says where, and serves for good.
pub async fn serve(server: &McpServer, options: HttpOptions) -> Result<()> {
    forge_system::raise_open_file_limit();
    let address = format!("{}:{}", options.host, options.port);
    let http = server.bind_http(options).await.with_context(|| format!("cannot listen on {address}"))?;
    let mut entry = json!({ "url": format!("{}/mcp", http.url()) });
    let mut more = "Clients of the older SSE transport connect to /sse.".to_owned();
    if http.requires_token() {
        entry["headers"] = json!({ "Authorization": "Bearer TOKEN" });
        more += " Every caller needs a token, which `forge-mcp token create` makes.";
    }
    // One write, so that whoever waits for the first line never sees half of it.
    let configuration = json!({ "mcpServers": { "playwright": entry } });
    let greeting = format!("Listening on {}\nPut this in your client config:\n{configuration:#}\n{more}\n", http.url());
    eprint!("{greeting}");
    http.serve().await;
    Ok(())
}

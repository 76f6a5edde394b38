//! `config CLIENT`: prints what makes an MCP client start this binary, with the flags that the command was given.

use std::path::Path;

use anyhow::{Context, Result};
use clap::{ValueEnum, parser::ValueSource};
use forge_system::{Environment, SYSTEM};
use serde_json::{Value, json};

use super::say;
use crate::{cli::Invocation, home::Home, options};

/// The name that prompts and permission rules written for upstream know the server by.
const NAME: &str = "playwright";

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Opencode,
    #[value(alias = "vs-code")]
    Vscode,
    Windsurf,
}

/// The time limit of a call, for the clients whose configuration sets one.
const TIME_LIMIT_SECONDS: u64 = 300;
/// How long a time limit outlasts the wait for a person.
const MARGIN_SECONDS: u64 = 60;

impl Client {
    /// How long a call waits for a person, unless the flags say.
    fn hand_off_wait(self) -> u64 {
        match self {
            // These give a call up after a minute.
            Self::ClaudeDesktop | Self::Cursor | Self::Windsurf => 50,
            // These show no progress, so only an answer can bring the link.
            Self::Codex | Self::Opencode => 50,
            Self::ClaudeCode | Self::Gemini | Self::Vscode => TIME_LIMIT_SECONDS - MARGIN_SECONDS,
        }
    }
}

pub fn print(invocation: &Invocation, home: &Home, client: Client) -> Result<()> {
    // A wrong flag shows here, and not later in a client's log.
    let settings = invocation.settings(home)?;
    invocation.server(&settings)?.build()?;
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    let command = program.to_str().context("this program's path is not UTF-8")?;
    let mut args = given_flags(invocation, &settings.workspace);
    for (flag, path) in options::paths_from_working_folder(&settings)? {
        if !args.iter().any(|given| given.starts_with(&format!("--{flag}="))) {
            args.push(format!("--{flag}={}", path.display()));
        }
    }
    if let Some((_, file)) = &settings.policy {
        // The client starts it in another folder, and perhaps without this shell's variables.
        args.retain(|flag| !flag.starts_with("--policy="));
        args.push(format!("--policy={}", file.display()));
    }
    let wait = settings.config.hand_off_wait.unwrap_or(client.hand_off_wait());
    if !args.iter().any(|flag| flag.starts_with("--hand-off-wait=")) {
        args.push(format!("--hand-off-wait={wait}"));
    }
    let seconds = TIME_LIMIT_SECONDS.max(wait + MARGIN_SECONDS);
    let variables = variables_for(client, home);
    let mut server = json!({ "command": command, "args": args });
    if !variables.is_empty() {
        server["env"] = json!(variables);
    }
    let servers = |server: &Value| format!("{:#}", json!({ "mcpServers": { NAME: server } }));
    let (file, text) = match client {
        Client::ClaudeCode => (".mcp.json in your project", servers(&server)),
        Client::ClaudeDesktop => ("claude_desktop_config.json (Settings, Developer, Edit Config)", servers(&server)),
        Client::Cursor => (".cursor/mcp.json in your project or home", servers(&server)),
        Client::Gemini => {
            server["timeout"] = (seconds * 1000).into();
            (".gemini/settings.json in your project or home", servers(&server))
        }
        Client::Windsurf => ("~/.codeium/windsurf/mcp_config.json", servers(&server)),
        Client::Codex => {
            // JSON's strings and lists of strings are also TOML's.
            let mut lines = vec![
                format!("[mcp_servers.{NAME}]"),
                format!("command = {}", server["command"]),
                format!("args = {}", server["args"]),
                format!("tool_timeout_sec = {seconds}"),
            ];
            let passed_on = SYSTEM.desktop_variables();
            lines.extend((!passed_on.is_empty()).then(|| format!("env_vars = {}", json!(passed_on))));
            lines.extend(variables.iter().map(|(name, value)| format!("env.{name} = {}", json!(value))));
            ("~/.codex/config.toml", lines.join("\n"))
        }
        Client::Opencode => {
            let line: Vec<&str> = [command].into_iter().chain(args.iter().map(String::as_str)).collect();
            let server =
                json!({ "type": "local", "command": line, "environment": variables, "timeout": seconds * 1000 });
            ("opencode.json", format!("{:#}", json!({ "mcp": { NAME: server } })))
        }
        Client::Vscode => {
            server["type"] = "stdio".into();
            (".vscode/mcp.json in your project", format!("{:#}", json!({ "servers": { NAME: server } })))
        }
    };
    eprintln!("Add this to {file}:");
    say(text);
    Ok(())
}

/// What the server needs of this shell's variables to share its home and its desktop, whatever the client strips.
fn variables_for(client: Client, home: &Home) -> Environment {
    let own = forge_system::own_environment();
    let is_moved = ["FORGE_HOME", "XDG_DATA_HOME"].iter().any(|name| own.contains_key(*name));
    let home = is_moved.then(|| ("FORGE_HOME".to_owned(), home.folder().display().to_string()));
    let carried = |name: &&str| {
        let value = own.get(*name)?;
        let given = match client {
            Client::Gemini => format!("${name}"),
            // The file that this names is another after each login, so its value would soon be wrong.
            _ if *name == "XAUTHORITY" => return None,
            Client::ClaudeDesktop | Client::Cursor | Client::Windsurf => value.clone(),
            // Codex has a key for passing them on, and the others pass on all.
            Client::ClaudeCode | Client::Codex | Client::Opencode | Client::Vscode => return None,
        };
        Some(((*name).to_owned(), given))
    };
    home.into_iter().chain(SYSTEM.desktop_variables().iter().filter_map(carried)).collect()
}

/// Paths are made absolute, since a desktop client starts its servers in `/`.
fn given_flags(Invocation { matches, .. }: &Invocation, workspace: &Path) -> Vec<String> {
    let definition = Invocation::definition();
    let mut flags = Vec::new();
    for argument in definition.get_arguments() {
        let (id, Some(name)) = (argument.get_id().as_str(), argument.get_long()) else { continue };
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let position = matches.index_of(id);
        if argument.get_action().takes_values() {
            let values = matches.get_raw(id).into_iter().flatten();
            let values = values.map(|value| options::anchored(name, &value.to_string_lossy(), workspace));
            flags.extend(values.map(|value| (position, format!("--{name}={value}"))));
        } else {
            flags.push((position, format!("--{name}")));
        }
    }
    flags.sort_by_key(|(position, _)| *position);
    flags.into_iter().map(|(_, flag)| flag).collect()
}

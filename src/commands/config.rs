//! `config CLIENT`: prints what makes an MCP client start this binary, with the flags that the command was given.

use anyhow::{Context, Result};
use clap::{ValueEnum, parser::ValueSource};
use serde_json::{Value, json};

use super::say;
use crate::{cli::Invocation, home::Home};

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

pub fn print(invocation: &Invocation, home: &Home, client: Client) -> Result<()> {
    // A wrong flag shows here, and not later in a client's log.
    invocation.server(&invocation.settings(home)?)?.build()?;
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    let (command, args) = (program.to_str().context("this program's path is not UTF-8")?, given_flags(invocation));
    let servers = || format!("{:#}", json!({ "mcpServers": { NAME: { "command": command, "args": args } } }));
    let (file, text) = match client {
        Client::ClaudeCode => (".mcp.json in your project", servers()),
        Client::ClaudeDesktop => ("claude_desktop_config.json (Settings, Developer, Edit Config)", servers()),
        Client::Cursor => (".cursor/mcp.json in your project or home", servers()),
        Client::Gemini => (".gemini/settings.json in your project or home", servers()),
        Client::Windsurf => ("~/.codeium/windsurf/mcp_config.json", servers()),
        // JSON's strings and lists of strings are also TOML's.
        Client::Codex => (
            "~/.codex/config.toml",
            format!("[mcp_servers.{NAME}]\ncommand = {}\nargs = {}", Value::from(command), json!(args)),
        ),
        Client::Opencode => {
            let line: Vec<&str> = [command].into_iter().chain(args.iter().map(String::as_str)).collect();
            ("opencode.json", format!("{:#}", json!({ "mcp": { NAME: { "type": "local", "command": line } } })))
        }
        Client::Vscode => (
            ".vscode/mcp.json in your project",
            format!("{:#}", json!({ "servers": { NAME: { "type": "stdio", "command": command, "args": args } } })),
        ),
    };
    eprintln!("Add this to {file}:");
    say(text);
    Ok(())
}

fn given_flags(Invocation { matches, .. }: &Invocation) -> Vec<String> {
    let (definition, mut flags) = (Invocation::definition(), Vec::new());
    for argument in definition.get_arguments() {
        let (id, Some(name)) = (argument.get_id().as_str(), argument.get_long()) else { continue };
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let position = matches.index_of(id);
        if argument.get_action().takes_values() {
            let values = matches.get_raw(id).into_iter().flatten();
            flags.extend(values.map(|value| (position, format!("--{name}={}", value.display()))));
        } else {
            flags.push((position, format!("--{name}")));
        }
    }
    flags.sort_by_key(|(position, _)| *position);
    flags.into_iter().map(|(_, flag)| flag).collect()
}

//! `call` and `session`: tools run from a shell.

use std::{
    io::{self, IsTerminal, Read},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use browser_fleet::{Settings, read_text};
use forge_mcp::{Capability, Family, McpServerBuilder};
use forge_primitives::{
    Arguments, BrowserPart, Progress, Role,
    catalogue::{Group, Tool, ToolId},
};
use serde_json::{Value, json};

use super::{say, shorthand};
use crate::{
    cli::{Invocation, SessionCommand},
    daemon::Program,
    facade::Backend,
    home::Home,
};

/// The slot of shell commands, so that each finds the tabs that the one before left.
const SLOT: &str = "shell";
/// It is over the limit of a script in any encoding, so a script that is cut here is refused.
const MAX_SCRIPT_FILE_BYTES: u64 = 1 << 20;

pub async fn tool(invocation: &Invocation, home: &Home, word: &str, words: &[String]) -> Result<ExitCode> {
    let mut settings = invocation.settings(home)?;
    let definition = Tool::named(word).or_else(|| Tool::named(&format!("browser_{word}")));
    settings.config.lean |= definition.is_some_and(|tool| tool.is_in(Group::Lean));
    let server = every_tool(invocation, &settings)?.build()?;
    // A tool that the server does not know may be a page's.
    let spec = shorthand::tool(word, &server.specs())?;
    let mut arguments = shorthand::arguments(words, spec.map_or(&Value::Null, |spec| &spec.input_schema))?;
    if definition.is_some_and(|tool| tool.id == ToolId::Script) {
        let code = script_from(arguments.get("code").and_then(Value::as_str).unwrap_or("-"))?;
        arguments.insert("code".into(), code.into());
    }
    run(invocation, home, settings, Role::Worker, spec.map_or(word, |spec| &spec.name), arguments).await
}

/// The code that a word stands for: that of standard input for `-`, that of a file, or the word itself.
fn script_from(word: &str) -> Result<String> {
    let path = Path::new(word);
    if word == "-" {
        ensure!(!io::stdin().is_terminal(), "give the script's file, or send the script on standard input");
        let code = io::read_to_string(io::stdin().take(MAX_SCRIPT_FILE_BYTES)).context("could not read the script")?;
        return Ok(code.trim_start_matches('\u{feff}').to_owned());
    }
    let is_named_as_file = !word.contains(['(', ' ']) && path.extension().is_some_and(|it| it == "js" || it == "mjs");
    if !is_named_as_file && !path.is_file() {
        return Ok(word.to_owned());
    }
    ensure!(path.metadata().map_or(0, |it| it.len()) <= MAX_SCRIPT_FILE_BYTES, "{word} is too large for a script");
    Ok(read_text(path)?)
}

fn every_tool(invocation: &Invocation, settings: &Settings) -> Result<McpServerBuilder> {
    let builder = Capability::ALL.iter().copied().fold(invocation.server(settings)?, McpServerBuilder::capability);
    Ok(Family::ALL.iter().copied().fold(builder, McpServerBuilder::family))
}

pub async fn session(invocation: &Invocation, home: &Home, command: &SessionCommand) -> Result<ExitCode> {
    let (tool, arguments) = match command {
        SessionCommand::Create { name, from } => {
            let mode = invocation.settings(home)?.config.browser.isolated.then_some("isolated");
            let source = from.as_ref().map(|from| json!({ "type": "session", "sessionId": from }));
            (
                "create_session",
                json!({ "name": name, "profileMode": mode, "profile": invocation.own.profile, "profileSource": source }),
            )
        }
        SessionCommand::Resume { name, url } => ("resume_session", json!({ "sessionId": name, "url": url })),
        SessionCommand::Save { name } => ("save_session", json!({ "sessionId": name })),
        SessionCommand::Close { name, discard } => ("close_session", json!({ "sessionId": name, "discard": discard })),
        SessionCommand::List => ("list_sessions", json!({})),
        SessionCommand::Cleanup { idle_seconds } => ("cleanup_sessions", json!({ "idleSeconds": idle_seconds })),
        SessionCommand::Pool => ("pool_status", json!({})),
    };
    // The person at the shell is in charge of the project's sessions.
    run(
        invocation,
        home,
        invocation.settings(home)?,
        Role::Lead,
        tool,
        arguments.as_object().cloned().unwrap_or_default(),
    )
    .await
}

pub async fn run(
    invocation: &Invocation,
    home: &Home,
    settings: Settings,
    role: Role,
    tool: &str,
    arguments: Arguments,
) -> Result<ExitCode> {
    let progress = Progress::new(|update| eprintln!("{}", update.message.replace(char::is_control, " ")));
    let call = ShellCall { settings, role, tool, arguments, progress };
    // An image is also a file, which the text names.
    call.make(invocation, home, |texts| texts.into_iter().for_each(say)).await
}

/// One call of any tool, in the shell's slot.
pub struct ShellCall<'a> {
    pub settings: Settings,
    pub role: Role,
    pub tool: &'a str,
    pub arguments: Arguments,
    pub progress: Progress,
}

impl ShellCall<'_> {
    /// `print` is given the texts of the answer before the backend closes, since that can fail too.
    pub async fn make(self, invocation: &Invocation, home: &Home, print: impl FnOnce(Vec<String>)) -> Result<ExitCode> {
        let Self { mut settings, role, tool, arguments, progress } = self;
        settings.inline_snapshots = true;
        let builder = every_tool(invocation, &settings)?;
        let slot = invocation.slot(&settings, Some(SLOT), role);
        let backend = Backend::new(home, settings, invocation.own.standalone, Program::This)?;
        let server = builder.facade(backend.facade()).build()?;
        let calling = async {
            let answer = server.call(slot, tool, arguments, progress).await;
            let text = |part| if let BrowserPart::Text(text) = part { Some(text) } else { None };
            print(answer.parts.into_iter().filter_map(text).collect());
            Ok(Some(if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS }))
        };
        backend.run(calling).await?.context("interrupted")
    }
}

//! `call` and `session`: tools run from a shell.

use std::process::ExitCode;

use anyhow::{Context, Result};
use forge_mcp::{Capability, Family};
use forge_primitives::{Arguments, BrowserPart, Progress, Role};
use serde_json::{Value, json};

use super::say;
use crate::{
    cli::{Invocation, SessionCommand},
    daemon::Program,
    facade::Backend,
    home::Home,
};

/// The slot of shell commands, so that each finds the tabs that the one before left.
const SLOT: &str = "shell";

pub async fn tool(invocation: &Invocation, home: &Home, tool: &str, pairs: &[String]) -> Result<ExitCode> {
    let pair = |pair: &String| {
        let (key, value) = pair.split_once('=').with_context(|| format!("{pair:?} is not KEY=VALUE"))?;
        anyhow::Ok((key.to_owned(), Value::from(value)))
    };
    run(invocation, home, Role::Worker, tool, pairs.iter().map(pair).collect::<Result<_>>()?).await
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
    run(invocation, home, Role::Lead, tool, arguments.as_object().cloned().unwrap_or_default()).await
}

async fn run(invocation: &Invocation, home: &Home, role: Role, tool: &str, arguments: Arguments) -> Result<ExitCode> {
    let mut settings = invocation.settings(home)?;
    settings.inline_snapshots = true;
    let (builder, slot) = (invocation.server(&settings)?, invocation.slot(&settings, Some(SLOT), role));
    let builder = Capability::ALL.iter().fold(builder, |builder, capability| builder.capability(*capability));
    let builder = Family::ALL.iter().fold(builder, |builder, family| builder.family(*family));
    let backend = Backend::new(home, settings, invocation.own.standalone, Program::This)?;
    let server = builder.facade(backend.facade()).build()?;
    let progress = Progress::new(|update| eprintln!("{}", update.message.replace(char::is_control, " ")));
    // The answer is printed before the backend closes, since that can fail too.
    let calling = async {
        let answer = server.call(slot, tool, arguments, progress).await;
        for part in answer.parts {
            // An image is also a file, which the text names.
            if let BrowserPart::Text(text) = part {
                say(text);
            }
        }
        Ok(Some(if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS }))
    };
    backend.run(calling).await?.context("interrupted")
}

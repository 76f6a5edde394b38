//! What each command does.

mod call;
mod config;
mod dashboard;
mod doctor;
mod extension;
mod flow;
mod handoff;
mod lend;
mod log;
mod secret;
mod setup;
mod shorthand;
mod skill;
mod status;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
pub use config::Client;
pub use extension::ExtensionCommand;
pub use flow::FlowCommand;
use forge_primitives::Role;
pub use lend::LendCommand;
pub use log::LogCommand;
pub use secret::SecretCommand;
pub use skill::SkillCommand;
use tracing::level_filters::LevelFilter;

use crate::{
    cli::{Command, Invocation, SetupCommand},
    daemon::{self, Program},
    facade::Backend,
    home::Home,
    http, logging,
};

pub async fn run(invocation: Invocation) -> Result<ExitCode> {
    logging::start(if matches!(invocation.command, Some(Command::Serve { .. })) {
        LevelFilter::INFO
    } else {
        LevelFilter::WARN
    })?;
    let home = Home::locate()?;
    match &invocation.command {
        None => serve_mcp(&invocation, &home).await?,
        Some(Command::Call { tool, arguments }) => return call::tool(&invocation, &home, tool, arguments).await,
        Some(Command::Session(command)) => return call::session(&invocation, &home, command).await,
        Some(Command::Flow(command)) => return flow::run(&invocation, &home, command).await,
        Some(Command::Lend(command)) => return command.run(&invocation, &home).await,
        Some(Command::Doctor) => return doctor::run(&invocation, &home).await,
        Some(Command::Config { client }) => config::print(&invocation, &home, *client)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Invocation::definition(), "forge-mcp", &mut script);
            say(String::from_utf8(script)?.trim_end());
        }
        Some(Command::Status { json }) => status::show(&home, *json).await?,
        Some(Command::Setup(SetupCommand::Playwright)) => setup::PLAYWRIGHT.set_up(&home)?,
        Some(Command::Setup(SetupCommand::Audit)) => setup::AUDIT.set_up(&home)?,
        Some(Command::Extension(command)) => extension::run(&invocation, &home, command)?,
        Some(Command::Skill(command)) => skill::run(command)?,
        Some(Command::Secret(command)) => secret::run(&home, command)?,
        Some(Command::Log(command)) => command.run(&invocation, &home).await?,
        Some(Command::Stop) => status::stop(&home).await?,
        Some(Command::Serve { detach }) => daemon::run(&home, *detach).await?,
        Some(Command::Dashboard { no_open }) => dashboard::run(&home, !no_open).await?,
        Some(Command::Handoff(command)) => handoff::run(&home, command).await?,
        Some(Command::Token(command)) => command.run(&invocation, &home)?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn serve_mcp(invocation: &Invocation, home: &Home) -> Result<()> {
    let settings = invocation.settings(home)?;
    let builder = invocation.server(&settings)?;
    let slot = invocation.slot(&settings, None, Role::Worker);
    let http = http::options(invocation, &settings, home)?;
    let backend = Backend::new(home, settings, invocation.own.standalone, Program::This)?;
    let server = builder.facade(backend.facade()).build()?;
    match http {
        Some(options) => backend.run(http::serve(&server, options)).await,
        None => backend.run(async { Ok(server.serve_stdio(slot).await?) }).await,
    }
}

/// Prints a line. Text from pages and agents may be in it, so control characters do not reach the terminal.
pub fn say(text: impl std::fmt::Display) {
    let text = text.to_string().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
    // A reader that has seen enough, such as `head`, is no error.
    let _ = writeln!(std::io::stdout(), "{text}");
}

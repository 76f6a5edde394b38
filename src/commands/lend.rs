//! `lend`: copies one site's login from the person's own browser into a named session, or takes it back.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use forge_primitives::{BrowserCall, BrowserPart, BrowserRequest, LendRequest, PERSON, Progress, Role, SessionName};

use super::say;
use crate::{cli::Invocation, daemon::Program, facade::Backend, home::Home};

#[derive(clap::Args)]
pub struct LendCommand {
    /// The session that gets the login
    #[arg(required_unless_present = "revoke")]
    name: Option<SessionName>,
    /// An origin whose login is lent, such as https://shop.example. A tab of the first has to be open
    #[arg(long, value_name = "ORIGIN", required_unless_present = "revoke")]
    origin: Vec<String>,
    /// What happens to writes [default: what you choose in the extension, and allow with --cdp-endpoint]
    #[arg(long, value_parser = ["allow", "ask", "deny"])]
    writes: Option<String>,
    /// Close this lent session and its forks, and erase what they have stored
    #[arg(long, value_name = "NAME", conflicts_with_all = ["name", "origin", "writes"])]
    revoke: Option<String>,
}

impl LendCommand {
    pub async fn run(&self, invocation: &Invocation, home: &Home) -> Result<ExitCode> {
        let request = match (&self.revoke, &self.name) {
            (Some(name), _) => LendRequest::Revoke(name.clone()),
            (None, name) => LendRequest::Lend {
                name: name.clone().context("give the session a name")?,
                origins: self.origin.clone(),
                writes: self.writes.clone(),
            },
        };
        let settings = invocation.settings(home)?;
        let mut call =
            BrowserCall::new(invocation.slot(&settings, Some(PERSON), Role::Lead), BrowserRequest::Lend(request));
        call.tool = "lend".into();
        let backend = Backend::new(home, settings, invocation.own.standalone, Program::This)?;
        let progress = Progress::new(|update| eprintln!("{}", update.message.replace(char::is_control, " ")));
        let lending = async {
            let answer = backend.facade().call(call, progress).await;
            let text = |part| if let BrowserPart::Text(text) = part { Some(text) } else { None };
            let text = String::from_iter(answer.parts.into_iter().filter_map(text));
            if answer.is_error {
                bail!("{}", text.trim_start_matches("### Error\n").trim_start_matches("Error: "));
            }
            say(text);
            Ok(Some(ExitCode::SUCCESS))
        };
        backend.run(lending).await?.context("interrupted")
    }
}

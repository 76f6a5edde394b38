//! `extension install`: unpacks the relay extension, and shows the person how to pair it.

use anyhow::{Context, Result};
use browser_fleet::{Pairing, write_private};
use clap::Subcommand;

use super::say;
use crate::{
    cli::Invocation,
    daemon::{self, Detach},
    home::Home,
    options::{flags, relay::PAIRING_FILE},
};

macro_rules! bundled {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../extension/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &bundled![
    "commands.js",
    "drawing.js",
    "reattach.js",
    "link.js",
    "login-form.js",
    "logins.js",
    "popup.css",
    "popup.html",
    "popup.js",
    "tabs.js",
    "worker.js",
    "manifest.json"
];

#[derive(Subcommand)]
pub enum ExtensionCommand {
    /// Unpack the extension, and print its folder and pairing code
    Install {
        /// Make the browser profile that pairs next the default relay, or the one that --profile-dir-name names
        #[arg(long)]
        default: bool,
        /// Unpair every browser, and start over with another code
        #[arg(long)]
        new_code: bool,
    },
}

pub fn run(invocation: &Invocation, home: &Home, command: &ExtensionCommand) -> Result<()> {
    let ExtensionCommand::Install { default, new_code } = *command;
    let folder = home.join("extension");
    let file = home.join(PAIRING_FILE);
    let known = if new_code { None } else { Pairing::read(&file).context("--new-code starts over")? };
    let mut pairing = known.map_or_else(Pairing::generate, Ok)?;
    match flags::from_command_line(&invocation.matches)?["profileDirName"].as_str() {
        Some(name) if default => {
            let name = pairing.profile(Some(name)).map(str::to_owned).with_context(|| {
                format!("no browser profile is paired as {name:?}; without the name, the next to pair is the default")
            })?;
            pairing.profiles.sort_by_key(|other| *other != name);
            pairing.next_is_default = false;
        }
        _ => pairing.next_is_default |= default,
    }
    pairing.invite();
    home.create()?;
    for (name, text) in FILES {
        write_private(&folder.join(name), text.as_bytes())?;
    }
    pairing.write(&file)?;
    // So that the extension can say at once whether the code is right. A daemon that is running wins the election.
    daemon::spawn(home, Detach::Parent)?.wait()?;

    say(format_args!("Folder: {}\nPairing code: {}\n", folder.display(), pairing.code()));
    say("1. Open chrome://extensions, switch on Developer mode, press \"Load unpacked\" and choose that folder.");
    say("   If the extension is there already, press its reload button.");
    say("2. Open the extension from the toolbar, paste the code and press Pair.");
    say("3. Start agents with --extension, and lend them tabs from the same place.");
    if let [first, others @ ..] = &pairing.profiles[..] {
        let others: String = others.iter().map(|name| format!(", {name}")).collect();
        say(format_args!("\nPaired: {first} (default){others}"));
    }
    if pairing.next_is_default {
        say("\nThe next browser profile to pair becomes the default relay.");
    }
    Ok(())
}

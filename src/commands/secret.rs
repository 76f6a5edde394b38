//! `secret`: stores, lists and removes the secrets that are bound to origins.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result};
use browser_fleet::{OriginPattern, SecretTerms};
use clap::Subcommand;

use super::say;
use crate::{home::Home, options};

/// More than any value may have, so that one which is too long is refused and not cut.
const MOST_READ: u64 = 1 << 20;

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store a value, read from standard input
    Set {
        name: String,
        /// Where it may be typed, such as https://shop.example or https://*.shop.example
        #[arg(long = "origin", value_name = "ORIGIN", required = true, num_args = 1.., action = clap::ArgAction::Append)]
        origins: Vec<OriginPattern>,
        /// The value is a base32 key, of which the current code is typed. An otpauth:// link implies this
        #[arg(long)]
        totp: bool,
    },
    /// List the names and their origins
    List,
    /// Delete one
    Remove { name: String },
}

pub fn run(home: &Home, command: &SecretCommand) -> Result<()> {
    let vault = options::vault(home)?;
    match command {
        SecretCommand::Set { name, origins, totp } => {
            let terms = SecretTerms::new(name.clone(), origins.clone(), *totp);
            let (terms, warning) = vault.set_secret(terms, &read_value(name).context("cannot read the value")?)?;
            warning.iter().for_each(say);
            say(format_args!("Stored {name}, for {}.", describe(terms)));
        }
        SecretCommand::List => {
            let secrets = vault.list_secrets();
            if secrets.is_empty() {
                say("There are no secrets.");
            }
            for (name, terms) in secrets {
                say(format_args!("{name}  {}", terms.map_or_else(|error| format!("unusable: {error}"), describe)));
            }
        }
        SecretCommand::Remove { name } => {
            vault.remove_secret(name)?;
            say(format_args!("Removed {name}."));
        }
    }
    Ok(())
}

fn describe(terms: SecretTerms) -> String {
    terms.origin_list() + if terms.totp { ", as a one-time code" } else { "" }
}

/// Reads the secret's value, without the line break that a shell or an editor ends it with.
fn read_value(name: &str) -> io::Result<String> {
    if io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Value of {name}: "));
    }
    let text = io::read_to_string(io::stdin().take(MOST_READ))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

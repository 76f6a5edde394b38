//! `token`: creates, lists and revokes the tokens of HTTP callers.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use forge_primitives::{Grants, random_id};
use jiff::Timestamp;
use serde_json::json;

use super::tokens::{Terms, TokenStore, id_of};
use crate::{cli::Invocation, commands::say, home::Home, options};

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token for --project, --slot, --role and --policy
    Create(Create),
    /// List the tokens by id
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End a token, with its open streams and calls
    Revoke {
        /// The token, its id, or the slot of exactly one token
        token: String,
    },
}

#[derive(Args)]
pub struct Create {
    /// The folder in which its holder may read and write [default: the working folder]
    #[arg(long, value_name = "FOLDER")]
    workspace: Option<PathBuf>,
    /// Let it run Playwright code, and so anything, as the server's user
    #[arg(long)]
    allow_run_code: bool,
    /// Let it name the program that is started as its browser
    #[arg(long)]
    allow_executable: bool,
    /// Let it reach files outside its workspace, on a server with --allow-unrestricted-file-access
    #[arg(long)]
    allow_outside_files: bool,
    /// Let it use the machine's profiles and your own browser, and not only its project's profiles
    #[arg(long)]
    allow_all_profiles: bool,
    /// Let it type this stored secret. Repeat the flag for more [default: none]
    #[arg(long = "secret", value_name = "NAME", value_delimiter = ',')]
    secrets: Vec<String>,
}

impl TokenCommand {
    pub fn run(&self, invocation: &Invocation, home: &Home) -> Result<()> {
        let own = &invocation.own;
        let store = TokenStore::of(home);
        match self {
            Self::Create(create) => say(store.create(create.terms(invocation, home)?)?),
            Self::List { json } => list(&store, *json)?,
            Self::Revoke { token } => revoke(&store, token.trim(), own.project.as_deref())?,
        }
        Ok(())
    }
}

impl Create {
    fn terms(&self, Invocation { own, matches, .. }: &Invocation, home: &Home) -> Result<Terms> {
        let folder = self.workspace.clone().unwrap_or_else(|| ".".into());
        let workspace = folder.canonicalize().with_context(|| format!("--workspace {}", folder.display()))?;
        ensure!(workspace.is_dir(), "--workspace {} is not a folder", folder.display());
        home.create()?;
        ensure!(
            self.allow_outside_files || !home.folder().canonicalize()?.starts_with(&workspace),
            "the workspace {} holds {}, with every login and token. Choose another with --workspace",
            workspace.display(),
            home.folder().display()
        );
        let mut grants = Grants::default();
        grants.run_code = self.allow_run_code;
        grants.name_executable = self.allow_executable;
        grants.outside_files = self.allow_outside_files;
        grants.all_profiles = self.allow_all_profiles;
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        Ok(Terms {
            project: given(&own.project).unwrap_or_else(|| workspace.display().to_string()),
            slot: given(&own.slot).unwrap_or_else(|| format!("token-{}", &random_id()[..10])),
            role: own.role.unwrap_or_default(),
            workspace,
            grants,
            secrets: self.stored_secrets(home)?,
            policy: options::policy(matches, &std::env::current_dir()?)?.map(|(policy, _)| policy),
            created_at: Timestamp::now(),
        })
    }

    /// The names given with `--secret`. Each must be stored, or a mistyped name would show only when a login fails.
    fn stored_secrets(&self, home: &Home) -> Result<Vec<String>> {
        let wanted = BTreeSet::from_iter(self.secrets.iter().map(|name| name.trim()));
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let stored = options::vault(home)?.list_secrets();
        for name in &wanted {
            ensure!(
                stored.iter().any(|(known, _)| known == name),
                "--secret: there is no stored secret {name:?}. `forge-mcp secret list` shows the names"
            );
        }
        Ok(wanted.into_iter().map(str::to_owned).collect())
    }
}

fn list(store: &TokenStore, as_json: bool) -> Result<()> {
    let tokens = store.list()?;
    if as_json {
        let entry = |(id, terms): &(String, Result<Terms>)| {
            let mut entry =
                terms.as_ref().map_or_else(|error| json!({ "error": format!("{error:#}") }), |terms| json!(terms));
            entry["id"] = json!(id);
            entry
        };
        say(format_args!("{:#}", json!(tokens.iter().map(entry).collect::<Vec<_>>())));
    } else if tokens.is_empty() {
        say("There are no tokens.");
    } else {
        for (id, terms) in tokens {
            say(format_args!("{id}  {}", terms.map_or_else(|error| format!("unusable: {error:#}"), describe)));
        }
    }
    Ok(())
}

fn describe(Terms { project, slot, role, workspace, grants, secrets, policy, created_at }: Terms) -> String {
    let grants = [
        (grants.run_code, ", may run code"),
        (grants.name_executable, ", may name an executable"),
        (grants.outside_files, ", may reach outside files"),
        (grants.all_profiles, ", may use all profiles"),
    ];
    let grants: String = grants.iter().filter(|(given, _)| *given).map(|(_, words)| *words).collect();
    let secrets = if secrets.is_empty() { String::new() } else { format!(", may type {}", secrets.join(" ")) };
    let policy = policy.map(|policy| format!(", under the policy {}", json!(policy))).unwrap_or_default();
    format!("{created_at:.0}  {slot}, {role} of {project}, in {}{grants}{secrets}{policy}", workspace.display())
}

fn revoke(store: &TokenStore, wanted: &str, project: Option<&str>) -> Result<()> {
    let has_slot = |terms: &Terms| terms.slot == wanted && project.is_none_or(|project| project == terms.project);
    let tokens = store.list()?.into_iter();
    let found = tokens.filter(|(id, terms)| id_of(wanted) == Some(id) || terms.as_ref().is_ok_and(has_slot));
    let ids: Vec<String> = found.map(|(id, _)| id).collect();
    // What was typed may be a token, so it is not repeated.
    ensure!(!ids.is_empty(), "there is no such token. `forge-mcp token list` shows the ids");
    ensure!(ids.len() == 1, "that slot has several tokens. Name one of {}", ids.join(", "));
    store.revoke(&ids[0])?;
    say(format_args!("Revoked {}.", ids[0]));
    Ok(())
}

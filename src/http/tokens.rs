//! Bearer tokens. Each has a file of its own, so that creating and revoking need no lock, and only its hash is stored.

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result, ensure};
use browser_fleet::{Error, Format, config::Policy};
use forge_mcp::{TokenHolder, Tokens};
use forge_primitives::{Grants, Role, SessionSlot, random_id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::home::Home;

/// A token is `forge_<id>_<secret>`.
const PREFIX: &str = "forge_";
const ID_LENGTH: usize = 12;

/// What a token stands for.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    pub project: String,
    pub slot: String,
    pub role: Role,
    pub workspace: PathBuf,
    pub grants: Grants,
    /// The stored secrets that its holder may type and list. A token of format 1 or 2 has none.
    #[serde(default)]
    pub secrets: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    pub created_at: Timestamp,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    /// A token has 128 random bits, so a plain hash is as good as a slow one.
    sha256: String,
    #[serde(flatten)]
    terms: Terms,
}

pub struct TokenStore(PathBuf);

/// The id in a token, or the text itself if it is an id. Only this ever becomes part of a path.
pub fn id_of(text: &str) -> Option<&str> {
    let id = text.strip_prefix(PREFIX).and_then(|rest| rest.split('_').next()).unwrap_or(text);
    (id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

impl TokenStore {
    pub fn of(home: &Home) -> Self {
        Self(home.join("tokens"))
    }

    /// Gives the token, which nothing can show again.
    pub fn create(&self, terms: Terms) -> Result<String> {
        let id = &random_id()[..ID_LENGTH];
        let token = format!("{PREFIX}{id}_{}", random_id());
        Format::TOKEN.write(&self.file(id), &Stored { sha256: hash(&token), terms })?;
        Ok(token)
    }

    /// Each token's id, and its terms or why they cannot be read.
    pub fn list(&self) -> Result<Vec<(String, Result<Terms>)>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.0.display()))?,
        };
        let id = |entry: fs::DirEntry| Some(id_of(entry.file_name().to_str()?.strip_suffix(".json")?)?.to_owned());
        let with_terms = |id: String| (id.clone(), self.read(&id).map(|stored| stored.terms));
        let mut tokens: Vec<_> = entries.flatten().filter_map(id).map(with_terms).collect();
        tokens.sort_by_key(|(_, terms)| terms.as_ref().ok().map(|terms| terms.created_at));
        Ok(tokens)
    }

    pub fn revoke(&self, id: &str) -> Result<()> {
        fs::remove_file(self.file(id)).with_context(|| format!("cannot remove {}", self.file(id).display()))
    }

    fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }

    fn read(&self, id: &str) -> Result<Stored> {
        let file = self.file(id);
        let stored: Value = Format::TOKEN.read(&file)?;
        let has_lost_policy = stored["version"] == 2 && !stored["policy"].is_object();
        ensure!(!has_lost_policy, "{}: its format is 2, but its policy is missing", file.display());
        serde_json::from_value(stored).with_context(|| file.display().to_string())
    }
}

impl Tokens for TokenStore {
    fn holder(&self, token: &str) -> Option<TokenHolder> {
        self.try_holder(token).ok()?
    }

    fn try_holder(&self, token: &str) -> io::Result<Option<TokenHolder>> {
        let Some(id) = id_of(token) else { return Ok(None) };
        // This needs no file descriptor, so a revocation is seen even when there is none to spare.
        if !self.file(id).try_exists()? {
            return Ok(None);
        }
        let Stored { sha256, terms, .. } = match self.read(id) {
            Ok(stored) => stored,
            Err(error) => {
                tracing::warn!("a token was not checked: {error:#}");
                return match error.downcast() {
                    Ok(Error::File { source, .. }) if source.kind() != io::ErrorKind::NotFound => Err(source),
                    _ => Ok(None),
                };
            }
        };
        let mut slot = SessionSlot::named(terms.project, terms.slot, terms.role);
        slot.grants = terms.grants;
        slot.secrets = terms.secrets;
        slot.remote = true;
        slot.policy = terms.policy.map(|policy| Box::new(json!(policy)));
        let is_right = bool::from(hash(token).as_bytes().ct_eq(sha256.as_bytes()));
        Ok(is_right.then_some(TokenHolder { slot, workspace: terms.workspace }))
    }
}

//! A person's requests to lend a login and to take it back. No tool makes them.

use serde::{Deserialize, Serialize};

use crate::SessionName;

/// The slot under which a person's requests are made.
pub const PERSON: &str = "person";

/// What a person asks of the fleet.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LendRequest {
    /// Copy the login of these origins into the session with this name.
    Lend {
        /// The session.
        name: SessionName,
        /// The session opens on a tab of the first.
        origins: Vec<String>,
        /// `allow`, `ask` or `deny`, if the person has chosen.
        writes: Option<String>,
    },
    /// Close the session with this name and its forks, and erase what they have stored.
    Revoke(String),
}

//! Names and ids, checked once where they enter.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_NAME_CHARS: usize = 64;

/// 128 random bits as 32 hex characters.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system has a random source");
    hex::encode(bytes)
}

/// Text that is not a page id.
#[derive(Debug, thiserror::Error)]
#[error("a page id is 32 hex characters, as browser_tabs prints under \"Page ids\"; {0:?} is not one")]
pub struct InvalidPageId(String);

/// Text that cannot name a profile or a session.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a valid name: use 1 to {MAX_NAME_CHARS} letters, digits, spaces or any of \"-_.@+\", with no path \
     in it and no dot or space at either end"
)]
pub struct InvalidName(String);

fn excerpt(text: &str) -> String {
    text.chars().take(MAX_NAME_CHARS + 16).collect()
}

fn page_id(text: &str) -> Result<String, InvalidPageId> {
    match hex::decode_to_slice(text, &mut [0; 16]) {
        Ok(()) => Ok(text.to_ascii_uppercase()),
        Err(_) => Err(InvalidPageId(excerpt(text))),
    }
}

/// Names become file names, so they hold nothing that a path could read as structure.
fn name(text: &str) -> Result<String, InvalidName> {
    let valid = (1..=MAX_NAME_CHARS).contains(&text.chars().count())
        && text.len() <= 200
        && text.chars().all(|c| c.is_alphanumeric() || " -_.@+".contains(c))
        && text.trim_matches(['.', ' ']) == text;
    if valid { Ok(text.to_owned()) } else { Err(InvalidName(excerpt(text))) }
}

macro_rules! checked_text {
    ($(#[$doc:meta])* $type:ident, $check:ident, $error:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Deserialize, Eq, Hash, JsonSchema, Ord, PartialEq, PartialOrd, Serialize)]
        #[serde(try_from = "String")]
        pub struct $type(String);

        impl $type {
            /// The checked text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $type {
            type Err = $error;

            fn from_str(text: &str) -> Result<Self, $error> {
                $check(text).map(Self)
            }
        }

        impl TryFrom<String> for $type {
            type Error = $error;

            fn try_from(text: String) -> Result<Self, $error> {
                text.parse()
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    };
}

checked_text! {
    /// A tab's CDP target id: 32 hex characters.
    PageId, page_id, InvalidPageId
}

checked_text! {
    /// The name of a persistent browser profile.
    ProfileName, name, InvalidName
}

checked_text! {
    /// The name of a session, unique in its project.
    SessionName, name, InvalidName
}

impl Default for ProfileName {
    fn default() -> Self {
        Self("default".to_owned())
    }
}

impl From<SessionName> for ProfileName {
    fn from(name: SessionName) -> Self {
        Self(name.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_id_is_32_hex_characters_in_either_case() {
        assert_eq!("ab".repeat(16).parse::<PageId>().unwrap().as_str(), "AB".repeat(16));
        for bad in ["241", "", " ", &"g".repeat(32), &"A".repeat(33)] {
            assert!(bad.parse::<PageId>().unwrap_err().to_string().contains("32 hex"), "{bad}");
        }
    }

    #[test]
    fn a_name_holds_no_path() {
        for good in ["work", "ada@shop.example", "Profile 1", "買い物"] {
            assert_eq!(good.parse::<SessionName>().unwrap().as_str(), good);
        }
        for bad in ["", "..", "../x", "a/b", "a\\b", ".hidden", "a ", "a\0", "c:", &"x".repeat(65)] {
            assert!(bad.parse::<ProfileName>().is_err(), "{bad:?}");
        }
    }
}

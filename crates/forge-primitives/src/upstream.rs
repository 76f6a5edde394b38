//! The versions of `@playwright/mcp` that a server can stand in for.

use std::str::FromStr;

use serde::{Deserialize, Serialize, de::value::StrDeserializer};

/// A version of `@playwright/mcp`. Later ones compare greater.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[non_exhaustive]
pub enum Upstream {
    /// 0.0.83.
    #[default]
    #[serde(rename = "0.0.83")]
    V0_0_83,
    /// 0.0.86.
    #[serde(rename = "0.0.86")]
    V0_0_86,
    /// 0.0.88.
    #[serde(rename = "0.0.88")]
    V0_0_88,
}

/// A version that is no [`Upstream`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownUpstream(String);

impl FromStr for Upstream {
    type Err = UnknownUpstream;

    fn from_str(version: &str) -> Result<Self, UnknownUpstream> {
        Self::deserialize(StrDeserializer::<serde::de::value::Error>::new(version.trim()))
            .map_err(|error| UnknownUpstream(error.to_string().replace("variant", "version")))
    }
}

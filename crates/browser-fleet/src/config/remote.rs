//! The `[remote]` table of `config.toml`: where browsers on other machines come from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remote {
    pub grid: Option<String>,
    pub capabilities: Map<String, Value>,
    pub endpoints: Vec<RemoteEndpoint>,
    pub headers: BTreeMap<String, String>,
    pub when: Option<When>,
    pub desks: Option<usize>,
    pub sessions_per_browser: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a URL, or a table with url and headers")]
pub enum RemoteEndpoint {
    Plain(String),
    WithHeaders {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
}

/// When a session goes to a remote browser.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// When every local desk is taken.
    Full,
    Always,
}

impl RemoteEndpoint {
    pub fn url(&self) -> &str {
        let (Self::Plain(url) | Self::WithHeaders { url, .. }) = self;
        url
    }

    /// The headers that all endpoints share, overridden by this endpoint's own.
    pub(crate) fn headers(&self, shared: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut all = shared.clone();
        if let Self::WithHeaders { headers, .. } = self {
            all.extend(headers.clone());
        }
        all
    }
}

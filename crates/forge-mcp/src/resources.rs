//! The files that answers link to, as MCP resources. A slot can read those that it was given, and no others.

use std::{
    collections::{HashMap, VecDeque},
    io,
    path::PathBuf,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use forge_primitives::{BrowserPart, SessionSlot};
use parking_lot::Mutex;
use rmcp::{
    ErrorData,
    model::{Resource, ResourceContents},
};

use crate::server::{SlotKey, key_of};

const LINKS_PER_SLOT: usize = 1000;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Resources(Mutex<HashMap<SlotKey, VecDeque<Linked>>>);

#[derive(Clone)]
struct Linked {
    uri: String,
    name: String,
    mime_type: String,
    /// The resolved path at the time of the answer. A symbolic link that replaces the file later is refused.
    real_path: PathBuf,
}

impl Resources {
    /// Lets `slot` read the files that `parts` link to.
    pub fn grant(&self, slot: &SessionSlot, parts: &[BrowserPart]) {
        for part in parts {
            let BrowserPart::Link { uri, name, mime_type } = part.clone() else { continue };
            let path = url::Url::parse(&uri).ok().and_then(|url| url.to_file_path().ok());
            let Some(real_path) = path.and_then(|path| path.canonicalize().ok()) else { continue };
            let mut all = self.0.lock();
            let links = all.entry(key_of(slot)).or_default();
            links.retain(|link| link.uri != uri);
            links.push_front(Linked { uri, name, mime_type, real_path });
            links.truncate(LINKS_PER_SLOT);
        }
    }

    pub fn forget(&self, slot: &SessionSlot) {
        self.0.lock().remove(&key_of(slot));
    }

    /// Newest first.
    pub fn list(&self, slot: &SessionSlot) -> Vec<Resource> {
        let listed = |link: &Linked| Resource::new(&link.uri, &link.name).with_mime_type(&link.mime_type);
        self.0.lock().get(&key_of(slot)).into_iter().flatten().map(listed).collect()
    }

    pub async fn read(&self, slot: &SessionSlot, uri: &str) -> Result<ResourceContents, ErrorData> {
        let unavailable = |cause: String| ErrorData::resource_not_found(format!("Cannot read {uri}: {cause}."), None);
        let link = self.0.lock().get(&key_of(slot)).into_iter().flatten().find(|link| link.uri == uri).cloned();
        let link = link.ok_or_else(|| unavailable("no answer to you has linked to it".into()))?;
        let bytes = link.bytes().await.map_err(|error| unavailable(error.to_string()))?;
        let is_text = link.mime_type.starts_with("text/") || link.mime_type.ends_with("json");
        let contents = match str::from_utf8(&bytes) {
            Ok(text) if is_text => ResourceContents::text(text, uri),
            _ => ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri),
        };
        Ok(contents.with_mime_type(link.mime_type))
    }
}

impl Linked {
    async fn bytes(&self) -> io::Result<Vec<u8>> {
        let facts = tokio::fs::metadata(&self.real_path).await?;
        if !facts.is_file() || tokio::fs::canonicalize(&self.real_path).await? != self.real_path {
            return Err(io::Error::other("it is no longer the file that was saved"));
        }
        if facts.len() > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        tokio::fs::read(&self.real_path).await
    }
}

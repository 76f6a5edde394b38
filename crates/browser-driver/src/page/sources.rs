//! Traces places in a page's scripts back to their sources, through source maps.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use url::Url;

use super::Page;
use crate::cdp::{CdpSession, Fields};

const MAPPING_LIMIT: Duration = Duration::from_secs(3);
const MAX_MAP_BYTES: usize = 64 << 20;
const MAX_SCRIPTS: usize = 20;

/// A place in a script, counted from 1.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Place {
    pub url: String,
    pub line: u32,
    pub column: u32,
}

impl Place {
    /// The place that a line of a stack trace ends with, and how the line writes it.
    pub fn in_stack_line(line: &str) -> Option<(Self, &str)> {
        let call = line.trim_start().strip_prefix("at ")?;
        let written = match call.strip_suffix(')').and_then(|call| call.split_once(" (")) {
            Some((_, place)) => place,
            None => call.strip_prefix("async ").unwrap_or(call),
        };
        let mut parts = written.rsplitn(3, ':');
        let column = parts.next()?.parse().ok()?;
        let line = parts.next()?.parse().ok()?;
        Some((Self { url: parts.next()?.to_owned(), line, column }, written))
    }

    /// The place of a CDP call frame, or of anything else with its fields.
    pub(super) fn of_call_frame(frame: &Value) -> Option<Self> {
        let from_one = |key| frame.number(key) as u32 + 1;
        let url = Some(frame.text("url")).filter(|url| !url.is_empty())?.to_owned();
        Some(Self { url, line: from_one("lineNumber"), column: from_one("columnNumber") })
    }
}

/// The scripts with a source map that have been asked about.
#[derive(Default)]
pub(super) struct MappedScripts {
    wanted: HashSet<String>,
    found: Vec<Script>,
}

struct Script {
    url: String,
    map_url: String,
    /// An inline script's first and last line in its document, from 0, and its first column.
    lines: (u32, u32),
    column: u32,
    session: CdpSession,
    frame: String,
}

impl MappedScripts {
    pub fn on_script(&mut self, session: &CdpSession, event: &Value) {
        let (url, map_url) = (event.text("url"), event.text("sourceMapURL"));
        if map_url.is_empty() || !self.wanted.contains(url) || self.found.len() == MAX_SCRIPTS {
            return;
        }
        // The stack of a script that names itself counts from the script's own start.
        let start = |key| if event["hasSourceURL"] == true { 0 } else { event.number(key) as u32 };
        self.found.push(Script {
            url: url.to_owned(),
            map_url: map_url.to_owned(),
            lines: (start("startLine"), event.number("endLine") as u32),
            column: start("startColumn"),
            session: session.clone(),
            frame: event["executionContextAuxData"].text("frameId").to_owned(),
        });
    }
}

impl Page {
    /// Where in their sources these places are. One with no map that can be had in time is left out.
    pub async fn original_places(&self, places: HashSet<Place>) -> HashMap<Place, Place> {
        if places.is_empty() {
            return HashMap::new();
        }
        let mapping = async {
            let scripts = self.mapped_scripts(places.iter().map(|place| place.url.clone()).collect()).await;
            let mapped = scripts.into_iter().map(async |script| {
                let map = script.load_map().await?;
                let places = places.clone();
                tokio::task::spawn_blocking(move || script.trace(map, places)).await.ok()?
            });
            join_all(mapped).await.into_iter().flatten().flatten().collect()
        };
        tokio::time::timeout(MAPPING_LIMIT, mapping).await.unwrap_or_default()
    }

    /// Only the debugger knows every script's map, whether a comment or a header names it. It slows a page, so it is on
    /// for no longer than it takes to list the scripts.
    async fn mapped_scripts(&self, wanted: HashSet<String>) -> Vec<Script> {
        let sessions: Vec<_> = self.update(|state| {
            state.mapped_scripts = MappedScripts { wanted, found: Vec::new() };
            state.children.values().map(|child| child.session.clone()).chain([self.session().clone()]).collect()
        });
        let listings = sessions.iter().map(|session| {
            let listed = session.send("Debugger.enable", json!({}));
            session.post("Debugger.disable", json!({}));
            // A busy worker or frame must not use up the time of the others.
            tokio::time::timeout(MAPPING_LIMIT / 2, listed)
        });
        join_all(listings).await;
        std::mem::take(&mut self.state().mapped_scripts).found
    }
}

enum MapSource {
    Inline,
    Loaded(Vec<u8>),
}

impl Script {
    fn map_address(&self) -> Option<Url> {
        Url::parse(&self.url).ok()?.join(&self.map_url).ok()
    }

    /// A linked map is loaded only from the script's own origin, which the page was allowed to reach.
    async fn load_map(&self) -> Option<MapSource> {
        if self.map_url.starts_with("data:") {
            return Some(MapSource::Inline);
        }
        let address =
            self.map_address().filter(|map| Url::parse(&self.url).is_ok_and(|url| url.origin() == map.origin()))?;
        let mut params =
            json!({ "url": address.as_str(), "options": { "disableCache": false, "includeCredentials": true } });
        if !self.frame.is_empty() {
            params["frameId"] = self.frame.as_str().into();
        }
        let loaded = self.session.send("Network.loadNetworkResource", params).await.ok()?;
        let stream = json!({ "handle": loaded["resource"]["stream"].as_str()? });
        let bytes = self.read_stream(&stream).await;
        self.session.post("IO.close", stream);
        bytes.map(MapSource::Loaded)
    }

    async fn read_stream(&self, stream: &Value) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_MAP_BYTES {
            let read = self.session.send("IO.read", stream.clone()).await.ok()?;
            let data = read.text("data");
            bytes.extend(if read["base64Encoded"] == true { BASE64_STANDARD.decode(data).ok()? } else { data.into() });
            if read["eof"] == true {
                return Some(bytes);
            }
        }
        None
    }

    /// This blocks.
    fn trace(&self, source: MapSource, places: HashSet<Place>) -> Option<Vec<(Place, Place)>> {
        let (bytes, base) = match source {
            MapSource::Inline => {
                (data_url::DataUrl::process(&self.map_url).ok()?.decode_to_vec().ok()?.0, Url::parse(&self.url).ok())
            }
            MapSource::Loaded(bytes) => (bytes, self.map_address()),
        };
        let map = sourcemap::decode_slice(&bytes).ok()?;
        let original = |place: &Place| {
            let in_document = place.line.checked_sub(1).filter(|line| *line <= self.lines.1)?;
            let line = in_document.checked_sub(self.lines.0)?;
            let column = place.column.checked_sub(1 + if line == 0 { self.column } else { 0 })?;
            // The nearest mapping of an earlier line says nothing of this one.
            let is_indexed = matches!(map, sourcemap::DecodedMap::Index(_));
            let token = map.lookup_token(line, column).filter(|token| is_indexed || token.get_dst_line() == line)?;
            let source = token.get_source()?;
            let url = base.as_ref().and_then(|base| base.join(source).ok()).map_or(source.to_owned(), String::from);
            Some(Place {
                url,
                line: token.get_src_line().saturating_add(1),
                column: token.get_src_col().saturating_add(1),
            })
        };
        let own = places.into_iter().filter(|place| place.url == self.url);
        Some(own.filter_map(|place| Some((place.clone(), original(&place)?))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Place;

    #[test]
    fn a_stack_line_gives_its_place() {
        let place = |line| Place::in_stack_line(line).map(|(place, _)| (place.url, place.line, place.column));
        let expected = Some(("http://a.test:80/(x)/app.js".to_owned(), 3, 14));
        assert_eq!(place("    at gross (http://a.test:80/(x)/app.js:3:14)"), expected);
        assert_eq!(place("    at async http://a.test:80/(x)/app.js:3:14"), expected);
        assert_eq!([place("    at Array.map (<anonymous>)"), place("Error: at 10:30:00")], [None, None]);
    }
}

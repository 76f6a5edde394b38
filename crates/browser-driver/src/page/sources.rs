//! Traces places in a page's scripts and style sheets back to their sources, through source maps.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures_util::future::join_all;
use serde_json::{Value, json};
use url::Url;

use super::{Page, stream::read_stream};
use crate::{
    cdp::{CdpSession, Fields},
    scripts::OWN_SOURCE,
};

const MAPPING_LIMIT: Duration = Duration::from_secs(3);
const MAX_MAP_BYTES: usize = 64 << 20;
const MAX_SCRIPTS: usize = 20;
const MAX_CALLERS: usize = 12;
/// How far a function's place is from the end of its name: `f(`, `f=(`, `f = (` and `f=function(`.
const NAME_GAPS: [u32; 4] = [0, 1, 3, 9];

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

    /// The places of a request's `Network.Initiator`, innermost first.
    pub(crate) fn of_initiator(initiator: &Value) -> Vec<Self> {
        let parser = initiator.get("lineNumber").map(|_| initiator);
        let places = initiator["stack"].list("callFrames").iter().chain(parser).filter_map(Self::of_call_frame);
        places.filter(|place| place.url != OWN_SOURCE).take(MAX_CALLERS).collect()
    }

    /// Whether it is in a package that the application depends on. A fault there is mended where it is called.
    pub fn is_library(&self) -> bool {
        self.url.contains("/node_modules/")
    }
}

/// What source maps say of some places.
#[derive(Default)]
pub struct Sources {
    /// One with no map is left out.
    pub places: HashMap<Place, Place>,
    /// What the functions that begin at those places were called before they were minified.
    pub names: HashMap<Place, String>,
    /// The address of each file whose map could not be read, and why.
    pub unread: Vec<(String, String)>,
}

impl Sources {
    /// The place in its source, or else as it is.
    pub fn of(&self, place: &Place) -> Place {
        self.places.get(place).unwrap_or(place).clone()
    }
}

/// Places, each with the name of the function that begins there, if any.
pub(super) type Sought = HashMap<Place, String>;

/// The scripts with a source map that have been asked about.
#[derive(Default)]
pub(super) struct MappedScripts {
    wanted: HashSet<String>,
    found: Vec<Mapped>,
}

/// A script or a style sheet that has a source map.
pub(super) struct Mapped {
    pub url: String,
    pub map_url: String,
    /// An inline one's first and last line in its document, from 0, and its first column.
    pub lines: (u32, u32),
    pub column: u32,
    pub session: CdpSession,
    pub frame: String,
}

impl MappedScripts {
    pub fn on_script(&mut self, session: &CdpSession, event: &Value) {
        let url = event.text("url");
        let map_url = event.text("sourceMapURL");
        if map_url.is_empty() || !self.wanted.contains(url) || self.found.len() == MAX_SCRIPTS {
            return;
        }
        // The stack of a script that names itself counts from the script's own start.
        let start = |key| if event["hasSourceURL"] == true { 0 } else { event.number(key) as u32 };
        self.found.push(Mapped {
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
        self.sources_of(places.into_iter().map(|place| (place, String::new())).collect(), MAPPING_LIMIT).await.places
    }

    pub(super) async fn sources_of(&self, sought: Sought, limit: Duration) -> Sources {
        if sought.is_empty() {
            return Sources::default();
        }
        let scripts = self.mapped_scripts(sought.keys().map(|place| place.url.clone()).collect()).await;
        let mut all = Sources::default();
        for Sources { places, names, unread } in
            join_all(scripts.into_iter().map(|it| it.trace(sought.clone(), limit))).await
        {
            all.places.extend(places);
            all.names.extend(names);
            all.unread.extend(unread);
        }
        all
    }

    /// Only the debugger knows every script's map, whether a comment or a header names it. It slows a page, so it is on
    /// for no longer than it takes to list the scripts.
    async fn mapped_scripts(&self, wanted: HashSet<String>) -> Vec<Mapped> {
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

impl Mapped {
    pub async fn trace(self, sought: Sought, limit: Duration) -> Sources {
        let url = self.url.clone();
        let tracing = async {
            let linked = self.load_linked_map().await?;
            tokio::task::spawn_blocking(move || self.look_up(linked, sought)).await.map_err(|it| it.to_string())?
        };
        let traced = tokio::time::timeout(limit, tracing).await.unwrap_or(Err("it did not come in time".into()));
        traced.unwrap_or_else(|why| Sources { unread: vec![(url, why)], ..Sources::default() })
    }

    /// A map is loaded only from the file's own origin, which the page was allowed to reach.
    async fn load_linked_map(&self) -> Result<Option<(Url, Vec<u8>)>, String> {
        if self.map_url.starts_with("data:") {
            return Ok(None);
        }
        let own = Url::parse(&self.url).map_err(|error| error.to_string())?;
        let address = own.join(&self.map_url).map_err(|error| error.to_string())?;
        if address.origin() != own.origin() {
            return Err("it is on another origin".into());
        }
        let mut params =
            json!({ "url": address.as_str(), "options": { "disableCache": false, "includeCredentials": true } });
        if !self.frame.is_empty() {
            params["frameId"] = self.frame.as_str().into();
        }
        let loaded = self.session.send("Network.loadNetworkResource", params).await.map_err(|it| it.to_string())?;
        let resource = &loaded["resource"];
        match (resource.get("stream"), resource["httpStatusCode"].as_u64()) {
            (Some(stream), _) => read_stream(&self.session, stream, "it", MAX_MAP_BYTES)
                .await
                .map(|bytes| Some((address, bytes)))
                .map_err(|error| error.to_string()),
            (None, Some(status)) => Err(format!("its server answered {status}")),
            (None, None) => Err(resource.text("netErrorName").to_owned()),
        }
    }

    /// This blocks.
    fn look_up(&self, linked: Option<(Url, Vec<u8>)>, sought: Sought) -> Result<Sources, String> {
        let inline = || Some(data_url::DataUrl::process(&self.map_url).ok()?.decode_to_vec().ok()?.0);
        let (base, bytes) = match linked {
            Some((address, bytes)) => (Some(address), bytes),
            None => (Url::parse(&self.url).ok(), inline().ok_or("its data: address is damaged")?),
        };
        let map = sourcemap::decode_slice(&bytes).map_err(|error| format!("it is no source map ({error})"))?;
        let token_at = |place: &Place, before: u32| {
            let in_document = place.line.checked_sub(1).filter(|line| *line <= self.lines.1)?;
            let line = in_document.checked_sub(self.lines.0)?;
            let column = place.column.checked_sub(before + 1 + if line == 0 { self.column } else { 0 })?;
            // The nearest mapping of an earlier line says nothing of this one.
            let is_indexed = matches!(map, sourcemap::DecodedMap::Index(_));
            let token = map.lookup_token(line, column).filter(|token| is_indexed || token.get_dst_line() == line)?;
            Some((token, token.get_dst_col() == column))
        };
        let mut sources = Sources::default();
        for (place, function) in sought.into_iter().filter(|(place, _)| place.url == self.url) {
            let Some((token, source)) = token_at(&place, 0).and_then(|(it, _)| Some((it, it.get_source()?))) else {
                continue;
            };
            let url = base.as_ref().and_then(|base| base.join(source).ok()).map_or(source.to_owned(), String::from);
            let line = token.get_src_line().saturating_add(1);
            let column = token.get_src_col().saturating_add(1);
            let length = function.rsplit('.').next().unwrap_or_default().encode_utf16().count() as u32;
            let mut starts = NAME_GAPS.iter().filter(|_| length > 0).filter_map(|gap| token_at(&place, length + gap));
            let name = starts.find_map(|(token, is_exact)| token.get_name().filter(|_| is_exact));
            sources.names.extend(name.map(|name| (place.clone(), name.to_owned())));
            sources.places.insert(place, Place { url, line, column });
        }
        Ok(sources)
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

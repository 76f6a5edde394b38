//! Maps positions in a page's scripts and style sheets back to their sources, through source maps.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use url::Url;

use crate::{
    Result, SourceLocation, Tab,
    cdp::{self, CdpSession},
    stream::read_stream,
};

const MAPPING_LIMIT: Duration = Duration::from_secs(3);
const MAX_MAP_BYTES: usize = 64 << 20;
const MAX_SCRIPTS: usize = 20;
/// The distances from the end of a function's name to its position, in `f(`, `f=(`, `f = (` and `f=function(`.
const NAME_GAPS: [u32; 4] = [0, 1, 3, 9];

/// The results of looking positions up in source maps.
#[derive(Default)]
pub struct Sources {
    /// The original position of each generated position that has a map.
    pub places: HashMap<SourceLocation, SourceLocation>,
    /// The original names of the minified functions that begin at those positions.
    pub names: HashMap<SourceLocation, String>,
    /// The URL of each file whose map could not be read, and the reason.
    pub unread: Vec<(String, String)>,
}

impl Sources {
    /// The original position, or `place` itself if it has no map.
    pub fn of(&self, place: &SourceLocation) -> SourceLocation {
        self.places.get(place).unwrap_or(place).clone()
    }
}

/// The positions to look up, each with the name of the function that begins there, if any.
pub(crate) type WantedLocations = HashMap<SourceLocation, String>;

/// The scripts with a source map that have been asked about.
#[derive(Default)]
struct MappedScripts {
    wanted: HashSet<String>,
    found: Vec<Mapped>,
}

/// A script or a style sheet that has a source map.
pub(crate) struct Mapped {
    pub url: String,
    pub map_url: String,
    /// For an inline script, its first and last line in the document, from 0. `column` is its first column.
    pub lines: (u32, u32),
    pub column: u32,
    pub session: CdpSession,
    pub frame: String,
}

/// Reads the source maps of a tab's scripts.
pub struct SourceMaps {
    tab: Arc<Tab>,
    scripts: Mutex<MappedScripts>,
}

impl SourceMaps {
    pub(crate) fn new(tab: Arc<Tab>) -> Self {
        Self { scripts: Mutex::default(), tab }
    }

    /// The original positions of `places`. A position whose map cannot be loaded in time is left out.
    pub async fn original_places(&self, places: HashSet<SourceLocation>) -> HashMap<SourceLocation, SourceLocation> {
        self.sources_of(places.into_iter().map(|place| (place, String::new())).collect(), MAPPING_LIMIT).await.places
    }

    pub(crate) async fn sources_of(&self, sought: WantedLocations, limit: Duration) -> Sources {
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
        *self.scripts.lock() = MappedScripts { wanted, found: Vec::new() };
        let mut sessions = self.tab.child_sessions();
        sessions.push(self.tab.session().clone());
        let listings = sessions.iter().map(|session| {
            let listed = session.send(cdp::EnableDebugger {});
            session.post(cdp::DisableDebugger {});
            // A busy worker or frame must not use up the time of the others.
            tokio::time::timeout(MAPPING_LIMIT / 2, listed)
        });
        join_all(listings).await;
        std::mem::take(&mut *self.scripts.lock()).found
    }

    pub(crate) fn on_script(&self, session: &CdpSession, event: &cdp::ScriptParsed) {
        let mut scripts = self.scripts.lock();
        let url = &event.url;
        let map_url = &event.source_map_url;
        if map_url.is_empty() || !scripts.wanted.contains(url) || scripts.found.len() == MAX_SCRIPTS {
            return;
        }
        // The stack of a script that names itself counts from the script's own start.
        let start = |at: f64| if event.has_source_url { 0 } else { at as u32 };
        scripts.found.push(Mapped {
            url: url.to_owned(),
            map_url: map_url.to_owned(),
            lines: (start(event.start_line), event.end_line as u32),
            column: start(event.start_column),
            session: session.clone(),
            frame: event.execution_context_aux_data.frame_id.clone().unwrap_or_default(),
        });
    }
}

impl Mapped {
    pub async fn trace(self, sought: WantedLocations, limit: Duration) -> Sources {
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
        let load = cdp::LoadNetworkResource {
            url: address.to_string(),
            frame_id: Some(self.frame.clone()).filter(|frame| !frame.is_empty()),
            options: cdp::LoadOptions { disable_cache: false, include_credentials: true },
        };
        let resource = self.session.send(load).await.map_err(|it| it.to_string())?.resource;
        match (&resource.stream, resource.http_status_code) {
            (Some(stream), _) => read_stream(&self.session, stream, "it", MAX_MAP_BYTES)
                .await
                .map(|bytes| Some((address, bytes)))
                .map_err(|error| error.to_string()),
            (None, Some(status)) => Err(format!("its server answered {status}")),
            (None, None) => Err(resource.net_error_name),
        }
    }

    /// This blocks, so call it on the blocking pool.
    fn look_up(&self, linked: Option<(Url, Vec<u8>)>, sought: WantedLocations) -> Result<Sources, String> {
        let inline = || Some(data_url::DataUrl::process(&self.map_url).ok()?.decode_to_vec().ok()?.0);
        let (base, bytes) = match linked {
            Some((address, bytes)) => (Some(address), bytes),
            None => (Url::parse(&self.url).ok(), inline().ok_or("its data: address is damaged")?),
        };
        let map = sourcemap::decode_slice(&bytes).map_err(|error| format!("it is no source map ({error})"))?;
        let token_at = |place: &SourceLocation, before: u32| {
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
            sources.places.insert(place, SourceLocation { url, line, column });
        }
        Ok(sources)
    }
}

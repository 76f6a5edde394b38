//! The frames of a tab, and the script worlds of each one's document.

use std::collections::HashMap;

use crate::{
    cdp::{self, CdpSession, Event},
    scripts::Bundle,
};

/// The name of the isolated world that our scripts run in.
pub(crate) const WORLD_NAME: &str = "forge";
pub(crate) const BLANK: &str = "about:blank";
/// Chromium keeps this many entries in a tab's history.
const MAX_HISTORY: usize = 50;

pub(crate) struct Frames {
    main: String,
    by_id: HashMap<String, Frame>,
    /// The next ref prefix to give out.
    pub next_number: u32,
    /// Refs with a lower prefix were given out by a tab that this one replaces.
    pub first_number: u32,
    /// How many navigations have started, in any frame.
    pub navigations: u64,
}

pub(crate) struct Frame {
    pub parent: Option<String>,
    /// The session of the process that holds the frame's document.
    pub session: CdpSession,
    pub url: String,
    /// The URL of the frame's latest navigation.
    pub destination: String,
    /// The URLs that the document had before `url`, through same-document navigations.
    pub earlier_urls: Vec<String>,
    /// The frame's refs start with `f<number>`, or with no prefix for 0.
    pub number: u32,
    /// The highest ref that a document gave out under that prefix. The next document goes on from there.
    pub last_ref: u64,
    /// True if the frame's document has an opaque origin, whatever its URL, as in a sandbox.
    pub is_opaque: bool,
    pub loader: String,
    pub navigation: Navigation,
    /// How many documents the frame has had, and how often its URL changed within a document.
    pub commits: u64,
    pub moves: u64,
    pub parsed: bool,
    pub loaded: bool,
    pub main_world: Option<World>,
    pub isolated_world: Option<World>,
    /// The bundles that the isolated world has been sent.
    pub bundles: Vec<Bundle>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Navigation {
    None,
    /// The page asked for a navigation, which may never start.
    Requested,
    Started,
}

/// A JavaScript execution context.
#[derive(Clone)]
pub(crate) struct World {
    pub session: CdpSession,
    pub id: i64,
    /// Plain ids repeat when a frame moves to another process.
    pub unique_id: String,
}

impl Frame {
    pub fn is_navigating(&self) -> bool {
        self.navigation == Navigation::Started
    }

    /// Records a new address of the same document.
    pub fn move_to(&mut self, url: &str) {
        if self.earlier_urls.len() == MAX_HISTORY {
            self.earlier_urls.remove(0);
        }
        self.earlier_urls.push(std::mem::replace(&mut self.url, url.to_owned()));
        self.moves += 1;
    }

    pub fn ref_prefix(&self) -> String {
        if self.number == 0 { String::new() } else { format!("f{}", self.number) }
    }
}

impl Frames {
    pub fn new(main: &str, session: &CdpSession) -> Self {
        let mut frames =
            Self { main: main.to_owned(), by_id: HashMap::new(), next_number: 0, first_number: 0, navigations: 0 };
        frames.ensure(main, session).url = BLANK.to_owned();
        frames
    }

    pub fn main(&self) -> &Frame {
        &self.by_id[&self.main]
    }

    pub fn main_mut(&mut self) -> &mut Frame {
        self.by_id.get_mut(&self.main).expect("the main frame is never removed")
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.by_id.get(id)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Frame> {
        self.by_id.get_mut(id)
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Frame)> {
        self.by_id.iter()
    }

    /// The main frame's id, then the others in the order in which they came.
    pub fn ids(&self) -> Vec<String> {
        let mut frames: Vec<_> = self.all().collect();
        frames.sort_by_key(|(id, frame)| (**id != self.main, frame.number));
        frames.into_iter().map(|(id, _)| id.clone()).collect()
    }

    /// Returns the frame with this id, creating it if need be, and assigns it to `session`.
    pub fn ensure(&mut self, id: &str, session: &CdpSession) -> &mut Frame {
        let frame = self.by_id.entry(id.to_owned()).or_insert_with(|| {
            self.next_number += 1;
            Frame {
                parent: None,
                session: session.clone(),
                url: String::new(),
                destination: String::new(),
                earlier_urls: Vec::new(),
                number: self.next_number - 1,
                last_ref: 0,
                is_opaque: false,
                loader: String::new(),
                navigation: Navigation::None,
                commits: 0,
                moves: 0,
                parsed: true,
                loaded: true,
                main_world: None,
                isolated_world: None,
                bundles: Vec::new(),
            }
        });
        frame.session = session.clone();
        frame
    }

    /// Applies an event about the progress of a navigation. `is_loading` tells whether a frame awaits a document.
    pub fn on_event(&mut self, session: &CdpSession, event: &Event, is_loading: impl Fn(&str) -> bool) {
        let Some(id) = event.loading_frame() else { return };
        if let Event::FrameAttached(event) = event {
            self.ensure(id, session).parent = Some(event.parent_frame_id.clone());
        }
        let Some(frame) = self.by_id.get_mut(id) else { return };
        match event {
            Event::FrameStartedNavigating(_) => {
                frame.navigation = Navigation::Started;
                self.navigations += 1;
            }
            Event::FrameRequestedNavigation(_) if frame.navigation == Navigation::None => {
                frame.navigation = Navigation::Requested
            }
            Event::NavigatedWithinDocument(event) => {
                frame.move_to(&event.url);
                // `pushState` does not end a navigation that is on its way to the network.
                if event.navigation_type != cdp::NavigationType::HistoryApi || !is_loading(id) {
                    frame.navigation = Navigation::None;
                }
            }
            Event::FrameStoppedLoading(_) => {
                frame.parsed = true;
                frame.loaded = true;
                if frame.navigation == Navigation::Started {
                    frame.navigation = Navigation::None;
                }
            }
            Event::Lifecycle(event) if event.loader_id == frame.loader => match event.name.as_str() {
                "DOMContentLoaded" => frame.parsed = true,
                "load" => {
                    frame.parsed = true;
                    frame.loaded = true;
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Learns of frames that were there before we attached.
    pub fn learn_tree(&mut self, tree: &cdp::FrameTree, session: &CdpSession) {
        let described = &tree.frame;
        let frame = self.ensure(&described.id, session);
        frame.parent = described.parent_id.clone().or(frame.parent.take());
        if frame.commits == 0 && !matches!(described.url.as_str(), "" | ":") {
            frame.url = url_of(described);
            frame.loader = described.loader_id.clone();
            if frame.url != BLANK {
                // A relay attaches to a popup late, so its commit may have passed.
                frame.navigation = Navigation::None;
            }
        }
        for child in &tree.child_frames {
            self.learn_tree(child, session);
        }
    }

    /// Records a new document.
    pub fn commit(&mut self, described: &cdp::Frame, session: &CdpSession) {
        let id = described.id.as_str();
        self.remove_children(id);
        if id == self.main && self.main().url != BLANK {
            // A new prefix, so that no ref of the old document can name an element of the new one.
            self.renumber_main();
        }
        let frame = self.ensure(id, session);
        frame.url = url_of(described);
        frame.destination.clear();
        frame.earlier_urls.clear();
        frame.loader = described.loader_id.clone();
        frame.navigation = Navigation::None;
        frame.commits += 1;
        frame.parsed = false;
        frame.loaded = false;
    }

    /// Updates the main frame after a time without events. Its child frames are dropped, to be learnt again.
    pub fn catch_up(&mut self, described: &cdp::Frame) {
        self.remove_children(&described.id);
        let main = self.main_mut();
        main.url = url_of(described);
        main.navigation = Navigation::None;
        main.parsed = true;
        main.loaded = true;
    }

    pub fn renumber_main(&mut self) {
        let number = self.next_number;
        self.next_number += 1;
        let main = self.main_mut();
        main.number = number;
        main.last_ref = 0;
    }

    pub fn forget_requested_navigations(&mut self) {
        for frame in self.by_id.values_mut().filter(|frame| frame.navigation == Navigation::Requested) {
            frame.navigation = Navigation::None;
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.remove_children(id);
        if id != self.main {
            self.by_id.remove(id);
        }
    }

    pub fn remove_children(&mut self, id: &str) {
        for child in self.children_of(id) {
            self.remove(&child);
        }
    }

    pub fn children_of(&self, id: &str) -> Vec<String> {
        self.all().filter(|(_, frame)| frame.parent.as_deref() == Some(id)).map(|(id, _)| id.clone()).collect()
    }

    pub fn add_world(&mut self, context: &cdp::ExecutionContext, session: &CdpSession) {
        let Some(id) = &context.aux_data.frame_id else { return };
        let world = World { session: session.clone(), id: context.id, unique_id: context.unique_id.clone() };
        if context.aux_data.is_default {
            let frame = self.ensure(id, session);
            frame.is_opaque = matches!(context.origin.as_str(), "://" | "null");
            frame.main_world = Some(world);
        } else if context.name == WORLD_NAME {
            let frame = self.ensure(id, session);
            if frame.isolated_world.as_ref().is_none_or(|known| known.unique_id != world.unique_id) {
                frame.bundles.clear();
            }
            frame.isolated_world = Some(world);
        }
    }

    /// True if this execution context of `session` is our isolated world.
    pub fn is_our_world(&self, session: &CdpSession, context: Option<i64>) -> bool {
        let mut worlds = self.by_id.values().filter_map(|frame| frame.isolated_world.as_ref());
        worlds.any(|world| world.session.id == session.id && context == Some(world.id))
    }

    pub fn drop_worlds(&mut self, gone: impl Fn(&World) -> bool) {
        for frame in self.by_id.values_mut() {
            frame.main_world.take_if(|world| gone(world));
            frame.isolated_world.take_if(|world| gone(world));
        }
    }
}

fn url_of(described: &cdp::Frame) -> String {
    format!("{}{}", described.url, described.url_fragment)
}

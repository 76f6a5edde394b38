//! A live session's tabs in order, and which of them is current.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use browser_driver::{Page, TabState};
use parking_lot::Mutex;

use super::contexts::Contexts;
use crate::{answer::TabLog, engine::Revision, view::Viewer};

#[derive(Default)]
pub(super) struct TabList {
    list: Vec<Tab>,
    current: usize,
}

/// A page, with what answers have said about it so far.
#[derive(Clone)]
pub(crate) struct Tab {
    pub page: Page,
    pub log: Arc<Mutex<TabLog>>,
    /// The state of the tab's lean views. It is locked only on the blocking pool.
    pub viewer: Arc<Mutex<Viewer>>,
    pub isolated_context: Option<String>,
    /// True if the tab was reloaded after it had input, and no call has been refused for that yet.
    lost_input: Arc<AtomicBool>,
}

impl Tab {
    pub(super) fn state(&self) -> TabState {
        let state = self.page.tab_state();
        let had_input = state.had_input || self.lost_input.load(Ordering::Relaxed);
        TabState { isolated_context: self.isolated_context.clone(), had_input, ..state }
    }

    /// Gives what it was before.
    pub(super) fn set_lost_input(&self, is_lost: bool) -> bool {
        self.lost_input.swap(is_lost, Ordering::Relaxed)
    }
}

impl TabList {
    /// Drops tabs that have closed and appends those that have opened. The current one's neighbour takes its place.
    pub fn follow(&mut self, contexts: &Contexts) -> &mut Self {
        let pages = contexts.pages();
        self.current -= self.list.iter().take(self.current).filter(|tab| !pages.contains(&tab.page)).count();
        self.list.retain(|tab| pages.contains(&tab.page));
        self.current = self.current.min(self.list.len().saturating_sub(1));
        for page in pages {
            if self.position(&page).is_none() {
                let isolated_context = contexts.of(&page).name;
                self.list.push(Tab {
                    page,
                    log: Arc::default(),
                    viewer: Arc::default(),
                    isolated_context,
                    lost_input: Arc::default(),
                });
            }
        }
        self
    }

    fn position(&self, page: &Page) -> Option<usize> {
        self.list.iter().position(|tab| tab.page == *page)
    }

    pub fn all(&self) -> (Vec<Tab>, usize) {
        (self.list.clone(), self.current)
    }

    pub fn find(&self, page: &Page) -> Option<Tab> {
        Some(self.list[self.position(page)?].clone())
    }

    pub fn select(&mut self, page: &Page) -> Option<Tab> {
        self.current = self.position(page)?;
        Some(self.list[self.current].clone())
    }

    pub fn swap(&mut self, one: &Page, other: &Page) {
        if let Some((one, other)) = self.position(one).zip(self.position(other)) {
            self.list.swap(one, other);
        }
    }

    /// What is urgent is where each tab is, and whether it has input.
    pub fn revision(&self) -> Revision {
        let mut urgent = DefaultHasher::new();
        let mut rest = DefaultHasher::new();
        self.current.hash(&mut urgent);
        for tab in &self.list {
            let revision = tab.page.storage.tab_revision();
            (revision.urgent, tab.lost_input.load(Ordering::Relaxed)).hash(&mut urgent);
            (revision.rest, tab.page.next_frame_number()).hash(&mut rest);
        }
        urgent.finish().hash(&mut rest);
        Revision { whole: rest.finish(), urgent: urgent.finish() }
    }
}

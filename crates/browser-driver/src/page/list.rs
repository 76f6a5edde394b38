//! The tabs of one group, and the observer who hears what they do.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::Page;
use crate::{Download, GroupContext, workers::Workers};

/// Is notified of what a group's pages do by themselves. Its methods must not block.
pub trait GroupObserver: Send + Sync {
    /// A tab has joined the group.
    fn page_opened(&self, page: &Page);

    /// A download has begun. The future saves it; the action that started it waits a moment for that.
    fn download_started(&self, download: Download) -> BoxFuture<'static, ()>;

    /// The relay's debugger has reattached to a tab that the browser had detached it from.
    fn page_reattached(&self, _page: &Page) {}

    /// The person is taking a tab away from the relay.
    fn page_taken_back(&self, _page: &Page) {}
}

pub(crate) struct PageList {
    pub context: Arc<GroupContext>,
    pub workers: Arc<Workers>,
    pub observer: Mutex<Option<Arc<dyn GroupObserver>>>,
    pages: Mutex<Vec<Page>>,
}

impl PageList {
    pub fn new(context: Arc<GroupContext>, workers: Arc<Workers>) -> Self {
        Self { context, workers, observer: Mutex::default(), pages: Mutex::default() }
    }

    pub fn pages(&self) -> Vec<Page> {
        self.pages.lock().clone()
    }

    pub fn observer(&self) -> Option<Arc<dyn GroupObserver>> {
        self.observer.lock().clone()
    }

    pub fn add(&self, page: &Page) {
        self.pages.lock().push(page.clone());
        self.observer().iter().for_each(|observer| observer.page_opened(page));
    }

    pub fn remove(&self, page: &Page) {
        self.pages.lock().retain(|other| other != page);
    }

    pub fn take_all(&self) -> Vec<Page> {
        std::mem::take(&mut self.pages.lock())
    }
}

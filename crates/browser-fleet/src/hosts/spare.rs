//! A browser context with a blank tab, made while nothing else is going on, so that the next agent need not wait for one.

use browser_driver::{Browser, ContextOptions, PageGroup};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Spare(Mutex<State>);

#[derive(Default)]
struct State {
    ready: Option<PageGroup>,
    /// The settings of the last agent that came. The next one probably has the same.
    wanted: Option<ContextOptions>,
}

impl Spare {
    /// Gives the spare if it has these settings. Either way, the next one will.
    pub fn take(&self, options: &ContextOptions) -> Option<PageGroup> {
        let mut state = self.0.lock();
        state.wanted = Some(options.clone());
        state.ready.take_if(|group| group.options() == options)
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.0.lock().wanted.is_some()
    }

    /// Makes the spare that is wanted, if one is. After a failure none is until the next agent comes.
    pub(super) async fn refill(&self, browser: &Browser) {
        let Some(options) = self.0.lock().wanted.take() else { return };
        let Ok(group) = PageGroup::isolated(browser, options, None).await else { return };
        let unwanted = match group.prepare_page().await {
            Ok(()) => self.0.lock().ready.replace(group),
            Err(_) => Some(group),
        };
        if let Some(group) = unwanted {
            group.close().await;
        }
    }
}

impl Drop for Spare {
    /// A group and its prepared tab hold each other until it is closed.
    fn drop(&mut self) {
        if let (Some(group), Ok(runtime)) = (self.0.get_mut().ready.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { group.close().await });
        }
    }
}

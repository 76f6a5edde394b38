//! Effects of a tab that show outside its own document: popups and downloads.

use std::sync::{Arc, Weak};

use futures_util::future::join_all;
use serde_json::Value;

use super::{
    Page, Shared, State,
    frames::{BLANK, Navigation},
};
use crate::{Download, Result, Size, cdp::Fields};

/// No more popups than this are waited for after one action.
const MAX_POPUPS: usize = 16;
/// Chromium makes no window smaller than the first, and can emulate no viewport larger than the second.
const POPUP_SIDES: (u32, u32) = (100, 10_000);

#[derive(Default)]
pub(super) struct Effects {
    pub opener: Option<Weak<Shared>>,
    /// Shared by the tabs whose scripts can reach each other: an opener and its popups.
    pub family: Arc<()>,
    /// Tabs that the page has asked for and that have not attached yet.
    announced: Vec<Announcement>,
    /// Tabs that it has opened since the last action began.
    pub popups: Vec<Page>,
    pub navigations: u64,
    pub downloads: u64,
    /// Whether a download is expected, and how many are being saved.
    pub download_due: bool,
    pub saving: usize,
    /// Whether it is a popup that was opened on an address.
    was_sent_somewhere: bool,
}

struct Announcement {
    url: String,
    size: Option<Size>,
}

impl Effects {
    pub fn begin_action(&mut self) {
        self.announced.clear();
        self.popups.clear();
        self.download_due = false;
    }

    /// Takes `Page.windowOpen`, or `Page.frameRequestedNavigation` for a new tab. One link can bring both.
    pub fn expect_popup(&mut self, event: &Value) {
        let url = event.text("url");
        let size = requested_size(event.list("windowFeatures"));
        let is_known = size.is_none() && self.announced.iter().any(|known| known.url == url);
        if self.announced.len() < MAX_POPUPS && !is_known {
            self.announced.push(Announcement { url: url.to_owned(), size });
        }
    }
}

fn requested_size(features: &[Value]) -> Option<Size> {
    let side = |name: &str| {
        let length: u32 = features.iter().find_map(|feature| feature.as_str()?.strip_prefix(name))?.parse().ok()?;
        Some(length.clamp(POPUP_SIDES.0, POPUP_SIDES.1))
    };
    Some(Size { width: side("width=")?, height: side("height=")? })
}

impl Page {
    /// Makes this new tab a popup of `opener`. It must not be set up yet.
    pub(super) fn descend_from(&self, opener: &Page, can_reach_opener: bool) {
        let (announcement, family) = opener.update(|State { effects, .. }| {
            if effects.popups.len() < MAX_POPUPS {
                effects.popups.push(self.clone());
            }
            ((!effects.announced.is_empty()).then(|| effects.announced.remove(0)), effects.family.clone())
        });
        let mut state = self.state();
        state.effects.opener = Some(Arc::downgrade(&opener.0));
        if can_reach_opener {
            state.effects.family = family;
        }
        let Some(Announcement { url, size }) = announcement else { return };
        if url != BLANK {
            state.frames.main_mut().navigation = Navigation::Started;
            state.effects.was_sent_somewhere = true;
        }
        // A tab that follows its window gets the size from the browser.
        state.viewport = state.viewport.map(|usual| size.unwrap_or(usual));
    }

    /// The tab that opened this one, whether or not their scripts can reach each other.
    pub fn opened_by(&self) -> Option<Page> {
        self.state().effects.opener.as_ref().and_then(Weak::upgrade).map(Page)
    }

    /// The tab that this popup's scripts know as their opener, unless that has been closed.
    pub fn opener(&self) -> Option<Page> {
        let opener = self.opened_by()?;
        let family = self.state().effects.family.clone();
        let is_related = Arc::ptr_eq(&opener.state().effects.family, &family);
        (is_related && !matches!(opener.failure(), Some(crate::Error::PageClosed))).then_some(opener)
    }

    /// The other open tabs that this one's scripts can reach, and that may share its thread.
    pub(super) fn relatives(&self) -> Vec<Page> {
        let family = self.state().effects.family.clone();
        let mut pages = self.group().pages();
        pages.retain(|page| page != self && Arc::ptr_eq(&page.state().effects.family, &family));
        pages
    }

    pub(crate) fn awaits_popup(&self) -> bool {
        !self.state().effects.announced.is_empty()
    }

    pub(crate) fn on_download(&self, download: Download) {
        let Some(observer) = self.group().observer() else { return };
        self.group().count_download();
        let saved = observer.download_started(download);
        // A tab that opened only to download closes again, so its opener waits in its place.
        let pages: Vec<Page> = self.opened_by().into_iter().chain([self.clone()]).collect();
        for page in &pages {
            page.update(|State { effects, .. }| {
                effects.downloads += 1;
                effects.saving += 1;
                effects.download_due = false;
            });
        }
        tokio::spawn(async move {
            saved.await;
            pages.iter().for_each(|page| page.update(|state| state.effects.saving -= 1));
        });
    }

    /// Waits until the popups of the last action have loaded, and its downloads are saved.
    pub(super) async fn popups_and_downloads(&self) -> Result<()> {
        let popups = self
            .until(|state| state.effects.announced.is_empty().then(|| std::mem::take(&mut state.effects.popups)))
            .await?;
        join_all(popups.iter().map(|popup| popup.unless_modal(popup.until_shown_or_downloading()))).await;
        self.until(|state| (!state.effects.download_due && state.effects.saving == 0).then_some(())).await
    }

    /// A popup whose address is a download stops loading before the browser tells of that.
    async fn until_shown_or_downloading(&self) -> Result<()> {
        self.until_loaded().await?;
        self.until(|State { effects, frames, .. }| {
            (!effects.was_sent_somewhere || frames.main().url != BLANK || effects.downloads > 0).then_some(())
        })
        .await
    }
}

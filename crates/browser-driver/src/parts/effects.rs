//! Effects of a tab that show outside its own document: popups and downloads.

use std::sync::Arc;

use futures_util::future::join_all;

use crate::{
    Dialogs, Result, Size, Tab,
    tab::{BLANK, Navigation, Watched},
};

/// No more popups than this are waited for after one action.
const MAX_POPUPS: usize = 16;
/// The shortest window side that Chromium allows, and the longest viewport side that it can emulate.
const POPUP_SIDES: (u32, u32) = (100, 10_000);

/// The popups and downloads of a tab.
pub(crate) struct Effects {
    tab: Arc<Tab>,
    dialogs: Arc<Dialogs>,
    pub(crate) downloads: Watched<DownloadCounts>,
    popups: Watched<Popups>,
}

#[derive(Default)]
pub(crate) struct DownloadCounts {
    pub begun: u64,
    /// How many downloads are still being saved.
    pub saving: usize,
    /// True if the last action is expected to start a download that has not begun yet.
    pub is_due: bool,
}

#[derive(Default)]
struct Popups {
    /// Tabs that the page has asked for and that have not attached yet.
    announced: Vec<Announcement>,
    /// Tabs opened since the last action began, each with whether it was opened on a URL.
    opened: Vec<(Arc<Effects>, bool)>,
}

struct Announcement {
    url: String,
    size: Option<Size>,
}

impl Effects {
    pub(crate) fn new(tab: Arc<Tab>, dialogs: Arc<Dialogs>) -> Self {
        Self { downloads: tab.watched(Default::default()), popups: tab.watched(Default::default()), tab, dialogs }
    }

    /// Forgets the popups and the expected download of the last action.
    pub(crate) fn reset(&self) {
        *self.popups.lock() = Popups::default();
        self.downloads.lock().is_due = false;
    }

    /// Takes `Page.windowOpen`, or `Page.frameRequestedNavigation` for a new tab. One link can cause both.
    pub(crate) fn expect_popup(&self, url: &str, window_features: &[String]) {
        let size = requested_size(window_features);
        self.popups.update(|Popups { announced, .. }| {
            let is_known = size.is_none() && announced.iter().any(|known| known.url == url);
            if announced.len() < MAX_POPUPS && !is_known {
                announced.push(Announcement { url: url.to_owned(), size });
            }
        });
    }

    pub(crate) fn awaits_popup(&self) -> bool {
        !self.popups.lock().announced.is_empty()
    }

    /// Records a popup of this tab that is not set up yet, and returns the size that the page asked for.
    pub(crate) fn add_popup(&self, popup: &Arc<Self>) -> Option<Size> {
        self.popups.update(|Popups { announced, opened }| {
            let announcement = (!announced.is_empty()).then(|| announced.remove(0));
            let has_url = announcement.as_ref().is_some_and(|it| it.url != BLANK);
            if has_url {
                popup.tab.frames.lock().main_mut().navigation = Navigation::Started;
            }
            if opened.len() < MAX_POPUPS {
                opened.push((popup.clone(), has_url));
            }
            announcement?.size
        })
    }

    /// Waits until the popups of the last action have loaded, and its downloads are saved.
    pub(crate) async fn until_done(&self) -> Result<()> {
        let opened = self.popups.until(|it| it.announced.is_empty().then(|| std::mem::take(&mut it.opened))).await?;
        join_all(opened.iter().map(|(popup, has_url)| popup.dialogs.unless_modal(popup.until_shown(*has_url)))).await;
        self.downloads.until(|downloads| (!downloads.is_due && downloads.saving == 0).then_some(())).await
    }

    /// Waits until this popup shows its page, or has turned out to be a download.
    async fn until_shown(&self, has_url: bool) -> Result<()> {
        self.tab.until_loaded().await?;
        // A popup whose URL is a download stops loading before the browser reports the download.
        self.downloads.until(|it| (!has_url || self.tab.url() != BLANK || it.begun > 0).then_some(())).await
    }
}

fn requested_size(features: &[String]) -> Option<Size> {
    let side = |name: &str| {
        let length: u32 = features.iter().find_map(|feature| feature.strip_prefix(name))?.parse().ok()?;
        Some(length.clamp(POPUP_SIDES.0, POPUP_SIDES.1))
    };
    Some(Size { width: side("width=")?, height: side("height=")? })
}

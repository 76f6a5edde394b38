//! One tab, put together from its parts. The page routes each event to the part that owns the state.

mod events;
mod list;
mod reattach;
mod setup;

use std::{
    ops::Deref,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;

pub use self::list::GroupObserver;
pub(crate) use self::list::PageList;
use self::reattach::Attachment;
use crate::{
    Activity, Console, Diagnostics, Dialogs, Elements, Emulation, Error, Heap, Input, LiveInput, Locator, Navigator,
    Network, Overlay, PageCapture, Reader, Recogniser, Result, Screencast, SourceMaps, Tab, TabState, TabStorage,
    WebMcp, cdp,
    context::Challenges,
    link::BROWSER_TIMEOUT,
    network_rules::NetworkRules,
    parts::effects::Effects,
    tab::{Attached, Watched},
};

/// A cheap handle to a tab. It dereferences to the tab's [`Parts`], and through those to the [`Tab`] itself.
#[derive(Clone)]
pub struct Page(Arc<Parts>);

/// The parts of a page. Each owns its state, and holds the parts that it builds on.
#[expect(missing_docs, reason = "each part is described at its type")]
pub struct Parts {
    pub console: Console,
    pub emulation: Arc<Emulation>,
    pub dialogs: Arc<Dialogs>,
    pub network: Arc<Network>,
    pub activity: Arc<Activity>,
    pub input: Arc<Input>,
    pub live_input: Arc<LiveInput>,
    pub locator: Arc<Locator>,
    pub elements: Elements,
    pub reader: Reader,
    pub recogniser: Recogniser,
    pub capture: Arc<PageCapture>,
    pub screencast: Arc<Screencast>,
    pub overlay: Overlay,
    pub navigation: Arc<Navigator>,
    pub source_maps: Arc<SourceMaps>,
    pub debug: Arc<Diagnostics>,
    pub webmcp: Arc<WebMcp>,
    pub heap: Heap,
    pub storage: Arc<TabStorage>,
    pub(crate) rules: Arc<NetworkRules>,
    pub(crate) effects: Arc<Effects>,
    tab: Arc<Tab>,
    list: Arc<PageList>,
    opener: Option<Weak<Self>>,
    challenges: Mutex<Challenges>,
    attachment: Watched<Attachment>,
    /// The outcome of the set-up commands.
    set_up: Watched<Option<Result<()>>>,
}

impl Deref for Page {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Deref for Parts {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Page {
    /// Builds the parts of an attached tab. The tab stays paused until [`start`](Self::start).
    pub(crate) fn new(list: &Arc<PageList>, attached: &Attached, opener: Option<&Page>) -> Self {
        let tab = Arc::new(Tab::new(attached, list.context.clone()));
        let reachable_opener = opener.filter(|_| attached.info.can_access_opener);
        let dialogs = Dialogs::new(tab.clone(), reachable_opener.map(|opener| &*opener.dialogs));
        let effects = Arc::new(Effects::new(tab.clone(), dialogs.clone()));
        let popup_size = opener.and_then(|opener| opener.effects.add_popup(&effects));
        let emulation = Arc::new(Emulation::new(tab.clone(), popup_size));
        let rules = Arc::new(NetworkRules::new(tab.clone()));
        let network = Arc::new(Network::new(tab.clone(), effects.clone()));
        let activity = Arc::new(Activity::new(tab.clone(), dialogs.clone(), effects.clone(), network.clone()));
        let input = Arc::new(Input::new(tab.clone(), activity.clone()));
        let locator = Arc::new(Locator { tab: tab.clone() });
        let capture = Arc::new(PageCapture { tab: tab.clone(), emulation: emulation.clone() });
        let source_maps = Arc::new(SourceMaps::new(tab.clone()));
        let navigation = Arc::new(Navigator {
            tab: tab.clone(),
            rules: rules.clone(),
            effects: effects.clone(),
            network: network.clone(),
            workers: list.workers.clone(),
        });
        let storage = TabStorage::new(
            tab.clone(),
            rules.clone(),
            dialogs.clone(),
            navigation.clone(),
            activity.clone(),
            opener.is_some(),
        );
        Self(Arc::new(Parts {
            console: Console::default(),
            live_input: Arc::new(LiveInput::new(tab.clone(), dialogs.clone())),
            elements: Elements { tab: tab.clone(), input: input.clone(), locator: locator.clone() },
            reader: Reader { tab: tab.clone() },
            recogniser: Recogniser { tab: tab.clone() },
            screencast: Arc::new(Screencast::new(tab.clone(), dialogs.clone())),
            overlay: Overlay::new(tab.clone(), dialogs.clone()),
            debug: Arc::new(Diagnostics {
                tab: tab.clone(),
                rules: rules.clone(),
                network: network.clone(),
                capture: capture.clone(),
                source_maps: source_maps.clone(),
                reports: tab.watched(Default::default()),
            }),
            webmcp: Arc::new(WebMcp::new(tab.clone())),
            heap: Heap::new(tab.clone()),
            storage: Arc::new(storage),
            list: list.clone(),
            opener: opener.map(|opener| Arc::downgrade(&opener.0)),
            challenges: Mutex::default(),
            attachment: tab.watched(Attachment::default()),
            set_up: tab.watched(None),
            emulation,
            dialogs,
            network,
            activity,
            input,
            locator,
            capture,
            navigation,
            source_maps,
            rules,
            effects,
            tab,
        }))
    }

    /// The tab that opened this one, whether or not their scripts can reach each other.
    pub fn opened_by(&self) -> Option<Page> {
        self.opener.as_ref().and_then(Weak::upgrade).map(Page)
    }

    /// The tab that this popup's scripts know as their opener, unless that tab has been closed.
    pub fn opener(&self) -> Option<Page> {
        self.opened_by().filter(|opener| self.dialogs.relatives().iter().any(|it| Arc::ptr_eq(it, &opener.dialogs)))
    }

    /// True if another tab opened this one.
    pub fn is_popup(&self) -> bool {
        self.opener.is_some()
    }

    /// What it would take to open this tab again. The state is known even after a crash.
    pub fn tab_state(&self) -> TabState {
        self.storage.tab_state(self.opener().is_some())
    }

    /// The document's title, or the last known title if the page cannot answer now.
    pub async fn title(&self) -> String {
        if self.failure().is_some() || self.dialogs.has_dialog() {
            return String::new();
        }
        if !std::mem::replace(&mut self.document.lock().title_overdue, true) {
            let tab = self.tab.clone();
            let answer = tokio::spawn(async move {
                let title = tab.evaluate_isolated(tab.id(), "document.title").await;
                let mut document = tab.document.lock();
                document.title_overdue = false;
                if let Ok(title) = title {
                    document.title = title.as_str().unwrap_or_default().to_owned();
                }
            });
            let _ = tokio::time::timeout(Duration::from_secs(1), answer).await;
        }
        self.last_title()
    }

    /// Closes the tab, whatever its scripts are doing.
    pub async fn close(&self) {
        if self.list.pages().len() == 1 {
            self.context().save_session_cookies().await;
        }
        self.context().browser().root().post(cdp::CloseTarget { target_id: self.id().into() });
        let _ = tokio::time::timeout(BROWSER_TIMEOUT / 6, self.ended()).await;
        self.end(Error::PageClosed);
    }

    /// Records the end of the page. A crashed tab stays in its group until it is closed.
    pub(crate) fn end(&self, why: Error) {
        self.dialogs.clear();
        self.effects.reset();
        self.network.abandon_requests(|_| true);
        self.tab.end(&why);
        if matches!(why, Error::PageClosed) {
            self.list.remove(self);
            drop(self.list.workers.sync());
        }
    }
}

//! A CDP proxy through which another client sees one group's tabs as if they were the whole browser.
//!
//! The client has a CDP session of its own on each tab, so what it enables, intercepts or injects ends with it.

mod commands;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, Weak},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{
    Download, Error, GroupObserver, Page, PageGroup, Result,
    cdp::{self, AnyCommand, CdpSession, Connection, Fields},
};

/// Reads JSON that JavaScript wrote, in which a string may hold half of a surrogate pair.
pub fn decode_javascript_json(json: &mut [u8]) -> serde_json::Result<Value> {
    Connection::decode(json)
}

/// A cheap handle to the browser's end of a client's connection. A group has one client at a time.
#[derive(Clone)]
pub struct CdpProxy(Arc<Shared>);

struct Shared {
    group: PageGroup,
    deliver: Box<dyn Fn(Value) + Send + Sync>,
    /// Where the client expects downloads, under their ids.
    downloads: PathBuf,
    /// The group's own observer, which goes on hearing everything.
    owner: Option<Arc<dyn GroupObserver>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The tabs that the client has been shown, or is about to be, by target id.
    shown: HashMap<String, Arc<OnceCell<Result<()>>>>,
    sessions: HashMap<String, Route>,
    /// The client's further sessions on the browser, which exist only here.
    browser_sessions: HashSet<String>,
    closed: bool,
}

/// One of the client's sessions on a tab, or on a frame or worker in it.
#[derive(Clone)]
struct Route {
    session: CdpSession,
    page: Page,
    target: String,
    /// The session to ask for its detachment.
    parent: CdpSession,
}

impl CdpProxy {
    /// A connection that shows no tab yet. `deliver` takes the messages for the client, and must not block.
    pub fn new(group: &PageGroup, downloads: PathBuf, deliver: impl Fn(Value) + Send + Sync + 'static) -> Self {
        let owner = group.observer();
        let group = group.clone();
        Self(Arc::new(Shared { group, deliver: Box::new(deliver), downloads, owner, state: Mutex::default() }))
    }

    /// Shows the client the group's tabs, and from now on each new one.
    ///
    /// This is apart from connecting, so that a tab which does not answer cannot hold that up.
    pub fn show_tabs(&self) {
        let observer = Arc::new(Listener(self.clone()));
        self.0.group.observe(observer.clone());
        self.0.group.pages().iter().for_each(|page| observer.show(page));
    }

    /// Detaches the client from every tab, which frees whatever it had paused.
    pub fn close(&self) {
        let state = std::mem::replace(&mut *self.0.state.lock(), State { closed: true, ..State::default() });
        if state.closed {
            return;
        }
        if let Some(owner) = self.0.owner.clone().filter(|_| self.0.group.observer().is_some()) {
            self.0.group.observe(owner);
        }
        for route in state.sessions.into_values() {
            if route.target == route.page.id() {
                let detached = route.parent.send(cdp::DetachFromTarget { session_id: route.session.id.to_string() });
                tokio::spawn(async move {
                    if detached.await.is_ok() {
                        route.page.emulation.reapply().await;
                    }
                });
            } else {
                route.session.forget(&Error::PageClosed);
            }
        }
    }

    async fn show(&self, page: &Page) -> Result<()> {
        let once = self.0.state.lock().shown.entry(page.id().to_owned()).or_default().clone();
        let announce = async || {
            let root = self.0.group.browser();
            // The client gets every field, not only those that we declare.
            let info = root.command(AnyCommand::from(cdp::GetTargetInfo { target_id: page.id().into() })).await?;
            let session = self.attach(page, page.id(), "").await?;
            let attached =
                json!({ "sessionId": session, "targetInfo": info["targetInfo"], "waitingForDebugger": false });
            self.emit("", "Target.attachedToTarget", &attached);
            Ok(())
        };
        once.get_or_init(announce).await.clone()
    }

    /// Opens a session on a target in `page`. The client hears of its end on the session `told_on`.
    async fn attach(&self, page: &Page, target: &str, told_on: &str) -> Result<String> {
        let browser = self.0.group.browser();
        let attached = browser.command(cdp::AttachToTarget { target_id: target.into(), flatten: true }).await?;
        let id = &attached.session_id;
        let session = browser.root().connection.session(id);
        let parent = browser.root().clone();
        self.relay(Route { session, page: page.clone(), target: target.to_owned(), parent }, told_on);
        if self.0.state.lock().closed {
            browser.root().post(cdp::DetachFromTarget { session_id: id.clone() });
            return Err(Error::PageClosed);
        }
        Ok(id.to_owned())
    }

    /// Passes the events of a session on, until it detaches.
    fn relay(&self, route: Route, told_on: &str) {
        let session = route.session.clone();
        let page = route.page.clone();
        let notice = DetachNotice { proxy: Arc::downgrade(&self.0), session: session.id.clone(), on: told_on.into() };
        {
            let mut state = self.0.state.lock();
            if state.closed {
                return;
            }
            state.sessions.insert(session.id.to_string(), route);
        }
        session.listen_to_json(move |session, method, params| {
            if let Some(proxy) = notice.proxy()
                && let Ok(params) = serde_json::from_str(params)
            {
                proxy.on_event(&page, session, method, &params);
            }
        });
    }

    fn on_event(&self, page: &Page, session: &CdpSession, method: &str, params: &Value) {
        let child = || session.connection.session(params.text("sessionId"));
        match method {
            "Target.attachedToTarget" => {
                let target = params["targetInfo"].text("targetId").to_owned();
                self.relay(
                    Route { session: child(), page: page.clone(), target, parent: session.clone() },
                    &session.id,
                );
            }
            "Target.detachedFromTarget" => return child().forget(&Error::PageClosed),
            // The browser's own event of this name is for every group, and goes to the owner alone.
            "Page.downloadWillBegin" => self.emit("", "Browser.downloadWillBegin", params),
            _ => {}
        }
        self.emit(&session.id, method, params);
    }

    fn emit(&self, session: &str, method: &str, params: &Value) {
        self.deliver(session, json!({ "method": method, "params": params }));
    }

    fn deliver(&self, session: &str, mut message: Value) {
        if !session.is_empty() {
            message["sessionId"] = session.into();
        }
        (self.0.deliver)(message);
    }
}

/// Tells the client that a session has ended, which the connection shows by dropping that session's handler.
struct DetachNotice {
    proxy: Weak<Shared>,
    session: Arc<str>,
    on: String,
}

impl DetachNotice {
    fn proxy(&self) -> Option<CdpProxy> {
        self.proxy.upgrade().map(CdpProxy)
    }
}

impl Drop for DetachNotice {
    fn drop(&mut self) {
        let Some(proxy) = self.proxy() else { return };
        let (route, children) = {
            let mut state = proxy.0.state.lock();
            let Some(route) = state.sessions.remove(&*self.session) else { return };
            if self.on.is_empty() {
                state.shown.remove(&route.target);
            }
            let children = state.sessions.values().filter(|child| child.parent.id == self.session);
            (route, children.map(|child| child.session.clone()).collect::<Vec<_>>())
        };
        children.iter().for_each(|child| child.forget(&Error::PageClosed));
        let detached = json!({ "sessionId": self.session, "targetId": route.target });
        proxy.emit(&self.on, "Target.detachedFromTarget", &detached);
    }
}

/// Observes the group for the client, and passes every event on to the group's owner.
struct Listener(CdpProxy);

impl Listener {
    fn show(&self, page: &Page) {
        let proxy = self.0.clone();
        let page = page.clone();
        tokio::spawn(async move { proxy.show(&page).await });
    }
}

impl GroupObserver for Listener {
    fn page_opened(&self, page: &Page) {
        self.0.0.owner.iter().for_each(|owner| owner.page_opened(page));
        self.show(page);
    }

    fn download_started(&self, download: Download) -> BoxFuture<'static, ()> {
        let proxy = self.0.clone();
        let saving = proxy.0.owner.as_ref().map(|owner| owner.download_started(download.clone()));
        Box::pin(async move {
            // The client gets a copy before the owner moves the file away.
            let copied = match download.finished().await {
                Ok(staged) => {
                    let copy = proxy.0.downloads.join(&download.id);
                    tokio::fs::hard_link(&staged, &copy).await.is_ok() || tokio::fs::copy(staged, copy).await.is_ok()
                }
                Err(_) => false,
            };
            let progress = json!({ "guid": download.id, "state": if copied { "completed" } else { "canceled" } });
            proxy.emit("", "Browser.downloadProgress", &progress);
            if let Some(saving) = saving {
                saving.await;
            }
        })
    }
}

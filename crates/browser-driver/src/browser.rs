//! One browser, and which group each of its tabs belongs to.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::{
    Error, Jar, LaunchOptions, Page, PageGroup, Result,
    cdp::{CdpSession, Connection, Fields},
    download::Downloads,
    error::within,
    group::Group,
    intercept,
    launch::{Ending, Process},
};

/// The deadline of a command that the browser process answers by itself.
pub(crate) const BROWSER_TIMEOUT: Duration = Duration::from_secs(30);

/// A cheap handle to a running browser.
#[derive(Clone)]
pub struct Browser(Arc<Shared>);

struct Shared {
    root: CdpSession,
    process: Option<Process>,
    /// The storage of the default context, which every group on the profile shares.
    jar: Jar,
    downloads: Downloads,
    targets: Mutex<Targets>,
    attached: Notify,
}

#[derive(Default)]
struct Targets {
    groups: Vec<Weak<Group>>,
    /// Owned tabs, by target id.
    pages: HashMap<String, Page>,
    /// Tabs that nobody owns, by target id: a person's, or one of ours whose creator has yet to hear its id.
    strays: HashMap<String, Attached>,
}

/// A tab that has attached.
pub(crate) struct Attached {
    pub session: CdpSession,
    pub info: Value,
}

impl Attached {
    pub fn is_visible(&self) -> bool {
        self.info.text("type") == "page"
    }
}

impl Browser {
    /// Starts a browser. It exits when [`close`](Self::close) is called or this process dies.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let (process, connection) = Process::start(options)?;
        let browser = Self::new(&connection, Some(process));
        let Err(error) = within(options.timeout, "launching the browser", browser.watch_targets()).await else {
            return Ok(browser);
        };
        connection.close();
        let ending = browser.ended().await;
        Err(if matches!(error, Error::Disconnected) {
            Error::Launch(ending.map(|ending| ending.account).unwrap_or_default())
        } else {
            error
        })
    }

    fn new(connection: &Connection, process: Option<Process>) -> Self {
        let browser = Self(Arc::new(Shared {
            root: connection.session(""),
            process,
            jar: Jar::default(),
            downloads: Downloads::default(),
            targets: Mutex::default(),
            attached: Notify::new(),
        }));
        let listener = browser.clone();
        browser.root().listen(move |_, method, params| listener.on_event(method, params));
        let watcher = browser.clone();
        tokio::spawn(async move {
            watcher.closed().await;
            let targets = std::mem::take(&mut *watcher.0.targets.lock());
            targets.pages.values().for_each(|page| page.end(Error::Disconnected));
            watcher.0.downloads.abandon();
        });
        browser
    }

    async fn watch_targets(&self) -> Result<()> {
        // A hidden tab is of the type "other".
        let kinds = json!([{ "type": "page" }, { "type": "other" }, { "type": "service_worker" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": kinds });
        self.root().send("Target.setAutoAttach", attach).await.map(drop)
    }

    /// The id of the browser's process, if it is ours.
    pub fn pid(&self) -> Option<u32> {
        self.0.process.as_ref().map(|process| process.pid)
    }

    /// Its name and version.
    pub async fn version(&self) -> Result<String> {
        Ok(self.command("Browser.getVersion", json!({})).await?.text("product").to_owned())
    }

    /// What is known of the default context's storage.
    pub fn jar(&self) -> &Jar {
        &self.0.jar
    }

    /// Whether the browser has exited or been let go.
    pub fn is_closed(&self) -> bool {
        self.root().connection.is_closed()
    }

    /// Waits until [`is_closed`](Self::is_closed).
    pub async fn closed(&self) {
        self.root().connection.closed().await;
    }

    /// Ends a browser of ours and waits until it is gone. One that is not ours is only let go.
    ///
    /// Tells whether it ended in good order, with its profile written out.
    pub async fn close(&self) -> bool {
        if self.0.process.is_some() {
            self.root().post("Browser.close", json!({}));
            let _ = tokio::time::timeout(Duration::from_secs(3), self.closed()).await;
        }
        self.root().connection.close();
        self.ended().await.is_none_or(|ending| ending.success)
    }

    async fn ended(&self) -> Option<Ending> {
        self.0.process.as_ref()?.ended().await
    }

    pub(crate) fn root(&self) -> &CdpSession {
        &self.0.root
    }

    pub(crate) fn command(&self, method: &'static str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        within(BROWSER_TIMEOUT, method, self.root().send(method, params))
    }

    pub(crate) fn staging_folder(&self) -> Option<&Path> {
        self.0.process.as_ref().map(|process| process.downloads.as_path())
    }

    pub(crate) fn add_group(&self, group: &PageGroup) {
        let groups = &mut self.0.targets.lock().groups;
        groups.retain(|group| group.strong_count() > 0);
        groups.push(group.downgrade());
    }

    /// Waits for the tab that `Target.createTarget` named. Its attach event can come before or after that reply.
    pub(crate) async fn claim(&self, target: &str) -> Result<Attached> {
        within(BROWSER_TIMEOUT, "opening a tab", async {
            loop {
                let attached = self.0.attached.notified();
                if let Some(stray) = self.0.targets.lock().strays.remove(target) {
                    return Ok(stray);
                }
                tokio::select! {
                    () = attached => {}
                    () = self.closed() => return Err(Error::Disconnected),
                }
            }
        })
        .await
    }

    /// Takes the unowned tabs for which `wanted` holds of their target info.
    pub(crate) fn take_strays(&self, wanted: impl Fn(&Value) -> bool) -> Vec<Attached> {
        self.0
            .targets
            .lock()
            .strays
            .extract_if(|_, stray| stray.is_visible() && wanted(&stray.info))
            .map(|(_, stray)| stray)
            .collect()
    }

    pub(crate) fn register(&self, page: &Page) {
        self.0.targets.lock().pages.insert(page.id().to_owned(), page.clone());
        if self.is_closed() {
            self.0.targets.lock().pages.clear();
            page.end(Error::Disconnected);
        }
    }

    fn on_event(&self, method: &str, params: &Value) {
        match method {
            "Target.attachedToTarget" => {
                let session = self.root().connection.session(params.text("sessionId"));
                self.on_attached(Attached { session, info: params["targetInfo"].clone() });
            }
            "Target.detachedFromTarget" => {
                let session = self.root().connection.session(params.text("sessionId"));
                let mut targets = self.0.targets.lock();
                targets.strays.retain(|_, stray| stray.session.id != session.id);
                let page = targets.pages.extract_if(|_, page| page.session().id == session.id).next();
                if !targets.pages.values().any(Page::is_visible) && !targets.strays.values().any(Attached::is_visible) {
                    self.jar().expect_purge();
                }
                drop(targets);
                if let Some((_, page)) = page {
                    page.end(Error::PageClosed);
                }
                session.forget(&Error::PageClosed);
            }
            "Browser.downloadWillBegin" => {
                let pages: Vec<Page> = self.0.targets.lock().pages.values().cloned().collect();
                if let Some(page) = pages.iter().find(|page| page.has_frame(params.text("frameId"))) {
                    page.on_download(self.0.downloads.begin(self, params));
                }
            }
            "Browser.downloadProgress" => self.0.downloads.progress(params),
            _ => {}
        }
    }

    fn on_attached(&self, tab: Attached) {
        let mut targets = self.0.targets.lock();
        let id = tab.info.text("targetId").to_owned();
        if targets.pages.contains_key(&id) || targets.strays.contains_key(&id) {
            // A second session on a known tab belongs to whoever asked for it.
            return;
        }
        let groups: Vec<PageGroup> = targets.groups.iter().filter_map(PageGroup::upgrade).collect();
        let of_context = groups.iter().find(|group| group.context_id() == Some(tab.info.text("browserContextId")));
        if tab.info.text("type") == "service_worker" {
            drop(targets);
            return intercept::on_service_worker(self, &tab.session, of_context);
        }
        let opener = targets.pages.get(tab.info.text("openerId")).cloned().or_else(|| {
            // A link opened with a modifier key has no opener, but its page announced the URL.
            targets.pages.values().find(|page| page.awaits_popup(tab.info.text("url"))).cloned()
        });
        let by_context = || of_context.filter(|group| !group.is_creating()).cloned();
        match opener.as_ref().map(|opener| opener.group().clone()).or_else(by_context).filter(|_| tab.is_visible()) {
            Some(group) => {
                drop(targets);
                group.adopt(tab, opener.as_ref());
            }
            None => {
                tab.session.post("Runtime.runIfWaitingForDebugger", json!({}));
                targets.strays.insert(id, tab);
                self.0.attached.notify_waiters();
            }
        }
    }
}

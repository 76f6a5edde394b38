//! One browser: started by us, or attached to.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::{
    Confinement, Endpoint, Error, Jar, LaunchOptions, Page, Result,
    cdp::{CdpSession, Connection, Fields},
    download::Downloads,
    error::within,
    launch::{Ending, Process},
    ownership::{Attached, Targets},
    watchdog,
};

/// The deadline of a command that the browser process answers by itself.
pub(crate) const BROWSER_TIMEOUT: Duration = Duration::from_secs(30);
/// A browser that took this long over a simple question counts as strained for a while.
const STRAINED_DELAY: Duration = Duration::from_millis(100);
const STRAINED_FOR: Duration = Duration::from_secs(3);

/// A cheap handle to a running browser.
#[derive(Clone)]
pub struct Browser(Arc<Shared>);

struct Shared {
    root: CdpSession,
    process: Option<Process>,
    /// Where the downloads of an attached browser wait, if it sees our files.
    staging: Option<TempDir>,
    /// The storage of the default context, which every group on the profile shares.
    jar: Jar,
    downloads: Downloads,
    targets: Mutex<Targets>,
    attached: Notify,
    last_strained: Mutex<Option<Instant>>,
    has_frozen: AtomicBool,
    is_on_macos: AtomicBool,
    /// A browser records one trace at a time.
    tracing: Arc<tokio::sync::Mutex<()>>,
}

impl Browser {
    /// Starts a browser. It exits when [`close`](Self::close) is called or this process dies.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let (process, connection) = Process::start(options).await?;
        let browser = Self::new(&connection, Some(process), None);
        let start = async {
            browser.watch_targets().await?;
            if options.confinement == Confinement::Writes {
                browser.root().send("Fetch.enable", json!({ "patterns": [{ "urlPattern": "*" }] })).await?;
            }
            browser.load_extensions(options).await
        };
        let Err(error) = within(options.timeout, "launching the browser", start).await else {
            tokio::spawn(watchdog::watch(browser.clone()));
            return Ok(browser);
        };
        connection.close();
        let ending = browser.ended().await;
        Err(match (error, ending) {
            (Error::Disconnected, Some(ending)) => ending.failed_launch(options),
            (Error::Timeout { limit, .. }, Some(ending)) => ending.late_launch(limit),
            (error, _) => error,
        })
    }

    /// Attaches to a running browser.
    pub async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let (connection, is_local) = endpoint.connect().await?;
        Self::attach(&connection, is_local).await
    }

    /// Attaches to a browser that does not see our files, whatever its address: it may be in a container here.
    pub async fn connect_remote(endpoint: &Endpoint) -> Result<Self> {
        let (connection, _) = endpoint.connect().await?;
        Self::attach(&connection, false).await
    }

    /// Takes over a connection to a browser that is not ours. `is_local` says that it sees our files.
    pub(crate) async fn attach(connection: &Connection, is_local: bool) -> Result<Self> {
        let staging = is_local.then(|| tempfile::Builder::new().prefix("forge-downloads-").tempdir().ok()).flatten();
        let browser = Self::new(connection, None, staging);
        within(BROWSER_TIMEOUT, "attaching to the browser", browser.watch_targets())
            .await
            .inspect_err(|_| connection.close())?;
        tokio::spawn(watchdog::watch(browser.clone()));
        Ok(browser)
    }

    fn new(connection: &Connection, process: Option<Process>, staging: Option<TempDir>) -> Self {
        let browser = Self(Arc::new(Shared {
            root: connection.session(""),
            process,
            staging,
            jar: Jar::default(),
            downloads: Downloads::default(),
            targets: Mutex::default(),
            attached: Notify::new(),
            last_strained: Mutex::default(),
            has_frozen: AtomicBool::new(false),
            is_on_macos: AtomicBool::new(false),
            tracing: Arc::default(),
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
        let kinds = ["page", "other", "service_worker", "shared_worker"].map(|kind| json!({ "type": kind }));
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": kinds });
        let version = self.root().send("Browser.getVersion", json!({}));
        self.root().send("Target.setAutoAttach", attach).await?;
        let is_on_macos = version.await.is_ok_and(|version| version.text("userAgent").contains("Macintosh"));
        self.0.is_on_macos.store(is_on_macos, Ordering::Relaxed);
        Ok(())
    }

    /// Whether it says that it runs on macOS, which need not be where we do.
    pub(crate) fn is_on_macos(&self) -> bool {
        self.0.is_on_macos.load(Ordering::Relaxed)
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

    /// Whether it has been slow to answer just now, because of its load or its distance.
    pub fn is_strained(&self) -> bool {
        self.0.last_strained.lock().is_some_and(|at| at.elapsed() < STRAINED_FOR)
    }

    pub(crate) fn note_delay(&self, delay: Duration) {
        if delay > STRAINED_DELAY {
            *self.0.last_strained.lock() = Some(Instant::now());
        }
    }

    /// Whether the browser has exited or been disconnected.
    pub fn is_closed(&self) -> bool {
        self.root().connection.is_closed()
    }

    /// Whether it was let go because it had stopped answering.
    pub fn has_frozen(&self) -> bool {
        self.0.has_frozen.load(Ordering::Relaxed)
    }

    /// Lets a frozen browser go. One of ours is then killed.
    pub(crate) fn give_up(&self) {
        self.0.has_frozen.store(true, Ordering::Relaxed);
        self.root().connection.close();
    }

    pub(crate) fn downloads(&self) -> &Downloads {
        &self.0.downloads
    }

    /// Waits until [`is_closed`](Self::is_closed).
    pub async fn closed(&self) {
        self.root().connection.closed().await;
    }

    /// Ends a browser of ours and waits until it is gone. One that is not ours is only disconnected.
    ///
    /// Tells whether it ended in good order, with its profile written out.
    pub async fn close(&self) -> bool {
        if self.0.process.is_some() {
            self.root().post("Browser.close", json!({}));
            let _ = tokio::time::timeout(Duration::from_secs(3), self.closed()).await;
        }
        self.root().connection.close();
        self.ended().await.is_none_or(|ending| ending.status.success())
    }

    async fn ended(&self) -> Option<Ending> {
        self.0.process.as_ref()?.ended().await
    }

    pub(crate) async fn turn_to_trace(&self) -> tokio::sync::OwnedMutexGuard<()> {
        self.0.tracing.clone().lock_owned().await
    }

    pub(crate) fn root(&self) -> &CdpSession {
        &self.0.root
    }

    pub(crate) fn command(&self, method: &'static str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        within(BROWSER_TIMEOUT, method, self.root().send(method, params))
    }

    /// Whether the browser shares this process's file system.
    pub fn sees_our_files(&self) -> bool {
        self.staging_folder().is_some()
    }

    /// Where downloads wait for their owner. A browser on another machine has no such place.
    pub(crate) fn staging_folder(&self) -> Option<&Path> {
        self.0.process.as_ref().map(|process| process.downloads.as_path()).or(self
            .0
            .staging
            .as_ref()
            .map(TempDir::path))
    }

    pub(crate) fn targets(&self) -> MutexGuard<'_, Targets> {
        self.0.targets.lock()
    }

    pub(crate) fn unowned_attached(&self) -> &Notify {
        &self.0.attached
    }

    fn on_event(&self, method: &str, params: &Value) {
        match method {
            "Target.attachedToTarget" => {
                let session = self.root().connection.session(params.text("sessionId"));
                self.on_attached(Attached { session, info: params["targetInfo"].clone() });
            }
            "Target.detachedFromTarget" => self.on_detached(&self.root().connection.session(params.text("sessionId"))),
            "Browser.downloadWillBegin" => {
                let pages: Vec<Page> = self.0.targets.lock().pages.values().cloned().collect();
                if let Some(page) = pages.iter().find(|page| page.has_frame(params.text("frameId"))) {
                    page.on_download(self.0.downloads.begin(page.group(), params));
                }
            }
            "Fetch.requestPaused" => self.on_paused(params),
            "Browser.downloadProgress" => self.0.downloads.progress(params),
            _ => {}
        }
    }
}

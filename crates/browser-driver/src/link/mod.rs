//! The connection to one browser, and what is known about its process. It knows nothing of tabs.

mod watchdog;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tempfile::TempDir;

pub(crate) use self::watchdog::watch;
use crate::{
    Jar, Result,
    cdp::{self, CdpSession, Connection},
    error::within,
    launch::{Ending, Process},
};

/// The deadline of a command that the browser process answers by itself.
pub(crate) const BROWSER_TIMEOUT: Duration = Duration::from_secs(30);
/// A browser that takes this long to answer a simple command counts as overloaded for a while.
const STRAINED_DELAY: Duration = Duration::from_millis(100);
const STRAINED_FOR: Duration = Duration::from_secs(3);

/// The connection to a running browser.
pub struct BrowserLink {
    root: CdpSession,
    process: Option<Process>,
    /// Where the downloads of an attached browser wait, if it sees our files.
    staging: Option<TempDir>,
    /// The storage of the default context, which every group on the profile shares.
    jar: Jar,
    last_strained: Mutex<Option<Instant>>,
    has_frozen: AtomicBool,
    is_on_macos: AtomicBool,
    /// A browser records one trace at a time.
    tracing: Arc<tokio::sync::Mutex<()>>,
}

impl BrowserLink {
    pub(crate) fn new(connection: &Connection, process: Option<Process>, staging: Option<TempDir>) -> Self {
        Self {
            root: connection.session(""),
            process,
            staging,
            jar: Jar::default(),
            last_strained: Mutex::default(),
            has_frozen: AtomicBool::new(false),
            is_on_macos: AtomicBool::new(false),
            tracing: Arc::default(),
        }
    }

    pub(crate) async fn watch_targets(&self) -> Result<()> {
        // A hidden tab is of the type "other".
        let attach = cdp::SetAutoAttach::to(&["page", "other", "service_worker", "shared_worker"]);
        let version = self.root().send(cdp::GetVersion {});
        self.root().send(attach).await?;
        let is_on_macos = version.await.is_ok_and(|version| version.user_agent.contains("Macintosh"));
        self.is_on_macos.store(is_on_macos, Ordering::Relaxed);
        Ok(())
    }

    /// True if the browser runs on macOS, which may differ from this process's system.
    pub(crate) fn is_on_macos(&self) -> bool {
        self.is_on_macos.load(Ordering::Relaxed)
    }

    /// The id of the browser's process, if it is ours.
    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(|process| process.pid)
    }

    /// The browser's product name and version.
    pub async fn version(&self) -> Result<String> {
        Ok(self.command(cdp::GetVersion {}).await?.product)
    }

    /// What is known of the default context's storage.
    pub fn jar(&self) -> &Jar {
        &self.jar
    }

    /// True if the browser has recently been slow to answer, because of load or network latency.
    pub fn is_strained(&self) -> bool {
        self.last_strained.lock().is_some_and(|at| at.elapsed() < STRAINED_FOR)
    }

    pub(crate) fn note_delay(&self, delay: Duration) {
        if delay > STRAINED_DELAY {
            *self.last_strained.lock() = Some(Instant::now());
        }
    }

    /// Whether the browser has exited or been disconnected.
    pub fn is_closed(&self) -> bool {
        self.root().connection.is_closed()
    }

    /// True if the browser was disconnected because it had stopped answering.
    pub fn has_frozen(&self) -> bool {
        self.has_frozen.load(Ordering::Relaxed)
    }

    /// Disconnects a frozen browser. A browser that we started is then killed.
    pub(crate) fn give_up(&self) {
        self.has_frozen.store(true, Ordering::Relaxed);
        self.root().connection.close();
    }

    /// Waits until [`is_closed`](Self::is_closed).
    pub async fn closed(&self) {
        self.root().connection.closed().await;
    }

    /// Ends a browser that we started, and waits until it is gone. Any other browser is only disconnected.
    ///
    /// Returns true if the browser exited cleanly, with its profile written.
    pub async fn close(&self) -> bool {
        if self.process.is_some() {
            self.root().post(cdp::CloseBrowser {});
            let _ = tokio::time::timeout(Duration::from_secs(3), self.closed()).await;
        }
        self.root().connection.close();
        self.ended().await.is_none_or(|ending| ending.status.success())
    }

    pub(crate) async fn ended(&self) -> Option<Ending> {
        self.process.as_ref()?.ended().await
    }

    pub(crate) async fn turn_to_trace(&self) -> tokio::sync::OwnedMutexGuard<()> {
        self.tracing.clone().lock_owned().await
    }

    pub(crate) fn root(&self) -> &CdpSession {
        &self.root
    }

    pub(crate) fn command<C: cdp::Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> + use<C> {
        let method = command.method().to_owned();
        let reply = self.root().send(command);
        async move { within(BROWSER_TIMEOUT, &method, reply).await }
    }

    /// Whether the browser shares this process's file system.
    pub fn sees_our_files(&self) -> bool {
        self.staging_folder().is_some()
    }

    /// Where downloads wait for their owner. A browser on another machine has no such place.
    pub(crate) fn staging_folder(&self) -> Option<&Path> {
        self.process.as_ref().map(|process| process.downloads.as_path()).or(self.staging.as_ref().map(TempDir::path))
    }

    /// Waits until the browser process has answered, or the watchdog has disconnected it.
    pub async fn probe(&self) {
        // Any answer will do, and a closed connection shows in `is_closed`.
        let _ = tokio::time::timeout(BROWSER_TIMEOUT * 2, self.root().send(cdp::GetVersion {})).await;
    }
}

//! One browser, started by us or attached to. It routes the events that belong to no single tab.

mod extensions;
mod relay;
#[cfg(test)]
mod tests;
mod worker_events;
mod writes;

use std::{ops::Deref, sync::Arc};

use tempfile::TempDir;

pub use self::relay::RelayLine;
use crate::{
    BrowserLink, Confinement, Endpoint, Error, LaunchOptions, Result,
    cdp::{self, Connection, Event},
    download::Downloads,
    error::within,
    launch::Process,
    link::{BROWSER_TIMEOUT, watch},
    ownership::Targets,
    tab::Attached,
};

/// A cheap handle to a running browser. It dereferences to its [`BrowserLink`].
#[derive(Clone)]
pub struct Browser {
    pub(crate) targets: Arc<Targets>,
    pub(crate) downloads: Arc<Downloads>,
}

impl Deref for Browser {
    type Target = BrowserLink;

    fn deref(&self) -> &BrowserLink {
        &self.targets.link
    }
}

impl Browser {
    /// Starts a browser. It exits when [`close`](BrowserLink::close) is called or this process dies.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let (process, connection) = Process::start(options).await?;
        let browser = Self::new(&connection, Some(process), None);
        let start = async {
            browser.watch_targets().await?;
            if options.confinement == Confinement::Writes {
                browser.root().send(cdp::EnableFetch::default()).await?;
            }
            browser.load_extensions(options).await
        };
        let Err(error) = within(options.timeout, "launching the browser", start).await else {
            tokio::spawn(watch(browser.targets.link.clone()));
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
    async fn attach(connection: &Connection, is_local: bool) -> Result<Self> {
        let staging = is_local.then(|| tempfile::Builder::new().prefix("forge-downloads-").tempdir().ok()).flatten();
        let browser = Self::new(connection, None, staging);
        within(BROWSER_TIMEOUT, "attaching to the browser", browser.watch_targets())
            .await
            .inspect_err(|_| connection.close())?;
        tokio::spawn(watch(browser.targets.link.clone()));
        Ok(browser)
    }

    fn new(connection: &Connection, process: Option<Process>, staging: Option<TempDir>) -> Self {
        let link = Arc::new(BrowserLink::new(connection, process, staging));
        let browser = Self { targets: Arc::new(Targets::new(link)), downloads: Arc::default() };
        let listener = browser.clone();
        browser.root().listen(move |_, event| listener.on_event(event));
        let watcher = browser.clone();
        tokio::spawn(async move {
            watcher.closed().await;
            watcher.targets.disconnect();
            watcher.downloads.abandon();
        });
        browser
    }

    fn on_event(&self, event: &Event) {
        match event {
            Event::AttachedToTarget(event) => {
                let session = self.root().connection.session(&event.session_id);
                let target = Attached { session, info: event.target_info.clone() };
                if target.info.kind.ends_with("_worker") {
                    self.on_worker(target);
                } else {
                    self.targets.on_attached(target);
                }
            }
            Event::DetachedFromTarget(event) => {
                self.targets.on_detached(&self.root().connection.session(&event.session_id))
            }
            Event::DownloadWillBegin(event) => {
                if let Some((page, _)) = self.targets.find_page(|page| page.has_frame(&event.frame_id)) {
                    page.on_download(self.downloads.begin(page.context(), event));
                }
            }
            Event::RequestPaused(event) => self.on_paused(event),
            Event::DownloadProgress(event) => self.downloads.progress(event),
            _ => {}
        }
    }
}

//! Browsers on other machines: from a Selenium Grid, or from a list of CDP endpoints.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{Browser, Endpoint, GridSession, LaunchOptions, Trust};
use forge_primitives::random_id;
use futures_util::future::join_all;

use crate::{
    Error,
    config::Remote,
    error::Result,
    fs::{Format, format::set_aside_if_damaged, json_files, off_thread},
};

/// How long the record of a Grid session is kept. By then the session has timed out, or the Grid is gone.
const RECORD_LIFE: Duration = Duration::from_secs(86_400);

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct RemoteSource {
    pub remote: Remote,
    /// What a Grid is asked to start.
    pub launch: LaunchOptions,
    pub connect_timeout: Duration,
    pub trust: Trust,
}

/// A browser on another machine.
pub(crate) struct RemoteBrowser {
    /// The origin that it is reached at.
    pub address: String,
    record: Option<GridRecord>,
}

/// A WebDriver session and the file that records it, so that the next daemon can delete the session if this one dies.
struct GridRecord {
    path: PathBuf,
    session: GridSession,
}

impl RemoteSource {
    /// Gets a browser for the host with this number. Records go in the folder `grid_folder`.
    pub(super) async fn acquire(&self, number: usize, grid_folder: &Path) -> Result<(Browser, RemoteBrowser)> {
        let Remote { grid, capabilities, headers, .. } = &self.remote;
        let Some(hub) = grid else { return self.connect_in_turn(number).await };
        let hub = Endpoint::at(hub, headers.clone(), &self.trust, self.launch.timeout)?;
        let (session, mut endpoint) = GridSession::create(&hub, capabilities, &self.launch).await?;
        endpoint.timeout = self.connect_timeout;
        let path = grid_folder.join(random_id()).with_extension("json");
        let record = GridRecord { path: path.clone(), session: session.clone() };
        let stored = session.clone();
        let remote = RemoteBrowser { address: endpoint.origin(), record: Some(record) };
        if let Err(error) = off_thread(move || Format::GRID_SESSION.write(&path, &stored)).await {
            tracing::warn!(%error, "if this daemon dies, a Grid session will stay until it times out");
        }
        match Browser::connect_remote(&endpoint).await {
            Ok(browser) => {
                tokio::spawn(session.keep_alive(browser.clone()));
                Ok((browser, remote))
            }
            Err(error) => {
                remote.release().await;
                Err(error.into())
            }
        }
    }

    /// Each host starts at another endpoint, and goes on to the next if that fails.
    async fn connect_in_turn(&self, number: usize) -> Result<(Browser, RemoteBrowser)> {
        let endpoints = &self.remote.endpoints;
        let mut failures = Vec::new();
        for listed in endpoints.iter().cycle().skip(number).take(endpoints.len()) {
            let endpoint =
                Endpoint::at(listed.url(), listed.headers(&self.remote.headers), &self.trust, self.connect_timeout)?;
            match Browser::connect_remote(&endpoint).await {
                Ok(browser) => return Ok((browser, RemoteBrowser { address: endpoint.origin(), record: None })),
                Err(error) => failures.push(format!("{}: {error}", endpoint.origin())),
            }
        }
        Err(Error::Refused(format!("No remote endpoint gave a browser.\n{}", failures.join("\n"))))
    }
}

impl RemoteBrowser {
    pub(super) async fn release(&self) {
        if let Some(record) = &self.record {
            record.delete().await;
        }
    }
}

impl GridRecord {
    async fn delete(&self) {
        let age = || self.path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if self.session.delete().await || age().is_some_and(|age| age > RECORD_LIFE) {
            // If it stays, the next daemon tries again.
            let _ = tokio::fs::remove_file(&self.path).await;
        }
    }
}

/// Deletes the WebDriver sessions that an earlier daemon left. Records that are written from now on are not touched.
pub(super) fn delete_leftovers(grid_folder: &Path) -> impl Future<Output = ()> + use<> {
    let load = |path: PathBuf| {
        let session = set_aside_if_damaged(Format::GRID_SESSION.read(&path)).ok()??;
        Some(GridRecord { path, session })
    };
    let left: Vec<_> = json_files(grid_folder).filter_map(load).collect();
    async move {
        join_all(left.iter().map(GridRecord::delete)).await;
    }
}

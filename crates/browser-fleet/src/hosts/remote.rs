//! Browsers on other machines: from a Selenium Grid, or from a list of CDP endpoints.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{Browser, Endpoint, GridSession, LaunchOptions, Trust};
use forge_primitives::random_id;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    config::Remote,
    error::Result,
    fs::off_thread,
    store::{self, FORMAT_VERSION},
    write_private,
};

/// By then the Grid has timed the session out, or is gone itself.
const TICKET_LIFE: Duration = Duration::from_secs(86_400);

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct RemoteSource {
    pub remote: Remote,
    /// What a Grid is asked to start.
    pub launch: LaunchOptions,
    pub connect_timeout: Duration,
    pub trust: Trust,
}

/// A browser on another machine.
pub(crate) struct Rental {
    /// The origin that it is reached at.
    pub address: String,
    ticket: Option<(PathBuf, Ticket)>,
}

/// The file that stands for a WebDriver session until that is deleted, so that the next daemon can do it if this one dies.
#[derive(Deserialize, Serialize)]
struct Ticket {
    version: u64,
    #[serde(flatten)]
    session: GridSession,
}

impl RemoteSource {
    /// Gets a browser for the host with this number. Tickets go in the folder `tickets`.
    pub(super) async fn rent(&self, number: usize, tickets: &Path) -> Result<(Browser, Rental)> {
        let Remote { grid, capabilities, headers, .. } = &self.remote;
        let Some(hub) = grid else { return self.connect_in_turn(number).await };
        let hub = Endpoint::at(hub, headers.clone(), &self.trust, self.launch.timeout)?;
        let (session, mut endpoint) = GridSession::create(&hub, capabilities, &self.launch).await?;
        endpoint.timeout = self.connect_timeout;
        let path = tickets.join(random_id()).with_extension("json");
        let ticket = Ticket { version: FORMAT_VERSION, session: session.clone() };
        let bytes = serde_json::to_vec(&ticket).expect("a ticket serializes");
        let rental = Rental { address: endpoint.origin(), ticket: Some((path.clone(), ticket)) };
        if let Err(error) = off_thread(move || write_private(&path, &bytes)).await {
            tracing::warn!(%error, "if this daemon dies, a Grid session will stay until it times out");
        }
        match Browser::connect_remote(&endpoint).await {
            Ok(browser) => {
                tokio::spawn(session.keep_alive(browser.clone()));
                Ok((browser, rental))
            }
            Err(error) => {
                rental.give_back().await;
                Err(error.into())
            }
        }
    }

    /// Each host starts at another endpoint, and goes on to the next if that fails.
    async fn connect_in_turn(&self, number: usize) -> Result<(Browser, Rental)> {
        let (endpoints, mut failures) = (&self.remote.endpoints, Vec::new());
        for listed in endpoints.iter().cycle().skip(number).take(endpoints.len()) {
            let endpoint =
                Endpoint::at(listed.url(), listed.headers(&self.remote.headers), &self.trust, self.connect_timeout)?;
            match Browser::connect_remote(&endpoint).await {
                Ok(browser) => return Ok((browser, Rental { address: endpoint.origin(), ticket: None })),
                Err(error) => failures.push(format!("{}: {error}", endpoint.origin())),
            }
        }
        Err(Error::Refused(format!("No remote endpoint gave a browser.\n{}", failures.join("\n"))))
    }
}

impl Rental {
    pub(super) async fn give_back(&self) {
        if let Some((path, ticket)) = &self.ticket {
            ticket.redeem(path).await;
        }
    }
}

impl Ticket {
    async fn redeem(&self, path: &Path) {
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if self.session.delete().await || age().is_some_and(|age| age > TICKET_LIFE) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Deletes the WebDriver sessions that an earlier daemon left. Tickets that are written from now on are not touched.
pub(super) fn redeem_leftovers(tickets: &Path) -> impl Future<Output = ()> + use<> {
    let left: Vec<(PathBuf, Ticket)> = store::json_files(tickets)
        .filter_map(|path| store::load(&path, "/version").ok().flatten().map(|ticket| (path, ticket)))
        .collect();
    async move {
        join_all(left.iter().map(|(path, ticket)| ticket.redeem(path))).await;
    }
}

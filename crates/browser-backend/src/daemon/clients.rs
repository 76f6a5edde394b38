//! Which clients a fleet has, and the end of the sessions that last only as long as their client.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use browser_fleet::Fleet;
use parking_lot::Mutex;

use super::lease::{self, Presence};
use crate::home::Home;

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
/// A process that ends may close its socket a moment before it lets go of its lease.
const EXIT_LIMIT: Duration = Duration::from_secs(1);
const EXIT_POLL: Duration = Duration::from_millis(5);
/// How long after its last call the sessions of a client are kept that has neither a connection nor a lease.
const UNKNOWN_LIMIT: Duration = Duration::from_secs(24 * 3600);

/// A cheap handle to the clients of one fleet.
#[derive(Clone)]
pub struct Clients {
    home: Home,
    fleet: Fleet,
    /// The number of open connections, by client id.
    connected: Arc<Mutex<HashMap<String, usize>>>,
}

impl Clients {
    pub fn new(home: Home, fleet: Fleet) -> Self {
        Self { home, fleet, connected: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.connected.lock().len()
    }

    pub fn connect(&self, id: &str) {
        *self.connected.lock().entry(id.to_owned()).or_default() += 1;
    }

    /// Ends the client's sessions, unless it lives on and has only given up this connection.
    pub async fn disconnect(&self, id: &str) {
        let started = Instant::now();
        let mut presence = lease::presence(&self.home, id);
        while presence == Presence::Alive && started.elapsed() < EXIT_LIMIT {
            tokio::time::sleep(EXIT_POLL).await;
            presence = lease::presence(&self.home, id);
        }
        let was_last = self.connected.lock().get(id) == Some(&1);
        if presence == Presence::Gone || presence == Presence::Unknown && was_last {
            self.release(id).await;
        }
        self.connected.lock().retain(|known, connections| {
            *connections -= usize::from(known == id);
            *connections > 0
        });
    }

    /// Ends the sessions of the clients that have gone while they had no connection, as after a restart of the daemon.
    pub async fn sweep(&self) {
        let silences = self.fleet.clients();
        let ids: BTreeSet<String> = lease::holders(&self.home).chain(silences.keys().cloned()).collect();
        for id in ids {
            if self.connected.lock().contains_key(&id) {
                continue;
            }
            let has_gone = match lease::presence(&self.home, &id) {
                Presence::Alive => false,
                Presence::Gone => true,
                Presence::Unknown => silences.get(&id).is_some_and(|silence| *silence > UNKNOWN_LIMIT),
            };
            if has_gone {
                self.release(&id).await;
            }
        }
    }

    /// Sweeps until the future is dropped.
    pub async fn keep_sweeping(self) {
        loop {
            self.sweep().await;
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }

    async fn release(&self, id: &str) {
        self.fleet.release_client(id).await;
        lease::remove(&self.home, id);
    }
}

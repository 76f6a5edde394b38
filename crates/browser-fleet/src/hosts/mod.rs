//! Browsers: one per profile, and pools for isolated sessions, here or remote. They start on first use and stop when idle.

mod host;
mod options;
mod profile;
pub(crate) mod relay;
mod remote;
mod spare;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt,
    future::{join, join_all},
};
use parking_lot::Mutex;
pub(crate) use profile::{FILE_NAME as PROFILE_STATE_FILE, ProfileKeeper};
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;

pub use self::options::{context_options, executable, launch_options};
use self::relay::Relay;
pub(crate) use self::{
    host::{Host, Source},
    options::endpoint_at,
};
use crate::{error::Result, vault::Vault};

/// An empty host waits this long for another session. A profile or an attached browser is let go
/// sooner, since other programs may want it, and a remote one almost at once, since it may be paid for.
const POOL_LINGER: Duration = Duration::from_secs(60);
const PROFILE_LINGER: Duration = Duration::from_secs(10);
const REMOTE_LINGER: Duration = Duration::from_millis(500);

#[derive(Clone, Eq, Hash, PartialEq)]
enum Key {
    Profile(PathBuf),
    Other(Source, usize),
}

pub(crate) struct Hosts {
    pub relay: Relay,
    /// The folder for the temporary files of browsers and Node processes.
    pub scratch: PathBuf,
    vault: Vault,
    slots: Mutex<HashMap<Key, Arc<HostSlot>>>,
    grid_folder: PathBuf,
    /// Ends when the Grid sessions and temporary folders of an earlier daemon have been deleted.
    leftovers: Mutex<Option<JoinHandle<()>>>,
}

/// One host's entry in the fleet, which outlasts the browsers that it launches and loses.
#[derive(Default)]
pub(crate) struct HostSlot {
    /// Held while a browser starts or stops here.
    gate: tokio::sync::Mutex<()>,
    state: Mutex<SlotState>,
}

#[derive(Default)]
struct SlotState {
    host: Option<Arc<Host>>,
    members: Vec<Member>,
    empty_since: Option<Instant>,
    /// Tabs of an attached browser that sessions had when the connection broke, and will come back for.
    reserved_tabs: HashSet<String>,
}

/// A session on a host.
#[derive(Clone, PartialEq)]
pub(crate) struct Member {
    pub id: String,
    pub label: String,
}

/// A session's hold on its host.
pub(crate) struct Lease {
    pub slot: Arc<HostSlot>,
    member: Member,
}

/// A host, as `status` shows it.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct HostStatus {
    pub pid: Option<u32>,
    pub profile: Option<PathBuf>,
    /// The executable, or the address of an attached or remote browser.
    pub browser: String,
    pub remote: bool,
    /// The memory of the host's processes, if we started them and it was measured.
    pub memory_bytes: Option<u64>,
    /// The calls that wait in all of the host's sessions.
    pub queued_calls: usize,
    pub headless: bool,
    /// The ids of its unpacked extensions.
    pub extensions: Vec<String>,
    pub sessions: Vec<String>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.slot.state.lock();
        if let Some(index) = state.members.iter().position(|member| *member == self.member) {
            state.members.remove(index);
        }
        state.empty_since = state.members.is_empty().then(Instant::now);
    }
}

fn key(source: &Source, index: usize) -> Key {
    source.profile().map_or_else(|| Key::Other(source.clone(), index), |folder| Key::Profile(folder.to_owned()))
}

impl Hosts {
    /// Grid sessions are noted in the folder `grid_folder`. Those that are there already get deleted, as does all in `scratch`.
    pub fn new(grid_folder: PathBuf, scratch: PathBuf, vault: Vault) -> Self {
        crate::fs::clear_unfinished(&grid_folder);
        let clearing = join(remote::delete_leftovers(&grid_folder), browser_driver::clear_scratch(&scratch));
        let leftovers = Mutex::new(Some(tokio::spawn(clearing.map(drop))));
        Self { relay: Relay::default(), scratch, vault, slots: Mutex::default(), grid_folder, leftovers }
    }

    /// Puts `member` on a host from this source, starting one if need be. What the caller should know goes in `notes`.
    pub async fn join(&self, source: &Source, member: Member, notes: &mut Vec<String>) -> Result<(Lease, Arc<Host>)> {
        let (lease, number) = self.reserve(source, member);
        let gate = lease.slot.gate.lock().await;
        let others: Vec<String> =
            lease.slot.members().into_iter().filter(|other| *other != lease.member).map(|other| other.label).collect();
        let host = match lease.slot.host().filter(|host| !host.browser.is_closed()) {
            Some(host) if host.suits(source) => host,
            Some(host) if !others.is_empty() => {
                notes.push(host.admit(source, &others.join(", "))?);
                host
            }
            _ => {
                lease.slot.stop_host().await;
                let host = Arc::new(Host::start(source, number, &self.grid_folder, &self.vault, notes).await?);
                lease.slot.state.lock().host = Some(host.clone());
                host
            }
        };
        drop(gate);
        Ok((lease, host))
    }

    fn reserve(&self, source: &Source, member: Member) -> (Lease, usize) {
        let mut slots = self.slots.lock();
        let has_room = |number: &usize| {
            slots.get(&key(source, *number)).is_none_or(|slot| slot.state.lock().members.len() < source.capacity())
        };
        let number = (0..).find(has_room).expect("an unused key has room");
        let slot = slots.entry(key(source, number)).or_default().clone();
        let mut state = slot.state.lock();
        state.members.push(member.clone());
        state.empty_since = None;
        drop(state);
        (Lease { slot, member }, number)
    }

    /// The slot that a session from this source would go to first.
    pub fn find(&self, source: &Source) -> Option<Arc<HostSlot>> {
        self.slots.lock().get(&key(source, 0)).cloned()
    }

    pub fn of_profile(&self, profile: PathBuf) -> Option<Arc<HostSlot>> {
        self.slots.lock().get(&Key::Profile(profile)).cloned()
    }

    fn slots(&self) -> Vec<(Key, Arc<HostSlot>)> {
        self.slots.lock().iter().map(|(key, slot)| (key.clone(), slot.clone())).collect()
    }

    /// Stops the hosts that have been empty for long enough.
    pub async fn stop_idle(&self) {
        join_all(self.slots().into_iter().map(async |(key, slot)| {
            let linger = match key {
                Key::Other(Source::Launch(_), _) => POOL_LINGER,
                Key::Other(Source::Remote(_), _) => REMOTE_LINGER,
                _ => PROFILE_LINGER,
            };
            if slot.state.lock().empty_since.is_some_and(|since| since.elapsed() > linger) && slot.stop_if_empty().await
            {
                self.slots.lock().retain(|_, other| {
                    !Arc::ptr_eq(other, &slot) || !other.members().is_empty() || other.host().is_some()
                });
            }
        }))
        .await;
    }

    pub fn refill_spares(&self) {
        for host in self.slots().iter().filter_map(|(_, slot)| slot.host()).filter(|host| host.spare.is_wanted()) {
            tokio::spawn(async move { host.spare.refill(&host.browser).await });
        }
    }

    pub async fn stop_all(&self) {
        join_all(self.slots().iter().map(|(_, slot)| slot.stop())).await;
        let leftovers = self.leftovers.lock().take();
        join_all(leftovers).await;
        // A killed browser's helpers may have written into its folder as that was deleted, or outlasted our wait.
        browser_driver::clear_scratch(&self.scratch).await;
    }

    pub fn is_empty(&self) -> bool {
        self.slots.lock().is_empty()
    }

    /// `queued` gives the number of calls that wait for a session, by its id.
    pub fn status(&self, queued: impl Fn(&str) -> usize) -> Vec<HostStatus> {
        let status = |(_, slot): (Key, Arc<HostSlot>)| {
            let host = slot.host().filter(|host| !host.browser.is_closed())?;
            let members = slot.members();
            Some(HostStatus {
                pid: host.browser.pid(),
                profile: host.source.profile().map(Into::into),
                browser: host.describe(),
                remote: host.is_remote(),
                memory_bytes: None,
                queued_calls: members.iter().map(|member| queued(&member.id)).sum(),
                headless: host.source.launch().is_some_and(|options| options.headless),
                extensions: host.extensions(),
                sessions: members.into_iter().map(|member| member.label).collect(),
            })
        };
        let mut hosts = Vec::from_iter(self.slots().into_iter().filter_map(status));
        hosts.sort_by_key(|host| (host.pid, host.browser.clone()));
        hosts
    }
}

impl HostSlot {
    pub fn members(&self) -> Vec<Member> {
        self.state.lock().members.clone()
    }

    pub fn host(&self) -> Option<Arc<Host>> {
        self.state.lock().host.clone()
    }

    /// Keeps these tabs from being borrowed by anyone who does not ask for them by id.
    pub fn reserve_tabs(&self, ids: impl IntoIterator<Item = String>) {
        self.state.lock().reserved_tabs.extend(ids);
    }

    pub fn is_reserved(&self, tab: &str) -> bool {
        self.state.lock().reserved_tabs.contains(tab)
    }

    pub async fn stop(&self) {
        let _gate = self.gate.lock().await;
        self.stop_host().await;
    }

    /// Tells whether it was empty.
    pub async fn stop_if_empty(&self) -> bool {
        let _gate = self.gate.lock().await;
        let empty = self.members().is_empty();
        if empty {
            self.stop_host().await;
        }
        empty
    }

    async fn stop_host(&self) {
        let Some(host) = self.state.lock().host.take() else { return };
        if host.is_remote() && host.browser.is_closed() {
            // A Grid is slow to answer for a node that has died, and a session may be waiting for its next one.
            tokio::spawn(async move { host.stop().await });
        } else {
            host.stop().await;
        }
    }
}

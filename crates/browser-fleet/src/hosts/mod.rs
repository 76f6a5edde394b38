//! Browser processes: one per profile, and a pool for isolated sessions. They start on first use and stop when idle.

mod host;
mod profile;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use parking_lot::Mutex;
pub(crate) use profile::{FILE_NAME as PROFILE_STATE_FILE, ProfileKeeper};
use serde::{Deserialize, Serialize};

pub(crate) use self::host::{Host, Source};
use crate::error::Result;

/// Isolated sessions share a process up to this number, which bounds what one crash interrupts.
const SESSIONS_PER_POOL_HOST: usize = 32;
/// An empty host waits this long for another session. A profile or an attached browser is let go
/// sooner, since other programs may want it.
const POOL_LINGER: Duration = Duration::from_secs(60);
const PROFILE_LINGER: Duration = Duration::from_secs(10);

#[derive(Clone, Eq, Hash, PartialEq)]
enum Key {
    Profile(PathBuf),
    Other(Source, usize),
}

#[derive(Default)]
pub(crate) struct Hosts(Mutex<HashMap<Key, Arc<Berth>>>);

/// The place of one host, which outlasts the browsers that come and go in it.
#[derive(Default)]
pub(crate) struct Berth {
    /// Held while a browser starts or stops here.
    gate: tokio::sync::Mutex<()>,
    state: Mutex<BerthState>,
}

#[derive(Default)]
struct BerthState {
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
    pub berth: Arc<Berth>,
    member: Member,
}

/// A host, as `status` shows it.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct HostStatus {
    pub pid: Option<u32>,
    pub profile: Option<PathBuf>,
    /// The executable, or the address of an attached browser.
    pub browser: String,
    pub headless: bool,
    /// The ids of its unpacked extensions.
    #[serde(default)]
    pub extensions: Vec<String>,
    pub sessions: Vec<String>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.berth.state.lock();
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
    /// Puts `member` on a host from this source, starting one if need be. What the caller should know goes in `notes`.
    pub async fn join(&self, source: &Source, member: Member, notes: &mut Vec<String>) -> Result<(Lease, Arc<Host>)> {
        let lease = self.reserve(source, member);
        let gate = lease.berth.gate.lock().await;
        let others: Vec<String> =
            lease.berth.members().into_iter().filter(|other| *other != lease.member).map(|other| other.label).collect();
        let host = match lease.berth.host().filter(|host| !host.browser.is_closed()) {
            Some(host) if host.suits(source) => host,
            Some(host) if !others.is_empty() => {
                notes.push(host.admit(source, &others.join(", "))?);
                host
            }
            _ => {
                lease.berth.stop_host().await;
                let host = Arc::new(Host::start(source, notes).await?);
                lease.berth.state.lock().host = Some(host.clone());
                host
            }
        };
        drop(gate);
        Ok((lease, host))
    }

    fn reserve(&self, source: &Source, member: Member) -> Lease {
        let mut berths = self.0.lock();
        let has_room = |key: &Key| {
            !matches!(key, Key::Other(Source::Launch(_), _))
                || berths.get(key).is_none_or(|berth| berth.members().len() < SESSIONS_PER_POOL_HOST)
        };
        let key = (0..).map(|index| key(source, index)).find(has_room).expect("an unused key has room");
        let berth = berths.entry(key).or_default().clone();
        let mut state = berth.state.lock();
        state.members.push(member.clone());
        state.empty_since = None;
        drop(state);
        Lease { berth, member }
    }

    /// The berth that a session from this source would go to first.
    pub fn find(&self, source: &Source) -> Option<Arc<Berth>> {
        self.0.lock().get(&key(source, 0)).cloned()
    }

    pub fn of_profile(&self, profile: PathBuf) -> Option<Arc<Berth>> {
        self.0.lock().get(&Key::Profile(profile)).cloned()
    }

    fn berths(&self) -> Vec<(Key, Arc<Berth>)> {
        self.0.lock().iter().map(|(key, berth)| (key.clone(), berth.clone())).collect()
    }

    /// Stops the hosts that have been empty for long enough.
    pub async fn stop_idle(&self) {
        for (key, berth) in self.berths() {
            let linger = if matches!(key, Key::Other(Source::Launch(_), _)) { POOL_LINGER } else { PROFILE_LINGER };
            if berth.state.lock().empty_since.is_some_and(|since| since.elapsed() > linger)
                && berth.stop_if_empty().await
            {
                self.0.lock().retain(|_, other| {
                    !Arc::ptr_eq(other, &berth) || !other.members().is_empty() || other.host().is_some()
                });
            }
        }
    }

    pub async fn stop_all(&self) {
        join_all(self.berths().iter().map(|(_, berth)| berth.stop())).await;
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn status(&self) -> Vec<HostStatus> {
        let status = |(_, berth): (Key, Arc<Berth>)| {
            let host = berth.host().filter(|host| !host.browser.is_closed())?;
            Some(HostStatus {
                pid: host.browser.pid(),
                profile: host.source.profile().map(Into::into),
                browser: host.source.describe(),
                headless: host.source.launch().is_some_and(|options| options.headless),
                extensions: host.extensions(),
                sessions: berth.members().into_iter().map(|member| member.label).collect(),
            })
        };
        self.berths().into_iter().filter_map(status).collect()
    }
}

impl Berth {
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
        host.stop().await;
    }
}

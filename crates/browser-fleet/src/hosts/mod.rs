//! Browser processes: one per profile, and a pool for isolated sessions. They start on first use and stop when idle.

mod profile;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use browser_driver::{Browser, LaunchOptions};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::profile::ProfileKeeper;
use crate::{Error, error::Result};

/// Isolated sessions share a process up to this number, which bounds what one crash interrupts.
const SESSIONS_PER_POOL_HOST: usize = 32;
/// An empty host waits this long for another session. A profile is let go sooner, since other programs may want it.
const POOL_LINGER: Duration = Duration::from_secs(60);
const PROFILE_LINGER: Duration = Duration::from_secs(10);

#[derive(Clone, Eq, Hash, PartialEq)]
enum Key {
    Profile(PathBuf),
    Pool(Box<LaunchOptions>, usize),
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
}

/// A session on a host.
#[derive(Clone, PartialEq)]
pub(crate) struct Member {
    pub id: String,
    pub label: String,
}

/// One running browser.
pub(crate) struct Host {
    pub browser: Browser,
    pub options: LaunchOptions,
    pub profile: Option<ProfileKeeper>,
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
    pub executable: PathBuf,
    pub headless: bool,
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

fn key(options: &LaunchOptions, index: usize) -> Key {
    options.user_data_dir.clone().map_or_else(|| Key::Pool(Box::new(options.clone()), index), Key::Profile)
}

impl Hosts {
    /// Puts `member` on a host with these options, starting one if need be. What the caller should know goes in `notes`.
    pub async fn join(
        &self,
        options: &LaunchOptions,
        member: Member,
        notes: &mut Vec<String>,
    ) -> Result<(Lease, Arc<Host>)> {
        let lease = self.reserve(options, member);
        let gate = lease.berth.gate.lock().await;
        let others: Vec<String> =
            lease.berth.members().into_iter().filter(|other| *other != lease.member).map(|other| other.label).collect();
        let host = match lease.berth.host().filter(|host| !host.browser.is_closed()) {
            Some(host) if host.suits(options) => host,
            Some(host) if !others.is_empty() => {
                notes.push(host.admit(options, &others.join(", "))?);
                host
            }
            _ => {
                lease.berth.stop_host().await;
                let host = Arc::new(Host::start(options, notes).await?);
                lease.berth.state.lock().host = Some(host.clone());
                host
            }
        };
        drop(gate);
        Ok((lease, host))
    }

    fn reserve(&self, options: &LaunchOptions, member: Member) -> Lease {
        let mut berths = self.0.lock();
        let has_room = |key: &Key| {
            matches!(key, Key::Profile(_))
                || berths.get(key).is_none_or(|berth| berth.members().len() < SESSIONS_PER_POOL_HOST)
        };
        let key = (0..).map(|index| key(options, index)).find(has_room).expect("an unused key has room");
        let berth = berths.entry(key).or_default().clone();
        let mut state = berth.state.lock();
        state.members.push(member.clone());
        state.empty_since = None;
        drop(state);
        Lease { berth, member }
    }

    /// The berth that a session with these options would go to first.
    pub fn find(&self, options: &LaunchOptions) -> Option<Arc<Berth>> {
        self.0.lock().get(&key(options, 0)).cloned()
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
            let linger = if matches!(key, Key::Profile(_)) { PROFILE_LINGER } else { POOL_LINGER };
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
                profile: host.options.user_data_dir.clone(),
                executable: host.options.executable.clone(),
                headless: host.options.headless,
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
        match &host.profile {
            Some(profile) => profile.close_browser(&host.browser).await,
            None => drop(host.browser.close().await),
        }
    }
}

impl Host {
    async fn start(options: &LaunchOptions, notes: &mut Vec<String>) -> Result<Self> {
        if !options.headless
            && cfg!(target_os = "linux")
            && !["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| options.env.contains_key(*name))
        {
            return Err(Error::refused(
                "A browser with a window needs a display, and none is set. Use --headless, or set DISPLAY.",
            ));
        }
        let browser = Browser::launch(options).await?;
        let profile = match &options.user_data_dir {
            Some(folder) => match ProfileKeeper::restore(folder, &browser, notes).await {
                Ok(keeper) => Some(keeper),
                Err(error) => {
                    browser.close().await;
                    return Err(error);
                }
            },
            None => None,
        };
        tracing::info!(pid = browser.pid(), profile = ?options.user_data_dir, "host started");
        Ok(Self { browser, options: options.clone(), profile })
    }

    /// A headless caller may join a headed host.
    fn suits(&self, wanted: &LaunchOptions) -> bool {
        let running = &self.options;
        (wanted.headless || !running.headless)
            && (&wanted.executable, &wanted.args, &wanted.proxy, wanted.sandbox)
                == (&running.executable, &running.args, &running.proxy, running.sandbox)
    }

    /// Lets a caller join a host that differs from what it asked for, with a note, unless the difference matters.
    fn admit(&self, wanted: &LaunchOptions, others: &str) -> Result<String> {
        let difference = match () {
            () if !wanted.headless && self.options.headless => "without a window",
            () if wanted.proxy != self.options.proxy => "with another proxy",
            () => {
                return Ok(format!(
                    "This profile's browser was already running for {others}, so its executable and launch options are theirs."
                ));
            }
        };
        Err(Error::Refused(format!(
            "This profile's browser is running {difference}, and is in use by {others}. Use another --profile or --isolated, or have a lead call browser_end_host."
        )))
    }
}

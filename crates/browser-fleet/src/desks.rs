//! Desks: room for live sessions. When all are taken, the session that has been idle longest makes way.

use std::{
    sync::{Arc, LazyLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::{Error, Fleet, caller::Caller, error::Result, session::Session};

const WAIT_LIMIT: Duration = Duration::from_secs(45);
/// A dialog or download ends without telling us.
const RECHECK: Duration = Duration::from_secs(1);
/// A session on an ordinary site takes about 150 MiB, and half of the machine is left to everything else.
const MEMORY_PER_DESK_MIB: usize = 300;

static DEFAULT_DESKS: LazyLock<usize> = LazyLock::new(|| {
    let total_kib = || std::fs::read_to_string("/proc/meminfo").ok()?.split_whitespace().nth(1)?.parse::<usize>().ok();
    let limit_kib =
        || Some(std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok()?.trim().parse::<usize>().ok()? / 1024);
    total_kib().into_iter().chain(limit_kib()).min().map_or(16, |kib| (kib / 1024 / MEMORY_PER_DESK_MIB).clamp(2, 256))
});

#[derive(Default)]
pub(crate) struct Desks {
    seated: Mutex<Vec<Weak<Session>>>,
    /// Tells waiters that a desk or a session may have become free.
    pub changed: Notify,
}

/// A taken desk. Dropping it frees the desk.
pub(crate) struct Seat {
    desks: Arc<Desks>,
    session: Weak<Session>,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.desks.seated.lock().retain(|other| !other.ptr_eq(&self.session));
        self.desks.changed.notify_waiters();
    }
}

impl Desks {
    /// How many there are in the fleet.
    pub fn count(caller: &Caller) -> usize {
        caller.settings.fleet.desks.unwrap_or(*DEFAULT_DESKS)
    }

    pub fn seated(&self) -> Vec<Arc<Session>> {
        self.seated.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Takes a free desk, or gives the sessions of which one would have to make way.
    fn try_take(self: &Arc<Self>, session: &Arc<Session>, caller: &Caller) -> Result<Seat, Vec<Arc<Session>>> {
        let mut seated = self.seated.lock();
        let all: Vec<_> = seated.iter().filter_map(Weak::upgrade).collect();
        if let Some(limit) = caller.settings.project.desks {
            let ours: Vec<_> =
                all.iter().filter(|other| other.state().record.project == caller.slot.project).cloned().collect();
            if ours.len() >= limit {
                return Err(ours);
            }
        }
        if all.len() >= Self::count(caller) {
            return Err(all);
        }
        seated.push(Arc::downgrade(session));
        Ok(Seat { desks: self.clone(), session: Arc::downgrade(session) })
    }
}

impl Fleet {
    pub(crate) async fn take_desk(&self, session: &Arc<Session>, caller: &Caller) -> Result<Seat> {
        let (deadline, mut reported) = (Instant::now() + WAIT_LIMIT, None::<Instant>);
        let interruption = session.interruption();
        loop {
            let changed = self.desks().changed.notified();
            let mut holders = match self.desks().try_take(session, caller) {
                Ok(seat) => return Ok(seat),
                Err(holders) => holders,
            };
            holders.sort_by_cached_key(|holder| holder.state().record.last_used_at);
            if let Some(idle) = holders.iter().find(|holder| holder.live().is_some() && !holder.is_busy())
                && idle.put_away_if_idle("This session was put away to make room for another").await
            {
                continue;
            }
            let names = holders.iter().map(|holder| holder.label()).collect::<Vec<_>>().join(", ");
            if Instant::now() >= deadline {
                return Err(Error::Refused(format!(
                    "Every desk has been busy for {} s, held by {names}. Try again later, close one of them, or raise `desks` in config.toml.",
                    WAIT_LIMIT.as_secs()
                )));
            }
            if reported.is_none_or(|at| at.elapsed() >= RECHECK) {
                caller.progress.report(format!("Waiting for a desk, held by {names}"));
                reported = Some(Instant::now());
            }
            tokio::select! {
                () = changed => {}
                () = tokio::time::sleep(RECHECK) => {}
                () = interruption.cancelled() => return Err(Error::refused("The session was closed while it waited for a desk.")),
                () = caller.cancelled.cancelled() => return Err(Error::Cancelled),
            }
        }
    }
}

//! Desks: room for live sessions. When all are taken, the session that has been idle longest makes way.

use std::{
    sync::{Arc, LazyLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::{Error, Fleet, caller::Caller, error::Result, session::Session, system};

const WAIT_LIMIT: Duration = Duration::from_secs(45);
/// A dialog or download ends without telling us.
const RECHECK: Duration = Duration::from_secs(1);
/// A session on an ordinary site takes about 150 MiB, and half of the machine is left to everything else.
const MEMORY_PER_DESK_MIB: usize = 300;

static DEFAULT_DESKS: LazyLock<usize> = LazyLock::new(|| {
    system::total_memory().map_or(16, |bytes| ((bytes >> 20) as usize / MEMORY_PER_DESK_MIB).clamp(2, 256))
});

/// Which machine a desk is on.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Place {
    Local,
    Remote,
}

#[derive(Default)]
pub(crate) struct Desks {
    seated: Mutex<Vec<(Weak<Session>, Place)>>,
    /// Tells waiters that a desk or a session may have become free.
    pub changed: Notify,
}

/// A taken desk. Dropping it frees the desk.
pub(crate) struct Seat {
    desks: Arc<Desks>,
    session: Weak<Session>,
    pub place: Place,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.desks.seated.lock().retain(|(other, _)| !other.ptr_eq(&self.session));
        self.desks.changed.notify_waiters();
    }
}

impl Desks {
    /// How many the fleet has in a place.
    pub fn count(caller: &Caller, place: Place) -> usize {
        match place {
            Place::Local => caller.settings.fleet.desks.unwrap_or(*DEFAULT_DESKS),
            Place::Remote => caller.settings.remote.as_ref().map_or(0, |remote| remote.desks.unwrap_or(usize::MAX)),
        }
    }

    pub fn seated(&self) -> Vec<Arc<Session>> {
        self.seated_in(&[Place::Local, Place::Remote])
    }

    pub fn seated_in(&self, places: &[Place]) -> Vec<Arc<Session>> {
        let seated = self.seated.lock();
        seated.iter().filter(|(_, place)| places.contains(place)).filter_map(|(session, _)| session.upgrade()).collect()
    }

    /// Takes a free desk in the first of `places` that has one, or gives the sessions of which one would have to make way.
    fn try_take(
        self: &Arc<Self>,
        session: &Arc<Session>,
        caller: &Caller,
        places: &[Place],
    ) -> Result<Seat, Vec<Arc<Session>>> {
        let mut seated = self.seated.lock();
        if let Some(limit) = caller.settings.project.desks {
            let all = seated.iter().filter_map(|(other, _)| other.upgrade());
            let ours: Vec<_> = all.filter(|other| other.state().record.project == caller.slot.project).collect();
            if ours.len() >= limit {
                return Err(ours);
            }
        }
        let has_room =
            |place: &Place| seated.iter().filter(|(_, at)| at == place).count() < Self::count(caller, *place);
        let Some(place) = places.iter().copied().find(has_room) else {
            drop(seated);
            return Err(self.seated_in(places));
        };
        seated.push((Arc::downgrade(session), place));
        Ok(Seat { desks: self.clone(), session: Arc::downgrade(session), place })
    }
}

impl Fleet {
    pub(crate) async fn take_desk(&self, session: &Arc<Session>, caller: &Caller, places: &[Place]) -> Result<Seat> {
        let (deadline, mut reported) = (Instant::now() + WAIT_LIMIT, None::<Instant>);
        let interruption = session.interruption();
        loop {
            let changed = self.desks().changed.notified();
            let mut holders = match self.desks().try_take(session, caller, places) {
                Ok(seat) => return Ok(seat),
                Err(holders) => holders,
            };
            holders.sort_by_cached_key(|holder| holder.state().record.last_used_at);
            if let Some(idle) = holders.iter().find(|holder| holder.is_open() && !holder.is_busy())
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

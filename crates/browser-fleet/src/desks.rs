//! Desks: room for live sessions, here and on other machines.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::caller::Caller;

/// A session on an ordinary site takes about 150 MiB, and half of the machine is left to everything else.
const MEMORY_PER_DESK_MIB: usize = 300;

static DEFAULT_DESKS: LazyLock<usize> = LazyLock::new(|| {
    forge_system::total_memory().map_or(16, |bytes| ((bytes >> 20) as usize / MEMORY_PER_DESK_MIB).clamp(2, 256))
});

/// Which machine a desk is on.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum DeskLocation {
    Local,
    Remote,
}

impl DeskLocation {
    pub const ALL: &[Self] = &[Self::Local, Self::Remote];
}

#[derive(Default)]
pub(crate) struct Desks {
    taken: Mutex<Vec<Taken>>,
    /// The number of local desks in the settings of the last caller who asked for one.
    last_count: Mutex<Option<usize>>,
    /// Tells waiters that a desk or a session may have become free.
    pub changed: Notify,
}

struct Taken {
    session_id: String,
    project: String,
    place: DeskLocation,
}

/// A taken desk. Dropping it frees the desk.
pub(crate) struct DeskPermit {
    desks: Arc<Desks>,
    session_id: String,
    pub place: DeskLocation,
}

impl Drop for DeskPermit {
    fn drop(&mut self) {
        self.desks.taken.lock().retain(|desk| desk.session_id != self.session_id);
        self.desks.changed.notify_waiters();
    }
}

impl Desks {
    /// How many desks the fleet has in `place`.
    pub fn count(caller: &Caller, place: DeskLocation) -> usize {
        match place {
            DeskLocation::Local => caller.settings.fleet.desks.unwrap_or(*DEFAULT_DESKS),
            DeskLocation::Remote => {
                caller.settings.remote.as_ref().map_or(0, |remote| remote.desks.unwrap_or(usize::MAX))
            }
        }
    }

    /// The number of local desks, for readers who have no settings of their own.
    pub fn last_count(&self) -> Option<usize> {
        *self.last_count.lock()
    }

    /// The ids of the sessions that hold a desk in one of `places`.
    pub fn holders(&self, places: &[DeskLocation]) -> Vec<String> {
        ids(self.taken.lock().iter().filter(|desk| places.contains(&desk.place)))
    }

    /// Takes a free desk in the first of `places` that has one, or returns the sessions that could be evicted for one.
    pub fn try_take(
        self: &Arc<Self>,
        session_id: &str,
        caller: &Caller,
        places: &[DeskLocation],
    ) -> Result<DeskPermit, Vec<String>> {
        *self.last_count.lock() = Some(Self::count(caller, DeskLocation::Local));
        let mut taken = self.taken.lock();
        if let Some(limit) = caller.settings.project.desks {
            let ours = ids(taken.iter().filter(|desk| desk.project == caller.slot.project));
            if ours.len() >= limit {
                return Err(ours);
            }
        }
        let has_room = |place: &DeskLocation| {
            taken.iter().filter(|desk| desk.place == *place).count() < Self::count(caller, *place)
        };
        let Some(place) = places.iter().copied().find(has_room) else {
            return Err(ids(taken.iter().filter(|desk| places.contains(&desk.place))));
        };
        taken.push(Taken { session_id: session_id.to_owned(), project: caller.slot.project.clone(), place });
        Ok(DeskPermit { desks: self.clone(), session_id: session_id.to_owned(), place })
    }
}

fn ids<'a>(desks: impl Iterator<Item = &'a Taken>) -> Vec<String> {
    desks.map(|desk| desk.session_id.clone()).collect()
}

//! The values of the stored secrets that have been typed into pages.
//!
//! A page can go on showing such a value after its secret was removed or replaced, and can show it to a token that was
//! not given the secret. A token's answers are searched only for the values typed in the sessions that it uses:
//! otherwise it could guess any secret piece by piece, from what is hidden.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use forge_primitives::SessionSlot;
use parking_lot::Mutex;

use super::secret::Secret;

/// Beyond this, the value that was typed longest ago is forgotten.
const MAX_VALUES: usize = 1000;
/// How many of the sessions in which a value was last typed are remembered.
const MAX_SESSIONS: usize = 10_000;

/// A cheap handle to the values of one fleet, which are only ever in memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypedSecrets(Arc<Mutex<VecDeque<TypedValue>>>);

#[derive(Debug)]
struct TypedValue {
    secret: Arc<Secret>,
    /// The ids of the sessions whose pages may show the value.
    sessions: VecDeque<String>,
    /// When the value expires, if it is a one-time code.
    expires_at: Option<Instant>,
}

impl TypedValue {
    fn add_session(&mut self, id: &str) {
        if self.sessions.iter().any(|known| known == id) {
            return;
        }
        if self.sessions.len() == MAX_SESSIONS {
            self.sessions.pop_front();
        }
        self.sessions.push_back(id.to_owned());
    }

    fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|time| time <= Instant::now())
    }
}

impl TypedSecrets {
    /// Records that `value`, which is not empty, is being typed in a session.
    pub fn add(&self, name: &str, value: &str, lifetime: Option<Duration>, session_id: &str) {
        let mut values = self.0.lock();
        values.retain(|typed| !typed.has_expired());
        let known = values.iter().position(|typed| typed.secret.name == name && typed.secret.value == value);
        let mut typed = known.and_then(|index| values.remove(index)).unwrap_or_else(|| TypedValue {
            secret: Arc::new(Secret::new(name, value)),
            sessions: VecDeque::new(),
            expires_at: None,
        });
        typed.expires_at = lifetime.map(|lifetime| Instant::now() + lifetime);
        typed.add_session(session_id);
        if values.len() == MAX_VALUES {
            values.pop_front();
        }
        values.push_back(typed);
    }

    /// Records that a session has a copy of the state of another.
    pub fn copy(&self, source_id: &str, copy_id: &str) {
        let mut values = self.0.lock();
        let in_source = values.iter_mut().filter(|typed| typed.sessions.iter().any(|id| id == source_id));
        in_source.for_each(|typed| typed.add_session(copy_id));
    }
}

/// The typed values that are hidden from one call. It includes those typed after the call began.
#[derive(Debug)]
pub(super) struct TypedFilter {
    all: TypedSecrets,
    slot: SessionSlot,
    sessions: Mutex<BTreeSet<String>>,
}

impl TypedFilter {
    pub fn new(all: TypedSecrets, slot: SessionSlot) -> Self {
        Self { all, slot, sessions: Mutex::default() }
    }

    pub fn add_session(&self, id: &str) {
        self.sessions.lock().insert(id.to_owned());
    }

    pub fn secrets(&self) -> Vec<Arc<Secret>> {
        let sessions = self.sessions.lock();
        let is_hidden = |typed: &&TypedValue| {
            self.slot.may_use_secret(&typed.secret.name) || typed.sessions.iter().any(|id| sessions.contains(id))
        };
        let values = self.all.0.lock();
        values.iter().filter(|typed| !typed.has_expired()).filter(is_hidden).map(|typed| typed.secret.clone()).collect()
    }
}

//! Every session that the fleet knows, and how callers name them.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::PathBuf,
    sync::Arc,
};

use forge_primitives::{ProfileMode, SessionRoute};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::{
    Session,
    phase::{Inactive, Lifecycle},
};
use crate::{
    Error,
    activity::Writer,
    caller::{
        Caller,
        reach::{self, DefaultProfile, Profiles},
    },
    error::Result,
    store::{Kind, RELAY, Record, Store},
};

const MAX_SESSIONS: usize = 10_000;
/// What stands for the caller's default session wherever one can be named.
pub(crate) const DEFAULT: &str = "default";
const STATE_FOLDER: &str = "state";
const LISTED_NAMES: usize = 50;
/// The slot name under which the callers of `--shared-browser-context` meet.
const SHARED_SLOT: &str = "shared";

pub(crate) struct Registry {
    folder: PathBuf,
    store: Arc<dyn Store>,
    pub activity: Writer,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_id: HashMap<String, Arc<Session>>,
    by_key: HashMap<Key, Arc<Session>>,
    /// The sessions that are being created. They hold their names, and nobody sees them yet.
    reserved: HashMap<Key, Arc<Session>>,
    /// Why records on disk could not be read. A caller who misses a session is told.
    unreadable: Vec<String>,
    /// A lock for each name that is being looked up.
    lookup_locks: HashMap<Key, Arc<tokio::sync::Mutex<()>>>,
}

#[derive(Clone, Eq, Hash, PartialEq)]
enum Key {
    /// Project, slot and profile: a slot that comes back with another profile has another default session.
    Default(String, String, Option<PathBuf>, Option<String>),
    /// Project and name in lower case, since state files may be on a file system that folds case.
    Named(String, String),
    /// Project, slot and name.
    Instance(String, String, String),
}

fn key_of(record: &Record) -> Key {
    let project = record.project.clone();
    let creator = record.creator.clone();
    match record.kind {
        Kind::Default => Key::Default(
            project,
            creator,
            record.profile.clone().or(record.copied_profile.clone()),
            record.attached.clone(),
        ),
        Kind::Named => Key::Named(project, record.name.to_lowercase()),
        Kind::Instance | Kind::Run => Key::Instance(project, creator, record.name.clone()),
    }
}

/// A name that is held for a session until its files are written. Dropping it frees the name.
pub(super) struct Reservation<'a> {
    registry: &'a Registry,
    key: Key,
    session: Arc<Session>,
}

impl Reservation<'_> {
    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn publish(self) -> Arc<Session> {
        let mut index = self.registry.index.lock();
        index.by_id.insert(self.session.id.clone(), self.session.clone());
        index.by_key.insert(self.key.clone(), self.session.clone());
        drop(index);
        self.session.clone()
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.registry.index.lock().reserved.remove(&self.key);
    }
}

impl Registry {
    /// Reads the records in `folder`, and clears away those that no client can come back to.
    pub(super) fn load(folder: PathBuf, store: Arc<dyn Store>) -> Self {
        let registry = Self { folder, store, activity: Writer::default(), index: Mutex::default() };
        crate::fs::clear_unfinished(&registry.folder);
        crate::fs::clear_unfinished(&registry.folder.join(STATE_FOLDER));
        for path in crate::fs::json_files(&registry.folder) {
            match Record::load(&path) {
                Ok(Some(record)) if is_orphaned(&record) => {
                    record.state_file.iter().chain([&path]).for_each(|file| drop(fs::remove_file(file)));
                }
                Ok(Some(record)) => drop(registry.insert(record, Inactive::Closed)),
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!(%error, "a session record was not loaded");
                    registry.index.lock().unreadable.push(error.to_string());
                }
            }
        }
        registry
    }

    /// Adds a session that has no files to be written first.
    fn insert(&self, record: Record, inactive: Inactive) -> Result<Arc<Session>> {
        Ok(self.reserve_as(record, inactive)?.publish())
    }

    /// Holds the name of a new session, unless it is taken.
    pub(super) fn reserve(&self, record: Record) -> Result<Reservation<'_>> {
        self.reserve_as(record, Inactive::New)
    }

    fn reserve_as(&self, record: Record, inactive: Inactive) -> Result<Reservation<'_>> {
        let mut index = self.index.lock();
        let key = key_of(&record);
        let name = &record.name;
        let is_taken = index.by_key.contains_key(&key) || index.reserved.contains_key(&key);
        if is_taken || record.kind != Kind::Default && name.eq_ignore_ascii_case(DEFAULT) {
            let what = if record.kind == Kind::Instance { "An instance" } else { "A session" };
            return Err(Error::Refused(format!(
                "{what} named \"{name}\" already exists. Use it, or choose another name."
            )));
        }
        if index.by_id.len() >= MAX_SESSIONS {
            return Err(Error::Refused(format!(
                "The fleet keeps at most {MAX_SESSIONS} sessions. Discard some first."
            )));
        }
        let closed_reason = record.live.then(|| "The forge-mcp daemon ended unexpectedly".to_owned());
        let lifecycle = Lifecycle::new(inactive, closed_reason);
        let session = Arc::new(Session::new(record, lifecycle, self.store.clone(), self.activity.clone()));
        index.reserved.insert(key.clone(), session.clone());
        Ok(Reservation { registry: self, key, session })
    }

    pub(super) fn remove(&self, session: &Session) {
        let mut index = self.index.lock();
        if index.by_id.remove(&session.id).is_some() {
            index.by_key.remove(&key_of(&session.record.lock()));
        }
    }

    /// The sessions with these ids, as far as they exist.
    pub fn get_all(&self, ids: &[String]) -> Vec<Arc<Session>> {
        ids.iter().filter_map(|id| self.get(id)).collect()
    }

    pub fn get(&self, id: &str) -> Option<Arc<Session>> {
        self.index.lock().by_id.get(id).cloned()
    }

    /// The sessions whose record passes `wanted`, oldest first.
    pub fn select(&self, wanted: impl Fn(&Record) -> bool) -> Vec<Arc<Session>> {
        let mut sessions: Vec<_> =
            self.index.lock().by_id.values().filter(|session| wanted(&session.record.lock())).cloned().collect();
        sessions.sort_by_cached_key(|session| session.record.lock().created_at);
        sessions
    }

    /// Where a new session of this caller keeps its state.
    pub fn state_file(&self, record: &Record, caller: &Caller) -> PathBuf {
        let is_free = |file: &PathBuf| file.symlink_metadata().is_err() && !self.state_files().contains(file);
        let pool = reach::pool_folder(caller).filter(|_| record.kind == Kind::Named);
        // A file there becomes a session again without its record, and so without its policies.
        let pool = pool.filter(|_| record.policies.is_empty() && record.loan.is_none());
        let pool = pool.filter(|_| forge_system::SYSTEM.is_plain_name(&record.name));
        pool.map(|folder| folder.join(format!("{}.json", record.name))).filter(is_free).unwrap_or_else(|| {
            let folder = caller.settings.fleet.state_dir.clone().unwrap_or_else(|| self.folder.join(STATE_FOLDER));
            folder.join(format!("{}.json", record.id))
        })
    }

    /// The state files that sessions have. No two sessions share one.
    fn state_files(&self) -> HashSet<PathBuf> {
        let index = self.index.lock();
        index
            .by_id
            .values()
            .chain(index.reserved.values())
            .filter_map(|session| session.record.lock().state_file.clone())
            .collect()
    }

    /// The profiles that this caller can name.
    pub fn profiles(&self, caller: &Caller) -> Profiles {
        let owners = self.select(|record| record.owns_profile && record.project == caller.slot.project);
        Profiles::new(caller, owners.iter().filter_map(|session| session.record().profile).collect())
    }

    /// The session that a call is for, if the caller may use its login.
    pub async fn resolve(&self, route: &SessionRoute, caller: &Caller) -> Result<Arc<Session>> {
        let session = self.look_up(route, caller).await?;
        session.record().check_reach(caller)?;
        caller.redactor.cover_session(&session.id);
        Ok(session)
    }

    /// The session that a route names in the caller's project.
    pub async fn look_up(&self, route: &SessionRoute, caller: &Caller) -> Result<Arc<Session>> {
        match route {
            SessionRoute::Session(name) if name != DEFAULT => self.by_name(name, caller).await,
            SessionRoute::Instance(name) if name != DEFAULT => {
                let key = Key::Instance(caller.slot.project.clone(), caller.slot.name.clone(), name.clone());
                let found = self.index.lock().by_key.get(&key).cloned();
                found.ok_or_else(|| self.unknown("instance", name, &self.instances(caller)))
            }
            _ => self.default_of(caller),
        }
    }

    pub fn instances(&self, caller: &Caller) -> Vec<Arc<Session>> {
        self.select(|record| {
            record.kind == Kind::Instance && record.project == caller.slot.project && record.creator == caller.slot.name
        })
    }

    fn default_of(&self, caller: &Caller) -> Result<Arc<Session>> {
        let settings = &caller.settings;
        let browser = &caller.config().browser;
        let mut record = Record::new(Kind::Default, &caller.slot.name, &caller.slot, &settings.client_id);
        record.follow_engine(browser);
        // A token's policy must not come to hold for everybody else.
        if caller.config().shared_browser_context && caller.slot.policy.is_none() {
            record.creator = format!("{SHARED_SLOT}-{:.10}", settings.client_id);
            record.name = record.creator.clone();
            record.ends_with = Some(settings.client_id.clone());
        }
        let mut earlier = None;
        if !browser.isolated {
            let address = browser.remote_endpoint.as_ref().map(ToString::to_string).or(browser.cdp_endpoint.clone());
            record.attached = address.map(|address| hex::encode(Sha256::digest(address)));
            if caller.config().extension {
                record.attached = Some(RELAY.to_owned());
            }
            if record.attached.is_none() {
                let profile = DefaultProfile::of(caller);
                earlier = profile
                    .earlier
                    .map(|folder| Key::Default(record.project.clone(), record.creator.clone(), Some(folder), None));
                record.profile = Some(profile.folder);
            }
            record.profile_mode = ProfileMode::Persistent;
            record.state_file = Some(self.state_file(&record, caller));
        }
        let find = |key: Key| self.index.lock().by_key.get(&key).cloned();
        if let Some(session) = find(key_of(&record)).or_else(|| find(earlier?)) {
            return Ok(session);
        }
        if record.attached.is_some() {
            reach::check_may_attach(caller)?;
        }
        let lost = caller.lost_daemons() > 0 && record.state_file.is_none();
        let session = self.insert(record, Inactive::New)?;
        if lost {
            session.note("The forge-mcp daemon ended, and an --isolated session is kept in its memory only. The login and tabs are gone, and this session starts afresh.".into());
        }
        Ok(session)
    }

    async fn by_name(&self, name: &str, caller: &Caller) -> Result<Arc<Session>> {
        let project = &caller.slot.project;
        let key = Key::Named(project.clone(), name.to_lowercase());
        let find = || {
            let by_id = self.get(name).filter(|session| session.record.lock().project == *project);
            by_id.or_else(|| self.index.lock().by_key.get(&key).cloned())
        };
        // While one call lists the pool's folder, later calls for the same name must not overtake it.
        let _turn = self.lookup_lock(&key).lock_owned().await;
        if find().is_none() {
            self.adopt_pool_states(caller).await?;
        }
        let named = || self.select(|record| record.kind == Kind::Named && record.project == *project);
        find().ok_or_else(|| self.unknown("session", name, &named()))
    }

    fn lookup_lock(&self, key: &Key) -> Arc<tokio::sync::Mutex<()>> {
        let locks = &mut self.index.lock().lookup_locks;
        locks.retain(|_, lock| Arc::strong_count(lock) > 1);
        locks.entry(key.clone()).or_default().clone()
    }

    /// Makes a session of each `<name>.json` in the project's state folder that belongs to no session yet.
    pub async fn adopt_pool_states(&self, caller: &Caller) -> Result<()> {
        if caller.settings.project.state_dir.is_none() {
            return Ok(());
        }
        let states = caller.off_thread(|caller| Ok(reach::pool_states(caller))).await?;
        let taken = self.state_files();
        for (name, path) in states.into_iter().filter(|(_, path)| !taken.contains(path)) {
            let mut record = Record::new(Kind::Named, name.as_str(), &caller.slot, "");
            record.follow_engine(&caller.config().browser);
            // Nobody here created it, so only a lead may discard it.
            record.creator = String::new();
            record.state_file = Some(path);
            // A file whose name another session has is left alone.
            let _ = self.insert(record, Inactive::Closed);
        }
        Ok(())
    }

    fn unknown(&self, what: &str, name: &str, known: &[Arc<Session>]) -> Error {
        let mut names = vec![DEFAULT.to_owned()];
        names.extend(known.iter().rev().take(LISTED_NAMES).map(|session| session.record().name));
        names.extend((known.len() > LISTED_NAMES).then(|| format!("and {} more", known.len() - LISTED_NAMES)));
        let unreadable: String = self
            .index
            .lock()
            .unreadable
            .iter()
            .take(3)
            .map(|why| format!("\nA session could not be loaded: {why}"))
            .collect();
        let name: String = name.chars().take(80).collect();
        Error::Refused(format!("There is no {what} \"{name}\". Known {what}s: {}.{unreadable}", names.join(", ")))
    }
}

/// Whether a stored record's client is known to have gone. For a client with an id, the fleet's owner finds that out.
fn is_orphaned(record: &Record) -> bool {
    record.ends_with.as_deref() == Some("") || record.ends_with_process.is_some()
}

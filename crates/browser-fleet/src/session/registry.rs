//! Every session that the fleet knows, and how callers name them.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use forge_primitives::{ProfileMode, SessionRoute};
use parking_lot::Mutex;
use rustix::process::{Pid, test_kill_process};
use sha2::{Digest, Sha256};

use super::{Kind, Record, Session, Status};
use crate::{
    Error,
    caller::Caller,
    caller::reach::{self, DefaultProfile, Profiles},
    error::Result,
    store,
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
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_id: HashMap<String, Arc<Session>>,
    by_key: HashMap<Key, Arc<Session>>,
    /// Why records on disk could not be read. A caller who misses a session is told.
    unreadable: Vec<String>,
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
    let (project, creator) = (record.project.clone(), record.creator.clone());
    match record.kind {
        Kind::Default => Key::Default(project, creator, record.profile.clone(), record.attached.clone()),
        Kind::Named => Key::Named(project, record.name.to_lowercase()),
        Kind::Instance | Kind::Run => Key::Instance(project, creator, record.name.clone()),
    }
}

impl Registry {
    /// Reads the records in `folder`, and clears away those that no client can come back to.
    pub fn load(folder: PathBuf) -> Self {
        let registry = Self { folder, index: Mutex::default() };
        crate::fs::clear_unfinished(&registry.folder);
        crate::fs::clear_unfinished(&registry.folder.join(STATE_FOLDER));
        for path in store::json_files(&registry.folder) {
            match store::load::<Record>(&path, "/version") {
                Ok(Some(record)) if is_orphaned(&record) => {
                    record.state_file.iter().chain([&path]).for_each(|file| drop(fs::remove_file(file)));
                }
                Ok(Some(record)) => drop(registry.insert(record, Status::Closed)),
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!(%error, "a session record was not loaded");
                    registry.index.lock().unreadable.push(error.to_string());
                }
            }
        }
        registry
    }

    /// Adds a session, unless its name is taken.
    pub fn insert(&self, record: Record, status: Status) -> Result<Arc<Session>> {
        let mut index = self.index.lock();
        let (key, name) = (key_of(&record), &record.name);
        if index.by_key.contains_key(&key) || record.kind != Kind::Default && name.eq_ignore_ascii_case(DEFAULT) {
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
        let file = self.folder.join(&record.id).with_extension("json");
        let session = Arc::new(Session::new(record, file, status));
        index.by_id.insert(session.id.clone(), session.clone());
        index.by_key.insert(key, session.clone());
        Ok(session)
    }

    pub fn remove(&self, session: &Session) {
        let mut index = self.index.lock();
        if index.by_id.remove(&session.id).is_some() {
            index.by_key.remove(&key_of(&session.state().record));
        }
    }

    pub fn get(&self, id: &str) -> Option<Arc<Session>> {
        self.index.lock().by_id.get(id).cloned()
    }

    /// The sessions whose record passes `wanted`, oldest first.
    pub fn select(&self, wanted: impl Fn(&Record) -> bool) -> Vec<Arc<Session>> {
        let mut sessions: Vec<_> =
            self.index.lock().by_id.values().filter(|session| wanted(&session.state().record)).cloned().collect();
        sessions.sort_by_cached_key(|session| session.state().record.created_at);
        sessions
    }

    /// Where a new session of this caller keeps its state.
    pub fn state_file(&self, record: &Record, caller: &Caller) -> PathBuf {
        let is_free = |file: &PathBuf| file.symlink_metadata().is_err() && !self.state_files().contains(file);
        let pool = reach::pool_folder(caller).filter(|_| record.kind == Kind::Named);
        pool.map(|folder| folder.join(format!("{}.json", record.name))).filter(is_free).unwrap_or_else(|| {
            let folder = caller.settings.fleet.state_dir.clone().unwrap_or_else(|| self.folder.join(STATE_FOLDER));
            folder.join(format!("{}.json", record.id))
        })
    }

    /// The state files that sessions have. No two sessions share one.
    fn state_files(&self) -> HashSet<PathBuf> {
        self.index.lock().by_id.values().filter_map(|session| session.state().record.state_file.clone()).collect()
    }

    /// The profiles that this caller can name.
    pub fn profiles<'a>(&self, caller: &'a Caller) -> Profiles<'a> {
        let owners = self.select(|record| record.owns_profile && record.project == caller.slot.project);
        Profiles::new(caller, owners.iter().filter_map(|session| session.record().profile).collect())
    }

    /// The session that a call is for, if the caller may use its login.
    pub fn resolve(&self, route: &SessionRoute, caller: &Caller) -> Result<Arc<Session>> {
        let session = self.look_up(route, caller)?;
        session.record().check_reach(caller)?;
        Ok(session)
    }

    /// The session that a route names in the caller's project.
    pub fn look_up(&self, route: &SessionRoute, caller: &Caller) -> Result<Arc<Session>> {
        match route {
            SessionRoute::Session(name) if name != DEFAULT => self.by_name(name, caller),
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
        let (settings, browser) = (&caller.settings, &caller.config().browser);
        let mut record = Record::new(Kind::Default, &caller.slot.name, &caller.slot, &settings.client_id);
        record.follow_engine(browser);
        if caller.config().shared_browser_context {
            record.creator = format!("{SHARED_SLOT}-{:.10}", settings.client_id);
            (record.name, record.ends_with) = (record.creator.clone(), Some(settings.client_id.clone()));
        }
        let mut earlier = None;
        if !browser.isolated {
            let address = browser.remote_endpoint.as_ref().map(ToString::to_string).or(browser.cdp_endpoint.clone());
            record.attached = address.map(|address| hex::encode(Sha256::digest(address)));
            if caller.config().extension {
                record.attached = Some(crate::hosts::relay::RELAY.to_owned());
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
        let session = self.insert(record, Status::Idle)?;
        if lost {
            session.note("The forge-mcp daemon ended, and an --isolated session is kept in its memory only. The login and tabs are gone, and this session starts afresh.".into());
        }
        Ok(session)
    }

    fn by_name(&self, name: &str, caller: &Caller) -> Result<Arc<Session>> {
        let project = &caller.slot.project;
        let by_id = self.get(name).filter(|session| session.state().record.project == *project);
        let find = || self.index.lock().by_key.get(&Key::Named(project.clone(), name.to_lowercase())).cloned();
        by_id.or_else(find).or_else(|| self.adopt_pool_states(caller).then(find)?).ok_or_else(|| {
            self.unknown(
                "session",
                name,
                &self.select(|record| record.kind == Kind::Named && record.project == *project),
            )
        })
    }

    /// Makes a session of each `<name>.json` in the project's state folder that has none. Tells whether there was any.
    pub fn adopt_pool_states(&self, caller: &Caller) -> bool {
        let Some(folder) = reach::pool_folder(caller) else { return false };
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let taken = self.state_files();
        let adopt = |path: &Path| {
            let name = reach::pool_state_name(caller, path).filter(|_| !taken.contains(path))?;
            let mut record = Record::new(Kind::Named, name.as_str(), &caller.slot, "");
            record.follow_engine(&caller.config().browser);
            // Nobody here created it, so only a lead may discard it.
            (record.creator, record.state_file) = (String::new(), Some(path.to_owned()));
            self.insert(record, Status::Closed).ok()
        };
        files.filter(|path| adopt(path).is_some()).count() > 0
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
    record.ends_with.as_deref() == Some("") || record.ends_with_process.is_some_and(has_ended)
}

fn has_ended(process: u32) -> bool {
    Pid::from_raw(process.cast_signed().max(0)).is_none_or(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

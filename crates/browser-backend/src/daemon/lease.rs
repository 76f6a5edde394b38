//! Tells whether a client still lives, also to a daemon that it has never connected to.
//!
//! A client holds a lock on the file `clients/<id>` in the home. The kernel drops the lock when the client ends, however
//! it ends. Unlike a process id, a lock means the same in every container that shares the home.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
};

use crate::home::Home;

const FOLDER: &str = "clients";
const ID_LENGTH: usize = 32;

/// A client's proof of life. It lasts until it is dropped.
pub struct Lease {
    _locked: File,
}

/// What a lease says of its client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Alive,
    Gone,
    /// The client could not make a lease, or the lease cannot be read just now.
    Unknown,
}

impl Lease {
    pub fn take(home: &Home, client_id: &str) -> io::Result<Self> {
        let path = path_of(home, client_id).ok_or(io::ErrorKind::InvalidInput)?;
        forge_system::create_private_folder(&home.join(FOLDER))?;
        // The file gets its name only once it is locked, or the daemon could take it for a dead client's.
        let file = tempfile::NamedTempFile::new_in(home.join(FOLDER))?;
        file.as_file().lock()?;
        Ok(Self { _locked: forge_system::persist(file, &path)? })
    }
}

pub fn presence(home: &Home, client_id: &str) -> Presence {
    match path_of(home, client_id).and_then(|path| File::open(path).ok()).map(|file| file.try_lock_shared()) {
        Some(Ok(())) => Presence::Gone,
        Some(Err(TryLockError::WouldBlock)) => Presence::Alive,
        Some(Err(TryLockError::Error(_))) | None => Presence::Unknown,
    }
}

/// The ids of the clients that have a lease file, whether or not they still hold it.
pub fn holders(home: &Home) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_id(name))
}

/// Deletes the file of a client that has gone.
pub fn remove(home: &Home, client_id: &str) {
    // A file that stays is found again by the next sweep.
    let _ = path_of(home, client_id).map(fs::remove_file);
}

fn path_of(home: &Home, client_id: &str) -> Option<PathBuf> {
    is_id(client_id).then(|| home.join(FOLDER).join(client_id))
}

fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

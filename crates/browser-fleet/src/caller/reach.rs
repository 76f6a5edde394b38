//! Which profiles and state files a caller reaches, so that no login crosses between projects.
//!
//! The machine's profiles are `ROOT/NAME`, and a project's are `ROOT/.projects/DIGEST/NAME`. No name starts with a
//! dot, so the two cannot collide. A caller without the grant `all_profiles` is *confined* to its project's.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use forge_primitives::{PageId, ProfileName, SessionName};
use forge_system::SYSTEM;
use sha2::{Digest, Sha256};

use crate::{Error, caller::Caller, error::Result, fs::files_in};

const PROJECTS_FOLDER: &str = ".projects";
/// The file in which a profile's session cookies are kept.
const PROFILE_STATE: &str = "forge-state";
const GRANT: &str = "a token created with --allow-all-profiles";

/// The profiles that one caller can name.
pub(crate) struct Profiles {
    caller: Caller,
    /// The profiles that were created for the project's sessions. The first release stored these among the machine's.
    created: Vec<PathBuf>,
}

impl Profiles {
    pub fn new(caller: &Caller, created: Vec<PathBuf>) -> Self {
        Self { caller: caller.clone(), created }
    }

    /// The project's profile of this name, which is what a session gets when it names none.
    pub fn implied(&self, name: &ProfileName) -> PathBuf {
        let machines = machine_profile(&self.caller, name);
        if self.created.contains(&machines) { machines } else { project_profile(&self.caller, name) }
    }

    /// The profile that a tool's argument names: the project's if there is one, or else the machine's.
    pub fn named(&self, name: &ProfileName) -> PathBuf {
        let own = self.implied(name);
        let is_own = *name != ProfileName::default() && (own.exists() || self.created.contains(&own));
        if is_own || is_confined(&self.caller) { own } else { machine_profile(&self.caller, name) }
    }

    /// What to tell a caller who got `folder` and may have meant the machine's profile of that name.
    pub fn note_on(&self, folder: &Path, name: &ProfileName) -> Option<String> {
        let machines = machine_profile(&self.caller, name);
        (!is_confined(&self.caller) && folder != machines && !folder.exists() && machines.exists()).then(|| {
            format!(
                "This session has a new profile that belongs to its project, not the machine's profile \"{name}\". \
                 To use that one, discard this session and create it with profile: \"{name}\"."
            )
        })
    }

    /// Each profile on disk that [`named`](Self::named) leads to, by name. This blocks.
    pub fn list(&self) -> Result<BTreeMap<String, PathBuf>> {
        let mut profiles = BTreeMap::new();
        for root in [self.caller.settings.profile_root.clone(), project_folder(&self.caller)] {
            if !root.exists() {
                continue;
            }
            for (name, folder) in folders_in(&root)? {
                if name.parse().is_ok_and(|name| self.named(&name) == folder) {
                    profiles.insert(name, folder);
                }
            }
        }
        Ok(profiles)
    }
}

/// The folders in `root`, by name. This blocks.
pub(crate) fn folders_in(root: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let entries = fs::read_dir(root).map_err(Error::file("list", root))?.flatten();
    let folders = entries.filter(|entry| entry.path().is_dir() && entry.file_name() != PROJECTS_FOLDER);
    Ok(folders
        .map(|entry| (SYSTEM.profile_in(&entry.file_name().to_string_lossy()).to_owned(), entry.path()))
        .collect())
}

/// The profile of a caller's default session.
pub(crate) struct DefaultProfile {
    pub folder: PathBuf,
    /// Another profile. If the slot already has a default session there, that session is used instead.
    pub earlier: Option<PathBuf>,
}

impl DefaultProfile {
    pub fn of(caller: &Caller) -> Self {
        let name = &caller.settings.profile;
        let chosen = caller.config().browser.user_data_dir.clone();
        let servers = chosen.clone().unwrap_or_else(|| machine_profile(caller, name));
        let own = project_profile(caller, name);
        if is_confined(caller) {
            // The session of `--shared-browser-context` is not the slot's own: a local caller may have opened it.
            Self { folder: own, earlier: (!caller.config().shared_browser_context).then_some(servers) }
        } else if chosen.is_some() || *name == ProfileName::default() {
            Self { folder: servers, earlier: None }
        } else if own.exists() && !servers.exists() {
            Self { folder: own, earlier: Some(servers) }
        } else {
            Self { folder: servers, earlier: Some(own) }
        }
    }
}

pub(crate) fn is_confined(caller: &Caller) -> bool {
    !caller.slot.grants.all_profiles
}

/// Refuses a confined caller the logins of a browser that somebody else started.
pub(crate) fn check_may_attach(caller: &Caller) -> Result<()> {
    if is_confined(caller) {
        return Err(Error::Refused(format!(
            "Your token reaches only its project's profiles, and this would use the logins of somebody's own \
             browser. Use an isolated session, or ask for {GRANT}."
        )));
    }
    Ok(())
}

/// Refuses a confined caller a session that another slot opened for itself on a profile outside the project.
pub(crate) fn check_may_borrow(caller: &Caller, profile: Option<&Path>) -> Result<()> {
    if is_confined(caller) && !profile.is_some_and(|folder| folder.starts_with(project_folder(caller))) {
        return Err(Error::Refused(format!(
            "That session uses a profile outside your token's project. Create a session of your own, or ask for {GRANT}."
        )));
    }
    Ok(())
}

/// The `state_dir` of the server's pool file. A confined caller may have written that file, so for it the folder
/// counts only where it could read and write in any case.
pub(crate) fn pool_folder(caller: &Caller) -> Option<PathBuf> {
    let folder = caller.settings.project.state_dir.clone()?;
    if is_confined(caller) { caller.files.resolve(folder).ok() } else { Some(folder) }
}

/// The state files in the pool's folder, each with the name of its session. This blocks.
pub(crate) fn pool_states(caller: &Caller) -> Vec<(SessionName, PathBuf)> {
    let files = pool_folder(caller).into_iter().flat_map(|folder| files_in(&folder));
    files.filter_map(|file| Some((pool_state_name(caller, &file)?, file))).collect()
}

/// The name of the session for a file in the pool's folder. The fleet's own state files there have none.
fn pool_state_name(caller: &Caller, file: &Path) -> Option<SessionName> {
    let stem = file.file_name()?.to_str()?.strip_suffix(".json")?;
    // A session's id has the form of a page id.
    let is_the_fleets = stem == PROFILE_STATE || stem.parse::<PageId>().is_ok();
    stem.parse().ok().filter(|_| !is_the_fleets && check_pool_state(caller, file).is_ok())
}

/// Refuses a confined caller a pool's state file that lies outside its workspace, or is a link that leads out.
pub(crate) fn check_pool_state(caller: &Caller, file: &Path) -> Result<()> {
    if is_confined(caller) && !caller.files.resolve(file).is_ok_and(|resolved| resolved == file) {
        return Err(Error::Refused(format!(
            "That session's state file is outside your token's workspace. Create a session of your own, or ask for {GRANT}."
        )));
    }
    Ok(())
}

fn machine_profile(caller: &Caller, name: &ProfileName) -> PathBuf {
    caller.settings.profile_root.join(SYSTEM.folder_name(name.as_str()))
}

fn project_profile(caller: &Caller, name: &ProfileName) -> PathBuf {
    project_folder(caller).join(SYSTEM.folder_name(name.as_str()))
}

fn project_folder(caller: &Caller) -> PathBuf {
    let digest = Sha256::digest(&caller.slot.project);
    caller.settings.profile_root.join(PROJECTS_FOLDER).join(hex::encode(&digest[..16]))
}

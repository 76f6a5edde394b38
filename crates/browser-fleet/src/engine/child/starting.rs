//! Decides where a child keeps its login, and starts it.

use std::{fs::File, path::PathBuf};

use forge_primitives::ProfileMode;
use parking_lot::Mutex;

use super::{Child, launch::Storage, process::ChildProcess, profile};
use crate::{
    config::BrowserName,
    engine::{Depth, Portion, Start},
    error::Result,
    hosts::{Hosts, ProfileKeeper},
    store::{Kind, Saved},
};

/// Where a child will keep its login.
struct Placement {
    storage: Storage,
    claim: Option<File>,
    /// The login of a profile that another session has open.
    copy: Option<Saved>,
}

impl From<Storage> for Placement {
    fn from(storage: Storage) -> Self {
        Self { storage, claim: None, copy: None }
    }
}

pub(in crate::engine) async fn start(hosts: &Hosts, request: Start<'_>) -> Result<Child> {
    let Placement { storage, claim, copy } = place(hosts, &request).await?;
    Ok(Child {
        process: ChildProcess::start(request.caller, request.config, storage, &hosts.scratch).await?,
        config: request.config.clone(),
        kind: request.record.kind,
        caller: Mutex::new(request.caller.clone()),
        claim: Mutex::new(claim),
        copied_login: Mutex::new(copy),
        known: Mutex::default(),
        call_ended: Default::default(),
        loss: Mutex::default(),
        was_restored: Default::default(),
        is_closing: Default::default(),
    })
}

async fn place(hosts: &Hosts, request: &Start<'_>) -> Result<Placement> {
    let Start { record, caller, config, .. } = *request;
    if record.attached.is_some() && config.remote_endpoint.is_some() {
        return Ok(Storage::Served.into());
    }
    if record.attached.is_some() || record.kind == Kind::Default && caller.config().extension && !config.isolated {
        return Ok(Storage::Attached.into());
    }
    match record.profile.as_ref().filter(|_| config.remote_endpoint.is_none()) {
        None => Ok(Storage::Memory.into()),
        Some(profile) => {
            let folder = match config.browser_name {
                BrowserName::Chromium => profile.clone(),
                BrowserName::Firefox => profile.join("firefox"),
                BrowserName::Webkit => profile.join("webkit"),
            };
            place_on_profile(hosts, request, folder).await
        }
    }
}

/// A child needs a profile to itself. If another session has it, this one gets a copy of its login.
async fn place_on_profile(hosts: &Hosts, request: &Start<'_>, folder: PathBuf) -> Result<Placement> {
    let notes = &request.retained.notes;
    let host = match hosts.of_profile(folder.clone()) {
        Some(slot) if !slot.stop_if_empty().await => slot.host(),
        _ => None,
    };
    let copy = match (host.as_ref().and_then(|host| host.profile.as_ref()), profile::claim(&folder)?) {
        (Some(keeper), _) => keeper.read_login().await?,
        (None, None) => {
            let mut others = request.others.iter();
            match others.find(|other| other.describe().exclusive_profile.as_ref() == Some(&folder)) {
                Some(holder) => {
                    holder.capture(Depth::Whole).await?;
                    holder.state(Portion::TabsAndLogin).unwrap_or_default()
                }
                None => ProfileKeeper::load(&folder, &request.caller.vault, &mut Vec::new()).await?,
            }
        }
        (None, claim) => {
            return match profile::until_free(&folder).await {
                Ok(()) => Ok(Placement { storage: Storage::Profile(folder), claim, copy: None }),
                Err(locked) if request.record.profile_mode == ProfileMode::FallbackIsolated => {
                    notes.add(format!("This session goes on isolated, without its profile's login. {locked}"));
                    Ok(Storage::Memory.into())
                }
                Err(locked) => Err(locked.into()),
            };
        }
    };
    notes.add(format!(
        "Another session has the profile {} open, and the playwright engine cannot share one. This session goes on isolated with a copy of its login, and what it changes does not reach the profile.",
        folder.display()
    ));
    Ok(Placement { copy: Some(copy), ..Storage::Memory.into() })
}

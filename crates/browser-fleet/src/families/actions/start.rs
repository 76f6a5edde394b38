//! Opens the session of a run, on the transport that was asked for or the one that `auto` comes to.

use std::{path::PathBuf, sync::Arc};

use browser_driver::{Error as DriverError, Size};
use forge_primitives::{ProfileMode, RecordVideo, RunOptions, RunTransport, random_id};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::child;
use crate::{
    Error, Fleet,
    caller::Caller,
    caller::reach,
    config::Engine,
    error::Result,
    hosts::relay::RELAY,
    session::{Kind, Landing, Record, Session},
    video::Plan,
};

/// What a run's summary tells beyond its session's record.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RunInfo {
    pub requested: RunTransport,
    pub fallback_reason: Option<String>,
    pub timeout_ms: Option<u64>,
    pub video: Option<Video>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Video {
    pub folder: PathBuf,
    pub size: Option<Size>,
    /// The one file that Playwright records to, on that transport.
    pub child_file: Option<PathBuf>,
}

impl Fleet {
    /// With `prefers_relay`, `auto` takes a paired relay first, unless the options describe a browser to start.
    pub(super) async fn open_run(
        &self,
        options: &RunOptions,
        prefers_relay: bool,
        caller: &Caller,
    ) -> Result<Arc<Session>> {
        caller.check_may_name_executable(options.executable_path.as_deref())?;
        let requested = options.transport.unwrap_or_default();
        if requested == RunTransport::Relay {
            reach::check_may_attach(caller)?;
        }
        let prefers_relay = prefers_relay && !reach::is_confined(caller);
        let launches =
            options.browser_profile.is_some() || options.executable_path.is_some() || options.headless == Some(true);
        let transports: &[RunTransport] = match requested {
            RunTransport::Relay if launches => {
                return Err(Error::refused(
                    "The relay uses the person's browser as it is, so it takes no browserProfile, executablePath or headless.",
                ));
            }
            RunTransport::Auto if prefers_relay && !launches && self.has_paired_relay() => {
                &[RunTransport::Relay, RunTransport::Auto, RunTransport::Playwright]
            }
            RunTransport::Auto => &[RunTransport::Auto, RunTransport::Playwright],
            _ => std::slice::from_ref(&requested),
        };
        let mut info = RunInfo {
            requested,
            fallback_reason: None,
            timeout_ms: options.timeout_ms,
            video: video_of(options, caller)?,
        };
        let mut failures = Vec::new();
        for transport in transports {
            let session = self.register(self.record_for(options, *transport, info.clone(), caller), None).await?;
            let opened = match self.resume(&session, caller, None).await {
                Ok(()) => self.start_video(&session, caller).await.map_err(|error| (error, false)),
                Err(error) => {
                    let passes_on = *transport == RunTransport::Relay || is_failure_to_reach_a_browser(&error);
                    Err((error, passes_on))
                }
            };
            let Err((error, passes_on)) = opened else { return Ok(session) };
            session.discard(self).await?;
            failures.push(error.to_string());
            if !passes_on || caller.cancelled.is_cancelled() {
                break;
            }
            info.fallback_reason = Some(failures.join("\n"));
        }
        Err(Error::Refused(failures.join("\nThe fall-back failed too: ")))
    }

    fn record_for(&self, options: &RunOptions, transport: RunTransport, info: RunInfo, caller: &Caller) -> Record {
        let mut record =
            Record::new(Kind::Run, &format!("run-{}", &random_id()[..8]), &caller.slot, &caller.settings.client_id);
        record.profile = options.browser_profile.as_ref().map(|name| self.sessions().profiles(caller).named(name));
        record.attached = (transport == RunTransport::Relay).then(|| RELAY.to_owned());
        if record.profile.is_some() || record.attached.is_some() {
            record.profile_mode = ProfileMode::Persistent;
        }
        // The server's own setting says whether there is a display to use.
        let has_window =
            record.attached.is_some() || record.profile.is_some() && !caller.config().browser.is_headless();
        record.headless = options.headless.or(Some(!has_window));
        record.executable_path = options.executable_path.as_ref().map(|path| caller.files.workspace.join(path));
        record.engine = if transport == RunTransport::Playwright { Engine::Playwright } else { Engine::Native };
        record.state_file = Some(self.sessions().state_file(&record, caller));
        record.run = Some(info);
        record
    }

    async fn start_video(&self, session: &Arc<Session>, caller: &Caller) -> Result<()> {
        let Some(mut video) = session.record().run.and_then(|run| run.video) else { return Ok(()) };
        if !session.uses_child() {
            let live = session.open(self, caller, Landing::AsBefore).await?;
            let plan = Plan { folder: Some(video.folder), size: video.size, ..Plan::default() };
            return session.recorder.start(plan, caller, &live.pages());
        }
        let file = video.child_file.insert(video.folder.join(format!("video-{}.webm", &random_id()[..8])));
        child::call(self, session, json!({ "type": "start_video", "path": file, "size": video.size }), caller).await?;
        if let Some(run) = &mut session.state().record.run {
            run.video = Some(video);
        }
        Ok(())
    }
}

fn video_of(options: &RunOptions, caller: &Caller) -> Result<Option<Video>> {
    let (folder, size) = match &options.record_video {
        None | Some(RecordVideo::Switch(false)) => return Ok(None),
        Some(RecordVideo::Switch(true)) => (None, None),
        Some(RecordVideo::With { dir, size }) => {
            (dir.as_ref(), size.as_ref().map(|size| Size { width: size.width, height: size.height }))
        }
    };
    let folder = folder.map_or_else(|| Ok(caller.files.output.clone()), |folder| caller.files.resolve(folder))?;
    Ok(Some(Video { folder, size, child_file: None }))
}

fn is_failure_to_reach_a_browser(error: &Error) -> bool {
    matches!(error, Error::Browser(DriverError::Start(_) | DriverError::Timeout { .. }))
}

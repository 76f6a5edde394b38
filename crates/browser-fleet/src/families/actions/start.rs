//! Opens the session of a run, on the transport that was asked for or the one that `auto` comes to.

use std::sync::Arc;

use browser_driver::{Error as DriverError, Size};
use forge_primitives::{ProfileMode, RecordVideo, RunOptions, RunTransport, random_id};

use crate::{
    Error,
    caller::{Caller, reach},
    config::EngineName,
    engine::Landing,
    error::Result,
    families::browser::BrowserFamily,
    hosts::relay::Relay,
    session::{Session, Sessions},
    store::{Kind, RELAY, Record, RunInfo, Video},
};

/// Given a relay that is paired, `auto` takes it first, unless the options describe a browser to start.
pub(super) async fn open_run(
    browser: BrowserFamily<'_>,
    relay: Option<&Relay>,
    options: &RunOptions,
) -> Result<Arc<Session>> {
    let BrowserFamily { sessions, caller, .. } = browser;
    caller.check_may_name_executable(options.executable_path.as_deref())?;
    let requested = options.transport.unwrap_or_default();
    if requested == RunTransport::Relay {
        reach::check_may_attach(caller)?;
    }
    let prefers_relay =
        relay.is_some_and(Relay::is_paired) && !reach::is_confined(caller) && caller.policies.is_empty();
    let launches =
        options.browser_profile.is_some() || options.executable_path.is_some() || options.headless == Some(true);
    let transports: &[RunTransport] = match requested {
        RunTransport::Relay if launches => {
            return Err(Error::refused(
                "The relay uses the person's browser as it is, so it takes no browserProfile, executablePath or headless.",
            ));
        }
        RunTransport::Auto if prefers_relay && !launches => {
            &[RunTransport::Relay, RunTransport::Auto, RunTransport::Playwright]
        }
        RunTransport::Auto => &[RunTransport::Auto, RunTransport::Playwright],
        _ => std::slice::from_ref(&requested),
    };
    let mut info =
        RunInfo { requested, fallback_reason: None, timeout_ms: options.timeout_ms, video: video_of(options, caller)? };
    let mut failures = Vec::new();
    for transport in transports {
        let session = sessions.register(record_for(sessions, options, *transport, info.clone(), caller), None).await?;
        let opened = match browser.resume(&session, None).await {
            Ok(()) => start_video(sessions, &session, caller).await.map_err(|error| (error, false)),
            Err(error) => {
                let passes_on = *transport == RunTransport::Relay || is_failure_to_reach_a_browser(&error);
                Err((error, passes_on))
            }
        };
        let Err((error, passes_on)) = opened else { return Ok(session) };
        sessions.discard(&session).await?;
        failures.push(error.to_string());
        if !passes_on || caller.cancelled.is_cancelled() {
            break;
        }
        info.fallback_reason = Some(failures.join("\n"));
    }
    Err(Error::Refused(failures.join("\nThe fall-back failed too: ")))
}

fn record_for(
    sessions: &Sessions,
    options: &RunOptions,
    transport: RunTransport,
    info: RunInfo,
    caller: &Caller,
) -> Record {
    let mut record =
        Record::new(Kind::Run, &format!("run-{}", &random_id()[..8]), &caller.slot, &caller.settings.client_id);
    record.profile = options.browser_profile.as_ref().map(|name| sessions.registry.profiles(caller).named(name));
    record.attached = (transport == RunTransport::Relay).then(|| RELAY.to_owned());
    if record.profile.is_some() || record.attached.is_some() {
        record.profile_mode = ProfileMode::Persistent;
    }
    // The server's own setting says whether there is a display to use.
    let has_window = record.attached.is_some() || record.profile.is_some() && !caller.config().browser.is_headless();
    record.headless = options.headless.or(Some(!has_window));
    record.executable_path = options.executable_path.as_ref().map(|path| caller.files.workspace.join(path));
    record.engine = if transport == RunTransport::Playwright { EngineName::Playwright } else { EngineName::Native };
    record.narrow(&caller.policies);
    record.state_file = Some(sessions.registry.state_file(&record, caller));
    record.run = Some(info);
    record
}

async fn start_video(sessions: &Sessions, session: &Arc<Session>, caller: &Caller) -> Result<()> {
    let Some(mut video) = session.record().run.and_then(|run| run.video) else { return Ok(()) };
    let opened = sessions.open(session, caller, Landing::AsBefore).await?;
    opened.engine().start_video(&mut video, caller).await?;
    session.edit_record(|record| record.run.get_or_insert_default().video = Some(video));
    Ok(())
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

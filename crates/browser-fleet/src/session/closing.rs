//! The ways in which a session stops being live: suspended, lost with its browser, or wiped.

use std::time::Duration;

use super::{
    Session,
    checkpoints::state_to_keep,
    phase::{Gate, Inactive},
};
use crate::{
    engine::{CloseMode, Depth, Engine, Health, LoginHome, Loss, Portion},
    error::Result,
    store::{Kind, Record},
};

/// A page that keeps the last capture waiting for longer is closed with its state as last known.
const LAST_CAPTURE_LIMIT: Duration = Duration::from_secs(10);

/// Stops the running call, saves the state and closes the engine. `reason` is told when the session is next opened.
///
/// If the state cannot be written it is kept in memory, and that is the error.
pub(super) async fn suspend(session: &Session, gate: &Gate<'_>, reason: Option<String>) -> Result<()> {
    let Some((running, _desk)) = gate.begin_closing() else {
        if gate.inactive().is_some_and(|inactive| !matches!(inactive, Inactive::Broken | Inactive::Ended)) {
            gate.become_inactive(Inactive::Closed);
        }
        return if session.has_unsaved_state() { session.saved.write(&session.record(), None).await } else { Ok(()) };
    };
    running.interrupted.cancel();
    tracing::info!(session = session.label(), reason, "suspending");
    let engine = &*running.engine;
    let unread = capture_last(engine, Depth::Closing).await;
    let loss = loss_of(engine);
    let saved = save_and_close(session, engine, unread.filter(|_| loss.is_none())).await;
    gate.replace_closed_reason(loss.map(|loss| loss.to_string()).or(reason));
    gate.become_inactive(Inactive::Closed);
    saved
}

/// Keeps what is known of a session whose engine has died or is beyond repair, for its next call to bring back.
///
/// The running call is not interrupted. It fails by itself, as a crash, and so may be tried again.
pub(super) async fn record_loss(session: &Session, gate: &Gate<'_>) {
    let Some((running, _desk)) = gate.begin_closing() else { return };
    let loss = loss_of(&*running.engine);
    let cause = loss.map_or_else(|| "A crashed page could not be replaced".to_owned(), |loss| loss.to_string());
    tracing::warn!(session = session.label(), "{cause}");
    // Answers tell of a failure for as long as it lasts.
    let _ = save_and_close(session, &*running.engine, None).await;
    gate.count_failure();
    gate.set_last_error(cause.clone());
    gate.replace_closed_reason(Some(cause));
    gate.become_inactive(Inactive::Lost);
}

/// Closes the session without keeping its state, and leaves it in `next`. A profile keeps its login.
pub(super) async fn wipe(session: &Session, gate: &Gate<'_>, next: Inactive) -> Result<()> {
    if gate.inactive() == Some(Inactive::Ended) {
        return Ok(());
    }
    if let Some((running, _desk)) = gate.begin_closing() {
        running.interrupted.cancel();
        let engine = &*running.engine;
        if engine.login_home() == LoginHome::Profile
            && let Some(unread) = capture_last(engine, Depth::Changes).await
        {
            session.note(format!("The profile may lack {unread}."));
        }
        note_downloads(session, &engine.state(Portion::Tabs).unwrap_or_default().forge.downloads);
        let profile = engine.checkpoint_profile().await;
        if let Err(error) = profile.and(engine.close(CloseMode::Wipe).await) {
            session.note(format!("The profile's session cookies were not saved. {error}"));
        }
    }
    session.retained.recorder.finish().await;
    session.retained.requests.clear();
    session.retained.trail.catch_up();
    *session.retained.routes.lock() = Default::default();
    session.edit_record(|record| record.live = false);
    session.lifecycle.forget_failures();
    gate.replace_closed_reason(None);
    let deleted = session.saved.delete(&session.record()).await;
    if session.kind() == Kind::Default {
        session.edit_record(Record::forget_policies);
    }
    session.retained.oversight.forget_approved();
    gate.become_inactive(next);
    deleted
}

/// Gives what the state lacks if the capture fails.
async fn capture_last(engine: &dyn Engine, depth: Depth) -> Option<String> {
    if loss_of(engine).is_some() {
        return None;
    }
    let cause = match tokio::time::timeout(LAST_CAPTURE_LIMIT, engine.capture(depth)).await {
        Ok(Ok(())) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("reading them took over {} s", LAST_CAPTURE_LIMIT.as_secs()),
    };
    Some(format!("the last changes before the session closed ({})", cause.lines().next().unwrap_or_default()))
}

async fn save_and_close(session: &Session, engine: &dyn Engine, unread: Option<String>) -> Result<()> {
    let mut state = state_to_keep(session, engine);
    if let Some(state) = &mut state {
        state.forge.not_carried.extend(unread);
        note_downloads(session, &state.forge.downloads);
    }
    let profile = engine.checkpoint_profile().await;
    session.edit_record(|record| record.live = false);
    let files = session.saved.write(&session.record(), state).await;
    let closed = engine.close(CloseMode::Suspend).await;
    session.retained.trail.catch_up();
    session.saved.note_outcome(files.and(profile).and(closed))
}

/// Tells of the downloads that had not finished when the session stopped being live.
pub(super) fn note_downloads(session: &Session, names: &[String]) {
    for name in names {
        session.note(format!("The download of {name} was cut off when the session's browser closed. Start it again."));
    }
}

fn loss_of(engine: &dyn Engine) -> Option<Loss> {
    match engine.health() {
        Health::Lost(loss) => Some(loss),
        Health::Sound | Health::TabsCrashed => None,
    }
}

//! Writes a live session's state down within a second of a change, off the path of the answer where that can be.

use std::sync::Arc;

use futures_util::future::join;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Session, closing, phase::Running};
use crate::{
    engine::{Engine, Health, LoginHome, Portion},
    store::{Kind, Saved},
};

/// Runs for as long as `running` is the session's, and records its loss.
pub(super) async fn keep(session: Arc<Session>, running: Arc<Running>) {
    let read = Notify::new();
    let ended = CancellationToken::new();
    let watching = async {
        running.engine.watch(&read).await;
        ended.cancel();
    };
    let writing = async {
        while ended.run_until_cancelled(read.notified()).await.is_some() {
            write_changes(&session, &running).await;
        }
    };
    join(watching, writing).await;
    let gate = session.lifecycle.gate().await;
    if session.lifecycle.is_running(&running) {
        closing::record_loss(&session, &gate).await;
    }
}

/// Whether the session's file lacks a change that an answer has to wait for.
pub(super) fn is_urgent(session: &Session, running: &Running) -> bool {
    let written = *running.written.lock();
    session.record.lock().state_file.is_some()
        && written.is_none_or(|written| written.urgent != running.engine.revision().urgent)
}

/// A failure is left for answers to tell, and the next checkpoint tries again.
pub(super) async fn write_changes(session: &Session, running: &Arc<Running>) {
    if session.record.lock().state_file.is_none() {
        return;
    }
    let _gate = session.lifecycle.gate().await;
    let engine = &*running.engine;
    if !session.lifecycle.is_running(running) || matches!(engine.health(), Health::Lost(_)) {
        return;
    }
    let revision = engine.revision();
    let written = *running.written.lock();
    if written.is_none_or(|written| written.whole != revision.whole) {
        let record = session.record();
        let state = state_to_keep(session, engine);
        // The profile comes first: the record may say that it has been given a fork's login.
        let profile = engine.checkpoint_profile().await;
        let files = match written {
            None if profile.is_ok() => session.saved.write(&record, state).await,
            _ => session.saved.write_state(&record, state).await,
        };
        if session.saved.note_outcome(files.and(profile)).is_err() {
            return;
        }
    }
    *running.written.lock() = Some(revision);
}

/// What belongs in the session's state file.
pub(super) fn state_to_keep(session: &Session, engine: &dyn Engine) -> Option<Saved> {
    // A default session's login is its profile's, and nobody is told of its file.
    let is_profiles = engine.login_home() != LoginHome::Memory && session.kind() == Kind::Default;
    engine.state(if is_profiles { Portion::Tabs } else { Portion::TabsAndLogin })
}

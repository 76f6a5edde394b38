//! Tells the person of a new hand-off, where there is a desktop.

use std::time::Duration;

use forge_system::{Environment, SYSTEM};
use tokio::process::Command;

use super::HandOff;

const TIME_LIMIT: Duration = Duration::from_secs(15);

/// `environment` is the asking client's, since the daemon may have been started from elsewhere.
pub(crate) fn notify_desktop(hand_off: &HandOff, environment: &Environment) {
    let title = format!("forge-mcp: {:.30} is waiting for you", hand_off.slot);
    let place = hand_off.link.as_deref().unwrap_or("forge-mcp handoff list");
    let body = format!("{:.180}\n{place}", hand_off.reason.replace(char::is_control, " "));
    let Some(command) = SYSTEM.notifying(&title, &body, environment) else { return };
    let shown = tokio::time::timeout(TIME_LIMIT, Command::from(command).kill_on_drop(true).status());
    tokio::spawn(async move {
        if let Ok(Err(error)) = shown.await {
            tracing::warn!(%error, "the desktop was not told of a hand-off");
        }
    });
}

//! Tells the person of a new hand-off, where there is a desktop.

use std::{collections::BTreeMap, process::Stdio, time::Duration};

use tokio::process::Command;

use super::HandOff;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The texts are its arguments, so that neither is read as a script.
const APPLE_SCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/// `environment` is the asking client's, since the daemon may have been started from elsewhere.
pub(crate) fn notify_desktop(hand_off: &HandOff, environment: &BTreeMap<String, String>) {
    let title = format!("forge-mcp: {:.60} is waiting for you", hand_off.slot);
    let place = hand_off.link.as_deref().unwrap_or("forge-mcp handoff list");
    let body = format!("{:.300}\n{place}", hand_off.reason.replace(char::is_control, " "));
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        command.args(APPLE_SCRIPT.iter().flat_map(|line| ["-e", line])).args([title, body]);
    } else if ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| environment.contains_key(*name)) {
        command = Command::new("notify-send");
        command.args(["--app-name=forge-mcp", "--", &title, &as_plain_text(&body)]);
    } else {
        return;
    }
    command.env_clear().envs(environment).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    tokio::spawn(async move {
        if let Ok(Err(error)) = tokio::time::timeout(TIME_LIMIT, command.status()).await {
            tracing::warn!(%error, "the desktop was not told of a hand-off");
        }
    });
}

/// `notify-send` reads backslash escapes in a body, and the desktop reads markup.
fn as_plain_text(body: &str) -> String {
    body.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

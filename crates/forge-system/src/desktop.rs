//! The person's desktop: whether there is one, and the commands that reach it.

use std::process::{Command, Stdio};

use crate::{Environment, System};

/// The texts are its arguments, so that neither is read as a script.
const APPLE_SCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
/// The texts are variables, for the same reason.
const POWERSHELL_SCRIPT: &str = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
    $icon = New-Object System.Windows.Forms.NotifyIcon; $icon.Icon = [System.Drawing.SystemIcons]::Information; \
    $icon.Visible = $true; $icon.ShowBalloonTip(8000, $env:FORGE_TITLE, $env:FORGE_BODY, 'None'); \
    Start-Sleep 8; $icon.Dispose()";

/// By these a program finds a Linux desktop. Some clients keep them from their servers.
const LINUX_VARIABLES: [&str; 5] =
    ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

impl System {
    /// Whether a process with these variables can show a window.
    pub fn has_desktop(self, environment: &Environment) -> bool {
        self != Self::Linux || has(environment, "DISPLAY") || has(environment, "WAYLAND_DISPLAY")
    }

    /// The environment variables that a process needs to reach the desktop.
    pub fn desktop_variables(self) -> &'static [&'static str] {
        if self == Self::Linux { &LINUX_VARIABLES } else { &[] }
    }

    /// The switch that a browser needs to show its window there. By itself it may try only X11.
    pub fn window_switch(self, environment: &Environment) -> Option<&'static str> {
        let is_only_wayland =
            self == Self::Linux && has(environment, "WAYLAND_DISPLAY") && !has(environment, "DISPLAY");
        is_only_wayland.then_some("--ozone-platform=wayland")
    }

    /// The command that hands a link to the person's browser, where there is a desktop.
    pub fn opening(self, link: &str, environment: &Environment) -> Option<Command> {
        let words: &[&str] = match self {
            Self::Linux => &["xdg-open", link],
            Self::MacOs => &["open", link],
            Self::Windows => &["rundll32", "url.dll,FileProtocolHandler", link],
        };
        self.on_desktop(words, environment)
    }

    /// The command that shows a notification, where there is a desktop. Both texts stay text.
    pub fn notifying(self, title: &str, body: &str, environment: &Environment) -> Option<Command> {
        let [first, second, third] = APPLE_SCRIPT;
        // `notify-send` reads backslash escapes in a body, and the desktop reads markup.
        let escaped = body.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let words: &[&str] = match self {
            Self::Linux => &["notify-send", "--app-name=forge-mcp", "--", title, &escaped],
            Self::MacOs => &["osascript", "-e", first, "-e", second, "-e", third, title, body],
            Self::Windows => &["powershell", "-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT],
        };
        let mut command = self.on_desktop(words, environment)?;
        command.env("FORGE_TITLE", title).env("FORGE_BODY", body);
        Some(command)
    }

    fn on_desktop(self, words: &[&str], environment: &Environment) -> Option<Command> {
        let (program, arguments) = words.split_first().filter(|_| self.has_desktop(environment))?;
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(environment);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        crate::set_apart(&mut command);
        Some(command)
    }
}

fn has(environment: &Environment, name: &str) -> bool {
    environment.get(name).is_some_and(|value| !value.trim().is_empty())
}

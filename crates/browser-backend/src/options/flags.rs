//! Upstream's flags and `PLAYWRIGHT_MCP_*` variables, as one table. Each sets one key of the configuration.

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Map, Value, json};

use super::{set, variable};

/// How a flag's text becomes a value.
#[derive(Clone, Copy)]
pub enum Kind {
    /// The flag takes no value, and sets its key to this.
    Switch(bool),
    Text,
    /// A text, or true if the flag stands alone.
    OptionalText,
    Number,
    /// `800x600` or `800,600`.
    Size,
    Choice(&'static [&'static str]),
    /// Items with this between them. The flag can repeat.
    List(char),
    /// The flag takes several values, each one item.
    Many,
    /// Several `Name: value`.
    Headers,
}

use Kind::*;

/// The flag, the key that it sets, its kind and its help. Keys under `short.` stand for others, and are expanded later.
#[rustfmt::skip]
const FLAGS: &[(&str, &str, Kind, &str)] = &[
    ("activity-pictures", "activityPictures", Switch(true), "Keep a picture of the page with each recorded call that wrote or failed"),
    ("allowed-hosts", "server.allowedHosts", List(','), "Host headers that the HTTP server accepts, or * for all"),
    ("allowed-origins", "network.allowedOrigins", List(';'), "The only origins that pages may request, separated by semicolons. No boundary: see --policy"),
    ("allow-unrestricted-file-access", "allowUnrestrictedFileAccess", Switch(true), "Allow files outside the workspace, and file: URLs"),
    ("background", "background", Switch(true), "With --extension, never bring a tab or its window to the front"),
    ("bind", "browser.bind", OptionalText, "Refused: other Playwright clients cannot connect to the browser. See `forge-mcp dashboard`"),
    ("blocked-origins", "network.blockedOrigins", List(';'), "Origins that pages may not request, separated by semicolons"),
    ("block-service-workers", "short.blockServiceWorkers", Switch(true), "Keep pages from registering service workers"),
    ("browser", "short.browser", Text, "chrome, chromium or msedge, a channel such as chrome-beta, firefox or webkit"),
    ("caps", "capabilities", List(','), "More tools: vision, pdf, devtools, storage, network, testing, config"),
    ("cdp-endpoint", "browser.cdpEndpoint", Text, "Attach to the browser at this DevTools address"),
    ("cdp-header", "browser.cdpHeaders", Headers, "Headers for that connection"),
    ("cdp-timeout", "browser.cdpTimeout", Number, "Milliseconds that it may take [default: 30000]"),
    ("close-tabs-on-disconnect", "closeTabsOnDisconnect", Switch(true), "Refused: with --extension a session's own tabs close with it, and yours never do"),
    ("codegen", "codegen", Choice(&["typescript", "python", "java", "csharp", "none"]), "The language of the code in answers"),
    ("config", "short.config", Text, "A configuration file, JSON or INI"),
    ("console-level", "console.level", Choice(&["error", "warning", "info", "debug"]), "The least severe console messages to log"),
    ("device", "short.device", Text, "A device to emulate, such as \"iPhone 15\""),
    ("endpoint", "browser.remoteEndpoint", Text, "Connect to the Playwright server at this address"),
    ("engine", "browser.engine", Choice(&["native", "playwright"]), "What drives the browser: forge-mcp, or an @playwright/mcp child [default: native]"),
    ("executable-path", "browser.launchOptions.executablePath", Text, "The browser to start"),
    ("extension", "extension", Switch(true), "Work in your own browser, through the extension"),
    ("file-paths", "filePaths", Choice(&["relative", "absolute"]), "How answers show paths"),
    ("grant-permissions", "browser.contextOptions.permissions", List(','), "Permissions for pages, such as geolocation"),
    ("hand-off-wait", "handOffWait", Number, "Seconds that a call waits for a person before it answers \"Still waiting\" [default: no limit]"),
    ("headless", "browser.launchOptions.headless", Switch(true), "Show no window [default: only where there is no display]"),
    ("host", "server.host", Text, "The address that the HTTP server binds [default: localhost]"),
    ("idle-timeout", "timeouts.idle", Number, "Milliseconds without a call before the session is put away; 0 for never"),
    ("ignore-https-errors", "browser.contextOptions.ignoreHTTPSErrors", Switch(true), "Accept bad certificates"),
    ("ignore-roots", "ignoreRoots", Switch(true), "Take the working folder as the workspace, and never ask the client for its roots"),
    ("image-responses", "imageResponses", Choice(&["allow", "omit", "only"]), "Whether answers hold images"),
    ("init-page", "browser.initPage", Many, "Modules that get each new Playwright page"),
    ("init-script", "browser.initScript", Many, "Scripts that run in every page before its own"),
    ("isolated", "browser.isolated", Switch(true), "Keep cookies and storage in memory, apart from other agents'"),
    ("lean", "lean", Switch(true), "Answer with small views and what changed, and add tools to read, wait, scroll and batch"),
    ("max-answer-chars", "maxAnswerChars", Number, "Cut longer answers, and save the rest in a file; 0 for no limit"),
    ("mobile", "short.mobile", Switch(true), "Emulate a common phone"),
    ("no-sandbox", "browser.launchOptions.chromiumSandbox", Switch(false), "Turn Chromium's sandbox off [default: only as root]"),
    ("no-tab-group", "tabGroup", Switch(false), "With --extension, do not put the session's tabs into a group"),
    ("no-webmcp", "webmcp", Switch(false), "Do not offer the tools that pages register"),
    ("output-dir", "outputDir", Text, "Where files without a given name go [default: .playwright-mcp]"),
    ("output-max-size", "outputMaxSize", Number, "Bytes in that folder above which the oldest files are deleted"),
    ("port", "server.port", Number, "Serve HTTP on this port, not stdio"),
    ("profile-dir-name", "profileDirName", Text, "Which of your browser's profiles --extension uses"),
    ("proxy-bypass", "short.proxyBypass", Text, "Domains to reach without the proxy, separated by commas"),
    ("proxy-server", "short.proxyServer", Text, "A proxy, such as http://proxy:3128 or socks5://proxy:1080"),
    ("redact-url-params", "redactUrlParams", List(','), "URL parameters whose values answers show as <redacted>, such as access_token,code"),
    ("remote-header", "browser.remoteHeaders", Headers, "Headers for the connection to --endpoint"),
    ("resume-session", "resumeSession", Switch(true), "Refused: --slot rejoins a session"),
    ("sandbox", "browser.launchOptions.chromiumSandbox", Switch(true), "Turn Chromium's sandbox on"),
    ("save-session", "saveSession", Switch(true), "Log every call and answer in the output folder"),
    ("secrets", "short.secrets", Text, "A dotenv file of values to type by name and to hide in answers"),
    ("session-color", "sessionColor", Choice(&["blue", "red", "yellow", "green", "pink", "purple", "cyan", "orange"]), "With --extension, the colour of the session's tab group"),
    ("session-name", "sessionName", Text, "With --extension, the title of the session's tab group [default: the slot]"),
    ("shared-browser-context", "sharedBrowserContext", Switch(true), "Give all HTTP clients one session"),
    ("snapshot-boxes", "snapshot.boxes", Switch(true), "Show each element's box in snapshots"),
    ("snapshot-mode", "snapshot.mode", Choice(&["full", "diff", "none"]), "What an action's answer has: a link to a snapshot, what changed, or neither"),
    ("storage-state", "browser.contextOptions.storageState", Text, "A state file that a new session starts from"),
    ("test-id-attribute", "testIdAttribute", Text, "The attribute of getByTestId [default: data-testid]"),
    ("timeout-action", "timeouts.action", Number, "Milliseconds that an action waits for its element [default: 5000]"),
    ("timeout-navigation", "timeouts.navigation", Number, "Milliseconds that a navigation may take [default: 60000]"),
    ("timeout-settle", "timeouts.settle", Number, "Timers that an action starts count if due within this many milliseconds [default: 500]"),
    ("user-agent", "browser.contextOptions.userAgent", Text, "The user agent string"),
    ("user-data-dir", "browser.userDataDir", Text, "A profile folder, in place of a named profile"),
    ("view-chars", "viewChars", Number, "With --lean, the size of a view [default: 6000]"),
    ("viewport-size", "browser.contextOptions.viewport", Size, "The size of pages, such as 1280x720"),
    ("vision", "short.vision", Switch(true), "The older name of --caps vision"),
];

/// This flag sets no key, so no configuration file can undo it.
pub const POLICY: &str = "policy";

/// The flags whose variables start with `FORGE_`.
const OWN_FLAGS: [&str; 4] = ["activity-pictures", "hand-off-wait", "lean", "view-chars"];

/// The variable of a flag, less the prefix, where it is not simply the flag in capitals.
const VARIABLES: [(&str, &str); 4] = [
    ("cdp-header", "CDP_HEADERS"),
    ("no-webmcp", "WEBMCP"),
    ("remote-header", "REMOTE_HEADERS"),
    ("secrets", "SECRETS_FILE"),
];

pub fn arguments() -> impl Iterator<Item = Arg> {
    let policy =
        Arg::new(POLICY).long(POLICY).value_name("FILE").env("FORGE_POLICY").global(true).action(ArgAction::Append);
    let policy = policy
        .value_parser(clap::value_parser!(std::path::PathBuf))
        .help("Where sessions may connect, and whether they may write or run code");
    let upstreams = FLAGS.iter().map(|&(name, _, kind, help)| {
        let argument = Arg::new(name).long(name).help(help).global(true);
        match kind {
            Switch(_) => argument.action(ArgAction::SetTrue),
            Choice(choices) => argument.value_name("CHOICE").value_parser(choices.to_vec()),
            List(_) if matches!(name, "caps" | "allowed-origins" | "blocked-origins" | "redact-url-params") => {
                argument.value_name("LIST").action(ArgAction::Append)
            }
            List(_) | Many | Headers => argument.value_name("VALUE").action(ArgAction::Append).num_args(1..),
            OptionalText => argument.value_name("VALUE").num_args(0..=1).default_missing_value("true"),
            Text | Number | Size => argument.value_name("VALUE"),
        }
    });
    upstreams.chain([policy])
}

/// What the flags set.
pub fn from_command_line(matches: &ArgMatches) -> Result<Value> {
    let mut given: Vec<_> = FLAGS
        .iter()
        .filter(|(name, ..)| matches.value_source(name) == Some(clap::parser::ValueSource::CommandLine))
        .collect();
    // Of `--sandbox` and `--no-sandbox`, the later one counts.
    given.sort_by_key(|(name, ..)| matches.index_of(name));
    let mut layer = json!({});
    for &(name, key, kind, _) in given {
        let value = match kind {
            Switch(value) => value.into(),
            _ => {
                let texts: Vec<&str> =
                    matches.get_many::<String>(name).into_iter().flatten().map(String::as_str).collect();
                // That is what a client's template leaves of a setting that was not filled in.
                if texts.iter().all(|text| text.is_empty()) {
                    continue;
                }
                kind.parse(&texts).with_context(|| format!("--{name}"))?
            }
        };
        set(&mut layer, key, value);
    }
    Ok(layer)
}

/// What the variables set.
pub fn from_environment() -> Result<Value> {
    let mut layer = json!({});
    for &(flag, key, kind, _) in FLAGS {
        let renamed = VARIABLES.iter().find(|(known, _)| *known == flag).map(|(_, name)| (*name).to_owned());
        let negates = renamed.is_none() && matches!(kind, Switch(false));
        let prefix = if OWN_FLAGS.contains(&flag) { "FORGE" } else { "PLAYWRIGHT_MCP" };
        let name = format!("{prefix}_{}", renamed.unwrap_or_else(|| flag.to_uppercase().replace('-', "_")));
        if let Some(text) = variable(&name) {
            let value = kind.parse(&[&text]).context(name)?;
            set(&mut layer, key, if negates { (value == false).into() } else { value });
        }
    }
    Ok(layer)
}

/// How the flag that sets `key` reads its text, if there is one.
pub fn kind_of(key: &str) -> Option<Kind> {
    FLAGS.iter().find(|(_, known, ..)| *known == key).map(|(_, _, kind, _)| *kind)
}

/// The flag that sets the key at a JSON pointer.
pub(super) fn flag_at(pointer: &str) -> Option<&'static str> {
    FLAGS.iter().find(|(_, key, ..)| pointer.split('/').skip(1).eq(key.split('.'))).map(|(flag, ..)| *flag)
}

impl Kind {
    pub fn parse(self, texts: &[&str]) -> Result<Value> {
        let text = texts.last().copied().unwrap_or_default().trim();
        Ok(match self {
            Switch(_) => match text.to_lowercase().as_str() {
                "true" | "1" | "yes" | "on" => true.into(),
                "false" | "0" | "no" | "off" => false.into(),
                _ => bail!("{text:?} is neither true nor false"),
            },
            Text => text.into(),
            OptionalText => Switch(true).parse(texts).unwrap_or_else(|_| text.into()),
            Number => {
                let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
                (number.with_context(|| format!("{text:?} is not a number of 0 or more"))?.round() as u64).into()
            }
            Size => {
                let side = |side: &str| side.trim().parse::<u32>().ok().filter(|side| *side > 0);
                let sides = text.split_once(['x', 'X', ',']).and_then(|(width, height)| side(width).zip(side(height)));
                let (width, height) =
                    sides.with_context(|| format!("Invalid resolution format: {text:?} is not like \"800x600\""))?;
                json!({ "width": width, "height": height })
            }
            Choice(choices) if choices.contains(&text) => text.into(),
            Choice(choices) => bail!("{text:?} is not one of {}", choices.join(", ")),
            List(separator) => texts
                .iter()
                .flat_map(|text| text.split(separator))
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect(),
            Many => texts.iter().copied().collect(),
            Headers => {
                let header = |text: &&str| {
                    // A name alone is a header with an empty value.
                    let (name, value) = text.split_once(':').unwrap_or((text, ""));
                    let is_name = !name.trim().is_empty() && !name.trim().contains([' ', '=']);
                    ensure!(is_name, "a header is written \"Name: value\"");
                    Ok((name.trim().to_owned(), value.trim().into()))
                };
                texts.iter().map(header).collect::<Result<Map<_, _>>>()?.into()
            }
        })
    }
}

//! Merges the file, the variables and the flags into one configuration, each over the one before.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use browser_fleet::{Settings, config::Config};
use clap::ArgMatches;
use forge_mcp::Capability;
use forge_primitives::Upstream;
use serde_json::{Value, json};

use super::{dotenv, files, flags, proxy, set, variable};

const DEVICES: &str = include_str!("../../../../specs/playwright-devices.json");
const CHANNELS: [&str; 8] =
    ["chrome", "chrome-beta", "chrome-canary", "chrome-dev", "msedge", "msedge-beta", "msedge-canary", "msedge-dev"];

const MEDIA_FEATURES: [(&str, &[&str]); 4] = [
    ("colorScheme", &["light", "dark", "no-preference"]),
    ("reducedMotion", &["reduce", "no-preference"]),
    ("forcedColors", &["active", "none"]),
    ("contrast", &["more", "no-preference"]),
];

/// The objects that are merged key by key. Any other value replaces the one before it whole.
const SECTIONS: [&str; 8] =
    ["browser", "launchOptions", "contextOptions", "console", "network", "server", "snapshot", "timeouts"];

/// Paths that start at the working folder, wherever they were set.
const PATHS: [&str; 4] = [
    "/outputDir",
    "/browser/userDataDir",
    "/browser/launchOptions/executablePath",
    "/browser/contextOptions/storageState",
];
/// The files that only a flag or a variable can name.
const SHORT_PATHS: [&str; 2] = ["/short/config", "/short/secrets"];
/// Paths that, in a file, start at that file.
const SCRIPT_PATHS: [&str; 2] = ["/browser/initScript", "/browser/initPage"];
/// The paths that only Playwright reads.
const PLAYWRIGHT_PATHS: [&str; 5] = [
    "/browser/launchOptions/tracesDir",
    "/browser/launchOptions/downloadsPath",
    "/browser/launchOptions/artifactsDir",
    "/browser/contextOptions/recordHar/path",
    "/browser/contextOptions/recordVideo/dir",
];

/// The configuration, typed and as JSON.
pub fn merged(matches: &ArgMatches, workspace: &Path, upstream: Upstream) -> Result<(Config, Value)> {
    let environment = flags::from_environment()?;
    let command_line = flags::from_command_line(matches)?;
    let file = [&command_line, &environment].into_iter().find_map(|layer| layer["short"]["config"].as_str());
    let file = file.map(|path| files::expand(path.as_ref(), workspace));

    let mut all = defaults()?;
    if let Some(path) = &file {
        let read = || {
            let mut layer = files::configuration(path)?;
            typed(&layer)?;
            if upstream >= Upstream::V0_0_86 {
                resolve_paths_in_file(&mut layer, path)?;
            }
            resolve_paths(&mut layer, &SCRIPT_PATHS, path.parent().unwrap_or(workspace));
            anyhow::Ok(layer)
        };
        merge(&mut all, read().with_context(|| path.display().to_string())?);
    }
    for layer in [environment, command_line] {
        let bypass = layer["short"]["proxyBypass"].clone();
        merge(&mut all, expand_shorthands(layer, workspace)?);
        if bypass.is_string() {
            bypass_proxy(&mut all, &bypass)?;
        }
    }
    resolve_paths(&mut all, &[&PATHS[..], &SCRIPT_PATHS].concat(), workspace);
    let mut config = typed(&all)?;
    proxy::normalize_all(&mut config.browser)?;
    if let Some(path) = file {
        all["configFile"] = json!(path);
    }
    Ok((config, all))
}

/// A flag's value in a form that means the same in any working folder.
pub fn anchored(flag: &str, value: &str, workspace: &Path) -> String {
    let mut paths = PATHS.iter().chain(&SCRIPT_PATHS).chain(&SHORT_PATHS);
    let is_path = flag == flags::POLICY || paths.any(|pointer| flags::flag_at(pointer) == Some(flag));
    if is_path && !value.is_empty() {
        files::expand(value.as_ref(), workspace).display().to_string()
    } else {
        value.into()
    }
}

/// The paths in the `--config` file that start at the working folder, made absolute, each with the flag that sets it.
pub fn paths_from_working_folder(settings: &Settings) -> Result<Vec<(&'static str, PathBuf)>> {
    let file = settings.written["configFile"].as_str().filter(|_| settings.upstream < Upstream::V0_0_86);
    let Some(layer) = file.map(|file| files::configuration(file.as_ref())).transpose()? else { return Ok(Vec::new()) };
    let relative = |pointer: &&str| {
        let written = Path::new(layer.pointer(pointer)?.as_str().filter(|path| !path.is_empty())?);
        let is_relative = written.is_relative() && !written.starts_with("~");
        is_relative.then_some((flags::flag_at(pointer)?, files::expand(written, &settings.workspace)))
    };
    Ok(PATHS.iter().filter_map(relative).collect())
}

fn typed(json: &Value) -> Result<Config> {
    let config: Config = serde_path_to_error::deserialize(json)?;
    for name in &config.capabilities {
        name.parse::<Capability>().context("capabilities")?;
    }
    // Chromium would take any word for these, and emulate nothing.
    let context = &json["browser"]["contextOptions"];
    for (key, choices) in MEDIA_FEATURES {
        if let Some(text) = context[key].as_str() {
            flags::Kind::Choice(choices).parse(&[text]).with_context(|| format!("browser.contextOptions.{key}"))?;
        }
    }
    for (key, limit) in [("latitude", 90.0), ("longitude", 180.0)] {
        let degrees = context["geolocation"][key].as_f64().unwrap_or_default();
        ensure!(
            degrees.abs() <= limit,
            "browser.contextOptions.geolocation.{key}: {degrees} is not between -{limit} and {limit}"
        );
    }
    Ok(config)
}

/// The proxy may be from an earlier layer.
fn bypass_proxy(all: &mut Value, domains: &Value) -> Result<()> {
    let sections = ["launchOptions", "contextOptions"].into_iter();
    let with_proxy: Vec<_> = sections.filter(|section| all["browser"][section]["proxy"].is_object()).collect();
    ensure!(!with_proxy.is_empty(), "--proxy-bypass needs --proxy-server beside it");
    for section in with_proxy {
        all["browser"][section]["proxy"]["bypass"] = domains.clone();
    }
    Ok(())
}

/// Upstream's defaults, and under them the variables of playwright-browser-manager-mcp.
fn defaults() -> Result<Value> {
    let has_display = forge_system::SYSTEM.has_desktop(&forge_system::own_environment());
    let mut layer = json!({
        "browser": { "browserName": "chromium", "launchOptions": { "headless": !has_display }, "contextOptions": {} },
        "codegen": variable("PW_LANG_NAME").filter(|name| ["python", "java", "csharp"].contains(&name.as_str())).as_deref().unwrap_or("typescript"),
        "timeouts": { "action": 5000, "navigation": 60000, "expect": 5000, "settle": 500 },
    });
    if let Some(text) = variable("PSMCP_HEADLESS_DEFAULT") {
        set(
            &mut layer,
            "browser.launchOptions.headless",
            flags::Kind::Switch(true).parse(&[&text]).context("PSMCP_HEADLESS_DEFAULT")?,
        );
    }
    if let Some(path) = variable("PSMCP_BROWSER_EXECUTABLE") {
        set(&mut layer, "browser.launchOptions.executablePath", path.into());
    }
    if let Some(name) = variable("PSMCP_DEFAULT_BROWSER") {
        choose_browser(&mut layer, &name).context("PSMCP_DEFAULT_BROWSER")?;
    }
    Ok(layer)
}

fn choose_browser(layer: &mut Value, name: &str) -> Result<()> {
    let (engine, channel) = match name {
        "firefox" | "webkit" => (name, None),
        "chromium" | "chrome-for-testing" => ("chromium", Some("chromium")),
        _ if CHANNELS.contains(&name) => ("chromium", Some(name)),
        _ if name.starts_with("moz-firefox") => ("firefox", Some(name)),
        _ => bail!("{name:?} is not one of chromium, firefox, webkit, {}", CHANNELS.join(", ")),
    };
    set(layer, "browser.browserName", engine.into());
    set(layer, "browser.launchOptions.channel", channel.into());
    Ok(())
}

/// Replaces the keys under `short` with what they stand for.
fn expand_shorthands(mut layer: Value, workspace: &Path) -> Result<Value> {
    let short = layer.as_object_mut().and_then(|keys| keys.shift_remove("short")).unwrap_or_default();
    let mut expanded = json!({});
    if let Some(name) = short["browser"].as_str() {
        choose_browser(&mut expanded, name).context("--browser")?;
    }
    ensure!(
        short["mobile"] != true || short["device"].is_null(),
        "Cannot use --mobile together with --device, pick one."
    );
    ensure!(
        short["mobile"] != true || short["browser"] != "firefox",
        "--mobile is not supported with the Firefox browser."
    );
    let phone =
        (short["mobile"] == true).then_some(if short["browser"] == "webkit" { "iPhone 17" } else { "Pixel 10" });
    if let Some(name) = short["device"].as_str().or(phone) {
        ensure!(layer["browser"]["cdpEndpoint"].is_null(), "Device emulation is not supported with cdpEndpoint.");
        set(&mut expanded, "browser.contextOptions", device(name)?);
    }
    if let Some(server) = short["proxyServer"].as_str() {
        let proxy = json!({ "server": server });
        set(&mut expanded, "browser.launchOptions.proxy", proxy.clone());
        set(&mut expanded, "browser.contextOptions.proxy", proxy);
    }
    if short["blockServiceWorkers"] == true {
        set(&mut expanded, "browser.contextOptions.serviceWorkers", "block".into());
    }
    if let Some(path) = short["secrets"].as_str().map(|path| files::expand(path.as_ref(), workspace)) {
        expanded["secrets"] = dotenv::read(&path).with_context(|| format!("--secrets {}", path.display()))?;
    }
    if short["vision"] == true {
        layer["capabilities"] =
            layer["capabilities"].as_array().into_iter().flatten().cloned().chain(["vision".into()]).collect();
    }
    merge(&mut expanded, layer);
    Ok(expanded)
}

fn device(name: &str) -> Result<Value> {
    let devices: serde_json::Map<String, Value> = serde_json::from_str(DEVICES).expect("the capture is valid");
    devices.get(name).cloned().with_context(|| {
        let family = name.split(' ').next().unwrap_or_default().to_lowercase();
        let similar: Vec<&str> = devices
            .keys()
            .map(String::as_str)
            .filter(|known| known.to_lowercase().starts_with(&family) && !known.ends_with("landscape"))
            .collect();
        format!(
            "--device: there is no device {name:?}. Try {}",
            if similar.is_empty() { "iPhone 15, Pixel 7 or iPad Mini".to_owned() } else { similar.join(", ") }
        )
    })
}

fn merge(base: &mut Value, over: Value) {
    let Value::Object(over) = over else { return };
    for (key, value) in over {
        if SECTIONS.contains(&key.as_str()) && base[&key].is_object() {
            merge(&mut base[&key], value);
        } else {
            base[&key] = value;
        }
    }
}

/// Has every path in a configuration file start at that file, or at the one that it links to.
fn resolve_paths_in_file(layer: &mut Value, file: &Path) -> Result<()> {
    let file = if file.is_symlink() { file.canonicalize()? } else { file.to_owned() };
    let folder = file.parent().context("it is not a file")?;
    resolve_paths(layer, &[&PATHS[..], &SCRIPT_PATHS, &PLAYWRIGHT_PATHS].concat(), folder);
    let certificates = layer.pointer_mut("/browser/contextOptions/clientCertificates").and_then(Value::as_array_mut);
    for certificate in certificates.into_iter().flatten() {
        resolve_paths(certificate, &["/certPath", "/keyPath", "/pfxPath"], folder);
    }
    Ok(())
}

fn resolve_paths(layer: &mut Value, pointers: &[&str], base: &Path) {
    for pointer in pointers {
        // An empty path is an unset one. Resolved, it would be the whole of `base`.
        if let Some((section, key)) = pointer.rsplit_once('/')
            && let Some(Value::Object(keys)) = layer.pointer_mut(section)
        {
            keys.retain(|name, path| name != key || path != "");
        }
        let paths = match layer.pointer_mut(pointer) {
            Some(Value::Array(paths)) => &mut paths[..],
            Some(path) => std::slice::from_mut(path),
            None => continue,
        };
        for path in paths {
            if let Some(text) = path.as_str() {
                *path = json!(files::expand(text.as_ref(), base));
            }
        }
    }
}

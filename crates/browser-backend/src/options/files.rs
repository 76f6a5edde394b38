//! The files that configure a server: upstream's JSON and INI files, `config.toml`, and a project's pool file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use browser_fleet::{
    Format,
    config::{ActivityBounds, ActivitySettings, Limits, Remote, VaultSettings},
    read_text,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    flags::{self, Kind},
    set,
    tidy::tidy,
};

const POOL_FILE: &str = ".claude/playwright-pool.json";

/// Upstream's configuration file.
pub fn configuration(path: &Path) -> Result<Value> {
    let text = read_text(path)?;
    let is_json = path.extension().is_none_or(|extension| extension != "ini") && text.trim_start().starts_with('{');
    let mut layer = if is_json { serde_json::from_str(&text)? } else { ini(&text)? };
    tidy(&mut layer);
    Ok(layer)
}

/// The lines that are not blank or comments, with their numbers.
fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with([';', '#']))
}

/// Dotted keys, optionally under `[section]` headers. `key[] = item` adds to a list.
fn ini(text: &str) -> Result<Value> {
    let mut layer = json!({});
    let mut section = String::new();
    for (number, line) in content_lines(text) {
        ensure!(
            !line.starts_with(['{', '/']),
            "line {number}: a JSON file starts with {{ and has no comments, and INI comments start with ; or #"
        );
        if let Some(name) = before_comment(line, &[';', '#']).strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
        {
            section = format!("{}.", name.trim());
            continue;
        }
        let (name, written) = line.split_once('=').map_or((line, "true"), |(name, value)| (name.trim(), value.trim()));
        let key = format!("{section}{}", name.trim_end_matches("[]"));
        let (text, quoted) = ini_value(written);
        let is_list = name.ends_with("[]")
            || key.ends_with(".args")
            || matches!(flags::kind_of(&key), Some(Kind::List(_) | Kind::Many));
        let value = match flags::kind_of(&key).or_else(|| kind_without_flag(&key)) {
            _ if is_list => {
                let earlier = layer.pointer(&format!("/{}", key.replace('.', "/"))).and_then(Value::as_array).cloned();
                let items = match flags::kind_of(&key) {
                    Some(Kind::List(separator)) => text.split(separator).map(str::trim).collect(),
                    _ => vec![text.as_str()],
                };
                Ok(earlier.into_iter().flatten().chain(items.into_iter().map(Value::from)).collect())
            }
            Some(Kind::Size) if text == "null" => Ok(Value::Null),
            Some(kind) => kind.parse(&[&text]),
            None if quoted || is_always_text(&key) => Ok(text.into()),
            None => Ok(serde_json::from_str(&text).unwrap_or_else(|_| text.into())),
        };
        set(&mut layer, &key, value.with_context(|| format!("line {number}: {key}"))?);
    }
    Ok(layer)
}

/// A value without its comment, and whether it was in quotes. Double quotes are JSON's; without any, `\;`, `\#` and `\\` escape.
fn ini_value(written: &str) -> (String, bool) {
    if let Some((text, rest)) = unquote(written) {
        let quoted = &written[..written.len() - rest.len()];
        // A Windows path is no JSON string, and stays as it is.
        let as_written = || if quoted.starts_with('"') { quoted[1..quoted.len() - 1].to_owned() } else { text };
        return (serde_json::from_str(quoted).unwrap_or_else(|_| as_written()), true);
    }
    let mut text = String::new();
    let mut characters = written.chars().peekable();
    while let Some(character) = characters.next().filter(|character| !";#".contains(*character)) {
        text.push(characters.next_if(|next| character == '\\' && ";#\\".contains(*next)).unwrap_or(character));
    }
    (text.trim_end().to_owned(), false)
}

/// How to read a key that no flag sets, where JSON's rules would not do.
fn kind_without_flag(key: &str) -> Option<Kind> {
    let (section, key) = key.strip_prefix("browser.")?.split_once('.')?;
    match (section, key) {
        ("contextOptions", "screen" | "recordVideo.size") => Some(Kind::Size),
        ("contextOptions", "acceptDownloads" | "bypassCSP" | "hasTouch" | "isMobile" | "javaScriptEnabled")
        | ("contextOptions", "offline" | "strictSelectors")
        | ("launchOptions", "handleSIGHUP" | "handleSIGINT" | "handleSIGTERM") => Some(Kind::Switch(true)),
        ("contextOptions", "recordVideo.dir") | ("launchOptions", "artifactsDir" | "downloadsPath" | "tracesDir") => {
            Some(Kind::Text)
        }
        _ => None,
    }
}

/// Keys whose value is text even when it looks like a number.
fn is_always_text(key: &str) -> bool {
    key.starts_with("secrets.") || key.contains("Headers.") || key.ends_with(".username") || key.ends_with(".password")
}

/// The text between a leading quote and its partner, and what follows.
fn unquote(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|quote| "\"'`".contains(*quote))?;
    let inner = &text[1..];
    let ends_value =
        |rest: &str| rest.trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| "\n#;".contains(next));
    let end = inner.match_indices(quote).map(|(at, _)| at).find(|at| ends_value(&inner[at + 1..]))?;
    let value =
        if quote == '"' { inner[..end].replace("\\n", "\n").replace("\\r", "\r") } else { inner[..end].to_owned() };
    Some((value, &inner[end + 1..]))
}

fn before_comment<'a>(text: &'a str, marks: &[char]) -> &'a str {
    text.split(marks).next().unwrap_or_default().trim()
}

/// `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HomeFile {
    version: Option<u64>,
    desks: Option<usize>,
    idle_timeout_seconds: Option<u64>,
    state_dir: Option<PathBuf>,
    pub profile_root: Option<PathBuf>,
    key_file: Option<PathBuf>,
    encrypt_state: bool,
    activity: Option<bool>,
    activity_days: Option<u32>,
    activity_mib: Option<u32>,
    pub remote: Remote,
    pub profiles: super::extensions::Profiles,
}

impl HomeFile {
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = read_text(path)?;
        check_version(
            Format::CONFIG,
            toml::from_str::<toml::Table>(&text)?
                .get("version")
                .and_then(|version| version.as_integer()?.try_into().ok()),
        )?;
        Ok(toml::from_str(&text)?)
    }

    pub fn vault(&self, home: &Path) -> VaultSettings {
        let key_file = self.key_file.as_ref().map(|file| expand(file, home));
        VaultSettings { home: Some(home.to_owned()), key_file, encrypts_state: self.encrypt_state }
    }

    pub fn activity(&self) -> Result<ActivitySettings> {
        let usual = ActivityBounds::default();
        let (days, mebibytes) =
            (self.activity_days.unwrap_or(usual.days), self.activity_mib.unwrap_or(usual.mebibytes));
        ensure!(days >= 1, "activity_days: it is at least 1. activity = false turns the record off");
        ensure!(mebibytes >= 4, "activity_mib: it is at least 4. activity = false turns the record off");
        Ok(ActivitySettings {
            is_only_for_fences: self.activity == Some(false),
            bounds: ActivityBounds { days, mebibytes },
        })
    }

    /// Relative paths start at `base`.
    pub fn limits(&self, base: &Path) -> Result<Limits> {
        ensure!(self.desks != Some(0), "desks: there must be at least one");
        let state_dir = self.state_dir.as_ref().map(|folder| expand(folder, base));
        Ok(Limits { desks: self.desks, idle_timeout_seconds: self.idle_timeout_seconds, state_dir })
    }
}

/// The limits that a workspace sets for its project. Keys that only other tools read are passed over.
pub fn pool(workspace: &Path) -> Result<Limits> {
    #[derive(Deserialize)]
    struct PoolFile {
        version: Option<u64>,
        desks: Option<Vec<Value>>,
        idle_timeout_seconds: Option<u64>,
        state_dir: Option<PathBuf>,
    }
    let path = workspace.join(POOL_FILE);
    let read = || {
        let PoolFile { version, desks, idle_timeout_seconds, state_dir } =
            serde_path_to_error::deserialize(serde_json::from_str::<Value>(&read_text(&path)?)?)?;
        check_version(Format::POOL, version)?;
        HomeFile {
            version,
            desks: desks.map(|desks| desks.len()),
            idle_timeout_seconds,
            state_dir,
            ..HomeFile::default()
        }
        .limits(workspace)
    };
    if path.exists() { read().with_context(|| path.display().to_string()) } else { Ok(Limits::default()) }
}

fn check_version(format: Format, version: Option<u64>) -> Result<()> {
    match version {
        Some(version) if version > format.version => {
            bail!("version: {version} is newer than this forge-mcp reads ({})", format.version)
        }
        _ => Ok(()),
    }
}

/// A path from a file or an MCP configuration, where no shell has expanded `~`.
pub fn expand(path: &Path, base: &Path) -> PathBuf {
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => base.join(path).components().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ini_values_get_the_types_of_their_keys() {
        let text = "; note\r\ncapabilities[] = pdf\r\ncapabilities[] = vision\r\nsecrets.PIN = 0042\r\n[browser.contextOptions]\r\nviewport = 640x480 ; small\r\nlocale = \"de-DE\"\r\nhasTouch = true";
        let context = json!({ "viewport": { "width": 640, "height": 480 }, "locale": "de-DE", "hasTouch": true });
        assert_eq!(
            ini(text).unwrap(),
            json!({ "capabilities": ["pdf", "vision"], "secrets": { "PIN": "0042" }, "browser": { "contextOptions": context } })
        );
    }

    #[test]
    fn ini_escapes_comments_and_switches_read_as_upstream_reads_them() {
        let text = r#"
            [secrets] ; note
            A = x\;y\#z\n ; note
            B = "a\\new \"b\""
            C = "C:\Users\new"
            [browser.contextOptions]
            hasTouch = 1
            permissions = camera, microphone
        "#;
        let secrets = json!({ "A": "x;y#z\\n", "B": "a\\new \"b\"", "C": "C:\\Users\\new" });
        let context = json!({ "hasTouch": true, "permissions": ["camera", "microphone"] });
        assert_eq!(ini(text).unwrap(), json!({ "secrets": secrets, "browser": { "contextOptions": context } }));
    }
}

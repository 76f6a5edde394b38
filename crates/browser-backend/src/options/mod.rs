//! From flags, variables and files to the settings that a server runs with. A wrong one stops start-up here.

mod dotenv;
mod extensions;
mod files;
pub mod flags;
mod layers;
pub mod playwright;
mod proxy;
pub mod relay;
mod remote;
mod tidy;
mod trust;
mod unsupported;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use browser_fleet::{
    LEAST_ANSWER_CHARS, Settings, VIEW_CHARS, Vault,
    config::{Config, Policy},
    read_storage_state, read_text,
};
use clap::ArgMatches;
use forge_mcp::{Capability, Family, McpServerBuilder, ToolFamily};
use forge_primitives::{MAX_WAIT_SECONDS, ProfileName, Upstream, random_id};
use forge_system::SYSTEM;
use serde_json::{Value, json};

use self::files::HomeFile;
pub use self::layers::{anchored, paths_from_working_folder};
use crate::home::Home;

/// A browser gets these variables of its caller's, and those that start with one of the prefixes. Tokens and keys that
/// an agent's process has stay out of a browser that others share.
const BROWSER_VARIABLES: [&str; 19] = [
    "ALL_PROXY",
    "CHROME_DEVEL_SANDBOX",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "LANG",
    "LANGUAGE",
    "LD_LIBRARY_PATH",
    "LOGNAME",
    "NO_PROXY",
    "PATH",
    "PULSE_SERVER",
    "TMPDIR",
    "TZ",
    "USER",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];
const BROWSER_PREFIXES: [&str; 8] =
    ["FONTCONFIG_", "GTK_", "LC_", "SSL_CERT_", "XDG_CACHE", "XDG_CONFIG", "XDG_DATA", "XDG_RUNTIME"];

const MAX_REDACTED_PARAMS: usize = 100;
const MAX_SESSION_NAME_CHARS: usize = 200;

/// An environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Sets a dotted key, making the objects on the way to it.
fn set(layer: &mut Value, key: &str, value: Value) {
    *key.split('.').fold(layer, |parent, name| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[name]
    }) = value;
}

/// What a command line or an embedder has chosen. Variables and files supply the rest.
pub struct Choices<'a> {
    /// Parsed with [`flags::arguments`].
    pub matches: &'a ArgMatches,
    /// Where relative paths start.
    pub workspace: PathBuf,
    /// The version of upstream to stand in for.
    pub upstream: Upstream,
    /// The profile that was asked for by name.
    pub profile: Option<ProfileName>,
    /// Whether that profile is for a session that is being created, so that the other flags cannot conflict with it.
    pub profile_is_for_session: bool,
}

impl Choices<'_> {
    /// What the fleet needs to know of this client.
    pub fn settings(self, home: &Home) -> Result<Settings> {
        let Self { matches, workspace, upstream, profile, profile_is_for_session } = self;
        let (config, written) = layers::merged(matches, &workspace, upstream)?;
        check(&config)?;
        relay::check(&config, profile.is_some(), home)?;
        ensure!(
            profile.is_none()
                || profile_is_for_session
                || !config.browser.isolated && config.browser.user_data_dir.is_none(),
            "--profile cannot be used with --isolated or --user-data-dir"
        );
        let path = home.join("config.toml");
        let in_file = || path.display().to_string();
        let home_file = HomeFile::read(&path).with_context(in_file)?;
        remote::check(&home_file.remote).with_context(in_file)?;
        let chosen_root = |name| variable(name).map(|root| files::expand(root.as_ref(), &workspace));
        let configured_root = home_file.profile_root.as_ref().map(|root| files::expand(root, home.folder()));
        let is_passed_on = |name: &str| {
            BROWSER_VARIABLES.contains(&name.to_uppercase().as_str())
                || SYSTEM.essential_variables().contains(&name)
                || BROWSER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let variables = forge_system::own_environment().into_iter();
        let profile_root = chosen_root("FORGE_PROFILE_ROOT").or(configured_root).or(chosen_root("PSMCP_PROFILE_ROOT"));
        let mut settings = Settings {
            node: playwright::node_settings(&config, home, &workspace)?,
            trust: trust::from_variables(&workspace),
            config,
            written,
            upstream,
            environment: variables.filter(|(name, value)| is_passed_on(name) && !value.is_empty()).collect(),
            profile: profile.unwrap_or_default(),
            extensions: home_file.profiles.extensions(home.folder()).with_context(in_file)?,
            policy: policy(matches, &workspace)?,
            vault: home_file.vault(home.folder()),
            activity: home_file.activity().with_context(in_file)?,
            fleet: home_file.limits(home.folder()).with_context(in_file)?,
            remote: remote::with_variables(home_file.remote)?,
            project: files::pool(&workspace)?,
            workspace,
            client_id: random_id(),
            ..Settings::default()
        };
        settings.profile_root = profile_root.unwrap_or_else(|| usual_profile_root(&settings, home));
        Ok(settings)
    }
}

/// The settings of a server that is started in the home with no flags.
pub(crate) fn without_flags(home: &Home) -> Result<Settings> {
    let matches = &clap::Command::new("forge-mcp").args(flags::arguments()).try_get_matches_from(["forge-mcp"])?;
    let (workspace, upstream) = (home.folder().to_owned(), Upstream::default());
    Choices { matches, workspace, upstream, profile: None, profile_is_for_session: false }.settings(home)
}

/// What `--policy` names, and its file.
pub fn policy(matches: &ArgMatches, workspace: &Path) -> Result<Option<(Policy, PathBuf)>> {
    let given = matches.get_many::<PathBuf>(flags::POLICY).into_iter().flatten();
    match &Vec::from_iter(given.map(|path| files::expand(path, workspace)))[..] {
        [] => Ok(None),
        [path] => Ok(Some((Policy::read(path).context("--policy")?, path.clone()))),
        // For other flags the last value wins. For this flag that would silently drop a restriction.
        _ => bail!("--policy is given more than once. Put the rules into one file"),
    }
}

/// The stored secrets of a home, and their key.
pub fn vault(home: &Home) -> Result<Vault> {
    let path = home.join("config.toml");
    Ok(Vault::new(&HomeFile::read(&path).with_context(|| path.display().to_string())?.vault(home.folder())))
}

/// In the home, unless the browser is a snap and cannot write there: a snap sees only the user's folders that are not hidden.
fn usual_profile_root(settings: &Settings, home: &Home) -> PathBuf {
    let program = browser_fleet::executable(&settings.config.browser, settings, true).ok();
    let snap = program.and_then(|program| SYSTEM.snap_folder(&program, &settings.environment));
    let inside = home.folder().strip_prefix(SYSTEM.home(&settings.environment));
    let is_in_reach = inside.is_ok_and(|path| !path.to_string_lossy().starts_with('.'));
    snap.filter(|_| !is_in_reach).map_or_else(|| home.join("profiles"), |folder| folder.join("forge-mcp/profiles"))
}

/// The tools of the `browser` family that the settings turn on.
#[derive(Clone)]
pub struct BrowserFamily {
    capabilities: Vec<Capability>,
    upstream: Upstream,
    ignore_roots: bool,
    lean: bool,
    has_stored_secrets: bool,
}

impl BrowserFamily {
    pub fn of(settings: &Settings) -> Result<Self> {
        let capabilities = settings.config.capabilities.iter().map(|name| name.parse().context("capabilities"));
        let capabilities = capabilities.collect::<Result<_>>()?;
        let Config { ignore_roots, lean, .. } = settings.config;
        let has_stored_secrets = !Vault::new(&settings.vault).list_secrets().is_empty();
        Ok(Self { capabilities, upstream: settings.upstream, ignore_roots, lean, has_stored_secrets })
    }
}

impl ToolFamily for BrowserFamily {
    fn attach(self, builder: McpServerBuilder) -> McpServerBuilder {
        let builder =
            builder.attach(Family::Browser).upstream(self.upstream).ignore_roots(self.ignore_roots).lean(self.lean);
        self.capabilities
            .into_iter()
            .fold(builder.stored_secrets(self.has_stored_secrets), McpServerBuilder::capability)
    }
}

fn check(config: &Config) -> Result<()> {
    let browser = &config.browser;
    ensure!(
        !browser.isolated || browser.user_data_dir.is_none(),
        "Browser userDataDir is not supported in isolated mode."
    );
    ensure!(config.output_dir != Some(PathBuf::from("/")), "--output-dir cannot point to a system directory: /.");
    ensure!(
        config.answer_limit().is_none_or(|limit| limit >= LEAST_ANSWER_CHARS),
        "--max-answer-chars (maxAnswerChars): it is at least {LEAST_ANSWER_CHARS}, or 0 for no limit"
    );
    ensure!(
        VIEW_CHARS.contains(&config.view_chars()),
        "--view-chars (viewChars): it is at least {}, since a smaller view has no room beside its folds, and at most {}",
        VIEW_CHARS.start(),
        VIEW_CHARS.end()
    );
    ensure!(
        config.hand_off_wait.is_none_or(|seconds| seconds <= MAX_WAIT_SECONDS),
        "--hand-off-wait (handOffWait): it is at most {MAX_WAIT_SECONDS} seconds"
    );
    ensure!(config.lean || config.view_chars.is_none(), "--view-chars (viewChars): there are views only with --lean");
    ensure!(
        config.redact_url_params.len() <= MAX_REDACTED_PARAMS,
        "--redact-url-params (redactUrlParams): it names at most {MAX_REDACTED_PARAMS} parameters"
    );
    ensure!(
        config.session_name.as_ref().is_none_or(|name| name.chars().count() <= MAX_SESSION_NAME_CHARS),
        "--session-name (sessionName): it has at most {MAX_SESSION_NAME_CHARS} characters"
    );
    unsupported::check(config)?;
    for (what, paths) in [("script", &browser.init_script), ("page", &browser.init_page)] {
        for path in paths {
            ensure!(path.is_file(), "Init {what} file does not exist: {}", path.display());
            read_text(path)?;
        }
    }
    if let Some(Value::String(path)) = &browser.context_options.storage_state {
        read_storage_state(path.as_ref()).context("--storage-state")?;
    }
    Ok(())
}

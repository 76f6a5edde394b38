use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::LazyLock,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::Agent;

/// The world whose daemon all shared worlds use, and the process that clears it away.
static HOST: LazyLock<(World, Child)> = LazyLock::new(|| {
    let world = World::new();
    // A static is never dropped. This shell's input ends when the test binary does.
    let mut janitor = Command::new("sh");
    janitor.args(["-c", r#"cat; "$0" stop; rm -rf "$1""#, env!("CARGO_BIN_EXE_forge-mcp")]).arg(world.root.path());
    janitor.env("FORGE_HOME", &world.home).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    (world, janitor.spawn().unwrap())
});

/// A scratch home and a workspace for one test.
pub struct World {
    root: TempDir,
    /// The world that owns the home, if this one does not.
    host: Option<&'static World>,
    pub home: PathBuf,
    pub workspace: PathBuf,
}

impl World {
    /// A world with a daemon of its own, which is stopped when the world is dropped.
    pub fn new() -> Self {
        Self::with_host(None)
    }

    /// A world that has its own workspace, but shares its home, daemon and browsers with other tests that run meanwhile.
    ///
    /// It suits a test that injects no fault, changes nothing in the home and does not look at the whole fleet.
    pub fn shared() -> Self {
        Self::with_host(Some(&HOST.0))
    }

    fn with_host(host: Option<&'static World>) -> Self {
        let root = tempfile::Builder::new().prefix("ft-").tempdir().unwrap();
        let real = root.path().canonicalize().unwrap();
        let home = host.map_or_else(|| real.join("home"), |host| host.home.clone());
        let workspace = real.join("work");
        fs::create_dir(&workspace).unwrap();
        Self { root, host, home, workspace }
    }

    /// The binary with these arguments, in this world and without a display, so headless.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_forge-mcp"));
        command.args(arguments).current_dir(&self.workspace).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("FORGE_HOME", &self.home);
        let scratch = self.host.unwrap_or(self).root.path();
        command.env("HOME", scratch).env("TMPDIR", scratch);
        command.env("NODE_PATH", Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules"));
        command
    }

    /// Starts one more MCP server over stdio, as a client application would.
    pub fn agent(&self, flags: &[&str]) -> Agent {
        Agent::start(self.command(flags))
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub fn output(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let out = String::from_utf8_lossy(&output.stdout);
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{arguments:?} failed: {out}{error}");
        out.into_owned()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.output(&["status", "--json"])).unwrap()
    }

    /// The process ids of the running browsers.
    pub fn hosts(&self) -> Vec<Value> {
        self.status()["hosts"].as_array().unwrap().iter().map(|host| host["pid"].clone()).collect()
    }

    /// Waits until a state file under the home holds `text`.
    pub fn until_saved(&self, text: &str) {
        let holds = |folder: &str| {
            let files = fs::read_dir(self.home.join(folder)).into_iter().flatten().flatten().map(|entry| entry.path());
            files
                .filter(|path| path.extension().is_some_and(|it| it == "json"))
                .any(|path| fs::read_to_string(path).is_ok_and(|it| it.contains(text)))
        };
        super::until(text, || (holds("sessions/state") || holds("profiles/default")).then_some(()));
    }

    /// Waits until the daemon has noticed that a session's browser or page died.
    pub fn until_recovering(&self) {
        let is_recovering = |session: &Value| session["status"] == "recovering";
        super::until("a recovering session", || {
            self.status()["sessions"].as_array()?.iter().any(is_recovering).then_some(())
        });
    }

    /// Writes `config.toml`.
    pub fn configure(&self, text: impl AsRef<[u8]>) {
        self.write(self.home.join("config.toml"), text);
    }

    /// What a command or a server that has to fail says.
    #[track_caller]
    pub fn refusal(&self, flags: &[&str]) -> String {
        let output = self.run(flags);
        assert!(!output.status.success(), "{flags:?} succeeded");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// Writes a file, by its path from the workspace.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if self.host.is_none() {
            self.run(&["stop"]);
        }
    }
}

/// Kills a process of this world, by the id that `status` gave.
pub fn kill(pid: &Value) {
    signal(pid, Signal::KILL);
}

pub fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), signal).unwrap();
}

pub fn is_running(pid: &Value) -> bool {
    fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty())
}

//! The files that a caller may name, and where answers put theirs. What touches the disk belongs on the blocking pool.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path, PathBuf},
    sync::LazyLock,
    time::SystemTime,
};

use fancy_regex::Regex;
use forge_primitives::Grants;
use forge_system::SYSTEM;
use jiff::{SignedDuration, Timestamp};

use super::{Redactor, ledger::Ledger};
use crate::{
    Error, Settings,
    config::FilePaths,
    error::Result,
    fs::{errno, files_in},
};

const OUTPUT_FOLDER: &str = ".playwright-mcp";
const MAX_LINK_HOPS: usize = 40;
/// The expression for a name that [`Files::create_stamped`] gives, as upstream does.
pub(super) const STAMPED_NAME: &str =
    r"[a-z-]+-[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}-[0-9]{2}-[0-9]{2}-[0-9]{3}Z\.[a-z0-9]+";

/// One caller's view of the file system.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub workspace: PathBuf,
    pub output: PathBuf,
    pub unrestricted: bool,
    /// Folders with the logins of other projects, which stay closed even where they lie in the workspace.
    logins: Vec<PathBuf>,
    /// The policy and the key, which stay closed to all.
    guarded: Vec<PathBuf>,
    /// The files that a person named at the shell, wherever they are.
    named: Vec<PathBuf>,
    shows_absolute: bool,
    /// `--output-max-size`.
    size_limit: Option<u64>,
}

impl Files {
    pub fn new(settings: &Settings, workspace: Option<PathBuf>, grants: Grants) -> Self {
        let config = &settings.config;
        let workspace = workspace.unwrap_or_else(|| settings.workspace.clone());
        let output = config.output_dir.clone().unwrap_or_else(|| {
            // Desktop clients start their servers in `/`.
            let writable = workspace.parent().is_some() && forge_system::is_writable(&workspace);
            if writable { workspace.clone() } else { SYSTEM.temporary_folder(&settings.environment) }
                .join(OUTPUT_FOLDER)
        });
        let unrestricted = config.allow_unrestricted_file_access && grants.outside_files;
        let logins =
            [Some(&settings.profile_root), settings.fleet.state_dir.as_ref(), config.browser.user_data_dir.as_ref()];
        let is_closed = |folder: &&PathBuf| !grants.all_profiles && !unrestricted && !workspace.starts_with(folder);
        let logins = logins.into_iter().flatten().filter(is_closed).cloned().collect();
        let shows_absolute = config.file_paths == FilePaths::Absolute;
        let size_limit = config.output_max_size.filter(|limit| *limit > 0);
        let named = settings.named_files.iter().map(|path| normalize(path)).collect();
        let guarded = settings.policy.iter().map(|(_, file)| file).chain(&settings.vault.key_file).cloned().collect();
        Self { workspace, output, unrestricted, logins, guarded, named, shows_absolute, size_limit }
    }

    /// The path that the caller means by `name`, if it lies in the workspace or output folder with links resolved.
    pub fn resolve(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = normalize(&self.workspace.join(name));
        if path
            .components()
            .any(|part| matches!(part, Component::Normal(name) if !SYSTEM.is_plain_name(&name.to_string_lossy())))
        {
            return Err(Error::Refused(format!(
                "{} is not a name that a file can have on this system.",
                path.display()
            )));
        }
        let real = real_path(&path, MAX_LINK_HOPS).map_err(errno::failed("realpath", &path))?;
        let holds = |root: &PathBuf| real_path(root, MAX_LINK_HOPS).is_ok_and(|root| real.starts_with(root));
        if !self.unrestricted && !self.named.contains(&path) && ![&self.output, &self.workspace].into_iter().any(holds)
        {
            let path = path.display();
            let output = self.output.display();
            let workspace = self.workspace.display();
            return Err(Error::Refused(format!(
                "File access denied: {path} is outside allowed roots. Allowed roots: {output}, {workspace}"
            )));
        }
        if self.logins.iter().any(holds) {
            return Err(Error::Refused(format!(
                "File access denied: {} is among the server's profiles and states.",
                path.display()
            )));
        }
        if self.guarded.iter().any(holds) {
            return Err(Error::Refused(format!(
                "File access denied: {} is the server's policy or key.",
                path.display()
            )));
        }
        // Opening a named pipe or a device could wait for ever.
        if fs::metadata(&real).is_ok_and(|kind| !kind.is_file() && !kind.is_dir()) {
            return Err(Error::Refused(format!("{} is not a regular file.", path.display())));
        }
        Ok(path)
    }

    /// Writes the file that the caller named, or else a new `<prefix>-<time>.<extension>` in the output folder.
    pub fn write(&self, name: Option<&str>, prefix: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let (path, mut file) = match name.filter(|name| !name.is_empty()) {
            Some(name) => {
                let path = self.resolve(name)?;
                let file = Self::open_named(&path, File::options().write(true).create(true).truncate(true))?;
                (path, file)
            }
            None => self.create_stamped(prefix, extension, Timestamp::now())?,
        };
        file.write_all(bytes).map_err(Error::file("write", &path))?;
        self.record(std::slice::from_ref(&path));
        Ok(path)
    }

    /// Opens a resolved path for writing, and makes its folder first.
    pub fn open_named(path: &Path, options: &fs::OpenOptions) -> Result<File> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(errno::failed("mkdir", folder))?;
        }
        options.open(path).map_err(errno::failed("open", path))
    }

    /// Creates a file that is named after `time`. If another agent has taken that name, the next millisecond is used.
    pub fn create_stamped(&self, prefix: &str, extension: &str, time: Timestamp) -> Result<(PathBuf, File)> {
        self.create_new(|attempt| {
            let time = time + SignedDuration::from_millis(attempt.into());
            format!("{prefix}-{}-{:03}Z.{extension}", time.strftime("%Y-%m-%dT%H-%M-%S"), time.subsec_millisecond())
        })
    }

    /// Creates the first of `name(0)`, `name(1)` and so on that does not exist yet in the output folder.
    pub fn create_new(&self, name: impl Fn(u32) -> String) -> Result<(PathBuf, File)> {
        fs::create_dir_all(&self.output).map_err(Error::file("create", &self.output))?;
        let mut attempt = 0;
        loop {
            let path = self.output.join(SYSTEM.plain_name(&name(attempt)));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                created => return Ok((path.clone(), created.map_err(Error::file("write", path))?)),
            }
        }
    }

    /// A path as answers show it.
    pub fn show(&self, path: &Path) -> String {
        let shown = self.show_bare(path);
        if shown.contains(std::path::is_separator) || shown.starts_with('.') { shown } else { format!("./{shown}") }
    }

    /// Like [`show`](Self::show), without a leading `./`.
    pub fn show_bare(&self, path: &Path) -> String {
        if self.shows_absolute {
            return path.display().to_string();
        }
        let shared = self.workspace.components().zip(path.components()).take_while(|(ours, its)| ours == its).count();
        let up = self.workspace.components().skip(shared).map(|_| Component::ParentDir);
        up.chain(path.components().skip(shared)).collect::<PathBuf>().display().to_string()
    }

    pub fn has_size_limit(&self) -> bool {
        self.size_limit.is_some()
    }

    /// Notes that we wrote these files, so that trimming may delete them for as long as nobody changes them.
    pub fn record(&self, written: &[PathBuf]) {
        // An unrecorded file is merely never deleted, and the next trimming reports the same failure.
        let _ = self.update_ledger(written, |_, _| {});
    }

    /// Records the files that an answer names, and deletes our oldest others until all fit `--output-max-size`.
    pub fn trim_output(&self, named: &[PathBuf]) -> Result<()> {
        self.update_ledger(named, |ledger, limit| ledger.trim(limit, named))
    }

    fn update_ledger(&self, written: &[PathBuf], then: impl FnOnce(&mut Ledger<'_>, u64)) -> Result<()> {
        let Some(limit) = self.size_limit.filter(|_| self.output.is_dir()) else { return Ok(()) };
        let real = |path| real_path(path, MAX_LINK_HOPS).map_err(errno::failed("realpath", path));
        // If the output folder contains the workspace, a named file such as a download is part of the user's work.
        let holds_workspace = real(&self.workspace)?.starts_with(real(&self.output)?);
        let mut ledger = Ledger::open(&self.output)?;
        written.iter().filter(|path| !holds_workspace || is_stamped(path)).for_each(|path| ledger.add(path));
        then(&mut ledger, limit);
        ledger.save()
    }

    /// Redacts a trace that has been stopped, and records the resources that it has written since it `started`.
    pub fn finish_trace(&self, trace: &Path, started: SystemTime, redactor: &Redactor) -> Result<()> {
        let is_new = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= started);
        let resources: Vec<_> = files_in(&trace.with_file_name("resources")).filter(is_new).collect();
        if redactor.is_active() {
            redactor.redact_trace(trace)?;
        }
        self.record(&resources);
        Ok(())
    }
}

/// True if the file's name was generated from the time.
pub(crate) fn is_stamped(path: &Path) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{STAMPED_NAME}$")).expect("the expression is valid"));
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| NAME.is_match(name).unwrap_or_default())
}

/// Removes `.` and `..` without asking the file system.
fn normalize(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, component| {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
        normal
    })
}

/// Where a path leads, even if it, or the target of a link in it, does not exist yet.
fn real_path(path: &Path, hops: usize) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound && hops > 0 => {
            let parent = real_path(parent, hops)?;
            match fs::read_link(parent.join(name)) {
                Ok(target) => real_path(&parent.join(target), hops - 1),
                Err(_) => Ok(parent.join(name)),
            }
        }
        (resolved, _) => resolved,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_do_not_lead_out_of_the_workspace() {
        let root = tempfile::tempdir().unwrap();
        let workspace = root.path().join("work");
        fs::create_dir(&workspace).unwrap();
        symlink(root.path(), workspace.join("up")).unwrap();
        symlink(root.path().join("absent"), workspace.join("dangling")).unwrap();
        let files = Files::new(&Settings::default(), Some(workspace.clone()), Grants::ALL);
        for name in ["../a", "up/a", "dangling", "/etc/passwd", "../work-other/a"] {
            assert!(files.resolve(name).unwrap_err().to_string().starts_with("File access denied"), "{name}");
        }
        assert_eq!(files.resolve("new/../deep/a.png").unwrap(), workspace.join("deep/a.png"));
        assert_eq!([workspace.join("a"), root.path().join("b")].map(|path| files.show(&path)), ["./a", "../b"]);
    }
}

//! The files that a caller may name, and where answers put theirs.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path, PathBuf},
};

use forge_primitives::Grants;
use jiff::{SignedDuration, Timestamp};

use crate::{Error, Settings, config::FilePaths, error::Result, fs::errno};

const OUTPUT_FOLDER: &str = ".playwright-mcp";
const MAX_LINK_HOPS: usize = 40;

/// One caller's view of the file system.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub workspace: PathBuf,
    pub output: PathBuf,
    pub unrestricted: bool,
    /// Folders with the logins of other projects, which stay closed even where they lie in the workspace.
    logins: Vec<PathBuf>,
    shows_absolute: bool,
}

impl Files {
    pub fn new(settings: &Settings, workspace: Option<PathBuf>, grants: Grants) -> Self {
        let (config, workspace) = (&settings.config, workspace.unwrap_or_else(|| settings.workspace.clone()));
        let output = config.output_dir.clone().unwrap_or_else(|| {
            // Desktop clients start their servers in `/`.
            let writable =
                workspace.parent().is_some() && rustix::fs::access(&workspace, rustix::fs::Access::WRITE_OK).is_ok();
            let temporary = || PathBuf::from(settings.environment.get("TMPDIR").map_or("/tmp", String::as_str));
            if writable { workspace.clone() } else { temporary() }.join(OUTPUT_FOLDER)
        });
        let unrestricted = config.allow_unrestricted_file_access && grants.outside_files;
        let logins =
            [Some(&settings.profile_root), settings.fleet.state_dir.as_ref(), config.browser.user_data_dir.as_ref()];
        let is_closed = |folder: &&PathBuf| !grants.all_profiles && !unrestricted && !workspace.starts_with(folder);
        let logins = logins.into_iter().flatten().filter(is_closed).cloned().collect();
        Self { workspace, output, unrestricted, logins, shows_absolute: config.file_paths == FilePaths::Absolute }
    }

    /// The path that the caller means by `name`, if it lies in the workspace or output folder with links resolved.
    pub fn resolve(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = normalize(&self.workspace.join(name));
        let real = real_path(&path, MAX_LINK_HOPS).map_err(errno::failed("realpath", &path))?;
        let holds = |root: &PathBuf| real_path(root, MAX_LINK_HOPS).is_ok_and(|root| real.starts_with(root));
        if !self.unrestricted && ![&self.output, &self.workspace].into_iter().any(holds) {
            let (path, output, workspace) = (path.display(), self.output.display(), self.workspace.display());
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
                if let Some(folder) = path.parent() {
                    fs::create_dir_all(folder).map_err(errno::failed("mkdir", folder))?;
                }
                let file = File::create(&path).map_err(errno::failed("open", &path))?;
                (path, file)
            }
            None => self.create_stamped(prefix, extension, Timestamp::now())?,
        };
        file.write_all(bytes).map_err(Error::file("write", &path))?;
        Ok(path)
    }

    /// Agents that share a folder can want a name in the same millisecond. The later one takes the next.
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
            let path = self.output.join(name(attempt));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                created => return Ok((path.clone(), created.map_err(Error::file("write", path))?)),
            }
        }
    }

    /// A path as answers show it.
    pub fn show(&self, path: &Path) -> String {
        let shown = self.show_bare(path);
        if shown.contains('/') || shown.starts_with('.') { shown } else { format!("./{shown}") }
    }

    /// The same without a leading `./`.
    pub fn show_bare(&self, path: &Path) -> String {
        if self.shows_absolute {
            return path.display().to_string();
        }
        let shared = self.workspace.components().zip(path.components()).take_while(|(ours, its)| ours == its).count();
        let up = self.workspace.components().skip(shared).map(|_| Component::ParentDir);
        up.chain(path.components().skip(shared)).collect::<PathBuf>().display().to_string()
    }

    /// Deletes the oldest files of the output folder until it holds at most `limit` bytes, sparing `keep`.
    pub fn trim_output(&self, limit: u64, keep: &[PathBuf]) {
        let (mut files, mut folders) = (Vec::new(), vec![self.output.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.metadata() {
                    Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                    Ok(kind) if kind.is_file() => files.push((kind.modified().ok(), kind.len(), entry.path())),
                    _ => {}
                }
            }
        }
        files.sort();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total > limit && !keep.contains(&path) && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
    }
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

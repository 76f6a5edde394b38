//! The folders under `.forge/runs`: one for each flow, with its journal and a folder for each table or run.

use std::{
    cmp::Reverse,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use forge_primitives::SessionName;

use crate::{
    Error,
    caller::Files,
    error::Result,
    fs::{files_in, replace},
};

/// How many folders of a flow's runs are kept.
const KEPT_RUNS: usize = 20;
const LOCK: &str = "lock";
pub(crate) const RESULTS: &str = "results.jsonl";
pub(crate) const DRY_RESULTS: &str = "dry-run.jsonl";
pub(super) const SCRATCH: &str = "rows-so-far.jsonl";
/// The endings of the files that are kept of a page on which a run has stopped.
pub(crate) const EVIDENCE: [&str; 3] = ["page.yml", "console.log", "screenshot.png"];

/// Makes the folder of one run of a flow. What runs leave behind is kept out of version control.
pub(crate) fn runs_folder(files: &Files, flow: &SessionName, run: &str) -> Result<PathBuf> {
    let folder = files.resolve(format!(".forge/runs/{flow}/{run}"))?;
    fs::create_dir_all(&folder).map_err(Error::file("create", &folder))?;
    let ignore = files.resolve(".forge/runs/.gitignore")?;
    if !ignore.exists() {
        replace(&ignore, b"*\n")?;
    }
    Ok(folder)
}

/// Locks a run's folder for as long as the file is open. Gives `None` while another run has it.
pub(crate) fn lock_folder(folder: &Path) -> Result<Option<File>> {
    let path = folder.join(LOCK);
    let lock = File::create(&path).map_err(Error::file("lock", &path))?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(error) => Err(Error::file("lock", &path)(error.into())),
    }
}

/// Deletes the results and the evidence of the oldest runs beside `current`. Journals and other people's files stay.
pub(crate) fn prune_runs(current: &Path) {
    let siblings = current.parent().into_iter().flat_map(files_in).filter(|it| it != current && !it.is_symlink());
    let last_used = |folder: &Path| own_files(folder).filter_map(|file| file.metadata().ok()?.modified().ok()).max();
    let mut runs = Vec::from_iter(siblings.filter_map(|folder| Some((Reverse(last_used(&folder)?), folder))));
    runs.sort();
    for (_, folder) in runs.into_iter().skip(KEPT_RUNS - 1) {
        let Ok(Some(lock)) = lock_folder(&folder) else { continue };
        // What cannot be deleted now is tried again after the next run.
        own_files(&folder).for_each(|file| drop(fs::remove_file(file)));
        drop(lock);
        if files_in(&folder).all(|file| file.ends_with(LOCK)) {
            let _ = fs::remove_file(folder.join(LOCK)).and_then(|()| fs::remove_dir(&folder));
        }
    }
}

fn own_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    files_in(folder).filter(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let of_row = name.strip_prefix("row-").and_then(|rest| rest.split_once('-')).map(|(_, ending)| ending);
        [RESULTS, DRY_RESULTS, SCRATCH].contains(&&*name) || EVIDENCE.contains(&of_row.unwrap_or(&name))
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn old_runs_are_pruned_but_not_their_journals_nor_other_files_nor_a_run_under_way() {
        let root = tempfile::tempdir().unwrap();
        let folder = |number: usize| root.path().join(format!("run-{number}"));
        for number in 0..25 {
            fs::create_dir(folder(number)).unwrap();
            let other = ["journal.jsonl", "notes.txt"].get(number).copied();
            for name in [RESULTS, "row-1-page.yml"].into_iter().chain(other) {
                let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + number as u64);
                File::create(folder(number).join(name)).unwrap().set_modified(modified).unwrap();
            }
        }
        let _under_way = lock_folder(&folder(2)).unwrap();
        prune_runs(&root.path().join("current"));

        let names_in = |number| {
            let names = files_in(&folder(number)).map(|file| file.file_name().unwrap().to_string_lossy().into_owned());
            let mut names = Vec::from_iter(names.filter(|name| name != LOCK));
            names.sort();
            names.join(" ")
        };
        let whole = "results.jsonl row-1-page.yml";
        assert_eq!([0, 1, 2, 6].map(names_in), ["journal.jsonl", "notes.txt", whole, whole]);
        assert!(!folder(5).exists());
    }
}

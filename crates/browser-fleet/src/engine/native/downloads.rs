//! Moves a session's downloads into its caller's output folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use browser_driver::{Download, GroupObserver, Page};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use crate::{Error, caller::Caller, caller::Files, error::Result, fs::off_thread};

const MAX_EVENTS: usize = 100;
const MAX_NAME_CHARS: usize = 60;

/// The downloads of one live session.
#[derive(Default)]
pub(crate) struct Downloads(Mutex<State>);

#[derive(Default)]
struct State {
    /// The names of those that have not finished.
    running: Vec<String>,
    /// Lines for the `Events` section, each with the file that it names.
    events: Vec<(String, Option<PathBuf>)>,
    /// The lines about ended downloads that no answer has reported yet.
    unreported: Vec<String>,
}

impl Downloads {
    pub fn running(&self) -> Vec<String> {
        self.0.lock().running.clone()
    }

    /// The outcomes that no answer has shown, for a session that is closing.
    pub fn take_unreported(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unreported)
    }

    pub fn take_events(&self) -> Vec<(String, Option<PathBuf>)> {
        let mut state = self.0.lock();
        state.unreported.clear();
        std::mem::take(&mut state.events)
    }

    fn begin(&self, name: &str) {
        let mut state = self.0.lock();
        state.running.push(name.to_owned());
        if state.events.len() < MAX_EVENTS {
            state.events.push((format!("- Downloading file {name} ..."), None));
        }
    }

    fn end(&self, name: &str, outcome: String, file: Option<PathBuf>) {
        let mut state = self.0.lock();
        if let Some(index) = state.running.iter().position(|running| running == name) {
            state.running.remove(index);
        }
        if state.events.len() < MAX_EVENTS {
            state.events.push((format!("- {outcome}"), file));
            state.unreported.push(outcome);
        }
    }
}

pub(super) struct Observer {
    pub recorder: crate::video::Recorder,
    pub notes: crate::answer::Notes,
    pub downloads: Arc<Downloads>,
    pub caller: Arc<Mutex<Caller>>,
}

impl GroupObserver for Observer {
    fn page_opened(&self, page: &Page) {
        self.recorder.follow(page);
    }

    fn page_reattached(&self, page: &Page) {
        self.notes.add(format!(
            "The browser took the relay's debugger off the tab at {}, and it is back. Requests and console messages \
            of that time are missing, routes did not apply to them, and refs in its frames are new.",
            page.url()
        ));
    }

    fn page_taken_back(&self, page: &Page) {
        self.notes.add(format!("The person took back the tab at {}. It is no longer yours.", page.url()));
    }

    fn download_started(&self, download: Download) -> BoxFuture<'static, ()> {
        let downloads = self.downloads.clone();
        let files = self.caller.lock().files.clone();
        let name = download.suggested_name.clone();
        downloads.begin(&name);
        Box::pin(async move {
            match save(&download, files.clone()).await {
                Ok(path) => {
                    downloads.end(&name, format!("Downloaded file {name} to \"{}\"", files.show(&path)), Some(path))
                }
                Err(error) => downloads.end(&name, format!("Download of {name} failed: {error}"), None),
            }
        })
    }
}

async fn save(download: &Download, files: Files) -> Result<PathBuf> {
    let staged = download.finished().await?;
    let name = download.suggested_name.clone();
    off_thread(move || {
        let (path, _) = files.create_new(|attempt| safe_name(&name, attempt))?;
        move_file(&staged, &path).map_err(Error::file("write", &path))?;
        Ok(path)
    })
    .await
}

fn move_file(from: &Path, to: &Path) -> std::io::Result<()> {
    // Renaming fails between file systems.
    forge_system::rename(from, to).or_else(|_| fs::copy(from, to).and_then(|_| fs::remove_file(from)))
}

/// The site's name with every run of ASCII punctuation as one dash, and numbered after the first attempt.
fn safe_name(suggested: &str, attempt: u32) -> String {
    let clean = |text: &str, most: usize| {
        let mut clean = String::new();
        let mut dashed = false;
        for c in text.chars().take(most) {
            let kept = c == '-' || c.is_ascii_alphanumeric() || !c.is_ascii();
            clean.extend((kept || !dashed).then_some(if kept { c } else { '-' }));
            dashed = !kept;
        }
        clean
    };
    let (stem, extension) =
        suggested.rsplit_once('.').map_or((suggested, None), |(stem, extension)| (stem, Some(extension)));
    let stem = if stem.is_empty() {
        "download".to_owned()
    } else {
        clean(stem, if stem.is_ascii() { 3 * MAX_NAME_CHARS } else { MAX_NAME_CHARS - 10 })
    };
    let number = if attempt == 0 { String::new() } else { format!("-{attempt}") };
    format!("{stem}{number}{}", extension.map(|extension| format!(".{}", clean(extension, 10))).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::safe_name;

    #[test]
    fn a_name_from_a_site_is_one_plain_file_name() {
        assert_eq!(safe_name("my report (1).v2.csv", 0), "my-report-1-v2.csv");
        assert_eq!(safe_name("../../etc/passwd", 0), "-.-etc-passw");
        assert_eq!(safe_name("..", 0), "-.");
        assert_eq!(safe_name("report.csv", 2), "report-2.csv");
    }
}

//! What a run answers: JSON, and then a link for each file that it saved.

use std::path::PathBuf;

use forge_primitives::{BrowserAnswer, BrowserPart};
use serde_json::{Value, json};

use crate::{answer::link_to, caller::Caller, config::EngineName, session::Session};

/// What happened in one call.
#[derive(Default)]
pub(super) struct Outcome {
    pub results: Vec<Value>,
    /// Why the run stopped early.
    pub error: Option<String>,
    pub final_url: Option<String>,
    pub title: Option<String>,
    pub screenshots: Vec<PathBuf>,
    /// Set once the recording has been finished.
    pub videos: Option<Vec<PathBuf>>,
}

/// How the session runs. Lists show just this.
pub(super) fn describe(session: &Session) -> Value {
    let record = session.record();
    let run = record.run.unwrap_or_default();
    let (browser, transport, used) = match () {
        () if record.attached.is_some() => ("chrome-relay", "relay-cdp", "relay"),
        () if record.engine == EngineName::Playwright => ("chrome-playwright", "persistent-context", "playwright"),
        () => ("chrome-cdp", "cdp", "cdp"),
    };
    json!({
        "session_id": record.id,
        "status": session.status().status,
        "browser": browser,
        "transport": transport,
        "transportRequested": run.requested,
        "transportUsed": used,
        "fallbackReason": run.fallback_reason,
        "mode": if record.headless == Some(false) { "headed" } else { "headless" },
        "persistentProfile": record.profile.is_some(),
        "profileId": record.profile.as_ref().and_then(|folder| folder.file_name()?.to_str()),
        "extensions": session.engine().map(|engine| engine.describe().extensions).unwrap_or_default(),
    })
}

impl Outcome {
    /// `summary` is what [`describe`] gave while the session was open.
    pub fn answer(self, mut summary: Value, session: &Session, caller: &Caller) -> BrowserAnswer {
        let files = self.screenshots.iter().chain(self.videos.iter().flatten());
        let links: Vec<_> = files.filter_map(|path| Some((path, link_to(path)?))).collect();
        let media = links.iter().filter_map(|(path, link)| match link {
            BrowserPart::Link { uri, name, mime_type } => {
                Some(json!({ "path": path, "url": uri, "mimeType": mime_type, "name": name }))
            }
            _ => None,
        });
        summary["finalUrl"] = json!(self.final_url);
        summary["title"] = json!(self.title);
        summary["actionResults"] = json!(self.results);
        summary["media"] = media.collect();
        summary["video_recording"] = match session.record().run.and_then(|run| run.video) {
            Some(video) => {
                let running = session.retained.recorder.status();
                let count =
                    running.as_ref().map_or(usize::from(video.child_file.is_some()), |running| running.files.len());
                let (status, count) = match &self.videos {
                    Some(files) => ("saved", files.len()),
                    None if running.is_some() || video.child_file.is_some() => ("recording", count),
                    // The daemon that was recording has ended.
                    None => ("stopped", 0),
                };
                let size = running.map(|running| running.size).or(video.size);
                json!({ "status": status, "dir": video.folder, "size": size, "count": count })
            }
            None => json!({ "status": "off" }),
        };
        if let Some(error) = &self.error {
            summary["error"] = error.as_str().into();
        }
        if let notes @ [_, ..] = &session.take_notes()[..] {
            summary["notes"] = json!(notes);
        }
        caller.redactor.redact_strings(&mut summary);
        let text = BrowserPart::Text(format!("{summary:#}"));
        let mut answer =
            BrowserAnswer::new([text].into_iter().chain(links.into_iter().map(|(_, link)| link)).collect());
        answer.is_error = self.error.is_some();
        answer
    }
}

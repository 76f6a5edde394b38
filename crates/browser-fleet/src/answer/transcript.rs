//! `--save-session`: a `session.md` that lists each call with its arguments and its answer.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use forge_primitives::{Arguments, BrowserAnswer, BrowserCall, BrowserPart, Progress};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Section, Title};
use crate::{Error, Settings, caller::Caller, error::Result};

/// The key under which each section of an answer is written, in order.
const KEYS: [(Title, &str); 10] = [
    (Title::Result, "result"),
    (Title::Error, "error"),
    (Title::Log, "log"),
    (Title::Code, "code"),
    (Title::OpenTabs, "tabs"),
    (Title::Page, "page"),
    (Title::Snapshot, "snapshot"),
    (Title::Events, "events"),
    (Title::ModalState, "modalState"),
    (Title::Notes, "notes"),
];

/// What a transcript holds of redacted sections. It has the content of a linked snapshot, so this blocks.
pub(super) fn fields(sections: Vec<Section<String>>) -> Vec<(String, String)> {
    let field = |(title, key): (Title, &str)| {
        let section = sections.iter().find(|section| section.title == title)?;
        let key = if title == Title::Snapshot && section.fence.is_some() { "inlineSnapshot" } else { key };
        let linked = section.linked.as_ref().and_then(|path| fs::read_to_string(path).ok());
        Some((key.to_owned(), linked.unwrap_or_else(|| section.body.trim().to_owned())))
    };
    KEYS.into_iter().filter_map(field).collect()
}

/// One caller's `session.md`, in a folder of its own in the output folder.
pub struct Transcript {
    caller: Caller,
    folder: PathBuf,
}

impl Transcript {
    /// Makes the folder for the caller of `call`.
    pub fn create(settings: Arc<Settings>, call: &BrowserCall) -> Result<Self> {
        let caller = Caller::new(call.slot.clone(), settings, call.workspace.clone(), Progress::default());
        let output = &caller.files.output;
        fs::create_dir_all(output).map_err(Error::file("create", output))?;
        let mut time = Timestamp::now().as_millisecond();
        loop {
            let folder = output.join(format!("session-{time}"));
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Self { caller, folder }),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => time += 1,
                Err(error) => return Err(Error::file("create", folder)(error)),
            }
        }
    }

    /// The folder that holds `session.md`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Appends a call, with its secrets redacted. This blocks.
    pub fn add(&self, tool: &str, arguments: Arguments, answer: &BrowserAnswer) -> Result<()> {
        let arguments = self.caller.redactor.redact_json(arguments.into());
        let result = result(answer);
        let entry = format!(
            "\n### Tool call: {tool}\n- Args\n```json\n{arguments:#}\n```\n- Result\n```json\n{result:#}\n```\n"
        );
        let path = self.folder.join("session.md");
        let file =
            fs::create_dir_all(&self.folder).and_then(|()| File::options().create(true).append(true).open(&path));
        file.and_then(|mut file| file.write_all(entry.as_bytes())).map_err(Error::file("write", &path))?;
        self.caller.files.record(&[path]);
        Ok(())
    }
}

fn result(answer: &BrowserAnswer) -> Value {
    let mut result: Map<_, _> = answer.transcript_fields.iter().map(|(key, text)| (key.clone(), json!(text))).collect();
    // An answer that did not come from the fleet, such as that for a lost daemon, is one text.
    if let Some(BrowserPart::Text(text)) = answer.parts.first().filter(|_| result.is_empty()) {
        result.insert(if answer.is_error { "error" } else { "result" }.into(), json!(text));
    }
    if answer.is_error {
        result.insert("isError".into(), true.into());
    }
    let images = answer.parts.iter().filter_map(|part| match part {
        BrowserPart::Image { data, mime_type } => Some(json!({ "type": "image", "data": data, "mimeType": mime_type })),
        _ => None,
    });
    let images: Vec<_> = images.collect();
    if !images.is_empty() {
        result.insert("attachments".into(), images.into());
    }
    result.into()
}

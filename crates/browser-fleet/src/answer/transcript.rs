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

use crate::{Error, Settings, caller::Caller, error::Result};

/// The key under which each section of an answer is written, in order. A snapshot has two.
const KEYS: [(&str, &str); 9] = [
    ("Result", "result"),
    ("Error", "error"),
    ("Ran Playwright code", "code"),
    ("Open tabs", "tabs"),
    ("Page", "page"),
    ("Snapshot", "snapshot"),
    ("Events", "events"),
    ("Modal state", "modalState"),
    ("Notes", "notes"),
];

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

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Appends a call, with its secrets redacted.
    pub fn add(&self, tool: &str, arguments: Arguments, answer: &BrowserAnswer) -> Result<()> {
        let (arguments, result) = (self.caller.redact(format!("{:#}", Value::from(arguments))), self.result(answer));
        let entry =
            format!("\n### Tool call: {tool}\n- Args\n```json\n{arguments}\n```\n- Result\n```json\n{result:#}\n```\n");
        let path = self.folder.join("session.md");
        let file =
            fs::create_dir_all(&self.folder).and_then(|()| File::options().create(true).append(true).open(&path));
        file.and_then(|mut file| file.write_all(entry.as_bytes())).map_err(Error::file("write", path))
    }

    /// An answer by its sections. It is redacted already, and so is the snapshot that it links to.
    fn result(&self, answer: &BrowserAnswer) -> Value {
        let text = match answer.parts.first() {
            Some(BrowserPart::Text(text)) => format!("\n{text}"),
            _ => String::new(),
        };
        let sections: Vec<_> = text.split("\n### ").filter_map(|section| section.split_once('\n')).collect();
        let mut result = Map::new();
        for (title, key) in KEYS {
            let Some((_, body)) = sections.iter().rfind(|(found, _)| *found == title) else { continue };
            let (key, body) = match (key, unfenced(body)) {
                ("code", Some(code)) => (key, code.to_owned()),
                ("snapshot", Some(inline)) => ("inlineSnapshot", inline.to_owned()),
                ("snapshot", None) => (key, self.linked_snapshot(body).unwrap_or_else(|| (*body).to_owned())),
                _ => (key, body.trim().to_owned()),
            };
            result.insert(key.into(), body.into());
        }
        if answer.is_error {
            result.insert("isError".into(), true.into());
        }
        let images = answer.parts.iter().filter_map(|part| match part {
            BrowserPart::Image { data, mime_type } => {
                Some(json!({ "type": "image", "data": data, "mimeType": mime_type }))
            }
            _ => None,
        });
        let images: Vec<_> = images.collect();
        if !images.is_empty() {
            result.insert("attachments".into(), images.into());
        }
        result.into()
    }

    fn linked_snapshot(&self, link: &str) -> Option<String> {
        // A page can put such a link into an answer, so it is held to the caller's folders.
        let path = self.caller.files.resolve(link.strip_prefix("- [Snapshot](")?.strip_suffix(')')?).ok()?;
        fs::read_to_string(path).ok().map(|text| self.caller.redact(text))
    }
}

fn unfenced(body: &str) -> Option<&str> {
    Some(body.strip_prefix("```")?.split_once('\n')?.1.strip_suffix("```")?.trim_end_matches('\n'))
}

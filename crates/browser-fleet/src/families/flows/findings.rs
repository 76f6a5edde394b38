//! What a row has read, saved and noticed on its way.

use std::path::PathBuf;

use serde_json::Value;

use super::run_tabs::{RunTabs, Wait};
use crate::{Error, answer::Answer, caller::Caller, error::Result, flow::RowReport};

const MAX_OUTPUT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Findings {
    outputs: Vec<Value>,
    output_bytes: usize,
    notes: Vec<String>,
    files: Vec<PathBuf>,
}

impl Findings {
    /// Keeps the files of a step's answer, and its value if the step `reads`.
    pub fn keep(&mut self, answer: Answer, reads: bool, caller: &Caller) -> Result<()> {
        self.files.extend(answer.files);
        if !reads {
            return Ok(());
        }
        let json = answer.value.unwrap_or_else(|| "null".into());
        self.output_bytes += json.len();
        if self.output_bytes > MAX_OUTPUT_BYTES {
            let limit = MAX_OUTPUT_BYTES >> 20;
            return Err(Error::Refused(format!(
                "It read more than the {limit} MiB that a row's outputs may have in all."
            )));
        }
        // Text that is nested too deeply, or is not well-formed Unicode, stays text.
        let value = serde_json::from_str(&json).unwrap_or(Value::String(json));
        self.outputs.push(caller.redactor.redact_json(value));
        Ok(())
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Notes how a step differed from its recording, if it did.
    pub fn note_otherwise(&mut self, number: usize, otherwise: &[String]) {
        if !otherwise.is_empty() {
            self.note(format!(
                "Step {number} was found another way: {}. flow_save can keep it so.",
                otherwise.join(", and ")
            ));
        }
    }

    /// Waits for the row's downloads, which the end of its session would cut off.
    pub async fn finish_downloads(&mut self, run_tabs: &RunTabs, caller: &Caller) -> Result<()> {
        let downloads = &run_tabs.downloads;
        let mut wait = Wait::new(caller);
        while let [name, ..] = &downloads.running()[..] {
            if !wait.goes_on(true).await? {
                return Err(Error::Refused(format!("The download of {name} has not ended.")));
            }
        }
        self.files.extend(downloads.take_events().into_iter().filter_map(|(_, file)| file));
        Ok(())
    }

    pub fn add_to(self, report: &mut RowReport, caller: &Caller) {
        report.outputs = self.outputs;
        report.notes = self.notes.into_iter().map(|note| caller.redact(note)).collect();
        report.files = self.files.iter().map(|path| caller.files.show(path)).collect();
    }
}

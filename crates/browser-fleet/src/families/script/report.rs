//! What a script has done, as its answer tells it.

use std::collections::VecDeque;

use serde_json::Value;

use super::{MAX_CALLS, Outcome};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title, counted},
    caller::Caller,
    error::Result,
    flow::{ScriptCall, write_records},
    script::{Place, Step, ToolCall},
};

/// An answer has this much of the start of a log, and as much of its end.
const LOG_PART_CHARS: usize = 5000;
const MOST_EVENTS: usize = 10;
const MOST_IMAGES: usize = 5;
/// An answer shows this many of the records that were saved, each up to this length.
const SAMPLES: usize = 3;
const SAMPLE_CHARS: usize = 300;

#[derive(Default)]
pub(super) struct Report {
    pub calls: Vec<ScriptCall>,
    count: usize,
    /// The place of the last call.
    place: Option<Place>,
    log: Log,
    events: Vec<String>,
    /// The files and images of the calls.
    kept: Answer,
}

#[derive(Default)]
struct Log {
    start: Vec<String>,
    start_chars: usize,
    end: VecDeque<String>,
    end_chars: usize,
    is_cut: bool,
}

impl Log {
    fn add(&mut self, line: String) {
        if self.start_chars < LOG_PART_CHARS {
            self.start_chars += line.len() + 1;
            return self.start.push(line);
        }
        while self.end_chars > LOG_PART_CHARS {
            self.end_chars -= self.end.pop_front().map_or(self.end_chars, |line| line.len() + 1);
            self.is_cut = true;
        }
        self.end_chars += line.len() + 1;
        self.end.push_back(line);
    }

    fn into_lines(self) -> impl Iterator<Item = String> {
        let cut = self.is_cut.then(|| "(The middle of the log is left out.)".to_owned());
        self.start.into_iter().chain(cut).chain(self.end)
    }
}

impl Report {
    pub fn begin_call(&mut self, call: &ToolCall) -> Result<()> {
        self.place = call.place;
        if self.count == MAX_CALLS {
            return Err(Error::Refused(format!("It has made the {MAX_CALLS} calls that a script may make.")));
        }
        self.count += 1;
        Ok(())
    }

    pub fn log(&mut self, lines: Vec<String>) {
        lines.into_iter().for_each(|line| self.log.add(line));
    }

    /// Takes what the agent has to hear of out of a call's answer. The rest is for the script.
    pub fn take_from(&mut self, mut answer: Answer) -> Answer {
        for line in answer.text(Title::Events).iter().flat_map(|events| events.lines()) {
            if self.events.len() <= MOST_EVENTS && !self.events.iter().any(|known| known == line) {
                self.events.push(line.to_owned());
            }
        }
        answer.sections.retain(|section| section.title != Title::Events);
        self.kept.files.append(&mut answer.files);
        self.kept.attachments.append(&mut answer.attachments);
        self.kept.attachments.drain(..self.kept.attachments.len().saturating_sub(MOST_IMAGES));
        answer
    }

    /// `step` is the script's last, and `halt` says why it was ended from outside, if it was.
    pub async fn conclude(
        self,
        step: Option<Step>,
        halt: Option<Error>,
        filename: Option<String>,
        caller: &Caller,
    ) -> Outcome {
        let Self { calls, count, place, log, mut events, kept: mut answer } = self;
        let done = match calls.len() {
            _ if count == 0 => "It had made no call.".to_owned(),
            0 => "It had only read.".to_owned(),
            1 => "It had acted once, and that is not undone.".to_owned(),
            acted => format!("It had acted {acted} times, and that is not undone."),
        };
        let failure = match (step, &halt) {
            (_, Some(error)) => Some(format!("The script was ended{}. {error}\n{done}", line_of("after", place))),
            (Some(Step::Throw { message, place }), _) => {
                Some(format!("The script failed{}: {}\n{done}", line_of("on", place), message.trim_end()))
            }
            (Some(Step::Return(json)), _) => add_result(&mut answer, json, filename, caller).await.err(),
            _ => None,
        };
        answer.is_error = failure.is_some();
        answer.sections.splice(..0, failure.map(|text| Section::new(Title::Error, vec![text.into()])));
        answer.add(Title::Log, log.into_lines());
        if events.len() > MOST_EVENTS {
            events[MOST_EVENTS] = "- More: see browser_console_messages and browser_network_requests".to_owned();
        }
        answer.add(Title::Events, events);
        let is_from_outside =
            |error: &Error| matches!(error, Error::Interrupted(_) | Error::Cancelled | Error::InputLost);
        Outcome { answer, calls, interruption: halt.filter(is_from_outside) }
    }
}

/// Adds the result, or saves it. If that fails, the answer has the result after all, and the error is the sentence for that.
async fn add_result(
    answer: &mut Answer,
    json: Option<String>,
    filename: Option<String>,
    caller: &Caller,
) -> Result<(), String> {
    answer.value.clone_from(&json);
    let json = json.unwrap_or("undefined".into());
    let Some(name) = filename else {
        answer.add(Title::Result, [json]);
        return Ok(());
    };
    let records = json.clone();
    let saving = caller.off_thread(move |caller| {
        let records = match serde_json::from_str(&records).map(|it| caller.redactor.redact_json(it)) {
            Ok(Value::Array(records)) => records,
            Ok(record @ Value::Object(_)) => vec![record],
            _ => return Err(Error::refused("Return an array of objects.")),
        };
        let path = caller.files.write(Some(&name), "", "", &write_records(name.as_ref(), &records)?)?;
        let heading = format!("Saved {} to {}", counted(records.len(), "record"), caller.files.show(&path));
        let samples = records.iter().take(SAMPLES).map(|record| format!("{:.SAMPLE_CHARS$}", record.to_string()));
        Ok((path, Vec::from_iter([heading].into_iter().chain(samples).map(Line::own))))
    });
    match saving.await {
        Ok((path, lines)) => {
            answer.files.push(path);
            answer.add(Title::Result, lines);
            Ok(())
        }
        Err(error) => {
            answer.add(Title::Result, [json]);
            Err(format!("The script ran to its end, but its result was not saved. {error}"))
        }
    }
}

fn line_of(preposition: &str, place: Option<Place>) -> String {
    place.map(|Place(line, _)| format!(" {preposition} line {line}")).unwrap_or_default()
}

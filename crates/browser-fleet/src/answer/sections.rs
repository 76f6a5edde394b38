//! An answer as a list of sections. It is redacted, cut and rendered once, when it leaves the fleet.

use std::path::PathBuf;

use forge_primitives::{BrowserAnswer, BrowserPart, Update};
use serde_json::Value;

use super::{cut, link_to, size, transcript};
use crate::{
    Error,
    caller::{Caller, Redactor, Syntax},
    fs::off_thread,
};

/// What heads a section.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Title {
    /// Text that a child put before any heading.
    None,
    Error,
    Result,
    /// What a script has logged.
    Log,
    Code,
    OpenTabs,
    Page,
    ModalState,
    Snapshot,
    /// The changes since the revision that its section names.
    SnapshotChanges,
    Events,
    PageIds,
    Notes,
}

impl Title {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "the text",
            Self::Error => "Error",
            Self::Result => "Result",
            Self::Log => "Log",
            Self::Code => "Ran Playwright code",
            Self::OpenTabs => "Open tabs",
            Self::Page => "Page",
            Self::ModalState => "Modal state",
            Self::Snapshot => "Snapshot",
            Self::SnapshotChanges => "Snapshot changes",
            Self::Events => "Events",
            Self::PageIds => "Page ids",
            Self::Notes => "Notes",
        }
    }
}

/// A line of a section, or several: our own words, and then text that may hold a secret. A plain string is all the latter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    own: String,
    foreign: String,
    syntax: Syntax,
}

impl Line {
    /// Text that is ours, or is redacted already.
    pub fn own(text: impl Into<String>) -> Self {
        Self { own: text.into(), ..Self::default() }
    }

    pub fn labelled(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { own: label.into(), foreign: text.into(), syntax: Syntax::Prose }
    }

    pub fn in_syntax(syntax: Syntax, text: String) -> Self {
        Self { foreign: text, syntax, ..Self::default() }
    }

    /// The lines as one text, redacted.
    pub fn join(lines: Vec<Self>, redactor: &Redactor) -> String {
        let redact = |Self { own, foreign, syntax }| own + &redactor.redact(foreign, syntax);
        lines.into_iter().map(redact).collect::<Vec<_>>().join("\n")
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::labelled("", text)
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::labelled("", text)
    }
}

/// A section, whose body is its lines until it is redacted, and then one text.
#[derive(Clone, Debug)]
pub(crate) struct Section<Body = Vec<Line>> {
    pub title: Title,
    pub body: Body,
    /// The language of the code fence around the body, if it has one.
    pub fence: Option<String>,
    /// A line of ours after the fence.
    pub legend: Option<&'static str>,
    /// The text file that the body links to in place of its content.
    pub linked: Option<PathBuf>,
    /// The number of the snapshot that its heading names.
    pub revision: Option<u64>,
}

impl<Body> Section<Body> {
    pub fn new(title: Title, body: Body) -> Self {
        Self { title, body, fence: None, legend: None, linked: None, revision: None }
    }

    pub fn fenced(title: Title, language: &str, body: Body) -> Self {
        Self { fence: Some(language.to_owned()), ..Self::new(title, body) }
    }
}

impl Section {
    /// The body, not redacted.
    pub fn text(&self) -> String {
        self.body.iter().map(|line| format!("{}{}", line.own, line.foreign)).collect::<Vec<_>>().join("\n")
    }

    /// The body with its fence, to stand in another section.
    pub fn into_lines(self) -> Vec<Line> {
        let fences = self.fence.map(|language| (Line::own(format!("```{language}")), Line::own("```"))).unzip();
        fences.0.into_iter().chain(self.body).chain(fences.1).collect()
    }

    fn redact(self, redactor: &Redactor) -> Section<String> {
        let Self { title, body, fence, legend, linked, revision } = self;
        Section { title, body: Line::join(body, redactor), fence, legend, linked, revision }
    }
}

impl Section<String> {
    fn render(&self) -> String {
        let since = if self.title == Title::SnapshotChanges { " since" } else { "" };
        let revision = self.revision.map(|number| format!("{since} r{number}")).unwrap_or_default();
        let heading = (self.title != Title::None).then(|| format!("### {}{revision}", self.title.name()));
        let opening = self.fence.as_ref().map(|language| format!("```{language}"));
        let closing = self.fence.as_ref().map(|_| "```");
        let lines = [heading.as_deref(), opening.as_deref(), Some(self.body.as_str()), closing, self.legend];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

pub(super) fn render(sections: &[Section<String>]) -> String {
    sections.iter().map(Section::render).collect::<Vec<_>>().join("\n")
}

/// Adds a note to redacted sections.
pub(super) fn add_note(sections: &mut Vec<Section<String>>, note: &str) {
    match sections.last_mut().filter(|last| last.title == Title::Notes) {
        Some(notes) => notes.body.extend(["\n- ", note]),
        None => sections.push(Section::new(Title::Notes, format!("- {note}"))),
    }
}

/// The outcome of a browser tool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    pub sections: Vec<Section>,
    /// Images and links, which follow the text.
    pub attachments: Vec<BrowserPart>,
    /// The files that it names, which trimming the output folder spares.
    pub files: Vec<PathBuf>,
    pub is_error: bool,
    /// What a step has read, as JSON that is not redacted.
    pub value: Option<String>,
    /// What the line of a batch says of this call, besides whether it was done. It is redacted.
    pub remarks: Vec<String>,
    pub dismissed_dialogs: Vec<DismissedDialog>,
    pub offered_tools: Option<Vec<Value>>,
    pub standing: Option<Standing>,
    /// What the client is to show its person before it makes the call again.
    pub invitation: Option<Update>,
}

/// A dialog that the page opened during a call from an action list.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub(crate) struct DismissedDialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

/// Where a call has left a hand-off, if that is neither a success nor a failure.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    #[serde(rename = "waiting")]
    Open,
    Declined,
    Answered,
}

impl Answer {
    pub fn result(text: impl Into<Line>) -> Self {
        Self { sections: vec![Section::new(Title::Result, vec![text.into()])], ..Self::default() }
    }

    pub fn error(text: impl Into<Line>) -> Self {
        Self { sections: vec![Section::new(Title::Error, vec![text.into()])], is_error: true, ..Self::default() }
    }

    /// Turns an answer that reports a failure into an error.
    pub fn into_result(self) -> Result<Self, crate::Error> {
        if self.is_error { Err(crate::Error::Reported(self.text(Title::Error).unwrap_or_default())) } else { Ok(self) }
    }

    pub fn section(&self, title: Title) -> Option<&Section> {
        self.sections.iter().find(|section| section.title == title)
    }

    /// The body of a section, not redacted.
    pub fn text(&self, title: Title) -> Option<String> {
        self.section(title).map(Section::text)
    }

    /// Adds lines to the section with this title, which is opened if there is none.
    pub fn add(&mut self, title: Title, lines: impl IntoIterator<Item = impl Into<Line>>) {
        let lines: Vec<Line> = lines.into_iter().map(Into::into).collect();
        match self.sections.iter_mut().find(|section| section.title == title) {
            Some(section) => section.body.extend(lines),
            None if lines.is_empty() => {}
            None => self.sections.push(Section::new(title, lines)),
        }
    }

    /// Takes over what a later answer has.
    pub fn append(&mut self, later: Self) {
        self.sections.extend(later.sections);
        self.attachments.extend(later.attachments);
        self.files.extend(later.files);
        self.is_error |= later.is_error;
        self.offered_tools = later.offered_tools.or(self.offered_tools.take());
    }

    pub fn add_notes(&mut self, notes: Vec<String>) {
        self.add(Title::Notes, notes.into_iter().map(|note| Line::labelled("- ", note)));
    }

    /// Redacts the answer, trims the output folder, cuts the text to the caller's limit, and renders it.
    pub async fn finish(self, caller: &Caller) -> BrowserAnswer {
        let config = caller.config();
        let uses_files = config.answer_limit().is_some() || caller.files.has_size_limit() || config.save_session;
        let lines = self.sections.iter().flat_map(|section| &section.body);
        let may_overflow = size::may_overflow(lines.map(|line| line.own.len() + line.foreign.len()).sum());
        if !uses_files && !may_overflow && !caller.redactor.is_active() {
            return self.finish_here(caller);
        }
        let caller = caller.clone();
        let finished = off_thread(move || Ok(self.finish_here(&caller))).await;
        finished.unwrap_or_else(|error: Error| BrowserAnswer::error(error.for_agent()))
    }

    fn finish_here(self, caller: &Caller) -> BrowserAnswer {
        let mut sections: Vec<_> = self.sections.into_iter().map(|section| section.redact(&caller.redactor)).collect();
        let mut attachments = self.attachments;
        if let Err(error) = caller.files.trim_output(&self.files) {
            add_note(&mut sections, &format!("The output folder was not held to --output-max-size. {error}"));
        }
        let rest = cut::fit(&mut sections, &attachments, caller);
        attachments.extend(rest.filter(|_| caller.slot.remote).as_deref().and_then(link_to));

        let has_text = !sections.is_empty() || attachments.is_empty();
        let text = has_text.then(|| BrowserPart::Text(render(&sections)));
        let mut answer = BrowserAnswer::new(text.into_iter().chain(attachments).collect());
        answer.is_error = self.is_error;
        answer.offered_tools = self.offered_tools;
        answer.invitation = self.invitation.map(|it| Box::new(Update::new(caller.redact(it.message), it.link)));
        if caller.config().save_session {
            answer.transcript_fields = transcript::fields(sections);
        }
        answer
    }
}

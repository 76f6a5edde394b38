//! `browser_batch`: several calls in one turn of a session, and one look at what they changed.

use std::sync::Arc;

use async_trait::async_trait;
use forge_primitives::{BatchCall, catalogue::ToolId};

use super::{
    browser::BrowserFamily,
    steps::{self, Need, Steps},
};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title},
    error::Result,
    session::Session,
    tools::{Call, Origin},
};

impl<'a> BrowserFamily<'a> {
    /// The call of one step, unless it can be told to be wrong before any has run.
    fn step(self, session: &'a Session, step: &'a BatchCall, origin: Origin) -> Result<Call<'a>> {
        let call = Call { origin, ..self.call(session, &step.tool)? };
        if call.tool.asks_person {
            return Err(Error::Refused(format!("A batch cannot call {}, which waits for a person.", step.tool)));
        }
        self.check(call, &step.arguments)?;
        Ok(call)
    }

    /// Ends the answer of a batch or a script with what has changed. If that `has_read` something, it gets no whole view.
    pub(super) async fn add_last_look(self, session: &'a Arc<Session>, whole: &mut Answer, has_read: bool) {
        let origin = if has_read { Origin::AfterReading } else { Origin::Agent };
        let call = Call { origin, ..self.call_of(session, ToolId::Batch) };
        match self.run_in_turn(session, call, Default::default()).await {
            Ok(mut last) => {
                // The steps' events come first, in the same section.
                let events = whole.sections.extract_if(.., |it| it.title == Title::Events).flat_map(|it| it.body);
                let mut events = Vec::from_iter(events);
                match last.sections.iter_mut().find(|section| section.title == Title::Events) {
                    Some(later) => drop(later.body.splice(..0, events.drain(..))),
                    None => last.add(Title::Events, events),
                }
                let is_filler = |it: &Section| it.title == Title::Result && whole.section(Title::Result).is_some();
                last.sections.retain(|section| !is_filler(section));
                whole.append(last);
            }
            // The calls have happened, and must not look as if they had failed.
            Err(error) => session.note(format!("The page could not be read after the calls. {error}")),
        }
    }
}

pub(super) struct Batch<'a> {
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: &'a [BatchCall],
    calls: Vec<Call<'a>>,
    whole: Answer,
    /// Whether somebody has ended the session under a call. After a crash it comes back.
    was_interrupted: bool,
}

impl<'a> Batch<'a> {
    pub fn new(
        browser: BrowserFamily<'a>,
        session: &'a Arc<Session>,
        steps: &'a [BatchCall],
        origin: Origin,
    ) -> Result<Self> {
        let refusal = |index, error: Error| Error::Refused(format!("calls[{index}]: {error} No call was run."));
        let calls = steps
            .iter()
            .enumerate()
            .map(|(index, step)| browser.step(session, step, origin).map_err(|error| refusal(index, error)));
        Ok(Self {
            browser,
            session,
            steps,
            calls: calls.collect::<Result<_>>()?,
            whole: Answer::default(),
            was_interrupted: false,
        })
    }

    pub fn count(&self) -> usize {
        self.calls.len()
    }

    /// Runs a call that takes no arguments and gets no line of its own, as a step would be run.
    pub async fn perform_unlisted(&mut self, call: Call<'a>) -> Result<()> {
        let call = Call { origin: Origin::Step, ..call };
        let answer = self.browser.run_in_turn(self.session, call, Default::default()).await?.into_result()?;
        self.whole.add(Title::Result, answer.sections.into_iter().flat_map(Section::into_lines));
        Ok(())
    }

    /// What the calls have said.
    pub fn into_answer(self) -> Answer {
        self.whole
    }
}

#[async_trait]
impl Steps for Batch<'_> {
    fn need(&self, index: usize) -> Option<Need> {
        Some(if self.calls.get(index)?.tool.only_looks() { Need::Look } else { Need::Act })
    }

    async fn perform(&mut self, index: usize) -> Result<()> {
        let step = &self.steps[index];
        let answer = self.browser.run_in_turn(self.session, self.calls[index], step.arguments.clone()).await;
        let answer = answer.inspect_err(|error| self.was_interrupted = matches!(error, Error::Interrupted(_)))?;
        let failure = answer.text(Title::Error).filter(|_| answer.is_error);
        add_step(&mut self.whole, index, &step.tool, answer, self.steps.len());
        if self.whole.is_error { Err(Error::Reported(failure.unwrap_or_default())) } else { Ok(()) }
    }
}

pub(crate) async fn run<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: &'a [BatchCall],
) -> Result<Answer> {
    browser.check(browser.call_of(session, ToolId::Batch), &Default::default())?;
    let mut batch = Batch::new(browser, session, steps, Origin::Batch)?;
    let mut ended = steps::run(browser, session, &mut batch).await?;
    let Batch { calls, mut whole, was_interrupted, .. } = batch;
    let halt = ended.halt.take();
    let last = halt.as_ref().map_or(calls.last(), |(index, _)| calls.get(*index));
    let was_ended = last.is_some_and(|call| call.tool.closes_tab) || was_interrupted;
    let has_closed = was_ended && session.engine().is_none();
    let has_read = halt.is_none() && last.is_some_and(|call| call.tool.reads_page);
    if let Some((index, error)) = halt.filter(|_| !whole.is_error) {
        add_step(&mut whole, index, &steps[index].tool, Answer::error(error.for_agent()), steps.len());
    }
    if !has_closed && !browser.caller.cancelled.is_cancelled() {
        browser.add_last_look(session, &mut whole, has_read).await;
    }
    let is_error = whole.is_error;
    let answer = browser.conclude(session, Ok(whole));
    session.touch(!is_error);
    Ok(answer)
}

/// Adds a line for the step, with all that it has to say under it.
fn add_step(whole: &mut Answer, index: usize, tool: &str, mut answer: Answer, count: usize) {
    let outcome = if answer.is_error { "failed" } else { "done" };
    let remarks = String::from_iter(answer.remarks.iter().map(|remark| format!(", {remark}")));
    whole.add(Title::Result, [Line::own(format!("- calls[{index}] {tool}: {outcome}{remarks}"))]);
    let mut error = Vec::new();
    for section in std::mem::take(&mut answer.sections) {
        match section.title {
            Title::Error => error = section.body,
            _ => whole.add(Title::Result, section.into_lines()),
        }
    }
    if answer.is_error {
        let rest = match count - index - 1 {
            0 => String::new(),
            1 => " The call after it was not run.".to_owned(),
            later => format!(" The {later} calls after it were not run."),
        };
        error.insert(0, Line::own(format!("calls[{index}] ({tool}) failed.{rest}")));
        whole.sections.insert(0, Section::new(Title::Error, error));
    }
    whole.append(answer);
}

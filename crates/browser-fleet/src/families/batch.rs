//! `browser_batch`: several calls in one turn of a session, and one look at what they changed.

use std::sync::Arc;

use forge_primitives::BatchCall;

use super::browser::BrowserFamily;
use crate::{
    Error,
    answer::{Answer, Line, Section, Title},
    error::Result,
    session::Session,
    tools::{BATCH, Call},
};

impl<'a> BrowserFamily<'a> {
    /// The call of one step, unless it can be told to be wrong before any has run.
    fn step(self, session: &'a Session, step: &'a BatchCall) -> Result<Call<'a>> {
        let call = Call { is_step: true, ..self.call(session, &step.tool)? };
        if call.tool.asks_person {
            return Err(Error::Refused(format!("A batch cannot call {}, which waits for a person.", step.tool)));
        }
        self.check(session, call, &step.arguments)?;
        Ok(call)
    }
}

pub(crate) async fn run<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: &'a [BatchCall],
) -> Result<Answer> {
    let last_look = browser.call(session, BATCH)?;
    browser.check(session, last_look, &Default::default())?;
    let refusal = |index, error: Error| Error::Refused(format!("calls[{index}]: {error} No call was run."));
    let calls = steps
        .iter()
        .enumerate()
        .map(|(index, step)| browser.step(session, step).map_err(|error| refusal(index, error)));
    let calls = calls.collect::<Result<Vec<_>>>()?;

    let turn = browser.sessions.take_turn(session, browser.caller).await?;
    let mut whole = Answer::default();
    let mut has_closed = false;
    for (index, (call, step)) in calls.into_iter().zip(steps).enumerate() {
        let running = async {
            if !call.tool.only_looks() {
                turn.may_act(browser.caller).await?;
            }
            browser.run_in_turn(session, call, step.arguments.clone()).await
        };
        let outcome = running.await;
        has_closed =
            session.engine().is_none() && (call.tool.closes_tab || matches!(outcome, Err(Error::Interrupted(_))));
        let answer = outcome.unwrap_or_else(|error| Answer::error(error.once_concluded().for_agent()));
        add_step(&mut whole, index, &step.tool, answer, steps.len());
        if whole.is_error {
            break;
        }
    }
    if !has_closed && !browser.caller.cancelled.is_cancelled() {
        match browser.run_in_turn(session, last_look, Default::default()).await {
            Ok(last) => whole.append(last),
            // The calls have happened, and must not look as if they had failed.
            Err(error) => session.note(format!("The page could not be read after the calls. {error}")),
        }
    }
    let is_error = whole.is_error;
    let answer = browser.conclude(session, Ok(whole));
    session.touch(!is_error);
    Ok(answer)
}

/// Adds a line for the step, with all that it has to say under it.
fn add_step(whole: &mut Answer, index: usize, tool: &str, mut answer: Answer, count: usize) {
    let outcome = if answer.is_error { "failed" } else { "done" };
    whole.add(Title::Result, [Line::own(format!("- calls[{index}] {tool}: {outcome}"))]);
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

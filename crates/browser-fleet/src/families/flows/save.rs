//! `flow_save`.

use std::time::Duration;

use browser_driver::Outcome;
use forge_primitives::SaveFlow;
use tokio::time::{Instant, sleep};

use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    error::Result,
    flow::{Recorded, flow_from},
    session::Session,
};

/// A page that saves by itself does so this soon after the last input, as a rule.
const AUTOSAVE_WAIT: Duration = Duration::from_millis(2500);
const POLL: Duration = Duration::from_millis(50);

/// The caller has the session's turn.
pub(super) async fn save(session: &Session, request: SaveFlow, caller: &Caller) -> Result<Answer> {
    let deadline = Instant::now() + AUTOSAVE_WAIT + caller.config().timeouts.action();
    let chosen = loop {
        let chosen = session.steps.chosen(request.steps.as_deref(), &session.retained.requests)?;
        if Instant::now() > deadline || !awaits_write(&chosen, session) {
            break chosen;
        }
        caller.cancelled.run_until_cancelled(sleep(POLL)).await.ok_or(Error::Cancelled)?;
    };
    let numbers = Vec::from_iter(chosen.iter().map(|recorded| recorded.number));
    let saving = caller.off_thread(move |caller| {
        let (flow, mut notes) = flow_from(chosen, &request, caller)?;
        let mut lines = super::numbered(flow.steps.iter());
        lines.push(kind_of(flow.once == Some(true), flow.has_writes()).to_owned());
        if numbers.iter().copied().ne(1..=numbers.len()) {
            notes.push(
                "A run counts the steps as this list does. flow_steps and flow_save keep their own numbers.".into(),
            );
        }
        Ok((flow.write(&caller.files, &request.name, &mut notes)?, lines, notes))
    });
    let (path, lines, notes) = saving.await?;
    let mut answer = Answer::result(format!("Saved {}:", caller.files.show(&path)));
    answer.add(Title::Result, lines);
    answer.add_notes(notes);
    Ok(answer)
}

fn kind_of(is_once: bool, has_writes: bool) -> &'static str {
    match (is_once, has_writes) {
        (true, true) => "The flow writes, so each row is done once. once: false would repeat rows.",
        (true, false) => {
            "No write was seen, but a link may write, so each row is done once. once: false would repeat rows."
        }
        (false, false) => "The flow only reads, so every run does every row afresh. once: true would keep a journal.",
        (false, true) => "The flow writes, and every run does every row afresh.",
    }
}

/// True if a write of these steps has no answer yet, or may still be sent.
fn awaits_write(steps: &[Recorded], session: &Session) -> bool {
    let Some(first) = steps.iter().filter_map(|it| Some(it.span?.cause)).min() else { return false };
    let mut writes = session.retained.requests.writes_since(first).into_iter();
    let is_required =
        |write: &_| steps.iter().flat_map(|it| it.step.then.required_writes()).any(|it| it.is_like(write));
    let is_open =
        writes.any(|it| it.outcome() == Outcome::Sent && it.is_open() && !it.is_message() && is_required(&it));
    let last_input = steps.iter().rposition(|it| it.gives_input && !it.reads).map(|index| &steps[index..]);
    is_open
        || last_input.is_some_and(|rest| {
            let has_led_on = rest.iter().any(|it| it.step.then.has_required_writes() || it.step.then.address.is_some());
            !has_led_on && rest[0].span.is_some_and(|span| span.ended.elapsed() < AUTOSAVE_WAIT)
        })
}

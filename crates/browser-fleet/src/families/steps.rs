//! Runs the steps of a batch, a list of actions, a flow or a script: in one turn of the session, up to the first failure.

use async_trait::async_trait;

use super::browser::BrowserFamily;
use crate::{
    Error,
    error::Result,
    session::{Brake, Session, Turn},
};

/// What a step needs of the session.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Need {
    /// Nothing but the turn.
    Look,
    /// The step needs a session that no person has paused or taken over.
    Act,
    /// The step gives up the session's turn, since a person holds a session beside its queue.
    Person,
}

#[async_trait]
pub(super) trait Steps: Send {
    /// What the step at `index` needs, or `None` after the last step.
    fn need(&self, index: usize) -> Option<Need>;

    /// True if the steps wait for as long as a person pauses them. Others are refused before their client gives up.
    fn outlasts_pauses(&self) -> bool {
        false
    }

    async fn perform(&mut self, index: usize) -> Result<()>;
}

/// The end of a run of steps. Its caller still has the turn, for a last look.
pub(super) struct Ended<'a> {
    /// The index of the step that failed, and why.
    pub halt: Option<(usize, Error)>,
    _turn: Option<Turn<'a>>,
}

/// Runs the steps in order. Fails only if no step was begun.
pub(super) async fn run<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Session,
    steps: &mut dyn Steps,
) -> Result<Ended<'a>> {
    let turn = browser.sessions.take_turn(session, browser.caller).await?;
    Ok(run_in(turn, browser, session, steps).await)
}

/// The same for a caller that has the session's turn already.
pub(super) async fn run_in<'a>(
    turn: Turn<'a>,
    browser: BrowserFamily<'a>,
    session: &'a Session,
    steps: &mut dyn Steps,
) -> Ended<'a> {
    let mut turn = Some(turn);
    let halt = run_all(&mut turn, browser, session, steps).await;
    Ended { halt, _turn: turn }
}

/// Runs steps within a call or a step that has the turn. None of them may need a person.
pub(super) async fn run_within(
    browser: BrowserFamily<'_>,
    session: &Session,
    steps: &mut dyn Steps,
) -> Option<(usize, Error)> {
    run_all(&mut None, browser, session, steps).await
}

async fn run_all<'a>(
    turn: &mut Option<Turn<'a>>,
    BrowserFamily { sessions, caller, .. }: BrowserFamily<'a>,
    session: &'a Session,
    steps: &mut dyn Steps,
) -> Option<(usize, Error)> {
    let mut brake = turn.as_ref().map_or_else(|| Brake::new(&session.attendance), |turn| turn.brake);
    let mut index = 0;
    while let Some(need) = steps.need(index) {
        let step = async {
            if steps.outlasts_pauses() {
                caller.cancelled.run_until_cancelled(session.until_released()).await.ok_or(Error::Cancelled)?;
            }
            if need != Need::Look {
                brake.may_act(caller).await?;
            }
            let was_given_up = turn.take_if(|_| need == Need::Person).is_some();
            steps.perform(index).await?;
            if was_given_up {
                brake = turn.insert(sessions.take_turn(session, caller).await?).brake;
            }
            Ok(())
        };
        if let Err::<(), Error>(error) = step.await {
            session.touch(false);
            return Some((index, error.once_concluded()));
        }
        index += 1;
    }
    session.touch(true);
    None
}

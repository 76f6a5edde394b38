//! Runs the steps of a batch, of a list of actions and of a flow: in one turn of the session, up to the first failure.

use async_trait::async_trait;

use super::browser::BrowserFamily;
use crate::{
    Error,
    error::Result,
    session::{Session, Turn},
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
    let BrowserFamily { sessions, caller, .. } = browser;
    let mut turn = Some(turn);
    let mut index = 0;
    while let Some(need) = steps.need(index) {
        let step = async {
            if let Some(turn) = turn.as_ref().filter(|_| need != Need::Look) {
                turn.may_act(caller).await?;
            }
            turn.take_if(|_| need == Need::Person);
            steps.perform(index).await?;
            if turn.is_none() {
                turn = Some(sessions.take_turn(session, caller).await?);
            }
            Ok(())
        };
        if let Err::<(), Error>(error) = step.await {
            session.touch(false);
            return Ended { halt: Some((index, error.once_concluded())), _turn: turn };
        }
        index += 1;
    }
    session.touch(true);
    Ended { halt: None, _turn: turn }
}

//! The `flows` family: saves a session's steps, and runs them again, once or for each row of a table.

mod evidence;
mod findings;
mod fork;
mod outcome;
mod plan;
mod player;
mod request;
mod rows;
mod run;
mod run_tabs;
mod save;
mod summary;
mod verdict;
mod writes;

use std::sync::Arc;

use forge_primitives::{BrowserAnswer, FlowRequest};
use serde_json::{Value, json};

use super::{browser::BrowserFamily, hand_off::Patience};
use crate::{
    Error,
    answer::Answer,
    caller::Caller,
    config::EngineName,
    error::Result,
    flow::{Flow, Step, flow_names},
    session::Session,
};

pub(crate) async fn serve(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    request: FlowRequest,
    patience: Patience,
) -> Result<BrowserAnswer> {
    let caller = browser.caller;
    if !matches!(request, FlowRequest::List(_)) && session.engine_for(caller) != EngineName::Native {
        return Err(Error::refused("Flows need the native engine, and this session is on the playwright engine."));
    }
    let answer = match request {
        FlowRequest::Run(request) => return run::run(browser, session, *request, patience).await,
        FlowRequest::List(_) => Answer::result(format!("{:#}", caller.off_thread(|caller| Ok(list(caller))).await?)),
        FlowRequest::Steps(_) => {
            // Calls that were sent before this one are among the steps.
            let _turn = browser.sessions.take_turn(session, caller).await?;
            let lines = Vec::from_iter(
                session.steps.all(&session.retained.requests).iter().map(|it| format!("{}. {}", it.number, it.step)),
            );
            Answer::result(if lines.is_empty() { "This session has no steps yet.".into() } else { lines.join("\n") })
        }
        FlowRequest::Save(request) => {
            let _turn = browser.sessions.take_turn(session, caller).await?;
            save::save(session, request, caller).await?
        }
    };
    Ok(answer.finish(caller).await)
}

fn numbered<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<String> {
    (1..).zip(steps).map(|(number, step)| format!("{number}. {step}")).collect()
}

fn list(caller: &Caller) -> Value {
    let describe = |name| match Flow::read(&caller.files, &name) {
        Ok(flow) => {
            json!({ "name": name, "parameters": Vec::from_iter(flow.parameters.keys()), "steps": numbered(flow.steps.iter()) })
        }
        Err(error) => json!({ "name": name, "error": error.to_string() }),
    };
    flow_names(&caller.files).into_iter().map(describe).collect()
}

//! What each browser tool does. A tool reads as its steps: find the target, act, settle, fill the reply.

mod annotate;
mod capture;
mod child;
mod context;
mod cookies;
mod debug;
mod files;
mod find;
mod forms;
mod handlers;
mod inspect;
mod lean;
mod mouse;
mod navigation;
mod network;
mod observation;
mod pattern;
mod playwright;
mod pointer;
mod recording;
mod reply;
mod routes;
mod rules;
mod scripting;
mod tabs;
#[cfg(test)]
mod tests;
mod typing;
mod verify;
mod video;
mod wait;
mod web_storage;
mod webmcp;

use std::{ops::ControlFlow, time::Duration};

use browser_driver::Page;
use forge_primitives::{Arguments, catalogue::Tool};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::{
    annotate::annotation_of,
    debug::profile,
    handlers::check_types,
    lean::{error_body_of, new_writes},
    observation::{TabObservation, aim_of},
    recording::{ScriptStart, record_script},
    rules::{check_call, check_policies, definition, effect, landing, refuse_stored_secrets},
};
use self::{context::Context, reply::Renderer, typing::Entry};
use crate::{
    Error,
    answer::{Answer, DismissedDialog},
    caller::Caller,
    engine::{Engine, EngineKind},
    error::Result,
    flow::EnteredValues,
    session::Session,
};

const NAMING_LIMIT: Duration = Duration::from_millis(200);

/// One call of a tool.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub session: &'a Session,
    pub caller: &'a Caller,
    pub tool: &'static Tool,
    /// As it was called, which for a page's or a child's own tool is not the definition's name.
    pub name: &'a str,
    pub origin: Origin,
    /// What a flow has put into the page's controls. They must still hold it when the call submits them.
    pub entered: Option<&'a EnteredValues>,
}

/// What a call is a part of.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Origin {
    /// Nothing: an agent made this call alone.
    Agent,
    /// A flow, a script or a profile. The call waits for its target, and its answer does not show the page.
    Step,
    /// A batch. It is a step that says what its selectors matched, and if it changed nothing.
    Batch,
    /// The look at the page that ends a batch or a script that has read something. It gives changes, but no view.
    AfterReading,
    /// A list of actions. It is a step that takes the first match of its selector, and dismisses dialogs.
    Action,
}

impl<'a> Call<'a> {
    /// An agent's call of a tool under its own name.
    pub fn new(session: &'a Session, caller: &'a Caller, tool: &'static Tool) -> Self {
        Self { session, caller, tool, name: tool.name, origin: Origin::Agent, entered: None }
    }
}

pub(crate) async fn run(engine: &dyn Engine, call: Call<'_>, arguments: Arguments) -> Result<Answer> {
    match engine.kind() {
        EngineKind::Native(native) => run_natively(Context::new(call, native), call, arguments).await,
        EngineKind::Child(child) => child::run(child, call, arguments).await,
    }
}

async fn run_natively(mut cx: Context<'_>, call: Call<'_>, arguments: Arguments) -> Result<Answer> {
    let arguments = webmcp::wrap(call.name, arguments);
    if (call.tool.opens_first_tab)(&arguments) {
        cx.live.open_first_tab().await?;
    }
    if call.tool.causes_requests(&arguments) && !call.tool.navigates() && !call.tool.closes_tab {
        cx.finish_first_look().await?;
    }
    video::announce(&cx, &arguments).await;
    let recording = recording::Recording::begin(&mut cx, &arguments).await;
    if call.tool.may_send() {
        cx.note_passwords().await;
    }
    name_aim(&cx, &arguments).await;
    if call.tool.causes_requests(&arguments) {
        call.session.retained.requests.begin_call();
    }
    let outcome = match call.origin {
        Origin::Action => run_action(&mut cx, arguments).await,
        _ => handlers::run(&mut cx, arguments).await,
    };
    match outcome {
        Err(Error::Reported(text)) => cx.reply.error = Some(text),
        Err(error) if cx.shows_page_after(&error).await => cx.reply.error = Some(error.for_agent()),
        outcome => outcome?,
    }
    if let Some(recording) = recording.filter(|_| cx.reply.error.is_none()) {
        recording.end(&mut cx).await;
    }
    playwright::report_runners(&mut cx).await;
    cx.answer().await
}

/// Tells the activity record which element a point or a key is aimed at. A page that is slow to say is not waited for.
async fn name_aim(cx: &Context<'_>, arguments: &Arguments) {
    let trail = &cx.session.retained.trail;
    let is_aimed = aim_of(cx.tool, arguments).is_some() && trail.is_kept();
    let Some(tab) = cx.live.current_tab().filter(|tab| is_aimed && !tab.page.is_navigating()) else { return };
    let naming = tab.page.dialogs.unless_modal(tab.page.locator.label_at(cx.tool.roles.point(arguments)));
    if let Ok(Some(Ok(Some(label)))) = tokio::time::timeout(NAMING_LIMIT, naming).await {
        trail.name_target(&label, &tab.page.url());
    }
}

/// No action answers a dialog, so each is dismissed and listed in the answer.
async fn run_action(cx: &mut Context<'_>, arguments: Arguments) -> Result<()> {
    let page = cx.tab().await?.page;
    let (outcome, dialogs) = page.dialogs.dismissing_modals(handlers::run(cx, arguments)).await;
    outcome?;
    cx.reply.dismissed_dialogs = dialogs.into_iter().map(|(kind, message)| DismissedDialog { kind, message }).collect();
    // A wait ends quietly when its page dies, and the next action must not run on a restored page.
    match page.failure() {
        None if page.dialogs.awaits_approval() => Err(cx.blocked()),
        Some(browser_driver::Error::PageClosed) | None => Ok(()),
        Some(crash) => Err(crash.into()),
    }
}

/// The page that a person is to mark up, or the answer that says why there is none.
pub(crate) async fn page_to_mark(engine: &dyn Engine, call: Call<'_>) -> Result<ControlFlow<Answer, Page>> {
    let mut cx = Context::of(call, engine)?;
    match cx.page().await {
        Err(Error::Reported(text)) => cx.reply.error = Some(text),
        page => return page.map(ControlFlow::Continue),
    }
    cx.answer().await.map(ControlFlow::Break)
}

/// Opens a checked URL in the current tab, for a caller who is shown no page.
pub(crate) async fn go_to(engine: &dyn Engine, call: Call<'_>, url: &str) -> Result<()> {
    match engine.kind() {
        EngineKind::Native(native) => navigation::go_to(&mut Context::new(call, native), url).await,
        EngineKind::Child(child) => {
            let answer = child::run(child, call, Arguments::from_iter([("url".to_owned(), url.into())])).await?;
            answer.into_result().map(drop)
        }
    }
}

/// The arguments of a tool that takes none.
#[derive(serde::Deserialize)]
struct Nothing {}

pub(crate) fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| Error::Argument(error.to_string()))
}

/// A number that Playwright takes only whole, refused in its words.
fn whole(name: &str, number: f64) -> browser_driver::Result<i64> {
    if number.fract() != 0.0 {
        return Err(browser_driver::Error::Refused(format!("{name}: expected integer, got float {number}")));
    }
    Ok(number as i64)
}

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
mod inspect;
mod lean;
mod mouse;
mod navigation;
mod network;
mod pattern;
mod playwright;
mod pointer;
mod recording;
mod reply;
mod routes;
mod scene;
mod table;
mod tabs;
mod typing;
mod verify;
mod video;
mod wait;
mod web_storage;
mod webmcp;

use std::{any::Any, ops::ControlFlow};

use browser_driver::Page;
use forge_primitives::Arguments;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::context::Context;
pub(crate) use self::{
    annotate::annotation_of,
    capture::format_of,
    debug::profile,
    lean::error_body_of,
    scene::{Scene, aim_of},
    table::{ANNOTATE, BATCH, CONSOLE, HANDLE_DIALOG, NAVIGATE, RUN_CODE, SCREENSHOT, SNAPSHOT, StepKind, Tool, row},
    typing::{Entry, refuse_stored_secrets},
};
use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    engine::{Engine, child::Child, native::Native},
    error::Result,
    flow::EnteredValues,
    session::Session,
};

/// One call of a tool.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub session: &'a Session,
    pub caller: &'a Caller,
    pub tool: &'static Tool,
    /// As it was called, which for a page's or a child's own tool is not the row's name.
    pub name: &'a str,
    /// Whether it is one of a batch, which shows the page once at its end.
    pub is_step: bool,
    /// What a flow has put into the page's controls. They have to hold it still before the call submits them.
    pub entered: Option<&'a EnteredValues>,
}

/// An engine as what it is. Only running a tool needs to know.
pub(crate) enum Concrete<'a> {
    Native(&'a Native),
    Child(&'a Child),
}

impl<'a> Concrete<'a> {
    pub fn of(engine: &'a dyn Engine) -> Self {
        let engine: &dyn Any = engine;
        let native = engine.downcast_ref().map(Self::Native);
        native.or_else(|| engine.downcast_ref().map(Self::Child)).expect("the fleet starts only these two engines")
    }

    /// For a call that has begun on the native engine.
    fn native(engine: &'a dyn Engine) -> Result<&'a Native> {
        match Self::of(engine) {
            Self::Native(native) => Ok(native),
            Self::Child(_) => Err(Error::refused("This session has left the native engine. Call again.")),
        }
    }
}

pub(crate) async fn run(engine: &dyn Engine, call: Call<'_>, arguments: Arguments) -> Result<Answer> {
    match Concrete::of(engine) {
        Concrete::Native(native) => run_natively(Context::new(call, native), call, arguments).await,
        Concrete::Child(child) => child::run(child, call, arguments).await,
    }
}

async fn run_natively(mut cx: Context<'_>, call: Call<'_>, arguments: Arguments) -> Result<Answer> {
    let arguments = webmcp::wrap(call.name, arguments);
    if call.tool.reveals_tabs(&arguments) {
        cx.live.open_first_tab().await?;
    }
    cx.announce(&arguments).await;
    let recording = recording::Recording::begin(&mut cx, &arguments).await;
    if call.tool.may_send() {
        cx.note_passwords().await;
    }
    if call.tool.causes_requests(&arguments) {
        call.session.retained.requests.begin_call();
    }
    match (call.tool.handler)(&mut cx, arguments).await {
        Err(Error::Reported(text)) => cx.reply.error = Some(text),
        outcome => outcome?,
    }
    if let Some(recording) = recording.filter(|_| cx.reply.error.is_none()) {
        recording.end(&mut cx).await;
    }
    cx.report_runners().await;
    cx.answer().await
}

/// The page that a person is to mark up, or the answer that says why there is none.
pub(crate) async fn page_to_mark(engine: &dyn Engine, call: Call<'_>) -> Result<ControlFlow<Answer, Page>> {
    let mut cx = Context::new(call, Concrete::native(engine)?);
    match cx.page().await {
        Err(Error::Reported(text)) => cx.reply.error = Some(text),
        page => return page.map(ControlFlow::Continue),
    }
    cx.answer().await.map(ControlFlow::Break)
}

/// Opens a checked URL in the current tab, for a caller who is shown no page.
pub(crate) async fn go_to(engine: &dyn Engine, call: Call<'_>, url: &str) -> Result<()> {
    match Concrete::of(engine) {
        Concrete::Native(native) => Context::new(call, native).go_to(url).await,
        Concrete::Child(child) => {
            let answer = child::run(child, call, Arguments::from_iter([("url".to_owned(), url.into())])).await?;
            if answer.is_error { Err(Error::Reported(answer.text(Title::Error).unwrap_or_default())) } else { Ok(()) }
        }
    }
}

/// Keeps the next changes from building on a snapshot that nobody has read.
pub(crate) fn forget_shown(engine: &dyn Engine) {
    if let Concrete::Native(native) = Concrete::of(engine) {
        native.tabs().0.iter().for_each(|tab| tab.log.lock().forget_shown());
    }
}

/// Declares the arguments of tools, under the names that their schemas give them.
macro_rules! arguments {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(in crate::tools) struct $name { $($fields)* }
    )*};
}
use arguments;

arguments! {
    Nothing {}
    OnElement { pub target: String }
    ToFile { pub filename: Option<String> }
}

fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| Error::Argument(error.to_string()))
}

/// A number that Playwright takes only whole, refused in its words.
fn whole(name: &str, number: f64) -> browser_driver::Result<i64> {
    if number.fract() != 0.0 {
        return Err(browser_driver::Error::Refused(format!("{name}: expected integer, got float {number}")));
    }
    Ok(number as i64)
}

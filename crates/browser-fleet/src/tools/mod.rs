//! What each browser tool does. A tool reads as its steps: find the target, act, settle, fill the reply.

mod annotate;
mod capture;
mod context;
mod cookies;
mod files;
mod find;
mod forms;
mod inspect;
mod mouse;
mod navigation;
mod network;
mod pattern;
mod playwright;
mod pointer;
mod reply;
mod routes;
mod tabs;
mod verify;
mod video;
mod wait;
mod web_storage;
pub(crate) mod webmcp;

pub(crate) use capture::format_of;
pub(crate) use context::Context;
pub(crate) use cookies::deletion_code;
use forge_primitives::Arguments;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub(crate) use wait::WaitFor;

use crate::{
    Error,
    answer::Answer,
    caller::{Caller, check_url},
    error::Result,
    session::Landing,
};

type Handler = for<'a> fn(&'a mut Context<'_>, Arguments) -> BoxFuture<'a, Result<()>>;

pub(crate) struct Tool {
    pub name: &'static str,
    handler: Handler,
}

macro_rules! tools {
    ($($name:literal => $handler:expr,)*) => {
        &[$(Tool {
            name: concat!("browser_", $name),
            handler: |cx, arguments| Box::pin(async move { $handler(cx, parse(arguments)?).await }),
        }),*]
    };
}

const TOOLS: &[Tool] = tools! {
    "navigate" => navigation::navigate,
    "navigate_back" => navigation::back,
    "wait_for" => wait::wait_for,
    "tabs" => tabs::manage,
    "close" => tabs::close,
    "resize" => tabs::resize,
    "emulate_media" => tabs::emulate_media,
    "handle_dialog" => tabs::handle_dialog,
    "snapshot" => inspect::snapshot,
    "evaluate" => inspect::evaluate,
    "console_messages" => inspect::console_messages,
    "get_config" => inspect::get_config,
    "run_code_unsafe" => playwright::run_code,
    "resume" => playwright::resume,
    "start_tracing" => playwright::start_tracing,
    "stop_tracing" => playwright::stop_tracing,
    "start_recording" => playwright::start_recording,
    "stop_recording" => playwright::stop_recording,
    "find" => find::find,
    "click" => pointer::click,
    "hover" => pointer::hover,
    "drag" => pointer::drag,
    "type" => forms::type_text,
    "press_key" => forms::press_key,
    "fill_form" => forms::fill_form,
    "select_option" => forms::select_option,
    "file_upload" => files::upload,
    "drop" => files::drop_on,
    "take_screenshot" => capture::screenshot,
    "pdf_save" => capture::pdf,
    "network_requests" => network::list,
    "network_request" => network::show,
    "route" => routes::add,
    "route_list" => routes::list,
    "unroute" => routes::remove,
    "network_state_set" => routes::set_network_state,
    "mouse_move_xy" => mouse::move_to,
    "mouse_click_xy" => mouse::click,
    "mouse_drag_xy" => mouse::drag,
    "mouse_down" => mouse::button::<true>,
    "mouse_up" => mouse::button::<false>,
    "mouse_wheel" => mouse::wheel,
    "cookie_list" => cookies::list,
    "cookie_get" => cookies::get,
    "cookie_set" => cookies::set,
    "cookie_delete" => cookies::delete,
    "cookie_clear" => cookies::clear,
    "storage_state" => cookies::save_state,
    "set_storage_state" => cookies::restore_state,
    "localstorage_list" => web_storage::list::<true>,
    "localstorage_get" => web_storage::get::<true>,
    "localstorage_set" => web_storage::set::<true>,
    "localstorage_delete" => web_storage::delete::<true>,
    "localstorage_clear" => web_storage::clear::<true>,
    "sessionstorage_list" => web_storage::list::<false>,
    "sessionstorage_get" => web_storage::get::<false>,
    "sessionstorage_set" => web_storage::set::<false>,
    "sessionstorage_delete" => web_storage::delete::<false>,
    "sessionstorage_clear" => web_storage::clear::<false>,
    "generate_locator" => verify::generate_locator,
    "verify_element_visible" => verify::element_visible,
    "verify_text_visible" => verify::text_visible,
    "verify_list_visible" => verify::list_visible,
    "verify_value" => verify::value,
    "annotate" => annotate::annotate,
    "highlight" => video::highlight,
    "hide_highlight" => video::hide_highlight,
    "start_video" => video::start,
    "stop_video" => video::stop,
    "video_chapter" => video::chapter,
    "video_show_actions" => video::show_actions,
    "video_hide_actions" => video::hide_actions,
    "webmcp_call" => webmcp::call,
};

/// Declares the arguments of tools, under the names that their schemas give them.
macro_rules! arguments {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name { $($fields)* }
    )*};
}
use arguments;

arguments! {
    Nothing {}
    OnElement { pub target: String }
    ToFile { pub filename: Option<String> }
}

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

pub(crate) fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Tool {
    /// Whether a session that this call opens needs its current page.
    pub fn landing(&self, arguments: &Arguments, caller: &Caller) -> Landing {
        let goes_elsewhere =
            || arguments.get("url").and_then(Value::as_str).is_some_and(|url| check_url(url, &caller.files).is_ok());
        if self.name == "browser_close" || self.name == "browser_navigate" && goes_elsewhere() {
            Landing::Blank
        } else {
            Landing::AsBefore
        }
    }

    /// Whether upstream's tool has the browser show its tabs. Until one has, there are none to select, close or wait on.
    fn reveals_tabs(&self, arguments: &Arguments) -> bool {
        match self.name {
            "browser_tabs" => !matches!(arguments.get("action").and_then(Value::as_str), Some("select" | "close")),
            "browser_close" | "browser_wait_for" | "browser_get_config" | "browser_route_list" => false,
            _ => true,
        }
    }

    pub async fn run(&self, mut cx: Context<'_>, arguments: Arguments) -> Result<Answer> {
        cx.tool = self.name;
        if self.reveals_tabs(&arguments) {
            cx.live.open_first_tab().await?;
        }
        cx.announce(&arguments).await;
        match (self.handler)(&mut cx, arguments).await {
            Err(Error::Reported(text)) => cx.reply.error = Some(text),
            outcome => outcome?,
        }
        cx.report_runners().await;
        cx.answer().await
    }
}

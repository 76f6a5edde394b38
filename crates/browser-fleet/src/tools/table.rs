//! The browser tools: a row each, with its handler and all of its properties. No other file tests a tool's name.

use forge_primitives::Arguments;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Context, annotate, capture, child::Rewording, cookies, debug, files, find, forms, inspect, lean, mouse, navigation,
    network, parse, playwright, pointer, routes, tabs, typing, verify, video, wait, web_storage, webmcp,
};
use crate::{
    Error,
    answer::Output,
    caller::{Caller, check_address, check_url},
    config::{EngineName, Policies},
    engine::{Effect, Landing},
    error::Result,
};

type Handler = for<'a> fn(&'a mut Context<'_>, Arguments) -> BoxFuture<'a, Result<()>>;

#[derive(Clone, Copy)]
pub(crate) struct Tool {
    pub name: &'static str,
    pub(super) handler: Handler,
    /// Whether the handler could read these arguments.
    pub accepts: fn(Arguments) -> Result<()>,
    effect: Effect,
    /// Whether it changes nothing on a site, and so may run once more after a crash.
    pub is_repeatable: bool,
    /// Whether it needs the grant to run Playwright code.
    pub runs_code: bool,
    /// Whether it can run the caller's code, or give out cookies or storage.
    needs_code: bool,
    /// Whether it is there only with `--lean`.
    is_lean: bool,
    /// Whether no child has it.
    pub is_native: bool,
    /// Whether it runs other calls as its steps. Its handler is the step that it takes when it is given none.
    pub has_steps: bool,
    /// Whether it closes the current tab, and with the last one the session.
    pub closes_tab: bool,
    /// Whether it opens a hand-off on the native engine. Its handler then runs on what the person answered.
    pub asks_person: bool,
    /// Whether its argument `url` is an address to open.
    takes_address: bool,
    reveals_tabs: fn(&Arguments) -> bool,
    /// What a tab that shows its actions calls it.
    pub(super) caption: fn(&Arguments) -> Option<String>,
    /// What has to be done to a call of it for a child.
    pub(super) rewording: Option<Rewording>,
    pub(super) output: Output,
    in_flow: fn(&Arguments) -> Option<StepKind>,
    /// Whether it changes a session in a way that outlasts its pages and its storage.
    pub is_lasting: bool,
}

/// What a call is as a step of a flow.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum StepKind {
    Does,
    /// Its value is an output.
    Reads,
    /// It is tried until it succeeds.
    Checks,
}

fn accepts<A: DeserializeOwned>(
    _: impl AsyncFn(&mut Context<'_>, A) -> Result<()>,
    arguments: Arguments,
) -> Result<()> {
    parse::<A>(arguments).map(drop)
}

macro_rules! tools {
    ($($name:literal => $handler:expr $(, $property:ident $arguments:tt)*;)*) => {
        &[$(
            Tool::new(
                concat!("browser_", $name),
                |cx, arguments| Box::pin(async move { $handler(cx, parse(arguments)?).await }),
                |arguments| accepts($handler, arguments),
            )$(.$property $arguments)*
        ),*]
    };
}

const TOOLS: &[Tool] = tools! {
    "navigate" => navigation::navigate, leaves(), repeatable(), with_address();
    "navigate_back" => navigation::back, stores();
    "wait_for" => wait::wait_for, repeatable(), revealing_tabs_if(|_| false), reworded(Rewording::WaitFor), replayed();
    "tabs" => tabs::manage, stores(), with_address(), revealing_tabs_if(tabs::reveals), reworded(Rewording::Tabs), in_flows(tabs::as_step);
    "close" => tabs::close, closing_tab(), revealing_tabs_if(|_| false), replayed();
    "resize" => tabs::resize, lasting();
    "emulate_media" => tabs::emulate_media, lasting();
    "handle_dialog" => tabs::handle_dialog, inputs();
    "snapshot" => inspect::snapshot, repeatable();
    "evaluate" => inspect::evaluate, acts(), giving(Output::Computed), in_flows(|_| Some(StepKind::Reads)), needing_code();
    "console_messages" => inspect::console_messages, repeatable();
    "get_config" => inspect::get_config, revealing_tabs_if(|_| false), needing_code();
    "run_code_unsafe" => playwright::run_code, inputs(), running_code(), giving(Output::Computed), lasting(), needing_code();
    "resume" => playwright::resume, inputs(), in_flows(|_| None), needing_code();
    "start_tracing" => playwright::start_tracing, needing_code();
    "stop_tracing" => playwright::stop_tracing, giving(Output::Trace), needing_code();
    "start_recording" => playwright::start_recording;
    "stop_recording" => playwright::stop_recording;
    "find" => find::find;
    "click" => pointer::click, inputs(), captioned(click_caption);
    "hover" => pointer::hover, captioned(|_| Some("Hover".into())), replayed();
    "drag" => pointer::drag, inputs(), captioned(|_| Some("Drag".into()));
    "type" => forms::type_text, inputs(), captioned(|_| Some("Type".into()));
    "press_key" => forms::press_key, inputs(), captioned(key_caption);
    "fill_form" => forms::fill_form, inputs();
    "select_option" => forms::select_option, inputs(), captioned(|_| Some("Select option".into()));
    "file_upload" => files::upload, inputs();
    "drop" => files::drop_on, inputs(), captioned(|_| Some("Drop".into()));
    "take_screenshot" => capture::screenshot, repeatable(), in_flows(|it| it.contains_key("filename").then_some(StepKind::Does));
    "pdf_save" => capture::pdf, replayed();
    "network_requests" => network::list, repeatable(), reworded(Rewording::NetworkRequests);
    "network_request" => network::show, needing_code();
    "route" => routes::add, lasting(), needing_code();
    "route_list" => routes::list, revealing_tabs_if(|_| false);
    "unroute" => routes::remove, lasting();
    "network_state_set" => routes::set_network_state, lasting();
    "mouse_move_xy" => mouse::move_to, captioned(|_| Some("Mouse move".into())), replayed();
    "mouse_click_xy" => mouse::click, inputs(), captioned(|_| Some("Click".into()));
    "mouse_drag_xy" => mouse::drag, inputs(), captioned(|_| Some("Drag".into()));
    "mouse_down" => mouse::button::<true>, inputs(), captioned(|_| Some("Mouse down".into()));
    "mouse_up" => mouse::button::<false>, inputs(), captioned(|_| Some("Mouse up".into()));
    "mouse_wheel" => mouse::wheel, captioned(|_| Some("Scroll".into())), replayed();
    "cookie_list" => cookies::list, needing_code();
    "cookie_get" => cookies::get, needing_code();
    "cookie_set" => cookies::set, stores();
    "cookie_delete" => cookies::delete, stores(), reworded(Rewording::CookieDelete);
    "cookie_clear" => cookies::clear, stores();
    "storage_state" => cookies::save_state, giving(Output::StorageState), needing_code();
    "set_storage_state" => cookies::restore_state, stores();
    "localstorage_list" => web_storage::list::<true>, needing_code();
    "localstorage_get" => web_storage::get::<true>, needing_code();
    "localstorage_set" => web_storage::set::<true>, stores();
    "localstorage_delete" => web_storage::delete::<true>, stores();
    "localstorage_clear" => web_storage::clear::<true>, stores();
    "sessionstorage_list" => web_storage::list::<false>, needing_code();
    "sessionstorage_get" => web_storage::get::<false>, needing_code();
    "sessionstorage_set" => web_storage::set::<false>, stores();
    "sessionstorage_delete" => web_storage::delete::<false>, stores();
    "sessionstorage_clear" => web_storage::clear::<false>, stores();
    "generate_locator" => verify::generate_locator;
    "verify_element_visible" => verify::element_visible, in_flows(|_| Some(StepKind::Checks));
    "verify_text_visible" => verify::text_visible, in_flows(|_| Some(StepKind::Checks));
    "verify_list_visible" => verify::list_visible, in_flows(|_| Some(StepKind::Checks));
    "verify_value" => verify::value, in_flows(|_| Some(StepKind::Checks));
    "annotate" => annotate::report, asking_person();
    "highlight" => video::highlight;
    "hide_highlight" => video::hide_highlight;
    "start_video" => video::start;
    "stop_video" => video::stop;
    "video_chapter" => video::chapter;
    "video_show_actions" => video::show_actions;
    "video_hide_actions" => video::hide_actions;
    "secrets" => typing::list, revealing_tabs_if(|_| false);
    "webmcp_call" => webmcp::call, inputs();
    "read" => lean::read::read, lean(), repeatable(), in_flows(lean::read::as_step);
    "wait" => lean::wait::wait, lean(), repeatable(), replayed();
    "scroll" => lean::scroll::scroll, lean(), captioned(|_| Some("Scroll".into())), replayed();
    "batch" => inspect::changes, lean(), revealing_tabs_if(|_| false);
    "audit" => debug::audit::audit, native();
    "profile" => debug::profile::reload, native(), with_steps(), stores(), in_flows(|_| None);
    "styles" => debug::styles::styles, native();
    "har" => debug::har::save, native(), needing_code(), replayed();
    "compare" => debug::compare::compare, native(), replayed();
    "marked_screenshot" => debug::marks::screenshot, native();
};

/// The tools that the fleet itself calls.
pub(crate) const ANNOTATE: &str = "browser_annotate";
pub(crate) const BATCH: &str = "browser_batch";
pub(crate) const CONSOLE: &str = "browser_console_messages";
pub(crate) const HANDLE_DIALOG: &str = "browser_handle_dialog";
pub(crate) const NAVIGATE: &str = "browser_navigate";
pub(crate) const RUN_CODE: &str = "browser_run_code_unsafe";
pub(crate) const SCREENSHOT: &str = "browser_take_screenshot";
pub(crate) const SNAPSHOT: &str = "browser_snapshot";
const PAGE_TOOL: &str = "browser_webmcp_call";

/// The row of a tool. One that only a child has is taken to do as much as a page's own tool.
pub(crate) fn row(name: &str, engine: EngineName) -> Result<&'static Tool> {
    let find = |name: &str| TOOLS.iter().find(|tool| tool.name == name);
    let like = match engine {
        _ if webmcp::is_page_tool(name) => find(PAGE_TOOL),
        EngineName::Playwright if name.starts_with("browser_run_code") => find(RUN_CODE),
        EngineName::Playwright => find(PAGE_TOOL),
        EngineName::Native => None,
    };
    find(name).or(like).ok_or_else(|| Error::Refused(format!("Tool \"{name}\" not found")))
}

fn click_caption(arguments: &Arguments) -> Option<String> {
    Some(if arguments.get("doubleClick") == Some(&Value::Bool(true)) { "Double click" } else { "Click" }.into())
}

fn key_caption(arguments: &Arguments) -> Option<String> {
    Some(format!("Press {}", arguments.get("key")?.as_str()?))
}

impl Tool {
    const fn new(name: &'static str, handler: Handler, accepts: fn(Arguments) -> Result<()>) -> Self {
        Self {
            name,
            handler,
            accepts,
            effect: Effect::Looks,
            is_repeatable: false,
            runs_code: false,
            needs_code: false,
            is_lean: false,
            is_native: false,
            has_steps: false,
            closes_tab: false,
            asks_person: false,
            takes_address: false,
            reveals_tabs: |_| true,
            caption: |_| None,
            rewording: None,
            output: Output::Ordinary,
            in_flow: |_| None,
            is_lasting: false,
        }
    }

    const fn stores(self) -> Self {
        Self { effect: Effect::Stores, ..self.replayed() }
    }

    const fn leaves(self) -> Self {
        Self { effect: Effect::Leaves, ..self.replayed() }
    }

    const fn acts(self) -> Self {
        Self { effect: Effect::Acts, ..self.replayed() }
    }

    const fn inputs(self) -> Self {
        Self { effect: Effect::Inputs, ..self.replayed() }
    }

    const fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    const fn running_code(self) -> Self {
        Self { runs_code: true, ..self }
    }

    const fn needing_code(self) -> Self {
        Self { needs_code: true, ..self }
    }

    const fn lean(self) -> Self {
        Self { is_lean: true, ..self }
    }

    const fn native(self) -> Self {
        Self { is_native: true, ..self }
    }

    const fn with_steps(self) -> Self {
        Self { has_steps: true, ..self }
    }

    const fn closing_tab(self) -> Self {
        Self { closes_tab: true, ..self }
    }

    const fn asking_person(self) -> Self {
        Self { asks_person: true, ..self }
    }

    const fn with_address(self) -> Self {
        Self { takes_address: true, ..self }
    }

    const fn revealing_tabs_if(self, reveals_tabs: fn(&Arguments) -> bool) -> Self {
        Self { reveals_tabs, ..self }
    }

    const fn captioned(self, caption: fn(&Arguments) -> Option<String>) -> Self {
        Self { caption, ..self }
    }

    const fn reworded(self, rewording: Rewording) -> Self {
        Self { rewording: Some(rewording), ..self }
    }

    const fn giving(self, output: Output) -> Self {
        Self { output, ..self }
    }

    const fn in_flows(self, in_flow: fn(&Arguments) -> Option<StepKind>) -> Self {
        Self { in_flow, ..self }
    }

    const fn replayed(self) -> Self {
        self.in_flows(|_| Some(StepKind::Does))
    }

    const fn lasting(self) -> Self {
        Self { is_lasting: true, ..self.replayed() }
    }

    /// What this call is in a flow. One that only looks is no step.
    pub fn step_kind(&self, arguments: &Arguments) -> Option<StepKind> {
        (self.in_flow)(arguments)
    }

    /// Whether it may send what the page holds.
    pub fn may_send(&self) -> bool {
        matches!(self.effect, Effect::Acts | Effect::Inputs)
    }

    /// Whether it goes to another page, whatever the tab shows.
    pub fn navigates(&self) -> bool {
        self.effect == Effect::Leaves
    }

    /// Refuses what can be told to be wrong before any browser is involved.
    pub fn check(&self, arguments: &Arguments, caller: &Caller) -> Result<()> {
        if self.is_lean && !caller.config().lean {
            return Err(Error::Refused(format!("{} needs --lean.", self.name)));
        }
        if self.runs_code {
            caller.check_may_run_code()?;
        }
        self.address(arguments).map_or(Ok(()), check_address)
    }

    /// Refuses what these policies do not allow, as far as the browser would not.
    pub fn check_policies(&self, arguments: &Arguments, policies: &Policies, caller: &Caller) -> Result<()> {
        if self.needs_code {
            policies.check_code(self.name)?;
        }
        match self.address(arguments).filter(|url| !url.is_empty() && !policies.is_empty()) {
            Some(url) => policies.check_scheme(&check_url(url, &caller.files)?),
            None => Ok(()),
        }
    }

    /// Whether it leaves the tabs as they are.
    pub fn only_looks(&self) -> bool {
        self.effect == Effect::Looks && !self.closes_tab
    }

    /// True if the requests that follow this call are its doing. Hovering and scrolling count, and reading does not.
    pub fn causes_requests(&self, arguments: &Arguments) -> bool {
        !self.only_looks() || (self.caption)(arguments).is_some()
    }

    fn address<'a>(&self, arguments: &'a Arguments) -> Option<&'a str> {
        arguments.get("url")?.as_str().filter(|_| self.takes_address)
    }

    /// What this call does to the current tab. A navigation that will be refused does nothing.
    pub fn effect(&self, arguments: &Arguments, caller: &Caller) -> Effect {
        let is_allowed = || self.address(arguments).is_some_and(|url| check_url(url, &caller.files).is_ok());
        if self.effect == Effect::Leaves && !is_allowed() { Effect::Looks } else { self.effect }
    }

    /// Whether a session that this call opens needs its current page.
    pub fn landing(&self, arguments: &Arguments, caller: &Caller) -> Landing {
        let goes_away = self.closes_tab || self.effect(arguments, caller) == Effect::Leaves;
        if goes_away { Landing::Blank } else { Landing::AsBefore }
    }

    /// Whether upstream's tool has the browser show its tabs. Until one has, there are none to select, close or wait on.
    pub(super) fn reveals_tabs(&self, arguments: &Arguments) -> bool {
        (self.reveals_tabs)(arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::TOOLS;

    #[test]
    fn the_fleet_and_its_clients_repeat_the_same_tools() {
        for tool in TOOLS {
            assert_eq!(tool.is_repeatable, forge_primitives::is_repeatable(tool.name), "{}", tool.name);
        }
    }
}

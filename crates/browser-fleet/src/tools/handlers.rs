//! The handler of each tool of the catalogue, on the native engine.

use forge_primitives::{Arguments, catalogue::ToolId};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::{
    Context, annotate, capture, cookies, debug, files, find, forms, inspect, lean, mouse, navigation, network, parse,
    playwright, pointer, routes, scripting, tabs, typing, verify, video, wait, web_storage, webmcp,
};
use crate::error::Result;

fn check_for<A: DeserializeOwned>(
    _: impl AsyncFn(&mut Context<'_>, A) -> Result<()>,
    arguments: Arguments,
) -> Result<()> {
    parse::<A>(arguments).map(drop)
}

macro_rules! handlers {
    ($($id:ident => $handler:expr,)*) => {
        /// Runs the handler of the context's tool.
        pub(super) fn run<'a>(cx: &'a mut Context<'_>, arguments: Arguments) -> BoxFuture<'a, Result<()>> {
            let handler: for<'b> fn(&'b mut Context<'_>, Arguments) -> BoxFuture<'b, Result<()>> = match cx.tool.id {
                $(ToolId::$id => |cx, arguments| Box::pin(async move { $handler(cx, parse(arguments)?).await }),)*
            };
            handler(cx, arguments)
        }

        /// Fails if the tool's handler could not read these arguments.
        pub(crate) fn check_types(tool: ToolId, arguments: Arguments) -> Result<()> {
            match tool {
                $(ToolId::$id => check_for($handler, arguments),)*
            }
        }
    };
}

handlers! {
    Navigate => navigation::navigate,
    NavigateBack => navigation::back,
    WaitFor => wait::wait_for,
    Tabs => tabs::manage,
    Close => tabs::close,
    Resize => tabs::resize,
    EmulateMedia => tabs::emulate_media,
    HandleDialog => tabs::handle_dialog,
    Snapshot => inspect::snapshot,
    Find => find::find,
    Evaluate => inspect::evaluate,
    ConsoleMessages => inspect::console_messages,
    GetConfig => inspect::get_config,
    Screenshot => capture::screenshot,
    PdfSave => capture::pdf,
    Click => pointer::click,
    Hover => pointer::hover,
    Drag => pointer::drag,
    Type => forms::type_text,
    PressKey => forms::press_key,
    FillForm => forms::fill_form,
    SelectOption => forms::select_option,
    FileUpload => files::upload,
    DropOn => files::drop_on,
    MouseMove => mouse::move_to,
    MouseClick => mouse::click,
    MouseDrag => mouse::drag,
    MouseDown => mouse::button::<true>,
    MouseUp => mouse::button::<false>,
    MouseWheel => mouse::wheel,
    NetworkRequests => network::list,
    NetworkRequest => network::show,
    AddRoute => routes::add,
    RouteList => routes::list,
    Unroute => routes::remove,
    NetworkStateSet => routes::set_network_state,
    CookieList => cookies::list,
    CookieGet => cookies::get,
    CookieSet => cookies::set,
    CookieDelete => cookies::delete,
    CookieClear => cookies::clear,
    SaveStorageState => cookies::save_state,
    SetStorageState => cookies::restore_state,
    LocalStorageList => web_storage::list::<true>,
    LocalStorageGet => web_storage::get::<true>,
    LocalStorageSet => web_storage::set::<true>,
    LocalStorageDelete => web_storage::delete::<true>,
    LocalStorageClear => web_storage::clear::<true>,
    SessionStorageList => web_storage::list::<false>,
    SessionStorageGet => web_storage::get::<false>,
    SessionStorageSet => web_storage::set::<false>,
    SessionStorageDelete => web_storage::delete::<false>,
    SessionStorageClear => web_storage::clear::<false>,
    GenerateLocator => verify::generate_locator,
    VerifyElement => verify::element_visible,
    VerifyText => verify::text_visible,
    VerifyList => verify::list_visible,
    VerifyValue => verify::value,
    RunCode => playwright::run_code,
    Resume => playwright::resume,
    StartTracing => playwright::start_tracing,
    StopTracing => playwright::stop_tracing,
    StartRecording => playwright::start_recording,
    StopRecording => playwright::stop_recording,
    Annotate => annotate::report,
    Highlight => video::highlight,
    HideHighlight => video::hide_highlight,
    StartVideo => video::start,
    StopVideo => video::stop,
    VideoChapter => video::chapter,
    ShowActions => video::show_actions,
    HideActions => video::hide_actions,
    Secrets => typing::list,
    Read => lean::read::read,
    Wait => lean::wait::wait,
    Scroll => lean::scroll::scroll,
    Batch => inspect::changes,
    Script => scripting::refuse_nested,
    Audit => debug::audit::audit,
    Profile => debug::profile::reload,
    Styles => debug::styles::styles,
    Har => debug::har::save,
    Compare => debug::compare::compare,
    MarkedScreenshot => debug::marks::screenshot,
    PageTool => webmcp::call,
    Focus => forms::focus,
    Inspect => scripting::inspect,
    InspectNow => scripting::inspect_now,
    EvaluateAll => scripting::evaluate_all,
    Request => scripting::request,
    Reload => scripting::reload,
    Reveal => scripting::reveal,
    SetFiles => scripting::set_files,
    InnerText => inspect::inner_text,
    WaitUntil => wait::wait_until,
}

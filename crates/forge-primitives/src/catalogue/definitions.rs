//! The definition of each tool. The doc comments of our own tools' arguments are what agents read in the schemas.
//!
//! A type parameter stands for a type of the driver's, such as its mouse buttons, which the tool's handler names.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Effect::{Acts, Inputs, Leaves, Stores},
    Group, Role, Roles, StepKind, Tool,
};
use crate::{Arguments, BatchCall, LoadState};

/// Declares types of arguments. `as` gives a field its [`Role`].
macro_rules! arguments {
    ($($name:ident $(<$($parameter:ident),*>)? {
        $($(#[$attribute:meta])* $field:ident: $type:ty $(as $role:ident $(($inner:expr))?)?),* $(,)?
    })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name $(<$($parameter = ()),*>)? { $($(#[$attribute])* pub $field: $type),* }

        impl $name {
            const ROLES: Roles = Roles(&[$($((stringify!($field), Role::$role $(($inner))?),)?)*]);
        }
    )*};
}

/// Defines each tool: its id, its name after `browser_`, its own `{arguments}` or `(shared ones)`, and its properties.
macro_rules! tools {
    ($($id:ident $name:literal $($(<$($parameter:ident),*>)? { $($fields:tt)* })? $(($shared:ty))?
        $(in $group:ident $description:literal)? $(, $property:ident $values:tt)*;
    )*) => {
        /// Names a tool of the catalogue.
        #[derive(Clone, Copy, Debug, Eq, PartialEq)]
        pub enum ToolId { $($id),* }

        $($(arguments! { $id $(<$($parameter),*>)? { $($fields)* } })?)*

        /// Every tool, in the order of their ids.
        pub static TOOLS: &[Tool] = &[$(
            Tool::new(ToolId::$id, concat!("browser_", $name))
                $(.taking(tools!(@roles $id $($fields)*)))?
                $(.taking(<$shared>::ROLES))?
                $(.listed::<$id>(Group::$group, $description))?
                $(.$property $values)*
        ),*];
    };
    (@roles $id:ident $($fields:tt)*) => { <$id>::ROLES };
}

arguments! {
    OnElement { element: Option<String> as Description, target: String as Target }
    ToFile { filename: Option<String> as File }
    WithButton<Button> { button: Option<Button> as Button }
    StorageKey { key: String as StorageKey }
    StorageEntry { key: String as StorageKey, value: String as StorageValue }
    Field {
        element: Option<String> as Description,
        name: Option<String> as Description,
        target: String as Target,
        r#type: Control as Control,
        value: String as Typed,
    }
}

tools! {
    Navigate "navigate" { url: String as Url }, effect(Leaves), repeatable(), briefly("Open a URL."),
        told("open", "opened");
    NavigateBack "navigate_back", effect(Stores), briefly("Go back."), told("go back", "went back");
    WaitFor "wait_for" { time: Option<f64>, text: Option<String> as Text, text_gone: Option<String> },
        repeatable(), opening_first_tab_if(never), replayed(), briefly("Wait for text, textGone, or time in seconds."),
        told("wait", "waited");
    Tabs "tabs" {
        action: TabAction as Operation,
        index: Option<f64> as TabIndex,
        url: Option<String> as Url,
        isolated_context: Option<String> as ContextName,
    }, effect(Stores), opening_first_tab_if(|it| !is(it, "action", "select") && !is(it, "action", "close")),
        in_flows(|it| (it.get("action")? != "list").then_some(StepKind::Does)),
        briefly("List, open, close or select tabs.");
    Close "close", closing_tab(), opening_first_tab_if(never), replayed(), briefly("Close the current tab."),
        told("close the tab", "closed the tab");
    Resize "resize" { width: f64 as Pixels, height: f64 as Pixels }, lasting(), briefly("Resize the window.");
    EmulateMedia "emulate_media", lasting(), briefly("Emulate CSS media. null clears.");
    HandleDialog "handle_dialog" { accept: bool, prompt_text: Option<String> as Text }, effect(Inputs), answering_modal(),
        briefly("Answer a dialog."), told("answer a dialog", "answered a dialog");

    Snapshot "snapshot" {
        target: Option<String> as Target,
        filename: Option<String> as File,
        depth: Option<f64>,
        boxes: Option<bool>,
    }, repeatable(), briefly("View the page, a target or a fold."), told("take a snapshot", "took a snapshot");
    Find "find" {
        text: Option<String> as Text,
        regex: Option<String>,
        max_results: Option<f64>,
        filename: Option<String> as File,
    }, reading_page(), briefly("Find lines by text or regex, also in undrawn rows."), told("search", "searched");
    Evaluate "evaluate" <Format> {
        function: String as Code,
        element: Option<String> as Description,
        target: Option<String> as Target,
        filename: Option<String> as File,
        format: Option<Format>,
    }, effect(Acts), in_flows(|_| Some(StepKind::Reads)), needing_code(),
        reading_page(), briefly("Run () => … or, with target, (element) => …."),
        told("run JavaScript", "ran JavaScript");
    ConsoleMessages "console_messages" <Level> { level: Option<Level>, all: Option<bool>, filename: Option<String> as File },
        repeatable(), briefly("List console messages.");
    GetConfig "get_config", opening_first_tab_if(never), needing_code();
    Screenshot "take_screenshot" <Format> {
        element: Option<String> as Description,
        target: Option<String> as Target,
        r#type: Option<Format> as Keyword,
        filename: Option<String> as File,
        full_page: Option<bool>,
        #[serde(default)]
        scale: String,
        omit_background: Option<bool>,
    }, repeatable(), in_flows(|it| it.contains_key("filename").then_some(StepKind::Does)),
        briefly("Take a screenshot."), told("take a screenshot", "took a screenshot");
    PdfSave "pdf_save" (ToFile), replayed();

    Click "click" <Button> {
        element: Option<String> as Description,
        target: String as Target,
        double_click: Option<bool>,
        button: Option<Button> as Button,
        modifiers: Option<Vec<String>> as Keyword,
        at: Option<Pair>,
        select: Option<String> as Text,
    }, effect(Inputs), captioned(|it| Some(if is(it, "doubleClick", true) { "Double click" } else { "Click" }.into())),
        adding(&["at", "select"], <Click>::json_schema),
        briefly("Click. at: fractions of the box. select: a phrase to select instead."), told("click", "clicked");
    Hover "hover" (OnElement), captioned(|_| Some("Hover".into())), replayed(), briefly("Hover."),
        told("hover over", "hovered over");
    Drag "drag" {
        start_element: Option<String> as Description,
        start_target: String as Target,
        end_element: Option<String> as Description,
        end_target: Option<String> as Target,
        at: Option<Pair>,
        by: Option<Pair>,
    }, effect(Inputs), captioned(|_| Some("Drag".into())),
        adding(&["at", "by"], <Drag>::json_schema),
        briefly("Drag to endTarget (at: fractions of its box), or by pixels."), told("drag", "dragged");
    Type "type" {
        element: Option<String> as Description,
        target: String as Target,
        text: String as Typed,
        submit: Option<bool> as Submit,
        slowly: Option<bool> as KeyByKey,
    }, effect(Inputs), captioned(|_| Some("Type".into())),
        briefly("Replace a field's text, or set a slider. submit: press Enter."), told("type into", "typed into");
    PressKey "press_key" { key: String as Key },
        effect(Inputs), captioned(|it| Some(format!("Press {}", it.get("key")?.as_str()?))),
        briefly("Press a key, such as Control+b."), told("press", "pressed");
    FillForm "fill_form" { fields: Vec<Field> as Fields(Field::ROLES) }, effect(Inputs),
        briefly("Fill fields. A checkbox takes true or false."), told("fill in", "filled in");
    SelectOption "select_option" {
        element: Option<String> as Description,
        target: String as Target,
        values: Vec<String> as Options,
    }, effect(Inputs), captioned(|_| Some("Select option".into())), briefly("Choose from any drop-down."),
        told("choose from", "chose from");
    FileUpload "file_upload" { paths: Option<Vec<String>> as File }, effect(Inputs), answering_modal(),
        briefly("Answer a file chooser."), told("upload files", "uploaded files");
    DropOn "drop" {
        element: Option<String> as Description,
        target: String as Target,
        paths: Option<Vec<String>> as File,
        data: Option<BTreeMap<String, String>> as Text,
    }, effect(Inputs), captioned(|_| Some("Drop".into())), briefly("Drop files, or data by MIME type."),
        told("drop data on", "dropped data on");

    MouseMove "mouse_move_xy" { x: f64 as X, y: f64 as Y }, captioned(|_| Some("Mouse move".into())), replayed();
    MouseClick "mouse_click_xy" <Button> {
        x: f64 as X,
        y: f64 as Y,
        button: Option<Button> as Button,
        click_count: Option<f64>,
        delay: Option<f64>,
    }, effect(Inputs), captioned(|_| Some("Click".into())), told("click", "clicked");
    MouseDrag "mouse_drag_xy" { start_x: f64 as X, start_y: f64 as Y, end_x: f64, end_y: f64 },
        effect(Inputs), captioned(|_| Some("Drag".into())), told("drag", "dragged");
    MouseDown "mouse_down" (WithButton), effect(Inputs), captioned(|_| Some("Mouse down".into()));
    MouseUp "mouse_up" (WithButton), effect(Inputs), captioned(|_| Some("Mouse up".into()));
    MouseWheel "mouse_wheel" { delta_x: f64, delta_y: f64 }, captioned(|_| Some("Scroll".into())), replayed();

    NetworkRequests "network_requests" {
        #[serde(default)]
        r#static: bool,
        filter: Option<String>,
        all: Option<bool>,
        filename: Option<String> as File,
    }, repeatable(), briefly("List requests. filter is a regex.");
    NetworkRequest "network_request" { index: usize, part: Option<RequestPart>, filename: Option<String> as File },
        needing_code(), briefly("Show a listed request.");
    AddRoute "route" <Reason> {
        pattern: String as UrlPattern,
        resource_type: Option<String>,
        abort: Option<Reason>,
        status: Option<u16>,
        body: Option<String> as Text,
        body_file: Option<String> as File,
        content_type: Option<String>,
        headers: Option<Vec<String>> as Text,
        remove_headers: Option<String>,
        allow_origin: Option<String>,
        upstream: Option<String>,
    }, lasting(), needing_code();
    RouteList "route_list", opening_first_tab_if(never);
    Unroute "unroute" { pattern: Option<String> as UrlPattern }, lasting();
    NetworkStateSet "network_state_set" { state: String }, lasting();

    CookieList "cookie_list" { domain: Option<String>, path: Option<String> }, needing_code();
    CookieGet "cookie_get" { name: String as CookieName }, needing_code();
    CookieSet "cookie_set" {
        name: String as CookieName,
        value: String as CookieValue,
        domain: Option<String>,
        path: Option<String>,
        expires: Option<serde_json::Number>,
        http_only: Option<bool>,
        secure: Option<bool>,
        same_site: Option<String>,
    }, effect(Stores);
    CookieDelete "cookie_delete" { name: String as CookieName, domain: Option<String>, path: Option<String> },
        effect(Stores);
    CookieClear "cookie_clear", effect(Stores);
    SaveStorageState "storage_state" (ToFile), needing_code();
    SetStorageState "set_storage_state" { filename: String as File }, effect(Stores);
    LocalStorageList "localstorage_list", needing_code();
    LocalStorageGet "localstorage_get" (StorageKey), needing_code();
    LocalStorageSet "localstorage_set" (StorageEntry), effect(Stores);
    LocalStorageDelete "localstorage_delete" (StorageKey), effect(Stores);
    LocalStorageClear "localstorage_clear", effect(Stores);
    SessionStorageList "sessionstorage_list", needing_code();
    SessionStorageGet "sessionstorage_get" (StorageKey), needing_code();
    SessionStorageSet "sessionstorage_set" (StorageEntry), effect(Stores);
    SessionStorageDelete "sessionstorage_delete" (StorageKey), effect(Stores);
    SessionStorageClear "sessionstorage_clear", effect(Stores);

    GenerateLocator "generate_locator" (OnElement);
    VerifyElement "verify_element_visible" { role: String as Keyword, accessible_name: String }, checking();
    VerifyText "verify_text_visible" { text: String as Text }, checking();
    VerifyList "verify_list_visible" {
        element: Option<String> as Description,
        target: String as Target,
        items: Vec<String>,
    }, checking();
    VerifyValue "verify_value" {
        r#type: Control as Keyword,
        element: Option<String> as Description,
        target: String as Target,
        value: String as Text,
    }, checking();

    RunCode "run_code_unsafe" { code: Option<String> as Code, filename: Option<String> as File },
        effect(Inputs), running_code(), lasting(),
        briefly("Run async (page) => … in Playwright. Unsafe: it has full access to the server."),
        told("run Playwright code", "ran Playwright code");
    Resume "resume" { step: Option<bool>, location: Option<String> }, effect(Inputs), in_flows(|_| None), needing_code();
    StartTracing "start_tracing", needing_code();
    StopTracing "stop_tracing", needing_code();
    StartRecording "start_recording";
    StopRecording "stop_recording";

    Annotate "annotate", asking_person(),
        told("ask a person to mark up the page", "asked a person to mark up the page");
    Highlight "highlight" { element: Option<String> as Description, target: String as Target, style: Option<String> };
    HideHighlight "hide_highlight" { element: Option<String> as Description, target: Option<String> as Target };
    StartVideo "start_video" <Size> {
        filename: Option<String> as File,
        size: Option<Size>,
        fps: Option<u32>,
        cursor: Option<bool>,
    };
    StopVideo "stop_video";
    VideoChapter "video_chapter" { title: String, description: Option<String>, duration: Option<f64> };
    ShowActions "video_show_actions" <Style> {
        duration: Option<f64>,
        position: Option<String>,
        cursor: Option<String>,
        style: Option<Style>,
    };
    HideActions "video_hide_actions";

    Secrets "secrets" {} in Secrets
        "List the names of the secrets that you may type, and where. Give a name as the text of browser_type or \
         browser_fill_form, and its value is typed.",
        opening_first_tab_if(never);
    Read "read" {
        target: Option<String> as Target,
        heading: Option<String>,
        file: Option<String> as Input,
        max_chars: Option<f64>,
    } in Lean
        "Read the main content, a target, a heading's section or a file (PDF, sheet, text) as Markdown, with all rows.",
        repeatable(), reading_page(), in_flows(|_| Some(StepKind::Reads)), told("read", "read");
    Wait "wait" {
        text: Option<String> as Text,
        text_gone: Option<String>,
        target: Option<String> as Target,
        url: Option<String> as Url,
        timeout_ms: Option<f64>,
    } in Lean
        "Wait for text, textGone, target or a part of the url; with none, until the page is quiet.",
        repeatable(), replayed(), told("wait", "waited");
    Scroll "scroll" { target: Option<String> as Target, pages: Option<f64>, to: Option<PageEnd> as Keyword } in Lean
        "Scroll by pages (negative: up) or to an end.",
        captioned(|_| Some("Scroll".into())), replayed(), told("scroll", "scrolled");
    Batch "batch" { calls: Vec<BatchCall> as Calls } in Lean
        "Run up to 100 browser_* calls until one fails. Selectors wait for their element.",
        opening_first_tab_if(never), told("run a batch", "ran a batch");
    Script "script" { code: String as Script, filename: Option<String> as File } in Lean
        "Run async page => … in a sandbox with Playwright's locators, page.request and tools.browser_*(). filename saves \
         the returned array as .csv, .json or .jsonl.",
        effect(Inputs), in_flows(|_| Some(StepKind::Reads)), opening_first_tab_if(never),
        told("run a script", "ran a script");

    Audit "audit" {
        /// A ref or selector, to audit only that element
        target: Option<String> as Target,
    } in Debug "Find accessibility faults (axe-core), sideways overflow, covered controls, clipped text and broken images.";
    Profile "profile" {
        calls: Option<Vec<BatchCall>> as Calls,
        /// From 1 to 20
        cpu_slowdown: Option<f64>,
        /// slow-3g, slow-4g or fast-4g
        network: Option<String>,
    } in Debug
        "Profile a reload, or the given browser_* calls: Web Vitals, what shifted, failed and slow requests, and the \
         functions behind long tasks, at their source.",
        effect(Stores), in_flows(|_| None);
    Styles "styles" {
        /// A ref or selector
        target: String as Target,
        /// Only these, with the rules that lost
        properties: Option<Vec<String>>,
    } in Debug
        "Tell an element's box, the CSS rules that win with their file and line, and why it is hidden, clipped or covered.";
    Har "har" { filename: String as File } in Debug
        "Save the session's requests as a HAR file, with bodies, and without credentials.",
        needing_code(), replayed();
    Compare "compare" {
        /// The path of the PNG
        baseline: String as File,
        /// Write it anew
        update: Option<bool> as Unrecorded,
    } in Debug "Compare the whole page with a PNG, which is written if it is missing. Fails with the regions that differ.",
        checking();
    MarkedScreenshot "marked_screenshot" {} in Debug "Take a screenshot with each control's ref drawn on it.";

    // It stands for every tool that a page offers through WebMCP, and for any that only a child engine has.
    PageTool "webmcp_call" { offered_as: String as Keyword, input: Value }, unlisted(), effect(Inputs);
    // Action lists and scripts need the rest.
    Focus "focus" (OnElement), part_of(ToolId::PressKey), effect(Acts), told("focus", "focused");
    Inspect "inspect" <Property> { target: String as Target, what: Property, name: Option<String> },
        part_of(ToolId::Snapshot);
    InspectNow "inspect_now" <Question> { questions: Vec<Question> }, part_of(ToolId::Snapshot);
    EvaluateAll "evaluate_all" { target: String as Target, function: String as Code },
        part_of(ToolId::Evaluate), effect(Acts), needing_code(), told("run JavaScript", "ran JavaScript");
    Request "request" { url: String as Url, method: String, headers: BTreeMap<String, String>, body: Option<String> as Text },
        part_of(ToolId::Evaluate), effect(Acts), needing_code(), told("send a request to", "sent a request to");
    Reload "reload", part_of(ToolId::Navigate), effect(Stores), told("reload", "reloaded");
    Reveal "reveal" (OnElement), part_of(ToolId::Hover), captioned(|_| Some("Scroll".into()));
    SetFiles "set_files" { target: String as Target, paths: Vec<String> as File }, part_of(ToolId::FileUpload), effect(Inputs),
        told("upload files to", "uploaded files to");
    InnerText "inner_text" (OnElement), unlisted();
    WaitUntil "wait_until" {
        ms: Option<u64>,
        url: Option<String> as Url,
        load: Option<LoadState>,
        target: Option<String> as Target,
    }, part_of(ToolId::Snapshot);
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Pair {
    pub x: f64,
    pub y: f64,
}

/// The kinds of control in a form.
#[derive(Clone, Copy, Deserialize, Eq, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Textbox,
    Slider,
    Checkbox,
    Radio,
    Combobox,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TabAction {
    List,
    New,
    Close,
    Select,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RequestPart {
    RequestHeaders,
    RequestBody,
    ResponseHeaders,
    ResponseBody,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PageEnd {
    Top,
    Bottom,
}

impl JsonSchema for BatchCall {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "BatchCall".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "tool": { "type": "string" },
                // Gemini has refused an object with no properties, so the commonest argument is named.
                "arguments": { "type": "object", "properties": { "target": { "type": "string" } }, "additionalProperties": true },
            },
            "required": ["tool"],
        })
    }
}

fn never(_: &Arguments) -> bool {
    false
}

fn is(arguments: &Arguments, name: &str, value: impl Into<Value>) -> bool {
    arguments.get(name) == Some(&value.into())
}

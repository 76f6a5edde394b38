//! The part of the DevTools protocol that the driver uses. `tests.rs` checks it against the installed browser.
//!
//! A command is `"method" Name { parameters } -> Reply { fields }`, and an event is `"method" Name { fields }` or
//! `"method" Name(SharedType)`. A field has its name in camel case on the wire, unless `as` gives another.
//!
//! A parameter that is `None` is not sent. So that other versions of Chromium work, a received field that is absent has
//! its default value, and an unknown word of an enum is `Other`. The `Relay` domain is our extension's.

#![expect(missing_docs, reason = "the protocol documents these")]

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::declare::{AnyCommand, Command, is_null, or_default, protocol};

protocol! {
    commands {
        "Browser.cancelDownload" CancelDownload { guid: String, browser_context_id: Option<String> };
        "Browser.close" CloseBrowser {};
        "Browser.getVersion" GetVersion {} -> Version { product: String, user_agent: String };
        "Browser.getWindowForTarget" GetWindowForTarget { target_id: String } -> Window { window_id: i64 };
        "Browser.grantPermissions" GrantPermissions { permissions: Vec<String>, browser_context_id: Option<String> };
        "Browser.setDownloadBehavior" SetDownloadBehavior {
            behavior: DownloadBehavior, download_path: Option<String>, events_enabled: bool,
            browser_context_id: Option<String>
        };
        "Browser.setWindowBounds" SetWindowBounds { window_id: i64, bounds: Bounds };
        "CSS.disable" DisableCss {};
        "CSS.enable" EnableCss {};
        "CSS.getMatchedStylesForNode" GetMatchedStylesForNode { node_id: i64 } -> Value;
        "DOM.describeNode" DescribeNode { object_id: Option<String>, backend_node_id: Option<i64> }
            -> DescribedNode { node: Node };
        "DOM.disable" DisableDom {};
        "DOM.getDocument" GetDocument { depth: i32 };
        "DOM.getFrameOwner" GetFrameOwner { frame_id: String } -> FrameOwner { backend_node_id: i64 };
        "DOM.requestNode" RequestNode { object_id: String } -> RequestedNode { node_id: i64 };
        "DOM.resolveNode" ResolveNode { backend_node_id: i64, execution_context_id: i64 }
            -> ResolvedNode { object: RemoteObject };
        "DOM.setFileInputFiles" SetFileInputFiles { backend_node_id: i64, files: Vec<String> };
        "DOMStorage.enable" EnableDomStorage {};
        "Debugger.disable" DisableDebugger {};
        "Debugger.enable" EnableDebugger {};
        "Emulation.setCPUThrottlingRate" SetCpuThrottlingRate { rate: f64 };
        "Emulation.setDefaultBackgroundColorOverride" SetDefaultBackgroundColor { color: Option<Rgba> };
        "Emulation.setDeviceMetricsOverride" SetDeviceMetrics {
            width: u32, height: u32, screen_width: u32, screen_height: u32, mobile: bool, device_scale_factor: f64,
            screen_orientation: ScreenOrientation
        };
        "Emulation.setEmulatedMedia" SetEmulatedMedia { media: String, features: Vec<NameValue> };
        "Emulation.setFocusEmulationEnabled" SetFocusEmulation { enabled: bool };
        "Emulation.setGeolocationOverride" SetGeolocation { latitude: f64, longitude: f64, accuracy: f64 };
        "Emulation.setLocaleOverride" SetLocale { locale: String };
        "Emulation.setScriptExecutionDisabled" SetScriptExecutionDisabled { value: bool };
        "Emulation.setTimezoneOverride" SetTimezone { timezone_id: String };
        "Emulation.setTouchEmulationEnabled" SetTouchEmulation { enabled: bool };
        "Emulation.setUserAgentOverride" SetUserAgent {
            user_agent: String, accept_language: Option<String>, user_agent_metadata: Option<UserAgentMetadata>
        };
        "Extensions.loadUnpacked" LoadUnpacked { path: String };
        "Fetch.continueRequest" ContinueRequest { request_id: String, headers: Option<Vec<NameValue>> };
        "Fetch.continueWithAuth" ContinueWithAuth { request_id: String, auth_challenge_response: AuthResponse };
        "Fetch.disable" DisableFetch {};
        // With no patterns, every request is paused.
        "Fetch.enable" EnableFetch { handle_auth_requests: bool };
        "Fetch.failRequest" FailRequest { request_id: String, error_reason: Value };
        "Fetch.fulfillRequest" FulfillRequest {
            request_id: String, response_code: u16, response_phrase: Option<String>, response_headers: Vec<NameValue>,
            body: String
        };
        "HeapProfiler.collectGarbage" CollectGarbage {};
        "IO.close" CloseStream { handle: String };
        "IO.read" ReadStream { handle: String, size: usize } -> Chunk { data: String, base64_encoded: bool, eof: bool };
        "Input.dispatchDragEvent" DispatchDragEvent { kind as "type": DragEventType, x: f64, y: f64, data: Value };
        "Input.dispatchKeyEvent" DispatchKeyEvent {
            kind as "type": KeyEventType, key: String, code: String, windows_virtual_key_code: u32, location: u8,
            is_keypad: bool, modifiers: u8, text: String, unmodified_text: String, commands: Vec<String>
        };
        "Input.dispatchMouseEvent" DispatchMouseEvent {
            kind as "type": MouseEventType, x: f64, y: f64, button: Option<MouseButton>, buttons: u8, click_count: u32,
            modifiers: u8, force: f64, delta_x: f64, delta_y: f64
        };
        "Input.insertText" InsertText { text: String };
        "Input.setInterceptDrags" SetInterceptDrags { enabled: bool };
        "Log.enable" EnableLog {};
        "Network.emulateNetworkConditions" EmulateNetworkConditions {
            offline: bool, latency: f64, download_throughput: f64, upload_throughput: f64
        };
        "Network.enable" EnableNetwork { max_post_data_size: u32 };
        "Network.getAllCookies" GetAllCookies {} -> AllCookies { cookies: Vec<Cookie> };
        "Network.getRequestPostData" GetRequestPostData { request_id: String }
            -> PostData { post_data: String, base64_encoded: bool };
        "Network.getResponseBody" GetResponseBody { request_id: String }
            -> ResponseBody { body: String, base64_encoded: bool };
        "Network.loadNetworkResource" LoadNetworkResource { url: String, frame_id: Option<String>, options: LoadOptions }
            -> LoadedResource { resource: Resource };
        "Network.setBypassServiceWorker" SetBypassServiceWorker { bypass: bool };
        "Network.setExtraHTTPHeaders" SetExtraHeaders { headers: BTreeMap<String, String> };
        "Network.setUserAgentOverride" SetWorkerUserAgent {
            user_agent: String, accept_language: Option<String>, user_agent_metadata: Option<UserAgentMetadata>
        };
        "Network.streamResourceContent" StreamResourceContent { request_id: String }
            -> BufferedContent { buffered_data: String };
        "Page.addScriptToEvaluateOnNewDocument" AddScriptOnNewDocument { source: String, run_immediately: bool };
        "Page.captureScreenshot" CaptureScreenshot {
            format: String, quality: Option<u8>, clip: Option<Viewport>, capture_beyond_viewport: bool,
            optimize_for_speed: bool
        } -> Screenshot { data: String };
        "Page.createIsolatedWorld" CreateIsolatedWorld { frame_id: String, world_name: String }
            -> IsolatedWorld { execution_context_id: i64 };
        "Page.enable" EnablePage {};
        "Page.getFrameTree" GetFrameTree {} -> Frames { frame_tree: FrameTree };
        "Page.getNavigationHistory" GetNavigationHistory {} -> History { current_index: isize, entries: Vec<HistoryEntry> };
        "Page.handleJavaScriptDialog" HandleDialog { accept: bool, prompt_text: Option<String> };
        "Page.navigate" Navigate { url: String }
            -> Navigated { loader_id: Option<String>, error_text: String, is_download: bool };
        "Page.navigateToHistoryEntry" NavigateToHistoryEntry { entry_id: i64 };
        "Page.printToPDF" PrintToPdf {
            transfer_mode: TransferMode, margin_top: f64, margin_bottom: f64, margin_left: f64, margin_right: f64
        } -> Pdf { stream: String };
        "Page.reload" Reload { ignore_cache: bool };
        "Page.resetNavigationHistory" ResetNavigationHistory {};
        "Page.screencastFrameAck" AckScreencastFrame { session_id: i64 };
        "Page.setBypassCSP" SetBypassCsp { enabled: bool };
        "Page.setInterceptFileChooserDialog" SetInterceptFileChooser { enabled: bool };
        "Page.setLifecycleEventsEnabled" SetLifecycleEvents { enabled: bool };
        "Page.startScreencast" StartScreencast {
            format: String, quality: u8, max_width: u32, max_height: u32, send_last_frame: bool
        };
        "Page.stopLoading" StopLoading {};
        "Page.stopScreencast" StopScreencast {};
        "Profiler.disable" DisableProfiler {};
        "Profiler.enable" EnableProfiler {};
        "Profiler.startPreciseCoverage" StartPreciseCoverage {};
        "Profiler.stopPreciseCoverage" StopPreciseCoverage {};
        "Relay.hold" HoldTab { target_id: String, holder: Value };
        "Runtime.callFunctionOn" CallFunctionOn {
            function_declaration: String, arguments: Vec<CallArgument>, unique_context_id: String,
            return_by_value: bool, await_promise: bool, user_gesture: bool
        } -> Evaluated { result: RemoteObject, exception_details: Option<ExceptionDetails> };
        "Runtime.disable" DisableRuntime {};
        "Runtime.enable" EnableRuntime {};
        "Runtime.evaluate" Evaluate {
            expression: String, context_id: Option<i64>, unique_context_id: Option<String>, return_by_value: bool,
            await_promise: bool, silent: bool, include_command_line_api as "includeCommandLineAPI": bool
        } -> Evaluated;
        "Runtime.getHeapUsage" GetHeapUsage {}
            -> HeapUsage { used_size: f64, embedder_heap_used_size: f64, backing_storage_size: f64 };
        "Runtime.releaseObject" ReleaseObject { object_id: String };
        "Runtime.releaseObjectGroup" ReleaseObjectGroup { object_group: String };
        "Runtime.runIfWaitingForDebugger" RunIfWaitingForDebugger {};
        "Runtime.terminateExecution" TerminateExecution {};
        "Security.setIgnoreCertificateErrors" SetIgnoreCertificateErrors { ignore: bool };
        "Storage.clearCookies" ClearCookies { browser_context_id: Option<String> };
        "Storage.clearDataForOrigin" ClearDataForOrigin { origin: String, storage_types: String };
        "Storage.getCookies" GetCookies { browser_context_id: Option<String> } -> Cookies { cookies: Vec<Cookie> };
        "Storage.getUsageAndQuota" GetUsageAndQuota { origin: String } -> Usage { usage_breakdown: Vec<UsageForType> };
        "Storage.setCookies" SetCookies { cookies: Vec<CookieParam>, browser_context_id: Option<String> };
        "Storage.trackIndexedDBForOrigin" TrackIndexedDb { origin: String };
        "Target.activateTarget" ActivateTarget { target_id: String };
        "Target.attachToTarget" AttachToTarget { target_id: String, flatten: bool } -> Session { session_id: String };
        "Target.closeTarget" CloseTarget { target_id: String };
        "Target.createBrowserContext" CreateBrowserContext {
            dispose_on_detach: bool, proxy_server: Option<String>, proxy_bypass_list: Option<String>
        } -> CreatedContext { browser_context_id: String };
        "Target.createTarget" CreateTarget {
            url: String, new_window: Option<bool>, hidden: Option<bool>, background: bool,
            browser_context_id: Option<String>
        } -> CreatedTarget { target_id: String };
        "Target.detachFromTarget" DetachFromTarget { session_id: String };
        "Target.disposeBrowserContext" DisposeBrowserContext { browser_context_id: String };
        "Target.getTargetInfo" GetTargetInfo { target_id: String } -> DescribedTarget { target_info: TargetInfo };
        "Target.getTargets" GetTargets {} -> AllTargets { target_infos: Vec<TargetInfo> };
        "Target.setAutoAttach" SetAutoAttach {
            auto_attach: bool, wait_for_debugger_on_start: bool, flatten: bool, filter: Vec<TargetFilter>
        };
        "Tracing.end" EndTracing {};
        "Tracing.start" StartTracing { transfer_mode: TransferMode, trace_config: TraceConfig };
    }
    events {
        "Browser.downloadProgress" DownloadProgress {
            guid: String, state: DownloadState, received_bytes: f64, total_bytes: f64
        };
        "Browser.downloadWillBegin" DownloadWillBegin { guid: String, frame_id: String, suggested_filename: String };
        "CSS.styleSheetAdded" StyleSheetAdded { header: StyleSheetHeader };
        "DOMStorage.domStorageItemAdded" StorageItemAdded { storage_id: StorageId, key: String, new_value: String };
        "DOMStorage.domStorageItemRemoved" StorageItemRemoved { storage_id: StorageId, key: String };
        "DOMStorage.domStorageItemUpdated" StorageItemUpdated(StorageItemAdded);
        "DOMStorage.domStorageItemsCleared" StorageItemsCleared { storage_id: StorageId };
        "Debugger.scriptParsed" ScriptParsed {
            url: String, source_map_url as "sourceMapURL": String, has_source_url as "hasSourceURL": bool,
            start_line: f64, start_column: f64, end_line: f64, execution_context_aux_data: ContextData
        };
        "Fetch.authRequired" AuthRequired { request_id: String, auth_challenge: AuthChallenge };
        "Fetch.requestPaused" RequestPaused {
            request_id: String, request: Request, frame_id: String, resource_type: String, network_id: String,
            redirected_request_id: Option<String>
        };
        "Input.dragIntercepted" DragIntercepted { data: Value };
        "Inspector.targetCrashed" TargetCrashed {};
        "Inspector.targetReloadedAfterCrash" TargetReloadedAfterCrash {};
        "Log.entryAdded" LogEntryAdded { entry: LogEntry };
        "Network.dataReceived" DataReceived { request_id: String, data_length: f64 };
        "Network.eventSourceMessageReceived" EventSourceMessageReceived(RequestId);
        "Network.loadingFailed" LoadingFailed {
            request_id: String, timestamp: f64, error_text: String, blocked_reason: String, canceled: bool,
            cors_error_status: CorsErrorStatus
        };
        "Network.loadingFinished" LoadingFinished { request_id: String, timestamp: f64, encoded_data_length: f64 };
        "Network.requestWillBeSent" RequestWillBeSent {
            request_id: String, request: Request, redirect_response: Option<Box<Response>>, kind as "type": Option<String>,
            initiator: Initiator, document_url as "documentURL": String, frame_id: String, loader_id: String,
            timestamp: f64, wall_time: f64
        };
        "Network.requestWillBeSentExtraInfo" RequestExtraInfo { request_id: String, headers: Headers };
        "Network.responseReceived" ResponseReceived { request_id: String, response: Response };
        "Network.responseReceivedExtraInfo" ResponseExtraInfo { request_id: String, headers: Headers, status_code: f64 };
        "Network.webSocketClosed" WebSocketClosed(RequestId);
        "Network.webSocketCreated" WebSocketCreated { request_id: String, url: String };
        "Network.webSocketFrameReceived" WebSocketFrameReceived(RequestId);
        "Network.webSocketFrameSent" WebSocketFrameSent { request_id: String, response: WebSocketFrame };
        "Network.webSocketHandshakeResponseReceived" WebSocketHandshakeReceived(RequestId);
        "Network.webTransportClosed" WebTransportClosed { transport_id: String };
        "Network.webTransportCreated" WebTransportCreated { transport_id: String, url: String };
        "Page.fileChooserOpened" FileChooserOpened { frame_id: String, mode: ChooserMode, backend_node_id: Option<i64> };
        "Page.frameAttached" FrameAttached { frame_id: String, parent_frame_id: String };
        "Page.frameDetached" FrameDetached { frame_id: String, reason: DetachReason };
        "Page.frameNavigated" FrameNavigated { frame: Frame };
        "Page.frameRequestedNavigation" FrameRequestedNavigation { frame_id: String, url: String, disposition: Disposition };
        "Page.frameStartedNavigating" FrameStartedNavigating { frame_id: String, url: String };
        "Page.frameStoppedLoading" FrameStoppedLoading { frame_id: String };
        "Page.javascriptDialogClosed" DialogClosed {};
        "Page.javascriptDialogOpening" DialogOpening { kind as "type": String, message: String, default_prompt: String };
        "Page.lifecycleEvent" Lifecycle { frame_id: String, loader_id: String, name: String };
        "Page.navigatedWithinDocument" NavigatedWithinDocument {
            frame_id: String, url: String, navigation_type: NavigationType
        };
        "Page.screencastFrame" ScreencastFrame { session_id: i64, data: String, metadata: ScreencastMetadata };
        "Page.windowOpen" WindowOpen { url: String, window_features: Vec<String> };
        "Relay.debuggerBack" DebuggerBack {};
        "Relay.debuggerLost" DebuggerLost {};
        "Relay.takenBack" TakenBack {};
        "Runtime.consoleAPICalled" ConsoleApiCalled {
            kind as "type": String, args: Vec<RemoteObject>, execution_context_id: Option<i64>, timestamp: f64,
            stack_trace: StackTrace
        };
        "Runtime.exceptionThrown" ExceptionThrown { timestamp: f64, exception_details: ExceptionDetails };
        "Runtime.executionContextCreated" ContextCreated { context: ExecutionContext };
        "Runtime.executionContextDestroyed" ContextDestroyed { execution_context_unique_id: String };
        "Runtime.executionContextsCleared" ContextsCleared {};
        "Storage.indexedDBContentUpdated" IndexedDbContentUpdated { origin: String };
        "Storage.indexedDBListUpdated" IndexedDbListUpdated(IndexedDbContentUpdated);
        "Target.attachedToTarget" AttachedToTarget { session_id: String, target_info: TargetInfo };
        "Target.detachedFromTarget" DetachedFromTarget(Session);
        "Tracing.tracingComplete" TracingComplete { stream: String, data_loss_occurred: bool };
    }
    sent {
        AuthResponse { response: AuthDecision, username: Option<String>, password: Option<String> };
        Bounds { width: u32, height: u32 };
        CookieParam {
            name: String, value: String, url: Option<String>, domain: Option<String>, path: Option<String>,
            expires: Option<f64>, http_only: bool, secure: bool, same_site: Option<String>,
            partition_key: Option<PartitionKeyParam>
        };
        LoadOptions { disable_cache: bool, include_credentials: bool };
        NameValue { name: String, value: String };
        PartitionKeyParam { top_level_site: String, has_cross_site_ancestor: bool };
        Rgba { r: u8, g: u8, b: u8, a: f64 };
        ScreenOrientation { kind as "type": Orientation, angle: u32 };
        TargetFilter { kind as "type": String };
        TraceConfig { included_categories: Vec<String>, excluded_categories: Vec<String>, trace_buffer_size_in_kb: f64 };
        UserAgentMetadata { platform: String, platform_version: String, architecture: String, model: String, mobile: bool };
        Viewport { x: f64, y: f64, width: f64, height: f64, scale: f64 };
    }
    received {
        AuthChallenge { source: AuthSource, origin: String };
        CallFrame { url: String, line_number: f64, column_number: f64 };
        ContextData { frame_id: Option<String>, is_default: bool };
        // `partitionKey` is a string in older versions, and an object in newer ones.
        Cookie {
            name: String, value: String, domain: String, path: String, expires: Option<f64>, http_only: bool, secure: bool,
            same_site: Option<String>, partition_key: Value, partition_key_opaque: bool
        };
        CorsErrorStatus { cors_error: String };
        ExceptionDetails {
            text: String, exception: Option<RemoteObject>, url: String, line_number: f64, column_number: f64,
            stack_trace: StackTrace, execution_context_id: Option<i64>
        };
        ExecutionContext { id: i64, unique_id: String, name: String, origin: String, aux_data: ContextData };
        Frame {
            id: String, parent_id: Option<String>, loader_id: String, url: String, url_fragment: String,
            unreachable_url: Option<String>
        };
        FrameTree { frame: Frame, child_frames: Vec<FrameTree> };
        HistoryEntry { id: i64, url: String };
        Initiator { kind as "type": InitiatorType, stack: StackTrace, url: String, line_number: Option<f64>, column_number: f64 };
        LogEntry { source: String, level: String, text: String, timestamp: f64, url: String, line_number: f64, stack_trace: StackTrace };
        Node {
            backend_node_id: i64, node_name: String, local_name: String, attributes: Vec<String>, frame_id: Option<String>,
            shadow_roots: Vec<Node>, shadow_root_type: ShadowRootType
        };
        ObjectPreview { properties: Vec<PropertyPreview> };
        PostDataEntry { bytes: Option<String> };
        PropertyPreview { name: String, value: Option<String> };
        RemoteObject {
            kind as "type": String, subtype: String, class_name: String, value: Value, description: Option<String>,
            object_id: Option<String>, preview: Option<ObjectPreview>
        };
        Request { url: String, method: String, headers: Headers, has_post_data: bool, post_data_entries: Vec<PostDataEntry> };
        RequestId { request_id: String };
        Resource { stream: Option<String>, http_status_code: Option<f64>, net_error_name: String };
        ResourceTiming {
            request_time: Option<f64>, dns_start: Option<f64>, dns_end: Option<f64>, connect_start: Option<f64>,
            connect_end: Option<f64>, ssl_start: Option<f64>, ssl_end: Option<f64>, send_start: Option<f64>,
            send_end: Option<f64>, receive_headers_end: Option<f64>
        };
        Response {
            status: f64, status_text: String, headers: Headers, protocol: String, timing: Option<Box<ResourceTiming>>,
            encoded_data_length: f64, from_service_worker: bool, service_worker_response_source: String
        };
        ScreencastMetadata { page_scale_factor: f64, device_width: f64, device_height: f64 };
        StackTrace { call_frames: Vec<CallFrame> };
        StorageId { security_origin: String, is_local_storage: bool };
        StyleSheetHeader {
            style_sheet_id: String, frame_id: String, source_url as "sourceURL": String, owner_node: Option<i64>,
            source_map_url as "sourceMapURL": String, is_mutable: bool, is_constructed: bool, start_line: f64
        };
        // Only our extension sends `heldBy`.
        TargetInfo {
            target_id: String, kind as "type": String, title: String, url: String, opener_id: String, can_access_opener: bool,
            parent_frame_id: Option<String>, browser_context_id: String, held_by: Option<String>
        };
        UsageForType { storage_type: String, usage: f64 };
        WebSocketFrame { payload_data: String };
    }
    enums {
        AuthDecision { CancelAuth as "CancelAuth", ProvideCredentials as "ProvideCredentials" };
        AuthSource { Proxy as "Proxy" };
        ChooserMode { SelectMultiple };
        DetachReason { Swap };
        Disposition { NewTab, NewWindow };
        DownloadBehavior { Deny, AllowAndName, Default };
        DownloadState { InProgress, Completed };
        DragEventType { DragEnter, DragOver, Drop, DragCancel };
        InitiatorType { Preflight };
        KeyEventType { KeyDown, RawKeyDown, KeyUp };
        MouseButton { Left, Middle, Right, Back, Forward };
        MouseEventType { MouseMoved, MousePressed, MouseReleased, MouseWheel };
        NavigationType { HistoryApi };
        Orientation { PortraitPrimary, LandscapePrimary };
        ShadowRootType { Closed };
        TransferMode { ReturnAsStream as "ReturnAsStream" };
    }
}

/// An argument of a function in the page. It is an enum, so that a null value is sent too.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CallArgument {
    Value(Value),
    ObjectId(String),
}

/// HTTP headers, with their names as the browser spells them.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Headers(Map<String, Value>);

impl Headers {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default()))
    }

    /// Ignores the case of the name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

impl Event {
    /// The id of the request or socket, if this is an event of the `Network` domain.
    pub fn request_id(&self) -> Option<&str> {
        Some(match self {
            Self::RequestWillBeSent(it) => &it.request_id,
            Self::RequestExtraInfo(it) => &it.request_id,
            Self::ResponseReceived(it) => &it.request_id,
            Self::ResponseExtraInfo(it) => &it.request_id,
            Self::DataReceived(it) => &it.request_id,
            Self::LoadingFinished(it) => &it.request_id,
            Self::LoadingFailed(it) => &it.request_id,
            Self::WebSocketCreated(it) => &it.request_id,
            Self::WebSocketFrameSent(it) => &it.request_id,
            Self::WebSocketHandshakeReceived(it)
            | Self::WebSocketFrameReceived(it)
            | Self::WebSocketClosed(it)
            | Self::EventSourceMessageReceived(it) => &it.request_id,
            Self::WebTransportCreated(it) => &it.transport_id,
            Self::WebTransportClosed(it) => &it.transport_id,
            _ => return None,
        })
    }

    /// The id of the frame, if this event reports a step in its loading.
    pub fn loading_frame(&self) -> Option<&str> {
        Some(match self {
            Self::FrameAttached(it) => &it.frame_id,
            Self::FrameRequestedNavigation(it) => &it.frame_id,
            Self::FrameStartedNavigating(it) => &it.frame_id,
            Self::NavigatedWithinDocument(it) => &it.frame_id,
            Self::Lifecycle(it) => &it.frame_id,
            Self::FrameStoppedLoading(it) => &it.frame_id,
            _ => return None,
        })
    }
}

impl EnableNetwork {
    /// Has the body of a request sent with its event, up to 1 MiB.
    pub const WITH_BODIES: Self = Self { max_post_data_size: 1 << 20 };
}

impl Evaluate {
    pub fn of(expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), ..Self::default() }
    }
}

impl SetAutoAttach {
    /// Attaches to the targets of these types, and holds each one until it is told to run.
    pub fn to(kinds: &[&str]) -> Self {
        let filter = kinds.iter().map(|&kind| TargetFilter { kind: kind.into() }).collect();
        Self { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
    }
}

impl History {
    /// The entry that is this many steps from the current one.
    pub fn entry(&self, steps: isize) -> Option<&HistoryEntry> {
        self.entries.get(usize::try_from(self.current_index.checked_add(steps)?).ok()?)
    }
}

/// The bytes of a body or of a piece of a stream.
pub fn bytes_of(text: String, is_base64: bool) -> Vec<u8> {
    if is_base64 { BASE64_STANDARD.decode(text).unwrap_or_default() } else { text.into() }
}

//! Drives one Chromium over the DevTools protocol. It knows nothing of sessions, roles or MCP.
//!
//! A [`Browser`] holds [`PageGroup`]s, each group owns its [`Page`]s, and a page hands out its [`Parts`]. This crate is
//! internal to forge-mcp.

mod browser;
mod cdp;
mod context;
mod download;
mod error;
mod fence;
mod grid;
mod group;
mod launch;
mod link;
mod location;
mod login;
mod network_rules;
mod options;
mod ownership;
mod page;
mod parts;
mod proxy;
mod remote_object;
mod requests;
mod scripts;
mod start_error;
mod storage;
mod stream;
mod tab;
mod workers;

pub use browser::{Browser, RelayLine};
pub use cdp::{Endpoint, ResourceTiming, Trust};
pub use context::{ErrorReason, GroupContext, Interceptor, PausedRequest, Verdict};
pub use download::Download;
pub use error::{Error, Result};
pub use fence::{Destination, Fence, Gate, Onward, PausedWrite, Ruling, Way};
pub use grid::GridSession;
pub use group::{CaptureDepth, FetchRequest, PageGroup};
pub use launch::{Confinement, LaunchOptions, clear_scratch, find_browser, find_download, profile_holder};
pub use link::BrowserLink;
pub use location::SourceLocation;
pub use login::{LoginReading, TabLogin};
pub use network_rules::{NetworkSpeed, Throttling};
pub use options::{ContextOptions, Credentials, Geolocation, Media, Proxy, Size};
pub use ownership::Holder;
pub use page::{GroupObserver, Page, Parts};
pub use parts::{
    activity::{Action, Activity, SettleMode},
    capture::{ImageFormat, InlineImage, InlineLimits, PageCapture, Screenshot, ScreenshotArea, ScreenshotOptions},
    console::{Console, ConsoleCounts, ConsoleLevel, ConsoleMessage},
    debug::{
        Area, Audit, AuditFinding, Cause, Diagnostics, FrozenPage, Function, MainThreadWork, NamedElement, Profile,
        Profiling, Rule, RuleOrigin, Shift, StyleValue, Styles, Vitals,
    },
    dialogs::{ChosenFiles, Dialogs, DroppedFile, Modal},
    elements::{Clicked, DragEnd, Elements, Point, SelectBy},
    emulation::Emulation,
    heap::Heap,
    input::{Button, Click, Input},
    live_input::{FocusState, LiveInput, Picker, RelayedInput, RelayedMouse},
    locator::{ElementProperty, Locator, Question},
    navigation::{HistoryAction, Navigator},
    network::{AwaitedRequest, Network},
    overlay::{ActionStyle, Mark, Overlay, ShownActions, Spot},
    reader::{
        Aspect, FrameLook, LinesVersion, LookOptions, LookPurpose, PdfState, Popup, Reader, Restyled, Rows, ScrollEnd,
        Scrolled, SnapshotOptions, VirtualList,
    },
    recognise::{
        Candidate, Control, ControlState, DescribedElement, ElementQuery, FrameId, Recogniser, Recognition,
        SelectOption, Signs, SignsWanted, TextLine,
    },
    screencast::{Screencast, ScreencastFrame, Watcher},
    source_maps::{SourceMaps, Sources},
    storage::{TabRevision, TabStorage},
    webmcp::{PageTool, WebMcp},
};
pub use proxy::{CdpProxy, decode_javascript_json};
pub use requests::{Body, CallNumber, Dropped, Headers, NotSent, Outcome, Request, RequestLog, Response, is_write};
pub use start_error::StartError;
pub use storage::{Cookie, Item, Jar, OriginState, StorageState, TabState};
pub use tab::{Evaluation, MAX_RESULT_BYTES, ResultFormat, Subject, Tab, Target, check_result_size, is_ref};

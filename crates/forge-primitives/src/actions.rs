//! Arguments of the `actions` family. Field docs are what agents read in the schemas.

use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{NoArguments, ProfileName, sessions::arguments};

/// One request per tool of the family.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the tool of the same name")]
pub enum ActionRequest {
    Start(RunOptions),
    Action(RunInSession),
    Close(WhichRun),
    List(NoArguments),
    Control(RunOptions),
}

/// How a run reaches its browser.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "variant docs would turn the schema's plain enum into a oneOf")]
pub enum RunTransport {
    #[default]
    Auto,
    Playwright,
    Relay,
}

/// How far a page has loaded.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "variant docs would turn the schema's plain enum into a oneOf")]
pub enum LoadState {
    Load,
    Domcontentloaded,
    Networkidle,
}

/// Whether, or how, to record a video.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(untagged)]
pub enum RecordVideo {
    /// Into the output folder, at the page's size.
    Switch(bool),
    /// As these settings say.
    With {
        /// The folder for the files.
        dir: Option<PathBuf>,
        /// The size of the picture.
        size: Option<VideoSize>,
    },
}

macro_rules! action_types {
    ($($variant:ident: $name:literal $(| $alias:literal)*,)*) => {
        /// The nine actions. Each also goes by the names that other tools have taught models.
        #[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
        #[expect(missing_docs, reason = "the names say it")]
        pub enum ActionType {
            $(#[serde(rename = $name $(, alias = $alias)*)] $variant,)*
        }

        impl JsonSchema for ActionType {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                "ActionType".into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "enum": [$($name,)* $($($alias,)*)*] })
            }
        }
    };
}

action_types! {
    Navigate: "navigate" | "url" | "open" | "goto",
    Click: "click",
    Type: "type",
    Press: "press",
    Wait: "wait" | "ms" | "sleep" | "pause",
    WaitFor: "wait_for" | "wait_until",
    ExtractText: "extract_text" | "selector" | "extract" | "getContent" | "get_content" | "querySelector" | "query_selector",
    Evaluate: "evaluate" | "expression" | "js" | "script",
    Screenshot: "screenshot" | "path" | "snapshot" | "capture",
}

arguments! {
    /// In pixels.
    VideoSize {
        /// In pixels.
        pub width: u32,
        /// In pixels.
        pub height: u32,
    }

    /// One step.
    Action {
        /// navigate {url}, click {selector}, type {selector, text}, press {key}, wait {ms}, wait_for {selector, url,
        /// load}, extract_text {selector, maxChars}, evaluate {expression} or screenshot {path, fullPage}. The other
        /// values are other names for these.
        pub r#type: ActionType,
        /// Where to go, or for wait_for a part of the URL or a glob over it.
        pub url: Option<String>,
        /// A CSS or Playwright selector. Its first match counts.
        pub selector: Option<String>,
        /// What to type, in place of what the field holds.
        pub text: Option<String>,
        /// A key or chord, such as Enter or Control+a.
        pub key: Option<String>,
        /// How long to wait.
        pub ms: Option<u64>,
        /// The load state to wait for.
        pub load: Option<LoadState>,
        /// How long this action may take.
        pub timeout_ms: Option<u64>,
        /// The most characters to give.
        pub max_chars: Option<usize>,
        /// JavaScript to run in the page.
        pub expression: Option<String>,
        /// The file to save, from the workspace.
        pub path: Option<String>,
        /// Whether to capture the whole page, not only the viewport.
        pub full_page: Option<bool>,
    }

    /// Arguments of `browser_session_start` and `browser_control`.
    RunOptions {
        /// A page to open first.
        pub url: Option<String>,
        /// The steps to run, in order. The run stops at the first that fails.
        pub actions: Option<Vec<Action>>,
        /// Whether to run without a window. Defaults to true, but to false on a browserProfile where there is a display.
        pub headless: Option<bool>,
        /// How long each action may take.
        pub timeout_ms: Option<u64>,
        /// Path of the browser to start.
        pub executable_path: Option<PathBuf>,
        /// A persistent profile, whose logins are kept. Without one the browser starts empty.
        pub browser_profile: Option<ProfileName>,
        /// "auto" (the default) is the native driver, "playwright" is Playwright, and "relay" is the person's own browser.
        pub transport: Option<RunTransport>,
        /// true, or {dir, size: {width, height}}, to record a video. It is finished when the session closes.
        pub record_video: Option<RecordVideo>,
    }

    /// Arguments of `browser_session_action`.
    RunInSession {
        /// From browser_session_start.
        #[serde(rename = "session_id")]
        pub session_id: String,
        /// The steps to run, in order. The run stops at the first that fails.
        pub actions: Vec<Action>,
        /// How long each action may take.
        pub timeout_ms: Option<u64>,
    }

    /// Arguments of `browser_session_close`.
    WhichRun {
        /// From browser_session_start.
        #[serde(rename = "session_id")]
        pub session_id: String,
    }
}

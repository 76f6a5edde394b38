//! Arguments of the `sessions` and `instances` families. Field docs are what agents read in the schemas.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ProfileName, SessionName};

/// One request per tool of the two families.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the tool of the same name")]
pub enum SessionRequest {
    Create(CreateSession),
    Fork(ForkSession),
    List(NoArguments),
    ListActivity(ListActivity),
    Save(WhichSession),
    Resume(ResumeSession),
    Close(CloseSession),
    Restart(WhichSession),
    Cleanup(CleanupSessions),
    PoolStatus(NoArguments),
    ListProfiles(ListProfiles),
    CreateInstance(CreateInstance),
    ListInstances(NoArguments),
    CloseInstance(CloseInstance),
}

/// Where a session keeps its login.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "variant docs would turn the schema's plain enum into a oneOf")]
pub enum ProfileMode {
    #[default]
    Persistent,
    Isolated,
    FallbackIsolated,
}

/// A browser of the Chromium family.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "variant docs would turn the schema's plain enum into a oneOf")]
pub enum BrowserType {
    Chrome,
    Msedge,
    Chromium,
}

/// What a new session starts from.
#[derive(Clone, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum ProfileSource {
    /// Nothing.
    ManagedEmpty,
    /// A copy of another session's login.
    Session {
        /// The id or name of the session to copy.
        session_id: String,
    },
}

macro_rules! arguments {
    ($($(#[$doc:meta])* $type:ident { $($fields:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        pub struct $type { $($fields)* }
    )*};
}
pub(crate) use arguments;

arguments! {
    /// How a new session's browser runs.
    SessionOptions {
        /// "persistent" (the default) uses a profile on disk, which sessions can share. "isolated" is a private
        /// context, and much lighter. "fallback-isolated" uses the profile unless another program holds it.
        pub profile_mode: Option<ProfileMode>,
        /// The persistent profile to use. Defaults to this project's own, named as the session.
        pub profile: Option<ProfileName>,
        /// Which browser to start. Defaults to the server's.
        pub browser_type: Option<BrowserType>,
        /// Whether to run without a window. Defaults to the server's setting.
        pub headless: Option<bool>,
        /// Path of the browser to start.
        pub executable_path: Option<PathBuf>,
        /// Limits that hold on top of yours and its source's, for good: {"allow": [origins], "writes": "allow", "deny"
        /// or "ask", "except": [address globs that are no writes], "code": false}.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub policy: Option<crate::Arguments>,
    }

    /// Arguments of `create_session`.
    CreateSession {
        /// A name that is new in this project. It works wherever a sessionId is asked for.
        pub name: SessionName,
        /// What the session starts from. Defaults to {"type": "managed-empty"}.
        pub profile_source: Option<ProfileSource>,
        /// How its browser runs.
        #[serde(flatten)]
        pub options: SessionOptions,
    }

    /// Arguments of `fork_session`.
    ForkSession {
        /// The id or name of the session to copy, or "default" for your default session.
        pub source_session_id: String,
        /// A name for the copy that is new in this project.
        pub name: SessionName,
        /// How its browser runs.
        #[serde(flatten)]
        pub options: SessionOptions,
    }

    /// Arguments of a tool that takes none.
    NoArguments {}

    /// Arguments of a tool that takes only a session.
    WhichSession {
        /// The session's id or name.
        pub session_id: String,
    }

    /// Arguments of `resume_session`.
    ResumeSession {
        /// The session's id or name.
        pub session_id: String,
        /// A page to open in place of the one that it was on.
        pub url: Option<String>,
    }

    /// Arguments of `close_session`.
    CloseSession {
        /// The session's id or name.
        pub session_id: String,
        /// Also delete the session and its saved login. Defaults to false.
        pub discard: Option<bool>,
    }

    /// Arguments of `list_activity`.
    ListActivity {
        /// Only the session with this id or name, which may have ended.
        pub session_id: Option<String>,
        /// Only the entries with writes.
        pub writes: Option<bool>,
    }

    /// Arguments of `cleanup_sessions`.
    CleanupSessions {
        /// Close sessions that have been unused for this long. Defaults to the idle timeout.
        pub idle_seconds: Option<f64>,
    }

    /// Arguments of `list_local_profiles`.
    ListProfiles {
        /// The folder that holds the profiles. Defaults to the server's profile folder.
        pub root: Option<PathBuf>,
    }

    /// Arguments of `browser_instance_create`.
    CreateInstance {
        /// A name for the instance. One is generated if you give none.
        pub instance_id: Option<SessionName>,
    }

    /// Arguments of `browser_instance_close`.
    CloseInstance {
        /// The instance to discard.
        pub instance_id: String,
    }
}

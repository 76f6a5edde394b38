//! The in-page scripts under `page/`, as `build.rs` bundles them. Each evaluates to an object of functions.

macro_rules! bundle {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".js"))
    };
}

/// The URL under which our code shows in stack traces and profiles, so that it can be taken out.
pub(crate) const OWN_SOURCE: &str = "forge-mcp:page";

/// Watches what an action starts, and evaluates. It runs in the main world, before the page's own scripts.
pub(crate) const ACTIVITY: &str = concat!(bundle!("activity"), "\n//# sourceURL=forge-mcp:page");

/// Where that script leaves its functions.
pub(crate) const TRACKER: &str = "window.__forgeMcp";

/// Lists and calls the tools that a page registers, in the main world.
pub(crate) const WEBMCP: &str = bundle!("webmcp");

/// Asks the browser's PDF viewer, in that viewer's main world.
pub(crate) const PDF: &str = bundle!("pdf");

/// A bundle that runs in the isolated world, loaded when a document first needs it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Bundle {
    Debug,
    Inspect,
    Overlay,
    Person,
    Recognise,
    Storage,
    Support,
    View,
}

impl Bundle {
    /// The global that holds the bundle once it is loaded.
    pub fn global(self) -> &'static str {
        match self {
            Self::Debug => "forgeDebug",
            Self::Inspect => "forgeInspect",
            Self::Overlay => "forgeOverlay",
            Self::Person => "forgePerson",
            Self::Recognise => "forgeRecognise",
            Self::Storage => "forgeStorage",
            Self::Support => "forgeSupport",
            Self::View => "forgeView",
        }
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Debug => bundle!("debug"),
            Self::Inspect => bundle!("inspect"),
            Self::Overlay => bundle!("overlay"),
            Self::Person => bundle!("person"),
            Self::Recognise => bundle!("recognise"),
            Self::Storage => bundle!("storage"),
            Self::Support => bundle!("support"),
            Self::View => bundle!("view"),
        }
    }
}

/// The declaration of a function that calls `function` of a main-world bundle, which leaves no global behind.
pub(crate) fn main_world_call(bundle: &str, function: &str) -> String {
    format!("(...all) => {bundle}.{function}(...all)\n//# sourceURL={OWN_SOURCE}\n")
}

/// Takes the lines of our own wrappers out of a stack trace.
pub(crate) fn without_own_frames(stack: &str) -> String {
    stack.lines().filter(|line| !line.contains(OWN_SOURCE) || line.contains("eval at")).collect::<Vec<_>>().join("\n")
}

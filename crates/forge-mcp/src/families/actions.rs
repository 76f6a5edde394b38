//! The `actions` family.

use forge_primitives::{ActionRequest, BrowserRequest, NoArguments, RunInSession, RunOptions, WhichRun};

use super::{Translate, typed_tools};
use crate::ToolSpec;

pub(super) fn tools() -> Vec<(ToolSpec, Translate)> {
    typed_tools! {
        Actions(ActionRequest):
        "browser_session_start", "Start a browser session", Start(RunOptions),
            "Start a browser session that lasts between calls, optionally open a URL and run a list of actions, and \
             return its session_id.";
        "browser_session_action", "Run actions in a session", Action(RunInSession),
            "Run a list of actions in a session from browser_session_start. The whole list is checked first, and the run \
             stops at its first failure and reports what did run.";
        "browser_session_close", "Close a browser session", Close(WhichRun),
            "Close a session from browser_session_start, and finish its video.";
        "browser_session_list".read_only(), "List browser sessions", List(NoArguments),
            "List your sessions from browser_session_start.";
        "browser_control", "Run actions once", Control(RunOptions),
            "Run a list of actions once, with no session afterwards. It uses the person's own browser when that is \
             paired, and otherwise starts one.";
    }
}

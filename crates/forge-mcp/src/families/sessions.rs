//! The `sessions` and `instances` families.

use forge_primitives::{
    BrowserRequest, CleanupSessions, CloseInstance, CloseSession, CreateInstance, CreateSession, ForkSession,
    ListActivity, ListProfiles, NoArguments, ResumeSession, SessionRequest, WhichSession,
};

use super::{Translate, typed_tools};
use crate::ToolSpec;

pub(super) fn session_tools() -> Vec<(ToolSpec, Translate)> {
    typed_tools! {
        Sessions(SessionRequest):
        "create_session", "Create a session", Create(CreateSession),
            "Create a browser session with tabs of its own, and pass its sessionId to the browser tools. If you are a \
             subagent, create a session of your own first: calls without a sessionId share one tab with every other agent \
             on this connection. No browser starts until the session is used.";
        "fork_session", "Fork a session", Fork(ForkSession),
            "Create a session that starts signed in as another is, on the same page, with a copy of its cookies, \
             localStorage, sessionStorage and IndexedDB. The copies are separate, but to the site they are one login: \
             logging out in one may end both. Log in once, then fork a session for each subagent; profileMode \
             \"isolated\" is the lightest.";
        "list_sessions".read_only(), "List sessions", List(NoArguments),
            "List this project's sessions with their status, and the address and title of their page. A subagent \
             should create a session of its own, not take one that another agent is using.";
        "list_activity".read_only(), "List activity", ListActivity(ListActivity),
            "List the last 100 calls in this project as they were recorded: who acted on which element, and which writes \
             were sent with what answer. Use it to check a worker's report. A worker sees only its own calls.";
        "save_session", "Save a session", Save(WhichSession),
            "Write a session's login and tabs to its state file now, and return the path. Playwright reads that file as a \
             storage state. Sessions also save themselves within a second of a change.";
        "resume_session", "Resume a session", Resume(ResumeSession),
            "Open a closed session again, with its login and tabs. Any browser call with its sessionId does that too.";
        "close_session", "Close a session", Close(CloseSession),
            "Close a session's tabs and free its desk. Its login and tabs are kept for its next use, unless you discard it. \
             A worker may close only what it created.";
        "restart_session", "Restart a session", Restart(WhichSession),
            "Close a session and open it again with its login and tabs. This mends one that is stuck or broken. A worker \
             may restart only what it created.";
        "cleanup_sessions", "Close idle sessions", Cleanup(CleanupSessions),
            "Close the sessions that have been idle, keeping their state, and list them.";
        "pool_status".read_only(), "Show the desks", PoolStatus(NoArguments),
            "Show how many sessions can be live at once (the desks), and which sit at them now.";
        "list_local_profiles".read_only(), "List profiles", ListProfiles(ListProfiles),
            "List the persistent browser profiles on this machine.";
    }
}

pub(super) fn instance_tools() -> Vec<(ToolSpec, Translate)> {
    typed_tools! {
        Sessions(SessionRequest):
        "browser_instance_create", "Create a browser instance", CreateInstance(CreateInstance),
            "Create an isolated browser instance, with cookies, storage and tabs of its own, and pass its instanceId to the \
             browser tools. If you are a subagent, create one of your own first.";
        "browser_instance_list".read_only(), "List browser instances", ListInstances(NoArguments),
            "List your browser instances, each with its number of tabs.";
        "browser_instance_close", "Close a browser instance", CloseInstance(CloseInstance),
            "Close a browser instance and discard all that it stored. The default instance cannot be closed.";
    }
}

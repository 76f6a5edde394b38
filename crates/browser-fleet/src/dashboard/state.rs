//! What the dashboard's page is told of the fleet. `page/dashboard/link.js` has the same shapes.

use std::{sync::Arc, time::Duration};

use browser_driver::{Modal, Page};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Scope;
use crate::{
    Fleet,
    desks::{Desks, Place},
    session::Session,
};

/// A browser that hangs must not hold up the news of the others.
const TITLE_LIMIT: Duration = Duration::from_millis(500);

/// The sessions that `scope` may see.
pub(super) fn sessions(fleet: &Fleet, scope: &Scope) -> Vec<Arc<Session>> {
    match scope {
        Scope::Fleet => fleet.sessions().select(|_| true),
        Scope::HandOff(_) => {
            scope.hand_offs(fleet).iter().filter_map(|it| fleet.sessions().get(&it.session_id)).collect()
        }
    }
}

pub(super) async fn describe(fleet: &Fleet, scope: &Scope) -> Value {
    let sessions = join_all(sessions(fleet, scope).into_iter().map(describe_session)).await;
    let mut state = json!({ "type": "state", "handOffs": scope.hand_offs(fleet), "sessions": sessions });
    match scope {
        Scope::HandOff(id) => state["only"] = id.as_str().into(),
        Scope::Fleet => {
            let seated = fleet.desks().seated_in(&[Place::Local]);
            // The number of desks is a setting, and settings come with calls.
            let count = seated
                .iter()
                .find_map(|session| session.live())
                .map(|live| Desks::count(&live.caller.lock(), Place::Local));
            state["desks"] = json!({ "count": count, "taken": Vec::from_iter(seated.iter().map(|it| it.label())) });
            state["hosts"] = json!(fleet.host_statuses());
        }
    }
    state
}

async fn describe_session(session: Arc<Session>) -> Value {
    let (tabs, current) = session.live().map(|live| live.tabs()).unwrap_or_default();
    let tabs = join_all(tabs.iter().enumerate().map(|(index, tab)| describe_tab(&tab.page, index == current))).await;
    let mut described = json!(session.status());
    described["tabs"] = tabs.into();
    described["calls"] = json!(session.history.calls());
    described["video"] = json!(session.recorder.status().map(|it| json!({ "size": it.size, "files": it.files.len() })));
    described
}

async fn describe_tab(page: &Page, is_current: bool) -> Value {
    let modal = page.modals().into_iter().max_by_key(Modal::blocks_scripts).map(|modal| match modal {
        Modal::Dialog { kind, message } => json!({ "kind": kind, "message": message }),
        Modal::FileChooser { .. } => json!({ "kind": "files", "message": "" }),
    });
    json!({
        "id": page.id(),
        "url": page.url(),
        "title": tokio::time::timeout(TITLE_LIMIT, page.tab_title()).await.unwrap_or_default(),
        "current": is_current,
        "modal": modal,
    })
}

//! What the dashboard's page is told of the fleet. `page/dashboard/link.js` has the same shapes.

use std::{sync::Arc, time::Duration};

use browser_driver::{Modal, Page};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Dashboard, Scope};
use crate::{desks::Place, session::Session, status};

/// A browser that hangs must not hold up the news of the others.
const TITLE_LIMIT: Duration = Duration::from_millis(500);

/// The sessions that `scope` may see.
pub(super) fn sessions(dashboard: &Dashboard, scope: &Scope) -> Vec<Arc<Session>> {
    match scope {
        Scope::Fleet => dashboard.sessions.registry.select(|_| true),
        Scope::HandOff(_) => {
            scope.hand_offs(dashboard).iter().filter_map(|it| dashboard.sessions.registry.get(&it.session_id)).collect()
        }
    }
}

pub(super) async fn describe(dashboard: &Dashboard, scope: &Scope) -> Value {
    let sessions = join_all(sessions(dashboard, scope).into_iter().map(describe_session)).await;
    let mut state = json!({ "type": "state", "handOffs": scope.hand_offs(dashboard), "sessions": sessions });
    match scope {
        Scope::HandOff(id) => state["only"] = id.as_str().into(),
        Scope::Fleet => {
            let holders = dashboard.sessions.at_desks(&[Place::Local]);
            let count = dashboard.sessions.desks.last_count().filter(|_| !holders.is_empty());
            state["desks"] = json!({ "count": count, "taken": Vec::from_iter(holders.iter().map(|it| it.label())) });
            state["hosts"] = json!(status::of_hosts(&dashboard.hosts, &dashboard.sessions));
        }
    }
    state
}

async fn describe_session(session: Arc<Session>) -> Value {
    let (tabs, current) = session.engine().map(|engine| engine.visible_tabs()).unwrap_or_default();
    let tabs = join_all(tabs.iter().enumerate().map(|(index, page)| describe_tab(page, index == current))).await;
    let mut described = json!(session.status());
    described["tabs"] = tabs.into();
    described["calls"] = json!(session.history.calls());
    described["video"] =
        json!(session.retained.recorder.status().map(|it| json!({ "size": it.size, "files": it.files.len() })));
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

//! What the dashboard's page is told of the fleet. `page/dashboard/link.js` has the same shapes.

use std::{sync::Arc, time::Duration};

use browser_driver::{Modal, Page};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Dashboard, Scope};
use crate::{
    desks::DeskLocation,
    handoff::{Ending, Request},
    session::Session,
    status,
    store::Loan,
};

/// A browser that hangs must not hold up the news of the others.
const TITLE_LIMIT: Duration = Duration::from_millis(500);

pub(super) async fn describe(dashboard: &Dashboard, scope: &Scope) -> Value {
    let sessions = match scope {
        Scope::Fleet => dashboard.sessions.registry.select(|_| true),
        Scope::HandOff(_) => scope.live_sessions(dashboard),
    };
    let described = join_all(sessions.iter().map(describe_session)).await;
    let hand_offs: Vec<_> = scope.open_requests(dashboard).iter().map(Request::listed).collect();
    let latest = sessions.iter().filter_map(|session| session.attendance.request()).chain(scope.own_request().cloned());
    let endings: Value = latest.filter_map(|it| Some((it.listed().id, name_of(&it.ending()?)))).collect();
    let mut state = json!({ "type": "state", "handOffs": hand_offs, "endings": endings, "sessions": described });
    match scope {
        Scope::HandOff(request) => state["only"] = request.listed().id.into(),
        Scope::Fleet => {
            let holders = dashboard.sessions.at_desks(&[DeskLocation::Local]);
            let count = dashboard.sessions.desks.last_count().filter(|_| !holders.is_empty());
            state["desks"] = json!({ "count": count, "taken": Vec::from_iter(holders.iter().map(|it| it.label())) });
            state["hosts"] = json!(status::of_hosts(&dashboard.hosts, &dashboard.sessions));
            let mut runs = Vec::from_iter(sessions.iter().flat_map(|session| session.runs.all()));
            runs.sort_by_key(|run| (run.is_over, std::cmp::Reverse(run.since)));
            state["runs"] = json!(runs);
            state["loans"] = dashboard.sessions.loans().iter().map(|loan| describe_loan(loan, dashboard)).collect();
        }
    }
    state
}

fn describe_loan(loan: &Loan, dashboard: &Dashboard) -> Value {
    let mut described = json!(loan);
    let holders = Vec::from_iter(dashboard.sessions.holders_of(&loan.id).iter().map(|session| session.record()));
    // A fork that was made before the login was lent again may have wider terms.
    described["writes"] = json!(holders.iter().map(|record| record.policies.on_write(&[])).min());
    described["holders"] = holders.into_iter().map(|record| record.name).collect();
    described
}

fn name_of(ending: &Ending) -> &'static str {
    match ending {
        Ending::Answered(_) => "answered",
        Ending::PopupClosed => "popupClosed",
        Ending::Withdrawn => "withdrawn",
        Ending::Abandoned => "abandoned",
    }
}

async fn describe_session(session: &Arc<Session>) -> Value {
    let (tabs, current) = session.engine().map(|engine| engine.visible_tabs()).unwrap_or_default();
    let tabs = join_all(tabs.iter().enumerate().map(|(index, page)| describe_tab(page, index == current))).await;
    let mut described = json!(session.status());
    described["tabs"] = tabs.into();
    described["pause"] = json!(session.pause());
    described["video"] =
        json!(session.retained.recorder.status().map(|it| json!({ "size": it.size, "files": it.files.len() })));
    described
}

async fn describe_tab(page: &Page, is_current: bool) -> Value {
    let modal = page.dialogs.modals().into_iter().max_by_key(Modal::blocks_scripts).map(|modal| match modal {
        Modal::Dialog { id, kind, message, default_text } => {
            json!({ "id": id, "kind": kind, "message": message, "defaultText": default_text })
        }
        Modal::FileChooser { id, multiple, .. } => json!({ "id": id, "kind": "files", "multiple": multiple }),
    });
    json!({
        "id": page.id(),
        "url": page.url(),
        "title": tokio::time::timeout(TITLE_LIMIT, page.tab_title()).await.unwrap_or_default(),
        "current": is_current,
        "opener": page.opened_by().as_ref().map(|opener| opener.id()),
        "cameFromPost": page.came_from_post(),
        "isDetached": page.is_detached(),
        "modal": modal,
    })
}

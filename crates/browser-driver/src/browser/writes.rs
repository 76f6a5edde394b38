//! The requests that a browser with [`Confinement::Writes`](crate::Confinement::Writes) pauses for all of its targets.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::Browser;
use crate::{
    GroupContext, NotSent, Page, PausedWrite, Ruling, Verdict, cdp::Fields, context::intercept, is_write,
    ownership::Owner, requests::Decision,
};

impl Browser {
    pub(super) fn on_paused(&self, event: &Value) {
        let root = self.root().clone();
        let request = &event["request"];
        if !is_write(request.text("method")) {
            return intercept::carry_out(&root, event, Verdict::Pass);
        }
        // A write with no owner, such as one from a closed tab, has no fence that could allow it.
        let sender = self.sender_of(event.text("frameId"));
        let Some((gate, (owner, page))) = sender.and_then(|it| Some((it.0.gate.clone()?, it))) else {
            return intercept::carry_out(&root, event, Verdict::Block);
        };
        let group = owner.list.context.clone();
        let shown = page.clone().or_else(|| owner.list.pages().pop());
        let ruling = gate.fence().on_write(write_of(request), shown.as_ref());
        let conclude = move |group: &GroupContext, event: &Value, not_sent: Option<NotSent>| {
            group.log_decision(event, not_sent.map_or(Decision::Released, Decision::Stopped));
            intercept::carry_out(&root, event, not_sent.map_or(Verdict::Pass, |_| Verdict::Block));
        };
        match ruling {
            Ruling::Pass => conclude(&group, event, None),
            Ruling::Block => conclude(&group, event, Some(NotSent::Denied)),
            Ruling::Ask(answer) => {
                let hold = page.map(|page| page.dialogs.hold(event));
                group.log_decision(event, Decision::Held);
                let event = event.clone();
                tokio::spawn(async move {
                    let given_up = async {
                        match &hold {
                            Some(hold) => hold.until_given_up().await,
                            None => group.browser().closed().await,
                        }
                    };
                    let not_sent = tokio::select! {
                        may_go = answer => (!may_go).then_some(NotSent::Denied),
                        () = given_up => Some(NotSent::Dropped),
                    };
                    conclude(&group, &event, not_sent);
                });
            }
        }
    }

    /// The owner of a frame or a worker, and its tab if it has one.
    fn sender_of(&self, id: &str) -> Option<(Arc<Owner>, Option<Page>)> {
        let has_worker = |page: &Page| page.children.lock().values().any(|child| child.target == id);
        match self.targets.find_page(|page| page.has_frame(id) || has_worker(page)) {
            Some((page, owner)) => Some((owner, Some(page))),
            None => Some((self.targets.owner_of(&self.targets.workers.owner_of(id)?)?, None)),
        }
    }
}

fn write_of(request: &Value) -> PausedWrite {
    let entries = request.list("postDataEntries");
    let headers = request["headers"].as_object().into_iter().flatten();
    let content_type =
        headers.filter(|(name, _)| name.eq_ignore_ascii_case("content-type")).find_map(|(_, value)| value.as_str());
    PausedWrite {
        method: request.text("method").to_uppercase(),
        url: request.text("url").to_owned(),
        content_type: content_type.unwrap_or_default().to_owned(),
        body: entries
            .iter()
            .flat_map(|entry| BASE64_STANDARD.decode(entry.text("bytes")).unwrap_or_default())
            .collect(),
        has_more: entries.iter().any(|entry| entry["bytes"].is_null())
            || entries.is_empty() && request["hasPostData"] == true,
    }
}

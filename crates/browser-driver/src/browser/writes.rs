//! The requests that a browser with [`Confinement::Writes`](crate::Confinement::Writes) pauses for all of its targets.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Browser;
use crate::{
    GroupContext, NotSent, Page, PausedWrite, Ruling, Verdict, cdp, context::intercept, is_write, ownership::Owner,
    requests::Decision,
};

impl Browser {
    pub(super) fn on_paused(&self, event: &cdp::RequestPaused) {
        let root = self.root().clone();
        let request = &event.request;
        if !is_write(&request.method) {
            return intercept::carry_out(&root, event, Verdict::Pass);
        }
        // A write with no owner, such as one from a closed tab, has no fence that could allow it.
        let sender = self.sender_of(&event.frame_id);
        let Some((gate, (owner, page))) = sender.and_then(|it| Some((it.0.gate.clone()?, it))) else {
            return intercept::carry_out(&root, event, Verdict::Block);
        };
        let group = owner.list.context.clone();
        let shown = page.clone().or_else(|| owner.list.pages().pop());
        let ruling = gate.fence().on_write(write_of(request), shown.as_ref());
        let conclude = move |group: &GroupContext, event: &cdp::RequestPaused, not_sent: Option<NotSent>| {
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

fn write_of(request: &cdp::Request) -> PausedWrite {
    let entries = &request.post_data_entries;
    let parts = entries.iter().filter_map(|entry| BASE64_STANDARD.decode(entry.bytes.as_ref()?).ok());
    PausedWrite {
        method: request.method.to_uppercase(),
        url: request.url.clone(),
        content_type: request.headers.get("content-type").unwrap_or_default().to_owned(),
        body: parts.flatten().collect(),
        has_more: entries.iter().any(|entry| entry.bytes.is_none()) || entries.is_empty() && request.has_post_data,
    }
}

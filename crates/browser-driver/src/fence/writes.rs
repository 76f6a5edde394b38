//! The requests that a browser with [`Confinement::Writes`](super::Confinement::Writes) pauses for all of its targets.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{PausedWrite, Ruling};
use crate::{Browser, Page, PageGroup, Verdict, cdp::Fields, intercept, is_write};

impl Browser {
    pub(crate) fn on_paused(&self, event: &Value) {
        let root = self.root().clone();
        let request = &event["request"];
        if !is_write(request.text("method")) {
            return intercept::carry_out(&root, event, Verdict::Pass);
        }
        // A write that is nobody's, as one from a tab that has closed, has no fence to let it go.
        let (group, page) = self.sender_of(event.text("frameId")).unzip();
        let page = page.flatten();
        let shown = page.clone().or_else(|| group.as_ref()?.pages().pop());
        let gate = group.as_ref().and_then(|group| group.options().gate.as_ref());
        match gate.map_or(Ruling::Block, |gate| gate.fence().on_write(write_of(request), shown.as_ref())) {
            Ruling::Pass => intercept::carry_out(&root, event, Verdict::Pass),
            Ruling::Block => intercept::carry_out(&root, event, Verdict::Block),
            Ruling::Ask(answer) => {
                let hold = page.map(|page| page.hold(event));
                let event = event.clone();
                tokio::spawn(async move {
                    let given_up = async {
                        match &hold {
                            Some(hold) => hold.until_given_up().await,
                            None => std::future::pending().await,
                        }
                    };
                    let may_go = tokio::select! {
                        may_go = answer => may_go,
                        () = given_up => false,
                    };
                    intercept::carry_out(&root, &event, if may_go { Verdict::Pass } else { Verdict::Block });
                });
            }
        }
    }

    /// The group of a frame or a worker, and its tab if it has one.
    fn sender_of(&self, id: &str) -> Option<(PageGroup, Option<Page>)> {
        let pages: Vec<Page> = self.targets().pages.values().cloned().collect();
        match pages.into_iter().find(|page| page.has_frame(id) || page.has_worker(id)) {
            Some(page) => Some((page.group().clone(), Some(page))),
            None => Some((self.owner_of_worker(id)?, None)),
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

//! A person's browser, reached through our extension. The extension speaks CDP, for the tabs that it may show.

use std::collections::HashSet;

use serde_json::json;
use tokio::sync::mpsc;

use crate::{Browser, Page, PageGroup, Result, cdp::Connection};

/// The messages to and from one extension. Dropping either end hangs up.
pub struct RelayLine {
    /// To the extension.
    pub outgoing: mpsc::UnboundedSender<String>,
    /// From the extension.
    pub incoming: mpsc::UnboundedReceiver<String>,
}

/// Whom the extension keeps a group's tabs for.
#[derive(Clone, serde::Serialize)]
pub struct Holder {
    /// Identifies the owner, also when it comes back over another connection.
    pub id: String,
    /// What the person sees on the tab group.
    pub title: String,
    /// The colour of that group, as Chrome names it. Without one the extension picks.
    pub color: Option<String>,
    /// Whether its tabs stay out of any group.
    pub ungrouped: bool,
    /// Whether its tabs are never brought to the front.
    pub background: bool,
}

impl Browser {
    /// Attaches to a browser through its extension.
    pub async fn through_relay(mut line: RelayLine) -> Result<Self> {
        let (connection, mut commands) = Connection::new();
        let served = connection.clone();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Some(command) = commands.recv() => drop(line.outgoing.send(command)),
                    message = line.incoming.recv() => match message {
                        Some(message) => served.receive(&mut message.into_bytes()),
                        None => return served.close(),
                    },
                    () = served.closed() => return,
                }
            }
        });
        let browser = Self::attach(&connection, true).await?;
        browser.targets().is_relayed = true;
        Ok(browser)
    }

    /// Tells the extension who owns a tab.
    pub(crate) fn announce_holder(&self, page: &Page) {
        let holder = self.targets().holder_of(page.group());
        if let Some(holder) = holder {
            self.root().post("Relay.hold", json!({ "targetId": page.id(), "holder": holder }));
        }
    }
}

impl PageGroup {
    /// Names the group's owner, before it has tabs. Only a relayed browser has a use for that.
    pub fn set_holder(&self, holder: Holder) {
        self.browser().targets().set_holder(self, holder);
    }

    /// In a relayed browser, the tabs that this group may borrow: those on offer, and those kept for its holder.
    pub fn offered_tabs(&self) -> Option<HashSet<String>> {
        let targets = self.browser().targets();
        let holder = targets.holder_of(self)?;
        let offered = targets.unowned().filter(|tab| tab.info["heldBy"].as_str().is_none_or(|id| id == holder.id));
        Some(offered.map(|tab| tab.id().to_owned()).collect())
    }
}

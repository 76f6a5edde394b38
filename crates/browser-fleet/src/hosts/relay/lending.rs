//! The messages by which the extension lends a login. `extension/logins.js` is the other side.
//!
//! They share the extension's socket with CDP, as `{"lending": MESSAGE}`. The fleet can only ask. The extension reads a
//! login once the person has confirmed in its popup, and sends it as an offer.

use std::time::Duration;

use browser_driver::LoginReading;
use forge_primitives::{SessionName, random_id};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::Relay;
use crate::{Error, caller::Caller, config::Writes, error::Result};

pub(super) const PREFIX: &str = "{\"lending\":";
const CONFIRMING_LIMIT: Duration = Duration::from_secs(300);

/// What the person has confirmed, with the login.
#[derive(Deserialize)]
pub(crate) struct Offer {
    pub name: SessionName,
    pub project: String,
    pub origins: Vec<String>,
    pub writes: Writes,
    pub reading: LoginReading,
}

/// What the extension says without having been asked.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Wish {
    /// It wants to know the projects, and the expression that reads a tab.
    Terms,
    Offer(Box<Offer>),
    /// The person has said no to what was asked.
    Declined,
}

/// Where the answer to a message goes.
pub(crate) struct Replier {
    id: Value,
    outbox: mpsc::UnboundedSender<String>,
}

impl Replier {
    pub fn reply(self, outcome: std::result::Result<Value, String>) {
        let (result, error) = (outcome.as_ref().ok(), outcome.as_ref().err());
        send(&self.outbox, json!({ "type": "reply", "id": self.id, "result": result, "error": error }));
    }
}

pub(crate) type Heard = (Wish, Replier);

fn send(outbox: &mpsc::UnboundedSender<String>, message: Value) {
    // If the extension has gone, so has the person's view of the answer.
    let _ = outbox.send(json!({ "lending": message }).to_string());
}

impl Relay {
    /// Gives what extensions say unasked from now on.
    pub fn take_wishes(&self) -> mpsc::UnboundedReceiver<Heard> {
        let (wishes, receiver) = mpsc::unbounded_channel();
        self.0.state.lock().wishes = Some(wishes);
        receiver
    }

    /// Passes a message of the extension on to whoever has asked for it, or else to the fleet.
    pub(super) fn hear(&self, text: &str, outbox: &mpsc::UnboundedSender<String>) {
        let mut message = serde_json::from_str::<Value>(text).unwrap_or_default()["lending"].take();
        let replier = Replier { id: message["id"].take(), outbox: outbox.clone() };
        let asked = message["answers"].as_str().map(str::to_owned);
        let wish = match serde_json::from_value(message) {
            Ok(wish) => wish,
            Err(error) => return replier.reply(Err(error.to_string())),
        };
        let mut state = self.0.state.lock();
        let unheard = match (asked, state.wishes.clone()) {
            (Some(id), _) => match state.askings.remove(&id) {
                Some(asker) => asker.send((wish, replier)).err().map(|(_, replier)| replier),
                None => Some(replier),
            },
            (None, Some(wishes)) => wishes.send((wish, replier)).err().map(|unsent| unsent.0.1),
            (None, None) => Some(replier),
        };
        unheard.into_iter().for_each(|it| it.reply(Err("Nothing waits for this. Run `forge-mcp lend` again.".into())));
    }

    /// Has the extension of a connected profile ask the person, and waits for their offer. `asked` has its terms.
    pub async fn ask_to_lend(&self, profile: &str, mut asked: Value, caller: &Caller) -> Result<(Box<Offer>, Replier)> {
        let outbox = self.0.state.lock().connected.get(profile).and_then(|it| it.lending.clone()).ok_or_else(|| {
            Error::refused("That extension cannot lend a login. Run `forge-mcp extension install`, and reload it.")
        })?;
        let (id, (asker, answer)) = (random_id(), oneshot::channel());
        self.0.state.lock().askings.insert(id.clone(), asker);
        let _withdrawal = scopeguard::guard((), |()| {
            self.0.state.lock().askings.remove(&id);
            send(&outbox, json!({ "type": "withdrawn", "id": id }));
        });
        crate::json::extend(&mut asked, json!({ "type": "ask", "id": id }));
        send(&outbox, asked);
        caller.progress.report("Confirm it in the forge-mcp extension's popup, in your browser.");
        tokio::select! {
            Ok((wish, replier)) = answer => match wish {
                Wish::Offer(offer) => Ok((offer, replier)),
                _ => {
                    replier.reply(Ok(Value::Null));
                    Err(Error::refused("It was declined in the browser, so nothing was lent."))
                }
            },
            () = outbox.closed() => Err(Error::refused("The extension has gone away, so nothing was lent.")),
            () = tokio::time::sleep(CONFIRMING_LIMIT) => Err(Error::refused("It was not confirmed within 5 minutes, so nothing was lent.")),
            () = caller.cancelled.cancelled() => Err(Error::Cancelled),
        }
    }
}

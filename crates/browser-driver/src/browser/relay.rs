//! A person's browser, reached through our extension. The extension speaks CDP, for the tabs that it may show.

use tokio::sync::mpsc;

use super::Browser;
use crate::{Result, cdp::Connection};

/// The messages to and from one extension. Dropping either end hangs up.
pub struct RelayLine {
    /// The messages that go to the extension.
    pub outgoing: mpsc::UnboundedSender<String>,
    /// The messages that come from the extension.
    pub incoming: mpsc::UnboundedReceiver<String>,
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
        browser.targets.mark_relayed();
        Ok(browser)
    }
}

//! The daemon's side of the socket.

use std::{collections::HashMap, fs, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use browser_fleet::{Fleet, Settings};
use forge_primitives::{BrowserAnswer, Progress};
use forge_system::{Reader, Stream, Writer};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

use super::{
    clients::Clients,
    wire::{self, FromDaemon, Greeting, Inbox, Outbox, Stopped, ToDaemon, Unreadable, Welcome},
};
use crate::home::Home;

const REPORT_LIMIT: Duration = Duration::from_secs(5);

/// Serves a fleet on its home's socket.
#[derive(Clone)]
pub struct Listener {
    home: Home,
    fleet: Fleet,
    clients: Clients,
    stopping: CancellationToken,
    /// The clients that have asked for a stop, and wait to hear how it went.
    stoppers: Arc<Mutex<Vec<Writer>>>,
}

impl Listener {
    /// The caller holds the home's lock, so a socket that is there already is a dead daemon's.
    pub fn bind(home: &Home, fleet: Fleet) -> Result<Self> {
        let path = home.socket();
        let mut socket =
            forge_system::Listener::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        let clients = Clients::new(home.clone(), fleet.clone());
        tokio::spawn(clients.clone().keep_sweeping());
        let listener =
            Self { home: home.clone(), fleet, clients, stopping: CancellationToken::new(), stoppers: Arc::default() };
        let accepting = listener.clone();
        tokio::spawn(async move {
            loop {
                match socket.accept().await {
                    Ok(stream) => drop(tokio::spawn(accepting.clone().serve(stream))),
                    // The process is most likely out of file descriptors, so wait for some to be closed.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(listener)
    }

    pub fn has_clients(&self) -> bool {
        self.clients.count() > 0
    }

    /// Waits until a client asks for a stop.
    pub async fn until_stopped(&self) {
        self.stopping.cancelled().await;
    }

    /// Takes no more clients, and stops the fleet. Gives a sentence for each session that could not be saved.
    pub async fn stop(&self) -> Vec<String> {
        self.stopping.cancel();
        let stopped = Stopped { unsaved: self.fleet.stop().await };
        let _ = fs::remove_file(self.home.socket());
        let stoppers = std::mem::take(&mut *self.stoppers.lock());
        for mut writer in stoppers {
            // A client that has gone needs no report.
            let _ = tokio::time::timeout(REPORT_LIMIT, wire::send(&mut writer, &stopped)).await;
            // The client takes the end of the connection for the end of this process.
            std::mem::forget(writer);
        }
        stopped.unsaved
    }

    async fn serve(self, Stream { reader, mut writer, .. }: Stream) -> std::io::Result<()> {
        let mut inbox = Inbox::new(reader);
        let welcome = match inbox.next().await {
            Ok(Greeting::Calls { .. }) if self.stopping.is_cancelled() => Welcome::Retiring,
            Ok(Greeting::Calls { wire, settings }) if wire == wire::version() => match serde_json::from_value(settings)
            {
                Ok(settings) => return self.serve_calls(inbox, writer, Arc::new(settings)).await,
                Err(error) => self.retire_unless_busy(&format!("another build ({error})")),
            },
            Ok(Greeting::Calls { wire, .. }) => {
                self.retire_unless_busy(&format!("version {}, and this is {wire}", wire::version()))
            }
            Ok(Greeting::Ping) => Welcome::Accepted(Value::Null),
            Ok(Greeting::Status) => Welcome::Accepted(self.status().await),
            Ok(Greeting::AnswerHandOff { id, ending, words }) => match self.fleet.answer_hand_off(&id, ending, words) {
                Ok(()) => Welcome::Accepted(Value::Null),
                Err(error) => Welcome::Refused(error.to_string()),
            },
            Ok(Greeting::NoteRefusal { slot, tool, reason }) => {
                self.fleet.note_refusal(&slot, &tool, &reason);
                Welcome::Accepted(Value::Null)
            }
            Ok(Greeting::FlushActivity) => Welcome::Accepted(json!({ "failure": self.fleet.flush_activity().await })),
            Ok(Greeting::Dashboard) => match self.fleet.dashboard_link() {
                Ok(link) => Welcome::Accepted(link.into()),
                Err(error) => Welcome::Refused(error.to_string()),
            },
            Ok(Greeting::Stop) => {
                wire::send(&mut writer, &Welcome::Accepted(Value::Null)).await?;
                self.stoppers.lock().push(writer);
                self.stopping.cancel();
                // The connection closes as this process ends, which is how the client knows.
                return std::future::pending().await;
            }
            Err(error) => Welcome::Refused(format!("The daemon did not understand the greeting: {error}")),
        };
        wire::send(&mut writer, &welcome).await
    }

    /// Ends this daemon for a client of another version, unless it has live sessions.
    fn retire_unless_busy(&self, what_it_is: &str) -> Welcome {
        if self.fleet.is_busy() {
            return Welcome::Refused(format!(
                "The running daemon is of {what_it_is}. It has live sessions, so it was left alone. Run `forge-mcp stop` when they are done, or use --standalone."
            ));
        }
        self.stopping.cancel();
        Welcome::Retiring
    }

    async fn status(&self) -> Value {
        let mut status = json!({ "running": true, "pid": std::process::id(), "version": env!("CARGO_PKG_VERSION"), "home": self.home.folder() });
        status["clients"] = self.clients.count().into();
        if let (Some(all), Value::Object(fleet)) = (status.as_object_mut(), json!(self.fleet.measured_status().await)) {
            all.extend(fleet);
        }
        status
    }

    async fn serve_calls(
        &self,
        mut inbox: Inbox<Reader>,
        mut writer: Writer,
        settings: Arc<Settings>,
    ) -> std::io::Result<()> {
        wire::send(&mut writer, &Welcome::Accepted(Value::Null)).await?;
        self.clients.connect(&settings.client_id);
        let outbox = Outbox::new(writer);
        let mut running: HashMap<u64, AbortHandle> = HashMap::new();
        while let Ok(message) = inbox.next_of_call().await {
            let message = match message {
                Ok(message) => message,
                Err(Unreadable { id, cause }) => {
                    outbox
                        .answer(id, BrowserAnswer::error(format!("Error: The daemon cannot read this call: {cause}")));
                    continue;
                }
            };
            let fleet = self.fleet.clone();
            let outbox = outbox.clone();
            let settings = settings.clone();
            match message {
                ToDaemon::Call { id, call } => {
                    let reports = outbox.clone();
                    let progress =
                        Progress::new(move |update| drop(reports.send(&FromDaemon::Progress { id, update })));
                    let task = tokio::spawn(async move {
                        outbox.answer(id, fleet.call(settings, *call, progress).await);
                    });
                    running.retain(|_, task| !task.is_finished());
                    running.insert(id, task.abort_handle());
                }
                ToDaemon::Cancel { id } => running.remove(&id).iter().for_each(AbortHandle::abort),
                ToDaemon::Release { slot } => drop(tokio::spawn(async move { fleet.release(&slot).await })),
            }
        }
        running.values().for_each(AbortHandle::abort);
        self.clients.disconnect(&settings.client_id).await;
        Ok(())
    }
}

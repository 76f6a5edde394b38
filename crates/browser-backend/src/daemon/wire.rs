//! What crosses the daemon's socket: JSON, a message to a line.
//!
//! A connection opens with a [`Greeting`]. Its form, and that of a [`Welcome`], never change, so that any two versions
//! can tell each other apart, and any version can see and stop any daemon.

use std::io;

use browser_fleet::Settings;
use forge_primitives::{BrowserAnswer, BrowserCall, HandOffEnding, SessionSlot, Update};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::mpsc,
};

/// Raised when a message after the greeting changes within one version of the program.
const REVISION: u32 = 2;
const MAX_MESSAGE_BYTES: u64 = 512 << 20;

/// Two processes talk only if this is the same for both.
pub fn version() -> String {
    format!("{}+{REVISION}", env!("CARGO_PKG_VERSION"))
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Greeting {
    /// Opens a link for calls. The settings are a [`Settings`] if the versions are the same.
    Calls {
        wire: String,
        settings: Value,
    },
    Status,
    Stop,
    /// Asks for the link to the dashboard.
    Dashboard,
    AnswerHandOff {
        id: String,
        ending: HandOffEnding,
    },
}

impl Greeting {
    pub fn for_calls(settings: &Settings) -> io::Result<Self> {
        Ok(Self::Calls { wire: version(), settings: serde_json::to_value(settings)? })
    }
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Welcome {
    Accepted(Value),
    Refused(String),
    /// The daemon is ending. Another can be started in a moment.
    Retiring,
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ToDaemon {
    Call {
        id: u64,
        call: Box<BrowserCall>,
    },
    Cancel {
        id: u64,
    },
    /// The caller behind a generated slot has gone, though its process has not.
    Release {
        slot: SessionSlot,
    },
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FromDaemon {
    Progress { id: u64, update: Update },
    Answer { id: u64, answer: BrowserAnswer },
}

/// The receiving half of a connection.
pub struct Inbox<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> Inbox<R> {
    pub fn new(stream: R) -> Self {
        Self(BufReader::with_capacity(64 << 10, stream))
    }

    /// The next message. The end of the stream is an error too. A read that is given up loses its message.
    pub async fn next<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = Vec::new();
        (&mut self.0).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).await?;
        if line.last() != Some(&b'\n') {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(serde_json::from_slice(&line)?)
    }
}

pub async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line).await
}

/// The sending half of a connection. Messages go out in order, until the last sender is dropped.
pub fn outbox<T: Serialize + Send + Sync + 'static>(
    mut stream: impl AsyncWrite + Send + Unpin + 'static,
) -> mpsc::UnboundedSender<T> {
    let (sender, mut messages) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(message) = messages.recv().await {
            if send(&mut stream, &message).await.is_err() {
                break;
            }
        }
    });
    sender
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn run<T>(work: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_stream_cut_anywhere_gives_whole_messages_and_then_an_error(
            texts in prop::collection::vec((any::<u64>(), "(?s).{0,20}"), 1..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let sent: Vec<_> = texts.into_iter().map(|(id, text)| FromDaemon::Answer { id, answer: BrowserAnswer::text(text) }).collect();
            let mut stream = Vec::new();
            sent.iter().for_each(|message| run(send(&mut stream, message)).unwrap());
            let kept = &stream[..=cut.index(stream.len())];
            let mut inbox = Inbox::new(kept);
            let received: Vec<FromDaemon> = std::iter::from_fn(|| run(inbox.next()).ok()).collect();
            prop_assert_eq!(&received[..], &sent[..kept.iter().filter(|byte| **byte == b'\n').count()]);
        }
    }
}

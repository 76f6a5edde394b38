//! What crosses the daemon's socket: JSON, a message to a line.
//!
//! A connection opens with a [`Greeting`]. The forms of `Calls`, `Stop` and [`Welcome`] never change, so that after an
//! upgrade a client can find out that the daemon is of another version, and stop it.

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
const REVISION: u32 = 6;
const MAX_MESSAGE_BYTES: usize = 512 << 20;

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
    /// Asks only for a sign of life.
    Ping,
    /// The welcome is followed by a [`Stopped`].
    Stop,
    /// Asks for the link to the dashboard.
    Dashboard,
    /// Gives a person's answer to a hand-off.
    AnswerHandOff {
        id: String,
        ending: HandOffEnding,
        words: String,
    },
    /// Has the activity record written up to now. The answer has `failure` if it cannot be.
    FlushActivity,
    /// Tells of a call that the client's server turned down, for the activity record.
    NoteRefusal {
        slot: SessionSlot,
        tool: String,
        reason: String,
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

/// The last message to a client that asked for a stop.
#[derive(Debug, Deserialize, Serialize)]
pub struct Stopped {
    /// A sentence for each session whose state could not be saved.
    pub unsaved: Vec<String>,
}

/// A call or an answer that arrived whole and cannot be read, such as one that is nested too deeply.
pub struct Unreadable {
    pub id: u64,
    pub cause: serde_json::Error,
}

/// The receiving half of a connection.
pub struct Inbox<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> Inbox<R> {
    pub fn new(stream: R) -> Self {
        Self(BufReader::with_capacity(64 << 10, stream))
    }

    /// The next message. The end of the stream is an error too. Dropping the future loses the part that was read.
    pub async fn next<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.line().await?)?)
    }

    /// Like [`next`](Self::next), but a call or an answer that cannot be read fails alone, and the connection goes on.
    pub async fn next_of_call<T: DeserializeOwned>(&mut self) -> io::Result<Result<T, Unreadable>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum IdOnly {
            Call { id: u64 },
            Answer { id: u64 },
        }
        let line = self.line().await?;
        match serde_json::from_slice(&line) {
            Ok(message) => Ok(Ok(message)),
            Err(cause) => {
                let (IdOnly::Call { id } | IdOnly::Answer { id }) = serde_json::from_slice(&line)?;
                Ok(Err(Unreadable { id, cause }))
            }
        }
    }

    async fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.0).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await?;
        if line.last() != Some(&b'\n') {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(line)
    }
}

/// A message as a line. One that the other side would not take is an error here, where its call is known.
fn encode(message: &impl Serialize, limit: usize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    if line.len() > limit {
        return Err(io::Error::other(format!("a message to or from the daemon is at most {} MiB", limit >> 20)));
    }
    Ok(line)
}

pub async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&encode(message, MAX_MESSAGE_BYTES)?).await
}

/// The sending half of a connection. Messages go out in order, until the last clone is dropped.
#[derive(Clone)]
pub struct Outbox {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    limit: usize,
}

impl Outbox {
    pub fn new(mut stream: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let (lines, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = queued.recv().await
                && stream.write_all(&line).await.is_ok()
            {}
        });
        Self { lines, limit: MAX_MESSAGE_BYTES }
    }

    /// Fails only for a message that cannot be encoded. A broken connection shows on the receiving half.
    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let _ = self.lines.send(encode(message, self.limit)?);
        Ok(())
    }

    /// Sends an answer, or the error that says why it cannot be sent.
    pub fn answer(&self, id: u64, answer: BrowserAnswer) {
        if let Err(error) = self.send(&FromDaemon::Answer { id, answer }) {
            let text = format!("Error: The call ran, but its answer was not sent: {error}. Ask for less.");
            // This one is short, so it cannot fail.
            let _ = self.send(&FromDaemon::Answer { id, answer: BrowserAnswer::error(text) });
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn run<T>(work: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
    }

    #[tokio::test]
    async fn a_message_that_is_too_large_fails_alone() {
        let (near, far) = tokio::io::duplex(1 << 16);
        let outbox = Outbox { limit: 1 << 20, ..Outbox::new(near) };
        let large = "x".repeat(1 << 20);
        assert!(outbox.send(&large).unwrap_err().to_string().contains("at most 1 MiB"));
        outbox.answer(7, BrowserAnswer::text(large));
        outbox.answer(8, BrowserAnswer::text("small"));
        let mut inbox = Inbox::new(far);
        let refusal = inbox.next::<Value>().await.unwrap()["answer"].take();
        assert_eq!(refusal["id"], 7);
        assert!(refusal.to_string().contains("at most 1 MiB"), "{refusal}");
        assert_eq!(inbox.next::<Value>().await.unwrap()["answer"]["id"], 8);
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

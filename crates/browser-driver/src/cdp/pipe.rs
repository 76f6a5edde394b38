//! The transport of `--remote-debugging-pipe`: messages that end in a NUL byte.

use forge_system::Stream;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{Connection, framing::Framer};

const READ_BYTES: usize = 256 << 10;

/// Carries a connection over a stream until either side closes.
pub(crate) fn connect(Stream { mut reader, mut writer, .. }: Stream) -> Connection {
    let (connection, mut outgoing) = Connection::new();
    let write = async move {
        let mut batch = Vec::new();
        let mut bytes = Vec::new();
        while outgoing.recv_many(&mut batch, 64).await > 0 {
            for message in batch.drain(..) {
                bytes.extend_from_slice(message.as_bytes());
                bytes.push(0);
            }
            if writer.write_all(&std::mem::take(&mut bytes)).await.is_err() {
                break;
            }
        }
    };
    let served = connection.clone();
    tokio::spawn(async move {
        let read = async {
            let mut framer = Framer::default();
            let mut buffer = vec![0; READ_BYTES];
            while let Ok(count @ 1..) = reader.read(&mut buffer).await {
                framer.feed(&mut buffer[..count], |message| served.receive(message));
                if count == READ_BYTES {
                    // Yield, so that a page which floods the pipe does not starve other sessions.
                    tokio::task::yield_now().await;
                }
            }
        };
        tokio::select! {
            () = read => {}
            () = write => {}
            () = served.closed() => {}
        }
        served.close();
    });
    connection
}

//! The transport of a browser that somebody else started: a WebSocket.

use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{Error, Message, client::IntoClientRequest, error::ProtocolError, protocol::WebSocketConfig},
};

use super::{
    Address, Connection, Dialer,
    dial::{Stream, is_secure},
    quote,
};

const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Opens a connection, following redirects, and tells where it ended up. It has no deadline.
pub(super) async fn connect(dialer: &Dialer, mut address: Address) -> Result<(Connection, Address), String> {
    let limits =
        WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES));
    loop {
        // A redirect may name its target as an http or https URL.
        let scheme = if is_secure(&address.url) { "wss" } else { "ws" };
        address.url.set_scheme(scheme).map_err(|()| "Invalid URL")?;
        let mut request = address.url.as_str().into_client_request().map_err(|error| error.to_string())?;
        address.add_headers(request.headers_mut())?;
        let response = match client_async_with_config(request, dialer.dial(&address.url).await?, Some(limits)).await {
            Ok((socket, _)) => return Ok((carry(socket), address)),
            Err(Error::Http(response)) => response,
            Err(Error::Io(_) | Error::Protocol(ProtocolError::HandshakeIncomplete)) => {
                return Err("socket hang up".into());
            }
            Err(error) => return Err(error.to_string()),
        };
        let Some(next) = address.redirected(&response)? else {
            let body = quote(response.body().as_deref().unwrap_or_default());
            return Err(format!("{} {}\n{body}", address.shown(), response.status()).trim_end().to_owned());
        };
        address = next;
    }
}

/// Carries a connection over `socket` until either side closes.
fn carry(socket: WebSocketStream<Stream>) -> Connection {
    let (mut writer, mut reader) = socket.split();
    let (connection, mut outgoing) = Connection::new();
    let served = connection.clone();
    tokio::spawn(async move {
        let write = async {
            while let Some(message) = outgoing.recv().await
                && writer.send(Message::text(message)).await.is_ok()
            {}
        };
        let read = async {
            while let Some(Ok(message)) = reader.next().await {
                if let Message::Text(text) = message {
                    served.receive(&mut text.as_bytes().to_vec());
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

//! The ways in which a client reaches a server.

mod bounded;
pub(crate) mod http;
mod lines;

use std::{io, sync::Arc};

use forge_primitives::SessionSlot;
use rmcp::{ServiceExt, service::ServerInitializeError};
use tokio::io::{AsyncRead, AsyncWrite};

use self::lines::Lines;
use crate::{McpServer, client::Client, handler::Handler};

const MAX_MESSAGE_BYTES: usize = 16 << 20;

impl McpServer {
    /// Serves one client, as `slot`, on standard input and output until it closes them.
    pub async fn serve_stdio(&self, slot: SessionSlot) -> io::Result<()> {
        let (input, output): (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) =
            if let Some((input, output)) = forge_system::standard_streams()? {
                (Box::new(input), Box::new(output))
            } else {
                let (input, output) = rmcp::transport::io::stdio_pipes();
                (Box::new(input), Box::new(output))
            };
        self.serve(slot, input, output).await
    }

    /// The same on any pair of streams.
    pub async fn serve(
        &self,
        slot: SessionSlot,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        match Handler::new(self.clone(), Arc::new(Client::new(slot))).serve(Lines::new(input, output)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

//! Starts a client's calls in the order in which they were read.
//!
//! rmcp runs each request as a task of its own, and a runtime with several threads starts tasks in any order.

use std::{collections::BTreeSet, pin::pin, sync::Arc, task::Poll};

use rmcp::{
    RoleServer,
    model::{ClientRequest, JsonRpcMessage},
    service::RxJsonRpcMessage,
};
use tokio::sync::watch;

/// Numbers the calls of one stream of messages.
#[derive(Default)]
pub(crate) struct CallOrder {
    last: u64,
    unstarted: watch::Sender<BTreeSet<u64>>,
}

/// A call's place in the order. Dropping it lets later calls go ahead.
pub(crate) struct Ticket {
    number: u64,
    unstarted: watch::Sender<BTreeSet<u64>>,
}

impl CallOrder {
    /// Attaches an `Arc<Ticket>` to a tool call, for its handler to find.
    pub fn stamp(&mut self, mut message: RxJsonRpcMessage<RoleServer>) -> RxJsonRpcMessage<RoleServer> {
        if matches!(&message, JsonRpcMessage::Request(it) if matches!(it.request, ClientRequest::CallToolRequest(_))) {
            self.last += 1;
            self.unstarted.send_modify(|numbers| numbers.extend([self.last]));
            message.insert_extension(Arc::new(Ticket { number: self.last, unstarted: self.unstarted.clone() }));
        }
        message
    }
}

impl Ticket {
    /// Runs `call` once every earlier call has been polled. It does not wait for them to end.
    pub async fn run<T>(&self, call: impl Future<Output = T>) -> T {
        // We hold a sender, so the channel cannot close.
        let _ = self.unstarted.subscribe().wait_for(|numbers| numbers.first() == Some(&self.number)).await;
        let mut call = pin!(call);
        let first = std::future::poll_fn(|context| Poll::Ready(call.as_mut().poll(context))).await;
        self.release();
        match first {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => call.await,
        }
    }

    fn release(&self) {
        self.unstarted.send_if_modified(|numbers| numbers.remove(&self.number));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.release();
    }
}

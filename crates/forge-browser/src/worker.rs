//! The thread that a backend runs on. A fleet keeps calls in order only on one thread, and an embedder may have many.

use std::sync::Arc;

use anyhow::{Context, Result};
use browser_backend::facade::Backend;
use forge_mcp::{BrowserAnswer, BrowserCall, BrowserFacade, FleetLoad, Progress, SessionSlot, async_trait};
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

const THREAD_ENDED: &str = "the browsers' thread ended unexpectedly";

pub(crate) struct Worker {
    facade: Arc<dyn BrowserFacade>,
    stop: DropGuard,
    stopped: oneshot::Receiver<Result<()>>,
}

impl Worker {
    pub async fn start(open: impl FnOnce() -> Result<Backend> + Send + 'static) -> Result<Self> {
        let (started_sender, started) = oneshot::channel();
        let (stopped_sender, stopped) = oneshot::channel();
        let stopping = CancellationToken::new();
        let stop = stopping.clone().drop_guard();
        // Sending fails only if the embedder has stopped waiting.
        let run = move || {
            let opened =
                tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start a runtime");
            match opened.and_then(|runtime| Ok((runtime.block_on(async { open() })?, runtime))) {
                Err(error) => drop(started_sender.send(Err(error))),
                Ok((backend, runtime)) => {
                    let facade = OnWorker { inner: backend.facade(), runtime: runtime.handle().clone() };
                    let _ = started_sender.send(Ok(facade));
                    runtime.block_on(stopping.cancelled());
                    let outcome = runtime.block_on(backend.close());
                    drop(runtime);
                    drop(backend);
                    let _ = stopped_sender.send(outcome);
                }
            }
        };
        std::thread::Builder::new().name("forge-browser".into()).stack_size(8 << 20).spawn(run)?;
        Ok(Self { facade: Arc::new(started.await.context(THREAD_ENDED)??), stop, stopped })
    }

    pub fn facade(&self) -> Arc<dyn BrowserFacade> {
        self.facade.clone()
    }

    pub async fn stop(self) -> Result<()> {
        drop(self.stop);
        self.stopped.await.context(THREAD_ENDED)?
    }
}

/// Passes each call to the worker's runtime, which starts tasks in the order in which it gets them.
struct OnWorker {
    inner: Arc<dyn BrowserFacade>,
    runtime: Handle,
}

impl OnWorker {
    /// Gives `None` if the worker has stopped. Dropping the future cancels the work.
    async fn run<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let cancelled = CancellationToken::new();
        let _cancel = cancelled.clone().drop_guard();
        self.runtime.spawn(cancelled.run_until_cancelled_owned(work)).await.ok()?
    }
}

#[async_trait]
impl BrowserFacade for OnWorker {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let inner = self.inner.clone();
        let answer = self.run(async move { inner.call(call, progress).await }).await;
        answer.unwrap_or_else(|| BrowserAnswer::error("Error: This server has closed its browsers."))
    }

    async fn release(&self, slot: &SessionSlot) {
        let inner = self.inner.clone();
        let slot = slot.clone();
        self.run(async move { inner.release(&slot).await }).await;
    }

    async fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        let inner = self.inner.clone();
        let slot = slot.clone();
        let [tool, reason] = [tool, reason].map(str::to_owned);
        self.run(async move { inner.note_refusal(&slot, &tool, &reason).await }).await;
    }

    async fn load(&self) -> Option<FleetLoad> {
        let inner = self.inner.clone();
        self.run(async move { inner.load().await }).await?
    }
}

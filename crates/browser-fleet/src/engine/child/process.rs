//! One running `@playwright/mcp`: its MCP connection, and a second one to our module inside it.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use forge_system::{Listener, Stream};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::launch::{self, Storage};
use crate::{
    Error,
    caller::Caller,
    config::{BrowserConfig, deadline},
    error::Result,
    node::{Failure, Peer, Process, ScratchFolder},
};

/// A command such as npx may have to fetch the child first.
const START_LIMIT: Duration = Duration::from_secs(120);
const CLOSE_LIMIT: Duration = Duration::from_secs(15);
const KEEPER_LIMIT: Duration = Duration::from_secs(2);
const READ_LIMIT: Duration = Duration::from_secs(10);
const MAX_TOOL_PAGES: usize = 20;

pub(super) struct ChildProcess {
    process: Process,
    /// The connection to `node/keeper.mjs`, if the child has loaded that script.
    pub keeper: Option<Peer>,
    pub storage: Storage,
    pub started: SystemTime,
    tools: Mutex<Vec<Value>>,
    tools_are_stale: Arc<AtomicBool>,
}

impl ChildProcess {
    /// Starts a child, learns its tools, and has it open its browser.
    pub async fn start(caller: &Caller, config: &BrowserConfig, storage: Storage, scratch: &Path) -> Result<Self> {
        let scratch_folder = ScratchFolder::new(scratch)?;
        let mut command = launch::command(caller, config, &storage, &scratch_folder).await?;
        let socket = scratch_folder.join("keeper.sock");
        let mut listener = Listener::bind(&socket).map_err(Error::file("listen on", &socket))?;
        command.env("FORGE_KEEPER_SOCKET", listener.address());

        let tools_are_stale = Arc::new(AtomicBool::new(true));
        let mut child = Self {
            started: SystemTime::now(),
            process: Process::start(command, scratch_folder, Peer::new(), handler(tools_are_stale.clone()))?,
            keeper: None,
            storage,
            tools: Mutex::default(),
            tools_are_stale,
        };
        if let Err(failure) = child.greet(config).await {
            let failed = "Error: The browser did not start: the @playwright/mcp child";
            let cause = match failure {
                Failure::Thrown(text) => text,
                Failure::Gone => format!("{failed} exited. {}", child.process.last_words().await),
                Failure::TimedOut(limit) => format!("{failed} was silent for {} s", limit.as_secs()),
            };
            child.process.end(CLOSE_LIMIT / 3).await;
            return Err(browser_driver::StartError::Quoted(cause).into());
        }
        if child.storage != Storage::Attached
            && let Ok(Ok(Stream { reader, writer, .. })) = tokio::time::timeout(KEEPER_LIMIT, listener.accept()).await
        {
            let keeper = Peer::new();
            keeper.serve(reader, writer, |_, _| {});
            child.keeper = Some(keeper);
        }
        if child.storage == Storage::Served {
            child.storage = if child.made_its_context().await { Storage::Memory } else { Storage::Attached };
            // Somebody else's login and tabs are neither written down nor replaced.
            child.keeper.take_if(|_| child.storage == Storage::Attached).iter().for_each(Peer::close);
        }
        Ok(child)
    }

    async fn made_its_context(&self) -> bool {
        let Some(keeper) = &self.keeper else { return false };
        keeper.request("isMarked", json!({}), CLOSE_LIMIT).await.is_ok_and(|is_marked| is_marked == true)
    }

    async fn greet(&self, config: &BrowserConfig) -> Result<(), Failure> {
        let client = json!({ "name": "forge-mcp", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        self.process.peer.request("initialize", hello, START_LIMIT).await?;
        self.process.peer.notify("notifications/initialized", json!({}));
        if self.tools().await?.iter().any(|tool| tool["name"] == "browser_tabs") {
            let limit = START_LIMIT.max(deadline(config.launch_options.timeout, 60_000));
            let listed = self.call("browser_tabs", json!({ "action": "list" }), limit).await?;
            if listed["isError"] == true {
                let text = listed["content"][0]["text"].as_str().unwrap_or_default();
                return Err(Failure::Thrown(text.trim_start_matches("### Error\n").trim_end().into()));
            }
        }
        Ok(())
    }

    pub fn pid(&self) -> u32 {
        self.process.pid
    }

    pub fn kill(&self) {
        self.process.kill();
    }

    /// Makes a request of our module in the child. There is no answer if the child did not load that.
    pub async fn ask_keeper(&self, method: &str, params: Value) -> Result<Option<Value>> {
        let Some(keeper) = &self.keeper else { return Ok(None) };
        keeper.request(method, params, READ_LIMIT).await.map(Some).map_err(|failure| match failure {
            Failure::Gone => browser_driver::Error::Disconnected.into(),
            Failure::Thrown(text) => Error::Refused(text),
            Failure::TimedOut(limit) => {
                Error::Refused(format!("The child gave no state within {} s.", limit.as_secs()))
            }
        })
    }

    /// The definitions of its tools, which are asked for again once it says that they have changed.
    pub async fn tools(&self) -> Result<Vec<Value>, Failure> {
        if self.tools_are_stale.swap(false, Ordering::Relaxed) {
            let mut tools = Vec::new();
            let mut params = json!({});
            for _ in 0..MAX_TOOL_PAGES {
                let page = self.process.peer.request("tools/list", params, CLOSE_LIMIT).await?;
                tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
                let Some(cursor) = page["nextCursor"].as_str() else { break };
                params = json!({ "cursor": cursor });
            }
            *self.tools.lock() = tools;
        }
        Ok(self.tools.lock().clone())
    }

    pub async fn call(&self, tool: &str, arguments: Value, limit: Duration) -> Result<Value, Failure> {
        self.process.peer.request("tools/call", json!({ "name": tool, "arguments": arguments }), limit).await
    }

    /// True if the child or its browser is gone.
    pub fn is_lost(&self) -> bool {
        self.process.peer.is_closed() || self.keeper.as_ref().is_some_and(Peer::is_closed)
    }

    /// Waits until it or its browser is gone, or it has stopped answering.
    pub async fn lost(&self) {
        match &self.keeper {
            Some(keeper) => drop(keeper.until_unresponsive().await),
            None => self.process.peer.closed().await,
        }
    }

    /// Ends it. Tells whether its browser closed in good order, which is when profiles, videos and HAR files are written.
    pub async fn close(&self) -> bool {
        let is_ours = self.storage != Storage::Attached;
        let in_order = is_ours && !self.is_lost() && self.call("browser_close", json!({}), CLOSE_LIMIT).await.is_ok();
        self.process.end(CLOSE_LIMIT / 3).await;
        self.keeper.iter().for_each(Peer::close);
        in_order
    }
}

/// Takes what the child sends unasked.
fn handler(tools_are_stale: Arc<AtomicBool>) -> impl Fn(&Peer, Value) {
    move |peer, message| match (message["method"].as_str(), &message["id"]) {
        (Some("notifications/tools/list_changed"), _) => tools_are_stale.store(true, Ordering::Relaxed),
        (_, Value::Null) => {}
        (Some("ping"), id) => peer.send(json!({ "id": id, "result": {} })),
        (_, id) => peer.send(json!({ "id": id, "error": { "code": -32601, "message": "Method not found" } })),
    }
}

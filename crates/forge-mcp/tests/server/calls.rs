//! How a call runs, whatever its tool does.

use std::{io, sync::Arc};

use forge_mcp::{BrowserAnswer, BuildError, McpServerBuilder, Tool, ToolCall, ToolSpec, async_trait};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::support::{Client, PATIENCE, with_fake, worker};

#[derive(Default)]
struct Misbehave {
    name: &'static str,
    dropped: CancellationToken,
}

#[async_trait]
impl Tool for Misbehave {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new::<forge_primitives::NoArguments>(self.name, "Misbehave", "Panics, or waits for ever.")
    }

    async fn call(&self, call: ToolCall) -> BrowserAnswer {
        assert!(self.name != "panic", "out of order");
        let _guard = self.dropped.clone().drop_guard();
        call.progress.report("one");
        call.progress.report("two");
        std::future::pending().await
    }
}

fn misbehave(name: &'static str) -> Misbehave {
    Misbehave { name, ..Misbehave::default() }
}

#[test]
fn two_tools_of_one_name_are_a_build_error() {
    for (first, second) in [("mine", "mine"), ("mine", "browser_click")] {
        let built = McpServerBuilder::new().tool(misbehave(first)).tool(misbehave(second)).build();
        assert!(matches!(built, Err(BuildError::DuplicateTool(name)) if name == second));
    }
}

#[tokio::test]
async fn a_panic_an_unknown_tool_and_wrong_arguments_are_errors_and_the_session_goes_on() {
    let (server, _) = with_fake(McpServerBuilder::new().tool(misbehave("panic")));
    let mut client = Client::start(&server, worker()).await;
    assert!(client.refused("panic", json!({})).await.ends_with("\"panic\" panicked: out of order"));
    assert_eq!(client.refused("nothing", json!({})).await, "### Error\nTool \"nothing\" not found");
    assert!(client.refused("browser_resize", json!({ "width": "wide", "height": 1 })).await.contains("width"));
    assert_eq!(client.call("browser_snapshot", json!({})).await["content"][0]["text"], "done");
}

#[tokio::test]
async fn a_waiting_call_reports_progress_holds_up_no_other_and_is_dropped_when_cancelled() {
    let tool = misbehave("wait");
    let dropped = tool.dropped.clone();
    let mut client = Client::start(&with_fake(McpServerBuilder::new().tool(tool)).0, worker()).await;
    let id = client.begin("tools/call", json!({ "name": "wait", "_meta": { "progressToken": "p" } })).await;
    for (count, message) in [(1.0, "one"), (2.0, "two")] {
        assert_eq!(
            client.next().await["params"],
            json!({ "progressToken": "p", "progress": count, "message": message })
        );
    }
    assert_eq!(client.call("browser_snapshot", json!({})).await["content"][0]["text"], "done");
    assert!(!dropped.is_cancelled());
    client.notify("notifications/cancelled", json!({ "requestId": id })).await;
    tokio::time::timeout(PATIENCE, dropped.cancelled()).await.unwrap();
    assert_eq!(client.call("browser_snapshot", json!({})).await["content"][0]["text"], "done");
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn each_call_leaves_one_event_without_its_arguments() {
    let log = Log::default();
    let writer = log.clone();
    // For the whole process, since tracing caches what other threads' tests found. Their slots have other names.
    tracing_subscriber::fmt().without_time().with_writer(move || writer.clone()).init();
    let tool = misbehave("wait");
    let dropped = tool.dropped.clone();
    let (server, _) = with_fake(McpServerBuilder::new().tool(misbehave("panic")).tool(tool));
    let mut slot = worker();
    slot.name = "traced".into();
    let mut client = Client::start(&server, slot).await;
    client.call("browser_type", json!({ "target": "e1", "text": "hunter2" })).await;
    client.call("browser_resize", json!({ "width": "hunter2" })).await;
    client.call("panic", json!({})).await;
    let id = client.begin("tools/call", json!({ "name": "wait", "_meta": { "progressToken": 1 } })).await;
    client.next().await;
    client.notify("notifications/cancelled", json!({ "requestId": id })).await;
    tokio::time::timeout(PATIENCE, dropped.cancelled()).await.unwrap();

    let log = String::from_utf8(log.0.lock().clone()).unwrap();
    assert!(!log.contains("hunter2"), "{log}");
    let events = log.lines().filter(|line| line.contains("traced")).map(|line| {
        let (fields, milliseconds) = line.split_once(" call ").unwrap().1.split_once(" milliseconds=").unwrap();
        assert!(milliseconds.parse::<u64>().is_ok(), "{line}");
        fields
    });
    insta::assert_snapshot!(events.collect::<Vec<_>>().join("\n"), @r#"
    tool="browser_type" slot="traced" outcome="ok"
    tool="browser_resize" slot="traced" outcome="refused"
    tool="panic" slot="traced" outcome="error"
    tool="wait" slot="traced" outcome="cancelled"
    "#);
}

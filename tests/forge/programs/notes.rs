//! The example of the first release, unchanged. Programs were written after it, so it has to keep compiling.
//!
//! New programs should follow `examples/team-notes`.

use std::{collections::HashMap, sync::Arc};

use browser_fleet::{Fleet, Settings};
use forge_mcp::{
    BrowserAnswer, BrowserCall, BrowserFacade, McpServerBuilder, Progress, Role, SessionSlot, Tool, ToolCall, ToolSpec,
    async_trait,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

/// Each slot's notes, by its name.
type Notepads = Arc<Mutex<HashMap<String, Vec<String>>>>;

struct AddNote(Notepads);

#[derive(Deserialize, JsonSchema)]
struct Note {
    /// What to remember.
    text: String,
}

#[async_trait]
impl Tool for AddNote {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new::<Note>("notes_add", "Add a note", "Write something down for later.")
    }

    async fn call(&self, call: ToolCall) -> BrowserAnswer {
        match call.parse() {
            Ok(Note { text }) => {
                self.0.lock().entry(call.slot.name).or_default().push(text);
                BrowserAnswer::text("Noted.")
            }
            Err(refusal) => refusal,
        }
    }
}

struct ListNotes(Notepads);

#[derive(JsonSchema)]
struct Nothing {}

#[async_trait]
impl Tool for ListNotes {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new::<Nothing>("notes_list", "List notes", "Read what you have written down.").read_only()
    }

    async fn call(&self, call: ToolCall) -> BrowserAnswer {
        BrowserAnswer::text(self.0.lock().get(&call.slot.name).map_or("No notes yet.".into(), |notes| notes.join("\n")))
    }
}

struct OwnFleet(Fleet, Arc<Settings>);

#[async_trait]
impl BrowserFacade for OwnFleet {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        self.0.call(self.1.clone(), call, progress).await
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let fleet = Fleet::open(scratch.path().join("sessions"), scratch.path().join("hosts"));
    let settings = Settings {
        workspace: std::env::current_dir()?,
        profile_root: scratch.path().join("profiles"),
        environment: [("PATH".to_owned(), std::env::var("PATH")?)].into(),
        ..Settings::default()
    };
    let notepads = Notepads::default();
    let server = McpServerBuilder::new()
        .facade(Arc::new(OwnFleet(fleet.clone(), Arc::new(settings))))
        .tool(AddNote(notepads.clone()))
        .tool(ListNotes(notepads))
        .build()?;
    server.serve_stdio(SessionSlot::generated("example", Role::Worker)).await?;
    fleet.stop().await;
    Ok(())
}

//! A server with the `browser` and `sessions` families, and a family of its own: a notepad for each agent.

use std::{collections::HashMap, sync::Arc};

use forge_browser::Browsers;
use forge_mcp::{
    BrowserAnswer, BuildError, Family, McpServer, McpServerBuilder, Tool, ToolCall, ToolFamily, ToolSpec, async_trait,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

/// Builds the server.
pub fn server(browsers: &Browsers) -> Result<McpServer, BuildError> {
    McpServerBuilder::empty().attach(browsers).attach(Family::Sessions).attach(Notes).build()
}

/// The `notes` family. It knows nothing of browsers.
pub struct Notes;

impl ToolFamily for Notes {
    fn attach(self, builder: McpServerBuilder) -> McpServerBuilder {
        let notepads = Notepads::default();
        builder.tool(AddNote(notepads.clone())).tool(ListNotes(notepads))
    }
}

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

//! The catalogue of the tools that work on a session's pages. It is internal to forge-mcp.
//!
//! A tool is one definition in `definitions.rs` and a handler in the fleet. The definition gives the type of its arguments,
//! their roles, its schema and its properties. All other code asks the catalogue, and does not go by names.

mod definitions;
mod roles;

use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::{definitions::*, roles::*};
use crate::Arguments;

/// The tool that hands a tab to a person. It holds a session beside its queue, and so is not in the catalogue.
pub const HAND_OFF: &str = "browser_hand_off";

/// Gives the schema of a type of arguments.
pub type Describe = fn(&mut SchemaGenerator) -> Schema;

/// A tool's definition.
#[derive(Clone, Copy)]
pub struct Tool {
    pub id: ToolId,
    pub name: &'static str,
    pub roles: Roles,
    pub listing: Listing,
    /// For a tool that only the fleet calls, the listed tool that a script's caller needs for it.
    pub part_of: Option<ToolId>,
    /// The description under `--lean`, which also explains the arguments. Without one, the tool is listed as it is.
    pub brief: Option<&'static str>,
    /// The names of the arguments that `--lean` adds to upstream's, and the schema that has them.
    pub lean_arguments: Option<(&'static [&'static str], Describe)>,
    pub effect: Effect,
    /// True if the tool changes nothing on a site, and so may run once more after a crash.
    pub is_repeatable: bool,
    /// True if the tool needs the grant to run Playwright code.
    pub runs_code: bool,
    /// True if the tool can run the caller's code or give out cookies or storage, which the `code` policy governs.
    pub needs_code: bool,
    /// True if the tool closes the current tab, and with the last tab the session.
    pub closes_tab: bool,
    /// True if the tool opens a hand-off on the native engine. Its handler then runs on the person's answer.
    pub asks_person: bool,
    /// True if the tool answers a dialog or a file chooser.
    pub answers_modal: bool,
    /// True if the tool changes a session in a way that outlasts the session's pages and storage.
    pub is_lasting: bool,
    /// True if the tool's result is what it has read of the page, so that a batch that ends in it needs no view.
    pub reads_page: bool,
    /// True if upstream's tool opens the first tab. Until one has, there is no tab to select, close or wait on.
    pub opens_first_tab: fn(&Arguments) -> bool,
    /// The words that a video shows for a call.
    pub caption: fn(&Arguments) -> Option<String>,
    /// The verb for a call in the activity record, and its past tense.
    pub verb: Option<(&'static str, &'static str)>,
    /// What a call is in a flow. A call that only looks is no step.
    pub step_kind: fn(&Arguments) -> Option<StepKind>,
}

/// Where a tool's entry in `tools/list` comes from.
#[derive(Clone, Copy)]
pub enum Listing {
    /// The schema is upstream's, as captured in `specs/`.
    Captured,
    /// The schema follows from the types of the arguments.
    Own { group: Group, description: &'static str, schema: Describe },
    /// The tool has no schema, since only the fleet calls it.
    Unlisted,
}

/// The setting that lists one of our own tools.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Group {
    /// `--lean`.
    Lean,
    /// `--families debug`. These tools need the native engine.
    Debug,
    /// A store of secrets.
    Secrets,
}

/// What a call does to the current tab.
#[derive(Clone, Copy, Debug, Eq, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Nothing that a site would take for a request of the user's.
    Looks,
    /// The tool may change the login, but sends nothing that the page holds.
    Stores,
    /// The tool loads another page.
    Leaves,
    /// The tool may send what the page holds.
    Acts,
    /// The tool acts, and may leave input in the page that a reload would lose.
    Inputs,
}

impl Effect {
    /// True if the tool acts on the page or leaves it.
    pub fn touches_page(self) -> bool {
        !matches!(self, Self::Looks | Self::Stores)
    }
}

/// What a call is as a step of a flow.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum StepKind {
    /// The step is replayed for its effect.
    Does,
    /// The step's value is an output of the flow.
    Reads,
    /// The step is retried until it succeeds.
    Checks,
}

impl ToolId {
    /// The tool's definition.
    pub fn tool(self) -> &'static Tool {
        &TOOLS[self as usize]
    }
}

impl Tool {
    /// The definition of the tool with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    /// True if this setting lists the tool.
    pub fn is_in(&self, wanted: Group) -> bool {
        matches!(self.listing, Listing::Own { group, .. } if group == wanted)
    }

    /// True if the tool may send what the page holds.
    pub fn may_send(&self) -> bool {
        matches!(self.effect, Effect::Acts | Effect::Inputs)
    }

    /// True if the tool goes to another page, whatever the tab shows.
    pub fn navigates(&self) -> bool {
        self.effect == Effect::Leaves
    }

    /// True if the tool leaves the tabs as they are.
    pub fn only_looks(&self) -> bool {
        self.effect == Effect::Looks && !self.closes_tab
    }

    /// True if the tool leaves both the tabs and the workspace as they are.
    pub fn is_read_only(&self) -> bool {
        self.only_looks() && !self.roles.has(Role::File) && !self.roles.has(Role::Calls)
    }

    /// True if a flow may call the tool.
    pub fn is_step(&self) -> bool {
        !self.asks_person && !self.roles.has(Role::Calls)
    }

    /// True if a batch or a script may call the tool.
    pub fn is_batchable(&self) -> bool {
        self.is_step() && !self.roles.has(Role::Script)
    }

    /// True if the requests that follow this call are its doing. Hovering and scrolling count, and reading does not.
    pub fn causes_requests(&self, arguments: &Arguments) -> bool {
        !self.only_looks() || (self.caption)(arguments).is_some()
    }

    /// The URL that this call opens.
    pub fn url_to_open<'a>(&self, arguments: &'a Arguments) -> Option<&'a str> {
        self.roles.text(Role::Url, arguments).filter(|_| !self.only_looks())
    }
}

/// The properties that a definition can list.
impl Tool {
    const fn new(id: ToolId, name: &'static str) -> Self {
        Self {
            id,
            name,
            roles: Roles(&[]),
            listing: Listing::Captured,
            part_of: None,
            brief: None,
            lean_arguments: None,
            effect: Effect::Looks,
            is_repeatable: false,
            runs_code: false,
            needs_code: false,
            closes_tab: false,
            asks_person: false,
            answers_modal: false,
            is_lasting: false,
            reads_page: false,
            opens_first_tab: |_| true,
            caption: |_| None,
            verb: None,
            step_kind: |_| None,
        }
    }

    const fn taking(self, roles: Roles) -> Self {
        Self { roles, ..self }
    }

    const fn listed<A: JsonSchema>(self, group: Group, description: &'static str) -> Self {
        Self { listing: Listing::Own { group, description, schema: A::json_schema }, ..self }
    }

    const fn briefly(self, description: &'static str) -> Self {
        Self { brief: Some(description), ..self }
    }

    const fn adding(self, names: &'static [&'static str], schema: Describe) -> Self {
        Self { lean_arguments: Some((names, schema)), ..self }
    }

    const fn unlisted(self) -> Self {
        Self { listing: Listing::Unlisted, ..self }
    }

    const fn part_of(self, whole: ToolId) -> Self {
        Self { part_of: Some(whole), ..self.unlisted() }
    }

    const fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self.replayed() }
    }

    const fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    const fn running_code(self) -> Self {
        Self { runs_code: true, ..self.needing_code() }
    }

    const fn needing_code(self) -> Self {
        Self { needs_code: true, ..self }
    }

    const fn closing_tab(self) -> Self {
        Self { closes_tab: true, ..self }
    }

    const fn asking_person(self) -> Self {
        Self { asks_person: true, ..self }
    }

    const fn answering_modal(self) -> Self {
        Self { answers_modal: true, ..self }
    }

    const fn reading_page(self) -> Self {
        Self { reads_page: true, ..self }
    }

    const fn lasting(self) -> Self {
        Self { is_lasting: true, ..self.replayed() }
    }

    const fn opening_first_tab_if(self, opens_first_tab: fn(&Arguments) -> bool) -> Self {
        Self { opens_first_tab, ..self }
    }

    const fn captioned(self, caption: fn(&Arguments) -> Option<String>) -> Self {
        Self { caption, ..self }
    }

    const fn told(self, to_do: &'static str, did: &'static str) -> Self {
        Self { verb: Some((to_do, did)), ..self }
    }

    const fn in_flows(self, step_kind: fn(&Arguments) -> Option<StepKind>) -> Self {
        Self { step_kind, ..self }
    }

    const fn replayed(self) -> Self {
        self.in_flows(|_| Some(StepKind::Does))
    }

    const fn checking(self) -> Self {
        self.in_flows(|_| Some(StepKind::Checks))
    }
}

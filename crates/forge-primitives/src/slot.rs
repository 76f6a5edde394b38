//! Who calls.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::random_id;

/// What a caller may do to the work of others.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// May end hosts, and close any session of its project.
    Lead,
    /// May close only what it created.
    #[default]
    Worker,
}

/// A role other than `lead` or `worker`.
#[derive(Debug, thiserror::Error)]
#[error("a role is \"lead\" or \"worker\", not {0:?}")]
pub struct InvalidRole(String);

impl FromStr for Role {
    type Err = InvalidRole;

    fn from_str(text: &str) -> Result<Self, InvalidRole> {
        match text.trim() {
            "lead" => Ok(Self::Lead),
            "worker" => Ok(Self::Worker),
            other => Err(InvalidRole(other.to_owned())),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Lead => "lead",
            Self::Worker => "worker",
        })
    }
}

/// What a caller may do to the machine. A local process has it all; a token has what it was created with.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Grants {
    /// Run Playwright code in Node.
    pub run_code: bool,
    /// Name a browser executable in a tool's arguments.
    pub name_executable: bool,
    /// Reach files outside the workspace, where the server's options allow that.
    pub outside_files: bool,
    /// Use the machine's profiles and attached browsers, and not only its project's profiles and states.
    #[serde(default)]
    pub all_profiles: bool,
    /// Type and list every stored secret, and not only those in [`SessionSlot::secrets`].
    #[serde(default)]
    pub all_secrets: bool,
}

impl Grants {
    /// The grants of a caller that runs as the user.
    pub const ALL: Self =
        Self { run_code: true, name_executable: true, outside_files: true, all_profiles: true, all_secrets: true };
}

/// The identity of a caller. It comes from flags or a token, never from tool arguments.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SessionSlot {
    /// The scope in which session names resolve.
    pub project: String,
    /// Unique within the project.
    pub name: String,
    /// Lead or worker.
    pub role: Role,
    /// Whether nobody can rejoin this slot, so that its default session ends with its caller.
    pub generated: bool,
    /// What the caller may do to the machine.
    pub grants: Grants,
    /// The names of the stored secrets that the caller may use without [`Grants::all_secrets`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// Whether the caller cannot read the server's files, and so needs answers that stand alone.
    pub remote: bool,
    /// The policy of its token, as JSON. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Box<serde_json::Value>>,
}

impl SessionSlot {
    /// A slot that a later process can rejoin by its name.
    pub fn named(project: impl Into<String>, name: impl Into<String>, role: Role) -> Self {
        let project = project.into();
        Self {
            project,
            name: name.into(),
            role,
            generated: false,
            grants: Grants::ALL,
            secrets: Vec::new(),
            remote: false,
            policy: None,
        }
    }

    /// A slot with a fresh name.
    pub fn generated(project: impl Into<String>, role: Role) -> Self {
        Self { generated: true, ..Self::named(project, format!("agent-{}", &random_id()[..10]), role) }
    }

    /// Whether the caller may type and list the stored secret with this name.
    pub fn may_use_secret(&self, name: &str) -> bool {
        self.grants.all_secrets || self.secrets.iter().any(|granted| granted == name)
    }

    /// The refusal for a worker that asked to do `what`, or `None` for a lead.
    pub fn refuse_unless_lead(&self, what: &str) -> Option<String> {
        (self.role != Role::Lead)
            .then(|| format!("Only a lead may {what}, and \"{}\" is a worker. Ask your lead to do it.", self.name))
    }
}

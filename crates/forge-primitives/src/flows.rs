//! Arguments of the `flows` family. Field docs are what agents read in the schemas. All of it is internal to forge-mcp.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Arguments, NoArguments, SessionName, sessions::arguments};

/// One request per tool.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant is the tool of the same name")]
pub enum FlowRequest {
    Steps(NoArguments),
    Save(SaveFlow),
    Run(Box<RunFlow>),
    List(NoArguments),
}

arguments! {
    /// What becomes a flow.
    SaveFlow {
        /// The flow's name. One of that name is replaced.
        pub name: SessionName,
        /// Numbers from flow_steps. Defaults to all from the last browser_navigate on.
        pub steps: Option<Vec<usize>>,
        /// Maps a name to the value that was used, which becomes a placeholder wherever it stands.
        pub parameters: Option<Arguments>,
    }

    /// A flow, and what it runs with.
    RunFlow {
        /// The flow's name.
        pub name: SessionName,
        /// A value for each parameter. With rows, those that all rows share.
        pub parameters: Option<Arguments>,
        /// The step to start with, after you have done one that stopped.
        pub from: Option<usize>,
        /// Run once for each of these sets of parameters, in signed-in forks of the session.
        pub rows: Option<Vec<Arguments>>,
        /// The same from a CSV, JSON or JSON Lines file. Running it again skips the rows that have written.
        pub rows_file: Option<String>,
        /// How many rows run at once. Defaults to 4.
        pub parallel: Option<usize>,
        /// Set the journal of rowsFile aside, and run every row again, even those that have written.
        pub fresh: Option<bool>,
        /// Where to write the results, as .jsonl or .csv.
        pub results_file: Option<String>,
        /// Where to write a JUnit report.
        pub junit_file: Option<String>,
        /// The tools that the caller may use, with the names of their arguments. The server fills it in.
        #[serde(default)]
        #[schemars(skip)]
        pub callable: BTreeMap<String, Vec<String>>,
    }
}

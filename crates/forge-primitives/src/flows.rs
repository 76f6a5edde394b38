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
        /// Maps a name to the value that was used, which becomes a placeholder wherever it stands. {value, steps} limits it to those steps.
        pub parameters: Option<Arguments>,
        /// Whether a done row is never repeated. Defaults to true, unless the flow only reads.
        pub once: Option<bool>,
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
        /// The same from a CSV, XLSX, ODS, JSON or JSON Lines file. A later run skips the rows that are done or have written.
        pub rows_file: Option<String>,
        /// How many rows run at once. Defaults to 4.
        pub parallel: Option<usize>,
        /// Run every row again, even those that have written.
        pub fresh: Option<bool>,
        /// Keep to the journal, although the flow now makes other writes.
        pub resume: Option<bool>,
        /// Run each row up to its first write, and send none.
        pub dry_run: Option<bool>,
        /// Rows to run again whatever the journal says, counted from 1.
        pub retry: Option<Vec<usize>>,
        /// Rows that a person has settled, counted from 1.
        pub mark_done: Option<Vec<usize>>,
        /// The column that identifies a row. Defaults to all of its cells.
        pub key: Option<String>,
        /// Replaces the origin that the flow was recorded on.
        pub base_url: Option<String>,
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

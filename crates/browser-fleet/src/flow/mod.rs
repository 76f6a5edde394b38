//! Flows as data: their file, the steps that a session has recorded, tables of rows, and what a run leaves behind.

mod address;
mod binding;
mod description;
mod entered;
mod export;
mod file;
mod folders;
mod hidden;
mod journal;
mod migration;
mod outcome;
mod parameters;
mod progress;
mod recorded;
mod report;
mod results;
mod script;
mod step;
mod table;
mod template;
#[cfg(test)]
mod tests;
mod variation;
mod writes;

pub use self::export::export_flow;
pub(crate) use self::{
    address::{fits_words, origin_of, rebased, without_numbers},
    binding::{flow_from, opens_by_value},
    description::ElementDescription,
    entered::{EnteredValues, Given, Input, inputs_of, quoted},
    file::{Flow, flow_names},
    folders::{DRY_RESULTS, EVIDENCE, RESULTS, lock_folder, prune_runs, runs_folder},
    hidden::{Hidden, hide_credentials},
    journal::{Directions, Journal, RowSource},
    outcome::{ExpectedOutcome, ExpectedWrite, Necessity},
    parameters::Values,
    progress::{RunProgress, Runs},
    recorded::{Recorded, Span, StepLog},
    report::{RowReport, RowStatus},
    results::{ResultRow, Results, check_results_name, other_columns, write_records},
    script::ScriptCall,
    step::Step,
    table::{Grid, Table, grid_of_csv, grids_of_ods, grids_of_xlsx},
};

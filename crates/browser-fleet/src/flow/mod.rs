//! Flows as data: their file, the steps that a session has recorded, tables of rows, and what a run leaves behind.

mod address;
mod export;
mod file;
mod journal;
mod parameters;
mod portrait;
mod progress;
mod recorded;
mod report;
mod results;
mod step;
mod table;
mod template;

pub use self::export::export_flow;
pub(crate) use self::{
    address::{address_pattern, fits, fits_address, is_same_site},
    file::{Flow, flow_names, runs_folder},
    journal::Journal,
    parameters::{Values, flow_from},
    portrait::Portrait,
    progress::{RunProgress, Runs},
    recorded::{Recorded, StepLog},
    report::{RowReport, RowStatus},
    results::Results,
    step::{HAND_OFF, Sequel, Step, elements_in, typed_in},
    table::Table,
};

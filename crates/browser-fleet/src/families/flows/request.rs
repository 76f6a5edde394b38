//! What `flow_run` checks before any step runs.

use std::path::{Path, PathBuf};

use forge_primitives::{Arguments, RunFlow, random_id};
use sha2::{Digest, Sha256};
use url::Url;

use super::plan::Plan;
use crate::{
    Error,
    caller::Caller,
    error::Result,
    families::hand_off::Patience,
    flow::{Directions, RowSource, Table, Values, check_results_name, origin_of},
};

const MAX_PARALLEL: usize = 64;
const MAX_BASE_URL_BYTES: usize = 2000;

/// A run that has passed every check.
pub(super) struct Run {
    pub plan: Plan,
    /// The values that the call gives.
    pub shared: Values,
    pub table: Option<Table>,
    pub directions: Directions,
    /// The name of its folder. That of a run over a file is the same each time.
    pub folder_name: String,
    pub results_file: Option<PathBuf>,
    pub junit_file: Option<PathBuf>,
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl Run {
    /// This blocks.
    pub fn prepare(mut request: RunFlow, caller: &Caller, patience: Patience) -> Result<Self> {
        let mut plan = Plan::new(request.name.clone(), std::mem::take(&mut request.callable), caller, patience)?;
        plan.origin = given(&request.base_url).map(|url| origin_of_base_url(url, &plan)).transpose()?;
        if request.dry_run == Some(true) {
            plan.make_dry();
        }
        let shared = plan.flow.given_values(&request.parameters.take().unwrap_or_default())?;
        let resolve = |name: &Option<String>| given(name).map(|it| caller.files.resolve(it)).transpose();
        let rows_file = resolve(&request.rows_file)?;
        let results_file = resolve(&request.results_file)?.map(check_results_name).transpose()?;
        let junit_file = resolve(&request.junit_file)?;
        let named = [&rows_file, &results_file, &junit_file].into_iter().flatten();
        let named = Vec::from_iter(named.map(|it| it.canonicalize().unwrap_or(it.clone())));
        if (1..named.len()).any(|at| named[..at].contains(&named[at])) {
            return Err(Error::refused("The rows, the results and the JUnit report each need a file of their own."));
        }
        check_numbers(&request, plan.flow.steps.len())?;
        let (table, folder_name) = read_rows(&request, rows_file, &plan, &shared)?;
        let mut run =
            Self { plan, shared, table, directions: Directions::default(), folder_name, results_file, junit_file };
        for index in 0..run.table.as_ref().map_or(0, Table::len) {
            let refusal = |fault| Error::Refused(format!("No row was run. With row {}, {fault}.", index + 1));
            run.plan.steps(&run.values(index)).map_err(refusal)?;
        }
        run.directions = run.directions_of(&request)?;
        Ok(run)
    }

    /// The value of each parameter in a row.
    pub fn values(&self, row: usize) -> Values {
        self.table.as_ref().map_or_else(|| self.shared.clone(), |table| table.values(row, &self.shared))
    }

    pub fn rows(&self) -> Option<RowSource<'_>> {
        Some(RowSource { table: self.table.as_ref()?, shared: &self.shared, sensitive: &self.plan.flow.sensitive })
    }

    fn directions_of(&self, request: &RunFlow) -> Result<Directions> {
        let count = self.table.as_ref().map_or(0, Table::len);
        let indexes = |name: &str, numbers: &Option<Vec<usize>>| {
            let index = |number: &usize| match count {
                0 => Err(Error::Argument(format!("{name}: it needs rows or rowsFile"))),
                _ if (1..=count).contains(number) => Ok(number - 1),
                _ => Err(Error::Argument(format!("{name}: there is no row {number}. They go from 1 to {count}."))),
            };
            let mut indexes = numbers.iter().flatten().map(index).collect::<Result<Vec<_>>>()?;
            indexes.sort_unstable();
            indexes.dedup();
            Ok::<_, Error>(indexes)
        };
        let key_column =
            |name| self.rows().ok_or(Error::Argument("key: it needs rows or rowsFile".into()))?.key_column(name);
        let recorded_origin = self.plan.recorded_origin();
        let directions = Directions {
            key: given(&request.key).map(key_column).transpose()?,
            origin: self.plan.origin.clone().filter(|origin| Some(origin) != recorded_origin.as_ref()),
            fresh: request.fresh == Some(true),
            resume: request.resume == Some(true),
            retry: indexes("retry", &request.retry)?,
            mark_done: indexes("markDone", &request.mark_done)?,
        };
        if let Some(row) = directions.mark_done.iter().find(|row| directions.retry.binary_search(row).is_ok()) {
            return Err(Error::Refused(format!("Row {} cannot be both retried and marked as done.", row + 1)));
        }
        if directions.fresh && directions.resume {
            return Err(Error::refused("Give fresh or resume, not both."));
        }
        if !directions.mark_done.is_empty() && !self.plan.keeps_journal() {
            return Err(Error::refused(
                "markDone needs the journal, which neither a dry run nor a flow that only reads keeps.",
            ));
        }
        Ok(directions)
    }
}

fn origin_of_base_url(given: &str, plan: &Plan) -> Result<String> {
    let refusal = |fault: &str| Error::Argument(format!("baseUrl: {fault}"));
    let origin = Some(given).filter(|it| it.len() <= MAX_BASE_URL_BYTES).and_then(origin_of);
    let origin = origin.ok_or_else(|| refusal("it is no http or https URL, such as https://staging.shop.example"))?;
    let rest = given.split_once("://").map_or(given, |(_, rest)| rest).trim_end_matches('/');
    if rest.contains(['/', '?', '#', '@']) || Url::parse(&origin).is_err() {
        return Err(refusal(&format!("it replaces only the origin, so give {origin} with nothing else")));
    }
    if !plan.flow.steps.iter().any(|step| step.url().is_some()) {
        return Err(refusal("the flow opens no address whose origin could be replaced"));
    }
    Ok(origin)
}

/// The table, if the run has one, and the name of the run's folder.
fn read_rows(
    request: &RunFlow,
    file: Option<PathBuf>,
    plan: &Plan,
    shared: &Values,
) -> Result<(Option<Table>, String)> {
    let lacking = plan.flow.lacking(shared);
    let inline = |rows: &[Arguments], lacking| {
        let name = format!("{}-{:.6}", jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S"), random_id());
        Ok((Some(Table::inline(rows, lacking, shared)?), name))
    };
    match (&request.rows, file) {
        (Some(_), Some(_)) => Err(Error::refused("Give rows or rowsFile, not both.")),
        (Some(rows), None) => inline(rows, lacking),
        (None, Some(file)) => Ok((Some(Table::read(&file, lacking, shared)?), folder_name_of(&file, &plan.caller))),
        (None, None) if !lacking.is_empty() => {
            Err(Error::Refused(format!("The flow was not run. It needs a value for: {}.", lacking.join(", "))))
        }
        // Only a fork can be kept from writing.
        (None, None) if plan.is_dry => inline(&[Arguments::new()], lacking),
        (None, None) => Ok((None, "last".to_owned())),
    }
}

fn check_numbers(request: &RunFlow, steps: usize) -> Result<()> {
    let has_rows = request.rows.is_some() || given(&request.rows_file).is_some() || request.dry_run == Some(true);
    match (request.from, request.parallel) {
        (Some(2..), _) if has_rows => {
            Err(Error::refused("Rows and dry runs start at the first step. from is for a run in your own session."))
        }
        // One past the last is where an agent stands who has done the last step itself.
        (Some(from), _) if !(1..=steps + 1).contains(&from) => {
            Err(Error::Argument(format!("from: the flow has the steps 1 to {steps}")))
        }
        (_, Some(count)) if !(1..=MAX_PARALLEL).contains(&count) => {
            Err(Error::Argument(format!("parallel: it is from 1 to {MAX_PARALLEL}")))
        }
        _ => Ok(()),
    }
}

/// Names the run's folder after the file's path within the workspace, so that the workspace may be moved.
fn folder_name_of(file: &Path, caller: &Caller) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let file = real(file);
    let place = file.strip_prefix(real(&caller.files.workspace)).unwrap_or(&file);
    let digest = hex::encode(Sha256::digest(place.to_string_lossy().replace('\\', "/")));
    format!("{:.40}-{digest:.8}", file.file_stem().unwrap_or_default().to_string_lossy())
}

//! `flow_run`: what it checks first, the files that it leaves, and its answer.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use forge_primitives::{BrowserAnswer, BrowserPart, RunFlow, random_id};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::{
    evidence,
    plan::Plan,
    player::Player,
    rows::{Ending, Rows},
};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title},
    caller::Caller,
    desks::{Desks, Place},
    error::Result,
    families::{browser::BrowserFamily, hand_off::Patience},
    flow::{Journal, Results, RowReport, RowStatus, Table, Values, runs_folder},
    session::{Gist, Session},
};

const USUAL_PARALLEL: usize = 4;
const MAX_PARALLEL: usize = 64;
/// The rest of a run's rows are in its results.
const MAX_LISTED_ROWS: usize = 1000;
const MAX_LISTED_BYTES: usize = 8 << 20;
/// A run that was cancelled may still be finishing its last rows.
const JOURNAL_WAIT: Duration = Duration::from_secs(15);

/// A run that has passed every check.
struct Run {
    plan: Plan,
    /// The values that the call gives.
    shared: Values,
    table: Option<Table>,
    /// The name of its folder. That of a run over a file is the same each time.
    folder_name: String,
    results_file: Option<PathBuf>,
    junit_file: Option<PathBuf>,
}

pub(super) async fn run(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    request: RunFlow,
    patience: Patience,
) -> Result<BrowserAnswer> {
    let caller = browser.caller;
    let RunFlow { from, parallel, fresh, .. } = request;
    let mut planner = caller.clone();
    planner.policies = session.policies(caller);
    let run = Arc::new(planner.off_thread(move |caller| prepare(request, caller, patience)).await?);
    let mut summary = Value::Null;
    let running = async {
        let (json, answer) = match &run.table {
            Some(table) => run_rows(browser, session, &run, table, parallel, fresh == Some(true)).await?,
            None => run_once(browser, session, &run, from.unwrap_or(1) - 1).await?,
        };
        summary = json;
        Ok(answer)
    };
    let answer = session.history.track("flow_run", Gist::default(), caller, running).await?;
    let has_more = !answer.sections.is_empty();
    let mut answer = answer.finish(caller).await;
    answer.parts.retain(|_| has_more);
    answer.parts.insert(0, BrowserPart::Text(summary.to_string()));
    Ok(answer)
}

fn prepare(mut request: RunFlow, caller: &Caller, patience: Patience) -> Result<Run> {
    let plan = Plan::new(request.name.clone(), std::mem::take(&mut request.callable), caller, patience)?;
    let shared = plan.flow.given_values(&request.parameters.take().unwrap_or_default())?;
    let lacking = plan.flow.lacking(&shared);
    let resolve = |name: &Option<String>| {
        name.as_ref().filter(|it| !it.is_empty()).map(|it| caller.files.resolve(it)).transpose()
    };
    let rows_file = resolve(&request.rows_file)?;
    let results_file = resolve(&request.results_file)?.map(Results::check_name).transpose()?;
    let junit_file = resolve(&request.junit_file)?;
    let named = Vec::from_iter(
        [&rows_file, &results_file, &junit_file]
            .into_iter()
            .flatten()
            .map(|it| it.canonicalize().unwrap_or(it.clone())),
    );
    if (1..named.len()).any(|at| named[..at].contains(&named[at])) {
        return Err(Error::refused("The rows, the results and the JUnit report each need a file of their own."));
    }
    check_numbers(&request, plan.flow.steps.len())?;
    let (table, folder_name) = match (request.rows, rows_file) {
        (Some(_), Some(_)) => return Err(Error::refused("Give rows or rowsFile, not both.")),
        (Some(rows), None) => {
            let name = format!("{}-{:.6}", jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S"), random_id());
            (Some(Table::inline(&rows, lacking, &shared)?), name)
        }
        (None, Some(file)) => (Some(Table::read(&file, lacking, &shared)?), folder_name_of(&file, caller)),
        (None, None) if lacking.is_empty() => (None, "last".to_owned()),
        (None, None) => {
            return Err(Error::Refused(format!("The flow was not run. It needs a value for: {}.", lacking.join(", "))));
        }
    };
    for (index, table) in table.iter().flat_map(|table| (0..table.len()).map(move |index| (index, table))) {
        let refusal = |fault| Error::Refused(format!("No row was run. With row {}, {fault}.", index + 1));
        plan.steps(&table.values(index, &shared)).map_err(refusal)?;
    }
    Ok(Run { plan, shared, table, folder_name, results_file, junit_file })
}

fn check_numbers(request: &RunFlow, steps: usize) -> Result<()> {
    let has_rows = request.rows.is_some() || request.rows_file.as_ref().is_some_and(|it| !it.is_empty());
    match (request.from, request.parallel) {
        (Some(2..), _) if has_rows => {
            Err(Error::refused("Rows start at the first step. from is for a run in your own session."))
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

/// It goes by the file's place in the workspace, so that the workspace may be moved.
fn folder_name_of(file: &Path, caller: &Caller) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let file = real(file);
    let place = file.strip_prefix(real(&caller.files.workspace)).unwrap_or(&file);
    let digest = hex::encode(Sha256::digest(place.to_string_lossy().replace('\\', "/")));
    format!("{:.40}-{digest:.8}", file.file_stem().unwrap_or_default().to_string_lossy())
}

impl Run {
    async fn folder(self: &Arc<Self>) -> Result<PathBuf> {
        let run = self.clone();
        self.plan.caller.off_thread(move |caller| runs_folder(&caller.files, &run.plan.name, &run.folder_name)).await
    }

    /// Writes the files that were asked for, and `own` besides. Gives the first block of the answer.
    fn summarise(
        &self,
        own: Option<PathBuf>,
        report: &dyn Fn(usize) -> Result<RowReport>,
    ) -> Result<(Value, Vec<String>)> {
        let caller = &self.plan.caller;
        let count = self.table.as_ref().map_or(1, Table::len);
        let row = |index| {
            let values =
                self.table.as_ref().map_or_else(|| self.shared.clone(), |table| table.values(index, &self.shared));
            Ok((values.into_iter().map(|(name, value)| (name, caller.redact(value))).collect(), report(index)?))
        };
        let results = Results { flow: self.plan.name.as_str(), count, outputs: self.plan.output_count(), row: &row };
        let written = own.iter().chain(&self.results_file).map(|file| results.write(file));
        let written = written.chain(self.junit_file.iter().map(|file| results.write_junit(file)));
        // The rows have run, and must not look as if they had failed.
        let notes = written.filter_map(Result::err).map(|error| error.to_string()).collect();

        let mut counts = BTreeMap::<RowStatus, usize>::new();
        let mut rows = Vec::new();
        let mut bytes = 0;
        let mut first_fault = None;
        for index in 0..count {
            let report = report(index)?;
            *counts.entry(report.status).or_default() += 1;
            if matches!(report.status, RowStatus::Stopped | RowStatus::Unknown) {
                first_fault.get_or_insert(index + 1);
            }
            if rows.len() < MAX_LISTED_ROWS && bytes < MAX_LISTED_BYTES {
                let mut listed = json!(report);
                crate::json::remove(&mut listed, if report.status == RowStatus::Done { &["wrote"] } else { &[] });
                bytes += listed.to_string().len();
                rows.push(listed);
            }
        }
        let status = if counts.get(&RowStatus::Done) == Some(&count) { RowStatus::Done } else { RowStatus::Stopped };
        let mut summary = json!({ "status": status });
        if self.table.is_some() {
            summary["counts"] = json!(counts);
            summary["firstStoppedRow"] = json!(first_fault);
            summary["unlistedRows"] = json!(Some(count - rows.len()).filter(|rest| *rest > 0));
        }
        summary["resultsFile"] = json!(self.results_file.as_ref().or(own.as_ref()).map(|file| caller.files.show(file)));
        summary["rows"] = rows.into();
        Ok((crate::json::without_nulls(summary), notes))
    }
}

async fn run_once(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    run: &Arc<Run>,
    first: usize,
) -> Result<(Value, Answer)> {
    let players = BrowserFamily { caller: &run.plan.caller, ..browser };
    let mut played = Player::new(&run.plan, players, session, &run.shared, first)?.play().await?;
    let mut report = std::mem::take(&mut played.report);
    let mut answer = Answer::default();
    if let Some((step, reason)) = report.step.zip(report.reason.clone()) {
        let advice = format!("If that step is still to do, do it yourself. Then go on with from: {}.", step + 1);
        answer = Answer::error(Line::own(format!("The flow stopped at step {step}. {reason}\n{advice}")));
        if !played.was_interrupted && session.engine().is_some() && !session.attendance.is_held() {
            let onlooker = Caller { records_steps: false, ..browser.caller.clone() };
            let onlookers = BrowserFamily { caller: &onlooker, ..browser };
            if let Ok(folder) = run.folder().await {
                report.files.extend(evidence::keep(onlookers, session, &folder, "").await);
            }
            answer.append(without_error(onlookers.snapshot(session).await.unwrap_or_default()));
        }
    }
    let summarised = run.clone();
    let (summary, notes) =
        browser.caller.off_thread(move |_| summarised.summarise(None, &|_| Ok(report.clone()))).await?;
    notes.into_iter().for_each(|note| session.note(note));
    Ok((summary, browser.conclude(session, Ok(answer))))
}

/// A page behind a dialog is shown as that dialog.
fn without_error(mut page: Answer) -> Answer {
    page.sections.retain(|section| section.title != Title::Error);
    page
}

async fn run_rows(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    run: &Arc<Run>,
    table: &Table,
    parallel: Option<usize>,
    fresh: bool,
) -> Result<(Value, Answer)> {
    let caller = browser.caller;
    let folder = run.folder().await?;
    let journal = Arc::new(Mutex::new(open_journal(run, &folder, fresh).await?));
    let desks = Desks::count(caller, Place::Local).saturating_add(Desks::count(caller, Place::Remote));
    let parallel = parallel
        .unwrap_or(USUAL_PARALLEL)
        .min(desks)
        .min(caller.settings.project.desks.unwrap_or(desks))
        .clamp(1, table.len());
    let rows = Rows { plan: &run.plan, table, shared: &run.shared, journal: &journal, folder: &folder };
    let Ending { first_stop, abandonment } = rows.run(browser, session, parallel).await?;

    let summarised = run.clone();
    let summarising = caller.off_thread(move |_| {
        let journal = journal.lock();
        let (summary, notes) = summarised.summarise(Some(folder.join("results.jsonl")), &|row| journal.report(row))?;
        let first = summary["firstStoppedRow"].as_u64().map(|number| number as usize - 1);
        Ok((first.map(|row| journal.report(row).map(|report| (row, report))).transpose()?, summary, notes))
    });
    let (first_fault, summary, notes) = summarising.await?;
    let mut lines = Vec::new();
    if let Some((row, RowReport { status, step, reason, .. })) = &first_fault {
        let step = step.map(|step| format!(" at step {step}")).unwrap_or_default();
        lines.push(Line::own(format!(
            "Row {} is {}{step}. {}",
            row + 1,
            status.name(),
            reason.as_deref().unwrap_or_default()
        )));
    }
    lines.extend(abandonment.map(|cause| Line::labelled("The remaining rows were not started. ", cause)));
    let mut answer = Answer { is_error: summary["status"] != "done", ..Answer::default() };
    answer.sections.extend((!lines.is_empty()).then(|| Section::new(Title::Error, lines)));
    if let Some((row, page)) = first_stop {
        answer.append(without_error(page));
        answer.add_notes(vec![format!(
            "This is the page of row {}, whose session has ended. Its refs name nothing in yours.",
            row + 1
        )]);
    }
    answer.add_notes(notes);
    Ok((summary, answer))
}

async fn open_journal(run: &Arc<Run>, folder: &Path, fresh: bool) -> Result<Journal> {
    let deadline = Instant::now() + JOURNAL_WAIT;
    while Instant::now() < deadline {
        let opened = run.clone();
        let folder = folder.to_owned();
        let opening = run.plan.caller.off_thread(move |_| {
            let rows =
                opened.table.iter().flat_map(|table| (0..table.len()).map(|index| table.values(index, &opened.shared)));
            Journal::open(&folder, opened.plan.flow.parameters.keys().cloned().collect(), rows, fresh)
        });
        match opening.await? {
            Some(journal) => return Ok(journal),
            None => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
    Err(Error::refused("Another run of this flow over this file is under way. No row was run."))
}

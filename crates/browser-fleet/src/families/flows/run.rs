//! `flow_run`: runs a flow in the caller's session or over rows, and words the answer.

use std::{fs::File, path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::{BrowserAnswer, BrowserPart, RunFlow};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    evidence,
    fork::Seed,
    player::Player,
    request::Run,
    rows::{CALLED_OFF, Ending, Rows},
    summary::{Summary, summarise},
};
use crate::{
    Error,
    activity::{Entry, without_quotations},
    answer::{Answer, Line, Section, Title},
    caller::Caller,
    desks::{DeskLocation, Desks},
    error::Result,
    families::{browser::BrowserFamily, entries, hand_off::Patience},
    flow::{DRY_RESULTS, Journal, RESULTS, RowReport, Table, lock_folder, prune_runs, runs_folder},
    fs::off_thread,
    session::{Session, Turn},
};

const USUAL_PARALLEL: usize = 4;
/// A run that was cancelled may still be finishing its last rows.
const FOLDER_WAIT: Duration = Duration::from_secs(15);

pub(super) async fn run(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    request: RunFlow,
    patience: Patience,
) -> Result<BrowserAnswer> {
    let caller = browser.caller;
    // Taken first, so that calls which were sent before this one come before it, and later ones after it.
    let turn = browser.sessions.take_turn(session, caller).await?;
    let RunFlow { from, parallel, .. } = request;
    let mut planner = caller.clone();
    planner.policies = session.policies(caller);
    let run = Arc::new(planner.off_thread(move |caller| Run::prepare(request, caller, patience)).await?);
    let (summary, answer) = match &run.table {
        Some(table) => run_rows(browser, session, turn, &run, table, parallel).await?,
        None => run_once(browser, session, turn, &run, from.unwrap_or(1) - 1).await?,
    };
    let onlooker = run.plan.hiding(&run.shared, caller);
    let mut entry = entries::of_whole(Entry::FLOW_RUN, &answer, caller).on(run.plan.name.as_str());
    // A reason may quote a row's values, which this session has not seen typed.
    entry.reason = entry.reason.map(|reason| without_quotations(&reason, ""));
    session.trail(&onlooker).add(entry);
    let has_more = !answer.sections.is_empty();
    let mut answer = answer.finish(caller).await;
    answer.parts.retain(|_| has_more);
    answer.parts.insert(0, BrowserPart::Text(summary.to_string()));
    Ok(answer)
}

async fn folder_of(run: &Arc<Run>) -> Result<PathBuf> {
    let own = run.clone();
    run.plan.caller.off_thread(move |caller| runs_folder(&caller.files, &own.plan.name, &own.folder_name)).await
}

async fn run_once(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    turn: Turn<'_>,
    run: &Arc<Run>,
    first: usize,
) -> Result<(Value, Answer)> {
    let name = run.plan.name.as_str();
    let progress = session.runs.begin(name, &session.id, 1, browser.caller);
    let _end = scopeguard::guard((), |()| progress.lock().end());
    let player = Caller {
        cancelled: progress.lock().ending.clone(),
        part_of: Some(format!("the flow {name}").into()),
        ..run.plan.hiding(&run.shared, &run.plan.caller)
    };
    let players = BrowserFamily { caller: &player, ..browser };
    progress.lock().begin_row(0, &run.shared, &player);
    let mut played = Player::new(&run.plan, players, session, &run.shared, first)?.play(turn).await;
    let mut report = std::mem::take(&mut played.verdict.report);
    let is_called_off = progress.lock().is_called_off;
    report.reason = report.reason.map(|reason| if is_called_off { format!("{CALLED_OFF} {reason}") } else { reason });
    let mut picture = None;
    let mut answer = Answer::default();
    if let Some((step, reason)) = report.step.zip(report.reason.clone()) {
        let advice = format!("If that step is still to do, do it yourself. Then go on with from: {}.", step + 1);
        let advice = if is_called_off { "Ask them before you go on.".to_owned() } else { advice };
        answer = Answer::error(Line::own(format!("The flow stopped at step {step}. {reason}\n{advice}")));
        if !played.verdict.was_interrupted && session.engine().is_some() && !session.attendance.is_held() {
            let onlooker = Caller { records_steps: false, ..run.plan.hiding(&run.shared, browser.caller) };
            let onlookers = BrowserFamily { caller: &onlooker, ..browser };
            if let Ok(folder) = folder_of(run).await {
                report.files.extend(evidence::keep(onlookers, session, &folder, "").await);
                picture = evidence::picture_among(&report.files, &folder, "");
            }
            answer.append(without_error(onlookers.snapshot(session).await.unwrap_or_default()));
        }
    }
    progress.lock().end_row(0, &report, picture);
    // The report has told of them, and the next answer is about another action.
    session.retained.requests.take_new_writes();
    let summarised = run.clone();
    let Summary { json, notes, .. } = off_thread(move || summarise(&summarised, None, &|_| Ok(report.clone()))).await?;
    notes.into_iter().for_each(|note| session.note(note));
    Ok((json, browser.conclude(session, Ok(answer))))
}

/// A page behind a dialog is shown as that dialog.
fn without_error(mut page: Answer) -> Answer {
    page.sections.retain(|section| section.title != Title::Error);
    page
}

async fn run_rows(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    turn: Turn<'_>,
    run: &Arc<Run>,
    table: &Table,
    parallel: Option<usize>,
) -> Result<(Value, Answer)> {
    let caller = browser.caller;
    let seed = Seed::of(browser, session, &run.plan).await?;
    drop(turn);
    let folder = folder_of(run).await?;
    let _lock = lock(&folder).await?;
    let journal = Arc::new(Mutex::new(open_journal(run.clone(), folder.clone()).await?));
    let desks = Desks::count(caller, DeskLocation::Local).saturating_add(Desks::count(caller, DeskLocation::Remote));
    let parallel = parallel
        .unwrap_or(USUAL_PARALLEL)
        .min(desks)
        .min(caller.settings.project.desks.unwrap_or(desks))
        .clamp(1, table.len());
    let rows = Rows { run, count: table.len(), journal: &journal, folder: &folder };
    let ending = rows.run(browser, session, &seed, parallel).await;

    let run = run.clone();
    let summarising = off_thread(move || {
        let mut journal = journal.lock();
        journal.refresh()?;
        let own = folder.join(if run.plan.is_dry { DRY_RESULTS } else { RESULTS });
        let summary = summarise(&run, Some(own), &|row| journal.report(row));
        prune_runs(&folder);
        summary
    });
    let summary = summarising.await?;
    let answer = answer_to_rows(&summary, ending);
    Ok((summary.json, answer))
}

fn answer_to_rows(summary: &Summary, Ending { first_stop, abandonment }: Ending) -> Answer {
    let mut lines = Vec::new();
    if let Some((row, RowReport { status, step, reason, wrote, .. })) = &summary.first_fault {
        let step = step.map(|step| format!(" at step {step}")).unwrap_or_default();
        let reason = reason.as_deref().unwrap_or_default();
        lines.push(Line::own(format!("Row {} is {}{step}. {reason}", row + 1, status.name())));
        lines.extend(wrote.then(|| Line::own("It has written.")));
    }
    lines.extend(abandonment.map(|cause| Line::labelled("The remaining rows were not started. ", cause)));
    let mut answer = Answer { is_error: !summary.is_whole, ..Answer::default() };
    answer.sections.extend((!lines.is_empty()).then(|| Section::new(Title::Error, lines)));
    if let Some((row, page)) = first_stop {
        answer.append(without_error(page));
        answer.add_notes(vec![format!(
            "This is the page of row {}, whose session has ended. Its refs name nothing in yours.",
            row + 1
        )]);
    }
    if let Some((row, _)) = summary.first_fault.as_ref().filter(|(_, report)| report.wrote) {
        answer.add_notes(vec![format!("Row {} runs again only with retry. markDone settles it.", row + 1)]);
    }
    answer.add_notes(summary.notes.clone());
    answer
}

async fn lock(folder: &std::path::Path) -> Result<File> {
    let deadline = Instant::now() + FOLDER_WAIT;
    while Instant::now() < deadline {
        let folder = folder.to_owned();
        match off_thread(move || lock_folder(&folder)).await? {
            Some(lock) => return Ok(lock),
            None => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
    Err(Error::refused("Another run of this flow over this file is under way. No row was run."))
}

async fn open_journal(run: Arc<Run>, folder: PathBuf) -> Result<Journal> {
    off_thread(move || {
        let rows = run.rows().expect("a run over rows has a table");
        if run.plan.keeps_journal() {
            Journal::open(&folder, &rows, &run.plan.flow.signature(), &run.directions)
        } else {
            Journal::scratch(&folder, &rows)
        }
    })
    .await
}

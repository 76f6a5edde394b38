//! `flow`: runs, lists and exports the flows of the working folder.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use forge_primitives::{Arguments, Progress, Role, SessionName};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::{
    call::{self, ShellCall},
    say,
};
use crate::{cli::Invocation, home::Home};

#[derive(Subcommand)]
pub enum FlowCommand {
    /// Run a flow. It exits with 1 unless all is done
    Run(Box<RunOptions>),
    /// List the flows, with their parameters and steps
    List,
    /// Print a flow as a Playwright test
    Export { name: SessionName },
}

#[derive(Args)]
pub struct RunOptions {
    /// The flow, as `forge-mcp flow list` names it
    name: SessionName,
    /// Its parameters
    #[arg(value_name = "KEY=VALUE")]
    parameters: Vec<String>,
    /// Run once for each row of a CSV, XLSX, ODS, JSON or JSON Lines file
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// How many rows run at once [default: 4]
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    /// Write the results to a .jsonl, .json or .csv file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Use the login of this named session [default: the shell's own]
    #[arg(long)]
    session: Option<String>,
    /// The step to start with
    #[arg(long, value_name = "STEP", conflicts_with = "rows")]
    from: Option<usize>,
    /// Run every row again, even those that have written
    #[arg(long, requires = "rows")]
    fresh: bool,
    /// Keep to the journal, although the flow now makes other writes
    #[arg(long, requires = "rows", conflicts_with = "fresh")]
    resume: bool,
    /// Run each row up to its first write, and send none
    #[arg(long)]
    dry_run: bool,
    /// Run these rows again whatever the journal says, counted from 1
    #[arg(long, value_name = "ROWS", value_delimiter = ',', requires = "rows")]
    retry: Vec<usize>,
    /// Record that a person has settled these rows
    #[arg(long, value_name = "ROWS", value_delimiter = ',', requires = "rows")]
    mark_done: Vec<usize>,
    /// The column that identifies a row [default: all of its cells]
    #[arg(long, value_name = "COLUMN", requires = "rows")]
    key: Option<String>,
    /// Replace the origin that the flow was recorded on
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

pub async fn run(invocation: &Invocation, home: &Home, command: &FlowCommand) -> Result<ExitCode> {
    match command {
        FlowCommand::Run(options) => run_flow(invocation, home, options).await,
        FlowCommand::List => {
            call::run(invocation, home, invocation.settings(home)?, Role::Worker, "flow_list", Arguments::new()).await
        }
        FlowCommand::Export { name } => {
            say(browser_fleet::export_flow(&invocation.settings(home)?, name)?);
            Ok(ExitCode::SUCCESS)
        }
    }
}

async fn run_flow(invocation: &Invocation, home: &Home, options: &RunOptions) -> Result<ExitCode> {
    let mut parameters = Arguments::new();
    for word in &options.parameters {
        let (name, value) = word.split_once('=').with_context(|| format!("{word:?} is no KEY=VALUE"))?;
        ensure!(parameters.insert(name.to_owned(), value.into()).is_none(), "{name} is given twice");
    }
    let mut settings = invocation.settings(home)?;
    let files = [&options.rows, &options.out, &options.junit];
    settings.named_files = files.into_iter().flatten().map(|file| settings.workspace.join(file)).collect();
    let [rows, out, junit] = files.map(|file| file.as_ref().map(|file| file.to_string_lossy()));
    let arguments = json!({
        "name": options.name,
        "parameters": parameters,
        "rowsFile": rows,
        "resultsFile": out,
        "junitFile": junit,
        "parallel": options.parallel,
        "sessionId": options.session,
        "from": options.from,
        "fresh": options.fresh,
        "resume": options.resume,
        "dryRun": options.dry_run,
        "retry": options.retry,
        "markDone": options.mark_done,
        "key": options.key,
        "baseUrl": options.base_url,
    });
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {msg}, {eta} left")?);
    let shown = bar.clone();
    let progress = Progress::new(move |update| match update.count {
        Some((over, all)) => {
            shown.set_length(all as u64);
            shown.set_message(update.message);
            shown.set_position(over as u64);
        }
        None => shown.suspend(|| eprintln!("{}", update.message.replace(char::is_control, " "))),
    });
    let arguments = arguments.as_object().cloned().unwrap_or_default();
    let call = ShellCall { settings, role: Role::Worker, tool: "flow_run", arguments, progress };
    let print = |texts: Vec<String>| {
        bar.finish_and_clear();
        match texts.first().and_then(|first| serde_json::from_str(first).ok()) {
            Some(summary) => report(&summary, texts.get(1)),
            None => texts
                .iter()
                .for_each(|text| eprintln!("{}", text.replace(|it: char| it.is_control() && it != '\n', " "))),
        }
    };
    call.make(invocation, home, print).await
}

/// A line for each row that has something to say, and the counts. The page of a stop is in its files.
fn report(summary: &Value, rest: Option<&String>) {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let has_rows = summary["counts"].is_object();
    for (number, row) in (1..).zip(list(&summary["rows"])).filter(|(_, row)| row["status"] != "not-started") {
        let label = if has_rows { format!("row {number}: ") } else { String::new() };
        if let Some(reason) = row["reason"].as_str() {
            let step = row["step"].as_u64().map(|step| format!(" at step {step}")).unwrap_or_default();
            let when = if row["earlier"] == true { " This was in an earlier run." } else { "" };
            let wrote = if row["wrote"] == true { "It wrote." } else { "It wrote nothing." };
            say(format!("{label}{}{step}. {reason} {wrote}{when}", text(&row["status"])));
        }
        for line in ["outputs", "notes", "files"].into_iter().flat_map(|key| list(&row[key])) {
            say(format!("{label}{}", text(&line)));
        }
    }
    let asides = rest.into_iter().flat_map(|rest| {
        let notes =
            rest.split_once("### Notes\n").map_or("", |(_, notes)| notes).lines().filter(|it| !it.contains("Its refs"));
        rest.lines().filter(|line| line.starts_with("The remaining rows")).chain(notes)
    });
    asides.for_each(say);
    if let Some(count) = summary["earlier"].as_u64() {
        say(format!("Skipped {count} of the rows, which an earlier run has done or written. --retry runs one again."));
    }
    if let Some(count) = summary["wrote"].as_u64() {
        say(format!("{count} of the rows wrote in this run."));
    }
    let counts = summary["counts"].as_object().into_iter().flatten().map(|(status, count)| format!("{count} {status}"));
    say(if has_rows { Vec::from_iter(counts).join(", ") } else { text(&summary["status"]) });
    summary["resultsFile"].as_str().into_iter().for_each(|file| say(format!("Results: {file}")));
}

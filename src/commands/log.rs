//! `log`: the activity record. It reads the files, and starts no daemon.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use browser_fleet::activity::{self, Entry, Found, Outcome, Query};
use jiff::{Span, Timestamp, tz::TimeZone};

use super::say;
use crate::{
    cli::Invocation,
    daemon::{link::ask, wire::Greeting},
    home::Home,
};

const USUAL_LINES: usize = 200;
const USUAL_IN_REPORT: usize = 10_000;

#[derive(clap::Args)]
pub struct LogCommand {
    /// Only the session with this name or id. --project and --slot filter too
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Only the entries with writes
    #[arg(long)]
    writes: bool,
    /// Only from this long ago, such as 30m, 2h or 7d, or from a time such as 2026-03-01T09:00:00Z
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Only the newest entries, or all with 0 [default: 200, with --html 10000, with --json all]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Print each entry as a line of JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Write a report that opens in a browser with no server
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let ago = |span: Span| Timestamp::now().to_zoned(TimeZone::UTC).checked_sub(span.abs()).ok();
    let time = text.parse().ok().or_else(|| Some(ago(text.parse().ok()?)?.timestamp()));
    time.ok_or("give a span such as 30m, 2h or 7d, or a time such as 2026-03-01T09:00:00Z")
}

impl LogCommand {
    pub async fn run(&self, invocation: &Invocation, home: &Home) -> Result<()> {
        let usual = if self.json {
            0
        } else if self.html.is_some() {
            USUAL_IN_REPORT
        } else {
            USUAL_LINES
        };
        let query = Query {
            project: invocation.own.project.clone(),
            slot: invocation.own.slot.clone(),
            session: self.session.clone(),
            writes: self.writes,
            since: self.since,
            limit: Some(self.limit.unwrap_or(usual)).filter(|limit| *limit > 0),
        };
        let failures = failures_of_fleets(home).await;
        let mut found = activity::read(home.folder(), &query);
        found.problems.extend(failures);
        found.problems.iter().for_each(|problem| eprintln!("forge-mcp: {problem}"));
        if found.has_more {
            eprintln!("forge-mcp: These are the newest {} entries. --limit 0 gives all.", found.entries.len());
        }
        match &self.html {
            Some(file) => {
                activity::write_report(home.folder(), &found, &std::path::absolute(file).context("--html")?)?;
                say(format_args!("The report is in {}. Entries: {}.", file.display(), found.entries.len()));
            }
            // A reader that has seen enough, such as `head`, is no error.
            None if self.json => drop(print_json(&found)),
            None if found.entries.is_empty() => say("The record has no such entry."),
            None => found.entries.iter().for_each(print_entry),
        }
        Ok(())
    }
}

/// Has the running fleets write what they hold, and gives the reasons of those that cannot.
async fn failures_of_fleets(home: &Home) -> Vec<String> {
    let mut failures = Vec::new();
    for home in home.with_standalones() {
        // A daemon that does not answer has still left its files.
        if let Ok(Some(answer)) = ask(&home, &Greeting::FlushActivity).await {
            failures.extend(answer["failure"].as_str().map(str::to_owned));
        }
    }
    failures
}

fn print_json(found: &Found) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for entry in &found.entries {
        serde_json::to_writer(&mut out, entry)?;
        writeln!(out)?;
    }
    out.flush()
}

fn print_entry(entry: &Entry) {
    let outcome = if entry.outcome == Outcome::Ok { String::new() } else { format!(" [{}]", entry.outcome.name()) };
    let one_line = |text: String| text.replace(['\n', '\t'], " ");
    say(format_args!("{}  {}{outcome}", entry.at.strftime("%Y-%m-%d %H:%M:%SZ"), one_line(entry.sentence())));
    for line in entry.write_lines().into_iter().chain(entry.reason.clone()) {
        say(format_args!("    {}", one_line(line)));
    }
}

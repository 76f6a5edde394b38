//! Searching the snapshot, so that an agent gets a ref without reading the whole page.

use std::collections::HashSet;

use browser_driver::SnapshotOptions;
use forge_primitives::catalogue::Find;

use super::{Context, Renderer, lean, pattern::Pattern};
use crate::{Error, answer::Line, caller::Syntax, error::Result, fs::off_thread, view::Query};

/// How many lines show before and after a match.
const MARGIN: usize = 3;

pub(super) async fn find(cx: &mut Context<'_>, Find { text, regex, max_results, filename }: Find) -> Result<()> {
    let page = cx.page().await?;
    let (query, needle, pattern) = match (text.filter(|text| !text.is_empty()), regex.filter(|regex| !regex.is_empty()))
    {
        (None, None) => return Err(Error::Reported("Provide either \"text\" or \"regex\" to search for.".into())),
        (Some(_), Some(_)) => {
            return Err(Error::Reported("Provide only one of \"text\" or \"regex\", not both.".into()));
        }
        (Some(text), None) => (format!("\"{text}\""), text.to_lowercase(), None),
        (None, Some(regex)) => {
            let literal = regex.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
            let (source, flags) = literal
                .filter(|(_, flags)| flags.bytes().all(|flag| flag.is_ascii_lowercase()))
                .unwrap_or((&regex, ""));
            (as_literal(source, flags), String::new(), Some(Pattern::new(cx.tool.name, "regex", source, flags)?))
        }
    };
    if max_results.is_some_and(|most| most < 1.0 || most.fract() != 0.0) {
        return Err(Error::Reported("\"maxResults\" must be a positive integer.".into()));
    }
    let query = cx.caller.redact(query);
    let max_results = max_results.map(|most| most as usize);
    if cx.renderer == Renderer::View {
        let needle = needle.split_whitespace().collect::<Vec<_>>().join(" ");
        let matcher: Query = match pattern {
            Some(pattern) => Box::new(pattern.matcher()),
            None => Box::new(move |text| Ok(text.to_lowercase().contains(&needle))),
        };
        let is_for_file = filename.as_ref().is_some_and(|name| !name.is_empty());
        let report = lean::find::report(cx, matcher, query, max_results, is_for_file).await?;
        return cx.result_or_file("Find results", vec![report], filename.as_deref()).await;
    }
    let options = cx.as_configured(SnapshotOptions::default());
    let snapshot = page.dialogs.unless_modal(page.reader.snapshot(&options)).await.transpose()?.unwrap_or_default();
    // The redacted text is searched, since the count of matches could spell a secret out.
    let snapshot = cx.caller.redact_long(snapshot, Syntax::Snapshot).await?;
    let lines: Vec<String> = off_thread(move || Ok(snapshot.split('\n').map(str::to_owned).collect())).await?;
    let matches = match pattern {
        Some(pattern) => Some(pattern.matching(lines.clone()).await?),
        None => None,
    };
    let report = off_thread(move || {
        let has_needle = |index: &usize| lines[*index].to_lowercase().contains(&needle);
        let matches = matches.unwrap_or_else(|| (0..lines.len()).filter(has_needle).collect());
        Ok(report(&query, &lines, &matches, max_results))
    });
    cx.result_or_file("Find results", vec![Line::own(report.await?)], filename.as_deref()).await
}

/// The first line of a report.
pub(super) fn heading(query: &str, count: usize, most: Option<usize>) -> String {
    let cut = most.filter(|most| *most < count).map(|most| format!(" (showing first {most})")).unwrap_or_default();
    match count {
        0 => format!("No matches found for {query}."),
        _ => format!("Found {count} match{} for {query}{cut}:", if count == 1 { "" } else { "es" }),
    }
}

fn report(query: &str, lines: &[String], matches: &[usize], most: Option<usize>) -> String {
    let heading = heading(query, matches.len(), most);
    let shown = &matches[..matches.len().min(most.unwrap_or(usize::MAX))];
    if shown.is_empty() { heading } else { format!("{heading}\n\n{}", excerpts(lines, shown).join("\n\n----\n\n")) }
}

/// The expression as JavaScript prints it.
fn as_literal(source: &str, flags: &str) -> String {
    let mut shown = String::new();
    let mut escaped = false;
    let mut in_class = false;
    for c in source.chars() {
        if !escaped {
            shown.extend((c == '/' && !in_class).then_some('\\'));
            in_class = c == '[' || in_class && c != ']';
        }
        escaped = !escaped && c == '\\';
        shown.push(c);
    }
    format!("/{shown}/{}", "dimsuvy".chars().filter(|flag| flags.contains(*flag)).collect::<String>())
}

/// Each run of matches with its margins, under the lines that it is nested in.
fn excerpts(lines: &[String], matches: &[usize]) -> Vec<String> {
    let indent = |index: usize| lines[index].len() - lines[index].trim_start().len();
    let mut parents = Vec::with_capacity(lines.len());
    let mut open = Vec::<usize>::new();
    for index in 0..lines.len() {
        open.truncate(open.partition_point(|outer| indent(*outer) < indent(index)));
        parents.push(open.last().copied());
        open.push(index);
    }
    let lineage = |index: usize| std::iter::successors(Some(index), |index| parents[*index]);
    let on_a_path: HashSet<usize> = matches.iter().flat_map(|index| lineage(*index)).collect();

    let runs = matches.chunk_by(|earlier, later| later - earlier <= 2 * MARGIN + 1);
    runs.map(|run| {
        let first = run[0].saturating_sub(MARGIN);
        let last = (run[run.len() - 1] + MARGIN).min(lines.len() - 1);
        let mut shown: Vec<usize> = lineage(first).collect();
        shown.reverse();
        shown.extend(first + 1..=last);
        let mut text = lines[shown[0]].to_owned();
        for pair in shown.windows(2) {
            if pair[1] > pair[0] + 1 && !pair.iter().any(|index| on_a_path.contains(index)) {
                text += &format!("\n{}...", " ".repeat(indent(pair[1])));
            }
            text.extend(["\n", &lines[pair[1]]]);
        }
        text
    })
    .collect()
}

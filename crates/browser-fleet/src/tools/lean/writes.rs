//! The writes that the page has made since the last answer, and what became of each.

use browser_driver::{Outcome, Request};

use super::trouble::shortened;
use crate::{answer::Line, caller::Caller, session::Session};

const MOST_NAMED: usize = 3;

/// A line for each of the first new writes. Those to the page's own site come first, and equal ones share a line.
pub(crate) fn new_writes(session: &Session, page_address: &str, caller: &Caller) -> Vec<Line> {
    let writes = session.retained.requests.take_new_writes();
    let mut writes = Vec::from_iter(writes.iter().filter(|write| !write.is_poll));
    writes.sort_by_key(|write| write.is_cross_site);
    let mut counted = Vec::<(String, usize)>::new();
    for text in writes.into_iter().map(|write| sentence(write, &shortened(&write.label(), page_address, caller))) {
        match counted.iter_mut().find(|(known, _)| *known == text) {
            Some((_, count)) => *count += 1,
            None => counted.push((text, 1)),
        }
    }
    let more: usize = counted.iter().skip(MOST_NAMED).map(|(_, count)| count).sum();
    let named = counted.into_iter().take(MOST_NAMED).map(|(text, count)| match count {
        1 => format!("- {text}"),
        _ => format!("- {text} ({count} times)"),
    });
    named
        .chain((more > 0).then(|| format!("- {more} more writes: see browser_network_requests")))
        .map(Line::own)
        .collect()
}

fn sentence(write: &Request, label: &str) -> String {
    match write.outcome() {
        Outcome::NotSent(why) => format!("Not sent: {label} ({why})"),
        Outcome::Held => format!("Held for approval: {label}"),
        _ if write.is_message() => format!("Sent: {label}"),
        Outcome::Answered(status) => format!("Sent: {label} => {status}"),
        Outcome::Sent if write.is_open() => format!("Sent: {label} => no answer yet"),
        Outcome::Sent => format!("Sent: {label} => no answer"),
    }
}

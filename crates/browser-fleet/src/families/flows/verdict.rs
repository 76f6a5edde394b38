//! Decides a row's status, and whether it wrote, once its steps have ended.

use browser_driver::{CallNumber, SignsWanted};
use url::Url;

use super::{plan::Plan, run_tabs::RunTabs, writes::RowWrites};
use crate::{
    Error,
    caller::Caller,
    flow::{RowReport, RowStatus},
    session::Session,
    tools::TabObservation,
};

const MAX_REASON_CHARS: usize = 3000;
/// The parts of a host or a path that mark a page for signing in.
const LOGIN_WORDS: [&str; 8] = ["login", "logon", "signin", "sso", "saml", "authorize", "authenticate", "auth"];

/// What is known of a row that has ended.
pub(super) struct Evidence<'a> {
    pub plan: &'a Plan,
    pub session: &'a Session,
    pub writes: &'a RowWrites,
    pub run_tabs: Option<&'a mut RunTabs>,
    /// True if the session is the row's own, and ends with a stop.
    pub is_fork: bool,
    /// The call that was under way, if it may have written.
    pub acting: Option<CallNumber>,
    pub has_pressed: bool,
    /// True if something has run whose requests the log need not have.
    pub is_blind: bool,
}

#[derive(Default)]
pub(super) struct Verdict {
    pub report: RowReport,
    /// True if the row must not run again.
    pub is_spent: bool,
    /// True if the row's browser, tab or call ended while the row ran.
    pub was_interrupted: bool,
    pub is_signed_out: bool,
}

impl Evidence<'_> {
    /// `halt` has the number of the step that failed, and why.
    pub async fn verdict(mut self, halt: Option<(usize, Error)>, caller: &Caller) -> Verdict {
        let Some((step, error)) = halt else { return self.finished() };
        let was_interrupted = matches!(error, Error::Interrupted(_) | Error::Cancelled | Error::InputLost);
        let is_signed_out = !was_interrupted && self.is_signed_out().await;
        let dropped = self.writes.dropped();
        self.keep_from_writing().await;
        // A browser that ends takes its last events along. A link may write too, and only its own flow can tell.
        let may_have_written = self.acting.is_some_and(|call| !self.writes.has_any_since(call))
            || self.has_pressed && self.plan.is_once() && !self.plan.flow.has_writes();
        let is_uncertain = !self.plan.is_dry && was_interrupted && may_have_written;
        let wrote = self.writes.has_written() || self.is_blind || is_uncertain;
        let status = match error {
            _ if self.writes.has_unanswered() || was_interrupted && wrote => RowStatus::Unknown,
            Error::Cancelled => RowStatus::NotStarted,
            _ => RowStatus::Stopped,
        };
        let mut sentences = Vec::from_iter(is_signed_out.then(|| "The session is signed out.".to_owned()));
        sentences.push(match error {
            Error::Interrupted(cause) => format!("{cause}."),
            Error::InputLost => "The tab was loaded anew, and lost what had been typed.".to_owned(),
            other => other.to_string(),
        });
        if is_signed_out && wrote && self.writes.has_all_answers() {
            sentences.push(
                "Its writes had been answered as recorded, so look whether it took effect before you retry it.".into(),
            );
        }
        let unnamed = Vec::from_iter(dropped.iter().filter(|label| !sentences.iter().any(|it| it.contains(*label))));
        sentences.extend(unnamed.first().map(|label| format!("{label} was held for approval, and was not sent.")));
        sentences
            .extend((status == RowStatus::Unknown).then(|| "Look in the application whether it took effect.".into()));
        let reason = format!("{:.MAX_REASON_CHARS$}", caller.redact(sentences.join(" ")));
        let report = RowReport { status, step: Some(step), reason: Some(reason), wrote, ..RowReport::default() };
        Verdict { report, is_spent: wrote, was_interrupted, is_signed_out }
    }

    fn finished(self) -> Verdict {
        if self.is_fork {
            self.session.retained.oversight.abandon_waiting();
        }
        let wrote = self.writes.has_written() || self.is_blind;
        let status = if self.plan.is_dry { RowStatus::Ready } else { RowStatus::Done };
        let is_spent = wrote || self.plan.is_once() && !self.writes.is_mocked();
        Verdict { report: RowReport { status, wrote, ..RowReport::default() }, is_spent, ..Verdict::default() }
    }

    /// Makes sure that a row which has stopped sends nothing after it has been judged.
    async fn keep_from_writing(&mut self) {
        self.session.retained.oversight.abandon_waiting();
        if let Some(run_tabs) = self.run_tabs.as_ref().filter(|_| self.is_fork) {
            run_tabs.go_offline().await;
        }
    }

    async fn is_signed_out(&mut self) -> bool {
        let flow = &self.plan.flow;
        let addresses = flow.steps.iter().filter_map(|step| step.then.address.as_deref());
        // A flow that signs in by itself has a login for each row.
        if !flow.sensitive.is_empty() || addresses.into_iter().any(is_login_address) {
            return false;
        }
        if self.writes.shows_signed_out(is_login_address) {
            return true;
        }
        let Some(page) = self.run_tabs.as_mut().and_then(|run_tabs| run_tabs.page().ok().flatten()) else {
            return false;
        };
        if page.dialogs.awaits_approval() {
            return false;
        }
        let observation = TabObservation::read(&page, SignsWanted::default(), None).await;
        observation.error_status == Some(401)
            || is_login_address(&observation.address)
            || flow.signed_in && observation.asks_to_sign_in()
    }
}

/// True if the URL, or URL pattern, looks like that of a login page.
fn is_login_address(address: &str) -> bool {
    let url = Url::parse(address).ok().filter(Url::has_host);
    let place = url.map(|url| {
        let first_label = url.domain().and_then(|it| it.split('.').next()).unwrap_or_default();
        format!("{first_label}{}/{}", url.path(), url.fragment().unwrap_or_default())
    });
    let place = place.as_deref().unwrap_or(address).to_lowercase().replace(['-', '_'], "");
    place.split(['/', '.', '#', '?', '!']).any(|part| LOGIN_WORDS.contains(&part))
}

#[cfg(test)]
mod tests {
    use super::is_login_address;

    #[test]
    fn a_login_is_known_by_a_whole_part_of_its_address() {
        for address in
            ["http://a.test/user/login?to=/", "https://sso.a.test/", "/users/sign_in", "http://a.test/#/log-in"]
        {
            assert!(is_login_address(address), "{address}");
        }
        for address in ["http://a.test/authors", "http://a.test/find?q=login", "/lessons/*"] {
            assert!(!is_login_address(address), "{address}");
        }
    }
}

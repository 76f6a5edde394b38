//! Sorts the writes that followed recorded steps into those that did the work and those that a page sends anyway.

use std::time::Duration;

use browser_driver::{NotSent, Outcome, Request};

use super::{ExpectedWrite, Necessity, Recorded, outcome::operation_of};
use crate::url_pattern::recorded::address_pattern;

/// A request that a page sends this often outside of any step is a poll.
const POLL_REPEATS: usize = 3;
/// A write that comes later than this after the input, and holds nothing that was typed, is not the input's doing.
const LONGEST_DELAY: Duration = Duration::from_secs(60);
/// Sockets carry heartbeats, so a late message counts only this soon after typing.
const LONGEST_SOCKET_DELAY: Duration = Duration::from_secs(5);
const MAX_WRITES_OF_STEP: usize = 50;

/// A write, with what is known of its cause.
struct Observed<'a> {
    request: &'a Request,
    /// The index of its step.
    step: usize,
    pattern: String,
    operation: Option<String>,
    /// The time since the last input. There is none if the page had been given no input since it was loaded.
    since_input: Option<Duration>,
    /// True if the write began after its step had ended.
    is_late: bool,
    follows_typing: bool,
    holds_typed_text: bool,
}

/// Gives each step its expected writes. `logged` has the requests of each step, in the order of the steps.
pub(super) fn expect_writes(steps: &mut [Recorded], logged: &[Vec<Request>]) {
    let observed = observe(steps, logged);
    let has_outputs = steps.iter().any(|step| step.reads);
    let is_sure = |it: &Observed<'_>| it.since_input.is_some() && !it.is_late && it.was_answered();
    let has_sure_write = observed.iter().any(is_sure);
    let mut necessities =
        Vec::from_iter(observed.iter().map(|it| it.necessity(&observed, has_sure_write, has_outputs)));
    if !necessities.contains(&Necessity::Required) {
        // Opening the page is then all that the flow does to the site.
        let loads = observed.iter().zip(&mut necessities).filter(|(it, _)| it.is_work_of_loading(&observed));
        loads.for_each(|(_, necessity)| *necessity = Necessity::Required);
    }
    for (write, necessity) in observed.iter().zip(necessities) {
        let recorded = &mut steps[write.step];
        let expected = write.expected(necessity, &recorded.address);
        let is_counted = necessity.is_required() && recorded.step.is_press() && !write.is_late;
        let then = &mut recorded.step.then;
        let is_known = then.writes.iter().any(|known| {
            known.request == expected.request
                && known.operation == expected.operation
                && known.status == expected.status
                && known.necessity == necessity
        });
        if (is_counted || !is_known) && then.writes.len() < MAX_WRITES_OF_STEP {
            then.writes.push(expected);
        }
        // What the page showed when the step ended was not yet its answer to this write.
        recorded.shows_answer &= !(necessity.is_required() && write.is_late);
    }
    for Recorded { step, shows_answer, .. } in steps {
        let has_written = step.then.has_required_writes();
        step.then.dismisses &= !has_written;
        if !has_written || !*shows_answer {
            step.then.says.clear();
            step.then.silent = false;
            step.then.clears = false;
        }
    }
}

fn observe<'a>(steps: &[Recorded], logged: &'a [Vec<Request>]) -> Vec<Observed<'a>> {
    let mut observed = Vec::new();
    let mut typed_words = Vec::new();
    let mut last_input: Option<&Recorded> = None;
    for (index, (recorded, requests)) in steps.iter().zip(logged).enumerate() {
        let Some(span) = recorded.span else { continue };
        typed_words.extend(recorded.step.clone().typed().iter().filter_map(|text| telling_word(text)));
        if recorded.navigates {
            last_input = None;
        } else if recorded.gives_input && !recorded.reads {
            last_input = Some(recorded);
        }
        for request in requests {
            let is_late = request.began > span.ended;
            // Code that is run for its value may write too.
            let input = if recorded.gives_input && !is_late { Some(recorded) } else { last_input };
            let sent = String::from_utf8_lossy(request.body.bytes());
            observed.push(Observed {
                request,
                step: index,
                pattern: format!("{} {}", request.method, address_pattern(&request.url, &recorded.address)),
                operation: operation_of(request),
                since_input: input.and_then(|it| it.span).map(|it| request.began.saturating_duration_since(it.began)),
                is_late: is_late || !recorded.gives_input,
                follows_typing: input.is_some_and(|it| !it.step.is_press()),
                holds_typed_text: typed_words.iter().any(|word| sent.contains(word)),
            });
        }
    }
    observed
}

/// The longest part of a text that no encoding of a request changes, if it is long enough to be no coincidence.
fn telling_word(text: &str) -> Option<String> {
    let longest = text.split(|it: char| !it.is_ascii_alphanumeric()).max_by_key(|word| word.len());
    longest.filter(|word| word.len() >= 3).map(str::to_owned)
}

impl Observed<'_> {
    fn is_like(&self, other: &Self) -> bool {
        self.pattern == other.pattern && self.operation == other.operation
    }

    fn was_answered(&self) -> bool {
        self.request.status().is_some_and(|status| status < 400)
    }

    fn is_poll(&self, all: &[Self]) -> bool {
        let unprompted = all.iter().filter(|it| it.is_like(self) && it.is_late && !it.holds_typed_text);
        // A poll may fall into a step by chance. It is taken for the step's work only if that has done nothing else.
        let is_copy =
            |it: &Self| it.request.url == self.request.url && it.request.body.bytes() == self.request.body.bytes();
        let is_other_work =
            |it: &Self| it.step == self.step && !it.is_like(self) && !it.is_late && !it.request.is_cross_site;
        let is_unprompted = self.is_late || unprompted.clone().any(is_copy) || all.iter().any(is_other_work);
        let began_with_page = unprompted.clone().any(|it| it.since_input.is_none());
        let repeats = unprompted.count();
        self.request.is_poll || is_unprompted && (repeats >= POLL_REPEATS || began_with_page && repeats > 1)
    }

    fn is_work_of_loading(&self, all: &[Self]) -> bool {
        let request = self.request;
        let is_plain = !request.is_cross_site && !request.is_beacon() && !request.is_message();
        self.since_input.is_none() && is_plain && self.was_answered() && !self.is_poll(all)
    }

    fn necessity(&self, all: &[Self], has_sure_write: bool, has_outputs: bool) -> Necessity {
        let request = self.request;
        let is_answered = request.status().is_some();
        let is_retry = |it: &Self| it.is_like(self) && it.request.number > request.number && it.was_answered();
        if request.status() == Some(401) && all.iter().any(is_retry) {
            // The page has renewed its token and tried again, which it need not do next time.
            return Necessity::Optional;
        }
        if self.holds_typed_text && is_answered {
            return Necessity::Required;
        }
        let Some(delay) = self.since_input.filter(|_| !self.is_poll(all)) else { return Necessity::Background };
        let is_heartbeat = self.is_late && !(self.follows_typing && delay < LONGEST_SOCKET_DELAY);
        let is_statistics = request.is_cross_site
            && (self.is_late && has_sure_write || !self.was_answered() && (has_sure_write || has_outputs));
        match () {
            () if request.is_message() && is_heartbeat => Necessity::Optional,
            () if request.is_message() => Necessity::Required,
            () if is_statistics || delay > LONGEST_DELAY || request.is_beacon() && !is_answered => Necessity::Optional,
            () => Necessity::Required,
        }
    }

    fn expected(&self, necessity: Necessity, page_address: &str) -> ExpectedWrite {
        let request = self.request;
        let bare = ExpectedWrite {
            request: self.pattern.clone(),
            operation: self.operation.clone(),
            necessity,
            ..ExpectedWrite::default()
        };
        if !necessity.is_required() {
            return bare;
        }
        // The address of the tab shows where a form has led.
        let redirect = request.redirected_to.as_ref().filter(|_| request.resource_type != "document");
        ExpectedWrite {
            status: if let Outcome::Answered(status) = request.outcome() { Some(status) } else { request.status() },
            redirects_to: redirect.map(|to| address_pattern(to, page_address)),
            after_ms: self.since_input.filter(|_| self.is_late).map(|delay| delay.as_millis() as u64),
            mocked: request.outcome() == Outcome::NotSent(NotSent::Mocked),
            ..bare
        }
    }
}

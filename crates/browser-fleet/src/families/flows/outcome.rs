//! Holds what follows a step against what was recorded.

use std::time::Duration;

use browser_driver::{FrameId, Page, Request, SignsWanted};
use forge_primitives::Update;
use tokio::time::{Instant, sleep};

use super::{
    run_tabs::Wait,
    writes::{RowWrites, Standing},
};
use crate::{
    Error,
    caller::Caller,
    error::Result,
    fence::Oversight,
    flow::{ExpectedOutcome, fits_words, quoted},
    tools::{TabObservation, error_body_of},
    url_pattern::recorded::{address_pattern, fits_address},
};

/// A page gets this long to show what it makes of an answer that the run has waited for.
const DRAWING_TIME: Duration = Duration::from_millis(80);

/// A step that has just run.
pub(super) struct OutcomeCheck<'a> {
    pub expected: &'a ExpectedOutcome,
    pub page: &'a Page,
    pub frame: Option<&'a FrameId>,
    pub before: &'a TabObservation,
    /// True if the step gave the page input, which the page could reject.
    pub gave_input: bool,
    /// True if a form for signing in means that the login has ended.
    pub needs_login: bool,
    pub is_last: bool,
    /// True if the observation that is returned has to list the page's lines.
    pub lists_lines: bool,
    /// The values of the parameters, and all that the flow types.
    pub values: &'a [String],
    pub oversight: &'a Oversight,
}

/// How the page stands just now.
enum PageStanding {
    /// The outcome is met. The text says how it differs from the recording.
    Met(Option<String>),
    /// What is still missing.
    Pending(String),
}

impl OutcomeCheck<'_> {
    /// Waits for what was recorded. Gives the observation then, and how it differs if that does not matter.
    ///
    /// A dry run has no `writes`, since it sends none.
    pub async fn run(
        &self,
        mut writes: Option<&mut RowWrites>,
        caller: &Caller,
    ) -> Result<(TabObservation, Option<String>)> {
        let mut wait = Wait::new(caller);
        let mut announced = Vec::new();
        let mut has_objected = false;
        let mut last = Standing::Settled;
        loop {
            let standing = writes.as_mut().map_or(Standing::Settled, |writes| writes.standing(self.is_last));
            let is_under_way = matches!(standing, Standing::Open(_) | Standing::Held(_));
            if std::mem::discriminant(&standing) != std::mem::discriminant(&last) && !matches!(last, Standing::Settled)
            {
                wait = Wait::new(caller);
                sleep(DRAWING_TIME).await;
            }
            let observation = if is_under_way { TabObservation::outside(self.page) } else { self.read().await };
            if let Some(crash) =
                self.page.failure().filter(|_| !observation.is_closed || self.page.context().browser().is_closed())
            {
                return Err(crash.into());
            }
            if let Standing::Failed(reason, request) = &standing {
                return Err(self.refusal(reason, &observation, Some(request)).await);
            }
            // The page cannot take an answer while its dialog is open, so a later step has to see to the writes.
            if self.has_recorded_dialog(&observation)? && (!self.is_last || matches!(standing, Standing::Settled)) {
                return Ok((observation, None));
            }
            if matches!(standing, Standing::Settled) && self.was_stored_before_sign_out(&observation) {
                return Ok((observation, None));
            }
            self.check_page(&observation).await?;
            let objection = self.objection(&observation, matches!(standing, Standing::Settled));
            let (missing, is_busy) = match (&standing, &objection) {
                (_, Some(objection)) if has_objected => return Err(Error::Refused(objection.clone())),
                // A page may complain for a moment while it takes the input.
                (_, Some(_)) => {
                    sleep(caller.config().timeouts.settle()).await;
                    (None, false)
                }
                (Standing::Held(reason), _) => {
                    self.announce_approvals(&mut announced, caller);
                    (Some(reason.clone()), true)
                }
                (Standing::Open(reason) | Standing::Failed(reason, _), _) => (Some(reason.clone()), true),
                (Standing::Missing(reason, due), _) => {
                    if Instant::now() < *due {
                        wait = Wait::new(caller);
                    }
                    (Some(reason.clone()), observation.is_busy(self.page))
                }
                (Standing::Settled, _) => match self.page_standing(&observation) {
                    PageStanding::Met(otherwise) => return Ok((observation, otherwise)),
                    PageStanding::Pending(missing) => (Some(missing), observation.is_busy(self.page)),
                },
            };
            if let Some(missing) = missing
                && !wait.goes_on(is_busy).await?
            {
                return Err(self.refusal(&missing, &observation, None).await);
            }
            has_objected = objection.is_some();
            last = standing;
        }
    }

    async fn read(&self) -> TabObservation {
        let has_writes = self.expected.has_required_writes();
        let wanted = SignsWanted {
            heading: self.expected.heading.as_deref(),
            // A heading that only shares a word will not do where it is all that shows a write or a page to be right.
            is_strict: has_writes || !self.is_at_address(&self.page.url()),
            wanted_lines: &self.expected.says,
            lists_lines: has_writes || self.lists_lines,
            values: self.values,
            ..Default::default()
        };
        TabObservation::read(self.page, wanted, self.frame).await
    }

    /// Sends the caller the link of each approval that it has not been told of.
    fn announce_approvals(&self, announced: &mut Vec<String>, caller: &Caller) {
        for listed in self.oversight.waiting().iter().map(|request| request.listed()) {
            if !announced.contains(&listed.id) {
                caller.progress.send(Update::new(listed.reminder(), listed.link));
                announced.push(listed.id);
            }
        }
    }

    /// The error for a stop, with the site's own words if it has any.
    async fn refusal(&self, reason: &str, observation: &TabObservation, request: Option<&Request>) -> Error {
        let new_lines = || Some(observation.message_since(self.before)?.join(" ")).filter(|words| !words.is_empty());
        let mut words = self.complaint(observation).cloned().or_else(|| observation.dialog.clone()).or_else(new_lines);
        if let Some(request) = request.filter(|request| words.is_none() && request.status() >= Some(400)) {
            words = Some(error_body_of(self.page, request).await).filter(|body| !body.trim().is_empty());
        }
        let words = words.map(|words| format!(" The site says: {}.", quoted(words.trim())));
        Error::Refused(format!("{reason}{}", words.unwrap_or_default()))
    }

    fn is_at_address(&self, address: &str) -> bool {
        self.expected.address.as_ref().is_none_or(|pattern| fits_address(pattern, address))
    }

    /// True if the recorded dialog is open. Fails if another dialog is open.
    fn has_recorded_dialog(&self, observation: &TabObservation) -> Result<bool> {
        let Some(shown) = &observation.dialog else { return Ok(false) };
        match &self.expected.dialog {
            Some(pattern) if fits_words(pattern, shown) => Ok(true),
            Some(pattern) => {
                Err(Error::Refused(format!("The dialog says {}, where it said {}.", quoted(shown), quoted(pattern))))
            }
            None => Err(Error::Refused(format!("A dialog opened that was not recorded: {}.", quoted(shown)))),
        }
    }

    /// True if the site has redirected to a new record, as it did in the recording, and the login has ended since.
    fn was_stored_before_sign_out(&self, observation: &TabObservation) -> bool {
        let shape = address_pattern(&observation.address, &self.before.address);
        let is_new_record = shape.contains('*') && !address_pattern(&self.before.address, "").contains('*');
        self.needs_login
            && observation.asks_to_sign_in()
            && self.was_redirected()
            && is_new_record
            && self.expected.address == Some(shape)
    }

    fn was_redirected(&self) -> bool {
        self.expected.required_writes().any(|write| write.status.is_some_and(|status| status / 100 == 3))
    }

    /// Fails if the tab shows a page that no waiting could mend.
    async fn check_page(&self, observation: &TabObservation) -> Result<()> {
        if let Some(status) = observation.error_status_since(self.before).filter(|_| !self.expected.fails) {
            let reason = format!("The site answered {} with status {status}.", without_query(&observation.address));
            return Err(self.refusal(&reason, observation, None).await);
        }
        if self.needs_login && observation.asks_to_sign_in() && !self.page.is_navigating() {
            return Err(Error::Refused(format!("{} asks for a password.", without_query(&observation.address))));
        }
        Ok(())
    }

    fn complaint<'s>(&self, observation: &'s TabObservation) -> Option<&'s String> {
        let is_recorded = |complaint: &str| self.expected.errors.iter().any(|pattern| fits_words(pattern, complaint));
        observation.complaints_since(self.before).find(|complaint| !is_recorded(complaint))
    }

    /// What the page says that it did not say in the recording.
    fn objection(&self, observation: &TabObservation, has_answers: bool) -> Option<String> {
        if let Some(complaint) = self.complaint(observation).filter(|_| self.gave_input) {
            return Some(format!("The page says: {}.", quoted(complaint)));
        }
        let lines = observation.lines_since(self.before).filter(|_| self.expected.silent && has_answers)?;
        let is_new = !lines.is_empty() && !observation.is_busy(self.page);
        is_new.then(|| {
            format!("The page says {}, where it said nothing when this was recorded.", quoted(&lines.join(" ")))
        })
    }

    fn page_standing(&self, observation: &TabObservation) -> PageStanding {
        let Self { expected, before, .. } = *self;
        let events = [
            (expected.dialog.is_some(), "The dialog that was recorded did not open."),
            (expected.file_chooser && !observation.has_file_chooser, "No file chooser opened."),
            (expected.download && observation.downloads == before.downloads, "No download began."),
            (expected.closes && !observation.is_closed, "The tab did not close, as it did when this was recorded."),
        ];
        if let Some((_, missing)) = events.into_iter().find(|(is_missing, _)| *is_missing) {
            return PageStanding::Pending(missing.into());
        }
        match self.place_standing(observation) {
            PageStanding::Met(otherwise) if otherwise.is_none() || !self.has_moved_on(observation) => {
                self.missing_answer(observation).map_or(PageStanding::Met(otherwise), PageStanding::Pending)
            }
            other => other,
        }
    }

    fn place_standing(&self, observation: &TabObservation) -> PageStanding {
        let Self { expected, before, .. } = *self;
        let has_heading =
            expected.heading.is_none() || observation.signs.as_ref().is_some_and(|signs| signs.has_heading);
        let address = without_query(&observation.address);
        match (self.is_at_address(&observation.address), &expected.heading) {
            (true, _) if has_heading => PageStanding::Met(None),
            (false, Some(_)) if has_heading && observation.address != before.address => {
                PageStanding::Met(Some(format!("it led to {address}")))
            }
            (false, _) => PageStanding::Pending(format!(
                "It led to {address}, and not to {}.",
                expected.address.as_deref().unwrap_or_default()
            )),
            (true, wanted) => self.heading_standing(observation, &quoted(wanted.as_deref().unwrap_or_default())),
        }
    }

    /// For a page at the recorded address that lacks the recorded heading.
    fn heading_standing(&self, observation: &TabObservation, wanted: &str) -> PageStanding {
        match observation.heading() {
            Some(heading) => {
                PageStanding::Pending(format!("The page's heading is {}, and not {wanted}.", quoted(&heading)))
            }
            None if self.has_moved_on(observation) => {
                PageStanding::Met(Some(format!("its page has no heading {wanted}")))
            }
            None => PageStanding::Pending(format!("The page has no heading, where it had {wanted}.")),
        }
    }

    /// True if a write was redirected to another page, as recorded. That page may show other data than it did, or some
    /// where it had none.
    fn has_moved_on(&self, observation: &TabObservation) -> bool {
        let is_at_rest = observation.signs.is_some() && !observation.is_busy(self.page);
        is_at_rest && self.was_redirected() && !self.is_at_address(&self.before.address)
    }

    /// What the page has yet to show of how it took the writes.
    fn missing_answer(&self, observation: &TabObservation) -> Option<String> {
        let Self { expected, before, .. } = *self;
        let Some(signs) = &observation.signs else {
            let can_be_read = !observation.is_closed && !observation.has_file_chooser;
            return (can_be_read && expected.has_required_writes()).then(|| "The page could not be read.".into());
        };
        if let Some(line) = expected.says.iter().find(|line| !signs.shown_lines.contains(line)) {
            return Some(format!("The page does not say {}, as it did when this was recorded.", quoted(line)));
        }
        if expected.silent && observation.lines_since(before).is_some_and(|lines| !lines.is_empty()) {
            return Some("The page did not come to rest.".into());
        }
        let held = before.held_values();
        let is_kept = expected.clears && !held.is_empty() && held.iter().all(|it| signs.held_values.contains(it));
        is_kept
            .then(|| format!("The form still holds {}, where it was cleared when this was recorded.", quoted(&held[0])))
    }
}

/// A query may hold what a form has sent.
fn without_query(address: &str) -> &str {
    address.split('?').next().unwrap_or_default()
}

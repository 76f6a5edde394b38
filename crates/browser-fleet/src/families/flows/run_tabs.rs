//! The tabs that a run works in. It finds a step's elements and tabs there, and waits for them as a person would.

use std::{sync::Arc, time::Duration};

use browser_driver::{Control, ElementQuery, Error as DriverError, Page, Recognition, SignsWanted};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{
    Error,
    caller::Caller,
    engine::{Engine, native::Downloads},
    error::Result,
    flow::ElementDescription,
    tools::TabObservation,
    url_pattern::recorded::fits_address,
};

const POLL: Duration = Duration::from_millis(40);
/// An element that only resembles the recorded one is taken once this has passed without a better one.
const GRACE: Duration = Duration::from_secs(1);
/// A text that had appeared may not come again. It is given up once the page has been still for this long.
const STILLNESS: Duration = Duration::from_secs(2);

/// A wait that lasts the action timeout, and on up to the navigation timeout while the page is at work.
pub(super) struct Wait<'a> {
    caller: &'a Caller,
    began: Instant,
    last_busy: Instant,
}

impl<'a> Wait<'a> {
    pub fn new(caller: &'a Caller) -> Self {
        Self { caller, began: Instant::now(), last_busy: Instant::now() }
    }

    /// Pauses before a retry. Returns false if no time is left for a retry.
    pub async fn goes_on(&mut self, is_busy: bool) -> Result<bool> {
        let timeouts = &self.caller.config().timeouts;
        if is_busy {
            self.last_busy = Instant::now();
        }
        let is_over = self.began.elapsed() > timeouts.action()
            && (self.last_busy.elapsed() > GRACE || self.began.elapsed() > timeouts.navigation());
        if !is_over {
            let pause = sleep(POLL.max(self.began.elapsed() / 10).min(GRACE / 4));
            self.caller.cancelled.run_until_cancelled(pause).await.ok_or(Error::Cancelled)?;
        }
        Ok(!is_over)
    }
}

/// An element that a step can be given.
pub(super) struct Found {
    pub target: String,
    pub control: Option<Control>,
    /// How the element differs from the recorded element.
    pub otherwise: Vec<String>,
}

pub(super) struct RunTabs {
    engine: Arc<dyn Engine>,
    pub downloads: Arc<Downloads>,
    /// The tab that the run is in. A crash of it ends the run, though the session would heal.
    page: Option<Page>,
    /// The other tabs that were open before the run.
    bystanders: Vec<Page>,
}

impl RunTabs {
    pub fn new(engine: Arc<dyn Engine>) -> Result<Self> {
        let downloads = engine.downloads().ok_or_else(|| Error::refused("Flows need the native engine."))?;
        let mut run_tabs = Self { engine, downloads, page: None, bystanders: Vec::new() };
        run_tabs.follow_current_tab();
        run_tabs.bystanders =
            run_tabs.engine.visible_tabs().0.into_iter().filter(|page| Some(page) != run_tabs.page.as_ref()).collect();
        Ok(run_tabs)
    }

    pub fn follow_current_tab(&mut self) {
        let (pages, current) = self.engine.visible_tabs();
        self.page = pages.into_iter().nth(current);
    }

    /// The run's tab, if it has one. When a popup has closed, that is the tab which opened it.
    pub fn page(&mut self) -> Result<Option<Page>> {
        let Some(page) = self.page.clone() else { return Ok(None) };
        match page.failure() {
            None => return Ok(Some(page)),
            Some(DriverError::PageClosed) if !page.context().browser().is_closed() => {}
            Some(DriverError::PageClosed) => return Err(DriverError::Disconnected.into()),
            Some(crash) => return Err(crash.into()),
        }
        if let Some(opener) = page.opened_by().filter(|opener| opener.failure().is_none()) {
            self.engine.select_tab(&opener)?;
        }
        self.follow_current_tab();
        Ok(self.page.clone())
    }

    fn unblocked_page(&mut self) -> Result<Page> {
        let page = self.page()?.ok_or_else(|| Error::refused("No tab is open."))?;
        match TabObservation::outside(&page) {
            TabObservation { dialog: Some(message), .. } => {
                Err(Error::Refused(format!("A dialog is open: {}.", Value::from(message))))
            }
            TabObservation { has_file_chooser: true, .. } => Err(Error::refused("A file chooser is open.")),
            _ => Ok(page),
        }
    }

    /// Waits until the page is not at work, and shows a text. A page that has come to rest need not show it.
    pub async fn until_ready(&mut self, text: Option<&str>, caller: &Caller) -> Result<()> {
        let mut wait = Wait::new(caller);
        let mut still = (Instant::now(), 0);
        while let Some(page) = self.page()?.filter(|page| page.dialogs.modals().is_empty()) {
            let observation = TabObservation::read(&page, SignsWanted { text, ..SignsWanted::default() }, None).await;
            let is_busy = observation.is_busy(&page);
            let signs = observation.signs.unwrap_or_default();
            if is_busy || signs.text_length != still.1 {
                still = (Instant::now(), signs.text_length);
            }
            let is_ready = signs.has_text && (text.is_some() || !is_busy);
            // Without a text to go by, a sign of work may be one that never ends.
            if is_ready || still.0.elapsed() > STILLNESS || !wait.goes_on(text.is_some()).await? {
                break;
            }
        }
        Ok(())
    }

    /// The element of a description. With `aim`, it has to be the one there.
    pub async fn find(
        &mut self,
        description: &ElementDescription,
        reads: bool,
        aim: Option<ElementQuery<'_>>,
        caller: &Caller,
    ) -> Result<Found> {
        let mut wait = Wait::new(caller);
        loop {
            let page = self.unblocked_page()?;
            let is_late = wait.last_busy.elapsed() > GRACE || wait.began.elapsed() > caller.config().timeouts.action();
            let recognition = match page.dialogs.unless_modal(look(&page, description, reads, aim, is_late)).await {
                Some(Ok(recognition)) => recognition,
                None | Some(Err(DriverError::DocumentGone | DriverError::PageClosed)) => Recognition::default(),
                Some(Err(error)) => return Err(error.into()),
            };
            if let Some(target) = recognition.chosen.clone().filter(|_| is_late || !recognition.is_loose) {
                return Ok(Found { target, control: recognition.control, otherwise: recognition.otherwise });
            }
            let observation = TabObservation::read(&page, SignsWanted::default(), None).await;
            if !wait.goes_on(observation.is_busy(&page)).await? && is_late {
                return Err(not_found(description, recognition));
            }
        }
    }

    /// True if the page has come to rest, and has nothing like the element of a description.
    pub async fn lacks(&mut self, description: &ElementDescription, caller: &Caller) -> Result<bool> {
        let mut wait = Wait::new(caller);
        loop {
            let page = self.unblocked_page()?;
            let looking = page.dialogs.unless_modal(look(&page, description, false, None, true)).await;
            if looking.and_then(Result::ok).is_some_and(|recognition| recognition.chosen.is_some()) {
                return Ok(false);
            }
            let is_busy = TabObservation::read(&page, SignsWanted::default(), None).await.is_busy(&page);
            if !wait.goes_on(is_busy).await?
                || wait.last_busy.elapsed() > GRACE
                || wait.began.elapsed() > caller.config().timeouts.action()
            {
                return Ok(true);
            }
        }
    }

    /// Cuts all tabs off from the network.
    pub async fn go_offline(&self) {
        // A page that hangs sends nothing either.
        let _ = tokio::time::timeout(STILLNESS, self.engine.go_offline()).await;
    }

    /// The index of the tab that was recorded at `index` with an address of this pattern.
    pub async fn find_tab(&mut self, pattern: &str, index: Option<usize>, caller: &Caller) -> Result<usize> {
        let mut wait = Wait::new(caller);
        loop {
            self.page()?;
            let pages = self.engine.visible_tabs().0;
            let fitting = Vec::from_iter((0..pages.len()).filter(|at| fits_address(pattern, &pages[*at].url())));
            let own = Vec::from_iter(fitting.iter().copied().filter(|at| !self.bystanders.contains(&pages[*at])));
            let recorded = index.filter(|index| own.contains(index));
            match (&own[..], &fitting[..], recorded) {
                (&[only], ..) | (_, _, Some(only)) => return Ok(only),
                // The run's own may still be opening.
                ([], &[only], _) if wait.began.elapsed() > GRACE => return Ok(only),
                _ if wait.goes_on(pages.iter().any(|page| page.is_navigating())).await? => {}
                _ => {
                    return Err(Error::Refused(format!(
                        "{} tabs are at {pattern}, where one was expected.",
                        fitting.len()
                    )));
                }
            }
        }
    }
}

async fn look(
    page: &Page,
    description: &ElementDescription,
    reads: bool,
    aim: Option<ElementQuery<'_>>,
    is_late: bool,
) -> browser_driver::Result<Recognition> {
    let json = description.to_json();
    if let Some(aim) = aim {
        return page.recogniser.recognise_at(&json, aim).await;
    }
    let Some(selector) = &description.selector else { return page.recogniser.recognise(&json, reads, is_late).await };
    let target = match page.locator.unworded_target(selector).await {
        Err(DriverError::NoMatch(_)) => None,
        found => Some(found?),
    };
    let count = match &target {
        Some(target) => page.locator.count(target).await?,
        None => 0,
    };
    let mut recognition = Recognition::default();
    match target.filter(|_| count == 1) {
        Some(_) if reads => recognition.chosen = Some(selector.clone()),
        Some(target) => recognition = page.recogniser.recognise_at(&json, ElementQuery::Target(&target)).await?,
        None if reads && is_late && description.is_told_without_selector() => {
            recognition = page.recogniser.recognise(&json, reads, true).await?
        }
        None => recognition.doubt = Some(format!("Its selector {selector} matches {count} elements")),
    }
    Ok(recognition)
}

fn not_found(description: &ElementDescription, Recognition { doubt, rivals, .. }: Recognition) -> Error {
    let rival = |rival: browser_driver::Candidate| {
        format!(
            "{} [ref={}]",
            serde_json::from_value::<ElementDescription>(rival.element).unwrap_or_default(),
            rival.r#ref
        )
    };
    let candidates = Vec::from_iter(rivals.into_iter().map(rival)).join(", ");
    let candidates = if candidates.is_empty() { String::new() } else { format!(" Candidates: {candidates}.") };
    Error::Refused(match doubt {
        Some(doubt) => format!("The {description} could not be told for certain. {doubt}.{candidates}"),
        None => format!("The {description} is not on the page.{candidates}"),
    })
}

//! Holds what follows a step against what was recorded.

use browser_driver::{Fate, FrameId, Page, SignsWanted};
use serde_json::Value;

use super::stage::{Wait, is_busy};
use crate::{
    Error,
    caller::Caller,
    error::Result,
    flow::{Sequel, fits, fits_address},
    tools::Scene,
};

/// A step that has just run.
pub(super) struct Aftermath<'a> {
    pub expected: &'a Sequel,
    pub page: &'a Page,
    pub frame: Option<&'a FrameId>,
    pub before: &'a Scene,
    /// Whether it gave the page input, which that could complain of.
    pub gave_input: bool,
    /// The values of the parameters.
    pub values: &'a [String],
}

/// How things stand just now.
enum Standing {
    /// With what is otherwise than recorded.
    Met(Option<String>),
    /// What is still missing.
    Pending(String),
    /// A write has no answer yet.
    Unanswered(String),
}

impl Aftermath<'_> {
    /// Waits for what was recorded. Gives the scene then, and how it differs if that does not matter.
    pub async fn check(&self, caller: &Caller) -> Result<(Scene, Option<String>)> {
        let mut wait = Wait::new(caller);
        let mut has_complained = false;
        loop {
            // A heading that only shares a word will not do where it is all that shows a write or a page to be right.
            let is_strict = self.expected.sends.is_some() || !self.is_at_address(&self.page.url());
            let wanted = SignsWanted {
                heading: self.expected.heading.as_deref(),
                is_strict,
                values: self.values,
                ..Default::default()
            };
            let scene = Scene::read(self.page, wanted, self.frame).await;
            if let Some(crash) =
                self.page.failure().filter(|_| !scene.is_closed || self.page.group().browser().is_closed())
            {
                return Err(crash.into());
            }
            let standing = self.judge(&scene)?;
            let complaint = scene.complaint_since(self.before).filter(|_| self.gave_input && !self.expected.complains);
            match (standing, complaint) {
                // A page may complain for a moment while it takes the input.
                (_, Some(complaint)) if has_complained => {
                    return Err(Error::Refused(format!("The page says: {}.", Value::from(&**complaint))));
                }
                (_, Some(_)) => tokio::time::sleep(caller.config().timeouts.settle()).await,
                (Standing::Met(otherwise), None) => return Ok((scene, otherwise)),
                (Standing::Pending(missing), None) if !wait.goes_on(is_busy(self.page, &scene)).await? => {
                    return Err(Error::Refused(missing));
                }
                (Standing::Unanswered(request), None) if !wait.goes_on(true).await? => {
                    return Err(Error::Interrupted(format!("{request} got no answer")));
                }
                _ => {}
            }
            has_complained = complaint.is_some();
        }
    }

    fn is_at_address(&self, address: &str) -> bool {
        self.expected.address.as_ref().is_none_or(|pattern| fits_address(pattern, address))
    }

    /// It fails if waiting could not mend things.
    fn judge(&self, scene: &Scene) -> Result<Standing> {
        let Self { expected, before, .. } = *self;
        let quoted = |text: &str| Value::from(text);
        match (&scene.dialog, &expected.dialog) {
            (Some(shown), Some(pattern)) if fits(pattern, shown) => return Ok(Standing::Met(None)),
            (Some(shown), Some(pattern)) => {
                return Err(Error::Refused(format!(
                    "The dialog says {}, where it said {}.",
                    quoted(shown),
                    quoted(pattern)
                )));
            }
            (Some(shown), None) => {
                return Err(Error::Refused(format!("A dialog opened that was not recorded: {}.", quoted(shown))));
            }
            (None, _) => {}
        }
        if let Some(refusal) = scene.refusal_since(before).filter(|_| !expected.fails) {
            return Err(Error::Refused(format!("The site answered {refusal}.")));
        }
        // Others than the recorded write may be polls, which stay open and are cut off.
        let awaited = scene.writes_since(before).find(|write| {
            let recorded = expected.sends.as_deref().and_then(|it| it.split_once(' '));
            recorded.is_some_and(|(method, pattern)| method == write.method && fits_address(pattern, &write.url))
        });
        match awaited.filter(|_| !scene.is_closed).map(|write| (format!("{} {}", write.method, write.url), &write.fate))
        {
            Some((request, Fate::Open)) if scene.address == before.address => return Ok(Standing::Unanswered(request)),
            Some((request, Fate::Failed(reason)))
                if reason == "net::ERR_BLOCKED_BY_CLIENT" || reason.ends_with(".Inspector") =>
            {
                return Err(Error::Refused(format!("{request} was blocked.")));
            }
            Some((request, Fate::Failed(reason))) if reason != "net::ERR_ABORTED" => {
                return Err(Error::Interrupted(format!("{request} failed with {reason}")));
            }
            _ => {}
        }
        Ok(self.missing(scene).map_or_else(|| self.judge_page(scene), |missing| Standing::Pending(missing.into())))
    }

    fn missing(&self, scene: &Scene) -> Option<&'static str> {
        let Self { expected, before, .. } = *self;
        let shows_otherwise = expected.heading.is_some()
            || expected.closes
            || expected.download
            || expected.file_chooser
            || !self.is_at_address(&before.address);
        let has_sent = scene.writes_since(before).next().is_some() || scene.tally.messages > before.tally.messages;
        let all = [
            (expected.dialog.is_some(), "The dialog that was recorded did not open."),
            (expected.file_chooser && !scene.has_file_chooser, "No file chooser opened."),
            (expected.download && scene.tally.downloads == before.tally.downloads, "No download began."),
            (expected.closes && !scene.is_closed, "The tab did not close, as it did when this was recorded."),
            (
                expected.sends.is_some() && !has_sent && !shows_otherwise,
                "The page sent nothing, where it did when this was recorded.",
            ),
        ];
        all.into_iter().find(|(is_missing, _)| *is_missing).map(|(_, words)| words)
    }

    fn judge_page(&self, scene: &Scene) -> Standing {
        let Self { expected, before, .. } = *self;
        let has_heading = expected.heading.is_none() || scene.signs.as_ref().is_some_and(|signs| signs.has_heading);
        let address = &scene.address;
        match (self.is_at_address(address), &expected.heading) {
            (true, _) if has_heading => Standing::Met(None),
            (false, Some(_)) if has_heading && *address != before.address => {
                Standing::Met(Some(format!("it led to {address}")))
            }
            (false, _) => Standing::Pending(format!(
                "It led to {address}, and not to {}.",
                expected.address.as_deref().unwrap_or_default()
            )),
            (true, heading) => Standing::Pending(format!(
                "The page's heading is {}, and not {}.",
                Value::from(scene.heading()),
                Value::from(heading.clone())
            )),
        }
    }
}

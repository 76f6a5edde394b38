//! Whether a run may have changed a site. Where that cannot be ruled out, it has.

use browser_driver::{PageGroup, Tally};

#[derive(Default)]
pub(super) struct Risk {
    /// Each browser context that was acted in, and what it had sent before. Loading a page is not counted.
    marks: Vec<(PageGroup, Tally)>,
    /// The same since the last press on something other than a link. A form may be sent with GET.
    last_press: Option<(PageGroup, Tally)>,
    /// Whether something has run whose requests we need not have seen.
    pub is_blind: bool,
    /// Whether a step is under way whose events may not have reached us.
    pub is_acting: bool,
}

impl Risk {
    pub fn begin_acting(&mut self, group: &PageGroup, is_press: bool) {
        if !self.marks.iter().any(|(known, _)| known.context_id() == group.context_id()) {
            self.marks.push((group.clone(), group.tally()));
        }
        if is_press {
            self.last_press = Some((group.clone(), group.tally()));
        }
        self.is_acting = true;
    }

    pub fn has_written(&self) -> bool {
        let has_sent = |(group, before): &(PageGroup, Tally)| {
            let now = group.tally();
            now.writes > before.writes || now.messages > before.messages
        };
        let has_asked = |(group, before): &(PageGroup, Tally)| group.tally().requests > before.requests;
        self.is_blind || self.marks.iter().any(has_sent) || self.last_press.iter().any(has_asked)
    }
}

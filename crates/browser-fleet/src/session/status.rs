//! The statuses of a session, as one state machine.

use serde::{Deserialize, Serialize};

/// Where a session stands.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Never opened yet.
    Idle,
    /// Being opened.
    Launching,
    /// Live.
    Ready,
    /// Its browser or page died. The next call brings it back.
    Recovering,
    /// Being saved and closed.
    Closing,
    /// Saved. It reopens on its next use.
    Closed,
    /// It failed to open, which its next use tries again.
    Error,
    /// It kept failing, and stays so until it is restarted.
    Broken,
    /// Another program holds its profile, which its next use checks again.
    ProfileLocked,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    Open,
    Opened,
    Failed,
    FoundLocked,
    GaveUp,
    Lost,
    Close,
    Closed,
    Reset,
}

impl Status {
    /// The status after `event`, or `None` if that cannot happen now.
    pub(crate) fn after(self, event: Event) -> Option<Self> {
        use Status::*;
        Some(match (self, event) {
            (Idle | Closed | Error | ProfileLocked, Event::Open) => Launching,
            (Recovering, Event::Open) | (Ready, Event::Lost) => Recovering,
            (Launching | Recovering, Event::Opened) => Ready,
            (Launching | Recovering, Event::Failed) => Error,
            (Launching | Recovering, Event::FoundLocked) => ProfileLocked,
            (Launching | Recovering, Event::GaveUp) => Broken,
            (Idle | Ready | Recovering | Error | ProfileLocked, Event::Close) => Closing,
            (Closing, Event::Closed) | (Broken, Event::Reset) => Closed,
            _ => return None,
        })
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{Event::*, *};

    const EVENTS: [Event; 9] = [Open, Opened, Failed, FoundLocked, GaveUp, Lost, Close, Closed, Reset];

    fn walk(from: Status, events: &[Event]) -> Status {
        events.iter().fold(from, |status, event| status.after(*event).unwrap_or(status))
    }

    #[test]
    fn all_nine_statuses_can_be_reached() {
        let mut reached = HashSet::from([Status::Idle]);
        for _ in EVENTS {
            reached.extend(reached.clone().iter().flat_map(|status| EVENTS.map(|event| status.after(event))).flatten());
        }
        assert_eq!(reached.len(), 9);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_history_is_a_dead_end_and_only_a_reset_leaves_broken(history in prop::collection::vec(prop::sample::select(&EVENTS), 0..30)) {
            let status = walk(Status::Idle, &history);
            prop_assert_eq!(walk(status, &[Reset, Closed, Open, Opened]), Status::Ready);
            for event in EVENTS {
                let next = status.after(event);
                prop_assert!(next != Some(Status::Idle));
                prop_assert!(next != Some(Status::Ready) || matches!(event, Opened));
                prop_assert!(status != Status::Broken || next.is_none() || matches!(event, Reset));
            }
        }
    }
}

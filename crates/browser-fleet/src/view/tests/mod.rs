//! Tests of lean answers with no browser.
//!
//! `pages/NAME.json` records what the in-page script sent for `pages/NAME.html`: after it had loaded, and after each of
//! its `changes`. `tests/features/page/recorded-looks.test.mjs` checks the recordings, and makes new ones.

mod changes;
mod folds;
mod paging;
mod reading;
mod search;
mod views;

use std::sync::Arc;

use browser_driver::FrameLook;
use forge_primitives::{Role, SessionSlot};
use serde_json::Value;

use super::{FoldCount, Viewer};
use crate::{Settings, caller::Caller};

/// The recording of a small checkout page.
const SHOP: &str = include_str!("pages/shop.json");
/// The recording of a grid that draws 40 of its 500 orders.
const ORDERS: &str = include_str!("pages/orders.json");

fn look(recording: &str, moment: &str) -> FrameLook {
    let mut look = serde_json::from_str::<Value>(recording).unwrap()[moment].take();
    if look["patch"].is_object() {
        look["patch"] = look["patch"].to_string().into();
    }
    serde_json::from_value(look).unwrap()
}

/// A viewer of the recorded page as it was after loading.
fn viewer_with(recording: &str, configure: impl FnOnce(&mut Settings)) -> Viewer {
    let mut settings = Settings::default();
    configure(&mut settings);
    let slot = SessionSlot::named("shop", "ada", Role::Worker);
    let mut viewer = Viewer::default();
    viewer.prepare(&Caller::new(slot, Arc::new(settings), None, Default::default()), FoldCount::default());
    viewer.follow(&look(recording, "load")).unwrap();
    viewer
}

fn viewer(recording: &str) -> Viewer {
    viewer_with(recording, |_| {})
}

/// Compares printed lines. `expected` may start with a line break, so that it can begin on a line of its own.
#[track_caller]
fn assert_lines(actual: &str, expected: &str) {
    assert!(actual == expected.strip_prefix('\n').unwrap_or(expected), "the lines are:\n{actual}\n");
}

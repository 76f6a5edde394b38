use super::{ORDERS, assert_lines, look, viewer_with};
use crate::{
    error::Result,
    view::{Opened, Viewer},
};

/// A viewer of the orders that has shown its first view, and the text of that view.
fn small_view() -> (Viewer, String) {
    let mut viewer = viewer_with(ORDERS, |settings| settings.config.view_chars = Some(1200));
    let text = viewer.view(None).unwrap().text;
    (viewer, text)
}

/// The text of a fold, and the remark that comes with it.
fn open(viewer: &mut Viewer, id: &str) -> Result<(String, Option<&'static str>)> {
    match viewer.open(id.parse().unwrap())? {
        Opened::View(block, remark) => Ok((block.text, remark)),
        Opened::Passage(..) => panic!("{id} continues a reading"),
    }
}

#[test]
fn what_does_not_fit_is_folded_and_opens_under_its_headers() {
    let (mut viewer, text) = small_view();
    assert!(text.len() <= 1200 && text.ends_with(r#" to "Order 40 Shipped" [more=m1]"#), "{text}");
    let shown = text.matches("- row: Order").count();
    let (text, remark) = open(&mut viewer, "m1").unwrap();
    assert_eq!(remark, None);
    let header = "- grid \"Orders\" [ref=e1] (41 of 500 rows are drawn):\n  - row: Name | State";
    let rows = String::from_iter((shown + 1..=40).map(|number| format!("\n  - row: Order {number} | Shipped")));
    assert_lines(&text, &format!("{header}{rows}"));
}

#[test]
fn a_fold_opens_on_the_page_as_it_is_now_and_says_so() {
    let (mut viewer, _) = small_view();
    viewer.follow(&look(ORDERS, "removeOrder35")).unwrap();
    let (text, remark) = open(&mut viewer, "m1").unwrap();
    assert!(text.contains("Order 34 | Shipped\n  - row: Order 36"), "{text}");
    assert!(remark.unwrap().starts_with("The page has changed"));
}

#[test]
fn a_fold_that_is_unknown_or_has_left_the_page_is_stale() {
    let (mut viewer, _) = small_view();
    viewer.follow(&look(ORDERS, "removeAll")).unwrap();
    for id in ["m1", "m99"] {
        assert!(open(&mut viewer, id).unwrap_err().to_string().starts_with(&format!("The fold {id} is stale")));
    }
}

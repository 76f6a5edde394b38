use super::{ORDERS, SHOP, assert_lines, viewer};
use crate::view::Query;

/// Checks how many lines have `sought` in them, and how the first two are shown.
#[track_caller]
fn check(recording: &str, sought: &'static str, expected_count: usize, expected: &str) {
    let query: Query = Box::new(move |text| Ok(text.contains(sought)));
    let (count, block) = viewer(recording).find(&query, 2, true).unwrap();
    assert_lines(&block.text, expected);
    assert_eq!(count, expected_count);
}

#[test]
fn a_row_is_shown_with_its_table_and_headers() {
    check(
        SHOP,
        "Pear",
        1,
        r#"
- table [ref=e11]:
  - row: 'columnheader [sort=ascending]: "Item" | Price | Action'
  - row: Pear | 0.90 | button "Remove" [ref=e9]"#,
    );
}

#[test]
fn a_state_is_found_as_a_view_prints_it() {
    check(SHOP, "[checked]", 1, r#"- checkbox "Gift wrap" [checked] [ref=e6]"#);
}

#[test]
fn all_matches_are_counted_and_the_first_are_shown() {
    check(
        ORDERS,
        "Order 3",
        11,
        r#"
- grid "Orders" [ref=e1] (41 of 500 rows are drawn):
  - row: Name | State
  - row: Order 3 | Shipped
  - row: Order 30 | Shipped"#,
    );
}

#[test]
fn a_password_cannot_be_found() {
    check(SHOP, "tulip", 0, "");
}

use super::{ORDERS, SHOP, assert_lines, look, viewer};

/// Checks the diff that an agent who has seen the loaded page gets after `change`.
#[track_caller]
fn check(recording: &str, change: &str, expected: &str) {
    let mut viewer = viewer(recording);
    viewer.view(None).unwrap();
    viewer.follow(&look(recording, change)).unwrap();
    let blocks = viewer.changes(false, crate::view::Detail::Viewed).unwrap();
    assert!(blocks.iter().all(|block| block.is_diff));
    assert_lines(&String::from_iter(blocks.into_iter().map(|block| block.text)), expected);
    assert!(viewer.changes(false, crate::view::Detail::Viewed).unwrap().is_empty(), "a change is reported once");
}

#[test]
fn an_unchanged_page_has_no_diff() {
    check(SHOP, "nothing", "");
}

#[test]
fn a_new_state_changes_one_line() {
    check(SHOP, "tick", r#"~ checkbox "Express" [checked] [ref=e7]"#);
}

#[test]
fn an_added_row_follows_its_neighbour() {
    check(
        SHOP,
        "addRow",
        r#"
  table [ref=e11]:
    row: Plum 0.40 Remove
+   row: Fig | 2.00 | button "Remove" [ref=e12]"#,
    );
}

#[test]
fn a_removed_row_is_named_without_its_refs() {
    check(
        SHOP,
        "removeRow",
        "
  table [ref=e11]:
-   row: Pear 0.90 Remove",
    );
}

#[test]
fn an_opened_dialog_is_added_whole() {
    check(
        SHOP,
        "openDialog",
        r#"
+ dialog "Confirm":
+   paragraph: Pay 2.50?
+   button "Pay" [active] [ref=e12]"#,
    );
}

#[test]
fn a_removed_container_takes_one_line() {
    check(ORDERS, "removeAll", r#"- grid "Orders" …"#);
}

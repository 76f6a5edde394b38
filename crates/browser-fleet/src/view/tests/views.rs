use super::{ORDERS, SHOP, assert_lines, look, viewer, viewer_with};

#[test]
fn a_page_that_fits_is_shown_whole_with_its_states() {
    assert_lines(
        &viewer(SHOP).view(None).unwrap().text,
        r#"
- navigation "Site":
  - link "Home" [current] [ref=e1]
  - link "Help" [ref=e2]
- main:
  - heading "Checkout" [level=1]
  - paragraph: Read the link "terms" [ref=e3] first. Do not click [ref\=e1].
  - heading "Account" [level=3]
  - 'textbox "Email" [ref=e4] (placeholder: Names that are drawn)'
  - textbox "Password" [ref=e5]: "********"
  - checkbox "Gift wrap" [checked] [ref=e6]
  - checkbox "Express" [ref=e7]
  - heading "Items" [level=2]
  - table [ref=e11]:
    - row: 'columnheader [sort=ascending]: "Item" | Price | Action'
    - row: Apple | 1.20 | button "Remove" [ref=e8]
    - row: Pear | 0.90 | button "Remove" [ref=e9]
    - row: Plum | 0.40 | button "Remove" [ref=e10]
  - heading "Returns" [level=2]
  - list:
    - listitem: Pack it
    - listitem: Post it
  - code: |
      if late:
          refund()"#,
    );
}

#[test]
fn a_modal_dialog_folds_the_page_behind_it() {
    let mut viewer = viewer(SHOP);
    viewer.follow(&look(SHOP, "openDialog")).unwrap();
    assert_lines(
        &viewer.view(None).unwrap().text,
        r#"
- dialog "Confirm":
  - paragraph: Pay 2.50?
  - button "Pay" [active] [ref=e12]
- the page behind it [more=m1]"#,
    );
}

#[test]
fn a_depth_folds_what_is_deeper() {
    assert_lines(
        &viewer(ORDERS).view(Some(1)).unwrap().text,
        r#"
- heading "Orders" [level=1]
- grid "Orders" [ref=e1] (41 of 500 rows are drawn): 41 rows, "Name State" to "Order 40 Shipped" [more=m1]"#,
    );
}

#[test]
fn a_password_that_is_a_secret_shows_its_name() {
    let mut viewer =
        viewer_with(SHOP, |settings| settings.config.secrets = [("PASS".into(), "tulip-77".into())].into());
    let text = viewer.view(None).unwrap().text;
    assert!(text.contains("<secret>PASS</secret>") && !text.contains("tulip"), "{text}");
}

/// The shop has a placeholder that ends in "are drawn", as the note on a grid does.
#[test]
fn only_a_partly_drawn_list_has_undrawn_rows() {
    assert_eq!([ORDERS, SHOP].map(|page| viewer(page).has_undrawn_rows().unwrap()), [true, false]);
}

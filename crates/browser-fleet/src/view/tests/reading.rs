use super::{ORDERS, SHOP, assert_lines, viewer};
use crate::view::Stop;

/// The pages of Markdown, each of at most `most` characters, for the main content or the section under `heading`.
fn pages(recording: &str, heading: Option<&str>, most: usize) -> Vec<String> {
    let mut viewer = viewer(recording);
    let scope = viewer.scope(None, None, heading).unwrap();
    let mut next = Some(viewer.passage(&scope, Vec::new()).unwrap());
    let next_page = || {
        let (text, _, stop) = next.take()?.page(most);
        if let Stop::Full(rest) = stop {
            next = Some(rest);
        }
        Some(text)
    };
    std::iter::from_fn(next_page).collect()
}

#[track_caller]
fn check(heading: Option<&str>, expected: &str) {
    assert_lines(&pages(SHOP, heading, 10_000).concat(), expected);
}

#[test]
fn a_page_reads_as_markdown() {
    check(
        None,
        "
[Home](/)

[Help](/help)

# Checkout

Read the [terms](/terms%20%28new%29) first. Do not click [ref=e1].

### Account

Email

Password: ********

[x] Gift wrap

[ ] Express

## Items

| Item | Price | Action |
|---|---|---|
| Apple | 1.20 | Remove |
| Pear | 0.90 | Remove |
| Plum | 0.40 | Remove |

## Returns

3. Pack it
4. Post it

```
if late:
    refund()
```",
    );
}

#[test]
fn a_section_ends_at_the_next_heading_of_its_level() {
    check(
        Some("items"),
        "
## Items

| Item | Price | Action |
|---|---|---|
| Apple | 1.20 | Remove |
| Pear | 0.90 | Remove |
| Plum | 0.40 | Remove |",
    );
}

#[test]
fn an_unknown_heading_is_refused_with_the_headings_that_exist() {
    let refusal = viewer(SHOP).scope(None, None, Some("Tax")).err().unwrap().to_string();
    assert_eq!(refusal, r#"No heading has "Tax" in it. The headings are ["Checkout","Account","Items","Returns"]."#);
}

#[test]
fn each_page_of_a_long_table_has_its_header_and_no_row_is_lost() {
    let pages = pages(ORDERS, None, 300);
    assert!(pages.len() > 1 && pages[0].contains("(41 of 500 rows are drawn.)"), "{pages:?}");
    for page in &pages {
        assert!(page.len() <= 300 && page.contains("| Name | State |\n|---|---|\n| Order"), "{page}");
    }
    let rows = pages.iter().flat_map(|page| page.lines()).filter(|line| line.starts_with("| Order"));
    assert!(rows.eq((1..=40).map(|number| format!("| Order {number} | Shipped |"))));
}

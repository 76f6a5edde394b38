//! Every line of a page can be reached through its folds, however large or deep the page is.

use std::{collections::HashSet, ops::Range, sync::Arc};

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::view::{
    layout::{Entry, print},
    mirror::PageState,
    node::{Head, Node, Piece},
    paging, priority,
    sheet::Sheet,
    viewer::longest_line,
};

/// A tree from each line's depth and text.
fn page(lines: impl Iterator<Item = (usize, String)>, room: usize) -> Arc<Node> {
    let mut open: Vec<Vec<Arc<Node>>> = vec![Vec::new()];
    let mut keys = 1..;
    let mut node = |head, children| Node::new(keys.next().unwrap(), head, children, longest_line(room));
    for (depth, text) in lines.chain([(0, "The end".to_owned())]) {
        while open.len() > depth + 1 {
            let list = node(Head::of_role("list"), open.pop().unwrap());
            open.last_mut().unwrap().push(list);
        }
        open.resize(depth + 1, Vec::new());
        open[depth].push(node(Head { pieces: vec![Piece::Text(text)], ..Head::of_role("row") }, Vec::new()));
    }
    node(Head::of_role("page"), open.pop().unwrap())
}

/// Opens every fold, and checks that each view fits. Gives how many folds deep the furthest line is.
fn unfold(root: Arc<Node>, room: usize) -> usize {
    let sheet = Sheet::whole(&root, None);
    let state = PageState {
        content_start: Default::default(),
        left_out: Default::default(),
        on_screen: sheet.rows.iter().skip(sheet.rows.len() / 2).take(40).map(|row| row.node.key).collect(),
        root,
        popups: HashSet::new(),
        modals: HashSet::new(),
        restyled: Vec::new(),
        focus: None,
        focus_was_aimed_at: false,
        aim_is_in_sight: false,
    };
    let mut unseen: HashSet<usize> = sheet.all().collect();
    let mut views = vec![priority::view(&sheet, &state, room, None, &[])];
    for depth in 0..20 {
        let mut folds: Vec<Range<usize>> = Vec::new();
        for entries in views {
            let text = print(&sheet, &entries, |_| "m1234567".into());
            assert!(text.encode_utf16().count() <= room, "{text}");
            for entry in entries {
                match entry {
                    Entry::Line(index) => _ = unseen.remove(&index),
                    Entry::Fold(range) => folds.push(range),
                    _ => {}
                }
            }
        }
        if folds.is_empty() {
            assert_eq!(unseen, HashSet::new());
            return depth;
        }
        views = folds.into_iter().map(|range| paging::open(&sheet, range, depth > 0, room)).collect();
    }
    panic!("the folds do not end");
}

#[test]
fn each_of_a_hundred_thousand_rows_is_within_three_folds() {
    let rows =
        (0..100_000).map(|number| (1, format!("Order {number} | View | Cancel | Shipped to the north on Monday")));
    assert_eq!(unfold(page(rows, 6000), 6000), 3);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_page_unfolds_whole_and_each_view_fits(
        lines in vec((0..16usize, prop_oneof![9 => "[a-z0-9 :'\"é字😀]{1,60}", 1 => "[a-z'\"😀 ]{300,2000}"]), 0..200),
        room in 1000..7000usize,
    ) {
        let depth = unfold(page(lines.into_iter(), room), room);
        prop_assert!(depth <= 3 || room < 3000);
    }
}

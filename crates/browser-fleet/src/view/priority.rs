//! Decides which lines get a view's limited room: popups, alerts, the focus and the screen first, then the rest.

use std::ops::Range;

use super::{
    layout::{Entry, FOLD_COST, Selection, cost_of},
    mirror::PageState,
    sheet::{Sheet, Sign},
};

/// The roles of the parts that surround a page's content.
pub(super) const MENUS: &[&str] = &["banner", "complementary", "contentinfo", "menubar", "navigation"];
const LANDMARKS: &[&str] = &[
    "banner",
    "canvas",
    "complementary",
    "contentinfo",
    "dialog",
    "form",
    "grid",
    "iframe",
    "main",
    "navigation",
    "search",
    "table",
];
const ALERTS: &[&str] = &["alert", "alertdialog", "status"];
const FORM_CONTROLS: &[&str] =
    &["button", "checkbox", "combobox", "listbox", "radio", "searchbox", "slider", "spinbutton", "switch", "textbox"];
/// How many layers a view of a modal shows at most, and the room that each needs.
const MOST_LAYERS: usize = 5;
const LEAST_SHARE: usize = 400;
const BEHIND: &str = "the page behind it";
/// The options of a `<select>` that cost more are not counted as on the screen.
const LONG_OPTIONS: usize = 240;

/// A first view whose screen has fewer lines of the main content gets the start of that content too.
const LEAST_CONTENT_LINES: usize = 3;

/// For each row, whether it is in the page's content, as against its menus.
pub(super) fn content_of(sheet: &Sheet) -> Vec<bool> {
    let has_main = sheet
        .with_role(&["main"])
        .any(|main| sheet.tree(main).len() > 1 || !sheet.rows[main].node.head.pieces.is_empty());
    let mut is_content: Vec<bool> = Vec::with_capacity(sheet.rows.len());
    for row in &sheet.rows {
        let above = row.parent.map_or(!has_main, |parent| is_content[parent]);
        is_content.push(row.node.head.role == "main" || above && !row.node.head.is_one_of(MENUS));
    }
    is_content
}

/// A view of a page or an element. While a modal is open, that is all that it shows. `known` are the rows of the menus
/// that the agent has seen.
pub(super) fn view(sheet: &Sheet, state: &PageState, room: usize, depth: Option<usize>, known: &[usize]) -> Vec<Entry> {
    if let Some(depth) = depth {
        let mut selection = Selection::new(sheet, sheet.all());
        selection.spend(sheet.all().filter(|index| sheet.rows[*index].depth < depth), room);
        return selection.entries();
    }
    if !sheet.all().any(|index| state.modals.contains(&sheet.rows[index].node.key)) {
        return choose(sheet, sheet.all(), state, room, known);
    }
    // A list that a modal has opened lies outside of it in the document.
    let mut modals: Vec<Range<usize>> = Vec::new();
    for index in sheet.all().filter(|index| state.popups.contains(&sheet.rows[*index].node.key)) {
        match modals.last_mut() {
            Some(last) if last.contains(&index) => {}
            Some(last) if last.end == index && sheet.rows[last.start].parent == sheet.rows[index].parent => {
                last.end = sheet.rows[index].end
            }
            _ => modals.push(sheet.tree(index)),
        }
    }
    let behind = [Entry::Named(sheet.all(), BEHIND)];
    let is_apart = |index: &usize| !modals.iter().any(|modal| modal.contains(index));
    let alerts: Vec<_> = sheet.with_role(&["alert"]).filter(is_apart).map(|alert| sheet.tree(alert)).collect();
    let alerts = alerts.into_iter().filter(|alert| sheet.cost(alert) < room / 8).take(2);
    let alerts: Vec<Entry> = alerts.flatten().map(Entry::Line).collect();
    // The last modals in the document are the ones in front.
    let front = &modals[modals.len().saturating_sub((room / LEAST_SHARE).clamp(1, MOST_LAYERS))..];
    let mut left = room - cost_of(sheet, &behind) - cost_of(sheet, &alerts);
    let mut entries = Vec::new();
    for (at, modal) in front.iter().enumerate() {
        let reserved: usize =
            front[at + 1..].iter().map(|later| sheet.cost(later).min(left / (front.len() - at))).sum();
        let chosen = choose(sheet, modal.clone(), state, left - reserved, &[]);
        left = left.saturating_sub(cost_of(sheet, &chosen));
        entries.extend(chosen);
    }
    entries.into_iter().chain(alerts).chain(behind).collect()
}

fn choose(sheet: &Sheet, range: Range<usize>, state: &PageState, room: usize, known: &[usize]) -> Vec<Entry> {
    if sheet.cost(&range) <= room && known.is_empty() {
        return range.map(Entry::Line).collect();
    }
    let head = |index: usize| &sheet.rows[index].node.head;
    let rows = || range.clone();
    let is_content = content_of(sheet);
    let is_on_screen = |index: &usize| {
        let node = &sheet.rows[*index].node;
        let is_options = |row: usize| head(row).role == "options" && sheet.rows[row].node.total > LONG_OPTIONS;
        state.on_screen.contains(&node.key) && !is_options(*index) && !sheet.rows[*index].parent.is_some_and(is_options)
    };
    let on_screen: Vec<usize> = rows().filter(is_on_screen).collect();
    let screen =
        |wanted: bool| on_screen.iter().copied().filter(|index| is_content[*index] == wanted).collect::<Vec<_>>();
    let popups = || {
        rows().filter(|index| state.popups.contains(&sheet.rows[*index].node.key)).flat_map(|popup| sheet.tree(popup))
    };
    let focus = state.focus.as_deref().and_then(|focus| rows().find(|index| head(*index).has_ref(focus)));
    let first_seen = screen(true).into_iter().find(|index| sheet.tree(*index).len() == 1).unwrap_or(range.start);
    let onwards = || (first_seen..range.end).chain(range.start..first_seen);
    let headings = |level| onwards().filter(move |index| head(*index).level() == Some(level));
    let is_form_control = |index: &usize| is_content[*index] && head(*index).unwrapped().is_one_of(FORM_CONTROLS);

    let mut selection = Selection::new(sheet, range.clone());
    let percent = |share: usize| room * share / 100;
    selection.spend(popups().filter(is_on_screen), percent(60));
    selection.spend(popups(), percent(90));
    let is_behind_popup = popups().any(|index| !selection.has(index));
    if is_behind_popup {
        return selection.entries();
    }
    selection.spend(sheet.with_role(ALERTS).flat_map(|alert| sheet.tree(alert).take(8)), percent(70));
    selection.spend(focus.into_iter(), percent(75));
    selection.fold_known(known);
    let unknown = sheet.cost(&range) - known.iter().map(|menu| sheet.cost(&sheet.tree(*menu))).sum::<usize>();
    if unknown + known.len() * FOLD_COST <= room {
        selection.spend(rows(), room);
        return selection.entries();
    }
    // On many pages the first screen has only banners and menus.
    let start = Vec::from_iter(rows().filter(|index| state.content_start.contains(&sheet.rows[*index].node.key)));
    if start.iter().filter(|index| is_on_screen(index)).count() < start.len().min(LEAST_CONTENT_LINES) {
        selection.spend(start.into_iter(), percent(45));
    }
    selection.spend(screen(true).into_iter(), percent(75));
    selection.spend(sheet.with_role(LANDMARKS).filter(|index| sheet.rows[*index].depth < 3).take(10), percent(85));
    selection.spend(onwards().filter(is_form_control).take(12), percent(88));
    selection.spend(screen(false).into_iter().take(30), percent(92));
    selection.spend(headings(1).chain(headings(2)).filter(|index| is_content[*index]).take(16), percent(96));
    selection.spend(screen(true).into_iter().chain(screen(false)), percent(96));
    // What is off the screen only fills a view that would otherwise say little.
    selection.spend(onwards().filter(|index| is_content[*index]), percent(50));
    selection.entries()
}

/// Chooses the rows of a diff or a search: popups and alerts first, and then the start of each run of similar lines.
pub(super) fn excerpts(sheet: &Sheet, state: &PageState, room: usize) -> Vec<Entry> {
    let key = |index: &usize| sheet.rows[*index].node.key;
    let is_opened = |index: &usize| sheet.rows[*index].sign == Sign::Added && state.popups.contains(&key(index));
    let opened: usize = sheet.all().filter(is_opened).map(|popup| sheet.cost(&sheet.tree(popup))).sum();
    // What has changed behind a popup that has just opened gets little room.
    let room = if opened > 0 { room.min(opened + room / 8 + FOLD_COST) } else { room };
    if sheet.cost(&sheet.all()) <= room {
        return sheet.all().map(Entry::Line).collect();
    }
    let is_new = |index: &usize| matches!(sheet.rows[*index].sign, Sign::Added | Sign::Changed);
    let popups = sheet.all().filter(|index| state.popups.contains(&key(index))).flat_map(|popup| sheet.tree(popup));
    // Among many lines of one kind, such as rows, a line of another kind is the most informative.
    let role = |index: usize| sheet.rows.get(index).map(|row| (&row.node.head.role, row.parent, row.sign));
    let starts_run = |index: &usize| index.checked_sub(1).is_none_or(|before| role(before) != role(*index));

    let mut selection = Selection::new(sheet, sheet.all());
    selection.spend(popups, if opened > 0 { room } else { room * 6 / 10 });
    selection.spend(sheet.with_role(ALERTS).flat_map(|alert| sheet.tree(alert).take(8)), room * 7 / 10);
    let run_starts: Vec<usize> = sheet.all().filter(starts_run).collect();
    selection.spend(run_starts.iter().copied().take(10).chain(run_starts.iter().copied().rev().take(5)), room * 8 / 10);
    selection.spend(sheet.all().filter(|index| is_new(index) && state.on_screen.contains(&key(index))), room);
    selection.spend(sheet.all(), room);
    selection.entries()
}

//! What an agent has been shown of one tab, and what to show it next.

mod scope;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use browser_driver::{Aspect, FrameLook, LinesVersion};

use super::{
    changes,
    folds::{Fold, FoldCount, FoldId, FoldedRows, Folds},
    layout::{self, Entry},
    menus::KnownMenus,
    mirror::{Mirror, PageState},
    node::{Key, Node},
    paging,
    patch::LineOptions,
    priority,
    reading::Passage,
    search::{Query, matches, search},
    sheet::{Sheet, SheetKind, Sign},
};
use crate::{Error, caller::Caller, error::Result};

/// A diff that costs at most this much is never replaced by a view.
const SMALL_DIFF: usize = 500;
/// The most lines that are remembered as shown. Beyond that, all are forgotten.
const MOST_TOLD: usize = 100_000;
const CHANGED: &str = "The page has changed since that fold was named. This is what stands in its place now.";
const OUTDATED: &str = "The page has changed since this reading began. It goes on with the text as it was then.";

/// A view or a diff, printed.
pub(crate) struct Block {
    pub is_diff: bool,
    pub text: String,
}

/// How an answer shows a page that a diff cannot stand for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Viewed,
    /// As one fold, for an agent that has just read what it wanted of the page.
    Folded,
}

/// What a fold holds, and a remark if the page has changed under it.
pub(crate) enum Opened {
    View(Block, Option<&'static str>),
    Passage(Passage, Option<&'static str>),
}

#[derive(Default)]
pub(crate) struct Viewer {
    mirror: Mirror,
    /// The options that the lines were built with, and the URL parameters that were redacted.
    options: Option<(LineOptions, Vec<String>)>,
    room: usize,
    count: FoldCount,
    folds: Folds,
    now: Option<PageState>,
    /// The page as the last answer left it.
    seen: Option<PageState>,
    /// The lines that the agent has been shown since the document loaded.
    told: HashSet<Key>,
    menus: KnownMenus,
    /// What has been drawn differently since the last answer.
    restyled: Vec<(Option<Key>, Aspect)>,
    /// A cache of the sheet of all lines, with the tree and the focus that it was made from.
    listed: Option<(Arc<Node>, Option<String>, Arc<Sheet>)>,
}

impl Viewer {
    /// Adopts a caller's settings, and returns the version of each frame's lines that the viewer already has.
    pub fn prepare(&mut self, caller: &Caller, count: FoldCount) -> HashMap<String, LinesVersion> {
        let config = caller.config();
        let room = config.view_chars();
        let fits = |(options, params): &(LineOptions, Vec<String>)| {
            options.secrets == caller.secret_values() && *params == config.redact_url_params
        };
        if self.room != room || !self.options.as_ref().is_some_and(fits) {
            let options = LineOptions {
                redactor: caller.redactor.clone(),
                secrets: caller.secret_values(),
                longest_line: longest_line(room),
            };
            *self = Self { options: Some((options, config.redact_url_params.clone())), room, ..Self::default() };
        }
        self.count = count;
        self.mirror.known()
    }

    fn options(&self) -> Result<LineOptions> {
        Ok(self.options.as_ref().ok_or_else(unread)?.0.clone())
    }

    fn now(&self) -> Result<PageState> {
        self.now.clone().ok_or_else(unread)
    }

    /// Updates the lines from a look at the page. Returns true if anything has changed since the last look.
    pub fn follow(&mut self, look: &FrameLook) -> Result<bool> {
        let state = self.mirror.follow(look, &self.options()?)?;
        let old = self.now.replace(state.clone());
        if old.as_ref().is_some_and(|old| old.root.key >> 32 != state.root.key >> 32) {
            self.folds.clear();
            self.seen = None;
            self.told.clear();
        }
        if let Some(seen) = self.seen.as_mut().filter(|seen| seen.root.holds_unread) {
            seen.root = seen.root.completed(Some(&state.root)).unwrap_or_else(|| state.root.clone());
        }
        self.restyled.extend(&state.restyled);
        Ok(!state.restyled.is_empty() || old.is_none_or(|old| changes::differ(&old.root, &state.root)))
    }

    /// True if the last look has left rows unread.
    pub fn has_unread_rows(&self) -> bool {
        self.now.as_ref().is_some_and(|now| now.root.holds_unread)
    }

    /// Makes the next answer show a view instead of a diff, for a reader who has not seen the last answer.
    pub fn forget_shown(&mut self) {
        self.seen = None;
        self.told.clear();
        self.menus.clear();
    }

    fn whole(&mut self) -> Result<Arc<Sheet>> {
        let PageState { root, focus, .. } = self.now()?;
        let known = self.listed.take().filter(|(old, old_focus, _)| Arc::ptr_eq(old, &root) && *old_focus == focus);
        let sheet = known.map_or_else(|| Arc::new(Sheet::whole(&root, focus.as_deref())), |(.., sheet)| sheet);
        self.listed = Some((root, focus, sheet.clone()));
        Ok(sheet)
    }

    fn print(&mut self, sheet: &Arc<Sheet>, entries: &[Entry], is_inner: bool) -> Result<Block> {
        let page = self.now()?.root;
        if self.told.len() > MOST_TOLD {
            self.told.clear();
        }
        self.told.extend(
            entries.iter().filter_map(|entry| {
                if let Entry::Line(index) = entry { Some(sheet.rows[*index].node.key) } else { None }
            }),
        );
        let text = layout::print(sheet, entries, |entry| {
            let (Entry::Fold(range) | Entry::Known(range) | Entry::Named(range, _)) = entry else {
                return String::new();
            };
            let lines =
                FoldedRows { sheet: sheet.clone(), range: range.clone(), page: Arc::downgrade(&page), is_inner };
            self.folds.add(Fold::Lines(lines), &self.count).to_string()
        });
        self.folds.trim();
        Ok(Block { is_diff: sheet.kind == SheetKind::Changes, text })
    }

    fn view_within(&mut self, room: usize, depth: Option<usize>) -> Result<Block> {
        let sheet = self.whole()?;
        let entries = priority::view(&sheet, &self.now()?, room, depth, &self.menus.among(&sheet));
        self.menus.note(&sheet, &entries);
        self.print(&sheet, &entries, false)
    }

    fn show_page(&mut self, detail: Detail) -> Result<Vec<Block>> {
        let sheet = self.whole()?;
        if detail == Detail::Viewed || sheet.cost(&sheet.all()) <= SMALL_DIFF {
            return Ok(vec![self.view(None)?]);
        }
        self.seen = None;
        Ok(vec![self.print(&sheet, &[Entry::Named(sheet.all(), "the page")], false)?])
    }

    /// A view of the page, which later changes build on.
    pub fn view(&mut self, depth: Option<usize>) -> Result<Block> {
        self.seen = Some(self.now()?);
        self.restyled.clear();
        self.view_within(self.room, depth)
    }

    /// A view of one element, from a look at it.
    pub fn view_of_element(&mut self, look: &FrameLook, depth: Option<usize>) -> Result<Block> {
        let state = PageState { modals: HashSet::new(), ..self.mirror.state_of_element(look, &self.options()?)? };
        let sheet = Arc::new(Sheet::whole(&state.root, self.now()?.focus.as_deref()));
        self.print(&sheet, &priority::view(&sheet, &state, self.room, depth, &[]), false)
    }

    /// What has changed since the last answer: a diff, a view, both, or nothing.
    pub fn changes(&mut self, has_new_address: bool, detail: Detail) -> Result<Vec<Block>> {
        let now = self.now()?;
        let restyled = std::mem::take(&mut self.restyled);
        let Some(seen) = self.seen.replace(now.clone()) else { return self.show_page(detail) };
        let focus_is_news = now.focus != seen.focus && !now.focus_was_aimed_at && seen.popups.is_subset(&now.popups);
        let diff = Arc::new(changes::between(&seen.root, &now.root, now.focus.as_deref(), focus_is_news));
        let cost = diff.cost(&diff.all());
        let added: usize = diff.rows.iter().filter(|row| row.sign == Sign::Added).map(|row| row.node.cost).sum();
        let is_another_page = added * 3 > now.root.total * 2 || has_new_address && cost > self.room / 2;
        if cost > SMALL_DIFF && is_another_page && now.popups.is_subset(&seen.popups) {
            return self.show_page(detail);
        }

        let has_moved = !now.aim_is_in_sight || has_new_address || !seen.modals.is_empty();
        let shown: HashSet<Key> = diff.rows.iter().map(|row| row.node.key).collect();
        let untold = now.on_screen.iter().filter(|key| !self.told.contains(key) && !shown.contains(key));
        let is_elsewhere =
            now.on_screen.difference(&seen.on_screen).count() * 3 > now.on_screen.len() || !seen.modals.is_empty();
        let needs_view = detail == Detail::Viewed
            && has_moved
            && is_elsewhere
            && now.modals.is_empty()
            && untold.count() * 3 > now.on_screen.len();
        let mut blocks = Vec::new();
        if cost > 0 {
            let entries = priority::excerpts(&diff, &now, if needs_view { self.room / 3 } else { self.room });
            blocks.push(self.print(&diff, &entries, false)?);
        }
        if cost == 0 && !needs_view && !restyled.is_empty() {
            let sheet = Arc::new(changes::restyled(&now.root, &restyled));
            blocks.push(self.print(&sheet, &Vec::from_iter(sheet.all().map(Entry::Line)), false)?);
        }
        if needs_view {
            blocks.push(self.view_within(self.room - cost.min(self.room / 3), None)?);
        }
        Ok(blocks)
    }

    /// The lines of a fold as they are now.
    fn lines_of(&mut self, id: FoldId, lines: FoldedRows) -> Result<(FoldedRows, Option<&'static str>)> {
        let page = self.now()?.root;
        if lines.page.as_ptr() == Arc::as_ptr(&page) {
            return Ok((lines, None));
        }
        let (lines, differs) = lines.carried_over(&self.whole()?, &page).ok_or_else(|| id.stale())?;
        Ok((lines, differs.then_some(CHANGED)))
    }

    pub fn open(&mut self, id: FoldId) -> Result<Opened> {
        match self.folds.get(id)? {
            Fold::Lines(lines) => {
                let (FoldedRows { sheet, range, is_inner, .. }, remark) = self.lines_of(id, lines)?;
                Ok(Opened::View(self.print(&sheet, &paging::open(&sheet, range, is_inner, self.room), true)?, remark))
            }
            Fold::Passage(passage) => {
                let now = Arc::as_ptr(&self.now()?.root);
                let is_current = passage.reading.lock().page.as_ref().is_none_or(|page| page.as_ptr() == now);
                let is_outdated = !is_current && !passage.remainder().1;
                Ok(Opened::Passage(passage, is_outdated.then_some(OUTDATED)))
            }
        }
    }

    pub fn is_passage(&self, id: FoldId) -> bool {
        matches!(self.folds.get(id), Ok(Fold::Passage(_)))
    }

    pub fn has_match(&mut self, query: &Query) -> Result<bool> {
        Ok(!matches(&*self.whole()?, query)?.is_empty())
    }

    /// Returns how many lines match, and prints the first `most`. With `is_cut`, what does not fit in a view is folded.
    pub fn find(&mut self, query: &Query, most: usize, is_cut: bool) -> Result<(usize, Block)> {
        let now = self.now()?;
        let (count, sheet) = search(&*self.whole()?, query, most, now.focus.as_deref())?;
        let sheet = Arc::new(sheet);
        let entries = match sheet.all() {
            all if is_cut && !all.is_empty() => paging::open(&sheet, all, false, self.room),
            all => all.map(Entry::Line).collect(),
        };
        Ok((count, self.print(&sheet, &entries, true)?))
    }

    /// Whether a list says that it has more rows than are drawn.
    pub fn has_undrawn_rows(&mut self) -> Result<bool> {
        Ok(self.whole()?.rows.iter().any(|row| row.node.head.has_undrawn_rows))
    }
}

/// The most that one line may cost, so that a view always has room for several.
pub(super) fn longest_line(room: usize) -> usize {
    (room / 4).min(1500)
}

fn unread() -> Error {
    Error::refused("The page has not been read yet.")
}

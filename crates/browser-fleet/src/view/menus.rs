//! Remembers the banners, menus and side bars that an agent has been shown, so that a new view need not repeat them.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    layout::{Entry, FOLD_COST},
    node::{Head, Piece},
    priority::MENUS,
    sheet::Sheet,
};

/// Beyond this many, all menus are forgotten.
const MOST_MENUS: usize = 1000;

/// A menu is known by what it says. Its refs differ from page to page, and so does the item that is current.
#[derive(Default)]
pub(super) struct KnownMenus(HashSet<u64>);

/// The outermost menus that take more room than a fold.
fn menus_in(sheet: &Sheet) -> impl Iterator<Item = usize> {
    let is_outermost = |menu: &usize| !sheet.ancestors(*menu).any(|above| sheet.rows[above].node.head.is_one_of(MENUS));
    sheet.with_role(MENUS).filter(is_outermost).filter(|menu| sheet.cost(&sheet.tree(*menu)) > FOLD_COST)
}

fn hash_head(head: &Head, hasher: &mut DefaultHasher) {
    (&head.role, &head.name, &head.note).hash(hasher);
    let lasting = head.marks.iter().filter(|mark| !mark.is_current() && !mark.is_guess);
    lasting.for_each(|mark| (&mark.name, &mark.value).hash(hasher));
    for piece in &head.pieces {
        match piece {
            Piece::Text(text) => text.hash(hasher),
            Piece::Control(control) => hash_head(control, hasher),
            Piece::Border => {}
        }
    }
}

fn digest(sheet: &Sheet, menu: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    sheet
        .tree(menu)
        .filter(|row| !sheet.is_part(*row))
        .for_each(|row| hash_head(&sheet.rows[row].node.head, &mut hasher));
    hasher.finish()
}

impl KnownMenus {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The rows of the menus that are as the agent last saw them.
    pub fn among(&self, sheet: &Sheet) -> Vec<usize> {
        menus_in(sheet).filter(|menu| !self.0.is_empty() && self.0.contains(&digest(sheet, *menu))).collect()
    }

    /// Notes the menus of which a view has shown more than the first line.
    pub fn note(&mut self, sheet: &Sheet, entries: &[Entry]) {
        if self.0.len() > MOST_MENUS {
            self.0.clear();
        }
        let shown = menus_in(sheet).filter(|menu| entries.contains(&Entry::Line(menu + 1)));
        self.0.extend(shown.map(|menu| digest(sheet, menu)));
    }
}

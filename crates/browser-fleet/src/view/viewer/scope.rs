//! Chooses the lines that `browser_read` covers, and makes the folds that continue a long text.

use std::{ops::Range, sync::Arc};

use browser_driver::{FrameLook, VirtualList};

use super::Viewer;
use crate::{
    error::Result,
    view::{
        folds::{Fold, FoldId},
        node::Key,
        reading::{self, Passage, Scope},
        sheet::Sheet,
    },
};

impl Viewer {
    /// What `browser_read` is to read: a fold, an element or the main content, or the section under a heading there.
    pub fn scope(&mut self, fold: Option<FoldId>, element: Option<&FrameLook>, heading: Option<&str>) -> Result<Scope> {
        let mut remark = None;
        let mut left_out = Vec::new();
        let (sheet, range) = match (fold, element) {
            (Some(id), _) => {
                let Fold::Lines(lines) = self.folds.get(id)? else { return Err(id.stale()) };
                let (lines, changed) = self.lines_of(id, lines)?;
                remark = changed.map(str::to_owned);
                (lines.sheet, Some(lines.range))
            }
            (None, Some(look)) => {
                let sheet = Sheet::whole(&self.mirror.state_of_element(look, &self.options()?)?.root, None);
                let all = sheet.all();
                (Arc::new(sheet), Some(all))
            }
            (None, None) => (self.whole()?, None),
        };
        let ranges: Vec<Range<usize>> = match (heading, range) {
            (Some(heading), range) => {
                let (section, rivals) = reading::section(&sheet, range.unwrap_or(sheet.all()), heading)?;
                remark = rivals.or(remark);
                vec![section]
            }
            (None, Some(range)) => vec![range],
            (None, None) => {
                let [content, rest] = reading::main_content(&sheet, &self.now()?.left_out);
                left_out = rest;
                content
            }
        };
        Ok(Scope { sheet, ranges, left_out, page: self.now()?.root, remark })
    }

    /// The frames in a scope. Each has the keys of its outermost lines in the scope, or `None` if the whole frame is in it.
    pub fn frames_in(&self, scope: &Scope) -> Vec<(String, Option<Vec<u32>>)> {
        let mut frames: Vec<(String, Option<Vec<u32>>)> = Vec::new();
        let Scope { sheet, ranges, page, .. } = scope;
        let is_page = sheet.with_role(&["main"]).next().is_none()
            && ranges.iter().map(Range::len).sum::<usize>() * 2 > sheet.rows.len();
        frames.extend(self.mirror.frame_of(page.key).filter(|_| is_page).map(|frame| (frame.to_owned(), None)));
        for range in ranges {
            for row in sheet.rows[range.clone()].iter() {
                let parent =
                    row.parent.filter(|parent| range.contains(parent)).map(|parent| sheet.rows[parent].node.key);
                let is_outermost = parent.is_none_or(|parent| parent >> 32 != row.node.key >> 32);
                let Some(frame) = self.mirror.frame_of(row.node.key).filter(|_| is_outermost) else { continue };
                match frames.iter_mut().find(|(known, _)| known == frame) {
                    Some((_, keys)) => keys
                        .iter_mut()
                        .filter(|_| !row.node.children.is_empty())
                        .for_each(|keys| keys.push(row.node.key as u32)),
                    None => frames.push((frame.to_owned(), parent.is_none().then(|| vec![row.node.key as u32]))),
                }
            }
        }
        frames
    }

    /// Every frame, in the form of [`frames_in`](Self::frames_in).
    pub fn all_frames(&self) -> Vec<(String, Option<Vec<u32>>)> {
        self.mirror.frames().map(|frame| (frame.clone(), None)).collect()
    }

    pub fn passage(&self, scope: &Scope, lists: Vec<VirtualList>) -> Result<Passage> {
        let keyed = lists.into_iter().map(|list| (self.mirror.number_of(list.frame()) | Key::from(list.key), list));
        Ok(Passage::new(scope, keyed.collect(), self.options()?))
    }

    /// The line that ends a page of a reading, with a fold for the rest.
    pub fn fold_passage(&mut self, rest: Passage) -> String {
        let amount = match rest.remainder() {
            (_, true) => "More rows".to_owned(),
            (characters, false) => format!("{characters} more characters"),
        };
        self.fold_with(rest, &amount)
    }

    /// The line that stands for what the main content has left out.
    pub fn fold_left_out(&mut self, rest: Passage) -> String {
        let words = format!("Left out: {} characters", rest.remainder().0);
        self.fold_with(rest, &words)
    }

    fn fold_with(&mut self, passage: Passage, words: &str) -> String {
        let id = self.folds.add(Fold::Passage(passage), &self.count);
        self.folds.trim();
        format!("{words} [more={id}]")
    }
}

//! A text that `browser_read` gives a page at a time. The rows of a virtual list join it as they are collected.

use std::{collections::HashMap, ops::Range, sync::Arc};

use browser_driver::VirtualList;
use parking_lot::Mutex;

use super::{
    glance::content_of,
    markdown::{Frame, Text, Writer, bare_title, fence_for},
    node::{Key, Node},
    patch::Style,
    sheet::Sheet,
    wording::excerpt,
};
use crate::{Error, error::Result};

const MOST_HEADINGS_NAMED: usize = 30;
/// Longer lines go on in the next, so that each fits the smallest page.
const LONGEST_LINE: usize = 100_000;

/// The rows that are to be read.
pub(crate) struct Scope {
    pub(super) sheet: Arc<Sheet>,
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) page: Arc<Node>,
    /// Something that the reader should know of the choice.
    pub remark: Option<String>,
}

pub(super) fn main_content(sheet: &Sheet) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for index in content_of(sheet).into_iter().enumerate().filter(|(_, is_content)| *is_content).map(|(index, _)| index)
    {
        match ranges.last_mut().filter(|last| last.end == index) {
            Some(last) => last.end += 1,
            None => ranges.push(index..index + 1),
        }
    }
    if ranges.is_empty() { vec![sheet.all()] } else { ranges }
}

/// The section under a heading, up to the next of its level, and a remark if other headings fit as well.
pub(super) fn section(sheet: &Sheet, within: Range<usize>, wanted: &str) -> Result<(Range<usize>, Option<String>)> {
    let name = |index: &usize| bare_title(&sheet.rows[*index].node.head.name).to_lowercase();
    let level = |index: usize| sheet.rows[index].node.head.level();
    let is_content = content_of(sheet);
    let mut headings: Vec<usize> = within.clone().filter(|index| level(*index).is_some()).collect();
    headings.sort_by_key(|index| !is_content[*index]);
    let lower = bare_title(wanted).to_lowercase();
    let mut found: Vec<usize> = headings.iter().copied().filter(|index| name(index) == lower).collect();
    if found.is_empty() {
        found.extend(headings.iter().filter(|index| name(index).contains(&lower)));
    }
    let Some(&start) = found.first() else {
        let names =
            headings.iter().take(MOST_HEADINGS_NAMED).map(|index| excerpt(&sheet.rows[*index].node.head.name, 60));
        let more = if headings.len() > MOST_HEADINGS_NAMED { ", and more" } else { "" };
        let names = serde_json::json!(names.collect::<Vec<_>>());
        return Err(Error::Refused(format!("No heading has {wanted:?} in it. The headings are {names}{more}.")));
    };
    let is_bound = |above: &usize| {
        sheet.rows[*above].node.head.is_one_of(&["article", "complementary", "dialog", "iframe", "main", "navigation"])
    };
    let bound =
        sheet.ancestors(start).find(is_bound).map_or(within.end, |holder| sheet.rows[holder].end.min(within.end));
    let end =
        (start + 1..bound).find(|index| level(*index).is_some_and(|next| Some(next) <= level(start))).unwrap_or(bound);
    let remark = (found.len() > 1)
        .then(|| format!("{} headings fit. This is the first; give a target to choose another.", found.len()));
    Ok((start..end, remark))
}

enum Block {
    Text(Text),
    /// The rows of this list that have not been collected.
    Rows(VirtualList, Key),
}

pub(crate) struct Reading {
    blocks: Vec<Block>,
    writer: Writer,
    style: Style,
    /// The page as it was when the text was taken.
    pub(super) page: Arc<Node>,
}

/// A reading from some place on.
#[derive(Clone)]
pub(crate) struct Passage {
    pub(super) reading: Arc<Mutex<Reading>>,
    /// A block, and a byte in its line.
    start: (usize, usize),
}

/// Why a page of a reading ends.
pub(crate) enum Stop {
    End,
    Full(Passage),
    /// More rows have to be collected first. If that is not done, the passage goes on with them.
    Rows(VirtualList, Passage),
}

impl Passage {
    /// `lists` has the virtual lists by the key of the line that holds their rows.
    pub(super) fn new(scope: &Scope, mut lists: HashMap<Key, VirtualList>, style: Style) -> Self {
        let Scope { sheet, ranges, page, .. } = scope;
        let mut writer = Writer::default();
        let holders = sheet.all().filter(|index| lists.contains_key(&sheet.rows[*index].node.key));
        writer.collected.extend(
            holders.flat_map(|holder| sheet.ancestors(holder).chain([holder])).map(|index| sheet.rows[index].node.key),
        );
        let mut blocks = Vec::new();
        let is_a_row = |key: &Key| sheet.rows.iter().any(|row| row.node.key == *key);
        // A list that has no line of its own is all that is read.
        if let Some(key) = lists.keys().copied().find(|key| !is_a_row(key)) {
            blocks.extend(lists.remove(&key).map(|list| Block::Rows(list, key)));
        }
        let ranges = if blocks.is_empty() { &ranges[..] } else { &[] };
        for range in ranges {
            let Range { mut start, end } = *range;
            for index in range.clone() {
                let key = sheet.rows[index].node.key;
                if let Some(list) = lists.remove(&key).filter(|_| index >= start) {
                    blocks.extend(writer.write(sheet, start..index + 1).into_iter().map(Block::Text));
                    blocks.push(Block::Rows(list, key));
                    start = sheet.rows[index].end.min(end);
                }
            }
            blocks.extend(writer.write(sheet, start..end).into_iter().map(Block::Text));
        }
        let reading = Reading { blocks, writer: Writer::default(), style, page: page.clone() };
        Self { reading: Arc::new(Mutex::new(reading)), start: (0, 0) }
    }

    /// Puts rows that have been collected before the first list that still lacks some.
    pub fn add_rows(&self, patch: &str, is_last: bool) -> Result<()> {
        let Reading { blocks, writer, style, .. } = &mut *self.reading.lock();
        let mut lists = blocks.iter().enumerate();
        let Some((at, key)) =
            lists.find_map(|(at, block)| if let Block::Rows(_, key) = block { Some((at, *key)) } else { None })
        else {
            return Ok(());
        };
        let sheet = Sheet::whole(&*style.apply(None, patch, key >> 32 << 32)?, None);
        let rows = writer
            .write(&sheet, sheet.all())
            .into_iter()
            .map(|text| Block::Text(Text { is_tight: text.frame.is_none(), ..text }));
        blocks.splice(at..at + usize::from(is_last), rows);
        if is_last {
            *writer = Writer::default();
        }
        Ok(())
    }

    /// At most `most` characters of Markdown, and the fence to put around them.
    pub fn page(&self, most: usize) -> (String, String, Stop) {
        let reading = self.reading.lock();
        let mut page = Page::default();
        let from = |start| Self { reading: self.reading.clone(), start };
        let mut stop = Stop::End;
        for (index, block) in reading.blocks.iter().enumerate().skip(self.start.0) {
            let offset = if index == self.start.0 { self.start.1 } else { 0 };
            match block {
                Block::Rows(list, _) => stop = Stop::Rows(list.clone(), from((index, 0))),
                Block::Text(text) => match page.add(text, &text.line[offset..], most) {
                    None => continue,
                    Some(taken) => stop = Stop::Full(from((index, offset + taken))),
                },
            }
            break;
        }
        let text = page.finish();
        let fence = fence_for(&text, 3);
        (text, fence, stop)
    }

    /// How many characters are known to be left, and whether a virtual list has more.
    pub fn remainder(&self) -> (usize, bool) {
        let blocks = &self.reading.lock().blocks[self.start.0..];
        let lengths =
            blocks.iter().map(|block| if let Block::Text(text) = block { text.line.chars().count() + 1 } else { 0 });
        (
            lengths.sum::<usize>().saturating_sub(self.start.1),
            blocks.iter().any(|block| matches!(block, Block::Rows(..))),
        )
    }
}

#[derive(Default)]
struct Page {
    text: String,
    length: usize,
    frame: Option<Arc<Frame>>,
    was_tight: bool,
}

impl Page {
    fn closing(frame: Option<&Arc<Frame>>) -> String {
        frame.and_then(|frame| frame.closing.as_ref()).map(|closing| format!("\n{closing}")).unwrap_or_default()
    }

    /// Adds a line if it fits. If not, gives how many of its bytes were taken, which is some only on an empty page.
    fn add(&mut self, text: &Text, line: &str, most: usize) -> Option<usize> {
        let stays_in_frame = self.frame.as_ref().zip(text.frame.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        let mut lead = String::new();
        if !stays_in_frame && !self.text.is_empty() {
            lead = Self::closing(self.frame.as_ref())
                + if self.was_tight && text.is_tight && text.frame.is_none() { "\n" } else { "\n\n" };
        }
        // A header that would take most of a page is left to the first.
        let opening = text.frame.as_ref().filter(|_| !stays_in_frame).map(|frame| frame.opening.as_str());
        lead.extend(opening.filter(|opening| opening.len() < most / 2 || line.is_empty()));
        let is_header = line.is_empty() && text.frame.as_ref().is_some_and(|frame| frame.closing.is_none());
        if text.frame.is_some() && !is_header {
            lead.push('\n');
        }
        let room = most.saturating_sub(self.length + lead.chars().count() + Self::closing(text.frame.as_ref()).len());
        let cut = line.char_indices().nth(room.min(LONGEST_LINE)).map(|(at, _)| at);
        let taken = match cut {
            None if room > 0 || self.text.is_empty() => line.len(),
            Some(end) if self.text.is_empty() => {
                line[..end].rfind(' ').filter(|at| *at > end / 2).map_or(end, |at| at + 1)
            }
            _ => return Some(0),
        };
        self.length += lead.chars().count() + line[..taken].chars().count();
        self.text.extend([&lead, &line[..taken]]);
        self.frame = text.frame.clone();
        self.was_tight = text.is_tight;
        (taken < line.len()).then_some(taken)
    }

    fn finish(self) -> String {
        self.text + &Self::closing(self.frame.as_ref())
    }
}

//! A text that `browser_read` gives a page at a time. The rows of a virtual list join it as they are collected.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::{Arc, Weak},
};

use browser_driver::VirtualList;
use parking_lot::Mutex;

use super::{
    markdown::{Enclosure, MarkdownLine, Writer, bare_title, fence_for, table_of},
    node::{Key, Node},
    patch::LineOptions,
    priority::{MENUS, content_of},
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
    /// The rows that the main content leaves out, if that is what is read.
    pub(super) left_out: Vec<Range<usize>>,
    pub(super) page: Arc<Node>,
    /// A note for the agent about how the rows were chosen.
    pub remark: Option<String>,
}

/// A piece of a file.
pub(crate) enum DocumentPart {
    Text(String),
    Table(Vec<Vec<String>>),
}

/// The rows of the main content, and all others. `left_out` has the keys of lines of the main frame.
pub(super) fn main_content(sheet: &Sheet, left_out: &HashSet<Key>) -> [Vec<Range<usize>>; 2] {
    let main_frame = sheet.rows.first().map(|row| row.node.key >> 32);
    let mut is_out = Vec::with_capacity(sheet.rows.len());
    let mut ranges = [Vec::<Range<usize>>::new(), Vec::new()];
    for (index, row) in sheet.rows.iter().enumerate() {
        let is_menu_in_frame = Some(row.node.key >> 32) != main_frame && row.node.head.is_one_of(MENUS);
        is_out.push(left_out.contains(&row.node.key) || is_menu_in_frame || row.parent.is_some_and(|it| is_out[it]));
        let own = &mut ranges[usize::from(is_out[index])];
        match own.last_mut().filter(|last| last.end == index) {
            Some(last) => last.end += 1,
            None => own.push(index..index + 1),
        }
    }
    ranges
}

/// The rows from a heading up to the next heading of its level, and a note if other headings match too.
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

enum Segment {
    Text(MarkdownLine),
    /// The rows of this list that have not been collected.
    Rows(VirtualList, Key),
}

pub(crate) struct Reading {
    segments: Vec<Segment>,
    writer: Writer,
    /// How the rows that are still to be collected become lines.
    options: Option<LineOptions>,
    /// The page as it was when the text was taken, unless the text is that of a file.
    pub(super) page: Option<Weak<Node>>,
}

/// The rest of a reading, from a given position.
#[derive(Clone)]
pub(crate) struct Passage {
    pub(super) reading: Arc<Mutex<Reading>>,
    /// The index of a segment, and a byte offset in its line.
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
    pub(super) fn new(scope: &Scope, mut lists: HashMap<Key, VirtualList>, options: LineOptions) -> Self {
        let Scope { sheet, ranges, page, .. } = scope;
        let mut writer = Writer::default();
        let holders = sheet.all().filter(|index| lists.contains_key(&sheet.rows[*index].node.key));
        writer.collected.extend(
            holders.flat_map(|holder| sheet.ancestors(holder).chain([holder])).map(|index| sheet.rows[index].node.key),
        );
        let mut segments = Vec::new();
        let is_a_row = |key: &Key| sheet.rows.iter().any(|row| row.node.key == *key);
        // A list with no line of its own is the element that was asked for, so nothing else is read.
        if let Some(key) = lists.keys().copied().find(|key| !is_a_row(key)) {
            segments.extend(lists.remove(&key).map(|list| Segment::Rows(list, key)));
        }
        let ranges = if segments.is_empty() { &ranges[..] } else { &[] };
        for range in ranges {
            let Range { mut start, end } = *range;
            for index in range.clone() {
                let key = sheet.rows[index].node.key;
                if let Some(list) = lists.remove(&key).filter(|_| index >= start) {
                    segments.extend(writer.write(sheet, start..index + 1).into_iter().map(Segment::Text));
                    segments.push(Segment::Rows(list, key));
                    start = sheet.rows[index].end.min(end);
                }
            }
            segments.extend(writer.write(sheet, start..end).into_iter().map(Segment::Text));
        }
        Self::of_segments(segments, Some(options), Some(Arc::downgrade(page)))
    }

    /// What the main content has left out, unless that has no text.
    pub fn left_out_of(Scope { sheet, left_out, page, .. }: &Scope) -> Option<Self> {
        let mut writer = Writer::default();
        let lines = left_out.iter().flat_map(|range| writer.write(sheet, range.clone()));
        let segments = Vec::from_iter(lines.map(Segment::Text));
        (!segments.is_empty()).then(|| Self::of_segments(segments, None, Some(Arc::downgrade(page))))
    }

    pub fn of_document(parts: Vec<DocumentPart>, redact: impl Fn(String) -> String) -> Self {
        let mut lines = Vec::new();
        for part in parts {
            match part {
                DocumentPart::Text(text) => {
                    let as_line = |line: &str| MarkdownLine { line: line.to_owned(), enclosure: None, is_tight: true };
                    if lines.last().is_some_and(|last: &MarkdownLine| last.is_tight) {
                        lines.push(as_line(""));
                    }
                    lines.extend(redact(text).lines().map(as_line));
                }
                DocumentPart::Table(rows) => {
                    let redacted = rows.into_iter().map(|row| row.into_iter().map(&redact).collect());
                    lines.extend(table_of(redacted.collect()));
                }
            }
        }
        Self::of_segments(lines.into_iter().map(Segment::Text).collect(), None, None)
    }

    fn of_segments(segments: Vec<Segment>, options: Option<LineOptions>, page: Option<Weak<Node>>) -> Self {
        Self {
            reading: Arc::new(Mutex::new(Reading { segments, writer: Writer::default(), options, page })),
            start: (0, 0),
        }
    }

    /// Puts rows that have been collected before the first list that still lacks some.
    pub fn add_rows(&self, patch: &str, is_last: bool) -> Result<()> {
        let Reading { segments, writer, options: Some(options), .. } = &mut *self.reading.lock() else { return Ok(()) };
        let mut lists = segments.iter().enumerate();
        let Some((at, key)) =
            lists.find_map(|(at, segment)| if let Segment::Rows(_, key) = segment { Some((at, *key)) } else { None })
        else {
            return Ok(());
        };
        let sheet = Sheet::whole(&*options.apply(None, patch, key >> 32 << 32)?, None);
        let rows = writer
            .write(&sheet, sheet.all())
            .into_iter()
            .map(|text| Segment::Text(MarkdownLine { is_tight: text.enclosure.is_none(), ..text }));
        segments.splice(at..at + usize::from(is_last), rows);
        if is_last {
            *writer = Writer::default();
        }
        Ok(())
    }

    /// At most `most` characters of Markdown, and the fence to put around them.
    pub fn page(&self, most: usize) -> (String, String, Stop) {
        let reading = self.reading.lock();
        let mut page = PageWriter::default();
        let from = |start| Self { reading: self.reading.clone(), start };
        let mut stop = Stop::End;
        for (index, segment) in reading.segments.iter().enumerate().skip(self.start.0) {
            let offset = if index == self.start.0 { self.start.1 } else { 0 };
            match segment {
                Segment::Rows(list, _) => stop = Stop::Rows(list.clone(), from((index, 0))),
                Segment::Text(text) => match page.add(text, &text.line[offset..], most) {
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
        let segments = &self.reading.lock().segments[self.start.0..];
        let lengths = segments
            .iter()
            .map(|segment| if let Segment::Text(text) = segment { text.line.chars().count() + 1 } else { 0 });
        (
            lengths.sum::<usize>().saturating_sub(self.start.1),
            segments.iter().any(|segment| matches!(segment, Segment::Rows(..))),
        )
    }
}

#[derive(Default)]
struct PageWriter {
    text: String,
    length: usize,
    enclosure: Option<Arc<Enclosure>>,
    was_tight: bool,
}

impl PageWriter {
    fn closing(enclosure: Option<&Arc<Enclosure>>) -> String {
        enclosure
            .and_then(|enclosure| enclosure.closing.as_ref())
            .map(|closing| format!("\n{closing}"))
            .unwrap_or_default()
    }

    /// Adds a line. If it does not fit, returns how many of its bytes were added, which is 0 unless the page was empty.
    fn add(&mut self, text: &MarkdownLine, line: &str, most: usize) -> Option<usize> {
        let stays_enclosed =
            self.enclosure.as_ref().zip(text.enclosure.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        let mut lead = String::new();
        if !stays_enclosed && !self.text.is_empty() {
            lead = Self::closing(self.enclosure.as_ref())
                + if self.was_tight && text.is_tight && text.enclosure.is_none() { "\n" } else { "\n\n" };
        }
        // A table header that would take most of a page is not repeated.
        let opening = text.enclosure.as_ref().filter(|_| !stays_enclosed).map(|enclosure| enclosure.opening.as_str());
        lead.extend(opening.filter(|opening| opening.len() < most / 2 || line.is_empty()));
        let is_header = line.is_empty() && text.enclosure.as_ref().is_some_and(|enclosure| enclosure.closing.is_none());
        if text.enclosure.is_some() && !is_header {
            lead.push('\n');
        }
        let room =
            most.saturating_sub(self.length + lead.chars().count() + Self::closing(text.enclosure.as_ref()).len());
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
        self.enclosure = text.enclosure.clone();
        self.was_tight = text.is_tight;
        (taken < line.len()).then_some(taken)
    }

    fn finish(self) -> String {
        self.text + &Self::closing(self.enclosure.as_ref())
    }
}

//! A line of a page with the lines under it. Nodes never change, so two states of a page share all that is the same.

use std::{collections::HashMap, sync::Arc};

use serde::Deserialize;

use super::wording;

/// Identifies a line for as long as its element exists. The upper 32 bits identify the document.
pub(super) type Key = u64;

/// The content of one line, without the lines under it. Secrets have been redacted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Head {
    pub role: String,
    pub name: String,
    pub marks: Vec<Mark>,
    pub reference: String,
    pub note: String,
    /// True for a list or a grid that has more rows than are in the DOM.
    pub has_undrawn_rows: bool,
    /// For a grid that does not draw all of its columns, the words that say so.
    pub undrawn_columns: Option<String>,
    pub url: String,
    pub pieces: Vec<Piece>,
    pub is_preformatted: bool,
    pub is_header_row: bool,
    /// True for a row of a long list that the first look has left empty.
    pub is_unread: bool,
    /// The number of the first item, if this is a numbered list.
    pub first_number: Option<i64>,
}

/// A state of an element, such as `checked`, or `level` with the value `2`.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mark {
    pub name: String,
    pub value: Option<String>,
    /// True if only a class, or only the look, suggests the state.
    #[serde(default)]
    pub is_guess: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Control(Box<Head>),
    /// The border between two cells of a row.
    Border,
}

#[derive(Debug)]
pub(super) struct Node {
    pub key: Key,
    pub head: Head,
    /// The line as a view words it, with no indentation.
    pub text: String,
    pub cost: usize,
    /// If the line is too long, the shorter lines that its content is split into. They are printed under it, and share its key.
    pub parts: Vec<Arc<Node>>,
    pub children: Vec<Arc<Node>>,
    /// The cost of this line and of all lines under it.
    pub total: usize,
    pub holds_frame: bool,
    pub holds_unread: bool,
}

impl Mark {
    /// True if this marks, for certain, the item of a menu that the page is at.
    pub fn is_current(&self) -> bool {
        !self.is_guess && (self.name == "current" || self.name == "selected")
    }
}

impl Head {
    pub fn of_role(role: &str) -> Self {
        Self { role: role.to_owned(), ..Self::default() }
    }

    /// The text that a person would read in this line, without roles, states or refs.
    pub fn words(&self) -> String {
        let inner = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Control(control) => control.words(),
            Piece::Border => " ".to_owned(),
        });
        match inner.collect::<String>() {
            inner if self.name.is_empty() => inner,
            inner if inner.is_empty() || self.role == "heading" && self.name.contains(&inner) => self.name.clone(),
            inner => format!("{} {inner}", self.name),
        }
    }

    pub fn mark(&self, name: &str) -> Option<&Mark> {
        self.marks.iter().find(|mark| mark.name == name)
    }

    /// The level of a heading, or `None` for any other line.
    pub fn level(&self) -> Option<usize> {
        let said = self.mark("level").and_then(|mark| mark.value.as_ref()?.parse().ok());
        (self.role == "heading").then(|| said.unwrap_or(2))
    }

    pub fn is_one_of(&self, roles: &[&str]) -> bool {
        roles.contains(&self.role.as_str())
    }

    /// If this line only wraps one control, as a list item may wrap a link, that control. Otherwise the line itself.
    pub fn unwrapped(&self) -> &Self {
        match &self.pieces[..] {
            [Piece::Control(only)] if self.is_one_of(&["listitem", "paragraph", "text"]) && self.is_bare() => only,
            _ => self,
        }
    }

    /// True if the line has no name, state, ref or note.
    pub fn is_bare(&self) -> bool {
        self.marks.is_empty() && [&self.name, &self.reference, &self.note].iter().all(|text| text.is_empty())
    }

    /// True if this line, or a control within it, has the ref `wanted`.
    pub fn has_ref(&self, wanted: &str) -> bool {
        self.reference == wanted || self.controls().any(|control| control.has_ref(wanted))
    }

    pub fn controls(&self) -> impl Iterator<Item = &Self> {
        self.pieces.iter().filter_map(|piece| if let Piece::Control(control) = piece { Some(&**control) } else { None })
    }
}

impl Node {
    /// A line that costs more than `longest` is split into parts.
    pub fn new(key: Key, head: Head, children: Vec<Arc<Self>>, longest: usize) -> Arc<Self> {
        let (text, parts) = wording::line_and_parts(&head, longest);
        let part = |(head, text)| Self::worded(key, head, text, Vec::new(), Vec::new());
        Self::worded(key, head, text, parts.into_iter().map(part).collect(), children)
    }

    pub fn with_children(&self, children: Vec<Arc<Self>>) -> Arc<Self> {
        Self::worded(self.key, self.head.clone(), self.text.clone(), self.parts.clone(), children)
    }

    /// A line that we add to the page's own, such as a notice.
    pub fn remark(key: Key, text: String) -> Arc<Self> {
        Self::worded(key, Head::of_role("text"), text, Vec::new(), Vec::new())
    }

    fn worded(key: Key, head: Head, text: String, parts: Vec<Arc<Self>>, children: Vec<Arc<Self>>) -> Arc<Self> {
        let cost = wording::line_cost(&text);
        let total = cost + parts.iter().chain(&children).map(|inner| inner.total).sum::<usize>();
        let holds_frame = head.role == "iframe" || children.iter().any(|child| child.holds_frame);
        let holds_unread = head.is_unread || children.iter().any(|child| child.holds_unread);
        Arc::new(Self { key, head, text, cost, parts, children, total, holds_frame, holds_unread })
    }

    /// This tree with each unread row as `later` has it, so that reading the rows counts as no change.
    pub fn completed(self: &Arc<Self>, later: Option<&Arc<Self>>) -> Option<Arc<Self>> {
        if self.head.is_unread {
            return later.cloned();
        }
        if !self.holds_unread {
            return Some(self.clone());
        }
        let by_key: HashMap<Key, _> = later.iter().flat_map(|it| &it.children).map(|it| (it.key, it)).collect();
        let children = self.children.iter().filter_map(|child| child.completed(by_key.get(&child.key).copied()));
        Some(self.with_children(children.collect()))
    }

    /// The lines that a view prints under this one: its parts, and then its children.
    pub fn inner(&self) -> impl Iterator<Item = &Arc<Self>> {
        self.parts.iter().chain(&self.children)
    }
}

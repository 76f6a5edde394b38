//! A line of a page with the lines under it. Nodes never change, so two states of a page share all that is the same.

use std::sync::Arc;

use super::wording;

/// Names a line for as long as its element lasts. The upper half tells the document.
pub(super) type Key = u64;

/// What a line says, with its secrets redacted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Head {
    pub role: String,
    pub name: String,
    /// States, each in brackets after a space.
    pub marks: String,
    pub reference: String,
    pub note: String,
    pub url: String,
    pub pieces: Vec<Piece>,
    pub is_preformatted: bool,
    pub is_header_row: bool,
    /// Of a numbered list.
    pub first_number: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Control(Box<Head>),
    /// Between two cells.
    Border,
}

#[derive(Debug)]
pub(super) struct Node {
    pub key: Key,
    pub head: Head,
    /// The line as a view words it, with no indentation.
    pub text: String,
    pub cost: usize,
    /// The pieces of a line that is too long to be one. They stand under it, and share its key.
    pub parts: Vec<Arc<Node>>,
    pub children: Vec<Arc<Node>>,
    /// The cost of it and all under it.
    pub total: usize,
    pub holds_frame: bool,
}

impl Head {
    pub fn of_role(role: &str) -> Self {
        Self { role: role.to_owned(), ..Self::default() }
    }

    /// What a person reads in it.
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

    /// Of a heading.
    pub fn level(&self) -> Option<usize> {
        let said = self.marks.split_once("[level=").and_then(|(_, rest)| rest.split(']').next()?.parse().ok());
        (self.role == "heading").then(|| said.unwrap_or(2))
    }

    pub fn is_one_of(&self, roles: &[&str]) -> bool {
        roles.contains(&self.role.as_str())
    }

    /// The control that is all that a wrapper such as a list item holds, or else itself.
    pub fn essence(&self) -> &Self {
        match &self.pieces[..] {
            [Piece::Control(only)] if self.is_one_of(&["listitem", "paragraph", "text"]) && self.is_bare() => only,
            _ => self,
        }
    }

    pub fn has_undrawn_rows(&self) -> bool {
        self.note.ends_with(" are drawn")
    }

    pub fn is_bare(&self) -> bool {
        [&self.name, &self.marks, &self.reference, &self.note].iter().all(|text| text.is_empty())
    }

    /// Whether it, or a control within its line, has this ref.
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

    /// A line of ours, which is not in the page.
    pub fn remark(key: Key, text: String) -> Arc<Self> {
        Self::worded(key, Head::of_role("text"), text, Vec::new(), Vec::new())
    }

    fn worded(key: Key, head: Head, text: String, parts: Vec<Arc<Self>>, children: Vec<Arc<Self>>) -> Arc<Self> {
        let cost = wording::line_cost(&text);
        let total = cost + parts.iter().chain(&children).map(|inner| inner.total).sum::<usize>();
        let holds_frame = head.role == "iframe" || children.iter().any(|child| child.holds_frame);
        Arc::new(Self { key, head, text, cost, parts, children, total, holds_frame })
    }

    /// The lines that a view puts under it.
    pub fn inner(&self) -> impl Iterator<Item = &Arc<Self>> {
        self.parts.iter().chain(&self.children)
    }
}

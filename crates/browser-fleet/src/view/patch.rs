//! Turns what a frame sends (`browser-driver/page/view/follow/patch.js`) into nodes, and redacts it on the way.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;

use super::node::{Head, Key, Mark, Node, Piece};
use crate::{
    Error,
    caller::{Redactor, Syntax},
    error::Result,
};

const PASSWORD_MASK: &str = "********";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SentLine {
    key: u32,
    role: String,
    name: String,
    marks: Vec<Mark>,
    r#ref: String,
    note: String,
    drawn: Vec<Drawn>,
    url: String,
    password: String,
    pieces: Vec<Option<SentPiece>>,
    is_preformatted: bool,
    is_header_row: bool,
    is_unread: bool,
    first_number: Option<i64>,
    children: Vec<SentChild>,
    /// The index, among the old children of its parent, of the line that this one updates.
    was: Option<usize>,
}

/// How many of a list's or a grid's rows, columns or items are in the DOM.
#[derive(Deserialize)]
struct Drawn {
    noun: Noun,
    count: usize,
    /// `None` if the page does not know how many there are.
    total: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Noun {
    Rows,
    Columns,
    Items,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SentPiece {
    Text(String),
    Control(Box<SentLine>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SentChild {
    /// A run of old children that have not changed: its first index and its length.
    Kept(usize, usize),
    Line(Box<SentLine>),
}

/// The settings of a caller that affect how lines are built.
#[derive(Clone)]
pub(super) struct LineOptions {
    pub redactor: Arc<Redactor>,
    pub secrets: BTreeMap<String, String>,
    pub longest_line: usize,
}

impl LineOptions {
    /// Applies `patch` to the lines `old`. `document` is the upper 32 bits of their keys.
    pub fn apply(&self, old: Option<&Node>, patch: &str, document: Key) -> Result<Arc<Node>> {
        let sent = serde_json::from_str(patch).map_err(|error| unreadable(&error.to_string()))?;
        self.node(old, sent, document)
    }

    fn node(&self, old: Option<&Node>, mut sent: SentLine, document: Key) -> Result<Arc<Node>> {
        let before = old.map_or(&[][..], |old| &old.children);
        let mut children = Vec::new();
        for child in std::mem::take(&mut sent.children) {
            match child {
                SentChild::Kept(start, count) => {
                    let kept = before.get(start..start.saturating_add(count));
                    children.extend_from_slice(kept.ok_or_else(|| unreadable("it keeps lines that are not known"))?);
                }
                SentChild::Line(line) => {
                    let was = line.was.and_then(|index| before.get(index));
                    children.push(self.node(was.map(|node| &**node), *line, document)?);
                }
            }
        }
        Ok(Node::new(document | Key::from(sent.key), self.head(sent), children, self.longest_line))
    }

    fn head(&self, sent: SentLine) -> Head {
        let redact = |text: String| if text.is_empty() { text } else { self.redactor.redact(text, Syntax::Prose) };
        let mut pieces: Vec<Piece> = Vec::new();
        for piece in sent.pieces {
            match (piece, pieces.last_mut()) {
                (Some(SentPiece::Text(more)), Some(Piece::Text(text))) => *text += &more,
                (Some(SentPiece::Text(text)), _) => pieces.push(Piece::Text(text)),
                (Some(SentPiece::Control(line)), _) => pieces.push(Piece::Control(Box::new(self.head(*line)))),
                (None, _) => pieces.push(Piece::Border),
            }
        }
        for piece in &mut pieces {
            if let Piece::Text(text) = piece {
                *text = redact(std::mem::take(text));
            }
        }
        if !sent.password.is_empty() {
            let name = self.secrets.iter().find(|(_, value)| **value == sent.password).map(|(name, _)| name);
            pieces = vec![Piece::Text(name.map_or(PASSWORD_MASK.into(), |name| format!("<secret>{name}</secret>")))];
        }
        Head {
            role: sent.role,
            name: redact(sent.name),
            marks: sent.marks,
            reference: sent.r#ref,
            note: redact(if sent.drawn.is_empty() { sent.note } else { note_on_drawn(&sent.drawn) }),
            has_undrawn_rows: sent.drawn.iter().any(|it| it.noun != Noun::Columns),
            undrawn_columns: sent
                .drawn
                .iter()
                .find(|it| it.noun == Noun::Columns)
                .map(|it| note_on_drawn(std::slice::from_ref(it))),
            url: redact(sent.url),
            pieces,
            is_preformatted: sent.is_preformatted,
            is_header_row: sent.is_header_row,
            is_unread: sent.is_unread,
            first_number: sent.first_number,
        }
    }
}

fn note_on_drawn(drawn: &[Drawn]) -> String {
    let amounts = drawn.iter().map(|Drawn { noun, count, total }| {
        let noun = match noun {
            Noun::Rows => "rows",
            Noun::Columns => "columns",
            Noun::Items => "items",
        };
        format!("{count} of {} {noun}", total.map_or("many".into(), |total| total.to_string()))
    });
    format!("{} are drawn", Vec::from_iter(amounts).join(" and "))
}

fn unreadable(cause: &str) -> Error {
    Error::Refused(format!("The page's lines could not be read: {cause}."))
}

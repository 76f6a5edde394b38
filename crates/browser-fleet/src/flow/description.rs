//! An element as a flow describes it. The driver's `page/recognise` fills it in, and weighs it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::without_nulls;

/// What picks an element by its position, in a locator and in CSS.
const POSITIONS: [&str; 9] =
    [".first()", ".last()", ".nth(", "nth=", ":nth-", ":first-child", ":last-child", ":first-of-type", ":last-of-type"];

/// An element, described in several independent ways.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ElementDescription {
    /// Its ARIA role.
    pub role: Option<String>,
    pub tag: Option<String>,
    /// Its accessible name.
    pub name: Option<String>,
    /// The words on it, where they are not its name. For a field with no label, those beside it.
    pub text: Option<String>,
    /// Its tooltip, where that says something else.
    pub title: Option<String>,
    /// Whether only these very words, or this selector, will do, as where a parameter stands in them.
    pub exact: Option<bool>,
    /// What it shows if it has no words.
    pub icon: Option<String>,
    pub test_id: Option<String>,
    /// The name under which a form sends it.
    pub field: Option<String>,
    pub id: Option<String>,
    pub href: Option<String>,
    /// The heading of its column.
    pub column: Option<String>,
    /// The heading or group that it is under.
    pub section: Option<String>,
    /// The title of its dialog, which may be empty.
    pub dialog: Option<String>,
    /// Texts of its row or card.
    pub item: Option<Vec<String>>,
    /// How many were like it.
    pub alike: Option<u32>,
    /// The keys that told it from those. One of them has to hold.
    pub apart_by: Option<Vec<String>>,
    /// Its place among those, from 1, if nothing told them apart.
    pub position: Option<u32>,
    /// True if its selector counts, as `.first()` does. Whatever element of its kind stands there will do.
    pub by_position: Option<bool>,
    /// The title, name, id or path of its frame.
    pub frame: Option<String>,
    /// The selector that was given, where a step reads through it, a parameter stands in it, or it counts.
    pub selector: Option<String>,
    /// Its Playwright locator, which only an export uses.
    pub locator: Option<String>,
}

impl ElementDescription {
    pub fn to_json(&self) -> Value {
        without_nulls(serde_json::json!(self))
    }

    /// Whether the rest would find the same element as its selector. Not so if a parameter picked it through that.
    pub fn is_told_without_selector(&self) -> bool {
        self.exact != Some(true) && self.by_position != Some(true)
    }

    /// What a person calls it.
    pub fn label(&self) -> &str {
        let names = [&self.name, &self.text, &self.field, &self.id, &self.test_id, &self.role, &self.tag];
        names.into_iter().flatten().next().map_or("element", String::as_str)
    }

    /// Takes note of the selector that the element was given by.
    pub fn select_by(&mut self, selector: &str) {
        self.by_position = POSITIONS.iter().any(|word| selector.contains(word)).then_some(true);
        self.selector = Some(selector.to_owned());
    }

    /// Forgets what was true only of the element that the recorded value of a parameter picked.
    pub(super) fn loosen(&mut self, reads: bool) {
        let varies = |text: &Option<String>| text.as_deref().is_some_and(super::template::has_placeholder);
        let is_selected = varies(&self.selector);
        let is_worded = varies(&self.name) || varies(&self.text);
        let item: Vec<_> =
            self.item.iter().flatten().filter(|it| super::template::has_placeholder(it)).cloned().collect();
        let identifiers =
            [("testId", &mut self.test_id), ("field", &mut self.field), ("id", &mut self.id), ("href", &mut self.href)];
        let telling: Vec<_> = identifiers.iter().filter(|(_, it)| varies(it)).map(|(key, _)| key.to_string()).collect();
        self.selector.take_if(|_| !reads && !is_selected && self.by_position.is_none());
        if !is_selected && !is_worded && item.is_empty() && telling.is_empty() {
            return;
        }
        let is_one_of_many = !reads || self.item.is_some() || is_selected;
        for (_, identifier) in identifiers.into_iter().filter(|(_, it)| is_one_of_many && !varies(it)) {
            *identifier = None;
        }
        if !varies(&self.section) && !self.apart_by.iter().flatten().any(|key| key == "section") {
            self.section = None;
        }
        if item.is_empty() {
            self.alike = None;
            self.position = None;
            // A parameter that stands only in an identifier is all that tells the element from the recorded one.
            self.apart_by = (!is_worded && !is_selected).then_some(telling);
        }
        self.item = (!item.is_empty()).then_some(item);
        self.exact = (is_worded || is_selected).then_some(true);
    }
}

impl fmt::Display for ElementDescription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| Value::from(format!("{text:.80}"));
        out.write_str(self.role.as_deref().or(self.tag.as_deref()).unwrap_or("element"))?;
        let marks = [&self.name, &self.text, &self.test_id, &self.field, &self.id, &self.icon, &self.selector];
        if let Some(mark) = marks.into_iter().flatten().next() {
            write!(out, " {}", quoted(mark))?;
        }
        match (self.item.as_deref(), &self.section) {
            (Some([first, ..]), _) => write!(out, " beside {}", quoted(first)),
            (_, Some(section)) => write!(out, " under {}", quoted(section)),
            _ => Ok(()),
        }
    }
}

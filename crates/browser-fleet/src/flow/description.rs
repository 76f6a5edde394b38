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
    /// The ARIA role.
    pub role: Option<String>,
    pub tag: Option<String>,
    /// The accessible name.
    pub name: Option<String>,
    /// The visible text, where that is not the name. For a field with no label, the text beside the field.
    pub text: Option<String>,
    /// The tooltip, where that differs from the name and the text.
    pub title: Option<String>,
    /// True if only these exact words, or this selector, may match, as where they hold a parameter.
    pub exact: Option<bool>,
    /// The icon of an element that has no words.
    pub icon: Option<String>,
    pub test_id: Option<String>,
    /// The name under which a form sends the field.
    pub field: Option<String>,
    pub id: Option<String>,
    pub href: Option<String>,
    /// The heading of the element's column.
    pub column: Option<String>,
    /// The heading or group that the element is under.
    pub section: Option<String>,
    /// The title of the element's dialog, which may be empty.
    pub dialog: Option<String>,
    /// The texts of the element's row or card.
    pub item: Option<Vec<String>>,
    /// How many elements looked the same.
    pub alike: Option<u32>,
    /// The keys that told this element from those that looked the same. One of the keys has to match.
    pub apart_by: Option<Vec<String>>,
    /// The position among the elements that looked the same, from 1, if nothing told them apart.
    pub position: Option<u32>,
    /// True if the selector picks by position, as `.first()` does. Any element of the same kind there matches.
    pub by_position: Option<bool>,
    /// The title, name, id or path of the element's frame.
    pub frame: Option<String>,
    /// The selector that was given, if a step reads through it, it holds a parameter, or it picks by position.
    pub selector: Option<String>,
    /// The Playwright locator, which only an export uses.
    pub locator: Option<String>,
}

impl ElementDescription {
    pub fn to_json(&self) -> Value {
        without_nulls(serde_json::json!(self))
    }

    /// True if the other keys find the same element as the selector does.
    pub fn is_told_without_selector(&self) -> bool {
        self.exact != Some(true) && self.by_position != Some(true)
    }

    /// What a person calls the element.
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

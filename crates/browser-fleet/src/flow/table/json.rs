//! Reads a JSON array of objects, or JSON Lines, one row at a time.

use std::{collections::HashMap, fmt};

use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, value::RawValue};

use super::{Contents, MAX_COLUMNS, Wanted};
use crate::flow::parameters::text_of;

pub(super) fn read(text: &str, wanted: Wanted<'_>) -> Result<Contents, String> {
    let mut builder = Builder { wanted, contents: Contents::default(), other_columns: HashMap::new() };
    let not_json = |error| format!("it is not JSON: {error}");
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(not_json)?;
        if value.get().starts_with('[') {
            value.deserialize_seq(&mut builder).map_err(not_json)??;
        } else {
            builder.add(value)?;
        }
    }
    Ok(builder.contents)
}

struct Builder<'a> {
    wanted: Wanted<'a>,
    contents: Contents,
    /// The column of each key that is not a parameter. A parameter has one column, however the rows spell its key.
    other_columns: HashMap<String, usize>,
}

impl Builder<'_> {
    fn add(&mut self, object: &RawValue) -> Result<(), String> {
        let row = self.row(object).map_err(|fault| format!("row {} {fault}", self.contents.rows.len() + 1))?;
        self.contents.push(row)
    }

    fn row(&mut self, object: &RawValue) -> Result<Vec<String>, String> {
        let members = object.deserialize_map(Members).map_err(|_| "is not an object")??;
        let indices = self.wanted.indices(members.iter().map(|(name, _)| name.as_str()))?;
        let Contents { header, parameter_columns, rows, .. } = &mut self.contents;
        if rows.is_empty() {
            parameter_columns.clone_from(&indices);
        }
        let mut row = vec![String::new(); header.len()];
        for (index, (name, raw)) in members.into_iter().enumerate() {
            let (column, text) = match indices.iter().position(|at| *at == index) {
                Some(parameter) => (parameter_columns[parameter], parameter_text(&name, raw)?),
                None => (*self.other_columns.entry(name.clone()).or_insert(header.len()), other_text(raw)),
            };
            if column == header.len() {
                header.push(name);
                row.push(text);
            } else {
                row[column] = text;
            }
        }
        Ok(row)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Result<(), String>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut outcome = Ok(());
        // After a fault the elements are only passed over, because serde wants the array read to its end.
        while let Some(object) = array.next_element()? {
            outcome = outcome.and_then(|()| self.add(object));
        }
        Ok(outcome)
    }
}

/// Reads the members of an object in their written order. Of two with the same key, the last counts.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Result<Vec<(String, &'de RawValue)>, String>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        let mut indices = HashMap::new();
        while let Some((name, raw)) = object.next_entry::<String, &RawValue>()? {
            let index = *indices.entry(name.clone()).or_insert(members.len());
            match members.get_mut(index) {
                Some(member) => *member = (name, raw),
                None => members.push((name, raw)),
            }
            if members.len() > MAX_COLUMNS {
                while object.next_entry::<de::IgnoredAny, de::IgnoredAny>()?.is_some() {}
                return Ok(Err(format!("has more than {MAX_COLUMNS} keys")));
            }
        }
        Ok(Ok(members))
    }
}

fn parameter_text(name: &str, raw: &RawValue) -> Result<String, String> {
    // A nested value is refused whatever it holds, so it is not parsed.
    let json = if raw.get().starts_with(['[', '{']) { "[]" } else { raw.get() };
    match serde_json::from_str::<Value>(json) {
        // As it is written: a long account number is no float.
        Ok(Value::Number(_)) => Ok(json.to_owned()),
        Ok(value) => text_of(&value).map_err(|fault| format!("has a {name} that {fault}")),
        Err(error) => Err(format!("has a {name} that cannot be read: {error}")),
    }
}

/// The text of a string, nothing for `null`, and the JSON of anything else.
fn other_text(raw: &RawValue) -> String {
    match serde_json::from_str::<Option<String>>(raw.get()) {
        Ok(text) => text.unwrap_or_default(),
        Err(_) => without_whitespace(raw.get()),
    }
}

/// Makes a row the same however its file is indented. Parsing and printing it would round long numbers.
fn without_whitespace(json: &str) -> String {
    let mut in_string = false;
    let mut is_escaped = false;
    let keeps = |character: &char| {
        in_string ^= *character == '"' && !is_escaped;
        is_escaped = *character == '\\' && !is_escaped;
        in_string || !character.is_ascii_whitespace()
    };
    json.chars().filter(keeps).collect()
}

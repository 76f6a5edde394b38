//! What a journal knows a row by. It keeps digests, so that it holds none of the table's values.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Error,
    error::Result,
    flow::{Table, Values, quoted, table::column_key},
};

/// A row, as each of its entries in the journal names it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Identity {
    /// Identifies the row by all of its cells, and by how many equal rows came before it.
    pub key: String,
    /// The digest of each cell that is not empty, by column. A later run may name one of these as its key.
    pub cells: BTreeMap<String, String>,
    /// The digest of the parameters that all rows of the run shared.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub shared: String,
}

/// The rows of a run.
pub(crate) struct RowSource<'a> {
    pub table: &'a Table,
    pub shared: &'a Values,
    /// The parameters that are credentials. Even a digest could give a weak one away.
    pub sensitive: &'a BTreeSet<String>,
}

pub(super) fn digest(json: &impl Serialize, bytes: usize) -> String {
    hex::encode(&Sha256::digest(json!(json).to_string())[..bytes])
}

/// Numbers the equal ones among these digests.
pub(super) fn numbered(digests: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashMap::<String, usize>::new();
    let key = |digest: String| {
        let count = seen.entry(digest.clone()).or_default();
        *count += 1;
        format!("{digest}-{count}")
    };
    digests.map(key).collect()
}

impl Identity {
    /// What stands for the row when this column is the key.
    pub fn by_column(&self, column: &str) -> Option<String> {
        Some(format!("{}{}", self.cells.get(column)?, self.shared))
    }
}

impl RowSource<'_> {
    fn is_sensitive(&self, column: &str) -> bool {
        self.sensitive.iter().any(|name| column_key(name) == column)
    }

    /// The cells that are not empty, by column. An unnamed first column only numbers the rows.
    fn cells(&self, row: usize) -> BTreeMap<String, &str> {
        let mut cells = BTreeMap::new();
        for (index, (name, cell)) in self.table.header().iter().zip(self.table.cells(row)).enumerate() {
            let mut column = column_key(name);
            if index == 0 && name.is_empty() || cell.trim().is_empty() || self.is_sensitive(&column) {
                continue;
            }
            if column.is_empty() || cells.contains_key(&column) {
                column = format!("{column}#{index}");
            }
            cells.insert(column, cell.trim());
        }
        cells
    }

    fn shared_values(&self) -> BTreeMap<String, &str> {
        let all = self.shared.iter().map(|(name, value)| (column_key(name), value.trim()));
        all.filter(|(name, value)| !value.is_empty() && !self.is_sensitive(name)).collect()
    }

    /// The key of each row. A value counts the same whether a column or the call gives it.
    pub(super) fn keys(&self) -> Vec<String> {
        let all_values = |row| BTreeMap::from_iter(self.cells(row).into_iter().chain(self.shared_values()));
        numbered((0..self.table.len()).map(|row| digest(&all_values(row), 12)))
    }

    pub(super) fn identity(&self, row: usize, key: &str) -> Identity {
        let shared = self.shared_values();
        Identity {
            key: key.to_owned(),
            cells: self.cells(row).into_iter().map(|(column, cell)| (column, digest(&cell, 10))).collect(),
            shared: if shared.is_empty() { String::new() } else { digest(&shared, 10) },
        }
    }

    /// The column of that name, if it tells every row from every other.
    pub fn key_column(&self, name: &str) -> Result<String> {
        let refusal = |fault: String| Error::Refused(format!("key: {fault}. No row was run."));
        let column = column_key(name);
        let header = self.table.header();
        if column.is_empty() || !header.iter().any(|it| column_key(it) == column) {
            let names = Vec::from_iter(header.iter().take(50).map(|it| quoted(it))).join(", ");
            return Err(refusal(format!("the table has no column {}. It has: {names}", quoted(name))));
        }
        if self.is_sensitive(&column) {
            return Err(refusal(format!("{} is a credential, of which a journal keeps nothing", quoted(name))));
        }
        let mut seen = HashMap::new();
        for number in 1..=self.table.len() {
            let Some(cell) = self.cells(number - 1).remove(&column) else {
                return Err(refusal(format!("row {number} has no {}", quoted(name))));
            };
            if let Some(twin) = seen.insert(cell, number) {
                return Err(refusal(format!(
                    "rows {twin} and {number} both have {} as {}",
                    quoted(cell),
                    quoted(name)
                )));
            }
        }
        Ok(column)
    }
}

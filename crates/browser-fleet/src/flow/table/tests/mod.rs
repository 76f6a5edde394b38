//! Tables are read from real files, through [`Table::read`].

mod sheets;
mod text;

use super::*;

fn read(name: &str, bytes: impl AsRef<[u8]>, columns: &[&str]) -> Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    Table::read(&path, columns.iter().map(ToString::to_string).collect(), &Values::new())
}

/// Compares the values of `columns` in each row, or looks for a part of the refusal.
#[track_caller]
fn check_file(name: &str, bytes: impl AsRef<[u8]>, columns: &[&str], expected: Result<&[&[&str]], &str>) {
    let rows = read(name, bytes, columns).map(|table| {
        let values = (0..table.len()).map(|row| table.values(row, &Values::new()));
        Vec::from_iter(values.map(|values| Vec::from_iter(columns.iter().map(|column| values[*column].clone()))))
    });
    match (rows, expected) {
        (Ok(rows), Ok(expected)) => assert_eq!(rows, expected),
        (Err(fault), Err(part)) => assert!(fault.to_string().contains(part), "{fault}"),
        (outcome, _) => panic!("{outcome:?}"),
    }
}

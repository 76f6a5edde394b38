//! Finds the header among the first lines of a CSV file or a sheet, below any title.

use super::{Wanted, column_key, grid::Line};

/// The header is among this many lines that are not empty.
const REACH: usize = 20;

/// Why no line is the header.
pub(super) struct NoHeader {
    /// How many of the wanted columns the best line has.
    found: usize,
    fault: String,
}

/// Of several ways to read a file, explains the one that came nearest to a header.
pub(super) fn explain(failures: Vec<NoHeader>) -> String {
    let nearest = failures.into_iter().rev().max_by_key(|failure| failure.found);
    nearest.map_or_else(|| "it has no rows".into(), |failure| failure.fault)
}

/// Returns the header and the lines after it.
pub(super) fn find<I: Iterator<Item = Result<Line, String>>>(
    mut lines: I,
    wanted: Wanted<'_>,
) -> Result<(Line, impl Iterator<Item = I::Item> + use<I>), NoHeader> {
    let mut first_lines = Vec::new();
    let mut read_fault = None;
    for line in lines.by_ref().take(REACH) {
        match line {
            Ok(line) => first_lines.push(line),
            Err(fault) => {
                read_fault = Some(fault);
                break;
            }
        }
    }
    let columns = Vec::from_iter(first_lines.iter().map(|line| columns_in(line, wanted)));
    let candidates = (0..first_lines.len()).filter(|at| columns[*at].iter().all(Option::is_some));
    // A title may happen to name every parameter, but is narrower than the header. A row may too, and be wider.
    let chosen = candidates.reduce(|earlier, later| {
        let is_wider = first_lines[later].filled() > first_lines[earlier].filled();
        let is_row = is_row_under_header(&first_lines[earlier..=later], columns[earlier] == columns[later]);
        if is_wider && !is_row { later } else { earlier }
    });
    let Some(index) = chosen else {
        return Err(no_header(&columns, read_fault, wanted));
    };
    let after = first_lines.split_off(index + 1);
    Ok((first_lines.swap_remove(index), after.into_iter().map(Ok).chain(read_fault.map(Err)).chain(lines)))
}

/// For each wanted column, the index of the cell that names it.
fn columns_in(line: &Line, wanted: Wanted<'_>) -> Vec<Option<usize>> {
    let keys = Vec::from_iter(line.cells.iter().map(|cell| column_key(cell)));
    let index = |key: String| keys.iter().position(|other| *other == key);
    wanted.columns.iter().map(|name| index(column_key(name))).collect()
}

/// True if the last of these lines is wider than the first only because the first is a header with unnamed columns,
/// such as the index that pandas and R write. Both lines name every parameter, perhaps in the `same_columns`.
fn is_row_under_header(lines: &[Line], same_columns: bool) -> bool {
    let [header, between @ .., row] = lines else { return false };
    let is_unnamed = |index: &usize| header.cells.get(*index).is_none_or(String::is_empty);
    let mut unnamed = (0..row.extent()).filter(is_unnamed);
    let has_numbered_index = row.extent() <= header.extent()
        && unnamed.all(|index| row.cells[index].bytes().all(|byte| byte.is_ascii_digit()));
    let lacks_only_first_name =
        header.filled() > 1 && header.cells[0].is_empty() && header.filled() + 1 == row.extent();
    let follows_rows = !between.is_empty() && between.iter().all(|line| line.filled() >= row.filled());
    has_numbered_index || (!same_columns && (lacks_only_first_name || follows_rows))
}

fn no_header(columns: &[Vec<Option<usize>>], read_fault: Option<String>, wanted: Wanted<'_>) -> NoHeader {
    let count = |columns: &&Vec<Option<usize>>| columns.iter().flatten().count();
    let nearest = columns.iter().rev().max_by_key(count);
    let found = nearest.as_ref().map_or(0, count);
    let missing = nearest.and_then(|columns| columns.iter().position(Option::is_none));
    let fault = match (read_fault, missing) {
        (Some(fault), _) if found == 0 => fault,
        (_, Some(at)) => format!("no header in its first {REACH} lines has the column {}", wanted.columns[at]),
        (_, None) => "it has no rows".into(),
    };
    NoHeader { found, fault }
}

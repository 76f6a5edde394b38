//! Recognises a last row that only sums the rows above it.
//!
//! Arithmetic alone does not tell: in quantities of 1, 2 and 3, the last is the sum of the others. So the row must also
//! have a label such as "Total", or lack a value that all other rows have, and must hold no other text.

use super::column_key;

/// What spreadsheets and people call a sum, as [`column_key`] spells it.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "total", "totals", "grandtotal", "subtotal", "sum", "sums", "all", "overall", "totalresult", "totalsum", "totalamount",
    "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "ergebnis", "insgesamt", "somme", "totaux", "totalgénéral",
    "suma", "totales", "totalgeneral", "totale", "somma", "soma", "totalgeral", "totaal", "som", "eindtotaal", "summa",
    "totalt", "ialt", "yhteensä", "razem", "celkem", "összesen", "toplam", "итого", "всего", "合計", "合计", "総計", "总计",
    "합계",
];

pub(super) enum LastRow<'a> {
    Data,
    Sums,
    /// The row has this label and otherwise only numbers, but the numbers are not the columns' sums.
    LabelOnly(&'a str),
}

pub(super) fn classify<'a>(last: &'a [String], header: &[String], above: &[Vec<String>]) -> LastRow<'a> {
    let column = |index: usize| above.iter().map(move |row| row.get(index).map_or("", String::as_str));
    let mut label = None;
    let mut is_sum = Vec::new();
    for (index, cell) in last.iter().enumerate().filter(|(_, cell)| !column_key(cell).is_empty()) {
        let is_row_index = index == 0 && header[0].is_empty();
        if LABELS.contains(&&*column_key(cell)) && !column(index).any(|other| other == cell) {
            label = Some(cell.as_str());
        } else if !DECIMAL_MARKS.iter().any(|mark| Number::parse(cell, *mark).is_some()) {
            return LastRow::Data;
        } else if !is_row_index {
            is_sum.push(DECIMAL_MARKS.iter().any(|mark| sums_up(cell, column(index), *mark).unwrap_or(false)));
        }
    }
    let is_blank = |index: usize| last.get(index).is_none_or(|cell| column_key(cell).is_empty());
    let lacks_a_value = || (0..header.len()).any(|index| is_blank(index) && column(index).all(|cell| !cell.is_empty()));
    match label {
        _ if above.is_empty() || is_sum.is_empty() => LastRow::Data,
        // Beside its sums, a labelled row may have a count or an average.
        Some(_) if is_sum.contains(&true) => LastRow::Sums,
        Some(label) => LastRow::LabelOnly(label),
        None if above.len() > 1 && !is_sum.contains(&false) && lacks_a_value() => LastRow::Sums,
        None => LastRow::Data,
    }
}

/// Whether `total` is the sum of the numbers among `cells`. `None` if `total` is no number, or none of the cells is.
fn sums_up<'a>(total: &str, cells: impl Iterator<Item = &'a str>, decimal_mark: char) -> Option<bool> {
    let total = Number::parse(total, decimal_mark)?;
    let numbers = cells.filter_map(|cell| Number::parse(cell, decimal_mark));
    let sum = numbers.reduce(|a, b| Number { value: a.value + b.value, rounding: a.rounding + b.rounding })?;
    // A spreadsheet sums the exact values and shows rounded ones. Tenths are taken as exact: they are rarely rounded.
    let tolerance = sum.rounding + total.rounding + total.value.abs() * 1e-12;
    Some((sum.value - total.value).abs() <= tolerance)
}

const DECIMAL_MARKS: [char; 2] = ['.', ','];

struct Number {
    value: f64,
    /// How far the exact value may be from the one that is shown.
    rounding: f64,
}

impl Number {
    /// Reads `1,234.50`, `-3`, `(3)`, `$5`, `12 €` or `EUR 12`.
    fn parse(text: &str, decimal_mark: char) -> Option<Self> {
        let start = text.find(|it: char| it.is_ascii_digit())?;
        let end = text.rfind(|it: char| it.is_ascii_digit())? + 1;
        let (prefix, suffix) = (&text[..start], &text[end..]);
        // A unit or a currency code stands apart from the digits, unlike the letters of an id such as `A17`.
        let letters = prefix.chars().chain(suffix.chars()).filter(|it| it.is_alphabetic()).count();
        if letters > 3 || prefix.trim_end_matches('-').ends_with(char::is_alphabetic) {
            return None;
        }
        let (whole, fraction) = text[start..end].split_once(decimal_mark).unwrap_or((&text[start..end], ""));
        let groups = Vec::from_iter(whole.split(|it: char| ".,'’".contains(it) || it.is_whitespace()));
        if groups.len() > 1 && groups.last()?.len() != 3 {
            return None;
        }
        let size: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
        let value = if prefix.contains(['-', '−', '(']) { -size } else { size };
        let rounding = if fraction.len() > 1 { 0.5 / 10_f64.powi(fraction.len().min(15) as i32) } else { 0.0 };
        Some(Self { value, rounding })
    }
}

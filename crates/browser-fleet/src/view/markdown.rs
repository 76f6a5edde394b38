//! Converts lines to Markdown.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use super::{
    node::{Head, Piece},
    sheet::Sheet,
};

/// One line of Markdown.
#[derive(Clone)]
pub(super) struct MarkdownLine {
    pub line: String,
    /// The table or code block that the line is in.
    pub enclosure: Option<Arc<Enclosure>>,
    /// True if no blank line separates it from another tight line, as in a list.
    pub is_tight: bool,
}

/// A table's header, or the fences of a code block. They are repeated on each page that shows a part of the content.
pub(super) struct Enclosure {
    pub opening: String,
    pub closing: Option<String>,
}

/// A code fence that is longer than any run of backticks in `text`.
pub(super) fn fence_for(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn inline(head: &Head, is_in_table: bool) -> String {
    let content = || pieces(&head.pieces, is_in_table);
    let label = || if head.name.is_empty() { content() } else { head.name.clone() };
    match head.role.as_str() {
        "link" if head.url.is_empty() => label(),
        "link" => format!("[{}]({})", label(), head.url.replace(' ', "%20").replace('(', "%28").replace(')', "%29")),
        "img" | "canvas" | "video" => format!("![{}]()", if head.name.is_empty() { &head.role } else { &head.name }),
        "checkbox" | "radio" | "switch" => {
            let tick = if head.mark("checked").is_some() { "[x]" } else { "[ ]" };
            if is_in_table { tick.to_owned() } else { format!("{tick} {}", label()) }
        }
        _ if head.name.is_empty() || head.pieces.is_empty() => label(),
        _ if is_in_table => content(),
        _ => format!("{}: {}", head.name, content()),
    }
}

fn pieces(pieces: &[Piece], is_in_table: bool) -> String {
    let each = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Control(control) => inline(control, is_in_table),
        Piece::Border => " ".to_owned(),
    });
    each.collect()
}

fn cells(head: &Head) -> Vec<String> {
    let cell = |cell: &[Piece]| as_cell(&pieces(cell, true));
    let trimmed = |text: String| if head.is_header_row { text.trim().to_owned() } else { text };
    head.pieces.split(|piece| *piece == Piece::Border).map(cell).map(trimmed).collect()
}

fn as_cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\n', "<br>")
}

fn table_head(titles: &[String]) -> Arc<Enclosure> {
    Arc::new(Enclosure { opening: format!("{}\n|{}", table_row(titles), "---|".repeat(titles.len())), closing: None })
}

/// A table whose first row is its header.
pub(super) fn table_of(mut rows: Vec<Vec<String>>) -> impl Iterator<Item = MarkdownLine> {
    let width = rows.iter().map(Vec::len).max().unwrap_or_default();
    for row in &mut rows {
        *row = row.iter().map(|cell| as_cell(&cell.replace('\r', ""))).collect();
        row.resize(width, String::new());
    }
    let enclosure = rows.first().map(|titles| table_head(titles));
    rows.into_iter().enumerate().map(move |(index, row)| {
        let line = if index == 0 { String::new() } else { table_row(&row) };
        MarkdownLine { line, enclosure: enclosure.clone(), is_tight: false }
    })
}

fn table_row(cells: &[String]) -> String {
    let padded = cells.iter().map(|cell| if cell.is_empty() { " |".to_owned() } else { format!(" {cell} |") });
    format!("|{}", String::from_iter(padded))
}

/// Converts ranges of rows to Markdown. A table can continue from one range into the next.
#[derive(Default)]
pub(super) struct Writer {
    /// The key of the table that the last row was in, and its header.
    table: Option<(Option<u64>, Arc<Enclosure>)>,
    /// How many items of each list have been written, by the list's key.
    item_counts: HashMap<u64, i64>,
    /// The lines whose undrawn rows are being collected, and need no mention.
    pub collected: HashSet<u64>,
}

impl Writer {
    pub fn write(&mut self, sheet: &Sheet, range: Range<usize>) -> Vec<MarkdownLine> {
        let mut texts = Vec::new();
        // The bullet of an item with no text of its own goes before the item's first inner line.
        let mut pending_bullet: Option<String> = None;
        let first = range.start;
        for index in range {
            // A range that starts among the parts of a long line includes the whole line.
            let index = match sheet.rows[index].parent.filter(|_| sheet.is_part(index)) {
                Some(line) if index == first => line,
                Some(_) => continue,
                None => index,
            };
            let row = &sheet.rows[index];
            let head = &row.node.head;
            if head.role == "row" && !head.pieces.is_empty() {
                self.write_row(sheet, index, &mut texts);
                continue;
            }
            let around =
                |role: &str| sheet.ancestors(index).filter(|above| sheet.rows[*above].node.head.role == role).count();
            let quotes = "> ".repeat(around("blockquote") + usize::from(head.role == "blockquote"));
            let indent = "   ".repeat(around("listitem").min(8));
            let mut start = format!("{quotes}{indent}");
            if head.role == "listitem" {
                start += &self.bullet(sheet, index);
                if head.pieces.is_empty() {
                    pending_bullet = Some(start);
                    continue;
                }
            }
            let is_tight = head.role == "listitem" || !indent.is_empty();
            if head.unwrapped().is_preformatted && head.role != "listitem" {
                self.table = None;
                texts.extend(pending_bullet.take().map(|line| MarkdownLine { line, enclosure: None, is_tight }));
                write_code(head.unwrapped(), &mut texts);
            } else if let Some(line) = own_line(head, row.is_leaf, self.collected.contains(&row.node.key)) {
                self.table = None;
                texts.push(MarkdownLine {
                    line: pending_bullet.take().unwrap_or(start) + &line,
                    enclosure: None,
                    is_tight,
                });
            }
        }
        texts
    }

    fn bullet(&mut self, sheet: &Sheet, index: usize) -> String {
        let list = sheet.rows[index].parent.map(|list| &sheet.rows[list].node);
        let Some((list, first)) = list.and_then(|list| Some((list, list.head.first_number?))) else {
            return "- ".into();
        };
        let earlier = || list.children.iter().take_while(|item| item.key != sheet.rows[index].node.key).count() as i64;
        let count = self.item_counts.entry(list.key).and_modify(|count| *count += 1).or_insert_with(earlier);
        format!("{}. ", first.saturating_add(*count))
    }

    fn write_row(&mut self, sheet: &Sheet, index: usize, texts: &mut Vec<MarkdownLine>) {
        let head = &sheet.rows[index].node.head;
        let is_table = |above: &usize| sheet.rows[*above].node.head.is_one_of(&["table", "grid", "treegrid"]);
        let holder = sheet.ancestors(index).find(is_table).map(|table| sheet.rows[table].node.key);
        let own = cells(head);
        let known = self.table.as_ref().filter(|(known, _)| *known == holder || holder.is_none());
        let enclosure = match known {
            Some((_, enclosure)) => enclosure.clone(),
            None => {
                let header = sheet.header_of(index).map(|header| cells(&sheet.rows[header].node.head));
                let siblings =
                    sheet.rows[index..].iter().take(1000).take_while(|row| row.parent == sheet.rows[index].parent);
                let widths = siblings
                    .map(|row| row.node.head.pieces.iter().filter(|piece| **piece == Piece::Border).count() + 1);
                let mut titles = header.or_else(|| head.is_header_row.then(|| own.clone())).unwrap_or_default();
                titles.resize(widths.max().unwrap_or(1).max(titles.len()), String::new());
                let enclosure = table_head(&titles);
                self.table = Some((holder, enclosure.clone()));
                if head.is_header_row && sheet.header_of(index).is_none() {
                    return texts.push(MarkdownLine {
                        line: String::new(),
                        enclosure: Some(enclosure),
                        is_tight: false,
                    });
                }
                enclosure
            }
        };
        texts.push(MarkdownLine { line: table_row(&own), enclosure: Some(enclosure), is_tight: false });
    }
}

fn write_code(head: &Head, texts: &mut Vec<MarkdownLine>) {
    let code = Head { name: String::new(), ..head.clone() }.words();
    let fence = fence_for(&code, 3);
    texts.extend((!head.name.is_empty()).then(|| MarkdownLine {
        line: format!("{}:", head.name),
        enclosure: None,
        is_tight: false,
    }));
    let enclosure = Arc::new(Enclosure { opening: fence.clone(), closing: Some(fence) });
    texts.extend(code.trim_end().lines().map(|line| MarkdownLine {
        line: line.to_owned(),
        enclosure: Some(enclosure.clone()),
        is_tight: false,
    }));
}

fn own_line(head: &Head, is_leaf: bool, is_collected: bool) -> Option<String> {
    let line = match head.level() {
        Some(level) => format!("{} {}", "#".repeat(level.clamp(1, 6)), title_of(head)),
        None if head.role == "options" => format!("({})", head.words()),
        None if head.role == "term" => format!("**{}**", inline(head, false)),
        None if is_leaf || head.role == "link" => inline(head, false),
        None if head.name.is_empty() || head.is_one_of(&["main", "navigation", "region"]) => String::new(),
        None => format!("**{}**", head.name),
    };
    let note = if head.has_undrawn_rows && !is_collected { Some(&head.note) } else { head.undrawn_columns.as_ref() };
    let line = match note {
        Some(note) => format!("{line} ({note}.)").trim_start().to_owned(),
        None => line.trim_end().to_owned(),
    };
    Some(line).filter(|line| !line.is_empty())
}

/// A heading's text with its links, and without an anchor symbol such as `¶`.
fn title_of(head: &Head) -> String {
    let is_outward = |link: &&Head| link.role == "link" && !link.url.starts_with('#') && !link.name.is_empty();
    let mut title = String::new();
    let mut rest = bare_title(&head.name);
    for link in head.controls().filter(is_outward) {
        if let Some((before, after)) = rest.split_once(&link.name) {
            title.extend([before, &inline(link, false)]);
            rest = after;
        }
    }
    title + rest
}

pub(super) fn bare_title(name: &str) -> &str {
    name.trim_matches([' ', '§', '¶', '🔗']).trim_start_matches("# ").trim_end_matches(" #")
}

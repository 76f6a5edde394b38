//! The record as one HTML file, which has the look of the dashboard's timeline, no script, and its pictures inside it.

use std::{
    io::{self, Write},
    path::Path,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use quick_xml::escape::escape;

use super::{Entry, Found, picture_file};
use crate::{error::Result, fs::replace_with};

const STYLE: &str =
    concat!(include_str!("../../page/dashboard/base.css"), include_str!("../../page/dashboard/timeline.css"));
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>What the agents did</title>"#;

/// Writes what was found in the record of `home` to `file`. This blocks.
pub fn write_report(home: &Path, found: &Found, file: &Path) -> Result<()> {
    replace_with(file, |out| {
        writeln!(out, "{HEAD}\n<style>\n{STYLE}</style>\n<main class=\"report\">\n<h1>What the agents did</h1>")?;
        let writing = found.entries.iter().filter(|entry| entry.has_writes()).count();
        let more = if found.has_more { " Older entries are left out." } else { "" };
        writeln!(out, "<p class=\"quiet\">Entries: {}. With writes: {writing}.{more}</p>", found.entries.len())?;
        for problem in &found.problems {
            writeln!(out, "<p data-tone=\"bad\">{}</p>", escape(problem))?;
        }
        writeln!(out, "<input type=\"checkbox\" id=\"only-writes\"> <label for=\"only-writes\">Only writes</label>")?;
        writeln!(out, "<ol class=\"timeline card\">")?;
        found.entries.iter().try_for_each(|entry| write_entry(home, entry, out))?;
        writeln!(out, "</ol>\n</main>\n</html>")
    })
}

fn write_entry(home: &Path, entry: &Entry, out: &mut dyn Write) -> io::Result<()> {
    let class = if entry.has_writes() { " class=\"wrote\"" } else { "" };
    let time = entry.at.strftime("%Y-%m-%d %H:%M:%S UTC");
    let outcome = entry.outcome.name();
    write!(
        out,
        "<li{class}><time class=\"quiet\">{time}</time><div><p class=\"deed\">{}</p>",
        escape(entry.sentence())
    )?;
    entry.write_lines().iter().try_for_each(|line| write!(out, "<p class=\"write\">{}</p>", escape(line)))?;
    entry.reason.iter().try_for_each(|reason| write!(out, "<p class=\"quiet\">{}</p>", escape(reason)))?;
    if entry.picture {
        match picture_file(home, &entry.id).and_then(|file| std::fs::read(file).ok()) {
            Some(jpeg) => write!(
                out,
                "<img alt=\"The page after the call\" src=\"data:image/jpeg;base64,{}\">",
                BASE64_STANDARD.encode(jpeg)
            )?,
            None => write!(out, "<p class=\"quiet\">Its picture is missing.</p>")?,
        }
    }
    writeln!(out, "</div><span class=\"pill\" data-outcome=\"{outcome}\">{outcome}</span></li>")
}

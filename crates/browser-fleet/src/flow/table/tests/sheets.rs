//! `.xlsx` and `.ods`. The two samples are one workbook as LibreOffice 7.4 saves it.

use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

use super::{check_file, read};

const SAMPLES: [(&str, &[u8]); 2] =
    [("orders.xlsx", include_bytes!("samples/orders.xlsx")), ("orders.ods", include_bytes!("samples/orders.ods"))];

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A workbook whose column `a` has these cells under it. Style 1 is the system's date, and `text` is shared string 1.
fn xlsx(cells: &str, text: &str) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let rows = format!(r#"<c t="s"><v>0</v></c>{cells}"#).replace("<c ", "<row><c ").replace("</c>", "</c></row>");
    archive(&[
        ("_rels/.rels", &link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &link("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="One" sheetId="1" r:id="r1"/></sheets></workbook>"#),
        ("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#),
        ("xl/sharedStrings.xml", &format!("<sst><si><t>a</t></si><si><t>{text}</t></si></sst>")),
        ("xl/worksheets/sheet1.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

/// A workbook of these sheets, each with the column `a` and under it one text, repeated down and across.
fn ods(sheets: &[(&str, usize, usize)]) -> Vec<u8> {
    let row = |text: &str, down: usize, across: usize| {
        format!(
            "<table:table-row table:number-rows-repeated='{down}'>\
            <table:table-cell table:number-columns-repeated='{across}' office:value-type='string'>\
            <text:p>{text}</text:p></table:table-cell></table:table-row>"
        )
    };
    let tables = sheets.iter().enumerate().map(|(index, (text, down, across))| {
        format!("<table:table table:name='S{index}'>{}{}</table:table>", row("a", 1, 1), row(text, *down, *across))
    });
    archive(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &format!("<office:spreadsheet>{}</office:spreadsheet>", String::from_iter(tables))),
    ])
}

#[test]
fn cells_read_as_the_sheet_shows_them() {
    let columns = ["customer", "zip", "due", "day", "at", "price", "discount", "account", "paid", "count"];
    let rows: &[&[&str]] = &[
        &[
            "Zoë  & Co",
            "01234",
            "2027-03-04",
            "04.03.2027",
            "09:30",
            "1,234.50 €",
            "25.0%",
            "123456789012",
            "TRUE",
            "0.3",
        ],
        &["Ash\nElm", "00099", "2027-12-31", "31.12.2027", "17:05", "2.00 €", "7.5%", "7", "FALSE", "2"],
    ];
    for (name, bytes) in SAMPLES {
        check_file(name, bytes, &columns, Ok(rows));
    }
    let cells = r#"<c s="1"><v>46450</v></c><c s="0"><v>0.30000000000000004</v></c><c s="0"><v>1E+21</v></c>"#;
    check_file("a.xlsx", xlsx(cells, ""), &["a"], Ok(&[&["2027-03-04"], &["0.3"], &["1000000000000000000000"]]));
    check_file("a.ods", ods(&[("x", 2, 3)]), &["a"], Ok(&[&["x"], &["x"]]));
}

#[test]
fn the_notes_name_the_sheet_and_the_sum_row() {
    for (name, bytes) in SAMPLES {
        let table = read(name, bytes, &["customer"]).unwrap();
        assert_eq!(table.header()[..3], ["", "Customer", "Zip"]);
        assert_eq!(table.cells(0).last().unwrap(), "#DIV/0!");
        let sum = "The table's row 6 only sums the rows above it, and was left out.";
        assert_eq!(table.notes(), ["The rows are those of the sheet \"Orders & more\".", sum]);
    }
}

#[test]
fn a_cell_with_no_usable_value_is_named() {
    for (name, bytes) in SAMPLES {
        check_file(name, bytes, &["check"], Err("row 4 has no value for Check: the cell shows the error #DIV/0!"));
    }
    check_file("a.xlsx", xlsx(r#"<c s="0"><f>1+1</f><v></v></c>"#, ""), &["a"], Err("never calculated"));
    check_file("a.xlsx", xlsx(r#"<c s="1"><v>-5</v></c>"#, ""), &["a"], Err("cannot show the number -5"));
    let empty_result = r#"<c t="str"><f>""</f><v></v></c><c s="0"><v>1</v></c>"#;
    check_file("a.xlsx", xlsx(empty_result, ""), &["a"], Ok(&[&["1"]]));
}

#[test]
fn a_workbook_with_a_doubt_is_refused() {
    check_file("a.ods", ods(&[("x", 1, 1), ("y", 1, 1)]), &["a"], Err("\"S0\" and \"S1\" both have"));
    check_file("a.xlsx", xlsx("", ""), &["a"], Err("it has no rows"));
    for (name, bytes) in SAMPLES {
        check_file(name, bytes, &["customer", "city"], Err("has the column city"));
        check_file(name, &bytes[..bytes.len() / 2], &["customer"], Err("cannot be read as a spreadsheet"));
        check_file(name, "customer\nAsh\n", &["customer"], Err("cannot be read as a spreadsheet"));
    }
}

#[test]
fn a_small_file_that_expands_past_a_limit_is_refused() {
    let long = "x".repeat(1 << 19);
    check_file("a.ods", ods(&[("x", 1_000_000, 99)]), &["a"], Err("more than 5000000 cells"));
    check_file("a.ods", ods(&[("x", 100_001, 1)]), &["a"], Err("more than 100000 rows"));
    check_file("a.ods", ods(&[(&long, 90_000, 1)]), &["a"], Err("more than 64 MiB of text"));
    let shared = r#"<c t="s"><v>1</v></c>"#;
    check_file("a.xlsx", xlsx(&shared.repeat(200), &long), &["a"], Err("more than 64 MiB of text"));
    check_file("a.xlsx", xlsx(shared, &long.repeat(129)), &["a"], Err("sharedStrings.xml unpacks to more than 64 MiB"));
}

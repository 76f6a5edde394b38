//! Runs over tables, played against a journal on disk. A row is only begun and ended, so no browser is needed.

use std::{collections::BTreeSet, path::PathBuf};

use tempfile::TempDir;

use super::*;
use crate::flow::{Table, Values};

const FORMAT_1: &str = include_str!("../../../../../tests/features/flows/samples/1/runs/f/rows-4680db90/journal.jsonl");
const FORMAT_2: &str = include_str!("../../../../../tests/features/flows/samples/2/runs/f/journal.jsonl");

/// The folder of a flow's runs, and the settings of the next run. The flow has the parameter `customer`.
struct Runs {
    root: TempDir,
    /// The name of the next run's own folder.
    folder: &'static str,
    writes: &'static str,
    shared: Values,
    sensitive: BTreeSet<String>,
}

impl Runs {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        Self { root, folder: "rows", writes: "POST /orders", shared: Values::new(), sensitive: BTreeSet::new() }
    }

    fn write(&self, name: impl AsRef<Path>, text: &str) -> PathBuf {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn journal_text(&self) -> String {
        fs::read_to_string(self.root.path().join(NAME)).unwrap()
    }

    fn table(&self, csv: &str) -> Table {
        let columns = Vec::from_iter((!self.shared.contains_key("customer")).then(|| "customer".to_owned()));
        let name = if csv.starts_with('{') { "rows.jsonl" } else { "rows.csv" };
        Table::read(&self.write(name, csv), columns, &self.shared).unwrap()
    }

    fn rows<'a>(&'a self, table: &'a Table) -> RowSource<'a> {
        RowSource { table, shared: &self.shared, sensitive: &self.sensitive }
    }

    fn open(&self, table: &Table, directions: &Directions) -> Result<Journal> {
        Journal::open(&self.root.path().join(self.folder), &self.rows(table), &[self.writes.to_owned()], directions)
    }

    /// Does every row that may run, and returns `ran` for it. For any other row, returns its status from the journal.
    ///
    /// The site refuses the write of a customer whose name ends in `?`. A name that ends in `!` stops before the write.
    fn run_with(&self, csv: &str, directions: Directions) -> Result<Vec<&'static str>> {
        let table = self.table(csv);
        let rows = self.rows(&table);
        let mut journal = self.open(&table, &directions)?;
        let run_row = |row| {
            if !journal.may_run(row) {
                let report = journal.report(row)?;
                assert!(report.earlier);
                return Ok(report.status.name());
            }
            let customer = &table.values(row, &self.shared)["customer"];
            let status = if customer.ends_with(['?', '!']) { RowStatus::Stopped } else { RowStatus::Done };
            let wrote = !customer.ends_with('!');
            assert!(journal.begin(row, &rows)?);
            assert!(journal.end(row, &rows, RowReport { status, wrote, ..RowReport::default() }, wrote)?);
            assert!(!journal.report(row)?.earlier);
            Ok("ran")
        };
        (0..table.len()).map(run_row).collect()
    }

    #[track_caller]
    fn run(&self, csv: &str) -> Vec<&'static str> {
        self.run_with(csv, Directions::default()).unwrap()
    }

    #[track_caller]
    fn refusal(&self, csv: &str) -> String {
        self.run_with(csv, Directions::default()).unwrap_err().to_string()
    }
}

fn fresh() -> Directions {
    Directions { fresh: true, ..Directions::default() }
}

fn by_key(column: &str) -> Directions {
    Directions { key: Some(column.to_owned()), ..Directions::default() }
}

#[test]
fn a_second_run_does_only_the_rows_that_have_written_nothing() {
    let runs = Runs::new();
    assert_eq!(runs.run("Customer\nAsh\nAsh\nBirch?\nElm!"), ["ran"; 4]);
    let sorted_and_longer = "Customer\nElm!\nBirch?\nAsh\nAsh\nAsh";
    assert_eq!(runs.run(sorted_and_longer), ["ran", "stopped", "done", "done", "ran"]);
    assert_eq!(runs.run_with(sorted_and_longer, fresh()).unwrap(), ["ran"; 5]);
}

#[test]
fn a_row_that_began_and_never_ended_is_unknown_until_it_is_retried() {
    let runs = Runs::new();
    let csv = "Customer\nAsh\nBirch";
    let table = runs.table(csv);
    runs.open(&table, &Directions::default()).unwrap().begin(0, &runs.rows(&table)).unwrap();
    assert_eq!(runs.run(csv), ["unknown", "ran"]);
    assert_eq!(runs.run_with(csv, Directions { retry: vec![0], ..Directions::default() }).unwrap(), ["ran", "done"]);
}

#[test]
fn a_row_is_the_same_in_a_table_that_is_saved_another_way() {
    let mut runs = Runs::new();
    runs.run(",Order no,Customer\n0,1,Ash\n1,2,Ash");
    assert_eq!(runs.run("customer;note;order_no\nAsh;;2\nAsh;;3"), ["done", "ran"]);
    runs.shared.insert("customer".into(), "Ash".into());
    assert_eq!(runs.run(r#"{ "order no": 1 }"#), ["done"]);
}

#[test]
fn a_key_tells_a_corrected_row_from_a_new_one() {
    let runs = Runs::new();
    runs.run("No,Customer\n1,Ash\n2,Birch?\n3,Elm?");
    let corrected = "No,Customer\n1,Ash Ltd\n2,Birch\n3,Elm\n4,Fir";
    assert_eq!(runs.run_with(corrected, by_key("no")).unwrap(), ["done", "stopped", "stopped", "ran"]);
    let settling = Directions { retry: vec![1], mark_done: vec![2], ..by_key("no") };
    assert_eq!(runs.run_with(corrected, settling).unwrap(), ["done", "ran", "done", "done"]);
    assert_eq!(runs.run_with(corrected, by_key("no")).unwrap(), ["done"; 4]);
}

#[test]
fn a_key_column_has_to_tell_every_row_from_every_other() {
    let mut runs = Runs::new();
    runs.sensitive.insert("pin".into());
    let table = runs.table("Order No,Customer,Note,PIN\n1,Ash,new,11\n2,Ash,,22");
    let rows = runs.rows(&table);
    assert_eq!(rows.key_column("order_no").unwrap(), "orderno");
    for (column, fault) in [
        ("id", r#"no column "id". It has: "Order No", "Customer""#),
        ("customer", r#"rows 1 and 2 both have "Ash""#),
        ("note", r#"row 2 has no "note""#),
        ("pin", "is a credential"),
    ] {
        let refusal = rows.key_column(column).unwrap_err().to_string();
        assert!(refusal.contains(fault), "{refusal}");
    }
}

#[test]
fn a_journal_holds_no_value_and_no_digest_of_a_credential() {
    let mut runs = Runs::new();
    runs.sensitive.insert("password".into());
    runs.run("Customer,Password\nAsh,first");
    let text = runs.journal_text();
    assert!(!text.contains("Ash") && !text.contains("password"), "{text}");
    assert_eq!(runs.run("Customer,Password\nAsh,second"), ["done"]);
}

#[test]
fn of_two_runs_at_once_only_one_gets_a_row() {
    let runs = Runs::new();
    let table = runs.table("Customer\nAsh\nBirch");
    let rows = runs.rows(&table);
    let [mut first, mut second] = [(); 2].map(|()| runs.open(&table, &Directions::default()).unwrap());
    assert!(first.begin(0, &rows).unwrap());
    assert!(!second.begin(0, &rows).unwrap());
    assert!(second.begin(1, &rows).unwrap());
    assert!(!first.begin(1, &rows).unwrap());

    first.end(0, &rows, RowReport { status: RowStatus::Done, ..RowReport::default() }, true).unwrap();
    second.refresh().unwrap();
    assert_eq!(second.report(0).unwrap().status, RowStatus::Done);
}

#[test]
fn a_flow_with_other_writes_needs_fresh_or_resume() {
    let mut runs = Runs::new();
    runs.run("Customer\nAsh\nBirch");
    runs.writes = "POST /cancel";
    assert!(runs.refusal("Customer\nAsh").contains("other writes"));
    assert!(runs.refusal("Customer\nFir").contains("other writes"));
    let resume = Directions { resume: true, ..Directions::default() };
    assert_eq!(runs.run_with("Customer\nAsh\nElm", resume).unwrap(), ["done", "ran"]);
    assert_eq!(runs.run("Customer\nAsh"), ["done"]);
    assert!(runs.refusal("Customer\nBirch").contains("other writes"));
    assert_eq!(runs.run_with("Customer\nBirch", fresh()).unwrap(), ["ran"]);
}

#[test]
fn each_origin_has_a_journal_of_its_own() {
    let runs = Runs::new();
    let on = |origin: &str| Directions { origin: Some(origin.to_owned()), ..Directions::default() };
    assert_eq!(runs.run("Customer\nAsh"), ["ran"]);
    for (origin, expected) in [("https://a.test", "ran"), ("https://b.test", "ran"), ("https://a.test", "done")] {
        assert_eq!(runs.run_with("Customer\nAsh", on(origin)).unwrap(), [expected]);
    }
}

#[test]
fn a_journal_that_is_newer_or_damaged_runs_no_row_and_is_left_alone() {
    let runs = Runs::new();
    for (text, cause) in [("{\"version\":3}\n", "newer"), ("{\"version\":2}\nnonsense\n{}\n", "damaged: line 2")] {
        runs.write(NAME, text);
        let refusal = runs.refusal("Customer\nAsh");
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(runs.journal_text(), text);
    }
}

#[test]
fn a_journal_that_an_editor_saved_still_reads() {
    let runs = Runs::new();
    runs.run("Customer\nAsh");
    runs.write(NAME, &format!("\u{feff}{}", runs.journal_text().trim_end().replace('\n', "\r\n")));
    assert_eq!(runs.run("Customer\nAsh\nBirch"), ["done", "ran"]);
    assert_eq!(runs.run("Customer\nAsh\nBirch"), ["done", "done"]);
}

/// In both samples, the line that begins the third row was cut off.
#[test]
fn the_journals_of_earlier_releases_keep_their_rows_from_running_again() {
    for (name, sample) in [("old/journal.jsonl", FORMAT_1), (NAME, FORMAT_2)] {
        let runs = Runs::new();
        runs.write(name, sample);
        let csv = "Customer\nAsh\nBirch\nElm";
        assert_eq!(runs.run(csv), ["done", "unknown", "ran"], "{name}");
        let retry = Directions { retry: vec![1], ..Directions::default() };
        assert_eq!(runs.run_with(csv, retry).unwrap(), ["done", "ran", "done"], "{name}");
        assert_eq!(runs.run(csv), ["done"; 3], "{name}");
    }
}

#[test]
fn a_journal_of_format_1_counts_for_its_own_table_and_for_no_other() {
    for (folder, expected) in [("old", "done"), ("next week", "ran")] {
        let runs = Runs { folder, ..Runs::new() };
        runs.write("old/journal.jsonl", FORMAT_1);
        assert_eq!(runs.run("Order,Customer\n7,Ash"), [expected]);
    }
}

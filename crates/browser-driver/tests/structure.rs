//! Holds the driver to its layers, and every crate's types to a few files each.

#[path = "support/layers.rs"]
mod layers;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use layers::{Layers, assert_no_upward_import, rust_files_under, upward_imports};
use syn::{ItemImpl, Type, visit::Visit};

const LAYERS: Layers = &[
    &["start_error", "error", "cdp", "scripts", "stream", "remote_object", "location", "options"],
    &["launch", "storage", "requests"],
    &["link", "context", "download"],
    &["tab", "network_rules", "workers"],
    &["parts/console", "parts/emulation", "parts/dialogs", "parts/effects", "parts/network", "parts/activity"],
    &["parts/input", "parts/live_input", "parts/locator", "parts/elements", "parts/reader", "parts/recognise"],
    &["parts/capture", "parts/screencast", "parts/overlay", "parts/navigation", "parts/storage"],
    &["parts/source_maps", "parts/debug", "parts/webmcp", "parts/heap"],
    &["page"],
    &["fence", "ownership", "browser", "group"],
    &["proxy", "grid", "login"],
];

const MAX_FILES_OF_A_TYPE: usize = 6;

#[test]
fn no_module_imports_one_above_it() {
    assert_no_upward_import(LAYERS);
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (source, expected) in [
        ("use crate::{error::Result, page::PageList};", "page"),
        ("use crate::PageGroup as Owner;", "group"),
        ("pub use crate::Click;", "parts/input"),
        ("use super::super::network::Traffic;", "parts/network"),
        ("use super::super::super::browser;", "browser"),
        ("use crate::*;", "*"),
        ("use crate as root;", "*"),
        ("use crate::parts;", "*"),
        ("fn f(_: Vec<crate::ownership::Owner>) {}", "ownership"),
        ("fn f() { format!(\"{}\", crate::ownership::MAX_TABS); }", "ownership"),
        ("mod inner { use super::super::super::heap; }", "parts/heap"),
    ] {
        assert_eq!(upward_imports(LAYERS, "parts/dialogs/held.rs", source), [expected], "{source}");
    }
    let downward =
        "use crate::{Console, tab}; use super::State; pub(crate) struct A; mod inner { use super::super::*; }";
    assert_eq!(upward_imports(LAYERS, "parts/dialogs/held.rs", downward), [""; 0]);
}

/// The names of the types that have an inherent `impl` block in a file.
#[derive(Default)]
struct Implemented(BTreeSet<String>);

impl Visit<'_> for Implemented {
    fn visit_item_impl(&mut self, block: &ItemImpl) {
        if let (None, Type::Path(name)) = (&block.trait_, &*block.self_ty) {
            self.0.extend(name.path.segments.last().map(|segment| segment.ident.to_string()));
        }
    }
}

/// Types are told apart by name, so two types of one name in one crate count as one.
#[test]
fn no_type_is_implemented_in_more_than_six_files() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let packages = fs::read_dir(crates).unwrap().map(|entry| entry.unwrap().path()).chain([crates.join("..")]);
    let mut files_of = BTreeMap::<_, Vec<_>>::new();
    for source in packages.map(|package| package.join("src")).filter(|source| source.is_dir()) {
        for file in rust_files_under(&source) {
            let mut implemented = Implemented::default();
            implemented.visit_file(&syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap());
            for name in implemented.0 {
                files_of.entry((source.clone(), name)).or_default().push(file.clone());
            }
        }
    }
    assert!(files_of.keys().any(|(_, name)| name == "Page"), "the crates' sources were not found");
    files_of.retain(|_, files| files.len() > MAX_FILES_OF_A_TYPE);
    assert!(files_of.is_empty(), "{files_of:#?}");
}

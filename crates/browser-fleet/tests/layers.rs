//! Holds the crate to its layers: a module imports only those that come before it in [`LAYERS`].

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use syn::{Item, ItemMod, ItemUse, Macro, UseTree, visit::Visit};

/// From the bottom up. The order within a layer counts too, so that there is no cycle.
const LAYERS: &[&[&str]] = &[
    &["error", "json", "fs", "url_pattern"],
    &["config", "vault", "caller"],
    &["store", "answer", "view", "node", "video", "network", "flow"],
    &["hosts", "desks", "handoff", "fence"],
    &["engine"],
    &["session"],
    &["tools"],
    &["families"],
    &["status", "housekeeping", "dashboard"],
    &["fleet"],
];

/// Collects what a file names directly under the crate's root.
struct Imports {
    /// How many modules lie between the code being read and the root.
    depth: usize,
    names: BTreeSet<String>,
}

impl Imports {
    fn add(&mut self, path: &[String]) {
        let path = path.strip_prefix(&["self".to_owned()]).unwrap_or(path);
        let ups = path.iter().take_while(|segment| *segment == "super").count();
        let skipped = if path.first().is_some_and(|first| first == "crate") { 1 } else { ups };
        if skipped > ups || ups == self.depth {
            // The root itself, under another name, would give access to everything.
            self.names.insert(path.get(skipped).cloned().unwrap_or_else(|| "*".into()));
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &ItemUse) {
        paths_in(&item.tree).iter().for_each(|path| self.add(path));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, module: &ItemMod) {
        self.depth += 1;
        syn::visit::visit_item_mod(self, module);
        self.depth -= 1;
    }

    fn visit_macro(&mut self, call: &Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        for path in text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').filter(|it| it.contains("::")) {
            self.add(&path.split("::").map(str::to_owned).collect::<Vec<_>>());
        }
        self.visit_path(&call.path);
    }
}

fn paths_in(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(path) => {
            paths_in(&path.tree).into_iter().map(|rest| [vec![path.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(rename) => vec![vec![rename.ident.to_string()]],
        UseTree::Glob(_) => vec![vec!["*".into()]],
        UseTree::Group(group) => group.items.iter().flat_map(paths_in).collect(),
    }
}

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The module that each name re-exported by `lib.rs` comes from.
fn re_exports() -> HashMap<String, String> {
    let root = syn::parse_file(&fs::read_to_string(source_folder().join("lib.rs")).unwrap()).unwrap();
    let trees = root.items.iter().filter_map(|item| if let Item::Use(item) = item { Some(&item.tree) } else { None });
    trees.flat_map(paths_in).map(|path| (path.last().unwrap().clone(), path[0].clone())).collect()
}

/// The modules that a file imports and may not. `file` is relative to the source folder.
fn upward_imports(file: &Path, source: &str) -> Vec<String> {
    let module: Vec<_> = file.with_extension("").iter().filter(|part| *part != "mod").map(|it| it.to_owned()).collect();
    let order = LAYERS.concat();
    let own = order.iter().position(|name| *name == module[0]).unwrap_or_else(|| panic!("{file:?} is in no layer"));
    let mut imports = Imports { depth: module.len(), names: BTreeSet::new() };
    imports.visit_file(&syn::parse_file(source).unwrap());
    let re_exports = re_exports();
    let modules = imports.names.iter().map(|name| re_exports.get(name).unwrap_or(name).clone());
    modules.filter(|module| !order[..=own].contains(&module.as_str())).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn no_module_imports_one_above_it() {
    let mut faults = Vec::new();
    for path in files_under(&source_folder()) {
        let file = path.strip_prefix(source_folder()).unwrap();
        if file != Path::new("lib.rs") && file.extension().is_some_and(|extension| extension == "rs") {
            let upward = upward_imports(file, &fs::read_to_string(&path).unwrap());
            faults.extend(upward.iter().map(|module| format!("{} imports {module}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (source, expected) in [
        ("use crate::{error::Result, session::Session};", "session"),
        ("use crate::Fleet as Owner;", "fleet"),
        ("pub use crate::SessionStatus;", "session"),
        ("use super::super::tools;", "tools"),
        ("use crate::*;", "*"),
        ("use crate as root;", "*"),
        ("fn f(_: Vec<crate::engine::Effect>) {}", "engine"),
        ("fn f() { format!(\"{}\", crate::tools::NAVIGATE); }", "tools"),
        ("mod inner { use super::super::super::hosts; }", "hosts"),
    ] {
        assert_eq!(upward_imports(Path::new("store/disk.rs"), source), [expected], "{source}");
    }
    let downward = "use crate::{Error, fs}; use super::Record; pub(crate) struct A; mod inner { use super::super::*; }";
    assert_eq!(upward_imports(Path::new("store/disk.rs"), downward), [""; 0]);
}

//! Finds the imports that break a crate's layers. The layer tests of the driver and of the fleet share this file.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use syn::{Item, ItemMod, ItemUse, Macro, UseTree, visit::Visit};

/// A crate's modules from the bottom up, such as `store` or `parts/input`. The order within a layer counts too, so that
/// there is no cycle.
pub type Layers = &'static [&'static [&'static str]];

/// Collects the paths in a file that lead into its own crate, each from the crate's root.
struct Imports {
    /// The module whose code is being read.
    module: Vec<String>,
    paths: BTreeSet<Vec<String>>,
}

impl Imports {
    fn add(&mut self, path: &[String]) {
        let path = path.strip_prefix(&["self".to_owned()]).unwrap_or(path);
        let ups = path.iter().take_while(|segment| *segment == "super").count();
        if path.first().is_some_and(|first| first == "crate") {
            self.paths.insert(path[1..].to_vec());
        } else if ups > 0 {
            self.paths.insert([&self.module[..self.module.len() - ups], &path[ups..]].concat());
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
        self.module.push(module.ident.to_string());
        syn::visit::visit_item_mod(self, module);
        self.module.pop();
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

/// The path of each name that `lib.rs` re-exports.
fn re_exports() -> HashMap<String, Vec<String>> {
    let root = syn::parse_file(&fs::read_to_string(source_folder().join("lib.rs")).unwrap()).unwrap();
    let trees = root.items.iter().filter_map(|item| if let Item::Use(item) = item { Some(&item.tree) } else { None });
    trees.flat_map(paths_in).map(|path| (path.last().unwrap().clone(), path)).collect()
}

/// The modules that a file imports and may not. `file` is relative to the source folder.
///
/// An import of something that is in no layer, such as the crate's root, is reported as `*`.
pub fn upward_imports(layers: Layers, file: &str, source: &str) -> Vec<&'static str> {
    let order = layers.concat();
    let rank = |path: &[String]| order.iter().position(|name| Path::new(&path.join("/")).starts_with(name));
    let module = file.trim_end_matches(".rs").split(['/', '\\']).filter(|part| *part != "mod").map(str::to_owned);
    let mut imports = Imports { module: module.collect(), paths: BTreeSet::new() };
    // The file of a folder such as `parts` only declares the modules that the layers list.
    let own = rank(&imports.module);
    let is_folder = order.iter().any(|name| Path::new(name).starts_with(imports.module.join("/")));
    assert!(own.is_some() || is_folder, "{file} is in no layer");
    imports.visit_file(&syn::parse_file(source).unwrap());
    let re_exports = re_exports();
    let ranks = imports.paths.iter().map(|path| rank(path.first().and_then(|it| re_exports.get(it)).unwrap_or(path)));
    let upward: BTreeSet<_> = ranks.filter(|rank| rank.is_none() || *rank > own).collect();
    upward.into_iter().map(|rank| rank.map_or("*", |rank| order[rank])).collect()
}

pub fn rust_files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files_under(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Fails if any module of the crate under test imports a module above it.
pub fn assert_no_upward_import(layers: Layers) {
    let mut faults = Vec::new();
    for path in rust_files_under(&source_folder()) {
        let file = path.strip_prefix(source_folder()).unwrap().to_str().unwrap();
        if file != "lib.rs" {
            let upward = upward_imports(layers, file, &fs::read_to_string(&path).unwrap());
            faults.extend(upward.iter().map(|module| format!("{file} imports {module}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

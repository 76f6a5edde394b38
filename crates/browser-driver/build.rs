//! Bundles each folder of in-page modules into one expression, so that building needs no Node.
//!
//! A bundle starts at its folder's `index.js` and evaluates to that module's `api`. Modules share one scope, so their
//! top-level names must differ, and imports have one form: `import { a, b } from './x.js';`.

use std::{
    collections::HashSet,
    env, fs,
    path::{Path, PathBuf},
};

fn main() {
    println!("cargo::rerun-if-changed=page");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for folder in fs::read_dir("page").expect("the page folder").flatten() {
        let entry = folder.path().join("index.js");
        if entry.is_file() {
            let mut code = String::new();
            append(&entry, &mut HashSet::new(), &mut code);
            check_names(&code, &entry);
            let bundle = format!("(() => {{'use strict';\n{}return api;\n}})()", as_ascii(&code));
            fs::write(out.join(folder.file_name()).with_extension("js"), bundle).expect("OUT_DIR is writable");
        }
    }
}

/// Appends a module after the modules that it imports.
fn append(module: &Path, seen: &mut HashSet<PathBuf>, bundle: &mut String) {
    let module = module.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", module.display()));
    if !seen.insert(module.clone()) {
        return;
    }
    let source = fs::read_to_string(&module).expect("modules are UTF-8");
    let mut body = String::new();
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        let code = line.trim_start();
        if line.starts_with("import ") {
            let last = skip_to(line, &mut lines, "';");
            append(&module.with_file_name(last.rsplit('\'').nth(1).expect("a quoted path")), seen, bundle);
        } else if code.starts_with("/*") && (code.ends_with("*/") || !code.contains("*/")) {
            skip_to(line, &mut lines, "*/");
        } else if !code.is_empty() && !code.starts_with("//") {
            body += line.strip_prefix("export ").unwrap_or(line);
            body.push('\n');
        }
    }
    bundle.push_str(&body);
}

/// A second function of one name would replace the first in silence.
fn check_names(code: &str, entry: &Path) {
    let keywords = ["const ", "let ", "class ", "function ", "function* ", "async function "];
    let declarations = code.lines().filter_map(|line| keywords.iter().find_map(|word| line.strip_prefix(word)));
    let names = declarations.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let mut seen = HashSet::new();
    for name in names.filter(|name| !name.is_empty()) {
        assert!(seen.insert(name), "{name} is declared twice among the modules of {}", entry.display());
    }
}

/// One other character would make Chromium hold the whole script in two bytes a character, and load it more slowly.
fn as_ascii(code: &str) -> String {
    let spell = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    code.encode_utf16().map(spell).collect()
}

/// The first of `first` and `rest` that ends with `end`.
fn skip_to<'a>(first: &'a str, rest: &mut impl Iterator<Item = &'a str>, end: &str) -> &'a str {
    std::iter::once(first).chain(rest).find(|line| line.ends_with(end)).expect("the construct is closed")
}

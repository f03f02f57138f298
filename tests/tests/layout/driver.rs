//! The layers of the Vulkan driver, read from the paths that its files name.

use std::collections::BTreeMap;

use walkdir::WalkDir;

use crate::{Graph, checkout, on_cycles};

/// From the bottom up. A module may use its own layer and those before it.
const LAYERS: [&str; 9] = [
    "abi",
    "handle",
    "settings",
    "capabilities",
    "objects",
    "execution",
    "pipeline",
    "entry_points",
    "lib",
];

/// The code of each file, without comments and unit tests, by a name such as `objects::memory`.
fn modules() -> BTreeMap<String, String> {
    let root = checkout().join("compiler/vulkan/src");
    let mut modules = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text
            .lines()
            .take_while(|&line| line != "#[cfg(test)]")
            .filter(|line| !line.trim_start().starts_with("//"));
        let stem = path.strip_prefix(&root).unwrap().with_extension("");
        let name = stem.to_str().unwrap().replace(['/', '\\'], "::");
        modules.insert(name, code.collect::<Vec<_>>().join("\n"));
    }
    modules
}

/// The paths that follow each `crate::`, with their braces multiplied out.
fn paths_in(code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for tree in code.split("crate::").skip(1) {
        let mut path = String::new();
        // The length of the path at each brace that is open.
        let mut stems = Vec::new();
        for character in tree.chars() {
            match (character, stems.last()) {
                ('a'..='z' | 'A'..='Z' | '0'..='9' | '_' | ':' | '*', _) => path.push(character),
                ('{', _) if path.is_empty() || path.ends_with("::") => stems.push(path.len()),
                (_, None) => break,
                (',' | '}', Some(&stem)) => {
                    if path.len() > stem {
                        paths.push(path.clone());
                    }
                    if character == '}' {
                        stems.pop();
                    }
                    path.truncate(stems.last().copied().unwrap_or(0));
                }
                // White space, or the `as` of a renaming, ends a path but not its list.
                (_, Some(&stem)) if path.len() > stem => path.push_str("::"),
                _ => {}
            }
        }
        paths.extend((!path.is_empty()).then_some(path));
    }
    paths
}

fn imports() -> Graph {
    let modules = modules();
    let mut graph = Graph::new();
    for (name, code) in &modules {
        // Either would let a file use another without naming it from the root.
        assert!(!code.contains("super::"), "{name} must import by `crate::`");
        if name.ends_with("::mod") {
            let only_declares = |line: &str| line.is_empty() || line.contains("mod ");
            assert!(
                code.lines().all(only_declares),
                "{name} must only list its files"
            );
        }
        let file_of = |path: String| {
            let holds = |module: &&String| format!("{path}::").starts_with(&format!("{module}::"));
            let file = modules.keys().find(holds).cloned();
            file.unwrap_or_else(|| panic!("{name} uses `crate::{path}`, which names no file"))
        };
        graph.insert(
            name.clone(),
            paths_in(code).into_iter().map(file_of).collect(),
        );
    }
    graph
}

fn layer_of(module: &str) -> usize {
    let top = module.split("::").next().unwrap();
    let layer = LAYERS.iter().position(|&layer| layer == top);
    layer.unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn paths_are_read_from_nested_lists_and_from_expressions() {
    let code = "use crate::{a::{self, B},\n c,\n};\nif x == crate::d::E { crate::f(g, h) }";
    assert_eq!(paths_in(code), ["a::self", "a::B", "c", "d::E", "f"]);
}

#[test]
fn no_module_is_on_an_import_cycle() {
    let imports = imports();
    assert!(
        imports["execution::queue"].contains("objects::sync"),
        "{imports:?}"
    );
    assert_eq!(on_cycles(&imports), [""; 0]);
}

#[test]
fn no_module_uses_a_layer_above_its_own() {
    for (module, used) in &imports() {
        for other in used {
            assert!(
                layer_of(other) <= layer_of(module),
                "{module} must not use {other}"
            );
        }
    }
}

#[test]
fn an_application_calls_only_into_the_top_layers() {
    for (module, code) in &modules() {
        let is_top = layer_of(module) >= layer_of("entry_points");
        assert!(
            is_top || !code.contains("extern \"system\""),
            "{module} has an entry point"
        );
    }
}

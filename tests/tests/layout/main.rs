//! The layout of the source: which crates, and which modules of the driver, may use which.

mod crates;
mod driver;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// For each crate or module, the ones that it uses directly.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// All that `start` uses, directly or not. That includes itself only if it is on a cycle.
fn reached_from<'a>(graph: &'a Graph, start: &str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(node) = waiting.pop() {
        for next in &graph[node] {
            if reached.insert(next.as_str()) {
                waiting.push(next);
            }
        }
    }
    reached
}

fn on_cycles(graph: &Graph) -> Vec<&str> {
    let nodes = graph.keys().map(String::as_str);
    nodes
        .filter(|node| reached_from(graph, node).contains(node))
        .collect()
}

fn graph_of(rows: &[(&str, &[&str])]) -> Graph {
    let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    rows.iter()
        .map(|(node, uses)| (node.to_string(), owned(uses)))
        .collect()
}

#[test]
fn a_cycle_is_found_through_several_steps() {
    let graph = graph_of(&[("a", &["b"]), ("b", &["c"]), ("c", &["d"]), ("d", &["b"])]);
    assert_eq!(on_cycles(&graph), ["b", "c", "d"]);
}

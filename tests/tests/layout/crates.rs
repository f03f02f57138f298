//! The arrows between the crates, as Cargo reads them from the manifests.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{Graph, checkout, graph_of, on_cycles, reached_from};

/// A crate may depend on those in its row, and on whatever they may depend on.
const ARROWS: &[(&str, &[&str])] = &[
    ("support", &[]),
    ("targets/isa", &["support"]),
    ("targets/format", &["targets/isa"]),
    ("targets/abi", &["targets/format"]),
    ("targets/hsa", &["targets/abi"]),
    ("targets/texture", &["targets/abi"]),
    ("targets/rays", &["targets/abi"]),
    ("targets/sim", &["targets/rays", "targets/texture"]),
    ("targets/gpu", &["targets/hsa", "targets/sim"]),
    ("ir/nir", &["targets/abi"]),
    ("ir/spirv", &["ir/nir"]),
    ("ir/machine", &["targets/abi"]),
    ("passes/nir", &["ir/nir"]),
    ("passes/select", &["ir/nir", "ir/machine"]),
    ("passes/machine", &["ir/machine"]),
    (
        "compiler/shc",
        &[
            "ir/spirv",
            "passes/nir",
            "passes/select",
            "passes/machine",
            "targets/hsa",
        ],
    ),
    ("compiler/capi", &["compiler/shc"]),
    ("compiler/corpus", &["compiler/shc"]),
    ("compiler/vulkan", &["compiler/corpus", "targets/gpu"]),
    (
        "compiler/cli",
        &["tools/amber", "tools/explain", "tools/fossilize"],
    ),
    ("tools/amber", &["compiler/shc", "targets/gpu"]),
    ("tools/explain", &["compiler/shc", "targets/sim"]),
    ("tools/fossilize", &["compiler/corpus"]),
    ("tools/deqp", &[]),
    ("tests/testing", &[]),
    ("tests/releases", &["compiler/shc"]),
    ("tests/filetests", &["tools/amber", "tests/testing"]),
    ("tests", &["tools/amber", "tests/testing"]),
];

fn cargo(arguments: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split(' ')).arg("--offline");
    shc_testing::output_of(cargo.current_dir(checkout()))
}

/// By folder, the crates of the workspace that each needs in order to build. What only its tests
/// need is left out.
fn dependencies() -> Graph {
    let metadata = cargo("metadata --no-deps --format-version 1");
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let root = metadata["workspace_root"].as_str().unwrap();
    let folder = |path: &Path| {
        let relative = path.strip_prefix(root).unwrap();
        relative.to_str().unwrap().replace('\\', "/")
    };
    let mut graph = Graph::new();
    for package in metadata["packages"].as_array().unwrap() {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let all = package["dependencies"].as_array().unwrap();
        let ours = all
            .iter()
            .filter(|dependency| dependency["kind"] != "dev")
            .filter_map(|dependency| dependency["path"].as_str())
            .map(|path| folder(Path::new(path)));
        graph.insert(folder(manifest.parent().unwrap()), ours.collect());
    }
    graph
}

#[test]
fn every_crate_keeps_to_its_arrows() {
    let allowed = graph_of(ARROWS);
    assert_eq!(on_cycles(&allowed), [""; 0]);
    let actual = dependencies();
    assert_eq!(
        Vec::from_iter(actual.keys()),
        Vec::from_iter(allowed.keys())
    );
    assert!(actual["targets/isa"].contains("support"), "{actual:?}");
    for (folder, used) in &actual {
        let below = reached_from(&allowed, folder);
        for other in used {
            assert!(
                below.contains(other.as_str()),
                "{folder} must not depend on {other}"
            );
        }
    }
}

#[test]
fn the_library_brings_in_no_simulator_command_line_or_vulkan() {
    let tree = cargo("tree --package shc --edges normal,build --prefix none");
    let crates: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(crates.contains(&"shc-isa"), "{tree}");
    // Code objects are a feature, which is off unless an embedder asks for it.
    for unwanted in [
        "shc-sim",
        "shc-texture",
        "shc-rays",
        "bcdec_rs",
        "shc-gpu",
        "shc-cli",
        "clap",
        "shc-vulkan",
        "ash",
        "shc-hsa",
    ] {
        assert!(!crates.contains(&unwanted), "shc brings in {unwanted}");
    }
}

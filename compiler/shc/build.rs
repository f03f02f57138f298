//! Gives the compiler's build a name, for the keys of cached binaries: a hash of all its source.
//!
//! A version number would not do, since it stays the same between releases while the code changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use walkdir::WalkDir;

/// The crates that a compile runs, from the root of the workspace.
const CRATES: [&str; 10] = [
    "support",
    "targets/isa",
    "targets/abi",
    "ir/nir",
    "ir/spirv",
    "ir/machine",
    "passes/nir",
    "passes/select",
    "passes/machine",
    "compiler/shc",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    println!("cargo::rerun-if-changed=build.rs");
    // A packaged crate has no workspace around it. There the version does name one source.
    let folders = CRATES.map(|name| Path::new("../..").join(name).join("src"));
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                std::fs::read(entry.path())?.hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=SHC_BUILD={:016x}", hasher.finish());
    Ok(())
}

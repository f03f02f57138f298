//! Proves the simulator on code that runs on real chips: LLVM's and ACO's.

mod aco;
mod clang;
mod coverage;
mod radv;

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Whether to run every script in every configuration, which takes minutes.
fn is_exhaustive() -> bool {
    std::env::var_os("SHC_FULL").is_some()
}

/// The peer converts no script that has images, draws or traces rays. The tests of the scripts run
/// ACO's code for those.
fn has_only_buffers(script: &Path) -> bool {
    let others = ["images", "drawing", "primitives", "mesh", "rays"];
    !others
        .iter()
        .any(|folder| script.starts_with(root().join("corpora").join(folder)))
}

fn scripts_in(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name();
    let paths = files.into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "amber")
        })
        .collect()
}

//! Real dumps of each dialect parse, and what is printed of them is a fixed point.

use pretty_assertions::assert_eq;
use std::path::{Path, PathBuf};

fn folder(variable: &str, below: &str) -> PathBuf {
    Path::new(&std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")))
        .join(below)
}

fn read_back(path: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap();
    let shaders = shc_nir::parse(&text)
        .unwrap_or_else(|fault| panic!("{}", fault.render(path.to_str().unwrap(), &text)));
    let check = |shader: &shc_nir::Shader| {
        let printed = shader.to_string();
        let again = shc_nir::parse(&printed)
            .unwrap_or_else(|fault| panic!("{}", fault.render("printed", &printed)));
        assert_eq!(again[0].to_string(), printed, "{}", path.display());
        printed
    };
    shaders.iter().map(check).collect()
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn dumps_of_mesa_22_and_25_read_back() {
    // Only a full set of data has the kernels of `ggml-all`.
    let all = folder("SHC_PEER_DATA", "ggml-all")
        .exists()
        .then_some(("ggml-all", "nir"));
    for (below, extension) in [
        ("ggml", "nir"),
        ("graphics", "nir"),
        ("drawing", "nir"),
        ("ggml-old", "nir"),
        ("cts-nir", "amber"),
    ]
    .into_iter()
    .chain(all)
    {
        let files = walkdir::WalkDir::new(folder("SHC_PEER_DATA", below))
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let read = files
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .map(|path| read_back(&path));
        assert!(read.count() > 0, "nothing in {below}");
    }
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn a_pasted_log_of_2019_holds_its_three_shaders() {
    let samples = folder("SHC_SHARED", "samples");
    let mut alone = ["1x1x1", "32x4x1", "32x1x4"]
        .map(|size| read_back(&samples.join(format!("shuffle-{size}.nir"))).remove(0));
    let mut pasted = read_back(&samples.join("shuffle-log-pasted.txt"));
    alone.sort();
    pasted.sort();
    assert_eq!(pasted, alone);
}

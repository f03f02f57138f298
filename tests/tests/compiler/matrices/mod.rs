//! Cooperative matrices: WMMA, MFMA and AGPRs.

mod random;
mod refusals;
mod tiled;

use crate::{folder, options};
use shc::{Binary, Compiler, Config, Input, Target};

const MFMA: Config = Config {
    target: Target::Gfx942,
    wave_size: 64,
};
const WMMA: Config = Config {
    target: Target::Gfx1100,
    wave_size: 32,
};

fn configs() -> impl Iterator<Item = Config> {
    Config::ALL
        .into_iter()
        .filter(|config| shc::has_matrix_instructions(config.target))
}

/// The SPIR-V of a script in corpora/matrix.
fn module(name: &str) -> Vec<u8> {
    let script = std::fs::read_to_string(format!(
        "{}/../corpora/matrix/{name}.amber",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    let words = script
        .split_once("SPIRV-HEX")
        .unwrap()
        .1
        .split_whitespace()
        .map_while(|word| word.strip_prefix("0x"));
    words
        .flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes())
        .collect()
}

fn compile(name: &str, config: Config, max_vgprs: Option<u32>) -> Binary {
    let mut options = options(config);
    options.max_vgprs = max_vgprs;
    Compiler::new()
        .compile(Input::Spirv(&module(name)), &options)
        .unwrap_or_else(|error| panic!("{config}: {error}"))
}

#[test]
#[ignore = "needs the peer's ggml-matrix workload"]
fn the_matrix_kernels_of_ggml_compile() {
    let kernels = std::fs::read_dir(folder("SHC_PEER_DATA").join("ggml-matrix-spirv")).unwrap();
    let paths: Vec<_> = kernels.map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 24);
    let mut compiler = Compiler::new();
    for (path, config) in paths
        .iter()
        .flat_map(|path| configs().map(move |config| (path, config)))
    {
        // The products are tiled for wave32.
        if config.wave_size == 32
            || !path
                .file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("matmul")
        {
            let compiled = compiler.compile(
                Input::Spirv(&std::fs::read(path).unwrap()),
                &options(config),
            );
            let binary =
                compiled.unwrap_or_else(|error| panic!("{}, {config}: {error}", path.display()));
            assert!(
                binary.assembly().contains("_16x16x16_f16"),
                "{}, {config}",
                path.display()
            );
            assert_eq!(
                binary.statistics.spilled_vgprs,
                0,
                "{}, {config}",
                path.display()
            );
        }
    }
}

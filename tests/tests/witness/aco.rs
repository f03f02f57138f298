//! Scripts must pass when their shaders are ACO's machine code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;
use shc_amber::{Options, Script};
use shc_isa::{Config, Op, Target};
use shc_testing::output_of;

use crate::{has_only_buffers, is_exhaustive, root, scripts_in};

/// The ops that ACO's code has executed in passing our own GLSL scripts.
pub static OPS: LazyLock<BTreeSet<Op>> = LazyLock::new(|| {
    let is_glsl = |path: &PathBuf| {
        fs::read_to_string(path)
            .unwrap()
            .lines()
            .any(|line| line.starts_with("SHADER") && line.contains(" GLSL"))
    };
    let scripts: Vec<_> = scripts_in(&root().join("corpora"))
        .into_iter()
        .filter(is_glsl)
        .filter(|path| has_only_buffers(path))
        .collect();
    let mut ops = BTreeSet::new();
    for (index, config) in Config::ALL
        .into_iter()
        .filter(|&config| is_witness_on(config))
        .enumerate()
    {
        // Converting is slow, so each configuration takes another share.
        let every = if is_exhaustive() { 1 } else { 4 };
        let mut share: Vec<_> = scripts.iter().skip(index % every).step_by(every).collect();
        // RADV offers float additions to buffers only from gfx11 on.
        share.retain(|path| {
            matches!(config.target, Target::Gfx1100 | Target::Gfx1200)
                || !path.ends_with("glsl-float-atomics.amber")
        });
        let folder = tempfile::tempdir().unwrap();
        let mut peer = Command::new(shc_testing::folder("SHC_SHARED").join("tools/peer"));
        peer.args([
            "convert",
            "--to",
            "aco",
            "--target",
            &config.target.to_string(),
        ]);
        output_of(
            peer.args(["--wave", &config.wave_size.to_string(), "--out"])
                .arg(folder.path())
                .args(&share),
        );
        let converted = scripts_in(folder.path());
        assert_eq!(converted.len(), share.len());
        for path in converted {
            ops.extend(
                run(&path, &fs::read_to_string(&path).unwrap())
                    .unwrap_or_else(|failure| panic!("{failure}")),
            );
        }
    }
    ops
});

/// ACO's code for gfx942 uses instructions that the chip lacks.
fn is_witness_on(config: Config) -> bool {
    config.target != Target::Gfx942
}

/// Runs a script in order, and then with the waves interleaved and the timing model on.
fn run(path: &Path, text: &str) -> Result<BTreeSet<Op>, String> {
    let render = |error: &shc_support::Diagnostic| error.render(&path.display().to_string(), text);
    let script = Script::parse(text).unwrap_or_else(|error| panic!("{}", render(&error)));
    let (config, mut options, mut ops) = (
        script.own_config().unwrap(),
        Options::default(),
        BTreeSet::new(),
    );
    for seed in [None, Some(1)] {
        (options.simulator.interleave, options.simulator.timing) = (seed, seed.is_some());
        let report = script.run(config, &options);
        if let Some(failure) = report.failures.iter().chain(&report.skipped).next() {
            return Err(format!(
                "on {config} with seed {seed:?}: {}",
                render(failure)
            ));
        }
        ops.extend(report.ops);
    }
    Ok(ops)
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn our_scripts_pass_as_aco_code() {
    assert!(OPS.contains(&Op::v_permlanex16_b32), "no scan has run");
}

/// `v_ldexp_f16` reads 16 bits of its exponent. LLVM clamps a wider one first; the ACO of Mesa
/// 25.0.7 does not.
fn is_miscompiled(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_string_lossy();
    let is_half = name.starts_with("ldexp_f16") || name.starts_with("ldexp_float16");
    is_half
        && ["_i32", "_int32", "_i64", "_int64"]
            .iter()
            .any(|exponent| name.contains(exponent))
}

/// The script with the clamp done in its data, which changes no result of a correct `ldexp`.
fn with_short_exponents(text: &str) -> String {
    let (before, rest) = text.split_once("BUFFER exponents").unwrap();
    let (data, after) = rest.split_once("END").unwrap();
    let clamp = |word: &str| {
        word.parse()
            .map_or(word.into(), |it: i64| it.clamp(-32768, 32767).to_string())
    };
    format!(
        "{before}BUFFER exponents {} END{after}",
        data.split_whitespace()
            .map(clamp)
            .collect::<Vec<_>>()
            .join(" ")
    )
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn the_conformance_tests_pass_as_aco_code() {
    let mut scripts = scripts_in(&shc_testing::folder("SHC_PEER_DATA").join("cts-aco"));
    scripts.retain(|path| {
        !path
            .components()
            .any(|part| part.as_os_str() == "gfx942-64")
    });
    assert!(!scripts.is_empty());
    let failure = |path: &PathBuf| {
        let text = fs::read_to_string(path).unwrap();
        match run(path, &text) {
            Ok(_) if is_miscompiled(path) => Some(format!(
                "{} passes, though ACO's code is wrong",
                path.display()
            )),
            Err(_) if is_miscompiled(path) => run(path, &with_short_exponents(&text)).err(),
            outcome => outcome.err(),
        }
    };
    let failures: Vec<_> = scripts.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} failed:\n{}",
        failures.len(),
        scripts.len(),
        failures.join("\n")
    );
}

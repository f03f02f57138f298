//! The Amber tests of the Khronos conformance suite: from their source, from RADV's NIR, and as
//! ACO's code.

use crate::drawing::{assert_by_way_of_radv, failures_of_aco};
use crate::{
    Setting, assert_all_pass, configs_with_images, failures_of, files, folder, is_full, read,
    sample,
};
use rayon::prelude::*;
use shc_amber::Script;
use shc_isa::{Config, Target};
use std::path::PathBuf;

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and spirv-as"]
fn from_source() {
    let mut paths = files(&folder("SHC_SHARED").join("cts"), "amber");
    paths.retain(|path| !shc_amber::is_vkscript(&read(path)));
    assert_all_pass(&sample(paths, 5), |index| Setting::spread(index, 2));
}

/// At most about this many converted scripts make a sample. Each names its own configuration.
const SAMPLE: usize = 500;

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn from_the_nir_of_radv() {
    let paths = files(&folder("SHC_PEER_DATA").join("cts-nir"), "amber");
    let step = paths.len().div_ceil(SAMPLE);
    assert_all_pass(&sample(paths, step), |_| {
        vec![
            Setting::plain(Config::default()),
            Setting::scarce(Config::default()),
        ]
    });
}

/// ACO gives `v_ldexp_f16` an exponent that it has not clamped to the 16 bits that the instruction
/// reads.
const MISCOMPILED_BY_ACO: [&str; 6] = [
    "ldexp_float16_int32.amber",
    "ldexp_float16_int64.amber",
    "ldexp_f16vec2_i32vec2.amber",
    "ldexp_f16vec2_i64vec2.amber",
    "ldexp_f16vec4_i32vec4.amber",
    "ldexp_f16vec4_i64vec4.amber",
];

/// This tests the simulator. ACO's code for gfx942 has instructions that the chip lacks.
#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn as_the_code_of_aco() {
    let root = folder("SHC_PEER_DATA").join("cts-aco");
    let configs = Config::ALL
        .into_iter()
        .filter(|config| config.target != Target::Gfx942);
    let mut paths: Vec<_> = configs
        .flat_map(|config| files(&root.join(config.to_string()), "amber"))
        .collect();
    paths.retain(|path| !MISCOMPILED_BY_ACO.iter().any(|name| path.ends_with(name)));
    let step = paths.len().div_ceil(SAMPLE);
    assert_all_pass(&sample(paths, step), |_| {
        vec![Setting::plain(Config::default())]
    });
}

/// The suite's two scripts with 64-bit atomics set the top byte of each texel to 0xcc, and then
/// expect 0x0a there, which no device can give. Their 32-bit twins expect 0xcc.
const MISTAKEN: [&str; 2] = ["| 0x0a00000000000000L)", "| 0xcc00000000000000L)"];

/// Those of the suite's tests with images that need no graphics pipeline.
#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and spirv-as"]
fn with_images() {
    let mut paths = files(&folder("SHC_SHARED").join("cts-graphics"), "amber");
    paths.retain(|path| !read(path).contains("PIPELINE graphics"));
    let configs = configs_with_images();
    let count = if is_full() { configs.len() } else { 2 };
    let run = |(index, path): (usize, PathBuf)| {
        let text = read(&path).replace(MISTAKEN[0], MISTAKEN[1]);
        // The suite does not run these on a device with at most 8 samples either.
        if text.contains("SAMPLES 16") || text.contains("SAMPLES 64") {
            let script = Script::parse(&text).unwrap();
            assert!(
                script
                    .run(configs[0], &Default::default())
                    .skipped
                    .is_some()
            );
            return Vec::new();
        }
        let turns = configs.iter().copied().cycle().skip(count * index);
        let settings: Vec<_> = turns.take(count).map(Setting::plain).collect();
        failures_of(&path.to_string_lossy(), &text, &settings)
    };
    let failures: Vec<_> = sample(paths, 1)
        .into_par_iter()
        .enumerate()
        .flat_map(run)
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Why a script of the suite's with a graphics pipeline may be skipped, and how many are for it.
const LACKING: [(&str, usize); 2] = [("shc has no", 7), ("no chip has", 11)];

/// Those that are not skipped.
fn scripts_that_draw() -> Vec<PathBuf> {
    let mut paths = files(&folder("SHC_SHARED").join("cts-graphics"), "amber");
    let mut reasons = Vec::new();
    paths.retain(|path| {
        let text = read(path);
        let script = Script::parse(&text);
        let script =
            script.unwrap_or_else(|it| panic!("{}", it.render(&path.to_string_lossy(), &text)));
        reasons.extend(script.lacks().map(|reason| reason.message.clone()));
        text.contains("PIPELINE graphics") && script.lacks().is_none()
    });
    let count = |start| reasons.iter().filter(|it| it.starts_with(start)).count();
    assert_eq!(LACKING.map(|(start, _)| (start, count(start))), LACKING);
    assert_eq!(reasons.len(), LACKING.iter().map(|it| it.1).sum::<usize>());
    paths
}

/// Debian 12's glslang does not know these. They ask for what shc always does.
const MAXIMAL_RECONVERGENCE: [&str; 2] = [
    "#extension GL_EXT_maximal_reconvergence : require",
    "[[maximally_reconverges]]",
];

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and spirv-as"]
fn drawing_from_source() {
    let configs = configs_with_images();
    let count = if is_full() { configs.len() } else { 1 };
    let run = |(index, path): (usize, &PathBuf)| {
        let without = |text: String, line| text.replace(line, "");
        let text = MAXIMAL_RECONVERGENCE.into_iter().fold(read(path), without);
        let turns = configs.iter().copied().cycle().skip(index);
        let settings: Vec<_> = turns.take(count).map(Setting::plain).collect();
        failures_of(&path.to_string_lossy(), &text, &settings)
    };
    let paths = sample(scripts_that_draw(), 4);
    let failures: Vec<_> = paths.par_iter().enumerate().flat_map(run).collect();
    println!("{} scripts: {} failures", paths.len(), failures.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// This tests the simulated GPU.
#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator, spirv-as and a C compiler"]
fn drawing_as_the_code_of_aco() {
    let mut paths = sample(scripts_that_draw(), 1);
    paths.retain(|path| !read(path).contains(MAXIMAL_RECONVERGENCE[0]));
    assert_by_way_of_radv(&paths, 60, failures_of_aco);
}

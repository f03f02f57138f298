//! Random GLSL programs give on the simulator what they give on the host.

use rayon::prelude::*;
use shc_isa::Config;
use shc_tests::source::{BATCH, Features, Order, Recipe, check};
use shc_tests::{Setup, Stage};
use std::path::Path;
use std::process::Command;

/// Ten times the sample with `SHC_FULL=1`.
fn count(sample: u64) -> u64 {
    if std::env::var("SHC_FULL").is_ok_and(|value| value == "1") {
        10 * sample
    } else {
        sample
    }
}

#[test]
fn programs_neither_race_nor_read_what_is_undefined() {
    let depends_on_order = |&seed: &u64| {
        let recipe = Recipe::new(seed);
        recipe.evaluate(Order::Ascending) != recipe.evaluate(Order::Descending)
    };
    assert_eq!((0..200).into_par_iter().find_first(depends_on_order), None);
}

#[test]
fn every_construct_occurs() {
    let scripts: Vec<_> = (0..200)
        .into_par_iter()
        .map(|seed| Recipe::new(seed).script())
        .collect();
    let constructs = [
        "[[unroll]] for",
        "} while (i",
        "continue;",
        "default:",
        "return;",
        "(inout Row ",
        "(out uint ",
        "Record v",
        "atomicMax(",
        "memoryBarrier(); barrier();",
        "writeonly buffer Block_in_place",
        "reader.cells",
        "imageStore(texels",
        "imageLoad(texels",
        "imageAtomicAdd(totals",
        "while (shared_mail",
        "while (atomicLoad(mail",
    ];
    let is_missing = |construct: &&str| !scripts.iter().any(|script| script.contains(construct));
    assert_eq!(
        constructs
            .into_iter()
            .filter(is_missing)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
#[ignore = "needs glslc"]
fn compiled_programs_agree_with_the_host() {
    let with_setup = |seed| {
        let recipe = Recipe::new(seed);
        let config = Config::ALL[seed as usize % Config::ALL.len()];
        (
            recipe,
            vec![recipe.with_limits(Setup::new(Stage::Compiled, config))],
        )
    };
    let programs: Vec<_> = (0..count(2000)).map(with_setup).collect();
    let first_failure = |batch| {
        check(batch)
            .unwrap()
            .into_iter()
            .find_map(Result::err)
            .map(|it| it.to_string())
    };
    if let Some(failure) = programs.par_chunks(BATCH).find_map_first(first_failure) {
        panic!("{failure}");
    }
}

#[test]
#[ignore = "needs SHC_SHARED, lavapipe and glslangValidator"]
fn the_host_agrees_with_lavapipe() {
    // A script cannot give lavapipe an address or, by the peer, a texel buffer, and its waves take
    // turns only at barriers.
    let features = Features::all() - Features::ADDRESSES - Features::TEXELS - Features::WAITS;
    let folder = tempfile::tempdir().unwrap();
    let programs = count(20);
    for seed in 0..programs {
        let script = Recipe {
            features,
            ..Recipe::new(seed)
        }
        .script();
        std::fs::write(folder.path().join(format!("{seed}.amber")), script).unwrap();
    }
    let shared = std::env::var_os("SHC_SHARED").expect("SHC_SHARED names the shared folder");
    let done = Command::new(Path::new(&shared).join("tools/peer"))
        .arg("run")
        .arg(folder.path())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    assert!(
        done.status.success() && log.contains(&format!("{programs} passed")),
        "{log}"
    );
}

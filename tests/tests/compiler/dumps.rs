//! corpora/compute.nir: its results, its dumps, and what compiling it again costs.

use crate::{COLLATZ, compile, dump, options, run};
use pretty_assertions::assert_eq;
use shc::{Compiler, Config, Input};
use shc_tests::Recipe;

#[test]
fn the_example_counts_collatz_steps() {
    let steps = |start: u32| {
        let next = |&n: &u32| (n > 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        std::iter::successors(Some(start), next).count() as u32 - 1
    };
    let values: Vec<u32> = (0..128).map(|index| index * 37 % 101).collect();
    for config in Config::ALL {
        let mut expected = Vec::new();
        for wave in values.chunks(config.wave_size as usize) {
            let slow = wave.iter().filter(|&&value| steps(value) > 20).count() as u32;
            expected.extend(wave.iter().rev().flat_map(|&mirror| [steps(mirror), slow]));
        }
        let [_, found] = run(&compile(COLLATZ, config), 2, [&values, &[0; 256]]);
        assert_eq!(found, expected, "{config}");
    }
}

/// `SHC_BLESS=1` writes the snapshots afresh.
#[test]
fn the_example_dumps_as_in_the_snapshots() {
    for pass in ["divergence", "select", "allocate", "emit"] {
        let path = format!(
            "{}/tests/compiler/snapshots/{pass}.txt",
            env!("CARGO_MANIFEST_DIR")
        );
        let found = dump(COLLATZ, Config::default(), pass);
        if std::env::var_os("SHC_BLESS").is_some() {
            std::fs::write(&path, &found).unwrap();
        }
        assert_eq!(found, std::fs::read_to_string(&path).unwrap(), "{path}");
    }
}

#[test]
fn the_observer_sees_every_pass_in_order() {
    let mut seen = Vec::new();
    Compiler::new()
        .compile_observed(
            Input::NirText(COLLATZ),
            &Default::default(),
            &mut |pass, _| seen.push(pass),
        )
        .unwrap();
    assert_eq!(
        seen,
        shc::PASSES.iter().map(|pass| pass.name).collect::<Vec<_>>()
    );
}

#[test]
fn a_used_compiler_gives_the_bytes_of_a_new_one() {
    let mut used = Compiler::new();
    for (seed, config) in (0..60).zip(Config::ALL.into_iter().cycle()) {
        let (shader, mut options) = (Recipe::new(seed).generate(config).shader, options(config));
        // Some of the compiles are refused half way.
        (options.validate, options.max_vgprs) =
            (false, [None, Some(16), Some(2)][seed as usize % 3]);
        assert_eq!(
            used.compile(Input::Nir(&shader), &options),
            Compiler::new().compile(Input::Nir(&shader), &options)
        );
    }
}

#[test]
fn a_warm_compile_reuses_its_memory() {
    let (shader, mut compiler) = (shc::parse_nir(COLLATZ).unwrap().remove(0), Compiler::new());
    let mut compile = || {
        allocation_counter::measure(|| {
            drop(compiler.compile(Input::Nir(&shader), &Default::default()))
        })
    };
    let [cold, _, _, warm] = std::array::from_fn(|_| compile());
    // What remains is the binary that the caller gets, and the shader's header.
    assert!(
        warm.count_total <= 16 && warm.bytes_total < cold.bytes_total / 20,
        "{cold:?}, then {warm:?}"
    );
}

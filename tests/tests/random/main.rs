//! Random programs mean the same after each stage of the compiler.

mod coverage;
mod fragments;
mod source;

use rayon::prelude::*;
use shc_isa::Config;
use shc_tests::{Recipe, Setup, Stage, check};
use std::ops::Range;

/// The programs take turns among the ten configurations.
fn agree(seeds: Range<u64>, setup: impl Fn(Config) -> Setup + Sync) {
    let failure = seeds.into_par_iter().find_map_first(|seed| {
        check(
            Recipe::new(seed),
            setup(Config::ALL[seed as usize % Config::ALL.len()]),
        )
        .err()
    });
    if let Some(failure) = failure {
        panic!("{failure}");
    }
}

#[test]
fn printed_programs_read_back() {
    agree(0..200, |config| Setup::new(Stage::Text, config));
}

#[test]
fn optimised_programs_agree() {
    agree(1000..1300, |config| Setup::new(Stage::Optimized, config));
}

#[test]
fn lowered_programs_agree() {
    agree(2000..2300, |config| Setup::new(Stage::Lowered, config));
}

#[test]
fn programs_lowered_without_the_optimiser_agree() {
    agree(3000..3200, |config| Setup {
        optimize: false,
        ..Setup::new(Stage::Lowered, config)
    });
}

#[test]
fn compiled_programs_agree() {
    agree(4000..4300, |config| Setup::new(Stage::Compiled, config));
}

#[test]
fn programs_compiled_with_few_registers_agree() {
    agree(5000..5200, |config| Setup {
        max_vgprs: Some(16),
        max_sgprs: Some(40),
        ..Setup::new(Stage::Compiled, config)
    });
}

#[test]
fn programs_agree_under_random_conventions() {
    agree(6000..6100, |config| Setup {
        conventions: true,
        ..Setup::new(Stage::Compiled, config)
    });
}

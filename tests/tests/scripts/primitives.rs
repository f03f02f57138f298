//! The scripts of corpora/primitives, which have tessellation and geometry stages. They have the
//! witnesses of those in `drawing`, but for the interpreter.

use crate::corpora::scripts;
use crate::drawing::{assert_by_way_of_radv, failures_of_aco, failures_of_nir};
use crate::host::assert_lavapipe_agrees;
use crate::images::{settings, some_of};
use crate::{Setting, assert_all_pass, sample};
use std::path::PathBuf;

fn all_scripts() -> Vec<PathBuf> {
    sample(scripts("primitives", true), 1)
}

/// Mesa 25.0.7 is no witness for two scripts. For the first it makes groups of no primitives.
/// For the second, RADV's NIR has two faults before ACO gets it:
/// - The control shader gives LDS slots only to the outputs that it reads back, and so to one
///   element of `parts`. Yet it stores all six by their run-time index, and reads the wrong one.
/// - The evaluation shader reads `gl_TessLevelOuter[0]` in place of `gl_TessLevelOuter[k % 3]`.
fn scripts_for_radv() -> Vec<PathBuf> {
    let left_out = ["extremes-of-emitting.amber", "values-of-every-kind.amber"];
    let mut paths = all_scripts();
    paths.retain(|path| !left_out.iter().any(|name| path.ends_with(name)));
    paths
}

#[test]
#[ignore = "needs glslangValidator"]
fn from_source() {
    let settings = settings();
    assert_all_pass(&all_scripts(), |index| some_of(&settings, index, 4));
}

/// The waves of a group take turns at random, which shows a missing barrier.
#[test]
#[ignore = "needs glslangValidator"]
fn unoptimised_and_interleaved() {
    let unsettled = |setting: Setting| Setting {
        flags: " --no-optimize --interleave 1",
        adjust: |options| {
            options.optimize = false;
            options.simulator.interleave = Some(1);
        },
        ..setting
    };
    let settings: Vec<_> = settings().into_iter().step_by(2).map(unsettled).collect();
    assert_all_pass(&all_scripts(), |index| some_of(&settings, index, 1));
}

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and a C compiler"]
fn on_lavapipe() {
    assert_lavapipe_agrees(all_scripts());
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn from_the_nir_of_radv() {
    assert_by_way_of_radv(&scripts_for_radv(), 7, failures_of_nir);
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn as_the_code_of_aco() {
    assert_by_way_of_radv(&scripts_for_radv(), 5, failures_of_aco);
}

//! The scripts of corpora/primitives, which have tessellation and geometry stages. They have the
//! witnesses of those in `drawing`, but for the interpreter.

use crate::corpora::scripts;
use crate::drawing::{assert_by_way_of_radv, failures_of_aco};
use crate::host::assert_lavapipe_agrees;
use crate::sample;
use std::path::PathBuf;

fn all_scripts() -> Vec<PathBuf> {
    sample(scripts("primitives", true), 1)
}

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and a C compiler"]
fn on_lavapipe() {
    assert_lavapipe_agrees(all_scripts());
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn as_the_code_of_aco() {
    assert_by_way_of_radv(&all_scripts(), 5, failures_of_aco);
}

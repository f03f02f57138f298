//! The vertex and fragment pipelines of real engines compile, with every pass's result validated.
//! That includes the checker of waits and hazards, at its strictest.
//!
//! `SHC_PEER_DATA/drawing/CONFIG` holds RADV's NIR, and `SHC_PEER_DATA/drawing-spirv` the modules.

use crate::{configs_with_images, files, folder, guarded, read, sample};
use rayon::prelude::*;
use shc::{Compiler, Input, Options, StageInput, UnmatchedInputs};
use shc_isa::Config;
use std::path::{Path, PathBuf};

/// A sample takes one pipeline in so many, and other ones in each configuration.
const STEP: usize = 12;

fn validating(config: Config) -> Options {
    let mut options = Options::new(config);
    options.validate = true;
    options
}

fn assert_all_compile(
    paths_for: impl Fn(usize, Config) -> Vec<PathBuf>,
    compile: impl Fn(&Path, Config) -> Result<(), String> + Sync,
) {
    let configs = configs_with_images().into_iter().enumerate();
    let cases: Vec<_> = configs
        .flat_map(|(turn, config)| {
            let paths = paths_for(turn, config).into_iter();
            paths.map(move |path| (path, config))
        })
        .collect();
    let failures: Vec<_> = cases
        .par_iter()
        .filter_map(|(path, config)| {
            let cause = guarded(|| compile(path, *config)).err()?;
            Some(format!("{} on {config}: {cause}", path.display()))
        })
        .collect();
    println!(
        "{} of {} compile",
        cases.len() - failures.len(),
        cases.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn every_stage_compiles_from_radvs_nir() {
    // The dumps are a sample already, unless all were asked for.
    let dumps = |_, config| {
        let folder = folder("SHC_PEER_DATA").join(format!("drawing/{config}"));
        sample(files(&folder, "nir"), 1)
    };
    assert_all_compile(dumps, |path, config| {
        let mut options = validating(config);
        // A dump does not say how it exports a constant colour, and no register is read here.
        options.allow_assumptions = true;
        let outcome = Compiler::new().compile(Input::NirText(&read(path)), &options);
        outcome.map(drop).map_err(|error| error.to_string())
    });
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn every_pipeline_links_and_compiles_from_spirv() {
    let mut modules = files(&folder("SHC_PEER_DATA").join("drawing-spirv"), "spv");
    modules.retain(|path| path.to_string_lossy().ends_with(".vert.spv"));
    let vertex_modules = |turn: usize, _| {
        let mut modules = modules.clone();
        modules.rotate_left(turn);
        sample(modules, STEP)
    };
    assert_all_compile(vertex_modules, |vertex, config| {
        let fragment = vertex.with_extension("").with_extension("frag.spv");
        let modules = [vertex, &fragment].map(|path| std::fs::read(path).unwrap());
        let mut options = validating(config);
        options.state.unmatched_inputs = UnmatchedInputs::Undefined;
        let stages = modules.each_ref().map(|module| StageInput {
            input: Input::Spirv(module),
            options: &options,
        });
        let outcome = Compiler::new().compile_pipeline(&stages);
        outcome.map(drop).map_err(|fault| fault.error.to_string())
    });
}

//! The project's own scripts.

use crate::{Setting, assert_all_pass, files, read, sample};
use shc_amber::{Engine, Options};
use shc_isa::{Config, Target};
use std::path::{Path, PathBuf};

fn scripts(topic: &str, need_tools: bool) -> Vec<PathBuf> {
    let needs_tool =
        |line: &str| line.starts_with("SHADER ") && (line.contains(" GLSL") || line.contains(" SPIRV-ASM"));
    let mut paths = files(&Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("corpora").join(topic), "amber");
    paths.retain(|path| read(path).lines().any(needs_tool) == need_tools);
    paths
}

fn run_topic(topic: &str) {
    assert_all_pass(&sample(scripts(topic, false), 1), |index| Setting::spread(index, Setting::COUNT));
}

#[test]
fn arithmetic() {
    run_topic("arithmetic");
}

#[test]
fn control_flow() {
    run_topic("control-flow");
}

#[test]
fn faults() {
    run_topic("faults");
}

#[test]
fn memory() {
    run_topic("memory");
}

#[test]
fn subgroups() {
    run_topic("subgroups");
}

/// Runs each script in one configuration, and the next script in another.
fn run_with(flags: &'static str, adjust: fn(&mut Options)) {
    let setting = |index: usize| Setting { config: Config::ALL[index % Config::ALL.len()], flags, adjust };
    assert_all_pass(&sample(scripts("", false), 1), |index| vec![setting(index)]);
}

/// The interpreter is the witness of the random tests, so it must give the values of the scripts' own witnesses.
#[test]
fn on_the_interpreter() {
    run_with(" --interpret", |options| options.engine = Engine::Interpreter);
}

#[test]
fn as_code_objects() {
    run_with(" --hsa", |options| options.engine = Engine::CodeObject { preload: false });
    let preloading = Setting {
        config: Config { target: Target::Gfx942, wave_size: 64 },
        flags: " --hsa --kernarg-preload",
        adjust: |options| options.engine = Engine::CodeObject { preload: true },
    };
    assert_all_pass(&sample(scripts("", false), 3), |_| vec![preloading]);
}

#[test]
fn with_long_branches() {
    run_with(" --branch-range 32", |options| options.branch_range = Some(32));
}

#[test]
fn without_the_optimiser() {
    run_with(" --no-optimize", |options| options.optimize = false);
}

#[test]
fn on_hardware_at_its_least_exact_and_orderly() {
    run_with(" --interleave 1 --inexact-transcendentals", |options| {
        (options.simulator.interleave, options.simulator.inexact_transcendentals) = (Some(1), true);
    });
}

#[test]
#[ignore = "needs glslangValidator and spirv-as"]
fn from_source() {
    assert_all_pass(&sample(scripts("", true), 3), |index| Setting::spread(index, 2));
}

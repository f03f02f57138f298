//! The project's own scripts.

use crate::{Setting, assert_all_pass, files, is_full, read, sample};
use shc_amber::{Engine, Options};
use shc_isa::{Config, Target};
use std::path::{Path, PathBuf};

pub fn scripts(topic: &str, need_tools: bool) -> Vec<PathBuf> {
    let needs_tool = |line: &str| {
        line.starts_with("SHADER ") && (line.contains(" GLSL") || line.contains(" SPIRV-ASM"))
    };
    let mut paths = files(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .with_file_name("corpora")
            .join(topic),
        "amber",
    );
    paths.retain(|path| read(path).lines().any(needs_tool) == need_tools);
    // Only some targets and engines run those.
    for special in ["matrix", "images", "drawing", "primitives", "rays", "mesh"] {
        paths.retain(|path| topic == special || !path.parent().unwrap().ends_with(special));
    }
    paths
}

fn run_topic(topic: &str) {
    assert_all_pass(&sample(scripts(topic, false), 1), |index| {
        Setting::spread(index, Setting::COUNT)
    });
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

/// It is for one chip, so it stays out of the corpora, which pass on every target.
#[test]
fn ids_in_trap_registers() {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts/ids-in-trap-registers.amber");
    assert_all_pass(&[path], |_| vec![Setting::plain(Config::default())]);
}

/// The other tests run only `Config::ALL`.
#[test]
fn chips_outside_the_standard_configurations() {
    let is_standard = |target| Config::ALL.iter().any(|config| config.target == target);
    let settings: Vec<_> = Target::ALL
        .iter()
        .filter(|&&target| !is_standard(target))
        .flat_map(|&target| [32, 64].map(|wave_size| Config::new(target, wave_size).ok()))
        .flatten()
        .map(Setting::plain)
        .collect();
    assert!(!settings.is_empty());
    let paths: Vec<_> = scripts("control-flow", false).into_iter().take(3).collect();
    assert_all_pass(&paths, |_| settings.clone());
}

#[test]
fn matrix() {
    let variants: [(_, fn(&mut Options)); 5] = [
        ("", |_| {}),
        (" --max-vgprs 40", |options| options.max_vgprs = Some(40)),
        (" --no-optimize", |options| options.optimize = false),
        (" --interpret", |options| {
            options.engine = Engine::Interpreter
        }),
        (" --interpret=lowered", |options| {
            options.engine = Engine::InterpreterLowered
        }),
    ];
    let configs = Config::ALL
        .into_iter()
        .filter(|config| shc::has_matrix_instructions(config.target));
    let all: Vec<_> = configs
        .flat_map(|config| {
            variants.map(|(flags, adjust)| Setting {
                config,
                flags,
                adjust,
            })
        })
        .collect();
    // Every sixth setting has each configuration and each variant once.
    let step = if is_full() { 1 } else { 6 };
    assert_all_pass(&sample(scripts("matrix", false), 1), |index| {
        all.iter()
            .copied()
            .cycle()
            .skip(index)
            .step_by(step)
            .take(all.len().div_ceil(step))
            .collect()
    });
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
    let setting = |index: usize| Setting {
        config: Config::ALL[index % Config::ALL.len()],
        flags,
        adjust,
    };
    assert_all_pass(&sample(scripts("", false), 1), |index| vec![setting(index)]);
}

/// The interpreter is the witness of the random tests, so it must give the values of the scripts'
/// own witnesses.
#[test]
fn on_the_interpreter() {
    run_with(" --interpret", |options| {
        options.engine = Engine::Interpreter
    });
}

#[test]
fn as_code_objects() {
    run_with(" --hsa", |options| {
        options.engine = Engine::CodeObject { preload: false }
    });
    let preloading = Setting {
        config: Config {
            target: Target::Gfx942,
            wave_size: 64,
        },
        flags: " --hsa --kernarg-preload",
        adjust: |options| options.engine = Engine::CodeObject { preload: true },
    };
    assert_all_pass(&sample(scripts("", false), 3), |_| vec![preloading]);
}

#[test]
fn with_long_branches() {
    run_with(" --branch-range 32", |options| {
        options.branch_range = Some(32)
    });
}

#[test]
fn without_the_optimiser() {
    run_with(" --no-optimize", |options| options.optimize = false);
}

#[test]
fn on_hardware_at_its_least_exact_and_orderly() {
    run_with(" --interleave 1 --inexact-transcendentals", |options| {
        (
            options.simulator.interleave,
            options.simulator.inexact_transcendentals,
        ) = (Some(1), true);
    });
}

#[test]
#[ignore = "needs glslangValidator and spirv-as"]
fn from_source() {
    assert_all_pass(&sample(scripts("", true), 3), |index| {
        Setting::spread(index, 2)
    });
}

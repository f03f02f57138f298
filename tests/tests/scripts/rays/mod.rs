//! The scripts of corpora/rays. lavapipe gives their values. ACO's code must give the same from the
//! structures that we build, which proves the builder and the simulated ray unit; only then does
//! our own traversal's result mean anything.

mod random;

use crate::corpora::scripts;
use crate::host::assert_lavapipe_agrees;
use crate::images::{failures_by_way_of_radv, name_of, other_engines, some_of};
use crate::{Setting, assert_all_pass, is_full, read, sample};
use rayon::prelude::*;
use shc_amber::{Options, Script};
use shc_isa::{Config, Target};
use std::path::PathBuf;

/// RADV's code cannot take a null structure, and `peer dump` takes no script that draws.
const NOT_FOR_ACO: [&str; 4] = [
    "glsl-absent",
    "glsl-drawing",
    "glsl-helpers",
    "glsl-primitives",
];

fn all_scripts() -> Vec<PathBuf> {
    sample([scripts("rays", false), scripts("rays", true)].concat(), 1)
}

fn configs() -> Vec<Config> {
    let has_rays = |config: &Config| shc::has_ray_queries(config.target);
    Config::ALL.into_iter().filter(has_rays).collect()
}

fn settings() -> Vec<Setting> {
    // The ray instruction alone takes 16 VGPRs.
    let scarce = |config| Setting {
        config,
        flags: " --max-vgprs 24 --max-sgprs 40",
        adjust: |options| (options.max_vgprs, options.max_sgprs) = (Some(24), Some(40)),
    };
    let both = |config| [Setting::plain(config), scarce(config)];
    configs().into_iter().flat_map(both).collect()
}

/// The other engines, and a layout in which every field of an instance lies elsewhere than RADV's.
fn variants() -> Vec<Setting> {
    let config = configs()[0];
    let own_layout = Setting {
        config,
        flags: " --abi LAYOUT",
        adjust: |options| {
            let layout = &mut options.convention.instances;
            layout.object_to_world = 4;
            layout.id = 52;
            layout.offset_and_flags = 56;
            layout.root = 60;
            layout.index_and_mask = 72;
            layout.world_to_object = 76;
        },
    };
    let engines = other_engines().into_iter();
    let engines = engines.map(|engine| Setting { config, ..engine });
    engines.chain([own_layout]).collect()
}

#[test]
fn from_spirv() {
    let all = [settings(), variants()].concat();
    assert_all_pass(&sample(scripts("rays", false), 1), |_| all.clone());
}

#[test]
fn a_chip_without_the_instruction_refuses_by_name() {
    let text = read(&scripts("rays", false)[0]);
    let config = Config::new(Target::Gfx1010, 32).unwrap();
    let run = |text: &str| {
        Script::parse(text)
            .unwrap()
            .run(config, &Options::default())
    };
    let reason = run(&text).skipped.unwrap().to_string();
    assert!(
        reason.contains("gfx1010 has no ray instructions"),
        "{reason}"
    );

    let (shader, _) = text.split_once("ACCELERATION_STRUCTURE").unwrap();
    let rest = "BUFFER b DATA_TYPE uint32 SIZE 1 FILL 0
        PIPELINE compute main\nATTACH main\nEND\nRUN main 1 1 1\nEXPECT b IDX 0 EQ 0";
    let refusal = run(&format!("{shader}{rest}")).failures[0].to_string();
    assert!(
        refusal.contains("ray queries are not supported"),
        "{refusal}"
    );
}

#[test]
#[ignore = "needs glslangValidator"]
fn from_source() {
    let settings = settings();
    let paths = sample(scripts("rays", true), 1);
    assert_all_pass(&paths, |index| {
        let mut some = some_of(&settings, index, 4);
        // The interpreter runs no tessellation or geometry shader.
        if name_of(&paths[index]) != "glsl-primitives" {
            some.extend(variants());
        }
        some
    });
}

/// With `SHC_BLESS=1`, lavapipe's values are written into the scripts.
#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and a C compiler"]
fn on_lavapipe() {
    assert_lavapipe_agrees(all_scripts());
}

/// A sample takes each chip in one of its wave sizes.
#[test]
#[ignore = "needs SHC_SHARED and glslangValidator"]
fn as_the_code_of_aco_and_from_the_nir_of_radv() {
    let place = tempfile::tempdir().unwrap();
    let mut paths = all_scripts();
    paths.retain(|path| !NOT_FOR_ACO.contains(&name_of(path)));
    paths.push(random::script_in(place.path()));
    let paths: Vec<_> = paths.iter().collect();
    let mut configs = configs();
    configs.retain(|it| is_full() || it.wave_size == [32, 64][it.target as usize % 2]);
    let run = |config| {
        let mut settings = settings();
        settings.retain(|setting| setting.config == config);
        failures_by_way_of_radv(&paths, &settings)
    };
    let failures: Vec<_> = configs.into_par_iter().flat_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

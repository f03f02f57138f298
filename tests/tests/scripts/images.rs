//! The scripts of corpora/images. lavapipe gives their values. ACO's code must give the same on the
//! simulator, which proves the simulator; only then does our own code's result mean anything.

use crate::aco::machine_code;
use crate::corpora::scripts;
use crate::host::assert_lavapipe_agrees;
use crate::{
    Setting, assert_all_pass, configs_with_images, failures_of, folder, is_full, read, sample,
};
use rayon::prelude::*;
use shc_amber::{Engine, Options, Script};
use shc_isa::{Config, Target};
use shc_testing::Run;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The scripts for which RADV 25.0 is no witness on some chips. ACO cannot compile the float
/// atomics there, and RADV leaves invocations in rows where derivatives want them in squares.
const NOT_FOR_ACO: [(&str, &[Target]); 3] = [
    ("glsl-float-add", Target::ALL),
    ("glsl-float-extremes", &[Target::Gfx900, Target::Gfx1100]),
    ("derivatives-in-quads", Target::ALL),
];

fn all_scripts() -> Vec<PathBuf> {
    sample(
        [scripts("images", false), scripts("images", true)].concat(),
        1,
    )
}

pub fn name_of(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// `count` of the settings for the `index`th script, or all of them in a full run.
pub fn some_of(settings: &[Setting], index: usize, count: usize) -> Vec<Setting> {
    let step = if is_full() { 1 } else { settings.len() / count };
    let turns = settings.iter().cycle().skip(index).take(settings.len());
    turns.step_by(step).copied().collect()
}

pub fn settings() -> Vec<Setting> {
    let both = |config| [Setting::plain(config), Setting::scarce(config)];
    configs_with_images().into_iter().flat_map(both).collect()
}

#[test]
fn from_spirv() {
    let settings = settings();
    assert_all_pass(&sample(scripts("images", false), 1), |_| settings.clone());
}

#[test]
fn texel_buffers_on_a_chip_without_images() {
    let mut paths = scripts("images", false);
    paths.retain(|path| name_of(path) == "texel-buffers");
    let config = Config::new(Target::Gfx942, 64).unwrap();
    let text = read(&paths[0]);
    let report = Script::parse(&text)
        .unwrap()
        .run(config, &Options::default());
    assert!(
        report.passed(),
        "{:?} {:?}",
        report.failures,
        report.skipped
    );
}

/// Such an image has a plain 2D descriptor, whose field for the last layer may hold a pitch.
#[test]
fn an_array_view_of_an_image_with_one_layer_has_one_layer() {
    let text = "SHADER compute main NIR
        shader: MESA_SHADER_COMPUTE
        workgroup_size: 1, 1, 1
        impl main {
            32 %0 = load_const (0)
            32 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=0)
            32 %2 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=sampled_image)
            32x3 %3 = (uint32)txs %2 (texture_handle), 2D, array
            @store_ssbo (%3, %1, %0)
        }
        END
        BUFFER size DATA_TYPE uint32 SIZE 3 FILL 99
        IMAGE plane FORMAT R32_UINT DIM_2D WIDTH 10 HEIGHT 4 FILL 0
        PIPELINE compute main
          ATTACH main
          BIND BUFFER size AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER plane AS sampled_image DESCRIPTOR_SET 0 BINDING 1 VIEW 2d_array
        END
        RUN main 1 1 1
        EXPECT size IDX 0 EQ 10 4 1";
    let failures = failures_of("one layer", text, &settings());
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Two coordinates fit a rectangle and an array of rows, and Mesa 25.0 does not print which it has.
/// A descriptor's type goes by the layers of the image, and so is not that of the view.
#[test]
fn a_dimension_is_told_from_a_descriptor_of_any_view() {
    let script = |image: &str, view: &str, wanted: u32| {
        format!(
            "SHADER compute main NIR
            shader: MESA_SHADER_COMPUTE
            workgroup_size: 1, 1, 1
            args: set0=s2
            bindings: 0:0 0:1:sampled_image
            decl_var uniform INTERP_MODE_NONE restrict utexture2D plane (~0, 0, 1)
            decl_var uniform INTERP_MODE_NONE restrict utexture1DArray rows (~0, 0, 1)
            impl main {{
                32 %0 = load_const (0)
                32 %1 = load_const (32)
                32 %2 = load_const (0xffff8000)
                32x2 %3 = load_const (2, 1)
                32 %4 = @load_scalar_arg_amd (base=0)
                64 %5 = pack_64_2x32_split %4, %2
                32x4 %6 = @load_smem_amd (%5, %0)
                32x8 %7 = @load_smem_amd (%5, %1)
                32 %8 = (uint32)txf %7 (texture_handle), %3 (coord)
                @store_ssbo (%8, %6, %0)
            }}
            END
            BUFFER texel DATA_TYPE uint32 SIZE 1 FILL 99
            IMAGE image FORMAT R32_UINT WIDTH 10 {image} SERIES_FROM 100 INC_BY 1
            PIPELINE compute main
              ATTACH main
              BIND BUFFER texel AS storage DESCRIPTOR_SET 0 BINDING 0
              BIND BUFFER image AS sampled_image DESCRIPTOR_SET 0 BINDING 1 VIEW {view}
            END
            RUN main 1 1 1
            EXPECT texel IDX 0 EQ {wanted}"
        )
    };
    for (image, view, wanted) in [
        ("DIM_2D HEIGHT 4", "2d", 112),
        ("DIM_2D HEIGHT 4 LAYERS 3", "2d BASE_LAYER 1", 152),
        ("DIM_3D HEIGHT 4 DEPTH 3", "2d BASE_LAYER 2", 192),
        ("DIM_1D LAYERS 3", "1d_array", 112),
    ] {
        // For gfx900 a driver gives an array of rows three coordinates.
        let mut settings = settings();
        settings.retain(|it| view != "1d_array" || !it.config.info().lacks_1d_images);
        let failures = failures_of(image, &script(image, view, wanted), &settings);
        assert!(failures.is_empty(), "{failures:#?}");
    }
}

pub fn other_engines() -> Vec<Setting> {
    let variants: [(_, fn(&mut Options)); 3] = [
        (" --no-optimize", |options| options.optimize = false),
        (" --interpret", |options| {
            options.engine = Engine::Interpreter
        }),
        (" --interpret=optimized", |options| {
            options.engine = Engine::InterpreterOptimized
        }),
    ];
    let config = Config::default();
    variants
        .map(|(flags, adjust)| Setting {
            config,
            flags,
            adjust,
        })
        .into()
}

/// The interpreter is the witness of the random programs, so it must give lavapipe's values too.
#[test]
fn unoptimised_and_on_the_interpreter() {
    assert_all_pass(&sample(scripts("images", false), 1), |_| other_engines());
}

#[test]
#[ignore = "needs glslangValidator"]
fn from_source() {
    let paths = sample(scripts("images", true), 1);
    let settings = settings();
    assert_all_pass(&paths, |index| {
        let mut some = some_of(&settings, index, 6);
        // The interpreter has no model of compressed formats, or of memory that is not resident.
        if !["glsl-compressed", "glsl-sparse"].contains(&name_of(&paths[index])) {
            some.extend(other_engines());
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

/// The place of a script's one shader, from its language up to its `END`.
fn shader_in(text: &str) -> Range<usize> {
    const OPENING: &str = "SHADER compute main ";
    let start = text.find(OPENING).unwrap() + OPENING.len();
    start..start + text[start..].find("\nEND\n").unwrap() + 1
}

fn glsl_of(path: &Path) -> String {
    let text = read(path);
    match text[shader_in(&text)].split_once('\n').unwrap() {
        ("SPIRV-HEX", _) => read(&path.with_extension("comp")),
        (_, source) => source.into(),
    }
}

/// Has RADV compile the scripts' shaders, and runs each as ACO's code and from the NIR that ACO
/// got. The settings are of one configuration, and ACO's code takes only the first.
pub fn failures_by_way_of_radv(paths: &[&PathBuf], settings: &[Setting]) -> Vec<String> {
    let config = settings[0].config;
    let place = tempfile::tempdir().unwrap();
    let file = |path, extension| place.path().join(name_of(path)).with_extension(extension);
    for path in paths {
        std::fs::write(file(path, "comp"), glsl_of(path)).unwrap();
    }
    let mut peer = Command::new(folder("SHC_SHARED").join("tools/peer"));
    peer.args(["dump", "--target", &config.target.to_string()]);
    peer.args(["--wave", &config.wave_size.to_string(), "--out"]);
    Run::of(peer.args([place.path(), place.path()])).expect_success();

    let mut failures = Vec::new();
    for path in paths {
        let dump = file(path, "nir");
        for (language, shader, settings) in [
            ("MACHINE-CODE", machine_code(&dump, config), &settings[..1]),
            ("NIR", read(&dump), settings),
        ] {
            let mut text = read(path);
            text.replace_range(shader_in(&text), &format!("{language}\n{shader}"));
            let name = format!("{} with RADV's {language}", name_of(path));
            failures.extend(failures_of(&name, &text, settings));
        }
    }
    failures
}

/// A sample takes each script once for each chip, in one of its wave sizes.
#[test]
#[ignore = "needs SHC_SHARED and glslangValidator"]
fn as_the_code_of_aco_and_from_the_nir_of_radv() {
    let paths = all_scripts();
    let run = |config: Config| {
        let is_taken = |&(index, path): &(usize, &PathBuf)| {
            let is_refused = NOT_FOR_ACO
                .iter()
                .any(|(name, targets)| *name == name_of(path) && targets.contains(&config.target));
            let turn = index + config.target as usize;
            let is_its_turn = !config.info().wave32 || config.wave_size == [32, 64][turn % 2];
            !is_refused && (is_full() || is_its_turn)
        };
        let taken: Vec<_> = paths
            .iter()
            .enumerate()
            .filter(is_taken)
            .map(|it| it.1)
            .collect();
        if taken.is_empty() {
            return Vec::new();
        }
        let settings = [Setting::plain(config), Setting::scarce(config)];
        let failures = failures_by_way_of_radv(&taken, &settings);
        println!(
            "{config}: {} scripts, {} failures",
            taken.len(),
            failures.len()
        );
        failures
    };
    let failures: Vec<_> = configs_with_images()
        .into_par_iter()
        .flat_map(run)
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

//! The scripts of corpora/drawing. lavapipe gives their pixels. ACO's code must draw the same on
//! the simulated GPU, started by the register writes of RADV's own command packets. That proves the
//! GPU; only then does our own code's picture mean anything.

mod registers;

use crate::corpora::scripts;
use crate::host::{Driver, assert_lavapipe_agrees, own_file};
use crate::images::{name_of, other_engines, settings, some_of};
use crate::{Setting, assert_all_pass, configs_with_images, failures_of, is_full, read, sample};
use rayon::prelude::*;
use shc_abi::{GraphicsState, ShaderStage};
use shc_amber::{Action, Script, Work};
use shc_isa::{Config, Generation, Target};
use shc_testing::Run;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// RADV offers no barycentrics on these chips, and its code reads an SGPR that they do not fill.
const NOT_FOR_RADV: [(&str, Target); 3] = [
    ("glsl-per-vertex", Target::Gfx900),
    ("glsl-per-vertex", Target::Gfx1010),
    // Here its waves that only export can leave their loop of barriers one too early.
    ("glsl-large-outputs", Target::Gfx1030),
];

fn all_scripts() -> Vec<PathBuf> {
    let both = [scripts("drawing", false), scripts("drawing", true)];
    sample(both.concat(), 1)
}

#[test]
fn from_spirv() {
    let settings = settings();
    let paths = sample(scripts("drawing", false), 1);
    assert_all_pass(&paths, |index| some_of(&settings, index, 6));
}

#[test]
#[ignore = "needs glslangValidator"]
fn from_source() {
    let settings = settings();
    let paths = sample(scripts("drawing", true), 1);
    assert_all_pass(&paths, |index| some_of(&settings, index, 6));
}

/// The interpreter is the witness of the random programs, so it must give lavapipe's pixels too.
#[test]
#[ignore = "needs glslangValidator"]
fn unoptimised_and_on_the_interpreter() {
    assert_all_pass(&all_scripts(), |_| other_engines());
}

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and a C compiler"]
fn on_lavapipe() {
    assert_lavapipe_agrees(all_scripts());
}

/// A script, with the files that hold what RADV has made of its draws.
pub struct Captured {
    pub name: String,
    text: String,
    folder: PathBuf,
    /// The place of each draw's `RUN`, and the state that its shaders were compiled for.
    draws: Vec<(usize, GraphicsState)>,
}

impl Captured {
    fn new(radv: &Driver, path: &Path, config: Config, folder: PathBuf) -> Self {
        std::fs::create_dir(&folder).unwrap();
        let text = read(path);
        // The mock executes nothing, so expectations fail, and a few of those would end the run.
        let muted = text.replace("\nEXPECT", "\n#XPECT");
        let mut host = radv.start_capture(config, &folder);
        let mut draws = Vec::new();
        let mut device = |work: &Work, contents: &mut [Vec<u8>]| {
            if let Action::Draw(drawing) = work.action {
                draws.push((work.at, drawing.graphics_state()));
                let ran = host.run(work, contents);
                let log = || read(&folder.join("log"));
                ran.unwrap_or_else(|cause| panic!("{path:?} on {config}: {cause}\n{}", log()));
            }
            Ok(())
        };
        Script::parse(&muted).unwrap().run_on(&mut device);
        Self {
            name: name_of(path).into(),
            text,
            folder,
            draws,
        }
    }

    /// The name and the text of each stage of a draw.
    fn shaders(&self, draw: usize, extension: &str) -> impl Iterator<Item = (&str, String)> {
        let file = |stage: &ShaderStage| {
            let name = format!("{draw}.{}.{extension}", stage.extension());
            (stage.name(), self.folder.join(name))
        };
        let files: Vec<_> = ShaderStage::ALL.iter().map(file).collect();
        let present = files.into_iter().filter(|(_, path)| path.exists());
        present.map(|(stage, path)| (stage, read(&path)))
    }

    /// The script, with a pipeline for each draw whose shaders are RADV's in this language.
    fn with_shaders(&self, language: &str, extension: &str) -> String {
        let mut new = String::new();
        let mut copied = 0;
        for (draw, &(at, _)) in self.draws.iter().enumerate() {
            let pipeline = self.text[at..].split_whitespace().nth(1).unwrap();
            new += &self.text[copied..at];
            let mut derived = format!("DERIVE_PIPELINE radv{draw} FROM {pipeline}\n");
            for (stage, shader) in self.shaders(draw, extension) {
                writeln!(new, "SHADER {stage} {stage}{draw} {language}\n{shader}END").unwrap();
                writeln!(derived, "  ATTACH {stage}{draw}").unwrap();
            }
            write!(new, "{derived}END\nRUN radv{draw}").unwrap();
            copied = at + "RUN ".len() + pipeline.len();
        }
        new + &self.text[copied..]
    }

    /// A script that fails is kept, so that `shc run` can repeat it.
    fn failures(&self, language: &str, extension: &str, settings: &[Setting]) -> Vec<String> {
        let text = self.with_shaders(language, extension);
        let file = format!("{}-{}-{extension}.amber", self.name, settings[0].config);
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
        let failures = failures_of(&kept.to_string_lossy(), &text, settings);
        if !failures.is_empty() {
            std::fs::write(kept, text).unwrap();
        }
        failures
    }
}

/// Has RADV compile and record the draws of the scripts, and gives each script to `judge`. A sample
/// takes every `step`th script on each chip, in one of its wave sizes.
pub fn assert_by_way_of_radv(
    paths: &[PathBuf],
    step: usize,
    judge: impl Fn(&Captured, Config) -> Vec<String> + Sync,
) {
    assert_by_way_of_radv_on(configs_with_images(), paths, step, judge);
}

pub fn assert_by_way_of_radv_on(
    configs: Vec<Config>,
    paths: &[PathBuf],
    step: usize,
    judge: impl Fn(&Captured, Config) -> Vec<String> + Sync,
) {
    let radv = Driver::radv();
    let run = |config: Config| {
        let place = tempfile::tempdir().unwrap();
        let is_taken = |&(index, _): &(usize, &PathBuf)| {
            if NOT_FOR_RADV.contains(&(name_of(&paths[index]), config.target)) {
                return false;
            }
            // RADV takes a size of 32 even for a legacy geometry shader, which no chip can run.
            let is_gfx10 = config.info().generation == Generation::Gfx10;
            if name_of(&paths[index]) == "every-stage" && is_gfx10 && config.wave_size == 32 {
                return false;
            }
            let turn = index + config.target as usize;
            let wave_size = [32, 64][turn / step % 2];
            let has_its_size = !config.info().wave32 || config.wave_size == wave_size;
            is_full() || turn.is_multiple_of(step) && has_its_size
        };
        let capture = |(index, path): (usize, &PathBuf)| {
            Captured::new(&radv, path, config, place.path().join(index.to_string()))
        };
        let taken = paths.iter().enumerate().filter(is_taken);
        let scripts: Vec<_> = taken.map(capture).collect();
        let mut convert = Command::new("python3");
        convert.arg("-B").arg(own_file("radv.py"));
        convert.args([config.target.to_string(), config.wave_size.to_string()]);
        Run::of(convert.args(scripts.iter().map(|it| &it.folder))).expect_success();

        let failures: Vec<_> = scripts.iter().flat_map(|it| judge(it, config)).collect();
        let draws: usize = scripts.iter().map(|it| it.draws.len()).sum();
        let counts = format!("{} scripts, {draws} draws", scripts.len());
        println!("{config}: {counts}, {} failures", failures.len());
        failures
    };
    let failures: Vec<_> = configs.into_par_iter().flat_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub fn failures_of_aco(script: &Captured, config: Config) -> Vec<String> {
    let shuffled = Setting {
        config,
        flags: " --interleave 1",
        adjust: |options| options.simulator.interleave = Some(1),
    };
    script.failures("MACHINE-CODE", "code", &[Setting::plain(config), shuffled])
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn as_the_code_of_aco() {
    assert_by_way_of_radv(&all_scripts(), 3, failures_of_aco);
}

/// From the NIR that ACO got, our registers must also be RADV's.
pub fn failures_of_nir(script: &Captured, config: Config) -> Vec<String> {
    let settings = [Setting::plain(config), Setting::scarce(config)];
    let mut failures = registers::differences(script, config);
    // Only RADV knows the value of that argument.
    if !script
        .with_shaders("NIR", "nir")
        .contains("fragment_state=")
    {
        failures.extend(script.failures("NIR", "runnable", &settings));
    }
    failures
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn from_the_nir_of_radv() {
    assert_by_way_of_radv(&all_scripts(), 6, failures_of_nir);
}

//! Whole shaders, compiled and run on the simulator against values that other witnesses gave.
//!
//! By default each test takes a sample. `SHC_FULL=1` takes everything, and `SHC_ONLY=TEXT` keeps
//! the paths that contain the text.

mod aco;
mod conformance;
mod corpora;
mod declarations;
mod drawing;
mod ggml;
mod graphics;
mod host;
mod images;
mod mesh;
mod miscompiles;
mod pipelines;
mod primitives;
mod rays;
mod stages;
mod stress;

use rayon::prelude::*;
use shc_amber::{Options, Script};
use shc_isa::{Config, Features};
use shc_testing::folder;
use std::path::{Path, PathBuf};

/// The files with an extension, at any depth. There are none in a folder that does not exist.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

fn is_wanted(path: &Path) -> bool {
    std::env::var("SHC_ONLY")
        .ok()
        .is_none_or(|part| path.to_string_lossy().contains(&part))
}

/// Makes a panic the failure of one case, so that the others still run.
fn guarded(work: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or(Err("the compiler panicked".into()))
}

fn is_full() -> bool {
    std::env::var_os("SHC_FULL").is_some()
}

/// The files that a run takes, of which a sample has every `step`th.
fn sample(mut paths: Vec<PathBuf>, step: usize) -> Vec<PathBuf> {
    assert!(!paths.is_empty(), "there are no scripts to run");
    paths.retain(|path| is_wanted(path));
    paths
        .into_iter()
        .step_by(if is_full() { 1 } else { step })
        .collect()
}

/// The standard configurations of the chips that have images.
fn configs_with_images() -> Vec<Config> {
    let has_images = |config: &Config| config.info().has(Features::IMAGES);
    Config::ALL.into_iter().filter(has_images).collect()
}

/// A configuration with options, which `flags` spells for `shc run`.
#[derive(Clone, Copy)]
struct Setting {
    config: Config,
    flags: &'static str,
    adjust: fn(&mut Options),
}

impl Setting {
    /// Each configuration, without and with register limits.
    const COUNT: usize = 2 * Config::ALL.len();

    fn plain(config: Config) -> Self {
        Self {
            config,
            flags: "",
            adjust: |_| {},
        }
    }

    fn scarce(config: Config) -> Self {
        let adjust =
            |options: &mut Options| (options.max_vgprs, options.max_sgprs) = (Some(16), Some(40));
        Self {
            config,
            flags: " --max-vgprs 16 --max-sgprs 40",
            adjust,
        }
    }

    /// `count` settings for the `index`th script. Neighbours, which test like things, get different
    /// ones.
    fn spread(index: usize, count: usize) -> Vec<Self> {
        let setting = |turn: usize| {
            let place = turn * 7 % Self::COUNT;
            [Self::plain, Self::scarce][place % 2](Config::ALL[place / 2])
        };
        (index * count..)
            .take(if is_full() { Self::COUNT } else { count })
            .map(setting)
            .collect()
    }
}

/// Runs a script in each setting, and describes the failures. A script that names its target keeps
/// it.
fn failures_of(name: &str, text: &str, settings: &[Setting]) -> Vec<String> {
    let script = match Script::parse(text) {
        Ok(script) => script,
        Err(error) => return vec![error.render(name, text)],
    };
    let run = |&Setting {
                   config,
                   flags,
                   adjust,
               }| {
        let (config, mut options) = (script.own_config().unwrap_or(config), Options::default());
        adjust(&mut options);
        let outcome = guarded(|| {
            let report = script.run(config, &options);
            match report
                .failures
                .first()
                .or(report.skipped.as_ref().filter(|_| config.info().wave32))
            {
                Some(failure) => Err(failure.render(name, text)),
                None => Ok(()),
            }
        });
        let Config { target, wave_size } = config;
        outcome.err().map(|cause| {
            format!("shc run {name} --target {target} --wave {wave_size}{flags}\n{cause}")
        })
    };
    settings.iter().filter_map(run).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// `settings` is given each script's index.
fn assert_all_pass(paths: &[PathBuf], settings: impl Fn(usize) -> Vec<Setting> + Sync) {
    let run = |(index, path): (usize, &PathBuf)| {
        failures_of(&path.to_string_lossy(), &read(path), &settings(index))
    };
    let failures: Vec<_> = paths.par_iter().enumerate().flat_map(run).collect();
    println!(
        "{} scripts, each in {} settings: {} failures",
        paths.len(),
        settings(0).len(),
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

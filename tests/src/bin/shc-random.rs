//! Checks the compiler on any number of random programs, and writes each failure as a small Amber script.

use clap::Parser;
use rayon::prelude::*;
use shc_isa::{Config, Target};
use shc_tests::{Failure, Features, Recipe, Setup, Stage, check, shrink};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Compares what the compiler makes of random programs with the reference interpreter's results.
#[derive(Parser)]
struct Options {
    /// The number of programs
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The first seed; each program takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Statements in a program [default: from 4 to 64, by the seed]
    #[arg(long)]
    size: Option<u32>,
    #[arg(long, value_enum, default_value_t = Stage::Compiled)]
    stage: Stage,
    /// Only these targets; the programs take turns among the configurations that remain
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
    /// Only this wave size
    #[arg(long)]
    wave: Option<u32>,
    /// Checks each program in every configuration that remains
    #[arg(long)]
    every_config: bool,
    #[arg(long)]
    no_optimize: bool,
    #[arg(long)]
    max_vgprs: Option<u32>,
    #[arg(long)]
    max_sgprs: Option<u32>,
    /// Only these features, such as ifs,loops,wide
    #[arg(long, value_parser = features)]
    only: Option<Features>,
    /// None of these features
    #[arg(long, value_parser = features)]
    without: Option<Features>,
    /// Stops after this many failures
    #[arg(long, default_value_t = 5)]
    failures: usize,
    /// Reports failures as they are found, without looking for smaller ones
    #[arg(long)]
    no_shrink: bool,
    /// The folder for the scripts of failures
    #[arg(long, default_value = "target/random")]
    out: PathBuf,
    /// Prints the first program as a script, and checks nothing
    #[arg(long)]
    print: bool,
    /// 0 uses every core
    #[arg(long, default_value_t = 0)]
    threads: usize,
}

fn features(list: &str) -> Result<Features, String> {
    let feature = |name: &str| {
        Features::from_name(&name.to_uppercase()).ok_or_else(|| {
            let known: Vec<_> = Features::all().iter_names().map(|(name, _)| name.to_lowercase()).collect();
            format!("no feature is named `{name}`; there are {}", known.join(", "))
        })
    };
    list.split_terminator(',').map(feature).collect()
}

impl Options {
    fn recipe(&self, seed: u64) -> Recipe {
        let features = self.only.unwrap_or(Features::all()) - self.without.unwrap_or(Features::empty());
        let recipe = Recipe::new(seed);
        Recipe { size: self.size.unwrap_or(recipe.size), features, ..recipe }
    }

    fn setups(&self) -> Vec<Setup> {
        let wanted = |config: &Config| {
            (self.target.is_empty() || self.target.contains(&config.target))
                && self.wave.is_none_or(|wave| wave == config.wave_size)
        };
        let Self { stage, max_vgprs, max_sgprs, .. } = *self;
        Config::ALL
            .into_iter()
            .filter(wanted)
            .map(|config| Setup { stage, config, optimize: !self.no_optimize, max_vgprs, max_sgprs })
            .collect()
    }

    fn report(&self, failure: Failure) -> std::io::Result<()> {
        let failure = if self.no_shrink { failure } else { shrink(failure) };
        let Config { target, wave_size, .. } = failure.setup.config;
        let path = self.out.join(format!("{}-{target}-{wave_size}.amber", failure.recipe.seed));
        std::fs::create_dir_all(&self.out)?;
        std::fs::write(&path, failure.script())?;
        println!("{}: {failure}\n", path.display());
        Ok(())
    }
}

fn run(options: &Options) -> Result<bool, Box<dyn std::error::Error>> {
    let setups = options.setups();
    let first = setups.first().ok_or("no configuration has that target and wave size")?;
    if options.print {
        let (case, wave_size) = (options.recipe(options.seed).generate(first.config), first.config.wave_size);
        let expected = case.interpret(&case.shader, wave_size)?;
        print!("#!amber\n{}", case.script(wave_size, Some(&expected)));
        return Ok(true);
    }
    rayon::ThreadPoolBuilder::new().num_threads(options.threads).build_global()?;
    let (passed, failed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let seeds = (options.seed..options.seed.saturating_add(options.count))
        .take_while(|_| failed.load(Relaxed) < options.failures);
    seeds.par_bridge().try_for_each(|seed| {
        let turn = (seed % setups.len() as u64) as usize;
        let setups = if options.every_config { &setups } else { &setups[turn..=turn] };
        let outcome = setups.iter().try_for_each(|&setup| check(options.recipe(seed), setup));
        if outcome.is_ok() { &passed } else { &failed }.fetch_add(1, Relaxed);
        outcome.or_else(|failure| options.report(failure))
    })?;
    println!("{} passed, {} failed", passed.load(Relaxed), failed.load(Relaxed));
    Ok(failed.into_inner() == 0)
}

fn main() -> ExitCode {
    shc_tests::record_panics();
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

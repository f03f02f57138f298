//! Checks the compiler on any number of random programs, and writes each failure as a small Amber
//! script.

use clap::{CommandFactory, Parser};
use rayon::prelude::*;
use shc_isa::{Config, Target};
use shc_tests::{Features, Recipe, Setup, Stage, check, shrink, source};
use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Compares what the compiler makes of random programs with the results of a witness.
#[derive(Parser)]
struct Options {
    /// GLSL programs, witnessed by the host, in place of NIR ones. Unless a register limit
    /// is given, they take turns among several. Needs glslc
    #[arg(long, conflicts_with = "stage")]
    source: bool,
    /// Fragment shaders in place of compute shaders, each drawn with a vertex shader of its own
    #[arg(long, conflicts_with = "source")]
    fragment: bool,
    /// The number of programs
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The first seed; each program takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Statements in a program [default: up to 64, by the seed]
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
    /// Gives every program a random convention, and not one in four
    #[arg(long)]
    conventions: bool,
    /// Only these features, such as ifs,loops,wide
    #[arg(long)]
    only: Option<String>,
    /// None of these features
    #[arg(long)]
    without: Option<String>,
    /// Passes over the seeds whose programs lack any of these features
    #[arg(long, conflicts_with = "source")]
    with: Option<String>,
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

fn parse_features<F: bitflags::Flags>(list: &str) -> io::Result<F> {
    list.split_terminator(',')
        .try_fold(F::empty(), |features, name| {
            let feature = F::from_name(&name.to_uppercase()).ok_or_else(|| {
                let known: Vec<_> = F::all()
                    .iter_names()
                    .map(|(name, _)| name.to_lowercase())
                    .collect();
                let cause = format!(
                    "no feature is named `{name}`; there are {}",
                    known.join(", ")
                );
                io::Error::new(io::ErrorKind::InvalidInput, cause)
            })?;
            Ok(features.union(feature))
        })
}

impl Options {
    fn features<F: bitflags::Flags>(&self) -> io::Result<F> {
        let only = self.only.as_deref().map_or(Ok(F::all()), parse_features)?;
        Ok(only.difference(parse_features(self.without.as_deref().unwrap_or_default())?))
    }

    /// With every feature, and the seed's own size.
    fn plain_recipe(&self) -> fn(u64) -> Recipe {
        if self.fragment {
            Recipe::fragment
        } else {
            Recipe::new
        }
    }

    fn recipe(&self, seed: u64) -> io::Result<Recipe> {
        let recipe = self.plain_recipe()(seed);
        Ok(Recipe {
            size: self.size.unwrap_or(recipe.size),
            features: self.features()?,
            ..recipe
        })
    }

    /// From `--seed` on, those whose programs have the features of `--with`.
    fn seeds(&self) -> io::Result<impl Iterator<Item = u64> + Send> {
        let wanted: Features = parse_features(self.with.as_deref().unwrap_or_default())?;
        let allowed = if self.source {
            Features::all()
        } else {
            self.features()?
        };
        let plain_recipe = self.plain_recipe();
        let has_wanted = move |&seed: &u64| {
            let recipe = Recipe {
                features: allowed,
                ..plain_recipe(seed)
            };
            recipe.used_features().contains(wanted)
        };
        // Some features exclude each other, and the search for such a program would never end.
        if !(0..1 << 20).any(|seed| has_wanted(&seed)) {
            let cause = "too few programs have all the features of `--with`";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        Ok((self.seed..u64::MAX).filter(has_wanted))
    }

    fn source_recipe(&self, seed: u64) -> io::Result<source::Recipe> {
        let recipe = source::Recipe::new(seed);
        Ok(source::Recipe {
            size: self.size.unwrap_or(recipe.size),
            features: self.features()?,
            ..recipe
        })
    }

    fn setups(&self) -> Vec<Setup> {
        let wanted = |config: &Config| {
            (self.target.is_empty() || self.target.contains(&config.target))
                && self.wave.is_none_or(|wave| wave == config.wave_size)
                && (!self.fragment || config.info().has(shc_isa::Features::GRAPHICS))
        };
        let Self {
            stage,
            max_vgprs,
            max_sgprs,
            ..
        } = *self;
        Config::ALL
            .into_iter()
            .filter(wanted)
            .map(|config| Setup {
                stage,
                config,
                optimize: !self.no_optimize,
                conventions: self.conventions,
                max_vgprs,
                max_sgprs,
            })
            .collect()
    }

    /// The setups in which the program of this seed is checked.
    fn setups_of(&self, seed: u64) -> Vec<Setup> {
        let setups = self.setups();
        if self.every_config {
            setups
        } else {
            vec![setups[(seed % setups.len() as u64) as usize]]
        }
    }

    fn report(
        &self,
        seed: u64,
        setup: Setup,
        failure: &impl Display,
        script: &str,
    ) -> io::Result<()> {
        let Config {
            target, wave_size, ..
        } = setup.config;
        let prefix = if self.source { "source-" } else { "" };
        let path = self
            .out
            .join(format!("{prefix}{seed}-{target}-{wave_size}.amber"));
        std::fs::create_dir_all(&self.out)?;
        std::fs::write(&path, script)?;
        println!("{}: {failure}\n", path.display());
        Ok(())
    }

    fn check_nir(&self, seed: u64, tally: &Tally) -> io::Result<()> {
        let recipe = self.recipe(seed)?;
        let mut has_spilled = false;
        let outcome = self.setups_of(seed).into_iter().try_for_each(|setup| {
            check(recipe, setup).map(|passed| has_spilled |= passed.has_spilled)
        });
        tally.spilled.fetch_add(has_spilled.into(), Relaxed);
        let Some(failure) = tally.count(outcome) else {
            return Ok(());
        };
        let failure = if self.no_shrink {
            failure
        } else {
            shrink(failure)
        };
        self.report(seed, failure.setup, &failure, &failure.script())
    }

    fn check_source(&self, seeds: Range<u64>, tally: &Tally) -> io::Result<()> {
        let with_setups = |seed| {
            let recipe = self.source_recipe(seed)?;
            Ok((
                recipe,
                self.setups_of(seed)
                    .into_iter()
                    .map(|setup| recipe.with_limits(setup))
                    .collect(),
            ))
        };
        let outcomes = source::check(&seeds.map(with_setups).collect::<io::Result<Vec<_>>>()?)?;
        let wanted = outcomes
            .into_iter()
            .take_while(|_| tally.failed.load(Relaxed) < self.failures);
        wanted
            .filter_map(|outcome| tally.count(outcome))
            .try_for_each(|failure| {
                let failure = if self.no_shrink {
                    *failure
                } else {
                    failure.shrink()
                };
                self.report(
                    failure.recipe.seed,
                    failure.setup,
                    &failure,
                    &failure.script(),
                )
            })
    }
}

#[derive(Default)]
struct Tally {
    passed: AtomicUsize,
    failed: AtomicUsize,
    /// The fragment shaders whose code has spilled VGPRs.
    spilled: AtomicUsize,
}

impl Tally {
    /// Counts a program, and gives its failure.
    fn count<F>(&self, outcome: Result<(), F>) -> Option<F> {
        if outcome.is_ok() {
            &self.passed
        } else {
            &self.failed
        }
        .fetch_add(1, Relaxed);
        outcome.err()
    }
}

fn run(options: &Options) -> Result<bool, Box<dyn std::error::Error>> {
    let first = *options
        .setups()
        .first()
        .ok_or("no configuration for such programs has that target and wave size")?;
    if options.fragment && options.stage == Stage::Lowered {
        return Err("the interpreter takes a fragment shader only before it is lowered".into());
    }
    if options.print && options.source {
        print!("{}", options.source_recipe(options.seed)?.script());
        return Ok(true);
    }
    if options.print {
        let seed = options.seeds()?.next().unwrap_or(options.seed);
        let case = options.recipe(seed)?.generate(first.config);
        let expected = case.interpret(&case.shader, first.config.wave_size)?;
        print!(
            "#!amber\n{}",
            case.script(first.config.wave_size, Some(&expected))
        );
        return Ok(true);
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(options.threads)
        .build_global()?;
    let tally = Tally::default();
    let batch = if options.source { source::BATCH } else { 1 };
    let end = options.seed.saturating_add(options.count);
    let starts = options
        .seeds()?
        .take(options.count as usize)
        .step_by(batch)
        .take_while(|_| tally.failed.load(Relaxed) < options.failures);
    starts
        .par_bridge()
        .try_for_each(|start| match options.source {
            true => {
                options.check_source(start..end.min(start.saturating_add(batch as u64)), &tally)
            }
            false => options.check_nir(start, &tally),
        })?;
    if let spilled @ 1.. = tally.spilled.load(Relaxed) {
        println!("{spilled} fragment shaders spilled VGPRs");
    }
    println!(
        "{} passed, {} failed",
        tally.passed.load(Relaxed),
        tally.failed.load(Relaxed)
    );
    Ok(tally.failed.into_inner() == 0)
}

fn main() -> ExitCode {
    shc_tests::record_panics();
    let options = Options::parse();
    let unknown_feature = if options.source {
        options.source_recipe(0).err()
    } else {
        options.recipe(0).err().or(options.seeds().err())
    };
    if let Some(error) = unknown_feature {
        Options::command()
            .error(clap::error::ErrorKind::InvalidValue, error)
            .exit();
    }
    match run(&options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

//! `shc run`: runs Amber scripts on all cores, and reports them in the order of their paths.

use super::compile::Tuning;
use crate::batch::{Batch, Input, guarded};
use crate::colour::{BAD, DOUBTFUL, GOOD, paint};
use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use crate::trace::TraceArgs;
use shc_amber::{Engine, Options, Picture, Report, Script};
use shc_isa::Config;
use shc_support::Diagnostic;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Scripts, or folders to search for .amber files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Run each script in the ten standard configurations
    #[arg(long, conflicts_with_all = ["target", "wave"])]
    all_targets: bool,
    /// Print each script's executed instructions, and the cycles that the timing model gives it
    #[arg(long)]
    stats: bool,
    /// Print one JSON object a line for each script
    #[arg(long)]
    json: bool,
    /// Save the first colour attachment of the script's last draw, also if an expectation fails
    #[arg(long, value_name = "FILE", conflicts_with = "all_targets")]
    png: Option<PathBuf>,
    /// With `--png`, save the image of this name
    #[arg(long, value_name = "NAME", requires = "png")]
    png_of: Option<String>,
    /// Run NIR on the reference interpreter, in place of machine code on the simulator
    #[arg(long, value_name = "STAGE", num_args = 0..=1, require_equals = true, default_missing_value = "read")]
    interpret: Option<Stage>,
    /// Compile each shader to an HSA code object, and start it as `shc launch` does
    #[arg(long, conflicts_with = "interpret")]
    hsa: bool,
    /// With `--hsa`, preload kernel arguments on the targets that can
    #[arg(long, requires = "hsa")]
    kernarg_preload: bool,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    batch: Batch,
    /// Has no effect: the compiler always validates here
    #[arg(long, help_heading = "Compiler")]
    validate: bool,
    /// Stop a wave as running away after this many instructions
    #[arg(long, value_name = "N", help_heading = "Simulator", default_value_t = shc_gpu::Options::default().step_limit)]
    step_limit: u64,
    /// Switch between a workgroup's waves at random
    #[arg(long, value_name = "SEED", help_heading = "Simulator")]
    interleave: Option<u64>,
    /// Make transcendental instructions as inexact as the hardware may be
    #[arg(long, help_heading = "Simulator")]
    inexact_transcendentals: bool,
    /// Threads for the workgroups of one dispatch, or the tiles of one draw; 0 is one for each core
    #[arg(
        long,
        value_name = "N",
        help_heading = "Simulator",
        default_value_t = 1
    )]
    threads: usize,
    #[command(flatten)]
    trace: TraceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// The shader as it was read
    Read,
    /// After the optimiser
    Optimized,
    /// After the optimiser and lowering
    Lowered,
}

impl Args {
    fn options(&self) -> Outcome<Options> {
        let mut options = Options::default();
        options.convention = self.tuning.options()?.convention;
        options.engine = match self.interpret {
            None if self.hsa => Engine::CodeObject {
                preload: self.kernarg_preload,
            },
            None => Engine::Simulator,
            Some(Stage::Read) => Engine::Interpreter,
            Some(Stage::Optimized) => Engine::InterpreterOptimized,
            Some(Stage::Lowered) => Engine::InterpreterLowered,
        };
        options.optimize = !self.tuning.no_optimize;
        options.branch_range = self.tuning.branch_range;
        options.max_vgprs = self.tuning.max_vgprs;
        options.max_sgprs = self.tuning.max_sgprs;
        options.skip = self.tuning.skip.clone();
        options.simulator.step_limit = self.step_limit;
        options.simulator.interleave = self.interleave;
        options.simulator.inexact_transcendentals = self.inexact_transcendentals;
        options.simulator.threads = self.threads;
        options.simulator.timing = self.stats || self.json;
        options.simulator.trace = self.trace.printing();
        Ok(options)
    }

    fn configs(&self, script: &Script) -> Outcome<Vec<Config>> {
        Ok(match (self.all_targets, script.own_config()) {
            (true, None) => Config::ALL.to_vec(),
            (_, own) => vec![
                self.target
                    .config(own.map(|own| own.target), own.map(|own| own.wave_size))?,
            ],
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
    Skipped,
}

/// One script in one configuration, or one that could not be read.
struct Run {
    verdict: Verdict,
    config: Option<Config>,
    messages: Vec<String>,
    executed: u64,
    cycles: u64,
}

impl Run {
    fn not_started(verdict: Verdict, message: String) -> Self {
        Self {
            verdict,
            config: None,
            messages: vec![message],
            executed: 0,
            cycles: 0,
        }
    }

    fn of_report(report: Report, config: Config, render: impl Fn(&Diagnostic) -> String) -> Self {
        let (verdict, messages) = match report.skipped {
            Some(reason) => (Verdict::Skipped, vec![reason.message]),
            None if report.failures.is_empty() => (Verdict::Passed, Vec::new()),
            None => (
                Verdict::Failed,
                report.failures.iter().map(render).collect(),
            ),
        };
        Self {
            verdict,
            config: Some(config),
            messages,
            executed: report.executed,
            cycles: report.cycles,
        }
    }

    fn print(&self, name: &str, args: &Args) -> Outcome {
        let Self {
            verdict,
            config,
            executed,
            cycles,
            ..
        } = *self;
        let title = config.map_or_else(|| name.into(), |config| format!("{name} on {config}"));
        match verdict {
            _ if args.json => io::print(format!("{}\n", self.json(name)))?,
            Verdict::Passed if args.stats && args.interpret.is_some() => {
                io::print(format!(
                    "{} {title}: {executed} steps interpreted\n",
                    paint(GOOD, "PASS")
                ))?;
            }
            Verdict::Passed if args.stats => {
                io::print(format!(
                    "{} {title}: {executed} instructions executed, {cycles} cycles (model)\n",
                    paint(GOOD, "PASS")
                ))?;
            }
            Verdict::Passed => {}
            Verdict::Failed => io::print(format!("{} {title}\n", paint(BAD, "FAIL")))?,
            Verdict::Skipped => io::print(format!(
                "{} {title}: {}\n",
                paint(DOUBTFUL, "SKIP"),
                self.messages.concat()
            ))?,
        }
        if verdict == Verdict::Failed {
            io::warn(&self.messages.join("\n"));
        }
        Ok(())
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::json!({
            "path": name,
            "target": self.config.map(|config| config.target.to_string()),
            "wave_size": self.config.map(|config| config.wave_size),
            "passed": self.verdict == Verdict::Passed,
            "skipped": self.verdict == Verdict::Skipped,
            "executed": self.executed,
            "cycles": self.cycles,
            "messages": self.messages,
        })
    }
}

pub fn run(args: Args) -> Outcome {
    args.target.config(None, None)?;
    let inputs = args.batch.find(&args.paths, &["amber"])?;
    let options = args.options()?;
    args.trace.check_input_count(inputs.len())?;
    if let Some(png) = &args.png {
        let [input] = &inputs[..] else {
            let cause = format!("`--png` takes one script, and there are {}", inputs.len());
            return Err(Failure::Usage(cause));
        };
        for input in args.tuning.abi.iter().chain([&input.path]) {
            io::require_apart(input, png)?;
        }
        io::require_writable(&[png])?;
    }
    let mut counts = [0; 3];
    args.batch.run(
        &inputs,
        |(), _, input| run_script(input, &args, &options),
        |input, runs| {
            runs.iter().try_for_each(|run| {
                counts[run.verdict as usize] += 1;
                run.print(&io::name(&input.path), &args)
            })
        },
    )?;

    let [passed, failed, skipped] = counts;
    let skipped = if skipped == 0 {
        String::new()
    } else {
        format!(", {skipped} skipped")
    };
    let summary = format!("{passed} passed, {failed} failed{skipped}");
    if args.json {
        io::warn(&summary);
    } else {
        io::print(summary + "\n")?;
    }
    if passed > 0 {
        args.trace.check_was_found()?;
    }
    if failed == 0 && (passed > 0 || inputs.is_empty()) {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}

fn save(picture: &Picture, path: &Path) -> Outcome {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgba);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&picture.bytes)?;
        writer.finish()
    });
    encoded.map_err(|error| Failure::of_file(path, error))?;
    io::write(path, &file)
}

fn run_script(input: &Input, args: &Args, options: &Options) -> Vec<Run> {
    let name = io::name(&input.path);
    let runs = || {
        let bytes = io::read(&input.path)?;
        let text = io::text(&bytes);
        if input.found && shc_amber::is_vkscript(&text) {
            return Ok(vec![Run::not_started(
                Verdict::Skipped,
                "shc does not read VkScript".into(),
            )]);
        }
        let render = |error: &Diagnostic| error.render(&name, &text);
        let script = guarded(|| Script::parse(&text))
            .flatten()
            .map_err(|error| Failure::Input(render(&error)))?;
        let run_in = |config| match guarded(|| script.run(config, options)) {
            Ok(report) => {
                if let Some(png) = args.png.as_ref().filter(|_| report.skipped.is_none()) {
                    let picture = script.picture(&report, args.png_of.as_deref());
                    save(&picture.map_err(Failure::Usage)?, png)?;
                }
                Ok(Run::of_report(report, config, render))
            }
            Err(bug) => Ok(Run {
                config: Some(config),
                ..Run::not_started(Verdict::Failed, render(&bug))
            }),
        };
        args.configs(&script)?.into_iter().map(run_in).collect()
    };
    runs().unwrap_or_else(|failure| {
        let message = match failure {
            Failure::Input(message) => message,
            Failure::Usage(cause) => format!("{name}: error: {cause}"),
            Failure::Reported => String::new(),
        };
        vec![Run::not_started(Verdict::Failed, message)]
    })
}

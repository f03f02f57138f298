//! `shc INPUT...`: compiles shaders, and prints or writes what was asked for.

mod job;
mod options;
mod tally;
mod units;

pub use options::{SpirvArgs, Tuning, pass_names};

use crate::batch::Batch;
use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use job::Job;
use shc::{Compiler, Input, Options};
use shc_corpus::capture::Capture;
use std::path::PathBuf;
use std::time::Duration;
use tally::Tally;
use units::{Unit, Units};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NIR or machine IR text, SPIR-V, GLSL (.comp, .vert, .frag) or SPIR-V assembly (.spvasm), a
    /// Fossilize archive (.foz), a capture, or a folder to search; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Compile the shaders of a draw as one pipeline; among more files, x.vert.spv and
    /// x.frag.spv are one
    #[arg(long, conflicts_with = "dump_cfg")]
    link: bool,
    /// Write to this file: assembly if it ends in .s, a code object if in .hsaco, else what a
    /// driver uploads
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,
    /// Compile only this shader of an input that holds several, counting from 1; with `--link`,
    /// show only this stage
    #[arg(long, value_name = "N")]
    shader: Option<std::num::NonZeroUsize>,
    /// Print each shader's sizes, occupancy and launch layout
    #[arg(long)]
    stats: bool,
    /// Print the statistics as one JSON object a line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    spirv: SpirvArgs,

    /// Take only the pipelines whose hashes start with these digits
    #[arg(
        long,
        value_name = "HASH,...",
        value_delimiter = ',',
        help_heading = "Captures and archives"
    )]
    pipeline: Vec<String>,
    /// Demand the same bytes as the driver made
    #[arg(long, help_heading = "Captures and archives")]
    verify: bool,

    /// Take buffers and push constants as kernel arguments; `--emit hsaco` implies it, and assembly
    /// gets its directives
    #[arg(long, help_heading = "HSA")]
    hsa: bool,
    /// Have the first kernel arguments arrive in SGPRs, on gfx942
    #[arg(long, help_heading = "HSA")]
    kernarg_preload: bool,
    /// The name of the kernel
    #[arg(
        long,
        value_name = "NAME",
        default_value = "main",
        help_heading = "HSA"
    )]
    kernel_name: String,

    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    batch: Batch,
    /// Check the IR after every pass, the allocation and the final code
    #[arg(long, help_heading = "Compiler")]
    validate: bool,

    /// Print the NIR that instruction selection is given
    #[arg(long, help_heading = "Dumps")]
    dump_nir: bool,
    /// Print the machine IR after instruction selection
    #[arg(long, help_heading = "Dumps")]
    dump_isel: bool,
    /// Print the machine IR after register allocation
    #[arg(long, help_heading = "Dumps")]
    dump_ra: bool,
    /// Print the assembly, with addresses and encodings
    #[arg(long, help_heading = "Dumps")]
    dump_asm: bool,
    /// Print the logical and the linear CFG, for Graphviz
    #[arg(long, help_heading = "Dumps")]
    dump_cfg: bool,
    /// Print the program after this pass
    #[arg(long, value_name = "PASS", value_parser = pass_names(|_| true), help_heading = "Dumps")]
    dump_after: Vec<String>,
    /// Print the time of each pass on standard error
    #[arg(long, help_heading = "Dumps")]
    time_passes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// Assembly in LLVM's syntax
    Asm,
    /// The instructions' bytes
    Code,
    /// What a driver uploads: instructions, padding and constant data
    Bin,
    /// An HSA code object
    Hsaco,
}

impl Args {
    fn emit(&self) -> Option<Emit> {
        let ends_in = |path: &PathBuf, wanted| {
            path.extension()
                .is_some_and(|own| own.eq_ignore_ascii_case(wanted))
        };
        let dumps = self.dump_nir
            || self.dump_isel
            || self.dump_ra
            || self.dump_asm
            || !self.dump_after.is_empty();
        self.emit.or(match &self.output {
            Some(path) if ends_in(path, "s") => Some(Emit::Asm),
            Some(path) if ends_in(path, "hsaco") => Some(Emit::Hsaco),
            Some(_) => Some(Emit::Bin),
            None if self.verify => None,
            None => (!dumps && !self.dump_cfg && !self.stats && !self.json).then_some(Emit::Asm),
        })
    }

    fn options(&self) -> Outcome<Options> {
        let mut options = self.spirv.options(&self.tuning)?;
        options.validate = self.validate;
        options.allow_assumptions = self.emit() != Some(Emit::Hsaco);
        options.hsa = self.hsa || self.emit() == Some(Emit::Hsaco);
        options.kernarg_preload = self.kernarg_preload;
        Ok(options)
    }

    /// Refuses the options that say what a stored pipeline says of itself.
    fn check_for_stored(&self) -> Outcome {
        let options = self.options()?;
        let given = [
            ("`--entry`", self.spirv.entry.is_some()),
            ("`--stage`", self.spirv.stage.is_some()),
            ("`--spec`", !self.spirv.spec.is_empty()),
            ("`--layout`", self.spirv.layout.is_some()),
            ("`--state`", self.spirv.state.is_some()),
            (
                "an `--abi` with bindings",
                options.convention.bindings.is_some(),
            ),
            ("HSA", options.hsa),
        ];
        match given.iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => Err(Failure::Usage(format!(
                "{option} does not go with a capture or an archive, whose pipelines have their own stages, layout and state"
            ))),
            None => Ok(()),
        }
    }

    /// What stands above the dump after this pass, if there is to be one. NIR gets nothing, and so
    /// reads back as it is.
    fn dump_title(&self, pass: &str) -> Option<String> {
        match pass {
            "divergence" if self.dump_nir => Some(String::new()),
            "select" if self.dump_isel => Some("After Instruction Selection:\n".into()),
            "allocate" if self.dump_ra => Some("After RA:\n".into()),
            _ => self
                .dump_after
                .iter()
                .any(|name| name == pass)
                .then(|| format!("After {pass}:\n")),
        }
    }

    /// The options that could do nothing for this input, of which `passes` have run.
    fn idle_options(&self, input: Input, passes: &[(&str, Duration)]) -> Vec<String> {
        let missed = |pass: &str| passes.iter().all(|(name, _)| *name != pass);
        let is_text = !matches!(input, Input::Spirv(_));
        let flags = [
            ("--entry", self.spirv.entry.is_some() && is_text),
            ("--spec", !self.spirv.spec.is_empty() && is_text),
            (
                "--robust-buffer-access",
                self.spirv.robust_buffer_access && is_text,
            ),
            ("--state", self.spirv.state.is_some() && missed("lower")),
            ("--layout", self.spirv.layout.is_some() && missed("lower")),
            (
                "--max-vgprs",
                self.tuning.max_vgprs.is_some() && missed("allocate"),
            ),
            (
                "--max-sgprs",
                self.tuning.max_sgprs.is_some() && missed("allocate"),
            ),
            ("--dump-nir", self.dump_nir && missed("divergence")),
            ("--dump-isel", self.dump_isel && missed("select")),
            ("--dump-ra", self.dump_ra && missed("allocate")),
        ];
        let dumps = self
            .dump_after
            .iter()
            .filter(|pass| missed(pass))
            .map(|pass| format!("--dump-after {pass}"));
        flags
            .into_iter()
            .filter(|flag| flag.1)
            .map(|flag| flag.0.into())
            .chain(dumps)
            .collect()
    }
}

pub fn run(args: Args) -> Outcome {
    args.target.config(None, None)?;
    let options = args.options()?;
    if args.kernarg_preload && !options.hsa {
        return Err(Failure::Usage(
            "`--kernarg-preload` needs `--emit hsaco` or `--hsa`".into(),
        ));
    }
    let Units {
        list: units,
        has_failed: mut failed,
    } = Units::find(&args)?;
    if let Some(output) = &args.output {
        args.spirv.require_apart(&args.tuning, output)?;
        for input in units.iter().flat_map(Unit::paths) {
            io::require_apart(&input, output)?;
        }
        if output.exists() && Capture::has_file(output) {
            let cause = "the output would replace a file of a capture";
            return Err(Failure::Usage(cause.into()));
        }
    }
    let mut outputs = Vec::new();
    let mut tally = Tally::default();
    let work = |compiler: &mut Compiler, index, unit: &Unit| {
        let mut job = Job::new(&args, compiler, &options, index);
        let outcome = job.compile(unit);
        (job.compiled, outcome)
    };
    args.batch.run(&units, work, |unit, (compiled, outcome)| {
        if let Unit::Stored(_) = unit {
            tally.count(&compiled, outcome.is_err());
        }
        // The dumps up to a failure are what explains it.
        io::print(compiled.printed)?;
        compiled
            .warnings
            .iter()
            .for_each(|warning| io::warn(warning));
        outputs.extend(compiled.outputs);
        if outputs.len() > 1 && (args.emit() != Some(Emit::Asm) || args.hsa) {
            return Err(Failure::Usage(
                "a binary holds one shader: give one input or one `--pipeline`, and `--shader N` if it has several"
                    .into(),
            ));
        }
        let Err(Failure::Input(message)) = outcome else {
            return outcome;
        };
        io::warn(&message);
        failed = true;
        Ok(())
    })?;
    if let Some(line) = tally.line(args.verify) {
        io::warn(&line);
    }
    match &args.output {
        _ if failed => Err(Failure::Reported),
        Some(path) => io::write(path, &outputs.concat()),
        None => io::print(outputs.concat()),
    }
}

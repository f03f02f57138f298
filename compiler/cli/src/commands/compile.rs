//! `shc INPUT...`: compiles shaders, and prints or writes what was asked for.

use crate::batch::{Batch, guarded};
use crate::convention;
use crate::io::{self, Failure, Outcome};
use crate::source::Source;
use crate::statistics;
use crate::target::TargetArgs;
use clap::builder::PossibleValuesParser;
use shc::{Binary, Compiler, Input, Options, Specialization};
use shc_hsa::CodeObject;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NIR or machine IR text, SPIR-V, GLSL (.comp) or SPIR-V assembly (.spvasm), or a folder to
    /// search; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Write to this file: assembly if it ends in .s, a code object if in .hsaco, else what a
    /// driver uploads
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,
    /// Compile only this shader of an input that holds several, counting from 1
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

/// How to read a module, here, in `shc explain` and in `shc reduce`.
#[derive(clap::Args)]
#[group(skip)]
pub struct SpirvArgs {
    /// The entry point [default: the only one, else main]
    #[arg(long, value_name = "NAME", help_heading = "SPIR-V")]
    pub entry: Option<String>,
    /// Set a specialization constant
    #[arg(long, value_name = "ID=VALUE", help_heading = "SPIR-V")]
    pub spec: Vec<Specialization>,
    /// Keep every access inside its variable or buffer
    #[arg(long, help_heading = "SPIR-V")]
    pub robust_buffer_access: bool,
    /// All bindings of the descriptor sets, such as 0:0[8],0:1 [default: those that the shader
    /// declares]
    #[arg(long, value_name = "SET:BINDING[LENGTH],...", value_delimiter = ',', value_parser = parse_binding)]
    pub layout: Option<Vec<shc::Binding>>,
}

fn parse_binding(text: &str) -> Result<shc::Binding, String> {
    let parse = || {
        let (place, length) = match text.trim().strip_suffix(']') {
            Some(array) => array.split_once('[')?,
            None => (text, "1"),
        };
        let (set, binding) = place.split_once(':')?;
        let number = |digits: &str| digits.trim().parse().ok();
        Some(shc::Binding {
            set: number(set)?,
            binding: number(binding)?,
            count: number(length)?,
        })
    };
    let binding =
        parse().ok_or("a binding is SET:BINDING or SET:BINDING[LENGTH], such as `0:1[8]`")?;
    if binding.count > shc_nir::MAX_DESCRIPTORS {
        return Err(format!(
            "a binding has at most {} descriptors",
            shc_nir::MAX_DESCRIPTORS
        ));
    }
    Ok(binding)
}

impl SpirvArgs {
    pub fn options(&self, tuning: &Tuning) -> Outcome<Options> {
        let mut options = tuning.options()?;
        options.entry = self.entry.clone();
        options.specialization = self.spec.clone();
        options.robust_buffer_access = self.robust_buffer_access;
        options.layout.clone_from(&self.layout);
        Ok(options)
    }
}

/// The options of the compiler that `shc run` has too.
#[derive(clap::Args)]
#[group(skip)]
pub struct Tuning {
    /// A driver's own convention, as JSON: where descriptors and arguments lie, and the modes
    #[arg(long, value_name = "FILE", help_heading = "Compiler")]
    pub abi: Option<PathBuf>,
    /// Use at most this many VGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_vgprs: Option<u32>,
    /// Use at most this many SGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_sgprs: Option<u32>,
    /// Leave out the optimiser
    #[arg(long, help_heading = "Compiler")]
    pub no_optimize: bool,
    /// Leave out these optional passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names(|pass| pass.is_optional), help_heading = "Compiler")]
    pub skip: Vec<String>,
    /// Treat branches over more dwords than this as far ones, to test them
    #[arg(long, value_name = "DWORDS", help_heading = "Compiler")]
    pub branch_range: Option<u32>,
}

impl Tuning {
    pub fn options(&self) -> Outcome<Options> {
        let mut options = Options::default();
        if let Some(path) = &self.abi {
            options.convention = convention::read(path)?;
        }
        options.max_vgprs = self.max_vgprs;
        options.max_sgprs = self.max_sgprs;
        options.skip = self.skip.clone();
        options.optimize = !self.no_optimize;
        options.branch_range = self.branch_range;
        Ok(options)
    }
}

pub fn pass_names(wanted: fn(&&shc::PassInfo) -> bool) -> PossibleValuesParser {
    PossibleValuesParser::new(shc::all_passes().filter(wanted).map(|pass| pass.name))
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

/// What one input gives. It is held back, so that inputs can be compiled in any order.
#[derive(Default)]
struct Compiled {
    printed: String,
    warnings: Vec<String>,
    /// For each shader, what goes to the output file once all has gone well.
    outputs: Vec<Vec<u8>>,
}

pub fn run(args: Args) -> Outcome {
    args.target.config(None, None)?;
    let options = args.options()?;
    if args.kernarg_preload && !options.hsa {
        return Err(Failure::Usage(
            "`--kernarg-preload` needs `--emit hsaco` or `--hsa`".into(),
        ));
    }
    let inputs = args
        .batch
        .find(&args.inputs, &["nir", "spv", "comp", "spvasm"])?;
    if let Some(output) = &args.output {
        let paths = inputs.iter().map(|input| &input.path);
        for input in paths.chain(&args.tuning.abi) {
            io::require_apart(input, output)?;
        }
    }
    let mut outputs = Vec::new();
    let mut failed = false;
    let work = |compiler: &mut Compiler, index, input: &crate::batch::Input| {
        let mut job = Job {
            args: &args,
            compiler,
            options: options.clone(),
            index,
            compiled: Compiled::default(),
        };
        let outcome = Source::read(&input.path).and_then(|source| job.compile_source(&source));
        (job.compiled, outcome)
    };
    args.batch.run(&inputs, work, |_, (compiled, outcome)| {
        // The dumps up to a failure are what explains it.
        io::print(compiled.printed)?;
        compiled
            .warnings
            .iter()
            .for_each(|warning| io::warn(warning));
        outputs.extend(compiled.outputs);
        if outputs.len() > 1 && (args.emit() != Some(Emit::Asm) || args.hsa) {
            return Err(Failure::Usage(
                "a binary holds one shader: give one input, and `--shader N` if it has several"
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
    match &args.output {
        _ if failed => Err(Failure::Reported),
        Some(path) => io::write(path, &outputs.concat()),
        None => io::print(outputs.concat()),
    }
}

/// The compiles of one input.
struct Job<'a> {
    args: &'a Args,
    compiler: &'a mut Compiler,
    options: Options,
    /// Its place among the inputs.
    index: usize,
    compiled: Compiled,
}

impl Job<'_> {
    fn compile_source(&mut self, source: &Source) -> Outcome {
        let mut start = Instant::now();
        source.for_each_shader(
            self.args.target,
            self.args.shader,
            |input, config, number| {
                self.options.config = config;
                self.compile(source, input, number, start)?;
                start = Instant::now();
                Ok(())
            },
        )
    }

    fn compile(
        &mut self,
        source: &Source,
        input: Input,
        number: usize,
        mut start: Instant,
    ) -> Outcome {
        let args = self.args;
        let Compiled {
            printed,
            warnings,
            outputs,
        } = &mut self.compiled;
        let mut times = Vec::new();
        let mut observer = |pass, program: &dyn std::fmt::Display| {
            times.push((pass, start.elapsed()));
            if let Some(title) = args.dump_title(pass) {
                writeln!(printed, "{title}{program}").expect("a dump can be formatted");
            }
            start = Instant::now();
        };
        let compiled = guarded(|| {
            self.compiler
                .compile_traced(input, &self.options, &mut observer)
        });
        // A panic may leave the passes in any state.
        let compiled = compiled.inspect_err(|_| *self.compiler = Compiler::new());
        let binary = compiled
            .and_then(|outcome| Ok(outcome?))
            .map_err(|fault| source.failure(fault))?;
        if args.emit() == Some(Emit::Bin) {
            binary
                .check_words()
                .map_err(|fault| source.failure(fault.into()))?;
        }

        // The listings of one command have different labels, so that they assemble as one file.
        let labels = if (self.index, number) == (0, 1) {
            "BB".into()
        } else {
            format!("BB{}_{number}_", self.index + 1)
        };
        warnings.extend(
            binary
                .assumptions
                .iter()
                .map(|assumption| source.warning(assumption)),
        );
        let idle = |option| {
            format!(
                "{}: warning: `{option}` has no effect on this input",
                source.name()
            )
        };
        warnings.extend(args.idle_options(input, &times).into_iter().map(idle));
        warnings.extend(args.time_passes.then(|| statistics::times(&times)));
        printed.extend(args.dump_asm.then(|| listing(&binary, &labels, true)));
        if args.dump_cfg {
            *printed += &shc_explain::graphviz(input, &self.options)
                .map_err(|fault| source.failure(fault.into()))?;
        }
        if args.json {
            *printed += &format!("{}\n", statistics::json(source.name(), number, &binary));
        } else if args.stats {
            *printed += &statistics::text(source.name(), number, &binary);
        }
        let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let object = || binary.code_object(&args.kernel_name);
        let text = || match self.options.hsa {
            true => {
                Ok(CodeObject::read(&object()?)?.listing(&shc_isa::Listing::new(binary.config)))
            }
            false => Ok(listing(&binary, &labels, false)),
        };
        let refuse = |fault| source.failure(fault);
        match args.emit() {
            None => {}
            Some(Emit::Asm) if args.output.is_none() => *printed += &text().map_err(refuse)?,
            Some(Emit::Asm) => outputs.push(text().map_err(refuse)?.into()),
            Some(Emit::Code) => outputs.push(bytes(binary.code())),
            Some(Emit::Bin) => outputs.push(bytes(&binary.words)),
            Some(Emit::Hsaco) => outputs.push(object().map_err(refuse)?),
        }
        Ok(())
    }
}

fn listing(binary: &Binary, labels: &str, encodings: bool) -> String {
    let mut listing = shc_isa::Listing::new(binary.config);
    listing.encodings = encodings;
    listing.label_prefix = labels;
    let mut text = format!(
        "; target: {}\n; wave_size: {}\n",
        binary.config.target, binary.config.wave_size
    );
    text.extend(
        binary
            .assumptions
            .iter()
            .map(|assumption| format!("; Not for launching: {assumption}.\n")),
    );
    text += &listing.print(binary.code());
    for relocation in &binary.relocations {
        let byte = 4 * relocation.word;
        text += &format!(
            "; A driver writes `{}` at byte {byte}.\n",
            relocation.symbol.name()
        );
    }
    if binary.data_start < binary.words.len() {
        text += &format!(
            "; Constant data starts at byte {} of `--emit bin`.\n",
            4 * binary.data_start
        );
    }
    text
}

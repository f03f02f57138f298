//! `shc INPUT...`: compiles shaders, and prints or writes what was asked for.

use crate::io::{self, Failure, Outcome};
use crate::source::Source;
use crate::statistics;
use crate::target::TargetArgs;
use clap::builder::PossibleValuesParser;
use shc::{Binary, Compiler, Input, Options, Specialization};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NIR text, SPIR-V, GLSL (.comp) or SPIR-V assembly (.spvasm); `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Write to this file: assembly if it ends in .s, else what a driver uploads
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

    /// The entry point [default: the only one, else main]
    #[arg(long, value_name = "NAME", help_heading = "SPIR-V")]
    entry: Option<String>,
    /// Set a specialization constant
    #[arg(long, value_name = "ID=VALUE", help_heading = "SPIR-V")]
    spec: Vec<Specialization>,
    /// Keep every access inside its variable or buffer
    #[arg(long, help_heading = "SPIR-V")]
    robust_buffer_access: bool,

    #[command(flatten)]
    tuning: Tuning,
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
    /// Print the program after this pass
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(shc::PASSES), help_heading = "Dumps")]
    dump_after: Vec<String>,
    /// Print the time of each pass on standard error
    #[arg(long, help_heading = "Dumps")]
    time_passes: bool,
}

/// The options of the compiler that `shc run` has too.
#[derive(clap::Args)]
#[group(skip)]
pub struct Tuning {
    /// Use at most this many VGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_vgprs: Option<u32>,
    /// Use at most this many SGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_sgprs: Option<u32>,
    /// Leave out the optimiser
    #[arg(long, help_heading = "Compiler")]
    pub no_optimize: bool,
    /// Treat branches over more dwords than this as far ones, to test them
    #[arg(long, value_name = "DWORDS", help_heading = "Compiler")]
    pub branch_range: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// Assembly in LLVM's syntax
    Asm,
    /// The instructions' bytes
    Code,
    /// What a driver uploads: instructions, padding and constant data
    Bin,
    #[value(hide = true)]
    Hsaco,
}

impl Args {
    fn emit(&self) -> Option<Emit> {
        let is_listing = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"));
        let dumps = self.dump_nir || self.dump_isel || self.dump_ra || self.dump_asm || !self.dump_after.is_empty();
        self.emit.or(match &self.output {
            Some(path) => Some(if is_listing(path) { Emit::Asm } else { Emit::Bin }),
            None => (!dumps && !self.stats && !self.json).then_some(Emit::Asm),
        })
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.max_vgprs, options.max_sgprs) = (self.tuning.max_vgprs, self.tuning.max_sgprs);
        (options.optimize, options.branch_range) = (!self.tuning.no_optimize, self.tuning.branch_range);
        (options.entry, options.specialization) = (self.entry.clone(), self.spec.clone());
        (options.validate, options.robust_buffer_access) = (self.validate, self.robust_buffer_access);
        options
    }

    /// What stands above the dump after this pass, if there is to be one. NIR gets nothing, and so reads back as it is.
    fn dump_title(&self, pass: &str) -> Option<String> {
        match pass {
            "divergence" if self.dump_nir => Some(String::new()),
            "select" if self.dump_isel => Some("After Instruction Selection:\n".into()),
            "allocate" if self.dump_ra => Some("After RA:\n".into()),
            _ => self.dump_after.iter().any(|name| name == pass).then(|| format!("After {pass}:\n")),
        }
    }
}

/// The compiles of one command.
struct Session<'a> {
    args: &'a Args,
    compiler: Compiler,
    options: Options,
    shaders: usize,
    /// What goes to the output file once all has gone well.
    output: Vec<u8>,
}

pub fn run(args: Args) -> Outcome {
    args.target.config(None, None)?;
    if args.emit == Some(Emit::Hsaco) {
        return Err(Failure::Usage("`--emit hsaco` is not supported: shc does not write code objects".into()));
    }
    let mut session =
        Session { args: &args, compiler: Compiler::new(), options: args.options(), shaders: 0, output: Vec::new() };
    let mut failed = false;
    for path in &args.inputs {
        match Source::read(path).and_then(|source| session.compile_source(&source)) {
            Err(Failure::Input(message)) => {
                io::warn(&message);
                failed = true;
            }
            outcome => outcome?,
        }
    }
    match &args.output {
        _ if failed => Err(Failure::Reported),
        Some(path) => io::write(path, &session.output),
        None => io::print(&session.output),
    }
}

impl Session<'_> {
    fn compile_source(&mut self, source: &Source) -> Outcome {
        if let Some(module) = source.spirv() {
            self.options.config = self.args.target.config(None, None)?;
            return self.compile(source, Input::Spirv(module), 1, Instant::now());
        }
        let mut start = Instant::now();
        let shaders = source.nir()?;
        let wanted = self.args.shader.map(usize::from);
        if let Some(number) = wanted.filter(|&number| number > shaders.len()) {
            return Err(
                source.failure(shc::Diagnostic::new(format!("there is no shader {number}, only {}", shaders.len())))
            );
        }
        for (shader, number) in
            shaders.iter().zip(1..).filter(|&(_, number)| wanted.is_none_or(|wanted| wanted == number))
        {
            self.options.config = source.config_of(shader, self.args.target)?;
            self.compile(source, Input::Nir(shader), number, start)?;
            start = Instant::now();
        }
        Ok(())
    }

    fn compile(&mut self, source: &Source, input: Input, number: usize, mut start: Instant) -> Outcome {
        let (args, mut text, mut times) = (self.args, String::new(), Vec::new());
        let compiled = self.compiler.compile_observed(input, &self.options, &mut |pass, program| {
            times.push((pass, start.elapsed()));
            if let Some(title) = args.dump_title(pass) {
                writeln!(text, "{title}{program}").expect("a dump can be formatted");
            }
            start = Instant::now();
        });
        // The dumps up to a failure are what explains it.
        io::print(text)?;
        let binary = compiled.map_err(|error| source.failure(error.into()))?;
        self.shaders += 1;
        if args.time_passes {
            io::warn(&statistics::times(&times));
        }
        if args.dump_asm {
            io::print(self.listing(&binary, true))?;
        }
        if args.json {
            io::print(format!("{}\n", statistics::json(source.name(), number, &binary)))?;
        } else if args.stats {
            io::print(statistics::text(source.name(), number, &binary))?;
        }
        self.emit(&binary)
    }

    fn emit(&mut self, binary: &Binary) -> Outcome {
        let words = match self.args.emit() {
            None => return Ok(()),
            Some(Emit::Asm) if self.args.output.is_none() => return io::print(self.listing(binary, false)),
            Some(Emit::Asm) => {
                self.output.extend(self.listing(binary, false).bytes());
                return Ok(());
            }
            Some(_) if self.shaders > 1 => {
                return Err(Failure::Usage(
                    "a binary holds one shader: give one input, and `--shader N` if it has several".into(),
                ));
            }
            Some(Emit::Code) => binary.code(),
            Some(_) => &binary.words,
        };
        self.output.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        Ok(())
    }

    /// The listings of one command have different labels, so that they assemble as one file.
    fn listing(&self, binary: &Binary, encodings: bool) -> String {
        let prefix = if self.shaders == 1 { "BB".into() } else { format!("BB{}_", self.shaders) };
        let mut listing = shc_isa::Listing::new(binary.config);
        (listing.encodings, listing.label_prefix) = (encodings, &prefix);
        let mut text = format!("; target: {}\n; wave_size: {}\n", binary.config.target, binary.config.wave_size);
        text += &listing.print(binary.code());
        if binary.data_start < binary.words.len() {
            text += &format!("; Constant data starts at byte {} of `--emit bin`.\n", 4 * binary.data_start);
        }
        text
    }
}

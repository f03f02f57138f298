//! `shc as`

use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_base::Diagnostic;
use shc_isa::{Assembly, Config};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The listing; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to write the code; `-` is standard output
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "code")]
    emit: Emit,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// The bytes of the text section
    Code,
    #[value(hide = true)]
    Hsaco,
}

pub fn run(args: Args) -> Outcome {
    if args.emit == Emit::Hsaco {
        return Err(Failure::Usage(
            "`--emit hsaco` is not supported; `--emit code` gives the instruction bytes".into(),
        ));
    }
    if args
        .input
        .canonicalize()
        .is_ok_and(|input| input.is_file() && args.output.canonicalize().is_ok_and(|output| input == output))
    {
        return Err(Failure::Usage("the output would replace the input".into()));
    }
    let bytes = io::read(&args.input)?;
    let (_, assembly) = assemble_text(&args.input, &String::from_utf8_lossy(&bytes), args.target)?;
    io::write(&args.output, &assembly.words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
}

/// Assembles a listing for the target that the options name, or else the listing itself.
pub fn assemble_text(path: &Path, text: &str, options: TargetArgs) -> Outcome<(Config, Assembly)> {
    let refuse = |error: Diagnostic| Failure::Input(error.render(&io::name(path), text));
    if text.contains('\0') {
        return Err(Failure::of_file(path, "this is not assembly text in UTF-8"));
    } else if options.target.is_none() {
        shc_isa::require_known_target(text).map_err(refuse)?;
    }
    let (target, wave_size) = shc_isa::declared_config(text);
    let config = options.config(target, wave_size)?;
    match shc_isa::assemble(text, config).map_err(refuse)? {
        assembly if assembly.words.is_empty() => Err(Failure::of_file(path, "there are no instructions")),
        assembly => Ok((config, assembly)),
    }
}

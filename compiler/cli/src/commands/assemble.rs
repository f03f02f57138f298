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
    require_apart(&args.input, &args.output)?;
    let bytes = io::read(&args.input)?;
    let text = String::from_utf8_lossy(&bytes);
    let (_, assembly) = assemble_text(&args.input, &text, args.target)?;
    if let Some(&first) = assembly.relocations.first() {
        let (line, column, _) = Diagnostic::at(first, "").locate(&text).unwrap_or_default();
        let (name, count) = (io::name(&args.input), assembly.relocations.len());
        io::warn(&format!(
            "{name}:{line}:{column}: warning: {count} relocation(s) from here on are left as 0, so the code cannot run unlinked"
        ));
    }
    io::write(&args.output, &assembly.words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
}

pub fn require_apart(input: &Path, output: &Path) -> Outcome {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(input), Ok(output)) if input == output && input.is_file() => {
            Err(Failure::Usage("the output would replace the input".into()))
        }
        _ => Ok(()),
    }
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
    let explain = |error: Diagnostic| {
        let assumed = match (options.target.or(target), options.wave.or(wave_size)) {
            (None, _) => format!("\nnote: {} is assumed; --target names another", config.target),
            (_, None) if error.message.contains("lane mask") && config.info().wave32 => {
                "\nnote: wave64 is assumed; --wave 32 changes that".into()
            }
            _ => String::new(),
        };
        Failure::Input(error.render(&io::name(path), text) + &assumed)
    };
    match shc_isa::assemble_padding_branches(text, config).map_err(explain)? {
        assembly if assembly.words.is_empty() => Err(Failure::of_file(path, "there are no instructions")),
        assembly => Ok((config, assembly)),
    }
}

//! `shc check`

use super::assemble::assemble_text;
use super::disassemble::{code_object, code_words};
use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_hsa::CodeObject;
use shc_isa::hazards::{CheckOptions, Level, MAX_FINDINGS, check};
use shc_isa::{Config, SourceLine};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Assembly, bare machine code or a code object; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Also warn of what ACO or LLVM avoids and the other emits in ordinary shaders
    #[arg(long)]
    pedantic: bool,
    /// Take it that page faults may replay memory instructions
    #[arg(long)]
    xnack: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut outcome = Ok(());
    for path in &args.inputs {
        match check_file(path, &args) {
            Ok(()) => continue,
            Err(Failure::Input(message)) => io::warn(&message),
            Err(Failure::Reported) => {}
            Err(failure) => return Err(failure),
        }
        outcome = Err(Failure::Reported);
    }
    outcome
}

fn check_file(path: &Path, args: &Args) -> Outcome {
    let (bytes, name) = (io::read(path)?, io::name(path));
    let level = if args.pedantic { Level::Pedantic } else { Level::Warning };
    let mut options = CheckOptions { level, xnack: args.xnack, ..CheckOptions::default() };
    let address = |offset: usize| format!("{name}:{offset:#x}");
    if CodeObject::is_one(&bytes) {
        return check_object(&code_object(path, &bytes, args.target)?, args.target, options, address, &name);
    }
    // Machine code has zero bytes, if only in its `s_endpgm`.
    if bytes.contains(&0) && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s")) {
        return report(&code_words(path, &bytes)?, args.target.config(None, None)?, &options, &name, address);
    }
    let text = io::text(&bytes);
    let (config, assembly) = assemble_text(path, &text, args.target)?;
    options.instructions = assembly.lines.iter().map(|line| 4 * line.word).collect();
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    report(&assembly.words, config, &options, &name, |offset| {
        // An instruction that was written as `.long` has only its address.
        let Ok(found) = options.instructions.binary_search(&offset) else { return address(offset) };
        let SourceLine { source, .. } = assembly.lines[found];
        let above = &line_ends[..line_ends.partition_point(|&end| end <= source)];
        let column = text[above.last().map_or(0, |&end| end)..source].chars().count() + 1;
        format!("{name}:{}:{column}", above.len() + 1)
    })
}

/// Checks all that its functions reach, with each kernel in its own wave size.
fn check_object(
    object: &CodeObject,
    target: TargetArgs,
    mut options: CheckOptions,
    address: impl Fn(usize) -> String,
    name: &str,
) -> Outcome {
    options.xnack |= object.requires_xnack();
    let mut configs: Vec<Config> = object.kernels().iter().map(|kernel| kernel.config()).collect();
    configs.sort_by_key(|config| config.wave_size);
    configs.dedup();
    if configs.is_empty() {
        configs.push(target.config(Some(object.target()), None)?);
    }
    let (words, mut outcome) = (object.code(), Ok(()));
    for config in configs {
        options.instructions = object.entries(config.wave_size);
        outcome = outcome.and(report(&words, config, &options, name, |offset| address(object.code_address() + offset)));
    }
    outcome
}

fn report(
    words: &[u32],
    config: Config,
    options: &CheckOptions,
    name: &str,
    place: impl Fn(usize) -> String,
) -> Outcome {
    let findings = check(words, config, options).map_err(|error| {
        Failure::Input(format!("{}: error: {error} (read as {config})", place(error.offset.unwrap_or(0))))
    })?;
    findings.iter().for_each(|finding| io::warn(&finding.render(&place)));
    if findings.len() == MAX_FINDINGS {
        io::warn(&format!("{name}: note: no more than {MAX_FINDINGS} findings are shown"));
    }
    if findings.iter().any(|finding| finding.level == Level::Error) { Err(Failure::Reported) } else { Ok(()) }
}

//! `shc check`

use super::disassemble::{code_object, code_words};
use crate::io::{self, Failure, Outcome};
use crate::listing::{Listing, ListingArgs};
use crate::target::TargetArgs;
use shc_hsa::CodeObject;
use shc_isa::Config;
use shc_isa::hazards::{CheckOptions, Level, MAX_FINDINGS, check};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Assembly, bare machine code or a code object; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    listing: ListingArgs,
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
    let bytes = io::read(path)?;
    let name = io::name(path);
    let level = if args.pedantic {
        Level::Pedantic
    } else {
        Level::Warning
    };
    let mut options = CheckOptions {
        level,
        xnack: args.xnack,
        ..CheckOptions::default()
    };
    let address = |offset: usize| Place {
        position: format!("{name}:{offset:#x}"),
        notes: String::new(),
    };
    if CodeObject::is_one(&bytes) {
        return check_object(
            &code_object(path, &bytes, args.target)?,
            args.target,
            options,
            address,
            &name,
        );
    }
    // Machine code has zero bytes, if only in its `s_endpgm`.
    if bytes.contains(&0)
        && !path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("s"))
    {
        return report(
            &code_words(path, &bytes)?,
            args.target.config(None, None)?,
            &options,
            &name,
            address,
        );
    }
    let listing = Listing::new(path, &bytes, args.target, &args.listing, &[])?;
    let (config, assembly) = listing.assemble()?;
    options.instructions = assembly.lines.iter().map(|line| 4 * line.word).collect();
    options.wgp_mode = shc_hsa::declares_wgp_mode(&assembly);
    report(&assembly.words, config, &options, &name, |offset| {
        // An instruction that was written as `.long` has only its address.
        let Ok(found) = options.instructions.binary_search(&offset) else {
            return address(offset);
        };
        let source = assembly.lines[found].source;
        Place {
            position: listing.expansion.position(source),
            notes: listing.expansion.notes(source),
        }
    })
}

/// Where an instruction is.
struct Place {
    position: String,
    /// Lines that name the macros and the like which it comes from.
    notes: String,
}

/// Checks all that its functions reach, with each kernel in its own wave size.
fn check_object(
    object: &CodeObject,
    target: TargetArgs,
    mut options: CheckOptions,
    address: impl Fn(usize) -> Place,
    name: &str,
) -> Outcome {
    options.xnack |= object.requires_xnack();
    options.wgp_mode = object.kernels().iter().any(|kernel| kernel.wgp_mode());
    let mut configs: Vec<Config> = object
        .kernels()
        .iter()
        .map(|kernel| kernel.config())
        .collect();
    configs.sort_by_key(|config| config.wave_size);
    configs.dedup();
    if configs.is_empty() {
        configs.push(target.config(Some(object.target()), None)?);
    }
    let words = object.code();
    let mut outcome = Ok(());
    for config in configs {
        options.instructions = object.entries(config.wave_size);
        outcome = outcome.and(report(&words, config, &options, name, |offset| {
            address(object.code_address() + offset)
        }));
    }
    outcome
}

fn report(
    words: &[u32],
    config: Config,
    options: &CheckOptions,
    name: &str,
    place: impl Fn(usize) -> Place,
) -> Outcome {
    let findings = check(words, config, options).map_err(|error| {
        Failure::Input(format!(
            "{}: error: {error} (read as {config})",
            place(error.offset.unwrap_or(0)).position
        ))
    })?;
    for finding in &findings {
        io::warn(&(finding.render(|offset| place(offset).position) + &place(finding.at.0).notes));
    }
    if findings.len() == MAX_FINDINGS {
        io::warn(&format!(
            "{name}: note: no more than {MAX_FINDINGS} findings are shown"
        ));
    }
    if findings.iter().any(|finding| finding.level == Level::Error) {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}

//! `shc launch`

use super::assemble::Settings;
use super::disassemble::code_object;
use crate::io::{self, Failure, Outcome};
use crate::listing::{Listing, ListingArgs};
use crate::target::TargetArgs;
use shc_gpu::{Argument, Fault, Launch, Memory, Options};
use shc_hsa::CodeObject;
use shc_support::Diagnostic;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The most bytes of one buffer.
const BUFFER_LIMIT: u64 = 1 << 30;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A code object, or assembly with or without its directives
    #[arg(value_name = "KERNEL")]
    input: PathBuf,
    /// The workgroups along each axis; an axis that is left out has 1
    #[arg(long, value_name = "X,Y,Z", value_parser = triple::<1>)]
    groups: [u32; 3],
    /// The invocations of a workgroup along each axis
    #[arg(long, value_name = "X,Y,Z", value_parser = triple::<1>)]
    group_size: [u32; 3],
    /// LDS for a workgroup, besides what the kernel declares
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = unsigned)]
    lds: u32,
    /// The arguments in order: in:FILE, out:FILE:BYTES, inout:FILE, bytes:FILE, lds:BYTES, or a
    /// number such as u32:N, i8:N, u64:N, f32:X or f64:X
    #[arg(long = "arg", value_name = "KIND:VALUE", num_args = 1..)]
    arguments: Vec<Given>,
    /// The kernel to run [default: the only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The id of the first workgroup, to run a part of a grid
    #[arg(long, value_name = "X,Y,Z", default_value = "0", value_parser = triple::<0>)]
    first_group: [u32; 3],
    #[command(flatten)]
    listing: ListingArgs,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    target: TargetArgs,
    /// Print the executed instructions, and the cycles that the timing model gives the launch
    #[arg(long)]
    stats: bool,
    /// Stop a wave as running away after this many instructions
    #[arg(long, value_name = "N", help_heading = "Simulator", default_value_t = Options::default().step_limit)]
    step_limit: u64,
    /// Switch between a workgroup's waves at random
    #[arg(long, value_name = "SEED", help_heading = "Simulator")]
    interleave: Option<u64>,
    /// Threads for the workgroups; 0 is one for each core
    #[arg(
        long,
        value_name = "N",
        help_heading = "Simulator",
        default_value_t = 1
    )]
    threads: usize,
}

#[derive(Clone)]
enum Given {
    In(PathBuf),
    Out(PathBuf, u32),
    InOut(PathBuf),
    /// A struct.
    Bytes(PathBuf),
    Plain(Argument),
}

/// Decimal, or hexadecimal after `0x`.
fn integer(text: &str, least: i128, most: i128) -> Result<i128, String> {
    let text = text.trim().to_ascii_lowercase();
    let number = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    number
        .ok()
        .filter(|number| (least..=most).contains(number))
        .ok_or(format!("expected a number from {least} to {most}"))
}

pub fn unsigned(text: &str) -> Result<u32, String> {
    Ok(integer(text, 0, u32::MAX.into())? as u32)
}

fn triple<const LEAST: u32>(text: &str) -> Result<[u32; 3], String> {
    let mut numbers = [LEAST; 3];
    for (axis, part) in text.split(',').enumerate() {
        *numbers.get_mut(axis).ok_or("there are only three axes")? =
            integer(part, LEAST.into(), u32::MAX.into())? as u32;
    }
    Ok(numbers)
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const KINDS: &str = "expected in:FILE, out:FILE:BYTES, inout:FILE, bytes:FILE, lds:BYTES, u32:N, u64:N or f32:X";
        let (kind, rest) = text
            .split_once(':')
            .filter(|(_, rest)| !rest.is_empty())
            .ok_or(KINDS)?;
        let value = |bytes: &[u8]| Self::Plain(Argument::Value(bytes.into()));
        let no_float = |_| "expected a float".to_owned();
        Ok(match kind.to_ascii_lowercase().as_str() {
            "in" => Self::In(rest.into()),
            "inout" => Self::InOut(rest.into()),
            "bytes" => Self::Bytes(rest.into()),
            "out" => {
                let (path, bytes) = rest
                    .rsplit_once(':')
                    .filter(|it| !it.0.is_empty())
                    .ok_or("expected out:FILE:BYTES")?;
                Self::Out(path.into(), integer(bytes, 0, BUFFER_LIMIT.into())? as u32)
            }
            "lds" => Self::Plain(Argument::Lds(unsigned(rest)?)),
            "f32" => value(&rest.parse::<f32>().map_err(no_float)?.to_le_bytes()),
            "f64" => value(&rest.parse::<f64>().map_err(no_float)?.to_le_bytes()),
            kind @ ("u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64") => {
                let bits = unsigned(&kind[1..])?;
                let least = if kind.starts_with('i') {
                    -1 << (bits - 1)
                } else {
                    0
                };
                value(
                    &integer(rest, least, least + (1 << bits) - 1)?.to_le_bytes()
                        [..bits as usize / 8],
                )
            }
            _ => return Err(KINDS.into()),
        })
    }
}

impl Given {
    fn output(&self) -> Option<&Path> {
        if let Self::Out(path, _) | Self::InOut(path) = self {
            Some(path)
        } else {
            None
        }
    }

    fn place(&self, memory: &mut Memory) -> Outcome<Argument> {
        let (path, address, bytes) = match self {
            Self::Plain(argument) => return Ok(argument.clone()),
            Self::Bytes(path) => return Ok(Argument::Value(io::read(path)?)),
            Self::Out(path, bytes) => (path, memory.allocate(*bytes), *bytes),
            Self::In(path) | Self::InOut(path) => {
                let contents = io::read_up_to(path, BUFFER_LIMIT)?;
                (path, memory.upload(&contents), contents.len() as u32)
            }
        };
        Ok(Argument::Buffer {
            address: address.map_err(|fault| Failure::of_file(path, fault))?,
            bytes,
        })
    }
}

pub fn run(args: Args) -> Outcome {
    let path = &args.input;
    let outputs: Vec<&Path> = args.arguments.iter().filter_map(Given::output).collect();
    outputs
        .iter()
        .try_for_each(|output| io::require_apart(path, output))?;
    io::require_writable(&outputs)?;

    let bytes = io::read(path)?;
    let mut source = None;
    let object = if CodeObject::is_one(&bytes) {
        args.settings.refuse_for("a code object")?;
        code_object(path, &bytes, args.target)?
    } else {
        let listing = Listing::new(path, &bytes, args.target, &args.listing, &outputs)?;
        let (assembly, linked) = listing.link(&args.settings.fields)?;
        source = Some((listing.expansion, assembly.lines));
        code_object(path, &linked, TargetArgs::default())?
    };
    let kernel = object.kernel(args.kernel.as_deref()).map_err(|error| {
        let hint = if args.kernel.is_none() && object.kernels().len() > 1 {
            "; `--kernel NAME` does that"
        } else {
            ""
        };
        Failure::of_file(path, format!("{error}{hint}"))
    })?;
    if args
        .target
        .wave
        .is_some_and(|wave| wave != kernel.config().wave_size)
    {
        return Err(Failure::of_file(
            path,
            format!(
                "the kernel is for waves of {} lanes",
                kernel.config().wave_size
            ),
        ));
    }

    let mut memory = Memory::new();
    let mut launch = Launch::new(args.groups, args.group_size);
    launch.first_group = args.first_group;
    launch.lds_bytes = args.lds;
    launch.arguments = args
        .arguments
        .iter()
        .map(|given| given.place(&mut memory))
        .collect::<Outcome<_>>()?;
    let mut options = Options::default();
    options.step_limit = args.step_limit;
    options.interleave = args.interleave;
    options.threads = args.threads;
    options.timing = args.stats;
    let explain = |fault: Fault| {
        let Some((expansion, lines)) = &source else {
            return Failure::of_file(path, fault);
        };
        let word = fault
            .site
            .as_ref()
            .and_then(|site| (site.offset as usize).checked_sub(object.code_address()));
        let line = word.and_then(|offset| lines.iter().find(|line| 4 * line.word == offset));
        let mut diagnostic = Diagnostic::new(fault.to_string());
        diagnostic.offset = line.map(|line| line.source);
        Failure::Input(expansion.render(&diagnostic))
    };
    let report =
        shc_gpu::launch(&object, kernel, &mut memory, &launch, &options).map_err(explain)?;

    let mut results = Vec::new();
    for (given, argument) in args.arguments.iter().zip(&launch.arguments) {
        if let (Some(path), &Argument::Buffer { address, bytes }) = (given.output(), argument) {
            results.push((path, memory.read(address, bytes as usize).map_err(explain)?));
        }
    }
    io::write_together(&results)?;
    match report.cycles {
        Some(cycles) => io::print(format!(
            "{} instructions, {cycles} cycles in the model\n",
            report.executed
        )),
        None => Ok(()),
    }
}

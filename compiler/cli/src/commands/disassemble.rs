//! `shc disasm`

use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_isa::Listing;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Bare machine code; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Show each instruction's address and words in a comment
    #[arg(long)]
    encodings: bool,
    /// Where to write the listing
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: Args) -> Outcome {
    let mut listing = Listing::new(args.target.config(None, None)?);
    listing.encodings = args.encodings;
    let words = code_words(&args.input, &io::read(&args.input)?)?;
    io::write(&args.output, listing.print(&words).as_bytes())
}

/// The words of a file of bare machine code.
pub fn code_words(path: &Path, bytes: &[u8]) -> Outcome<Vec<u32>> {
    let cause = match bytes.as_chunks() {
        _ if bytes.is_empty() => "the file is empty".into(),
        _ if bytes.starts_with(b"\x7fELF") => {
            "code objects are not supported; `llvm-objcopy -O binary -j .text` extracts their code".into()
        }
        (words, []) => return Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => format!("machine code is a whole number of dwords, and this is {} bytes", bytes.len()),
    };
    Err(Failure::of_file(path, cause))
}

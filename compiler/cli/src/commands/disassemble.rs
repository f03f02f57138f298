//! `shc disasm`

use super::assemble::require_apart;
use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_isa::Listing;
use std::path::{Path, PathBuf};

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Bare machine code; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Show each instruction's address and words in a comment
    #[arg(long)]
    encodings: bool,
    /// Show as `.long` an instruction whose text would lose bits that the hardware ignores
    #[arg(long)]
    exact: bool,
    /// Where to write the listing
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: Args) -> Outcome {
    require_apart(&args.input, &args.output)?;
    let config = args.target.config(None, None)?;
    let mut listing = Listing::new(config);
    (listing.encodings, listing.drop_ignored_bits) = (args.encodings, !args.exact);
    let words = code_words(&args.input, &io::read(&args.input)?)?;
    let text = listing.print(&words);
    io::write(&args.output, text.as_bytes())?;
    let unread = text.lines().filter(|line| line.starts_with("\t.long") && !line.contains(';')).count();
    if unread > 0 {
        let (name, target) = (io::name(&args.input), config.target);
        io::warn(&format!("{name}: warning: {unread} word(s) are data, or code for another target than {target}"));
    }
    Ok(())
}

/// The words of a file of bare machine code.
pub fn code_words(path: &Path, bytes: &[u8]) -> Outcome<Vec<u32>> {
    let cause = match bytes.as_chunks() {
        _ if bytes.is_empty() => "the file is empty".into(),
        _ if bytes.starts_with(b"\x7fELF") => {
            "code objects are not supported; `llvm-objcopy -O binary -j .text` extracts their code".into()
        }
        _ if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) => "this is SPIR-V, not machine code".into(),
        _ if bytes.contains(&b'\n')
            && bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) =>
        {
            "this is text, not machine code".into()
        }
        (words, []) => return Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => format!("machine code is a whole number of dwords, and this is {} bytes", bytes.len()),
    };
    Err(Failure::of_file(path, cause))
}

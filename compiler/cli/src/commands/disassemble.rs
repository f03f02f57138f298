//! `shc disasm`

use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_hsa::CodeObject;
use shc_isa::Listing;
use std::path::{Path, PathBuf};

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Bare machine code or a code object; `-` is standard input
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
    io::require_apart(&args.input, &args.output)?;
    let config = args.target.config(None, None)?;
    let mut listing = Listing::new(config);
    listing.encodings = args.encodings;
    listing.drop_ignored_bits = !args.exact;
    let bytes = io::read(&args.input)?;
    if CodeObject::is_one(&bytes) {
        let object = code_object(&args.input, &bytes, args.target)?;
        listing.config = args.target.config(Some(object.target()), None)?;
        return io::write(&args.output, object.listing(&listing).as_bytes());
    }
    let text = listing.print(&code_words(&args.input, &bytes)?);
    io::write(&args.output, text.as_bytes())?;
    let unread = text
        .lines()
        .filter(|line| line.starts_with("\t.long") && !line.contains(';'))
        .count();
    if unread > 0 {
        let name = io::name(&args.input);
        let target = config.target;
        io::warn(&format!(
            "{name}: warning: {unread} word(s) are data, or code for another target than {target}"
        ));
    }
    Ok(())
}

/// Reads a code object, and refuses one that is not for the target that the options name.
pub fn code_object(path: &Path, bytes: &[u8], options: TargetArgs) -> Outcome<CodeObject> {
    let object = CodeObject::read(bytes).map_err(|error| Failure::of_file(path, error))?;
    let sizes = || {
        object
            .kernels()
            .iter()
            .map(|kernel| kernel.config().wave_size)
    };
    let cause = match (options.target, options.wave.zip(sizes().next())) {
        (Some(asked), _) if asked != object.target() => {
            format!("{}, not for {asked}", object.target())
        }
        (_, Some((asked, own))) if sizes().all(|size| size != asked) => {
            format!("waves of {own} lanes, not of {asked}")
        }
        _ => return Ok(object),
    };
    Err(Failure::of_file(
        path,
        format!("the code object is for {cause}"),
    ))
}

/// The words of a file of bare machine code.
pub fn code_words(path: &Path, bytes: &[u8]) -> Outcome<Vec<u32>> {
    let cause = match bytes.as_chunks() {
        _ if bytes.is_empty() => "the file is empty".into(),
        _ if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) => {
            "this is SPIR-V, not machine code".into()
        }
        _ if bytes.contains(&b'\n')
            && bytes
                .iter()
                .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) =>
        {
            "this is text, not machine code".into()
        }
        (words, []) => return Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => format!(
            "machine code is a whole number of dwords, and this is {} bytes",
            bytes.len()
        ),
    };
    Err(Failure::of_file(path, cause))
}

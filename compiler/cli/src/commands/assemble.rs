//! `shc as`

use crate::io::{self, Failure, Outcome};
use crate::listing::{Listing, ListingArgs};
use crate::target::TargetArgs;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The listing; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to write the code; `-` is standard output
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// What to write [default: hsaco if the listing has a kernel descriptor, else code]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    #[command(flatten)]
    listing: ListingArgs,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// The bytes of the text section
    Code,
    /// An HSA code object
    Hsaco,
}

/// The launch state of a listing that has no kernel descriptor.
#[derive(clap::Args)]
#[group(skip)]
pub struct Settings {
    /// For a listing without a kernel descriptor: an .amdhsa_ directive, such as
    /// user_sgpr_dispatch_ptr=1
    #[arg(long = "set", value_name = "FIELD=N", value_parser = setting)]
    pub fields: Vec<(String, u32)>,
}

fn setting(text: &str) -> Result<(String, u32), String> {
    let (name, value) = text.split_once('=').ok_or("expected FIELD=N")?;
    let name = name.trim().to_ascii_lowercase().replace('-', "_");
    Ok((
        name.trim_start_matches('.')
            .trim_start_matches("amdhsa_")
            .into(),
        super::launch::unsigned(value)?,
    ))
}

impl Settings {
    pub fn refuse_for(&self, what: &str) -> Outcome {
        if self.fields.is_empty() {
            Ok(())
        } else {
            Err(Failure::Usage(format!("`--set` is not for {what}")))
        }
    }
}

pub fn run(args: Args) -> Outcome {
    io::require_apart(&args.input, &args.output)?;
    let listing = Listing::new(
        &args.input,
        &io::read(&args.input)?,
        args.target,
        &args.listing,
        &[&args.output],
    )?;
    let (_, assembly) = listing.assemble()?;
    if args
        .emit
        .map_or(shc_hsa::declares_kernels(&assembly), |emit| {
            emit == Emit::Hsaco
        })
    {
        return io::write(&args.output, &listing.link(&args.settings.fields)?.1);
    }
    args.settings
        .refuse_for("bare code; `--emit hsaco` takes it")?;
    if let Some(&first) = assembly.relocations.first() {
        let place = listing.expansion.position(first);
        let count = assembly.relocations.len();
        io::warn(&format!(
            "{place}: warning: {count} relocation(s) from here on are left as 0, so the code cannot run unlinked"
        ));
    }
    io::write(
        &args.output,
        &assembly
            .words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<u8>>(),
    )
}

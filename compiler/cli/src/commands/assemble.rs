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
    /// What to write [default: hsaco if the listing has a kernel descriptor, else code]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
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
    /// For a listing without a kernel descriptor: an .amdhsa_ directive, such as user_sgpr_dispatch_ptr=1
    #[arg(long = "set", value_name = "FIELD=N", value_parser = setting)]
    fields: Vec<(String, u32)>,
}

fn setting(text: &str) -> Result<(String, u32), String> {
    let (name, value) = text.split_once('=').ok_or("expected FIELD=N")?;
    let name = name.trim().to_ascii_lowercase().replace('-', "_");
    Ok((name.trim_start_matches('.').trim_start_matches("amdhsa_").into(), super::launch::unsigned(value)?))
}

impl Settings {
    pub fn refuse_for(&self, what: &str) -> Outcome {
        if self.fields.is_empty() { Ok(()) } else { Err(Failure::Usage(format!("`--set` is not for {what}"))) }
    }
}

pub fn run(args: Args) -> Outcome {
    io::require_apart(&args.input, &args.output)?;
    let bytes = io::read(&args.input)?;
    let text = io::text(&bytes);
    let (_, assembly) = assemble_text(&args.input, &text, args.target)?;
    if args.emit.map_or(shc_hsa::declares_kernels(&assembly), |emit| emit == Emit::Hsaco) {
        return io::write(&args.output, &link(&args.input, &text, args.target, &args.settings)?.1);
    }
    args.settings.refuse_for("bare code; `--emit hsaco` takes it")?;
    if let Some(&first) = assembly.relocations.first() {
        let (line, column, _) = Diagnostic::at(first, "").locate(&text).unwrap_or_default();
        let (name, count) = (io::name(&args.input), assembly.relocations.len());
        io::warn(&format!(
            "{name}:{line}:{column}: warning: {count} relocation(s) from here on are left as 0, so the code cannot run unlinked"
        ));
    }
    io::write(&args.output, &assembly.words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
}

/// Makes a code object of a listing.
pub fn link(path: &Path, text: &str, options: TargetArgs, settings: &Settings) -> Outcome<(Assembly, Vec<u8>)> {
    let refuse = |error: Diagnostic| Failure::Input(error.render(&io::name(path), text));
    if let Some((own, asked)) = shc_isa::declared_config(text).0.zip(options.target).filter(|(own, asked)| own != asked)
    {
        return Err(Failure::of_file(path, format!("the listing is for {own}, not for {asked}")));
    }
    shc_isa::require_known_target(text).map_err(refuse)?;
    let (config, assembly) = assemble_with(path, text, options, shc_isa::assemble_linked)?;
    let object = shc_hsa::from_assembly(text, &assembly, config, &settings.fields).map_err(refuse)?;
    Ok((assembly, object))
}

/// Assembles a listing for the target that the options name, or else the listing itself.
pub fn assemble_text(path: &Path, text: &str, options: TargetArgs) -> Outcome<(Config, Assembly)> {
    assemble_with(path, text, options, shc_isa::assemble_padding_branches)
}

fn assemble_with(
    path: &Path,
    text: &str,
    options: TargetArgs,
    assemble: fn(&str, Config) -> Result<Assembly, Diagnostic>,
) -> Outcome<(Config, Assembly)> {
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
    match assemble(text, config).map_err(explain)? {
        assembly if assembly.words.is_empty() => Err(Failure::of_file(path, "there are no instructions")),
        assembly => Ok((config, assembly)),
    }
}

//! Reads an assembly listing, with the files that it includes, for `as`, `check` and `launch`.

use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc_isa::{Assembly, Config, Expansion, SourceFile, Target};
use shc_support::Diagnostic;
use std::path::{Path, PathBuf};

/// What a listing may need from outside.
#[derive(clap::Args)]
#[group(skip)]
pub struct ListingArgs {
    /// A folder in which `.include` looks for files
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Defines a symbol above the first line of a listing
    #[arg(long, value_name = "NAME=N", value_parser = symbol)]
    defsym: Vec<(String, i64)>,
}

fn symbol(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    if !name.chars().all(is_in_name) || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err("expected the name of a symbol before the `=`".into());
    }
    let number = value
        .parse()
        .or_else(|_| crate::commands::launch::unsigned(value).map(i64::from))?;
    Ok((name.into(), number))
}

impl ListingArgs {
    /// As `llvm-mc`, it tries the working folder and then each `-I`. Last comes the including
    /// file's.
    fn find(&self, name: &str, includer: &str, outputs: &[&Path]) -> Result<SourceFile, String> {
        let folders = [Path::new("")]
            .into_iter()
            .chain(self.include.iter().map(PathBuf::as_path));
        let mut places = folders
            .chain(Path::new(includer).parent())
            .map(|folder| folder.join(name));
        let path = places.find(|path| path.is_file() && path != "-");
        let path = path.ok_or_else(|| {
            format!("there is no file `{name:.200}`; `-I DIR` adds a folder to look in")
        })?;
        let cause = |failure| match failure {
            Failure::Input(message) | Failure::Usage(message) => {
                message.replacen(": error:", ":", 1)
            }
            Failure::Reported => String::new(),
        };
        outputs
            .iter()
            .try_for_each(|output| io::require_apart(&path, output))
            .map_err(cause)?;
        io::read(&path)
            .and_then(|bytes| source_file(&path, &bytes))
            .map_err(cause)
    }
}

fn source_file(path: &Path, bytes: &[u8]) -> Outcome<SourceFile> {
    match io::text(bytes) {
        text if text.contains('\0') => {
            Err(Failure::of_file(path, "this is not assembly text in UTF-8"))
        }
        text => Ok(SourceFile {
            name: io::name(path),
            text: text.into(),
        }),
    }
}

/// A listing whose macros have been expanded, and the target that it is to be assembled for.
pub struct Listing {
    pub expansion: Expansion,
    options: TargetArgs,
}

impl Listing {
    /// None of `outputs` may be a file that it includes.
    pub fn new(
        path: &Path,
        bytes: &[u8],
        options: TargetArgs,
        args: &ListingArgs,
        outputs: &[&Path],
    ) -> Outcome<Self> {
        let file = source_file(path, bytes)?;
        let expand = |target: Target| {
            let mut find = |name: &str, includer: &str| args.find(name, includer, outputs);
            shc_isa::expand(file.clone(), target, &args.defsym, &mut find).map_err(Failure::Input)
        };
        let target_of = |text: &str| {
            options
                .target
                .or_else(|| shc_isa::declared_config(text).0)
                .unwrap_or_default()
        };
        // A condition may ask for the target, which in turn may be declared in an included file.
        let guess = target_of(&file.text);
        let first = expand(guess)?;
        let target = target_of(first.text());
        let expansion = if target == guess {
            first
        } else {
            expand(target)?
        };
        expansion
            .warnings()
            .iter()
            .for_each(|warning| io::warn(warning));
        Ok(Self { expansion, options })
    }

    /// Assembles it for the target that the options name, or else the listing itself.
    pub fn assemble(&self) -> Outcome<(Config, Assembly)> {
        self.assemble_with(shc_isa::assemble_padding_branches)
    }

    /// Makes a code object of it. `settings` are those of [`shc_hsa::from_assembly`].
    pub fn link(&self, settings: &[(String, u32)]) -> Outcome<(Assembly, Vec<u8>)> {
        let text = self.expansion.text();
        if let (Some(own), Some(asked)) = (shc_isa::declared_config(text).0, self.options.target)
            && own != asked
        {
            return Err(self.refuse(Diagnostic::new(format!(
                "the listing is for {own}, not for {asked}"
            ))));
        }
        shc_isa::require_known_target(text).map_err(|fault| self.refuse(fault))?;
        let (config, assembly) = self.assemble_with(shc_isa::assemble_linked)?;
        let object = shc_hsa::from_assembly(text, &assembly, config, settings)
            .map_err(|fault| self.refuse(fault))?;
        Ok((assembly, object))
    }

    fn refuse(&self, fault: Diagnostic) -> Failure {
        Failure::Input(self.expansion.render(&fault))
    }

    fn assemble_with(
        &self,
        assemble: fn(&str, Config) -> Result<Assembly, Diagnostic>,
    ) -> Outcome<(Config, Assembly)> {
        let text = self.expansion.text();
        let options = self.options;
        if options.target.is_none() {
            shc_isa::require_known_target(text).map_err(|fault| self.refuse(fault))?;
        }
        let (target, wave_size) = shc_isa::declared_config(text);
        let config = options.config(target, wave_size)?;
        let explain = |error: Diagnostic| {
            let assumed = match (options.target.or(target), options.wave.or(wave_size)) {
                (None, _) => format!(
                    "\nnote: {} is assumed; --target names another",
                    config.target
                ),
                (_, None) if error.message.contains("lane mask") && config.info().wave32 => {
                    "\nnote: wave64 is assumed; --wave 32 changes that".into()
                }
                _ => String::new(),
            };
            Failure::Input(self.expansion.render(&error) + &assumed)
        };
        match assemble(text, config).map_err(explain)? {
            assembly if assembly.words.is_empty() => {
                Err(self.refuse(Diagnostic::new("there are no instructions")))
            }
            assembly => Ok((config, assembly)),
        }
    }
}

//! The options of the compiler that several commands have.

use crate::io::{self, Outcome};
use crate::{convention, state};
use clap::builder::PossibleValuesParser;
use shc::{Options, ShaderStage, Specialization};
use std::path::{Path, PathBuf};

/// How to read a module, here, in `shc explain` and in `shc reduce`.
#[derive(clap::Args)]
#[group(skip)]
pub struct SpirvArgs {
    /// The entry point [default: the only one, else main]
    #[arg(long, value_name = "NAME", help_heading = "SPIR-V")]
    pub entry: Option<String>,
    /// Its stage, in a module that has several, such as vertex, tesc or fragment
    #[arg(long, value_name = "STAGE", help_heading = "SPIR-V")]
    pub stage: Option<ShaderStage>,
    /// Set a specialization constant
    #[arg(long, value_name = "ID=VALUE", help_heading = "SPIR-V")]
    pub spec: Vec<Specialization>,
    /// Keep every access inside its variable or buffer
    #[arg(long, help_heading = "SPIR-V")]
    pub robust_buffer_access: bool,
    /// All bindings of the descriptor sets, such as 0:0[8],0:1 [default: those that the shader
    /// declares]
    #[arg(long, value_name = "SET:BINDING[LENGTH],...", value_delimiter = ',', value_parser = parse_binding)]
    pub layout: Option<Vec<shc::Binding>>,
    /// A graphics pipeline's state, as JSON: attributes, attachments and samples [default: what the
    /// shaders imply]
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
}

fn parse_binding(text: &str) -> Result<shc::Binding, String> {
    let parse = || {
        let (place, length) = match text.trim().strip_suffix(']') {
            Some(array) => array.split_once('[')?,
            None => (text, "1"),
        };
        let (set, binding) = place.split_once(':')?;
        let number = |digits: &str| digits.trim().parse().ok();
        Some(shc::Binding {
            set: number(set)?,
            binding: number(binding)?,
            count: number(length)?,
        })
    };
    let binding =
        parse().ok_or("a binding is SET:BINDING or SET:BINDING[LENGTH], such as `0:1[8]`")?;
    if binding.count > shc_nir::MAX_DESCRIPTORS {
        return Err(format!(
            "a binding has at most {} descriptors",
            shc_nir::MAX_DESCRIPTORS
        ));
    }
    Ok(binding)
}

impl SpirvArgs {
    /// Refuses an output that is one of the files which these options name.
    pub fn require_apart(&self, tuning: &Tuning, output: &Path) -> Outcome {
        let mut settings = self.state.iter().chain(&tuning.abi);
        settings.try_for_each(|file| io::require_apart(file, output))
    }

    pub fn options(&self, tuning: &Tuning) -> Outcome<Options> {
        let mut options = tuning.options()?;
        options.entry = self.entry.clone();
        options.stage = self.stage;
        if let Some(path) = &self.state {
            options.state = state::read(path)?;
        }
        options.specialization = self.spec.clone();
        options.robust_buffer_access = self.robust_buffer_access;
        options.layout.clone_from(&self.layout);
        Ok(options)
    }
}

/// The options of the compiler that `shc run` has too.
#[derive(clap::Args)]
#[group(skip)]
pub struct Tuning {
    /// A driver's own convention, as JSON: where descriptors and arguments lie, and the modes
    #[arg(long, value_name = "FILE", help_heading = "Compiler")]
    pub abi: Option<PathBuf>,
    /// Use at most this many VGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_vgprs: Option<u32>,
    /// Use at most this many SGPRs, and spill the rest
    #[arg(long, value_name = "N", help_heading = "Compiler")]
    pub max_sgprs: Option<u32>,
    /// Leave out the optimiser
    #[arg(long, help_heading = "Compiler")]
    pub no_optimize: bool,
    /// Leave out these optional passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names(|pass| pass.is_optional), help_heading = "Compiler")]
    pub skip: Vec<String>,
    /// Treat branches over more dwords than this as far ones, to test them
    #[arg(long, value_name = "DWORDS", help_heading = "Compiler")]
    pub branch_range: Option<u32>,
}

impl Tuning {
    pub fn options(&self) -> Outcome<Options> {
        let mut options = Options::default();
        if let Some(path) = &self.abi {
            options.convention = convention::read(path)?;
        }
        options.max_vgprs = self.max_vgprs;
        options.max_sgprs = self.max_sgprs;
        options.skip = self.skip.clone();
        options.optimize = !self.no_optimize;
        options.branch_range = self.branch_range;
        Ok(options)
    }
}

pub fn pass_names(wanted: fn(&&shc::PassInfo) -> bool) -> PossibleValuesParser {
    PossibleValuesParser::new(shc::all_passes().filter(wanted).map(|pass| pass.name))
}

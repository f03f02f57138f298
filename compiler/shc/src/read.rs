//! From each kind of input to an IR, and the pass that the input has come to.

use crate::pass::{Analyses, Pass};
use crate::{Assumption, Compiler, Config, Diagnostic, Input, Options, Shader, ShaderStage};
use shc_abi::Linkage;
use shc_isa::Features;

/// Reads and validates every shader in a text, which may be a whole pasted log. There is at least
/// one. The two shaders that RADV has lowered for a merged stage come as one.
pub fn parse_nir(text: &str) -> Result<Vec<Shader>, Diagnostic> {
    with_halves_joined(shc_nir::parse(text)?)
}

pub(crate) fn with_halves_joined(shaders: Vec<Shader>) -> Result<Vec<Shader>, Diagnostic> {
    let mut joined = Vec::with_capacity(shaders.len());
    for shader in shaders {
        match joined.pop_if(|first| shc_nir_passes::are_halves(first, &shader)) {
            Some(first) => joined.push(shc_nir_passes::join_halves(first, shader)?),
            None => joined.push(shader),
        }
    }
    Ok(joined)
}

/// A text can name a mode that the options were not checked for.
fn check_mode(linkage: Linkage, options: &Options) -> Result<(), Diagnostic> {
    shc_abi::check_mode(options.config, linkage.mode()).map_err(Diagnostic::new)
}

/// Refuses a stage that was not asked for, or that cannot run as the options have it.
fn check_stage(shader: &Shader, options: &Options) -> Result<(), Diagnostic> {
    let stage = shader.info.shader_stage;
    let target = options.config.target;
    let cause = match options.stage {
        Some(asked) if asked != stage => format!("this is a {stage} shader, not a {asked} shader"),
        _ if stage == ShaderStage::Compute => return Ok(()),
        _ if !target.info().has(Features::GRAPHICS) => {
            format!("{target} cannot run a {stage} shader: it has no graphics stages")
        }
        _ if options.hsa => {
            format!("HSA launches only compute shaders, and this is a {stage} shader")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::at(shader.info.source as usize, cause))
}

impl Compiler {
    /// Gives the last pass that is done.
    pub(crate) fn read(&mut self, input: Input, options: &Options) -> Result<Pass, Diagnostic> {
        Config::new(options.config.target, options.config.wave_size)?;
        options
            .check()
            .map_err(|cause| Diagnostic::new(format!("the convention is inconsistent: {cause}")))?;
        options.state.check().map_err(|cause| {
            Diagnostic::new(format!("the pipeline's state is inconsistent: {cause}"))
        })?;
        let convention = &options.convention;
        self.analysed = Analyses::empty();
        self.middle.restart();
        match input {
            Input::MachineText(text) => {
                let done = self.read_machine(text, options.config)?;
                let lacking = convention.linkage() - self.program.linkage;
                if !lacking.is_empty() {
                    return Err(Diagnostic::new(format!(
                        "the convention asks for `{lacking}`, which this machine IR was not made for"
                    )));
                }
                check_mode(self.program.linkage, options)?;
                let program = &self.program;
                convention
                    .check_lowered(
                        &program.args,
                        &program.bindings,
                        &program.kinds,
                        program.linkage,
                    )
                    .map_err(Diagnostic::new)?;
                if convention.keeps_scratch_of(&self.program.args) {
                    self.program.linkage -= Linkage::OPTIONAL_SCRATCH;
                }
                return Ok(done);
            }
            Input::Nir(shader) => self.shader.copy_from(shader),
            Input::NirText(text) => {
                let mut shaders = with_halves_joined(self.parser.parse(text)?)?;
                if let Some(second) = shaders.get(1) {
                    return Err(Diagnostic::at(
                        second.info.source as usize,
                        "this is a second shader, where one is expected",
                    ));
                }
                self.shader = shaders.swap_remove(0);
            }
            Input::Spirv(module) => {
                let reading = shc_spirv::Options {
                    entry: options.entry.as_deref(),
                    stage: options.stage,
                    specialization: &options.specialization,
                    wave_size: options.config.wave_size,
                    robust_buffer_access: options.is_robust(),
                    simplify: options.optimize,
                    matrix_layout: shc_nir_passes::matrix_layout(options.config.target),
                    instance_layout: crate::has_ray_queries(options.config.target)
                        .then_some(convention.instances),
                };
                self.reader.read_into(module, &reading, &mut self.shader)?;
            }
        }
        if matches!(input, Input::Spirv(_)) {
            self.assumptions.clear();
            // The reader has built the wave size in, which this tells whoever compiles a dump of
            // it.
            self.shader.info.after_pass = Some(Pass::Read.name().into());
        } else {
            self.assumptions = Assumption::about_nir(&self.shader, options)?;
        }
        check_stage(&self.shader, options)?;
        // Every dump from here on holds what is true of this configuration alone.
        (self.shader.info.target, self.shader.info.wave_size) = (
            Some(options.config.info().name.into()),
            Some(options.config.wave_size),
        );
        self.shader.info.linkage |= convention.linkage();
        let args = self.shader.info.args.as_deref().unwrap_or_default();
        if convention.keeps_scratch_of(args) {
            self.shader.info.linkage -= Linkage::OPTIONAL_SCRATCH;
        }
        check_mode(self.shader.info.linkage, options)?;
        let done = self
            .shader
            .info
            .after_pass
            .as_deref()
            .map_or(Ok(Pass::Read), Pass::named)?;
        if done < Pass::Legalize {
            return Ok(done);
        }
        // A dump that an edit has taken back before lowering is lowered again, and so is one that
        // is to move from Vulkan's convention to HSA's.
        let is_lowered = shc_nir_passes::check_lowered(&self.shader, options.config).is_ok()
            && (self.shader.info.kernargs.is_some() || !options.hsa);
        if !is_lowered {
            return Ok(Pass::Optimize);
        }
        let info = &self.shader.info;
        convention
            .check_lowered(args, &info.bindings, &info.kinds, info.linkage)
            .map_err(|cause| Diagnostic::at(info.source as usize, cause))?;
        Ok(done.min(Pass::Lower))
    }

    fn read_machine(&mut self, text: &str, config: Config) -> Result<Pass, Diagnostic> {
        if let Some(done) = self.read_listing(text, config)? {
            return Ok(done);
        }
        let places = shc_machine::parse(text, Some(config), &mut self.program)?;

        let done = Pass::named(self.program.phase.name())?;

        self.adopt_machine(done).map_err(|broken| {
            Diagnostic::at(
                broken
                    .inst
                    .map_or(places.blocks[broken.block], |inst| places.insts[inst]),
                broken.rule,
            )
        })?;
        self.assumptions = Assumption::about_program(&self.program)?;
        Ok(done)
    }
}

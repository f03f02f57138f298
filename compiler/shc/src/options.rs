//! What goes into a compile.

use crate::{Binding, Config, Convention, GraphicsState, Robustness};
use crate::{Shader, ShaderStage, Specialization};

/// A shader, in one of the forms that shc reads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// Text that holds one shader. [`parse_nir`](crate::parse_nir) reads one that holds several.
    NirText(&'a str),
    /// A shader that [`parse_nir`](crate::parse_nir) gave, or a valid one from the
    /// [builder](crate::nir).
    Nir(&'a Shader),
    /// A module, in either byte order.
    Spirv(&'a [u8]),
    /// Machine IR as a dump shows it, from any stage.
    /// [`machine_text_config`](crate::machine_text_config) tells what it is for.
    MachineText(&'a str),
}

/// How to compile. Start from [`Options::new`], and set the fields that differ.
#[derive(Clone, Debug, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The chip and the wave size.
    pub config: Config,
    /// The bindings of the pipeline's descriptor sets, if the compiler is to lay them out. Without
    /// them or those of a `convention`, the shader's own bindings are the layout.
    pub layout: Option<Vec<Binding>>,
    /// Where the driver puts descriptors and arguments, and how it runs the shader.
    pub convention: Convention,
    /// What a vertex or a fragment shader must know of its pipeline.
    pub state: GraphicsState,
    /// A limit on VGPRs, below those of the chip and the workgroup's size. What does not fit is
    /// spilled.
    pub max_vgprs: Option<u32>,
    /// The same for SGPRs.
    pub max_sgprs: Option<u32>,
    /// Whether the optimiser runs on NIR.
    pub optimize: bool,
    /// The optional [passes](crate::PASSES) to leave out.
    pub skip: Vec<String>,
    /// Checks the IR after every pass, the allocation, and the final code's waits and hazards.
    pub validate: bool,
    /// Compiles for an HSA launch: buffers and push constants are kernel arguments, as
    /// [`Kernargs`](crate::Kernargs) lays them out.
    pub hsa: bool,
    /// With `hsa`, the first arguments arrive in SGPRs. Only gfx942 can do that.
    pub kernarg_preload: bool,
    /// Compiles even if that takes an [`Assumption`](crate::Assumption), for a listing or
    /// statistics. Such code must not be launched.
    pub allow_assumptions: bool,

    /// SPIR-V's entry point. Without a name it is the only one, or else `main`. Compute entry
    /// points come first, unless `stage` says otherwise.
    pub entry: Option<String>,
    /// The stage of that entry point, for a module that has several.
    pub stage: Option<ShaderStage>,
    /// Values for SPIR-V's specialization constants. Where an id comes twice, the later one counts.
    pub specialization: Vec<Specialization>,
    /// Keeps every access of a SPIR-V shader inside its variable or buffer, as the convention's
    /// [`Robustness::BufferAccess`] does.
    pub robust_buffer_access: bool,

    /// For tests: the farthest that one branch may jump, in dwords.
    pub branch_range: Option<u32>,
    /// For tests: the allocator packs all registers afresh for every tuple.
    #[doc(hidden)]
    pub always_compact: bool,
}

impl Options {
    /// Optimises for this configuration, with no limits and no checks.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            layout: None,
            convention: Convention::new(),
            state: GraphicsState::new(),
            max_vgprs: None,
            max_sgprs: None,
            optimize: true,
            skip: Vec::new(),
            validate: false,
            hsa: false,
            kernarg_preload: false,
            allow_assumptions: false,
            entry: None,
            stage: None,
            specialization: Vec::new(),
            robust_buffer_access: false,
            branch_range: None,
            always_compact: false,
        }
    }
}

impl Options {
    #[doc(hidden)]
    pub fn is_robust(&self) -> bool {
        self.robust_buffer_access || self.convention.robustness > Robustness::None
    }

    /// Refuses options that contradict each other or the chip.
    pub(crate) fn check(&self) -> Result<(), String> {
        let convention = &self.convention;
        convention.check(self.config)?;
        if self.layout.is_some() && convention.bindings.is_some() {
            return Err("a layout and the convention both give the bindings; leave one out".into());
        }
        let mut for_hsa = Convention::new();
        for_hsa.mode = convention.mode;
        for_hsa.robustness = convention.robustness;
        for_hsa.null_descriptors = convention.null_descriptors;
        for_hsa.instances = convention.instances;
        if self.hsa && *convention != for_hsa {
            return Err("HSA has its own layout and arguments, so a convention can give only the mode and the robustness".into());
        }
        Ok(())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

//! What comes out of a compile.

use crate::{Arg, Assumption, Binding, BindingKind, Config, Diagnostic, Error, Kernargs, Options};
use crate::{DescriptorKind, Interface, RegisterWrite, Relocation, ShaderStage};
use shc_abi::{GraphicsShader, ShaderRegisters};

/// Machine code, and all that a driver must know to launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binary {
    /// The chip and the wave size that the code is for.
    pub config: Config,
    /// What a driver uploads: the instructions, the padding that the prefetcher reads, then the
    /// constant data.
    pub words: Vec<u32>,
    /// The word at which the constant data starts.
    pub data_start: usize,
    /// The words that a driver must patch, if its convention asks for any.
    pub relocations: Vec<Relocation>,
    /// What a wave must find in its registers.
    pub args: Vec<Arg>,
    /// The bindings that the shader declares or uses, in order of set and binding.
    pub bindings: Vec<Binding>,
    /// The kinds of those that are not buffers.
    pub kinds: Vec<BindingKind>,
    /// Present if the shader was compiled for HSA.
    pub kernargs: Option<Kernargs>,
    /// What a graphics stage exchanges with the hardware around it.
    pub interface: Interface,
    /// Invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// `COMPUTE_PGM_RSRC1`, `2` and `3`. A graphics stage has its own first two, and then 0.
    pub rsrc: [u32; 3],
    /// `COMPUTE_TMPRING_SIZE`, or `SPI_TMPRING_SIZE` for a graphics stage. A driver adds `WAVES`,
    /// bits 11:0: the waves for which it has scratch memory.
    pub tmpring_size: u32,
    /// `COMPUTE_DISPATCH_INITIATOR`, which sets the wave size. A driver must leave
    /// `ORDERED_APPEND_*` at 0. A graphics stage has none.
    pub dispatch_initiator: u32,
    /// The size of the code, and what it uses.
    pub statistics: Statistics,
    /// If there are any, the code is only for reading. That takes [`Options::allow_assumptions`].
    pub assumptions: Vec<Assumption>,
}

/// The size of a shader's code, and what it takes of a compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Without the hints `s_clause` and `s_delay_alu`.
    pub instructions: u32,
    /// Bytes of instructions.
    pub code_size: u32,
    /// Without vcc.
    pub sgprs: u32,
    /// Without the shared ones.
    pub vgprs: u32,
    /// For accumulators and spilled VGPRs, on a chip that has them.
    pub agprs: u32,
    /// VGPRs that the two halves of a wave64 share.
    pub shared_vgprs: u32,
    /// Dwords that were given a spill slot.
    pub spilled_sgprs: u32,
    /// The same for VGPRs.
    pub spilled_vgprs: u32,
    /// Bytes for a workgroup.
    pub lds: u32,
    /// Bytes for a lane.
    pub scratch: u32,
    /// The waves that one SIMD holds at once.
    pub waves: u32,
}

fn refusal(assumption: &Assumption) -> Error {
    Diagnostic::new(format!(
        "the code can be listed, but not launched: {assumption}"
    ))
    .into()
}

impl Binary {
    pub(crate) fn permitted_by(self, options: &Options) -> Result<Self, Error> {
        match self.assumptions.first() {
            Some(assumption) if !options.allow_assumptions => Err(refusal(assumption)),
            _ => Ok(self),
        }
    }

    /// Refuses `words` that rest on an assumption. Some leave only the register values in doubt.
    pub fn check_words(&self) -> Result<(), Error> {
        use Assumption::{UnknownExportFormat, UnknownGroupSize, UnknownOutputs, UnnamedArguments};
        let mut assumptions = self.assumptions.iter();
        let doubt = assumptions.find(|it| {
            !matches!(
                it,
                UnnamedArguments | UnknownExportFormat | UnknownGroupSize | UnknownOutputs
            )
        });
        doubt.map_or(Ok(()), |assumption| Err(refusal(assumption)))
    }

    /// What the shader takes one of its `bindings` to hold.
    pub fn kind_of(&self, binding: &Binding) -> DescriptorKind {
        shc_abi::kind_among(&self.kinds, binding.set, binding.binding)
    }

    /// The stage that the shader was written for; of two that are merged, the later.
    pub fn stage(&self) -> ShaderStage {
        self.interface.shader_stage()
    }

    /// The stages of the one or two shaders that it holds, in the order in which they run.
    pub fn stages(&self) -> impl Iterator<Item = ShaderStage> {
        self.interface
            .merged_with()
            .into_iter()
            .chain([self.stage()])
    }

    /// Every register that a dispatch must write, in order. The last one starts the waves.
    ///
    /// Of a graphics stage it gives those that follow from that stage alone. A draw needs
    /// [`Pipeline::registers`](crate::Pipeline::registers).
    pub fn registers(&self) -> Vec<RegisterWrite> {
        match self.stage() {
            ShaderStage::Compute => self
                .shader_registers()
                .writes(self.config.target, &self.args),
            ShaderStage::Task => {
                (self.shader_registers()).writes_of_task(self.config.target, &self.args)
            }
            _ => self.graphics_shader().writes(),
        }
    }

    pub(crate) fn graphics_shader(&self) -> GraphicsShader<'_> {
        GraphicsShader {
            config: self.config,
            args: &self.args,
            interface: &self.interface,
            rsrc: [self.rsrc[0], self.rsrc[1]],
            tmpring_size: self.tmpring_size,
        }
    }

    #[doc(hidden)]
    pub fn shader_registers(&self) -> ShaderRegisters {
        ShaderRegisters {
            rsrc: self.rsrc,
            num_threads: self.workgroup_size,
            tmpring_size: self.tmpring_size,
            dispatch_initiator: self.dispatch_initiator,
        }
    }

    /// The instructions alone.
    pub fn code(&self) -> &[u32] {
        &self.words[..self.statistics.code_size as usize / 4]
    }

    /// The instructions in LLVM's syntax.
    pub fn assembly(&self) -> String {
        shc_isa::disassemble(self.code(), self.config)
    }

    /// The rounding and denormal modes: bits 19:12 of RSRC1.
    pub fn float_mode(&self) -> u8 {
        (self.rsrc[0] >> 12) as u8
    }
}

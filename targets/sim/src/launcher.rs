//! How the rest of a chip hands a wave to a compute unit: by writing some of its registers.

use shc_isa::Reg;

use crate::access::scratch_of_wave;
use crate::address::SCRATCH_BASE;
use crate::fault::FaultKind;
use crate::kernel::Kernel;
use crate::registers::Registers;

/// The fixed-function hardware in front of a shader stage. It alone knows what the stage's waves
/// find in their registers.
pub trait Launcher {
    /// Writes the first values of a wave of the workgroup with the id `group`, exec among them.
    fn initialize(&self, wave: &mut NewWave, group: [u32; 3]) -> Result<(), FaultKind>;
}

/// A wave that is about to start. A register that is not written holds [`POISON`](crate::POISON).
pub struct NewWave<'a> {
    /// What the wave is given.
    pub kernel: &'a Kernel,
    /// Its index in its workgroup.
    pub index: u32,
    pub(crate) registers: &'a mut Registers,
}

impl NewWave<'_> {
    /// How far the wave's scratch memory lies from [`SCRATCH_BASE`].
    pub fn scratch_offset(&self) -> u64 {
        scratch_of_wave(self.kernel, self.index) - SCRATCH_BASE
    }

    /// Writes one scalar register.
    pub fn set_scalar(&mut self, reg: Reg, value: u32) {
        self.registers.set_scalar(reg, 1, value.into());
    }

    /// Writes two scalar registers, from `first` on.
    pub fn set_scalar_pair(&mut self, first: Reg, value: u64) {
        self.registers.set_scalar(first, 2, value);
    }

    /// Writes `value(lane)` to each lane of a VGPR that is set in the mask `lanes`.
    pub fn set_lanes(
        &mut self,
        reg: Reg,
        lanes: u64,
        value: impl Fn(usize) -> u32,
    ) -> Result<(), FaultKind> {
        self.registers.set_lanes(reg, lanes, value)
    }
}

//! What the registers of any graphics stage give each of its waves.

use shc_abi::{MAX_GRAPHICS_USER_SGPRS, ShaderStage};
use shc_isa::{Config, Generation, Reg, ScratchSetup};
use shc_sim::{CODE_BASE, Fault, Kernel, NewWave, POISON};

use super::registers::{self as reg, Register, Written, require};
use crate::rsrc::{field, is_set, kernel_of, scratch_bytes};

/// The LDS of a group is counted in these.
pub const LDS_UNIT: u32 = 512;

/// The registers that each hardware stage has for itself.
pub struct Bank {
    pub stage: ShaderStage,
    pub code: [Register; 2],
    pub rsrc: [Register; 2],
    pub user_data: Register,
    /// The bit of RSRC1 that clamps a 16-bit overflow.
    pub fp16_overflow: u32,
}

/// A hardware stage's code, resources and user data.
pub struct Program {
    pub kernel: Kernel,
    pub rsrc: [u32; 2],
    pub user_sgprs: Vec<u32>,
    scratch: Scratch,
}

/// How a wave finds its scratch memory.
#[derive(Clone, Copy)]
enum Scratch {
    None,
    /// It gets its offset in an SGPR.
    Offset,
    /// The chip sets `flat_scratch`, from this base.
    Preset(u64),
}

impl Program {
    pub fn decode(written: Written, bank: &Bank, is_wave32: bool) -> Result<Self, Fault> {
        let generation = written.generation();
        let config = Config::new(written.target, if is_wave32 { 32 } else { 64 });
        let config = config.map_err(|refusal| Fault::launch(refusal.message))?;
        let rsrc1 = written.get(bank.rsrc[0])?;
        let rsrc2 = written.get(bank.rsrc[1])?;
        require(
            !is_set(rsrc1, bank.fp16_overflow),
            "the simulator does not model `fp16_overflow`",
        )?;
        let mut kernel = kernel_of(config, bank.stage, rsrc1);
        let origin = written.address(bank.code)?.checked_sub(CODE_BASE);
        kernel.origin = (origin.and_then(|origin| origin.try_into().ok())).ok_or_else(|| {
            Fault::launch(format!(
                "the {} program's address is not in the code",
                bank.stage
            ))
        })?;
        if matches!(generation, Generation::Gfx10 | Generation::Gfx11) {
            kernel.shared_vgprs = 8 * field(rsrc2, 31, 28);
        }

        let mut scratch = Scratch::None;
        if is_set(rsrc2, 0) {
            let tmpring_size = written.get(reg::SPI_TMPRING_SIZE)?;
            kernel.scratch_bytes = scratch_bytes(config, tmpring_size);
            require(
                kernel.scratch_bytes == 0 || field(tmpring_size, 11, 0) > 0,
                "`SPI_TMPRING_SIZE` has scratch for no wave",
            )?;
            let base = [reg::SPI_GFX_SCRATCH_BASE_LO, reg::SPI_GFX_SCRATCH_BASE_HI];
            scratch = match config.info().scratch_setup {
                ScratchSetup::Preset => Scratch::Preset(written.address(base)?),
                _ => Scratch::Offset,
            };
        }

        let sixth_bit = if generation == Generation::Gfx9 {
            28
        } else {
            27
        };
        let user_count = field(rsrc2, 5, 1) | field(rsrc2, sixth_bit, sixth_bit) << 5;
        kernel.at_most(user_count, MAX_GRAPHICS_USER_SGPRS, "user SGPRs")?;
        let user_data = |index| written.find(bank.user_data, index).unwrap_or(POISON);
        Ok(Self {
            kernel,
            rsrc: [rsrc1, rsrc2],
            user_sgprs: (0..user_count).map(user_data).collect(),
            scratch,
        })
    }

    pub fn wave_size(&self) -> usize {
        self.kernel.config.wave_size as usize
    }

    /// Gives a wave its scratch memory. The result is for an SGPR, on a chip that needs one.
    pub fn set_up_scratch(&self, wave: &mut NewWave) -> Option<u32> {
        let offset = wave.scratch_offset();
        if let Scratch::Preset(base) = self.scratch {
            wave.set_scalar_pair(Reg::FLAT_SCRATCH, base.wrapping_add(offset));
        }
        matches!(self.scratch, Scratch::Offset).then_some(offset as u32)
    }

    /// For a stage whose waves are alone: the user SGPRs, the stage's own, and the scratch offset.
    pub fn set_sgprs(&self, wave: &mut NewWave, own: &[u32]) {
        let scratch_offset = self.set_up_scratch(wave);
        let values = self.user_sgprs.iter().chain(own).chain(&scratch_offset);
        for (number, &value) in (0..).zip(values) {
            wave.set_scalar(Reg::sgpr(number), value);
        }
    }
}

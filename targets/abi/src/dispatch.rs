//! Every register that a driver writes for a dispatch, with its address and what goes into it.

use crate::{Arg, ArgKind, ShaderRegisters, ShaderStage};
use shc_isa::{Generation, ScratchSetup, Target};

/// One register of a dispatch or a draw. Its value is `bits`, ORed with what the driver supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterWrite {
    /// AMD's name, such as `COMPUTE_PGM_RSRC1`.
    pub name: String,
    /// Its byte address, such as 0xb848. A `SET_SH_REG` packet takes `(address - 0xb000) / 4`.
    /// Context registers start at 0x28000, and user configuration registers at 0x30000.
    pub address: u32,
    /// The part that follows from the shader.
    pub bits: u32,
    /// The part that only the driver knows.
    pub supplied: Supplied,
    /// The shader whose code or argument that is.
    pub stage: ShaderStage,
}

impl RegisterWrite {
    /// A write with these fields.
    pub fn new(
        name: impl Into<String>,
        address: u32,
        bits: u32,
        supplied: Supplied,
        stage: ShaderStage,
    ) -> Self {
        Self {
            name: name.into(),
            address,
            bits,
            supplied,
            stage,
        }
    }
}

/// The part of a register that only the driver knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Supplied {
    /// There is none.
    Nothing,
    /// Bits 39:8 of the code's address.
    CodeLow,
    /// Its bits 47:40.
    CodeHigh,
    /// The number of waves for which there is scratch memory, at most 4095. From gfx1100 on it is
    /// that of one shader engine, and the memory must hold as many for each.
    ScratchWaves,
    /// Bits 39:8 of the address of that memory.
    ScratchLow,
    /// Its bits 47:40.
    ScratchHigh,
    /// One dword of an argument.
    Argument {
        /// What the argument holds.
        kind: ArgKind,
        /// Which of its dwords, from 0.
        dword: u8,
    },
    /// The id of the first workgroup along this axis.
    FirstGroup(u8),
    /// The id after the last workgroup along this axis.
    EndGroup(u8),
}

impl ShaderRegisters {
    /// The writes for a task shader. The draw's packet has the grid, and takes the value of the last.
    #[doc(hidden)]
    pub fn writes_of_task(&self, target: Target, args: &[Arg]) -> Vec<RegisterWrite> {
        let mut writes = self.writes(target, args);
        writes.retain(|it| !matches!(it.supplied, Supplied::FirstGroup(_) | Supplied::EndGroup(_)));
        writes
            .iter_mut()
            .for_each(|it| it.stage = ShaderStage::Task);
        writes
    }

    /// The writes of a dispatch, in order. The last one starts the waves.
    pub fn writes(&self, target: Target, args: &[Arg]) -> Vec<RegisterWrite> {
        use Supplied::*;
        const WAVE_SIZE_FIELD: u32 = !0xfff;
        let chip = target.info();
        let mut writes = Vec::new();
        let mut write = |name: &str, address, bits, supplied| {
            let name = format!("COMPUTE_{name}");
            writes.push(RegisterWrite::new(
                name,
                address,
                bits,
                supplied,
                ShaderStage::Compute,
            ));
        };

        write("PGM_LO", 0xb830, 0, CodeLow);
        write("PGM_HI", 0xb834, 0, CodeHigh);
        write("PGM_RSRC1", 0xb848, self.rsrc[0], Nothing);
        write("PGM_RSRC2", 0xb84c, self.rsrc[1], Nothing);
        match chip.generation {
            // There it only says where the AGPRs start.
            Generation::Gfx9 if chip.agprs == 0 => {}
            Generation::Gfx9 => write("PGM_RSRC3", 0xb8b4, self.rsrc[2], Nothing),
            _ => write("PGM_RSRC3", 0xb8a0, self.rsrc[2], Nothing),
        }
        // Zero limits nothing.
        write("RESOURCE_LIMITS", 0xb854, 0, Nothing);

        let has_scratch = self.tmpring_size & WAVE_SIZE_FIELD != 0;
        let waves = if has_scratch { ScratchWaves } else { Nothing };
        write("TMPRING_SIZE", 0xb860, self.tmpring_size, waves);
        if has_scratch && chip.scratch_setup == ScratchSetup::Preset {
            write("DISPATCH_SCRATCH_BASE_LO", 0xb840, 0, ScratchLow);
            write("DISPATCH_SCRATCH_BASE_HI", 0xb844, 0, ScratchHigh);
        }

        for arg in args.iter().filter(|arg| arg.kind.is_user()) {
            for dword in 0..arg.dwords {
                let number = u32::from(arg.register + dword);
                let supplied = Argument {
                    kind: arg.kind,
                    dword,
                };
                write(
                    &format!("USER_DATA_{number}"),
                    0xb900 + 4 * number,
                    0,
                    supplied,
                );
            }
        }
        for (axis, letter) in (0..).zip(['X', 'Y', 'Z']) {
            let step = 4 * u32::from(axis);
            let threads = self.num_threads[usize::from(axis)];
            write(
                &format!("NUM_THREAD_{letter}"),
                0xb81c + step,
                threads,
                Nothing,
            );
            write(
                &format!("START_{letter}"),
                0xb810 + step,
                0,
                FirstGroup(axis),
            );
            write(&format!("DIM_{letter}"), 0xb804 + step, 0, EndGroup(axis));
        }
        write(
            "DISPATCH_INITIATOR",
            0xb800,
            self.dispatch_initiator,
            Nothing,
        );
        writes
    }
}

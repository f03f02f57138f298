//! The registers of a dispatch, and the resources that they give its waves.

use shc_abi::{MAX_USER_SGPRS, ShaderRegisters, ShaderStage};
use shc_isa::{Config, Generation, ScratchSetup, Target};
use shc_sim::{CODE_BASE, Fault, Kernel, POISON, SCRATCH_BASE};

use crate::rsrc::{field, is_set, kernel_of, scratch_bytes};

/// The most that `WAVES` of `COMPUTE_TMPRING_SIZE` holds.
pub const MOST_SCRATCH_WAVES: u32 = 0xfff;

/// All that a driver writes for a compute dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DispatchRegisters {
    /// RSRC1 to 3, the workgroup's size, the size of scratch memory and the initiator.
    pub shader: ShaderRegisters,
    /// `COMPUTE_PGM_LO` and `HI`: the address of the first instruction, divided by 256.
    pub program: u64,
    /// `COMPUTE_USER_DATA_0` to `15`.
    pub user_data: [u32; MAX_USER_SGPRS as usize],
    /// `COMPUTE_START_X` to `Z`: the id of the first workgroup.
    pub start: [u32; 3],
    /// `COMPUTE_DIM_X` to `Z`: the id after the last workgroup, which is their count only if they
    /// start at 0.
    pub dim: [u32; 3],
    /// `COMPUTE_DISPATCH_SCRATCH_BASE_LO` and `HI`, on a chip that presets the base: the address
    /// divided by 256.
    pub scratch_base: u64,
}

impl DispatchRegisters {
    /// What any driver of the simulated GPU writes: the start of its code, all its scratch memory,
    /// and a grid of `groups` from `start` on. The user data is left undefined.
    pub fn new(
        mut shader: ShaderRegisters,
        start: [u32; 3],
        groups: [u32; 3],
    ) -> Result<Self, Fault> {
        shader.tmpring_size |= MOST_SCRATCH_WAVES;
        let [Some(x), Some(y), Some(z)] =
            [0, 1, 2].map(|axis| start[axis].checked_add(groups[axis]))
        else {
            return Err(Fault::launch("workgroup ids must fit 32 bits"));
        };
        Ok(Self {
            shader,
            program: CODE_BASE >> 8,
            user_data: [POISON; _],
            start,
            dim: [x, y, z],
            scratch_base: SCRATCH_BASE >> 8,
        })
    }

    /// The registers after these writes, each a byte address and a value. A register holds whatever
    /// the last dispatch left there, so it is a fault to leave out one that matters.
    pub fn written(target: Target, writes: &[(u32, u32)]) -> Result<Self, Fault> {
        let chip = target.info();
        let find = |address| {
            writes
                .iter()
                .rfind(|write| write.0 == address)
                .map(|write| write.1)
        };
        let get = |name: &str, address| {
            find(address).ok_or_else(|| {
                Fault::launch(format!(
                    "nothing has written `COMPUTE_{name}`, at {address:#x}"
                ))
            })
        };
        let axes = |name: &str, x: u32| -> Result<[u32; 3], Fault> {
            let axis = |letter, step| get(&format!("{name}_{letter}"), x + step);
            Ok([axis('X', 0)?, axis('Y', 4)?, axis('Z', 8)?])
        };
        // The high register has eight bits.
        let address = |name: &str, low: u32| -> Result<u64, Fault> {
            let high = get(&format!("{name}_HI"), low + 4)? & 0xff;
            Ok(u64::from(high) << 32 | u64::from(get(&format!("{name}_LO"), low)?))
        };
        // These only steer which compute unit gets a workgroup.
        const PLACEMENT: u32 = 0x1f << 22;
        if get("RESOURCE_LIMITS", 0xb854)? & !PLACEMENT != 0 {
            return Err(Fault::launch(
                "the simulator does not model `COMPUTE_RESOURCE_LIMITS`",
            ));
        }
        let rsrc2 = get("PGM_RSRC2", 0xb84c)?;
        let rsrc3 = match chip.generation {
            Generation::Gfx9 if chip.agprs > 0 => get("PGM_RSRC3", 0xb8b4)?,
            Generation::Gfx9 => 0,
            _ => get("PGM_RSRC3", 0xb8a0)?,
        };
        let needs_scratch_base = is_set(rsrc2, 0) && chip.scratch_setup == ScratchSetup::Preset;
        Ok(Self {
            shader: ShaderRegisters {
                rsrc: [get("PGM_RSRC1", 0xb848)?, rsrc2, rsrc3],
                num_threads: axes("NUM_THREAD", 0xb81c)?,
                tmpring_size: get("TMPRING_SIZE", 0xb860)?,
                dispatch_initiator: get("DISPATCH_INITIATOR", 0xb800)?,
            },
            program: address("PGM", 0xb830)?,
            user_data: std::array::from_fn(|index| {
                find(0xb900 + 4 * index as u32).unwrap_or(POISON)
            }),
            start: axes("START", 0xb810)?,
            dim: axes("DIM", 0xb804)?,
            scratch_base: if needs_scratch_base {
                address("DISPATCH_SCRATCH_BASE", 0xb840)?
            } else {
                0
            },
        })
    }

    /// What each wave and workgroup is given. It refuses what the hardware could not start.
    pub(crate) fn kernel(&self, target: Target) -> Result<Kernel, Fault> {
        const LDS_UNIT: u32 = 512;
        let chip = target.info();
        let [rsrc1, rsrc2, rsrc3] = self.shader.rsrc;
        let wave_size = if is_set(self.shader.dispatch_initiator, 15) {
            32
        } else {
            64
        };
        let config =
            Config::new(target, wave_size).map_err(|refusal| Fault::launch(refusal.message))?;
        if is_set(rsrc1, 26) {
            return Err(Fault::launch(
                "the simulator does not model `fp16_overflow`",
            ));
        }
        let entry = (self.program << 8)
            .checked_sub(CODE_BASE)
            .and_then(|entry| entry.try_into().ok());
        let entry = entry
            .ok_or_else(|| Fault::launch("`COMPUTE_PGM_LO` and `HI` do not point into the code"))?;

        // VGPRs and AGPRs are counted together, and RSRC3 says where the AGPRs start.
        let basic = kernel_of(config, ShaderStage::Compute, rsrc1);
        let both_files = basic.vgprs;
        let vgprs = if chip.agprs > 0 {
            both_files.min(4 * (field(rsrc3, 5, 0) + 1))
        } else {
            both_files
        };
        let counts_shared_vgprs = matches!(chip.generation, Generation::Gfx10 | Generation::Gfx11);
        let has_scratch = is_set(rsrc2, 0);
        let kernel = Kernel {
            entry,
            workgroup_size: self.shader.num_threads.map(|count| field(count, 15, 0)),
            shared_bytes: field(rsrc2, 23, 15) * LDS_UNIT,
            scratch_bytes: if has_scratch {
                scratch_bytes(config, self.shader.tmpring_size)
            } else {
                0
            },
            vgprs,
            agprs: (both_files - vgprs).min(chip.agprs),
            shared_vgprs: if counts_shared_vgprs {
                8 * field(rsrc3, 3, 0)
            } else {
                0
            },
            wgp_mode: is_set(rsrc1, 29),
            ..basic
        };
        kernel.validate()?;
        if kernel.scratch_bytes > 0 && field(self.shader.tmpring_size, 11, 0) < kernel.waves() {
            return Err(Fault::launch(
                "`COMPUTE_TMPRING_SIZE` has scratch for fewer waves than a workgroup has",
            ));
        }
        Ok(kernel)
    }
}

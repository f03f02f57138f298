//! The fields that the registers of every stage have in common.

use shc_abi::ShaderStage;
use shc_isa::Config;
use shc_sim::Kernel;

/// Bits `high` down to `low` of a register.
pub fn field(register: u32, high: u32, low: u32) -> u32 {
    register >> low & u32::MAX >> (31 - (high - low))
}

pub fn is_set(register: u32, bit: u32) -> bool {
    field(register, bit, bit) == 1
}

/// A lone wave with the registers and the modes that RSRC1 gives it, and nothing else.
pub fn kernel_of(config: Config, stage: ShaderStage, rsrc1: u32) -> Kernel {
    let chip = config.info();
    let mode_bit = |bit, in_mode| if is_set(rsrc1, bit) { in_mode } else { 0 };
    let sgprs = |(_, granule)| (8 * (field(rsrc1, 9, 6) + 1)).next_multiple_of(granule);
    Kernel {
        config,
        stage,
        origin: 0,
        entry: 0,
        workgroup_size: [config.wave_size, 1, 1],
        shared_bytes: 0,
        scratch_bytes: 0,
        vgprs: (field(rsrc1, 5, 0) + 1) * chip.descriptor_vgpr_granule * 64 / config.wave_size,
        agprs: 0,
        shared_vgprs: 0,
        sgprs: chip.sgpr_file.map(sgprs),
        mode: field(rsrc1, 19, 12)
            | mode_bit(21, Kernel::DX10_CLAMP)
            | mode_bit(23, Kernel::IEEE_MODE),
        wgp_mode: false,
    }
}

/// The scratch of a lane, by a `TMPRING_SIZE` register.
pub fn scratch_bytes(config: Config, tmpring_size: u32) -> u32 {
    let granules = field(tmpring_size, 11 + config.scratch_size_bits(), 12);
    granules * config.info().scratch_granule / config.wave_size
}

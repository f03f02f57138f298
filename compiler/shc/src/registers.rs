//! The three registers through which a driver tells the hardware about a compute shader.

use crate::{Arg, ArgKind, Config, Diagnostic, Statistics};
use shc_isa::Generation;
use shc_nir::{Denormals, Info, Rounding};

/// The rounding modes, then the denormal modes; each for 32 bits, then for 16 and 64 together.
pub fn float_mode(info: &Info) -> Result<u32, Diagnostic> {
    let rounding = |bits| info.float_mode(bits).rounding;
    let narrow_and_wide = [rounding(16), rounding(64)];
    if narrow_and_wide.contains(&Rounding::TowardZero) && narrow_and_wide.contains(&Rounding::NearestEven) {
        return Err(Diagnostic::new(
            "16-bit and 64-bit floats cannot round differently: the hardware has one mode for both",
        ));
    }
    let denormals = [16, 64].map(|bits| info.float_mode(bits).denormals);
    if denormals.contains(&Denormals::Flush) && denormals.contains(&Denormals::Preserve) {
        return Err(Diagnostic::new(
            "16-bit and 64-bit floats cannot treat denormals differently: the hardware has one mode for both",
        ));
    }
    let fields = [
        rounding(32) == Rounding::TowardZero,
        narrow_and_wide.contains(&Rounding::TowardZero),
        info.keeps_denormals(32),
        info.keeps_denormals(64),
    ];
    Ok(fields.into_iter().rev().fold(0, |mode, on| mode << 2 | if on { 0b11 } else { 0 }))
}

pub fn rsrc1(config: Config, used: &Statistics, float_mode: u32) -> u32 {
    const DX10_CLAMP: u32 = 1 << 21;
    const ORDERED_MEMORY: u32 = 1 << 30;
    let chip = config.info();
    // Shared VGPRs are numbered from the end of what is set aside, so that is what must be declared.
    let both_files = if used.agprs > 0 { used.vgprs.max(1).next_multiple_of(4) + used.agprs } else { used.vgprs };
    let declared = config.round_vgprs(both_files).min(chip.vgprs + chip.agprs);
    let vgprs = (declared - 1) / (chip.descriptor_vgpr_granule * 64 / config.wave_size);
    let by_generation = match chip.generation {
        Generation::Gfx9 => ((used.sgprs + chip.reserved_sgprs - 1) / 8) << 6 | DX10_CLAMP,
        Generation::Gfx10 | Generation::Gfx11 => DX10_CLAMP | ORDERED_MEMORY,
        Generation::Gfx12 => ORDERED_MEMORY,
    };
    vgprs | float_mode << 12 | by_generation
}

pub fn rsrc2(config: Config, used: &Statistics, args: &[Arg], workgroup_size: [u32; 3]) -> u32 {
    const LDS_UNIT: u32 = 512;
    let has = |kind| args.iter().any(|arg| arg.kind == kind);
    let user_sgprs = args.iter().filter(|arg| arg.kind.is_user() && !arg.in_vgprs).map(|arg| arg.end()).max();
    let group_ids = (0..3).filter(|&axis| has(ArgKind::Group(axis)) || config.info().ids_in_ttmp);
    let has_local_id =
        |&axis: &u8| has(ArgKind::Local(axis)) || (has(ArgKind::LocalPacked) && workgroup_size[usize::from(axis)] > 1);
    u32::from(used.scratch > 0)
        | u32::from(user_sgprs.unwrap_or(0) % 32) << 1
        | group_ids.fold(0, |bits, axis| bits | 1 << axis) << 7
        | u32::from(has(ArgKind::GroupInfo)) << 10
        | u32::from((0..3).rfind(has_local_id).unwrap_or(0)) << 11
        | (used.lds.next_multiple_of(config.info().lds_granule) / LDS_UNIT) << 15
}

pub fn rsrc3(config: Config, used: &Statistics) -> u32 {
    // A chip with AGPRs wants to know where they start.
    if config.info().agprs > 0 { used.vgprs.max(1).div_ceil(4) - 1 } else { used.shared_vgprs / 8 }
}

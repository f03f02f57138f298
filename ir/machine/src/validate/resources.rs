//! The registers that a program counts must be ones that its chip has.

use super::{Verdict, require};
use crate::{Bank, Program};
use shc_isa::{AcrossHalves, Reg};

pub fn check(program: &Program) -> Verdict {
    let chip = program.config.info();
    let resources = &program.resources;
    let temps = resources.registers;
    require(
        program.interface.stage().is_none() || shc_isa::Op::exp.exists_on(program.config.target),
        "the target has no graphics stage",
    )?;

    let masks = resources.reserved_masks() * u32::from(program.config.mask_dwords());
    let sgprs = temps[Bank::Sgpr] + u32::from(resources.spill_address) + masks;
    require(
        sgprs <= Reg::VCC.number(),
        "it counts more SGPRs than the target has",
    )?;
    let vgprs = temps[Bank::Vgpr].next_multiple_of(chip.vgpr_alignment) + resources.linear_vgprs;
    require(
        vgprs <= chip.vgprs,
        "it counts more VGPRs than the target has",
    )?;
    let agprs = temps[Bank::Agpr] + resources.spill_agprs + resources.cycle_agprs;
    require(
        agprs <= chip.agprs,
        "it counts more AGPRs than the target has",
    )?;

    let can_share =
        program.config.wave_size == 64 && chip.across_halves == AcrossHalves::SharedVgprs;
    require(
        resources.shared_vgprs == 0 || can_share,
        "the target has no shared VGPRs in this wave size",
    )
}

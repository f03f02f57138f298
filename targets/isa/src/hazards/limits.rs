//! Instructions that are at fault all by themselves. The compiler never forms them, so only the checker looks.

use super::rule::Level;
use crate::Target::{self, *};
use crate::{Flags, Format, Inst, Op, Operand};

pub(super) struct Limit {
    pub name: &'static str,
    pub targets: &'static [Target],
    pub level: Level,
    /// A quick test on the op alone.
    pub concerns: fn(Op) -> bool,
    pub is_broken: fn(&Inst) -> bool,
    pub why: &'static str,
    pub fix: &'static str,
}

/// The branch distance that gfx1010 gets wrong.
pub const FAULTY_BRANCH_DISTANCE: i32 = 0x3f;

pub(super) const LIMITS: &[Limit] = &[
    Limit {
        name: "branch-0x3f",
        targets: &[Gfx1010],
        level: Level::Error,
        concerns: |op| op.is(Flags::BRANCH) && op.info().format == Format::Sopp,
        is_broken: |inst| inst.mods.imm == FAULTY_BRANCH_DISTANCE,
        why: "a branch by exactly 0x3f dwords goes astray",
        fix: "put `s_nop 0` after it",
    },
    Limit {
        name: "prefetch",
        targets: &[Gfx1010],
        level: Level::Error,
        concerns: |op| op == Op::s_inst_prefetch,
        is_broken: |_| true,
        why: "s_inst_prefetch can hang the wave",
        fix: "remove it",
    },
    Limit {
        name: "flat-offset",
        targets: &[Gfx1010],
        level: Level::Error,
        concerns: |op| op.info().format == Format::Flat,
        is_broken: |inst| inst.mods.imm != 0,
        why: "a flat access ignores its offset when the address is a global one",
        fix: "add the offset to the address",
    },
    Limit {
        name: "scratch-offset",
        targets: &[Gfx900, Gfx942],
        level: Level::Error,
        concerns: |op| op.info().format == Format::Scratch,
        is_broken: |inst| inst.mods.imm < 0 && !inst.srcs[1].is_none(),
        why: "a negative offset on a scalar scratch address faults",
        fix: "add the offset to the address",
    },
    Limit {
        name: "scratch-offset",
        targets: &[Gfx1010],
        level: Level::Error,
        concerns: |op| op.info().format == Format::Scratch,
        is_broken: |inst| inst.mods.imm < 0 && inst.mods.imm % 4 != 0 && !inst.srcs[0].is_none(),
        why: "a negative offset that is no multiple of 4 misplaces a scratch access with a vector address",
        fix: "add the offset to the address",
    },
    Limit {
        name: "mad64-overlap",
        targets: &[Gfx1100],
        level: Level::Error,
        concerns: |op| op == Op::v_mad_u64_u32 || op == Op::v_mad_i64_i32,
        is_broken: |inst| {
            let low_addend = inst.srcs[2].as_reg().map_or(Operand::None, Operand::from);
            overlaps_any(inst.defs[0], &[inst.srcs[0], inst.srcs[1], low_addend])
        },
        why: "half of the result is written before all of the sources are read",
        fix: "give the result registers of its own",
    },
    Limit {
        name: "mad64-overlap",
        targets: &[Gfx1100],
        level: Level::Pedantic,
        concerns: |op| op == Op::v_mad_u64_u32 || op == Op::v_mad_i64_i32,
        is_broken: |inst| overlaps_any(inst.defs[0], &inst.srcs),
        why: "the result overwrites the addend's high half early (LLVM allows it where that half does not matter)",
        fix: "give the result registers of its own",
    },
    Limit {
        name: "wmma-overlap",
        targets: &[Gfx1100, Gfx1200],
        level: Level::Warning,
        concerns: |op| op.is(Flags::WMMA),
        is_broken: |inst| overlaps_any(inst.defs[0], &inst.srcs[..2]),
        why: "LLVM never lets a WMMA's result overlap its own A or B",
        fix: "give the result other registers",
    },
];

fn overlaps_any(result: Operand, sources: &[Operand]) -> bool {
    let range = |operand: Operand| operand.as_reg().map_or(0..0, |reg| reg.0..reg.0 + u16::from(operand.dwords()));
    sources.iter().any(|&source| range(source).any(|reg| range(result).contains(&reg)))
}

//! Instructions that are at fault all by themselves. The compiler never forms them, and the checker
//! reports them.

use super::rule::Level;
use crate::Generation::{Gfx9, Gfx10, Gfx11, Gfx12};
use crate::{Chips, Features, Flags, Format, Inst, Item, Op, Operand, Target};

pub(super) struct Limit {
    pub name: &'static str,
    pub chips: Chips,
    pub level: Level,
    /// A quick test on the op alone, which for a VOPD pair is the first half's.
    pub concerns: fn(Op) -> bool,
    pub test: Test,
    pub why: &'static str,
    pub fix: &'static str,
}

/// Says whether a limit is broken.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Single(fn(&Inst) -> bool),
    /// On the first and the second half of a VOPD pair.
    Pair(fn(&Inst, &Inst) -> bool),
}

impl Limit {
    pub fn is_broken_by(&self, item: &Item) -> bool {
        match (self.test, item) {
            (Test::Single(test), Item::Single(inst)) => test(inst),
            (Test::Pair(test), Item::Dual([x, y])) => test(x, y),
            _ => false,
        }
    }
}

/// Whether the two give the right results as the first and the second half of a VOPD pair. Some
/// pairs can be encoded and yet go wrong.
pub fn is_safe_pair(x: &Inst, y: &Inst, target: Target) -> bool {
    let is_broken = |limit: &Limit| match limit.test {
        Test::Pair(test) => (limit.chips)(target.info()) && test(x, y),
        Test::Single(_) => false,
    };
    !LIMITS.iter().any(is_broken)
}

/// The branch distance that a chip with `branch_offset_bug` gets wrong.
pub const FAULTY_BRANCH_DISTANCE: i32 = 0x3f;

pub(super) const LIMITS: &[Limit] = &[
    Limit {
        name: "branch-0x3f",
        chips: |chip| chip.branch_offset_bug,
        level: Level::Error,
        concerns: |op| op.is(Flags::BRANCH) && op.info().format == Format::Sopp,
        test: Test::Single(|inst| inst.mods.imm == FAULTY_BRANCH_DISTANCE),
        why: "a branch by exactly 0x3f dwords goes astray",
        fix: "put `s_nop 0` after it",
    },
    Limit {
        name: "prefetch",
        chips: |chip| chip.has(Features::PREFETCH_BUG),
        level: Level::Error,
        concerns: |op| op == Op::s_inst_prefetch,
        test: Test::Single(|_| true),
        why: "s_inst_prefetch can hang the wave",
        fix: "remove it",
    },
    Limit {
        name: "flat-offset",
        chips: |chip| chip.has(Features::FLAT_OFFSET_BUG),
        level: Level::Error,
        concerns: |op| op.info().format == Format::Flat,
        test: Test::Single(|inst| inst.mods.imm != 0),
        why: "a flat access ignores its offset when the address is a global one",
        fix: "add the offset to the address",
    },
    Limit {
        name: "scratch-offset",
        chips: |chip| chip.generation == Gfx9,
        level: Level::Error,
        concerns: |op| op.info().format == Format::Scratch,
        test: Test::Single(|inst| inst.mods.imm < 0 && !inst.srcs[1].is_none()),
        why: "a negative offset on a scalar scratch address faults",
        fix: "add the offset to the address",
    },
    Limit {
        name: "scratch-offset",
        chips: |chip| chip.has(Features::UNALIGNED_SCRATCH_BUG),
        level: Level::Error,
        concerns: |op| op.info().format == Format::Scratch,
        test: Test::Single(|inst| {
            inst.mods.imm < 0 && inst.mods.imm % 4 != 0 && !inst.srcs[0].is_none()
        }),
        why: "a negative offset that is no multiple of 4 misplaces a scratch access with a vector address",
        fix: "add the offset to the address",
    },
    Limit {
        name: "scattered-length",
        chips: |chip| chip.has(Features::SCATTERED_ADDRESS_HAZARDS),
        level: Level::Error,
        concerns: |op| op.info().format == Format::Image,
        test: Test::Single(
            |inst| matches!(inst.srcs[0], list @ Operand::List(_) if list.dwords() > 5),
        ),
        why: "a scattered address of more than five registers is not reliable",
        fix: "put the address in adjacent registers",
    },
    Limit {
        name: "mad64-overlap",
        chips: |chip| chip.mad64_overlap_bug,
        level: Level::Error,
        concerns: |op| op == Op::v_mad_u64_u32 || op == Op::v_mad_i64_i32,
        test: Test::Single(|inst| {
            let low_addend = inst.srcs[2].as_reg().map_or(Operand::None, Operand::from);
            overlaps_any(inst.defs[0], &[inst.srcs[0], inst.srcs[1], low_addend])
        }),
        why: "half of the result is written before all of the sources are read",
        fix: "give the result registers of its own",
    },
    Limit {
        name: "mad64-overlap",
        chips: |chip| chip.mad64_overlap_bug,
        level: Level::Pedantic,
        concerns: |op| op == Op::v_mad_u64_u32 || op == Op::v_mad_i64_i32,
        test: Test::Single(|inst| overlaps_any(inst.defs[0], &inst.srcs)),
        why: "the result overwrites the addend's high half early (LLVM allows it where that half does not matter)",
        fix: "give the result registers of its own",
    },
    Limit {
        name: "wmma-overlap",
        chips: |chip| chip.generation >= Gfx11,
        level: Level::Warning,
        concerns: |op| op.is(Flags::WMMA),
        test: Test::Single(|inst| overlaps_any(inst.defs[0], &inst.srcs[..2])),
        why: "LLVM never lets a WMMA's result overlap its own A or B",
        fix: "give the result other registers",
    },
    Limit {
        name: "vopd-parity",
        chips: |chip| chip.generation == Gfx11,
        level: Level::Pedantic,
        concerns: |op| op.info().vopd.is_some(),
        test: Test::Pair(|x, y| {
            let parity = |source: Operand| {
                source
                    .as_reg()
                    .filter(|reg| reg.is_vgpr())
                    .map(|reg| reg.number() & 1)
            };
            (0..2).any(|port| {
                parity(x.srcs[port]).is_some() && parity(x.srcs[port]) == parity(y.srcs[port])
            })
        }),
        why: "two even or two odd VGPRs come through one port, so one may be read before it has landed \
              (LLVM avoids it after version 22)",
        fix: "give the halves an even and an odd VGPR in that place, or issue them apart",
    },
    Limit {
        name: "vopd-overwrite",
        chips: |chip| chip.generation == Gfx12,
        level: Level::Warning,
        concerns: |op| op.info().vopd.is_some(),
        test: Test::Pair(|x, y| y.srcs.contains(&x.defs[0])),
        why: "the first half may write its result before the second has read that VGPR (LLVM avoids it after version 22)",
        fix: "swap the halves, or issue them apart",
    },
    Limit {
        name: "dpp-reversed",
        chips: |chip| chip.generation < Gfx11,
        level: Level::Warning,
        concerns: |op| op.dpp_source_in(Gfx10) != 0,
        test: Test::Single(|inst| inst.mods.variant.is_dpp()),
        why: DPP_REVERSED,
        fix: DPP_REVERSED_FIX,
    },
    Limit {
        name: "dpp-reversed",
        chips: |chip| chip.generation >= Gfx11,
        level: Level::Warning,
        concerns: |op| op.dpp_source_in(Gfx11) != 0,
        test: Test::Single(|inst| inst.mods.variant.is_dpp()),
        why: DPP_REVERSED,
        fix: DPP_REVERSED_FIX,
    },
];

const DPP_REVERSED: &str =
    "on this op DPP moves the second source, though the manuals say the first";
const DPP_REVERSED_FIX: &str = "move the value with a `v_mov_b32` of its own";

fn overlaps_any(result: Operand, sources: &[Operand]) -> bool {
    let range = |operand: Operand| {
        operand
            .as_reg()
            .map_or(0..0, |reg| reg.0..reg.0 + u16::from(operand.dwords()))
    };
    sources
        .iter()
        .any(|&source| range(source).any(|reg| range(result).contains(&reg)))
}

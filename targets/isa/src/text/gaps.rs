//! Valid instructions that LLVM's assembler refuses, or turns into other words.

use super::{names, print};
use crate::{
    Cache, Config, Flags, Format, Generation, Inst, Item, Op, Operand, Place, Reg, TexelFlags,
    Type, Variant,
};

impl Item {
    /// Whether `llvm-mc` 22 assembles the instruction's text to its words. A listing shows the
    /// others as `.long`.
    pub fn has_llvm_syntax(&self, config: Config) -> bool {
        // LLVM counts the implied mask apart from a vcc that is named.
        let names_vcc = |inst: &Inst| inst.srcs[0].as_reg() == Some(Reg::VCC);
        let selects = |inst: &Inst| inst.op == Op::v_cndmask_b32;
        let miscounted = matches!(self, Self::Dual(pair) if pair.iter().any(names_vcc) && pair.iter().any(selects));
        !miscounted
            && self.insts().iter().all(|inst| {
                !is_gap(inst, config) && (0..3).all(|index| has_constant(inst, index, config))
            })
    }
}

fn is_gap(inst: &Inst, config: Config) -> bool {
    let (info, cache) = (inst.op.info(), inst.cache_bits());
    match inst.op {
        _ if info.compare.is_some() => {
            inst.mods.variant.is_dpp() && config.target.generation() < Generation::Gfx11
        }
        // LLVM counts the implied vcc apart from one that is named.
        Op::v_div_fmas_f32 | Op::v_div_fmas_f64 => {
            inst.srcs.iter().any(|src| src.as_reg() == Some(Reg::VCC))
        }
        // LLVM knows the high result only on gfx9.
        Op::v_interp_p2_f16 => {
            inst.mods.op_sel != 0 && config.target.generation() > Generation::Gfx9
        }
        Op::v_cndmask_b16 => !print::halves_say_all(inst),
        // LLVM has no such op with a result of three registers.
        _ if info.image.is_some_and(|image| image.gathers())
            && inst
                .mods
                .texel
                .flags
                .contains(TexelFlags::D16 | TexelFlags::TFE) =>
        {
            true
        }
        _ if info.is(Flags::MIX) => inst.mods.variant.is_dpp() && !inst.srcs[1].is_vector(),
        _ if info.is(Flags::LANE_ACCESS) => inst.defs[0].as_reg() == Some(Reg::M0),
        Op::global_atomic_add_f32 | Op::global_atomic_pk_add_f16
            if inst.defs[0].as_reg().is_some_and(Reg::is_agpr) =>
        {
            true
        }
        // LLVM loses sc1 from these.
        _ if inst.op.is_vector_atomic()
            && inst.op.name().ends_with("_f64")
            && inst.defs[0].as_reg().is_some_and(Reg::is_agpr) =>
        {
            cache.contains(Cache::SC1)
        }
        _ if info.format == Format::Smem && inst.defs[0].dwords() == 3 => {
            inst.defs[0].as_reg().is_some_and(Reg::is_ttmp)
        }
        _ if info.memory.is_some() && config.target.generation() == Generation::Gfx12 => {
            let hint = (cache & Cache::HINT).bits();
            let taken_for_bypass =
                inst.op.is_vector_atomic() && hint == 3 && cache.contains(Cache::SCOPE_SYS);
            taken_for_bypass
                || names::temporal_hints(inst.op, cache).1[usize::from(hint)].is_empty()
        }
        _ => false,
    }
}

fn has_constant(inst: &Inst, index: usize, config: Config) -> bool {
    let Operand::Const(bits) = inst.srcs[index] else {
        return true;
    };
    let (ty, forced) = (
        inst.src_type(index, config),
        inst.forced_literals >> index & 1 != 0,
    );
    let is_always_literal = inst
        .op
        .info()
        .srcs
        .get(index)
        .is_some_and(|src| src.place == Place::Literal);
    match ty {
        Type::PackedBf16 if ty.inline_code(bits) == Some(names::INVERSE_TWO_PI_CODE) && !forced => {
            !inst.op.is(Flags::WMMA) && !inst.mods.variant.is_dpp()
        }
        _ if inst.op == Op::v_ldexp_f16
            && matches!(inst.mods.variant, Variant::Sdwa(sdwa) if sdwa.sext >> index & 1 != 0) =>
        {
            false
        }
        _ if ty.is_inline(bits) && !forced && !is_always_literal => true,
        _ if forced && inst.op.is(Flags::SHORT_ONLY) && inst.op.is(Flags::READS_DEF) => false,
        Type::F64 if (inst.mods.neg | inst.mods.abs) >> index & 1 != 0 => {
            f64::from_bits(bits).is_normal()
        }
        _ if inst.op.is(Flags::LANE_ACCESS) => index == 0,
        // LLVM takes every source of a mixed-precision op for an f16.
        _ if inst.op.is(Flags::MIX) => bits >> 16 == 0 && (forced || !Type::F16.is_inline(bits)),
        _ => bits >> 16 == 0 || ty.bits() > 16,
    }
}

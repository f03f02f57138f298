//! Mixed precision: a 32-bit multiply-add that also converts sources from f16, or its result to it.
//!
//! ```text
//! %wide = f2f32 %half
//! %sum = fadd %wide, %c       becomes     %sum = v_fma_mix_f32 %half, 1.0, %c op_sel_hi:[1,0,0]
//! ```
//!
//! gfx900 has only `v_mad_mix`, which flushes denormal halves, so it does without these rules.

use super::float::{Contraction, NEGATE_ADDEND};
use super::modifiers::{Signed, negating};
use crate::Selection;
use crate::builder::source_bit;
use crate::values::require;
use shc_isa::Op::{self as Hw, v_fma_mix_f32, v_fma_mixlo_f16};
use shc_isa::Select;
use shc_machine::Operand;
use shc_nir::{Flags, Op, Type, Value};

/// An op written as `a * b + c`.
struct Terms {
    a: Value,
    /// A sum has none, and gets 1.
    b: Option<Value>,
    /// A product has none, and gets -0: adding +0 would turn a product of -0 into +0.
    c: Option<Value>,
    /// The `neg` bits of the terms that are negated.
    neg: u8,
}

impl Terms {
    fn by_source(&self) -> [Option<Value>; 3] {
        [Some(self.a), self.b, self.c]
    }
}

/// Where VOPD can issue plain multiply-adds in pairs, one conversion for more users than this is
/// cheaper than making each of them mixed.
const MOST_USES_WITH_VOPD: u32 = 3;

impl Selection<'_> {
    pub(super) fn mixed(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let first = *self.nir.args(value).first()?;
        require(self.has(v_fma_mix_f32) && self.nir[first].ty == Type::B32)?;
        require(!self.stays_scalar(value))?;

        if inst.op == Op::F2f && inst.ty == Type::B16 {
            // The two roundings, to 32 bits and then to 16, may become one.
            require(!(inst.flags | self.nir[first].flags).contains(Flags::EXACT))?;
            require(self.is_fusible(first))?;
            return self.mix(v_fma_mixlo_f16, self.terms(first)?);
        }
        let terms = self.terms(value)?;
        let is_widened = |term| self.widened_half(self.strip_signs(term).bare).is_some();
        require(terms.by_source().into_iter().flatten().any(is_widened))?;
        self.mix(v_fma_mix_f32, terms)
    }

    fn terms(&self, value: Value) -> Option<Terms> {
        let terms = |a, b, c, neg| Some(Terms { a, b, c, neg });
        if let Some(Contraction { args, neg }) = self.contraction(value) {
            let [a, b, c] = args;
            return terms(a, Some(b), Some(c), neg);
        }
        match (self.nir[value].op, self.nir.args(value)) {
            (Op::Ffma, &[a, b, c]) => terms(a, Some(b), Some(c), 0),
            (Op::Fmul, &[a, b]) => terms(a, Some(b), None, NEGATE_ADDEND),
            (Op::Fadd, &[a, c]) => terms(a, None, Some(c), 0),
            (Op::Fsub, &[a, c]) => terms(a, None, Some(c), NEGATE_ADDEND),
            _ => None,
        }
    }

    /// The half that a value was converted from, if all its users can read that instead. Otherwise
    /// the conversion stays, and there is nothing to gain.
    fn widened_half(&self, value: Value) -> Option<Value> {
        let (Op::F2f, &[half]) = (self.nir[value].op, self.nir.args(value)) else {
            return None;
        };
        require(self.nir[half].ty == Type::B16 && !self.nir.is_floating(half))?;
        let selected = self.selected(value);
        require(selected.arithmetic_uses == selected.uses)?;
        let has_vopd = self.config.info().vopd && self.config.wave_size == 32;
        require(!has_vopd || selected.uses <= MOST_USES_WITH_VOPD)?;
        Some(half)
    }

    fn mix(&mut self, op: Hw, terms: Terms) -> Option<Operand> {
        let mut mods = negating(terms.neg);
        let one = Operand::constant(1f32.to_bits());
        let mut srcs = [Operand::OFF, one, Operand::ZERO];
        for (index, term) in terms.by_source().into_iter().enumerate() {
            let Some(term) = term else { continue };
            let Signed { bare, change } = self.strip_signs(term);
            change.apply(&mut mods, index);
            let is_in_register = |&half: &Value| self.selected(half).operand.temp().is_some();
            let Some(half) = self.widened_half(bare).filter(is_in_register) else {
                srcs[index] = self.operand(bare);
                continue;
            };
            // Here `op_sel_hi` says that a source is an f16, and `op_sel` that it is the high one.
            srcs[index] = self.operand(half);
            mods.op_sel_hi |= source_bit(index);
            if let Some(subdword) = self.as_subdword(srcs[index])
                && subdword.select == Select::Word1
            {
                srcs[index] = subdword.word;
                mods.op_sel |= source_bit(index);
            }
        }
        // LLVM's assembler has no spelling for a 32-bit literal here, so it could not be checked.
        let slot = &op.info().srcs[0];
        require(!srcs.iter().any(|&src| self.is_literal(src, slot)))?;
        require(self.reads_directly(op, &srcs))?;
        Some(self.valu_with(op, &srcs, mods))
    }
}

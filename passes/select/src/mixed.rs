//! Mixed precision: one multiply-add of floats that also converts its sources from halves, or its result to one.

use crate::Selection;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Mods, Select};
use shc_machine::Operand;
use shc_nir::{Flags, Op, Type, Value};

/// The terms of `a * b + c`, and which are negated. An absent factor is 1, and an absent addend -0.
type Terms = ([Option<Value>; 3], u8);

impl Selection<'_> {
    fn terms(&self, value: Value) -> Option<Terms> {
        if let Some((terms, negations)) = self.contraction(value) {
            return Some((terms.map(Some), negations));
        }
        Some(match (self.nir[value].op, self.nir.args(value)) {
            (Op::Ffma, &[a, b, c]) => ([Some(a), Some(b), Some(c)], 0),
            (Op::Fmul, &[a, b]) => ([Some(a), Some(b), None], 0b100),
            (op @ (Op::Fadd | Op::Fsub), &[a, c]) => {
                ([Some(a), None, Some(c)], u8::from(op == Op::Fsub) << 2)
            }
            _ => return None,
        })
    }

    /// The half that the value was converted from, if all its users can read that instead.
    fn widened_half(&self, value: Value) -> Option<Value> {
        let (selected, &[half]) = (&self.state.values[value], self.nir.args(value)) else {
            return None;
        };
        // Past that, plain multiply-adds gain more by issuing in pairs.
        let most_uses = if self.config.info().vopd && self.config.wave_size == 32 {
            3
        } else {
            u32::MAX
        };
        let is_conversion = self.nir[value].op == Op::F2f
            && self.nir[half].ty == Type::B16
            && !self.nir.is_floating(half);
        (is_conversion && selected.arithmetic_uses == selected.uses && selected.uses <= most_uses)
            .then_some(half)
    }

    /// gfx900's `v_mad_mix` flushes denormal halves, so only the fused kind is used.
    pub fn mixed(&mut self, value: Value) -> Option<Operand> {
        let (inst, first) = (&self.nir[value], *self.nir.args(value).first()?);
        if !self.has(v_fma_mix_f32) || self.nir[first].ty != Type::B32 || self.stays_scalar(value) {
            return None;
        }
        if inst.op == Op::F2f && inst.ty == Type::B16 {
            // Two roundings may become one.
            let is_exact = (inst.flags | self.nir[first].flags).contains(Flags::EXACT);
            let is_free = self.only_use_of(first, self.nir[first].op).is_some() && !is_exact;
            return self.mix(v_fma_mixlo_f16, self.terms(first).filter(|_| is_free)?);
        }
        let terms = self.terms(value)?;
        let converts = terms
            .0
            .iter()
            .flatten()
            .any(|&term| self.widened_half(self.strip_signs(term).0).is_some());
        self.mix(v_fma_mix_f32, Some(terms).filter(|_| converts)?)
    }

    fn mix(&mut self, op: Hw, (terms, negations): Terms) -> Option<Operand> {
        let mut mods = Mods {
            neg: negations,
            ..Mods::default()
        };
        let mut srcs = [
            Operand::OFF,
            Operand::constant(1f32.to_bits()),
            Operand::ZERO,
        ];
        for (index, term) in terms.into_iter().enumerate() {
            let Some((bare, neg, abs)) = term.map(|term| self.strip_signs(term)) else {
                continue;
            };
            (mods.neg, mods.abs) = (
                mods.neg ^ u8::from(neg) << index,
                mods.abs | u8::from(abs) << index,
            );
            let half = self
                .widened_half(bare)
                .filter(|&half| self.state.values[half].operand.temp().is_some());
            srcs[index] = self.get(half.unwrap_or(bare));
            mods.op_sel_hi |= u8::from(half.is_some()) << index;
            if let Some(part) = half
                .and_then(|_| self.as_part(srcs[index]))
                .filter(|part| part.select == Select::Word1)
            {
                (srcs[index], mods.op_sel) = (part.word, mods.op_sel | 1 << index);
            }
        }
        // LLVM's assembler has no spelling for a 32-bit literal here.
        let has_literal = srcs
            .iter()
            .any(|&src| self.read_as(src, &op.info().srcs[0]).1);
        (!has_literal && self.reads_directly(op, &srcs)).then(|| self.valu_with(op, &srcs, mods)[0])
    }
}

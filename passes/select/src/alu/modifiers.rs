//! Float ops that are free as modifiers of another instruction.
//!
//! The long encoding can take the absolute value of each source and then negate it. It can scale
//! its result by 2, 4 or a half (`omod`), and then clamp it to the range from 0 to 1:
//!
//! ```text
//! %n = fneg %a
//! %s = fadd %n, %b
//! %t = fmul %s, 2.0       becomes     %t = v_add_f32 -%a, %b mul:2
//! ```
//!
//! A source modifier is found by the user, which looks through `fneg` and `fabs`. An output
//! modifier is added to the instruction that was emitted already, so its result must have no other
//! use.

use super::float::{MAXIMUM, one_instruction};
use crate::Selection;
use crate::builder::{Sources, source_bit};
use crate::values::require;
use shc_isa::Op::{self as Hw, v_cndmask_b32, v_pk_max_f16};
use shc_isa::{Modifiers, Omod, Variant};
use shc_machine::{AluModifiers, Operand};
use shc_nir::{Denormals, Flags, Op, Type, Value};

/// What a chain of `fneg` and `fabs` comes to.
#[derive(Clone, Copy)]
pub(super) enum SignChange {
    None,
    Negate,
    Absolute,
    NegatedAbsolute,
}

/// A value, as a change of sign on another.
#[derive(Clone, Copy)]
pub(super) struct Signed {
    pub bare: Value,
    pub change: SignChange,
}

impl SignChange {
    /// Makes this change to a source, inside any negation that `mods` has for it already.
    pub fn apply(self, mods: &mut AluModifiers, index: usize) {
        if matches!(self, Self::Negate | Self::NegatedAbsolute) {
            mods.neg ^= source_bit(index);
        }
        if matches!(self, Self::Absolute | Self::NegatedAbsolute) {
            mods.abs |= source_bit(index);
        }
    }
}

/// Modifiers that negate the sources with these bits.
pub(super) fn negating(neg: u8) -> AluModifiers {
    AluModifiers {
        neg,
        ..AluModifiers::default()
    }
}

/// Modifiers that clamp a float result, or saturate an integer one.
pub(super) fn clamping() -> AluModifiers {
    AluModifiers {
        clamp: true,
        ..AluModifiers::default()
    }
}

impl Selection<'_> {
    /// Looks through negations and absolute values, from the outside in.
    pub(super) fn strip_signs(&self, value: Value) -> Signed {
        let mut bare = value;
        let mut change = SignChange::None;
        loop {
            change = match (change, self.nir[bare].op) {
                (SignChange::None, Op::Fneg) => SignChange::Negate,
                (SignChange::Negate, Op::Fneg) => SignChange::None,
                (SignChange::None, Op::Fabs) => SignChange::Absolute,
                (SignChange::Negate, Op::Fabs) => SignChange::NegatedAbsolute,
                // Inside an absolute value the sign no longer matters.
                (_, Op::Fneg | Op::Fabs) => change,
                _ => return Signed { bare, change },
            };
            bare = self.nir.args(bare)[0];
        }
    }

    /// A float instruction, with the changes of its operands' signs as modifiers.
    pub(super) fn float_op(&mut self, op: Hw, args: &[Value]) -> Operand {
        self.float_op_with(op, args, AluModifiers::default())
    }

    /// The same, on top of some modifiers.
    pub(super) fn float_op_with(
        &mut self,
        op: Hw,
        args: &[Value],
        mut mods: AluModifiers,
    ) -> Operand {
        let takes_signs = op
            .modifiers(self.config.target)
            .contains(Modifiers::NEG | Modifiers::ABS);
        let mut srcs = Sources::new();
        for (index, (&arg, slot)) in args.iter().zip(op.info().srcs).enumerate() {
            if takes_signs && slot.ty.is_float() {
                let Signed { bare, change } = self.strip_signs(arg);
                change.apply(&mut mods, index);
                srcs.push(self.operand(bare));
            } else {
                srcs.push(self.operand(arg));
            }
        }
        self.valu_with(op, &srcs, mods)
    }

    /// A select of which a side has its sign changed. `v_cndmask_b32` takes the modifiers, and with
    /// them changes nothing but the sign bit.
    pub(super) fn select_with_signs(&mut self, value: Value) -> Option<Operand> {
        let [mut condition, if_true, if_false] = self.args(value);
        let is_changed = |side: Value| {
            matches!(self.nir[side].op, Op::Fneg | Op::Fabs) && self.is_in_vgprs(side)
        };
        let mut sides = [if_false, if_true].map(|side| (side, is_changed(side)));
        require(self.nir[value].ty == Type::B32 && sides.iter().any(|&(_, changed)| changed))?;
        require(self.info.float_mode(32).denormals != Denormals::Flush)?;
        if self.nir[condition].op == Op::Inot {
            condition = self.nir.args(condition)[0];
            sides.reverse();
        }
        let mut mods = AluModifiers::default();
        let mut srcs = Sources::new();
        for (index, (mut side, is_changed)) in sides.into_iter().enumerate() {
            if is_changed {
                let Signed { bare, change } = self.strip_signs(side);
                change.apply(&mut mods, index);
                side = bare;
            }
            srcs.push(self.operand(side));
        }
        srcs.push(self.as_mask(condition));
        Some(self.valu_with(v_cndmask_b32, &srcs, mods))
    }

    /// Gives a float back through the float unit, as the larger of itself and itself. That is how
    /// modifiers are applied when there is no other instruction to carry them.
    fn through_float_unit(&mut self, value: Value, mods: AluModifiers) -> Option<Operand> {
        let ty = self.nir[value].ty;
        Some(match ty.components {
            1 => self.float_op_with(MAXIMUM.for_bits(ty.bits)?, &[value, value], mods),
            _ => self.packed_op(v_pk_max_f16, &[value, value], mods),
        })
    }

    /// `fneg` or `fabs` as an instruction of its own, for the users that take no modifiers.
    pub(super) fn change_sign(&mut self, value: Value) -> Option<Operand> {
        let bits = self.nir[value].ty.bits;
        let Signed { bare, change } = self.strip_signs(value);
        let operand = self.operand(bare);
        // A bitwise op would let a denormal through.
        if self.info.float_mode(bits).denormals == Denormals::Flush {
            return self.through_float_unit(value, AluModifiers::default());
        }
        // One mask serves both a lone half and a packed pair.
        let sign = if bits == 16 { 0x8000_8000 } else { 0x8000_0000 };
        let (op, mask) = match change {
            SignChange::None => return Some(operand),
            SignChange::Negate => (Op::Ixor, sign),
            SignChange::Absolute => (Op::Iand, !sign),
            SignChange::NegatedAbsolute => (Op::Ior, sign),
        };
        let top = self.dword(operand, operand.dwords() - 1);
        let top = self.word_op(op, top, Operand::constant(mask));
        Some(match bits {
            64 => self.collect(&[self.dword(operand, 0), top]),
            _ => top,
        })
    }

    /// Whether the shader needs an instruction's exact result, or any of these special values.
    pub(super) fn must_keep(&self, value: Value, special: Flags) -> bool {
        let inst = &self.nir[value];
        let kept = inst.flags | self.info.float_mode(inst.ty.bits).preserve;
        kept.intersects(special | Flags::EXACT)
    }

    /// The modifiers of the float instruction that made a value, if this one may be added to them.
    fn output_modifiers(&mut self, value: Value, modifier: Modifiers) -> Option<&mut AluModifiers> {
        let operand = self.operand(value);
        require(self.is_fusible(value) && operand.is_vector())?;
        let nir_op = self.nir[value].op;
        require(one_instruction(nir_op).is_some() && nir_op != Op::FrexpExp)?;
        let (inst, op) = self.local_definition(operand)?;
        require(op.modifiers(self.config.target).contains(modifier))?;
        // A modifier forces the long encoding, and the sources may be legal only in the short one.
        require(self.reads_directly(op, self.program.srcs(inst)))?;
        Some(self.program.insts[inst].alu_mut())
    }

    /// A 32-bit product by 2, 4 or a half, as the `omod` of the instruction before it.
    pub(super) fn scale(&mut self, product: Value) -> Option<Operand> {
        let (Op::Fmul, &[arg, factor]) = (self.nir[product].op, self.nir.args(product)) else {
            return None;
        };
        let omod = match f32::from_bits(self.nir.constant(factor)? as u32) {
            2.0 => Omod::Mul2,
            4.0 => Omod::Mul4,
            0.5 => Omod::Div2,
            _ => return None,
        };
        // `omod` works only while denormals are flushed, and it turns -0 into +0.
        require(!self.info.keeps_denormals(32))?;
        let keeps_sign_of_zero = |value| self.must_keep(value, Flags::PRESERVE_SIGNED_ZERO);
        require(!keeps_sign_of_zero(product) && !keeps_sign_of_zero(arg))?;

        let mods = self.output_modifiers(arg, Modifiers::OMOD)?;
        require(mods.variant == Variant::Plain)?;
        mods.omod = omod;
        self.note_fused(product);
        Some(self.operand(arg))
    }

    /// `fsat`, as the clamp of the instruction before it if that can have one.
    pub(super) fn saturate(&mut self, arg: Value) -> Option<Operand> {
        if let Some(mods) = self.output_modifiers(arg, Modifiers::CLAMP) {
            mods.clamp = true;
            return Some(self.operand(arg));
        }
        self.through_float_unit(arg, clamping())
    }
}

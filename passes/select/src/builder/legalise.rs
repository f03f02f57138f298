//! Fits the sources of an ALU instruction to what its encodings can hold.
//!
//! - An *inline constant* is one of a few small integers and floats. It fits in a source's field,
//!   and is free. Any other constant is a *literal*: one more dword after the instruction, so there
//!   is at most one, of 32 bits.
//! - SGPRs and literals reach the vector unit over the *constant bus*, which carries one value for
//!   each instruction before gfx10, and two from then on. The same value twice counts once.
//! - A vector op may have a *short* encoding of one dword, whose second source must be a VGPR and
//!   which has no modifiers. The long one lifts both limits, but has no literal before gfx10.
//!
//! A source that does not fit is copied to a register that does. The encoding is chosen much later,
//! when the registers are known. It is enough here that there will be one.

use super::Sources;
use crate::Selection;
use crate::values::require;
use shc_isa::{Flags, Op as Hw, OperandInfo, Place, Type};
use shc_machine::{AluModifiers, Operand};

/// How a source of a multiply-add is read.
#[derive(Clone, Copy, PartialEq)]
enum Read {
    Vgpr,
    Inline,
    Literal,
    Sgpr,
}

/// Whether the op reads or writes a lane mask: a carry, a condition or a compare's result.
pub fn has_mask_operand(op: Hw) -> bool {
    let mut slots = op.info().defs.iter().chain(op.info().srcs);
    slots.any(|slot| slot.ty == Type::Mask)
}

/// The per-source bits of a modifier, once sources 0 and 1 have changed places.
fn swap_first_two(bits: u8) -> u8 {
    let first = bits & 1;
    let second = bits >> 1 & 1;
    bits & !0b11 | first << 1 | second
}

impl Selection<'_> {
    /// Whether the operand is a constant that is not inline in this slot.
    pub fn is_literal(&self, operand: Operand, slot: &OperandInfo) -> bool {
        let Some(bits) = operand.bits() else {
            return false;
        };
        let ty = slot.ty.in_wave(self.config.wave_size);
        let read = if ty.bits() == 16 { bits & 0xffff } else { bits };
        !ty.is_inline(read)
    }

    /// The operand, without the bits of a constant that a 16-bit slot does not read.
    fn cut_to_slot(&self, operand: Operand, slot: &OperandInfo) -> Operand {
        match operand.bits() {
            Some(bits) if slot.ty.in_wave(self.config.wave_size).bits() == 16 => {
                Operand::constant(bits as u32 & 0xffff)
            }
            _ => operand,
        }
    }

    /// The scalar unit has no bus to share, but reads no VGPR and only one literal.
    pub(super) fn legalise_salu(&mut self, op: Hw, srcs: &mut Sources) {
        let mut literal = None;
        // An scc that the op reads has no slot in the table, so it is left as it is.
        for (src, slot) in srcs.iter_mut().zip(op.info().srcs) {
            *src = self.cut_to_slot(*src, slot);
            let mut fits = true;
            if self.is_literal(*src, slot) {
                fits = src.dwords() == 1 && *literal.get_or_insert(*src) == *src;
            }
            *src = if fits && slot.place != Place::Sgpr {
                self.as_scalar(*src)
            } else {
                self.in_sgprs(*src)
            };
        }
    }

    /// Puts a scalar source first, where a short encoding can have it. Gives the op that does the
    /// same with its sources that way round: `v_subrev` for `v_sub`, `v_cmp_gt` for `v_cmp_lt`.
    pub(super) fn commute_scalar_first(
        &self,
        op: Hw,
        srcs: &mut Sources,
        mods: &mut AluModifiers,
    ) -> Hw {
        if let [first, second, ..] = &mut srcs[..]
            && first.is_vector()
            && !second.is_vector()
            && op.short_form(self.config.target).is_some()
            && let Some(commuted) = op.info().commuted
            && self.has(commuted)
        {
            std::mem::swap(first, second);
            mods.neg = swap_first_two(mods.neg);
            mods.abs = swap_first_two(mods.abs);
            mods.op_sel = swap_first_two(mods.op_sel);
            return commuted;
        }
        op
    }

    /// A multiply-add with one literal has short forms, such as `v_fmaak` for `a * b + K` and
    /// `v_fmamk` for `a * K + c`. On gfx9 they are its only forms that take a literal.
    pub(super) fn literal_form(
        &self,
        op: Hw,
        srcs: &mut Sources,
        mods: AluModifiers,
    ) -> Option<Hw> {
        use Read::*;
        let info = op.info();
        let &[a, b, c] = &srcs[..] else { return None };
        let slot = &info.srcs[0];
        let read = |src: Operand| match src.bits() {
            Some(_) if self.is_literal(src, slot) => Literal,
            Some(_) => Inline,
            None if src.is_vector() => Vgpr,
            None => Sgpr,
        };
        // The literal takes the constant bus, and only the first source can be an inline constant.
        let (form, ordered) = match (read(a), read(b), read(c)) {
            (Vgpr | Inline, Vgpr, Literal) => (info.literal_addend?, [a, b, c]),
            (Vgpr, Inline, Literal) => (info.literal_addend?, [b, a, c]),
            (Vgpr | Inline, Literal, Vgpr) => (info.literal_factor?, [a, b, c]),
            (Literal, Vgpr | Inline, Vgpr) => (info.literal_factor?, [b, a, c]),
            _ => return None,
        };
        require(self.has(form) && mods == AluModifiers::default())?;
        // With true16 a short form reaches only the halves of v0 to v127, and these have no other.
        require(!(self.config.info().true16 && slot.ty == Type::F16))?;
        for (index, slot) in info.srcs.iter().enumerate() {
            srcs[index] = self.cut_to_slot(ordered[index], slot);
        }
        Some(form)
    }

    /// The values that the constant bus can carry for this op.
    fn bus_width(&self, op: Hw) -> usize {
        if op.is(Flags::NARROW_BUS) {
            1
        } else {
            self.config.info().constant_bus as usize
        }
    }

    /// Whether the long encoding can read these sources without a copy. A rule asks before it
    /// fuses, since a copy would cost the instruction that fusing saves.
    pub fn reads_directly(&self, op: Hw, srcs: &[Operand]) -> bool {
        let mut sgprs = 0;
        let mut literals = 0;
        for (index, (&src, slot)) in srcs.iter().zip(op.info().srcs).enumerate() {
            if srcs[..index].contains(&src) {
                continue;
            }
            if src.is_scalar() {
                sgprs += 1;
            } else if self.is_literal(src, slot) {
                literals += 1;
            }
        }
        let most_literals = usize::from(self.config.info().vop3_literal);
        sgprs + literals <= self.bus_width(op) && literals <= most_literals
    }

    pub(super) fn legalise_valu(&mut self, op: Hw, srcs: &mut Sources, mods: AluModifiers) {
        let slots = op.info().srcs;
        let mut bus = Sources::new();

        // Sources that must be in one file go first, since they have no other way than the bus.
        for (src, slot) in srcs.iter_mut().zip(slots) {
            *src = match slot.place {
                Place::Vgpr | Place::Vector => self.in_vgprs(*src),
                Place::Sgpr => self.in_sgprs(*src),
                Place::Scalar if self.is_literal(*src, slot) => self.in_sgprs(*src),
                Place::Scalar => self.as_scalar(*src),
                _ => continue,
            };
            if src.is_scalar() {
                bus.push(*src);
            }
        }

        // An op with a mask is short only if the mask lands in vcc, which is not known yet.
        let is_short = op.short_form(self.config.target).is_some()
            && !has_mask_operand(op)
            && mods == AluModifiers::default()
            && srcs.get(1).is_none_or(|second| second.bits().is_none());

        // The other sources take what is left of the bus, in their order.
        for (index, (src, slot)) in srcs.iter_mut().zip(slots).enumerate() {
            if slot.place != Place::Any {
                continue;
            }
            *src = self.cut_to_slot(*src, slot);
            let is_literal = self.is_literal(*src, slot);
            let needs_bus = (src.is_scalar() || is_literal) && !bus.contains(src);
            if !needs_bus {
                continue;
            }
            if bus.len() >= self.bus_width(op) {
                *src = self.in_vgprs(*src);
                continue;
            }
            if is_literal {
                let has_field = self.config.info().vop3_literal || (is_short && index == 0);
                let is_first = bus.iter().all(|other| other.bits().is_none());
                if !(has_field && is_first && src.dwords() == 1) {
                    *src = self.in_sgprs(*src);
                }
            }
            bus.push(*src);
        }
    }
}

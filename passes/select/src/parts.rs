//! Bytes and halves that an instruction reads or writes in place, by SDWA or `op_sel`, with no shift or pack beside it.

use crate::Selection;
use crate::emit::Sources;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Modifiers, Mods, Sdwa, Select, Type, Unused, Variant};
use shc_machine::{Class, InstFlags, InstId, Operand};

/// A byte or a half of a dword, extended.
#[derive(Clone, Copy)]
pub struct Part {
    pub word: Operand,
    pub select: Select,
    pub signed: bool,
}

impl Selection<'_> {
    /// The hardware instruction in this block that defines the operand.
    pub fn maker(&self, operand: Operand) -> Option<(InstId, Hw)> {
        let inst = *self
            .state
            .definitions
            .get(operand.temp()?.0 as usize)
            .filter(|&&inst| inst >= self.block_start)?;
        Some((inst, self.program.op(inst).hardware()?))
    }

    /// What the operand is a part of, if that is all that its instruction did.
    pub fn as_part(&self, operand: Operand) -> Option<Part> {
        let (inst, op) = self.maker(operand)?;
        let (word, offset, bits) = match (op, self.program.srcs(inst)) {
            (v_lshrrev_b32 | v_ashrrev_i32, &[shift, word])
            | (s_lshr_b32 | s_ashr_i32, &[word, shift]) => {
                (word, shift.bits()?, 32u64.checked_sub(shift.bits()?)?)
            }
            (v_and_b32, &[mask, word]) | (s_and_b32, &[word, mask]) => (
                word,
                0,
                mask.bits()
                    .filter(|mask| matches!(mask, 0xff | 0xffff))?
                    .count_ones()
                    .into(),
            ),
            (v_bfe_u32 | v_bfe_i32, &[word, offset, bits]) => (word, offset.bits()?, bits.bits()?),
            (s_bfe_u32 | s_bfe_i32, &[word, field]) => {
                (word, field.bits()? & 0xffff, field.bits()? >> 16)
            }
            _ => return None,
        };
        let select = Select::ALL
            .into_iter()
            .find(|select| select.field() == (offset as u32, bits as u32))?;
        let is_plain = self.program.insts[inst].mods() == Mods::default()
            && select != Select::Dword
            && word.temp().is_some();
        is_plain.then_some(Part {
            word,
            select,
            signed: matches!(op, v_ashrrev_i32 | s_ashr_i32 | v_bfe_i32 | s_bfe_i32),
        })
    }

    /// SDWA has no literal, and no field for a carry or a select's mask.
    fn sdwa_of(&self, op: Hw, srcs: &[Operand], mods: Mods) -> Option<Sdwa> {
        let info = op.info();
        let has_mask = info
            .defs
            .iter()
            .chain(info.srcs)
            .any(|slot| slot.ty == Type::Mask);
        let has_literal = srcs
            .iter()
            .zip(info.srcs)
            .any(|(&src, slot)| self.read_as(src, slot).1);
        if !op.modifiers(self.config.target).contains(Modifiers::SDWA)
            || has_mask
            || has_literal
            || mods.op_sel != 0
        {
            return None;
        }
        match mods.variant {
            Variant::Plain => Some(Sdwa::default()),
            Variant::Sdwa(sdwa) => Some(sdwa),
            _ => None,
        }
    }

    /// Lets the instruction read parts where they lie. Their own instructions go if nothing else needs them.
    pub fn read_parts(&self, op: Hw, srcs: &mut Sources, mods: &mut Mods) {
        for (index, slot) in op.info().srcs.iter().enumerate().take(srcs.len()) {
            let Some(part) = self.as_part(srcs[index]) else {
                continue;
            };
            if part.select == Select::Word1
                && slot.is_half()
                && part.word.is_vector()
                && mods.variant == Variant::Plain
                && op.op_sel_operands(self.config.target) >> index & 1 == 1
            {
                (srcs[index], mods.op_sel) = (part.word, mods.op_sel | 1 << index);
            } else if matches!(slot.ty, Type::B32 | Type::B16)
                || (slot.ty == Type::F16 && part.select == Select::Word1)
            {
                let Some(mut sdwa) = self
                    .sdwa_of(op, srcs, *mods)
                    .filter(|_| self.reads_directly(op, srcs))
                else {
                    continue;
                };
                let mut changed = srcs.clone();
                changed[index] = part.word;
                if self.reads_directly(op, &changed) {
                    sdwa.src_sel[index] = part.select;
                    sdwa.sext |= u8::from(part.signed && slot.ty != Type::F16) << index;
                    (*srcs, mods.variant) = (changed, Variant::Sdwa(sdwa));
                }
            }
        }
    }

    /// Repeats the instruction that made `high`, so that it writes beside `low`.
    pub fn write_beside(&mut self, low: Operand, high: Operand) -> Option<Operand> {
        let (inst, mut op) = self.maker(high)?;
        let (mut mods, mut srcs) = (
            self.program.insts[inst].mods(),
            self.program.srcs(inst).iter().copied().collect::<Sources>(),
        );
        let result = op.info().defs.first()?;
        if !result.is_half()
            || op.info().memory.is_some()
            || !self.program.insts[inst].flags.is_empty()
        {
            return None;
        }
        if op == v_fma_mixlo_f16 {
            op = v_fma_mixhi_f16;
        } else if op.op_sel_operands(self.config.target) & Mods::OP_SEL_DEF != 0
            && mods.variant == Variant::Plain
            && self.reads_directly(op, &srcs)
        {
            mods.op_sel |= Mods::OP_SEL_DEF;
        } else {
            let sdwa = self.sdwa_of(op, &srcs, mods)?;
            mods.variant = Variant::Sdwa(Sdwa {
                dst_sel: Select::Word1,
                dst_unused: Unused::Preserve,
                ..sdwa
            });
        }
        // A tied source must die here. The allocator drops the copy if `low` does.
        srcs.push(self.copy(Class::V1, low));
        let pair = self.program.new_temp(Class::V1);
        let inst = self.push(op, &[pair], &srcs);
        self.program.insts[inst].set_mods(mods);
        self.program.insts[inst].flags = InstFlags::TIED;
        Some(pair)
    }
}

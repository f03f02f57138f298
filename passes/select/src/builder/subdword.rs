//! Reads and writes bytes and halves in place, with no shift or pack beside the instruction.
//!
//! Two encodings can do so. SDWA (sub-dword addressing, up to gfx1030) picks any byte or half of a
//! source or of the result. `op_sel` picks the high half, for 16-bit operands only:
//!
//! ```text
//! %b = v_bfe_u32 %word, 8, 8
//! %s = v_add_u32 %b, %x           becomes     %s = v_add_u32 %word, %x src0_sel:BYTE_1
//! ```
//!
//! These rules match machine instructions and not NIR, because many NIR ops end as the same
//! extraction. It stays behind, and goes as dead code if nothing else needs it.

use super::legalise::has_mask_operand;
use super::{Sources, source_bit};
use crate::Selection;
use crate::alu::Extension;
use crate::values::require;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Flags, Modifiers, Sdwa, Select, Type, Unused, Variant};
use shc_machine::{AluModifiers, Class, InstFlags, Operand};

/// The bit of `op_sel` that stands for the result.
const RESULT_BIT: u8 = shc_isa::Mods::OP_SEL_DEF;

/// A byte or a half of a dword, extended to 32 bits.
#[derive(Clone, Copy)]
pub struct Subdword {
    pub word: Operand,
    pub select: Select,
    pub extension: Extension,
}

/// The bits that an instruction extracts from a dword.
struct Field {
    word: Operand,
    offset: u64,
    bits: u64,
}

/// The field that an instruction extracts, if that is what it does.
fn extracted_field(op: Hw, srcs: &[Operand]) -> Option<Field> {
    let offset;
    let bits;
    let word = match (op, srcs) {
        (v_lshrrev_b32 | v_ashrrev_i32, &[shift, word])
        | (s_lshr_b32 | s_ashr_i32, &[word, shift]) => {
            offset = shift.bits()?;
            bits = 32u64.checked_sub(offset)?;
            word
        }
        (v_and_b32, &[mask, word]) | (s_and_b32, &[word, mask]) => {
            offset = 0;
            bits = match mask.bits()? {
                0xff => 8,
                0xffff => 16,
                _ => return None,
            };
            word
        }
        (v_bfe_u32 | v_bfe_i32, &[word, start, width]) => {
            offset = start.bits()?;
            bits = width.bits()?;
            word
        }
        // The scalar form has the offset and the width in one source.
        (s_bfe_u32 | s_bfe_i32, &[word, both]) => {
            offset = both.bits()? & 0xffff;
            bits = both.bits()? >> 16;
            word
        }
        _ => return None,
    };
    Some(Field { word, offset, bits })
}

impl Selection<'_> {
    /// The byte or half that an operand is, if its instruction did nothing but extract one.
    pub fn as_subdword(&self, operand: Operand) -> Option<Subdword> {
        let (inst, op) = self.local_definition(operand)?;
        let Field { word, offset, bits } = extracted_field(op, self.program.srcs(inst))?;
        let select = Select::ALL
            .into_iter()
            .find(|select| select.field() == (offset as u32, bits as u32))?;
        require(select != Select::Dword && word.temp().is_some())?;
        // With modifiers, the instruction may itself read only a part of `word`.
        require(self.program.insts[inst].alu() == AluModifiers::default())?;
        let extension = match op {
            v_ashrrev_i32 | s_ashr_i32 | v_bfe_i32 | s_bfe_i32 => Extension::Sign,
            _ => Extension::Zero,
        };
        Some(Subdword {
            word,
            select,
            extension,
        })
    }

    /// The SDWA word that an instruction has or could be given.
    fn sdwa_of(&self, op: Hw, srcs: &[Operand], mods: AluModifiers) -> Option<Sdwa> {
        require(op.modifiers(self.config.target).contains(Modifiers::SDWA))?;
        // That word stands where a literal would, and has no field for a carry or a condition.
        let mut slotted = srcs.iter().zip(op.info().srcs);
        let has_literal = slotted.any(|(&src, slot)| self.is_literal(src, slot));
        require(!has_literal && !has_mask_operand(op) && mods.op_sel == 0)?;
        match mods.variant {
            Variant::Plain => Some(Sdwa::default()),
            Variant::Sdwa(sdwa) => Some(sdwa),
            _ => None,
        }
    }

    /// Lets an instruction read each extracted byte or half from the dword that it lies in.
    pub(super) fn read_subdwords_in_place(
        &self,
        op: Hw,
        srcs: &mut Sources,
        mods: &mut AluModifiers,
    ) {
        for (index, slot) in op.info().srcs.iter().enumerate().take(srcs.len()) {
            let Some(subdword) = self.as_subdword(srcs[index]) else {
                continue;
            };
            let is_high_half = subdword.select == Select::Word1;
            // `op_sel` comes first, since it leaves the instruction free to have a literal.
            if is_high_half
                && slot.is_half()
                && subdword.word.is_vector()
                && mods.variant == Variant::Plain
                && op.op_sel_operands(self.config.target) & source_bit(index) != 0
            {
                srcs[index] = subdword.word;
                mods.op_sel |= source_bit(index);
                continue;
            }

            // Of a float, only a whole f16 makes sense as a part, and the low one needs no select.
            let is_integer = matches!(slot.ty, Type::B32 | Type::B16);
            if !(is_integer || (slot.ty == Type::F16 && is_high_half)) {
                continue;
            }
            let Some(mut sdwa) = self.sdwa_of(op, srcs, *mods) else {
                continue;
            };
            let mut in_place = srcs.clone();
            in_place[index] = subdword.word;
            if self.reads_directly(op, srcs) && self.reads_directly(op, &in_place) {
                sdwa.src_sel[index] = subdword.select;
                if is_integer && subdword.extension == Extension::Sign {
                    sdwa.sext |= source_bit(index);
                }
                *srcs = in_place;
                mods.variant = Variant::Sdwa(sdwa);
            }
        }
    }

    /// Packs two halves by repeating the instruction that made `high`, so that it writes the high
    /// half of a register that already holds `low`.
    pub fn write_beside(&mut self, low: Operand, high: Operand) -> Option<Operand> {
        let (original, mut op) = self.local_definition(high)?;
        require(op.info().defs.first()?.is_half() && op.info().memory.is_none())?;
        require(!op.is(Flags::GRAPHICS))?;
        // An instruction with a constraint on its registers cannot take another.
        require(self.program.insts[original].flags.is_empty())?;
        let mut mods = self.program.insts[original].alu();
        let mut srcs: Sources = self.program.srcs(original).iter().copied().collect();

        if op == v_fma_mixlo_f16 {
            op = v_fma_mixhi_f16;
        } else if op.op_sel_operands(self.config.target) & RESULT_BIT != 0
            && mods.variant == Variant::Plain
            && self.reads_directly(op, &srcs)
        {
            mods.op_sel |= RESULT_BIT;
        } else {
            mods.variant = Variant::Sdwa(Sdwa {
                dst_sel: Select::Word1,
                dst_unused: Unused::Preserve,
                ..self.sdwa_of(op, &srcs, mods)?
            });
        }
        // The result overwrites its tied source, which must so die here. If `low` itself does, the
        // allocator drops the copy.
        srcs.push(self.copy(Class::V1, low));
        let packed = self.program.new_temp(Class::V1);
        let inst = self.push(op, &[packed], &srcs);
        *self.program.insts[inst].alu_mut() = mods;
        self.program.insts[inst].flags = InstFlags::TIED;
        Some(packed)
    }
}

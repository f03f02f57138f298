//! Ops that only move bits: vectors and their components, selects, and changes of integer size.
//!
//! They run on the unit where their operands already are. Many need no instruction, since an
//! operand can name a part of a tuple, and a narrow value may have garbage above it.

use super::packed::{Half, PACKED, Side};
use super::{Extension, ONE};
use crate::Selection;
use crate::values::require;
use arrayvec::ArrayVec;
use shc_machine::Operand;
use shc_nir::{Attrs, Op, Type, Value};

/// 1.0 as an f16.
const HALF_ONE: u32 = 0x3c00;

impl Selection<'_> {
    pub(super) fn movement(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let args = self.nir.args(value);
        let first = *args.first()?;
        let from = self.nir[first].ty;
        let to = inst.ty;
        Some(match (inst.op, inst.attrs) {
            (Op::Mov, _) if from.components == 1 && to == from => self.operand(first),
            (Op::Mov | Op::Vec, _) if to == PACKED => self.pack(value)?,
            (Op::Pack32_2x16Split, _) => self.pack(value)?,
            (Op::Mov, Attrs::Swizzle(swizzle)) if to.components == 1 => {
                self.component(first, swizzle.get(0), to.bits)
            }
            (Op::Vec, _) if from.bits == 16 => self.pack_in_pairs(args)?,
            (Op::Vec | Op::Pack64_2x32Split, _) if from.bits >= 32 => {
                let parts: ArrayVec<_, 16> = args.iter().map(|&arg| self.operand(arg)).collect();
                self.collect(&parts)
            }
            (Op::Unpack64_2x32SplitX, _) => self.component(first, 0, 32),
            (Op::Unpack64_2x32SplitY, _) => self.component(first, 1, 32),
            // The same register under another type.
            (Op::Pack32_2x16 | Op::Unpack32_2x16 | Op::Unpack32_2x16SplitX, _) => {
                self.operand(first)
            }
            (Op::Unpack32_2x16SplitY, _) => {
                // The shift brings zeros in above the half.
                self.note_clean(value);
                self.component(first, 1, 16)
            }
            (Op::U2u, _) => self.resize(value, Extension::Zero)?,
            (Op::I2i, _) => self.resize(value, Extension::Sign)?,
            (Op::B2i, _) if to.bits < 64 => {
                self.note_clean(value);
                if self.is_mask(first) {
                    self.select_by(first, ONE, Operand::ZERO)
                } else {
                    // A flag is that number already.
                    self.operand(first)
                }
            }
            (Op::B2f, _) => {
                let one = match to.bits {
                    16 => Operand::constant(HALF_ONE),
                    32 => Operand::constant(1f32.to_bits()),
                    _ => Operand::wide_constant(1f64.to_bits())?,
                };
                self.select_by(first, one, Operand::signed(0, one.dwords()))
            }
            (Op::Bcsel, _) if let Some(sum) = self.add_condition(value) => sum,
            (Op::Bcsel, _) if let Some(picked) = self.select_with_signs(value) => picked,
            (Op::Bcsel, _) if from == Type::BOOL && to.total_bits() <= 64 => {
                let [_, if_true, if_false] = self.sources(value);
                self.select_by(first, if_true, if_false)
            }
            _ => return None,
        })
    }

    /// One element of a value that is read as a vector of elements of this size.
    pub fn component(&mut self, vector: Value, index: u8, bits: u8) -> Operand {
        let start = u32::from(self.position_of(vector, index)) * u32::from(bits);
        let vector = self.operand(vector);
        let first_dword = (start / 32) as u8;
        if bits == 64 {
            return self.part(vector, first_dword, 2);
        }
        let word = self.dword(vector, first_dword);
        match start % 32 {
            0 => word,
            // The later elements stay above it, as garbage.
            shift => self.word_op(Op::Ushr, word, Operand::constant(shift)),
        }
    }

    /// A change of size between integers of up to 32 bits.
    fn resize(&mut self, value: Value, extension: Extension) -> Option<Operand> {
        let [arg] = self.args(value);
        let from_bits = self.nir[arg].ty.bits;
        let to_bits = self.nir[value].ty.bits;
        require(from_bits < 64 && to_bits < 64)?;
        let operand = self.operand(arg);
        // Narrowing only declares the upper bits to be garbage.
        if to_bits <= from_bits {
            return Some(operand);
        }
        if extension == Extension::Zero {
            self.note_clean(value);
            if self.selected(arg).is_clean {
                return Some(operand);
            }
        }
        let Half { word, side } = self.half(arg);
        Some(match (from_bits, side) {
            // One shift both takes a high half out and extends it.
            (16, Side::High) => self.extract(word, 16..32, extension),
            _ => self.extract(operand, 0..from_bits.into(), extension),
        })
    }
}

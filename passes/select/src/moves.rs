//! Ops that only move bits: vectors, packs, selects and changes of integer size. They run on the unit where their
//! operands already are, and many need no instruction, since a narrow value may have garbage above it.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Mods;
use shc_isa::Op::{self as Hw, *};
use shc_machine::Operand;
use shc_nir::{Attrs, Op, Type, Value};

/// A 16-bit value, as a dword and whether it is the high half of that.
pub type Half = (Operand, bool);

impl Selection<'_> {
    pub fn movement(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        let (bits, from) = (inst.ty.bits, self.nir[*args.first()?].ty);
        Some(match (inst.op, inst.attrs) {
            (Op::Mov, _) if from.components == 1 && inst.ty == from => self.get(args[0]),
            (Op::Mov | Op::Vec, _) if inst.ty == Type::vector(16, 2) => {
                let halves = self.pair_of_halves(value)?;
                self.pack(halves, args)
            }
            (Op::Pack32_2x16Split, _) => {
                let halves = self.args(value).map(|arg| self.half(arg));
                self.pack(halves, args)
            }
            (Op::Mov, Attrs::Swizzle(swizzle)) if inst.ty.components == 1 => {
                let (vector, start) = (
                    self.get(args[0]),
                    u32::from(swizzle.get(0)) * u32::from(bits),
                );
                match (bits, start % 32) {
                    (64, _) => self.part(vector, (start / 32) as u8, 2),
                    (_, 0) => self.dword(vector, (start / 32) as u8),
                    (_, shift) => self.word_op(
                        Op::Ushr,
                        self.dword(vector, (start / 32) as u8),
                        Operand::constant(shift),
                    ),
                }
            }
            (Op::Vec | Op::Pack64_2x32Split, _) if from.bits >= 32 => {
                let parts: ArrayVec<_, 16> = args.iter().map(|&arg| self.get(arg)).collect();
                self.collect(&parts)
            }
            (Op::Unpack64_2x32SplitX | Op::Unpack64_2x32SplitY, _) => {
                let pair = self.get(args[0]);
                self.dword(pair, (inst.op == Op::Unpack64_2x32SplitY).into())
            }
            (Op::Pack32_2x16 | Op::Unpack32_2x16 | Op::Unpack32_2x16SplitX, _) => self.get(args[0]),
            (Op::Unpack32_2x16SplitY, _) => {
                let word = self.get(args[0]);
                let high = self.word_op(Op::Ushr, word, Operand::constant(16));
                self.clean(value, high)?
            }
            (Op::I2i | Op::U2u, _) if bits < 64 && from.bits < 64 => {
                let (operand, signed) = (self.get(args[0]), inst.op == Op::I2i);
                if bits <= from.bits {
                    return Some(operand);
                }
                let is_extended = !signed && self.state.values[args[0]].is_clean;
                self.state.values[value].is_clean = !signed;
                match (from.bits, self.half(args[0])) {
                    _ if is_extended => operand,
                    (16, (word, true)) => self.field(word, 16, 16, signed),
                    _ => self.field(operand, 0, from.bits.into(), signed),
                }
            }
            (Op::B2i, _) if bits < 64 => {
                let is_flag = !self.is_mask(args[0]);
                let number = if is_flag {
                    self.get(args[0])
                } else {
                    self.select_by(args[0], Operand::constant(1), Operand::ZERO)
                };
                self.clean(value, number)?
            }
            (Op::B2f, _) => match bits {
                16 => self.select_by(args[0], Operand::constant(0x3c00), Operand::ZERO),
                32 => self.select_by(args[0], Operand::constant(1f32.to_bits()), Operand::ZERO),
                _ => self.select_by(
                    args[0],
                    Operand::wide_constant(1f64.to_bits())?,
                    Operand::signed(0, 2),
                ),
            },
            (Op::Bcsel, _) if let Some(counted) = self.count_if(value) => counted,
            (Op::Bcsel, _) if from == Type::BOOL && inst.ty.total_bits() <= 64 => {
                let (if_true, if_false) = (self.get(args[1]), self.get(args[2]));
                self.select_by(args[0], if_true, if_false)
            }
            _ => return None,
        })
    }

    /// Looks through the instruction that took a 16-bit value out of a dword.
    fn half(&mut self, value: Value) -> Half {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        match (inst.op, inst.attrs) {
            (Op::Unpack32_2x16SplitY, _) => (self.get(args[0]), true),
            (Op::Mov, Attrs::Swizzle(swizzle)) if self.nir[args[0]].ty == Type::vector(16, 2) => {
                (self.get(args[0]), swizzle.get(0) == 1)
            }
            _ => (self.get(value), false),
        }
    }

    /// Where the components of a packed `vec` or `mov` come from.
    fn pair_of_halves(&mut self, value: Value) -> Option<[Half; 2]> {
        match (self.nir[value].attrs, self.nir.args(value)) {
            (Attrs::Swizzle(swizzle), &[vector]) if self.nir[vector].ty.components <= 2 => {
                Some([0, 1].map(|component| (self.get(vector), swizzle.get(component) == 1)))
            }
            (_, &[low, high]) if self.nir[value].op == Op::Vec => {
                Some([self.half(low), self.half(high)])
            }
            _ => None,
        }
    }

    fn pack(
        &mut self,
        [(low, low_is_high), (high, high_is_high)]: [Half; 2],
        args: &[Value],
    ) -> Operand {
        let low_is_clean = args.len() == 2 && self.state.values[args[0]].is_clean;
        if let &[_, last] = args
            && !low_is_high
            && !high_is_high
            && low.is_vector()
            && self.state.values[last].uses == 1
            && let Some(pair) = self.write_beside(low, high)
        {
            return pair;
        }
        if let (Some(low), Some(high)) = (low.bits(), high.bits()) {
            let half =
                |bits: u64, is_high: bool| u32::from((bits >> (16 * u32::from(is_high))) as u16);
            return Operand::constant(half(low, low_is_high) | half(high, high_is_high) << 16);
        }
        match (
            low.is_vector() || high.is_vector(),
            low_is_high,
            high_is_high,
        ) {
            (_, false, true) if low == high => low,
            (false, false, false) => self.salu(s_pack_ll_b32_b16, [low, high]),
            (false, false, true) => self.salu(s_pack_lh_b32_b16, [low, high]),
            (false, true, true) => self.salu(s_pack_hh_b32_b16, [low, high]),
            (_, true, false) => self.valu(v_alignbit_b32, [high, low, Operand::constant(16)]),
            (_, false, false) if low_is_clean => {
                self.valu(v_lshl_or_b32, [high, Operand::constant(16), low])
            }
            _ => {
                // Bytes 0 to 3 are the second source's, and 4 to 7 the first's.
                let bytes =
                    |first: u32, is_high: bool| (first + 2 * u32::from(is_high)) * 0x0101 + 0x0100;
                self.valu(
                    v_perm_b32,
                    [
                        high,
                        low,
                        Operand::constant(bytes(0, low_is_high) | bytes(4, high_is_high) << 16),
                    ],
                )
            }
        }
    }

    /// The chips differ in what an inline constant puts in the high half of a packed source.
    pub fn packed_constant_in_sgpr(&mut self, operand: Operand) -> Operand {
        if operand.bits().is_some_and(|bits| bits != 0) {
            self.in_sgprs(operand)
        } else {
            operand
        }
    }

    /// An op on two halves at once. Swizzles and negations of its sources become modifiers.
    pub fn packed_op(&mut self, op: Hw, args: &[Value], mut mods: Mods) -> Operand {
        mods.op_sel_hi = Mods::of(op).op_sel_hi;
        let mut srcs = ArrayVec::<_, 3>::new();
        for (index, mut arg) in args.iter().copied().enumerate() {
            if self.nir[arg].op == Op::Fneg && op.info().srcs[index].ty.is_float() {
                (arg, mods.neg) = (self.nir.args(arg)[0], mods.neg ^ 1 << index);
            }
            let operand = match self.pair_of_halves(arg) {
                Some([(low, low_is_high), (high, high_is_high)])
                    if low == high && low.bits().is_none() =>
                {
                    mods.op_sel |= u8::from(low_is_high) << index;
                    mods.op_sel_hi &= !(u8::from(!high_is_high) << index);
                    low
                }
                _ => self.get(arg),
            };
            srcs.push(self.packed_constant_in_sgpr(operand));
        }
        self.valu_with(
            op,
            &srcs,
            Mods {
                neg_hi: mods.neg,
                ..mods
            },
        )[0]
    }
}

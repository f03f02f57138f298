//! Splits vector arithmetic into scalars, so that every other part deals with scalars alone.
//!
//! What remains of vectors is `vec`, `mov`, the results of intrinsics and of `cube_amd`, and
//! arithmetic on a pair of halves.

use super::Simplifier;
use crate::*;
use arrayvec::ArrayVec;

/// Whether the hardware does this op on both halves of a register at once.
pub fn is_packed(op: Op, ty: Type) -> bool {
    use Op::*;
    ty == Type::vector(16, 2)
        && (matches!(
            op,
            Fadd | Fmul | Ffma | Fmin | Fmax | Fneg | Fsat | Iadd | Isub | Imul | Iand | Ior | Ixor
        ) || matches!(
            op,
            Imin | Imax | Umin | Umax | IaddSat | IsubSat | UaddSat | UsubSat
        ))
}

impl Simplifier {
    /// Joins 1 to 16 scalars of one size.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        if let [only] = *components {
            return only;
        }
        let ty = Type::vector(self.ty(components[0]).bits, components.len() as u8);
        let function = self.function();
        if let Some(&whole) = function.args(components[0]).first() {
            let is_channel = |(&value, index): (&Value, u8)| {
                function[value].attrs == Attrs::Swizzle(Swizzle::new([index]))
                    && function.args(value) == [whole]
            };
            if self.ty(whole) == ty && components.iter().zip(0..).all(is_channel) {
                return whole;
            }
            let ops = [components[0], components[1]].map(|half| function[half].op);
            let halves =
                ops == [Op::Unpack32_2x16SplitX, Op::Unpack32_2x16SplitY] && ty.components == 2;
            if halves && function.args(components[1]) == [whole] {
                return self.vector_alu(Op::Unpack32_2x16, ty, &[whole]);
            }
        }
        self.emit(Op::Vec, ty, components, Attrs::None)
    }

    /// A vector of components that are made one by one.
    pub fn vector_of(
        &mut self,
        count: u8,
        mut component: impl FnMut(&mut Self, u8) -> Value,
    ) -> Value {
        let components: ArrayVec<Value, 16> =
            (0..count).map(|index| component(self, index)).collect();
        self.vector(&components)
    }

    /// One component of a vector, counted from 0.
    #[inline]
    pub fn channel(&mut self, vector: Value, component: u8) -> Value {
        let Inst { op, ty, .. } = self.function()[vector];
        match op {
            _ if ty.components == 1 => vector,
            Op::Vec => self.function().args(vector)[usize::from(component)],
            Op::Unpack32_2x16 => {
                let half =
                    [Op::Unpack32_2x16SplitX, Op::Unpack32_2x16SplitY][usize::from(component)];
                self.alu(half, &[self.function().args(vector)[0]])
            }
            _ => self.emit(
                Op::Mov,
                Type::scalar(ty.bits),
                &[vector],
                Attrs::Swizzle(Swizzle::new([component])),
            ),
        }
    }

    pub(super) fn swizzle(&mut self, vector: Value, swizzle: Swizzle, count: u8) -> Value {
        self.vector_of(count, |this, index| {
            this.channel(vector, swizzle.get(index))
        })
    }

    pub(super) fn vector_alu(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op == Op::CubeAmd {
            return self.emit(op, ty, args, Attrs::None);
        }
        if op.info().result.components != 0 {
            return if ty.components == 1 {
                self.pack(op, args[0])
            } else {
                self.unpack(op, ty, args[0])
            };
        }
        let function = self.function();
        let is_constant = |&arg: &Value| {
            function[arg].op == Op::Vec
                && function
                    .args(arg)
                    .iter()
                    .all(|&half| function.is_floating(half))
        };
        if is_packed(op, ty) && !args.iter().all(is_constant) {
            return self.emit(op, ty, args, Attrs::None);
        }
        self.vector_of(ty.components, |this, index| {
            let scalars: ArrayVec<Value, 4> =
                args.iter().map(|&arg| this.channel(arg, index)).collect();
            this.typed_alu(op, Type::scalar(ty.bits), &scalars)
        })
    }

    fn pack(&mut self, op: Op, vector: Value) -> Value {
        let Inst { op: maker, ty, .. } = self.function()[vector];
        match (op, maker) {
            (Op::Pack32_2x16, Op::Unpack32_2x16) => return self.function().args(vector)[0],
            (Op::Pack32_2x16, maker) if maker != Op::Vec => {
                return self.emit(op, Type::B32, &[vector], Attrs::None);
            }
            _ => {}
        }
        let mut parts: ArrayVec<Value, 4> = (0..ty.components)
            .map(|index| self.channel(vector, index))
            .collect();
        let bits = 32 / ty.components;
        for part in &mut parts {
            *part = self.narrow_for_packing(op, bits, *part);
        }
        match op {
            Op::Pack64_2x32 => self.alu(Op::Pack64_2x32Split, &parts),
            Op::Pack64_4x16 => {
                let words = [0, 2].map(|at| self.alu(Op::Pack32_2x16Split, &parts[at..at + 2]));
                self.alu(Op::Pack64_2x32Split, &words)
            }
            Op::PackHalf2x16 => self.alu(Op::PackHalf2x16Split, &parts),
            _ if bits == 16 => self.alu(Op::Pack32_2x16Split, &parts),
            _ => self.alu(Op::Pack32_4x8Split, &parts),
        }
    }

    /// Clamps and scales one component as a packing op asks.
    fn narrow_for_packing(&mut self, op: Op, bits: u8, part: Value) -> Value {
        let most = Type::scalar(bits).mask();
        let word = match op {
            Op::PackUnorm2x16 | Op::PackUnorm4x8 => {
                let clamped = self.alu(Op::Fsat, &[part]);
                self.scale_and_round(clamped, most)
            }
            Op::PackSnorm2x16 | Op::PackSnorm4x8 => {
                let [low, high] = [-1.0, 1.0].map(|limit| self.float(32, limit));
                let raised = self.alu(Op::Fmax, &[part, low]);
                let clamped = self.alu(Op::Fmin, &[raised, high]);
                self.scale_and_round(clamped, most / 2)
            }
            Op::PackUint2x16 => {
                let high = self.constant(32, most);
                self.alu(Op::Umin, &[part, high])
            }
            Op::PackSint2x16 => {
                let [low, high] = [!(most / 2), most / 2].map(|limit| self.constant(32, limit));
                let raised = self.alu(Op::Imax, &[part, low]);
                self.alu(Op::Imin, &[raised, high])
            }
            _ => return part,
        };
        self.convert(Op::U2u, bits, word)
    }

    fn scale_and_round(&mut self, value: Value, scale: u64) -> Value {
        let scale = self.float(32, scale as f64);
        let scaled = self.alu(Op::Fmul, &[value, scale]);
        let rounded = self.alu(Op::FroundEven, &[scaled]);
        self.convert(Op::F2i, 32, rounded)
    }

    fn unpack(&mut self, op: Op, ty: Type, whole: Value) -> Value {
        const WORDS: [Op; 2] = [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY];
        const HALVES: [Op; 2] = [Op::Unpack32_2x16SplitX, Op::Unpack32_2x16SplitY];
        match (op, self.function()[whole].op) {
            (Op::Unpack32_2x16, Op::Pack32_2x16) => return self.function().args(whole)[0],
            (Op::Unpack32_2x16, Op::Const) if !self.verbatim => {}
            (Op::Unpack32_2x16, _) => return self.emit(op, ty, &[whole], Attrs::None),
            _ => {}
        }
        self.vector_of(ty.components, |this, index| {
            let at = usize::from(index);
            match op {
                Op::Unpack64_2x32 => this.alu(WORDS[at], &[whole]),
                Op::Unpack32_2x16 => this.alu(HALVES[at], &[whole]),
                Op::UnpackHalf2x16 => this.alu(
                    [Op::UnpackHalf2x16SplitX, Op::UnpackHalf2x16SplitY][at],
                    &[whole],
                ),
                Op::Unpack64_4x16 => {
                    let word = this.alu(WORDS[at / 2], &[whole]);
                    this.alu(HALVES[at % 2], &[word])
                }
                _ => this.unpack_field(op, whole, index),
            }
        })
    }

    fn unpack_field(&mut self, op: Op, word: Value, index: u8) -> Value {
        let (extract, most) = match op {
            Op::UnpackUnorm2x16 => (Op::ExtractU16, 65535.0),
            Op::UnpackSnorm2x16 => (Op::ExtractI16, 32767.0),
            Op::UnpackSnorm4x8 => (Op::ExtractI8, 127.0),
            _ => (Op::ExtractU8, 255.0),
        };
        let index = self.constant(32, index.into());
        let field = self.alu(extract, &[word, index]);
        if op == Op::Unpack32_4x8 {
            return self.convert(Op::U2u, 8, field);
        }
        let number = self.convert(Op::I2f, 32, field);
        let [most, low] = [most, -1.0].map(|value| self.float(32, value));
        let scaled = self.alu(Op::Fdiv, &[number, most]);
        if matches!(extract, Op::ExtractI8 | Op::ExtractI16) {
            self.alu(Op::Fmax, &[scaled, low])
        } else {
            scaled
        }
    }
}

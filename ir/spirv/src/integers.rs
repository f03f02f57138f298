//! Integer instructions that take more than one NIR op: carries, bit fields and dot products.

use crate::binary::{self, Result, ensure};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use shc_nir::{Op, Type, Value};
use shc_support::List;
use spirv::Op as Spv;

impl Translator {
    /// The two scalar or vector types of a struct that holds two results.
    pub fn result_pair(&self, ty: TypeId) -> Result<[TypeId; 2]> {
        let is_pair = self.types[ty].form == Form::Struct && self.types[ty].length == 2;
        ensure!(
            is_pair,
            "the result has the wrong type: {}, where a struct of two is needed",
            self.types[ty]
        );
        Ok([0, 1].map(|member| self.types.members(ty)[member].ty))
    }

    /// An op whose result has a low and a high part.
    pub fn extended(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (parts, [a, b]) = (self.result_pair(ty)?, binary::first(operands)?);
        let size = self.result_size(parts[0], Class::Int)?;
        let operands = [
            self.operand(a, Class::Int, size)?,
            self.operand(b, Class::Int, size)?,
        ];
        let ops = match op {
            Spv::IAddCarry => [Op::Iadd, Op::UaddCarry],
            Spv::ISubBorrow => [Op::Isub, Op::UsubBorrow],
            Spv::UMulExtended => [Op::Imul, Op::UmulHigh],
            _ => [Op::Imul, Op::ImulHigh],
        };
        let [low, high] = ops.map(|op| self.on_vectors(op, size.bits, &operands));
        self.result(parts[1], Class::Int, &high)?;
        Ok(self.scalars.add(low.iter().chain(&*high).copied()))
    }

    pub fn bit_field(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let size = self.result_size(ty, Class::Int)?;
        let ([base], rest) = binary::split(operands)?;
        let ([insert], rest) = if op == Spv::BitFieldInsert {
            binary::split(rest)?
        } else {
            ([base], rest)
        };
        let [offset, count] = binary::first(rest)?;
        let (base, insert) = (
            self.operand(base, Class::Int, size)?,
            self.operand(insert, Class::Int, size)?,
        );
        let field = [self.word(offset)?, self.word(count)?];
        let values = base
            .iter()
            .zip(&*insert)
            .map(|(&base, &insert)| match size.bits {
                64 => self.wide_bit_field(op, [base, insert], field),
                _ => self.narrow_bit_field(op, [base, insert], field),
            });
        let values = Components::new(size.bits, values);
        self.result(ty, Class::Int, &values)
    }

    fn narrow_bit_field(
        &mut self,
        op: Spv,
        values: [Value; 2],
        [offset, count]: [Value; 2],
    ) -> Value {
        let [base, insert] = values.map(|value| self.resize(Op::U2u, 32, value));
        let word = match op {
            Spv::BitFieldInsert => self
                .nir
                .alu(Op::BitfieldInsert, &[base, insert, offset, count]),
            Spv::BitFieldSExtract => self.nir.alu(Op::IbitfieldExtract, &[base, offset, count]),
            _ => self.nir.alu(Op::UbitfieldExtract, &[base, offset, count]),
        };
        self.resize(Op::U2u, self.nir.ty(values[0]).bits, word)
    }

    fn wide_bit_field(
        &mut self,
        op: Spv,
        [base, insert]: [Value; 2],
        [offset, count]: [Value; 2],
    ) -> Value {
        // Shifts count modulo 64, so this is the number of bits outside a field that is not empty.
        let outside = self.nir.alu(Op::Ineg, &[count]);
        let (changed, if_empty) = if op == Spv::BitFieldInsert {
            let ones = self.nir.constant(64, u64::MAX);
            let low_mask = self.nir.alu(Op::Ushr, &[ones, outside]);
            let [mask, placed] =
                [low_mask, insert].map(|value| self.nir.alu(Op::Ishl, &[value, offset]));
            let differences = self.nir.alu(Op::Ixor, &[base, placed]);
            let flips = self.nir.alu(Op::Iand, &[differences, mask]);
            (self.nir.alu(Op::Ixor, &[base, flips]), base)
        } else {
            let above = self.nir.alu(Op::Isub, &[outside, offset]);
            let at_top = self.nir.alu(Op::Ishl, &[base, above]);
            let shift = if op == Spv::BitFieldSExtract {
                Op::Ishr
            } else {
                Op::Ushr
            };
            (
                self.nir.alu(shift, &[at_top, outside]),
                self.nir.constant(64, 0),
            )
        };
        let is_empty = self.with_constant(Op::Ieq, count, 0);
        self.nir.alu(Op::Bcsel, &[is_empty, if_empty, changed])
    }

    pub fn integer_dot(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let bits = self.result_size(ty, Class::Int)?.bits;
        let ([a, b], rest) = binary::split(operands)?;
        let a = self.components(a, Class::Int)?;
        let b = self.operand(b, Class::Int, Type::vector(a.bits, a.len() as u8))?;
        ensure!(
            a.len() > 1 || a.bits == 32,
            "a packed vector must be a 32-bit integer"
        );
        let (extensions, add) = match op {
            Spv::SDot | Spv::SDotAccSat => ([Op::I2i, Op::I2i], Op::IaddSat),
            Spv::UDot | Spv::UDotAccSat => ([Op::U2u, Op::U2u], Op::UaddSat),
            _ => ([Op::I2i, Op::U2u], Op::IaddSat),
        };
        let saturates = matches!(op, Spv::SDotAccSat | Spv::UDotAccSat | Spv::SUDotAccSat);
        let accumulator = saturates
            .then(|| self.operand(binary::first::<1>(rest)?[0], Class::Int, Type::scalar(bits)));
        let mut accumulator = accumulator.transpose()?.map(|scalar| scalar[0]);
        let is_bytes = a.len() == 1 || a.bits == 8;
        let packed_ops = match extensions {
            [Op::I2i, Op::I2i] if is_bytes => Some([Op::Sdot4x8Iadd, Op::Sdot4x8IaddSat]),
            [Op::U2u, Op::U2u] if is_bytes => Some([Op::Udot4x8Uadd, Op::Udot4x8UaddSat]),
            _ if is_bytes => Some([Op::Sudot4x8Iadd, Op::Sudot4x8IaddSat]),
            _ if (a.bits, a.len()) != (16, 2) || bits > 32 => None,
            [Op::I2i, Op::I2i] => Some([Op::Sdot2x16Iadd, Op::Sdot2x16IaddSat]),
            [Op::U2u, Op::U2u] => Some([Op::Udot2x16Uadd, Op::Udot2x16UaddSat]),
            _ => None,
        };
        let sum = if let Some([plain, saturating]) = packed_ops {
            let [a, b] = [a, b].map(|vector| self.pack_padded(vector));
            let word = match accumulator.take_if(|_| bits == 32) {
                Some(accumulator) => self.nir.alu(saturating, &[a, b, accumulator]),
                None => {
                    let zero = self.nir.constant(32, 0);
                    self.nir.alu(plain, &[a, b, zero])
                }
            };
            self.resize(extensions[0], bits, word)
        } else {
            let products = a.iter().zip(&*b).map(|(&a, &b)| {
                let factors = [
                    self.resize(extensions[0], bits, a),
                    self.resize(extensions[1], bits, b),
                ];
                self.nir.alu(Op::Imul, &factors)
            });
            let products = Components::new(bits, products);
            self.reduce(Op::Iadd, &products)
        };
        let value = accumulator.map_or(sum, |accumulator| self.nir.alu(add, &[sum, accumulator]));
        self.result(ty, Class::Int, &[value])
    }

    /// A word of the components, and of zeros where there are too few.
    fn pack_padded(&mut self, vector: Components) -> Value {
        let zeros = std::iter::repeat(self.nir.constant(vector.bits, 0));
        let parts = Components::new(
            vector.bits,
            vector
                .iter()
                .copied()
                .chain(zeros)
                .take(32 / usize::from(vector.bits)),
        );
        self.join_bits(&parts)
    }
}

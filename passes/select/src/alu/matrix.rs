//! Matrix products, which all lanes of a wave compute together: WMMA on RDNA, and MFMA on CDNA.
//! Lowering has already spread each operand over the lanes as the target's instruction wants it.

use crate::Selection;
use crate::builder::source_bit;
use shc_isa::Op::*;
use shc_machine::{Class, InstFlags, Operand};
use shc_nir::{Attrs, Op, Value};

impl Selection<'_> {
    /// `a * b + c`, of one tile each.
    pub fn matrix_product(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Product(product) = self.nir[value].attrs else {
            return None;
        };
        // Only MFMA has the elements of a matrix in order.
        let op = match (product.factor_bits, product.sum_bits) {
            (16, 32) if product.in_order => v_mfma_f32_16x16x16_f16,
            (8, 32) if product.in_order => v_mfma_i32_16x16x32_i8,
            _ if product.in_order => return None,
            (16, 32) => v_wmma_f32_16x16x16_f16,
            (16, 16) => v_wmma_f16_16x16x16_f16,
            (8, 32) => v_wmma_i32_16x16x16_iu8,
            _ => return None,
        };
        let [a, b, c] = self.sources(value);
        let sum_class = Class::vector(c.dwords());
        let a = self.in_vgprs(a);
        let b = self.in_vgprs(b);
        // An inline constant stands for a whole tile of that value, which saves clearing a tuple.
        let c = if self.is_all_zeros(self.nir.args(value)[2]) {
            Operand::ZERO
        } else {
            self.in_vgprs(c)
        };
        let sum = self.program.new_temp(sum_class);
        let inst = self.push(op, &[sum], &[a, b, c]);
        let inst = &mut self.program.insts[inst];
        inst.flags = InstFlags::ACCUMULATES;
        if op == v_wmma_i32_16x16x16_iu8 {
            // The `iu8` form takes a factor as signed if its `neg` bit is set.
            for factor in (0..2).filter(|&factor| product.signed[factor]) {
                inst.alu_mut().neg |= source_bit(factor);
            }
            inst.alu_mut().clamp = product.saturates;
        }
        self.program.has_matrices = true;
        Some(sum)
    }

    fn is_all_zeros(&self, vector: Value) -> bool {
        let is_zero = |&component: &Value| self.nir.constant(component) == Some(0);
        self.nir[vector].op == Op::Vec && self.nir.args(vector).iter().all(is_zero)
    }
}

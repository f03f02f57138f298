//! WMMA and MFMA. Lowering has put the operands in the target's layout.

use crate::Selection;
use shc_isa::Op::*;
use shc_machine::{Class, InstFlags, Operand};
use shc_nir::{Attrs, Op, Product, Value};

impl Selection<'_> {
    pub fn matrix_product(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Product(Product {
            factor_bits,
            sum_bits,
            signed,
            saturates,
            in_order,
        }) = self.nir[value].attrs
        else {
            return None;
        };
        let op = match (in_order, factor_bits, sum_bits) {
            (false, 16, 32) => v_wmma_f32_16x16x16_f16,
            (false, 16, 16) => v_wmma_f16_16x16x16_f16,
            (false, 8, 32) => v_wmma_i32_16x16x16_iu8,
            (true, 16, 32) => v_mfma_f32_16x16x16_f16,
            (true, 8, 32) => v_mfma_i32_16x16x32_i8,
            _ => return None,
        };
        let ([a, b, addend], [.., c]) = (self.operands(value), self.args::<3>(value));
        let is_zero = self.nir[c].op == Op::Vec
            && self
                .nir
                .args(c)
                .iter()
                .all(|&arg| self.nir.constant(arg) == Some(0));
        let srcs = [
            self.in_vgprs(a),
            self.in_vgprs(b),
            if is_zero {
                Operand::ZERO
            } else {
                self.in_vgprs(addend)
            },
        ];
        let sum = self.program.new_temp(Class::vector(addend.dwords()));
        let inst = self.push(op, &[sum], &srcs);
        let inst = &mut self.program.insts[inst];
        inst.flags = InstFlags::ACCUMULATES;
        if op == v_wmma_i32_16x16x16_iu8 {
            inst.alu_mut().neg = u8::from(signed[0]) | u8::from(signed[1]) << 1;
            inst.alu_mut().clamp = saturates;
        }
        self.program.has_matrices = true;
        Some(sum)
    }
}

//! The product of matrices. A float sum is formed in an `f64` and rounded once, whatever the float
//! mode.

use super::UNSPECIFIED;
use super::integer::signed;
use super::wave::Wave;
use crate::*;

impl Wave<'_> {
    pub fn multiply_matrices(&mut self, value: Value, product: Product) -> Result<(), String> {
        let function = self.function();
        let [a, b, c] = [0, 1, 2].map(|index| function.args(value)[index]);
        let ty = function[value].ty;
        let shape = product.shape(function[a].ty, ty).expect("a valid product");
        let ProductShape {
            layout,
            wave_size,
            factor_bits,
            sum_bits,
            ..
        } = shape;
        if self.active.count_ones() != wave_size || self.size != wave_size as usize {
            return Err(format!("it needs all the lanes of a wave of {wave_size}"));
        }
        let groups = if layout == MatrixLayout::Repeated {
            1
        } else {
            wave_size / MATRIX_SIDE
        };
        let element = |wave: &Self, vector: Value, lane: u32, first_bit: u32, bits: u8| {
            let size = u32::from(function[vector].ty.bits);
            wave.get(vector, (first_bit / size) as u8, lane as usize) >> (first_bit % size)
                & Type::scalar(bits).mask()
        };
        // Each row of A and each column of B, as numbers.
        let lines = [(a, product.signed[0]), (b, product.signed[1])].map(|(vector, is_signed)| {
            let line = |index: u32| -> Vec<f64> {
                let places = (0..groups)
                    .flat_map(|group| (0..shape.factor_elements).map(move |at| (group, at)));
                let read = |(group, at): (u32, u32)| {
                    let bits = element(
                        self,
                        vector,
                        group * MATRIX_SIDE + index,
                        at * u32::from(factor_bits),
                        factor_bits,
                    );
                    match factor_bits {
                        8 if is_signed => signed(8, bits) as f64,
                        8 => bits as f64,
                        _ => float(16, bits),
                    }
                };
                places.map(read).collect()
            };
            (0..MATRIX_SIDE).map(line).collect::<Vec<_>>()
        });
        let sum = |wave: &Self, lane: u32, at: u32| {
            let row =
                layout.first_row(wave_size, lane / MATRIX_SIDE) + at * layout.row_step(wave_size);
            let terms = lines[0][row as usize]
                .iter()
                .zip(&lines[1][(lane % MATRIX_SIDE) as usize]);
            let addend = element(wave, c, lane, at * u32::from(shape.sum_stride()), sum_bits);
            let first = if factor_bits == 8 {
                signed(32, addend) as f64
            } else {
                float(sum_bits, addend)
            };
            let total = terms.fold(first, |total, (left, right)| total + left * right);
            match (factor_bits, sum_bits) {
                (8, _) if product.saturates => u64::from(total as i32 as u32),
                (8, _) => u64::from(total as i64 as u32),
                (_, 16) => half::f16::from_f64(total).to_bits().into(),
                _ => (total as f32).to_bits().into(),
            }
        };
        self.define(value, |wave, component, lane| {
            let (first, stride) = (
                u32::from(component) * u32::from(ty.bits),
                u32::from(shape.sum_stride()),
            );
            let part = |offset: u32| match (first + offset) % stride {
                0 => sum(wave, lane as u32, (first + offset) / stride) << offset,
                _ => (UNSPECIFIED & 0xffff) << offset,
            };
            (0..ty.bits.into()).step_by(sum_bits.into()).map(part).sum()
        });
        Ok(())
    }
}

fn float(size: u8, bits: u64) -> f64 {
    if size == 16 {
        half::f16::from_bits(bits as u16).to_f64()
    } else {
        f32::from_bits(bits as u32).into()
    }
}

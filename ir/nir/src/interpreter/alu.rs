//! ALU instructions: those that move components about, and the dispatch of the rest to scalar
//! arithmetic.

use super::float::Floats;
use super::integer::{self, signed};
use super::wave::Wave;
use crate::*;

/// An op on one component of each operand. `size` is that of the first operand, and `result` that
/// of the result.
#[inline]
pub fn scalar(floats: &Floats, op: Op, size: u8, result: u8, operands: [u64; 4]) -> u64 {
    let info = op.info();
    if info.operands[0].kind == Kind::Float || info.result.kind == Kind::Float {
        floats.evaluate(op, size, result, operands)
    } else {
        integer::evaluate(op, size, operands, floats.unspecified)
    }
}

impl<'a> Wave<'a> {
    pub fn floats(&self) -> Floats<'a> {
        Floats::new(self.program.info, self.program.dispatch.unspecified)
    }

    pub fn alu(&mut self, value: Value) {
        let function = self.function();
        let Inst { op, ty, attrs, .. } = function[value];
        let args = function.args(value);
        let first = function[args[0]].ty;
        let floats = self.floats();
        match attrs {
            Attrs::Swizzle(swizzle) => self.define(value, |wave, c, lane| {
                wave.get(args[0], swizzle.get(c), lane)
            }),
            _ if op == Op::Vec => self.define(value, |wave, c, lane| {
                wave.get(args[usize::from(c)], 0, lane)
            }),
            _ if op.info().operands[0].components > 1 => self.define(value, |wave, _, lane| {
                let width = ty.bits / first.components;
                let field = |c| {
                    pack(&floats, op, width, wave.get(args[0], c, lane))
                        & Type::scalar(width).mask()
                };
                (0..first.components).map(|c| field(c) << (c * width)).sum()
            }),
            _ if op.info().result.components > 1 => self.define(value, |wave, c, lane| {
                let width = first.bits / ty.components;
                unpack(
                    &floats,
                    op,
                    width,
                    wave.get(args[0], 0, lane) >> (c * width) & Type::scalar(width).mask(),
                )
            }),
            _ => self.define(value, |wave, c, lane| {
                let mut operands = [0; 4];
                for (operand, &arg) in operands.iter_mut().zip(args) {
                    *operand = wave.get(arg, c, lane);
                }
                scalar(&floats, op, first.bits, ty.bits, operands)
            }),
        }
    }
}

/// One component of a `pack` op's operand, as a field of `width` bits.
fn pack(floats: &Floats, op: Op, width: u8, component: u64) -> u64 {
    let most = Type::scalar(width).mask();
    let normalised = |least: f32, scale: u64| {
        ((floats.read(32, component) as f32).clamp(least, 1.0) * scale as f32).round_ties_even()
            as i64 as u64
    };
    match op {
        Op::PackHalf2x16 => floats.write(16, floats.read(32, component)),
        Op::PackUnorm2x16 | Op::PackUnorm4x8 => normalised(0.0, most),
        Op::PackSnorm2x16 | Op::PackSnorm4x8 => normalised(-1.0, most / 2),
        Op::PackUint2x16 => component.min(most),
        Op::PackSint2x16 => signed(32, component).clamp(i16::MIN.into(), i16::MAX.into()) as u64,
        _ => component,
    }
}

/// One field of an `unpack` op's operand, as a component.
fn unpack(floats: &Floats, op: Op, width: u8, field: u64) -> u64 {
    let most = Type::scalar(width).mask();
    match op {
        Op::UnpackHalf2x16 => floats.write(32, floats.read(16, field)),
        Op::UnpackUnorm2x16 | Op::UnpackUnorm4x8 => floats.write(32, field as f64 / most as f64),
        Op::UnpackSnorm2x16 | Op::UnpackSnorm4x8 => floats.write(
            32,
            (signed(width, field) as f64 / (most / 2) as f64).max(-1.0),
        ),
        _ => field,
    }
}

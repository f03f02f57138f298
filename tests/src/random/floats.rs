//! Float expressions whose result is fixed to the bit.
//!
//! There are two kinds. A strict one takes edge values, is marked `exact` and preserves everything;
//! what a compiler or a chip may still choose (the bits of a NaN, denormals unless they are
//! preserved) is erased from its result. A relaxed one has no marks, and takes numbers so small
//! that no order of evaluation has to round.

use super::approximate::is_approximate;
use super::integers::involves_floats;
use super::layout::{edge_value, float_bits, fraction_bits};
use super::{Features, Generator};
use shc_nir::*;
use std::sync::LazyLock;

const STRICT: Flags = Flags::EXACT
    .union(Flags::PRESERVE_SIGNED_ZERO)
    .union(Flags::PRESERVE_INFINITY)
    .union(Flags::PRESERVE_NAN);

const ARITHMETIC: [Op; 12] = {
    use Op::*;
    [
        Fadd, Fadd, Fsub, Fmul, Fmul, Fmul, Ffma, Fneg, Fneg, Fabs, Fmin, Fmax,
    ]
};

static EXACT: LazyLock<Vec<Op>> = LazyLock::new(|| {
    Op::ALL
        .iter()
        .copied()
        .filter(|op| op.is_alu() && involves_floats(*op) && !is_approximate(*op))
        // It has a statement of its own, among those for images.
        .filter(|&op| op != Op::CubeAmd)
        .collect()
});

fn sign(bits: u8) -> u64 {
    1 << (bits - 1)
}

fn infinity(bits: u8) -> u64 {
    sign(bits) - (1 << fraction_bits(bits))
}

impl Generator<'_> {
    pub(super) fn float_size(&mut self) -> u8 {
        self.size_among(&[16, 32, 64])
    }

    pub(super) fn float_op(&mut self) {
        let (bits, uniform) = (self.float_size(), self.chance(30));
        let result = if self.chance(25) {
            let ty = Type::vector(bits, self.components(bits));
            let mut result = self.relaxed(ty, 2, uniform);
            if self.chance(25) {
                let root = self.one_of(&[Op::Fsat, Op::Ffloor, Op::Fsign]);
                result = self.b.alu(root, &[result]);
            }
            self.map(result, Self::positive_zero)
        } else {
            let op = if self.chance(35) {
                self.one_of(&ARITHMETIC)
            } else {
                self.one_of(&EXACT)
            };
            self.strict_op(if self.allows(op) { op } else { Op::Ffma }, bits, uniform)
        };
        self.keep(result);
    }

    fn marked(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.b.flags = STRICT;
        let value = self.b.inst(op, ty, args, Attrs::None);
        self.b.flags = Flags::empty();
        value
    }

    fn marked_alu(&mut self, op: Op, args: &[Value]) -> Value {
        self.marked(
            op,
            op.result_type(args.iter().map(|&arg| self.b.ty(arg))),
            args,
        )
    }

    fn denormals(&self, bits: u8) -> Denormals {
        self.plan.info.float_mode(bits).denormals
    }

    fn strict_op(&mut self, op: Op, open_bits: u8, uniform: bool) -> Value {
        let info = op.info();
        let components = self.components_for(op, open_bits);
        let mut args = Vec::new();
        for slot in info.operands {
            let bits = match slot.kind {
                _ if slot.bits != 0 => slot.bits,
                Kind::Float => open_bits,
                _ => self.integer_size(),
            };
            args.push(self.strict_operand(
                op,
                slot.kind,
                Type::vector(bits, slot.components.max(components)),
                uniform,
            ));
        }
        let mut ty = op.result_type(args.iter().map(|&arg| self.b.ty(arg)));
        if op.is(Properties::CONVERSION) {
            ty.bits = if info.result.kind == Kind::Float {
                self.float_size()
            } else {
                self.integer_size()
            };
        }
        if matches!(op, Op::F2i | Op::F2u) {
            args[0] = self.clamp_for_conversion(args[0], ty.bits, op == Op::F2i);
        }
        let mut result = self.marked(op, ty, &args);
        if info.result.kind == Kind::Float {
            result = self.map(result, Self::determinate);
        }
        // These may give either zero.
        if matches!(op, Op::Fsat | Op::Fsign | Op::Ffract) {
            self.map(result, Self::positive_zero)
        } else {
            result
        }
    }

    fn strict_operand(&mut self, op: Op, kind: Kind, ty: Type, uniform: bool) -> Value {
        let halves_are_kept = self.denormals(16) == Denormals::Preserve;
        let each = |g: &mut Self, scalar: fn(&mut Self, Value) -> Value| {
            g.vector(ty.components, |g| {
                let leaf = g.strict_leaf(ty.bits, uniform);
                scalar(g, leaf)
            })
        };
        match op {
            Op::UnpackHalf2x16 | Op::UnpackHalf2x16SplitX | Op::UnpackHalf2x16SplitY => {
                self.vector(ty.components, |g| {
                    let word = g.pick(32, uniform);
                    // A bit in each exponent rules out denormals.
                    if halves_are_kept {
                        word
                    } else {
                        g.with(Op::Ior, word, 0x0400_0400)
                    }
                })
            }
            Op::Ldexp if kind == Kind::Int => self.vector(ty.components, |g| {
                let (exponent, shift) = (g.pick(32, uniform), g.one_of(&[0, 20, 24, 27]));
                let high = g.with(Op::Ishl, exponent, shift);
                g.with(Op::Ishr, high, shift)
            }),
            _ if kind != Kind::Float => self.vector(ty.components, |g| g.pick(ty.bits, uniform)),
            Op::PackHalf2x16RtzSplit if halves_are_kept => each(self, Self::finite),
            // These leave their rounding open.
            Op::PackHalf2x16
            | Op::PackHalf2x16Split
            | Op::PackHalf2x16RtzSplit
            | Op::Fquantize2f16 => self.vector(ty.components, |g| g.small(ty.bits, uniform)),
            Op::PackUnorm2x16 | Op::PackSnorm2x16 | Op::PackUnorm4x8 | Op::PackSnorm4x8 => self
                .vector(ty.components, |g| {
                    let small = g.small(32, uniform);
                    g.with(Op::Fmul, small, float_bits(32, 0.375))
                }),
            Op::Fsign | Op::FrexpSig | Op::FrexpExp => each(self, Self::finite),
            // Just below zero the exact result rounds to one, which chips avoid.
            Op::Ffract => each(self, |g, leaf| g.marked_alu(Op::Fabs, &[leaf])),
            _ => self.strict(ty, 2, uniform),
        }
    }

    /// An expression whose NaNs may have any bits.
    fn strict(&mut self, ty: Type, depth: u32, uniform: bool) -> Value {
        if depth == 0 || self.chance(55) {
            return self.vector(ty.components, |g| g.strict_leaf(ty.bits, uniform));
        }
        // Where denormals are left open, no intermediate result may be one.
        let op = if self.denormals(ty.bits) == Denormals::Any {
            self.one_of(&[Op::Fneg, Op::Fabs, Op::Fmin, Op::Fmax])
        } else {
            self.one_of(&ARITHMETIC)
        };
        if ty.bits == 32 && self.has(Features::NARROW) && self.chance(15) {
            let half = self.strict(Type::vector(16, ty.components), 0, uniform);
            return self.marked(Op::F2f, ty, &[half]);
        }
        let args: Vec<_> = op
            .info()
            .operands
            .iter()
            .map(|_| self.strict(ty, depth - 1, uniform))
            .collect();
        if args.len() == 2 && self.chance(10) {
            let compare = self.one_of(&[Op::Flt, Op::Fge, Op::Feq, Op::Fneu]);
            let condition = self.marked_alu(compare, &args);
            return self.marked_alu(Op::Bcsel, &[condition, args[0], args[1]]);
        }
        self.marked_alu(op, &args)
    }

    fn strict_leaf(&mut self, bits: u8, uniform: bool) -> Value {
        let leaf = match self.rng.u8(..10) {
            0..2 => {
                let constant = edge_value(&mut self.rng, Kind::Float, bits);
                let is_denormal = constant & infinity(bits) == 0;
                let flush = is_denormal && self.denormals(bits) != Denormals::Preserve;
                return self.b.constant(
                    bits,
                    if flush {
                        constant & sign(bits)
                    } else {
                        constant
                    },
                );
            }
            2..4 => self.pick(bits, uniform),
            _ => {
                let uniform = uniform || self.chance(20);
                self.input(Kind::Float, bits, uniform)
            }
        };
        self.without_open_denormals(leaf)
    }

    /// Turns a denormal into a zero, unless the shader preserves them.
    fn without_open_denormals(&mut self, value: Value) -> Value {
        let bits = self.b.ty(value).bits;
        if self.denormals(bits) == Denormals::Preserve {
            return value;
        }
        let (exponent, zero) = (
            self.with(Op::Iand, value, infinity(bits)),
            self.with(Op::Iand, value, sign(bits)),
        );
        let is_denormal = self.with(Op::Ieq, exponent, 0);
        self.b.alu(Op::Bcsel, &[is_denormal, zero, value])
    }

    fn finite(&mut self, value: Value) -> Value {
        let bits = self.b.ty(value).bits;
        let exponent = self.with(Op::Iand, value, infinity(bits));
        let (is_special, instead) = (
            self.with(Op::Ieq, exponent, infinity(bits)),
            self.b.constant(bits, float_bits(bits, 3.0)),
        );
        self.b.alu(Op::Bcsel, &[is_special, instead, value])
    }

    /// Erases what is left open about the bits of a result.
    fn determinate(&mut self, value: Value) -> Value {
        let bits = self.b.ty(value).bits;
        let is_nan = if self.chance(50) {
            self.marked_alu(Op::Fneu, &[value, value])
        } else {
            let magnitude = self.with(Op::Iand, value, sign(bits) - 1);
            self.with(Op::Uge, magnitude, infinity(bits) + 1)
        };
        let nan = self.b.constant(bits, sign(bits) - 1);
        let value = self.marked_alu(Op::Bcsel, &[is_nan, nan, value]);
        self.without_open_denormals(value)
    }

    pub(super) fn positive_zero(&mut self, value: Value) -> Value {
        let bits = self.b.ty(value).bits;
        let (is_negative_zero, zero) = (
            self.with(Op::Ieq, value, sign(bits)),
            self.b.constant(bits, 0),
        );
        self.b.alu(Op::Bcsel, &[is_negative_zero, zero, value])
    }

    /// Into the range of an integer type. A NaN becomes the lower bound.
    fn clamp_for_conversion(&mut self, value: Value, integer_bits: u8, is_signed: bool) -> Value {
        let Type { bits, components } = self.b.ty(value);
        let bound = float_bits(
            bits,
            2f64.powi(i32::from(integer_bits) - i32::from(is_signed)),
        ) - 1;
        let [least, most] = [if is_signed { bound | sign(bits) } else { 0 }, bound]
            .map(|bound| self.vector(components, |g| g.b.constant(bits, bound)));
        let raised = self.marked_alu(Op::Fmax, &[value, least]);
        self.marked_alu(Op::Fmin, &[raised, most])
    }

    /// A whole number from -3 to 4, or a half. Two levels of arithmetic on these fit in eleven
    /// bits.
    pub(super) fn small(&mut self, bits: u8, uniform: bool) -> Value {
        if self.chance(25) {
            let number = self.one_of(&[0.5, 1.0, 2.0, 4.0, -1.0, -2.0, -0.5, 0.0, 3.0]);
            return self.b.constant(bits, float_bits(bits, number));
        }
        let number = self.below(8, uniform);
        let centred = self.with(Op::Isub, number, 3);
        self.b.convert(Op::I2f, bits, centred)
    }

    fn relaxed(&mut self, ty: Type, depth: u32, uniform: bool) -> Value {
        if depth == 0 || depth == 1 && self.chance(30) {
            let bits = if self.chance(15) {
                self.float_size()
            } else {
                ty.bits
            };
            let leaf = self.vector(ty.components, |g| g.small(bits, uniform));
            return if bits == ty.bits {
                leaf
            } else {
                self.b.convert(Op::F2f, ty.bits, leaf)
            };
        }
        let op = self.one_of(&ARITHMETIC);
        let args: Vec<_> = op
            .info()
            .operands
            .iter()
            .map(|_| self.relaxed(ty, depth - 1, uniform))
            .collect();
        self.b.alu(op, &args)
    }
}

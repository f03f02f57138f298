//! Float ops whose results are right only within a tolerance.
//!
//! Each lane takes one of two sets of operands, whose true results are known here. A result that is
//! near enough is replaced by the true one, so the program's output is fixed to the bit all the
//! same.

use super::Generator;
use super::layout::float_bits;
use shc_nir::*;
use std::f64::consts::TAU;

const FUNCTIONS: [Op; 14] = {
    use Op::*;
    [
        Fdiv, Fmod, Frem, Fpow, Flrp, Frcp, Frsq, Fsqrt, Fexp2, Flog2, Fsin, Fcos, FsinAmd, FcosAmd,
    ]
};

/// Each with the integer that stands for one.
const UNPACKS: [(Op, f64); 4] = [
    (Op::UnpackUnorm2x16, 65535.0),
    (Op::UnpackSnorm2x16, 32767.0),
    (Op::UnpackUnorm4x8, 255.0),
    (Op::UnpackSnorm4x8, 127.0),
];

pub fn is_approximate(op: Op) -> bool {
    FUNCTIONS.contains(&op) || UNPACKS.iter().any(|row| row.0 == op)
}

/// The error that is allowed in a result. It is at least what Vulkan allows, but for division and
/// roots of doubles, which shc refines to nearly all their digits.
fn tolerance(op: Op, bits: u8, result: f64) -> f64 {
    use Op::*;
    let digits = match (op, bits) {
        (_, 16) => 5,
        (Fsin | Fcos | FsinAmd | FcosAmd, _) => 10,
        (Fdiv | Frcp | Frsq | Fsqrt, 64) => 48,
        _ => 17,
    };
    let is_relative = matches!(op, Fdiv | Frcp | Frsq | Fsqrt | Fexp2 | Fpow);
    (result.abs() + f64::from(!is_relative)) / 2f64.powi(digits)
}

impl Generator<'_> {
    pub(super) fn approximate_op(&mut self) {
        let uniform = self.chance(30);
        let (unpack, one) = self.one_of(&UNPACKS);
        let result = if self.allows(unpack) && self.chance(20) {
            let word = self.pick(32, uniform);
            let fractions = self.b.alu(unpack, &[word]);
            self.map(fractions, |g, fraction| {
                let scaled = g.with(Op::Fmul, fraction, float_bits(32, one));
                let whole = g.b.alu(Op::FroundEven, &[scaled]);
                g.b.convert(Op::F2i, 32, whole)
            })
        } else {
            let (op, bits) = (self.one_of(&FUNCTIONS), self.float_size());
            self.function_near_truth(op, bits, uniform)
        };
        self.keep(result);
    }

    fn function_near_truth(&mut self, op: Op, bits: u8, uniform: bool) -> Value {
        let components = self.components(bits);
        // For each component: the operands, the true result and the tolerance.
        let mut columns = Vec::new();
        for _ in 0..components {
            let (condition, [first, second]) = (
                self.pick(1, uniform),
                [(); 2].map(|()| self.sample(op, bits)),
            );
            let either = |(a, b)| {
                let [a, b] = [a, b].map(|number| self.b.constant(bits, float_bits(bits, number)));
                self.b.alu(Op::Bcsel, &[condition, a, b])
            };
            columns.push(
                first
                    .into_iter()
                    .zip(second)
                    .map(either)
                    .collect::<Vec<_>>(),
            );
        }
        let row = |index: usize| {
            columns
                .iter()
                .map(|column| column[index])
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = (0..columns[0].len())
            .map(|index| self.b.vector(&row(index)))
            .collect();
        let (args, &[truth, tolerance]) =
            rows.split_last_chunk().expect("a sample ends in these two");
        let result = self.b.alu(op, args);
        let error = self.b.alu(Op::Fsub, &[result, truth]);
        let distance = self.b.alu(Op::Fabs, &[error]);
        let is_near = self.b.alu(Op::Flt, &[distance, tolerance]);
        self.b.alu(Op::Bcsel, &[is_near, truth, result])
    }

    /// Operands that every width holds exactly, then the true result and its tolerance.
    fn sample(&mut self, op: Op, bits: u8) -> Vec<f64> {
        let [x, y] = [(); 2].map(|()| f64::from(self.rng.u8(1..=128)) / 16.0);
        let sign = self.one_of(&[-1.0, 1.0]);
        let keeps_denormals = self.plan.info.float_mode(32).denormals == Denormals::Preserve;
        let scale = 2f64.powi(match (op, bits) {
            (_, 16) => 0,
            (Op::Frsq | Op::Fsqrt | Op::Flog2, 32) if keeps_denormals && self.chance(30) => -140,
            _ => self.rng.i32(-60..60),
        });
        let (far, angle) = (x * scale, sign * x * 0.375);
        // A quotient well away from a whole number, where a remainder would jump.
        let (quotient, divisor) = (
            f64::from(self.rng.i8(-4..4)) + self.one_of(&[0.25, 0.5, 0.75]),
            sign * y.ceil(),
        );
        let (mut operands, result) = match op {
            Op::Fdiv => (vec![far, sign * y], far / (sign * y)),
            Op::Fmod => (
                vec![quotient * divisor, divisor],
                (quotient - quotient.floor()) * divisor,
            ),
            Op::Frem => (
                vec![quotient * divisor, divisor],
                quotient.fract() * divisor,
            ),
            Op::Fpow => (vec![x, sign * y / 4.0], x.powf(sign * y / 4.0)),
            Op::Flrp => (vec![x, divisor, y / 8.0], x + (divisor - x) * y / 8.0),
            Op::Frcp => (vec![sign * far], sign / far),
            Op::Frsq => (vec![far], far.sqrt().recip()),
            Op::Fsqrt => (vec![far], far.sqrt()),
            Op::Fexp2 => (vec![sign * x], (sign * x).exp2()),
            Op::Flog2 => (vec![far], far.log2()),
            Op::Fsin => (vec![angle], angle.sin()),
            Op::Fcos => (vec![angle], angle.cos()),
            Op::FsinAmd => (vec![angle], (angle * TAU).sin()),
            _ => (vec![angle], (angle * TAU).cos()),
        };
        // The sign of a zero is not preserved, so none may reach the output.
        let tolerance = tolerance(op, bits, result);
        operands.extend([
            if result.abs() < tolerance / 16.0 {
                tolerance / 16.0
            } else {
                result
            },
            tolerance,
        ]);
        operands
    }
}

//! Float ops. Every float is held as the `f64` of the same value, and a result is rounded once, by
//! integer arithmetic, so that each width and rounding mode takes the same path.

use super::integer::signed;
use crate::{Denormals, Info, Op, Rounding, Type};
use std::f64::consts::TAU;

/// `magnitude` times two to the `exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    magnitude: u128,
    exponent: i32,
}

impl Exact {
    /// Of a finite number.
    fn of(number: f64) -> Self {
        let (biased, fraction) = (
            (number.to_bits() >> 52 & 0x7ff) as i32,
            number.to_bits() & ((1 << 52) - 1),
        );
        let magnitude = u128::from(fraction) | u128::from(biased != 0) << 52;
        Self {
            negative: number.is_sign_negative(),
            magnitude,
            exponent: biased.max(1) - 1075,
        }
    }

    fn times(self, other: Self) -> Self {
        let (magnitude, exponent) = (
            self.magnitude * other.magnitude,
            self.exponent + other.exponent,
        );
        Self {
            negative: self.negative != other.negative,
            magnitude,
            exponent,
        }
    }

    /// Bits that fall off the smaller term leave a one in the lowest place, far below where any
    /// format rounds.
    fn plus(self, other: Self) -> Self {
        match (self.magnitude, other.magnitude) {
            (0, 0) => {
                return Self {
                    negative: self.negative && other.negative,
                    ..self
                };
            }
            (0, _) => return other,
            (_, 0) => return self,
            _ => {}
        }
        let mut terms = [self, other].map(|term| {
            let shift = term.magnitude.leading_zeros() - 2;
            Self {
                magnitude: term.magnitude << shift,
                exponent: term.exponent - shift as i32,
                ..term
            }
        });
        terms.sort_by_key(|term| (term.exponent, term.magnitude));
        let [small, large] = terms;
        let shift = (large.exponent - small.exponent).min(127);
        let aligned =
            small.magnitude >> shift | u128::from(small.magnitude.trailing_zeros() < shift as u32);
        let magnitude = if small.negative == large.negative {
            large.magnitude + aligned
        } else {
            large.magnitude - aligned
        };
        Self {
            negative: large.negative && magnitude != 0,
            magnitude,
            ..large
        }
    }
}

/// The layout of one width, and how its results are rounded.
#[derive(Clone, Copy)]
struct Format {
    size: u8,
    fraction_bits: i32,
    keeps_denormals: bool,
    toward_zero: bool,
}

impl Format {
    fn sign(self) -> u64 {
        1 << (self.size - 1)
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    /// The exponent of the least denormal.
    fn least_exponent(self) -> i32 {
        let bias = (self.infinity() >> self.fraction_bits) as i32 / 2;
        1 - bias - self.fraction_bits
    }

    fn flush(self, bits: u64) -> u64 {
        if !self.keeps_denormals && bits & self.infinity() == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    fn round(
        self,
        Exact {
            negative,
            magnitude,
            exponent,
        }: Exact,
    ) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        let Some(top) = magnitude.checked_ilog2() else {
            return sign;
        };
        // The exponent of the last place that the result has.
        let last = (exponent + top as i32 - self.fraction_bits).max(self.least_exponent());
        let places = match u32::try_from(last - exponent) {
            Ok(0) | Err(_) => magnitude << (exponent - last),
            Ok(128..) => 0,
            Ok(dropped) => {
                let (kept, rest, half) = (
                    magnitude >> dropped,
                    magnitude & ((1 << dropped) - 1),
                    1 << (dropped - 1),
                );
                kept + u128::from(
                    !self.toward_zero && (rest > half || rest == half && kept & 1 == 1),
                )
            }
        };
        // The leading one of a normal number carries into the exponent field, as does rounding up
        // past it.
        let bits = (((last - self.least_exponent()) as u128) << self.fraction_bits) + places;
        self.flush(sign | bits.min((self.infinity() - u64::from(self.toward_zero)).into()) as u64)
    }

    fn write(self, number: f64) -> u64 {
        match number {
            _ if number.is_nan() => self.infinity() | self.least_normal() >> 1,
            f64::INFINITY => self.infinity(),
            f64::NEG_INFINITY => self.sign() | self.infinity(),
            _ => self.round(Exact::of(number)),
        }
    }

    fn read(self, bits: u64) -> f64 {
        match self.size {
            16 => half::f16::from_bits(self.flush(bits) as u16).to_f64(),
            32 => f32::from_bits(self.flush(bits) as u32).into(),
            _ => f64::from_bits(self.flush(bits)),
        }
    }

    fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        if a.is_finite() && b.is_finite() && c.is_finite() {
            return self.round(Exact::of(a).times(Exact::of(b)).plus(Exact::of(c)));
        }
        self.write(a.mul_add(b, c))
    }

    fn add(self, a: f64, b: f64) -> u64 {
        self.fma(a, 1.0, b)
    }

    fn multiply(self, a: f64, b: f64) -> u64 {
        self.fma(a, b, -0.0)
    }
}

/// The float modes of a shader.
pub struct Floats<'a> {
    info: &'a Info,
    formats: [Format; 3],
    pub unspecified: u64,
}

impl<'a> Floats<'a> {
    pub fn new(info: &'a Info, unspecified: u64) -> Self {
        let formats = [(16, 10), (32, 23), (64, 52)].map(|(size, fraction_bits)| Format {
            size,
            fraction_bits,
            keeps_denormals: info.keeps_denormals(size),
            toward_zero: info.float_mode(size).rounding == Rounding::TowardZero,
        });
        Self {
            info,
            formats,
            unspecified,
        }
    }

    fn format(&self, size: u8) -> Format {
        self.formats[usize::from(size / 32)]
    }

    pub fn read(&self, size: u8, bits: u64) -> f64 {
        self.format(size).read(bits)
    }

    pub fn write(&self, size: u8, number: f64) -> u64 {
        self.format(size).write(number)
    }

    /// `size` is that of the first operand, and `result` that of the result.
    pub fn evaluate(&self, op: Op, size: u8, result: u8, operands: [u64; 4]) -> u64 {
        let (from, to) = (self.format(size), self.format(result));
        let [first, second, ..] = operands;
        let [a, b, c, _] = operands.map(|bits| from.read(bits));
        let half = |toward_zero| Format {
            toward_zero,
            ..self.format(16)
        };
        let integer = |number: i128| Exact {
            negative: number < 0,
            magnitude: number.unsigned_abs(),
            exponent: 0,
        };
        // A change of sign is no arithmetic, so it flushes only where the shader insists.
        let signed_as = |bits| {
            if self.info.float_mode(size).denormals == Denormals::Flush {
                to.flush(bits)
            } else {
                bits
            }
        };
        let rounded = |bits| to.read(bits);
        let unordered = a.is_nan() || b.is_nan();
        match op {
            Op::Feq => (a == b).into(),
            Op::Fneu => (a != b).into(),
            Op::Fequ => (a == b || unordered).into(),
            Op::Fneo => (a != b && !unordered).into(),
            Op::Ford => (!unordered).into(),
            Op::Funord => unordered.into(),
            Op::Flt => (a < b).into(),
            Op::Fge => (a >= b).into(),
            Op::Fltu => (a < b || unordered).into(),
            Op::Fgeu => (a >= b || unordered).into(),
            Op::F2b1 => (a != 0.0).into(),

            Op::Fmulz if a == 0.0 || b == 0.0 => 0,
            Op::Ffmaz if a == 0.0 || b == 0.0 => to.add(0.0, c),
            Op::Fadd => to.add(a, b),
            Op::Fsub => to.add(a, -b),
            Op::Fmul | Op::Fmulz => to.multiply(a, b),
            Op::Ffma | Op::Ffmaz => to.fma(a, b, c),
            Op::Fmin | Op::Fmax if unordered => to.write(if a.is_nan() { b } else { a }),
            Op::Fmin => to.write(std::cmp::min_by(a, b, f64::total_cmp)),
            Op::Fmax => to.write(std::cmp::max_by(a, b, f64::total_cmp)),
            Op::Fdiv => to.write(a / b),
            Op::Fmod => to.add(
                a,
                -rounded(to.multiply(b, rounded(to.write(a / b)).floor())),
            ),
            Op::Frem => to.add(
                a,
                -rounded(to.multiply(b, rounded(to.write(a / b)).trunc())),
            ),
            Op::Flrp => to.add(
                rounded(to.multiply(a, rounded(to.add(1.0, -c)))),
                rounded(to.multiply(b, c)),
            ),
            Op::Fpow => to.write(a.powf(b)),
            Op::Fneg => signed_as(first ^ to.sign()),
            Op::Fabs => signed_as(first & !to.sign()),
            Op::Fsat => to.write(if a > 0.0 { a.min(1.0) } else { 0.0 }),
            Op::Fsign if a.is_nan() => 0,
            Op::Fsign => to.write(if a == 0.0 { a } else { a.signum() }),
            Op::Ffloor => to.write(a.floor()),
            Op::Fceil => to.write(a.ceil()),
            Op::Ftrunc => to.write(a.trunc()),
            Op::FroundEven => to.write(a.round_ties_even()),
            Op::Ffract => to.add(a, -a.floor()),
            Op::Frcp => to.write(a.recip()),
            Op::Frsq => to.write(a.sqrt().recip()),
            Op::Fsqrt => to.write(a.sqrt()),
            Op::Fexp2 => to.write(a.exp2()),
            Op::Flog2 => to.write(a.log2()),
            Op::Fsin => to.write(a.sin()),
            Op::Fcos => to.write(a.cos()),
            Op::FsinAmd => to.write((a % 1.0 * TAU).sin()),
            Op::FcosAmd => to.write((a % 1.0 * TAU).cos()),
            Op::Ldexp | Op::FrexpSig if a == 0.0 || !a.is_finite() => to.write(a),
            Op::FrexpExp if a == 0.0 || !a.is_finite() => 0,
            Op::Ldexp => to.round(scaled(a, (second as i32).clamp(-4096, 4096))),
            Op::FrexpSig => to.round(scaled(a, -binade(a))),
            Op::FrexpExp => binade(a) as u64,
            Op::Fquantize2f16 if a.abs() < half::f16::MIN_POSITIVE.to_f64() => first & to.sign(),
            Op::Fquantize2f16 => to.write(half(false).read(half(false).write(a))),

            Op::I2f => to.round(integer(signed(size, first).into())),
            Op::U2f | Op::B2f => to.round(integer(first.into())),
            Op::F2i => truncated(a, -(1 << (result - 1)), result).unwrap_or(self.unspecified),
            Op::F2u => truncated(a, 0, result).unwrap_or(self.unspecified),
            Op::F2f => to.write(a),
            Op::F2f16Rtne => half(false).write(a),
            Op::F2f16Rtz => half(true).write(a),
            Op::PackHalf2x16Split => self.write(16, a) | self.write(16, b) << 16,
            Op::PackHalf2x16RtzSplit => half(true).write(a) | half(true).write(b) << 16,
            Op::UnpackHalf2x16SplitX => to.write(self.read(16, first & 0xffff)),
            Op::UnpackHalf2x16SplitY => to.write(self.read(16, first >> 16)),
            _ => unreachable!("`{}` is not a float op", op.name()),
        }
    }
}

fn scaled(number: f64, by: i32) -> Exact {
    let exact = Exact::of(number);
    Exact {
        exponent: exact.exponent + by,
        ..exact
    }
}

/// The exponent of the least power of two above the magnitude of a finite number other than zero.
fn binade(number: f64) -> i32 {
    let exact = Exact::of(number);
    exact.exponent + exact.magnitude.ilog2() as i32 + 1
}

/// To an integer type of `size` bits whose range starts at `least`.
fn truncated(number: f64, least: i128, size: u8) -> Option<u64> {
    let in_range =
        (least..=least + i128::from(Type::scalar(size).mask())).contains(&(number as i128));
    (in_range && !number.is_nan()).then_some(number as i128 as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FloatMode;

    /// Floats whose exponents are often close, so that sums cancel and products are often denormal.
    fn sample(rng: &mut fastrand::Rng, size: u8) -> u64 {
        let bits = rng.u64(..) & Type::scalar(size).mask();
        match rng.u8(..4) {
            0 => bits,
            1 => bits >> rng.u8(1..12),
            _ => {
                (0x3f << (size - 8) | bits >> 8 | bits & 1 << (size - 1))
                    & u64::MAX << rng.u8(..size - 8)
            }
        }
    }

    #[test]
    fn rounding_agrees_with_the_host() {
        let mode = FloatMode {
            denormals: Denormals::Preserve,
            ..FloatMode::default()
        };
        let info = Info {
            float_modes: [mode; 3],
            ..Info::default()
        };
        let floats = Floats::new(&info, crate::UNSPECIFIED);
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let operands = [(); 4].map(|()| sample(&mut rng, 64));
            let [a, b, c, _] = operands.map(f64::from_bits);
            let agrees = |op, size, result, operands, host: u64| {
                let ours = floats.evaluate(op, size, result, operands);
                let both_nan =
                    floats.read(result, ours).is_nan() && floats.read(result, host).is_nan();
                assert!(
                    ours == host || both_nan,
                    "{op:?} {operands:x?}: {ours:x}, not {host:x}"
                );
            };
            agrees(Op::Ffma, 64, 64, operands, a.mul_add(b, c).to_bits());
            agrees(Op::Fadd, 64, 64, operands, (a + b).to_bits());
            agrees(Op::F2f, 64, 32, operands, (a as f32).to_bits().into());
            agrees(
                Op::I2f,
                64,
                32,
                operands,
                (operands[0] as i64 as f32).to_bits().into(),
            );
            agrees(Op::U2f, 64, 64, operands, (operands[0] as f64).to_bits());
            let operands = [(); 4].map(|()| sample(&mut rng, 32));
            let [a, b, c, _] = operands.map(|bits| f32::from_bits(bits as u32));
            agrees(Op::Ffma, 32, 32, operands, a.mul_add(b, c).to_bits().into());
            agrees(Op::Fmul, 32, 32, operands, (a * b).to_bits().into());
            agrees(
                Op::F2f,
                32,
                16,
                operands,
                half::f16::from_f32(a).to_bits().into(),
            );
        }
    }
}

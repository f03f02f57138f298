//! Float arithmetic as the hardware does it.
//!
//! Every format computes on `f64`s. For f16 and f32 an inexact `f64` result is rounded to odd,
//! which keeps enough of the truth for [`Format::narrow`] to round it correctly in any direction.
//! For f64 the result is final.

mod angles;
mod division;
mod format;

pub use angles::{cosine, radians_of_cosine, radians_of_sine, sine};
pub use format::{F16, F32, F64, Format, Rounding};
use format::{Parts, power_of_two, shift_keeping_sticky};

const QUIET: u64 = 1 << 51;
/// What an invalid operation gives. Its sign bit is set.
pub const INVALID: f64 = f64::from_bits(0xfff8 << 48);

/// The float fields of a wave's mode register.
#[derive(Clone, Copy, Debug)]
pub struct Mode(pub u32);

impl Mode {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const KEEPING_DENORMALS: Self = Self(0xf0);

    /// f32 has the lower of each pair of fields; f16 and f64 share the upper.
    #[inline]
    fn field(self, format: Format, first_bit: u32) -> u32 {
        self.0 >> (first_bit + if format == F32 { 0 } else { 2 }) & 3
    }

    pub fn rounding(self, format: Format) -> Rounding {
        use Rounding::*;
        [NearestEven, Up, Down, TowardZero][self.field(format, 0) as usize]
    }

    pub fn keeps_input_denormals(self, format: Format) -> bool {
        self.field(format, 4) & 1 != 0
    }

    pub fn keeps_output_denormals(self, format: Format) -> bool {
        self.field(format, 4) & 2 != 0
    }

    /// For a mode that rounds to nearest and treats denormal inputs and outputs alike: whether it
    /// flushes them.
    #[inline(always)]
    pub fn plain_flushing(self, format: Format) -> Option<bool> {
        match (self.field(format, 0), self.field(format, 4)) {
            (0, 0) => Some(true),
            (0, 3) => Some(false),
            _ => None,
        }
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }
}

pub fn quiet(nan: f64) -> f64 {
    f64::from_bits(nan.to_bits() | QUIET)
}

pub fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// Makes a NaN result the hardware's, whatever the host's was: the first NaN operand, quieted, or
/// else [`INVALID`].
pub fn settle_nan(result: f64, operands: &[f64]) -> f64 {
    if result.is_nan() {
        operands
            .iter()
            .copied()
            .find(|value| value.is_nan())
            .map_or(INVALID, quiet)
    } else {
        result
    }
}

/// Arithmetic whose results are bound for one format.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub format: Format,
    pub rounding: Rounding,
    /// Whether minimum and maximum answer a signalling NaN with a NaN.
    pub ieee: bool,
}

impl Arithmetic {
    pub fn add(self, a: f64, b: f64) -> f64 {
        self.fma(a, 1.0, b)
    }

    pub fn sub(self, a: f64, b: f64) -> f64 {
        self.fma(b, -1.0, a)
    }

    pub fn mul(self, a: f64, b: f64) -> f64 {
        if self.format == F64 && self.rounding != Rounding::NearestEven && a != 0.0 && b != 0.0 {
            return self.fma(a, b, 0.0);
        }
        settle_nan(a * b, &[a, b])
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return settle_nan(a.mul_add(b, c), &[a, b, c]);
        }
        match (self.format, self.rounding) {
            (F64, Rounding::NearestEven) => a.mul_add(b, c),
            (F64, _) => self.scaled_fma(a, b, c, 0),
            // A product of two f32s is exact as an f64.
            _ => self.sum_rounded_to_odd(a * b, c),
        }
    }

    /// The unfused multiply-add, which rounds its product and flushes it if it is denormal.
    pub fn mad(self, a: f64, b: f64, c: f64) -> f64 {
        let product = self
            .format
            .flush(self.format.narrow(self.mul(a, b), self.rounding));
        self.add(self.format.widen(product), c)
    }

    /// `(a * b + c) * 2^scale` for finite operands, rounded once.
    fn scaled_fma(self, a: f64, b: f64, c: f64, scale: i32) -> f64 {
        let a = Parts::of(a);
        let b = Parts::of(b);
        let addend = Parts::of(c);
        let product = Parts {
            negative: a.negative != b.negative,
            significand: a.significand * b.significand,
            exponent: a.exponent + b.exponent,
        };
        let terms = [product, addend]
            .into_iter()
            .filter(|term| term.significand != 0);
        let exponent = terms.clone().map(Parts::top).max().unwrap_or(0) - 125;
        let aligned = |term: Parts| {
            let magnitude =
                shift_keeping_sticky(term.significand, term.exponent - exponent) as i128;
            if term.negative { -magnitude } else { magnitude }
        };
        let sum: i128 = terms.map(aligned).sum();
        if sum == 0 {
            return self.zero_sum(product.negative, addend.negative);
        }
        self.round(Parts {
            negative: sum < 0,
            significand: sum.unsigned_abs(),
            exponent: exponent + scale,
        })
    }

    fn sum_rounded_to_odd(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        if sum == 0.0 {
            return self.zero_sum(a.is_sign_negative(), b.is_sign_negative());
        }
        // Knuth's two-sum: what the rounding of `sum` lost.
        let share_of_b = sum - a;
        let lost = (a - (sum - share_of_b)) + (b - share_of_b);
        match lost {
            _ if lost == 0.0 || sum.to_bits() & 1 == 1 => sum,
            0.0.. => sum.next_up(),
            _ => sum.next_down(),
        }
    }

    fn zero_sum(self, a_negative: bool, b_negative: bool) -> f64 {
        let negative = if a_negative == b_negative {
            a_negative
        } else {
            self.rounding == Rounding::Down
        };
        if negative { -0.0 } else { 0.0 }
    }

    fn round(self, number: Parts) -> f64 {
        self.format.widen(self.format.round(number, self.rounding))
    }

    /// Computes in f32, for a result that is narrowed further.
    pub fn in_single(self, compute: impl Fn(Self) -> f64) -> f64 {
        F32.widen(F32.narrow(
            compute(Self {
                format: F32,
                ..self
            }),
            self.rounding,
        ))
    }

    /// `value * 2^exponent`.
    pub fn ldexp(self, value: f64, exponent: i32) -> f64 {
        if !value.is_finite() {
            return settle_nan(value, &[value]);
        }
        let number = Parts::of(value);
        self.round(Parts {
            exponent: number.exponent.saturating_add(exponent).clamp(-9999, 9999),
            ..number
        })
    }

    /// `value - floor(value)`, which never rounds up to 1.
    pub fn fract(self, value: f64) -> f64 {
        let below_one = 1.0 - power_of_two(-1 - self.format.fraction_bits as i32);
        let fraction = self.add(value, -value.floor());
        if fraction > below_one {
            below_one
        } else {
            fraction
        }
    }

    pub fn min(self, a: f64, b: f64) -> f64 {
        self.ignoring_nan(a, b)
            .unwrap_or(if a.total_cmp(&b).is_lt() { a } else { b })
    }

    pub fn max(self, a: f64, b: f64) -> f64 {
        self.ignoring_nan(a, b)
            .unwrap_or(if a.total_cmp(&b).is_gt() { a } else { b })
    }

    /// The minimum or maximum, if a NaN decides it.
    fn ignoring_nan(self, a: f64, b: f64) -> Option<f64> {
        let signalling = [a, b]
            .into_iter()
            .find(|&value| self.ieee && is_signalling(value));
        signalling.map(quiet).or(match (a.is_nan(), b.is_nan()) {
            (true, true) => Some(quiet(a)),
            (true, false) => Some(b),
            (false, true) => Some(a),
            (false, false) => None,
        })
    }

    /// The minimum of IEEE 754-2019, which a NaN wins.
    pub fn minimum(self, a: f64, b: f64) -> f64 {
        if a.is_nan() || b.is_nan() {
            settle_nan(INVALID, &[a, b])
        } else {
            self.min(a, b)
        }
    }

    pub fn maximum(self, a: f64, b: f64) -> f64 {
        if a.is_nan() || b.is_nan() {
            settle_nan(INVALID, &[a, b])
        } else {
            self.max(a, b)
        }
    }

    /// With a NaN among the operands, the median is their minimum.
    pub fn median(self, a: f64, b: f64, c: f64) -> f64 {
        match self.max(self.max(a, b), c) {
            _ if a.is_nan() || b.is_nan() || c.is_nan() => self.min(self.min(a, b), c),
            greatest if greatest == a => self.max(b, c),
            greatest if greatest == b => self.max(a, c),
            _ => self.max(a, b),
        }
    }
}

/// A fraction of magnitude in `[0.5, 1)` and its exponent. Zeros, infinities and NaNs stay, with
/// exponent 0.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (settle_nan(value, &[value]), 0);
    }
    let number = Parts::of(value);
    let fraction = Parts {
        exponent: number.exponent - number.top(),
        ..number
    };
    (
        f64::from_bits(F64.round(fraction, Rounding::NearestEven)),
        number.top(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    fn arithmetic(format: Format, rounding: Rounding) -> Arithmetic {
        Arithmetic {
            format,
            rounding,
            ieee: false,
        }
    }

    /// Finite, often with a short fraction, and often near 1 so that sums cancel.
    fn sample(random: &mut fastrand::Rng, format: Format) -> f64 {
        let spread = if random.bool() { 4 } else { format.bias() };
        let field = (format.bias() + random.i32(-spread..=spread)) as u64;
        let fraction = random.u64(..1 << format.fraction_bits)
            & u64::MAX << random.u32(..format.fraction_bits);
        format.widen(random.u64(..) & format.sign() | field << format.fraction_bits | fraction)
    }

    #[test]
    fn the_long_hand_fma_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let [a, b, c] = [(); 3].map(|()| sample(&mut random, F64));
            let c = if random.u8(..8) == 0 && (a * b).is_finite() {
                -(a * b)
            } else {
                c
            };
            let ours = arithmetic(F64, Rounding::NearestEven).scaled_fma(a, b, c, 0);
            assert_eq!(
                ours.to_bits(),
                a.mul_add(b, c).to_bits(),
                "{a:e} * {b:e} + {c:e}"
            );
        }
    }

    #[test]
    fn rounding_to_odd_first_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..100_000 {
            let format = if random.bool() { F16 } else { F32 };
            let unit = arithmetic(format, Mode(random.u32(..16)).rounding(format));
            let [a, b, c] = [(); 3].map(|()| sample(&mut random, format));
            let bits = |value| format.narrow(value, unit.rounding);
            assert_eq!(
                bits(unit.fma(a, b, c)),
                bits(unit.scaled_fma(a, b, c, 0)),
                "{a:e} * {b:e} + {c:e}"
            );
        }
    }
}

//! The three steps that make a correctly rounded quotient out of a reciprocal and multiply-adds.

use super::{Arithmetic, F32, INVALID, frexp, settle_nan};

impl Arithmetic {
    /// How far `v_div_scale` moves an exponent.
    fn division_scale(self) -> i32 {
        if self.format == F32 { 64 } else { 128 }
    }

    fn exponent_field(self, value: f64) -> i32 {
        self.format
            .fields(self.format.narrow(value, self.rounding))
            .0
    }

    /// Scales `value`, which is the numerator or the denominator, so that no later step meets a
    /// denormal. The flag says that only one of the two is scaled, and so the quotient must be
    /// scaled back. A zero sets it too.
    pub fn div_scale(self, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
        if numerator == 0.0 || denominator == 0.0 {
            return (INVALID, true);
        }
        let top = self.exponent_field(numerator);
        let bottom = self.exponent_field(denominator);
        let bias = self.format.bias();
        // Chips set the flag for the least normal number over 1, so the fractions play no part.
        let quotient_may_be_denormal = frexp(numerator).1 - frexp(denominator).1 <= 1 - bias;
        let reciprocal_is_denormal = bottom >= 2 * bias - 1;
        let step = self.division_scale();
        let only = |part: f64, step| if value == part { step } else { 0 };
        let (exponent, is_lopsided) = match (reciprocal_is_denormal, quotient_may_be_denormal) {
            _ if top - bottom >= (bias + 1) * 3 / 4 => (only(denominator, step), true),
            _ if bottom == 0 => (step, false),
            (true, true) => (only(denominator, -step), true),
            (true, false) => (-step, false),
            (false, true) => (only(numerator, step), true),
            _ if top <= self.format.fraction_bits as i32 + 1 => (step, false),
            _ => (0, false),
        };
        (self.ldexp(value, exponent), is_lopsided)
    }

    /// The last multiply-add, which undoes a lopsided scaling before it rounds. `c` is the scaled
    /// quotient.
    pub fn div_fmas(self, a: f64, b: f64, c: f64, is_lopsided: bool) -> f64 {
        if !(is_lopsided && a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.fma(a, b, c);
        }
        self.scaled_fma(
            a,
            b,
            c,
            if c.abs() >= 2.0 {
                self.division_scale()
            } else {
                -self.division_scale()
            },
        )
    }

    /// Gives the quotient its sign, and replaces it where the operands were special.
    pub fn div_fixup(self, quotient: f64, denominator: f64, numerator: f64) -> f64 {
        let plain = numerator / denominator;
        if [numerator, denominator]
            .iter()
            .any(|&part| part == 0.0 || !part.is_finite())
        {
            return settle_nan(plain, &[numerator, denominator]);
        }
        let distance = self.exponent_field(numerator) - self.exponent_field(denominator);
        let magnitude = match quotient {
            _ if distance < -self.format.bias() - self.format.fraction_bits as i32 => 0.0,
            // The steps before this one overflowed.
            _ if quotient.is_nan() => f64::INFINITY,
            _ => quotient,
        };
        magnitude.copysign(plain)
    }
}

//! The elementary functions that the hardware lacks, on 32-bit floats and within Vulkan's bounds on
//! their error.

use crate::formula::Term;
use shc_nir::Op;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

impl Term<'_, '_> {
    pub fn exp(self) -> Self {
        (self * LOG2_E).apply(Op::Fexp2)
    }

    pub fn log(self) -> Self {
        self.apply(Op::Flog2) * LN_2
    }

    pub fn tan(self) -> Self {
        self.apply(Op::Fsin) / self.apply(Op::Fcos)
    }

    /// For 0 to 1. A minimax fit of the relative error, which stays below 5.1e-6.
    fn atan_of_fraction(self) -> Self {
        const HIGHEST: f64 = -0.013_954_456;
        const OTHERS: [f64; 4] = [0.058_768_834, -0.122_513_95, 0.196_182_78, -0.333_088_97];
        let square = self * self;
        let series = OTHERS
            .iter()
            .fold(self.number(HIGHEST), |sum, &coefficient| {
                sum.mul_add(square, coefficient)
            });
        (series * square).mul_add(self, self)
    }

    /// The angle of a point in the first quadrant, from its smaller coordinate over its larger.
    fn unfold(self, is_steep: Self) -> Self {
        let angle = self.atan_of_fraction();
        is_steep.choose(FRAC_PI_2 - angle, angle)
    }

    /// The angle of a point in the first quadrant, on or near the unit circle.
    fn angle_on_circle(y: Self, x: Self) -> Self {
        let is_steep = x.is_below(y);
        (is_steep.choose(x, y) / is_steep.choose(y, x)).unfold(is_steep)
    }

    /// The other coordinate on the unit circle. The factors do not cancel near 1, as `1 - x * x`
    /// would.
    fn complement(self) -> Self {
        ((1.0 - self) * (1.0 + self)).sqrt()
    }

    pub fn atan(self) -> Self {
        let is_steep = self.number(1.0).is_below(self.abs());
        is_steep
            .choose(self.abs().apply(Op::Frcp), self.abs())
            .unfold(is_steep)
            .with_sign_of(self)
    }

    pub fn atan2(self, x: Self) -> Self {
        let (height, width) = (self.abs(), x.abs());
        let is_steep = width.is_below(height);
        let (small, large) = (
            is_steep.choose(width, height),
            is_steep.choose(height, width),
        );
        // The reciprocal of a huge number would be a denormal, and flushed.
        let scale = large.is_below(1e30).choose(x.number(1.0), 0.25);
        // Two infinities are on the diagonal, and two zeros on the axis.
        let ratio = small
            .with(Op::Feq, large)
            .choose(large.apply(Op::Fsign), small * scale / (large * scale));
        let angle = ratio.unfold(is_steep);
        x.number(1.0)
            .with_sign_of(x)
            .is_below(0.0)
            .choose(PI - angle, angle)
            .with_sign_of(self)
    }

    pub fn asin(self) -> Self {
        Self::angle_on_circle(self.abs(), self.complement()).with_sign_of(self)
    }

    pub fn acos(self) -> Self {
        let angle = Self::angle_on_circle(self.complement(), self.abs());
        self.is_below(0.0).choose(PI - angle, angle)
    }

    pub fn sinh(self) -> Self {
        ((self.exp() - (-self).exp()) * 0.5).with_sign_of(self)
    }

    pub fn cosh(self) -> Self {
        (self.exp() + (-self).exp()) * 0.5
    }

    pub fn tanh(self) -> Self {
        // With a negative exponent nothing overflows.
        let decay = (self.abs() * (-2.0 * LOG2_E)).apply(Op::Fexp2);
        ((1.0 - decay) / (1.0 + decay)).with_sign_of(self)
    }

    pub fn asinh(self) -> Self {
        (self.abs() + self.mul_add(self, 1.0).sqrt())
            .log()
            .with_sign_of(self)
    }

    pub fn acosh(self) -> Self {
        (self + self.mul_add(self, -1.0).sqrt()).log()
    }

    pub fn atanh(self) -> Self {
        (((1.0 + self) / (1.0 - self)).apply(Op::Flog2) * (0.5 * LN_2)).with_sign_of(self)
    }
}

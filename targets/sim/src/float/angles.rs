//! Sines and cosines, and the digits that reduce a large angle.

use super::{Arithmetic, F64, Parts};

/// The first 1201 bits of 2/π after the point.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e, 0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b, 0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d, 0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_0000,
];

/// The sine of an angle in whole turns, exact at every quarter.
pub fn sine(turns: f64) -> f64 {
    radians_of_sine(turns).sin()
}

pub fn cosine(turns: f64) -> f64 {
    radians_of_cosine(turns).sin()
}

/// The angle between -π/2 and π/2 that has the same sine.
#[inline(always)]
pub fn radians_of_sine(turns: f64) -> f64 {
    let angle = if turns.abs() <= 0.5 {
        turns
    } else {
        turns - turns.round()
    };
    let mirrored = if angle.abs() > 0.25 {
        0.5f64.copysign(angle) - angle
    } else {
        angle
    };
    mirrored * std::f64::consts::TAU
}

/// The one whose sine is this angle's cosine.
#[inline(always)]
pub fn radians_of_cosine(turns: f64) -> f64 {
    radians_of_sine(0.25 - (turns - turns.round()).abs())
}

impl Arithmetic {
    /// A run of 53 bits of 2/π, in their place. The bits that give only whole turns of a large
    /// angle are skipped.
    pub fn trig_preop(self, angle: f64, run: u32) -> f64 {
        let field = F64.fields(angle.to_bits()).0;
        let skipped = 53 * (run % 32) as usize + (field - 1077).max(0) as usize;
        let word =
            |index: usize| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
        let significand = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
        let exponent = -53 - skipped as i32 + if field >= 1968 { 128 } else { 0 };
        self.round(Parts {
            negative: false,
            significand,
            exponent,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::float::Rounding;
    use pretty_assertions::assert_eq;

    #[test]
    fn quarter_turns_are_exact() {
        let turns = [0.0, 0.25, 0.5, -0.25, 1e30];
        assert_eq!(turns.map(sine), [0.0, 1.0, 0.0, -1.0, 0.0]);
        assert_eq!(turns.map(cosine), [1.0, 0.0, -1.0, 0.0, 1.0]);
    }

    #[test]
    fn the_runs_add_up_to_two_over_pi() {
        let unit = Arithmetic {
            format: F64,
            rounding: Rounding::NearestEven,
            ieee: false,
        };
        assert_eq!(
            unit.trig_preop(1.0, 0) + unit.trig_preop(1.0, 1),
            std::f64::consts::FRAC_2_PI
        );
    }
}

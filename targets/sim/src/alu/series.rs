//! Transcendentals by their series, which vectorise where calls of the host's library do not.
//!
//! A series is summed in f64, to a relative error below 2^-44. If all numbers within 2^-40 of the
//! sum round to one f32, the library's result does too. Otherwise the answer is a NaN, which leaves
//! that lane to the library; about one in 40,000 is.

use std::f64::consts::LN_2;

const MARGIN: f64 = 1.0 / (1u64 << 40) as f64;

#[inline(always)]
fn settled(sum: f64) -> f32 {
    let inner = (sum * (1.0 - MARGIN)) as f32;
    let outer = (sum * (1.0 + MARGIN)) as f32;
    if inner == outer { inner } else { f32::NAN }
}

/// The first coefficient is that of x^0.
#[inline(always)]
fn polynomial<const TERMS: usize>(x: f64, coefficients: &[f64; TERMS]) -> f64 {
    let mut sum = coefficients[TERMS - 1];
    for power in (0..TERMS - 1).rev() {
        sum = sum * x + coefficients[power];
    }
    sum
}

/// An array whose element `n` follows from `n` and from the element before it.
macro_rules! coefficients {
    ($count:literal, $first:expr, |$n:ident, $before:pat_param| $next:expr) => {
        const {
            let mut all = [$first; $count];
            let mut index = 1;
            while index < $count {
                let $n = index as f64;
                let $before = all[index - 1];
                all[index] = $next;
                index += 1;
            }
            all
        }
    };
}

/// 2^x is 2^n e^(r ln 2), for the integer n that is nearest to x and the rest r.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    // Floats of this size are 1 apart, so the sum rounds, and its last bits are the integer.
    const WHOLE: f64 = (3u64 << 51) as f64;
    // Beyond these bounds every result is 0 or infinite.
    let x = f64::from(x.clamp(-200.0, 200.0));
    let rounded = x + WHOLE;
    let rest = x - (rounded - WHOLE);
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    let terms = coefficients!(12, 1.0, |n, before| before * LN_2 / n);
    settled(power * polynomial(rest, &terms))
}

/// With x = 2^n m and m near 1, ln m is 2 artanh((m - 1) / (m + 1)). A denormal is left undecided.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    const LEAST_FACTOR: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let exponent = x.to_bits().wrapping_sub(LEAST_FACTOR) as i32 >> 23;
    let factor = f64::from(f32::from_bits(
        x.to_bits().wrapping_sub((exponent << 23) as u32),
    ));
    let ratio = (factor - 1.0) / (factor + 1.0);
    let terms = coefficients!(9, 2.0 / LN_2, |n, _| 2.0 / LN_2 / (2.0 * n + 1.0));
    let of_normal = settled(f64::from(exponent) + ratio * polynomial(ratio * ratio, &terms));
    let of_other = if x == 0.0 {
        f32::NEG_INFINITY
    } else {
        f32::NAN
    };
    let is_normal = (f32::MIN_POSITIVE..=f32::MAX).contains(&x);
    if is_normal { of_normal } else { of_other }
}

/// For an angle between -π/2 and π/2.
#[inline(always)]
pub fn sine(radians: f64) -> f32 {
    let terms = coefficients!(10, 1.0, |n, before| -before / (2.0 * n * (2.0 * n + 1.0)));
    settled(radians * polynomial(radians * radians, &terms))
}

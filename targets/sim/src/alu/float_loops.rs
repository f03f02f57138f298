//! The common float operations, rounded to nearest, in loops over f32s that vectorise.
//!
//! Each either gives the very bits that `floating` would, or gives a NaN, which sends that lane
//! there. Halves come widened, and `quick` narrows the result. Rounding twice does no harm to a
//! sum, a product, a quotient or a root, as an f32 has over twice the bits of a half.

use shc_isa::Op::{self, *};
use shc_texture::half_to_float;

use super::floating::cube_face;
use super::quick::{MAGNITUDE, each_float, each_lane, each_to_word, flush, lane_loop, outcome};
use super::{Inputs, LaneLoop, series};
use crate::float::{radians_of_cosine, radians_of_sine};
use crate::rows::{host_has_fma, vectorised};

macro_rules! floats {
    ($($closure:tt)*) => { lane_loop!(each_float, $($closure)*) };
}

/// The third source is the condition.
pub const COMPARE: LaneLoop = lane_loop!(each_to_word, |a, b, condition| outcome(a, b) & condition);

pub fn of(op: Op) -> Option<LaneLoop> {
    arithmetic(op)
        .or_else(|| orderings(op))
        .or_else(|| transcendentals(op))
        .or_else(|| conversions(op))
}

fn arithmetic(op: Op) -> Option<LaneLoop> {
    Some(match op {
        v_add_f32 | v_pk_add_f32 | s_add_f32 | v_add_f16 | v_pk_add_f16 | s_add_f16 => {
            floats!(|a, b, _| a + b)
        }
        v_sub_f32 | s_sub_f32 | v_sub_f16 | s_sub_f16 => floats!(|a, b, _| a - b),
        v_subrev_f32 | v_subrev_f16 => floats!(|a, b, _| b - a),
        v_mul_f32 | v_pk_mul_f32 | s_mul_f32 | v_mul_f16 | v_pk_mul_f16 | s_mul_f16 => {
            floats!(|a, b, _| a * b)
        }
        v_mul_legacy_f32 => floats!(|a, b, _| if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }),
        v_fma_f32 | v_fmac_f32 | v_fmamk_f32 | v_fmaak_f32 | v_pk_fma_f32 | s_fmac_f32
        | s_fmamk_f32 | s_fmaak_f32 | v_fma_mix_f32 | v_fma_mixlo_f16 | v_fma_mixhi_f16 => {
            match host_has_fma() {
                true => floats!(|a, b, c| a.mul_add(b, c)),
                false => floats!(|a, b, c| fma_in_doubles(a, b, c)),
            }
        }
        v_interp_p1_f32 | v_interp_p2_f32 | v_interp_p10_f32 | v_interp_p2_f32_inreg => {
            arithmetic(v_fma_f32)?
        }
        v_fma_f16 | v_fmac_f16 | v_fmamk_f16 | v_fmaak_f16 | v_fma_legacy_f16 | v_pk_fma_f16
        | v_pk_fmac_f16 | s_fmac_f16 => floats!(|a, b, c| fma_of_halves(a, b, c)),
        v_mad_f32 | v_mac_f32 | v_madmk_f32 | v_madak_f32 | v_mad_mix_f32 | v_mad_mixlo_f16
        | v_mad_mixhi_f16 => floats!(|a, b, c| flush((a * b).to_bits(), MAGNITUDE) + c),
        v_cubeid_f32 => floats!(|x, y, z| on_cube::<0>(x, y, z)),
        v_cubesc_f32 => floats!(|x, y, z| on_cube::<1>(x, y, z)),
        v_cubetc_f32 => floats!(|x, y, z| on_cube::<2>(x, y, z)),
        v_cubema_f32 => floats!(|x, y, z| on_cube::<3>(x, y, z) * 2.0),
        _ => return None,
    })
}

fn orderings(op: Op) -> Option<LaneLoop> {
    Some(match op {
        v_min_f32 | s_min_num_f32 | v_min_f16 | v_pk_min_f16 => floats!(|a, b, _| min(a, b)),
        v_max_f32 | s_max_num_f32 | v_max_f16 | v_pk_max_f16 => floats!(|a, b, _| max(a, b)),
        v_min3_f32 | v_min3_f16 => floats!(|a, b, c| min(min(a, b), c)),
        v_max3_f32 | v_max3_f16 => floats!(|a, b, c| max(max(a, b), c)),
        v_minmax_f32 | v_minmax_f16 => floats!(|a, b, c| max(min(a, b), c)),
        v_maxmin_f32 | v_maxmin_f16 => floats!(|a, b, c| min(max(a, b), c)),
        v_med3_f32 | v_med3_f16 => floats!(|a, b, c| median(a, b, c)),
        _ => return None,
    })
}

fn transcendentals(op: Op) -> Option<LaneLoop> {
    Some(match op {
        v_rcp_f32 | v_rcp_iflag_f32 | v_rcp_f16 => floats!(|a, _, _| 1.0 / a),
        v_sqrt_f32 | v_sqrt_f16 => floats!(|a, _, _| a.sqrt()),
        v_rsq_f32 => floats!(|a, _, _| reciprocal_root(a)),
        v_rsq_f16 => floats!(|a, _, _| unless_tie(reciprocal_root(a))),
        v_exp_f32 => floats!(|a, _, _| series::exp2(a)),
        v_exp_f16 => floats!(|a, _, _| unless_tie(series::exp2(a))),
        v_log_f32 => floats!(|a, _, _| series::log2(a)),
        v_log_f16 => floats!(|a, _, _| unless_tie(series::log2(a))),
        v_sin_f32 => floats!(|a, _, _| series::sine(radians_of_sine(a.into()))),
        v_cos_f32 => floats!(|a, _, _| series::sine(radians_of_cosine(a.into()))),
        _ => return None,
    })
}

fn conversions(op: Op) -> Option<LaneLoop> {
    const LEAST: f64 = i32::MIN as f64;
    const GREATEST: f64 = i32::MAX as f64;
    Some(match op {
        v_floor_f32 | v_floor_f16 => floats!(|a, _, _| a.floor()),
        v_ceil_f32 | v_ceil_f16 => floats!(|a, _, _| a.ceil()),
        v_trunc_f32 | v_trunc_f16 => floats!(|a, _, _| a.trunc()),
        v_rndne_f32 | v_rndne_f16 => floats!(|a, _, _| a.round_ties_even()),
        v_fract_f32 => floats!(|a, _, _| (a - a.floor()).clamp(0.0, 1f32.next_down())),
        v_cvt_f32_f16 | v_cvt_f16_f32 | v_pack_b32_f16 => floats!(|a, _, _| a),
        v_cvt_pkrtz_f16_f32 => |inputs, results| {
            vectorised(
                #[inline(always)]
                || truncate_to_halves(inputs, results),
            )
        },
        v_cvt_f32_i32 => lane_loop!(each_lane, |a, _, _| (a as i32 as f32).to_bits()),
        v_cvt_f32_u32 => lane_loop!(each_lane, |a, _, _| (a as f32).to_bits()),
        v_cvt_f32_ubyte0 => lane_loop!(each_lane, |a, _, _| f32::from(a as u8).to_bits()),
        v_cvt_f32_ubyte1 => lane_loop!(each_lane, |a, _, _| f32::from((a >> 8) as u8).to_bits()),
        v_cvt_f32_ubyte2 => lane_loop!(each_lane, |a, _, _| f32::from((a >> 16) as u8).to_bits()),
        v_cvt_f32_ubyte3 => lane_loop!(each_lane, |a, _, _| f32::from((a >> 24) as u8).to_bits()),
        v_cvt_i32_f32 => lane_loop!(each_to_word, |a, _, _| integer(a.trunc(), LEAST, GREATEST)),
        v_cvt_flr_i32_f32 => {
            lane_loop!(each_to_word, |a, _, _| integer(a.floor(), LEAST, GREATEST))
        }
        v_cvt_u32_f32 => lane_loop!(each_to_word, |a, _, _| integer(
            a.trunc(),
            0.0,
            u32::MAX.into()
        )),
        _ => return None,
    })
}

/// Rounding the f64 sum can only go wrong if that is rounded itself, and lies half way between two
/// f32s or is denormal.
#[inline(always)]
fn fma_in_doubles(a: f32, b: f32, c: f32) -> f32 {
    let product = f64::from(a) * f64::from(b);
    let addend = f64::from(c);
    let sum = product + addend;
    let is_exact = (sum - product == addend) & (sum - addend == product);
    let rounded = sum as f32;
    let is_half_way = (sum.to_bits() as u32) << 3 == 1 << 31;
    let is_tiny = rounded.abs() <= f32::MIN_POSITIVE;
    undecided_if(!is_exact & (is_half_way | is_tiny), rounded)
}

/// A product of two halves is exact as an f32.
#[inline(always)]
fn fma_of_halves(a: f32, b: f32, addend: f32) -> f32 {
    let product = a * b;
    let sum = product + addend;
    let is_exact = (sum - product == addend) & (sum - addend == product);
    if is_exact { sum } else { unless_tie(sum) }
}

/// For a rounded number that is to be narrowed. Half way between two halves, the way to round
/// depends on what it has lost.
#[inline(always)]
fn unless_tie(value: f32) -> f32 {
    let dropped_bits = value.to_bits() & 0x1fff;
    // A denormal half drops more.
    let is_denormal = (value != 0.0) & (value.abs() < half_to_float(0x400));
    undecided_if(
        (dropped_bits == 0x1000) | is_denormal & (dropped_bits == 0),
        value,
    )
}

#[inline(always)]
fn undecided_if(condition: bool, value: f32) -> f32 {
    f32::from_bits(value.to_bits() | if condition { u32::MAX } else { 0 })
}

#[inline(always)]
fn reciprocal_root(a: f32) -> f32 {
    (1.0 / f64::from(a).sqrt()) as f32
}

/// Of two zeros the negative is the less.
#[inline(always)]
fn min(a: f32, b: f32) -> f32 {
    let less = if a < b { a } else { b };
    let sign = if a == b { a.to_bits() } else { 0 };
    undecided_if(a.is_nan(), f32::from_bits(less.to_bits() | sign))
}

#[inline(always)]
fn max(a: f32, b: f32) -> f32 {
    let greater = if a > b { a } else { b };
    let sign = if a == b { a.to_bits() } else { u32::MAX };
    undecided_if(a.is_nan(), f32::from_bits(greater.to_bits() & sign))
}

#[inline(always)]
fn median(a: f32, b: f32, c: f32) -> f32 {
    let greatest = max(max(a, b), c);
    let first = if greatest == a { b } else { a };
    let second = if (greatest == a) | (greatest == b) {
        c
    } else {
        b
    };
    undecided_if(greatest.is_nan(), max(first, second))
}

#[inline(always)]
fn on_cube<const PART: usize>(x: f32, y: f32, z: f32) -> f32 {
    cube_face(x.into(), y.into(), z.into())[PART] as f32
}

/// The bits of a whole number, saturated. A NaN gives 0. It vectorises, where `as` does not.
#[inline(always)]
fn integer(whole: f32, least: f64, greatest: f64) -> u32 {
    // Floats of this size are 1 apart, so the last bits of the sum are the integer.
    const WHOLE: f64 = (3u64 << 51) as f64;
    let number = f64::from(if whole.is_nan() { 0.0 } else { whole });
    (number.clamp(least, greatest) + WHOLE).to_bits() as u32
}

/// Zeros, and the numbers whose half is normal, so that no denormal mode has a say.
#[inline(always)]
fn truncate_to_halves(inputs: &Inputs, results: &mut [u32]) -> bool {
    const DIFFERENCE_OF_BIASES: u32 = (127 - 15) << 10;
    const NORMAL_HALVES: std::ops::Range<u32> = 0x0400..0x7c00;
    let mut all = 0;
    each_lane(inputs, results, |a, _, _| {
        let sign = a >> 16 & 0x8000;
        let magnitude = ((a & MAGNITUDE) >> 13).wrapping_sub(DIFFERENCE_OF_BIASES);
        let half = match () {
            _ if a & MAGNITUDE == 0 => sign,
            _ if NORMAL_HALVES.contains(&magnitude) => sign | magnitude,
            _ => u32::MAX,
        };
        all |= half;
        half
    });
    all != u32::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_without_fma_gives_the_same_bits_or_none() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut decided = 0;
        for _ in 0..100_000 {
            let [a, b, c] = [(); 3].map(|()| {
                let exponent = random.u32(55..140) << 23;
                let fraction = random.u32(..1 << 23) & u32::MAX << random.u32(..23);
                f32::from_bits(u32::from(random.bool()) << 31 | exponent | fraction)
            });
            let ours = fma_in_doubles(a, b, c);
            if !ours.is_nan() {
                assert_eq!(ours.to_bits(), a.mul_add(b, c).to_bits(), "{a} {b} {c}");
                decided += 1;
            }
        }
        assert!(decided > 90_000, "{decided}");
    }
}

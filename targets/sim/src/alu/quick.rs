//! The common f32 operations, rounded to nearest, in loops that vectorise.
//!
//! Each either gives the very bits that `floating` would, or gives a NaN, which sends that lane
//! there.

use shc_isa::Op::{self, *};

use super::{Inputs, LaneLoop};

const EXPONENT: u32 = 0x7f80_0000;
pub const MAGNITUDE: u32 = 0x7fff_ffff;

#[inline(always)]
pub fn each_lane(
    inputs: Inputs,
    results: &mut [u32],
    mut function: impl FnMut(u32, u32, u32) -> u32,
) -> bool {
    let [a, b, c] = inputs.words;
    for (((result, &a), &b), &c) in results.iter_mut().zip(a).zip(b).zip(c) {
        *result = function(a, b, c);
    }
    true
}

/// For shifts, which many hosts vectorise only if all lanes move alike. `COUNTS` marks the sources
/// that say how far.
#[inline(always)]
pub fn each_shift<const COUNTS: u8>(
    inputs: Inputs,
    results: &mut [u32],
    function: impl Fn(u32, u32, u32) -> u32,
) -> bool {
    if inputs.uniform & COUNTS != COUNTS {
        return each_lane(inputs, results, function);
    }
    let first = inputs.words.map(|words| words[0]);
    let pick = |index: usize, own| {
        if COUNTS >> index & 1 != 0 {
            first[index]
        } else {
            own
        }
    };
    each_lane(inputs, results, |a, b, c| {
        function(pick(0, a), pick(1, b), pick(2, c))
    })
}

#[inline(always)]
fn flush(word: u32, flushed_bits: u32) -> f32 {
    f32::from_bits(
        word & !if word & EXPONENT == 0 {
            flushed_bits
        } else {
            0
        },
    )
}

#[inline(always)]
fn each_float(
    inputs: Inputs,
    results: &mut [u32],
    function: impl Fn(f32, f32, f32) -> f32,
) -> bool {
    let read = |word| flush(word, inputs.flushed_bits);
    let mut nans = 0;
    each_lane(inputs, results, |a, b, c| {
        let result = function(read(a), read(b), read(c));
        nans |= if result.is_nan() { result.to_bits() } else { 0 };
        read(result.to_bits()).to_bits()
    });
    nans == 0
}

/// Rounding the f64 sum can only go wrong if that is rounded itself, and lies half way between two
/// f32s or is denormal.
#[inline(always)]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    let product = f64::from(a) * f64::from(b);
    let addend = f64::from(c);
    let sum = product + addend;
    let is_exact = (sum - product == addend) & (sum - addend == product);
    let rounded = sum as f32;
    let is_half_way = (sum.to_bits() as u32) << 3 == 1 << 31;
    let is_tiny = rounded.abs() <= f32::MIN_POSITIVE;
    f32::from_bits(
        rounded.to_bits()
            | if !is_exact & (is_half_way | is_tiny) {
                u32::MAX
            } else {
                0
            },
    )
}

/// `a` if it wins, `b` if that wins or they are alike, and otherwise a NaN.
#[inline(always)]
fn pick(a: f32, b: f32, a_wins: bool, b_wins: bool) -> f32 {
    let second = if b_wins | (a.to_bits() == b.to_bits()) {
        b
    } else {
        f32::NAN
    };
    if a_wins { a } else { second }
}

macro_rules! floats {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        |inputs, results| each_float(inputs, results, |$a, $b, $c| $body)
    };
}

pub fn lane_loop(op: Op) -> Option<LaneLoop> {
    Some(match op {
        v_add_f32 => floats!(|a, b, _| a + b),
        v_sub_f32 => floats!(|a, b, _| a - b),
        v_subrev_f32 => floats!(|a, b, _| b - a),
        v_mul_f32 => floats!(|a, b, _| a * b),
        v_fma_f32
        | v_fmac_f32
        | v_fmamk_f32
        | v_fmaak_f32
        | v_interp_p1_f32
        | v_interp_p2_f32
        | v_interp_p10_f32
        | v_interp_p2_f32_inreg => floats!(|a, b, c| fma(a, b, c)),
        v_mad_f32 | v_mac_f32 | v_madmk_f32 | v_madak_f32 => {
            floats!(|a, b, c| flush((a * b).to_bits(), MAGNITUDE) + c)
        }
        v_min_f32 => floats!(|a, b, _| pick(a, b, a < b, b < a)),
        v_max_f32 => floats!(|a, b, _| pick(a, b, a > b, b > a)),
        v_rcp_f32 | v_rcp_iflag_f32 => floats!(|a, _, _| 1.0 / a),
        v_sqrt_f32 => floats!(|a, _, _| a.sqrt()),
        v_floor_f32 => floats!(|a, _, _| a.floor()),
        v_trunc_f32 => floats!(|a, _, _| a.trunc()),
        v_cvt_f32_i32 => {
            |inputs, results| each_lane(inputs, results, |a, _, _| (a as i32 as f32).to_bits())
        }
        v_cvt_f32_u32 => {
            |inputs, results| each_lane(inputs, results, |a, _, _| (a as f32).to_bits())
        }
        v_cvt_i32_f32 => {
            |inputs, results| each_lane(inputs, results, |a, _, _| f32::from_bits(a) as i32 as u32)
        }
        v_cvt_u32_f32 => {
            |inputs, results| each_lane(inputs, results, |a, _, _| f32::from_bits(a) as u32)
        }
        _ => return None,
    })
}

/// The bit of a `Condition` that two values set.
#[inline(always)]
pub fn outcome<T: PartialOrd>(a: T, b: T) -> u32 {
    let ordered = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
    if ordered == 0 { 8 } else { ordered }
}

/// The third source is the condition.
pub fn compare(inputs: Inputs, results: &mut [u32]) -> bool {
    let read = |word| flush(word, inputs.flushed_bits);
    each_lane(inputs, results, |a, b, condition| {
        outcome(read(a), read(b)) & condition
    })
}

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

/// Zeros, and the numbers whose half is normal, so that no denormal mode has a say.
fn truncate_to_halves(inputs: Inputs, results: &mut [u32]) -> bool {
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

/// The clamp modifier, after a loop. It gives the same before or after rounding, and leaves a NaN
/// to be decided.
pub fn clamp(results: &mut [u32]) {
    for result in results {
        let value = f32::from_bits(*result);
        let above_zero = if value <= 0.0 { 0.0 } else { value };
        *result = if value > 1.0 { 1.0 } else { above_zero }.to_bits();
    }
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
        v_rsq_f32 => floats!(|a, _, _| (1.0 / f64::from(a).sqrt()) as f32),
        v_exp_f32 => floats!(|a, _, _| f64::from(a).exp2() as f32),
        v_log_f32 => floats!(|a, _, _| f64::from(a).log2() as f32),
        v_fract_f32 => floats!(|a, _, _| (a - a.floor()).clamp(0.0, 1f32.next_down())),
        v_rndne_f32 => floats!(|a, _, _| a.round_ties_even()),
        v_cvt_pkrtz_f16_f32 => truncate_to_halves,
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

#[cfg(test)]
mod tests {
    use super::super::floating::FloatFunction;
    use super::super::operands::{Number, Origin, Source};
    use super::*;
    use crate::float::{F16, F32, Mode};

    #[test]
    fn the_loops_of_graphics_ops_give_the_bits_of_the_long_way() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || match random.u8(..4) {
            0 => random.u32(..),
            1 => random.u32(..) & 0xff80_0000,
            2 => random.u32(..) & 0x8000_0001,
            _ => random.u32(..) & 0x807f_ffff | random.u32(100..146) << 23,
        };
        let source = Source {
            number: Number::Float(F32),
            ..Source::word(Origin::LaneNumber)
        };
        let sources = [source];
        let ops = [v_rsq_f32, v_exp_f32, v_log_f32, v_fract_f32, v_rndne_f32];
        let clamped = ops
            .into_iter()
            .flat_map(|op| [(op, F32, false), (op, F32, true)]);
        for (op, format, has_clamp) in clamped.chain([(v_cvt_pkrtz_f16_f32, F16, false)]) {
            let mut function = FloatFunction::of(op).unwrap();
            let mut decided = 0;
            for mode in [Mode(0xc0), Mode(0xf0)].repeat(20) {
                function.clamp = has_clamp;
                let (lane_loop, flushed_bits) = function.quick_form(mode, false).unwrap();
                let words = [(); 64].map(|()| word());
                let mut results = [0; 64];
                let inputs = Inputs {
                    words: [&words; 3],
                    uniform: 0,
                    flushed_bits,
                };
                lane_loop(inputs, &mut results);
                if has_clamp {
                    clamp(&mut results);
                }
                let long_way = function.evaluator(&sources, Number::Float(format), mode, false);
                for (word, result) in words.into_iter().zip(results) {
                    if !f32::from_bits(result).is_nan() {
                        let expected = long_way.evaluate(|_| word.into());
                        assert_eq!(u64::from(result), expected, "{op} of {word:#x}");
                        decided += 1;
                    }
                }
            }
            assert!(decided > 500, "{op}: {decided}");
        }
    }
}

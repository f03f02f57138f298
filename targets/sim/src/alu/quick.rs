//! Loops over all lanes, and the modes and modifiers that surround one over floats.
//!
//! A lane ends with the very bits that `floating` would give it, or with a NaN, which sends it
//! there.

use shc_isa::Omod;
use shc_texture::half_to_float;

use super::floating::FloatFunction;
use super::operands::{Number, Source};
use super::{Inputs, LaneLoop};
use crate::float::{F16, F32, Mode};
use crate::registers::Lanes;
use crate::rows::{mask_where, vectorised};

/// A [`LaneLoop`], from one of the `each_` functions and what it does in a lane.
macro_rules! lane_loop {
    ($each:expr, |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        |inputs, results| {
            $crate::rows::vectorised(
                #[inline(always)]
                move || {
                    $each(
                        inputs,
                        results,
                        #[inline(always)]
                        |$a, $b, $c| $body,
                    )
                },
            )
        }
    };
}
pub(super) use lane_loop;

const EXPONENT: u32 = 0x7f80_0000;
pub const MAGNITUDE: u32 = 0x7fff_ffff;

#[inline(always)]
pub fn each_lane(
    inputs: &Inputs,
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
    inputs: &Inputs,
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
    each_lane(
        inputs,
        results,
        #[inline(always)]
        |a, b, c| function(pick(0, a), pick(1, b), pick(2, c)),
    )
}

#[inline(always)]
pub fn flush(word: u32, flushed_bits: u32) -> f32 {
    f32::from_bits(
        word & !if word & EXPONENT == 0 {
            flushed_bits
        } else {
            0
        },
    )
}

#[inline(always)]
pub fn each_float(
    inputs: &Inputs,
    results: &mut [u32],
    function: impl Fn(f32, f32, f32) -> f32,
) -> bool {
    let Inputs {
        flushed_bits,
        flushed_result_bits,
        ..
    } = *inputs;
    let read = |word| flush(word, flushed_bits);
    let mut nans = 0;
    each_lane(
        inputs,
        results,
        #[inline(always)]
        |a, b, c| {
            let result = function(read(a), read(b), read(c));
            nans |= if result.is_nan() { result.to_bits() } else { 0 };
            flush(result.to_bits(), flushed_result_bits).to_bits()
        },
    );
    nans == 0
}

/// From two floats and a word to a word.
#[inline(always)]
pub fn each_to_word(
    inputs: &Inputs,
    results: &mut [u32],
    function: impl Fn(f32, f32, u32) -> u32,
) -> bool {
    let flushed_bits = inputs.flushed_bits;
    let read = |word| flush(word, flushed_bits);
    each_lane(
        inputs,
        results,
        #[inline(always)]
        |a, b, c| function(read(a), read(b), c),
    )
}

/// The bit of a `Condition` that two values set.
#[inline(always)]
pub fn outcome<T: PartialOrd>(a: T, b: T) -> u32 {
    let ordered = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
    if ordered == 0 { 8 } else { ordered }
}

/// A loop over f32s, and what must be done around it.
pub struct Quick {
    lane_loop: LaneLoop,
    /// A bit for each source that is a half.
    halves: u8,
    /// The result is a half, which the loop leaves as an f32.
    narrows: bool,
    omod: Omod,
    clamp: bool,
    always_flushes: bool,
    is_transcendental: bool,
    /// There is nothing to do around the loop.
    is_bare: bool,
}

impl Quick {
    pub(super) fn of(function: &FloatFunction, sources: &[Source], result: Number) -> Option<Self> {
        let is_half = |source: &Source| u8::from(source.number == Number::Float(F16));
        let halves = (sources.iter().rev()).fold(0, |mask, source| mask << 1 | is_half(source));
        // An op that has a rounding of its own narrows in its loop.
        let narrows = result == Number::Float(F16) && function.rounding.is_none();
        let is_single = result == Number::Float(F32);
        let scales = function.omod != Omod::None;
        if scales && !is_single || function.clamp && !(is_single || narrows) {
            return None;
        }
        Some(Self {
            lane_loop: function.quick?,
            halves,
            narrows,
            omod: function.omod,
            clamp: function.clamp,
            always_flushes: function.always_flushes,
            is_transcendental: function.is_transcendental,
            is_bare: halves == 0 && !narrows && !scales && !function.clamp,
        })
    }

    /// Gives the lanes that it has left undecided, which are all if the mode is a rare one.
    #[inline(always)]
    pub(super) fn run<'a>(
        &self,
        inputs: &mut Inputs<'a>,
        mode: Mode,
        inexact: bool,
        room: &'a mut [Lanes; 3],
        results: &mut [u32],
    ) -> u64 {
        let Some(flushes) = mode.plain_flushing(F32) else {
            return u64::MAX;
        };
        if inexact && self.is_transcendental {
            return u64::MAX;
        }
        if flushes || self.always_flushes {
            inputs.flushed_bits = MAGNITUDE;
            inputs.flushed_result_bits = MAGNITUDE;
        }
        if !self.is_bare {
            return self.run_with_modifiers(inputs, mode, room, results);
        }
        match (self.lane_loop)(inputs, results) {
            true => 0,
            false => nans_in(results),
        }
    }

    #[inline(never)]
    fn run_with_modifiers<'a>(
        &self,
        inputs: &mut Inputs<'a>,
        mode: Mode,
        room: &'a mut [Lanes; 3],
        results: &mut [u32],
    ) -> u64 {
        let flushed_half_bits = match mode.plain_flushing(F16) {
            None if self.halves != 0 || self.narrows => return u64::MAX,
            Some(false) if !self.always_flushes => 0,
            _ => HALF_FRACTION,
        };
        let scales =
            self.omod != Omod::None && !mode.keeps_output_denormals(F32) && !mode.has(Mode::IEEE);
        if scales {
            inputs.flushed_result_bits = 0;
        }
        vectorised(
            #[inline(always)]
            move || {
                for (index, (words, room)) in inputs.words.iter_mut().zip(room).enumerate() {
                    if self.halves >> index & 1 != 0 {
                        widen(words, &mut room[..results.len()], flushed_half_bits);
                        *words = room;
                    }
                }
                let is_decided = (self.lane_loop)(inputs, results);
                if scales {
                    scale(results, [1.0, 2.0, 4.0, 0.5][self.omod as usize]);
                }
                if self.clamp {
                    clamp(results);
                }
                if self.narrows {
                    narrow(results, flushed_half_bits);
                }
                if is_decided && !scales {
                    0
                } else {
                    nans_in(results)
                }
            },
        )
    }
}

#[inline(always)]
fn nans_in(results: &[u32]) -> u64 {
    mask_where(results, |word| f32::from_bits(word).is_nan())
}

/// The output modifier, on results that are rounded but not flushed. Scaling them gives what
/// scaling before the rounding would, except at the ends of the range. A zero loses its sign.
#[inline(always)]
fn scale(results: &mut [u32], factor: f32) {
    for result in results {
        let value = f32::from_bits(*result);
        let is_inside = (value.abs() > 2.0 * f32::MIN_POSITIVE) & (value.abs() <= f32::MAX);
        let outside = if value == 0.0 { 0.0 } else { f32::NAN };
        *result = if is_inside { value * factor } else { outside }.to_bits();
    }
}

/// The clamp modifier. It gives the same before or after rounding, and leaves a NaN to be decided.
#[inline(always)]
fn clamp(results: &mut [u32]) {
    for result in results {
        let value = f32::from_bits(*result);
        let above_zero = if value <= 0.0 { 0.0 } else { value };
        *result = if value > 1.0 { 1.0 } else { above_zero }.to_bits();
    }
}

const HALF_EXPONENT: u32 = 0x7c00;
const HALF_FRACTION: u32 = 0x03ff;

#[inline(always)]
fn flush_half(half: u32, flushed_bits: u32) -> u32 {
    half & !if half & HALF_EXPONENT == 0 {
        flushed_bits
    } else {
        0
    }
}

#[inline(always)]
fn widen(halves: &Lanes, floats: &mut [u32], flushed_bits: u32) {
    for (float, &half) in floats.iter_mut().zip(halves) {
        *float = half_to_float(flush_half(half, flushed_bits) as u16).to_bits();
    }
}

/// Rounds to the nearest half, or the even one of two. A NaN stays an f32.
#[inline(always)]
fn narrow(results: &mut [u32], flushed_bits: u32) {
    const DIFFERENCE_OF_BIASES: u32 = (127 - 15) << 23;
    for result in results {
        let size = f32::from_bits(*result).abs();
        // Adding just under half of the last place that stays, and its own bit, rounds to even.
        let rounded = size.to_bits() + 0xfff + (size.to_bits() >> 13 & 1);
        let normal = (rounded.wrapping_sub(DIFFERENCE_OF_BIASES) >> 13).min(HALF_EXPONENT);
        // The f32s from 0.5 on are as far apart as denormal halves are.
        let denormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        let magnitude = if size < half_to_float(0x400) {
            denormal
        } else {
            normal
        };
        let half = flush_half(*result >> 16 & 0x8000 | magnitude, flushed_bits);
        *result = if size.is_nan() { u32::MAX } else { half };
    }
}

#[cfg(test)]
mod tests {
    use shc_isa::{Flags, Op};

    use super::super::floating::{is_signed, packs_into};
    use super::super::operands::Origin;
    use super::*;

    /// Often with a short fraction, so that ties are common, or at an end of the range.
    fn operand(random: &mut fastrand::Rng, number: Number) -> u32 {
        let Number::Float(format) = number else {
            return random.u32(..) >> random.u32(..32);
        };
        let greatest = 2 * format.bias() + 1;
        let exponent = match random.u8(..8) {
            0 => random.i32(0..3),
            1 => greatest - random.i32(0..3),
            2 => random.i32(0..=greatest),
            3 | 4 => (format.bias() + random.i32(-27..34)).clamp(0, greatest),
            _ => format.bias() + random.i32(-3..4),
        };
        let bits = format.fraction_bits;
        let fraction = match random.u8(..4) {
            0 => random.u32(..1 << bits),
            1 => (1 << bits) - random.u32(1..4),
            _ => random.u32(..1 << bits) & u32::MAX << random.u32(..=bits),
        };
        random.u32(..) & format.sign() as u32 | (exponent as u32) << bits | fraction
    }

    fn sources_of(op: Op, random: &mut fastrand::Rng) -> Vec<Source> {
        let info = op.info();
        let mut types: Vec<_> = info.srcs.iter().map(|source| source.ty).collect();
        match op {
            _ if packs_into(op).is_some() => types.truncate(1),
            Op::v_interp_p1_f32 | Op::v_interp_p2_f32 => types = vec![info.defs[0].ty; 3],
            _ if info.is(Flags::READS_DEF) && types.len() < 3 => types.push(info.defs[0].ty),
            _ => {}
        }
        let source = |ty| Source {
            number: match info.is(Flags::MIX) && random.bool() {
                true => Number::Float(F16),
                false => Number::of(ty, is_signed(op)),
            },
            ..Source::word(Origin::LaneNumber)
        };
        types.into_iter().map(source).collect()
    }

    /// Runs one wave both ways, and gives the count of lanes that the loop has decided.
    fn compare_ways(op: Op, mut function: FloatFunction, random: &mut fastrand::Rng) -> u32 {
        function.clamp = random.u8(..4) == 0;
        if random.u8(..4) == 0 {
            function.omod = [Omod::Mul2, Omod::Mul4, Omod::Div2][random.usize(..3)];
        }
        let denormals = [0xc0, 0xf0, 0x00, 0x30, random.u32(..256)][random.usize(..5)];
        let mode = Mode(denormals | random.u32(..) & (Mode::IEEE | Mode::DX10_CLAMP));
        let sources = sources_of(op, random);
        let result = packs_into(op).unwrap_or(Number::of(op.info().defs[0].ty, is_signed(op)));
        let Some(quick) = Quick::of(&function, &sources, result) else {
            return 0;
        };
        let mut words = [[0; 64]; 3];
        for (words, source) in words.iter_mut().zip(&sources) {
            words.fill_with(|| operand(random, source.number));
        }
        let inputs = &mut Inputs {
            words: words.each_ref(),
            uniform: 0,
            flushed_bits: 0,
            flushed_result_bits: 0,
        };
        let mut results = [0; 64];
        let room = &mut [[0; 64]; 3];
        let decided = !quick.run(inputs, mode, false, room, &mut results);
        let long_way = function.evaluator(&sources, result, mode, false);
        for lane in crate::lanes_of(decided) {
            let operands = words.map(|words| words[lane]);
            assert_eq!(
                results[lane],
                long_way.evaluate(|index| operands[index].into()) as u32,
                "{op} of {operands:x?} in {mode:x?}, {:?}, clamp {}",
                function.omod,
                function.clamp
            );
        }
        decided.count_ones()
    }

    #[test]
    fn every_loop_gives_the_bits_of_the_long_way() {
        let waves = if std::env::var_os("SHC_FULL").is_some() {
            20_000
        } else {
            100
        };
        let mut random = fastrand::Rng::with_seed(1);
        let mut ops = 0;
        for &op in Op::ALL {
            if let Some(function) = FloatFunction::of(op).filter(|it| it.quick.is_some()) {
                let decided: u32 = (0..waves)
                    .map(|_| compare_ways(op, function, &mut random))
                    .sum();
                assert!(decided > 8 * waves, "{op}: {decided}");
                ops += 1;
            }
        }
        assert!(ops > 90, "{ops}");
    }
}

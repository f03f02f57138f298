//! What each vector integer op computes.
//!
//! A narrow source arrives extended to a dword, and only the low bits of a result are written, so
//! one function serves an op's 16-bit, packed and 32-bit forms.

use std::num::Wrapping;

use shc_isa::Op::{self, *};

use super::quick::{each_lane, each_shift, lane_loop, outcome};
use super::{ExactFunction, Function, LaneLoop};

/// One of its two forms is always there.
#[derive(Clone, Copy)]
pub struct IntegerFunction {
    words: Option<LaneLoop>,
    exact: Option<ExactFunction>,
    pub signed: bool,
    /// How many bits of the first two sources count, at most.
    pub factor_bits: u32,
}

impl IntegerFunction {
    const NONE: Self = Self {
        words: None,
        exact: None,
        signed: false,
        factor_bits: 64,
    };

    fn signed(self) -> Self {
        Self {
            signed: true,
            ..self
        }
    }

    fn of_24_bits(self) -> Self {
        Self {
            factor_bits: 24,
            ..self
        }
    }

    /// Nothing, if the op has no meaning under a clamp.
    pub fn function(self, clamp: bool) -> Option<Function> {
        if clamp {
            return self.exact.map(Function::Saturating);
        }
        self.words
            .map(Function::Words)
            .or(self.exact.map(Function::Wrapping))
    }
}

/// On `u32`s.
macro_rules! words {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        IntegerFunction {
            words: Some(lane_loop!(each_lane, |$a, $b, $c| $body)),
            ..IntegerFunction::NONE
        }
    };
}

/// On `u32`s, with a bit for each source that counts places.
macro_rules! shift {
    ($counts:literal, |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        IntegerFunction {
            words: Some(lane_loop!(each_shift::<$counts>, |$a, $b, $c| $body)),
            ..IntegerFunction::NONE
        }
    };
}

/// On `i32`s.
macro_rules! signed_words {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        words!(|a, b, c| {
            let $a = a as i32;
            let $b = b as i32;
            let $c = c as i32;
            ($body) as u32
        })
        .signed()
    };
}

/// On the numbers themselves, however wide.
fn exact(function: ExactFunction) -> IntegerFunction {
    IntegerFunction {
        exact: Some(function),
        ..IntegerFunction::NONE
    }
}

/// Sums and products, which are the same formula whether they wrap or saturate.
macro_rules! ring {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        IntegerFunction {
            exact: Some(|$a, $b, $c| $body),
            ..words!(|a, b, c| {
                let $a = Wrapping(a);
                let $b = Wrapping(b);
                let $c = Wrapping(c);
                $body.0
            })
        }
    };
}

/// `neg` holds the signedness of the factors of a mixed dot product.
pub fn meaning(op: Op, neg: u8) -> Option<IntegerFunction> {
    moves_and_bits(op)
        .or_else(|| arithmetic(op))
        .or_else(|| orderings(op))
        .or_else(|| sums_of_parts(op, neg))
}

fn moves_and_bits(op: Op) -> Option<IntegerFunction> {
    Some(match op {
        v_mov_b16 | v_mov_b32 | v_interp_mov_f32 | v_swap_b16 | v_swap_b32 | v_pk_mov_b32
        | v_cvt_u32_u16 | v_accvgpr_mov_b32 | v_accvgpr_read_b32 | v_accvgpr_write_b32 => {
            words!(|a, _, _| a)
        }
        v_cvt_i32_i16 => moves_and_bits(v_mov_b32)?.signed(),
        v_mov_b64 => exact(|a, _, _| a),
        v_cndmask_b16 | v_cndmask_b32 => words!(|a, b, chosen| if chosen != 0 { b } else { a }),

        v_not_b16 | v_not_b32 => words!(|a, _, _| !a),
        v_and_b16 | v_and_b32 => words!(|a, b, _| a & b),
        v_or_b16 | v_or_b32 | v_or3_b32 => words!(|a, b, c| a | b | c),
        v_xor_b16 | v_xor_b32 | v_xor3_b32 => words!(|a, b, c| a ^ b ^ c),
        v_xnor_b32 => words!(|a, b, _| !(a ^ b)),
        v_and_or_b32 => words!(|a, b, c| a & b | c),
        v_bfi_b32 => words!(|mask, a, b| mask & a | !mask & b),

        v_lshlrev_b16 | v_pk_lshlrev_b16 => words!(|by, a, _| a << (by % 16)),
        v_lshrrev_b16 | v_pk_lshrrev_b16 => words!(|by, a, _| a >> (by % 16)),
        v_ashrrev_i16 | v_pk_ashrrev_i16 => signed_words!(|by, a, _| a >> (by & 15)),
        v_lshlrev_b32 => shift!(0b001, |by, a, _| a << (by % 32)),
        v_lshrrev_b32 => shift!(0b001, |by, a, _| a >> (by % 32)),
        v_ashrrev_i32 => shift!(0b001, |by, a, _| (a as i32 >> (by % 32)) as u32).signed(),
        v_lshlrev_b64 => exact(|by, a, _| a << (by & 63)),
        v_lshrrev_b64 => exact(|by, a, _| a >> (by & 63)),
        v_ashrrev_i64 => exact(|by, a, _| a >> (by & 63)).signed(),
        v_lshl_or_b32 => shift!(0b010, |a, by, c| a << (by % 32) | c),
        v_alignbit_b32 => words!(|high, low, by| (joined(high, low) >> (by % 32)) as u32),
        v_alignbyte_b32 => words!(|high, low, by| (joined(high, low) >> (by % 4 * 8)) as u32),

        v_bfe_u32 => shift!(0b110, |a, first, count| a >> (first % 32)
            & !(u32::MAX << (count % 32))),
        v_bfe_i32 => signed_words!(|a, first, count| match count & 31 {
            0 => 0,
            count => a >> (first & 31) << (32 - count) >> (32 - count),
        }),
        v_bfm_b32 => words!(|count, first, _| !(u32::MAX << (count % 32)) << (first % 32)),
        v_bfrev_b32 => words!(|a, _, _| a.reverse_bits()),
        v_perm_b32 => {
            words!(|high, low, picks| u32::from_le_bytes(
                picks.to_le_bytes().map(|pick| byte(high, low, pick))
            ))
        }
        v_bcnt_u32_b32 => words!(|a, b, _| a.count_ones().wrapping_add(b)),
        v_ffbl_b32 => words!(|a, _, _| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        v_ffbh_u32 => words!(|a, _, _| if a == 0 { u32::MAX } else { a.leading_zeros() }),
        v_ffbh_i32 => signed_words!(|a, _, _| if a == a >> 31 {
            u32::MAX
        } else {
            (a ^ a >> 31).leading_zeros()
        }),
        v_mbcnt_lo_u32_b32 => {
            words!(|mask, b, lane| ones_below(joined(0, mask), lane).wrapping_add(b))
        }
        v_mbcnt_hi_u32_b32 => {
            words!(|mask, b, lane| ones_below(joined(mask, 0), lane).wrapping_add(b))
        }
        _ => return None,
    })
}

fn joined(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn ones_below(mask: u64, lane: u32) -> u32 {
    (mask & !(u64::MAX << (lane % 64))).count_ones()
}

/// A byte of `v_perm_b32`.
fn byte(high: u32, low: u32, pick: u8) -> u8 {
    let bytes = joined(high, low).to_le_bytes();
    match usize::from(pick) {
        index @ 0..8 => bytes[index],
        half @ 8..12 => (bytes[2 * (half - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }
}

/// An absent third source is 0.
fn arithmetic(op: Op) -> Option<IntegerFunction> {
    let add = ring!(|a, b, c| a + b + c);
    let subtract = ring!(|a, b, borrow| a - b - borrow);
    let multiply_add = ring!(|a, b, c| a * b + c);
    Some(match op {
        v_add_u16 | v_pk_add_u16 | v_add_u32 | v_add_co_u32 | v_addc_co_u32 | v_add3_u32 => add,
        v_add_i16 | v_pk_add_i16 | v_add_i32 => add.signed(),
        v_sub_u16 | v_pk_sub_u16 | v_sub_u32 | v_sub_co_u32 | v_subb_co_u32 => subtract,
        v_sub_i16 | v_pk_sub_i16 | v_sub_i32 => subtract.signed(),
        v_subrev_u16 | v_subrev_u32 | v_subrev_co_u32 | v_subbrev_co_u32 => {
            ring!(|a, b, borrow| b - a - borrow)
        }
        v_mul_lo_u16 | v_pk_mul_lo_u16 | v_mul_lo_u32 => multiply_add,
        v_mad_u16 | v_mad_legacy_u16 | v_pk_mad_u16 | v_mad_u32_u16 => multiply_add,
        v_mad_i16 | v_mad_legacy_i16 | v_pk_mad_i16 | v_mad_i32_i16 => multiply_add.signed(),
        v_mul_u32_u24 | v_mad_u32_u24 => multiply_add.of_24_bits(),
        v_mul_i32_i24 | v_mad_i32_i24 => multiply_add.of_24_bits().signed(),
        v_mad_u64_u32 => exact(|a, b, c| a * b + c),
        v_mad_i64_i32 => exact(|a, b, c| a * b + c).signed(),
        v_mul_hi_u32 => words!(|a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        v_mul_hi_i32 => signed_words!(|a, b, _| (i64::from(a) * i64::from(b)) >> 32),
        v_mul_hi_u32_u24 => arithmetic(v_mul_hi_u32)?.of_24_bits(),
        v_mul_hi_i32_i24 => arithmetic(v_mul_hi_i32)?.of_24_bits(),
        v_lshl_add_u32 => shift!(0b010, |a, by, c| (a << (by % 32)).wrapping_add(c)),
        v_add_lshl_u32 => shift!(0b100, |a, b, by| a.wrapping_add(b) << (by % 32)),
        v_lshl_add_u64 => exact(|a, by, c| (a << (by & 7)) + c),
        v_xad_u32 => words!(|a, b, c| (a ^ b).wrapping_add(c)),
        _ => return None,
    })
}

/// The second result of an op that has one.
pub fn carry(op: Op) -> Option<Function> {
    let carry = match op {
        v_add_co_u32 | v_addc_co_u32 => words!(|a, b, c| a.carrying_add(b, c != 0).1.into()),
        v_sub_co_u32 | v_subb_co_u32 => words!(|a, b, c| a.borrowing_sub(b, c != 0).1.into()),
        v_subrev_co_u32 | v_subbrev_co_u32 => words!(|a, b, c| b.borrowing_sub(a, c != 0).1.into()),
        v_mad_u64_u32 | v_mad_i64_i32 => exact(|a, b, c| (a * b + c) >> 64 & 1),
        _ => return None,
    };
    carry.function(false)
}

fn orderings(op: Op) -> Option<IntegerFunction> {
    Some(match op {
        v_min_u16 | v_pk_min_u16 | v_min_u32 => words!(|a, b, _| a.min(b)),
        v_max_u16 | v_pk_max_u16 | v_max_u32 => words!(|a, b, _| a.max(b)),
        v_min3_u16 | v_min3_u32 => words!(|a, b, c| a.min(b).min(c)),
        v_max3_u16 | v_max3_u32 => words!(|a, b, c| a.max(b).max(c)),
        v_med3_u16 | v_med3_u32 => words!(|a, b, c| a.min(b).max(a.max(b).min(c))),
        v_minmax_u32 => words!(|a, b, c| a.min(b).max(c)),
        v_maxmin_u32 => words!(|a, b, c| a.max(b).min(c)),
        v_min_i16 | v_pk_min_i16 | v_min_i32 => signed_words!(|a, b, _| a.min(b)),
        v_max_i16 | v_pk_max_i16 | v_max_i32 => signed_words!(|a, b, _| a.max(b)),
        v_min3_i16 | v_min3_i32 => signed_words!(|a, b, c| a.min(b).min(c)),
        v_max3_i16 | v_max3_i32 => signed_words!(|a, b, c| a.max(b).max(c)),
        v_med3_i16 | v_med3_i32 => signed_words!(|a, b, c| a.min(b).max(a.max(b).min(c))),
        v_minmax_i32 => signed_words!(|a, b, c| a.min(b).max(c)),
        v_maxmin_i32 => signed_words!(|a, b, c| a.max(b).min(c)),
        _ => return None,
    })
}

/// The third source is the condition.
pub fn comparison(bits: u32, signed: bool) -> Function {
    match (bits, signed) {
        (64, _) => Function::Wrapping(|a, b, condition| i128::from(outcome(a, b)) & condition),
        (_, true) => Function::Words(lane_loop!(each_lane, |a, b, passes| {
            outcome(a as i32, b as i32) & passes
        })),
        (_, false) => Function::Words(lane_loop!(each_lane, |a, b, passes| outcome(a, b) & passes)),
    }
}

/// The elements of a dword, lowest first.
fn parts(word: i128, bits: u32, signed: bool) -> impl Iterator<Item = i64> {
    (0..32).step_by(bits as usize).map(move |first| {
        let at_top = (word as u64) << (64 - bits - first);
        if signed {
            at_top as i64 >> (64 - bits)
        } else {
            (at_top >> (64 - bits)) as i64
        }
    })
}

fn dot<const BITS: u32, const A_SIGNED: bool, const B_SIGNED: bool>(
    a: i128,
    b: i128,
    sum: i128,
) -> i128 {
    sum + i128::from(
        parts(a, BITS, A_SIGNED)
            .zip(parts(b, BITS, B_SIGNED))
            .map(|(a, b)| a * b)
            .sum::<i64>(),
    )
}

fn mixed_dot<const BITS: u32>(signs: u8) -> ExactFunction {
    let forms = [
        dot::<BITS, false, false>,
        dot::<BITS, true, false>,
        dot::<BITS, false, true>,
        dot::<BITS, true, true>,
    ];
    forms[usize::from(signs & 3)]
}

/// The sum of the distances between elements. With `masked`, a zero in `b` leaves its pair out.
fn distance(a: i128, b: i128, bits: u32, masked: bool) -> i128 {
    let pairs = parts(a, bits, false)
        .zip(parts(b, bits, false))
        .filter(|&(_, b)| !masked || b != 0);
    pairs.map(|(a, b)| i128::from(a.abs_diff(b))).sum()
}

fn sums_of_parts(op: Op, signs: u8) -> Option<IntegerFunction> {
    Some(match op {
        v_dot2_u32_u16 => exact(dot::<16, false, false>),
        v_dot4_u32_u8 => exact(dot::<8, false, false>),
        v_dot8_u32_u4 => exact(dot::<4, false, false>),
        v_dot2_i32_i16 | v_dot2c_i32_i16 => exact(dot::<16, true, true>).signed(),
        v_dot4_i32_i8 | v_dot4c_i32_i8 => exact(dot::<8, true, true>).signed(),
        v_dot8_i32_i4 | v_dot8c_i32_i4 => exact(dot::<4, true, true>).signed(),
        v_dot4_i32_iu8 => exact(mixed_dot::<8>(signs)).signed(),
        v_dot8_i32_iu4 => exact(mixed_dot::<4>(signs)).signed(),
        v_sad_u8 => exact(|a, b, c| distance(a, b, 8, false) + c),
        v_sad_hi_u8 => exact(|a, b, c| (distance(a, b, 8, false) << 16) + c),
        v_sad_u16 => exact(|a, b, c| distance(a, b, 16, false) + c),
        v_sad_u32 => exact(|a, b, c| (a - b).abs() + c),
        v_msad_u8 => exact(|a, b, c| distance(a, b, 8, true) + c),
        v_lerp_u8 => words!(|a, b, round_up| {
            let mean =
                |at: u32| ((a >> at & 0xff) + (b >> at & 0xff) + (round_up >> at & 1)) >> 1 << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        v_sat_pk_u8_i16 => {
            signed_words!(|a, _, _| (a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8)
        }
        _ => return None,
    })
}

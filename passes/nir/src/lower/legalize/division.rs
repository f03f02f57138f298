//! Integer division of 32 and 64 bits, which the hardware lacks.
//!
//! By a constant, it is a multiplication (Granlund and Montgomery, 1994). Otherwise a float
//! reciprocal is refined by Newton's method in integers (Rodeheffer, 2008). Every estimate errs on
//! the low side, so that comparing the remainder with the divisor can correct it.

use super::alu::{high, low};
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// Keeps an estimate low although the conversion, the reciprocal and the product may each be an ulp
/// too high.
const MARGIN: f64 = 1.0 - 1.0 / (1 << 21) as f64;
const WORD: f64 = (1u64 << 32) as f64;

pub fn unsigned(
    s: &mut Simplifier,
    dividend: Value,
    divisor: Value,
    wants_remainder: bool,
) -> Value {
    let bits = s.ty(dividend).bits;
    let most = if s.verbatim {
        s.ty(dividend).mask()
    } else {
        s.facts(dividend).max
    };
    if bits == 64 && most.max(s.facts(divisor).max) <= u32::MAX.into() {
        let [dividend, divisor] = [dividend, divisor].map(|value| low(s, value));
        return build!(s, (U2u 64 {unsigned(s, dividend, divisor, wants_remainder)}));
    }
    if let Some(constant @ 2..) = s.as_constant(divisor).filter(|_| !s.verbatim) {
        let quotient = by_constant(s, dividend, most, constant);
        return if wants_remainder {
            build!(s, (Isub dividend (Imul quotient divisor)))
        } else {
            quotient
        };
    }
    s.flags = Flags::EXACT;
    let mut quotient = if most < 1 << 19 && bits == 32 {
        let estimate =
            build!(s, (F2u 32 (Fmul (U2f 32 dividend) (Fmul (Frcp (U2f 32 divisor)) MARGIN))));
        s.bound(estimate, most);
        estimate
    } else {
        build!(s, (UmulHigh dividend {inverse(s, divisor)}))
    };
    let mut remainder = build!(s, (Isub dividend (Imul quotient divisor)));
    // The inverse is less than 2 too low, which costs the quotient less than 1 for each half of the
    // dividend's range.
    for _ in 0..1 + (most >> (bits - 1)) {
        let is_low = build!(s, (Uge remainder divisor));
        quotient = build!(s, (Iadd quotient (B2i bits is_low)));
        remainder = match bits {
            32 => build!(s, (Umin remainder (Isub remainder divisor))),
            _ => build!(s, (Bcsel is_low (Isub remainder divisor) remainder)),
        };
    }
    if wants_remainder { remainder } else { quotient }
}

/// Just under 2 to the power of the size, over the divisor. Each step doubles the 20 bits of the
/// first estimate.
fn inverse(s: &mut Simplifier, divisor: Value) -> Value {
    let bits = s.ty(divisor).bits;
    let mut inverse = if bits == 32 {
        build!(s, (F2u 32 (Fmul (Frcp (U2f 32 divisor)) {WORD * MARGIN})))
    } else {
        let float = build!(s, (Ffma (U2f 32 {high(s, divisor)}) WORD (U2f 32 {low(s, divisor)})));
        let estimate = build!(s, (Fmul (Frcp float) {WORD * MARGIN * MARGIN}));
        build!(s, (Pack64_2x32Split (F2u 32 (Fmul (Ffract estimate) WORD)) (F2u 32 estimate)))
    };
    let negated = build!(s, (Isub 0 divisor));
    for _ in 0..bits / 32 {
        inverse = build!(s, (Iadd inverse (UmulHigh inverse (Imul inverse negated))));
    }
    inverse
}

/// The least shift from `least` on, with its factor, for which `n * factor >> shift` is `n /
/// divisor` up to `most`.
fn magic(divisor: u64, most: u64, least: u32) -> Option<(u128, u32)> {
    (least..128).find_map(|shift| {
        let factor = (1u128 << shift).div_ceil(divisor.into());
        let excess = factor * u128::from(divisor) - (1 << shift);
        (excess * u128::from(most) < 1 << shift).then_some((factor, shift))
    })
}

fn by_constant(s: &mut Simplifier, dividend: Value, most: u64, divisor: u64) -> Value {
    let Type { bits, .. } = s.ty(dividend);
    let fits = |number: u128| number >> bits == 0;
    if divisor > most / 2 {
        return build!(s, (B2i bits (Uge dividend divisor)));
    }
    if let Some((factor, shift)) = magic(divisor, most, 0)
        && fits(factor.saturating_mul(most.into()))
    {
        return build!(s, (Ushr (Imul dividend {factor as u64}) shift));
    }
    let (factor, shift) =
        magic(divisor, most, bits.into()).expect("a divisor below half the range has a factor");
    let (low_factor, shift) = (factor as u64, shift - u32::from(bits));
    let evenness = divisor.trailing_zeros();
    let quotient = if fits(factor) {
        build!(s, (Ushr (UmulHigh dividend low_factor) shift))
    } else if evenness > 0 {
        let halved = build!(s, (Ushr dividend evenness));
        by_constant(s, halved, most >> evenness, divisor >> evenness)
    } else {
        // The factor's top bit adds the dividend once more, which is done without a carry.
        let product = build!(s, (UmulHigh dividend low_factor));
        build!(s, (Ushr (Iadd (Ushr (Isub dividend product) 1) product) {shift - 1}))
    };
    s.bound(quotient, most / divisor);
    quotient
}

pub fn signed(s: &mut Simplifier, dividend: Value, divisor: Value, wants_remainder: bool) -> Value {
    let ty = s.ty(dividend);
    let top = ty.bits - 1;
    if let Some(constant @ 2..) = s
        .as_constant(divisor)
        .filter(|&constant| constant >> top == 0 && !s.verbatim)
    {
        let quotient = signed_by_constant(s, dividend, constant);
        return if wants_remainder {
            build!(s, (Isub dividend (Imul quotient divisor)))
        } else {
            quotient
        };
    }
    let [a, b] = [dividend, divisor].map(|value| build!(s, (Iabs value)));
    let magnitude = unsigned(s, a, b, wants_remainder);
    let signs = if wants_remainder {
        dividend
    } else {
        build!(s, (Ixor dividend divisor))
    };
    let sign = build!(s, (Ishr signs top));
    build!(s, (Isub (Ixor magnitude sign) sign))
}

fn signed_by_constant(s: &mut Simplifier, dividend: Value, divisor: u64) -> Value {
    let bits = s.ty(dividend).bits;
    let top = bits - 1;
    if divisor.is_power_of_two() {
        let log2 = divisor.ilog2();
        return build!(s, (Ishr (Iadd dividend (Ushr (Ishr dividend top) {u32::from(bits) - log2})) log2));
    }
    let (factor, shift) =
        magic(divisor, 1 << top, bits.into()).expect("a divisor below half the range has a factor");
    let mut product = build!(s, (ImulHigh dividend {factor as u64}));
    if factor >> top != 0 {
        product = build!(s, (Iadd product dividend));
    }
    build!(s, (Iadd (Ishr product {shift - u32::from(bits)}) (Ushr dividend top)))
}

/// The remainder with the sign of the divisor.
pub fn modulo(s: &mut Simplifier, dividend: Value, divisor: Value) -> Value {
    let remainder = signed(s, dividend, divisor, true);
    let has_other_sign = build!(s, (Iand (Ilt (Ixor remainder divisor) 0) (Ine remainder 0)));
    build!(s, (Bcsel has_other_sign (Iadd remainder divisor) remainder))
}

//! Float ops and conversions that the hardware lacks, or has with too little precision or range.

use super::alu::{high, low};
use shc_abi::ShaderStage;
use shc_nir::simplify::{Rules, Simplifier, rounds_to_nearest};
use shc_nir::*;
use std::f64::consts::TAU;

const WORD: f64 = (1u64 << 32) as f64;
/// Makes any 32-bit denormal a normal number, and has an exact square root.
const LIFT: f64 = (1 << 24) as f64;
const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const LEAST_NORMAL_HALF: f64 = 1.0 / (1 << 14) as f64;

pub static EXPANSIONS: Rules = rules! {
    [s, a, b, c, d, K, L, k, l, size, bits]

    (Fdiv a b) for 64 => {divide_doubles(s, a, b)};
    (Fdiv a b) => (Fmul a {refined(s, Op::Frcp, b)});
    (Fmod a b) => (Fsub a (Fmul b (Ffloor (Fdiv a b))));
    (Frem a b) => (Fsub a (Fmul b (Ftrunc (Fdiv a b))));
    (Flrp a b c) => (Fadd (Fmul a (Fsub 1.0 c)) (Fmul b c));
    (Ffmaz a b c) => {fused_with_zero(s, a, b, c)};
    (Fsign a) => {sign(s, a)};
    (Fpow a b) for 32 => {power(s, a, b)};
    (Fpow a b) => (F2f size (Fpow (F2f 32 a) (F2f 32 b)));
    (Fsin a) => (FsinAmd (Fmul a {1.0 / TAU}));
    (Fcos a) => (FcosAmd (Fmul a {1.0 / TAU}));
    // Vulkan asks no more of these at 64 bits than at 32.
    (FsinAmd a) => (F2f 64 (FsinAmd (F2f 32 (Ffract a))));
    (FcosAmd a) => (F2f 64 (FcosAmd (F2f 32 (Ffract a))));
    (Fexp2 a) => (Ldexp (F2f 64 (Fexp2 (F2f 32 (Fsub a {whole_exponent(s, a)})))) (F2i 32 {whole_exponent(s, a)}));
    (Flog2 a) => (Fadd (F2f 64 (Flog2 (F2f 32 (FrexpSig a)))) (I2f 64 (FrexpExp a)));

    (F2f a) if size == bits => a;
    (F2f a) for 16 => (F2f 64 (F2f 32 a));
    (F2f a) => (F2f 16 {round_to_odd(s, a)});
    (F2f16Rtz a) for 16 => a;
    (F2f16Rtz a) for 32 => (Unpack32_2x16SplitX (PackHalf2x16RtzSplit a 0.0));
    (F2f16Rtz a) => (F2f16Rtz {round_to_odd(s, a)});
    (F2f16Rtne a) if size == 16 || rounds_to_nearest(16, s.info()) => (F2f 16 a);
    (F2f16Rtne a) for 32 => {nearest_half(s, a)};
    (F2f16Rtne a) => (F2f16Rtne {round_to_odd(s, a)});
    (Fquantize2f16 a) => {quantize(s, a)};
    (PackHalf2x16Split a b) if rounds_to_nearest(16, s.info()) => (Pack32_2x16Split (F2f 16 a) (F2f 16 b));
    (PackHalf2x16Split a b) => (PackHalf2x16RtzSplit a b);
    (UnpackHalf2x16SplitX a) => (F2f 32 (Unpack32_2x16SplitX a));
    (UnpackHalf2x16SplitY a) => (F2f 32 (Unpack32_2x16SplitY a));
    (F2b1 a) => (Fneu a 0.0);

    // An integer that 32 bits round is far beyond the range of 16.
    (I2f a) if bits == 16 => (F2f 16 (I2f 32 a));
    (U2f a) if bits == 16 => (F2f 16 (U2f 32 a));
    (I2f a) for 8 16 => (I2f bits (I2i 32 a));
    (U2f a) for 8 16 => (U2f bits (U2u 32 a));
    (I2f a) if bits == 64 => (Ffma (I2f 64 {high(s, a)}) WORD (U2f 64 {low(s, a)}));
    (U2f a) if bits == 64 => (Ffma (U2f 64 {high(s, a)}) WORD (U2f 64 {low(s, a)}));
    (I2f a) => (Ior (U2f 32 (Iabs a)) (Iand {high(s, a)} {1u32 << 31}));
    (U2f a) => {wide_to_float(s, a)};
    (F2i a) for 16 => (F2i bits (F2f 32 a));
    (F2u a) for 16 => (F2u bits (F2f 32 a));
    (F2i a) if bits < 32 => (U2u bits (F2i 32 a));
    (F2u a) if bits < 32 => (U2u bits (F2u 32 a));
    (F2i a) => (Bcsel (Flt a 0.0) (Ineg (F2u 64 (Fabs a))) (F2u 64 (Fabs a)));
    (F2u a) => {float_to_wide(s, a)};
};

/// Whether the hardware's instruction falls short of the op.
#[inline]
pub fn needs_refining(s: &Simplifier, op: Op, bits: u8) -> bool {
    match op {
        Op::Frcp | Op::Frsq | Op::Fsqrt if bits == 64 => true,
        Op::Frcp | Op::Frsq | Op::Fsqrt | Op::Fexp2 | Op::Flog2 => {
            bits == 32 && s.info().keeps_denormals(32)
        }
        _ => false,
    }
}

/// A transcendental op with all the precision and range that the shader asks for.
pub fn refined(s: &mut Simplifier, op: Op, x: Value) -> Value {
    let bits = s.ty(x).bits;
    if !needs_refining(s, op, bits) {
        return s.alu(op, &[x]);
    }
    s.flags |= Flags::EXACT;
    if bits == 32 {
        with_denormals(s, op, x)
    } else {
        with_newton_steps(s, op, x)
    }
}

fn with_denormals(s: &mut Simplifier, op: Op, x: Value) -> Value {
    let choose = |s: &mut Simplifier, condition: Value, then: f64, otherwise: f64| build!(s, (Bcsel condition {s.float(32, then)} otherwise));
    if op == Op::Frcp {
        let is_small = build!(s, (Flt (Fabs x) 1.0));
        let scale = choose(s, is_small, LIFT, 1.0 / LIFT);
        return build!(s, (Fmul (Frcp (Fmul x scale)) scale));
    }
    if op == Op::Fexp2 {
        let is_small = build!(s, (Flt x {LEAST_NORMAL.log2()}));
        return build!(s, (Fmul (Fexp2 (Fadd x {choose(s, is_small, 64.0, 0.0)})) {choose(s, is_small, 1.0 / WORD / WORD, 1.0)}));
    }
    let is_small = build!(s, (Flt x LEAST_NORMAL));
    let lifted = build!(s, (Fmul x {choose(s, is_small, LIFT, 1.0)}));
    match op {
        Op::Flog2 => build!(s, (Fsub (Flog2 lifted) {choose(s, is_small, LIFT.log2(), 0.0)})),
        Op::Frsq => build!(s, (Fmul (Frsq lifted) {choose(s, is_small, LIFT.sqrt(), 1.0)})),
        _ => build!(s, (Fmul (Fsqrt lifted) {choose(s, is_small, 1.0 / LIFT.sqrt(), 1.0)})),
    }
}

/// Two steps take the hardware's 23 bits to all 53.
fn with_newton_steps(s: &mut Simplifier, op: Op, x: Value) -> Value {
    let estimate = s.alu(op, &[x]);
    let mut y = if op == Op::Fsqrt {
        build!(s, (Frsq x))
    } else {
        estimate
    };
    for step in 0..2 {
        if op == Op::Frcp {
            y = build!(s, (Ffma y (Ffma (Fneg x) y 1.0) y));
            continue;
        }
        let (root, half) = (build!(s, (Fmul x y)), build!(s, (Fmul y 0.5)));
        y = match (op, step) {
            (Op::Fsqrt, 1) => build!(s, (Ffma (Ffma (Fneg root) root x) half root)),
            _ => build!(s, (Ffma y (Ffma (Fneg root) half 0.5) y)),
        };
    }
    unless_special(s, y, estimate)
}

/// A correction turns a zero or an infinity into a NaN or the other zero, and the estimate was
/// right about those.
fn unless_special(s: &mut Simplifier, corrected: Value, estimate: Value) -> Value {
    build!(s, (Bcsel (Fneo corrected 0.0) corrected estimate))
}

fn divide_doubles(s: &mut Simplifier, a: Value, b: Value) -> Value {
    let inverse = refined(s, Op::Frcp, b);
    let estimate = build!(s, (Fmul a inverse));
    let corrected = build!(s, (Ffma (Ffma (Fneg b) estimate a) inverse estimate));
    unless_special(s, corrected, estimate)
}

fn fused_with_zero(s: &mut Simplifier, a: Value, b: Value, addend: Value) -> Value {
    let is_zero = build!(s, (Ior (Feq a 0.0) (Feq b 0.0)));
    build!(s, (Ffma (Bcsel is_zero 0 a) (Bcsel is_zero 0 b) addend))
}

fn power(s: &mut Simplifier, base: Value, exponent: Value) -> Value {
    // Products are quicker. Vulkan leaves the power of a negative base undefined, but real fragment
    // shaders take its cube, which other compilers' products let them get away with.
    let is_exponent =
        |&whole: &u8| s.as_constant(exponent) == Some(f32::from(whole).to_bits().into());
    if s.info().shader_stage != ShaderStage::Compute
        && let Some(whole) = (2..=8).find(is_exponent)
    {
        return whole_power(s, base, whole);
    }
    let logarithm = build!(s, (Fmulz {refined(s, Op::Flog2, base)} exponent));
    refined(s, Op::Fexp2, logarithm)
}

/// By squaring and multiplying, from the exponent's highest bit down.
fn whole_power(s: &mut Simplifier, base: Value, exponent: u8) -> Value {
    (0..exponent.ilog2()).rev().fold(base, |power, bit| {
        let square = build!(s, (Fmul power power));
        match exponent >> bit & 1 {
            0 => square,
            _ => build!(s, (Fmul square base)),
        }
    })
}

/// The nearest integer, within limits past which any double over- or underflows.
fn whole_exponent(s: &mut Simplifier, x: Value) -> Value {
    build!(s, (FroundEven (Fmin (Fmax x {-2000.0}) 2000.0)))
}

/// A zero keeps its sign, and a NaN gives 0.
fn sign(s: &mut Simplifier, x: Value) -> Value {
    let bits = s.ty(x).bits;
    if bits == 32 && s.ignores(bits, Flags::PRESERVE_NAN | Flags::PRESERVE_SIGNED_ZERO) {
        return build!(s, (Fmax (Fmin (Fmulz x {f64::INFINITY}) 1.0) {-1.0}));
    }
    if s.ignores(bits, Flags::PRESERVE_NAN) {
        return build!(s, (Bcsel (Flt 0.0 x) 1.0 (Bcsel (Flt x 0.0) {-1.0} x)));
    }
    build!(s, (Bcsel (Ford x x) (Ior (Iand x {1u64 << (bits - 1)}) (B2f bits (Fneo x 0.0))) 0))
}

/// A double as a float whose last bit says that digits were lost, so that rounding it again is like
/// rounding once.
fn round_to_odd(s: &mut Simplifier, x: Value) -> Value {
    s.flags |= Flags::EXACT;
    let narrow = build!(s, (F2f 32 x));
    let back = build!(s, (F2f 64 narrow));
    build!(s, (Ior (Isub narrow (B2i 32 (Flt (Fabs x) (Fabs back)))) (B2i 32 (Fneo x back))))
}

/// Rounds to nearest while the hardware rounds toward zero: picks between that result and the next
/// half.
fn nearest_half(s: &mut Simplifier, x: Value) -> Value {
    s.flags |= Flags::EXACT;
    let truncated = build!(s, (F2f 16 x));
    let next = build!(s, (Iadd truncated 1));
    let below = build!(s, (Fabs (F2f 32 truncated)));
    let above = build!(s, (Fmin (Fabs (F2f 32 next)) 65536.0));
    // Adding the odd bit breaks a tie toward the even half.
    let nudged = build!(s, (Iadd (Iand x {u32::MAX >> 1}) (Iand (U2u 32 truncated) 1)));
    let rounds_up = build!(s, (Iand (Flt (Fmul (Fadd below above) 0.5) nudged) (Flt below above)));
    build!(s, (Bcsel rounds_up next truncated))
}

fn quantize(s: &mut Simplifier, x: Value) -> Value {
    s.flags |= Flags::EXACT;
    build!(s, (Bcsel (Flt (Fabs x) LEAST_NORMAL_HALF) (Iand x {1u32 << 31}) (F2f 32 (F2f16Rtne x))))
}

/// Converts the top 32 significant bits, with the last one set if any below them is.
fn wide_to_float(s: &mut Simplifier, x: Value) -> Value {
    let zeros = build!(s, (Uclz {high(s, x)}));
    let shifted = build!(s, (Ishl x zeros));
    build!(s, (Ldexp (U2f 32 (Ior {high(s, shifted)} (Umin {low(s, shifted)} 1))) (Isub 32 zeros)))
}

fn float_to_wide(s: &mut Simplifier, x: Value) -> Value {
    s.flags |= Flags::EXACT;
    let upper = build!(s, (Ftrunc (Fmul x {1.0 / WORD})));
    build!(s, (Pack64_2x32Split (F2u 32 (Ffma upper {-WORD} x)) (F2u 32 upper)))
}

/// Packed ops have no modifier for `fabs`, but one mask clears the signs of both halves.
pub fn pair_of_magnitudes(s: &mut Simplifier, components: &[Value]) -> Option<Value> {
    let &[low, high] = components else {
        return None;
    };
    let [low] = s.operands(Op::Fabs, low)?;
    let [high] = s.operands(Op::Fabs, high)?;
    (s.ty(low) == Type::B16 && s.info().keeps_denormals(16) && !s.verbatim).then(|| {
        let pair = s.vector(&[low, high]);
        build!(s, (Unpack32_2x16 (Iand (Pack32_2x16 pair) 0x7fff_7fff)))
    })
}

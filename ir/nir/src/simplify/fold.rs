//! Constant folding. It shares no arithmetic with the interpreter, which is its witness.
//!
//! Whatever the hardware might do differently is left to it: NaNs, denormals that may be flushed,
//! and rounding toward zero.

use crate::*;
use half::f16;

/// The result of a scalar ALU op of `bits` bits on constants, each given with its size.
pub fn fold(op: Op, bits: u8, operands: &[(u64, u8)], info: &Info) -> Option<u64> {
    let row = op.info();
    let result = if row.operands.first()?.kind == Kind::Float {
        from_floats(op, bits, operands, info)
    } else if row.result.kind == Kind::Float {
        to_float(op, bits, operands[0], info)
    } else {
        integer(op, operands)
    };
    Some(result? & Type::scalar(bits).mask())
}

/// The bits of the nearest float of a size, ties to even.
pub fn float_bits(bits: u8, value: f64) -> u64 {
    let single = value as f32;
    match bits {
        64 => value.to_bits(),
        32 => single.to_bits().into(),
        _ if f64::from(single) == value || !single.is_finite() => {
            f16::from_f32(single).to_bits().into()
        }
        _ => {
            // Rounding to odd on the way keeps the second rounding from meeting a false tie.
            let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
            f16::from_f32(f32::from_bits(truncated | 1))
                .to_bits()
                .into()
        }
    }
}

pub(super) fn float_value(bits: u8, raw: u64) -> f64 {
    match bits {
        64 => f64::from_bits(raw),
        32 => f32::from_bits(raw as u32).into(),
        _ => f16::from_bits(raw as u16).to_f64(),
    }
}

fn signed(value: u64, bits: u32) -> i64 {
    (value.unbounded_shl(64 - bits) as i64).unbounded_shr(64 - bits)
}

fn low(value: u64, bits: u32) -> u64 {
    value & u64::MAX.unbounded_shr(64 - bits)
}

fn integer(op: Op, operands: &[(u64, u8)]) -> Option<u64> {
    let size = u32::from(operands[0].1);
    let [a, b, c, d] =
        std::array::from_fn(|index| operands.get(index).map_or(0, |operand| operand.0));
    let [ua, ub] = [a, b].map(i128::from);
    let [sa, sb] = [a, b].map(|value| i128::from(signed(value, size)));
    let count = b as u32 % size;
    let clamp_signed = |value: i128| value.clamp(-1 << (size - 1), (1 << (size - 1)) - 1);
    let top_bit = |value: u64| value.checked_ilog2().map_or(-1, i128::from);
    let from_top = |bit: i128| {
        if bit < 0 {
            -1
        } else {
            i128::from(size) - 1 - bit
        }
    };
    let significant = if sa < 0 { !sa } else { sa } as u64;
    let field = |offset: u64, bits: u64, is_signed: bool| {
        let bits = bits.min(32 - offset) as u32;
        if is_signed {
            signed(a >> offset, bits).into()
        } else {
            i128::from(low(a >> offset, bits))
        }
    };
    let place = |bits: u64| Some(b.checked_mul(bits)? as u32).filter(|&at| b < 8 && at < size);
    let result: i128 = match op {
        Op::Iadd => ua + ub,
        Op::Isub => ua - ub,
        Op::Imul | Op::Umul2x32_64 => a.wrapping_mul(b).into(),
        Op::Imul2x32_64 => sa * sb,
        Op::Imul24 => (signed(a, 24) * signed(b, 24)).into(),
        Op::Umul24 => (low(a, 24) * low(b, 24)).into(),
        Op::ImulHigh => (sa * sb) >> size,
        Op::UmulHigh => ((u128::from(a) * u128::from(b)) >> size) as i128,
        Op::Iand => ua & ub,
        Op::Ior => ua | ub,
        Op::Ixor => ua ^ ub,
        Op::Inot => !ua,
        Op::Ineg => -ua,
        Op::Iabs => sa.abs(),
        Op::Isign => sa.signum(),
        Op::Imin => sa.min(sb),
        Op::Imax => sa.max(sb),
        Op::Umin => ua.min(ub),
        Op::Umax => ua.max(ub),
        Op::IaddSat => clamp_signed(sa + sb),
        Op::IsubSat => clamp_signed(sa - sb),
        Op::UaddSat => (ua + ub).min((1 << size) - 1),
        Op::UsubSat => (ua - ub).max(0),
        Op::UaddCarry => (ua + ub) >> size,
        Op::UsubBorrow | Op::Ult => (a < b).into(),
        Op::Ihadd => (sa + sb) >> 1,
        Op::Uhadd => (ua + ub) >> 1,
        Op::Irhadd => (sa + sb + 1) >> 1,
        Op::Urhadd => (ua + ub + 1) >> 1,
        Op::UabsIsub => (sa - sb).abs(),
        Op::UabsUsub => (ua - ub).abs(),
        Op::Idiv => sa.checked_div(sb)?,
        Op::Udiv => ua.checked_div(ub)?,
        Op::Irem => sa.checked_rem(sb)?,
        Op::Umod => ua.checked_rem(ub)?,
        Op::Imod => (sa.checked_rem(sb)? + sb) % sb,
        Op::Ishl => (a << count).into(),
        Op::Ishr => sa >> count,
        Op::Ushr => ua >> count,
        Op::Urol => (a << count | a.unbounded_shr(size - count)).into(),
        Op::Uror => (a >> count | a.unbounded_shl(size - count)).into(),
        Op::Ubfe | Op::Ibfe => field(b % 32, c % 32, op == Op::Ibfe),
        Op::UbitfieldExtract | Op::IbitfieldExtract if b + c <= 32 => {
            field(b, c, op == Op::IbitfieldExtract)
        }
        Op::BitfieldInsert if c + d <= 32 => {
            let mask = low(u64::MAX, d as u32) << c;
            (a & !mask | b << c & mask).into()
        }
        Op::Bfm => ((1 << (a % 32)) - 1) << (b % 32),
        Op::BitfieldSelect => (a & b | !a & c).into(),
        Op::Shfr => ((a << 32 | b) >> (c % 32)).into(),
        Op::BitfieldReverse => (a.reverse_bits() >> (64 - size)).into(),
        Op::BitCount => a.count_ones().into(),
        Op::FindLsb => top_bit(a & a.wrapping_neg()),
        Op::UfindMsb => top_bit(a),
        Op::IfindMsb => top_bit(significant),
        Op::UfindMsbRev => from_top(top_bit(a)),
        Op::IfindMsbRev => from_top(top_bit(significant)),
        Op::Uclz => 31 - top_bit(a),
        Op::ExtractU8 => low(a >> place(8)?, 8).into(),
        Op::ExtractI8 => signed(a >> place(8)?, 8).into(),
        Op::ExtractU16 => low(a >> place(16)?, 16).into(),
        Op::ExtractI16 => signed(a >> place(16)?, 16).into(),
        Op::InsertU8 => (low(a, 8) << place(8)?).into(),
        Op::InsertU16 => (low(a, 16) << place(16)?).into(),
        Op::Ieq => (a == b).into(),
        Op::Ine => (a != b).into(),
        Op::Ilt => (sa < sb).into(),
        Op::Ige => (sa >= sb).into(),
        Op::Uge => (a >= b).into(),
        Op::Bitz => !ua >> count,
        Op::Bitnz => ua >> count,
        Op::Bcsel => if a != 0 { b } else { c }.into(),
        Op::I2i => sa,
        Op::U2u | Op::B2i | Op::Unpack64_2x32SplitX | Op::Unpack32_2x16SplitX => ua,
        Op::Unpack64_2x32SplitY | Op::Unpack32_2x16SplitY => ua >> (size / 2),
        Op::I2b1 => (a != 0).into(),
        Op::Pack64_2x32Split | Op::Pack32_2x16Split => ua | ub << size,
        Op::Pack32_4x8Split => (a | b << 8 | c << 16 | d << 24).into(),
        _ => return None,
    };
    Some(result as u64)
}

/// Whether a float is one that every path through the hardware treats alike.
fn is_plain(bits: u8, value: f64, info: &Info) -> bool {
    let least_normal = match bits {
        64 => f64::MIN_POSITIVE,
        32 => f32::MIN_POSITIVE.into(),
        _ => f16::MIN_POSITIVE.to_f64(),
    };
    value == 0.0 || value.abs() >= least_normal || !value.is_nan() && info.keeps_denormals(bits)
}

/// Whether the hardware rounds floats of this size to nearest in this shader.
pub fn rounds_to_nearest(bits: u8, info: &Info) -> bool {
    let toward_zero = |bits| info.float_mode(bits).rounding == Rounding::TowardZero;
    // One switch serves 16 and 64 bits.
    if bits == 32 {
        !toward_zero(32)
    } else {
        !toward_zero(16) && !toward_zero(64)
    }
}

/// Rounds a result that is exact as an `f64`.
fn narrowed(bits: u8, value: f64, info: &Info) -> Option<u64> {
    let raw = float_bits(bits, value);
    (is_plain(bits, value, info)
        && (rounds_to_nearest(bits, info) || float_value(bits, raw) == value))
        .then_some(raw)
}

fn to_float(op: Op, bits: u8, (raw, size): (u64, u8), info: &Info) -> Option<u64> {
    let number = match op {
        Op::I2f => i128::from(signed(raw, size.into())),
        Op::U2f | Op::B2f => raw.into(),
        _ => return None,
    };
    narrowed(
        bits,
        Some(number as f64).filter(|&float| float as i128 == number)?,
        info,
    )
}

fn from_floats(op: Op, bits: u8, operands: &[(u64, u8)], info: &Info) -> Option<u64> {
    let size = operands[0].1;
    let value = |index: usize| {
        operands
            .get(index)
            .map_or(0.0, |&(raw, _)| float_value(size, raw))
    };
    let [a, b, c] = [
        value(0),
        if op == Op::Ldexp { 0.0 } else { value(1) },
        value(2),
    ];
    if ![a, b, c]
        .iter()
        .all(|&operand| is_plain(size, operand, info))
    {
        return None;
    }
    let in_range =
        |least: f64, limit: f64| Some(a.trunc()).filter(|whole| (least..limit).contains(whole));
    let half_range = (1u64 << (bits - 1)) as f64;
    let exact = match op {
        Op::Feq | Op::Fequ => return Some((a == b).into()),
        Op::Fneu | Op::Fneo => return Some((a != b).into()),
        Op::F2b1 => return Some((a != 0.0).into()),
        Op::Flt | Op::Fltu => return Some((a < b).into()),
        Op::Fge | Op::Fgeu => return Some((a >= b).into()),
        Op::Ford | Op::Funord => return Some((op == Op::Ford).into()),
        Op::F2i => return Some(in_range(-half_range, half_range)? as i64 as u64),
        Op::F2u => return Some(in_range(0.0, 2.0 * half_range)? as u64),
        Op::Fneg => -a,
        Op::Fabs => a.abs(),
        Op::Fmin => std::cmp::min_by(a, b, f64::total_cmp),
        Op::Fmax => std::cmp::max_by(a, b, f64::total_cmp),
        Op::Fsat if a > 0.0 => a.min(1.0),
        Op::Fsat => 0.0,
        Op::Fsign if a != 0.0 => a.signum(),
        Op::Ffloor => a.floor(),
        Op::Fceil => a.ceil(),
        Op::Ftrunc => a.trunc(),
        Op::FroundEven => a.round_ties_even(),
        Op::F2f => a,
        _ if !rounds_to_nearest(bits, info) => return None,
        Op::F2f16Rtne => a,
        _ => rounded(op, size, [a, b, c])?,
    };
    narrowed(bits, exact, info)
}

/// An `f64` has more than twice the digits of the narrower floats, so rounding through it changes
/// no basic operation.
fn rounded(op: Op, bits: u8, [a, b, c]: [f64; 3]) -> Option<f64> {
    Some(match op {
        Op::Fadd => a + b,
        Op::Fsub => a - b,
        Op::Fmulz if a == 0.0 || b == 0.0 => 0.0,
        Op::Fmul | Op::Fmulz => a * b,
        Op::Fdiv => a / b,
        Op::Ffma if bits == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Ffma => a.mul_add(b, c),
        Op::Frcp => 1.0 / a,
        Op::Fsqrt => a.sqrt(),
        Op::Frsq => 1.0 / a.sqrt(),
        Op::Fexp2 => a.exp2(),
        Op::Flog2 => a.log2(),
        _ => return None,
    })
}

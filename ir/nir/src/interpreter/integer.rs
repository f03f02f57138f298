//! Integer ops, each as its definition reads: computed in 128 bits, and cut to size by the caller.

use crate::{Op, Type};

#[inline]
pub fn signed(size: u8, bits: u64) -> i64 {
    (bits << (64 - size)) as i64 >> (64 - size)
}

/// `size` is that of the first operand. The operands are zero-extended.
#[inline]
pub fn evaluate(op: Op, size: u8, [a, b, c, d]: [u64; 4], unspecified: u64) -> u64 {
    let (ua, ub) = (i128::from(a), i128::from(b));
    let (sa, sb) = (i128::from(signed(size, a)), i128::from(signed(size, b)));
    let all_ones = i128::from(Type::scalar(size).mask());
    let clamp_signed = |exact: i128| exact.clamp(-(all_ones / 2) - 1, all_ones / 2);
    let count = (b & u64::from(size - 1)) as u32;
    let highest = |bits: i128| bits.checked_ilog2().map_or(-1, i128::from);
    let from_top = |place: i128| {
        if place < 0 {
            -1
        } else {
            i128::from(size) - 1 - place
        }
    };
    let ones = |count: u64| (1i128 << count) - 1;
    let unspecified = i128::from(unspecified);
    let exact: i128 = match op {
        Op::Iadd => ua + ub,
        Op::Isub => ua - ub,
        Op::Imul => sa * sb,
        Op::Iand => ua & ub,
        Op::Ior => ua | ub,
        Op::Ixor => ua ^ ub,
        Op::Inot => !ua,
        Op::Ineg => -sa,
        Op::Iabs => sa.abs(),
        Op::Isign => sa.signum(),
        Op::Imin => sa.min(sb),
        Op::Imax => sa.max(sb),
        Op::Umin => ua.min(ub),
        Op::Umax => ua.max(ub),
        Op::ImulHigh => (sa * sb) >> size,
        Op::UmulHigh => ((u128::from(a) * u128::from(b)) >> size) as i128,
        Op::IaddSat => clamp_signed(sa + sb),
        Op::IsubSat => clamp_signed(sa - sb),
        Op::UaddSat => (ua + ub).min(all_ones),
        Op::UsubSat => (ua - ub).max(0),
        Op::UaddCarry => (ua + ub) >> size,
        Op::UsubBorrow => (ua < ub).into(),
        Op::Ihadd => (sa + sb) >> 1,
        Op::Uhadd => (ua + ub) >> 1,
        Op::Irhadd => (sa + sb + 1) >> 1,
        Op::Urhadd => (ua + ub + 1) >> 1,
        Op::UabsIsub => (sa - sb).abs(),
        Op::UabsUsub => (ua - ub).abs(),
        Op::Idiv | Op::Udiv | Op::Irem | Op::Imod | Op::Umod if b == 0 => unspecified,
        Op::Idiv => sa / sb,
        Op::Udiv => ua / ub,
        Op::Irem => sa % sb,
        Op::Imod => (sa % sb + sb) % sb,
        Op::Umod => ua % ub,
        Op::Imul24 => (signed(24, a) * signed(24, b)).into(),
        Op::Umul24 => (ua & ones(24)) * (ub & ones(24)),
        Op::Imul2x32_64 => sa * sb,
        Op::Umul2x32_64 => ua * ub,

        Op::Ishl => ua << count,
        Op::Ishr => sa >> count,
        Op::Ushr => ua >> count,
        Op::Urol => ua << count | ua >> (u32::from(size) - count),
        Op::Uror => ua >> count | ua << (u32::from(size) - count),
        Op::Shfr => (ua << 32 | ub) >> (c % 32),
        Op::BitfieldReverse => (a.reverse_bits() >> (64 - size)).into(),
        Op::Ubfe => ua >> count & ones(c % 32),
        Op::Ibfe => signed_field(sa >> count, c % 32),
        Op::UbitfieldExtract | Op::IbitfieldExtract if c == 0 => 0,
        Op::UbitfieldExtract | Op::IbitfieldExtract if b + c > 32 => unspecified,
        Op::UbitfieldExtract => ua >> b & ones(c),
        Op::IbitfieldExtract => signed_field(ua >> b, c),
        Op::BitfieldInsert if d == 0 => ua,
        Op::BitfieldInsert if c + d > 32 => unspecified,
        Op::BitfieldInsert => ua & !(ones(d) << c) | (ub & ones(d)) << c,
        Op::Bfm => ones(a % 32) << count,
        Op::BitfieldSelect => (a & b | !a & c).into(),
        Op::BitCount => a.count_ones().into(),
        Op::FindLsb => highest(ua & -ua),
        Op::UfindMsb => highest(ua),
        Op::IfindMsb => highest(sa.max(!sa)),
        Op::UfindMsbRev => from_top(highest(ua)),
        Op::IfindMsbRev => from_top(highest(sa.max(!sa))),
        Op::Uclz => 31 - highest(ua),
        Op::ExtractU8 => ua >> (8 * b) & 0xff,
        Op::ExtractU16 => ua >> (16 * b) & 0xffff,
        Op::ExtractI8 => signed_field(ua >> (8 * b), 8),
        Op::ExtractI16 => signed_field(ua >> (16 * b), 16),
        Op::InsertU8 => (ua & 0xff) << (8 * b),
        Op::InsertU16 => (ua & 0xffff) << (16 * b),

        Op::Sdot4x8Iadd => dot(8, (a, true), (b, true), c),
        Op::Udot4x8Uadd => dot(8, (a, false), (b, false), c),
        Op::Sudot4x8Iadd => dot(8, (a, true), (b, false), c),
        Op::Sdot2x16Iadd => dot(16, (a, true), (b, true), c),
        Op::Udot2x16Uadd => dot(16, (a, false), (b, false), c),
        Op::Sdot4x8IaddSat => clamp_signed(dot(8, (a, true), (b, true), c)),
        Op::Udot4x8UaddSat => dot(8, (a, false), (b, false), c).min(all_ones),
        Op::Sudot4x8IaddSat => clamp_signed(dot(8, (a, true), (b, false), c)),
        Op::Sdot2x16IaddSat => clamp_signed(dot(16, (a, true), (b, true), c)),
        Op::Udot2x16UaddSat => dot(16, (a, false), (b, false), c).min(all_ones),
        // A zero byte of the first operand is masked out.
        Op::Msad4x8 => {
            let bytes = a
                .to_le_bytes()
                .into_iter()
                .zip(b.to_le_bytes())
                .filter(|&(reference, _)| reference != 0);
            bytes
                .map(|(reference, sample)| i128::from(reference.abs_diff(sample)))
                .sum::<i128>()
                + i128::from(c)
        }

        Op::Ieq => (a == b).into(),
        Op::Ine => (a != b).into(),
        Op::Ilt => (sa < sb).into(),
        Op::Ige => (sa >= sb).into(),
        Op::Ult => (a < b).into(),
        Op::Uge => (a >= b).into(),
        Op::Bitz => !ua >> count & 1,
        Op::Bitnz => ua >> count & 1,
        Op::Bcsel => if a != 0 { b } else { c }.into(),
        Op::I2b1 => (a != 0).into(),
        Op::I2i => sa,
        Op::U2u | Op::B2i | Op::Unpack64_2x32SplitX | Op::Unpack32_2x16SplitX => ua,
        Op::Unpack64_2x32SplitY | Op::Unpack32_2x16SplitY => ua >> (size / 2),
        Op::Pack64_2x32Split | Op::Pack32_2x16Split => ua | ub << size,
        Op::Pack32_4x8Split => (a | b << 8 | c << 16 | d << 24).into(),
        _ => unreachable!("`{}` is not an integer op", op.name()),
    };
    exact as u64
}

fn signed_field(bits: i128, width: u64) -> i128 {
    if width == 0 {
        0
    } else {
        signed(width as u8, bits as u64).into()
    }
}

/// Each factor comes with whether its fields are signed. The accumulator is as the first factor is.
fn dot(width: u8, left: (u64, bool), right: (u64, bool), accumulator: u64) -> i128 {
    let field = |(bits, is_signed): (u64, bool), width: u8, index: u8| {
        let shifted = bits >> (index * width);
        if is_signed {
            i128::from(signed(width, shifted))
        } else {
            i128::from(shifted & Type::scalar(width).mask())
        }
    };
    let products =
        (0..32 / width).map(|index| field(left, width, index) * field(right, width, index));
    products.sum::<i128>() + field((accumulator, left.1), 32, 0)
}

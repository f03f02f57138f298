//! Subgroup ops, in terms of the few that move dwords between lanes.

use shc_nir::simplify::Simplifier;
use shc_nir::*;

fn wave_size(s: &Simplifier) -> u8 {
    s.info().wave_size.expect("lowering is for one wave size") as u8
}

pub fn lane(s: &mut Simplifier) -> Value {
    let everyone = s.constant(wave_size(s), u64::MAX);
    let lane = lanes_below(s, everyone);
    let lanes = s.info().stage().lanes_in_use(wave_size(s).into());
    s.bound(lane, (lanes - 1).into());
    lane
}

pub fn lanes_below(s: &mut Simplifier, mask: Value) -> Value {
    let zero = s.constant(32, 0);
    s.inst(Op::MbcntAmd, Type::B32, &[mask, zero], Attrs::None)
}

pub fn ballot(s: &mut Simplifier, condition: Value) -> Value {
    s.inst(
        Op::Ballot,
        Type::scalar(wave_size(s)),
        &[condition],
        Attrs::None,
    )
}

/// From any of the types of a lane mask to the wave's own.
fn to_wave_mask(s: &mut Simplifier, mask: Value) -> Value {
    let wave = wave_size(s);
    let low = s.channel(mask, 0);
    match s.ty(mask).components {
        _ if s.ty(low).bits == wave => low,
        1 => build!(s, (U2u wave low)),
        _ => build!(s, (Pack64_2x32Split low {s.channel(mask, 1)})),
    }
}

fn from_wave_mask(s: &mut Simplifier, mask: Value, ty: Type) -> Value {
    let is_wide = wave_size(s) == 64;
    s.vector_of(ty.components, |s, index| match index {
        0 if s.ty(mask).bits == ty.bits => mask,
        0 => build!(s, (U2u {ty.bits} mask)),
        1 if is_wide => build!(s, (Unpack64_2x32SplitY mask)),
        _ => s.constant(32, 0),
    })
}

/// An op that is none of these stays as it is.
pub fn lower(s: &mut Simplifier, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Value {
    match op {
        Op::LoadSubgroupInvocation => lane(s),
        Op::LoadSubgroupEqMask
        | Op::LoadSubgroupGeMask
        | Op::LoadSubgroupGtMask
        | Op::LoadSubgroupLeMask
        | Op::LoadSubgroupLtMask => {
            let mask = relative_mask(s, op);
            from_wave_mask(s, mask, ty)
        }
        Op::Ballot => {
            let mask = ballot(s, args[0]);
            from_wave_mask(s, mask, ty)
        }
        Op::InverseBallot | Op::MbcntAmd => {
            let operands = [to_wave_mask(s, args[0]), args[args.len() - 1]];
            s.inst(op, ty, &operands[..args.len()], attrs)
        }
        Op::LastInvocation => {
            let always = s.constant(1, 1);
            build!(s, (UfindMsb {ballot(s, always)}))
        }
        Op::VoteIeq | Op::VoteFeq => vote_equal(
            s,
            if op == Op::VoteIeq { Op::Ieq } else { Op::Feq },
            args[0],
        ),
        Op::QuadVoteAny => reduce(s, Op::Reduce, Op::Ior, 4, args[0]),
        Op::QuadVoteAll => reduce(s, Op::Reduce, Op::Iand, 4, args[0]),
        Op::WriteInvocationAmd => s.vector_of(ty.components, |s, index| {
            let pair = [args[0], args[1]].map(|vector| s.channel(vector, index));
            by_dwords(s, pair, |s, [value, single]| {
                s.inst(op, Type::B32, &[value, single, args[2]], attrs)
            })
        }),
        _ if let Attrs::Reduce {
            op: combine,
            cluster_size,
        } = attrs =>
        {
            s.vector_of(ty.components, |s, index| {
                let scalar = s.channel(args[0], index);
                reduce(
                    s,
                    op,
                    combine,
                    if cluster_size >= wave_size(s) {
                        0
                    } else {
                        cluster_size
                    },
                    scalar,
                )
            })
        }
        _ => match lane_move(s, op, args, attrs) {
            Some((op, lane, attrs)) => move_between_lanes(s, op, args[0], lane, attrs),
            None => s.inst(op, ty, args, attrs),
        },
    }
}

fn relative_mask(s: &mut Simplifier, op: Op) -> Value {
    let first_lane = match op {
        Op::LoadSubgroupEqMask => 1,
        Op::LoadSubgroupGeMask | Op::LoadSubgroupLtMask => !0,
        _ => !1,
    };
    let mask = build!(s, (Ishl {s.constant(wave_size(s), first_lane)} {lane(s)}));
    if matches!(op, Op::LoadSubgroupLtMask | Op::LoadSubgroupLeMask) {
        build!(s, (Inot mask))
    } else {
        mask
    }
}

fn vote_equal(s: &mut Simplifier, compare: Op, value: Value) -> Value {
    let first = move_between_lanes(s, Op::ReadFirstInvocation, value, None, Attrs::None);
    s.flags = Flags::EXACT;
    let equal = s.alu(compare, &[value, first]);
    let mut all = s.channel(equal, 0);
    for component in 1..s.ty(equal).components {
        all = build!(s, (Iand all {s.channel(equal, component)}));
    }
    s.inst(Op::VoteAll, Type::BOOL, &[all], Attrs::None)
}

fn quad_pattern([a, b, c, d]: [i32; 4]) -> i32 {
    QUAD_PATTERN | a | b << 2 | c << 4 | d << 6
}

/// Each lane of a quad takes the value of the lane that is listed for it.
pub fn quad_permute(s: &mut Simplifier, value: Value, lanes: [i32; 4]) -> Value {
    let attrs = Attrs::Lanes {
        pattern: quad_pattern(lanes),
        fetch_inactive: true,
    };
    move_between_lanes(s, Op::QuadSwizzleAmd, value, None, attrs)
}

/// For an op that moves data between lanes: the op that does so in hardware, with its lane operand.
fn lane_move(
    s: &mut Simplifier,
    op: Op,
    args: &[Value],
    attrs: Attrs,
) -> Option<(Op, Option<Value>, Attrs)> {
    let swizzle = |op, pattern| {
        Some((
            op,
            None,
            Attrs::Lanes {
                pattern,
                fetch_inactive: true,
            },
        ))
    };
    let quad = |lanes| swizzle(Op::QuadSwizzleAmd, quad_pattern(lanes));
    let operand = *args.last()?;
    let source = match (op, s.as_constant(operand).map(|constant| constant as u32)) {
        (Op::ReadFirstInvocation | Op::AsUniform, _) => {
            return Some((Op::ReadFirstInvocation, None, attrs));
        }
        (Op::ReadInvocation, _) | (Op::Shuffle, Some(_)) => {
            return Some((Op::ReadInvocation, Some(operand), attrs));
        }
        (Op::MaskedSwizzleAmd | Op::QuadSwizzleAmd | Op::Dpp16ShiftAmd, _) => {
            return Some((op, None, attrs));
        }
        (Op::QuadSwapHorizontal, _) => return quad([1, 0, 3, 2]),
        (Op::QuadSwapVertical, _) => return quad([2, 3, 0, 1]),
        (Op::QuadSwapDiagonal, _) => return quad([3, 2, 1, 0]),
        (Op::QuadBroadcast, Some(index)) => return quad([index as i32 & 3; 4]),
        (Op::ShuffleXor, Some(mask @ ..32)) => {
            return swizzle(Op::MaskedSwizzleAmd, 0x1f | (mask as i32) << 10);
        }
        (Op::Shuffle, _) => operand,
        (Op::ShuffleXor, _) => build!(s, (Ixor {lane(s)} operand)),
        (Op::ShuffleUp, _) => build!(s, (Isub {lane(s)} operand)),
        (Op::ShuffleDown, _) => build!(s, (Iadd {lane(s)} operand)),
        (Op::QuadBroadcast, _) => build!(s, (BitfieldSelect 3 operand {lane(s)})),
        (Op::Rotate, _) => {
            let wave = wave_size(s).into();
            let cluster = if let Attrs::Index(size @ 1..) = attrs {
                size.min(wave)
            } else {
                wave
            };
            let lane = lane(s);
            build!(s, (BitfieldSelect {cluster - 1} (Iadd lane operand) lane))
        }
        _ => return None,
    };
    Some((Op::Shuffle, Some(source), Attrs::None))
}

fn move_between_lanes(
    s: &mut Simplifier,
    op: Op,
    value: Value,
    lane: Option<Value>,
    attrs: Attrs,
) -> Value {
    let ty = s.ty(value);
    if ty == Type::vector(16, 2) {
        let word = build!(s, (Pack32_2x16 value));
        return build!(s, (Unpack32_2x16 {move_between_lanes(s, op, word, lane, attrs)}));
    }
    s.vector_of(ty.components, |s, index| {
        let scalar = s.channel(value, index);
        by_dwords(s, [scalar], |s, [word]| match lane {
            Some(lane) => s.inst(op, Type::B32, &[word, lane], attrs),
            None => s.inst(op, Type::B32, &[word], attrs),
        })
    })
}

/// Applies `each` to scalars of one size, 32 bits at a time.
fn by_dwords<const N: usize>(
    s: &mut Simplifier,
    scalars: [Value; N],
    each: impl Fn(&mut Simplifier, [Value; N]) -> Value,
) -> Value {
    let after = |s: &mut Simplifier, op: Op| {
        let words = scalars.map(|scalar| s.inst(op, Type::B32, &[scalar], Attrs::None));
        each(s, words)
    };
    match s.ty(scalars[0]).bits {
        32 => each(s, scalars),
        64 => {
            build!(s, (Pack64_2x32Split {after(s, Op::Unpack64_2x32SplitX)} {after(s, Op::Unpack64_2x32SplitY)}))
        }
        1 => build!(s, (Ine {after(s, Op::B2i)} 0)),
        bits => build!(s, (U2u bits {after(s, Op::U2u)})),
    }
}

/// `op` is a reduction or a scan.
fn reduce(s: &mut Simplifier, op: Op, combine: Op, cluster_size: u8, value: Value) -> Value {
    let bits = s.ty(value).bits;
    let attrs = Attrs::Reduce {
        op: combine,
        cluster_size,
    };
    if cluster_size == 1 {
        return value;
    }
    if bits == 1 {
        return reduce_booleans(s, op, combine, cluster_size, value);
    }
    if bits >= 32 || combine.info().result.kind == Kind::Float {
        return s.inst(op, Type::scalar(bits), &[value], attrs);
    }
    let wide = s.convert(
        if matches!(combine, Op::Imin | Op::Imax) {
            Op::I2i
        } else {
            Op::U2u
        },
        32,
        value,
    );
    let result = s.inst(op, Type::B32, &[wide], attrs);
    // The first lane gets the identity of 32 bits, which must become the narrow one.
    let most = Type::scalar(bits).mask() >> 1;
    match (op, combine) {
        (Op::ExclusiveScan, Op::Imin) => build!(s, (U2u bits (Imin result most))),
        (Op::ExclusiveScan, Op::Imax) => build!(s, (U2u bits (Imax result {!most}))),
        _ => build!(s, (U2u bits result)),
    }
}

/// Looks at the lanes whose value would change the result: the false ones for `iand`, else the true
/// ones.
fn reduce_booleans(
    s: &mut Simplifier,
    op: Op,
    combine: Op,
    cluster_size: u8,
    value: Value,
) -> Value {
    if (op, cluster_size) == (Op::Reduce, 0) && combine != Op::Ixor {
        return s.inst(
            if combine == Op::Iand {
                Op::VoteAll
            } else {
                Op::VoteAny
            },
            Type::BOOL,
            &[value],
            Attrs::None,
        );
    }
    let counts = if combine == Op::Iand {
        build!(s, (Inot value))
    } else {
        value
    };
    let mask = ballot(s, counts);
    let count = match (op, cluster_size) {
        (Op::Reduce, 0) => build!(s, (BitCount mask)),
        (Op::Reduce, size) => {
            let cluster = build!(s, (U2u 32 (Ushr mask (Iand {lane(s)} {!(u32::from(size) - 1)}))));
            build!(s, (BitCount (Iand cluster {u32::MAX >> (32 - size)})))
        }
        _ => lanes_below(s, mask),
    };
    let result = match combine {
        Op::Iand => build!(s, (Ieq count 0)),
        Op::Ior => build!(s, (Ine count 0)),
        _ => build!(s, (Ine (Iand count 1) 0)),
    };
    if op == Op::InclusiveScan {
        s.alu(combine, &[result, value])
    } else {
        result
    }
}

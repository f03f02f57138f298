//! The scalar ops that instruction selection takes, and how the other integer ops are made of them.

use super::{division, float};
use arrayvec::ArrayVec;
use shc_isa::{Op as Machine, Target};
use shc_nir::simplify::{Rules, Simplifier};
use shc_nir::*;

/// Whether the selector takes an op on operands of `size` bits, with a result of `bits`.
/// Which of the dot products it takes depends on the target.
pub fn is_native(op: Op, size: u8, bits: u8) -> bool {
    use Op::*;
    match op {
        Bcsel | B2f | Pack64_2x32Split | Unpack64_2x32SplitX | Unpack64_2x32SplitY => true,
        Pack32_2x16Split | Unpack32_2x16SplitX | Unpack32_2x16SplitY | PackHalf2x16RtzSplit => true,
        Iand | Ior | Ixor | Inot | Ieq | Ine => size != 8,
        Iadd | Isub | Ishl | Ishr | Ushr | Ilt | Ige | Ult | Uge => size >= 16,
        Imul | Imin | Imax | Umin | Umax | IaddSat | IsubSat | UaddSat | UsubSat => {
            matches!(size, 16 | 32)
        }
        BitCount | FindLsb => size >= 32,
        Iabs | ImulHigh | UmulHigh | Imul24 | Umul24 | UaddCarry | UsubBorrow | Ubfe | Ibfe
        | Bfm | BitfieldSelect | Shfr | BitfieldReverse | UfindMsbRev | IfindMsbRev | ExtractU8
        | ExtractI8 | ExtractU16 | ExtractI16 | Bitz | Bitnz | Msad4x8 | Fmulz => size == 32,
        I2i | U2u => size != bits && size.max(bits) < 64,
        B2i => bits < 64,
        Fadd | Fsub | Fmul | Ffma | Fmin | Fmax | Fneg | Fabs | Fsat | Ffloor | Fceil | Ftrunc
        | FroundEven | Ffract | Ldexp | FrexpSig | FrexpExp | Frcp | Frsq | Fsqrt => true,
        Feq | Fneu | Fequ | Fneo | Ford | Funord | Flt | Fge | Fltu | Fgeu => true,
        Fexp2 | Flog2 | FsinAmd | FcosAmd => size < 64,
        F2f => size == 2 * bits || bits == 2 * size,
        I2f | U2f => size == 32 && bits >= 32,
        F2i | F2u => size >= 32 && bits == 32,
        _ => Dot::of(op).is_some(),
    }
}

/// The simplifier calls this for each scalar op, so an expansion may use ops that need expanding in
/// turn.
pub fn expand(s: &mut Simplifier, op: Op, bits: u8, args: &[Value]) -> Option<Value> {
    let size = s.operand_size(op, args);
    if is_native(op, size, bits) {
        return if s.verbatim {
            None
        } else {
            CHEAPER.apply(s, op, bits, args)
        };
    }
    let expanded = EXPANSIONS
        .apply(s, op, bits, args)
        .or_else(|| float::EXPANSIONS.apply(s, op, bits, args));
    Some(expanded.unwrap_or_else(|| widen(s, op, size, bits, args)))
}

/// Expands the ops that need more than their native form in this shader or on this target.
pub fn for_target(
    s: &mut Simplifier,
    target: Target,
    op: Op,
    ty: Type,
    args: &[Value],
) -> Option<Value> {
    let dot = Dot::of(op).filter(|dot| !dot.exists_on(target));
    (dot.is_some() || float::needs_refining(s, op, ty.bits)).then(|| {
        s.vector_of(ty.components, |s, index| {
            let scalars: ArrayVec<Value, 3> =
                args.iter().map(|&arg| s.channel(arg, index)).collect();
            match dot {
                Some(dot) => dot.expand(s, &scalars),
                None => float::refined(s, op, scalars[0]),
            }
        })
    })
}

/// Does an op of 8 or 16 bits in 32.
fn widen(s: &mut Simplifier, op: Op, size: u8, bits: u8, args: &[Value]) -> Value {
    use Op::*;
    assert!(size < 32, "`{}` has no expansion at {size} bits", op.name());
    let is_signed = matches!(
        op,
        Imin | Imax | Ilt | Ige | Ishr | Idiv | Irem | Imod | IfindMsb | ExtractI8
    );
    let widened = |(slot, &arg): (&Slot, &Value)| match slot.bits {
        0 => s.convert(if is_signed { I2i } else { U2u }, 32, arg),
        _ => build!(s, (Iand arg {size - 1})),
    };
    let args: ArrayVec<Value, 3> = op.info().operands.iter().zip(args).map(widened).collect();
    let result = s.alu(op, &args);
    if op.info().result.bits == 0 {
        s.convert(U2u, bits, result)
    } else {
        result
    }
}

fn is_24_bit(s: &Simplifier, value: Value) -> bool {
    s.facts(value).max < 1 << 24
}

/// A phi is not believed, since it may turn out to vary.
fn is_only_varying(s: &Simplifier, value: Value, others: [Value; 2]) -> bool {
    s.varies(value)
        && others
            .iter()
            .all(|&other| !s.varies(other) && s.function()[other].op != Op::Phi)
}

/// Native forms that are better for the hardware, and would only hide something from the optimiser.
pub static CHEAPER: Rules = rules! {
    [s, a, b, c, d, K, L, k, l, size, bits]

    // Uniform operands meet first, on the scalar unit.
    (Imul (Imul a b) c) for 32 if is_only_varying(s, a, [b, c]) => (Imul a (Imul b c));
    (Iand (Iand a b) c) for 1 if is_only_varying(s, a, [b, c]) => (Iand a (Iand b c));
    // The vector unit multiplies 24 bits four times as fast, and can add in the same instruction.
    (Imul a b) for 32 if is_24_bit(s, a) && is_24_bit(s, b) && (s.varies(a) || s.varies(b)) => (Umul24 a b);
    (Iand (Ushr a K) 0xff) for 32 if k % 8 == 0 => (ExtractU8 a {k % 32 / 8});
    (Iand (Ushr a b) K) for 32 if (k + 1).is_power_of_two() && k < u32::MAX.into() => (Ubfe a b {k.count_ones()});
    (Iand (ExtractU8 a K) L) for 32 if (l + 1).is_power_of_two() && l < 0xff => (Ubfe a {8 * k} {l.count_ones()});
    (Ushr (ExtractU8 a K) L) for 32 if l < 8 => (Ubfe a {8 * k + l} {8 - l});
    (Ishr (Ishl a K) L) for 32 if k <= l && 0 < l && l < 32 => (Ibfe a {l - k} {32 - l});
    // A butterfly's two results become a choice of sign, which is free on a source.
    (Bcsel a (Fadd b c) (Fsub c b)) for 16 32 if s.ignores(size, Flags::empty()) => (Fadd c (Bcsel a b (Fneg b)));
    (Bcsel a (Fsub c b) (Fadd b c)) for 16 32 if s.ignores(size, Flags::empty()) => (Fadd c (Bcsel a (Fneg b) b));
    // One instruction converts any byte.
    (U2f (Iand a 0xff)) for 32 if bits == 32 && s.facts(a).max > 0xff => (U2f 32 (ExtractU8 a 0));
    (U2f (Ushr a K)) for 32 if bits == 32 && matches!(k, 8 | 16 | 24) && s.facts(a).max >> k <= 0xff =>
        (U2f 32 (ExtractU8 a {k / 8}));
    (Iand a (Bfm b 0)) => (Ubfe a 0 b);
    (Iadd (Ishl 1 a) ONES) for 32 => (Bfm a 0);
};

pub static EXPANSIONS: Rules = rules! {
    [s, a, b, c, d, K, L, k, l, size, bits]

    (Ineg a) => (Isub 0 a);
    (Iabs a) => (Imax a (Isub 0 a));
    (Isign a) => (Imin (Imax a {!0}) 1);
    (Imin a b) for 64 => (Bcsel (Ilt a b) a b);
    (Imax a b) for 64 => (Bcsel (Ilt a b) b a);
    (Umin a b) for 64 => (Bcsel (Ult a b) a b);
    (Umax a b) for 64 => (Bcsel (Ult a b) b a);
    (UabsIsub a b) => (Isub (Imax a b) (Imin a b));
    (UabsUsub a b) => (Isub (Umax a b) (Umin a b));
    (Ihadd a b) => (Iadd (Iand a b) (Ishr (Ixor a b) 1));
    (Uhadd a b) => (Iadd (Iand a b) (Ushr (Ixor a b) 1));
    (Irhadd a b) => (Isub (Ior a b) (Ishr (Ixor a b) 1));
    (Urhadd a b) => (Isub (Ior a b) (Ushr (Ixor a b) 1));
    (UaddCarry a b) => (B2i size (Ult (Iadd a b) a));
    (UsubBorrow a b) => (B2i size (Ult a b));
    (UaddSat a b) => (Bcsel (Ult (Iadd a b) a) {!0} (Iadd a b));
    (UsubSat a b) => (Bcsel (Ult a b) 0 (Isub a b));
    (IaddSat a b) => (Bcsel (Ixor (Ilt (Iadd a b) a) (Ilt b 0)) {limit_like(s, a)} (Iadd a b));
    (IsubSat a b) => (Bcsel (Ixor (Ilt a (Isub a b)) (Ilt b 0)) {limit_like(s, a)} (Isub a b));

    (Imul a b) for 64 => {multiply(s, a, b)};
    (Umul2x32_64 a b) => (Pack64_2x32Split (Imul a b) (UmulHigh a b));
    (Imul2x32_64 a b) => (Pack64_2x32Split (Imul a b) (ImulHigh a b));
    (UmulHigh a b) for 64 => {multiply_high(s, a, b)};
    (ImulHigh a b) for 64 => (Isub (UmulHigh a b) (Iadd (Iand (Ishr a 63) b) (Iand (Ishr b 63) a)));
    (UmulHigh a b) => (U2u size (Ushr (Imul (U2u 32 a) (U2u 32 b)) size));
    (ImulHigh a b) => (U2u size (Ushr (Imul (I2i 32 a) (I2i 32 b)) size));
    (Udiv a b) for 32 64 => {division::unsigned(s, a, b, false)};
    (Umod a b) for 32 64 => {division::unsigned(s, a, b, true)};
    (Idiv a b) for 32 64 => {division::signed(s, a, b, false)};
    (Irem a b) for 32 64 => {division::signed(s, a, b, true)};
    (Imod a b) for 32 64 => {division::modulo(s, a, b)};

    (Urol a b) => (Uror a (Isub 0 b));
    (Uror a b) for 32 => (Shfr a a b);
    (Uror a b) => (Ior (Ushr a b) (Ishl a (Isub 0 b)));
    (UbitfieldExtract a b c) => (Bcsel (Ult c 32) (Ubfe a b c) a);
    (IbitfieldExtract a b c) => (Bcsel (Ult c 32) (Ibfe a b c) a);
    (BitfieldInsert a b c d) => (Bcsel (Ult d 32) (BitfieldSelect (Bfm d c) (Ishl b c) a) b);
    (BitfieldSelect a b c) => (Ixor (Iand a (Ixor b c)) c);
    (BitfieldReverse a) for 64 => (Pack64_2x32Split (BitfieldReverse {high(s, a)}) (BitfieldReverse {low(s, a)}));
    (BitfieldReverse a) => (U2u size (Ushr (BitfieldReverse (U2u 32 a)) {32 - size}));
    (Bitz a b) => (Ieq (Iand (Ushr a b) 1) 0);
    (Bitnz a b) => (Ine (Iand (Ushr a b) 1) 0);
    (ExtractU8 a K) => (Iand (Ushr a {8 * k}) 0xff);
    (ExtractU16 a K) => (Iand (Ushr a {16 * k}) 0xffff);
    (ExtractI8 a K) => (Ishr (Ishl a {u64::from(size) - 8 * (k + 1)}) {size - 8});
    (ExtractI16 a K) => (Ishr (Ishl a {u64::from(size) - 16 * (k + 1)}) {size - 16});
    (InsertU8 a K) if 8 * (k + 1) == size.into() => (Ishl a {8 * k});
    (InsertU16 a K) if 16 * (k + 1) == size.into() => (Ishl a {16 * k});
    (InsertU8 a K) => (Ishl (Iand a 0xff) {8 * k});
    (InsertU16 a K) => (Ishl (Iand a 0xffff) {16 * k});

    // Where there is no such bit, -1 survives each `ior`.
    (UfindMsb a) for 32 => (Imax (Ixor (UfindMsbRev a) 31) {!0});
    (IfindMsb a) for 32 => (Imax (Ixor (IfindMsbRev a) 31) {!0});
    (UfindMsb a) for 64 => (Imax (Ior (UfindMsb {high(s, a)}) 32) (UfindMsb {low(s, a)}));
    (IfindMsb a) for 64 => (UfindMsb (Ixor a (Ishr a 63)));
    (UfindMsbRev a) => (Imax (Ixor (UfindMsb a) {size - 1}) {!0});
    (IfindMsbRev a) => (Imax (Ixor (IfindMsb a) {size - 1}) {!0});
    (Uclz a) => (Umin (UfindMsbRev a) 32);

    (U2u a) if size == bits => a;
    (I2i a) if size == bits => a;
    (U2u a) for 64 => (U2u bits {low(s, a)});
    (I2i a) for 64 => (U2u bits {low(s, a)});
    (U2u a) => (Pack64_2x32Split (U2u 32 a) 0);
    (I2i a) => (Pack64_2x32Split (I2i 32 a) (Ishr (I2i 32 a) 31));
    (B2i a) => (Pack64_2x32Split (B2i 32 a) 0);
    (I2b1 a) => (Ine a 0);
    (Pack32_4x8Split a b c d) =>
        (Ior (Ishl (Ior (Ishl (U2u 32 d) 8) (U2u 32 c)) 16) (Ior (Ishl (U2u 32 b) 8) (U2u 32 a)));
};

pub fn low(s: &mut Simplifier, value: Value) -> Value {
    build!(s, (Unpack64_2x32SplitX value))
}

pub fn high(s: &mut Simplifier, value: Value) -> Value {
    build!(s, (Unpack64_2x32SplitY value))
}

/// The least or the greatest signed number, with the sign of `value`.
fn limit_like(s: &mut Simplifier, value: Value) -> Value {
    let ty = s.ty(value);
    build!(s, (Ixor (Ishr value {ty.bits - 1}) {ty.mask() >> 1}))
}

fn multiply(s: &mut Simplifier, a: Value, b: Value) -> Value {
    let [a0, a1, b0, b1] = [low(s, a), high(s, a), low(s, b), high(s, b)];
    build!(s, (Pack64_2x32Split (Imul a0 b0) (Iadd (UmulHigh a0 b0) (Iadd (Imul a0 b1) (Imul a1 b0)))))
}

/// Each partial product has room for two more words before it overflows.
fn multiply_high(s: &mut Simplifier, a: Value, b: Value) -> Value {
    let [a0, a1, b0, b1] = [low(s, a), high(s, a), low(s, b), high(s, b)];
    let first = build!(s, (Iadd (Umul2x32_64 a1 b0) (U2u 64 (UmulHigh a0 b0))));
    let second = build!(s, (Iadd (Umul2x32_64 a0 b1) (U2u 64 {low(s, first)})));
    build!(s, (Iadd (Iadd (Umul2x32_64 a1 b1) (U2u 64 {high(s, first)})) (U2u 64 {high(s, second)})))
}

#[derive(Clone, Copy)]
pub struct Dot {
    /// The ops that take one factor from each operand.
    extracts: [Op; 2],
    saturates: bool,
}

impl Dot {
    pub fn of(op: Op) -> Option<Self> {
        use Op::*;
        let extracts = match op {
            Sdot4x8Iadd | Sdot4x8IaddSat => [ExtractI8; 2],
            Udot4x8Uadd | Udot4x8UaddSat => [ExtractU8; 2],
            Sudot4x8Iadd | Sudot4x8IaddSat => [ExtractI8, ExtractU8],
            Sdot2x16Iadd | Sdot2x16IaddSat => [ExtractI16; 2],
            Udot2x16Uadd | Udot2x16UaddSat => [ExtractU16; 2],
            _ => return None,
        };
        let saturates = matches!(
            op,
            Sdot4x8IaddSat | Udot4x8UaddSat | Sudot4x8IaddSat | Sdot2x16IaddSat | Udot2x16UaddSat
        );
        Some(Self {
            extracts,
            saturates,
        })
    }

    pub fn exists_on(self, target: Target) -> bool {
        match self.extracts {
            [Op::ExtractI8, Op::ExtractI8] if Machine::v_dot4_i32_i8.exists_on(target) => true,
            [Op::ExtractI8, _] => Machine::v_dot4_i32_iu8.exists_on(target),
            [Op::ExtractU8, _] => Machine::v_dot4_u32_u8.exists_on(target),
            [Op::ExtractI16, _] => Machine::v_dot2_i32_i16.exists_on(target),
            _ => Machine::v_dot2_u32_u16.exists_on(target),
        }
    }

    fn expand(self, s: &mut Simplifier, args: &[Value]) -> Value {
        let is_signed = matches!(self.extracts[0], Op::ExtractI8 | Op::ExtractI16);
        let count = if matches!(self.extracts[0], Op::ExtractI8 | Op::ExtractU8) {
            4
        } else {
            2
        };
        let product = |s: &mut Simplifier, index: u64| {
            let index = s.constant(32, index);
            let factors = [0, 1].map(|side| s.alu(self.extracts[side], &[args[side], index]));
            s.alu(if is_signed { Op::Imul24 } else { Op::Umul24 }, &factors)
        };
        let sum = |s: &mut Simplifier, start: Value, from: u64| {
            (from..count).fold(
                start,
                |sum, index| build!(s, (Iadd {product(s, index)} sum)),
            )
        };
        let accumulator = args[2];
        if !self.saturates {
            return sum(s, accumulator, 0);
        }
        let first = product(s, 0);
        if !is_signed {
            let second = product(s, 1);
            return build!(s, (UaddSat (UaddSat {sum(s, second, 2)} first) accumulator));
        }
        let total = sum(s, first, 1);
        if count == 4 {
            return build!(s, (IaddSat total accumulator));
        }
        // The sum can be 2^31, but its negative always fits.
        build!(s, (IsubSat accumulator (Isub 0 total)))
    }
}

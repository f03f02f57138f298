//! The algebraic rules. Each makes its instruction cheaper, or moves a constant outward, where it
//! can meet another constant or become an address's offset. A constant stands second in a
//! commutative op.

use super::{Rules, Simplifier};
use crate::*;

const ZERO: Flags = Flags::PRESERVE_SIGNED_ZERO;
const NAN: Flags = Flags::PRESERVE_NAN;
const INFINITY: Flags = Flags::PRESERVE_INFINITY;
/// For a rule that can change only a rounding, or whether a denormal is flushed.
const ROUNDING: Flags = Flags::empty();

/// The rewrites that the simplifier tries on every scalar ALU op.
pub static RULES: Rules = crate::rules! {
    [s, a, b, c, d, K, L, k, l, size, bits]

    // Sums and products.
    (Iadd a 0) => a;
    (Iadd (Iadd a K) L) => (Iadd a {k.wrapping_add(l)});
    (Iadd (Isub K a) L) => (Isub {k.wrapping_add(l)} a);
    (Iadd (Isub a b) b) => a;
    (Iadd (Isub 0 a) b) => (Isub b a);
    (Iadd (Iadd a K) b) for 32 64 => (Iadd (Iadd a b) K);
    (Iadd (Imul a K) (Imul a L)) => (Imul a {k.wrapping_add(l)});
    (Isub a K) => (Iadd a {k.wrapping_neg()});
    (Isub a a) => 0;
    (Isub (Iadd a b) a) => b;
    (Isub a (Iadd a b)) => (Isub 0 b);
    (Isub a (Isub a b)) => b;
    (Isub a (Isub 0 b)) => (Iadd a b);
    (Isub K (Iadd a L)) => (Isub {k.wrapping_sub(l)} a);
    (Isub (Iadd a K) b) for 32 64 => (Iadd (Isub a b) K);
    (Isub a (Iand a K)) => (Iand a {!k});
    (Ineg a) => (Isub 0 a);
    (Iabs a) if is_natural(s, a) => a;
    (Imul a 0) => 0;
    (Imul a 1) => a;
    (Imul a ONES) => (Isub 0 a);
    (Imul a K) if k.is_power_of_two() => (Ishl a {k.ilog2()});
    (Imul (Imul a K) L) => (Imul a {k.wrapping_mul(l)});
    (Imul (Ishl a K) L) => (Imul a {l << count(k, size)});
    (Imul (Iadd a K) L) for 32 64 => (Iadd (Imul a L) {k.wrapping_mul(l)});
    (Imul (B2i a) b) => (Bcsel a b 0);
    (UmulHigh a K) if k.is_power_of_two() && k > 1 => (Ushr a {u32::from(size) - k.ilog2()});

    // Quotients.
    (Udiv a K) if k.is_power_of_two() => (Ushr a {k.ilog2()});
    (Umod a K) if k.is_power_of_two() => (Iand a {k - 1});
    (Umod a K) if max(s, a) < k => a;
    (Idiv a 1) => a;
    (Idiv a b) if is_natural(s, a) && is_natural(s, b) => (Udiv a b);
    (Irem a b) if is_natural(s, a) && is_natural(s, b) => (Umod a b);
    (Imod a K) if k.is_power_of_two() && is_natural(s, K) => (Iand a {k - 1});
    (Imod a b) if is_natural(s, a) && is_natural(s, b) => (Umod a b);

    // Shifts.
    (Ishl a K) if count(k, size) == 0 => a;
    (Ushr a K) if count(k, size) == 0 => a;
    (Ishr a K) if count(k, size) == 0 => a;
    (Ishr a b) if is_natural(s, a) => (Ushr a b);
    (Ishl a (Iand b K)) if count(!k, size) == 0 => (Ishl a b);
    (Ushr a (Iand b K)) if count(!k, size) == 0 => (Ushr a b);
    (Ishr a (Iand b K)) if count(!k, size) == 0 => (Ishr a b);
    (Ishl (Ishl a K) L) if count(k, size) + count(l, size) < size => (Ishl a {k + l});
    (Ushr (Ushr a K) L) if count(k, size) + count(l, size) < size => (Ushr a {k + l});
    (Ishr (Ishr a K) L) => (Ishr a {(count(k, size) + count(l, size)).min(size - 1)});
    (Ishl (Iand a K) L) if (!k & mask(size)) << count(l, size) & mask(size) == 0 => (Ishl a L);
    // Fields at several distances from one variable place then share a shift.
    (Ushr a (Iadd b K)) for 32 if max(s, b) + k < 32 => (Ushr (Ushr a b) K);
    (Ishl (Imul a K) L) => (Imul a {k << count(l, size)});
    (Ishl (Iadd a K) L) for 32 64 => (Iadd (Ishl a L) {k << count(l, size)});
    // A carry out of the sum would be shifted out again.
    (Ishl (Ushr (Iadd a b) K) L) for 32 if k <= l && l < 32 && constant_multiple(s, b, k) =>
        (Iadd (Ishl (Ushr a K) L) (Ishl b {l - k}));
    (Ishl (Ushr a K) L) if l < size.into() && k <= l && is_multiple(s, a, k) => (Ishl a {l - k});
    (Ishl (Ushr a K) K) => (Iand a {u64::MAX << count(k, size)});
    (Ushr (Ishl a K) L) if k.max(l) < size.into() && max(s, a) <= mask(size) >> k =>
        (Ushr (Ishl a {k.saturating_sub(l)}) {l.saturating_sub(k)});
    (Ushr (Ishl a K) K) => (Iand a {mask(size) >> count(k, size)});
    (Ushr (Iand a K) L) if l < size.into() && (k >> l).wrapping_add(1).is_power_of_two() => (Iand (Ushr a L) {k >> l});
    (Ushr (Iadd a K) L) if l < size.into() && max(s, a) <= mask(size) - k && adds_without_carry(s, a, k, l) =>
        (Iadd (Ushr a L) {k >> l});
    (Ushr a K) for 64 if k % 64 >= 32 => (Pack64_2x32Split (Ushr (Unpack64_2x32SplitY a) K) 0);
    (Ishl a K) for 64 if k % 64 >= 32 => (Pack64_2x32Split 0 (Ishl (Unpack64_2x32SplitX a) K));

    // Bits and booleans.
    (Iand a 0) => 0;
    (Iand a K) if ones(s, a) & !k == 0 => a;
    (Iand a a) => a;
    (Iand a (Inot a)) => 0;
    (Iand (Iand a K) L) => (Iand a {k & l});
    (Iand (Iand a b) a) => (Iand a b);
    (Iand (Ior a b) a) => a;
    (Iand (Ior a b) K) if ones(s, b) & k == 0 => (Iand a K);
    (Iand (Iadd a b) K) if is_multiple(s, b, significant(k)) => (Iand a K);
    (Iand (Ishl (Ushr a K) L) b) for 32 if k.max(l) < 32 && s.as_constant(b).is_some() =>
        (Iand (Ishl (Ushr a {k.saturating_sub(l)}) {l.saturating_sub(k)}) (Iand b {mask(32) >> k << l}));
    (Iand (Inot a) (Inot b)) => (Inot (Ior a b));
    (Iand (Pack64_2x32Split a b) K) => (Pack64_2x32Split (Iand a k) (Iand b {k >> 32}));
    (Ior a 0) => a;
    (Ior a K) if ones(s, a) & !k == 0 => K;
    (Ior a a) => a;
    (Ior a (Inot a)) => {!0};
    (Ior (Ior a K) L) => (Ior a {k | l});
    (Ior a K) for 32 if ones(s, a) & k == 0 && k < 1 << 16 => (Iadd a K);
    (Ior (Ior a b) a) => (Ior a b);
    (Ior (Iand a b) a) => a;
    (Ior (Iand a K) (Iand a L)) => (Iand a {k | l});
    (Ior (Inot a) (Inot b)) => (Inot (Iand a b));
    (Ior (Pack64_2x32Split a 0) (Pack64_2x32Split 0 b)) => (Pack64_2x32Split a b);
    (Ior (Ushr a K) (Ishl a L)) for 32 if k < 32 && k + l == 32 => (Shfr a a K);
    (Ixor a 0) => a;
    (Ixor a ONES) => (Inot a);
    (Ixor a a) => 0;
    (Ixor (Ixor a K) L) => (Ixor a {k ^ l});
    (Ixor (Ixor a b) a) => b;
    (Inot (Inot a)) => a;
    (UbitfieldExtract a K L) if l < 32 && k + l <= 32 => (Iand (Ushr a K) {(1u64 << l) - 1});
    (IbitfieldExtract a b K) if k < 32 => (Ibfe a b K);
    (ExtractU8 (Ushr a K) 0) for 32 if k % 8 == 0 => (ExtractU8 a {k % 32 / 8});
    (ExtractI8 (Ushr a K) 0) for 32 if k % 8 == 0 => (ExtractI8 a {k % 32 / 8});
    (ExtractI8 (ExtractU8 a K) 0) => (ExtractI8 a K);
    (ExtractI8 (Iand a K) 0) if k & 0xff == 0xff => (ExtractI8 a 0);
    (ExtractU8 a 0) if max(s, a) <= 0xff => a;
    (ExtractI8 a 0) if max(s, a) <= 0x7f => a;
    (ExtractU16 a 0) if max(s, a) <= 0xffff => a;
    (Iand (ExtractU8 a 0) K) => (Iand a {k & 0xff});

    // Least and greatest.
    (Umin a a) => a;
    (Umax a a) => a;
    (Imin a a) => a;
    (Imax a a) => a;
    (Umin a K) if max(s, a) <= k => a;
    (Umax a 0) => a;
    (Imin a K) if is_natural(s, K) && max(s, a) <= k => a;
    (Imax a 0) if is_natural(s, a) => a;
    (Umin (Umin a K) L) => (Umin a {k.min(l)});
    (Umax (Umax a K) L) => (Umax a {k.max(l)});

    // Comparisons.
    (Ieq a a) => true;
    (Ine a a) => false;
    (Ult a a) => false;
    (Uge a a) => true;
    (Ilt a a) => false;
    (Ige a a) => true;
    (Ieq a b) for 1 => (Inot (Ixor a b));
    (Ine a b) for 1 => (Ixor a b);
    (I2b1 a) => (Ine a 0);
    (Ieq a K) if k & !ones(s, a) != 0 || k > max(s, a) => false;
    (Ine a K) if k & !ones(s, a) != 0 || k > max(s, a) => true;
    (Ult a K) if max(s, a) < k => true;
    (Uge a K) if max(s, a) < k => false;
    (Ult K a) if max(s, a) <= k => false;
    (Uge K a) if max(s, a) <= k => true;
    (Ult a 0) => false;
    (Uge a 0) => true;
    (Ult a 1) => (Ieq a 0);
    (Uge a 1) => (Ine a 0);
    (Ult 0 a) => (Ine a 0);
    (Uge 0 a) => (Ieq a 0);
    (Ilt a b) if is_natural(s, a) && is_natural(s, b) => (Ult a b);
    (Ige a b) if is_natural(s, a) && is_natural(s, b) => (Uge a b);
    (Ult (Iadd a K) L) if max(s, a) <= mask(size) - k => (Ult a {l.saturating_sub(k)});
    (Uge (Iadd a K) L) if max(s, a) <= mask(size) - k => (Uge a {l.saturating_sub(k)});
    (Ieq (Iadd a K) L) => (Ieq a {l.wrapping_sub(k)});
    (Ine (Iadd a K) L) => (Ine a {l.wrapping_sub(k)});
    (Ieq (Isub a b) 0) => (Ieq a b);
    (Ine (Isub a b) 0) => (Ine a b);
    (Ieq (Iand (Ushr a K) L) 0) if k < size.into() => (Ieq (Iand a {l << k}) 0);
    (Ine (Iand (Ushr a K) L) 0) if k < size.into() => (Ine (Iand a {l << k}) 0);
    (Ine (Iand (Ishl a K) L) 0) if k < size.into() => (Ine (Iand a {l >> k}) 0);
    (Ine (B2i a) 0) => a;
    (Ieq (B2i a) 0) => (Inot a);
    (Ieq (B2i a) 1) => a;
    (Ieq (Bcsel a K L) b) if s.as_constant(b).is_some() => (Bcsel a (Ieq K b) (Ieq L b));
    (Ine (Bcsel a K L) b) if s.as_constant(b).is_some() => (Bcsel a (Ine K b) (Ine L b));
    (Iand (Ieq a 0) (Ieq b 0)) if s.ty(a) == s.ty(b) => (Ieq (Ior a b) 0);
    (Ior (Ine a 0) (Ine b 0)) if s.ty(a) == s.ty(b) => (Ine (Ior a b) 0);
    // The tests of whether coordinates lie inside an image.
    (Ior (Ilt a 0) (Ilt b 0)) if are_words(s, a, b) => (Ilt (Ior a b) 0);
    (Iand (Ige a 0) (Ige b 0)) if are_words(s, a, b) => (Ige (Ior a b) 0);
    (Ior (Ige a c) (Ige b c)) if are_words(s, a, b) => (Ige (Imax a b) c);
    (Iand (Ilt a c) (Ilt b c)) if are_words(s, a, b) => (Ilt (Imax a b) c);
    (Inot (Ieq a b)) => (Ine a b);
    (Inot (Ine a b)) => (Ieq a b);
    (Inot (Ult a b)) => (Uge a b);
    (Inot (Uge a b)) => (Ult a b);
    (Inot (Ilt a b)) => (Ige a b);
    (Inot (Ige a b)) => (Ilt a b);
    (Inot (Bitz a b)) => (Bitnz a b);
    (Inot (Bitnz a b)) => (Bitz a b);
    (Inot (Feq a b)) => (Fneu a b);
    (Inot (Fneu a b)) => (Feq a b);
    (Inot (Fneo a b)) => (Fequ a b);
    (Inot (Fequ a b)) => (Fneo a b);
    (Inot (Flt a b)) => (Fgeu a b);
    (Inot (Fgeu a b)) => (Flt a b);
    (Inot (Fge a b)) => (Fltu a b);
    (Inot (Fltu a b)) => (Fge a b);
    (Inot (Ford a b)) => (Funord a b);
    (Inot (Funord a b)) => (Ford a b);

    // Selects.
    (Bcsel K a b) => {if k != 0 { a } else { b }};
    (Bcsel a b b) => b;
    (Bcsel a b c) if s.function()[b].op == Op::Undef => c;
    (Bcsel a b c) if s.function()[c].op == Op::Undef => b;
    (Bcsel (Inot a) b c) => (Bcsel a c b);
    (Bcsel a (Bcsel a b c) d) => (Bcsel a b d);
    (Bcsel a b (Bcsel a c d)) => (Bcsel a b d);
    (Bcsel a b 0) for 1 => (Iand a b);
    (Bcsel a b a) for 1 => (Iand a b);
    (Bcsel a 1 b) for 1 => (Ior a b);
    (Bcsel a a b) for 1 => (Ior a b);
    (Bcsel a 0 b) for 1 => (Iand (Inot a) b);
    (Bcsel a b 1) for 1 => (Ior (Inot a) b);
    (Bcsel a (Inot a) b) for 1 => (Iand (Inot a) b);
    (Bcsel a b (Inot a)) for 1 => (Ior (Inot a) b);
    (Bcsel a 1 0) for 8 16 32 => (B2i size a);
    (Bcsel a (Iadd b 1) b) for 32 => (Iadd b (B2i 32 a));
    (Bcsel (Uge a b) (Isub a b) a) for 32 => (Umin a (Isub a b));
    (Bcsel (Ult a b) a b) for 16 32 => (Umin a b);
    (Bcsel (Ult a b) b a) for 16 32 => (Umax a b);
    (Bcsel (Ilt a b) a b) for 16 32 => (Imin a b);
    (Bcsel (Ilt a b) b a) for 16 32 => (Imax a b);
    (Bcsel (Flt a b) a b) if s.ignores(size, NAN | ZERO) => (Fmin a b);
    (Bcsel (Flt a b) b a) if s.ignores(size, NAN | ZERO) => (Fmax a b);

    // Changes of size.
    (U2u a) if size == bits => a;
    (I2i a) if bits <= size || is_natural(s, a) => (U2u bits a);
    (U2u (U2u a)) if bits <= size || max(s, a) <= mask(size) => (U2u bits a);
    (U2u (U2u a)) if s.ty(a).bits == bits => (Iand a {mask(size)});
    (U2u (U2u a)) for 8 if bits == 32 => (Iand (U2u 32 a) 0xff);
    (U2u (I2i a)) if bits <= size => (I2i bits a);
    (I2i (I2i a)) if s.ty(a).bits <= size => (I2i bits a);
    (I2i (U2u a)) for 8 if s.ty(a).bits == 32 && bits == 32 => (ExtractI8 a 0);
    (I2i (U2u a)) for 16 if s.ty(a).bits == 32 && bits == 32 => (ExtractI16 a 0);
    (U2u (B2i a)) if bits < 64 => (B2i bits a);
    (U2u a) for 64 => (U2u bits (Unpack64_2x32SplitX a));
    (U2u a) if bits == 64 => (Pack64_2x32Split (U2u 32 a) 0);
    (U2u (Iand a K)) if bits < size && k & mask(bits) == mask(bits) => (U2u bits a);
    (U2u (Iand a K)) if bits == 32 => (Iand (U2u 32 a) k);
    (U2u (Ushr a K)) if bits == 32 => (Ushr (U2u 32 a) {count(k, size)});
    (U2u (Unpack32_2x16SplitX a)) if bits == 32 => (Iand a 0xffff);
    (U2u (Unpack32_2x16SplitY a)) if bits == 32 => (Ushr a 16);
    (I2i (Unpack32_2x16SplitX a)) if bits == 32 => (ExtractI16 a 0);
    (I2i (Unpack32_2x16SplitY a)) if bits == 32 => (ExtractI16 a 1);
    (U2u (Unpack32_2x16SplitX a)) if bits == 8 => (U2u 8 a);
    (U2u (Unpack32_2x16SplitY a)) if bits == 8 => (U2u 8 (Ushr a 16));
    (Unpack64_2x32SplitX (Pack64_2x32Split a b)) => a;
    (Unpack64_2x32SplitY (Pack64_2x32Split a b)) => b;
    (Unpack64_2x32SplitX (I2i a)) => (I2i 32 a);
    (Unpack32_2x16SplitX (Pack32_2x16Split a b)) => a;
    (Unpack32_2x16SplitY (Pack32_2x16Split a b)) => b;
    (Unpack32_2x16SplitX (U2u a)) => (U2u 16 a);
    (Pack64_2x32Split (Unpack64_2x32SplitX a) (Unpack64_2x32SplitY a)) => a;
    (Pack32_2x16Split (Unpack32_2x16SplitX a) (Unpack32_2x16SplitY a)) => a;

    // Floats.
    (Fneg (Fneg a)) => a;
    (Fabs (Fneg a)) => (Fabs a);
    (Fabs (Fabs a)) => (Fabs a);
    (Fadd a {-0.0}) if s.ignores(size, ROUNDING) => a;
    (Fadd a 0.0) if s.ignores(size, ZERO) => a;
    (Fadd (Fadd a K) L) if s.ignores(size, ZERO | INFINITY | NAN) && are_moderate(s, &[K, L]) => (Fadd a (Fadd K L));
    (Fsub a K) => (Fadd a (Fneg K));
    (Fsub 0.0 a) if s.ignores(size, ZERO) => (Fneg a);
    (Fsub a (Fneg b)) => (Fadd a b);
    (Fmul a 1.0) if s.ignores(size, ROUNDING) => a;
    (Fmul a {-1.0}) if s.ignores(size, ROUNDING) => (Fneg a);
    (Fmul a 0.0) if s.ignores(size, ZERO | INFINITY | NAN) => 0.0;
    (Fmul a (Bcsel b {-1.0} 1.0)) if s.ignores(size, ROUNDING) => (Bcsel b (Fneg a) a);
    (Fmul a (Bcsel b 1.0 {-1.0})) if s.ignores(size, ROUNDING) => (Bcsel b a (Fneg a));
    (Fmul (Fneg a) (Fneg b)) => (Fmul a b);
    (Fmul (Fneg a) K) => (Fmul a (Fneg K));
    (Fmul (Fmul a K) L) if s.ignores(size, INFINITY | NAN) && are_moderate(s, &[K, L]) => (Fmul a (Fmul K L));
    (Fmulz a K) if s.ignores(size, ZERO) && are_moderate(s, &[K]) => (Fmul a K);
    (Ffma a 1.0 b) => (Fadd a b);
    (Ffma a {-1.0} b) => (Fsub b a);
    (Ffma a 0.0 b) if s.ignores(size, ZERO | INFINITY | NAN) => b;
    (Ffma a b 0.0) if s.ignores(size, ZERO) => (Fmul a b);
    (Fmin a a) if s.ignores(size, ROUNDING) => a;
    (Fmax a a) if s.ignores(size, ROUNDING) => a;
    (Fmin (Fmax a 0.0) 1.0) => (Fsat a);
    (Fmax (Fmin a 1.0) 0.0) if s.ignores(size, NAN) => (Fsat a);
    (Fsat (Fsat a)) => (Fsat a);
    (Fsub a (Ffloor a)) if s.ignores(size, ROUNDING) => (Ffract a);
    (Frcp (Fsqrt a)) for 16 32 if s.ignores(size, ROUNDING) => (Frsq a);
    (Fpow a 1.0) if s.ignores(size, ROUNDING) => a;
    (Fpow a 2.0) if s.ignores(size, ROUNDING) => (Fmul a a);
    (F2f a) if size == bits => a;
    (F2f (F2f a)) if s.ty(a).bits == bits && bits < size && s.ignores(bits, ROUNDING) => a;
    (F2i (Ftrunc a)) => (F2i bits a);
    (F2u (Ftrunc a)) => (F2u bits a);
    (I2f a) if is_natural(s, a) => (U2f bits a);
    (U2f (B2i a)) => (B2f bits a);
    (Fneu (B2f a) 0.0) => a;
};

fn max(s: &Simplifier, value: Value) -> u64 {
    s.facts(value).max
}

fn ones(s: &Simplifier, value: Value) -> u64 {
    s.facts(value).ones
}

/// Whether both have 32 bits, and both or neither differ between lanes. One instruction then joins
/// them.
fn are_words(s: &Simplifier, a: Value, b: Value) -> bool {
    s.ty(a) == Type::B32 && s.ty(b) == Type::B32 && s.varies(a) == s.varies(b)
}

fn mask(bits: u8) -> u64 {
    Type::scalar(bits).mask()
}

/// What a shift makes of its count.
fn count(count: u64, size: u8) -> u8 {
    count as u8 & (size - 1)
}

fn significant(number: u64) -> u64 {
    (64 - number.leading_zeros()).into()
}

/// Not negative.
fn is_natural(s: &Simplifier, value: Value) -> bool {
    max(s, value) <= s.ty(value).mask() >> 1
}

fn is_multiple(s: &Simplifier, value: Value, log2: u64) -> bool {
    u64::from(s.facts(value).trailing_zeros()) >= log2
}

fn constant_multiple(s: &Simplifier, value: Value, log2: u64) -> bool {
    s.as_constant(value).is_some() && is_multiple(s, value, log2)
}

/// Whether adding a constant carries nothing out of the low bits.
fn adds_without_carry(s: &Simplifier, value: Value, constant: u64, low_bits: u64) -> bool {
    let low = mask(low_bits as u8);
    (ones(s, value) & low).min(max(s, value)) + (constant & low) <= low
}

/// Whether float constants can be combined without leaving the range of their size, or being zero.
fn are_moderate(s: &Simplifier, constants: &[Value]) -> bool {
    let bits = s.ty(constants[0]).bits;
    let limit = if bits == 16 { 64.0 } else { 1e9 };
    constants
        .iter()
        .filter_map(|&constant| s.as_constant(constant))
        .all(|raw| {
            let magnitude = super::fold::float_value(bits, raw).abs();
            (1.0 / limit..limit).contains(&magnitude)
        })
}

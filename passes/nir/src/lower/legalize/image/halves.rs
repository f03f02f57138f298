//! Addresses and stored texels of 16 bits, where the shader has only widened such values.
//!
//! The hardware then widens them itself, and two share a register. Nothing is rounded here: a
//! group of operands is narrowed only if each is such a value or a constant that fits.

use super::ImageOp;
use super::address::{Address, Scalars, scalars};
use shc_abi::ImageFields;
use shc_isa::Target;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// The 16-bit value that gives `word` when widened as this kind.
fn half_of(s: &mut Simplifier, kind: TexelKind, word: Value) -> Option<Value> {
    let (narrow, widen) = match kind {
        TexelKind::Float => (Op::F2f, Op::F2f),
        TexelKind::Int => (Op::U2u, Op::I2i),
        TexelKind::Uint => (Op::U2u, Op::U2u),
    };
    if s.function()[word].op == Op::Undef {
        return Some(s.undef(16));
    }
    if s.as_constant(word).is_some() {
        let half = s.convert(narrow, 16, word);
        return (s.convert(widen, 32, half) == word).then_some(half);
    }
    if let Some([half]) = s.operands(widen, word) {
        // A conversion that flushes denormals does more than widen.
        let is_exact = kind != TexelKind::Float || s.info().keeps_denormals(16);
        return (is_exact && s.ty(half).bits == 16).then_some(half);
    }
    // The simplifier has its own forms for the widened half of a dword.
    let op = s.function()[word].op;
    let [dword, constant] = s.operands(op, word)?;
    let unpack = match (kind, op, s.as_constant(constant)?) {
        (TexelKind::Uint, Op::Iand, 0xffff)
        | (TexelKind::Uint, Op::ExtractU16, 0)
        | (TexelKind::Int, Op::ExtractI16, 0) => Op::Unpack32_2x16SplitX,
        (TexelKind::Uint, Op::Ushr, 16)
        | (TexelKind::Uint, Op::ExtractU16, 1)
        | (TexelKind::Int, Op::Ishr, 16)
        | (TexelKind::Int, Op::ExtractI16, 1) => Op::Unpack32_2x16SplitY,
        _ => return None,
    };
    Some(s.alu(unpack, &[dword]))
}

/// All of the words as halves, each by the first of the kinds that fits it.
fn halves_of(s: &mut Simplifier, kinds: &[TexelKind], words: &[Value]) -> Option<Scalars> {
    let half = |&word: &Value| kinds.iter().find_map(|&kind| half_of(s, kind, word));
    words.iter().map(half).collect()
}

/// Constants alone gain nothing.
fn may_gain(s: &Simplifier, words: &[Value]) -> bool {
    !s.verbatim && !words.iter().all(|&word| s.function().is_floating(word))
}

pub fn narrow_address(s: &mut Simplifier, target: Target, op: Op, address: &mut Address) {
    // The hardware takes integer coordinates as unsigned. A negative half so lies past 32767, and
    // is outside the image as it was before, unless the chip has images that reach so far.
    let has_long_sides = ImageFields::of(target.generation()).width.bits >= 16;
    let kinds: &[TexelKind] = match op.samples() {
        true => &[TexelKind::Float],
        false if has_long_sides => &[TexelKind::Uint],
        false => &[TexelKind::Uint, TexelKind::Int],
    };
    let mut place = None;
    if may_gain(s, &address.coord)
        && let Some(coord) = halves_of(s, kinds, &address.coord)
    {
        place = halves_of(s, kinds, &address.levels).map(|levels| (coord, levels));
    }
    let [ddx, ddy] = &address.gradients;
    let mut gradients = None;
    if (place.is_some() || may_gain(s, ddx) || may_gain(s, ddy))
        && let Some(ddx) = halves_of(s, kinds, ddx)
    {
        gradients = halves_of(s, kinds, ddy).map(|ddy| [ddx, ddy]);
    }
    if target.info().a16_has_gradients && place.is_some() != gradients.is_some() {
        return;
    }
    if let Some((coord, levels)) = place {
        address.coord = coord;
        address.levels = levels;
    }
    if let Some(gradients) = gradients {
        address.gradients = gradients;
    }
}

pub fn narrow_data(s: &mut Simplifier, new: &mut ImageOp) {
    if let (Op::BindlessImageStore, Some(data)) = (new.op, new.operands.data)
        && s.ty(data).bits == 32
        && let words = scalars(s, data)
        && may_gain(s, &words)
        && let Some(halves) = halves_of(s, &[new.image.kind], &words)
    {
        new.operands.data = Some(s.vector(&halves));
    }
}

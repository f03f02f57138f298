//! Turns a product of matrices into one that the target has, on vectors of dwords.
//!
//! RADV writes gfx1100's layout for every target, so that one is converted to the others.

use super::pieces::Pieces;
use super::subgroup::lane;
use shc_abi::EntryExec;
use shc_isa::{Config, Op as Hw, Target};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// How the target's matrix instructions want their operands, if it has any.
pub fn matrix_layout(target: Target) -> Option<MatrixLayout> {
    match (
        Hw::v_wmma_f32_16x16x16_f16.exists_on(target),
        target.info().repeats_matrix_factors,
    ) {
        (true, true) => Some(MatrixLayout::Repeated),
        (true, false) => Some(MatrixLayout::Crossed),
        (false, _) => Hw::v_mfma_f32_16x16x16_f16
            .exists_on(target)
            .then_some(MatrixLayout::InOrder),
    }
}

pub fn lower(
    s: &mut Simplifier,
    config: Config,
    args: &[Value],
    product: Product,
) -> Result<Value, Diagnostic> {
    let (ty, Config { target, wave_size }) = (s.ty(args[2]), config);
    let shape = product.shape(s.ty(args[0]), ty).expect("a valid product");
    let refusal = |cause: String| {
        Err(Diagnostic::at(
            s.source as usize,
            format!("`cmat_muladd_amd` {cause}"),
        ))
    };
    let layout = match matrix_layout(target) {
        None => {
            return refusal(format!(
                "needs WMMA or MFMA instructions, which {target} lacks"
            ));
        }
        _ if shape.wave_size != wave_size => {
            return refusal(format!(
                "has the operands of wave{}, not of wave{wave_size}",
                shape.wave_size
            ));
        }
        _ if s.info().stage().exec_at_entry(wave_size) != EntryExec::Full => {
            return refusal(format!(
                "needs whole waves, so a workgroup must be a multiple of {wave_size}"
            ));
        }
        Some(layout) if [layout, MatrixLayout::Repeated].contains(&shape.layout) => layout,
        Some(_) => {
            return refusal(format!(
                "has its matrices in a layout that {target} does not use"
            ));
        }
    };
    let ProductShape {
        factor_bits,
        sum_bits,
        ..
    } = shape;
    let in_order = layout == MatrixLayout::InOrder;
    let product = Product {
        factor_bits,
        sum_bits: if in_order { 32 } else { sum_bits },
        in_order,
        ..product
    };
    let mut factors = [args[0], args[1]].map(|factor| as_dwords(s, factor));
    if layout != shape.layout {
        factors = from_repeated(s, layout, wave_size, factors);
    }
    if shape.sum_stride() == sum_bits {
        let addend = as_dwords(s, args[2]);
        let sum = if in_order {
            mfma(s, factors, addend, product)
        } else {
            emit(s, factors, addend, product)
        };
        return Ok(retyped(s, sum, ty));
    }
    Ok(with_spaced_halves(s, layout, factors, args[2], product))
}

fn emit(s: &mut Simplifier, [a, b]: [Value; 2], addend: Value, product: Product) -> Value {
    s.inst(
        Op::CmatMuladdAmd,
        s.ty(addend),
        &[a, b, addend],
        Attrs::Product(product),
    )
}

fn retyped(s: &mut Simplifier, vector: Value, ty: Type) -> Value {
    if s.ty(vector) == ty {
        return vector;
    }
    let mut pieces = Pieces::default();
    pieces.push(s, vector);
    pieces.take(s, 0, ty)
}

fn as_dwords(s: &mut Simplifier, vector: Value) -> Value {
    retyped(
        s,
        vector,
        Type::vector(32, (s.ty(vector).total_bits() / 32) as u8),
    )
}

/// A product whose addend has an f16 at the bottom of each dword.
fn with_spaced_halves(
    s: &mut Simplifier,
    layout: MatrixLayout,
    factors: [Value; 2],
    addend: Value,
    product: Product,
) -> Value {
    let ty = s.ty(addend);
    let (count, unused) = ((ty.total_bits() / 32) as u8, s.undef(16));
    let half = |s: &mut Simplifier, at: u8| match ty.bits {
        16 => s.channel(addend, 2 * at),
        _ => build!(s, (Unpack32_2x16SplitX {s.channel(addend, at)})),
    };
    let addend = match layout {
        MatrixLayout::Repeated if ty.bits == 32 => return emit(s, factors, addend, product),
        MatrixLayout::Repeated => s.vector_of(
            count,
            |s, at| build!(s, (Pack32_2x16Split {half(s, at)} unused)),
        ),
        MatrixLayout::Crossed => s.vector_of(
            count / 2,
            |s, at| build!(s, (Pack32_2x16Split {half(s, 2 * at)} {half(s, 2 * at + 1)})),
        ),
        MatrixLayout::InOrder => s.vector_of(count, |s, at| build!(s, (F2f 32 {half(s, at)}))),
    };
    let sum = emit(s, factors, addend, product);
    let half = |s: &mut Simplifier, at: u8| match layout {
        MatrixLayout::Repeated => build!(s, (Unpack32_2x16SplitX {s.channel(sum, at)})),
        MatrixLayout::Crossed if at.is_multiple_of(2) => {
            build!(s, (Unpack32_2x16SplitX {s.channel(sum, at / 2)}))
        }
        MatrixLayout::Crossed => build!(s, (Unpack32_2x16SplitY {s.channel(sum, at / 2)})),
        MatrixLayout::InOrder => build!(s, (F2f 16 {s.channel(sum, at)})),
    };
    s.vector_of(ty.components, |s, at| match ty.bits {
        16 if at.is_multiple_of(2) => half(s, at / 2),
        16 => unused,
        _ => build!(s, (Pack32_2x16Split {half(s, at)} unused)),
    })
}

/// Each group keeps its slice of the factors. The rows of A then change lanes so that those of the
/// sum need not.
fn from_repeated(
    s: &mut Simplifier,
    layout: MatrixLayout,
    wave_size: u32,
    factors: [Value; 2],
) -> [Value; 2] {
    let (lane, groups) = (lane(s), wave_size / MATRIX_SIDE);
    let group = build!(s, (Ushr lane 4));
    let [a, b] = factors.map(|factor| {
        let dwords = s.ty(factor).components / groups as u8;
        s.vector_of(dwords, |s, at| {
            (1..groups as u8).fold(
                s.channel(factor, at),
                |others, own| build!(s, (Bcsel (Ieq group own) {s.channel(factor, own * dwords + at)} others)),
            )
        })
    });
    // Four bits for each lane of a group: the row that it must take.
    let places =
        (0..groups).flat_map(|group| (0..sum_elements(wave_size)).map(move |at| (group, at)));
    let rows: u64 = places
        .map(|(group, at)| {
            u64::from(at * groups + group) << (4 * (layout.first_row(wave_size, group) + at))
        })
        .sum();
    let [low, high] = [rows, rows >> 32].map(|selectors| s.constant(32, selectors));
    let a = s.vector_of(s.ty(a).components, |s, at| {
        let dword = s.channel(a, at);
        if layout == MatrixLayout::Crossed {
            return s.inst(
                Op::LanePermute16Amd,
                Type::B32,
                &[dword, low, high],
                Attrs::None,
            );
        }
        // A chip with MFMA has no `v_permlane16_b32`.
        let row = build!(s, (U2u 32 (Ushr (Pack64_2x32Split low high) (Ishl lane 2))));
        let source = build!(s, (BitfieldSelect 15 row lane));
        s.inst(Op::Shuffle, Type::B32, &[dword, source], Attrs::None)
    });
    [a, b]
}

/// An MFMA of bytes is 32 deep, takes them as signed, and never clamps.
fn mfma(s: &mut Simplifier, factors: [Value; 2], addend: Value, product: Product) -> Value {
    const SIGNS: u32 = 0x8080_8080;
    if product.factor_bits != 8 {
        return emit(s, factors, addend, product);
    }
    let each = |s: &mut Simplifier, op: Op, vector: Value, constant: u32| {
        s.vector_of(s.ty(vector).components, |s, at| {
            let args = [s.channel(vector, at), s.constant(32, constant.into())];
            s.alu(op, &args)
        })
    };
    let filled = |s: &mut Simplifier, count: u8, bits: u32| {
        s.vector_of(count, |s, _| s.constant(32, bits.into()))
    };
    // An unsigned byte is a signed one less -128, so the products with -128 are taken away
    // afterwards.
    let [a, b] = [0, 1].map(|side| {
        if product.signed[side] {
            factors[side]
        } else {
            each(s, Op::Ixor, factors[side], SIGNS)
        }
    });
    let (zero, dwords) = (filled(s, 4, 0), s.ty(a).components);
    let mut sum = of_signed_bytes(s, [a, b], if product.saturates { zero } else { addend });
    if product.signed != [true; 2] {
        let offsets = filled(s, dwords, SIGNS);
        let both = if product.signed == [false; 2] {
            128 * 128 * MATRIX_SIDE * u32::from(dwords)
        } else {
            0
        };
        let mut excess = filled(s, 4, both.wrapping_neg());
        for (pair, _) in [[offsets, b], [a, offsets]]
            .into_iter()
            .zip(product.signed)
            .filter(|(_, signed)| !signed)
        {
            excess = of_signed_bytes(s, pair, excess);
        }
        sum = s.alu(Op::Isub, &[sum, excess]);
    }
    if product.saturates {
        s.alu(Op::IaddSat, &[sum, addend])
    } else {
        sum
    }
}

/// A product that is 16 deep is padded with zeros, unless it can take the place of the padding in
/// the one before it.
fn of_signed_bytes(s: &mut Simplifier, mut factors: [Value; 2], mut addend: Value) -> Value {
    let product = Product {
        factor_bits: 8,
        sum_bits: 32,
        signed: [true; 2],
        saturates: false,
        in_order: true,
    };
    if s.ty(factors[0]).components == 1 {
        let zero = s.constant(32, 0);
        let unpadded = |factor| {
            s.operands(Op::Vec, factor)
                .filter(|&[_, padding]| padding == zero)
        };
        let mut pairs = factors.map(|factor| [factor, zero]);
        if let Some([a, b, earlier]) = s.operands(Op::CmatMuladdAmd, addend)
            && s.function()[addend].attrs == Attrs::Product(product)
            && let [Some([a, _]), Some([b, _])] = [a, b].map(unpadded)
        {
            (pairs, addend) = ([[a, factors[0]], [b, factors[1]]], earlier);
        }
        factors = pairs.map(|pair| s.vector(&pair));
    }
    emit(s, factors, addend, product)
}

//! Cuts an access to a ring between stages into those that the hardware has: up to four dwords, or
//! one narrower scalar.

use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use smallvec::SmallVec;
use std::ops::Range;

/// Whether one instruction moves a value of this type.
pub fn is_one_ring_access(ty: Type) -> bool {
    matches!((ty.bits, ty.components), (32, 1..=4) | (8 | 16, 1))
}

/// The runs of components in the mask that one instruction each can move.
fn runs(ty: Type, mask: u16) -> impl Iterator<Item = Range<u8>> {
    let longest = if ty.bits == 32 { 4 } else { 1 };
    let is_wanted = move |index: u8| index < ty.components && mask >> index & 1 != 0;
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = (next..ty.components).find(|&index| is_wanted(index))?;
        let length = (start..start + longest)
            .take_while(|&index| is_wanted(index))
            .count();
        next = start + length as u8;
        Some(start..next)
    })
}

/// The new form of a `load_buffer_amd` or a `store_buffer_amd`.
pub fn legal_access(
    s: &mut Simplifier,
    old: &Inst,
    memory: Memory,
    args: &[Value],
) -> Result<Value, Diagnostic> {
    let (ty, place) = match old.op {
        Op::StoreBufferAmd => (s.ty(args[0]), &args[1..]),
        _ => (old.ty, args),
    };
    if !matches!(ty.bits, 8 | 16 | 32) {
        let cause = format!("this `{}` of type {ty} is not supported", old.op.name());
        return Err(Diagnostic::at(s.source as usize, cause));
    }
    let from = |component: u8| {
        let bytes = u32::from(component) * u32::from(ty.bits / 8);
        let offset = (u32::from(memory.align_offset) + bytes) % (1 << memory.align_log2);
        Attrs::Memory(Memory {
            base: memory.base.saturating_add(bytes as i32),
            write_mask: u16::MAX,
            align_offset: offset as u8,
            ..memory
        })
    };
    if old.op == Op::StoreBufferAmd {
        for run in runs(ty, memory.write_mask) {
            let data = s.vector_of(run.len() as u8, |s, index| {
                s.channel(args[0], run.start + index)
            });
            let operands = [data, place[0], place[1], place[2], place[3]];
            s.inst(old.op, Type::VOID, &operands, from(run.start));
        }
        return Ok(args[0]);
    }
    let mut scalars = SmallVec::<[Value; 4]>::new();
    for run in runs(ty, u16::MAX) {
        let part = Type::vector(ty.bits, run.len() as u8);
        let loaded = s.inst(old.op, part, place, from(run.start));
        scalars.extend((0..part.components).map(|index| s.channel(loaded, index)));
    }
    Ok(s.vector(&scalars))
}

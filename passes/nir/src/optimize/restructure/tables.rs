//! Reads the shader's constant data at compile time, once unrolling has made an index constant.

use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// What a `load_constant` gives at this offset, if that is a constant inside the data.
pub fn look_up(s: &mut Simplifier, data: &[u8], load: &Inst, offset: Value) -> Option<Value> {
    let Inst {
        ty,
        attrs: Attrs::Memory(memory),
        ..
    } = *load
    else {
        return None;
    };
    let start = (s.as_constant(offset)? as u32).checked_add_signed(memory.base)?;
    let size = usize::from(ty.bits / 8);
    let bytes = data
        .get(start as usize..)?
        .get(..size * usize::from(ty.components))?;
    Some(s.vector_of(ty.components, |s, index| {
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(&bytes[size * usize::from(index)..][..size]);
        s.constant(ty.bits, u64::from_le_bytes(bits))
    }))
}

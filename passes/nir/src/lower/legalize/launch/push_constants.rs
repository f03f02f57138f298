//! Push constants. Those at a constant offset are inline, which means at hand from the start, as
//! far as there is room. The others are loaded from their table.

use super::Launch;
use super::kernargs::add;
use super::tables::Table;
use crate::lower::legalize::{memory, pieces::Pieces};
use shc_abi::{Arg, ArgKind, MAX_PUSH_BYTES};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

/// Each mask has a bit for each dword.
#[derive(Clone, Copy, Default)]
pub struct PushConstants {
    /// Those that are read at a constant offset.
    read: u64,
    inline: u64,
    /// Whether some offset is not constant.
    is_indexed: bool,
}

/// The bytes that an access at this offset touches, if they lie among the push constants.
fn bytes_at(offset: u64, memory: Memory, ty: Type) -> Option<Range<u32>> {
    let start = (offset as u32).wrapping_add(memory.base as u32);
    let end = start.checked_add(ty.total_bits() / 8)?;
    (end <= MAX_PUSH_BYTES).then_some(start..end)
}

/// The bytes that a value is, if it is a `load_push_constant` at a constant offset.
pub fn constant_bytes(function: &Function, load: Value) -> Option<Range<u32>> {
    let Inst {
        op: Op::LoadPushConstant,
        ty,
        attrs: Attrs::Memory(memory),
        ..
    } = function[load]
    else {
        return None;
    };
    bytes_at(function.constant(function.args(load)[0])?, memory, ty)
}

pub fn dwords_of(bytes: &Range<u32>) -> Range<u32> {
    bytes.start / 4..bytes.end.div_ceil(4)
}

fn ones(mask: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS - mask.leading_zeros()).filter(move |bit| mask >> bit & 1 == 1)
}

impl PushConstants {
    pub fn note(&mut self, function: &Function, load: Value) {
        match constant_bytes(function, load) {
            Some(bytes) => dwords_of(&bytes).for_each(|dword| self.read |= 1 << dword),
            None => self.is_indexed = true,
        }
    }

    pub fn is_any_read(self) -> bool {
        self.is_indexed || self.read & !self.inline != 0
    }

    /// Adds the first dwords that are read to those that are inline. There are `sgprs` for them if
    /// none has to be loaded, and otherwise `beside_address`.
    pub fn inline_within(&mut self, sgprs: u32, beside_address: u32) {
        let mut wanted = self.read & !self.inline;
        let needs_address = self.is_indexed || wanted.count_ones() > sgprs;
        let room = if needs_address { beside_address } else { sgprs };
        while wanted.count_ones() > room {
            wanted &= !(1 << wanted.ilog2());
        }
        self.inline |= wanted;
    }

    pub fn inline_those_of(&mut self, args: &[Arg]) {
        for arg in args {
            if let ArgKind::Push(byte) = arg.kind {
                self.inline |= 1 << (byte / 4);
            }
        }
    }

    pub fn inline_dwords(self) -> impl Iterator<Item = u32> {
        ones(self.inline)
    }

    /// Those that are read at a constant offset, and are not inline.
    pub fn loaded_dwords(self) -> impl Iterator<Item = u32> {
        ones(self.read & !self.inline)
    }
}

impl Launch {
    /// The new form of a `load_push_constant`.
    pub(super) fn push_constant(
        &mut self,
        s: &mut Simplifier,
        ty: Type,
        offset: Value,
        memory: Memory,
    ) -> Result<Value, Diagnostic> {
        let constant = s.as_constant(offset);
        if let Some(bytes) = constant.and_then(|offset| bytes_at(offset, memory, ty)) {
            let mut pieces = Pieces::default();
            for dword in dwords_of(&bytes) {
                let word = self.push_dword(s, dword)?;
                pieces.push(s, word);
            }
            return Ok(pieces.take(s, bytes.start % 4, ty));
        }
        // Out of range a read gives anything, but the kernarg segment may end where its page does.
        if constant.is_some() && self.abi.kernargs.is_some() {
            return Ok(s.vector_of(ty.components, |s, _| s.constant(ty.bits, 0)));
        }
        let location = self.abi.push_constants;
        let address = self.address_in(s, location.address)?;
        let start = s.constant(32, location.offset.into());
        let offset = build!(s, (Iadd offset {memory.base}));
        let load = |s: &mut Simplifier, offset, dwords| {
            let offset = add(s, offset, start);
            self.scalar_load(s, address, offset, dwords, 4)
        };
        Ok(memory::load_scalar(s, ty, offset, memory.alignment(), load))
    }

    pub(super) fn push_dword(
        &mut self,
        s: &mut Simplifier,
        dword: u32,
    ) -> Result<Value, Diagnostic> {
        if self.push.inline >> dword & 1 == 1 && self.abi.kernargs.is_none() {
            self.arguments.load(s, ArgKind::Push(4 * dword as u16))
        } else {
            self.read_table(s, Table::PushConstants, dword..dword + 1)
        }
    }
}

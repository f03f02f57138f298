//! Where each table starts, and which of those addresses get user SGPRs.
//!
//! There are only 16 user SGPRs, or 32 in a graphics stage. The addresses of the sets have the
//! first claim on them, and push constants take what is left. If the sets do not all fit, one SGPR
//! points to a table of their addresses instead, and every descriptor is one load further away.

use super::Launch;
use super::tables::Table;
use shc_abi::{Abi, ArgKind, DESCRIPTOR_BYTES, Grid, Location, MAX_SETS};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

/// The tables of descriptors that a shader uses. A mask has a bit for each set.
#[derive(Clone, Copy, Default)]
pub struct TablesInUse {
    sets: u32,
    has_dynamic_buffers: bool,
    /// Those of the sets whose addresses are in the table of sets.
    indirect_sets: u32,
    /// That of every descriptor in them, in bytes.
    pub alignment: u32,
}

fn sets_in(mask: u32) -> impl Iterator<Item = u8> + Clone {
    let end = MAX_SETS - mask.leading_zeros();
    (0..end as u8).filter(move |set| mask >> set & 1 == 1)
}

impl TablesInUse {
    pub fn new(abi: &Abi) -> Self {
        Self {
            alignment: lowest_bit(DESCRIPTOR_BYTES | abi.dynamic_buffers.offset),
            ..Self::default()
        }
    }

    /// Takes account of a binding that the shader uses. One that the layout lacks is reported at
    /// its use.
    pub fn note(&mut self, abi: &Abi, set: u32, binding: u32) {
        let Some(layout) = abi.binding(set, binding) else {
            return;
        };
        match Table::of(&layout) {
            Table::Set(set) => self.sets |= 1 << set,
            _ => self.has_dynamic_buffers = true,
        }
        if layout.kind != shc_abi::DescriptorKind::InlineUniformBlock {
            let offsets = layout.offset | layout.stride | layout.sampler_offset;
            self.alignment = lowest_bit(self.alignment | offsets);
        }
    }

    pub fn in_use(&self) -> impl Iterator<Item = Table> + use<> {
        let dynamic = self.has_dynamic_buffers.then_some(Table::DynamicBuffers);
        sets_in(self.sets).map(Table::Set).chain(dynamic)
    }

    pub fn is_in_use(&self, table: Table) -> bool {
        match table {
            Table::Set(set) => self.sets.unbounded_shr(set.into()) & 1 == 1,
            Table::DynamicBuffers => self.has_dynamic_buffers,
            Table::PushConstants | Table::SetAddresses | Table::VertexBuffers => false,
        }
    }

    pub fn indirect_sets(&self) -> impl Iterator<Item = u8> + use<> {
        sets_in(self.indirect_sets)
    }
}

fn lowest_bit(bits: u32) -> u32 {
    1 << bits.trailing_zeros()
}

impl Launch {
    /// Decides how the addresses of the sets and the push constants arrive, beside the arguments
    /// of a draw.
    pub(super) fn share_user_sgprs(&mut self, of_draw: &[ArgKind]) {
        let abi = &mut self.abi;
        self.push.inline_those_of(&abi.fixed);
        // NIR with an `args:` line has made its own choice, even if it is now compiled for HSA.
        self.push.inline_those_of(&self.given);

        let grid = self.system_values.reads_grid().then_some(match abi.grid {
            Grid::InRegisters => ArgKind::Grid,
            Grid::InMemory(_) => ArgKind::GridAddress,
        });
        let grid = grid.filter(|grid| !of_draw.contains(grid));
        let dynamic = self
            .tables
            .has_dynamic_buffers
            .then_some(abi.dynamic_buffers.address);
        let push_address = Some(ArgKind::PushAddress).filter(|&address| dynamic != Some(address));
        let others = (grid.into_iter().chain(dynamic)).chain(of_draw.iter().copied());

        let unfixed = sets_in(self.tables.sets)
            .filter(|&set| !abi.fixes(ArgKind::Set(set)))
            .fold(0u32, |mask, set| mask | 1 << set);
        let direct = others.clone().chain(sets_in(unfixed).map(ArgKind::Set));
        // Push constants can always be loaded, so they need no more room than their address does.
        let least_push = push_address.filter(|_| self.push.is_any_read());

        // Room for the base of scratch is only a precaution, which gives way to what is needed.
        let set_table = (unfixed != 0).then_some(ArgKind::SetTable);
        let least = others.clone().chain(set_table).chain(least_push);
        if abi.scratch.is_optional && abi.user_sgprs_left(least).is_none() {
            abi.scratch.base = None;
        }

        let fits = abi
            .user_sgprs_left(direct.clone().chain(least_push))
            .is_some();
        let table_helps = !fits && unfixed.count_ones() > 1 && abi.can_pass(ArgKind::SetTable);
        let is_indirect = abi.fixes(ArgKind::SetTable) || table_helps;
        if is_indirect {
            self.tables.indirect_sets = unfixed;
        }

        if !self.given.is_empty() || !abi.registers.accepts(abi.stage, ArgKind::Push(0)) {
            return;
        }
        let left = |address: Option<ArgKind>| match is_indirect {
            true => abi.user_sgprs_left(others.clone().chain([ArgKind::SetTable]).chain(address)),
            false => abi.user_sgprs_left(direct.clone().chain(address)),
        };
        // Under HSA they are loaded instead, but as many are kept at hand, since they take the same
        // registers either way.
        self.push
            .inline_within(left(None).unwrap_or(0), left(push_address).unwrap_or(0));
    }

    /// The dwords of the table of sets that hold a set's address.
    pub(super) fn entry_of(&self, set: u8) -> Range<u32> {
        let dwords = u32::from(self.abi.address_size.dwords());
        let first = u32::from(set) * dwords;
        first..first + dwords
    }

    /// Where a table starts: an address of 32 or 64 bits, and a number of bytes from there.
    pub(super) fn start_of(
        &mut self,
        s: &mut Simplifier,
        table: Table,
    ) -> Result<(Value, u32), Diagnostic> {
        let location = match table {
            Table::Set(set) if self.tables.indirect_sets >> set & 1 == 1 => {
                let dwords = self.read_table(s, Table::SetAddresses, self.entry_of(set))?;
                return Ok((as_address(s, dwords), 0));
            }
            Table::Set(set) => Location::at(ArgKind::Set(set)),
            Table::SetAddresses => Location::at(ArgKind::SetTable),
            Table::VertexBuffers => Location::at(ArgKind::VertexBuffers),
            Table::DynamicBuffers => self.abi.dynamic_buffers,
            Table::PushConstants => self.abi.push_constants,
        };
        Ok((self.address_in(s, location.address)?, location.offset))
    }

    /// The 64-bit address of a byte of a table.
    pub(super) fn whole_address(
        &mut self,
        s: &mut Simplifier,
        table: Table,
        byte: u32,
    ) -> Result<Value, Diagnostic> {
        let (start, offset) = self.start_of(s, table)?;
        let distance = s.constant(s.ty(start).bits, u64::from(offset) + u64::from(byte));
        let address = build!(s, (Iadd start distance));
        Ok(self.widened(s, address))
    }

    /// The address that an argument holds: all 64 bits, or the low half.
    pub(super) fn address_in(
        &mut self,
        s: &mut Simplifier,
        kind: ArgKind,
    ) -> Result<Value, Diagnostic> {
        if kind == ArgKind::KernargAddress {
            return Ok(self.segment.address);
        }
        let dwords = self.arguments.load(s, kind)?;
        Ok(as_address(s, dwords))
    }

    /// A whole address, from one that may be only a low half.
    pub(super) fn widened(&self, s: &mut Simplifier, address: Value) -> Value {
        match s.ty(address) {
            Type::B32 => build!(s, (Pack64_2x32Split address {self.abi.address_high})),
            _ => address,
        }
    }
}

fn as_address(s: &mut Simplifier, dwords: Value) -> Value {
    match s.ty(dwords).components {
        2 => build!(s, (Pack64_2x32 dwords)),
        _ => dwords,
    }
}

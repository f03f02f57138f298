//! Push constants and descriptors at fixed offsets: a few wide scalar loads at the top of the
//! shader fetch them all.
//!
//! One wait then covers them, and every branch and loop shares them. That costs SGPRs, so past a
//! budget the rest are loaded where they are used.

use super::Launch;
use super::descriptors::DESCRIPTOR_DWORDS;
use super::driver_nir::TableRead;
use crate::analysis::Liveness;
use arrayvec::ArrayVec;
use shc_abi::{ArgKind, BindingLayout, DescriptorKind, Location};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

const MOST_RESIDENT_DWORDS: u32 = 36;
const WIDEST_LOAD: u32 = 16;
/// The most unused dwords that one load spans between two used ones.
const MOST_SKIPPED_DWORDS: u32 = 4;

/// Dwords that the caller gives, as the shader sees them. Where they lie is for the `Abi` to say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    PushConstants,
    /// The descriptors of a set.
    Set(u8),
    /// The descriptors of all dynamic buffers.
    DynamicBuffers,
    /// The address of each set.
    SetAddresses,
    /// The descriptors of the vertex buffers.
    VertexBuffers,
}

impl Table {
    /// The one in which a binding lies.
    pub fn of(layout: &BindingLayout) -> Self {
        match layout.kind {
            DescriptorKind::DynamicBuffer => Self::DynamicBuffers,
            _ => Self::Set(layout.set as u8),
        }
    }
}

/// The dwords that one load fetches.
#[derive(Clone)]
struct Window {
    table: Table,
    dwords: Range<u32>,
    /// Whether the load is at the top of the shader.
    is_resident: bool,
}

#[derive(Default)]
pub struct Windows {
    /// For each table, a mask of those of its first 64 dwords that are read.
    wanted: Vec<(Table, u64)>,
    list: Vec<Window>,
}

impl Windows {
    pub fn clear(&mut self) {
        self.wanted.clear();
        self.list.clear();
    }

    pub fn want(&mut self, table: Table, dwords: Range<u32>) {
        let mask = dwords
            .take_while(|&dword| dword < u64::BITS)
            .fold(0, |mask, dword| mask | 1 << dword);
        match self.wanted.iter_mut().find(|(known, _)| *known == table) {
            Some((_, wanted)) => *wanted |= mask,
            None => self.wanted.push((table, mask)),
        }
    }

    /// Covers what is wanted with windows, of which the first are resident.
    fn cover(&mut self) {
        // The addresses of the sets have the first claim on the budget, since their descriptors
        // wait for them. So do a vertex's attributes for theirs. Push constants have the next.
        self.wanted.sort_by_key(|&(table, _)| match table {
            Table::SetAddresses | Table::VertexBuffers => 0,
            Table::PushConstants => 1,
            Table::Set(_) | Table::DynamicBuffers => 2,
        });
        let mut room = MOST_RESIDENT_DWORDS;
        for &(table, mut wanted) in &self.wanted {
            while wanted != 0 {
                let dwords = next_window(wanted);
                wanted &= u64::MAX.unbounded_shl(dwords.end);
                let left = room.checked_sub(dwords.len() as u32);
                room = left.unwrap_or(room);
                self.list.push(Window {
                    table,
                    dwords,
                    is_resident: left.is_some(),
                });
            }
        }
    }

    fn holding(&self, table: Table, dword: u32) -> impl Iterator<Item = &Window> {
        let windows = self.list.iter();
        windows.filter(move |window| window.table == table && window.dwords.contains(&dword))
    }

    pub fn are_resident(&self, table: Table, mut dwords: Range<u32>) -> bool {
        dwords.all(|dword| self.holding(table, dword).any(|window| window.is_resident))
    }

    /// The window from which a read of so many dwords takes this one. A descriptor that is not
    /// resident is a whole load by itself, while push constants are read a dword at a time.
    fn serving(&self, table: Table, dword: u32, count: usize) -> Option<Range<u32>> {
        let window = self
            .holding(table, dword)
            .find(|window| window.is_resident || count == 1)?;
        Some(window.dwords.clone())
    }
}

impl Launch {
    /// Notes every read of a table at a constant offset.
    pub(super) fn want_tables(&mut self, function: &Function, live: &Liveness) {
        for dword in self.push.loaded_dwords() {
            self.windows.want(Table::PushConstants, dword..dword + 1);
        }
        for set in self.tables.indirect_sets() {
            self.windows.want(Table::SetAddresses, self.entry_of(set));
        }
        for value in function.values().filter(|&value| live.is_live(value)) {
            if let Attrs::Resource { set, binding } = function[value].attrs
                && let Some(element @ ..16) = function.constant(function.args(value)[0])
                && let Some(layout) = self.abi.binding(set, binding)
            {
                // A load at the top runs even if the access does not, so its memory must exist.
                let is_stored = matches!(
                    layout.kind,
                    DescriptorKind::Buffer | DescriptorKind::DynamicBuffer
                );
                let first = u64::from(layout.offset / 4) + element * u64::from(layout.stride / 4);
                if is_stored && element < layout.count.into() && first < u64::BITS.into() {
                    let first = first as u32;
                    self.windows
                        .want(Table::of(&layout), first..first + DESCRIPTOR_DWORDS);
                }
            } else if let Some(read) = TableRead::of(function, &self.given, value)
                && let Some((table, dwords)) = read.window()
            {
                self.windows.want(table, dwords);
            }
        }
    }

    pub(super) fn load_resident_windows(&mut self, s: &mut Simplifier) {
        self.windows.cover();
        for index in 0..self.windows.list.len() {
            let Window {
                table,
                dwords,
                is_resident,
            } = self.windows.list[index].clone();
            // What the convention lacks is reported where it is used.
            self.windows.list[index].is_resident =
                is_resident && self.fetch(s, table, dwords).is_ok();
        }
    }

    /// Unless the dwords are resident, their count must be one that a load can have.
    pub(super) fn read_table(
        &mut self,
        s: &mut Simplifier,
        table: Table,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        let count = dwords.len();
        let serving = |dword| self.windows.serving(table, dword, count);
        let windows: Option<ArrayVec<Range<u32>, 16>> = dwords.clone().map(serving).collect();
        // The kernarg segment is loaded in pieces of its own, which reads share without windows.
        let Some(windows) = windows.filter(|_| self.abi.kernargs.is_none()) else {
            return self.fetch(s, table, dwords);
        };
        let mut words = ArrayVec::<Value, 16>::new();
        for (dword, window) in dwords.zip(windows) {
            let index = (dword - window.start) as u8;
            // Value numbering finds the load if it has been made.
            let loaded = self.fetch(s, table, window)?;
            words.push(s.channel(loaded, index));
        }
        Ok(s.vector(&words))
    }

    fn fetch(
        &mut self,
        s: &mut Simplifier,
        table: Table,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        match table {
            Table::PushConstants => self.load_dwords(s, self.abi.push_constants, dwords),
            Table::Set(set) if self.abi.kernargs.is_some() => {
                self.built_descriptor_dwords(s, set, dwords)
            }
            _ => {
                let (address, start) = self.start_of(s, table)?;
                let offset = s.constant(32, u64::from(start) + 4 * u64::from(dwords.start));
                Ok(self.scalar_load(s, address, offset, dwords.len() as u8, 4))
            }
        }
    }

    /// Dwords at a constant distance from a location.
    pub(super) fn load_dwords(
        &mut self,
        s: &mut Simplifier,
        location: Location,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        let start = location.offset.wrapping_add(dwords.start.wrapping_mul(4));
        let count = dwords.len() as u8;
        if location.address == ArgKind::KernargAddress {
            let dword = |s: &mut Simplifier, index| {
                self.kernarg_dword(s, start.saturating_add(4 * u32::from(index)))
            };
            return Ok(s.vector_of(count, dword));
        }
        let address = self.address_in(s, location.address)?;
        let offset = s.constant(32, start.into());
        Ok(self.scalar_load(s, address, offset, count, 4))
    }

    /// A load through the scalar cache, from a whole address or from a low half.
    pub(super) fn scalar_load(
        &self,
        s: &mut Simplifier,
        address: Value,
        offset: Value,
        dwords: u8,
        alignment: u32,
    ) -> Value {
        let address = self.widened(s, address);
        let attrs = Attrs::Memory(Memory::aligned(alignment));
        s.inst(
            Op::LoadSmemAmd,
            Type::vector(32, dwords),
            &[address, offset],
            attrs,
        )
    }
}

/// The load that holds the first wanted dword.
fn next_window(wanted: u64) -> Range<u32> {
    let first = wanted.trailing_zeros();
    let mut end = first + 1;
    while let gap @ ..=MOST_SKIPPED_DWORDS = wanted.unbounded_shr(end).trailing_zeros()
        && end + gap - first < WIDEST_LOAD
    {
        end += gap + 1;
    }
    // A size that is rounded up reaches backward, where the memory is known to exist.
    match (end - first).next_power_of_two() {
        count if count <= end => end - count..end,
        count => first..first + count / 2,
    }
}

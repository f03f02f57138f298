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
use shc_abi::{ArgKind, Location};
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

    fn want(&mut self, table: Table, dwords: Range<u32>) {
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
        // Push constants have the first claim on the budget.
        self.wanted
            .sort_by_key(|&(table, _)| table != Table::PushConstants);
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
        for value in function.values().filter(|&value| live.is_live(value)) {
            if let Attrs::Resource { set, binding } = function[value].attrs
                && let Some(element @ ..16) = function.constant(function.args(value)[0])
                && let Some(layout) = self.abi.binding(set, binding)
            {
                let first = layout.offset / 4 + element as u32 * (layout.stride / 4);
                self.windows
                    .want(Table::Set(set as u8), first..first + DESCRIPTOR_DWORDS);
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
        let location = match table {
            Table::PushConstants => self.abi.push_constants,
            Table::Set(set) if self.abi.kernargs.is_some() => {
                return self.built_descriptor_dwords(s, set, dwords);
            }
            Table::Set(set) => Location::at(ArgKind::Set(set)),
        };
        self.load_dwords(s, location, dwords)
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
        Ok(if s.ty(dwords).components == 2 {
            build!(s, (Pack64_2x32 dwords))
        } else {
            dwords
        })
    }

    /// A load through the scalar cache, from a whole address or from a low half.
    pub(super) fn scalar_load(
        &self,
        s: &mut Simplifier,
        mut address: Value,
        offset: Value,
        dwords: u8,
        alignment: u32,
    ) -> Value {
        if s.ty(address) == Type::B32 {
            address = build!(s, (Pack64_2x32Split address {self.abi.address_high}));
        }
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

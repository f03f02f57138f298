//! The flat address space: the buffers, and the descriptor sets, push constants and grid size that
//! a driver provides.

use super::{BoundBuffer, Dispatch};
use shc_abi::{ADDRESS_HIGH, DESCRIPTOR_BYTES, MAX_SETS};
use shc_support::Diagnostic;

/// Each buffer starts this far below a multiple of 4 GiB, so that a lost carry shows.
const LEAD: u64 = 256;
const BUFFER_SPACING_LOG2: u32 = 33;
/// A descriptor has 48 address bits, and code may sign-extend them.
const MAX_BUFFERS: usize = (1 << (47 - BUFFER_SPACING_LOG2)) - 2;
/// The driver's tables lie at 32-bit addresses: first none, then the sets, then these.
const TABLE_SPACING_LOG2: u32 = 24;
const PUSH_TABLE: u32 = MAX_SETS + 1;
const SET_TABLE: u32 = MAX_SETS + 2;
const GRID_TABLE: u32 = MAX_SETS + 3;

/// The global address at which [`interpret`](super::interpret) puts one of its buffers.
pub fn buffer_address(buffer: usize) -> u64 {
    ((buffer as u64 + 1) << BUFFER_SPACING_LOG2) - LEAD
}

const fn table_address(table: u32) -> u64 {
    (ADDRESS_HIGH as u64) << 32 | (table as u64) << TABLE_SPACING_LOG2
}

pub const PUSH_ADDRESS: u64 = table_address(PUSH_TABLE);
pub const SET_TABLE_ADDRESS: u64 = table_address(SET_TABLE);
pub const GRID_ADDRESS: u64 = table_address(GRID_TABLE);

pub fn set_address(set: u32) -> u64 {
    table_address(set + 1)
}

pub struct Space<'a> {
    pub buffers: &'a mut [Vec<u8>],
    tables: Vec<Vec<u8>>,
    /// Sorted by set and binding.
    bindings: Vec<BoundBuffer>,
}

impl<'a> Space<'a> {
    pub fn new(dispatch: &Dispatch, buffers: &'a mut [Vec<u8>]) -> Result<Self, Diagnostic> {
        if buffers.len() > MAX_BUFFERS {
            return Err(Diagnostic::new(format!(
                "the interpreter takes at most {MAX_BUFFERS} buffers"
            )));
        }
        let mut bindings = dispatch.bindings.clone();
        bindings.sort_by_key(|bound| (bound.set, bound.binding));
        let mut tables = vec![Vec::new(); GRID_TABLE as usize + 1];
        for bound in &bindings {
            let rest = buffers
                .get(bound.buffer)
                .and_then(|buffer| buffer.len().checked_sub(bound.offset as usize));
            let Some(rest) = rest.filter(|_| bound.set < MAX_SETS) else {
                let BoundBuffer { set, binding, .. } = bound;
                return Err(Diagnostic::new(format!(
                    "binding {binding} of set {set} lies outside the sets or buffers"
                )));
            };
            let address = buffer_address(bound.buffer) + u64::from(bound.offset);
            // The last word gives the format, which a raw access ignores.
            let words = [
                address as u32,
                (address >> 32) as u32,
                rest.min(bound.size as usize) as u32,
                0,
            ];
            tables[bound.set as usize + 1].extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
        tables[SET_TABLE as usize] = (0..MAX_SETS)
            .flat_map(|set| (set_address(set) as u32).to_le_bytes())
            .collect();
        tables[PUSH_TABLE as usize] = dispatch.push_constants.clone();
        tables[GRID_TABLE as usize] = dispatch
            .groups
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect();
        Ok(Self {
            buffers,
            tables,
            bindings,
        })
    }

    /// The bytes at an address, if they all lie in one buffer or table.
    pub fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (region, start) = if address >> 32 == u64::from(ADDRESS_HIGH) {
            let table = address as u32 >> TABLE_SPACING_LOG2;
            (self.tables.get_mut(table as usize)?, table_address(table))
        } else {
            let buffer =
                ((address.checked_add(LEAD)? >> BUFFER_SPACING_LOG2) as usize).checked_sub(1)?;
            (self.buffers.get_mut(buffer)?, buffer_address(buffer))
        };
        region
            .get_mut((address - start) as usize..)?
            .get_mut(..length)
    }

    /// The low half of a descriptor's address. An element past the end of its array gets one that
    /// leads nowhere.
    pub fn handle(&self, set: u32, binding: u32, element: u32) -> Result<u32, String> {
        let place = |binding| {
            self.bindings
                .partition_point(|bound| (bound.set, bound.binding) < (set, binding))
        };
        let exists = |index| {
            self.bindings
                .get(index)
                .is_some_and(|bound: &BoundBuffer| (bound.set, bound.binding) == (set, binding))
        };
        let first = place(binding);
        if !exists(first) {
            return Err(format!(
                "nothing is bound to binding {binding} of set {set}"
            ));
        }
        let index = first + element as usize;
        Ok(if exists(index) {
            set_address(set) as u32 + (index - place(0)) as u32 * DESCRIPTOR_BYTES
        } else {
            0
        })
    }

    /// The first three words of the descriptor that a handle names.
    pub fn descriptor(&mut self, handle: u32) -> Result<[u32; 3], String> {
        let bytes = self.bytes(
            table_address(0) | u64::from(handle),
            DESCRIPTOR_BYTES as usize,
        );
        let (words, _) = bytes
            .ok_or("the handle names no descriptor: is its index past the array?")?
            .as_chunks();
        Ok([0, 1, 2].map(|word| u32::from_le_bytes(words[word])))
    }
}

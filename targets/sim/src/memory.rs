//! Device memory: allocations at 64-bit addresses, shared by every workgroup.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::fault::{Fault, FaultKind, Space};

/// Each allocation has a slot of the address space to itself, so an address finds its allocation by a shift.
const SLOT_BITS: u32 = 33;
const MAX_ALLOCATIONS: usize = (1 << (47 - SLOT_BITS)) - 1;
/// An allocation starts just below a multiple of 4 GiB, so that code which drops an address's carry goes astray.
const START_IN_SLOT: u64 = (1 << 32) - 256;

/// The memory of a simulated device.
///
/// Allocations are 256-aligned and far apart, so an overrun of one never lands in another.
#[derive(Debug, Default)]
pub struct Memory {
    slots: Vec<Option<Region>>,
}

impl Memory {
    pub fn new() -> Self {
        Self::default()
    }

    /// Allocates zeroed bytes, and returns their address.
    pub fn allocate(&mut self, bytes: u32) -> Result<u64, Fault> {
        let slot = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        if slot == MAX_ALLOCATIONS {
            return Err(Fault::launch(format!("a device holds at most {MAX_ALLOCATIONS} allocations")));
        }
        if slot == self.slots.len() {
            self.slots.push(None);
        }
        let address = ((slot as u64 + 1) << SLOT_BITS) + START_IN_SLOT;
        self.slots[slot] = Some(Region::zeroed(address, bytes));
        Ok(address)
    }

    /// Allocates a copy of `contents`, and returns its address.
    pub fn upload(&mut self, contents: &[u8]) -> Result<u64, Fault> {
        let bytes = u32::try_from(contents.len()).map_err(|_| Fault::launch("an allocation must be under 4 GiB"))?;
        let address = self.allocate(bytes)?;
        self.write(address, contents)?;
        Ok(address)
    }

    /// Frees the allocation that holds `address`, if there is one.
    pub fn free(&mut self, address: u64) {
        if self.region(address).is_some_and(|region| region.offset_of(address, 0).is_some()) {
            self.slots[(address >> SLOT_BITS) as usize - 1] = None;
        }
    }

    pub fn write(&self, address: u64, contents: &[u8]) -> Result<(), Fault> {
        let (region, offset) = self.range(address, contents.len())?;
        region.write(offset, contents);
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>, Fault> {
        let (region, offset) = self.range(address, bytes)?;
        let mut contents = Vec::with_capacity(bytes + 3);
        for at in (0..bytes).step_by(4) {
            contents.extend(region.load(offset + at, (bytes - at).min(4)).to_le_bytes());
        }
        contents.truncate(bytes);
        Ok(contents)
    }

    /// The storage of the whole allocation that holds `address`, for a host that maps it. It never moves.
    pub fn words(&self, address: u64) -> Result<Arc<[AtomicU32]>, Fault> {
        Ok(self.range(address, 0)?.0.words.clone())
    }

    /// The only allocation that `address` could lie in.
    pub(crate) fn region(&self, address: u64) -> Option<&Region> {
        self.slots.get(((address >> SLOT_BITS) as usize).wrapping_sub(1))?.as_ref()
    }

    fn range(&self, address: u64, bytes: usize) -> Result<(&Region, usize), Fault> {
        let found = self.region(address).and_then(|region| Some((region, region.offset_of(address, bytes)?)));
        found.ok_or_else(|| FaultKind::OutOfRange { space: Space::Global, address, bytes }.into())
    }
}

/// Bytes at an address. They are kept as atomic dwords, so that workgroups on threads can share them.
#[derive(Debug)]
pub(crate) struct Region {
    address: u64,
    bytes: usize,
    words: Arc<[AtomicU32]>,
}

impl Region {
    pub fn zeroed(address: u64, bytes: u32) -> Self {
        let words = (0..bytes.div_ceil(4)).map(|_| AtomicU32::new(0)).collect();
        Self { address, bytes: bytes as usize, words }
    }

    pub fn of_words(address: u64, words: &[u32]) -> Self {
        Self { address, bytes: 4 * words.len(), words: words.iter().copied().map(AtomicU32::new).collect() }
    }

    /// Where an access starts, if all of it is inside.
    pub fn offset_of(&self, address: u64, bytes: usize) -> Option<usize> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        (offset.checked_add(bytes)? <= self.bytes).then_some(offset)
    }

    pub fn write(&self, offset: usize, contents: &[u8]) {
        for (index, chunk) in contents.chunks(4).enumerate() {
            let value = chunk.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
            self.store(offset + 4 * index, chunk.len(), value);
        }
    }

    /// Reads one to four bytes at any alignment.
    pub fn load(&self, offset: usize, bytes: usize) -> u32 {
        let (word, skip) = (offset / 4, offset % 4);
        let mut pair = u64::from(self.words[word].load(Acquire));
        if skip + bytes > 4 {
            pair |= u64::from(self.words[word + 1].load(Acquire)) << 32;
        }
        (pair >> (8 * skip)) as u32 & u32::MAX >> (32 - 8 * bytes)
    }

    /// Writes one to four bytes at any alignment, without disturbing another thread's writes beside them.
    pub fn store(&self, offset: usize, bytes: usize, value: u32) {
        let (word, skip) = (offset / 4, offset % 4);
        if (skip, bytes) == (0, 4) {
            return self.words[word].store(value, Release);
        }
        let mask = u64::from(u32::MAX >> (32 - 8 * bytes)) << (8 * skip);
        let value = u64::from(value) << (8 * skip) & mask;
        self.update(4 * word, |old| old & !mask as u32 | value as u32);
        if skip + bytes > 4 {
            self.update(4 * word + 4, |old| old & !(mask >> 32) as u32 | (value >> 32) as u32);
        }
    }

    /// Replaces an aligned dword atomically, and returns what it held.
    pub fn update(&self, offset: usize, change: impl Fn(u32) -> u32) -> u32 {
        self.words[offset / 4].update(AcqRel, Acquire, change)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn unaligned_writes_leave_their_neighbours() {
        let mut memory = Memory::new();
        let address = memory.upload(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]).unwrap();
        memory.write(address + 3, &[20, 21, 22, 23, 24, 25]).unwrap();
        assert_eq!(memory.read(address + 1, 10).unwrap(), [2, 3, 20, 21, 22, 23, 24, 25, 10, 11]);
    }

    #[test]
    fn only_allocated_bytes_can_be_reached() {
        let mut memory = Memory::new();
        let address = memory.allocate(6).unwrap();
        for (at, bytes) in [(address - 1, 1), (address + 3, 4), (0, 1), (u64::MAX, 2), (address, usize::MAX)] {
            assert!(memory.read(at, bytes).is_err(), "{bytes} bytes at {at:#x}");
        }
        memory.free(address);
        assert!(memory.read(address, 1).is_err());
    }
}

//! Device memory: allocations at 64-bit addresses, shared by every workgroup.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::fault::{Fault, FaultKind, Space};

/// Each allocation has a slot of the address space to itself, so an address finds its allocation by
/// a shift.
const SLOT_BITS: u32 = 33;
const MAX_ALLOCATIONS: usize = (1 << (47 - SLOT_BITS)) - 1;
/// An allocation starts just below a multiple of 4 GiB, so that code which drops an address's carry
/// goes astray.
const START_IN_SLOT: u64 = (1 << 32) - 256;
/// The bits that are set in every address of the upper half. An allocation there takes the slot of
/// the same address without them.
const UPPER_HALF: u64 = u64::MAX << 47;

fn slot_of(address: u64) -> usize {
    (((address & !UPPER_HALF) >> SLOT_BITS) as usize).wrapping_sub(1)
}

/// The memory of a simulated device.
///
/// Allocations are 256-aligned and far apart, so an overrun of one never lands in another.
#[derive(Debug, Default)]
pub struct Memory {
    slots: Vec<Option<Region>>,
    /// Where texels are not resident.
    pub(crate) evicted: Vec<Range<u64>>,
    pub(crate) border_table: u64,
}

/// An allocation that the host reaches too.
#[derive(Debug)]
pub struct Mapping {
    /// Where the device finds it.
    pub address: u64,
    /// Its storage, which never moves.
    pub words: Arc<[AtomicU64]>,
    /// The word at `address`.
    pub first_word: usize,
}

impl Memory {
    /// A device with no allocations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allocates zeroed bytes, and returns their address.
    pub fn allocate(&mut self, bytes: u32) -> Result<u64, Fault> {
        let (slot, address) = self.free_slot()?;
        *slot = Some(Region::zeroed(address, bytes as usize));
        Ok(address)
    }

    /// Allocates zeroed bytes for a host that maps them, at an address of its own that is a
    /// multiple of `host_alignment`.
    pub fn allocate_mapped(&mut self, bytes: u32, host_alignment: usize) -> Result<Mapping, Fault> {
        let (slot, address) = self.free_slot()?;
        let mut region = Region::zeroed(address, bytes as usize + host_alignment);
        let first_word = region.words.as_ptr().align_offset(host_alignment);
        // The padding lies before the address, which so stays aligned too.
        let padding = first_word * size_of::<u64>();
        region.address -= padding as u64;
        region.bytes = padding + bytes as usize;
        let words = region.words.clone();
        *slot = Some(region);
        Ok(Mapping {
            address,
            words,
            first_word,
        })
    }

    /// An empty slot, and the address at which an allocation starts in it.
    fn free_slot(&mut self) -> Result<(&mut Option<Region>, u64), Fault> {
        let slot = self
            .slots
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.slots.len());
        if slot == MAX_ALLOCATIONS {
            return Err(Fault::launch(format!(
                "a device holds at most {MAX_ALLOCATIONS} allocations"
            )));
        }
        if slot == self.slots.len() {
            self.slots.push(None);
        }
        let address = ((slot as u64 + 1) << SLOT_BITS) + START_IN_SLOT;
        Ok((&mut self.slots[slot], address))
    }

    /// Allocates a copy of `contents`, and returns its address.
    pub fn upload(&mut self, contents: &[u8]) -> Result<u64, Fault> {
        let bytes = u32::try_from(contents.len())
            .map_err(|_| Fault::launch("an allocation must be under 4 GiB"))?;
        let address = self.allocate(bytes)?;
        self.write(address, contents)?;
        Ok(address)
    }

    /// The same in the upper half of the address space, where RADV keeps all memory. Its code for
    /// rays takes that for granted.
    pub fn upload_high(&mut self, contents: &[u8]) -> Result<u64, Fault> {
        let address = self.upload(contents)? | UPPER_HALF;
        if let Some(region) = &mut self.slots[slot_of(address)] {
            region.address = address;
        }
        Ok(address)
    }

    /// Frees the allocation that holds `address`, if there is one.
    pub fn free(&mut self, address: u64) {
        if self
            .region(address)
            .is_some_and(|region| region.offset_of(address, 0).is_some())
        {
            self.slots[slot_of(address)] = None;
            self.make_resident(address);
        }
    }

    /// Makes the texels that start in these bytes non-resident, as those of a sparse image can be.
    /// Only accesses to images notice.
    pub fn evict(&mut self, address: u64, bytes: u64) {
        self.evicted.push(address..address.saturating_add(bytes));
    }

    /// Undoes every [`Memory::evict`] in the allocation that holds `address`.
    pub fn make_resident(&mut self, address: u64) {
        let slot = address >> SLOT_BITS;
        self.evicted.retain(|it| it.start >> SLOT_BITS != slot);
    }

    /// Says where the samplers' custom border colours lie, 16 bytes each.
    pub fn set_border_table(&mut self, address: u64) {
        self.border_table = address;
    }

    /// Copies bytes from the host. It fails unless they all fall in one allocation.
    pub fn write(&self, address: u64, contents: &[u8]) -> Result<(), Fault> {
        let (region, offset) = self.range(address, contents.len())?;
        region.write(offset, contents);
        Ok(())
    }

    /// Copies bytes to the host. It fails unless they all lie in one allocation.
    pub fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>, Fault> {
        let (region, offset) = self.range(address, bytes)?;
        let mut contents = Vec::with_capacity(bytes + 7);
        for at in (0..bytes).step_by(8) {
            contents.extend(region.load(offset + at, (bytes - at).min(8)).to_le_bytes());
        }
        contents.truncate(bytes);
        Ok(contents)
    }

    /// The words that hold some bytes, from the one that has the first. It fails unless they all
    /// lie in one allocation.
    pub fn words(&self, address: u64, bytes: usize) -> Result<&[AtomicU64], Fault> {
        let (region, offset) = self.range(address, bytes)?;
        Ok(&region.words[offset / 8..(offset + bytes).div_ceil(8)])
    }

    /// The only allocation that `address` could lie in.
    #[inline]
    pub(crate) fn region(&self, address: u64) -> Option<&Region> {
        self.slots.get(slot_of(address))?.as_ref()
    }

    #[inline]
    pub(crate) fn range(&self, address: u64, bytes: usize) -> Result<(&Region, usize), Fault> {
        let found = self
            .region(address)
            .and_then(|region| Some((region, region.offset_of(address, bytes)?)));
        found.ok_or_else(|| {
            FaultKind::OutOfRange {
                space: Space::Global,
                address,
                bytes,
            }
            .into()
        })
    }
}

/// Bytes at an address. They are kept in atomic words, so that workgroups on threads can share
/// them.
#[derive(Debug)]
pub(crate) struct Region {
    address: u64,
    bytes: usize,
    words: Arc<[AtomicU64]>,
}

impl Region {
    pub fn zeroed(address: u64, bytes: usize) -> Self {
        Self {
            address,
            bytes,
            words: (0..bytes.div_ceil(8)).map(|_| AtomicU64::new(0)).collect(),
        }
    }

    pub fn holding(address: u64, contents: &[u8]) -> Self {
        let region = Self::zeroed(address, contents.len());
        region.write(0, contents);
        region
    }

    /// Where an access starts, if all of it is inside.
    #[inline]
    pub fn offset_of(&self, address: u64, bytes: usize) -> Option<usize> {
        self.offset_below(self.bytes, address, bytes)
    }

    /// As `offset_of`, for a wave. It may touch all of the last dword, as compilers widen narrow
    /// loads to that.
    #[inline]
    pub fn reach(&self, address: u64, bytes: usize) -> Option<usize> {
        self.offset_below(self.bytes.next_multiple_of(4), address, bytes)
    }

    /// As `reach`, where a miss is a fault in this kind of memory.
    #[inline]
    pub fn reach_or_fault(
        &self,
        space: Space,
        address: u64,
        bytes: usize,
    ) -> Result<usize, FaultKind> {
        self.reach(address, bytes).ok_or(FaultKind::OutOfRange {
            space,
            address,
            bytes,
        })
    }

    #[inline]
    fn offset_below(&self, end: usize, address: u64, bytes: usize) -> Option<usize> {
        let offset = usize::try_from(address.checked_sub(self.address)?).ok()?;
        (offset.checked_add(bytes)? <= end).then_some(offset)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.offset_of(other.address, 1).is_some() || other.offset_of(self.address, 1).is_some()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn address_of(&self, offset: usize) -> u64 {
        self.address + offset as u64
    }

    pub fn fill(&self, dword: u32) {
        self.words
            .iter()
            .for_each(|word| word.store(u64::from(dword) << 32 | u64::from(dword), Release));
    }

    fn write(&self, offset: usize, contents: &[u8]) {
        let (words, rest) = contents.as_chunks();
        for (at, &word) in (offset..).step_by(8).zip(words) {
            self.store(at, 8, u64::from_le_bytes(word));
        }
        for (at, &byte) in (offset + 8 * words.len()..).zip(rest) {
            self.store(at, 1, byte.into());
        }
    }

    /// Reads one to eight bytes at any alignment.
    #[inline]
    pub fn load(&self, offset: usize, bytes: usize) -> u64 {
        let word = offset / 8;
        let skip = offset % 8;
        let mut value = self.words[word].load(Acquire) >> (8 * skip);
        if skip + bytes > 8 {
            value |= self.words[word + 1].load(Acquire) << (64 - 8 * skip);
        }
        value & low_bytes(bytes)
    }

    /// Reads one to sixteen bytes at any alignment.
    #[inline(always)]
    pub fn load_wide(&self, offset: usize, bytes: usize) -> u128 {
        match bytes {
            ..=8 => self.load(offset, bytes).into(),
            _ => {
                u128::from(self.load(offset + 8, bytes - 8)) << 64
                    | u128::from(self.load(offset, 8))
            }
        }
    }

    /// Writes one to eight bytes at any alignment, without disturbing another thread's writes
    /// beside them.
    #[inline]
    pub fn store(&self, offset: usize, bytes: usize, value: u64) {
        let room = 8 - offset % 8;
        if (room, bytes) == (8, 8) {
            return self.words[offset / 8].store(value, Release);
        }
        self.update(offset, bytes.min(room), |_| value);
        if bytes > room {
            self.update(offset + room, bytes - room, |_| value >> (8 * room));
        }
    }

    /// Atomically replaces bytes that lie in one word, and returns what they held.
    pub fn update(&self, offset: usize, bytes: usize, change: impl Fn(u64) -> u64) -> u64 {
        let shift = 8 * (offset % 8);
        let mask = low_bytes(bytes);
        let replace =
            |word: u64| word & !(mask << shift) | (change(word >> shift & mask) & mask) << shift;
        self.words[offset / 8].update(AcqRel, Acquire, replace) >> shift & mask
    }
}

#[inline]
fn low_bytes(count: usize) -> u64 {
    u64::MAX >> (64 - 8 * count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn unaligned_writes_leave_their_neighbours() {
        let mut memory = Memory::new();
        let address = memory.upload(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]).unwrap();
        memory
            .write(address + 3, &[20, 21, 22, 23, 24, 25])
            .unwrap();
        assert_eq!(
            memory.read(address + 1, 10).unwrap(),
            [2, 3, 20, 21, 22, 23, 24, 25, 10, 11]
        );
    }

    #[test]
    fn only_allocated_bytes_can_be_reached() {
        let mut memory = Memory::new();
        let address = memory.allocate(6).unwrap();
        for (at, bytes) in [
            (address - 1, 1),
            (address + 3, 4),
            (0, 1),
            (u64::MAX, 2),
            (address, usize::MAX),
        ] {
            assert!(memory.read(at, bytes).is_err(), "{bytes} bytes at {at:#x}");
        }
        memory.free(address);
        assert!(memory.read(address, 1).is_err());
    }
}

//! The global address space of a launch: the device's allocations, the code, and the launcher's
//! tables.

use crate::fault::Fault;
use crate::memory::{Memory, Region};
use crate::registers::POISON;

/// Where the code lies. It is low enough that the result of `s_getpc_b64` is the same whether or
/// not a chip extends its sign.
pub const CODE_BASE: u64 = 1 << 32;
/// Where scratch memory lies.
pub const SCRATCH_BASE: u64 = (1 << 32) + (1 << 31);
/// The high halves of the flat addresses that stand for LDS and for a lane's scratch.
pub const SHARED_APERTURE: u64 = 1 << 16;
pub const PRIVATE_APERTURE: u64 = 2 << 16;

/// What the launcher puts in memory for one launch, at addresses of its own choice.
#[derive(Default)]
pub struct Tables(Vec<Region>);

impl Tables {
    /// It is refused where it would hide another table, or some of the device's memory.
    pub fn add(&mut self, memory: &Memory, address: u64, words: &[u32]) -> Result<(), Fault> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.place(memory, Region::holding(address, &bytes))
    }

    /// The same for a table of zeros.
    pub fn reserve(&mut self, memory: &Memory, address: u64, bytes: u32) -> Result<(), Fault> {
        self.place(memory, Region::zeroed(address, bytes as usize))
    }

    fn place(&mut self, memory: &Memory, table: Region) -> Result<(), Fault> {
        let address = table.address_of(0);
        let last = address.checked_add(table.bytes() as u64);
        let allocations = last
            .into_iter()
            .chain([address])
            .filter_map(|end| memory.region(end));
        let mut others = allocations.chain(&self.0);
        let is_reserved = address >> 32 == CODE_BASE >> 32;
        if last.is_none() || is_reserved || others.any(|other| other.overlaps(&table)) {
            return Err(Fault::launch(format!(
                "the memory at {address:#x} is in use already"
            )));
        }
        self.0.push(table);
        Ok(())
    }

    /// The words at an address, if one table holds them all.
    pub fn read(&self, address: u64, count: usize) -> Option<Vec<u32>> {
        let (table, offset) = self.find(address, count.checked_mul(4)?)?;
        Some(
            (0..count)
                .map(|index| table.load(offset + 4 * index, 4) as u32)
                .collect(),
        )
    }

    /// Overwrites the words at an address, if one table holds them all.
    pub fn write(&self, address: u64, words: &[u32]) -> Option<()> {
        let (table, start) = self.find(address, size_of_val(words))?;
        for (offset, &word) in (start..).step_by(4).zip(words) {
            table.store(offset, 4, word.into());
        }
        Some(())
    }

    /// Fills whole pairs of dwords with poison, if one table holds them all.
    pub fn poison(&self, address: u64, bytes: usize) -> Option<()> {
        let (table, start) = self.find(address, bytes)?;
        for offset in (start..start + bytes).step_by(8) {
            table.store(offset, 8, u64::from(POISON) << 32 | u64::from(POISON));
        }
        Some(())
    }

    fn find(&self, address: u64, bytes: usize) -> Option<(&Region, usize)> {
        self.0
            .iter()
            .find_map(|table| Some((table, table.reach(address, bytes)?)))
    }
}

pub struct AddressSpace<'a> {
    pub memory: &'a Memory,
    tables: &'a Tables,
    code: Region,
}

impl<'a> AddressSpace<'a> {
    pub fn new(memory: &'a Memory, tables: &'a Tables, code: &[u8]) -> Self {
        Self {
            memory,
            tables,
            code: Region::holding(CODE_BASE, code),
        }
    }

    /// The region that holds all of an access, and the offset in it.
    pub fn find(&self, address: u64, bytes: usize) -> Option<(&Region, usize)> {
        let region = if address >> 32 == CODE_BASE >> 32 {
            Some(&self.code)
        } else {
            self.memory.region(address)
        };
        let found = region.and_then(|region| Some((region, region.reach(address, bytes)?)));
        found.or_else(|| self.tables.find(address, bytes))
    }
}

//! The global address space of a launch: the device's allocations, the code, and the launcher's
//! tables.

use shc_abi::ADDRESS_HIGH;

use crate::memory::{Memory, Region};

/// Where the code lies. It is low enough that the result of `s_getpc_b64` is the same whether or
/// not a chip extends its sign.
pub const CODE_BASE: u64 = 1 << 32;
/// Where scratch memory lies.
pub const SCRATCH_BASE: u64 = (1 << 32) + (1 << 31);
/// The high halves of the flat addresses that stand for LDS and for a lane's scratch.
pub const SHARED_APERTURE: u64 = 1 << 16;
pub const PRIVATE_APERTURE: u64 = 2 << 16;

const TABLE_BITS: u32 = 24;

/// What the launcher puts in memory for one launch, where 32-bit addresses reach it.
#[derive(Default)]
pub struct Tables(Vec<Region>);

impl Tables {
    /// Returns the low half of the table's address.
    pub fn add(&mut self, words: &[u32]) -> u32 {
        let low = (self.0.len() as u32 + 1) << TABLE_BITS;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.0.push(Region::holding(
            u64::from(ADDRESS_HIGH) << 32 | u64::from(low),
            &bytes,
        ));
        low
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
        let region = match address >> 32 {
            high if high == CODE_BASE >> 32 => &self.code,
            high if high == ADDRESS_HIGH.into() => self
                .tables
                .0
                .get(((address as u32 >> TABLE_BITS) as usize).wrapping_sub(1))?,
            _ => self.memory.region(address)?,
        };
        Some((region, region.reach(address, bytes)?))
    }
}

//! The address space that a launch sees.

use crate::memory::Region;
use shc_base::launch::ADDRESS_HIGH;

/// What undefined registers and memory hold.
pub const POISON: u32 = 0xdead_beef;

const TABLE_BITS: u32 = 24;

/// What the launcher puts in memory for one launch, where 32-bit addresses reach it.
#[derive(Default)]
pub struct Tables(Vec<Region>);

impl Tables {
    /// Returns the low half of the table's address.
    pub fn add(&mut self, words: &[u32]) -> u32 {
        let low = (self.0.len() as u32 + 1) << TABLE_BITS;
        self.0.push(Region::of_words(u64::from(ADDRESS_HIGH) << 32 | u64::from(low), words));
        low
    }
}

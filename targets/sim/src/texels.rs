//! Device memory as the texture unit reaches it.

use shc_texture::TexelMemory;

use crate::{Fault, Memory};

impl TexelMemory for Memory {
    type Error = Fault;

    #[inline(always)]
    fn load(&self, address: u64, bytes: usize) -> Result<u64, Fault> {
        let (region, offset) = self.range(address, bytes)?;
        Ok(region.load(offset, bytes))
    }

    #[inline]
    fn store(&self, address: u64, bytes: usize, value: u64) -> Result<(), Fault> {
        let (region, offset) = self.range(address, bytes)?;
        region.store(offset, bytes, value);
        Ok(())
    }

    #[inline]
    fn is_resident(&self, address: u64) -> bool {
        !self.evicted.iter().any(|range| range.contains(&address))
    }

    fn border_table(&self) -> u64 {
        self.border_table
    }
}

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

    #[inline(always)]
    fn load_four(&self, addresses: [u64; 4], bytes: u32) -> Option<[u128; 4]> {
        let region = self.region(addresses[0])?;
        let bytes = bytes as usize;
        let mut all = [0; 4];
        for (bits, address) in all.iter_mut().zip(addresses) {
            *bits = region.load_wide(region.offset_of(address, bytes)?, bytes);
        }
        let is_resident =
            self.evicted.is_empty() || addresses.iter().all(|&it| self.is_resident(it));
        is_resident.then_some(all)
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

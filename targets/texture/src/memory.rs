//! The memory in which texels lie.

/// Device memory, as the texture unit and the transfers reach it.
pub trait TexelMemory {
    /// What an access to an unmapped address gives.
    type Error;

    /// Reads one to eight bytes at any alignment, as a little-endian number.
    fn load(&self, address: u64, bytes: usize) -> Result<u64, Self::Error>;

    /// Writes the low one to eight bytes of `value` at any alignment.
    fn store(&self, address: u64, bytes: usize, value: u64) -> Result<(), Self::Error>;

    /// Whether the texel that starts here has memory behind it. One that has none reads as zero,
    /// and a store to it is dropped.
    fn is_resident(&self, _address: u64) -> bool {
        true
    }

    /// The address of the custom border colours, which a register of the chip holds. Each is a
    /// [`Texel`](crate::Texel) of 16 bytes.
    fn border_table(&self) -> u64 {
        0
    }

    /// Reads a texel or a compressed block, of up to 16 bytes.
    #[inline(always)]
    fn load_block(&self, address: u64, bytes: u32) -> Result<u128, Self::Error> {
        let bytes = bytes as usize;
        let mut bits = u128::from(self.load(address, bytes.min(8))?);
        if bytes > 8 {
            bits |= u128::from(self.load(address.wrapping_add(8), bytes - 8)?) << 64;
        }
        Ok(bits)
    }

    /// Reads the four texels or blocks that a filter blends. It gives nothing if one is not
    /// resident or cannot be read. It may give nothing in other rare cases, too.
    #[inline(always)]
    fn load_four(&self, addresses: [u64; 4], bytes: u32) -> Option<[u128; 4]> {
        let mut all = [0; 4];
        for (bits, address) in all.iter_mut().zip(addresses) {
            if !self.is_resident(address) {
                return None;
            }
            *bits = self.load_block(address, bytes).ok()?;
        }
        Some(all)
    }

    /// Writes a texel or a compressed block, of up to 16 bytes.
    #[inline]
    fn store_block(&self, address: u64, bytes: u32, bits: u128) -> Result<(), Self::Error> {
        let bytes = bytes as usize;
        self.store(address, bytes.min(8), bits as u64)?;
        if bytes > 8 {
            self.store(address.wrapping_add(8), bytes - 8, (bits >> 64) as u64)?;
        }
        Ok(())
    }
}

//! The start of a structure. A shader reads only its first dword, and the rest is the builder's.

use crate::{Bounds, Referent};
use std::array::from_fn;

/// What a structure says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// Bytes from the structure's address to its root.
    pub root_offset: u32,
    /// The size of the whole structure.
    pub bytes: u32,
    /// The instances, active or not. The address that each refers to follows the header.
    pub instances: u32,
    /// A box around all that it holds.
    pub bounds: Bounds,
}

impl Header {
    /// Its size in memory.
    pub const BYTES: usize = 40;

    /// Reads one from the first bytes of a structure, if they are enough.
    pub fn read(structure: &[u8]) -> Option<Self> {
        let (words, _) = structure.get(..Self::BYTES)?.as_chunks();
        let word = |index: usize| u32::from_le_bytes(words[index]);
        let corner = |first: usize| from_fn(|axis| f32::from_bits(word(first + axis)));
        Some(Self {
            root_offset: word(0),
            bytes: word(1),
            instances: word(2),
            bounds: Bounds {
                min: corner(3),
                max: corner(6),
            },
        })
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        let counts = [self.root_offset, self.bytes, self.instances];
        counts.into_iter().chain(self.bounds.words())
    }

    /// Where the structure lists the address that each instance refers to, in 64 bits.
    pub fn references(&self) -> std::ops::Range<usize> {
        Self::BYTES..Self::BYTES + size_of::<u64>() * self.instances as usize
    }

    /// The structure as an instance refers to it, if it lies at this address.
    pub fn at(self, address: u64) -> Referent {
        Referent {
            address,
            header: self,
        }
    }
}

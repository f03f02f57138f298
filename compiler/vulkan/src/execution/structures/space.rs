//! Reads what a build or a copy starts from, in the device's memory or the host's.

use crate::execution::drawing::Result;
use shc_gpu::Memory;
use shc_rays::Header;

/// The memory in which the inputs of a build and serialised structures lie. The structures
/// themselves are always in the device's.
pub trait Space {
    fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>>;
    fn write(&self, address: u64, bytes: &[u8]) -> Result;
    /// The device address of the structure that an instance refers to. 0 stays 0.
    fn resolve(&self, reference: u64) -> u64;
    /// The inverse of that.
    fn references_to(&self, addresses: Vec<u64>) -> Vec<u64>;
}

impl Space for Memory {
    fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>> {
        Ok(Memory::read(self, address, bytes)?)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result {
        Ok(Memory::write(self, address, bytes)?)
    }

    fn resolve(&self, reference: u64) -> u64 {
        reference
    }

    fn references_to(&self, addresses: Vec<u64>) -> Vec<u64> {
        addresses
    }
}

pub fn header_of(structure: &[u8]) -> Result<Header> {
    Ok(Header::read(structure).ok_or("an acceleration structure has not been built")?)
}

pub fn header_at(memory: &Memory, address: u64) -> Result<Header> {
    header_of(&memory.read(address, Header::BYTES)?)
}

//! Buffers, which are bound to memory or are sparse.

use crate::abi::Result;
use crate::capabilities::limits::MAX_ALLOCATION_BYTES;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use crate::objects::memory::{DeviceMemory, Span};
use crate::objects::sparse::{Pages, Sparse};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Buffer {
    pub bytes: u64,
    /// Zero until memory is bound, so that a use before then faults.
    address: AtomicU64,
    pub sparse: Option<Arc<Sparse>>,
}

impl Buffer {
    /// None unless it is sparse.
    pub fn pages(info: &vk::BufferCreateInfo) -> Option<Pages> {
        let is_sparse = info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING);
        is_sparse.then_some(Pages::Opaque(info.size))
    }

    pub fn new(gpu: &Arc<Gpu>, info: &vk::BufferCreateInfo) -> Result<Self> {
        if info.size > MAX_ALLOCATION_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let sparse = Self::pages(info)
            .map(|pages| Sparse::new(gpu, pages))
            .transpose()?;
        Ok(Self {
            bytes: info.size,
            address: AtomicU64::new(sparse.as_ref().map_or(0, |it| it.storage.address(0))),
            sparse,
        })
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) {
        self.address.store(memory.address(offset), Relaxed);
    }

    pub fn address(&self, offset: u64) -> u64 {
        self.address.load(Relaxed).wrapping_add(offset)
    }

    /// No more than the buffer has left, which is also what `VK_WHOLE_SIZE` means.
    pub fn span(&self, offset: u64, bytes: u64) -> Span {
        Span {
            address: self.address(offset),
            bytes: bytes.min(self.bytes.saturating_sub(offset)),
        }
    }
}

impl Handle for vk::Buffer {
    type Body = Buffer;
}

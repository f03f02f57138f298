//! Device memory, and the buffers that are bound to it.

use crate::abi::Result;
use crate::capabilities::limits::{MAP_ALIGNMENT, MAX_ALLOCATION_BYTES};
use crate::capabilities::memory::HEAP_BYTES;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct DeviceMemory {
    gpu: Arc<Gpu>,
    heap: usize,
    pub bytes: u64,
    pub address: u64,
    /// The simulator's allocation, in which this one starts at `first_word` so that its mapping is
    /// aligned.
    words: Arc<[AtomicU64]>,
    first_word: usize,
}

impl DeviceMemory {
    pub fn new(gpu: &Arc<Gpu>, heap: usize, bytes: u64) -> Result<Self> {
        let take = |used: u64| {
            (bytes <= MAX_ALLOCATION_BYTES && used + bytes <= HEAP_BYTES).then(|| used + bytes)
        };
        gpu.heap_usage[heap]
            .try_update(Relaxed, Relaxed, take)
            .map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut memory = gpu.memory.write().unwrap();
        let made = memory
            .allocate(bytes as u32 + MAP_ALIGNMENT as u32)
            .and_then(|at| Ok((at, memory.words(at)?)));
        let (start, words) = made.map_err(|_| {
            gpu.heap_usage[heap].fetch_sub(bytes, Relaxed);
            vk::Result::ERROR_TOO_MANY_OBJECTS
        })?;
        // The host's allocator aligns to `BUFFER_ALIGNMENT`, so the device address stays that well
        // aligned.
        let first_word = words.as_ptr().align_offset(MAP_ALIGNMENT);
        Ok(Self {
            gpu: gpu.clone(),
            heap,
            bytes,
            address: start + 8 * first_word as u64,
            words,
            first_word,
        })
    }

    pub fn mapping(&self) -> *mut u8 {
        self.words[self.first_word..].as_ptr().cast_mut().cast()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.gpu.memory.write().unwrap().free(self.address);
        self.gpu.heap_usage[self.heap].fetch_sub(self.bytes, Relaxed);
    }
}

pub struct Buffer {
    pub bytes: u64,
    /// Zero until memory is bound, so that a use before then faults.
    address: AtomicU64,
}

/// Bytes of device memory.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Buffer {
    pub fn new(bytes: u64) -> Self {
        Self {
            bytes,
            address: AtomicU64::new(0),
        }
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) {
        self.address.store(memory.address + offset, Relaxed);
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

impl Handle for vk::DeviceMemory {
    type Body = DeviceMemory;
}

impl Handle for vk::Buffer {
    type Body = Buffer;
}

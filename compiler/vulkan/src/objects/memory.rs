//! Allocations of device memory.

use crate::abi::Result;
use crate::capabilities::limits::{MAP_ALIGNMENT, MAX_ALLOCATION_BYTES};
use crate::capabilities::memory::HEAP_BYTES;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct DeviceMemory {
    gpu: Arc<Gpu>,
    heap: usize,
    pub bytes: u64,
    mapped: shc_gpu::Mapping,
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
        let mapped = memory
            .allocate_mapped(bytes as u32, MAP_ALIGNMENT)
            .map_err(|_| {
                gpu.heap_usage[heap].fetch_sub(bytes, Relaxed);
                vk::Result::ERROR_TOO_MANY_OBJECTS
            })?;
        Ok(Self {
            gpu: gpu.clone(),
            heap,
            bytes,
            mapped,
        })
    }

    pub fn mapping(&self) -> *mut u8 {
        let words = &self.mapped.words[self.mapped.first_word..];
        words.as_ptr().cast_mut().cast()
    }

    pub fn address(&self, offset: u64) -> u64 {
        self.mapped.address + offset
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.gpu.memory.write().unwrap().free(self.address(0));
        self.gpu.heap_usage[self.heap].fetch_sub(self.bytes, Relaxed);
    }
}

/// Bytes of device memory.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Handle for vk::DeviceMemory {
    type Body = DeviceMemory;
}

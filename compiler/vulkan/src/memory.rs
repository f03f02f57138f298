//! Device memory and buffers. Every heap is the simulator's memory, which the host can map and which is coherent.

use crate::abi::{self, Result};
use crate::capabilities::limits::{BUFFER_ALIGNMENT, MAP_ALIGNMENT, MAX_ALLOCATION_BYTES};
use crate::gpu::Gpu;
use crate::object::{Handle, create};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const HEAP_BYTES: u64 = 4 << 30;
const MAPPABLE: Flags = Flags::from_raw(
    Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw() | Flags::HOST_CACHED.as_raw(),
);
const TYPES: [vk::MemoryType; 3] = [
    vk::MemoryType {
        property_flags: Flags::DEVICE_LOCAL,
        heap_index: 0,
    },
    vk::MemoryType {
        property_flags: MAPPABLE,
        heap_index: 1,
    },
    vk::MemoryType {
        property_flags: Flags::from_raw(Flags::DEVICE_LOCAL.as_raw() | MAPPABLE.as_raw()),
        heap_index: 0,
    },
];

pub unsafe extern "system" fn properties(
    _: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties,
) {
    let heaps = [
        vk::MemoryHeapFlags::DEVICE_LOCAL,
        vk::MemoryHeapFlags::empty(),
    ];
    let heaps = heaps.map(|flags| vk::MemoryHeap {
        size: HEAP_BYTES,
        flags,
    });
    out.write(
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&TYPES)
            .memory_heaps(&heaps),
    );
}

pub unsafe extern "system" fn properties2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties2,
) {
    properties(device, &raw mut (*out).memory_properties);
}

pub struct DeviceMemory {
    gpu: Arc<Gpu>,
    heap: usize,
    bytes: u64,
    pub address: u64,
    /// The simulator's allocation, in which this one starts at `first_word` so that its mapping is aligned.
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
        // The host's allocator aligns to `BUFFER_ALIGNMENT`, so the device address stays that well aligned.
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

    fn mapping(&self) -> *mut u8 {
        self.words[self.first_word..].as_ptr().cast_mut().cast()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.gpu.memory.write().unwrap().free(self.address);
        self.gpu.heap_usage[self.heap].fetch_sub(self.bytes, Relaxed);
    }
}

pub unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DeviceMemory,
) -> vk::Result {
    let heap = TYPES[(*info).memory_type_index as usize].heap_index as usize;
    let memory = DeviceMemory::new(&device.get().gpu, heap, (*info).allocation_size);
    memory.map_or_else(|error| error, |memory| create(out, memory))
}

pub unsafe extern "system" fn map(
    _: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    _: u64,
    _: vk::MemoryMapFlags,
    out: *mut *mut c_void,
) -> vk::Result {
    *out = memory.get().mapping().add(offset as usize).cast();
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn unmap(_: vk::Device, _: vk::DeviceMemory) {}

pub unsafe extern "system" fn flush(
    _: vk::Device,
    _: u32,
    _: *const vk::MappedMemoryRange,
) -> vk::Result {
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn commitment(_: vk::Device, memory: vk::DeviceMemory, out: *mut u64) {
    *out = memory.get().bytes;
}

pub unsafe extern "system" fn peer_features(
    _: vk::Device,
    _: u32,
    _: u32,
    _: u32,
    out: *mut vk::PeerMemoryFeatureFlags,
) {
    out.write(vk::PeerMemoryFeatureFlags::COPY_DST);
}

pub fn requirements(bytes: u64) -> vk::MemoryRequirements {
    let size = bytes
        .checked_next_multiple_of(BUFFER_ALIGNMENT)
        .unwrap_or(u64::MAX);
    vk::MemoryRequirements {
        size,
        alignment: BUFFER_ALIGNMENT,
        memory_type_bits: (1 << TYPES.len()) - 1,
    }
}

pub unsafe fn write_requirements(bytes: u64, out: *mut vk::MemoryRequirements2) {
    (*out).memory_requirements = requirements(bytes);
    if let Some(dedicated) = abi::find_mut::<vk::MemoryDedicatedRequirements>((*out).p_next) {
        abi::fill(dedicated, vk::MemoryDedicatedRequirements::default());
    }
}

pub struct Buffer {
    bytes: u64,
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

pub unsafe extern "system" fn create_buffer(
    _: vk::Device,
    info: *const vk::BufferCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Buffer,
) -> vk::Result {
    if (*info).size > MAX_ALLOCATION_BYTES {
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    create(
        out,
        Buffer {
            bytes: (*info).size,
            address: AtomicU64::new(0),
        },
    )
}

pub unsafe extern "system" fn buffer_requirements(
    _: vk::Device,
    buffer: vk::Buffer,
    out: *mut vk::MemoryRequirements,
) {
    out.write(requirements(buffer.get().bytes));
}

pub unsafe extern "system" fn buffer_requirements2(
    _: vk::Device,
    info: *const vk::BufferMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    write_requirements((*info).buffer.get().bytes, out);
}

pub unsafe extern "system" fn planned_buffer_requirements(
    _: vk::Device,
    info: *const vk::DeviceBufferMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    write_requirements((*(*info).p_create_info).size, out);
}

pub unsafe extern "system" fn bind_buffer(
    _: vk::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    buffer
        .get()
        .address
        .store(memory.get().address + offset, Relaxed);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn bind_buffers(
    device: vk::Device,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo,
) -> vk::Result {
    let bind = |info: &vk::BindBufferMemoryInfo| {
        bind_buffer(device, info.buffer, info.memory, info.memory_offset)
    };
    abi::status(
        abi::array(infos, count)
            .iter()
            .try_for_each(|info| bind(info).result()),
    )
}

pub unsafe extern "system" fn buffer_address(
    _: vk::Device,
    info: *const vk::BufferDeviceAddressInfo,
) -> u64 {
    (*info).buffer.get().address(0)
}

/// Capture and replay is not offered, and for that case the answer is zero.
pub unsafe extern "system" fn opaque_address() -> u64 {
    0
}

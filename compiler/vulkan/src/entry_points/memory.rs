//! Allocates and maps memory, and creates and binds buffers.

use crate::abi;
use crate::capabilities::limits::MAX_ALLOCATION_BYTES;
use crate::capabilities::memory::{TYPES, requirements, write_requirements};
use crate::handle::{Handle, create};
use crate::objects::memory::{Buffer, DeviceMemory};
use ash::vk;
use std::ffi::c_void;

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

pub unsafe extern "system" fn create_buffer(
    _: vk::Device,
    info: *const vk::BufferCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Buffer,
) -> vk::Result {
    if (*info).size > MAX_ALLOCATION_BYTES {
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    create(out, Buffer::new((*info).size))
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
    buffer.get().bind(memory.get(), offset);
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

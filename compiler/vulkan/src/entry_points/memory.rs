//! Allocates and maps memory, and creates and binds buffers.

use crate::abi;
use crate::capabilities::limits::BUFFER_ALIGNMENT;
use crate::capabilities::memory::{TYPES, requirements, write_requirements};
use crate::capabilities::sparse;
use crate::handle::{Handle, create};
use crate::objects::buffers::Buffer;
use crate::objects::memory::DeviceMemory;
use crate::objects::sparse::Pages;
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

pub unsafe extern "system" fn map2(
    device: vk::Device,
    info: *const vk::MemoryMapInfoKHR,
    out: *mut *mut c_void,
) -> vk::Result {
    let info = &*info;
    map(device, info.memory, info.offset, info.size, info.flags, out)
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
    device: vk::Device,
    info: *const vk::BufferCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Buffer,
) -> vk::Result {
    let buffer = Buffer::new(&device.get().gpu, &*info);
    buffer.map_or_else(|error| error, |buffer| create(out, buffer))
}

/// What a buffer or an image asks of memory.
pub fn needs_of(bytes: u64, alignment: u64, pages: Option<Pages>) -> vk::MemoryRequirements {
    match pages {
        Some(pages) => sparse::requirements(pages.count()),
        None => requirements(bytes, alignment),
    }
}

fn buffer_needs(buffer: &Buffer) -> vk::MemoryRequirements {
    let pages = buffer.sparse.as_ref().map(|sparse| sparse.pages);
    needs_of(buffer.bytes, BUFFER_ALIGNMENT, pages)
}

pub unsafe extern "system" fn buffer_requirements(
    _: vk::Device,
    buffer: vk::Buffer,
    out: *mut vk::MemoryRequirements,
) {
    out.write(buffer_needs(buffer.get()));
}

pub unsafe extern "system" fn buffer_requirements2(
    _: vk::Device,
    info: *const vk::BufferMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    write_requirements(buffer_needs((*info).buffer.get()), out);
}

pub unsafe extern "system" fn planned_buffer_requirements(
    _: vk::Device,
    info: *const vk::DeviceBufferMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    let info = &*(*info).p_create_info;
    write_requirements(
        needs_of(info.size, BUFFER_ALIGNMENT, Buffer::pages(info)),
        out,
    );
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

/// Says that one bind of several has succeeded, if its chain asks.
pub unsafe fn report_bound(chain: *const c_void) {
    if let Some(status) = abi::find::<vk::BindMemoryStatusKHR>(chain) {
        status.p_result.write(vk::Result::SUCCESS);
    }
}

pub unsafe extern "system" fn bind_buffers(
    _: vk::Device,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo,
) -> vk::Result {
    for info in abi::array(infos, count) {
        info.buffer
            .get()
            .bind(info.memory.get(), info.memory_offset);
        report_bound(info.p_next);
    }
    vk::Result::SUCCESS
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

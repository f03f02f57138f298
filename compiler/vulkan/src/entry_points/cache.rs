//! Creates, saves and merges pipeline caches.

use crate::abi;
use crate::handle::{Handle, create};
use crate::objects::cache::Cache;
use ash::vk;
use std::ffi::c_void;

pub unsafe extern "system" fn create_cache(
    device: vk::Device,
    info: *const vk::PipelineCacheCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::PipelineCache,
) -> vk::Result {
    let data = abi::bytes((*info).p_initial_data, (*info).initial_data_size);
    create(out, Cache::new(device.get().gpu.settings.config, data))
}

pub unsafe extern "system" fn data(
    _: vk::Device,
    cache: vk::PipelineCache,
    size: *mut usize,
    out: *mut c_void,
) -> vk::Result {
    let room = if out.is_null() { usize::MAX } else { *size };
    *size = 0;
    for piece in cache.get().pieces() {
        if piece.len() > room - *size {
            return vk::Result::INCOMPLETE;
        }
        if !out.is_null() {
            out.byte_add(*size)
                .copy_from(piece.as_ptr().cast(), piece.len());
        }
        *size += piece.len();
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn merge(
    _: vk::Device,
    into: vk::PipelineCache,
    count: u32,
    sources: *const vk::PipelineCache,
) -> vk::Result {
    for source in abi::array(sources, count) {
        into.get().merge(source.get());
    }
    vk::Result::SUCCESS
}

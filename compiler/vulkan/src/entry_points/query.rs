//! The host's side of query pools.

use crate::abi::status;
use crate::handle::{Handle, create};
use crate::objects::query::{Pool, Request};
use ash::vk::{self, QueryResultFlags as Flags};
use std::ffi::c_void;

pub unsafe extern "system" fn create_pool(
    _: vk::Device,
    info: *const vk::QueryPoolCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::QueryPool,
) -> vk::Result {
    create(out, Pool::new(&*info))
}

pub unsafe extern "system" fn reset(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
) {
    pool.get()
        .store(&device.get().gpu, first..first + count, None);
}

pub unsafe extern "system" fn results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    out: *mut c_void,
    stride: u64,
    flags: Flags,
) -> vk::Result {
    let request = Request {
        queries: first..first + count,
        stride,
        flags,
    };
    status(
        pool.get()
            .results(&device.get().gpu, &request, |offset, number| {
                if offset as usize + number.len() <= size {
                    out.byte_add(offset as usize)
                        .copy_from(number.as_ptr().cast(), number.len());
                }
            }),
    )
}

//! The queries of sparse images, and the binds that a queue makes.

use crate::abi::{self, enumerate, enumerate_with, status};
use crate::capabilities::formats::image_limits;
use crate::capabilities::sparse::{PAGE_BYTES, format_properties, image_requirements};
use crate::entry_points::images::image_of;
use crate::entry_points::queue::between_semaphores;
use crate::execution::queue::Step;
use crate::handle::Handle;
use crate::objects::images::{Image, kind_of};
use crate::objects::sparse::{Backing, Pages, Rebind, Sparse, pages_of_box};
use ash::vk;
use shc_texture::Format;
use std::sync::Arc;

unsafe fn properties_of(
    device: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSparseImageFormatInfo2,
) -> Option<vk::SparseImageFormatProperties> {
    let image = vk::PhysicalDeviceImageFormatInfo2::default()
        .format(info.format)
        .ty(info.ty)
        .tiling(info.tiling)
        .usage(info.usage)
        .flags(vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY);
    let is_offered = image_limits(device.get(), &image).is_some();
    let format = Format::from_vulkan(info.format.as_raw())?;
    let has_one_sample = info.samples == vk::SampleCountFlags::TYPE_1;
    (is_offered && has_one_sample).then(|| format_properties(format, kind_of(info.ty)))
}

pub unsafe extern "system" fn properties(
    device: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    samples: vk::SampleCountFlags,
    usage: vk::ImageUsageFlags,
    tiling: vk::ImageTiling,
    count: *mut u32,
    out: *mut vk::SparseImageFormatProperties,
) {
    let info = vk::PhysicalDeviceSparseImageFormatInfo2 {
        format,
        ty,
        samples,
        usage,
        tiling,
        ..Default::default()
    };
    let _ = enumerate(properties_of(device, &info), count, out);
}

pub unsafe extern "system" fn properties2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceSparseImageFormatInfo2,
    count: *mut u32,
    out: *mut vk::SparseImageFormatProperties2,
) {
    let store = |place: *mut vk::SparseImageFormatProperties2, one| (*place).properties = one;
    let _ = enumerate_with(properties_of(device, &*info), count, out, store);
}

/// None unless it can be partly resident.
fn needs(image: &Image) -> Option<vk::SparseImageMemoryRequirements> {
    match image.pages? {
        Pages::Boxes(image) => Some(image_requirements(&image)),
        Pages::Opaque(_) => None,
    }
}

unsafe fn store_needs(
    place: *mut vk::SparseImageMemoryRequirements2,
    needs: vk::SparseImageMemoryRequirements,
) {
    (*place).memory_requirements = needs;
}

pub unsafe extern "system" fn requirements(
    _: vk::Device,
    image: vk::Image,
    count: *mut u32,
    out: *mut vk::SparseImageMemoryRequirements,
) {
    let _ = enumerate(needs(image.get()), count, out);
}

pub unsafe extern "system" fn requirements2(
    _: vk::Device,
    info: *const vk::ImageSparseMemoryRequirementsInfo2,
    count: *mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    let needs = needs((*info).image.get());
    let _ = enumerate_with(needs, count, out, |place, one| store_needs(place, one));
}

pub unsafe extern "system" fn planned_requirements(
    device: vk::Device,
    info: *const vk::DeviceImageMemoryRequirements,
    count: *mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    let image = image_of(device, (*info).p_create_info).ok();
    let needs = image.as_ref().and_then(needs);
    let _ = enumerate_with(needs, count, out, |place, one| store_needs(place, one));
}

/// Gives these pages one page of memory after another, or unbinds them if it is null.
unsafe fn backed(
    pages: impl IntoIterator<Item = usize>,
    memory: vk::DeviceMemory,
    offset: u64,
) -> impl Iterator<Item = (usize, Option<Backing>)> {
    let offsets = (offset..).step_by(PAGE_BYTES as usize);
    let backing = move |offset| memory.optional().map(|_| (memory.share(), offset));
    pages.into_iter().zip(offsets.map(backing))
}

unsafe fn of_bytes(
    resource: &Option<Arc<Sparse>>,
    binds: &[vk::SparseMemoryBind],
) -> Option<Rebind> {
    let pages = binds.iter().flat_map(|bind| {
        let first = bind.resource_offset / PAGE_BYTES;
        let end = (bind.resource_offset + bind.size).div_ceil(PAGE_BYTES);
        backed(
            first as usize..end as usize,
            bind.memory,
            bind.memory_offset,
        )
    });
    Some(Rebind {
        resource: resource.clone()?,
        pages: pages.collect(),
    })
}

unsafe fn of_texels(info: &vk::SparseImageMemoryBindInfo) -> Option<Rebind> {
    let image = info.image.get().described();
    let pages = abi::array(info.p_binds, info.bind_count)
        .iter()
        .flat_map(|bind| backed(pages_of_box(&image, bind), bind.memory, bind.memory_offset));
    Some(Rebind {
        resource: info.image.get().sparse.clone()?,
        pages: pages.collect(),
    })
}

pub unsafe extern "system" fn bind(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> vk::Result {
    let steps = abi::array(batches, count).iter().flat_map(|batch| {
        let buffers = abi::array(batch.p_buffer_binds, batch.buffer_bind_count)
            .iter()
            .map(|it| {
                of_bytes(
                    &it.buffer.get().sparse,
                    abi::array(it.p_binds, it.bind_count),
                )
            });
        let opaque = abi::array(batch.p_image_opaque_binds, batch.image_opaque_bind_count)
            .iter()
            .map(|it| {
                of_bytes(
                    &it.image.get().sparse,
                    abi::array(it.p_binds, it.bind_count),
                )
            });
        let images = abi::array(batch.p_image_binds, batch.image_bind_count)
            .iter()
            .map(|it| of_texels(it));
        let rebinds = buffers.chain(opaque).chain(images).flatten().collect();
        between_semaphores(
            batch.p_next,
            abi::array(batch.p_wait_semaphores, batch.wait_semaphore_count),
            [Step::Rebind(rebinds)],
            abi::array(batch.p_signal_semaphores, batch.signal_semaphore_count),
        )
    });
    status(queue.get().submit(steps, fence))
}

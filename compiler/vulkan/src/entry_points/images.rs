//! Creates and binds images, and creates views and samplers.

use crate::abi::{self, Result};
use crate::capabilities::memory::write_requirements;
use crate::entry_points::memory::{needs_of, report_bound};
use crate::handle::{Handle, create};
use crate::objects::images::{BufferView, Image, ImageView};
use crate::objects::samplers::SamplerObject;
use ash::vk;

unsafe fn try_create<H: Handle>(out: *mut H, made: Result<H::Body>) -> vk::Result {
    made.map_or_else(|error| error, |body| create(out, body))
}

/// Without the storage of a sparse one.
pub unsafe fn image_of(device: vk::Device, info: *const vk::ImageCreateInfo) -> Result<Image> {
    Image::new(device.get().gpu.settings.generation(), &*info)
}

pub unsafe extern "system" fn create_image(
    device: vk::Device,
    info: *const vk::ImageCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Image,
) -> vk::Result {
    let image = image_of(device, info).and_then(|image| image.with_storage(&device.get().gpu));
    try_create(out, image)
}

pub unsafe extern "system" fn create_view(
    _: vk::Device,
    info: *const vk::ImageViewCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::ImageView,
) -> vk::Result {
    try_create(out, ImageView::new(&*info))
}

pub unsafe extern "system" fn create_buffer_view(
    device: vk::Device,
    info: *const vk::BufferViewCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::BufferView,
) -> vk::Result {
    let generation = device.get().gpu.settings.generation();
    try_create(out, BufferView::new(generation, &*info))
}

pub unsafe extern "system" fn create_sampler(
    device: vk::Device,
    info: *const vk::SamplerCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Sampler,
) -> vk::Result {
    let device = device.get();
    let generation = device.gpu.settings.generation();
    try_create(out, SamplerObject::new(generation, &device.borders, &*info))
}

pub unsafe extern "system" fn refuse_conversion() -> vk::Result {
    abi::report("Y'CbCr conversions are not supported");
    vk::Result::ERROR_FEATURE_NOT_PRESENT
}

fn needs(image: &Image) -> vk::MemoryRequirements {
    needs_of(
        image.described().size(),
        shc_texture::Image::ALIGNMENT,
        image.pages,
    )
}

pub unsafe extern "system" fn image_requirements(
    _: vk::Device,
    image: vk::Image,
    out: *mut vk::MemoryRequirements,
) {
    out.write(needs(image.get()));
}

pub unsafe extern "system" fn image_requirements2(
    _: vk::Device,
    info: *const vk::ImageMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    write_requirements(needs((*info).image.get()), out);
}

/// No memory suits an image that cannot be created.
pub unsafe extern "system" fn planned_requirements(
    device: vk::Device,
    info: *const vk::DeviceImageMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    let image = image_of(device, (*info).p_create_info);
    write_requirements(image.as_ref().map(needs).unwrap_or_default(), out);
}

pub unsafe extern "system" fn bind(
    _: vk::Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    image.get().bind(memory.get(), offset);
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn bind_many(
    _: vk::Device,
    count: u32,
    infos: *const vk::BindImageMemoryInfo,
) -> vk::Result {
    for info in abi::array(infos, count) {
        let shared = abi::find::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
        let slot =
            shared.and_then(|it| it.swapchain.optional()?.slots.get(it.image_index as usize));
        match slot {
            Some(slot) => info.image.get().bind(&slot.memory, 0),
            None => info.image.get().bind(info.memory.get(), info.memory_offset),
        }
        report_bound(info.p_next);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn layout(
    _: vk::Device,
    image: vk::Image,
    part: *const vk::ImageSubresource,
    out: *mut vk::SubresourceLayout,
) {
    out.write(image.get().layout(&*part));
}

pub unsafe extern "system" fn layout2(
    _: vk::Device,
    image: vk::Image,
    part: *const vk::ImageSubresource2KHR,
    out: *mut vk::SubresourceLayout2KHR,
) {
    (*out).subresource_layout = image.get().layout(&(*part).image_subresource);
}

pub unsafe extern "system" fn planned_layout(
    device: vk::Device,
    info: *const vk::DeviceImageSubresourceInfoKHR,
    out: *mut vk::SubresourceLayout2KHR,
) {
    let part = &(*(*info).p_subresource).image_subresource;
    let layout = image_of(device, (*info).p_create_info).map(|image| image.layout(part));
    (*out).subresource_layout = layout.unwrap_or_default();
}

//! Creates render passes and framebuffers, and records the start and the end of rendering.

use crate::abi;
use crate::entry_points::draws::record;
use crate::handle::{Handle, create};
use crate::objects::drawing::Drawing;
use crate::objects::render_pass::{Framebuffer, RenderPass};
use crate::objects::rendering::Rendering;
use ash::vk;

pub unsafe extern "system" fn create_pass(
    _: vk::Device,
    info: *const vk::RenderPassCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::RenderPass,
) -> vk::Result {
    create(out, RenderPass::first_form(&*info))
}

pub unsafe extern "system" fn create_pass2(
    _: vk::Device,
    info: *const vk::RenderPassCreateInfo2,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::RenderPass,
) -> vk::Result {
    create(out, RenderPass::second_form(&*info))
}

pub unsafe extern "system" fn create_framebuffer(
    _: vk::Device,
    info: *const vk::FramebufferCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Framebuffer,
) -> vk::Result {
    create(out, Framebuffer::new(&*info))
}

/// Any render area is as quick as any other.
pub unsafe extern "system" fn granularity<Pass>(_: vk::Device, _: Pass, out: *mut vk::Extent2D) {
    out.write(vk::Extent2D::default().width(1).height(1));
}

pub unsafe extern "system" fn granularity2(
    device: vk::Device,
    _: *const vk::RenderingAreaInfoKHR,
    out: *mut vk::Extent2D,
) {
    granularity(device, (), out);
}

pub unsafe extern "system" fn begin<Contents>(
    commands: vk::CommandBuffer,
    info: *const vk::RenderPassBeginInfo,
    _: Contents,
) {
    let subpasses = (*info).render_pass.get().begin(&*info);
    record(commands, Drawing::Begin(subpasses));
}

pub unsafe extern "system" fn begin2(
    commands: vk::CommandBuffer,
    info: *const vk::RenderPassBeginInfo,
    _: *const vk::SubpassBeginInfo,
) {
    begin(commands, info, ());
}

pub unsafe extern "system" fn begin_rendering(
    commands: vk::CommandBuffer,
    info: *const vk::RenderingInfo,
) {
    record(commands, Drawing::Begin(vec![Rendering::dynamic(&*info)]));
}

/// Every command that ends a subpass, whether or not another follows.
pub unsafe extern "system" fn advance(commands: vk::CommandBuffer) {
    record(commands, Drawing::Advance);
}

pub unsafe extern "system" fn clear_attachments(
    commands: vk::CommandBuffer,
    attachment_count: u32,
    attachments: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    let attachments = abi::array(attachments, attachment_count).to_vec();
    let rects = abi::array(rects, rect_count).to_vec();
    record(commands, Drawing::Clear(attachments, rects));
}

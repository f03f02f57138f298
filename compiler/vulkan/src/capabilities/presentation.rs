//! What a swapchain can be like.

use crate::settings::Settings;
use ash::vk::{self, ImageUsageFlags as Usage};
use shc_texture::Image;

/// The bytes are shown as they are, so each is in the colour space sRGB.
pub const FORMATS: [vk::Format; 4] = [
    vk::Format::B8G8R8A8_SRGB,
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_SRGB,
    vk::Format::R8G8B8A8_UNORM,
];

/// They are all alike: the picture is copied to the window at once, with no wait for the display.
pub const MODES: [vk::PresentModeKHR; 4] = [
    vk::PresentModeKHR::IMMEDIATE,
    vk::PresentModeKHR::MAILBOX,
    vk::PresentModeKHR::FIFO,
    vk::PresentModeKHR::FIFO_RELAXED,
];

/// Vulkan demands that the images of a swapchain can be rendered to.
pub fn is_offered(device: &Settings) -> bool {
    device.draws() || device.claims_graphics
}

/// Those of a surface with this size, or with none of its own.
pub fn capabilities(
    size: Option<vk::Extent2D>,
    alpha_modes: vk::CompositeAlphaFlagsKHR,
) -> vk::SurfaceCapabilitiesKHR {
    let square = |side| vk::Extent2D::default().width(side).height(side);
    let chosen_by_swapchain = square(u32::MAX);
    let no_limit = 0;
    vk::SurfaceCapabilitiesKHR {
        min_image_count: 2,
        max_image_count: no_limit,
        current_extent: size.unwrap_or(chosen_by_swapchain),
        min_image_extent: size.unwrap_or(square(1)),
        max_image_extent: size.unwrap_or(square(Image::MAX_SIDE)),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: alpha_modes,
        supported_usage_flags: Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::SAMPLED
            | Usage::STORAGE
            | Usage::COLOR_ATTACHMENT
            | Usage::INPUT_ATTACHMENT,
    }
}

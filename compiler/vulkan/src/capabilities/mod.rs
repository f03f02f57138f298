//! What the physical device says of itself.

pub mod extensions;
pub mod features;
pub mod formats;
pub mod limits;
pub mod matrices;
pub mod properties;

use crate::abi::{self, enumerate, enumerate_with};
use crate::object::Handle;
use ash::vk;

pub const API_VERSION: u32 = vk::HEADER_VERSION_COMPLETE;

/// There are two, since applications look for a second family to compute beside their main one.
unsafe fn queue_families(device: vk::PhysicalDevice) -> [vk::QueueFamilyProperties; 2] {
    let claimed = if device.get().claims_graphics {
        vk::QueueFlags::GRAPHICS
    } else {
        vk::QueueFlags::empty()
    };
    [claimed, vk::QueueFlags::empty()].map(|more| vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER | more,
        queue_count: 2,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D {
            width: 1,
            height: 1,
            depth: 1,
        },
    })
}

pub unsafe extern "system" fn queues(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    let _ = enumerate(queue_families(device), count, out);
}

pub unsafe extern "system" fn queues2(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    let _ = enumerate_with(queue_families(device), count, out, |place, one| {
        (*place).queue_family_properties = one
    });
}

/// Answers a query whose structure only has to say "none".
pub unsafe extern "system" fn nothing<Answer: vk::TaggedStructure + Default>(
    _: vk::PhysicalDevice,
    _: *const std::ffi::c_void,
    out: *mut Answer,
) {
    abi::fill(out, Answer::default());
}

pub unsafe extern "system" fn tools(
    _: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::PhysicalDeviceToolProperties,
) -> vk::Result {
    enumerate([], count, out)
}

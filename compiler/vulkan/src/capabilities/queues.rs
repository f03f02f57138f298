//! The families of queues.

use crate::settings::Settings;
use ash::vk;

/// There are two, since applications look for a second family to compute beside their main one.
pub fn families(device: &Settings) -> [vk::QueueFamilyProperties; 2] {
    let graphics = if device.draws() || device.claims_graphics {
        vk::QueueFlags::GRAPHICS
    } else {
        vk::QueueFlags::empty()
    };
    [graphics, vk::QueueFlags::empty()].map(|more| vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::COMPUTE
            | vk::QueueFlags::TRANSFER
            | vk::QueueFlags::SPARSE_BINDING
            | more,
        queue_count: 2,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D {
            width: 1,
            height: 1,
            depth: 1,
        },
    })
}

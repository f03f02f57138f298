//! The queries of what the driver and its physical device offer.

use crate::abi::{self, enumerate, enumerate_with, fixed_text};
use crate::capabilities::extensions::{self, Extension};
use crate::capabilities::{features, matrices, memory, properties, queues};
use crate::handle::Handle;
use ash::vk;
use std::ffi::c_char;

pub unsafe extern "system" fn features(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures,
) {
    out.write(features::first_features(device.get()));
}

pub unsafe extern "system" fn features2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2,
) {
    features::describe(device.get(), out);
}

pub unsafe extern "system" fn properties(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    out.write(properties::version_1_0(device.get().config));
}

pub unsafe extern "system" fn properties2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    properties::describe(device.get(), out);
}

pub unsafe extern "system" fn memory(
    _: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties,
) {
    out.write(memory::properties());
}

pub unsafe extern "system" fn memory2(
    _: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties2,
) {
    (*out).memory_properties = memory::properties();
}

pub unsafe extern "system" fn matrices(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR,
) -> vk::Result {
    enumerate_with(
        matrices::products(device.get()),
        count,
        out,
        |place, product| abi::fill(place, product),
    )
}

pub unsafe extern "system" fn queues(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    let _ = enumerate(queues::families(device.get()), count, out);
}

pub unsafe extern "system" fn queues2(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    let _ = enumerate_with(queues::families(device.get()), count, out, |place, one| {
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

unsafe fn list_extensions(
    list: &[Extension],
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    if !layer.is_null() {
        return vk::Result::ERROR_LAYER_NOT_PRESENT;
    }
    let describe = |&(name, spec_version): &Extension| vk::ExtensionProperties {
        extension_name: fixed_text(&name.to_string_lossy()),
        spec_version,
    };
    enumerate(list.iter().map(describe), count, out)
}

pub unsafe extern "system" fn instance_extensions(
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    list_extensions(extensions::INSTANCE, layer, count, out)
}

pub unsafe extern "system" fn device_extensions(
    device: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    list_extensions(&extensions::offered_by(device.get()), layer, count, out)
}

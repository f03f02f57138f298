//! A prototype Vulkan 1.3 compute driver. It compiles with shc's public interface and executes on the simulator.
//!
//! The part that embeds the compiler is `pipeline`, and `execute` launches what that made. The rest is what any
//! driver has.
//!
//! As in other drivers, pointers and handles are trusted to be as the specification's valid usage demands. Shaders
//! and pipeline cache data are not trusted. No panic unwinds into the caller: one in the compiler fails the pipeline,
//! and one in the simulator loses the device.

mod abi;
mod cache;
mod capabilities;
mod commands;
mod descriptors;
mod device;
mod entry_points;
mod executable;
mod execute;
mod gpu;
mod images;
mod inspect;
mod instance;
mod layouts;
mod memory;
mod object;
mod pipeline;
mod query;
mod queue;
mod settings;
mod sync;

use ash::vk;
use std::ffi::c_char;

/// Agrees on a version of the loader's interface.
///
/// # Safety
/// `version` must point to the newest version that the loader knows.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    /// From this one on, the loader checks the application's API version.
    const INTERFACE: u32 = 5;
    *version = (*version).min(INTERFACE);
    vk::Result::SUCCESS
}

/// Finds an entry point by its name.
///
/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    entry_points::find(&abi::text(name))
}

/// How a loader finds the queries of a physical device that are newer than itself.
///
/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let name = abi::text(name);
    entry_points::find(&name).filter(|_| name.starts_with("vkGetPhysicalDevice"))
}

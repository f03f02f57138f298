//! A prototype Vulkan 1.3 driver. It compiles with shc's public interface and executes on the
//! simulated GPU.
//!
//! The driver is in layers, and each uses only those that are listed after it.
//!
//! | Layer | Holds |
//! |---|---|
//! | `entry_points` | Every function that an application calls, in a file for each area of Vulkan |
//! | `pipeline` | Reads a pipeline into a recipe, and calls the compiler. Read it, with `shc-corpus`, as an example of embedding |
//! | `execution` | The device and its queues, which carry out commands |
//! | `objects` | What the handles stand for: memory, images, descriptors, commands and so on |
//! | `capabilities` | What the physical device says of itself |
//! | `settings`, `handle`, `abi` | The environment, counted references, and Vulkan's conventions |
//!
//! So a new area of Vulkan has a file in `objects` for its state, one in `entry_points` for its
//! functions, and one in `execution` if it has commands.
//!
//! As in other drivers, pointers and handles are trusted to be as the specification's valid usage
//! demands. Shaders and pipeline cache data are not trusted. No panic unwinds into the caller: one
//! in the compiler fails the pipeline, and one in the simulator loses the device.

mod abi;
mod capabilities;
mod entry_points;
mod execution;
mod handle;
mod objects;
mod pipeline;
mod settings;

use ash::vk;
use entry_points::table;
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
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    table::of_instance(instance, name)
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
    table::find(&name).filter(|_| name.starts_with("vkGetPhysicalDevice"))
}

//! Destroying an object gives up the reference that its handle holds.

use crate::handle::Handle;
use ash::vk;

/// The `vkDestroy` of any object of a device.
pub unsafe extern "system" fn destroy<H: Handle>(
    _: vk::Device,
    handle: H,
    _: *const vk::AllocationCallbacks,
) {
    handle.release();
}

/// The `vkDestroy` of an instance or a device.
pub unsafe extern "system" fn destroy_root<H: Handle>(
    handle: H,
    _: *const vk::AllocationCallbacks,
) {
    handle.release();
}

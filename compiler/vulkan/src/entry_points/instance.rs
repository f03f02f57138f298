//! Creates an instance, and lists what it has.

use crate::abi::{self, enumerate, enumerate_with};
use crate::capabilities::extensions;
use crate::capabilities::properties::API_VERSION;
use crate::handle::{Child, Handle, create};
use crate::objects::instance::Instance;
use crate::settings::Settings;
use ash::vk;

pub unsafe extern "system" fn version(out: *mut u32) -> vk::Result {
    *out = API_VERSION;
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Instance,
) -> vk::Result {
    let wanted = abi::array(
        (*info).pp_enabled_extension_names,
        (*info).enabled_extension_count,
    );
    if !extensions::offers(extensions::INSTANCE, wanted) {
        return vk::Result::ERROR_EXTENSION_NOT_PRESENT;
    }
    match Settings::from_environment() {
        Ok(settings) => create(
            out,
            Instance {
                physical_device: Child::new(settings),
            },
        ),
        Err(cause) => {
            abi::report(cause);
            vk::Result::ERROR_INITIALIZATION_FAILED
        }
    }
}

pub unsafe extern "system" fn physical_devices(
    instance: vk::Instance,
    count: *mut u32,
    out: *mut vk::PhysicalDevice,
) -> vk::Result {
    enumerate([instance.get().physical_device.handle()], count, out)
}

pub unsafe extern "system" fn physical_device_groups(
    instance: vk::Instance,
    count: *mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties,
) -> vk::Result {
    let group = vk::PhysicalDeviceGroupProperties::default()
        .physical_devices(&[instance.get().physical_device.handle()]);
    enumerate_with([group], count, out, |place, group| abi::fill(place, group))
}

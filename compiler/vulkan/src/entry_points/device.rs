//! Creates a device, and reaches its queues, its fault and its private data.

use crate::abi::{self, status};
use crate::execution::device::Device;
use crate::handle::{self, Child, Handle, create};
use crate::objects::private_data::PrivateDataSlot;
use ash::vk;
use std::sync::atomic::Ordering::Relaxed;

pub unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    Device::new(physical.get(), &*info).map_or_else(|error| error, |device| create(out, device))
}

pub unsafe extern "system" fn queue(
    device: vk::Device,
    family: u32,
    index: u32,
    out: *mut vk::Queue,
) {
    out.write(
        device
            .get()
            .queues
            .get(&(family, index))
            .map(Child::handle)
            .unwrap_or_default(),
    );
}

pub unsafe extern "system" fn queue2(
    device: vk::Device,
    info: *const vk::DeviceQueueInfo2,
    out: *mut vk::Queue,
) {
    queue(device, (*info).queue_family_index, (*info).queue_index, out);
}

pub unsafe extern "system" fn wait_idle(device: vk::Device) -> vk::Result {
    status(
        device
            .get()
            .queues
            .values()
            .try_for_each(|queue| queue.wait_idle()),
    )
}

pub unsafe extern "system" fn fault_info(
    device: vk::Device,
    counts: *mut vk::DeviceFaultCountsEXT,
    out: *mut vk::DeviceFaultInfoEXT,
) -> vk::Result {
    abi::fill(counts, vk::DeviceFaultCountsEXT::default());
    if let Some(out) = out.as_mut() {
        out.description = abi::fixed_text(device.get().gpu.fault.get().map_or("", String::as_str));
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn create_private_data_slot(
    device: vk::Device,
    _: *const vk::PrivateDataSlotCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::PrivateDataSlot,
) -> vk::Result {
    create(
        out,
        PrivateDataSlot(device.get().private_data_slots.fetch_add(1, Relaxed)),
    )
}

pub unsafe extern "system" fn set_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    handle: u64,
    slot: vk::PrivateDataSlot,
    data: u64,
) -> vk::Result {
    let mut stored = handle::header(handle).private_data.lock().unwrap();
    stored.retain(|&(number, _)| number != slot.get().0);
    stored.push((slot.get().0, data));
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    handle: u64,
    slot: vk::PrivateDataSlot,
    out: *mut u64,
) {
    let stored = handle::header(handle).private_data.lock().unwrap();
    *out = stored
        .iter()
        .find(|&&(number, _)| number == slot.get().0)
        .map_or(0, |&(_, data)| data);
}

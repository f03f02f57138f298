//! A logical device.

use crate::abi::{self, Result, status};
use crate::capabilities::{extensions, features};
use crate::gpu::Gpu;
use crate::object::{self, Child, Handle, create};
use crate::queue::Queue;
use ash::vk;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Device {
    pub gpu: Arc<Gpu>,
    pub robust_buffer_access: bool,
    /// The names of those that are enabled.
    pub extensions: Vec<CString>,
    /// By family and index.
    queues: BTreeMap<(u32, u32), Child<vk::Queue>>,
    private_data_slots: AtomicU64,
}

impl Device {
    unsafe fn new(physical: vk::PhysicalDevice, info: &vk::DeviceCreateInfo) -> Result<Self> {
        let wanted = abi::array(
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        );
        if !extensions::offers(&extensions::offered_by(physical), wanted) {
            return Err(vk::Result::ERROR_EXTENSION_NOT_PRESENT);
        }
        let features =
            features::enabled(physical, info).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
        let (gpu, mut queues) = (Arc::new(Gpu::new(*physical.get())), BTreeMap::new());
        for family in abi::array(info.p_queue_create_infos, info.queue_create_info_count) {
            for index in 0..family.queue_count {
                queues.insert(
                    (family.queue_family_index, index),
                    Child::new(Queue::start(&gpu)?),
                );
            }
        }
        let robust_buffer_access = features.robust_buffer_access != vk::FALSE;
        let extensions = wanted
            .iter()
            .map(|&name| CStr::from_ptr(name).into())
            .collect();
        Ok(Self {
            gpu,
            robust_buffer_access,
            extensions,
            queues,
            private_data_slots: AtomicU64::new(0),
        })
    }
}

pub unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
) -> vk::Result {
    Device::new(physical, &*info).map_or_else(|error| error, |device| create(out, device))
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

/// Its number is never used again, as its address could be.
pub struct PrivateDataSlot(u64);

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
    let mut stored = object::header(handle).private_data.lock().unwrap();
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
    let stored = object::header(handle).private_data.lock().unwrap();
    *out = stored
        .iter()
        .find(|&&(number, _)| number == slot.get().0)
        .map_or(0, |&(_, data)| data);
}

//! A logical device: the state that its objects share, and the queues that work on it.

use crate::abi::{self, Result};
use crate::capabilities::{extensions, features};
use crate::execution::queue::Queue;
use crate::handle::{Child, Handle};
use crate::objects::borders::BorderTable;
use crate::objects::gpu::Gpu;
use crate::settings::Settings;
use ash::vk;
use shc_corpus::recipe::Robustness;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub struct Device {
    pub gpu: Arc<Gpu>,
    /// That of a pipeline which asks for none of its own.
    pub robustness: Robustness,
    pub null_descriptors: bool,
    pub borders: Arc<BorderTable>,
    /// The names of those that are enabled.
    pub extensions: Vec<CString>,
    /// By family and index.
    pub queues: BTreeMap<(u32, u32), Child<vk::Queue>>,
    /// How many have ever been created.
    pub private_data_slots: AtomicU64,
}

impl Device {
    pub unsafe fn new(physical: &Settings, info: &vk::DeviceCreateInfo) -> Result<Self> {
        let wanted = abi::array(
            info.pp_enabled_extension_names,
            info.enabled_extension_count,
        );
        if !extensions::offers(&extensions::offered_by(physical), wanted) {
            return Err(vk::Result::ERROR_EXTENSION_NOT_PRESENT);
        }
        let features =
            features::enabled(physical, info).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
        let gpu = Arc::new(Gpu::new(*physical));
        let mut queues = BTreeMap::new();
        for family in abi::array(info.p_queue_create_infos, info.queue_create_info_count) {
            for index in 0..family.queue_count {
                queues.insert(
                    (family.queue_family_index, index),
                    Child::new(Queue::start(&gpu)?),
                );
            }
        }
        let second = abi::find::<vk::PhysicalDeviceRobustness2FeaturesEXT>(info.p_next);
        let second = second.copied().unwrap_or_default();
        let robustness = if second.robust_buffer_access2 != vk::FALSE {
            Robustness::BufferAccess2
        } else if features.robust_buffer_access != vk::FALSE {
            Robustness::BufferAccess
        } else {
            Robustness::None
        };
        let extensions = wanted
            .iter()
            .map(|&name| CStr::from_ptr(name).into())
            .collect();
        Ok(Self {
            borders: BorderTable::new(&gpu)?,
            gpu,
            robustness,
            null_descriptors: second.null_descriptor != vk::FALSE,
            extensions,
            queues,
            private_data_slots: AtomicU64::new(0),
        })
    }
}

impl Handle for vk::Device {
    type Body = Device;
}

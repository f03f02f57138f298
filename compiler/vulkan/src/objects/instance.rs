//! An instance, and its one physical device.

use crate::handle::{Child, Handle};
use ash::vk;

pub struct Instance {
    pub physical_device: Child<vk::PhysicalDevice>,
}

impl Handle for vk::Instance {
    type Body = Instance;
}

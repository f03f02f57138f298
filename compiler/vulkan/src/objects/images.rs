//! Images, views and samplers, for applications that create one and never use it.
//!
//! An image has no contents. Nothing can tell: a shader that uses one is refused, the host cannot
//! map its texels, and a copy from one into a buffer loses the device. So a clear or a copy into
//! one has nothing to do.

use crate::handle::Handle;
use ash::vk;

pub struct Dummy;

impl Handle for vk::BufferView {
    type Body = Dummy;
}

impl Handle for vk::Image {
    type Body = Dummy;
}

impl Handle for vk::ImageView {
    type Body = Dummy;
}

impl Handle for vk::Sampler {
    type Body = Dummy;
}

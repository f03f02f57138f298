//! A slot in which an application keeps a number for any object.

use crate::handle::Handle;
use ash::vk;

/// Its number is never used again, as its address could be.
pub struct PrivateDataSlot(pub u64);

impl Handle for vk::PrivateDataSlot {
    type Body = PrivateDataSlot;
}

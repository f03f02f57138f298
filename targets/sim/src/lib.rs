//! A simulator of AMD GPU machine code. It executes bytes, and knows nothing of the compiler that made them.
//!
//! Put data in a [`Memory`], describe the code as a [`Kernel`], and run it with [`dispatch`], in the Vulkan
//! convention, or with [`launch`], in any other.

mod address;
mod fault;
mod kernel;
mod launch;
mod memory;
mod vulkan;

pub use fault::{Fault, FaultKind, Site, Space};
pub use kernel::{Kernel, Options, Report};
pub use launch::{Launch, launch};
pub use memory::Memory;
pub use vulkan::{BoundBuffer, Dispatch, dispatch};

//! A simulator of AMD GPU machine code. It executes bytes, and knows nothing of the compiler that made them.
//!
//! Put data in a [`Memory`], describe the code as a [`Kernel`], and run it with [`dispatch`], in the Vulkan
//! convention, or with [`launch`], in any other.

mod access;
mod address;
mod alu;
mod control;
mod fault;
mod float;
mod kernel;
mod lanes;
mod launch;
mod matrix;
mod memory;
mod pending;
mod program;
mod registers;
mod scalar;
mod timing;
mod trace;
mod vulkan;
mod wave;
mod workgroup;

pub use address::SCRATCH_BASE;
pub use fault::{Fault, FaultKind, Site, Space};
pub use kernel::{Kernel, Options, Report};
pub use launch::{Launch, launch};
pub use memory::Memory;
pub use timing::Trip;
pub use trace::Trace;
pub use vulkan::{BoundBuffer, Dispatch, dispatch};

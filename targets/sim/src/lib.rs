//! A simulator of AMD GPU machine code. It executes bytes, and knows nothing of the compiler that made them.
//!
//! A [`Gpu`] starts waves from the [`DispatchRegisters`] alone, as a chip does. [`dispatch`] is the part of a Vulkan
//! driver that writes them.

mod access;
mod address;
mod alu;
mod control;
mod fault;
mod float;
mod gpu;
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

pub use address::{CODE_BASE, SCRATCH_BASE};
pub use fault::{Fault, FaultKind, Site, Space};
pub use gpu::Gpu;
pub use kernel::{Options, Report};
pub use launch::DispatchRegisters;
pub use memory::Memory;
pub use shc_abi::ShaderRegisters;
pub use timing::Trip;
pub use trace::Trace;
pub use vulkan::{BoundBuffer, Dispatch, VulkanKernel, dispatch};

//! The one simulated GPU, under test scripts, the Vulkan driver, `shc launch` and the tests alike.
//!
//! The crate has two sides, and only memory and register values pass between them:
//!
//! - The chip. A [`Gpu`] starts waves from register values alone, and runs them on the compute
//!   units of `shc-sim`. The folder `compute` starts those of a dispatch, from its
//!   [`DispatchRegisters`], and `waves` those of a draw. `draw` is the fixed-function hardware.
//! - The software that writes those registers. [`dispatch`] and [`draw()`] do what a Vulkan driver
//!   would, and [`launch`] what an HSA runtime would. A [`Submission`] is what some other driver
//!   has done. A [`Placement`] puts buffers and images on the device.

mod compute;
pub mod draw;
mod gpu;
mod hsa;
mod resources;
mod rsrc;
mod submission;
mod tables;
mod threads;
mod vulkan;
mod waves;

pub use compute::DispatchRegisters;
pub use gpu::{Gpu, Report};
pub use hsa::{Argument, Launch, launch};
pub use resources::{
    Descriptor, HostPart, Placement, Resource, bindings_of, host_level_sizes, host_parts,
    radv_layout,
};
pub use shc_abi::ShaderRegisters;
pub use shc_sim::{
    CODE_BASE, DecodedCode, Fault, FaultKind, Mapping, Memory, Options, SCRATCH_BASE, Site, Space,
    Trace,
};
pub use submission::Submission;
pub use tables::{BoundBuffer, DescriptorTables, buffer_descriptor};
pub use vulkan::{Dispatch, VulkanKernel, dispatch};
pub use vulkan::{DrawBindings, VertexBuffer, VulkanPipeline, VulkanStage, draw, with_stages};
pub use waves::Tasks;

//! A Vulkan driver's part in a dispatch or a draw.

mod dispatch;
mod draw;
mod mesh;
mod rings;
mod setup;

pub use dispatch::{Dispatch, VulkanKernel, dispatch};
pub use draw::{DrawBindings, VertexBuffer, VulkanPipeline, VulkanStage, draw, with_stages};

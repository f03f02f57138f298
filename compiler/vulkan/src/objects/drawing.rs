//! The commands of graphics, as they are recorded.

use crate::objects::fixed_state::FixedState;
use crate::objects::memory::Span;
use crate::objects::rendering::Rendering;
use ash::vk;
use shc_gpu::draw::IndexKind;

pub enum Drawing {
    /// Begins the first of a render pass's subpasses. Dynamic rendering is a pass with one.
    Begin(Vec<Rendering>),
    /// Ends a subpass, and begins the next if there is one.
    Advance,
    /// Sets dynamic state.
    Set(Box<dyn Fn(&mut FixedState) + Send + Sync>),
    BindVertices {
        binding: u32,
        span: Span,
    },
    BindIndices(Span, IndexKind),
    Draw(Numbering, Draws),
    DrawMeshes(Grids),
    Clear(Vec<vk::ClearAttachment>, Vec<vk::ClearRect>),
}

/// Where a draw finds the numbers of its vertices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    InOrder,
    /// In the index buffer.
    Indexed,
}

/// The draws of one command. The place of each among them is its draw index.
pub enum Draws {
    Direct(Vec<Parameters>),
    Indirect(Indirect),
}

/// The same for draws of mesh tasks, each of which is a grid of workgroups.
pub enum Grids {
    Direct([u32; 3]),
    Indirect(Indirect),
}

/// Where the parameters of a command's draws lie.
pub struct Indirect {
    pub address: u64,
    pub stride: u32,
    pub max_count: u32,
    /// Where a lower count may lie.
    pub count_address: Option<u64>,
}

/// The fields of `VkDrawIndexedIndirectCommand`. A draw without indices has no first index, and
/// its first vertex is the vertex offset.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub count: u32,
    pub instances: u32,
    pub first_index: u32,
    pub vertex_offset: i32,
    pub first_instance: u32,
}

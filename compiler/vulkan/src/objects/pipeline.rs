//! Shader modules, and what a pipeline holds once it is compiled.

use crate::handle::{Handle, Shared};
use crate::objects::fixed_state::FixedState;
use crate::objects::layouts::PipelineLayout;
use ash::vk;
use shc::{Arg, Binary, ShaderStage};
use shc_corpus::Id;
use shc_gpu::{VulkanKernel, VulkanPipeline};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

pub struct Module(pub Vec<u8>);

/// What the compiler gives for a pipeline, and a cache keeps.
pub enum Code {
    Compute(Box<Binary>),
    Graphics(shc::Pipeline),
}

impl Code {
    /// One for each hardware stage.
    pub fn executables(&self) -> &[Binary] {
        match self {
            Self::Compute(binary) => std::slice::from_ref(binary),
            Self::Graphics(pipeline) => &pipeline.stages,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Compute(binary) => binary.to_bytes(),
            Self::Graphics(pipeline) => pipeline.to_bytes(),
        }
    }

    /// The bytes of each kind start with a mark of their own.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let compute = Binary::from_bytes(bytes).map(|binary| Self::Compute(Box::new(binary)));
        let graphics = |_| shc::Pipeline::from_bytes(bytes).map(Self::Graphics);
        compute.or_else(graphics).ok()
    }
}

pub struct Pipeline {
    pub code: Arc<Code>,
    /// Only if they were asked for.
    pub listings: Option<Listings>,
    pub work: Work,
}

/// All that a dispatch or a draw is made from, besides what commands bind.
pub enum Work {
    Compute(Box<ComputePipeline>),
    Graphics(Box<GraphicsPipeline>),
}

pub struct ComputePipeline {
    pub kernel: VulkanKernel,
    /// It says where the code looks for its descriptors.
    pub layout: Shared<PipelineLayout>,
    /// Its name in the capture, if there is one.
    pub captured: Option<Id>,
}

pub struct GraphicsPipeline {
    pub shaders: VulkanPipeline,
    /// Those of both stages.
    pub args: Vec<Arg>,
    pub layout: Shared<PipelineLayout>,
    /// The entries of the table of vertex buffers.
    pub vertex_sources: Vec<VertexSource>,
    pub fixed: FixedState,
    /// The parts of `fixed` that a draw takes from commands instead.
    pub dynamic: Vec<vk::DynamicState>,
    /// Its name in the capture, if there is one.
    pub captured: Option<Id>,
}

/// What the descriptor of a vertex buffer is made from.
#[derive(Clone, Copy, Default)]
pub struct VertexSource {
    pub binding: usize,
    /// An element that starts within so many bytes of the buffer's end is out of range.
    pub overhang: u32,
}

/// The pass after which a listing is made, its name and its description.
pub const LISTINGS: [(&str, &str, &str); 3] = [
    (
        "divergence",
        "NIR",
        "The optimised and lowered NIR, from which instructions are selected",
    ),
    (
        "allocate",
        "Machine IR",
        "The machine IR after register allocation",
    ),
    ("emit", "Assembly", "The final code, in LLVM's syntax"),
];

#[derive(Default)]
pub struct Listings(pub BTreeMap<ShaderStage, [String; LISTINGS.len()]>);

impl Listings {
    pub fn note(&mut self, stage: ShaderStage, pass: &str, program: &dyn Display) {
        if let Some(index) = LISTINGS.iter().position(|&(after, ..)| after == pass) {
            self.0.entry(stage).or_default()[index] = program.to_string();
        }
    }
}

impl Handle for vk::ShaderModule {
    type Body = Module;
}

impl Handle for vk::Pipeline {
    type Body = Pipeline;
}

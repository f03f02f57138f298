//! Shader modules, and what a pipeline holds once it is compiled.

use crate::handle::{Handle, Shared};
use crate::objects::descriptors::bytes_of;
use crate::objects::layouts::PipelineLayout;
use ash::vk;
use shc::{Binary, Convention};
use shc_gpu::VulkanKernel;
use std::fmt::Display;
use std::sync::Arc;

pub struct Module(pub Vec<u8>);

pub struct Pipeline {
    pub binary: Arc<Binary>,
    /// All that a dispatch is made from, besides what commands bind.
    pub kernel: VulkanKernel,
    /// It says where the code looks for its descriptors.
    pub layout: Shared<PipelineLayout>,
    /// Only if they were asked for.
    pub listings: Option<Listings>,
}

pub fn kernel_of(binary: &Binary, convention: Convention) -> VulkanKernel {
    VulkanKernel {
        target: binary.config.target,
        code: bytes_of(&binary.words),
        data_start: binary.data_start * size_of::<u32>(),
        relocations: binary.relocations.clone(),
        args: binary.args.clone(),
        registers: binary.shader_registers(),
        convention,
    }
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
pub struct Listings(pub [String; LISTINGS.len()]);

impl Listings {
    pub fn note(&mut self, pass: &str, program: &dyn Display) {
        if let Some(index) = LISTINGS.iter().position(|&(after, ..)| after == pass) {
            self.0[index] = program.to_string();
        }
    }
}

impl Handle for vk::ShaderModule {
    type Body = Module;
}

impl Handle for vk::Pipeline {
    type Body = Pipeline;
}

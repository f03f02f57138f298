//! Shader modules, and what a pipeline holds once it is compiled.

use crate::handle::Handle;
use crate::objects::executable::Executable;
use ash::vk;
use std::fmt::Display;
use std::sync::Arc;

pub struct Module(pub Vec<u8>);

pub struct Pipeline {
    pub executable: Arc<Executable>,
    /// Only if they were asked for.
    pub listings: Option<Listings>,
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

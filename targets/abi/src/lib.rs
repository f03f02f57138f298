//! What a shader and its caller agree on: the stage, the launch arguments, where descriptors lie,
//! and the registers of a launch.
//!
//! A [`Convention`] is what a driver asks for, and an [`Abi`] is what follows from it for one
//! shader on one chip, which lowering reads. [`Stage`] says what the hardware does for a shader's
//! waves, and [`Requirements`] encodes what a driver must program.

mod abi;
mod arguments;
mod assignment;
mod bindings;
mod built_in;
pub mod bvh;
mod consistency;
mod convention;
mod dispatch;
mod draw;
mod graphics_args;
mod image_fields;
mod interface;
mod kernargs;
mod linkage;
mod modes;
mod pixel_inputs;
mod radv;
mod registers;
mod stage;
mod state;
mod varying;

pub use abi::*;
pub use arguments::*;
pub use bindings::*;
pub use convention::*;
pub use dispatch::{RegisterWrite, Supplied};
pub use draw::{
    GraphicsShader, check_graphics_args, check_interfaces, fixed_register, pipeline_writes,
};
pub use image_fields::{DescriptorField, ImageFields};
pub use interface::*;
pub use kernargs::Kernargs;
pub use linkage::{Linkage, Relocation, Symbol};
pub use modes::*;
pub use pixel_inputs::PixelInput;
pub use radv::lay_out_as_radv;
pub use registers::*;
pub use stage::{EntryExec, ShaderStage, Stage};
pub use state::*;
pub use varying::{Varying, VaryingSet};

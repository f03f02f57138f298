//! What a shader and its caller agree on: the stage, the launch arguments, where descriptors lie,
//! and the registers of a launch.
//!
//! [`Abi`] is the whole convention as one value, which lowering reads. [`Stage`] says what the
//! hardware does for a shader's waves, and [`Requirements`] encodes what a driver must program.

mod abi;
mod arguments;
mod assignment;
mod bindings;
mod image_fields;
mod kernargs;
mod registers;
mod stage;

pub use abi::*;
pub use arguments::*;
pub use bindings::*;
pub use image_fields::{DescriptorField, ImageFields};
pub use kernargs::Kernargs;
pub use registers::*;
pub use stage::{EntryExec, Stage};

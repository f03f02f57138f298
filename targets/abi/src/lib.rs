//! What a shader and its caller agree on: launch arguments, descriptors and the registers of a launch.

mod arguments;
mod kernargs;
mod registers;
mod stage;

pub use arguments::*;
pub use kernargs::Kernargs;
pub use registers::*;
pub use stage::{EntryExec, Stage};

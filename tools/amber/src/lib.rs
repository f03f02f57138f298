//! Runs AmberScript tests on shc's simulator.
//!
//! [`Script::parse`] reads a script and [`Script::run`] carries it out. Every diagnostic is placed
//! in the script's text, those from inside an embedded shader too.

mod clear;
mod device;
mod draw;
mod drawing;
mod expect;
mod format;
mod interpreted;
mod machine_code;
mod parse;
mod passthrough;
mod pixels;
mod program;
mod restate;
mod run;
mod script;
mod tools;

pub use device::{Action, Device, Module, Work};
pub use draw::pipeline_of;
pub use drawing::{Drawing, IndexBuffer, Target, Targets, VertexInput};
pub use parse::is_vkscript;
pub use pixels::Picture;
pub use program::kernel_of;
pub use restate::{restate, restate_on};
pub use run::{Engine, Options, Report};
pub use script::Script;
pub use tools::{SourceLanguage, to_spirv, to_spirv_including};

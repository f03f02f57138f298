//! Runs AmberScript compute tests on shc's simulator.
//!
//! [`Script::parse`] reads a script and [`Script::run`] carries it out. Every diagnostic is placed
//! in the script's text, those from inside an embedded shader too.

mod expect;
mod format;
mod interpreted;
mod machine_code;
mod parse;
mod pixels;
mod program;
mod restate;
mod run;
mod script;
mod tools;

pub use parse::is_vkscript;
pub use program::kernel_of;
pub use restate::{restate, restate_on};
pub use run::{Device, Engine, Options, Report, Work};
pub use script::Script;
pub use tools::{SourceLanguage, to_spirv, to_spirv_including};

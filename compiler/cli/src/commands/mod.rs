//! One module for each command: its `Args`, and a `run` that carries them out.

pub mod assemble;
pub mod check;
pub mod compare;
pub mod compile;
pub mod completions;
pub mod disassemble;
pub mod explain;
pub mod launch;
pub mod opt;
pub mod profile;
pub mod reduce;
pub mod run;
pub mod submit;

//! One module for each command: its `Args`, and a `run` that carries them out.

pub mod assemble;
pub mod check;
pub mod compile;
pub mod disassemble;
pub mod launch;
pub mod opt;
pub mod run;

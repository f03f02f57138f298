//! The codec, the printer and the assembler, against each other and against LLVM.

mod llvm;
mod macros;
mod operands;
mod peers;
mod round_trip;
mod samples;
mod syntax;
mod targets;

//! Each pass on small shaders, and all of them on the corpus. The interpreter is the witness.

mod arithmetic;
mod corpus;
mod flow;
mod kernel;
mod memory;
mod placement;
mod rules;

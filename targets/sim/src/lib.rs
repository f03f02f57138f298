//! A simulated compute unit of an AMD GPU. It executes bytes of machine code, and knows nothing of
//! the compiler that made them.
//!
//! A [`Shader`] is code loaded into [`Memory`], and a [`ComputeUnit`] runs its workgroups. Nothing
//! here knows what a stage must do, or of the registers that a driver writes: the crate `shc-gpu`
//! reads those, and tells this one what a wave is given ([`Kernel`]), and what it starts with and
//! where its exports go ([`Launcher`]).

mod access;
mod address;
mod alu;
mod compute_unit;
mod control;
mod decoded;
mod export;
mod fault;
mod float;
mod kernel;
mod lanes;
mod launcher;
mod matrix;
mod memory;
mod options;
mod parameters;
mod pending;
mod program;
mod registers;
mod rows;
mod scalar;
mod texels;
mod timing;
mod trace;
mod wave;
mod workgroup;

pub use address::{CODE_BASE, SCRATCH_BASE, Tables};
pub use compute_unit::{ComputeUnit, Shader};
pub use decoded::DecodedCode;
pub use fault::{Fault, FaultKind, Site, Space};
pub use kernel::Kernel;
pub use launcher::{AllocationRequest, Exported, Launcher, Message, MessageKind, NewWave};
pub use memory::{Mapping, Memory};
pub use options::Options;
pub use registers::{Lanes, POISON, lanes_of, low_bits};
pub use timing::Trip;
pub use trace::Trace;
pub use workgroup::{Tally, Workgroup};

//! The passes over machine IR, in the order in which they run.

mod allocate;
mod branches;
mod budget;
mod dead_code;
mod dual;
mod emit;
mod exec;
mod expand;
pub mod finish;
mod liveness;
mod peephole;
mod schedule;
mod spill;

pub use allocate::{Allocator, check_allocation};
pub use branches::BranchCleaner;
pub use budget::{Limits, Usage};
pub use dead_code::DeadCode;
pub use dual::pair_instructions;
pub use emit::{emit, hardware as as_hardware};
pub use exec::ExecLowering;
pub use expand::Expansion;
pub use liveness::{Demand, Liveness};
pub use peephole::Peephole;
pub use schedule::{Reorder, place_accumulators};
pub use spill::spill;

//! The passes over machine IR, in the order in which they run.

mod allocate;
mod branches;
mod budget;
mod dead_code;
pub mod emit;
mod exec;
mod expand;
mod liveness;
mod peephole;
mod schedule;
mod spill;

pub use allocate::{Allocator, check_allocation};
pub use branches::Branches;
pub use budget::{Limits, Usage};
pub use dead_code::DeadCode;
pub use exec::ExecLowering;
pub use expand::Expansion;
pub use liveness::{Demand, Liveness};
pub use peephole::Peephole;
pub use schedule::{Reorder, place_accumulators};
pub use spill::spill;

//! The group `schedule`: the two passes that shape register pressure before anything is spilled.

mod accumulators;
mod reorder;

pub use accumulators::place_accumulators;
pub use reorder::Reorder;

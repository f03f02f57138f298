//! The random shader generator, and the harness that checks the compiler against the reference interpreter.

mod case;
mod harness;
mod random;

pub use case::Case;
pub use harness::{Failure, Setup, Stage, check, record_panics, shrink};
pub use random::{Features, Recipe};

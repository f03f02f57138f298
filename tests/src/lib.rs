//! Two generators of random shaders, with the harnesses that check the compiler on them.
//!
//! The crate's root has the one for NIR, whose witness is the reference interpreter. [`source`] has
//! the one for GLSL, whose witness is the host.

mod case;
mod convention;
mod drawing;
mod harness;
mod random;
pub mod source;
mod textures;

pub use case::Case;
pub use drawing::Drawing;
pub use harness::{Failure, Passed, Setup, Stage, check, record_panics, shrink};
pub use random::{Features, Recipe};

/// The manual's program, which runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;

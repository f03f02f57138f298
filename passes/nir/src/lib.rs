//! shc's optimiser, lowering and divergence analysis.

pub mod backend;

//! Acceleration structures.

pub mod build;
mod inputs;
pub mod serial;
pub mod space;

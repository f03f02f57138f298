//! What the physical device says of itself. It all follows from the settings.

pub mod extensions;
pub mod features;
pub mod formats;
pub mod limits;
pub mod matrices;
pub mod memory;
pub mod meshes;
pub mod presentation;
pub mod properties;
pub mod queues;
pub mod rays;
pub mod sparse;

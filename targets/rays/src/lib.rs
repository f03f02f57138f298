//! Acceleration structures as AMD GPUs keep and read them. The crate knows no instruction and no
//! Vulkan object.
//!
//! It has two sides, and only memory passes between them:
//!
//! - What a driver does. [`bottom_level`] and [`top_level`] build the bytes of a structure, which
//!   starts with a [`Header`]. A [`Scene`] is both levels at once.
//! - What the chip does. A [`RayUnit`] tests a [`Ray`] against one node.

mod bounds;
mod build;
mod header;
mod scene;
mod tree;
mod unit;

pub use bounds::{Bounds, Point, Transform};
pub use build::{
    Geometry, Instance, InstanceFlags, Level, Primitives, Referent, bottom_level, repoint,
    top_level,
};
pub use header::Header;
pub use scene::Scene;
pub use unit::{Ray, RayUnit, Unmodelled};

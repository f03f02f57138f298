//! The driver as an application sees it. Only `outside` and `applications` go through the loader.

mod applications;
#[allow(dead_code)]
#[path = "../../../../ir/spirv/tests/spirv/assembler.rs"]
mod assembler;
mod capture;
mod commands;
mod descriptors;
mod drawing;
mod host;
mod images;
mod meshes;
mod outside;
mod picture;
mod pipelines;
mod presenter;
mod primitives;
mod queries;
mod rays;
mod rendering;
mod scene;
mod screen;
mod sparse;
mod swapchains;
mod synchronization;
mod transfers;
mod windows;

/// The assembler calls this for a float constant.
fn float_bits(bits: u32, value: f64) -> u64 {
    assert_eq!(bits, 32, "these shaders have no other floats");
    (value as f32).to_bits().into()
}

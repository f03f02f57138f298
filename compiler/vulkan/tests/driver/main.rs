//! The driver as an application sees it. Only `outside` goes through the loader.

#[allow(dead_code)]
#[path = "../../../../ir/spirv/tests/spirv/assembler.rs"]
mod assembler;
mod commands;
mod descriptors;
mod host;
mod outside;
mod pipelines;
mod queries;
mod synchronization;

/// The assembler calls this for a float constant.
fn float_bits(_: u32, _: f64) -> u64 {
    unreachable!("these shaders have no floats")
}

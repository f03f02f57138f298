//! The reader's tests. Modules are assembled here, and what they compute is compared with plain
//! Rust.

mod aliasing;
mod assembler;
mod control_flow;
mod images;
mod kernel;
mod limits;
mod mutation;
mod opcodes;
mod options;
mod refusals;
mod scripts;
mod stages;
mod stretches;

/// The nearest float of this width.
fn float_bits(bits: u32, value: f64) -> u64 {
    match bits {
        16 => half::f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn float_value(bits: u32, float: u64) -> f64 {
    match bits {
        16 => half::f16::from_bits(float as u16).to_f64(),
        32 => f32::from_bits(float as u32).into(),
        _ => f64::from_bits(float),
    }
}

/// The seeds of a property test: `usual` of them, or as many as `SHC_SEEDS` says.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SHC_SEEDS")
        .map_or(usual, |count| count.parse().expect("SHC_SEEDS is a number"))
}

//! Random GLSL programs, which enter the compiler by the SPIR-V reader.
//!
//! Each ends, is free of races and has one right result in any wave size. The witness is an
//! evaluator of the generator's own syntax tree, which shares nothing with the compiler.

mod check;
mod evaluate;
mod generate;
mod glsl;
mod operators;
mod script;
mod shrink;
mod tree;
mod types;

pub use check::{BATCH, Failure, check};
pub use evaluate::Order;

use crate::Setup;

bitflags::bitflags! {
    /// What a program may contain, beyond arithmetic on integers and booleans from a buffer.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Uniform and divergent branches.
        const IFS = 1;
        /// Counted nests, whose bounds, breaks and continues depend on the outer counters.
        const LOOPS = 1 << 1;
        /// Switches, with fall-through and a default in any place.
        const SWITCHES = 1 << 2;
        /// Early returns.
        const RETURNS = 1 << 3;
        /// Functions with `in`, `out` and `inout` parameters, and global variables.
        const CALLS = 1 << 4;
        /// Vectors, arrays and structs.
        const COMPOSITES = 1 << 5;
        /// A buffer that is both read and written.
        const BUFFERS = 1 << 6;
        /// Shared memory, of which each invocation owns a part.
        const SHARED = 1 << 7;
        /// Atomics whose result does not depend on their order.
        const ATOMICS = 1 << 8;
        /// Exchanges between invocations across barriers.
        const BARRIERS = 1 << 9;
        /// One buffer under several names, among them `readonly` and `writeonly` ones.
        const ALIASES = 1 << 10;
        /// One buffer behind several device addresses, among them `readonly` ones.
        const ADDRESSES = 1 << 11;
        /// Waves that spin until another has raised a flag.
        const WAITS = 1 << 12;
        /// Robust buffer access, which must change nothing.
        const ROBUST = 1 << 13;
        /// Many variables.
        const PRESSURE = 1 << 14;
        /// Storage texel buffers, which are storage buffers as well.
        const TEXELS = 1 << 15;
    }
}

/// All that decides a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// Decides every random choice.
    pub seed: u64,
    /// About the number of statements.
    pub size: u32,
    /// A program uses a random part of these.
    pub features: Features,
}

impl Recipe {
    /// With every feature, and a size from 6 to 48.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            size: 6 << fastrand::Rng::with_seed(!seed).u8(..4),
            features: Features::all(),
        }
    }

    fn generate(self) -> tree::Program {
        generate::generate(self)
    }

    /// An Amber script with the program's GLSL, which expects the host's results.
    pub fn script(self) -> String {
        format!("#!amber\n{}", script::script(&self.generate(), None))
    }

    /// The words of each buffer after a dispatch on the host.
    pub fn evaluate(self, order: Order) -> Vec<Vec<u32>> {
        evaluate::evaluate(&self.generate(), order)
    }

    /// The setup with this program's register limits, unless it has some already.
    pub fn with_limits(self, setup: Setup) -> Setup {
        /// VGPRs and SGPRs.
        const LIMITS: [Option<(u32, u32)>; 7] = [
            None,
            Some((16, 40)),
            None,
            Some((24, 48)),
            None,
            Some((16, 40)),
            Some((40, 64)),
        ];
        // Seven is coprime to the number of configurations, so each meets every limit.
        match LIMITS[(self.seed % LIMITS.len() as u64) as usize] {
            Some((vgprs, sgprs)) if setup.max_vgprs.or(setup.max_sgprs).is_none() => Setup {
                max_vgprs: Some(vgprs),
                max_sgprs: Some(sgprs),
                ..setup
            },
            _ => setup,
        }
    }
}

//! The choices that a user of the simulator has.

use crate::decoded::DecodedCode;
use crate::trace::Trace;

/// How to simulate. No option but `inexact_transcendentals` changes what a sound program computes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The instructions after which a wave counts as running away.
    pub step_limit: u64,
    /// A seed for shuffling the workgroups, and for switching between the waves of each every few
    /// instructions.
    pub interleave: Option<u64>,
    /// Makes transcendental instructions as wrong as the hardware may be: by up to 1 ulp in f32.
    pub inexact_transcendentals: bool,
    /// Threads that run workgroups. With 1, they run in order on the caller's; 0 means one for each
    /// core.
    pub threads: usize,
    /// Runs the timing model.
    pub timing: bool,
    /// Prints each instruction of one wave as it runs.
    pub trace: Option<Trace>,
    /// Faults on LDS past this many bytes, to find an overrun that stays within the last granule.
    pub lds_limit: Option<u32>,
    /// Spares launches the decoding of what earlier ones with the same value have decoded.
    pub decoded: Option<DecodedCode>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            step_limit: 50_000_000,
            interleave: None,
            inexact_transcendentals: false,
            threads: 1,
            timing: false,
            trace: None,
            lds_limit: None,
            decoded: None,
        }
    }
}

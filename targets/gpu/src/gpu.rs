//! The state of the chip that every kind of work shares, and what a piece of work reports.

use std::collections::BTreeSet;

use shc_isa::{Op, Target};
use shc_sim::{Memory, Tables};

/// A chip, and all that its waves can reach: the device's allocations, code at
/// [`CODE_BASE`](crate::CODE_BASE), tables where 32-bit addresses point, and scratch memory at
/// [`SCRATCH_BASE`](crate::SCRATCH_BASE).
pub struct Gpu<'a> {
    pub(crate) target: Target,
    pub(crate) memory: &'a Memory,
    pub(crate) code: &'a [u8],
    pub(crate) tables: Tables,
}

impl<'a> Gpu<'a> {
    /// `code` is the instructions, followed by any constant data that `s_getpc_b64` reaches.
    pub fn new(target: Target, memory: &'a Memory, code: &'a [u8]) -> Self {
        Self {
            target,
            memory,
            code,
            tables: Tables::default(),
        }
    }

    /// Puts words where a 32-bit address reaches them, and returns that address.
    pub fn add_table(&mut self, words: &[u32]) -> u32 {
        self.tables.add(words)
    }
}

/// What a launch did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Instructions, summed over the waves. Waits and hints count, and a VOPD pair is one.
    pub executed: u64,
    /// The cycles that the timing model gives the launch on one compute unit, if `Options::timing`
    /// is on.
    pub cycles: Option<u64>,
    /// Every op that some wave executed.
    pub ops: BTreeSet<Op>,
}

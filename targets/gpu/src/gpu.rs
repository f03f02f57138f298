//! The state of the chip that every kind of work shares, and what a piece of work reports.

use std::collections::BTreeSet;

use shc_isa::{Op, Target};
use shc_sim::{Fault, Memory, Tables};

/// Tables lie this far apart, so that an overrun of one never lands in another.
const NEAR_SPACING: u32 = 1 << 24;

/// A chip, and all that its waves can reach: the device's allocations, code at
/// [`CODE_BASE`](crate::CODE_BASE), the tables that a driver has added, and scratch memory at
/// [`SCRATCH_BASE`](crate::SCRATCH_BASE).
pub struct Gpu<'a> {
    pub(crate) target: Target,
    pub(crate) memory: &'a Memory,
    pub(crate) code: &'a [u8],
    pub(crate) tables: Tables,
    /// The low half of the next address for a near table.
    next_near: u32,
    far_tables: u64,
}

impl<'a> Gpu<'a> {
    /// `code` is the instructions, followed by any constant data that `s_getpc_b64` reaches.
    pub fn new(target: Target, memory: &'a Memory, code: &'a [u8]) -> Self {
        Self {
            target,
            memory,
            code,
            tables: Tables::default(),
            next_near: NEAR_SPACING,
            far_tables: 0,
        }
    }

    /// Puts words at an address of the caller's choice.
    pub fn add_table(&mut self, address: u64, words: &[u32]) -> Result<(), Fault> {
        self.tables.add(self.memory, address, words)
    }

    /// Sets bytes aside at an address of the caller's choice, for the chip and its waves to fill.
    pub fn add_ring(&mut self, address: u64, bytes: u32) -> Result<(), Fault> {
        self.tables.reserve(self.memory, address, bytes)
    }

    /// Puts words at an address with this high half, and gives its low half.
    pub fn add_near_table(&mut self, high: u32, words: &[u32]) -> Result<u32, Fault> {
        let low = self.next_near;
        let room = (4 * words.len() as u64 + 1).next_multiple_of(NEAR_SPACING.into());
        let next = u32::try_from(u64::from(low) + room);
        self.next_near = next.map_err(|_| Fault::launch("the tables do not fit into 4 GiB"))?;
        self.add_table(u64::from(high) << 32 | u64::from(low), words)?;
        Ok(low)
    }

    /// Puts words where only a whole address reaches them, and gives that. Each table starts just
    /// below its own multiple of 4 GiB, so that code which drops a carry goes astray.
    pub fn add_far_table(&mut self, words: &[u32]) -> Result<u64, Fault> {
        const FIRST: u64 = 0xffff_c001_0000_0000 - 32;
        let address = FIRST + (self.far_tables << 33);
        self.far_tables += 1;
        self.add_table(address, words)?;
        Ok(address)
    }

    /// The words at an address, if one table holds them all.
    pub fn read_table(&self, address: u64, count: usize) -> Option<Vec<u32>> {
        self.tables.read(address, count)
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

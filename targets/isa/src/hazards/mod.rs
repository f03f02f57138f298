//! Wait counters and hazards.

use crate::{Inst, Target};

bitflags::bitflags! {
    /// Kinds of memory operation that a wave can wait for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traffic: u8 {
        const LOADS = 1;
        const STORES = 2;
        const LDS = 4;
        const SMEM = 8;
    }
}

/// The instructions that wait until all of this traffic has ended.
pub fn wait_for(_: Traffic, _: Target) -> impl Iterator<Item = Inst> {
    std::iter::from_fn(|| unimplemented!("there is no op table"))
}

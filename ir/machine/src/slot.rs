//! Where a spilled value is kept.

use crate::{Operand, Temp};

/// The memory that `p_spill` writes and `p_reload` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillSlot {
    /// It has no place yet, and is named after a temp that it holds. Only the spiller sees these.
    Named(Temp),
    /// It has its place.
    Placed(SlotPlace),
}

/// The place of a spill slot's first dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotPlace {
    /// For an SGPR: a lane of the linear VGPRs, counted through them all.
    Lane(u32),
    /// For an SGPR: one lane's part of a dword of scratch memory, counted through all dwords.
    ScratchLane(u32),
    /// For a VGPR: one of the AGPRs above those that hold temps.
    Agpr(u32),
    /// For a VGPR: a byte offset in each lane's scratch memory.
    Scratch(u32),
}

impl SlotPlace {
    /// The `slot:` of the text. Each bank's rarer place counts down from -1.
    pub(crate) fn number(self) -> i32 {
        match self {
            Self::Lane(index) | Self::Scratch(index) => index as i32,
            Self::ScratchLane(index) | Self::Agpr(index) => !index as i32,
        }
    }

    /// The place that a number of the text means for this value.
    pub(crate) fn from_number(number: i32, value: Operand) -> Self {
        match (value.is_vector(), u32::try_from(number)) {
            (false, Ok(index)) => Self::Lane(index),
            (false, Err(_)) => Self::ScratchLane(!number as u32),
            (true, Ok(offset)) => Self::Scratch(offset),
            (true, Err(_)) => Self::Agpr(!number as u32),
        }
    }
}

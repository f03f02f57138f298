//! The operands of the wide pseudo-ops, by name.
//!
//! Selection fills one of these and takes its lists. The validator and `expand` read it back from
//! the lists, which fails if they have the wrong length. So only this file knows the order.

use crate::Operand;
use smallvec::{SmallVec, smallvec};

/// The temporaries of an op that turns every lane on for a while.
#[derive(Clone, Copy, Debug)]
pub struct SavedExec {
    /// The lane mask that keeps exec meanwhile.
    pub mask: Operand,
    /// Saving exec overwrites scc.
    pub scc: Operand,
}

/// The operands of [`Pseudo::SwapHalfWaves`](crate::Pseudo::SwapHalfWaves).
#[derive(Clone, Copy, Debug)]
pub struct SwapHalfWavesOperands {
    /// A VGPR. It must be a linear one if idle lanes are written.
    pub result: Operand,
    /// Absent where every lane is on anyway.
    pub saved: Option<SavedExec>,
    /// A VGPR.
    pub source: Operand,
}

impl SwapHalfWavesOperands {
    /// Names an instruction's operands.
    pub fn read(defs: &[Operand], srcs: &[Operand]) -> Option<Self> {
        let (result, saved) = match *defs {
            [result] => (result, None),
            [result, mask, scc] => (result, Some(SavedExec { mask, scc })),
            _ => return None,
        };
        let &[source] = srcs else { return None };
        Some(Self {
            result,
            saved,
            source,
        })
    }

    /// The instruction's definitions.
    pub fn defs(&self) -> SmallVec<[Operand; 3]> {
        match self.saved {
            Some(SavedExec { mask, scc }) => smallvec![self.result, mask, scc],
            None => smallvec![self.result],
        }
    }

    /// The instruction's sources.
    pub fn srcs(&self) -> [Operand; 1] {
        [self.source]
    }
}

/// The operands of [`Pseudo::PermuteWholeWave`](crate::Pseudo::PermuteWholeWave).
#[derive(Clone, Copy, Debug)]
pub struct PermuteWholeWaveOperands {
    /// A linear VGPR, since idle lanes are written too.
    pub result: Operand,
    /// Keeps exec while every lane is on.
    pub saved: SavedExec,
    /// Four times the number of the lane to read.
    pub address: Operand,
    /// What each lane offers.
    pub data: Operand,
}

impl PermuteWholeWaveOperands {
    /// Names an instruction's operands.
    pub fn read(defs: &[Operand], srcs: &[Operand]) -> Option<Self> {
        let (&[result, mask, scc], &[address, data]) = (defs, srcs) else {
            return None;
        };
        Some(Self {
            result,
            saved: SavedExec { mask, scc },
            address,
            data,
        })
    }

    /// The instruction's definitions.
    pub fn defs(&self) -> [Operand; 3] {
        [self.result, self.saved.mask, self.saved.scc]
    }

    /// The instruction's sources.
    pub fn srcs(&self) -> [Operand; 2] {
        [self.address, self.data]
    }
}

/// The operands of [`Pseudo::Reduce`](crate::Pseudo::Reduce). All definitions but the result are
/// temporaries, which are listed so that the allocator finds registers for them.
#[derive(Clone, Copy, Debug)]
pub struct ReduceOperands {
    /// SGPRs for a reduction of the whole wave, and else VGPRs.
    pub result: Operand,
    /// The VGPRs of the running result. They must be linear ones if some lanes may be idle.
    pub total: Operand,
    /// VGPRs like those, for another lane's total. A 64-bit product needs a third dword here.
    pub moved: Operand,
    /// The lane mask that keeps exec. Absent where every lane is on anyway.
    pub saved_exec: Option<Operand>,
    /// SGPRs that take one lane's total across the rows.
    pub scalar: Operand,
    /// The lane mask of a 64-bit addition or comparison.
    pub carry: Option<Operand>,
    /// Saving exec overwrites scc.
    pub scc: Operand,
    /// The VGPRs with each lane's value.
    pub source: Operand,
}

impl ReduceOperands {
    /// Names an instruction's operands.
    pub fn read(defs: &[Operand], srcs: &[Operand]) -> Option<Self> {
        let (&[result, total, moved, saved_exec, scalar, carry, scc], &[source]) = (defs, srcs)
        else {
            return None;
        };
        let present = |operand: Operand| (!operand.is_off()).then_some(operand);
        Some(Self {
            result,
            total,
            moved,
            saved_exec: present(saved_exec),
            scalar,
            carry: present(carry),
            scc,
            source,
        })
    }

    /// The instruction's definitions. An absent one is `off`.
    pub fn defs(&self) -> [Operand; 7] {
        [
            self.result,
            self.total,
            self.moved,
            self.saved_exec.unwrap_or(Operand::OFF),
            self.scalar,
            self.carry.unwrap_or(Operand::OFF),
            self.scc,
        ]
    }

    /// The instruction's sources.
    pub fn srcs(&self) -> [Operand; 1] {
        [self.source]
    }
}

/// The operands of [`Pseudo::ExportDualSource`](crate::Pseudo::ExportDualSource). All definitions
/// are temporaries.
#[derive(Clone, Copy, Debug)]
pub struct DualSourceOperands {
    /// What the two exports send: both colours of the even pixels, and both of the odd ones. Each
    /// has a VGPR for each channel that is exported.
    pub swapped: [Operand; 2],
    /// Keeps exec while whole quads are on.
    pub saved: SavedExec,
    /// A lane mask, for every second lane.
    pub lanes: Operand,
    /// The VGPRs of the two colours. A channel that is not exported is `OFF` in both.
    pub colors: [[Operand; 4]; 2],
}

impl DualSourceOperands {
    /// Names an instruction's operands.
    pub fn read(defs: &[Operand], srcs: &[Operand]) -> Option<Self> {
        let (&[even, odd, mask, lanes, scc], (&[first, second], [])) = (defs, srcs.as_chunks())
        else {
            return None;
        };
        Some(Self {
            swapped: [even, odd],
            saved: SavedExec { mask, scc },
            lanes,
            colors: [first, second],
        })
    }

    /// The instruction's definitions.
    pub fn defs(&self) -> [Operand; 5] {
        let [even, odd] = self.swapped;
        [even, odd, self.saved.mask, self.lanes, self.saved.scc]
    }

    /// The instruction's sources.
    pub fn srcs(&self) -> &[Operand] {
        self.colors.as_flattened()
    }

    /// The channels that are exported, in order.
    pub fn channels(&self) -> impl Iterator<Item = usize> {
        (0..4).filter(|&channel| !self.colors[0][channel].is_off())
    }
}

/// The operands of [`Pseudo::InitScratch`](crate::Pseudo::InitScratch).
#[derive(Clone, Copy, Debug)]
pub struct InitScratchOperands {
    /// The addition overwrites scc.
    pub scc: Operand,
    /// The low dword of the address of all waves' scratch memory. It is not read if the program's
    /// scratch base is relocated. In a graphics stage these two are the address of the ring table,
    /// which starts with that address.
    pub base_low: Operand,
    /// Its high dword.
    pub base_high: Operand,
    /// The bytes from there to this wave's part.
    pub wave_offset: Operand,
}

impl InitScratchOperands {
    /// Names an instruction's operands.
    pub fn read(defs: &[Operand], srcs: &[Operand]) -> Option<Self> {
        let (&[scc], &[base_low, base_high, wave_offset]) = (defs, srcs) else {
            return None;
        };
        Some(Self {
            scc,
            base_low,
            base_high,
            wave_offset,
        })
    }

    /// The instruction's definitions.
    pub fn defs(&self) -> [Operand; 1] {
        [self.scc]
    }

    /// The instruction's sources.
    pub fn srcs(&self) -> [Operand; 3] {
        [self.base_low, self.base_high, self.wave_offset]
    }
}

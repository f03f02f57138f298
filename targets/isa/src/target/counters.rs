//! Which counter of a chip tracks each kind of memory operation, and how a wave waits for it.

use crate::Op;

/// A counter of unfinished operations. They are named as on gfx12, which has every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Vector loads, and atomics with a result.
    Load,
    /// Vector stores, and atomics without a result.
    Store,
    /// Accesses to the LDS.
    Lds,
    /// Scalar loads and messages.
    Smem,
    /// Exports, until they have read their registers.
    Export,
    /// Image loads that use a sampler.
    Sample,
    /// Ray intersections.
    Ray,
}

impl Counter {
    /// Every counter, in the order of a chip's table.
    pub const ALL: [Self; 7] = [
        Self::Load,
        Self::Store,
        Self::Lds,
        Self::Smem,
        Self::Export,
        Self::Sample,
        Self::Ray,
    ];
}

#[derive(Clone, Copy, Debug)]
enum Row {
    /// The chip has the counter, which holds this many operations, and this op waits for it.
    Own(u8, Op),
    /// The operations count in another, which the chip has.
    In(Counter),
}

/// A chip's table of counters, with a row for each [`Counter`].
#[derive(Clone, Copy, Debug)]
pub struct Counters([Row; Counter::ALL.len()]);

impl Counters {
    /// vmcnt for all vector memory, lgkmcnt for the LDS and scalar loads, and expcnt.
    pub(super) const GFX9: Self = Self([Row::In(Counter::Load); Counter::ALL.len()])
        .with(Counter::Load, Row::Own(63, Op::s_waitcnt))
        .with(Counter::Lds, Row::Own(15, Op::s_waitcnt))
        .with(Counter::Smem, Row::In(Counter::Lds))
        .with(Counter::Export, Row::Own(7, Op::s_waitcnt));

    /// Stores move to vscnt, and lgkmcnt grows. gfx11 has the same.
    pub(super) const GFX10: Self = Self::GFX9
        .with(Counter::Store, Row::Own(63, Op::s_waitcnt_vscnt))
        .with(Counter::Lds, Row::Own(63, Op::s_waitcnt));

    /// Each kind has a counter and a wait of its own.
    pub(super) const GFX12: Self = Self::GFX10
        .with(Counter::Load, Row::Own(63, Op::s_wait_loadcnt))
        .with(Counter::Store, Row::Own(63, Op::s_wait_storecnt))
        .with(Counter::Lds, Row::Own(63, Op::s_wait_dscnt))
        .with(Counter::Smem, Row::Own(31, Op::s_wait_kmcnt))
        .with(Counter::Export, Row::Own(7, Op::s_wait_expcnt))
        .with(Counter::Sample, Row::Own(63, Op::s_wait_samplecnt))
        .with(Counter::Ray, Row::Own(7, Op::s_wait_bvhcnt));

    const fn with(mut self, counter: Counter, row: Row) -> Self {
        self.0[counter as usize] = row;
        self
    }

    /// The counter of the chip that does this one's work.
    #[inline]
    pub fn counted_in(&self, counter: Counter) -> Counter {
        match self.0[counter as usize] {
            Row::Own(..) => counter,
            Row::In(other) => other,
        }
    }

    /// Whether the chip has this counter for itself.
    #[inline]
    pub fn has(&self, counter: Counter) -> bool {
        self.wait_op(counter).is_some()
    }

    /// The hardware holds back an operation that would take its counter past this.
    #[inline]
    pub fn capacity(&self, counter: Counter) -> u8 {
        match self.0[self.counted_in(counter) as usize] {
            Row::Own(capacity, _) => capacity,
            Row::In(_) => unreachable!("operations count only in a counter that the chip has"),
        }
    }

    /// The op that waits for the counter, if the chip has it.
    #[inline]
    pub fn wait_op(&self, counter: Counter) -> Option<Op> {
        match self.0[counter as usize] {
            Row::Own(_, op) => Some(op),
            Row::In(_) => None,
        }
    }
}

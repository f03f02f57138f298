//! The wait counters: which memory operations of a wave are known to be complete.
//!
//! A load gives its value at once, but its registers stay marked until a wait proves that hardware
//! would have delivered it too. A store is held back, out of other waves' sight, until a wait
//! proves it complete. An export gives its data at once, and marks the registers that it reads.

use std::collections::VecDeque;

use shc_isa::{Counter, Reg, TargetInfo};

use crate::fault::FaultKind;
use crate::memory::Region;

/// The operations of a queue complete in order, but for `Scalar`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Before gfx12, samples and rays too; on gfx9, vector stores as well.
    Loads,
    Stores,
    Lds,
    Scalar,
    Samples,
    Rays,
    Positions,
    /// Primitives too.
    Parameters,
    /// Depth too.
    Colours,
    DirectLoads,
}

impl Queue {
    pub const COUNT: usize = 10;
    pub const ALL: [Self; Self::COUNT] = [
        Self::Loads,
        Self::Stores,
        Self::Lds,
        Self::Scalar,
        Self::Samples,
        Self::Rays,
        Self::Positions,
        Self::Parameters,
        Self::Colours,
        Self::DirectLoads,
    ];
    pub const EXPORT_COUNTER: [Self; 4] = [
        Self::Positions,
        Self::Parameters,
        Self::Colours,
        Self::DirectLoads,
    ];

    /// Whether its operations are late in reading their registers, and not in writing them.
    pub fn holds_exports(self) -> bool {
        matches!(self, Self::Positions | Self::Parameters | Self::Colours)
    }

    /// Where vector-memory operations without a result count.
    pub fn of_stores(chip: &TargetInfo) -> Self {
        if chip.counters.has(Counter::Store) {
            Self::Stores
        } else {
            Self::Loads
        }
    }
}

/// For each queue, how many operations a wait leaves in flight.
pub type Wait = [Option<u32>; Queue::COUNT];

/// Registers that a load has yet to write, or an export to read.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub queue: Queue,
    pub first: Reg,
    pub dwords: u8,
    pub lanes: u64,
    /// The bits that it writes of each dword.
    pub bits: u32,
    /// Plain loads, the sampler and the ray unit write in no order with each other.
    pub path: Counter,
    /// The instruction's byte offset in the code.
    pub load: u32,
}

impl Arrival {
    fn registers(&self) -> std::ops::Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.dwords)
    }
}

/// One piece of a store.
pub struct Write<'a> {
    pub region: &'a Region,
    pub offset: usize,
    pub bytes: usize,
    pub value: u64,
}

/// The things of a queue each carry the number of their operation, counted from 1.
#[derive(Default)]
struct InFlight<'a> {
    issued: u64,
    complete: u64,
    arrivals: VecDeque<(u64, Arrival)>,
    writes: VecDeque<(u64, Write<'a>)>,
}

pub struct Pending<'a> {
    queues: [InFlight<'a>; Queue::COUNT],
    /// The most operations that each counter can hold.
    capacities: [u64; Queue::COUNT],
    /// For each register, the arrivals that name it.
    awaited: [u32; Reg::COUNT],
    arrivals: usize,
    /// The number of the latest store to the attribute ring, among all stores.
    ring_store: u64,
    /// Fragment waves may be reading that ring already.
    is_ring_closed: bool,
}

impl<'a> Pending<'a> {
    pub fn new(chip: &TargetInfo) -> Self {
        let capacity = |counter| u64::from(chip.counters.capacity(counter));
        // Scalar loads end in any order, so a full counter proves nothing about them.
        let capacities = [
            capacity(Counter::Load),
            capacity(Counter::Store),
            capacity(Counter::Lds),
            u32::MAX.into(),
            capacity(Counter::Sample),
            capacity(Counter::Ray),
            capacity(Counter::Export),
            capacity(Counter::Export),
            capacity(Counter::Export),
            capacity(Counter::Export),
        ];
        Self {
            queues: Default::default(),
            capacities,
            awaited: [0; Reg::COUNT],
            arrivals: 0,
            ring_store: 0,
            is_ring_closed: false,
        }
    }

    /// Completes everything, as the end of a wave does.
    pub fn finish(&mut self) {
        self.wait([Some(0); Queue::COUNT]);
        self.is_ring_closed = false;
    }

    /// Notes that the store which was issued last goes to the attribute ring.
    pub fn store_to_ring(&mut self) -> Result<(), FaultKind> {
        self.ring_store = self.queues[Queue::Stores as usize].issued;
        self.check_ring()
    }

    /// On gfx11 the export that ends the positions lets fragment waves read the attribute ring.
    pub fn close_ring(&mut self) -> Result<(), FaultKind> {
        self.is_ring_closed = true;
        self.check_ring()
    }

    fn check_ring(&self) -> Result<(), FaultKind> {
        if self.is_ring_closed && self.ring_store > self.queues[Queue::Stores as usize].complete {
            let cause = "the positions are done before the stores to the attribute ring are";
            return Err(FaultKind::Export(cause.into()));
        }
        Ok(())
    }

    /// Counts a new operation. A full counter stalls it until the oldest is complete.
    pub fn issue(&mut self, queue: Queue) {
        self.queues[queue as usize].issued += 1;
        self.retire(queue, self.capacities[queue as usize]);
    }

    /// Marks the result of the operation that was issued last.
    pub fn expect(&mut self, arrival: Arrival) {
        self.awaited[arrival.registers()]
            .iter_mut()
            .for_each(|count| *count += 1);
        self.arrivals += 1;
        let queue = &mut self.queues[arrival.queue as usize];
        queue.arrivals.push_back((queue.issued, arrival));
    }

    /// Holds back a write of the operation that was issued last.
    pub fn hold(&mut self, queue: Queue, write: Write<'a>) {
        let queue = &mut self.queues[queue as usize];
        queue.writes.push_back((queue.issued, write));
    }

    pub fn wait(&mut self, wait: Wait) {
        for (queue, left) in Queue::ALL.into_iter().zip(wait) {
            // Scalar loads overtake each other, so only a count of 0 says which are complete.
            if let Some(left) = left.filter(|&left| queue != Queue::Scalar || left == 0) {
                self.retire(queue, left.into());
            }
        }
    }

    fn retire(&mut self, queue: Queue, left: u64) {
        let queue = &mut self.queues[queue as usize];
        queue.complete = queue.complete.max(queue.issued.saturating_sub(left));
        while let Some((_, arrival)) = queue
            .arrivals
            .pop_front_if(|(number, _)| *number <= queue.complete)
        {
            self.awaited[arrival.registers()]
                .iter_mut()
                .for_each(|count| *count -= 1);
            self.arrivals -= 1;
        }
        while let Some((_, write)) = queue
            .writes
            .pop_front_if(|(number, _)| *number <= queue.complete)
        {
            write.region.store(write.offset, write.bytes, write.value);
        }
    }

    /// Lets a queue's held writes land, without telling the wave that they have.
    pub fn release(&mut self, queue: Queue) {
        for (_, write) in self.queues[queue as usize].writes.drain(..) {
            write.region.store(write.offset, write.bytes, write.value);
        }
    }

    pub fn holds_writes(&self) -> bool {
        self.queues.iter().any(|queue| !queue.writes.is_empty())
    }

    pub fn holds_in(&self, queue: Queue) -> bool {
        !self.queues[queue as usize].writes.is_empty()
    }

    pub fn expects_any(&self) -> bool {
        self.arrivals > 0
    }

    pub fn expects(&self, reg: Reg) -> bool {
        self.awaited[reg.index()] > 0
    }

    pub fn arrivals_in(&self, reg: Reg) -> impl Iterator<Item = &Arrival> {
        let all = self
            .queues
            .iter()
            .flat_map(|queue| &queue.arrivals)
            .map(|(_, arrival)| arrival);
        all.filter(move |arrival| arrival.registers().contains(&reg.index()))
    }
}

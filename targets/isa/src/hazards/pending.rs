//! The memory operations that a wave has issued and not yet waited for.

use super::counters::Wait;
use super::facts::{Facts, Kinds, Roles, Span};
use super::flow::Join;
use super::survey::Survey;
use crate::{Counter, Generation};

/// Something that an unfinished operation will write, or that an export has yet to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Outstanding {
    pub span: Span,
    /// The operation's index; after a join, one of them.
    pub origin: u32,
    counter: Counter,
    order: Order,
    source: Source,
    /// The fewest operations, on any path, that were issued after it and must end after it. It
    /// stops at one less than the counter holds, which is the greatest count that a wait can name.
    later: u8,
}

/// Where a result comes from. Those from different sources are written in any order, also where
/// one counter counts them all in order. On the export counter only those of one source end in
/// order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Memory,
    Sampler,
    Ray,
    DirectLoad,
    PixelExport,
    PositionExport,
    ParameterExport,
}

impl Source {
    fn of(facts: &Facts) -> Self {
        match facts.kinds {
            kinds if kinds.contains(Kinds::SAMPLE) => Self::Sampler,
            kinds if kinds.contains(Kinds::RAY) => Self::Ray,
            kinds if !kinds.intersects(Kinds::DIRECT_LOAD | Kinds::EXPORT) => Self::Memory,
            kinds if kinds.contains(Kinds::DIRECT_LOAD) => Self::DirectLoad,
            kinds if kinds.contains(Kinds::POSITION_EXPORT) => Self::PositionExport,
            kinds if kinds.contains(Kinds::PARAMETER_EXPORT) => Self::ParameterExport,
            _ => Self::PixelExport,
        }
    }

    fn is_export(self) -> bool {
        matches!(
            self,
            Self::PixelExport | Self::PositionExport | Self::ParameterExport
        )
    }
}

/// What a count above zero proves about an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    /// It has ended if the count is no more than the operations after it.
    Kept,
    /// The same, and more operations have followed it than the counter holds. The hardware is said
    /// to stall them until it has ended, but neither compiler relies on that.
    Overflowed,
    /// Nothing.
    Free,
    /// It has ended by that reasoning, but the counter held scalar loads, flat accesses or another
    /// kind of export too. Not every compiler trusts such a count.
    Distrusted,
}

/// Why an instruction has to wait for an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clash {
    Read,
    Overwrite,
    /// An LDS load into the register of an earlier one. They stay in order, but LLVM waits.
    LdsReload,
    /// See `Order::Overflowed`.
    Overflowed,
    /// See `Order::Distrusted`.
    Distrusted,
    /// A barrier after an LDS write, or the release of the VGPRs after a scratch store.
    Unsettled,
}

#[derive(Debug, Default)]
pub(super) struct Pending {
    list: Vec<Outstanding>,
    /// At least that of the list, so that most instructions need no look at it.
    footprint: u64,
    /// A bit for each counter that may be above zero ...
    busy: u8,
    /// ... and for each that may count a scalar load, a message, a flat access, or exports of
    /// several kinds.
    mixed: u8,
}

impl Clone for Pending {
    fn clone(&self) -> Self {
        Self {
            list: self.list.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.list.clone_from(&source.list);
        (self.footprint, self.busy, self.mixed) = (source.footprint, source.busy, source.mixed);
    }
}

impl Outstanding {
    /// The least wait that ends it.
    pub fn wait(&self) -> Wait {
        Wait::until(self.counter, if self.is_counted() { self.later } else { 0 })
    }

    /// Whether a count above zero can prove that it has ended.
    fn is_counted(&self) -> bool {
        matches!(self.order, Order::Kept | Order::Overflowed)
    }

    /// What is known of it after a wait, or `None` if that ends it. `mixed` is as in `Pending`.
    #[inline]
    fn order_after(&self, wait: Wait, mixed: u8) -> Option<Order> {
        match wait.count(self.counter) {
            0 => None,
            count if self.is_counted() && count <= self.later => {
                (mixed & self.counter.bit() != 0).then_some(Order::Distrusted)
            }
            _ => Some(self.order),
        }
    }
}

impl Pending {
    /// Visits each operation that has to end before this instruction, with the registers at stake.
    #[inline]
    pub fn clashes(
        &self,
        survey: &Survey,
        facts: &Facts,
        mut visit: impl FnMut(&Outstanding, Span, Clash),
    ) {
        const TOUCHES: Roles = Roles::READS
            .union(Roles::WRITES)
            .union(Roles::AWAITS_MEMORY);
        for outstanding in &self.list {
            for used in survey.uses(facts) {
                if !used.span.overlaps(outstanding.span) || !used.roles.intersects(TOUCHES) {
                    continue;
                }
                if outstanding.source.is_export() && !used.roles.intersects(Roles::WRITES) {
                    continue;
                }
                let mut order = outstanding.order;
                if facts.kinds.contains(Kinds::WAITS_FIRST) {
                    match outstanding.order_after(facts.wait, self.mixed) {
                        Some(later_order) => order = later_order,
                        None => continue,
                    }
                }
                let target = survey.config().target;
                let follows = order != Order::Free
                    && outstanding.counter != Counter::Export
                    && facts.counter == Some(outstanding.counter)
                    && Source::of(facts) == outstanding.source
                    && !facts.unordered
                    && !facts.kinds.contains(Kinds::FLAT);
                let clash = match used.roles {
                    _ if order == Order::Distrusted => Clash::Distrusted,
                    Roles::AWAITS_MEMORY => Clash::Unsettled,
                    roles if roles.intersects(Roles::READS) => Clash::Read,
                    _ if follows && outstanding.counter == Counter::Lds => Clash::LdsReload,
                    // gfx12 counts loads in order, but may write their data out of order.
                    _ if follows && target.generation() < Generation::Gfx12 => continue,
                    _ => Clash::Overwrite,
                };
                let is_overflowed = order == Order::Overflowed && clash != Clash::LdsReload;
                let clash = if is_overflowed {
                    Clash::Overflowed
                } else {
                    clash
                };
                visit(outstanding, used.span.shared_with(outstanding.span), clash);
            }
        }
    }

    /// The wait that satisfies both ACO's and LLVM's reading before this instruction.
    #[inline]
    pub fn needed(&self, survey: &Survey, facts: &Facts) -> Wait {
        let mut wait = Wait::NONE;
        if self.footprint & facts.footprint == 0 {
            return wait;
        }
        self.clashes(survey, facts, |outstanding, _, _| {
            let mixed = self.mixed & outstanding.counter.bit() != 0;
            wait = wait.and(if mixed {
                Wait::until(outstanding.counter, 0)
            } else {
                outstanding.wait()
            });
        });
        wait
    }

    /// The part of a wait that has something to wait for.
    pub fn useful(&self, wait: Wait) -> Wait {
        wait.only(self.busy)
    }

    pub fn is_busy(&self, counter: Counter) -> bool {
        self.busy & counter.bit() != 0
    }

    pub fn is_writing_registers_or_scratch(&self) -> bool {
        self.list
            .iter()
            .any(|outstanding| outstanding.span != Span::LDS)
    }

    pub fn forget(&mut self, done: &Outstanding) {
        self.list.retain(|outstanding| outstanding != done);
    }

    pub fn forget_lds_writes(&mut self) {
        self.list
            .retain(|outstanding| outstanding.span != Span::LDS);
    }

    pub fn wait(&mut self, wait: Wait) {
        self.busy &= !wait.drained();
        self.mixed &= self.busy;
        self.list.retain_mut(|outstanding| {
            let order = outstanding.order_after(wait, self.mixed);
            order.map(|order| outstanding.order = order).is_some()
        });
        self.footprint = self
            .list
            .iter()
            .fold(0, |bits, outstanding| bits | outstanding.span.footprint());
    }

    /// Steps over an instruction. Its vector results are left out unless `lanes` is set.
    #[inline]
    pub fn step(&mut self, survey: &Survey, index: u32, lanes: bool) {
        let facts = survey.facts(index);
        if facts
            .kinds
            .intersects(Kinds::COUNTER_WAIT | Kinds::WAITS_FIRST)
        {
            self.wait(facts.wait);
        } else if facts.counter == Some(Counter::Export) {
            self.issue_on_export_counter(survey, index, lanes);
        } else if let Some(counter) = facts.counter {
            let target = survey.config().target;
            let written = || survey.spans(facts, Roles::WRITES | Roles::CHANGES_MEMORY);
            let written = || written().filter(|span| lanes || span.end <= crate::Reg::VGPR0.0);
            let flat = facts.kinds.contains(Kinds::FLAT);
            // A flat access that turns out to be for the LDS gives its vector count back at once on
            // gfx9.
            let unordered =
                facts.unordered || (flat && !target.info().counters.has(Counter::Store));
            self.issue(survey, counter, unordered, index, written());
            if flat {
                self.issue(survey, Counter::Lds, unordered, index, written());
            }
            // Cache control has no result that could overtake another.
            if unordered && (flat || !facts.kinds.intersects(Kinds::VMEM)) {
                self.mixed |= counter.bit();
            }
            self.mixed |= if flat { Counter::Lds.bit() } else { 0 };
        }
    }

    #[cold]
    fn issue_on_export_counter(&mut self, survey: &Survey, index: u32, lanes: bool) {
        let facts = survey.facts(index);
        let source = Source::of(facts);
        let is_other = |old: &Outstanding| old.counter == Counter::Export && old.source != source;
        if self.list.iter().any(is_other) {
            self.mixed |= Counter::Export.bit();
        }
        // A direct load writes the inactive lanes of a quad too.
        let lanes = lanes || source == Source::DirectLoad;
        let held = survey.spans(facts, Roles::WRITES | Roles::READ_LATE);
        let held = held.filter(|span| lanes || !span.is_vector());
        self.issue(survey, Counter::Export, false, index, held);
    }

    fn issue(
        &mut self,
        survey: &Survey,
        counter: Counter,
        unordered: bool,
        origin: u32,
        to: impl Iterator<Item = Span>,
    ) {
        self.busy |= counter.bit();
        let source = Source::of(survey.facts(origin));
        if !unordered {
            let greatest_count = counter.capacity(survey.config().target) - 1;
            let is_followed = |earlier: &&mut Outstanding| {
                earlier.counter == counter
                    && earlier.order == Order::Kept
                    && (counter != Counter::Export || earlier.source == source)
            };
            for earlier in self.list.iter_mut().filter(is_followed) {
                if earlier.later == greatest_count {
                    earlier.order = Order::Overflowed;
                } else {
                    earlier.later += 1;
                }
            }
        }
        let order = if unordered { Order::Free } else { Order::Kept };
        for span in to {
            // A wait for the new operation ends these too, and they would pile up.
            self.list.retain(|old| {
                !(old.order == Order::Overflowed
                    && old.counter == counter
                    && span.covers(old.span)
                    && (counter != Counter::Export || old.source == source))
            });
            self.add(Outstanding {
                span,
                origin,
                counter,
                order,
                source,
                later: 0,
            });
        }
    }

    /// Says whether it was news.
    fn add(&mut self, new: Outstanding) -> bool {
        let alike = |old: &&mut Outstanding| {
            old.span.covers(new.span)
                && (old.counter, old.order, old.source) == (new.counter, new.order, new.source)
        };
        for old in self.list.iter_mut().filter(alike) {
            if old.later <= new.later {
                return false;
            }
            if old.span == new.span {
                *old = new;
                return true;
            }
        }
        self.list.push(new);
        self.footprint |= new.span.footprint();
        true
    }
}

impl Join for Pending {
    fn join(&mut self, other: &Self) -> bool {
        let mut changed = other.busy & !self.busy | other.mixed & !self.mixed != 0;
        self.busy |= other.busy;
        self.mixed |= other.mixed;
        for (at, outstanding) in other.list.iter().enumerate() {
            changed |= self.list.get(at) != Some(outstanding) && self.add(*outstanding);
        }
        changed
    }

    fn widen(&mut self) {
        self.footprint = u64::MAX;
        for outstanding in &mut self.list {
            (outstanding.span, outstanding.later) = (outstanding.span.whole_file(), 0);
        }
        let key = |outstanding: &Outstanding| {
            (
                outstanding.span.start,
                outstanding.counter as u8,
                outstanding.order as u8,
                outstanding.source as u8,
            )
        };
        self.list.sort_unstable_by_key(key);
        self.list.dedup_by_key(|outstanding| key(outstanding));
    }
}

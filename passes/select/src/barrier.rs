//! Barriers and cache bits: how each chip keeps the promises of the memory model.
//!
//! Workgroups run in CU mode, where their waves share a cache. So a workgroup needs only to wait for its accesses;
//! the device also needs coherent accesses to pass that cache by, and an acquire to empty it.

use crate::Selection;
use shc_isa::{Cache, Op as Hw};
use shc_machine::{Operand, Pending, Pseudo};
use shc_nir::{Attrs, Scope, Value};

impl Selection<'_> {
    fn control_cache(&mut self, op: Hw, cache: Cache) {
        let inst = self.push(op, &[], &[]);
        self.program.insts[inst].memory_mut().cache = cache;
    }

    pub fn barrier(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Barrier(barrier) = self.nir[value].attrs else {
            return None;
        };
        // One wave's accesses are in order anyway.
        let has_other_waves = self.program.stage.waves_in_group(self.config.wave_size) > 1;
        let orders_group = barrier.memory >= Scope::Workgroup
            && has_other_waves
            && (barrier.acquire || barrier.release);
        let orders_device = barrier.memory > Scope::Workgroup
            && barrier.buffers
            && (barrier.acquire || barrier.release);

        if orders_device && barrier.release && self.has(Hw::buffer_wbl2) {
            self.control_cache(Hw::buffer_wbl2, Cache::SC1);
        }
        let mut pending = Pending::empty();
        pending.set(Pending::SHARED, orders_group && barrier.shared);
        // On gfx9 the cache of a compute unit keeps the accesses of all its waves in order.
        let waits_for_buffers =
            orders_group && barrier.buffers && !self.config.info().unit_orders_accesses;
        pending.set(
            Pending::LOADS | Pending::STORES,
            orders_device || waits_for_buffers,
        );
        self.mark(Pseudo::Fence(pending));

        if barrier.execution >= Scope::Workgroup && has_other_waves {
            if self.config.info().split_barrier {
                // -1 names the workgroup's barrier.
                self.push(Hw::s_barrier_signal, &[], &[Operand::signed(-1, 1)]);
                let wait = self.push(Hw::s_barrier_wait, &[], &[]);
                self.program.insts[wait].modifiers = shc_machine::Modifiers::Immediate(-1);
            } else {
                self.push(Hw::s_barrier, &[], &[]);
            }
        }
        if orders_device && barrier.acquire {
            for &(op, cache) in self.config.info().coherence.invalidates {
                self.control_cache(op, cache);
            }
        }
        Some(Operand::OFF)
    }
}

//! Barriers: how each chip keeps the promises of the memory model.
//!
//! In CU mode the waves of a workgroup share a cache, so a workgroup needs only to wait for its
//! accesses. The device also needs coherent accesses to pass that cache by, and an acquire to empty
//! it. In WGP mode a workgroup may have two such caches, so its acquires must empty them too. A
//! barrier is up to four steps, in this order:
//!
//! 1. A release writes dirty lines back, on a chip whose shared cache needs that.
//! 2. A fence waits for the wave's earlier accesses.
//! 3. The waves of the workgroup wait for each other.
//! 4. An acquire invalidates the compute unit's caches, so that later loads see others' stores.

use crate::Selection;
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Cache, WorkgroupMode};
use shc_machine::{Modifiers, Operand, Pending, Pseudo};
use shc_nir::{Attrs, Scope, Value};

/// The id of the workgroup's own barrier, on chips that have several.
const WORKGROUP_BARRIER: i32 = -1;

impl Selection<'_> {
    pub fn barrier(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Barrier(barrier) = self.nir[value].attrs else {
            return None;
        };
        let info = self.config.info();
        // A lone wave has nobody to wait for, and its own accesses are in order anyway.
        let has_other_waves = self.program.stage.waves_in_group(self.config.wave_size) > 1;
        let orders_memory = barrier.acquire || barrier.release;
        let orders_group = orders_memory && barrier.memory >= Scope::Workgroup && has_other_waves;
        let orders_device = orders_memory && barrier.memory > Scope::Workgroup && barrier.buffers;

        if orders_device && barrier.release && self.has(buffer_wbl2) {
            self.control_cache(buffer_wbl2, Cache::SC1);
        }

        let mut awaited = Pending::empty();
        if orders_group && barrier.shared {
            awaited |= Pending::SHARED;
        }
        // On gfx9 the cache of a compute unit keeps the accesses of all its waves in order.
        if orders_device || (orders_group && barrier.buffers && !info.unit_orders_accesses) {
            awaited |= Pending::LOADS | Pending::STORES;
        }
        // Even a fence that waits for nothing keeps the scheduler from moving accesses across it.
        self.mark(Pseudo::Fence(awaited));

        if barrier.execution >= Scope::Workgroup && has_other_waves {
            self.wait_for_workgroup();
        }

        if orders_device && barrier.acquire {
            for &(op, cache) in info.coherence.invalidates {
                self.control_cache(op, cache);
            }
        } else if orders_group
            && barrier.buffers
            && barrier.acquire
            && self.info.linkage.mode() == WorkgroupMode::Wgp
            && let Some((op, cache)) = info.coherence.invalidate_in_wgp
        {
            self.control_cache(op, cache);
        }
        Some(Operand::OFF)
    }

    fn control_cache(&mut self, op: Hw, cache: Cache) {
        let inst = self.push(op, &[], &[]);
        self.program.insts[inst].memory_mut().cache = cache;
    }

    fn wait_for_workgroup(&mut self) {
        if !self.config.info().split_barrier {
            self.push(s_barrier, &[], &[]);
            return;
        }
        let id = Operand::signed(WORKGROUP_BARRIER, 1);
        self.push(s_barrier_signal, &[], &[id]);
        let wait = self.push(s_barrier_wait, &[], &[]);
        self.program.insts[wait].modifiers = Modifiers::Immediate(WORKGROUP_BARRIER);
    }
}

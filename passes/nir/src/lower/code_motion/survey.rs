//! The forward pass: how early each value could stand, and which earlier value can take its place.

use super::{
    BlockFacts, CodeMotion, Kept, LEAST_SAVING, common_block, is_scalar_compare, registers,
};
use crate::analysis::{Liveness, block_before, cost, is_speculatable};
use crate::lower::contract::ALWAYS_READABLE;
use arrayvec::ArrayVec;
use shc_nir::simplify::{Simplifier, WRAPS};
use shc_nir::*;

/// The registers that may hold values for later branches at any one place.
const SHARING_BUDGET: [u32; 2] = [20, 8];

fn is_constant_load(inst: &Inst) -> bool {
    const STAYS: Access = Access::VOLATILE
        .union(Access::COHERENT)
        .union(Access::NON_UNIFORM);
    matches!(inst.attrs, Attrs::Memory(Memory { access, .. }) if inst.op.is(Properties::READS)
        && !inst.op.is(Properties::EFFECT)
        && access & (Access::REORDERABLE | STAYS) == Access::REORDERABLE)
}

fn is_always_readable(inst: &Inst) -> bool {
    inst.op == Op::LoadSmemAmd && inst.attrs.access().contains(ALWAYS_READABLE)
}

impl CodeMotion {
    pub(super) fn survey(&mut self, function: &Function, live: &Liveness, s: &Simplifier) {
        self.blocks.clear();
        self.copies.clear();
        self.kept.iter_mut().for_each(ArrayVec::clear);
        let mut positions = 0;
        // The first block of the latest loop so far.
        let mut last_loop = BlockId(0);
        for (id, block) in function.blocks.enumerated() {
            let around = block
                .parent
                .and_then(|parent| match function.constructs[parent].kind {
                    ConstructKind::Loop => Some(parent),
                    _ => self.blocks[block_before(function, parent)].innermost_loop,
                });
            let top = around.map_or(BlockId(0), |around| function.constructs[around].first);
            last_loop = last_loop.max(top);
            self.blocks.push(BlockFacts {
                end: positions + block.insts.len,
                innermost_loop: around,
            });
            positions += block.insts.len + 1;
            let mut has_killed = false;
            for value in live.live_in(function, id) {
                let inst = &function[value];
                has_killed |= inst.op.is(Properties::KILLS);
                self.spots[value].home = id;
                self.spots[value].floor = id;
                let (mut floor, mut saving) = match inst.op {
                    Op::Phi => continue,
                    // Every lane that enters the loop makes this load.
                    _ if around.is_some()
                        && id == top
                        && !has_killed
                        && is_constant_load(inst)
                        && !is_always_readable(inst) =>
                    {
                        (BlockId(id.0 - 1), LEAST_SAVING)
                    }
                    _ if !is_speculatable(function, value) && !is_always_readable(inst) => continue,
                    _ if id.0 > 0 && self.share(function, s, value, last_loop) => continue,
                    // A 32-bit multiplication is slow, and so worth hoisting by itself.
                    Op::Imul | Op::ImulHigh | Op::UmulHigh => (BlockId(0), LEAST_SAVING),
                    _ => (BlockId(0), cost(inst).min(255) as u8),
                };
                // It can rise no higher than its operands, and takes those of its loop along.
                for &arg in function.args(value) {
                    let operand = &self.spots[self.spots[arg].equal];
                    floor = floor.max(operand.floor);
                    saving = saving.saturating_add(if operand.home >= top {
                        operand.saving
                    } else {
                        0
                    });
                }
                self.spots[value].floor = floor;
                self.spots[value].saving = saving;
            }
        }
        self.arrivals.clear();
        self.arrivals.resize(positions as usize, None);
    }

    /// Lets an equal value from an earlier branch serve, by moving it above both.
    fn share(
        &mut self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        last_loop: BlockId,
    ) -> bool {
        let Inst {
            op,
            ty,
            flags,
            attrs,
            ..
        } = function[value];
        let here = self.spots[value].home;
        let args = function.args(value);
        // What is made of this block's loads or phis is seldom made again, and not worth a place in
        // the table.
        let is_local = |&arg: &Value| self.spots[self.spots[arg].equal].floor == here;
        if args.len() > 3 || args.iter().any(is_local) || is_scalar_compare(function, s, value) {
            return false;
        }
        let mut operands = std::array::from_fn(|index| {
            args.get(index)
                .map_or(Value(0), |&arg| self.spots[arg].equal)
        });
        if op.is(Properties::COMMUTATIVE) && operands[0] > operands[1] {
            operands.swap(0, 1);
        }
        let key = (op, ty, flags - WRAPS, operands, attrs);
        let Some(earlier) = self.copies.insert(key, value) else {
            return false;
        };
        let operands = &operands[..args.len()];
        let Some(home) = common_block(function, self.spots[earlier].home, here) else {
            return false;
        };
        // A loop may need every VGPR.
        let can_share = operands
            .iter()
            .all(|&operand| function.encloses(self.spots[operand].home, here))
            && (home >= last_loop || !s.varies(value))
            && (cost(&function[value]) == 0
                || self.keep(registers(function, s, value), earlier, operands, home, here));
        if can_share {
            self.copies.insert(key, earlier);
            self.spots[earlier].home = home;
            self.spots[value].equal = earlier;
        }
        can_share
    }

    /// Whether there is room to keep a value from `home` until `here`. Its operands then need
    /// keeping no longer.
    fn keep(
        &mut self,
        (file, size): (usize, u32),
        value: Value,
        operands: &[Value],
        home: BlockId,
        here: BlockId,
    ) -> bool {
        let is_replaced = |kept: &Kept| {
            kept.value == value || kept.until == here && operands.contains(&kept.value)
        };
        let from = self.kept[file]
            .iter()
            .find(|kept| kept.value == value)
            .map_or(home, |kept| kept.until);
        let others = self.kept[file]
            .iter()
            .filter(|kept| kept.until > from && !is_replaced(kept));
        if others.map(|kept| kept.registers).sum::<u32>() + size > SHARING_BUDGET[file] {
            return false;
        }
        self.kept
            .iter_mut()
            .for_each(|list| list.retain(|kept| !is_replaced(kept)));
        if self.kept[file].is_full() {
            self.kept[file].remove(0);
        }
        self.kept[file].push(Kept {
            value,
            until: here,
            registers: size,
        });
        true
    }
}

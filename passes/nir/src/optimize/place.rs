//! Moves arithmetic to where it costs least: out of loops, up to where one copy serves two branches, or down to its
//! first use. It runs last, since lowering makes much of what is worth moving, such as a divisor's reciprocal.
//!
//! A forward pass finds how early each value could stand. A backward pass then places each one after its users.
//! Every move upward keeps a register busy for longer, so each kind has a budget.
//!
//! Requires: valid NIR without calls or registers, and its liveness.
//! Ensures:  no dead instruction is listed. What has moved can run in any lane, or is a load from the top of a loop.

use super::flatten::{cost, is_speculatable};
use crate::replay::Liveness;
use arrayvec::ArrayVec;
use shc_nir::simplify::{Simplifier, WRAPS};
use shc_nir::*;
use shc_support::{HashMap, IdVec, Pool};

const SGPRS: usize = 0;
const VGPRS: usize = 1;
/// The registers that one loop may spend on values that are computed before it.
const LOOP_BUDGET: [u32; 2] = [16, 8];
/// A loop that carries many values is short of VGPRs already, and gives up one of its budget for so many phis.
const PHIS_FOR_A_VGPR: usize = 4;
/// The registers that may hold values for later branches at any one place.
const SHARING_BUDGET: [u32; 2] = [20, 8];
/// A compare or a vector instruction must save this many on each trip to leave a loop. One alone often fuses.
const LEAST_SAVING: u8 = 2;
/// How many constructs a value may cross, which keeps the pass linear.
const MOST_LEVELS: usize = 16;

/// Before an instruction, or at the end of a block.
#[derive(Clone, Copy)]
struct Position {
    block: BlockId,
    index: u32,
}

const NOWHERE: Position = Position {
    block: BlockId(u32::MAX),
    index: u32::MAX,
};

#[derive(Clone, Copy)]
struct Spot {
    home: BlockId,
    /// No block before this one can hold the value, wherever its operands go.
    floor: BlockId,
    first_use: Position,
    last_use: BlockId,
    /// Without the uses of the copies that it replaces.
    last_own_use: BlockId,
    /// The value itself, or the earlier one that takes its place.
    equal: Value,
    /// The next value that has moved to the same position.
    next: Option<Value>,
    /// Its cost, with that of the operands that would leave its loop with it.
    saving: u8,
    stays: bool,
}

/// A value that is kept for another branch, as far as the block `until`.
struct Kept {
    value: Value,
    until: BlockId,
    registers: u32,
}

#[derive(Default)]
pub struct Placer {
    spots: IdVec<Value, Spot>,
    /// The index of each block's end, and its innermost loop.
    blocks: IdVec<BlockId, (u32, Option<ConstructId>)>,
    budgets: IdVec<ConstructId, [u32; 2]>,
    copies: HashMap<(Op, Type, Flags, [Value; 3], Attrs), Value>,
    /// The latest ones in each register file.
    kept: [ArrayVec<Kept, 24>; 2],
    /// The first value that has moved to each index.
    arrivals: Vec<Option<Value>>,
    order: Pool<Value>,
    cfg: Cfg,
}

fn before(function: &Function, construct: ConstructId) -> BlockId {
    BlockId(function.constructs[construct].first.0 - 1)
}

/// The last block that encloses both.
fn common_block(function: &Function, first: BlockId, last: BlockId) -> Option<BlockId> {
    let outward = std::iter::successors(Some(first), |&block| {
        Some(before(function, function.blocks[block].parent?))
    });
    outward
        .take(MOST_LEVELS)
        .find(|&block| function.encloses(block, last))
}

/// The file and the number of a value's registers. The vector unit does float arithmetic even on uniform values.
fn registers(function: &Function, s: &Simplifier, value: Value) -> (usize, u32) {
    let Inst { op, ty, .. } = function[value];
    match s.varies(value) {
        true if ty.bits == 1 => (SGPRS, 2),
        varies if varies || op.info().result.kind == Kind::Float => {
            (VGPRS, ty.total_bits().div_ceil(32))
        }
        _ => (SGPRS, ty.total_bits().div_ceil(32)),
    }
}

/// Repeating a scalar compare is no dearer than testing its saved result.
fn is_scalar_compare(function: &Function, s: &Simplifier, value: Value) -> bool {
    function[value].op.info().result.kind == Kind::Bool && !s.varies(value)
}

fn is_constant_load(inst: &Inst) -> bool {
    const STAYS: Access = Access::VOLATILE
        .union(Access::COHERENT)
        .union(Access::NON_UNIFORM);
    matches!(inst.attrs, Attrs::Memory(Memory { access, .. }) if inst.op.is(Properties::READS)
        && !inst.op.is(Properties::EFFECT)
        && access & (Access::REORDERABLE | STAYS) == Access::REORDERABLE)
}

impl Placer {
    /// `s` has made the function. Tells whether a phi or a construct may have been left with nothing to do.
    pub fn run(&mut self, function: &mut Function, live: &Liveness, s: &Simplifier) -> bool {
        let spot = |equal| {
            let home = BlockId(0);
            Spot {
                home,
                floor: home,
                first_use: NOWHERE,
                last_use: home,
                last_own_use: home,
                equal,
                next: None,
                saving: 0,
                stays: false,
            }
        };
        self.spots.clear();
        self.spots.extend(function.insts.ids().map(spot));
        self.budgets.clear();
        self.budgets
            .extend(function.constructs.iter().map(|construct| {
                let carried = function.phis(construct.first).len() / PHIS_FOR_A_VGPR;
                [
                    LOOP_BUDGET[SGPRS],
                    LOOP_BUDGET[VGPRS].saturating_sub(carried as u32),
                ]
            }));
        self.survey(function, live, s);
        let has_changed_phi = self.note_uses_at_ends(function, live);
        let has_emptied = self.place(function, live, s);
        self.list(function);
        has_changed_phi || has_emptied
    }

    fn survey(&mut self, function: &Function, live: &Liveness, s: &Simplifier) {
        self.blocks.clear();
        self.copies.clear();
        self.kept.iter_mut().for_each(ArrayVec::clear);
        let (mut positions, mut last_loop) = (0, BlockId(0));
        for (id, block) in function.blocks.enumerated() {
            let around = block
                .parent
                .and_then(|parent| match function.constructs[parent].kind {
                    ConstructKind::Loop => Some(parent),
                    _ => self.blocks[before(function, parent)].1,
                });
            let top = around.map_or(BlockId(0), |around| function.constructs[around].first);
            last_loop = last_loop.max(top);
            self.blocks.push((positions + block.insts.len, around));
            positions += block.insts.len + 1;
            for value in live.live_in(function, id) {
                let inst = &function[value];
                (self.spots[value].home, self.spots[value].floor) = (id, id);
                let (mut floor, mut saving) = match inst.op {
                    Op::Phi => continue,
                    // Every lane that enters the loop makes this load.
                    _ if around.is_some() && id == top && is_constant_load(inst) => {
                        (BlockId(id.0 - 1), LEAST_SAVING)
                    }
                    _ if !is_speculatable(function, value) => continue,
                    _ if id.0 > 0 && self.share(function, s, value, last_loop) => continue,
                    Op::Imul | Op::ImulHigh | Op::UmulHigh => (BlockId(0), LEAST_SAVING),
                    _ => (BlockId(0), cost(inst).min(255) as u8),
                };
                for &arg in function.args(value) {
                    let operand = &self.spots[self.spots[arg].equal];
                    floor = floor.max(operand.floor);
                    saving = saving.saturating_add(if operand.home >= top {
                        operand.saving
                    } else {
                        0
                    });
                }
                (self.spots[value].floor, self.spots[value].saving) = (floor, saving);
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
        let (
            Inst {
                op,
                ty,
                flags,
                attrs,
                ..
            },
            here,
        ) = (function[value], self.spots[value].home);
        let args = function.args(value);
        // What is made of this block's loads or phis is seldom made again, and not worth a place in the table.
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
            (self.spots[earlier].home, self.spots[value].equal) = (home, earlier);
        }
        can_share
    }

    /// Whether there is room to keep a value from `home` until `here`. Its operands then need keeping no longer.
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

    fn end_of(&self, block: BlockId) -> Position {
        Position {
            block,
            index: self.blocks[block].0,
        }
    }

    /// Gives the value that the user is to read.
    #[inline]
    fn note_use(&mut self, value: Value, at: Position) -> Value {
        let own = &mut self.spots[value];
        own.last_own_use = own.last_own_use.max(at.block);
        let value = own.equal;
        let spot = &mut self.spots[value];
        spot.last_use = spot.last_use.max(at.block);
        if at.index < spot.first_use.index {
            spot.first_use = at;
        }
        value
    }

    /// Phis and ifs read at the ends of blocks. Tells whether a phi now has another operand.
    fn note_uses_at_ends(&mut self, function: &mut Function, live: &Liveness) -> bool {
        self.cfg.compute(function);
        let mut has_changed_phi = false;
        for block in function.blocks.ids() {
            for index in 0..function.phis(block).len() {
                let phi = function.block_insts(block)[index];
                for (edge, arg) in function
                    .args_mut(phi)
                    .iter_mut()
                    .enumerate()
                    .filter(|_| live.is_live(phi))
                {
                    has_changed_phi |= self.spots[*arg].equal != *arg;
                    *arg = self.note_use(*arg, self.end_of(self.cfg.preds(block)[edge]));
                }
            }
        }
        for construct in function.constructs.iter_mut() {
            if let ConstructKind::If { condition, .. } = &mut construct.kind {
                *condition = self.note_use(*condition, self.end_of(BlockId(construct.first.0 - 1)));
            }
        }
        has_changed_phi
    }

    /// Tells whether a construct has lost a value that is used after it, which may be all that it was needed for.
    fn place(&mut self, function: &mut Function, live: &Liveness, s: &Simplifier) -> bool {
        let mut has_emptied = false;
        for block in function.blocks.ids().rev() {
            let mut here = self.end_of(block);
            for index in (0..function.block_insts(block).len()).rev() {
                let value = function.block_insts(block)[index];
                here.index -= 1;
                if !live.is_live(value) {
                    continue;
                }
                let escapes = !function.encloses(block, self.spots[value].last_own_use.max(block));
                if self.spots[value].equal != value {
                    has_emptied |= escapes;
                    continue;
                }
                let target = self.choose(function, s, value, block);
                match target {
                    Some(target) => {
                        self.spots[value].next =
                            self.arrivals[target.index as usize].replace(value);
                        function.insts[value].flags -= WRAPS;
                        has_emptied |= escapes;
                    }
                    None => self.spots[value].stays = true,
                }
                if function[value].op != Op::Phi {
                    for arg in function.args_mut(value) {
                        *arg = self.note_use(*arg, target.unwrap_or(here));
                    }
                }
            }
        }
        has_emptied
    }

    /// None for a value that stays where it is.
    fn choose(
        &mut self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        block: BlockId,
    ) -> Option<Position> {
        let Spot {
            home,
            first_use,
            last_use,
            ..
        } = self.spots[value];
        // The order within a block is the scheduler's business, but a vector's copies should wait until it is needed.
        let is_used_here = first_use.block == block && function[value].op != Op::Vec;
        if is_used_here && home == block && self.blocks[block].1.is_none() {
            return None;
        }
        // A user that has left a loop takes its operands along.
        let mut target = self.hoist(function, s, value, home.min(first_use.block));
        if target == block {
            if is_used_here
                || function[value].op == Op::Phi
                || !is_speculatable(function, value)
                || !function.encloses(block, last_use)
            {
                return None;
            }
            target = common_block(function, first_use.block, last_use)?;
            for _ in 0..MOST_LEVELS {
                let Some(entered) = self.blocks[target]
                    .1
                    .filter(|&around| before(function, around) >= block)
                else {
                    break;
                };
                target = before(function, entered);
            }
            if self.blocks[target].1 != self.blocks[block].1
                || !self.gains_by_sinking(function, s, value, target)
            {
                return None;
            }
        }
        Some(if first_use.block == target {
            first_use
        } else {
            self.end_of(target)
        })
    }

    /// The block before the outermost loop that the value can afford to leave.
    fn hoist(
        &mut self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        mut home: BlockId,
    ) -> BlockId {
        let Spot { floor, saving, .. } = self.spots[value];
        for _ in 0..MOST_LEVELS {
            let Some(around) = self.blocks[home]
                .1
                .filter(|&around| floor <= before(function, around))
            else {
                break;
            };
            let (file, size) = registers(function, s, value);
            let is_worth_it = cost(&function[value]) > 0
                && !is_scalar_compare(function, s, value)
                && (saving >= LEAST_SAVING || file == SGPRS && function[value].ty != Type::BOOL);
            let Some(left) = self.budgets[around][file]
                .checked_sub(size)
                .filter(|_| is_worth_it)
            else {
                break;
            };
            (self.budgets[around][file], home) = (left, before(function, around));
        }
        home
    }

    /// Sinking keeps the operands alive in place of the result, which can cost registers unless the way is short.
    fn gains_by_sinking(
        &self,
        function: &Function,
        s: &Simplifier,
        value: Value,
        target: BlockId,
    ) -> bool {
        /// From the block before an if to the one after it, which is where an early exit leaves the rest.
        const SHORT_WAY: u32 = 3;
        let way = target.0 - self.spots[value].home.0;
        if (1..=SHORT_WAY).contains(&way) || cost(&function[value]) == 0 {
            return true;
        }
        let (file, size) = registers(function, s, value);
        let mut needed = [0; 2];
        for &arg in function
            .args(value)
            .iter()
            .filter(|&&arg| !function.is_floating(arg))
        {
            let (file, size) = registers(function, s, arg);
            needed[file] += size;
        }
        match file {
            VGPRS => way > 0 && needed[VGPRS] <= size,
            _ => way > 0 && needed[VGPRS] == 0 && needed[SGPRS] <= size,
        }
    }

    fn list(&mut self, function: &mut Function) {
        self.order.clear();
        let mut arrivals = self.arrivals.iter();
        for block in function.blocks.iter_mut() {
            let mut list = self.order.add([]);
            for staying in function.order[block.insts].iter().map(Some).chain([None]) {
                let first = *arrivals.next().expect("one for each position");
                for value in std::iter::successors(first, |&value| self.spots[value].next) {
                    self.order.append(&mut list, value);
                }
                if let Some(&value) = staying.filter(|&&value| self.spots[value].stays) {
                    self.order.append(&mut list, value);
                }
            }
            block.insts = list;
        }
        std::mem::swap(&mut self.order, &mut function.order);
    }
}

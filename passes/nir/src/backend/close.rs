//! Makes values leave a construct only through a phi after it.
//!
//! A counter that is uniform inside a loop differs per lane once lanes leave at different times. With a phi at the
//! exit these are two values, so divergence and register file become properties of a value and not of a use. The
//! same phi serves a value from an arm or a scope that the whole wave may skip.
//!
//! Requires: valid NIR.
//! Ensures:  every use lies inside each construct around its definition. The exception is a scope that cannot be
//!           left before the definition.

use super::{ancestors, jumps};
use crate::replay::too_many_instructions;
use shc_nir::{
    Attrs, BlockId, Cfg, ConstructId, ConstructKind, Flags, Function, Inst, Op, Swizzle, Value,
};
use shc_support::{Diagnostic, HashMap, IdVec};

#[derive(Default)]
pub struct Closer {
    /// The construct that a value may not leave.
    homes: IdVec<Value, Option<ConstructId>>,
    blocks: IdVec<Value, BlockId>,
    first_exits: IdVec<ConstructId, BlockId>,
    phi_after: HashMap<(ConstructId, Value), Value>,
    added: Vec<(BlockId, Value)>,
    list: Vec<Value>,
}

impl Closer {
    /// Fails if the phis take the function past its limits, as many values that leave by many exits can.
    pub fn run(&mut self, function: &mut Function, cfg: &Cfg) -> Result<(), Diagnostic> {
        if function.constructs.is_empty() {
            return Ok(());
        }
        self.find_homes(function);
        self.phi_after.clear();
        self.added.clear();
        for block in function.blocks.ids() {
            for at in 0..function.block_insts(block).len() {
                let user = function.block_insts(block)[at];
                self.extract_at_home(function, block, user);
                self.close_operands(function, cfg, block, user);
            }
        }
        for id in function.constructs.ids() {
            let construct = function.constructs[id];
            if let ConstructKind::If {
                condition,
                first_else,
            } = construct.kind
            {
                let condition =
                    self.visible_in(function, cfg, BlockId(construct.first.0 - 1), condition);
                function.constructs[id].kind = ConstructKind::If {
                    condition,
                    first_else,
                };
            }
        }
        // The operands of a new phi may have constructs of their own to leave.
        let mut done = 0;
        while let Some(&(block, phi)) = self.added.get(done) {
            self.close_operands(function, cfg, block, phi);
            done += 1;
        }
        self.list_new_values(function);
        if function.is_too_large() {
            Err(too_many_instructions(0))
        } else {
            Ok(())
        }
    }

    fn find_homes(&mut self, function: &Function) {
        self.first_exits
            .refill(function.constructs.len(), BlockId(u32::MAX));
        for (block, target) in jumps(function) {
            for left in ancestors(function, function.blocks[block].parent)
                .take_while(|&left| left >= target)
            {
                self.first_exits[left] = self.first_exits[left].min(block);
            }
        }
        self.homes.refill(function.insts.len(), None);
        self.blocks.refill(function.insts.len(), BlockId(0));
        for (id, block) in function
            .blocks
            .enumerated()
            .filter(|(_, block)| block.insts.len > 0)
        {
            let home = ancestors(function, block.parent).find(|&around| {
                function.constructs[around].kind != ConstructKind::Scope
                    || self.first_exits[around] < id
            });
            for &value in function.block_insts(id) {
                (self.homes[value], self.blocks[value]) = (home, id);
            }
        }
    }

    /// A component of a vector leaves on its own, so that no phi needs the registers of all the others.
    fn extract_at_home(&mut self, function: &mut Function, block: BlockId, user: Value) {
        let (Op::Mov, 1, &[vector]) = (
            function[user].op,
            function[user].ty.components,
            function.args(user),
        ) else {
            return;
        };
        let home = self.homes[vector].filter(|&home| !function.constructs[home].contains(block));
        if home.is_some() && function[vector].ty.total_bits() > 32 {
            let args = function.operands.add([vector]);
            let component = function.insts.push(Inst {
                args,
                ..function[user]
            });
            self.homes.push(home);
            self.added.push((self.blocks[vector], component));
            function.args_mut(user)[0] = component;
            function.insts[user].attrs = Attrs::Swizzle(Swizzle::new([0]));
        }
    }

    fn close_operands(&mut self, function: &mut Function, cfg: &Cfg, block: BlockId, user: Value) {
        for index in 0..function.args(user).len() {
            let used_in = if function[user].op == Op::Phi {
                cfg.preds(block)[index]
            } else {
                block
            };
            let operand = function.args(user)[index];
            function.args_mut(user)[index] = self.visible_in(function, cfg, used_in, operand);
        }
    }

    /// The value itself, or the phi after the outermost construct that it must leave to reach the block.
    fn visible_in(
        &mut self,
        function: &mut Function,
        cfg: &Cfg,
        block: BlockId,
        value: Value,
    ) -> Value {
        let left = ancestors(function, self.homes[value])
            .take_while(|&left| !function.constructs[left].contains(block));
        let Some(outermost) = left.last().filter(|_| !function.is_too_large()) else {
            return value;
        };
        *self.phi_after.entry((outermost, value)).or_insert_with(|| {
            let construct = function.constructs[outermost];
            let args = function
                .operands
                .add(cfg.preds(construct.after).iter().map(|_| value));
            let phi = Inst {
                op: Op::Phi,
                flags: Flags::empty(),
                args,
                attrs: Attrs::None,
                ..function[value]
            };
            let phi = function.insts.push(phi);
            self.homes.push(construct.parent);
            self.added.push((construct.after, phi));
            phi
        })
    }

    fn list_new_values(&mut self, function: &mut Function) {
        self.added.sort_unstable();
        for added in self.added.chunk_by(|a, b| a.0 == b.0) {
            let block = added[0].0;
            let insts = &function.insts;
            let new = |phis| {
                added
                    .iter()
                    .map(|&(_, value)| value)
                    .filter(move |&value| (insts[value].op == Op::Phi) == phis)
            };
            self.list.clear();
            self.list.extend(
                new(true)
                    .chain(function.block_insts(block).iter().copied())
                    .chain(new(false)),
            );
            function.blocks[block].insts = function.order.add(self.list.iter().copied());
        }
    }
}

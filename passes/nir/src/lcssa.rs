//! Puts a function in loop-closed SSA form (LCSSA): a value leaves a construct only through a phi
//! in the block after it.
//!
//! A counter is uniform inside its loop, yet differs between lanes after it if they left on
//! different trips. With a phi at the exit these are two values. So divergence, and with it the
//! register file, is a property of a value and not of each use:
//!
//! ```text
//! before                          after
//! loop {                          loop {
//!     %i = phi 0, %next               %i = phi 0, %next       uniform: an SGPR
//!     if %done { break }              if %done { break }
//!     %next = iadd %i, 1              %next = iadd %i, 1
//! }                               }
//!                                 %last = phi %i              divergent: a VGPR
//! store %i                        store %last
//! ```
//!
//! GCC and LLVM keep this form for loops. Here ifs and scopes are closed too. A value from an arm
//! can be used after its if when the other arm jumps away. The definition then dominates the use
//! for each lane, but not for the wave, which may skip the arm; the phi gives it a definition on
//! every path of the wave.
//!
//! Requires: valid NIR, and its CFG.
//! Ensures:  every use lies inside each construct around its definition, where a phi's use counts
//!           as in its predecessor. The exception is a scope that cannot be left before the
//!           definition, by a jump or by a kill. The CFG is unchanged.

use crate::analysis::{ancestors, block_before, block_of_use, jumps};
use crate::replay::too_many_instructions;
use shc_nir::{
    Attrs, BlockId, Cfg, ConstructId, ConstructKind, Flags, Function, Inst, Op, Properties,
    Swizzle, Value,
};
use shc_support::{Diagnostic, HashMap, IdVec};

/// An instruction that the pass has made, and that its block does not list yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    block: BlockId,
    value: Value,
}

/// The pass `lcssa`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Lcssa {
    /// The innermost construct that each value may leave only through a phi.
    confined_to: IdVec<Value, Option<ConstructId>>,
    defining_block: IdVec<Value, BlockId>,
    /// For each construct, the first block that jumps out of it or kills lanes.
    first_exit: IdVec<ConstructId, BlockId>,
    /// The phi that takes a value out of a construct, which all uses after that construct share.
    exit_phis: HashMap<(ConstructId, Value), Value>,
    insertions: Vec<Insertion>,
    /// A block's new list of instructions, while it is put together.
    list: Vec<Value>,
}

impl Lcssa {
    /// Closes every construct. Fails if the phis take the function past its limits, as many values
    /// that leave by many exits can.
    pub fn run(&mut self, function: &mut Function, cfg: &Cfg) -> Result<(), Diagnostic> {
        if function.constructs.is_empty() {
            return Ok(());
        }
        self.find_first_exits(function);
        self.confine_values(function);
        self.exit_phis.clear();
        self.insertions.clear();

        for block in function.blocks.ids() {
            for position in 0..function.block_insts(block).len() {
                let user = function.block_insts(block)[position];
                self.extract_before_leaving(function, block, user);
                self.close_operands(function, cfg, block, user);
            }
        }
        self.close_conditions(function, cfg);
        // A new phi is a use too, and its operand may have inner constructs to leave first. So the
        // list grows while it is read.
        let mut closed = 0;
        while let Some(&Insertion { block, value }) = self.insertions.get(closed) {
            self.close_operands(function, cfg, block, value);
            closed += 1;
        }
        self.list_insertions(function);

        if function.is_too_large() {
            return Err(too_many_instructions(0));
        }
        Ok(())
    }

    fn find_first_exits(&mut self, function: &Function) {
        const NEVER: BlockId = BlockId(u32::MAX);
        self.first_exit.refill(function.constructs.len(), NEVER);
        for jump in jumps(function) {
            let around = ancestors(function, function.blocks[jump.block].parent);
            for left in around.take_while(|&construct| construct >= jump.target) {
                self.first_exit[left] = self.first_exit[left].min(jump.block);
            }
        }
    }

    fn confine_values(&mut self, function: &Function) {
        self.confined_to.refill(function.insts.len(), None);
        self.defining_block.refill(function.insts.len(), BlockId(0));
        for (id, block) in function.blocks.enumerated() {
            if block.insts.len == 0 {
                continue;
            }
            // Up to its first exit a scope is straight-line code, which every lane runs once.
            let mut confining = ancestors(function, block.parent).find(|&around| {
                function.constructs[around].kind != ConstructKind::Scope
                    || self.first_exit[around] < id
            });
            for &value in function.block_insts(id) {
                // A wave whose last active lane is killed skips the rest of each construct around.
                if function[value].op.is(Properties::KILLS) {
                    for left in ancestors(function, block.parent) {
                        self.first_exit[left] = self.first_exit[left].min(id);
                    }
                    confining = block.parent;
                }
                self.confined_to[value] = confining;
                self.defining_block[value] = id;
            }
        }
    }

    /// If `user` takes one component of a vector that is confined elsewhere, takes that component
    /// where the vector is defined. It then leaves alone, and no phi needs registers for the rest.
    fn extract_before_leaving(&mut self, function: &mut Function, block: BlockId, user: Value) {
        let is_extraction = function[user].op == Op::Mov && function[user].ty.components == 1;
        if !is_extraction {
            return;
        }
        let vector = function.args(user)[0];
        let Some(confining) = self.confined_to[vector] else {
            return;
        };
        let fits_one_register = function[vector].ty.total_bits() <= 32;
        if function.constructs[confining].contains(block) || fits_one_register {
            return;
        }
        let args = function.operands.add([vector]);
        let component = function.insts.push(Inst {
            args,
            ..function[user]
        });
        self.confined_to.push(Some(confining));
        self.insertions.push(Insertion {
            block: self.defining_block[vector],
            value: component,
        });
        // The user stays, as a plain copy, so that its own uses need no renaming.
        function.args_mut(user)[0] = component;
        function.insts[user].attrs = Attrs::Swizzle(Swizzle::new([0]));
    }

    fn close_operands(&mut self, function: &mut Function, cfg: &Cfg, block: BlockId, user: Value) {
        for index in 0..function.args(user).len() {
            let used_in = block_of_use(function, cfg, block, user, index);
            let operand = function.args(user)[index];
            function.args_mut(user)[index] = self.visible_in(function, cfg, used_in, operand);
        }
    }

    fn close_conditions(&mut self, function: &mut Function, cfg: &Cfg) {
        for id in function.constructs.ids() {
            let mut kind = function.constructs[id].kind;
            if let ConstructKind::If { condition, .. } = &mut kind {
                let used_in = block_before(function, id);
                *condition = self.visible_in(function, cfg, used_in, *condition);
                function.constructs[id].kind = kind;
            }
        }
    }

    /// What a use in `block` must name in place of `value`: the value itself, or its phi after the
    /// outermost construct that it leaves on the way there.
    fn visible_in(
        &mut self,
        function: &mut Function,
        cfg: &Cfg,
        block: BlockId,
        value: Value,
    ) -> Value {
        let outermost_left = ancestors(function, self.confined_to[value])
            .take_while(|&around| !function.constructs[around].contains(block))
            .last();
        let Some(left) = outermost_left else {
            return value;
        };
        // The run is going to fail, so spend no more memory on it.
        if function.is_too_large() {
            return value;
        }
        *self.exit_phis.entry((left, value)).or_insert_with(|| {
            let construct = function.constructs[left];
            let on_every_edge = cfg.preds(construct.after).iter().map(|_| value);
            let args = function.operands.add(on_every_edge);
            let phi = function.insts.push(Inst {
                op: Op::Phi,
                flags: Flags::empty(),
                args,
                attrs: Attrs::None,
                ..function[value]
            });
            self.confined_to.push(construct.parent);
            self.insertions.push(Insertion {
                block: construct.after,
                value: phi,
            });
            phi
        })
    }

    /// Lists the new phis at the start of their blocks, and the new extractions at the end.
    fn list_insertions(&mut self, function: &mut Function) {
        self.insertions.sort_unstable();
        for insertions in self.insertions.chunk_by(|a, b| a.block == b.block) {
            let block = insertions[0].block;
            let new = insertions.iter().map(|insertion| insertion.value);
            let is_phi = |value: &Value| function[*value].op == Op::Phi;
            self.list.clear();
            self.list.extend(new.clone().filter(is_phi));
            self.list.extend(function.block_insts(block));
            self.list.extend(new.filter(|value| !is_phi(value)));
            function.blocks[block].insts = function.order.add(self.list.iter().copied());
        }
    }
}

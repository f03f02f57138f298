//! Drops instructions that nothing needs, and cuts up tuples that are only read in parts.
//!
//! The selector emits a value where it is defined and again wherever it fuses it into a user, so it leaves dead code
//! by design. A tuple that is cut lets the registers of each part go as soon as that part is done with.
//!
//! Requires: SSA form, before allocation.
//! Ensures:  every instruction has an effect or a result that is used.

use bitvec::vec::BitVec;
use shc_isa::Flags;
use shc_machine::{Class, File, InstId, Op, Operand, Ordering, Program, Pseudo, Temp};
use shc_support::{Id, IdVec};

#[derive(Clone, Copy, Default)]
struct Facts {
    definition: InstId,
    /// Bit n: some source covers both dword n and the one before it.
    joined: u32,
    /// The first of the consecutive temps that it was cut into.
    pieces: Option<Temp>,
}

#[derive(Default)]
pub struct DeadCode {
    temps: IdVec<Temp, Facts>,
    needed: BitVec,
    work: Vec<InstId>,
    insts: Vec<InstId>,
    pieces: Vec<Operand>,
    condition: Condition,
}

/// What scc holds. The selector repeats a compare for each of its users, not knowing what will survive between them.
#[derive(Default)]
struct Condition {
    /// Its instruction, and that one's place in the block.
    maker: Option<(InstId, usize)>,
}

impl Condition {
    /// The scheduler moves a compare and its users as one, so they must stay near each other.
    const REACH: usize = 6;

    /// Also points the instruction at the scc that survived.
    fn is_repeated_by(&mut self, program: &mut Program, inst: InstId, place: usize) -> bool {
        let is_scc = |operand: Option<&Operand>| {
            operand.is_some_and(|operand| operand.file() == Some(File::Scc))
        };
        if let Some((maker, _)) = self.maker.filter(|_| is_scc(program.srcs(inst).last())) {
            let scc = *program.defs(maker).last().expect("scc");
            *program.operands_mut(inst).1.last_mut().expect("scc") = scc;
        }
        let (defs, srcs) = program.operands(inst);
        if !is_scc(defs.last()) {
            return false;
        }
        let is_same = |(maker, at): (InstId, usize)| {
            place - at <= Self::REACH
                && program.op(maker) == program.op(inst)
                && program.srcs(maker) == srcs
        };
        let repeats = defs.len() == 1 && self.maker.is_some_and(is_same);
        self.maker = if repeats {
            self.maker
        } else {
            Some((inst, place))
        };
        repeats
    }
}

fn has_effect(program: &Program, inst: InstId) -> bool {
    let pure = match program.op(inst) {
        Op::Hardware(op) => !op.is(Flags::SIDE_EFFECTS),
        Op::Pseudo(op) => op.info().is_pure,
    };
    let defs = program.defs(inst);
    !pure
        || program.insts[inst].ordering() == Ordering::Strict
        || defs.first().is_none_or(|def| def.temp().is_none())
        || defs.iter().any(|def| def.is_exec())
}

impl DeadCode {
    pub fn run(&mut self, program: &mut Program) {
        self.mark(program);
        for block in program.blocks.ids() {
            self.insts.clear();
            self.condition = Condition::default();
            for at in 0..program.block_insts(block).len() {
                let inst = program.block_insts(block)[at];
                if self.needed[inst.index()] {
                    self.read_pieces(program, inst);
                    if !self
                        .condition
                        .is_repeated_by(program, inst, self.insts.len())
                    {
                        self.insts.push(inst);
                        self.cut(program, inst);
                    }
                }
            }
            program.set_insts(block, &self.insts);
        }
    }

    fn mark(&mut self, program: &Program) {
        self.temps.refill(program.temps.len(), Facts::default());
        self.needed.clear();
        self.needed.resize(program.insts.len(), false);
        for &inst in program
            .blocks
            .ids()
            .flat_map(|block| program.block_insts(block))
        {
            for temp in program.defs(inst).iter().filter_map(|def| def.temp()) {
                self.temps[temp].definition = inst;
            }
            if has_effect(program, inst) {
                self.needed.set(inst.index(), true);
                self.work.push(inst);
            }
        }
        while let Some(inst) = self.work.pop() {
            for src in program.srcs(inst) {
                let Some(temp) = src.temp() else { continue };
                let facts = &mut self.temps[temp];
                facts.joined |= (((1u64 << src.dwords()) - 2) << src.first()) as u32;
                if !self.needed.replace(facts.definition.index(), true) {
                    self.work.push(facts.definition);
                }
            }
        }
    }

    fn cut(&mut self, program: &mut Program, inst: InstId) {
        let Some(&tuple) = program.defs(inst).first().filter(|def| def.dwords() > 1) else {
            return;
        };
        let (Some(temp), Some(_)) = (tuple.temp(), program.op(inst).hardware()) else {
            return;
        };
        let joined = self.temps[temp].joined;
        let file = program.temps[temp].file;
        if joined.count_ones() + 1 == tuple.dwords().into() || file == File::Mask {
            return;
        }
        self.pieces.clear();
        for start in (0..tuple.dwords()).filter(|&dword| joined >> dword & 1 == 0) {
            let dwords = 1 + (joined >> start >> 1).trailing_ones();
            self.pieces
                .push(program.new_temp(Class::new(file, dwords as u8)));
        }
        self.temps[temp].pieces = self.pieces[0].temp();
        self.insts
            .push(program.new_inst(Pseudo::SplitVector, &self.pieces, &[tuple]));
    }

    /// A phi reads only whole temps, so every source that needs this comes after the cut.
    fn read_pieces(&self, program: &mut Program, inst: InstId) {
        for at in 0..program.srcs(inst).len() {
            let src = program.srcs(inst)[at];
            let Some(Facts {
                joined,
                pieces: Some(first),
                ..
            }) = src.temp().map(|temp| self.temps[temp])
            else {
                continue;
            };
            let starts = !joined & (u32::MAX >> (31 - src.first()));
            let piece = program.operand(Temp(first.0 + starts.count_ones() - 1));
            program.operands_mut(inst).1[at] =
                piece.part(src.first() - starts.ilog2() as u8, src.dwords());
        }
    }
}

//! Turns the structure of divergent control flow into writes to exec.
//!
//! Where every lane that enters a construct comes out at its end, the mask at its start is saved and put back. Where
//! lanes can jump out past the end, those that do arrive are gathered instead. A jump so touches one mask, its
//! target's, however many constructs it crosses.
//!
//! Requires: the selector's structure ops, and its branches around code that no lane is in.
//! Ensures:  no structure ops remain; every phi of lane masks is linear; a logical part runs with the lanes that
//!           are in it.

mod variables;

use shc_isa::{Op as Hw, Reg};
use shc_machine::{
    BlockId, BlockKind, Class, File, Graph, InstId, Op, Operand, Program, Pseudo, Shape,
};
use shc_support::{Diagnostic, IdVec};
use variables::{Assignment, Variables};

#[derive(Clone, Copy)]
struct Construct {
    entry: BlockId,
    /// The lanes at the start; or, if the construct loses lanes, those that wait meanwhile.
    mask: Operand,
    /// Where the construct's exits are chained in `exits`.
    last_exit: Option<u32>,
}

#[derive(Default)]
pub struct ExecLowering {
    constructs: Vec<Construct>,
    exits: Vec<(BlockId, Option<u32>)>,
    /// A temp or constant that equals exec at the end of each block, which makes saving it again needless.
    known: IdVec<BlockId, Option<Operand>>,
    insts: Vec<InstId>,
    assignments: Vec<Assignment>,
    variables: Variables,
}

/// A scalar op on lane masks, in the wave's width.
fn mask_op(
    program: &mut Program,
    [wave32, wave64]: [Hw; 2],
    def: Operand,
    srcs: [Operand; 2],
) -> InstId {
    let op = if program.config.wave_size == 32 {
        wave32
    } else {
        wave64
    };
    let scc = program.new_temp(Class::SCC).at(Reg::SCC);
    program.new_inst(op, &[def, scc], &srcs)
}

const AND: [Hw; 2] = [Hw::s_and_b32, Hw::s_and_b64];
const AND_NOT: [Hw; 2] = [Hw::s_andn2_b32, Hw::s_andn2_b64];
const OR: [Hw; 2] = [Hw::s_or_b32, Hw::s_or_b64];

impl ExecLowering {
    pub fn run(&mut self, program: &mut Program) -> Result<(), Diagnostic> {
        self.constructs.clear();
        self.exits.clear();
        self.known.refill(program.blocks.len(), None);
        self.variables.start(program);
        for block in program.blocks.ids() {
            let mut known = self.known_on_entry(program, block);
            self.insts.clear();
            for at in 0..program.block_insts(block).len() {
                let inst = program.block_insts(block)[at];
                match program.op(inst) {
                    Op::Pseudo(op @ (Pseudo::If(_) | Pseudo::Else(_) | Pseudo::EndIf(_))) => {
                        known = self.lower_if(program, block, inst, op, known);
                    }
                    Op::Pseudo(op @ (Pseudo::Enter(_) | Pseudo::Exit(_) | Pseudo::Rejoin(_))) => {
                        known = self.lower_gathering(program, block, op, known);
                    }
                    Op::Pseudo(Pseudo::Phi) if program.defs(inst)[0].file() == Some(File::Mask) => {
                    }
                    _ => self.insts.push(inst),
                }
            }
            self.known[block] = known;
            program.set_insts(block, &self.insts);
            program.check_size()?;
        }
        self.variables.insert_code(program);
        Ok(())
    }

    fn known_on_entry(&self, program: &Program, block: BlockId) -> Option<Operand> {
        let kind = program.blocks[block].kind;
        let mut forward = program
            .preds(block, Graph::Linear)
            .iter()
            .filter(|&&pred| pred < block);
        let Some(&first) = forward.next() else {
            return program
                .has_full_waves()
                .then(|| Operand::lanes(true, program.config));
        };
        let agreed = forward.all(|&pred| self.known[pred] == self.known[first]);
        // A saved mask is not worth two registers all through a loop.
        let kept =
            |known: &Operand| !kind.contains(BlockKind::LOOP_HEADER) || known.bits().is_some();
        self.known[first]
            .filter(|known| agreed && !kind.contains(BlockKind::DRAINING) && kept(known))
    }

    fn open(&mut self, index: usize, entry: BlockId, mask: Operand) {
        let construct = Construct {
            entry,
            mask,
            last_exit: None,
        };
        self.constructs
            .resize(self.constructs.len().max(index + 1), construct);
        self.constructs[index] = construct;
    }

    fn copy(&mut self, program: &mut Program, to: Operand, from: Operand) {
        self.insts
            .push(program.new_inst(Pseudo::ParallelCopy, &[to], &[from]));
    }

    fn lower_if(
        &mut self,
        program: &mut Program,
        block: BlockId,
        inst: InstId,
        op: Pseudo,
        known: Option<Operand>,
    ) -> Option<Operand> {
        let shc_machine::Construct { id, shape } = op.construct()?;
        let index = id.0 as usize;
        let (exec, class) = (Operand::exec(program.config), Class::mask(program.config));
        let loses_lanes = shape.loses_lanes();
        if matches!(op, Pseudo::If(_)) {
            let condition = program.srcs(inst)[0];
            let mask = known
                .filter(|_| !loses_lanes)
                .unwrap_or_else(|| program.new_temp(class));
            self.open(index, block, mask);
            if loses_lanes {
                self.insts
                    .push(mask_op(program, AND_NOT, mask, [exec, condition]));
            }
            match known {
                Some(all) if all.bits().is_some() => self.copy(program, exec, condition),
                None if !loses_lanes => {
                    let op = if class.dwords() == 1 {
                        Hw::s_and_saveexec_b32
                    } else {
                        Hw::s_and_saveexec_b64
                    };
                    let scc = program.new_temp(Class::SCC).at(Reg::SCC);
                    self.insts
                        .push(program.new_inst(op, &[mask, exec, scc], &[condition]));
                }
                _ => self
                    .insts
                    .push(mask_op(program, AND, exec, [exec, condition])),
            }
            return None;
        }
        let Construct { mask, entry, .. } = self.constructs[index];
        match (op, loses_lanes) {
            (Pseudo::Else(_), false) => {
                self.insts
                    .push(mask_op(program, AND_NOT, exec, [mask, exec]))
            }
            (Pseudo::Else(_), true) => {
                if shape != Shape::OneSided {
                    let finished = program.new_temp(class);
                    self.constructs[index].mask = finished;
                    self.copy(program, finished, exec);
                }
                self.copy(program, exec, mask);
            }
            (_, false) => self.copy(program, exec, mask),
            (_, true) => self.insts.push(mask_op(program, OR, exec, [exec, mask])),
        }
        if matches!(op, Pseudo::EndIf(_)) {
            self.merge_mask_phis(program, entry, block);
        }
        Some(mask).filter(|_| matches!(op, Pseudo::EndIf(_)) && !loses_lanes)
    }

    fn lower_gathering(
        &mut self,
        program: &mut Program,
        block: BlockId,
        op: Pseudo,
        known: Option<Operand>,
    ) -> Option<Operand> {
        let construct = op.construct()?;
        let index = construct.id.0 as usize;
        let loses_lanes = construct.shape.loses_lanes();
        let (exec, none) = (
            Operand::exec(program.config),
            Operand::lanes(false, program.config),
        );
        match op {
            Pseudo::Enter(_) if loses_lanes => {
                let gathered = program.new_temp(Class::mask(program.config));
                self.copy(program, gathered, none);
                self.open(index, block, gathered);
                known
            }
            Pseudo::Enter(_) => {
                let mask = known.unwrap_or_else(|| program.new_temp(Class::mask(program.config)));
                if known.is_none() {
                    self.copy(program, mask, exec);
                }
                self.open(index, block, mask);
                Some(mask)
            }
            Pseudo::Exit(_) => {
                self.copy(program, exec, none);
                let earlier = self.constructs[index]
                    .last_exit
                    .replace(self.exits.len() as u32);
                self.exits.push((block, earlier));
                None
            }
            _ => {
                let Construct {
                    entry,
                    mut mask,
                    last_exit,
                } = self.constructs[index];
                if loses_lanes {
                    let exits =
                        std::iter::successors(last_exit, |&exit| self.exits[exit as usize].1);
                    let lanes = Operand::lanes(true, program.config);
                    self.assignments.clear();
                    self.assignments.extend(exits.map(|exit| Assignment {
                        block: self.exits[exit as usize].0,
                        lanes,
                    }));
                    self.assignments.reverse();
                    mask = self
                        .variables
                        .resolve(program, entry, mask, &self.assignments, block);
                }
                self.copy(program, exec, mask);
                self.merge_mask_phis(program, entry, block);
                Some(mask).filter(|_| !loses_lanes)
            }
        }
    }

    /// A scalar write ignores exec, so each logical predecessor must merge in the bits of just its own lanes.
    fn merge_mask_phis(&mut self, program: &mut Program, entry: BlockId, join: BlockId) {
        for at in 0..program.phis(join).len() {
            let phi = program.block_insts(join)[at];
            let def = program.defs(phi)[0];
            if program.op(phi) == Pseudo::Phi
                && def.file() == Some(File::Mask)
                && program.check_size().is_ok()
            {
                let edges = program
                    .preds(join, Graph::Logical)
                    .iter()
                    .zip(program.srcs(phi));
                let defined = edges.filter(|(_, source)| !source.is_undefined());
                self.assignments.clear();
                self.assignments
                    .extend(defined.map(|(&block, &source)| Assignment {
                        block,
                        lanes: source,
                    }));
                let undefined = Operand::undefined(def.dwords());
                let merged =
                    self.variables
                        .resolve(program, entry, undefined, &self.assignments, join);
                self.copy(program, def, merged);
            }
        }
    }
}

//! Where temps are defined and read.
//!
//! Until the spiller has run, the program is in SSA form: a temp has one definition, which
//! dominates its readers. After that, reloads and copies may *restore* a temp by defining it again.
//! Then every path to a reader must pass some definition.

use super::flow::Graphs;
use super::{Place, Verdict, Violation, require};
use crate::{BlockId, File, Graph, InstFlags, InstId, Op, Operand, Phase, Program, Pseudo, Temp};
use shc_support::{HashMap, IdVec};

#[derive(Clone, Copy, Default)]
struct Facts {
    first_definition: Option<Place>,
    /// The last in the layout.
    last_read: Place,
}

pub struct Temps<'a> {
    program: &'a Program,
    facts: IdVec<Temp, Facts>,
    /// For each block that restores a temp, the index of the first instruction that does.
    restored: HashMap<(Temp, BlockId), usize>,
    /// The blocks at whose start a temp has been found to be defined, on every path.
    defined_on_entry: HashMap<(Temp, BlockId), ()>,
}

/// Where an instruction reads a source: a phi does so at the end of that predecessor.
fn place_of_read(program: &Program, op: Op, source_index: usize, place: Place) -> Place {
    let graph = match op {
        Op::Pseudo(Pseudo::Phi) => Graph::Logical,
        Op::Pseudo(Pseudo::LinearPhi) => Graph::Linear,
        _ => return place,
    };
    Place {
        block: program.preds(place.block, graph)[source_index],
        index: usize::MAX,
    }
}

impl<'a> Temps<'a> {
    pub fn find(program: &'a Program) -> Result<Self, Violation> {
        let mut temps = Self {
            program,
            facts: IdVec::filled(program.temps.len(), Facts::default()),
            restored: HashMap::default(),
            defined_on_entry: HashMap::default(),
        };
        for block in program.blocks.ids() {
            for (index, &inst) in program.block_insts(block).iter().enumerate() {
                temps
                    .note(inst, Place { block, index })
                    .map_err(|rule| Violation::new(block, Some(inst), rule))?;
            }
        }
        Ok(temps)
    }

    fn note(&mut self, inst: InstId, place: Place) -> Verdict {
        let program = self.program;
        let op = program.op(inst);
        let (defs, srcs) = program.operands(inst);
        for (index, source) in srcs.iter().enumerate() {
            if let Some(temp) = source.temp() {
                let last_read = &mut self.facts[temp].last_read;
                *last_read = place_of_read(program, op, index, place).max(*last_read);
            }
        }
        let may_restore = program.phase >= Phase::Spill
            && matches!(
                op,
                Op::Pseudo(Pseudo::Reload(_) | Pseudo::ParallelCopy | Pseudo::CreateVector)
            );
        for (index, def) in defs.iter().enumerate() {
            let Some(temp) = def.temp() else { continue };
            // The allocator copies a temp to two places at once if two phis read it.
            let may_repeat = program.phase == Phase::Allocate;
            let is_repeated = || defs[..index].iter().any(|it| it.temp() == Some(temp));
            if self.facts[temp].first_definition.is_none() {
                self.facts[temp].first_definition = Some(place);
            } else if may_restore && (may_repeat || !is_repeated()) {
                self.restored
                    .entry((temp, place.block))
                    .or_insert(place.index);
            } else {
                return Err(format!("{temp} is defined twice").into());
            }
        }
        Ok(())
    }

    pub fn check(&mut self, inst: InstId, place: Place, graphs: &mut Graphs) -> Verdict {
        let program = self.program;
        let (defs, srcs) = program.operands(inst);
        for &def in defs {
            let is_register = def.is_fixed()
                || def.is_off()
                || def.linear_index().is_some()
                || def.is_live_mask();
            require(
                is_register || program.is_whole(def),
                "a definition is a whole temp, or a register",
            )?;
            require(
                def.file() != Some(File::Accumulator) || program.config.info().agprs > 0,
                "the target has no AGPRs",
            )?;
        }
        for (index, &source) in srcs.iter().enumerate() {
            let read = place_of_read(program, program.op(inst), index, place);
            self.check_source(source, read, graphs)?;
        }
        // A matrix op is tied only where liveness analysis has found that it may be.
        let flags = program.insts[inst].flags;
        if flags.contains(InstFlags::TIED) && !flags.contains(InstFlags::ACCUMULATES) {
            let tied = srcs.last().and_then(|source| source.temp());
            require(
                tied.is_some_and(|temp| self.dies_at(temp, place, graphs)),
                "a tied source is overwritten, so nothing may read it later",
            )?;
        }
        Ok(())
    }

    fn check_source(&mut self, source: Operand, read: Place, graphs: &mut Graphs) -> Verdict {
        // scc has rules of its own.
        let Some((temp, bank)) = source.allocatable() else {
            return Ok(());
        };
        let class = self.program.temps[temp];
        require(
            source.file() == Some(class.file),
            "a source is in another file than its temp",
        )?;
        require(
            source.first() + source.dwords() <= class.dwords(),
            "a source is larger than its temp",
        )?;
        let first = self.facts[temp]
            .first_definition
            .ok_or("a source is never defined")?;
        let dominates = if first.block == read.block {
            first.index < read.index
        } else {
            graphs.dominates(bank.graph(), first.block, read.block)
        };
        require(
            dominates || self.is_defined_on_all_paths(temp, read, bank.graph()),
            "a definition does not dominate its use",
        )
    }

    /// The index of the block's first definition of the temp.
    fn definition_in(&self, temp: Temp, block: BlockId) -> Option<usize> {
        let first = self.facts[temp]
            .first_definition
            .filter(|first| first.block == block);
        first
            .map(|first| first.index)
            .or_else(|| self.restored.get(&(temp, block)).copied())
    }

    /// Walks back from the read until each path meets a definition. A failure ends the validation,
    /// so a block may be marked as soon as it is met, and is searched only once for each temp.
    fn is_defined_on_all_paths(&mut self, temp: Temp, read: Place, graph: Graph) -> bool {
        if self
            .definition_in(temp, read.block)
            .is_some_and(|index| index < read.index)
        {
            return true;
        }
        let mut blocks = vec![read.block];
        while let Some(block) = blocks.pop() {
            let preds = self.program.preds(block, graph);
            if preds.is_empty() {
                return false;
            }
            if self.defined_on_entry.insert((temp, block), ()).is_none() {
                blocks.extend(
                    preds
                        .iter()
                        .filter(|&&pred| self.definition_in(temp, pred).is_none()),
                );
            }
        }
        true
    }

    /// Whether no later instruction reads the temp's value, and no later trip of a loop either.
    fn dies_at(&self, temp: Temp, place: Place, graphs: &Graphs) -> bool {
        let facts = self.facts[temp];
        let is_new_each_trip = |first: Place| !graphs.enters_loop(first.block, place.block);
        facts.last_read == place && facts.first_definition.is_some_and(is_new_each_trip)
    }
}

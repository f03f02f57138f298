//! Rematerialisation: computes a value again where it is used, so that it needs no SGPRs in
//! between.
//!
//! The idea is from Briggs, Cooper and Torczon ("Rematerialization", 1992). It pays for two kinds
//! of value here, which can take fewer instructions to make again than to store and reload:
//!
//! ```text
//! before                                  after
//! %m = v_cmp_lt %x, 5
//! %d = s_load_dwordx4 %set
//! ... too many SGPRs are live ...         ... fewer are live ...
//!                                         %m2 = v_cmp_lt %x, 5            only if %x is live here anyway
//! %y = v_cndmask %x, 0, %m                %y = v_cndmask %x, 0, %m2
//!                                         %d2 = s_load_dwordx4 %set       a descriptor set never changes
//! buffer_store %y, %d                     buffer_store %y, %d2
//! ```
//!
//! One sweep picks the values. Wherever the pressure is over the limit, it takes the live
//! candidates that end last, until the pressure fits. What is still too much is left to be spilled.

use super::layout::{Layout, Position, Uses};
use crate::{DeadCode, Liveness};
use shc_abi::ArgKind;
use shc_isa::{Op as Hw, Unit, Variant};
use shc_machine::{
    Bank, BlockId, BlockKind, Class, File, InstId, Op, Operand, Ordering, Program, Pseudo, Temp,
};
use shc_support::HashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Uses in one block that follow each other within so many instructions share one copy of the
/// value.
const NEAR: Position = 32;

/// The copies take SGPRs for a moment, and a descriptor's table must stay live. The sweep leaves so
/// many for that: four for a descriptor, and two for its address.
const ROOM_FOR_COPIES: u32 = 6;
/// The same at an image instruction, which reads an image's descriptor beside a sampler's.
const ROOM_AT_IMAGE: u32 = ROOM_FOR_COPIES + 8;

/// The load of a descriptor that has this class: a buffer's or a sampler's, or an image's.
fn descriptor_load(class: Class) -> Option<Hw> {
    match (class.file, class.dwords()) {
        (File::Scalar, 4) => Some(Hw::s_load_dwordx4),
        (File::Scalar, 8) => Some(Hw::s_load_dwordx8),
        _ => None,
    }
}

/// How a value can be made again.
#[derive(Clone, Copy)]
enum Recipe {
    /// By this vector compare.
    Compare(InstId),
    /// By a load from a table whose address the instruction `address` makes from launch arguments.
    Descriptor {
        address: InstId,
        load: InstId,
        offset: i32,
    },
}

impl Recipe {
    /// In instructions. A descriptor takes two moves for the address, the load and a wait.
    fn cost(self) -> usize {
        match self {
            Self::Compare(_) => 1,
            Self::Descriptor { .. } => 4,
        }
    }
}

/// Uses that share one new copy of a value.
struct Run {
    /// The copy goes before this position.
    before: Position,
    users: SmallVec<[InstId; 2]>,
}

struct Candidate {
    temp: Temp,
    recipe: Recipe,
    runs: Vec<Run>,
    /// The last position at which the original can be live.
    end: Position,
    /// No copy lies in a loop that the original is outside of.
    is_cheap: bool,
}

struct Analysis<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    layout: &'a Layout,
    uses: Uses,
    limit: u32,
}

/// Keeps the liveness current.
pub fn shorten_live_ranges(
    program: &mut Program,
    liveness: &mut Liveness,
    layout: &Layout,
    limit: u32,
) {
    let uses = Uses::of_temps(program, layout);
    let chosen = Analysis {
        program,
        liveness,
        layout,
        uses,
        limit,
    }
    .choose();
    if !chosen.is_empty() {
        insert_copies(program, layout, &chosen);
        DeadCode::default().run(program);
        liveness.compute(program);
    }
}

impl Analysis<'_> {
    fn choose(&self) -> Vec<Candidate> {
        let mut candidates: Vec<Option<Candidate>> = Vec::new();
        // The candidates that have been defined and not chosen: the cheap ones first, by their ends.
        let mut open: BinaryHeap<(bool, Position, usize)> = BinaryHeap::new();
        // The ends of those that have been chosen, each with the registers that it frees until
        // then.
        let mut relieving: BinaryHeap<Reverse<(Position, u32)>> = BinaryHeap::new();
        let mut relief = 0;
        let mut chosen = Vec::new();
        for (position, &inst) in (0..).zip(&self.layout.insts) {
            while let Some(&Reverse((_, registers))) = relieving
                .peek()
                .filter(|Reverse((end, _))| *end <= position)
            {
                relief -= registers;
                relieving.pop();
            }
            let room = if self.is_image_op(inst) {
                ROOM_AT_IMAGE
            } else {
                ROOM_FOR_COPIES
            };
            while self.liveness.inst_demand[inst][Bank::Sgpr] + room > self.limit + relief
                && let Some((_, end, index)) = open.pop()
            {
                let candidate = candidates[index].take().expect("an open candidate");
                if self
                    .uses
                    .is_live_after(candidate.temp, position, self.layout, self.liveness)
                {
                    let registers = self.program.footprint(candidate.temp);
                    relief += registers;
                    relieving.push(Reverse((end, registers)));
                    chosen.push(candidate);
                }
            }
            let results = self
                .program
                .defs(inst)
                .iter()
                .filter_map(|def| def.temp_in(Bank::Sgpr));
            for candidate in results.filter_map(|temp| self.candidate(temp)) {
                open.push((candidate.is_cheap, candidate.end, candidates.len()));
                candidates.push(Some(candidate));
            }
        }
        chosen
    }

    /// The original is short-lived only if every far use can have a copy.
    fn candidate(&self, temp: Temp) -> Option<Candidate> {
        let definition = self.layout.definitions[temp]?;
        let recipe = self
            .compare_recipe(definition.inst)
            .or_else(|| self.descriptor_recipe(temp, definition.inst))?;
        let mut runs: Vec<Run> = Vec::new();
        let mut previous = definition.position;
        let mut end = previous;
        let mut is_cheap = true;
        let mut serves_images = false;
        for &position in self.uses.of(temp) {
            let block = self.layout.block_at(position);
            if position - previous > NEAR || previous < self.layout.positions(block).start {
                runs.push(Run {
                    before: self.place_for_copy(recipe, position)?,
                    users: SmallVec::new(),
                });
                is_cheap &=
                    self.layout.loop_depth(block) <= self.layout.loop_depth(definition.block);
            }
            serves_images |= self.is_image_op(self.layout.insts[position as usize]);
            if let Some(run) = runs.last_mut() {
                run.users.push(self.user_of_copy(recipe, temp, position)?);
            }
            // A use in a loop that does not hold the definition keeps the value live all round that
            // loop.
            let loops = self
                .layout
                .loops_around(block)
                .take_while(|it| definition.position < it.positions.start);
            end = end.max(
                loops
                    .last()
                    .map_or(position, |outermost| outermost.positions.end),
            );
            previous = position;
        }
        // To spill some other value of this size would take a store and a reload of each dword.
        let spill_cost = 2 * usize::from(self.program.temps[temp].dwords());
        // A loop should not make a value on each trip, as it is cheaper to spill one that the loop
        // does not use. But a sample's twelve SGPRs are often most of what there is to spill.
        let pays = (is_cheap || serves_images) && runs.len() * recipe.cost() <= spill_cost;
        let has_far_use = !runs.is_empty();
        (has_far_use && pays).then_some(Candidate {
            temp,
            recipe,
            runs,
            end,
            is_cheap,
        })
    }

    fn is_image_op(&self, inst: InstId) -> bool {
        let op = self.program.op(inst).hardware();
        op.is_some_and(|op| op.info().image.is_some())
    }

    fn compare_recipe(&self, inst: InstId) -> Option<Recipe> {
        let (defs, srcs) = self.program.operands(inst);
        let is_compare = self.program.op(inst).hardware()?.info().compare.is_some();
        let makes_mask = matches!(defs, [mask] if mask.file() == Some(File::Mask));
        // DPP reads other lanes, which may be idle by then; and a fixed register may have changed.
        let is_repeatable = self.program.insts[inst].alu().variant == Variant::Plain
            && srcs
                .iter()
                .all(|src| src.allocatable().is_some() || src.bits().is_some());
        (is_compare && makes_mask && is_repeatable).then_some(Recipe::Compare(inst))
    }

    /// A descriptor is the result of a load, or a piece of a wider one.
    fn descriptor_recipe(&self, temp: Temp, definition: InstId) -> Option<Recipe> {
        let program = self.program;
        descriptor_load(program.temps[temp])?;
        let mut load = definition;
        let mut skipped_dwords = 0;
        if program.op(definition) == Pseudo::SplitVector {
            let whole = program.srcs(definition)[0];
            let earlier = program
                .defs(definition)
                .iter()
                .take_while(|piece| piece.temp() != Some(temp));
            skipped_dwords = whole.first() + earlier.map(|piece| piece.dwords()).sum::<u8>();
            load = self.definition_of(whole)?;
        }
        let is_load = matches!(
            program.op(load).hardware()?,
            Hw::s_load_dwordx4 | Hw::s_load_dwordx8 | Hw::s_load_dwordx16
        );
        let &[base, Operand::OFF] = program.srcs(load) else {
            return None;
        };
        let address = self
            .definition_of(base)
            .filter(|&address| program.op(address) == Pseudo::CreateVector)?;
        let parts = program.srcs(address);
        let is_table = program.is_whole(base)
            && self.is_table_argument(parts[0])
            && parts
                .iter()
                .all(|&part| part.bits().is_some() || self.is_table_argument(part));
        let offset = program.insts[load].memory().offset + 4 * i32::from(skipped_dwords);
        let is_in_reach = program.config.info().smem_offset.contains(&offset);
        (is_load && is_table && is_in_reach && program.insts[load].ordering == Ordering::Free)
            .then_some(Recipe::Descriptor {
                address,
                load,
                offset,
            })
    }

    fn definition_of(&self, operand: Operand) -> Option<InstId> {
        Some(self.layout.definitions[operand.temp()?]?.inst)
    }

    /// Whether it is a launch argument that points to memory which the driver wrote, and no shader
    /// can.
    fn is_table_argument(&self, operand: Operand) -> bool {
        let kinds = self.program.arg_dword_kinds();
        let start = self.layout.insts[0];
        let mut arguments = self.program.defs(start).iter().zip(kinds);
        self.program.op(start) == Pseudo::StartProgram
            && arguments.any(|(def, kind)| {
                def.temp() == operand.temp()
                    && matches!(
                        kind,
                        ArgKind::Set(_) | ArgKind::PushAddress | ArgKind::KernargAddress
                    )
            })
    }

    /// The position before which a copy can go, for a use at this position. It lies in the block's
    /// logical part.
    fn place_for_copy(&self, recipe: Recipe, position: Position) -> Option<Position> {
        let block = self.layout.block_at(position);
        let logical = self.logical_part(block)?;
        let before = Some(position.min(logical.end)).filter(|&before| before > logical.start)?;
        if let Recipe::Compare(compare) = recipe {
            // To keep a source alive for this would only trade one register for another.
            let mut sources = self
                .program
                .srcs(compare)
                .iter()
                .filter_map(|src| src.temp());
            if !sources.all(|source| {
                self.uses
                    .is_live_after(source, before - 1, self.layout, self.liveness)
            }) {
                return None;
            }
        }
        Some(before)
    }

    /// From the block's `p_logical_start` to its `p_logical_end`.
    fn logical_part(&self, block: BlockId) -> Option<std::ops::Range<Position>> {
        let is = |marker: Pseudo| {
            move |&position: &Position| {
                self.program.op(self.layout.insts[position as usize]) == marker
            }
        };
        let end = self
            .layout
            .positions(block)
            .rev()
            .find(is(Pseudo::LogicalEnd))?;
        Some(
            self.layout
                .positions(block)
                .find(is(Pseudo::LogicalStart))?..end,
        )
    }

    /// The instruction at this position, if it can read a copy in place of the temp. A phi cannot.
    fn user_of_copy(&self, recipe: Recipe, temp: Temp, position: Position) -> Option<InstId> {
        let user = self.layout.insts[position as usize];
        let can_use_copy = match recipe {
            Recipe::Compare(_) => self.reads_only_active_lanes(user, temp, position),
            Recipe::Descriptor { .. } => self
                .program
                .srcs(user)
                .iter()
                .any(|src| src.temp() == Some(temp)),
        };
        can_use_copy.then_some(user)
    }

    /// A compare that is repeated under fewer lanes gives 0 for the others, so their bits must not
    /// matter.
    fn reads_only_active_lanes(&self, user: InstId, mask: Temp, position: Position) -> bool {
        let program = self.program;
        let block = self.layout.block_at(position);
        let Some(logical) = self.logical_part(block) else {
            return false;
        };
        let writes_exec = |at: Position| {
            program
                .defs(self.layout.insts[at as usize])
                .iter()
                .any(|def| def.is_exec())
        };
        if (logical.end..position).any(writes_exec) {
            return false;
        }
        let (defs, srcs) = program.operands(user);
        let is_mask = |src: &Operand| src.temp() == Some(mask) && program.is_whole(*src);
        match (program.op(user), srcs) {
            (Op::Hardware(Hw::s_and_b32 | Hw::s_and_b64), [a, b]) if is_mask(a) => b.is_exec(),
            (
                Op::Hardware(Hw::s_and_b32 | Hw::s_and_b64 | Hw::s_andn2_b32 | Hw::s_andn2_b64),
                [a, b],
            ) => a.is_exec() && is_mask(b),
            (Op::Hardware(Hw::s_and_saveexec_b32 | Hw::s_and_saveexec_b64), [only]) => {
                is_mask(only)
            }
            // At the top level every lane that was launched is on, so the copy has the same bits as
            // the original.
            (Op::Pseudo(Pseudo::ParallelCopy), [only]) => {
                is_mask(only)
                    && defs[0].is_exec()
                    && program.blocks[block].kind.contains(BlockKind::TOP_LEVEL)
            }
            (Op::Hardware(op), _) if op.info().unit() == Unit::Valu => {
                let mut reads = srcs
                    .iter()
                    .zip(op.info().srcs)
                    .filter(|(src, _)| src.temp() == Some(mask))
                    .peekable();
                reads.peek().is_some() && reads.all(|(_, slot)| slot.ty == shc_isa::Type::Mask)
            }
            _ => false,
        }
    }
}

fn insert_copies(program: &mut Program, layout: &Layout, chosen: &[Candidate]) {
    let mut added: Vec<(Position, InstId)> = Vec::new();
    let mut tables = Tables::default();
    for candidate in chosen {
        for run in &candidate.runs {
            let copy = program.new_temp(program.temps[candidate.temp]);
            added.extend(
                make_again(program, candidate.recipe, copy, run.before, &mut tables)
                    .into_iter()
                    .map(|inst| (run.before, inst)),
            );
            for &user in &run.users {
                for source in program
                    .operands_mut(user)
                    .1
                    .iter_mut()
                    .filter(|src| src.temp() == Some(candidate.temp))
                {
                    *source = copy.part(source.first(), source.dwords());
                }
            }
        }
    }
    added.sort_unstable();
    let mut added = added.into_iter().peekable();
    let mut insts = Vec::new();
    for block in program.blocks.ids() {
        insts.clear();
        for position in layout.positions(block) {
            while let Some((_, inst)) = added.next_if(|&(before, _)| before == position) {
                insts.push(inst);
            }
            insts.push(layout.insts[position as usize]);
        }
        program.set_insts(block, &insts);
    }
}

/// The copies of a table's address, by the position that they stand before and by the original. An
/// image and its sampler share one.
type Tables = HashMap<(Position, InstId), Operand>;

/// The instructions that define `result` by the recipe.
fn make_again(
    program: &mut Program,
    recipe: Recipe,
    result: Operand,
    before: Position,
    tables: &mut Tables,
) -> SmallVec<[InstId; 2]> {
    let repeat = |program: &mut Program, original: InstId, result: Operand| {
        let sources: SmallVec<[Operand; 4]> = program.srcs(original).into();
        let inst = program.new_inst(program.op(original), &[result], &sources);
        program.insts[inst].modifiers = program.insts[original].modifiers;
        inst
    };
    match recipe {
        Recipe::Compare(compare) => SmallVec::from_slice(&[repeat(program, compare, result)]),
        Recipe::Descriptor {
            address,
            load,
            offset,
        } => {
            let mut made = SmallVec::new();
            let base = *tables.entry((before, address)).or_insert_with(|| {
                let base = program.new_temp(Class::S2);
                made.push(repeat(program, address, base));
                base
            });
            let op = descriptor_load(Class::scalar(result.dwords())).expect("a descriptor");
            let again = program.new_inst(op, &[result], &[base, Operand::OFF]);
            program.insts[again].modifiers = program.insts[load].modifiers;
            program.insts[again].ordering = program.insts[load].ordering;
            program.insts[again].memory_mut().offset = offset;
            made.push(again);
            made
        }
    }
}

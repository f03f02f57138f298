//! Variables to SSA during construction.
//!
//! A write is only recorded. A read looks at the last write before it in program order, and the
//! tree says what lies between: nothing, the header of a loop, or the join of a construct that
//! holds the write. Phis are made on demand, as by Braun et al. (2013), but a search skips every
//! construct that does not write the variable. So the cost follows the number of phis that are
//! needed, not variables times blocks.

use super::{Facts, Simplifier};
use crate::*;
use shc_support::{HashMap, IdVec};
use smallvec::SmallVec;
use std::ops::Range;

/// A value of any type that can be overwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    first: u32,
    ty: Type,
}

/// Two halves share a register, and so a phi.
const PAIR: Type = Type::vector(16, 2);

/// One scalar of a variable.
struct Cell {
    bits: u8,
    /// The last write in each block that has one, in program order.
    writes: SmallVec<[(BlockId, Value); 4]>,
}

struct Edges {
    /// The blocks that lead to the block after the construct, in program order.
    exits: SmallVec<[BlockId; 4]>,
    /// Those that lead to the top of a loop, from its entry on.
    repeats: SmallVec<[BlockId; 4]>,
    /// The construct itself if it is a loop, else the nearest loop around it.
    innermost_loop: Option<ConstructId>,
    /// The nearest if whose condition varies, from the construct itself outward.
    innermost_varying: Option<ConstructId>,
    /// Whether an exit lies under such an if, so that lanes can come to the join by different edges.
    splits_lanes: bool,
    /// Lesser values were made before the construct began.
    first_value: Value,
    /// The header phis of a loop that is still open.
    incomplete: Vec<(u32, Value)>,
}

#[derive(Default)]
pub(super) struct Variables {
    cells: Vec<Cell>,
    edges: IdVec<ConstructId, Edges>,
    /// The value of a cell at the top of a join or a loop header.
    merged: HashMap<(u32, BlockId), Value>,
    phis: Vec<(BlockId, Value)>,
    /// Header phis of closed loops that still lack their operands.
    unfilled: Vec<(u32, ConstructId, Value)>,
    /// The values that were made in closed loops which lanes leave on different trips. Sorted.
    left_behind: Vec<Range<Value>>,
    joins: Vec<ConstructId>,
    values: Vec<Value>,
}

impl Variables {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.edges.clear();
        self.merged.clear();
        self.left_behind.clear();
        self.phis.clear();
    }

    pub fn note_construct(
        &mut self,
        function: &Function,
        varies: &IdVec<Value, bool>,
        id: ConstructId,
    ) {
        let construct = &function.constructs[id];
        let outer_loop = construct
            .parent
            .and_then(|parent| self.edges[parent].innermost_loop);
        let innermost_varying = match construct.kind {
            ConstructKind::If { condition, .. } if varies[condition] => Some(id),
            _ => construct
                .parent
                .and_then(|parent| self.edges[parent].innermost_varying),
        };
        self.edges.push(Edges {
            innermost_varying,
            splits_lanes: false,
            exits: SmallVec::new(),
            repeats: SmallVec::from_slice(&[BlockId(construct.first.0 - 1)]),
            innermost_loop: if construct.kind == ConstructKind::Loop {
                Some(id)
            } else {
                outer_loop
            },
            first_value: function.insts.next_id(),
            incomplete: Vec::new(),
        });
    }

    pub fn note_edge(&mut self, function: &Function, from: BlockId, jump: Jump) {
        match jump {
            Jump::Break(target) => {
                let around = function.blocks[from].parent;
                let varying = around.and_then(|around| self.edges[around].innermost_varying);
                let edges = &mut self.edges[target];
                edges.splits_lanes |= varying >= Some(target);
                edges.exits.push(from);
            }
            Jump::Continue(target) => self.edges[target].repeats.push(from),
        }
    }

    pub fn note_closed(&mut self, function: &Function, id: ConstructId) {
        let edges = &self.edges[id];
        if edges.splits_lanes && edges.innermost_loop == Some(id) {
            let first = edges.first_value;
            let earlier = self
                .left_behind
                .partition_point(|values| values.start < first);
            self.left_behind.truncate(earlier);
            self.left_behind.push(first..function.insts.next_id());
        }
    }

    /// Whether each lane holds the value of the trip on which it left a loop.
    #[inline]
    pub fn is_left_behind(&self, function: &Function, value: Value) -> bool {
        let at = self
            .left_behind
            .partition_point(|values| values.end <= value);
        self.left_behind
            .get(at)
            .is_some_and(|values| values.start <= value)
            && !function.is_floating(value)
    }

    fn loop_around(&self, parent: Option<ConstructId>) -> Option<ConstructId> {
        self.edges[parent?].innermost_loop
    }
}

impl Simplifier {
    /// A variable that is undefined until it is written. Where it is declared does not matter.
    pub fn declare(&mut self, ty: Type) -> Variable {
        let first = self.variables.cells.len() as u32;
        let stored = if ty == PAIR { Type::B32 } else { ty };
        let cell = |_| Cell {
            bits: stored.bits,
            writes: SmallVec::new(),
        };
        self.variables
            .cells
            .extend((0..stored.components).map(cell));
        Variable { first, ty }
    }

    /// Gives the variable a value from here on.
    pub fn write(&mut self, variable: Variable, value: Value) {
        debug_assert_eq!(self.ty(value), variable.ty);
        let value = if variable.ty == PAIR {
            self.alu(Op::Pack32_2x16, &[value])
        } else {
            value
        };
        for component in 0..self.ty(value).components {
            let scalar = self.channel(value, component);
            self.write_cell(variable.first + u32::from(component), scalar);
        }
    }

    /// The value that the variable has here. It is a phi where paths with different values join.
    pub fn read(&mut self, Variable { first, ty }: Variable) -> Value {
        if ty == PAIR {
            let word = self.read_cell(first);
            return self.alu(Op::Unpack32_2x16, &[word]);
        }
        self.vector_of(ty.components, |this, component| {
            this.read_cell(first + u32::from(component))
        })
    }

    fn write_cell(&mut self, cell: u32, value: Value) {
        let block = self.current_block();
        let writes = &mut self.variables.cells[cell as usize].writes;
        match writes.last_mut() {
            Some(last) if last.0 == block => last.1 = value,
            _ => writes.push((block, value)),
        }
    }

    fn read_cell(&mut self, cell: u32) -> Value {
        let block = self.current_block();
        let last_write = self.variables.cells[cell as usize].writes.last().copied();
        if let Some((_, value)) = last_write.filter(|write| write.0 == block) {
            return value;
        }
        let value = self.value_at_end(cell, block);
        self.fill_headers();
        // Remembering the value as a write is harmless where the enclosing construct has a real
        // one.
        let function = self.function();
        let parent = function.blocks[block].parent;
        if last_write.is_some_and(|(at, _)| {
            parent.is_none_or(|parent| function.constructs[parent].contains(at))
        }) {
            self.write_cell(cell, value);
        }
        value
    }

    fn value_at_end(&mut self, cell: u32, block: BlockId) -> Value {
        self.search(cell, block)
            .unwrap_or_else(|construct| self.join(cell, construct))
    }

    /// The value of a cell at the end of a block, or the construct whose join must be worked out
    /// first.
    fn search(&mut self, cell: u32, mut block: BlockId) -> Result<Value, ConstructId> {
        loop {
            let (function, variables) = (&self.builder.function, &self.variables);
            let Cell { bits, writes } = &variables.cells[cell as usize];
            let (before, after) = writes.split_at(writes.partition_point(|write| write.0 <= block));
            let last = before.last().copied();

            let mut around = variables.loop_around(function.blocks[block].parent);
            while let Some(id) = around {
                let construct = &function.constructs[id];
                if last.is_some_and(|(at, _)| construct.contains(at)) {
                    break;
                }
                let is_open = construct.contains(self.current_block());
                if is_open
                    || after
                        .first()
                        .is_some_and(|write| construct.contains(write.0))
                {
                    return Ok(self.header_phi(cell, id, is_open));
                }
                around = variables.loop_around(construct.parent);
            }

            let Some((at, value)) = last else {
                return Ok(self.undef(*bits));
            };
            let (mut closed, mut common) = (None, function.blocks[at].parent);
            while let Some(id) = common.filter(|&id| !function.constructs[id].contains(block)) {
                (closed, common) = (Some(id), function.constructs[id].parent);
            }
            match common.map(|id| function.constructs[id]) {
                Some(Construct {
                    kind: ConstructKind::If { first_else, .. },
                    first,
                    ..
                }) if at < first_else && first_else <= block => {
                    block = BlockId(first.0 - 1);
                }
                _ => {
                    let Some(id) = closed else { return Ok(value) };
                    return variables
                        .merged
                        .get(&(cell, function.constructs[id].after))
                        .copied()
                        .ok_or(id);
                }
            }
        }
    }

    /// The value of a cell after a closed construct.
    fn join(&mut self, cell: u32, construct: ConstructId) -> Value {
        let key = |this: &Self, id: ConstructId| (cell, this.function().constructs[id].after);
        self.variables.joins.push(construct);
        while let Some(&id) = self.variables.joins.last() {
            if self.variables.merged.contains_key(&key(self, id)) {
                self.variables.joins.pop();
                continue;
            }
            self.variables.values.clear();
            let edges = self.variables.edges[id].exits.len();
            for edge in 0..edges {
                match self.search(cell, self.variables.edges[id].exits[edge]) {
                    Ok(value) => self.variables.values.push(value),
                    Err(earlier) => self.variables.joins.push(earlier),
                }
            }
            if self.variables.values.len() == edges {
                let value = self.join_values(id);
                self.variables.merged.insert(key(self, id), value);
            }
        }
        self.variables.merged[&key(self, construct)]
    }

    fn join_values(&mut self, id: ConstructId) -> Value {
        let (function, values) = (&self.builder.function, &self.variables.values);
        let is_undefined = |value: Value| function[value].op == Op::Undef;
        let first = values
            .iter()
            .copied()
            .find(|&value| !is_undefined(value))
            .unwrap_or(values[0]);
        let dominates = function.is_floating(first) || first < self.variables.edges[id].first_value;
        if values
            .iter()
            .all(|&value| value == first || dominates && is_undefined(value))
        {
            return first;
        }
        let facts = values.iter().fold(Facts::exactly(0), |facts, &value| {
            facts.or(self.facts[value])
        });
        let block = function.constructs[id].after;
        let phi = self.define(Op::Phi, self.ty(first), Attrs::None, facts);
        self.builder.set_args(phi, &self.variables.values);
        self.varies[phi] = self.variables.edges[id].splits_lanes
            || self
                .variables
                .values
                .iter()
                .any(|&value| self.varies[value]);
        self.variables.phis.push((block, phi));
        phi
    }

    fn header_phi(&mut self, cell: u32, id: ConstructId, is_open: bool) -> Value {
        let header = self.function().constructs[id].first;
        if let Some(&phi) = self.variables.merged.get(&(cell, header)) {
            return phi;
        }
        let bits = self.variables.cells[cell as usize].bits;
        let phi = self.define(
            Op::Phi,
            Type::scalar(bits),
            Attrs::None,
            Facts::unknown(bits),
        );
        self.variables.merged.insert((cell, header), phi);
        self.variables.phis.push((header, phi));
        if is_open {
            self.variables.edges[id].incomplete.push((cell, phi));
        } else {
            self.variables.unfilled.push((cell, id, phi));
        }
        phi
    }

    /// Gives the header phis of a loop that has just closed their operands.
    pub(super) fn complete_header(&mut self, id: ConstructId) {
        let Variables {
            edges, unfilled, ..
        } = &mut self.variables;
        unfilled.extend(
            edges[id]
                .incomplete
                .drain(..)
                .map(|(cell, phi)| (cell, id, phi)),
        );
        self.fill_headers();
    }

    fn fill_headers(&mut self) {
        while let Some((cell, id, phi)) = self.variables.unfilled.pop() {
            let args: SmallVec<[Value; 8]> = (0..self.variables.edges[id].repeats.len())
                .map(|edge| self.value_at_end(cell, self.variables.edges[id].repeats[edge]))
                .collect();
            self.builder.set_args(phi, &args);
        }
    }

    /// Puts the phis at the top of their blocks.
    pub(super) fn place_phis(&mut self) {
        let (function, Variables { phis, values, .. }) =
            (&mut self.builder.function, &mut self.variables);
        phis.sort_unstable();
        for group in phis.chunk_by(|a, b| a.0 == b.0) {
            let block = group[0].0;
            values.clear();
            values.extend(group.iter().map(|&(_, phi)| phi));
            values.extend(function.block_insts(block));
            function.blocks[block].insts = function.order.add(values.iter().copied());
        }
    }
}

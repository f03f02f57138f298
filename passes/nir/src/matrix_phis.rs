//! Joins the scalar phis that carry the dwords of a matrix into one phi of a vector.
//!
//! A matrix product reads and writes *tuples*: runs of consecutive registers. The passes before
//! this one see only scalar phis, so an accumulator goes round its loop as separate dwords. The
//! allocator would place those one by one, and each trip would copy them into a tuple and out of
//! it again. As one phi the accumulator stays where it is:
//!
//! ```text
//! before                                  after
//! loop {                                  loop {
//!     %x = phi 0, %sum.x                      %tuple = phi (vec 0, 0), %sum
//!     %y = phi 0, %sum.y                      %x = mov %tuple.x
//!     %c = vec %x, %y                         %y = mov %tuple.y
//!     %sum = cmat_muladd %a, %b, %c           %sum = cmat_muladd %a, %b, %tuple
//! }                                       }
//! ```
//!
//! Tuples spread from the products, by two work lists: *backward* to the phis that make up an
//! operand, and *forward* to the phis that take a result. Each new phi spreads both ways in turn.
//! An f16 that has a dword to itself may travel as a 16-bit phi, and is joined as that dword.
//!
//! Requires: lowered NIR in LCSSA form, and its CFG.
//! Ensures:  the function is still lowered and in LCSSA form, with the same CFG. Each phi that was
//!           joined has become a copy of its component of the new phi.
//! Cost:     each phi joins at most one tuple. A function without products takes one scan.

use arrayvec::ArrayVec;
use shc_nir::{Attrs, BlockId, Cfg, Flags, Function, Inst, Op, Swizzle, Type, Value};
use shc_support::HashMap;

/// One item for each dword of a matrix.
type Tuple<T> = ArrayVec<T, 16>;

/// A component of a vector. A scalar is its own component 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Dword {
    vector: Value,
    component: u8,
}

/// A scalar phi's use of a dword.
struct PhiUse {
    phi: Value,
    /// The index of the predecessor that brings it.
    edge: usize,
}

/// An operand of a new phi. It is filled in last, when it is known which tuples exist.
struct PendingOperand {
    phi: Value,
    edge: usize,
    predecessor: BlockId,
    /// What the old phis took on this edge.
    scalars: Tuple<Value>,
}

/// The parts of a block, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Phis,
    /// The dwords that are taken out of the new phis.
    Extractions,
    /// The old phis, which are now copies of those dwords.
    JoinedPhis,
    Body,
    /// The tuples that are put together for a successor's phis.
    PhiOperands,
}

/// An instruction that the pass has made, and that its block does not list yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    block: BlockId,
    section: Section,
    value: Value,
}

/// The pass `matrix-phis`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct MatrixPhis {
    /// The scalar phis that are in no tuple yet, each with its block.
    unjoined: HashMap<Value, BlockId>,
    /// The scalar phis that are in a tuple, each with its block.
    joined: HashMap<Value, BlockId>,
    phi_uses: HashMap<Dword, Vec<PhiUse>>,
    /// Tuples that phis may take.
    forward: Vec<Tuple<Dword>>,
    /// Tuples that phis may make up.
    backward: Vec<Tuple<Value>>,
    pending_operands: Vec<PendingOperand>,
    insertions: Vec<Insertion>,
}

impl MatrixPhis {
    /// Joins the phis around every matrix product of the function.
    pub fn run(&mut self, function: &mut Function, cfg: &Cfg) {
        // Most shaders have no product, and the flat table shows that sooner than the blocks do.
        let is_product = |inst: &Inst| inst.op == Op::CmatMuladdAmd;
        if !function.insts.iter().any(is_product) {
            return;
        }
        let products: Vec<Value> = function
            .values()
            .filter(|&value| is_product(&function[value]))
            .collect();
        self.index_phis(function);
        for &product in &products {
            self.forward.push(dwords_of(function, product));
            let operands = function.args(product).iter();
            self.backward
                .extend(operands.filter_map(|&operand| scalars_of(function, operand)));
        }

        self.spread(function, cfg);
        self.fill_in_operands(function);
        for product in products {
            use_whole_tuples(function, product);
        }
        self.list_insertions(function);
    }

    fn index_phis(&mut self, function: &Function) {
        self.unjoined.clear();
        self.joined.clear();
        self.phi_uses.clear();
        for block in function.blocks.ids() {
            for &phi in function.phis(block) {
                match function[phi].ty {
                    Type::B16 | Type::B32 => {
                        self.unjoined.insert(phi, block);
                        for (edge, &operand) in function.args(phi).iter().enumerate() {
                            let uses = self.phi_uses.entry(origin(function, operand));
                            uses.or_default().push(PhiUse { phi, edge });
                        }
                    }
                    // `lcssa` makes such a phi for a whole vector that leaves a construct.
                    Type { bits: 32, .. } => self.forward.push(dwords_of(function, phi)),
                    _ => {}
                }
            }
        }
    }

    /// Empties both work lists. Backward goes first: a phi can join only one tuple, and one that a
    /// product reads is sure to save copies.
    fn spread(&mut self, function: &mut Function, cfg: &Cfg) {
        loop {
            if let Some(scalars) = self.backward.pop() {
                let makers = scalars
                    .iter()
                    .map(|&scalar| origin(function, scalar).vector)
                    .collect();
                self.try_join(function, cfg, &makers);
            } else if let Some(dwords) = self.forward.pop() {
                for takers in self.phis_that_take(&dwords) {
                    self.try_join(function, cfg, &takers);
                }
            } else {
                return;
            }
        }
    }

    /// Each set of phis that takes all the dwords, on one edge into one block.
    fn phis_that_take(&self, dwords: &[Dword]) -> Vec<Tuple<Value>> {
        let mut by_edge: HashMap<(BlockId, usize), Tuple<Value>> = HashMap::default();
        for (position, dword) in dwords.iter().enumerate() {
            for &PhiUse { phi, edge } in self.phi_uses.get(dword).into_iter().flatten() {
                let Some(&block) = self.unjoined.get(&phi) else {
                    continue;
                };
                // A set grows only if it has a phi for each earlier dword, and none for this one.
                let phis = by_edge.entry((block, edge)).or_default();
                if phis.len() == position {
                    phis.push(phi);
                }
            }
        }
        let mut complete: Vec<_> = by_edge
            .into_values()
            .filter(|phis| phis.len() == dwords.len())
            .collect();
        // The output must not depend on the order of a hash table.
        complete.sort_unstable();
        complete
    }

    /// Joins the values if they are distinct phis of one block, and in no tuple yet.
    fn try_join(&mut self, function: &mut Function, cfg: &Cfg, phis: &Tuple<Value>) {
        let Some(&block) = self.unjoined.get(&phis[0]) else {
            return;
        };
        let can_join = phis.iter().enumerate().all(|(position, phi)| {
            self.unjoined.get(phi) == Some(&block) && !phis[..position].contains(phi)
        });
        if !can_join {
            return;
        }

        let ty = Type::vector(32, phis.len() as u8);
        let tuple = new_inst(function, Op::Phi, ty, &[], Attrs::None, phis[0]);
        // The phi stands in for its own operands until they are filled in.
        let placeholders = cfg.preds(block).iter().map(|_| tuple);
        function.insts[tuple].args = function.operands.add(placeholders);
        self.insert(block, Section::Phis, tuple);

        for (edge, &predecessor) in cfg.preds(block).iter().enumerate() {
            let scalars: Tuple<Value> = phis.iter().map(|&phi| function.args(phi)[edge]).collect();
            self.backward.push(scalars.clone());
            self.pending_operands.push(PendingOperand {
                phi: tuple,
                edge,
                predecessor,
                scalars,
            });
        }
        // `phi_uses` knows the dwords by the old phis, and not as components of the new one.
        let old_dwords = phis.iter().flat_map(|&phi| dwords_of(function, phi));
        self.forward.push(old_dwords.collect());

        for (&phi, component) in phis.iter().zip(0..) {
            self.unjoined.remove(&phi);
            self.joined.insert(phi, block);
            let swizzle = Attrs::Swizzle(Swizzle::new([component]));
            let dword = new_inst(function, Op::Mov, Type::B32, &[tuple], swizzle, phi);
            self.insert(block, Section::Extractions, dword);
            turn_into_copy(function, phi, dword);
        }
    }

    fn fill_in_operands(&mut self, function: &mut Function) {
        let mut pending_operands = std::mem::take(&mut self.pending_operands);
        for pending in pending_operands.drain(..) {
            let operand = whole_vector(function, &pending.scalars)
                .unwrap_or_else(|| self.build_operand(function, &pending));
            function.args_mut(pending.phi)[pending.edge] = operand;
        }
        self.pending_operands = pending_operands;
    }

    /// Puts a tuple together from scalars, at the end of the predecessor.
    fn build_operand(&mut self, function: &mut Function, pending: &PendingOperand) -> Value {
        let phi = pending.phi;
        let mut dwords = pending.scalars.clone();
        for scalar in &mut dwords {
            let Inst { op, ty, attrs, .. } = function[*scalar];
            if ty != Type::B16 {
                continue;
            }
            if function.is_floating(*scalar) {
                // A constant's bits are kept zero-extended, and it belongs to no block.
                *scalar = new_inst(function, op, Type::B32, &[], attrs, phi);
            } else {
                *scalar = new_inst(function, Op::U2u, Type::B32, &[*scalar], Attrs::None, phi);
                self.insert(pending.predecessor, Section::PhiOperands, *scalar);
            }
        }
        let ty = function[phi].ty;
        let vector = new_inst(function, Op::Vec, ty, &dwords, Attrs::None, phi);
        self.insert(pending.predecessor, Section::PhiOperands, vector);
        vector
    }

    fn insert(&mut self, block: BlockId, section: Section, value: Value) {
        self.insertions.push(Insertion {
            block,
            section,
            value,
        });
    }

    fn list_insertions(&mut self, function: &mut Function) {
        self.insertions.sort_unstable();
        for insertions in self.insertions.chunk_by(|a, b| a.block == b.block) {
            let block = insertions[0].block;
            let section_of = |value: Value| match function[value].op {
                Op::Phi => Section::Phis,
                _ if self.joined.contains_key(&value) => Section::JoinedPhis,
                _ => Section::Body,
            };
            let old = function.block_insts(block).iter().map(|&value| Insertion {
                block,
                section: section_of(value),
                value,
            });
            let mut list: Vec<_> = old.chain(insertions.iter().copied()).collect();
            // The sort is stable, so each section keeps its order.
            list.sort_by_key(|entry| entry.section);
            function.blocks[block].insts = function.order.add(list.iter().map(|entry| entry.value));
        }
        self.insertions.clear();
    }
}

/// Where a dword comes from, behind any copies. For a 16-bit value, that is the dword of which it
/// is the low half.
fn origin(function: &Function, mut value: Value) -> Dword {
    loop {
        let inst = &function[value];
        match (inst.op, inst.attrs, function.args(value)) {
            (_, Attrs::Swizzle(_), &[copied]) if function[copied].ty == inst.ty => value = copied,
            (_, Attrs::Swizzle(swizzle), &[vector]) if function[vector].ty.bits == 32 => {
                let component = swizzle.get(0);
                return Dword { vector, component };
            }
            (Op::Unpack32_2x16SplitX, _, &[dword]) => value = dword,
            _ => {
                return Dword {
                    vector: value,
                    component: 0,
                };
            }
        }
    }
}

fn dwords_of(function: &Function, vector: Value) -> Tuple<Dword> {
    (0..function[vector].ty.components)
        .map(|component| Dword { vector, component })
        .collect()
}

/// The scalars that a `vec` is put together from. A half counts without the padding above it.
fn scalars_of(function: &Function, vector: Value) -> Option<Tuple<Value>> {
    let unpadded = |&dword: &Value| match (function[dword].op, function.args(dword)) {
        (Op::Pack32_2x16Split, &[half, padding]) if function[padding].op == Op::Undef => half,
        _ => dword,
    };
    (function[vector].op == Op::Vec).then(|| function.args(vector).iter().map(unpadded).collect())
}

/// The vector that has these scalars, in order, and no others.
fn whole_vector(function: &Function, scalars: &[Value]) -> Option<Value> {
    let vector = origin(function, scalars[0]).vector;
    let is_in_order = scalars
        .iter()
        .zip(0..)
        .all(|(&scalar, component)| origin(function, scalar) == Dword { vector, component });
    let has_no_others = function[vector].ty == Type::vector(32, scalars.len() as u8);
    (is_in_order && has_no_others).then_some(vector)
}

/// Lets a product read a tuple itself, where it read one that was rebuilt from that tuple's dwords.
fn use_whole_tuples(function: &mut Function, product: Value) {
    for index in 0..function.args(product).len() {
        if let Some(scalars) = scalars_of(function, function.args(product)[index])
            && let Some(tuple) = whole_vector(function, &scalars)
        {
            function.args_mut(product)[index] = tuple;
        }
    }
}

/// Makes an old phi a copy of its dword, so that its uses need no renaming.
fn turn_into_copy(function: &mut Function, phi: Value, dword: Value) {
    let inst = &mut function.insts[phi];
    inst.args = function.operands.add([dword]);
    if inst.ty == Type::B16 {
        inst.op = Op::Unpack32_2x16SplitX;
        inst.attrs = Attrs::None;
    } else {
        inst.op = Op::Mov;
        inst.attrs = Attrs::Swizzle(Swizzle::new([0]));
    }
}

/// An instruction that no block lists yet. Messages place it where `stands_for` is in the input.
fn new_inst(
    function: &mut Function,
    op: Op,
    ty: Type,
    args: &[Value],
    attrs: Attrs,
    stands_for: Value,
) -> Value {
    let args = function.operands.add(args.iter().copied());
    function.insts.push(Inst {
        op,
        ty,
        flags: Flags::empty(),
        args,
        attrs,
        source: function[stands_for].source,
    })
}

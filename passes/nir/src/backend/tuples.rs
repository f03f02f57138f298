//! Joins the scalar phis that carry the dwords of a matrix into one phi, so that it stays in its tuple of registers.
//!
//! Every other pass sees only scalar phis. Tuples spread from the products: backward to the phis that make up an
//! operand, and forward to those that take a result. An f16 that has a dword to itself may travel as a 16-bit phi.
//!
//! Requires: lowered NIR whose constructs are closed.
//! Ensures:  so they stay. The old phis are components of the new ones.
//! Cost:     each phi joins at most one tuple.

use arrayvec::ArrayVec;
use shc_nir::*;
use shc_support::HashMap;

/// A vector and a component of it, or a scalar and 0.
type Origin = (Value, u8);
type Tuple<T> = ArrayVec<T, 16>;

/// Where a value is listed in its block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Phi,
    Dword,
    OldPhi,
    Body,
    ForSuccessor,
}

#[derive(Default)]
pub struct Tupler {
    /// The block of each scalar phi that is in no tuple yet.
    loose: HashMap<Value, BlockId>,
    /// The phis that take each dword, with the edge on which they do.
    takers: HashMap<Origin, Vec<(Value, usize)>>,
    /// Tuples whose takers and whose makers are still to be joined.
    forward: Vec<Tuple<Origin>>,
    backward: Vec<Tuple<Value>>,
    /// For each operand of each new phi: its edge, and the scalars that it stands for.
    operands: Vec<(Value, usize, BlockId, Tuple<Value>)>,
    added: Vec<(BlockId, Rank, Value)>,
    joined: HashMap<Value, BlockId>,
}

/// Where a dword comes from; or, for a 16-bit value, the dword of which it is the low half.
fn origin(function: &Function, mut value: Value) -> Origin {
    loop {
        match (
            function[value].op,
            function[value].attrs,
            function.args(value),
        ) {
            (_, Attrs::Swizzle(_), &[scalar]) if function[scalar].ty == function[value].ty => {
                value = scalar
            }
            (_, Attrs::Swizzle(swizzle), &[vector]) if function[vector].ty.bits == 32 => {
                return (vector, swizzle.get(0));
            }
            (Op::Unpack32_2x16SplitX, _, &[dword]) => value = dword,
            _ => return (value, 0),
        }
    }
}

/// The scalars of an operand that is put together from them, without the padding above a half.
fn scalars(function: &Function, vector: Value) -> Option<Tuple<Value>> {
    let unpadded = |&dword: &Value| match (function[dword].op, function.args(dword)) {
        (Op::Pack32_2x16Split, &[half, padding]) if function[padding].op == Op::Undef => half,
        _ => dword,
    };
    (function[vector].op == Op::Vec).then(|| function.args(vector).iter().map(unpadded).collect())
}

/// The vector that has these scalars, in order, and no others.
fn whole(function: &Function, scalars: &[Value]) -> Option<Value> {
    let (vector, _) = origin(function, scalars[0]);
    let in_order = scalars
        .iter()
        .zip(0..)
        .all(|(&scalar, at)| origin(function, scalar) == (vector, at));
    (in_order && function[vector].ty == Type::vector(32, scalars.len() as u8)).then_some(vector)
}

fn add(
    function: &mut Function,
    op: Op,
    ty: Type,
    args: &[Value],
    attrs: Attrs,
    like: Value,
) -> Value {
    let args = function.operands.add(args.iter().copied());
    function.insts.push(Inst {
        op,
        ty,
        flags: Flags::empty(),
        args,
        attrs,
        source: function[like].source,
    })
}

impl Tupler {
    pub fn run(&mut self, function: &mut Function, cfg: &Cfg) {
        if !function
            .insts
            .iter()
            .any(|inst| inst.op == Op::CmatMuladdAmd)
        {
            return;
        }
        let products: Vec<Value> = function
            .values()
            .filter(|&value| function[value].op == Op::CmatMuladdAmd)
            .collect();
        self.survey(function, &products);
        loop {
            let phis = if let Some(scalars) = self.backward.pop() {
                scalars
                    .iter()
                    .map(|&scalar| origin(function, scalar).0)
                    .collect()
            } else if let Some(dwords) = self.forward.pop() {
                for phis in self.tuples_that_take(&dwords) {
                    self.join(function, cfg, &phis);
                }
                continue;
            } else {
                break;
            };
            self.join(function, cfg, &phis);
        }
        self.complete_phis(function);
        for product in products {
            for index in 0..function.args(product).len() {
                let tuple = scalars(function, function.args(product)[index])
                    .and_then(|all| whole(function, &all));
                function.args_mut(product)[index] = tuple.unwrap_or(function.args(product)[index]);
            }
        }
        self.list_new_values(function);
    }

    fn survey(&mut self, function: &Function, products: &[Value]) {
        self.loose.clear();
        self.takers.clear();
        self.joined.clear();
        let dwords = |vector: Value| {
            (0..function[vector].ty.components)
                .map(|at| (vector, at))
                .collect()
        };
        for block in function.blocks.ids() {
            for &phi in function.phis(block) {
                match function[phi].ty {
                    Type::B16 | Type::B32 => {
                        self.loose.insert(phi, block);
                        for (edge, &arg) in function.args(phi).iter().enumerate() {
                            self.takers
                                .entry(origin(function, arg))
                                .or_default()
                                .push((phi, edge));
                        }
                    }
                    Type { bits: 32, .. } => self.forward.push(dwords(phi)),
                    _ => {}
                }
            }
        }
        for &product in products {
            self.forward.push(dwords(product));
            self.backward.extend(
                function
                    .args(product)
                    .iter()
                    .filter_map(|&operand| scalars(function, operand)),
            );
        }
    }

    /// The sets of phis that take all the dwords on one edge.
    fn tuples_that_take(&self, dwords: &[Origin]) -> Vec<Tuple<Value>> {
        let mut by_edge: HashMap<(BlockId, usize), Tuple<Value>> = HashMap::default();
        for (at, dword) in dwords.iter().enumerate() {
            for (phi, edge) in self.takers.get(dword).into_iter().flatten() {
                if let Some(&block) = self.loose.get(phi)
                    && let phis = by_edge.entry((block, *edge)).or_default()
                    && phis.len() == at
                {
                    phis.push(*phi);
                }
            }
        }
        let mut tuples: Vec<_> = by_edge
            .into_values()
            .filter(|phis| phis.len() == dwords.len())
            .collect();
        tuples.sort_unstable();
        tuples
    }

    /// Does nothing unless the values are different loose phis of one block.
    fn join(&mut self, function: &mut Function, cfg: &Cfg, phis: &Tuple<Value>) {
        let Some(&block) = self.loose.get(&phis[0]) else {
            return;
        };
        let belongs = |(at, phi): (usize, &Value)| {
            self.loose.get(phi) == Some(&block) && !phis[..at].contains(phi)
        };
        if !phis.iter().enumerate().all(belongs) {
            return;
        }
        let (ty, first) = (Type::vector(32, phis.len() as u8), phis[0]);
        let tuple = add(function, Op::Phi, ty, &[], Attrs::None, first);
        function.insts[tuple].args = function
            .operands
            .add(cfg.preds(block).iter().map(|_| tuple));
        self.added.push((block, Rank::Phi, tuple));
        for (edge, &pred) in cfg.preds(block).iter().enumerate() {
            let arriving: Tuple<Value> = phis.iter().map(|&phi| function.args(phi)[edge]).collect();
            self.backward.push(arriving.clone());
            self.operands.push((tuple, edge, pred, arriving));
        }
        self.forward
            .push(phis.iter().map(|&phi| (phi, 0)).collect());
        for (&phi, at) in phis.iter().zip(0..) {
            self.loose.remove(&phi);
            self.joined.insert(phi, block);
            let dword = add(
                function,
                Op::Mov,
                Type::B32,
                &[tuple],
                Attrs::Swizzle(Swizzle::new([at])),
                phi,
            );
            self.added.push((block, Rank::Dword, dword));
            let args = function.operands.add([dword]);
            let inst = &mut function.insts[phi];
            (inst.op, inst.attrs, inst.args) = match inst.ty {
                Type::B16 => (Op::Unpack32_2x16SplitX, Attrs::None, args),
                _ => (Op::Mov, Attrs::Swizzle(Swizzle::new([0])), args),
            };
        }
    }

    /// An operand that is not a tuple already is put together at the end of its edge.
    fn complete_phis(&mut self, function: &mut Function) {
        for (phi, edge, pred, mut scalars) in self.operands.drain(..) {
            let operand = whole(function, &scalars).unwrap_or_else(|| {
                for half in &mut scalars {
                    if function[*half].ty == Type::B16 {
                        *half = match function[*half] {
                            Inst {
                                op: op @ (Op::Const | Op::Undef),
                                attrs,
                                ..
                            } => add(function, op, Type::B32, &[], attrs, phi),
                            _ => {
                                let dword =
                                    add(function, Op::U2u, Type::B32, &[*half], Attrs::None, phi);
                                self.added.push((pred, Rank::ForSuccessor, dword));
                                dword
                            }
                        };
                    }
                }
                let vector = add(
                    function,
                    Op::Vec,
                    function[phi].ty,
                    &scalars,
                    Attrs::None,
                    phi,
                );
                self.added.push((pred, Rank::ForSuccessor, vector));
                vector
            });
            function.args_mut(phi)[edge] = operand;
        }
    }

    fn list_new_values(&mut self, function: &mut Function) {
        self.added.sort_unstable();
        for added in self.added.chunk_by(|a, b| a.0 == b.0) {
            let block = added[0].0;
            let rank = |value: Value| match function[value].op {
                Op::Phi => Rank::Phi,
                _ if self.joined.contains_key(&value) => Rank::OldPhi,
                _ => Rank::Body,
            };
            let old = function
                .block_insts(block)
                .iter()
                .map(|&value| (rank(value), value));
            let mut list: Vec<_> = old
                .chain(added.iter().map(|&(_, rank, value)| (rank, value)))
                .collect();
            list.sort_by_key(|&(rank, _)| rank);
            function.blocks[block].insts =
                function.order.add(list.into_iter().map(|(_, value)| value));
        }
        self.added.clear();
    }
}

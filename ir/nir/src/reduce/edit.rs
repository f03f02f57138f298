//! Copies a shader with parts of it left out. What used a value that is gone gets zero.

use super::functions;
use crate::*;
use shc_support::{HashMap, Id, IdVec};

#[derive(Clone, Copy)]
pub enum Edit {
    Value(Value, Stand),
    Construct(ConstructId, Cut),
}

/// What takes an instruction's place.
#[derive(Clone, Copy)]
pub enum Stand {
    /// In every component. An instruction without a result is simply gone.
    Constant(u64),
    Value(Value),
    /// For a call, the callee's instructions.
    Body,
}

/// What becomes of a construct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Whole,
    ToThen,
    ToElse,
    /// The body of a loop or a scope runs once, from top to bottom, without the jumps that name it.
    Unwrap,
}

impl Cut {
    pub fn fits(self, kind: ConstructKind) -> bool {
        self == Self::Whole || matches!(kind, ConstructKind::If { .. }) == (self != Self::Unwrap)
    }
}

#[derive(Default)]
struct Edits {
    stands: HashMap<Value, Stand>,
    cuts: HashMap<ConstructId, Cut>,
}

/// The result need not be valid.
pub fn apply(shader: &Shader, sites: &[(usize, Edit)]) -> Shader {
    let edited = |(index, function)| {
        let mut edits = Edits::default();
        for &(_, edit) in sites.iter().filter(|site| site.0 == index) {
            match edit {
                Edit::Value(value, stand) => edits.stands.extend([(value, stand)]),
                Edit::Construct(construct, cut) => edits.cuts.extend([(construct, cut)]),
            }
        }
        let mut out = Output {
            b: Builder::new(),
            vectors: Vec::new(),
        };
        Copier::new(shader, function, &edits, None, &mut out).run();
        out.finish()
    };
    let mut callees: Vec<_> = functions(shader).enumerate().map(edited).collect();
    let main = callees.pop().expect("the entry point is last");
    Shader {
        info: shader.info.clone(),
        main,
        callees,
        source_map: SourceMap::default(),
    }
}

struct Output {
    b: Builder,
    /// Vectors of constants. They go to the top of the function, from where a phi too can take
    /// them.
    vectors: Vec<Value>,
}

impl Output {
    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let scalar = self.b.constant(ty.bits, bits);
        if ty.components == 1 {
            return scalar;
        }
        let function = &mut self.b.function;
        let args = function
            .operands
            .add(std::iter::repeat_n(scalar, ty.components.into()));
        let vector = Inst {
            op: Op::Vec,
            ty,
            flags: Flags::empty(),
            args,
            attrs: Attrs::None,
            source: 0,
        };
        let vector = function.insts.push(vector);
        self.vectors.push(vector);
        vector
    }

    fn finish(mut self) -> Function {
        let mut function = self.b.finish();
        self.vectors.extend(function.block_insts(BlockId(0)));
        function.blocks[BlockId(0)].insts = function.order.add(self.vectors);
        function
    }
}

struct Copier<'a> {
    shader: &'a Shader,
    old: &'a Function,
    cfg: Cfg,
    edits: &'a Edits,
    /// The operands of the call, if the function is being inlined.
    parameters: Option<&'a [Value]>,
    out: &'a mut Output,
    values: IdVec<Value, Option<Value>>,
    /// None for one that is cut.
    constructs: IdVec<ConstructId, Option<ConstructId>>,
    /// For each edge that now leads to a block, which operand of the block's old phis it brings.
    arrivals: IdVec<BlockId, Vec<usize>>,
}

impl<'a> Copier<'a> {
    fn new(
        shader: &'a Shader,
        old: &'a Function,
        edits: &'a Edits,
        parameters: Option<&'a [Value]>,
        out: &'a mut Output,
    ) -> Self {
        let (values, constructs) = (
            IdVec::filled(old.insts.len(), None),
            IdVec::filled(old.constructs.len(), None),
        );
        let arrivals = IdVec::filled(old.blocks.len(), Vec::new());
        Self {
            shader,
            old,
            cfg: Cfg::of(old),
            edits,
            parameters,
            out,
            values,
            constructs,
            arrivals,
        }
    }

    fn run(mut self) {
        let mut next = Some(BlockId(0));
        while let Some(block) = next {
            for &value in self.old.block_insts(block) {
                if self.out.b.is_reachable() {
                    self.values[value] = self.instruction(block, value);
                }
            }
            self.jump(block);
            next = self.marker(block);
        }
    }

    fn operand(&mut self, value: Value) -> Value {
        match self.values[value] {
            Some(new) => new,
            None if self.old[value].op == Op::Undef => self.out.b.undef(self.old[value].ty.bits),
            None => self
                .out
                .constant(self.old[value].ty, self.old.constant(value).unwrap_or(0)),
        }
    }

    fn instruction(&mut self, block: BlockId, value: Value) -> Option<Value> {
        let (
            Inst {
                op,
                ty,
                flags,
                attrs,
                ..
            },
            stand,
        ) = (self.old[value], self.edits.stands.get(&value));
        match stand {
            Some(&Stand::Constant(bits)) => {
                return (ty != Type::VOID).then(|| self.out.constant(ty, bits));
            }
            Some(&Stand::Value(other)) => return Some(self.operand(other)),
            _ if op == Op::Phi => return Some(self.phi(block, value)),
            _ => {}
        }
        let args: Vec<_> = self
            .old
            .args(value)
            .iter()
            .map(|&arg| self.operand(arg))
            .collect();
        match (stand, attrs, self.parameters) {
            (Some(Stand::Body), Attrs::Index(callee), _) => {
                // With no edits the callee inlines nothing itself, so this is the only level of
                // recursion.
                let callee = &self.shader.callees[callee as usize];
                Copier::new(
                    self.shader,
                    callee,
                    &Edits::default(),
                    Some(&args),
                    self.out,
                )
                .run();
                None
            }
            (_, Attrs::Index(index), Some(parameters)) if op == Op::LoadParam => {
                parameters.get(index as usize).copied()
            }
            _ => {
                self.out.b.flags = flags;
                Some(self.out.b.inst(op, ty, &args, attrs))
            }
        }
    }

    fn phi(&mut self, block: BlockId, phi: Value) -> Value {
        let (ty, args) = (self.old[phi].ty, self.phi_operands(block, phi));
        let opens_loop = self.old.blocks[block].parent.is_some_and(|parent| {
            let Construct { kind, first, .. } = self.old.constructs[parent];
            kind == ConstructKind::Loop && first == block && self.constructs[parent].is_some()
        });
        match args[..] {
            [] => self.out.constant(ty, 0),
            [only] if !opens_loop => only,
            _ => self.out.b.phi(ty, &args),
        }
    }

    fn phi_operands(&mut self, block: BlockId, phi: Value) -> Vec<Value> {
        let old = self.old.args(phi);
        self.arrivals[block]
            .clone()
            .into_iter()
            .map(|slot| self.operand(old[slot]))
            .collect()
    }

    /// Notes an edge, if control gets here. One that the old function lacked brings what the first
    /// of its did.
    fn arrive(&mut self, from: BlockId, to: BlockId) {
        if self.out.b.is_reachable() {
            self.arrivals[to].push(self.cfg.preds(to).binary_search(&from).unwrap_or(0));
        }
    }

    fn jump(&mut self, block: BlockId) {
        let Some(jump @ (Jump::Break(old) | Jump::Continue(old))) = self.old.blocks[block].jump
        else {
            return;
        };
        let Some(new) = self.constructs[old].filter(|_| self.out.b.is_reachable()) else {
            return;
        };
        let Construct { first, after, .. } = self.old.constructs[old];
        let (to, jump) = if jump == Jump::Break(old) {
            (after, Jump::Break(new))
        } else {
            (first, Jump::Continue(new))
        };
        self.arrive(block, to);
        self.out.b.jump(jump);
    }

    /// Copies what follows a block, and says which block to go on with.
    fn marker(&mut self, block: BlockId) -> Option<BlockId> {
        let next = BlockId::new(block.index() + 1);
        Some(match self.old.blocks[block].next {
            Marker::End => return None,
            Marker::Open(id) => self.open(block, id),
            Marker::Else(id) => {
                let after = self.old.constructs[id].after;
                self.arrive(block, after);
                if self.constructs[id].is_none() {
                    return Some(after);
                }
                self.out.b.begin_else();
                next
            }
            Marker::Close(id) => {
                self.close(block, id);
                next
            }
        })
    }

    fn open(&mut self, block: BlockId, id: ConstructId) -> BlockId {
        let Construct {
            kind,
            hint,
            first,
            after,
            ..
        } = self.old.constructs[id];
        let cut = if self.out.b.is_reachable() {
            self.edits.cuts.get(&id).copied()
        } else {
            Some(Cut::Whole)
        };
        if cut == Some(Cut::Whole) {
            return after;
        }
        self.arrive(block, first);
        if let ConstructKind::If { first_else, .. } = kind {
            self.arrive(block, first_else);
            if cut == Some(Cut::ToElse) {
                return first_else;
            }
        }
        if cut.is_none() {
            let new = match kind {
                ConstructKind::If { condition, .. } => {
                    let condition = self.operand(condition);
                    self.out.b.begin_if(condition)
                }
                ConstructKind::Loop => self.out.b.begin_loop(),
                ConstructKind::Scope => self.out.b.begin_scope(),
            };
            self.out.b.function.constructs[new].hint = hint;
            self.constructs[id] = Some(new);
        }
        first
    }

    fn close(&mut self, block: BlockId, id: ConstructId) {
        let (old, is_kept) = (self.old, self.constructs[id].is_some());
        let Construct {
            kind, first, after, ..
        } = old.constructs[id];
        let is_loop = kind == ConstructKind::Loop;
        self.arrive(block, if is_loop && is_kept { first } else { after });
        let phis = if is_loop { old.phis(first) } else { &[] };
        if is_kept {
            for &phi in phis
                .iter()
                .filter(|phi| !self.edits.stands.contains_key(phi))
            {
                let (new, args) = (self.operand(phi), self.phi_operands(first, phi));
                self.out.b.set_args(new, &args);
            }
            self.out.b.end();
        } else {
            // The code after an unwrapped loop sees its variables as the one trip has left them.
            let ends: Vec<_> = phis
                .iter()
                .map(|&phi| old.args(phi).last().map(|&end| self.operand(end)))
                .collect();
            phis.iter()
                .zip(ends)
                .for_each(|(&phi, end)| self.values[phi] = end);
        }
    }
}

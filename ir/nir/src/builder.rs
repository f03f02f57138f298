//! Writes a function from top to bottom, exactly as it is told.

use crate::*;
use shc_support::{HashMap, List};

struct OpenConstruct {
    id: ConstructId,
    /// Edges into the block after the construct so far.
    arrivals: u32,
}

/// Writes a function from top to bottom.
///
/// While [`Builder::is_reachable`] is false, the caller may only close constructs or start an else
/// arm.
#[derive(Default)]
pub struct Builder {
    /// The function so far.
    #[doc(hidden)]
    pub function: Function,
    /// The input offset that new instructions are given.
    pub source: u32,
    /// The flags that new ALU instructions are given.
    pub flags: Flags,
    open: Vec<OpenConstruct>,
    floating: HashMap<(u8, Option<u64>), Value>,
}

impl Builder {
    /// Starts an empty function.
    pub fn new() -> Self {
        let mut builder = Self::default();
        builder.restart();
        builder
    }

    /// Starts an empty function in the memory of the last one.
    #[doc(hidden)]
    pub fn restart(&mut self) {
        self.function.clear();
        self.open.clear();
        self.floating.clear();
        self.start_block(true);
    }

    /// Gives the finished function to `destination`, and takes its memory for the next.
    #[doc(hidden)]
    pub fn finish_into(&mut self, destination: &mut Function) {
        assert!(self.open.is_empty(), "a construct is still open");
        std::mem::swap(&mut self.function, destination);
        self.restart();
    }

    /// Gives the function, for [`Shader::main`]. Every construct must have been closed.
    pub fn finish(mut self) -> Function {
        let mut function = Function::default();
        self.finish_into(&mut function);
        function
    }

    /// The block that new instructions go to.
    #[doc(hidden)]
    pub fn current_block(&self) -> BlockId {
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    /// Whether control can get here. It cannot after a jump, or after a construct that nothing
    /// leaves.
    pub fn is_reachable(&self) -> bool {
        let block = &self.function.blocks[self.current_block()];
        block.reachable && block.jump.is_none()
    }

    /// The number of constructs that are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The type of a value that this builder has made.
    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// Appends any instruction but a constant or an undefined value.
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Value {
        debug_assert!(self.is_reachable(), "an instruction that nothing reaches");
        let value = self.define(op, ty, args, attrs);
        let block = self.current_block();
        self.function
            .order
            .append(&mut self.function.blocks[block].insts, value);
        value
    }

    /// An ALU op whose operands decide its type: any but a conversion.
    pub fn alu(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = op.result_type(args.iter().map(|&arg| self.ty(arg)));
        self.inst(op, ty, args, Attrs::None)
    }

    /// A conversion, such as [`Op::U2f`], whose result has components of this many bits.
    pub fn convert(&mut self, op: Op, bits: u8, value: Value) -> Value {
        self.inst(
            op,
            Type::vector(bits, self.ty(value).components),
            &[value],
            Attrs::None,
        )
    }

    /// A scalar with the low `bits` of `value`. It can be used anywhere in the function.
    pub fn constant(&mut self, bits: u8, value: u64) -> Value {
        self.floating(bits, Some(value & Type::scalar(bits).mask()))
    }

    /// A scalar whose value does not matter. It can be used anywhere in the function.
    pub fn undef(&mut self, bits: u8) -> Value {
        self.floating(bits, None)
    }

    /// Joins 1 to 16 scalars of one size.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        match *components {
            [only] => only,
            _ => {
                let ty = Type::vector(self.ty(components[0]).bits, components.len() as u8);
                self.inst(Op::Vec, ty, components, Attrs::None)
            }
        }
    }

    /// One component of a vector, counted from 0.
    pub fn channel(&mut self, vector: Value, component: u8) -> Value {
        match self.ty(vector) {
            Type { components: 1, .. } => vector,
            ty => self.inst(
                Op::Mov,
                Type::scalar(ty.bits),
                &[vector],
                Attrs::Swizzle(Swizzle::new([component])),
            ),
        }
    }

    /// A phi, with an operand for each edge that has reached this block, in the order in which they
    /// were made. A loop's phis get theirs from [`Builder::set_args`] once the back edges are
    /// known.
    pub fn phi(&mut self, ty: Type, args: &[Value]) -> Value {
        self.inst(Op::Phi, ty, args, Attrs::None)
    }

    /// Replaces all operands of an instruction.
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        self.function.insts[value].args = self.function.operands.add(args.iter().copied());
    }

    /// Opens an if, and starts its then arm.
    pub fn begin_if(&mut self, condition: Value) -> ConstructId {
        self.begin(ConstructKind::If {
            condition,
            first_else: BlockId(0),
        })
    }

    /// Every if needs one, even with nothing in it.
    pub fn begin_else(&mut self) {
        let falls_through = self.is_reachable();
        let open = self.open.last_mut().expect("an open if");
        open.arrivals += u32::from(falls_through);
        let id = open.id;
        let next = self.function.blocks.next_id();
        if let ConstructKind::If { first_else, .. } = &mut self.function.constructs[id].kind {
            *first_else = next;
        }
        self.end_block(Marker::Else(id), true);
    }

    /// Opens a loop, which repeats until a [`Jump::Break`] leaves it.
    pub fn begin_loop(&mut self) -> ConstructId {
        self.begin(ConstructKind::Loop)
    }

    /// Opens a scope, which runs once and which a [`Jump::Break`] can leave early.
    pub fn begin_scope(&mut self) -> ConstructId {
        self.begin(ConstructKind::Scope)
    }

    /// Closes the innermost construct.
    pub fn end(&mut self) {
        let open = self.open.pop().expect("an open construct");
        let falls_through =
            self.is_reachable() && self.function.constructs[open.id].kind != ConstructKind::Loop;
        self.function.constructs[open.id].after = self.function.blocks.next_id();
        self.end_block(Marker::Close(open.id), falls_through || open.arrivals > 0);
    }

    /// Ends the arm or the body with a jump. Its target must be open.
    pub fn jump(&mut self, jump: Jump) {
        debug_assert!(self.is_reachable(), "a jump that nothing reaches");
        if let Jump::Break(target) = jump {
            let at = self
                .open
                .binary_search_by_key(&target, |open| open.id)
                .expect("an enclosing construct");
            self.open[at].arrivals += 1;
        }
        let block = self.current_block();
        self.function.blocks[block].jump = Some(jump);
    }

    fn begin(&mut self, kind: ConstructKind) -> ConstructId {
        debug_assert!(self.is_reachable(), "a construct that nothing reaches");
        let parent = self.open.last().map(|open| open.id);
        // Until it is closed, a construct contains every later block.
        let (first, after) = (self.function.blocks.next_id(), BlockId(u32::MAX));
        let construct = Construct {
            kind,
            hint: Hint::None,
            first,
            after,
            parent,
        };
        let id = self.function.constructs.push(construct);
        self.open.push(OpenConstruct { id, arrivals: 0 });
        self.end_block(Marker::Open(id), true);
        id
    }

    fn end_block(&mut self, marker: Marker, next_is_reachable: bool) {
        let block = self.current_block();
        self.function.blocks[block].next = marker;
        self.start_block(next_is_reachable);
    }

    fn start_block(&mut self, reachable: bool) {
        let insts: List = self.function.order.add([]);
        let parent = self.open.last().map(|open| open.id);
        self.function.blocks.push(Block {
            insts,
            jump: None,
            next: Marker::End,
            parent,
            reachable,
        });
    }

    fn define(&mut self, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Value {
        let args = self.function.operands.add(args.iter().copied());
        let flags = if op.is_alu() {
            self.flags
        } else {
            Flags::empty()
        };
        self.function.insts.push(Inst {
            op,
            ty,
            flags,
            args,
            attrs,
            source: self.source,
        })
    }

    fn floating(&mut self, bits: u8, constant: Option<u64>) -> Value {
        if let Some(&value) = self.floating.get(&(bits, constant)) {
            return value;
        }
        let (op, attrs) = constant.map_or((Op::Undef, Attrs::None), |c| {
            (Op::Const, Attrs::Constant(Bits::new(c)))
        });
        let value = self.define(op, Type::scalar(bits), &[], attrs);
        self.floating.insert((bits, constant), value);
        value
    }
}

//! A builder that folds, rewrites and value-numbers each instruction as it is made.
//!
//! Operands are final when an instruction is made, so one sweep does what a loop over separate
//! passes would. What it leaves behind is dead code and loop phis that never change, which the next
//! sweep does not copy.

mod conditions;
mod facts;
mod fold;
mod numbering;
mod pattern;
mod rules;
mod variables;
mod vectors;

pub use facts::Facts;
pub use fold::{float_bits, fold, rounds_to_nearest};
pub use pattern::{Match, Pattern, Rule, Rules, Term};
pub use rules::RULES;
pub use variables::Variable;
pub use vectors::is_packed;

use crate::*;
use arrayvec::ArrayVec;
use numbering::Numbering;
use shc_support::{HashMap, IdVec, List};
use variables::Variables;

/// The promises that an integer op does not overflow.
pub const WRAPS: Flags = Flags::NO_UNSIGNED_WRAP.union(Flags::NO_SIGNED_WRAP);
/// How deep the replacement of a rule may itself be rewritten.
const MAX_REWRITE_DEPTH: u8 = 6;
const SMALL_WORDS: usize = 257;

/// Gives other instructions for a scalar ALU op with a result of so many bits, or none if the op
/// may stay.
pub type Expansion = fn(&mut Simplifier, Op, u8, &[Value]) -> Option<Value>;

/// As with a [`Builder`], while [`Simplifier::is_reachable`] is false the caller may only close
/// constructs or start an else arm. Phis come from variables.
#[derive(Default)]
pub struct Simplifier {
    /// The input offset that new instructions are given.
    pub source: u32,
    /// The flags that new ALU instructions are given.
    pub flags: Flags,
    /// Makes no optional rewrite: vectors are still split and variables still become SSA.
    pub verbatim: bool,
    /// Sees every scalar ALU op that no rule has replaced, those that it makes itself included.
    pub expansion: Option<Expansion>,
    builder: Builder,
    rewrite_depth: u8,
    /// Only the stage, the float modes and the sizes.
    info: Info,
    facts: IdVec<Value, Facts>,
    varies: IdVec<Value, bool>,
    /// The value of a condition from a block on, to the end of its arm or body.
    decisions: HashMap<Value, (bool, BlockId)>,
    /// Most constants are small 32-bit numbers, which are found here without hashing.
    small_words: Vec<Option<Value>>,
    numbering: Numbering,
    variables: Variables,
}

impl Simplifier {
    /// Starts an empty function of a shader, in the memory of the last one.
    pub fn restart(&mut self, info: &Info) {
        self.info.float_modes = info.float_modes;
        self.info.workgroup_size = info.workgroup_size;
        self.info.wave_size = info.wave_size;
        self.info.shader_stage = info.shader_stage;
        // A mesh shader that reads its own launch registers runs in whole waves.
        self.info.is_from_driver = info.is_from_driver || info.args.is_some();
        self.info.clip_distances = info.clip_distances;
        self.info.interface.clone_from(&info.interface);
        self.builder.restart();
        self.facts.clear();
        self.varies.clear();
        self.decisions.clear();
        self.small_words.clear();
        self.small_words.resize(SMALL_WORDS, None);
        self.numbering.clear();
        self.variables.clear();
    }

    /// Straight after a restart, makes room for about this many instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.numbering.reserve(instructions);
    }

    /// For a reader that learns the size only after it has made constants.
    pub fn set_workgroup_size(&mut self, size: [u32; 3]) {
        self.info.workgroup_size = size;
    }

    /// For lowering, which decides the hardware stage.
    pub fn set_interface(&mut self, interface: shc_abi::Interface) {
        self.info.interface = interface;
    }

    /// Gives the finished function to `destination`, and takes its memory for the next
    /// [`Simplifier::restart`].
    pub fn finish_into(&mut self, destination: &mut Function) {
        self.place_phis();
        self.builder.function.is_simplified = !self.verbatim;
        self.builder.finish_into(destination);
    }

    /// The function so far. Its blocks list their phis only once it is finished.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.builder.function
    }

    /// The block that new instructions go to.
    pub fn current_block(&self) -> BlockId {
        self.builder.current_block()
    }

    /// Whether control can get here.
    pub fn is_reachable(&self) -> bool {
        self.builder.is_reachable()
    }

    /// The number of constructs that are open.
    pub fn depth(&self) -> usize {
        self.builder.depth()
    }

    /// The type of a value of the new function.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function()[value].ty
    }

    /// The bits of a value, zero-extended, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.function().constant(value)
    }

    /// What is known of every component of a value.
    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.facts[value]
    }

    /// Whether the value depends on one that differs between lanes, or on a branch on one. A
    /// loop's phis are judged by their first values, so more values can be divergent.
    #[inline]
    pub fn varies(&self, value: Value) -> bool {
        self.varies[value]
    }

    /// Records that a phi takes a value that [`Simplifier::varies`].
    pub fn note_varying(&mut self, phi: Value) {
        self.varies[phi] = true;
    }

    /// The shader's stage, interface, count of clip distances, float modes, workgroup size and
    /// wave size. The other fields have their defaults.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Whether the float instruction being made is inexact, and may treat these special values
    /// carelessly.
    pub fn ignores(&self, bits: u8, specials: Flags) -> bool {
        let mode = self.info.float_mode(bits);
        !self.verbatim
            && !self.flags.is_exact()
            && !(self.flags | mode.preserve).intersects(specials)
            && mode.denormals != Denormals::Flush
    }

    /// The operands of a value, if this op made it.
    #[inline]
    pub fn operands<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        (self.function()[value].op == op).then(|| self.function().args(value).try_into().ok())?
    }

    /// Records that a value never exceeds `max`, wherever it is used.
    pub fn bound(&mut self, value: Value, max: u64) {
        self.facts[value] = self.facts[value].and(Facts::up_to(max));
    }

    /// Any instruction but a constant, an undefined value or a phi.
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Value {
        match (op, attrs) {
            (Op::Vec, _) => self.vector(args),
            (Op::Mov, Attrs::Swizzle(swizzle)) => self.swizzle(args[0], swizzle, ty.components),
            _ if op.is_alu() => self.typed_alu(op, ty, args),
            (Op::DemoteIf, _) => self.kill_if(op, Op::Demote, args[0]),
            (Op::TerminateIf, _) => self.kill_if(op, Op::Terminate, args[0]),
            _ => self.emit(op, ty, args, attrs),
        }
    }

    fn kill_if(&mut self, conditional: Op, unconditional: Op, condition: Value) -> Value {
        match self.as_constant(condition).filter(|_| !self.verbatim) {
            // Nothing reads the result of a kill, so any value will do.
            Some(0) => condition,
            Some(_) => self.emit(unconditional, Type::VOID, &[], Attrs::None),
            None => self.emit(conditional, Type::VOID, &[condition], Attrs::None),
        }
    }

    /// An ALU op whose operands decide its type: any but a conversion.
    pub fn alu(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = op.result_type(args.iter().map(|&arg| self.ty(arg)));
        self.typed_alu(op, ty, args)
    }

    /// A conversion whose result has components of this many bits.
    pub fn convert(&mut self, op: Op, bits: u8, value: Value) -> Value {
        self.typed_alu(op, Type::vector(bits, self.ty(value).components), &[value])
    }

    /// A scalar with the low `bits` of `value`.
    pub fn constant(&mut self, bits: u8, value: u64) -> Value {
        let value = value & Type::scalar(bits).mask();
        let make = |this: &mut Self| {
            this.floating(
                Op::Const,
                bits,
                Attrs::Constant(Bits::new(value)),
                Facts::exactly(value),
            )
        };
        match self.small_words.get(value as usize).filter(|_| bits == 32) {
            Some(&Some(known)) => known,
            Some(None) => {
                let made = make(self);
                *self.small_words[value as usize].insert(made)
            }
            None => make(self),
        }
    }

    /// The nearest float of that size.
    pub fn float(&mut self, bits: u8, value: f64) -> Value {
        self.constant(bits, float_bits(bits, value))
    }

    /// A scalar whose value does not matter.
    pub fn undef(&mut self, bits: u8) -> Value {
        self.floating(Op::Undef, bits, Attrs::None, Facts::unknown(bits))
    }

    /// Opens an if, and starts its then arm.
    pub fn begin_if(&mut self, condition: Value) -> ConstructId {
        let id = self.builder.begin_if(condition);
        self.note_arm(id, true);
        self.enter(id)
    }

    /// Every if needs one, even with nothing in it.
    pub fn begin_else(&mut self) {
        let id = self.note_fall_through();
        self.builder.begin_else();
        self.note_arm(id, false);
        self.numbering.leave();
        self.numbering.enter();
    }

    /// Opens a loop, which repeats until a break leaves it.
    pub fn begin_loop(&mut self) -> ConstructId {
        // The stores of the last trip are still to come.
        self.numbering.clobber(Properties::all());
        let id = self.builder.begin_loop();
        self.enter(id)
    }

    /// Sets the hint of the loop that has just begun.
    pub fn hint(&mut self, hint: Hint) {
        self.builder
            .function
            .constructs
            .last_mut()
            .expect("a loop")
            .hint = hint;
    }

    /// Opens a scope, which runs once and which a break can leave early.
    pub fn begin_scope(&mut self) -> ConstructId {
        let id = self.builder.begin_scope();
        self.enter(id)
    }

    /// Closes the innermost construct.
    pub fn end(&mut self) {
        let id = self.note_fall_through();
        self.builder.end();
        self.note_join(id);
        self.variables.note_closed(&self.builder.function, id);
        self.numbering.leave();
        self.complete_header(id);
    }

    /// Ends the arm or the body with a jump. Its target must be open.
    pub fn jump(&mut self, jump: Jump) {
        self.variables
            .note_edge(&self.builder.function, self.builder.current_block(), jump);
        self.builder.jump(jump);
    }

    fn enter(&mut self, id: ConstructId) -> ConstructId {
        self.numbering.enter();
        self.variables
            .note_construct(&self.builder.function, &self.varies, id);
        id
    }

    /// Records the edge from the end of an arm or a body, and gives its construct.
    fn note_fall_through(&mut self) -> ConstructId {
        let block = self.current_block();
        let id = self.function().blocks[block]
            .parent
            .expect("an open construct");
        if self.is_reachable() {
            let repeats = self.function().constructs[id].kind == ConstructKind::Loop;
            self.variables.note_edge(
                &self.builder.function,
                block,
                if repeats {
                    Jump::Continue(id)
                } else {
                    Jump::Break(id)
                },
            );
        }
        id
    }

    #[inline]
    fn typed_alu(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if ty.components > 1 || self.ty(args[0]).components > 1 {
            return self.vector_alu(op, ty, args);
        }
        let mut args: ArrayVec<Value, 4> = args.iter().copied().collect();
        if !self.verbatim {
            if let Some(bits) = self.try_fold(op, ty, &args) {
                return self.constant(ty.bits, bits);
            }
            if op.is(Properties::COMMUTATIVE) && self.as_constant(args[0]).is_some() {
                args.swap(0, 1);
            }
            if self.rewrite_depth < MAX_REWRITE_DEPTH {
                self.rewrite_depth += 1;
                let replacement = RULES.apply(self, op, ty.bits, &args);
                self.rewrite_depth -= 1;
                if let Some(value) = replacement {
                    return value;
                }
            }
        }
        let expanded = self
            .expansion
            .and_then(|expand| expand(self, op, ty.bits, &args));
        expanded.unwrap_or_else(|| self.emit(op, ty, &args, Attrs::None))
    }

    #[inline]
    fn try_fold(&self, op: Op, ty: Type, args: &[Value]) -> Option<u64> {
        let mut operands = ArrayVec::<_, 4>::new();
        for &arg in args {
            operands.push((self.as_constant(arg)?, self.ty(arg).bits));
        }
        fold(op, ty.bits, &operands, &self.info)
    }

    /// Appends the instruction as it is, unless an equal one is at hand.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value], attrs: Attrs) -> Value {
        let flags = self.flags & numbering::meaningful_flags(op);
        let version = self
            .numbering
            .version(op, attrs, self.current_block())
            .filter(|_| !self.verbatim);
        let key = version.map(|version| numbering::Key {
            op,
            ty,
            flags,
            args,
            attrs,
            version,
        });
        let vacancy = match key.map(|key| self.numbering.find(&self.builder.function, &key)) {
            Some(Ok(value)) => {
                // The earlier one may have promised not to wrap only where its own result is used.
                self.builder.function.insts[value].flags -= WRAPS - flags;
                return value;
            }
            Some(Err(vacancy)) => Some(vacancy),
            None => None,
        };
        let facts = self.derive_facts(op, ty, args, attrs);
        if facts.max == 0 && ty.components == 1 && !self.verbatim {
            return self.constant(ty.bits, 0);
        }
        self.builder.source = self.source;
        self.builder.flags = flags;
        let value = self.builder.inst(op, ty, args, attrs);
        self.facts.push(facts);
        let inherits = !op.is(Properties::UNIFORM)
            && op != Op::Reduce
            && args.iter().any(|&arg| {
                self.varies[arg] || self.variables.is_left_behind(&self.builder.function, arg)
            });
        self.varies.push(inherits || op.is(Properties::DIVERGENT));
        match vacancy {
            Some(vacancy) => self.numbering.insert(vacancy, value, false),
            None => self.numbering.note_effect(op),
        }
        value
    }

    fn floating(&mut self, op: Op, bits: u8, attrs: Attrs, facts: Facts) -> Value {
        let ty = Type::scalar(bits);
        let key = numbering::Key {
            op,
            ty,
            flags: Flags::empty(),
            args: &[],
            attrs,
            version: 0,
        };
        self.numbering
            .find(&self.builder.function, &key)
            .unwrap_or_else(|vacancy| {
                let value = self.define(op, ty, attrs, facts);
                self.numbering.insert(vacancy, value, true);
                value
            })
    }

    /// A value without operands that no block lists.
    fn define(&mut self, op: Op, ty: Type, attrs: Attrs, facts: Facts) -> Value {
        self.facts.push(facts);
        self.varies.push(false);
        let inst = Inst {
            op,
            ty,
            flags: Flags::empty(),
            args: List::default(),
            attrs,
            source: self.source,
        };
        self.builder.function.insts.push(inst)
    }
}

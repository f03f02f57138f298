//! The syntax tree of a source program. Expressions have no effects, and no function recurses.

use super::operators::Operator;
use super::types::Type;
use std::rc::Rc;

/// Where a variable's words are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Each invocation has its own.
    Private,
    /// Each workgroup has its own.
    Shared,
    /// An index into [`Program::buffers`].
    Buffer(usize),
    /// The same, as the texels of an image. An element is written only as a whole.
    Texels(usize),
}

/// A name for some memory. Several may name the same words.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    /// Of an array in a buffer or in shared memory: the type of an element.
    pub ty: Type,
    pub memory: Memory,
    /// In words.
    pub offset: usize,
}

/// One step from a composite to a part of it.
#[derive(Clone, Debug)]
pub enum Step {
    Member { index: usize, offset: usize },
    Element { index: Expression, stride: usize },
}

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Place {
    pub variable: Rc<Variable>,
    pub path: Vec<Step>,
    pub ty: Type,
}

/// It gives a value of any type; an operator takes and gives scalars.
#[derive(Clone, Debug)]
pub enum Expression {
    Constant(u32),
    Load(Place),
    Apply(Operator, Vec<Expression>),
    Construct(Type, Vec<Expression>),
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// Any statement can be deleted, and the program still ends and has one right result.
#[derive(Clone, Debug)]
pub enum Statement {
    Assign(Place, Expression),
    Atomic(Operator, Place, Expression),
    /// A constant, and the statements that see it.
    Let(Definition, Block),
    If(Expression, Block, Block),
    Switch(Expression, Vec<Case>),
    Loop(Box<Loop>),
    /// An argument for `out` or `inout` is an [`Expression::Load`] of its place.
    Call {
        function: usize,
        arguments: Vec<Expression>,
        result: Option<Place>,
    },
    Break,
    Continue,
    Return(Option<Expression>),
}

/// A variable with its first value.
#[derive(Clone, Debug)]
pub struct Definition {
    pub variable: Rc<Variable>,
    pub value: Expression,
}

/// Unless its body jumps, it falls through into the next case.
#[derive(Clone, Debug)]
pub struct Case {
    /// The default has none.
    pub label: Option<u32>,
    pub body: Block,
}

/// A counted loop. Nothing but `next` changes the counter.
#[derive(Clone, Debug)]
pub struct Loop {
    /// An attribute such as `[[unroll]]`, or nothing.
    pub hint: &'static str,
    pub counter: Definition,
    pub next: Expression,
    /// The loop ends when this is false.
    pub stays: Expression,
    pub test: Test,
    pub body: Block,
}

/// Where a loop tests its counter.
#[derive(Clone, Debug)]
pub enum Test {
    /// In the head of a `for`.
    First,
    /// By a `break` between these statements and the body. They do not continue the loop.
    After(Block),
    /// In the tail of a `do`, after the step.
    Last,
}

/// A function other than `main`.
#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<(Direction, Rc<Variable>)>,
    pub locals: Vec<Definition>,
    /// Gives each `out` parameter a value.
    pub prologue: Block,
    pub body: Block,
    /// What it returns if it reaches its end, unless it is void.
    pub result: Option<(Type, Expression)>,
}

/// One invocation sends a word to some in other waves, which spin until it has arrived.
#[derive(Clone, Debug)]
pub struct Handoff {
    pub sends: Expression,
    pub receives: Expression,
    pub flag: Place,
    pub mailbox: Place,
    pub message: Expression,
    pub destination: Place,
    /// One of [`super::operators::SIGNALS`], and one of [`super::operators::WAITS`].
    pub signal: &'static str,
    pub wait: &'static str,
    pub is_wait_written_first: bool,
}

/// A part of `main` that the whole workgroup reaches.
#[derive(Clone, Debug)]
pub enum Phase {
    /// No invocation touches what another writes here, but by commutative atomics.
    Work(Block),
    /// The GLSL of a workgroup barrier.
    Barrier(&'static str),
    /// A loop whose number of trips is the same for all invocations.
    Repeat {
        counter: Rc<Variable>,
        trips: Expression,
        phases: Vec<Phase>,
    },
    Handoff(Box<Handoff>),
}

/// A buffer with its first contents.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: &'static str,
    pub words: Vec<u32>,
    /// Its bindings in set 0. The push constants have none.
    pub bindings: Vec<u32>,
    /// Its bindings as a texel buffer, each with the name of its format in Vulkan.
    pub texel_bindings: Vec<(u32, &'static str)>,
    pub is_written: bool,
}

/// The private variables that say which invocation is running.
#[derive(Clone, Debug)]
pub struct Ids {
    pub local: Rc<Variable>,
    pub group: Rc<Variable>,
}

/// A compute shader with its dispatch.
#[derive(Clone, Debug)]
pub struct Program {
    pub group_size: u32,
    pub groups: u32,
    pub is_robust: bool,
    pub buffers: Vec<Buffer>,
    /// The GLSL that declares buffers, pointers and shared memory.
    pub interface: Vec<String>,
    pub ids: Ids,
    pub private_words: usize,
    pub shared_words: usize,
    pub globals: Vec<Definition>,
    /// Each calls only earlier ones.
    pub functions: Vec<Function>,
    /// The variables of `main`.
    pub locals: Vec<Definition>,
    /// Gives shared memory its first contents.
    pub prologue: Block,
    pub phases: Vec<Phase>,
}

impl Place {
    /// All of a variable.
    pub fn whole(variable: &Rc<Variable>) -> Self {
        Self {
            variable: variable.clone(),
            path: Vec::new(),
            ty: variable.ty,
        }
    }

    /// An element of an array in a buffer or in shared memory.
    pub fn cell(array: &Rc<Variable>, index: Expression) -> Self {
        Self {
            path: vec![Step::Element {
                index,
                stride: array.ty.words(),
            }],
            ..Self::whole(array)
        }
    }
}

/// The value of a variable.
pub fn load(variable: &Rc<Variable>) -> Expression {
    Expression::Load(Place::whole(variable))
}

/// An operator with its operands.
pub fn apply<const N: usize>(operator: Operator, operands: [Expression; N]) -> Expression {
    Expression::Apply(operator, operands.into())
}

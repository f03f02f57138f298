//! Instructions, blocks and the control-flow tree, all in flat tables.
//!
//! The tree is stored as its text reads: blocks in order, each followed by the [`Marker`] that
//! opens, divides or closes a construct. So a loop over the blocks walks the tree, and nothing
//! recurses.

use crate::{Attrs, Op};
use shc_support::{IdVec, List, Pool, id};

id!(
    /// An instruction, and the value that it defines.
    pub Value, "%"
);
id!(
    /// A basic block. They are numbered in program order.
    pub BlockId, "b"
);
id!(
    /// An if, a loop or a scope. They are numbered in the order in which they open.
    pub ConstructId, "c"
);

/// Values have a size and no kind: the op says whether the bits are an integer or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// 1, 8, 16, 32 or 64.
    pub bits: u8,
    /// 1 to 16.
    pub components: u8,
}

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Self {
        bits: 0,
        components: 0,
    };
    /// One boolean.
    pub const BOOL: Self = Self::scalar(1);
    /// One byte.
    pub const B8: Self = Self::scalar(8);
    /// One component of 16 bits.
    pub const B16: Self = Self::scalar(16);
    /// One component of 32 bits.
    pub const B32: Self = Self::scalar(32);
    /// One component of 64 bits.
    pub const B64: Self = Self::scalar(64);

    /// One component of this many bits.
    pub const fn scalar(bits: u8) -> Self {
        Self {
            bits,
            components: 1,
        }
    }

    /// Several components of `bits` bits each.
    pub const fn vector(bits: u8, components: u8) -> Self {
        Self { bits, components }
    }

    /// The bits of all components together.
    pub const fn total_bits(self) -> u32 {
        self.bits as u32 * self.components as u32
    }

    /// All ones in one component.
    pub const fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.bits as u32)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.components {
            0 => f.pad("nothing"),
            1 => f.pad(&self.bits.to_string()),
            components => f.pad(&format!("{}x{components}", self.bits)),
        }
    }
}

bitflags::bitflags! {
    /// What an ALU instruction promises, and what it asks of the optimiser.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// `!`: no rewrite may change the result, so no contraction or reassociation.
        const EXACT = 1;
        /// `nuw`: the exact result fits as an unsigned integer.
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// `nsw`: the exact result fits as a signed integer.
        const NO_SIGNED_WRAP = 1 << 2;
        /// A rewrite must tell -0 from +0.
        const PRESERVE_SIGNED_ZERO = 1 << 3;
        /// A rewrite must be right for infinities.
        const PRESERVE_INFINITY = 1 << 4;
        /// A rewrite must be right for NaNs.
        const PRESERVE_NAN = 1 << 5;
        /// Exact until the SPIR-V reader has found whether an invariant output depends on it.
        #[doc(hidden)]
        const PROVISIONALLY_EXACT = 1 << 6;
    }
}

impl Flags {
    /// Whether no rewrite may change the result.
    #[inline]
    #[doc(hidden)]
    pub fn is_exact(self) -> bool {
        self.intersects(Self::EXACT.union(Self::PROVISIONALLY_EXACT))
    }
}

/// An instruction. It defines at most one value, and has that value's id.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result, or [`Type::VOID`].
    pub ty: Type,
    /// Empty unless the op is an ALU op.
    pub flags: Flags,
    /// Operands in [`Function::operands`]. A phi has one for each of
    /// [`Cfg::preds`](crate::Cfg::preds), in order.
    pub args: List,
    /// Its constant operands.
    pub attrs: Attrs,
    /// The byte offset in the input that this instruction comes from.
    pub source: u32,
}

const _: () = assert!(size_of::<Inst>() <= 32);

/// How a block leaves or repeats a construct around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// To the block after an enclosing loop or scope, however far out.
    Break(ConstructId),
    /// To the top of an enclosing loop.
    Continue(ConstructId),
}

/// What stands between a block and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The next block is the first inside this construct.
    Open(ConstructId),
    /// Every if has one.
    Else(ConstructId),
    /// The next block is the one after this construct.
    Close(ConstructId),
    /// The function ends. An early return is a break from a scope around the whole body.
    End,
}

/// Instructions that run from first to last.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Instructions in [`Function::order`], phis first.
    pub insts: List,
    /// Only the last block of an arm or a body has one.
    pub jump: Option<Jump>,
    /// What stands between this block and the one with the next number.
    pub next: Marker,
    /// The innermost construct around the block.
    pub parent: Option<ConstructId>,
    /// A block that no path reaches is empty, has no jump and is nobody's predecessor. The marker
    /// after it opens nothing.
    pub reachable: bool,
}

/// The three shapes of structured control flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// Runs one of two arms.
    If {
        /// The boolean that chooses the then arm.
        condition: Value,
        /// The first block of the else arm.
        first_else: BlockId,
    },
    /// Repeats until a break leaves it.
    Loop,
    /// Runs once. It exists to be left by a break.
    Scope,
}

/// What the author of a shader asked for a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    /// The optimiser decides.
    #[default]
    None,
    /// Unroll it, even if it is large.
    Unroll,
    /// Keep it a loop.
    DontUnroll,
}

/// An if, a loop or a scope: a range of blocks with one entry.
#[derive(Clone, Copy, Debug)]
pub struct Construct {
    /// Which of those it is.
    pub kind: ConstructKind,
    /// Only a loop has one.
    pub hint: Hint,
    /// The first block inside.
    pub first: BlockId,
    /// The block after it, where its paths join.
    pub after: BlockId,
    /// The innermost construct around it.
    pub parent: Option<ConstructId>,
}

impl Construct {
    /// Whether the block lies inside, at any depth.
    pub fn contains(&self, block: BlockId) -> bool {
        (self.first..self.after).contains(&block)
    }
}

/// Constants and undefined values are scalars that belong to no block, and can be used anywhere.
/// Any other instruction is part of the program only while a block lists it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Function {
    /// Every instruction that was ever made, in no particular order.
    pub insts: IdVec<Value, Inst>,
    /// Holds the lists of [`Inst::args`].
    pub operands: Pool<Value>,
    /// Holds the lists of [`Block::insts`].
    pub order: Pool<Value>,
    /// In program order. The first is the entry.
    pub blocks: IdVec<BlockId, Block>,
    /// In the order in which they open.
    pub constructs: IdVec<ConstructId, Construct>,
    /// A hint that the simplifier has made it, so that a sweep which only simplifies would gain
    /// nothing.
    pub is_simplified: bool,
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl Function {
    /// Empties the function and keeps its memory.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.order.clear();
        self.blocks.clear();
        self.constructs.clear();
        self.is_simplified = false;
    }

    /// Becomes a copy of `source` and keeps its own memory, which a derived `clone_from` would not.
    pub fn copy_from(&mut self, source: &Self) {
        let Self {
            insts,
            operands,
            order,
            blocks,
            constructs,
            is_simplified,
        } = source;
        self.insts.clone_from(insts);
        self.operands.clone_from(operands);
        self.order.clone_from(order);
        self.blocks.clone_from(blocks);
        self.constructs.clone_from(constructs);
        self.is_simplified = *is_simplified;
    }

    /// Whether it has outgrown the limits that bound the compiler's memory. Whatever makes it grow
    /// asks often.
    #[inline]
    pub fn is_too_large(&self) -> bool {
        self.insts.len().max(self.blocks.len()) > crate::MAX_INSTRUCTIONS
            || self.operands.item_count() > crate::MAX_OPERANDS
    }

    /// The operands of an instruction.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.operands[self.insts[value].args]
    }

    /// The operands of an instruction, to be replaced in place.
    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.insts[value].args]
    }

    /// The instructions of a block in order, phis first.
    #[inline]
    pub fn block_insts(&self, block: BlockId) -> &[Value] {
        &self.order[self.blocks[block].insts]
    }

    /// The phis with which a block starts.
    pub fn phis(&self, block: BlockId) -> &[Value] {
        let insts = self.block_insts(block);
        &insts[..insts
            .iter()
            .take_while(|&&value| self[value].op == Op::Phi)
            .count()]
    }

    /// The instructions of all blocks, in program order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.blocks
            .iter()
            .flat_map(|block| &self.order[block.insts])
            .copied()
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.insts[value].attrs {
            Attrs::Constant(bits) => Some(bits.get()),
            _ => None,
        }
    }

    /// Whether the value belongs to no block.
    #[inline]
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self.insts[value].op, Op::Const | Op::Undef)
    }
}

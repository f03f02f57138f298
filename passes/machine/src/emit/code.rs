//! Hardware instructions in layout order: what `linearize` and `vopd` give.

use shc_abi::Symbol;
use shc_isa::{Config, Inst, Item, Operand};
use shc_machine::BlockId;
use std::ops::Range;

/// What an instruction refers to that its own fields cannot say yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The instruction is complete as it stands.
    None,
    /// It is a branch to this block. Its distance is 0 until `fixups`.
    Branch(BlockId),
    /// It is the first half of a VOPD. The second has this index among the code's partners.
    Dual(u32),
    /// It is `s_add_u32 low, low, OFFSET`, where `low` comes from an earlier `s_getpc_b64`.
    /// `fixups` adds the distance from that program counter to the constant data.
    ConstantData,
    /// It is an `s_mov_b32` whose literal the driver patches.
    Relocation(Symbol),
}

/// What the hardware issues as one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// The instruction, or the first half of a VOPD.
    pub inst: Inst,
    /// What else belongs to it.
    pub link: Link,
}

impl From<Inst> for Line {
    fn from(inst: Inst) -> Self {
        let link = Link::None;
        Self { inst, link }
    }
}

impl Line {
    /// A branch with this op to the start of a block.
    pub fn branch(op: shc_isa::Op, target: BlockId) -> Self {
        Self {
            inst: Inst::immediate(op, 0),
            link: Link::Branch(target),
        }
    }

    /// A move of a dword that the driver patches in.
    pub fn relocation(result: Operand, symbol: Symbol) -> Self {
        let mut inst = Inst::new(shc_isa::Op::s_mov_b32, &[result], &[Operand::Const(0)]);
        inst.forced_literals = 1;
        let link = Link::Relocation(symbol);
        Self { inst, link }
    }

    /// Marks an addition as [`Link::ConstantData`].
    pub fn constant_data(mut add: Inst) -> Self {
        debug_assert!(matches!(add.srcs[1], Operand::Const(_)));
        // However small the offset is now, the sum will need the literal word.
        add.forced_literals = 1 << 1;
        Self {
            inst: add,
            link: Link::ConstantData,
        }
    }
}

/// A program as lines of hardware instructions, without waits for the results of loads.
///
/// A branch may stand anywhere in its block. A block that does not end in `s_branch` or `s_endpgm`
/// falls through to the next.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The chip and the wave size that the instructions are for.
    pub config: Config,
    /// The lines of all blocks.
    pub lines: Vec<Line>,
    /// Where each block starts in `lines`. It ends where the next one starts, so it may be empty.
    pub block_starts: Vec<u32>,
    /// The second halves of VOPDs. They lie apart so that no line needs room for two.
    partners: Vec<Inst>,
}

impl Code {
    /// Empties the code and keeps its memory.
    pub fn reset(&mut self, config: Config) {
        self.config = config;
        self.lines.clear();
        self.block_starts.clear();
        self.partners.clear();
    }

    /// Starts the next block after the last line.
    pub fn start_block(&mut self) {
        self.block_starts.push(self.lines.len() as u32);
    }

    /// Appends a line to the last block.
    #[inline]
    pub fn push(&mut self, line: impl Into<Line>) {
        self.lines.push(line.into());
    }

    /// The indices of a block's lines.
    pub fn block(&self, block: usize) -> Range<u32> {
        let end = self.block_starts.get(block + 1).copied();
        self.block_starts[block]..end.unwrap_or(self.lines.len() as u32)
    }

    /// The line for an instruction or a VOPD, which the caller must then place.
    pub fn line_for(&mut self, item: Item) -> Line {
        match item {
            Item::Single(inst) => inst.into(),
            Item::Dual([inst, partner]) => {
                let link = Link::Dual(self.partners.len() as u32);
                self.partners.push(partner);
                Line { inst, link }
            }
        }
    }

    /// A line's instruction, with its second half if it has one.
    pub fn item(&self, line: &Line) -> Item {
        match line.link {
            Link::Dual(partner) => Item::Dual([line.inst, self.partners[partner as usize]]),
            _ => Item::Single(line.inst),
        }
    }

    pub(super) fn has_pairs(&self) -> bool {
        !self.partners.is_empty()
    }
}

//! What goes into the last stage, and what comes out.

use shc_isa::{Inst, Operand};

/// Hardware instructions in layout order, without waits for register results.
///
/// A branch names the index of its target block in `mods.imm`, and may stand anywhere in its block. A block that
/// does not end in `s_branch` or `s_endpgm` falls through. Waits that order memory come from [`wait_for`].
///
/// [`wait_for`]: super::wait_for
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    /// Where each block starts in `insts`. It ends where the next one starts, so it may be empty.
    pub blocks: Vec<u32>,
    pub constant_data: Vec<u8>,
}

/// In `mods.imm` of an ALU instruction, which has no other use for that field.
pub(super) const ADDRESSES_DATA: i32 = 1;
pub(super) const ISSUES_WITH_NEXT: i32 = 2;

impl Code {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.constant_data.clear();
    }

    /// Starts the next block at the end of `insts`.
    pub fn start_block(&mut self) {
        self.blocks.push(self.insts.len() as u32);
    }

    /// Marks `s_add_u32 lo, lo, <constant>`, where `lo` comes from an earlier `s_getpc_b64`. The constant, a byte
    /// offset into the constant data, grows by the distance from that program counter to the data.
    pub fn address_data(add: Inst) -> Inst {
        debug_assert!(matches!(add.srcs[1], Operand::Const(_)));
        Inst {
            forced_literals: 0b10,
            ..add.with_imm(ADDRESSES_DATA)
        }
    }

    /// Marks two VALU instructions as the halves of one VOPD instruction. They must stay adjacent.
    pub fn pair([first, second]: [Inst; 2]) -> [Inst; 2] {
        [first.with_imm(ISSUES_WITH_NEXT), second]
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The farthest that a branch may jump, in dwords. Tests shrink it. It grows where the hops need more room.
    pub branch_range: u32,
    /// Adds `s_clause` and `s_delay_alu`, and frees the VGPRs before the end where that pays.
    pub hints: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            branch_range: i16::MAX as u32,
            hints: true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// What a driver uploads: the instructions, the end padding, then the constant data.
    pub words: Vec<u32>,
    /// The words of the instructions alone.
    pub code_words: usize,
    /// The word at which the constant data starts.
    pub data_start: usize,
    /// Without the hints. A VOPD pair is one.
    pub instructions: u32,
    /// `s_clause` and `s_delay_alu`.
    pub hints: u32,
}

impl Output {
    pub fn code(&self) -> &[u32] {
        &self.words[..self.code_words]
    }
}

//! Turns instructions into words, and lists those words that depend on a position.
//!
//! `shc_isa` knows the encodings, and picks the shortest for each instruction. What it cannot know
//! is how far a branch leads or how far away the constant data is, since `relax` may still insert
//! words. Those fields stay open and are listed, as an assembler lists relocations.
//!
//! ```text
//! word 0   s_cbranch_scc0 BB1     bf840000             listed: a jump at word 0 to word 3
//! word 1   v_mov_b32 v0, 1000     7e0002ff 000003e8
//! word 3   BB1: s_endpgm          bf810000
//! ```
//!
//! Requires: every instruction has an encoding on the target.
//! Ensures:  every branch has the distance 0, and every word that depends on a position is listed.

use super::sequence::Slot;
use super::{Code, Line, Link, Sequence};
use shc_abi::Relocation;
use shc_isa::{Config, Inst, Op, Reg, decode, encode_item};
use shc_machine::BlockId;

/// A branch and the instruction that it leads to, as positions in the words.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub at: u32,
    pub to: u32,
}

impl Jump {
    /// What the branch will hold: dwords from the instruction after it.
    pub fn distance(self) -> i32 {
        self.to as i32 - self.at as i32 - 1
    }
}

/// The positions of an `s_getpc_b64`, and of the literal that leads from it to the constant data.
#[derive(Clone, Copy)]
pub(super) struct DataAddress {
    pub getpc: u32,
    pub literal: u32,
}

/// Encoded instructions among which words can still be inserted.
#[derive(Clone, Default)]
pub struct Image {
    pub(super) config: Config,
    pub(super) words: Vec<u32>,
    /// In order of position.
    pub(super) jumps: Vec<Jump>,
    pub(super) data_addresses: Vec<DataAddress>,
    pub(super) relocations: Vec<Relocation>,
    /// Without the hints.
    pub(super) instructions: u32,
    pub(super) hints: u32,
    /// While encoding: the position of each block.
    block_positions: Vec<u32>,
    /// While encoding: the position and the target of each branch.
    branches: Vec<(u32, BlockId)>,
    /// While encoding: the result and the position of each `s_getpc_b64`.
    program_counters: Vec<(Option<Reg>, u32)>,
}

/// Replaces `image` with the words of the sequence. Panics if an instruction has no encoding, which
/// is a fault of an earlier pass.
pub fn encode(code: &Code, sequence: &Sequence, image: &mut Image) {
    image.reset(code.config);
    for block in 0..sequence.blocks.len() {
        image.block_positions.push(image.words.len() as u32);
        for &slot in sequence.block(block) {
            match slot {
                Slot::Line(index) => image.append(code, sequence.line(code, index)),
                Slot::Hint(op, immediate) => {
                    let hint = Inst::immediate(op, immediate.into());
                    put(&hint, code.config, &mut image.words);
                    image.hints += 1;
                }
            }
        }
    }
    // A block ahead had no position when its branch was encoded, so the targets are looked up now.
    let jumps = image.branches.iter().map(|&(at, target)| Jump {
        at,
        to: image.block_positions[target.0 as usize],
    });
    image.jumps.extend(jumps);
}

pub(super) fn put(inst: &Inst, config: Config, words: &mut Vec<u32>) {
    if let Err(error) = shc_isa::encode(inst, config, words) {
        let op = inst.op;
        panic!("{op} cannot be encoded for {config}: {error}\n{inst:?}");
    }
}

impl Image {
    fn reset(&mut self, config: Config) {
        self.config = config;
        self.words.clear();
        self.jumps.clear();
        self.data_addresses.clear();
        self.relocations.clear();
        self.instructions = 0;
        self.hints = 0;
        self.block_positions.clear();
        self.branches.clear();
        self.program_counters.clear();
    }

    #[inline]
    fn append(&mut self, code: &Code, line: &Line) {
        let at = self.words.len() as u32;
        self.instructions += 1;
        match line.link {
            Link::None if line.inst.op == Op::s_getpc_b64 => {
                self.program_counters.push((line.inst.defs[0].as_reg(), at));
            }
            Link::None => {}
            Link::Branch(target) => self.branches.push((at, target)),
            Link::ConstantData => {
                let base = line.inst.srcs[0].as_reg();
                let source = self.program_counters.iter().rfind(|&&(reg, _)| reg == base);
                let &(_, getpc) = source.expect("an address starts from an s_getpc_b64");
                let literal = at + 1;
                self.data_addresses.push(DataAddress { getpc, literal });
            }
            Link::Relocation(symbol) => self.relocations.push(Relocation {
                word: at + 1,
                symbol,
            }),
            Link::Dual(_) => {
                let encoded = encode_item(&code.item(line), self.config, &mut self.words);
                encoded.expect("the halves of a VOPD fit together");
                return;
            }
        }
        put(&line.inst, self.config, &mut self.words);
    }

    /// Decodes the words again, for a dump. A block starts wherever a branch leads.
    pub fn to_code(&self) -> Code {
        let mut starts: Vec<u32> = self.jumps.iter().map(|jump| jump.to).chain([0]).collect();
        starts.sort_unstable();
        starts.dedup();
        let block_at = |position| starts.binary_search(&position).ok();

        let mut code = Code::default();
        code.reset(self.config);
        let mut jumps = self.jumps.iter().peekable();
        let mut addresses = self.data_addresses.iter().peekable();
        let mut relocations = self.relocations.iter().peekable();
        let mut at = 0;
        loop {
            if block_at(at).is_some() {
                code.start_block();
            }
            let rest = &self.words[at as usize..];
            if rest.is_empty() {
                return code;
            }
            let (item, size) = decode(rest, self.config).expect("it has just been encoded");
            let mut line = code.line_for(item);
            if let Some(jump) = jumps.next_if(|jump| jump.at == at) {
                let block = block_at(jump.to).expect("each target is among the starts");
                line.link = Link::Branch(BlockId(block as u32));
            } else if addresses.next_if(|next| next.literal == at + 1).is_some() {
                line.link = Link::ConstantData;
            } else if let Some(found) = relocations.next_if(|next| next.word == at + 1) {
                line.link = Link::Relocation(found.symbol);
            }
            code.push(line);
            at += size as u32;
        }
    }
}

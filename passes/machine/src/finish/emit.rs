//! Encodes the instructions, and adds the padding and the constant data.
//!
//! Requires: every instruction has an encoding on the target.
//! Ensures:  after `encode`, all that depends on a position is listed, so that words can still be inserted.

use super::code::{ADDRESSES_DATA, Code, Output};
use super::hints::{Hints, Slot};
use super::listing::Listing;
use shc_isa::hazards::Kinds;
use shc_isa::{Config, Inst, Item, Op, Reg, encode, encode_item};

/// A branch and the instruction that it leads to, as positions in the words.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub at: u32,
    pub to: u32,
}

impl Jump {
    /// What the branch holds: dwords from the instruction after it.
    pub fn distance(self) -> i32 {
        self.to as i32 - self.at as i32 - 1
    }
}

/// A literal that has to grow by the distance from an `s_getpc_b64`'s result to the constant data.
#[derive(Clone, Copy)]
pub(super) struct DataAddress {
    pub getpc: u32,
    pub literal: u32,
}

#[derive(Clone, Default)]
pub(super) struct Image {
    pub words: Vec<u32>,
    /// In order of position.
    pub jumps: Vec<Jump>,
    pub data_addresses: Vec<DataAddress>,
    pub instructions: u32,
    hints: u32,
    labels: Vec<u32>,
    /// Each `s_getpc_b64` so far, with its position.
    program_counters: Vec<(Option<Reg>, u32)>,
}

pub(super) fn put(inst: &Inst, config: Config, words: &mut Vec<u32>) {
    if let Err(error) = encode(inst, config, words) {
        panic!(
            "{} cannot be encoded for {config}: {error}\n{inst:?}",
            inst.op
        );
    }
}

impl Image {
    pub fn encode(&mut self, listing: &Listing, code: &Code, hints: &Hints) {
        let config = listing.survey.config();
        self.words.clear();
        self.jumps.clear();
        self.data_addresses.clear();
        self.labels.clear();
        self.program_counters.clear();
        self.hints = 0;
        for &slot in &hints.slots {
            match slot {
                Slot::Label => self.labels.push(self.words.len() as u32),
                Slot::Hint(op, imm) => {
                    self.hints += 1;
                    put(&Inst::immediate(op, imm.into()), config, &mut self.words);
                }
                Slot::Inst(index) => match listing.insts(code, index) {
                    &[first, second] => {
                        let pair = Item::Dual([first.with_imm(0), second]);
                        encode_item(&pair, config, &mut self.words)
                            .expect("the halves of a VOPD fit together");
                    }
                    insts => self.encode_one(&insts[0], listing.survey.facts(index).kinds, config),
                },
            }
        }
        self.instructions = (hints.slots.len() - self.labels.len()) as u32 - self.hints;
        for jump in &mut self.jumps {
            jump.to = self.labels[jump.to as usize];
        }
    }

    #[inline]
    fn encode_one(&mut self, inst: &Inst, kinds: Kinds, config: Config) {
        let at = self.words.len() as u32;
        if kinds.contains(Kinds::BRANCH) {
            self.jumps.push(Jump {
                at,
                to: inst.mods.imm as u32,
            });
            return put(&inst.with_imm(0), config, &mut self.words);
        }
        if inst.op == Op::s_getpc_b64 {
            self.program_counters.push((inst.defs[0].as_reg(), at));
        } else if inst.op == Op::s_add_u32 && inst.mods.imm == ADDRESSES_DATA {
            let source = self
                .program_counters
                .iter()
                .rfind(|(reg, _)| *reg == inst.srcs[0].as_reg());
            let &(_, getpc) =
                source.expect("an address of constant data starts from an s_getpc_b64");
            self.data_addresses.push(DataAddress {
                getpc,
                literal: at + 1,
            });
            return put(&inst.with_imm(0), config, &mut self.words);
        }
        put(inst, config, &mut self.words);
    }

    pub fn finish(&mut self, code: &Code, config: Config, output: &mut Output) {
        let info = config.info();
        std::mem::swap(&mut output.words, &mut self.words);
        (output.instructions, output.hints, output.code_words) =
            (self.instructions, self.hints, output.words.len());
        // The prefetcher reads past the last instruction.
        output.data_start = output
            .code_words
            .next_multiple_of(info.padding_alignment as usize / 4)
            + info.padding_bytes as usize / 4;
        output.words.resize(output.data_start, info.padding_word);
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u32::from(byte))
        };
        output.words.extend(code.constant_data.chunks(4).map(word));

        for jump in &self.jumps {
            output.words[jump.at as usize] |= jump.distance() as u32 & 0xffff;
        }
        for address in &self.data_addresses {
            let literal = &mut output.words[address.literal as usize];
            *literal = literal.wrapping_add(4 * (output.data_start as u32 - address.getpc - 1));
        }
    }
}

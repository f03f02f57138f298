//! The disassembler: a listing that assembles to the same words again.

use super::assemble::is_faulty_branch;
use crate::codec::{read_item, write_item};
use crate::fields::Waitcnt;
use crate::{Config, Flags, Format, Item, Op, Operand};
use std::fmt::Write;

/// Lists code with a label at each branch target. Words that are no instruction, or that the syntax
/// cannot reproduce bit for bit, become `.long`, with the instruction in a comment if there is one.
pub fn disassemble(words: &[u32], config: Config) -> String {
    Listing::new(config).print(words)
}

/// A disassembler with its options.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The target and the wave size that the code is for.
    pub config: Config,
    /// What `encodings` shows for the first word.
    pub first_address: usize,
    /// Follows each line with a comment that has its byte address and its words.
    pub encodings: bool,
    /// Shows an instruction as text even if the text loses bits that the hardware ignores, which
    /// ACO often sets.
    pub drop_ignored_bits: bool,
    /// Labels are this and a number. Listings that share a file need different ones.
    pub label_prefix: &'a str,
}

impl Listing<'_> {
    /// The options of [`disassemble`].
    pub fn new(config: Config) -> Self {
        Self {
            config,
            first_address: 0,
            encodings: false,
            drop_ignored_bits: false,
            label_prefix: "BB",
        }
    }

    /// The words as assembly text, with a label at each branch target.
    pub fn print(&self, words: &[u32]) -> String {
        let (config, labels) = (self.config, self.branch_targets(words));
        let label = |at: usize| {
            labels
                .binary_search(&at)
                .ok()
                .map(|index| format!("{}{}", self.label_prefix, index + 1))
        };
        let mut text = String::new();
        for (at, own, item) in self.items(words) {
            if let Some(label) = label(at) {
                text += &format!("{label}:\n");
            }
            let start = text.len();
            let target = item.and_then(|item| branch_target(&item, at));
            // With a label, an assembler would pad it.
            let target = target
                .filter(|_| !is_faulty_branch(own[0], self.config))
                .and_then(label);
            let hex = |prefix: &str| {
                own.iter()
                    .map(|word| format!("{prefix}{word:08x}"))
                    .collect::<Vec<_>>()
            };
            // Writing to a string cannot fail.
            let _ = match (item, item.and_then(|item| self.spelling(item, own))) {
                (_, Some((item, true))) => write!(
                    text,
                    "\t{}",
                    item.display_with_label(config, target.as_deref())
                ),
                (_, Some((item, false))) => {
                    write!(
                        text,
                        "\t{} ; with ignored bits: {}",
                        item.display(config),
                        hex("").join(" ")
                    )
                }
                (Some(item), None) => write!(
                    text,
                    "\t.long {} ; {}",
                    hex("0x").join(", "),
                    item.display(config)
                ),
                (None, None) => write!(text, "\t.long {}", hex("0x").join(", ")),
            };
            if self.encodings {
                let padding = 64usize.saturating_sub(text.len() - start);
                text += &format!(
                    "{:padding$} // {:06x}: {}",
                    "",
                    self.first_address + 4 * at,
                    hex("").join(" ")
                );
            }
            text.push('\n');
        }
        text + &label(words.len()).map_or_else(String::new, |label| format!("{label}:\n"))
    }

    /// The instruction to print for these words if there is one, and whether its text gives the
    /// very same words.
    fn spelling(&self, item: Item, words: &[u32]) -> Option<(Item, bool)> {
        let item = if self.drop_ignored_bits {
            without_ignored_bits(item, self.config)
        } else {
            item
        };
        let again = write_item(&item, self.config)
            .ok()
            .filter(|_| item.has_llvm_syntax(self.config))?;
        let exact = again.words().eq(words.iter().copied());
        (exact || (self.drop_ignored_bits && again.len() == words.len())).then_some((item, exact))
    }

    /// Each instruction or stray word, with its place and its words.
    fn items<'w>(
        &self,
        words: &'w [u32],
    ) -> impl Iterator<Item = (usize, &'w [u32], Option<Item>)> {
        let (config, mut next) = (self.config, 0);
        std::iter::from_fn(move || {
            let (at, rest) = (next, words.get(next..).filter(|rest| !rest.is_empty())?);
            let (item, count) =
                read_item(rest, config).map_or((None, 1), |(item, count)| (Some(item), count));
            next += count;
            Some((at, &rest[..count], item))
        })
    }

    /// In rising order, without those that are not the start of a line.
    fn branch_targets(&self, words: &[u32]) -> Vec<usize> {
        let (mut targets, mut starts) = (Vec::new(), vec![false; words.len()]);
        for (at, _, item) in self.items(words) {
            starts[at] = true;
            targets.extend(item.and_then(|item| branch_target(&item, at)));
        }
        targets.retain(|&target| target == words.len() || starts.get(target) == Some(&true));
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}

/// Clears the ignored bits that the decoder keeps: a wait's reserved ones, and the top of a 16-bit
/// literal.
fn without_ignored_bits(mut item: Item, config: Config) -> Item {
    let Item::Single(inst) = &mut item else {
        return item;
    };
    if inst.op == Op::s_waitcnt {
        inst.mods.imm = Waitcnt::decode(inst.mods.imm, config.target).encode(config.target);
    } else if inst.op.info().format == Format::Vop {
        for (index, (src, wanted)) in inst.srcs.iter_mut().zip(inst.op.info().srcs).enumerate() {
            if let Operand::Const(bits) = src
                && wanted.is_half()
                && inst.mods.op_sel >> index & 1 == 0
            {
                *bits &= 0xffff;
            }
        }
    }
    item
}

fn branch_target(item: &Item, at: usize) -> Option<usize> {
    let inst = &item.insts()[0];
    (at + 1)
        .checked_add_signed(inst.mods.imm as isize)
        .filter(|_| inst.op.is(Flags::BRANCH))
}

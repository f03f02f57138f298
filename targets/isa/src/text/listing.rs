//! The disassembler: a listing that assembles to the same words again.

use crate::codec::{read_item, write_item};
use crate::{Config, Flags, Item, Target};
use std::fmt::Write;

/// Lists code with a label at each branch target. Words that are no instruction, or that the syntax cannot
/// reproduce bit for bit, become `.long`, with the instruction in a comment if there is one.
pub fn disassemble(words: &[u32], config: Config) -> String {
    Listing::new(config).print(words)
}

/// A disassembler with its options.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    config: Config,
    /// Follows each line with a comment that has its byte address and its words.
    pub encodings: bool,
    /// Labels are this and a number. Listings that share a file need different ones.
    pub label_prefix: &'a str,
}

impl Listing<'_> {
    pub fn new(config: Config) -> Self {
        Self { config, encodings: false, label_prefix: "BB" }
    }

    pub fn print(&self, words: &[u32]) -> String {
        let labels = self.branch_targets(words);
        let label =
            |at: usize| labels.binary_search(&at).ok().map(|index| format!("{}{}", self.label_prefix, index + 1));
        let mut text = String::new();
        for (at, own, item) in self.items(words) {
            if let Some(label) = label(at) {
                text += &format!("{label}:\n");
            }
            let start = text.len();
            let target = item.and_then(|item| branch_target(&item, at)).filter(|_| !self.is_padded_by_llvm(own));
            let target = target.and_then(label);
            let exact = |item: &Item| {
                item.has_llvm_syntax(self.config)
                    && write_item(item, self.config).is_ok_and(|out| out.words().eq(own.iter().copied()))
            };
            let hex = |prefix: &str| own.iter().map(|word| format!("{prefix}{word:08x}")).collect::<Vec<_>>();
            // Writing to a string cannot fail.
            let _ = match item {
                Some(item) if exact(&item) => {
                    write!(text, "\t{}", item.display_with_label(self.config, target.as_deref()))
                }
                Some(item) => write!(text, "\t.long {} ; {}", hex("0x").join(", "), item.display(self.config)),
                None => write!(text, "\t.long {}", hex("0x").join(", ")),
            };
            if self.encodings {
                let padding = 64usize.saturating_sub(text.len() - start);
                text += &format!("{:padding$} // {:06x}: {}", "", 4 * at, hex("").join(" "));
            }
            text.push('\n');
        }
        text + &label(words.len()).map_or_else(String::new, |label| format!("{label}:\n"))
    }

    /// Each instruction or stray word, with its place and its words.
    fn items<'w>(&self, words: &'w [u32]) -> impl Iterator<Item = (usize, &'w [u32], Option<Item>)> {
        let (config, mut next) = (self.config, 0);
        std::iter::from_fn(move || {
            let (at, rest) = (next, words.get(next..).filter(|rest| !rest.is_empty())?);
            let (item, count) = read_item(rest, config).map_or((None, 1), |(item, count)| (Some(item), count));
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

    /// LLVM puts an `s_nop` after a gfx1010 branch to a label at the one distance that the chip gets wrong.
    fn is_padded_by_llvm(&self, words: &[u32]) -> bool {
        self.config.target == Target::Gfx1010 && words[0] & 0xffff == 0x3f
    }
}

fn branch_target(item: &Item, at: usize) -> Option<usize> {
    let inst = &item.insts()[0];
    (at + 1).checked_add_signed(inst.mods.imm as isize).filter(|_| inst.op.is(Flags::BRANCH))
}

//! One dispatch as text, so that a driver in any language can try its launch on the simulated GPU.
//!
//! ```text
//! target gfx1100
//! code bf810000
//! memory 7abc00001000 00000001 00000002
//! write b848 602c0000
//! expect 7abc00001000 00000001
//! ```
//!
//! Nothing here knows a convention: the text has every address and every register.

use crate::{DispatchRegisters, Gpu};
use shc_isa::Target;
use shc_sim::{Fault, Memory, Options};
use shc_support::Diagnostic;

/// The simulator looks through them one by one.
const MAX_BLOCKS: usize = 1024;
const KEYWORDS: [&str; 5] = ["target", "code", "memory", "write", "expect"];

/// Words at an address, and the place of their line in the text.
#[derive(Debug)]
struct Block {
    at: usize,
    address: u64,
    words: Vec<u32>,
}

/// The code, the memory and the register writes of a dispatch, and what must be in memory after it.
#[derive(Debug, Default)]
pub struct Submission {
    /// The chip, if the text names one.
    pub target: Option<Target>,
    code: Vec<u8>,
    memory: Vec<Block>,
    writes: Vec<(u32, u32)>,
    expected: Vec<Block>,
}

fn number<T: TryFrom<u64>>(word: &str) -> Result<T, String> {
    let digits = word.strip_prefix("0x").unwrap_or(word);
    let value = u64::from_str_radix(digits, 16)
        .ok()
        .and_then(|value| value.try_into().ok());
    value.ok_or_else(|| {
        format!(
            "`{word}` is not a hexadecimal number of {} bits",
            8 * size_of::<T>()
        )
    })
}

fn numbers(words: &[&str]) -> Result<Vec<u32>, String> {
    words.iter().map(|word| number(word)).collect()
}

impl Submission {
    /// Lines above the first that starts with a keyword are skipped, as is a comment after `#`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut submission = Self::default();
        let mut has_begun = false;
        let mut at = 0;
        for line in text.to_ascii_lowercase().split_inclusive('\n') {
            let statement = line.split('#').next().unwrap_or_default();
            let words: Vec<_> = statement.split_whitespace().collect();
            if let [keyword, rest @ ..] = &words[..] {
                has_begun |= KEYWORDS.contains(keyword);
                if has_begun {
                    submission
                        .add(at, keyword, rest)
                        .map_err(|cause| Diagnostic::at(at, cause))?;
                }
            }
            at += line.len();
        }
        if submission.code.is_empty() {
            return Err(Diagnostic::new("the submission has no `code` line"));
        }
        Ok(submission)
    }

    fn add(&mut self, at: usize, keyword: &str, rest: &[&str]) -> Result<(), String> {
        let block = |address: &str, words| -> Result<Block, String> {
            let address = number(address)?;
            let words = numbers(words)?;
            Ok(Block { at, address, words })
        };
        match (keyword, rest) {
            ("target", [name]) => {
                self.target = Some(name.parse().map_err(|fault: Diagnostic| fault.message)?)
            }
            ("code", words) => self
                .code
                .extend(numbers(words)?.into_iter().flat_map(u32::to_le_bytes)),
            ("memory", [address, words @ ..]) => self.memory.push(block(address, words)?),
            ("write", [address, value]) => self.writes.push((number(address)?, number(value)?)),
            ("expect", [address, words @ ..]) => self.expected.push(block(address, words)?),
            _ => {
                return Err("expected `target CHIP`, `code WORDS`, `memory ADDRESS WORDS`, `write REGISTER VALUE` or `expect ADDRESS WORDS`".into());
            }
        }
        if self.memory.len().max(self.expected.len()) > MAX_BLOCKS {
            return Err(format!(
                "a submission has at most {MAX_BLOCKS} lines of `{keyword}`"
            ));
        }
        Ok(())
    }

    /// Runs the dispatch, and gives the number of words that are as expected. The first that is not
    /// is an error.
    pub fn run(&self, target: Target, options: &Options) -> Result<usize, Diagnostic> {
        let failure = |fault: Fault| Diagnostic::new(fault.to_string());
        let no_allocations = Memory::new();
        let mut gpu = Gpu::new(target, &no_allocations, &self.code);
        for block in &self.memory {
            let added = gpu.add_table(block.address, &block.words);
            added.map_err(|fault| failure(fault).within(block.at))?;
        }
        let registers = DispatchRegisters::written(target, &self.writes).map_err(failure)?;
        gpu.dispatch(&registers, options).map_err(failure)?;

        for Block { at, address, words } in &self.expected {
            let found = gpu.read_table(*address, words.len());
            let found = found
                .ok_or_else(|| Diagnostic::at(*at, "no `memory` line holds all these words"))?;
            if let Some(index) = (0..words.len()).find(|&index| found[index] != words[index]) {
                let message = format!(
                    "word {index} is {:08x}, not {:08x}",
                    found[index], words[index]
                );
                return Err(Diagnostic::at(*at, message));
            }
        }
        Ok(self.expected.iter().map(|block| block.words.len()).sum())
    }
}

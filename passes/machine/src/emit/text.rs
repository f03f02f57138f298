//! The text of the dumps inside `emit`: LLVM's assembly, with the machine IR's `key: value` lines.
//!
//! ```text
//! BB0:
//!     s_getpc_b64 s[0:1]
//!     s_add_u32 s0, s0, constant_data+0
//!     s_cbranch_scc0 BB0
//!     s_endpgm
//!
//! after_pass: linearize
//! ```
//!
//! Blocks are numbered from 0 in order, and every branch names one. `after_pass:` is what tells
//! this text from machine IR. Text is rare, so nothing here is built for speed.

use super::{Code, Line, Link};
use shc_isa::{Config, Flags, Inst, Op, Operand, assemble, decode, encode_item};
use shc_machine::{BlockId, Program};
use shc_support::{Diagnostic, without_line_number, without_log_marks};
use std::fmt::{self, Formatter};
use std::ops::Range;

const AFTER_PASS: &str = "after_pass:";
const CONSTANT_DATA: &str = "constant_data+";

/// Whether a comment after each instruction has its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Words {
    /// The lines have no comments.
    Hidden,
    /// The comments have the words as `encode` leaves them.
    Shown,
}

fn line_text(code: &Code, line: &Line) -> String {
    let text = code.item(line).display(code.config).to_string();
    // What a link stands for is the last operand.
    let (start, _) = text.rsplit_once(' ').unwrap_or_default();
    match (line.link, line.inst.srcs[1]) {
        (Link::Branch(target), _) => format!("{start} {target}"),
        (Link::ConstantData, Operand::Const(offset)) => format!("{start} {CONSTANT_DATA}{offset}"),
        (Link::Relocation(symbol), _) => format!("{start} {}", symbol.name()),
        _ => text,
    }
}

/// Prints the code, and what `program` knows of its launch.
pub fn write(
    code: &Code,
    program: &Program,
    pass: &str,
    words: Words,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    for block in 0..code.block_starts.len() {
        writeln!(f, "{}:", BlockId(block as u32))?;
        for index in code.block(block) {
            let line = &code.lines[index as usize];
            let text = line_text(code, line);
            if words == Words::Hidden {
                writeln!(f, "\t{text}")?;
                continue;
            }
            let mut encoded = Vec::new();
            encode_item(&code.item(line), code.config, &mut encoded).map_err(|_| fmt::Error)?;
            let encoded: String = encoded.iter().map(|word| format!(" {word:08x}")).collect();
            writeln!(f, "\t{text:56} //{encoded}")?;
        }
    }
    for fact in program.facts().to_string().lines() {
        if fact.starts_with(AFTER_PASS) {
            writeln!(f, "{AFTER_PASS} {pass}")?;
        } else if !fact.starts_with("lane_masks:") {
            writeln!(f, "{fact}")?;
        }
    }
    Ok(())
}

/// The name on a text's `after_pass:` line, in lower case.
pub fn stated_pass(text: &str) -> Option<String> {
    let text = without_log_marks(text).to_ascii_lowercase();
    let name = statements(&text).find_map(|(_, line)| line.strip_prefix(AFTER_PASS));
    name.map(|name| name.trim().into())
}

/// Each line that says something, without its comment and its margins, and where it starts.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split(['\n', '\r']).filter_map(move |line| {
        let bare = line.split("//").next()?.split(';').next()?;
        let bare = without_line_number(bare.trim_start_matches('\u{feff}').trim());
        (!bare.is_empty()).then(|| (bare.as_ptr().addr() - text.as_ptr().addr(), bare))
    })
}

fn block_named(word: &str) -> Option<BlockId> {
    word.strip_prefix("bb")?.parse().ok().map(BlockId)
}

fn is_fact(line: &str) -> bool {
    let is_key = |key: &str| key.bytes().all(|c| c.is_ascii_lowercase() || c == b'_');
    line.split_once(':').is_some_and(|(key, _)| is_key(key))
}

/// A text that starts blank, and takes parts of another at their own offsets. So the place of a
/// fault in it is the place in the original.
struct Excerpt(String);

impl Excerpt {
    fn blank(original: &str) -> Self {
        let blank = |byte| {
            if matches!(byte, b'\n' | b'\r') {
                '\n'
            } else {
                ' '
            }
        };
        Self(original.bytes().map(blank).collect())
    }

    fn put(&mut self, at: usize, part: &str) {
        self.0.replace_range(at..at + part.len(), part);
    }
}

/// A text parted for its two readers: the assembler, and that of the machine IR.
struct Parts {
    assembly: Excerpt,
    facts: Excerpt,
    /// For each instruction, its offset and what the assembler is not to see of it.
    links: Vec<(usize, Link)>,
    block_starts: Vec<u32>,
}

impl Parts {
    fn of(text: &str) -> Result<Self, Diagnostic> {
        let mut parts = Self {
            assembly: Excerpt::blank(text),
            facts: Excerpt::blank(text),
            links: Vec::new(),
            block_starts: Vec::new(),
        };
        for (at, line) in statements(&text.to_ascii_lowercase()) {
            let next_block = BlockId(parts.block_starts.len() as u32);
            if let Some(block) = block_named(line.trim_end_matches(':')) {
                if block != next_block {
                    return Err(Diagnostic::at(at, format!("expected {next_block} here")));
                }
                // With one label, the facts are a program that does nothing.
                if block == BlockId(0) {
                    parts.facts.put(at, line);
                }
                parts.block_starts.push(parts.links.len() as u32);
            } else if line.starts_with(AFTER_PASS) {
                // The caller has read it.
            } else if is_fact(line) || parts.block_starts.is_empty() {
                parts.facts.put(at, line);
            } else {
                parts.add_instruction(text, at..at + line.len(), line);
            }
        }
        Ok(parts)
    }

    /// A label or the name of the constant data becomes a link, and leaves a plain number behind.
    fn add_instruction(&mut self, text: &str, place: Range<usize>, lowercase: &str) {
        let last_word = lowercase
            .rsplit([' ', '\t', ','])
            .next()
            .unwrap_or_default();
        let last_word_at = place.end - last_word.len();
        self.assembly.put(place.start, &text[place.clone()]);
        let mut hide = |length: usize, number| {
            self.assembly
                .put(last_word_at, &format!("{number:length$}"));
        };
        let link = if let Some(target) = block_named(last_word) {
            hide(last_word.len(), "0");
            Link::Branch(target)
        } else if last_word.starts_with(CONSTANT_DATA) {
            hide(CONSTANT_DATA.len(), "");
            Link::ConstantData
        } else if let Some(symbol) = shc_abi::Symbol::named(last_word) {
            hide(last_word.len(), "0");
            Link::Relocation(symbol)
        } else {
            Link::None
        };
        self.links.push((place.start, link));
    }
}

/// Reads the instructions into `code` and the facts into `program`, which gets no instructions of
/// note. Returns the offset of each line in the text.
pub fn read(
    text: &str,
    config: Config,
    code: &mut Code,
    program: &mut Program,
) -> Result<Vec<usize>, Diagnostic> {
    let parts = Parts::of(&without_log_marks(text))?;
    shc_machine::parse(&parts.facts.0, Some(config), program)?;
    let assembly = assemble(&parts.assembly.0, config)?;

    code.reset(config);
    code.block_starts = parts.block_starts;
    let mut assembled = assembly.lines.iter().peekable();
    for &(at, link) in &parts.links {
        let fault = |cause: &str| Diagnostic::at(at, cause);
        let found = assembled.next_if(|line| line.source == at);
        let found =
            found.ok_or_else(|| fault("expected an instruction, with no label before it"))?;
        let decoded = decode(&assembly.words[found.word..], config);
        let (item, _) = decoded.map_err(|_| fault("the instruction does not decode"))?;
        let line = code.line_for(item);
        let line = with_link(line, link, code).map_err(fault)?;
        code.push(line);
    }
    if runs_off_the_end(code) {
        code.push(Inst::immediate(Op::s_endpgm, 0));
    }
    Ok(parts.links.into_iter().map(|(at, _)| at).collect())
}

/// Refuses a link that the later passes could not follow.
fn with_link(line: Line, link: Link, code: &Code) -> Result<Line, &'static str> {
    let inst = line.inst;
    let is_branch = inst.op.is(Flags::BRANCH);
    match link {
        _ if inst.op.is(Flags::INDIRECT_JUMP) => Err("an indirect jump is not supported here"),
        Link::Branch(_) if !is_branch => Err("only a branch can name a block"),
        Link::Branch(target) if target.0 as usize >= code.block_starts.len() => {
            Err("there is no such block")
        }
        Link::Branch(target) => Ok(Line::branch(inst.op, target)),
        _ if is_branch => Err("a branch must name a block, such as BB1"),
        Link::ConstantData => {
            let is_its_base = |Line { inst: earlier, .. }: &Line| {
                earlier.op == Op::s_getpc_b64 && earlier.defs[0].as_reg() == inst.srcs[0].as_reg()
            };
            let is_address = inst.op == Op::s_add_u32
                && matches!(inst.srcs[1], Operand::Const(_))
                && code.lines.iter().rev().any(is_its_base);
            let cause = "only `s_add_u32` on the result of an `s_getpc_b64` can name the data";
            is_address.then(|| Line::constant_data(inst)).ok_or(cause)
        }
        Link::Relocation(symbol) if inst.op == Op::s_mov_b32 => {
            Ok(Line::relocation(inst.defs[0], symbol))
        }
        Link::Relocation(_) => Err("only `s_mov_b32` can name a symbol"),
        Link::None | Link::Dual(_) => Ok(line),
    }
}

/// As in machine IR, the last block ends the program without saying so.
fn runs_off_the_end(code: &Code) -> bool {
    let leads_to_the_end = |line: &Line| {
        matches!(line.link, Link::Branch(target)
            if code.block_starts[target.0 as usize] as usize == code.lines.len())
    };
    let last = code.lines.last().map(|line| line.inst.op);
    !matches!(last, Some(Op::s_endpgm | Op::s_branch)) || code.lines.iter().any(leads_to_the_end)
}

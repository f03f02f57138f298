//! The assembler: lines, labels and directives.
//!
//! The size of a line never depends on a symbol below it, since such a constant always takes a
//! literal. So a second pass knows every label, and only symbols defined from later symbols need
//! more.

use super::assignment::Assignment;
use super::cursor::{self, Cursor, Parsed, quoted};
use super::expression::{Scope, Value};
use super::{expand, parse};
use crate::hazards::FAULTY_BRANCH_DISTANCE;
use crate::{Config, Flags, decode};
use shc_support::Diagnostic;
use std::collections::BTreeSet;
use std::ops::Range;

const MAX_CODE_BYTES: usize = 64 << 20;
const MAX_PASSES: usize = 8;
const MAX_PADDING_ROUNDS: usize = 16;
const NOP: i64 = 0xbf80_0000;

/// Directives whose contents describe a kernel, with those that end them.
pub(super) const BLOCKS: [(&str, &str); 5] = [
    (".amdhsa_kernel", ".end_amdhsa_kernel"),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
];

/// Directives that add nothing to the code.
#[rustfmt::skip]
const IGNORED: [&str; 22] = [
    ".globl", ".global", ".weak", ".local", ".hidden", ".protected", ".type", ".size", ".ident", ".file", ".loc",
    ".addrsig", ".addrsig_sym", ".comm", ".no_dead_strip", ".print", ".amdgpu_hsa_kernel",
    ".amdgpu_lds", ".amd_amdgpu_isa", ".amd_amdgpu_pal_metadata", ".hsa_code_object_version", ".hsa_code_object_isa",
];

/// The code of a listing, and where in the text it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembly {
    /// The machine code.
    pub words: Vec<u32>,
    /// One for each instruction, in order. Words from `.long` and the like have none.
    pub lines: Vec<SourceLine>,
    /// The labels in the code, with their byte addresses.
    pub labels: Vec<(String, usize)>,
    /// The kernel descriptors and the metadata, in the order of the text.
    pub blocks: Vec<DirectiveBlock>,
    /// What `.amdgcn_target` says, without its quotes.
    pub target_id: String,
    /// What `.amdhsa_code_object_version` says.
    pub code_object_version: Option<u32>,
    /// The offsets in the text of the lines with a relocation, such as `table@rel32@lo`. The code
    /// has 0 there.
    pub relocations: Vec<usize>,
    /// The word from which [`assemble_linked`] has appended the read-only data, if it has.
    pub data_start: Option<usize>,
}

/// Where an instruction is, in the code and in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The index of the instruction's first word.
    pub word: usize,
    /// The byte offset of its mnemonic in the text.
    pub source: usize,
}

/// A kernel descriptor or metadata. It takes no room in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DirectiveBlock {
    /// Such as `.amdhsa_kernel`.
    pub directive: &'static str,
    /// The bytes of the text between the directive and the one that ends it.
    pub source: Range<usize>,
    /// The byte address that the code had reached.
    pub address: usize,
    /// What follows the directive on its line.
    pub name: String,
    /// The lines of a descriptor.
    pub assignments: Vec<Assignment>,
}

/// Assembles the text sections of a listing in LLVM's syntax, and adds nothing to what is written.
/// One with macros or conditions must go through [`expand`](crate::expand) first.
pub fn assemble(text: &str, config: Config) -> Result<Assembly, Diagnostic> {
    settle(
        &cursor::without_comments(text)?,
        config,
        &BTreeSet::new(),
        false,
    )
    .map(|(assembly, _)| assembly)
}

/// As [`assemble`], but with an `s_nop` after each branch to a label that gfx1010 would get wrong.
/// `llvm-mc` does the same, and LLVM's listings rely on it.
pub fn assemble_padding_branches(text: &str, config: Config) -> Result<Assembly, Diagnostic> {
    pad_branches(text, config, false)
}

/// As [`assemble_padding_branches`], and does what a linker would: it resolves `symbol@rel32@lo`
/// and `@hi`, and if there are any, puts the read-only data after the code.
pub fn assemble_linked(text: &str, config: Config) -> Result<Assembly, Diagnostic> {
    pad_branches(text, config, true)
}

fn pad_branches(text: &str, config: Config, links: bool) -> Result<Assembly, Diagnostic> {
    let (clean, mut padded) = (cursor::without_comments(text)?, BTreeSet::new());
    // Each `s_nop` lengthens the branches around it, which may bring them to that distance in turn.
    for _ in 0..MAX_PADDING_ROUNDS {
        let (assembly, faulty) = settle(&clean, config, &padded, links)?;
        if faulty.iter().all(|branch| padded.contains(branch)) {
            return Ok(assembly);
        }
        padded.extend(faulty);
    }
    Err(Diagnostic::new(format!(
        "some branch is still 0x3f dwords long after {MAX_PADDING_ROUNDS} rounds of padding"
    )))
}

/// Whether the word is a branch by the one distance that the chip gets wrong.
pub(super) fn is_faulty_branch(word: u32, config: Config) -> bool {
    config.info().branch_offset_bug
        && i32::from(word as i16) == FAULTY_BRANCH_DISTANCE
        && decode(&[word], config).is_ok_and(|(item, _)| item.insts()[0].op.is(Flags::BRANCH))
}

/// Makes passes until every symbol is known. Branches, both padded and faulty, go by their offset
/// in the text.
fn settle(
    clean: &str,
    config: Config,
    padded: &BTreeSet<usize>,
    links: bool,
) -> Parsed<(Assembly, Vec<usize>)> {
    let mut earlier = None;
    for _ in 0..MAX_PASSES {
        let scope = Scope {
            earlier,
            links,
            ..Scope::new(config.target)
        };
        let mut pass = Pass {
            config,
            scope,
            padded,
            faulty: Vec::new(),
            in_code: true,
            in_constants: false,
            constants: Vec::new(),
            code: Vec::new(),
            last_instruction: 0..0,
            unknown: None,
            assembly: Assembly::default(),
        };
        let mut lines = cursor::lines(clean);
        while let Some(line) = lines.next() {
            pass.line(line, &mut lines)?;
        }
        pass.append_constants()?;
        let Pass {
            scope,
            code,
            mut assembly,
            unknown,
            faulty,
            ..
        } = pass;
        let settled = scope.earlier.as_ref() == Some(&scope.symbols);
        match unknown {
            Some(at) if settled => {
                return Err(Diagnostic::at(
                    at,
                    "a symbol here is defined in terms of itself or of a relocation",
                ));
            }
            None if settled || !scope.looked_ahead.get() => {
                let (words, []) = code.as_chunks() else {
                    return Err(Diagnostic::new("the code is not a whole number of dwords"));
                };
                assembly.words = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
                return Ok((assembly, faulty));
            }
            _ => earlier = Some(scope.symbols),
        }
    }
    Err(Diagnostic::new(format!(
        "the symbols have not settled after {MAX_PASSES} passes; define them before their use"
    )))
}

/// What is gone through once the code is done, and the read-only data can follow it.
enum Deferred<'a> {
    Line(Cursor<'a>),
    /// A symbol took this value here, and may take another before the end of the code.
    Symbol(&'a str, Option<Value>),
}

struct Pass<'a> {
    config: Config,
    scope: Scope<'a>,
    padded: &'a BTreeSet<usize>,
    faulty: Vec<usize>,
    /// The current section is a text section.
    in_code: bool,
    /// It holds read-only data that is to be linked, whose lines wait in `constants` until the code
    /// is done.
    in_constants: bool,
    constants: Vec<Deferred<'a>>,
    code: Vec<u8>,
    /// Its bytes in the code.
    last_instruction: Range<usize>,
    /// The first line of code that used a stand-in for a value.
    unknown: Option<usize>,
    assembly: Assembly,
}

impl<'a> Pass<'a> {
    fn line(
        &mut self,
        mut cursor: Cursor<'a>,
        later: &mut impl Iterator<Item = Cursor<'a>>,
    ) -> Parsed {
        self.scope.here = self.code.len() as i64;
        self.scope.used_unknown.set(false);
        self.scope.used_relocation.set(false);
        if is_heading(cursor) || is_constant_data(cursor) {
            return Ok(());
        }
        let is_plain = |(_, expression)| {
            self.scope
                .whole_expression(expression)
                .is_some_and(|value| value.is_plain())
        };
        if self.in_constants
            && !leaves_section(cursor)
            && !cursor.assignment().is_some_and(is_plain)
        {
            self.constants.push(Deferred::Line(cursor));
            return Ok(());
        }
        while self.label(&mut cursor)? {}
        if let Some((name, expression)) = cursor.assignment() {
            return self.define(name, expression);
        }
        let (start, mut ahead, before) = (cursor, cursor, self.code.len());
        match ahead.word() {
            _ if cursor.is_done() => {}
            name if name.starts_with('.') => {
                self.directive(start, &name.to_ascii_lowercase(), ahead, later)?
            }
            _ if ahead.eat("(") && ahead.eat_word("then", "") && ahead.eat_word("repeated", "") => {
                self.repeat(ahead)?
            }
            _ if !self.in_code => {
                return Err(start.error("an instruction must be in a text section"));
            }
            _ if !before.is_multiple_of(4) => {
                return Err(start.error("the data above leaves this instruction unaligned"));
            }
            _ => self
                .instruction(cursor)
                .map_err(|error| self.mention_titles(start, error))?,
        }
        if self.scope.used_relocation.get() && self.code.len() > before {
            self.assembly.relocations.push(start.offset());
        }
        if self.scope.used_unknown.get() && self.code.len() > before {
            self.unknown.get_or_insert(start.offset());
        }
        Ok(())
    }

    fn append_constants(&mut self) -> Parsed {
        if !self.scope.links || self.assembly.relocations.is_empty() {
            return Ok(());
        }
        (self.in_code, self.in_constants, self.assembly.data_start) =
            (true, false, Some(self.code.len() / 4));
        for deferred in std::mem::take(&mut self.constants) {
            match deferred {
                Deferred::Line(line) => self.line(line, &mut std::iter::empty())?,
                Deferred::Symbol(name, value) => _ = self.scope.symbols.insert(name.into(), value),
            }
        }
        self.code.resize(self.code.len().next_multiple_of(4), 0);
        self.assembly.relocations.clear();
        Ok(())
    }

    /// Prose above the code is not skipped, since it could be a mistyped instruction. Every
    /// mnemonic has a `_`.
    fn mention_titles(&self, line: Cursor, mut error: Diagnostic) -> Diagnostic {
        if self.code.is_empty() && !line.peek_word().contains('_') {
            error.message += "; a title or log text must be a comment, after `;`";
        }
        error
    }

    fn instruction(&mut self, cursor: Cursor) -> Parsed {
        let (source, before) = (cursor.offset(), self.code.len());
        self.scope.used_label.set(false);
        let words = parse::instruction(cursor, &self.scope, self.config)?;
        for (index, word) in words.enumerate() {
            if index == 0 && self.scope.used_label.get() && is_faulty_branch(word, self.config) {
                self.faulty.push(source);
            }
            self.code.extend(word.to_le_bytes());
        }
        self.last_instruction = before..self.code.len();
        self.assembly.lines.push(SourceLine {
            word: before / 4,
            source,
        });
        if self.padded.contains(&source) {
            self.assembly.lines.push(SourceLine {
                word: self.code.len() / 4,
                source,
            });
            self.code.extend((NOP as u32).to_le_bytes());
        }
        Ok(())
    }

    /// Takes `name:`, or what a disassembler puts first: `0100 <name>:`, or an address and the
    /// encoding.
    fn label(&mut self, cursor: &mut Cursor<'a>) -> Parsed<bool> {
        let (start, mut ahead) = (*cursor, *cursor);
        let mut name = ahead.name();
        if (name.is_empty() || is_hex(name)) && ahead.eat("<") {
            name = ahead.take(ahead.rest().rfind('>').unwrap_or(0));
            ahead.eat(">");
        }
        if name.is_empty() || ahead.rest().starts_with("::") || !ahead.eat(":") {
            return Ok(false);
        }
        *cursor = ahead;
        while is_hex(name)
            && is_hex(cursor.peek_word())
            && [2, 8].contains(&cursor.peek_word().len())
        {
            cursor.word();
        }
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(true);
        }
        let value = self.in_code.then_some(Value {
            number: self.scope.here,
            labels: 1,
            ..Value::default()
        });
        if self.scope.symbols.insert(name.into(), value).is_some() {
            return Err(start.error(format!("{} is defined twice", quoted(name))));
        }
        self.assembly
            .labels
            .extend(value.map(|_| (name.to_owned(), self.code.len())));
        Ok(true)
    }

    fn define(&mut self, name: &'a str, cursor: Cursor) -> Parsed {
        if name.is_empty() || name == "." {
            return Err(cursor.error("expected the name of a symbol"));
        }
        let value = self.scope.whole_expression(cursor);
        self.scope.symbols.insert(name.into(), value);
        self.constants
            .extend(self.scope.links.then_some(Deferred::Symbol(name, value)));
        Ok(())
    }

    /// ACO's listings shorten a run of one instruction to `(then repeated 2 times)`.
    fn repeat(&mut self, mut cursor: Cursor) -> Parsed {
        let last = self
            .assembly
            .lines
            .last()
            .filter(|_| self.last_instruction.end == self.code.len());
        let last = *last.ok_or_else(|| cursor.error("there is no instruction to repeat"))?;
        let bytes = self.code[self.last_instruction.clone()].to_vec();
        for _ in 0..self.scope.number(&mut cursor, 0..=0xffff)? {
            self.assembly.lines.push(SourceLine {
                word: self.code.len() / 4,
                ..last
            });
            self.fill(cursor, &bytes, 1)?;
        }
        cursor.eat_word("times", "");
        cursor.expect(")").and_then(|()| cursor.expect_end())
    }

    fn directive(
        &mut self,
        start: Cursor,
        name: &str,
        mut cursor: Cursor<'a>,
        later: &mut impl Iterator<Item = Cursor<'a>>,
    ) -> Parsed {
        if let Some(&(directive, end)) = BLOCKS.iter().find(|block| block.0 == name) {
            let (mut assignments, reads) = (Vec::new(), !directive.contains("metadata"));
            let last = later.find(|&line| {
                let is_last = line.peek_word().eq_ignore_ascii_case(end);
                assignments.extend(
                    (reads && !is_last && !line.is_done())
                        .then(|| Assignment::read(line, &self.scope)),
                );
                is_last
            });
            let last = last.ok_or_else(|| start.error(format!("`{directive}` has no `{end}`")))?;
            let (source, name) = (cursor.offset()..last.offset(), cursor.name().into());
            self.assembly.blocks.push(DirectiveBlock {
                directive,
                source,
                address: self.code.len(),
                name,
                assignments,
            });
            return Ok(());
        }
        match name {
            ".end" => later.for_each(drop),
            ".amdgcn_target" => {
                self.assembly.target_id = cursor.rest().trim_matches('"').to_ascii_lowercase()
            }
            ".amdhsa_code_object_version" => {
                self.assembly.code_object_version = cursor.word().parse().ok()
            }
            "..." => {
                return Err(
                    start.error("objdump has left out zeros here; its option -z shows them")
                );
            }
            ".text" | ".hsatext" | ".data" | ".rodata" | ".bss" | ".section" => {
                let section = if name == ".section" {
                    cursor.name()
                } else {
                    name
                };
                let is = |kind| {
                    section
                        .strip_prefix(kind)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                };
                (self.in_code, self.in_constants) = (
                    is(".text") || is(".hsatext"),
                    is(".rodata") && self.scope.links,
                );
            }
            ".set" | ".equ" | ".equiv" => {
                return Err(cursor.error("expected a name, a `,` and a value"));
            }
            _ if expand::is_expanded(name) => {
                return Err(start.error(format!("`{name}` has not been expanded")));
            }
            ".incbin" | ".pushsection" | ".popsection" | ".previous" => {
                return Err(start.error(format!("`{name}` is not supported")));
            }
            _ if !self.in_code || IGNORED.contains(&name) || name.starts_with(".cfi_") => {}
            _ => self
                .data(start, name, &mut cursor)
                .and_then(|()| cursor.expect_end())?,
        }
        Ok(())
    }

    fn data(&mut self, start: Cursor, name: &str, cursor: &mut Cursor) -> Parsed {
        const MOST: i64 = MAX_CODE_BYTES as i64;
        let scope = &self.scope;
        let optional = |cursor: &mut Cursor, range| {
            cursor
                .eat(",")
                .then(|| scope.number(cursor, range))
                .transpose()
        };
        let (count, size, value) = match name {
            ".byte" => return self.values(cursor, 1),
            ".short" | ".2byte" => return self.values(cursor, 2),
            ".long" | ".int" | ".4byte" => return self.values(cursor, 4),
            ".quad" | ".8byte" => return self.values(cursor, 8),
            ".zero" | ".space" | ".skip" => (
                scope.number(cursor, 0..=MOST)?,
                1,
                optional(cursor, -128..=255)?,
            ),
            ".fill" => (
                scope.number(cursor, 0..=MOST)?,
                optional(cursor, 1..=8)?.unwrap_or(1),
                optional(cursor, 0..=u32::MAX.into())?,
            ),
            ".p2align" | ".p2alignl" | ".align" | ".balign" => {
                let alignment = if name.starts_with(".p2") {
                    1 << scope.number(cursor, 0..=16)?
                } else {
                    scope.number(cursor, 1..=1 << 16)?
                };
                let gap = (-scope.here).rem_euclid(alignment);
                match optional(
                    cursor,
                    0..=if name == ".p2alignl" {
                        u32::MAX.into()
                    } else {
                        255
                    },
                )? {
                    Some(byte) if name != ".p2alignl" => (gap, 1, Some(byte)),
                    word => {
                        self.fill(start, &[0], gap as usize % 4)?;
                        (gap / 4, 4, word.or(Some(NOP)))
                    }
                }
            }
            _ => return Err(start.error(format!("unknown directive {}", quoted(name)))),
        };
        self.fill(
            start,
            &value.unwrap_or(0).to_le_bytes()[..size as usize],
            count as usize,
        )
    }

    fn values(&mut self, cursor: &mut Cursor, size: usize) -> Parsed {
        loop {
            self.scope.here = self.code.len() as i64;
            let (start, value) = (*cursor, self.scope.expression(cursor)?);
            if value.labels != 0
                || (size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value.number))
            {
                return Err(start.error(format!("expected a number of {} bits", 8 * size)));
            }
            self.fill(start, &value.number.to_le_bytes()[..size], 1)?;
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    fn fill(&mut self, start: Cursor, bytes: &[u8], count: usize) -> Parsed {
        if self.code.len() + bytes.len() * count > MAX_CODE_BYTES {
            return Err(start.error(format!(
                "the code is over the limit of {} MiB",
                MAX_CODE_BYTES >> 20
            )));
        }
        self.code.extend(bytes.repeat(count));
        Ok(())
    }
}

/// Whether the line is no part of the data around it.
fn leaves_section(line: Cursor) -> bool {
    let sections = [
        ".text", ".hsatext", ".data", ".rodata", ".bss", ".section", ".end",
    ];
    sections
        .into_iter()
        .chain(BLOCKS.map(|block| block.0))
        .any(|name| name.eq_ignore_ascii_case(line.peek_word()))
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// ACO ends a listing with rows like `[000032] 08082b2b 08080808`, which are no part of its
/// instructions.
fn is_constant_data(mut cursor: Cursor) -> bool {
    cursor.eat("[")
        && is_hex(cursor.word())
        && cursor.eat("]")
        && cursor.rest().split_whitespace().all(is_hex)
}

/// The lines that objdump puts above its listing, the launch header's, a shell prompt, and a
/// Markdown fence.
fn is_heading(mut cursor: Cursor) -> bool {
    let line = cursor.rest();
    line.starts_with("Disassembly of section")
        || line.starts_with("```")
        || line.starts_with("$ ")
        || line == "$"
        || line.contains("file format elf")
        || (cursor.eat_word("target", ":")
            && cursor.peek_word().to_ascii_lowercase().starts_with("gfx"))
        || (cursor.eat_word("wave_size", ":") && ["32", "64"].contains(&cursor.rest()))
}

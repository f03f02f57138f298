//! What a SPIR-V module says of itself beyond what the compiler keeps: ids, the variables that
//! loads read, and text.
//!
//! Requires: the reader has accepted the module. It has not looked into functions that nothing
//! calls.

use shc_support::HashMap;
use spirv::Op;
use std::collections::HashSet;

const HEADER_WORDS: usize = 5;

#[derive(Default)]
pub struct Module {
    /// The instructions of its functions, in order.
    pub insts: Vec<Instruction>,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
}

pub struct Instruction {
    /// In bytes.
    pub offset: u32,
    pub id: Option<u32>,
    /// The variable that it loads from.
    pub variable: Option<String>,
    pub text: String,
}

impl Module {
    pub fn scan(bytes: &[u8]) -> Self {
        let is_little = bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
        let decode = if is_little {
            u32::from_le_bytes
        } else {
            u32::from_be_bytes
        };
        let words: Vec<u32> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| decode(word))
            .collect();
        let mut module = Self::default();
        let mut names = HashMap::<u32, String>::default();
        let mut types = HashSet::new();
        let mut at = HEADER_WORDS;
        while let Some([first, operands @ ..]) = words
            .get(at)
            .and_then(|it| words.get(at..at + (it >> 16) as usize))
        {
            let offset = 4 * at as u32;
            at += 1 + operands.len();
            let Some(op) = Op::from_u32(first & 0xffff) else {
                continue;
            };
            match (op, operands) {
                (Op::Name | Op::String, [id, name @ ..]) => _ = names.insert(*id, string(name)),
                (Op::Source, [_, _, file, text @ ..]) => module
                    .files
                    .push((names.get(file).cloned().unwrap_or_default(), string(text))),
                (Op::SourceContinued, text) => module
                    .files
                    .last_mut()
                    .into_iter()
                    .for_each(|file| file.1 += &string(text)),
                (_, [id, ..]) if op.is_type() => _ = types.insert(*id),
                (Op::AccessChain | Op::InBoundsAccessChain, [_, id, base, ..])
                    if !names.contains_key(id) =>
                {
                    names.extend(names.get(base).cloned().map(|name| (*id, name)))
                }
                _ => {}
            }
            if op != Op::Function && module.insts.is_empty() {
                continue;
            }
            let (id, rest) = match operands {
                [id] if op == Op::Label => (Some(*id), &[][..]),
                [ty, id, rest @ ..] if types.contains(ty) => (Some(*id), rest),
                rest => (None, rest),
            };
            let variable = rest
                .first()
                .filter(|_| op == Op::Load)
                .and_then(|pointer| names.get(pointer))
                .cloned();
            module.insts.push(Instruction {
                offset,
                id,
                variable,
                text: text(op, id, rest),
            });
        }
        module
    }
}

fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Without the result's type. Ids and literals look alike, since only the whole grammar could tell
/// them apart.
fn text(op: Op, id: Option<u32>, operands: &[u32]) -> String {
    let result = id.map(|id| format!("%{id} = ")).unwrap_or_default();
    operands
        .iter()
        .fold(format!("{result}Op{op:?}"), |text, operand| {
            text + &format!(" {operand}")
        })
}

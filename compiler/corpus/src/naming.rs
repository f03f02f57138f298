//! A name for a pipeline to which its application gave none.

use crate::recipe::{Recipe, Stage};
use spirv::{Decoration, Op};
use std::collections::HashMap;

const HEADER_WORDS: usize = 5;
/// How many of a shader's resources stand in its name.
const RESOURCES: usize = 3;

/// A literal string of SPIR-V.
fn text(words: &[[u8; 4]]) -> String {
    let mut parts = words.as_flattened().split(|&byte| byte == 0);
    String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned()
}

/// What the debug instructions of a module tell of it.
#[derive(Default)]
struct Clues {
    source_file: Option<String>,
    /// The names of its variables that have a binding.
    resources: Vec<String>,
}

impl Clues {
    /// Stops at the first function, or at anything malformed.
    fn read(module: &[u8]) -> Self {
        let mut clues = Self::default();
        let mut names = HashMap::new();
        let mut rest = (module.as_chunks::<4>().0.get(HEADER_WORDS..)).unwrap_or_default();
        while let Some(&first) = rest.first() {
            let first = u32::from_le_bytes(first);
            let Some(([_, operands @ ..], after)) = rest.split_at_checked(first as usize >> 16)
            else {
                break;
            };
            rest = after;
            match (Op::from_u32(first & 0xffff), operands) {
                (Some(Op::Function), _) => break,
                (Some(Op::String | Op::Name), [id, name @ ..]) => _ = names.insert(id, name),
                (Some(Op::Source), [_, _, file, ..]) if clues.source_file.is_none() => {
                    clues.source_file = names.get(file).map(|name| text(name));
                }
                (Some(Op::Decorate), [id, decoration, ..])
                    if u32::from_le_bytes(*decoration) == Decoration::Binding as u32 =>
                {
                    let name = names.remove(id).map(text);
                    clues.resources.extend(name.filter(|name| !name.is_empty()));
                }
                _ => {}
            }
        }
        clues
    }
}

fn name_of(stage: &Stage<Vec<u8>>) -> Option<String> {
    let clues = Clues::read(&stage.module);
    let path = clues.source_file.unwrap_or_default();
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let entry = Some(stage.entry.clone()).filter(|entry| entry != "main");
    let shown = &clues.resources[..RESOURCES.min(clues.resources.len())];
    let parts = match file {
        "" => [
            entry,
            (!shown.is_empty()).then(|| format!("with {}", shown.join(", "))),
        ],
        file => [Some(file.into()), entry],
    };
    parts
        .into_iter()
        .flatten()
        .reduce(|name, more| format!("{name} {more}"))
}

impl Recipe<Vec<u8>> {
    /// The source file and entry point of its last stage that tells of any. A few resources stand
    /// in for a file that is not known.
    pub fn inferred_name(&self) -> Option<String> {
        let mut stages = Vec::from_iter(&self.stages);
        stages.sort_by_key(|stage| stage.kind);
        stages.into_iter().rev().find_map(name_of)
    }
}

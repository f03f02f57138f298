//! Keeps `OpName` and `OpLine` as the positions of the output's instructions.

use crate::binary::{self, Inst, Result};
use crate::ids::{Definition, Facts};
use crate::translator::Translator;
use shc_nir::{SourceLine, SourceMap};
use shc_support::HashMap;
use spirv::Op;

/// A name is copied for each value that has it, so it is cut to this many words.
const MAX_NAME_WORDS: usize = 32;

#[derive(Default)]
pub struct Sources {
    pub map: SourceMap,
    pub is_dropped: bool,
    /// The place of each id's `OpName`.
    names: HashMap<u32, u32>,
}

impl Sources {
    pub fn clear(&mut self) {
        self.names.clear();
        self.map.files.clear();
        self.map.lines.clear();
        self.map.names.clear();
    }
}

impl Translator {
    pub fn note_name(&mut self, inst: Inst) -> Result {
        let ([id], name) = inst.split()?;
        if !self.sources.is_dropped && binary::string_bytes(name).next().is_some() {
            self.ids.entry(id)?.facts |= Facts::NAMED;
            self.sources.names.insert(id, inst.at);
        }
        Ok(())
    }

    /// Gives the name of `id` to what comes from the input's byte `source`, unless that has one.
    pub fn name_instruction(&mut self, words: &[u32], source: u32, id: u32) -> Result {
        let name = Inst::at(words, self.sources.names[&id])?.split::<1>()?.1;
        let name = &name[..name.len().min(MAX_NAME_WORDS)];
        self.sources
            .map
            .names
            .entry(source)
            .or_insert_with(|| binary::string(name));
        Ok(())
    }

    pub fn map_lines(&mut self, words: &[u32]) -> Result {
        if self.sources.is_dropped {
            return Ok(());
        }
        self.survey.lines.sort_unstable();
        self.survey.lines.dedup();
        for index in 0..self.survey.lines.len() {
            self.at = self.survey.lines[index];
            let inst = Inst::at(words, self.at)?;
            let mut position = SourceLine {
                offset: 4 * self.at,
                file: 0,
                line: 0,
                column: 0,
            };
            if inst.op == Op::Line {
                let [file, line, column] = inst.first()?;
                if let Some(file) = self.source_file(words, file)? {
                    position = SourceLine {
                        file,
                        line,
                        column,
                        ..position
                    };
                }
            }
            self.sources.map.lines.push(position);
        }
        Ok(())
    }

    fn source_file(&mut self, words: &[u32], id: u32) -> Result<Option<u32>> {
        Ok(match self.ids.get(id).definition {
            Definition::File(file) => Some(file),
            Definition::String(at) => {
                let file = self.sources.map.files.len() as u32;
                self.sources
                    .map
                    .files
                    .push(binary::string(Inst::at(words, at)?.split::<1>()?.1));
                self.ids.entry(id)?.definition = Definition::File(file);
                Some(file)
            }
            _ => None,
        })
    }
}

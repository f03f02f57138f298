//! The input as its author knows it: lines, and what each instruction is called.
//!
//! That is NIR text itself; for SPIR-V with `OpLine`, the files that it was compiled from; else a
//! listing of the module.

use crate::module::Module;
use shc::Shader;
use shc::research::nir::{Attrs, Function, Op, SourceMap, Value};
use shc_support::HashMap;

#[derive(Default)]
pub struct Source {
    /// Each with what stands in its margin.
    pub lines: Vec<(String, String)>,
    /// Sorted by offset. Each holds until the next.
    spans: Vec<Span>,
}

/// What is known of the instruction at an offset of the input.
#[derive(Default)]
pub struct Span {
    offset: u32,
    /// Its index in [`Source::lines`].
    pub line: Option<usize>,
    /// The line's number in its file.
    pub number: Option<u32>,
    /// `line 7` or `common.glsl:7`.
    pub place: String,
    /// `%7`
    pub id: String,
    pub name: String,
    /// The line's text, where it says more than the id and the op do.
    quotes_line: bool,
}

impl Source {
    pub fn of_nir(text: &str) -> Self {
        let mut source = Self::default();
        let mut offset = 0;
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let result = line
                .split_once('=')
                .and_then(|(before, _)| before.split_whitespace().next_back());
            let id = result
                .filter(|id| id.starts_with('%') || id.starts_with("ssa_"))
                .unwrap_or_default()
                .into();
            let index = Some(source.lines.len());
            let place = format!("line {number}");
            source.spans.push(Span {
                offset,
                line: index,
                number: Some(number),
                place,
                id,
                ..Span::default()
            });
            source
                .lines
                .push((number.to_string(), line.trim_end().into()));
            offset += line.len() as u32;
        }
        source
    }

    pub fn of_module(bytes: &[u8], map: &SourceMap) -> Self {
        let Module { insts, files } = Module::scan(bytes);
        let mut source = Self::default();
        // The lines that each file has among all.
        let mut extents = HashMap::default();
        for (name, text) in files.iter().filter(|(name, _)| map.files.contains(name)) {
            source
                .lines
                .extend((files.len() > 1).then(|| (String::new(), format!("// {name}"))));
            // For SPIR-V 1.0, glslang puts its options above the text.
            let below_options = text
                .split_once("#line 1\n")
                .filter(|_| text.starts_with("// OpModuleProcessed"));
            let start = source.lines.len();
            let lines = below_options.map_or(&text[..], |(_, own)| own).lines();
            source.lines.extend(
                lines
                    .zip(1u32..)
                    .map(|(line, number)| (number.to_string(), line.into())),
            );
            extents.insert(name, start..source.lines.len());
        }
        let has_text = extents.values().any(|extent| !extent.is_empty());
        for inst in insts {
            let mut span = Span {
                offset: inst.offset,
                quotes_line: has_text,
                ..Span::default()
            };
            span.id = inst.id.map(|id| format!("%{id}")).unwrap_or_default();
            span.name = choose_name(map.names.get(&inst.offset).cloned(), inst.variable);
            let before = &map.lines[..map.lines.partition_point(|line| line.offset <= inst.offset)];
            if let Some(position) = before.last().filter(|position| position.line > 0) {
                let file = &map.files[position.file as usize];
                let number = position.line;
                span.place = if map.files.len() > 1 {
                    format!("{file}:{number}")
                } else {
                    format!("line {number}")
                };
                span.line = extents
                    .get(file)
                    .and_then(|extent| extent.clone().nth(number as usize - 1));
                span.number = Some(number);
            }
            if !has_text {
                let comment = if span.name.is_empty() {
                    String::new()
                } else {
                    format!("  ; {}", span.name)
                };
                span.line = Some(source.lines.len());
                source.lines.push((
                    span.number.map(|it| it.to_string()).unwrap_or_default(),
                    inst.text + &comment,
                ));
            }
            source.spans.push(span);
        }
        source
    }

    pub fn span(&self, function: &Function, value: Value) -> Option<&Span> {
        self.spans[..self
            .spans
            .partition_point(|span| span.offset <= function[value].source)]
            .last()
    }

    /// A phi that was made for a variable has no instruction of its own to bear a name, so it takes
    /// that of a source.
    pub fn name(&self, function: &Function, value: Value) -> Option<&str> {
        let sources = function
            .args(value)
            .iter()
            .rev()
            .filter(|_| function[value].op == Op::Phi);
        let bearers =
            std::iter::once(&value).chain(sources.filter(|&&source| !function.is_floating(source)));
        bearers
            .filter_map(|&bearer| Some(&self.span(function, bearer)?.name[..]))
            .find(|name| !name.is_empty())
    }

    /// The name, the place, the op and the line's text. Each but the op may be empty.
    pub fn describe(&self, shader: &Shader, value: Value) -> [String; 4] {
        let function = &shader.main;
        let unknown = Span::default();
        let span = self.span(function, value).unwrap_or(&unknown);
        let text = span
            .line
            .filter(|_| span.quotes_line)
            .map_or("", |line| self.lines[line].1.trim());
        // Next to its line of GLSL, a result's id would say nothing.
        let name =
            self.name(function, value)
                .unwrap_or(if text.is_empty() { &span.id } else { "" });
        let op = match (function[value].attrs, &shader.info.args) {
            (Attrs::Arg { index, .. }, Some(args)) => {
                format!("argument {}", args[index as usize].kind)
            }
            _ => function[value].op.name().into(),
        };
        [name.into(), span.place.clone(), op, text.into()]
    }
}

/// glslang passes every argument through a variable `param`, and leaves a block without a name.
fn choose_name(stored_in: Option<String>, loaded_from: Option<String>) -> String {
    stored_in
        .into_iter()
        .chain(loaded_from)
        .find(|name| name != "param")
        .unwrap_or_default()
}

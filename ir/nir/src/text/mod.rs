//! NIR as text. One parser reads the dialects of Mesa 2019, 22.3, 25.0 and 26, and the printer
//! writes 25.0's.
//!
//! This file finds the shaders and their functions among whatever else a log holds.

mod attributes;
mod body;
mod cursor;
mod graphics;
mod header;
mod image;
mod instruction;
mod log;
mod marks;
mod print;
mod restate;
mod spelling;

use crate::{Attrs, Function, Op, Shader};
use body::Body;
use cursor::{Cursor, Parsed, shown};
use header::Header;
use shc_support::{Diagnostic, HashMap};

/// Reads and validates every shader in a text, which may be a whole pasted log. There is at least
/// one.
///
/// Nothing is simplified, but code that no path reaches is dropped.
pub fn parse(text: &str) -> Result<Vec<Shader>, Diagnostic> {
    Parser::default().parse(text)
}

/// The memory of the parser, which one text after another can use.
#[derive(Default)]
pub struct Parser {
    normalised: Vec<u8>,
    tables: body::Tables,
}

impl Parser {
    /// Does what [`parse`] does.
    pub fn parse(&mut self, text: &str) -> Result<Vec<Shader>, Diagnostic> {
        if u32::try_from(text.len()).is_err() {
            return Err(Diagnostic::new("the text is larger than 4 GiB"));
        }
        let text = shc_support::without_log_marks(text);
        cursor::normalise(&text, &mut self.normalised);
        let cursor = Cursor::new(&self.normalised, &text);
        shaders(cursor, Body::new(cursor, &mut self.tables))
    }
}

fn shaders<'a>(mut cursor: Cursor<'a>, mut body: Body<'a>) -> Parsed<Vec<Shader>> {
    let mut shaders = Vec::new();
    loop {
        cursor.numbered = false;
        cursor.skip_blank_lines();
        if cursor.at_end() {
            break;
        }
        let line = cursor;
        cursor.numbered = cursor.skip_line_number();
        if stage(cursor).is_some() {
            shaders.push(shader(&mut cursor, &mut body)?);
        } else if starts_impl(cursor) {
            return Err(
                cursor.error("this `impl` has no `shader: MESA_SHADER_COMPUTE` line above it")
            );
        } else {
            cursor = line;
        }
        cursor.skip_line();
    }
    if shaders.is_empty() {
        return Err(Diagnostic::at(
            0,
            "no NIR here: a shader starts with the line `shader: MESA_SHADER_COMPUTE`",
        ));
    }
    Ok(shaders)
}

/// What follows `MESA_SHADER_`, if a shader starts here.
fn stage<'a>(mut cursor: Cursor<'a>) -> Option<&'a [u8]> {
    (cursor.eat_text(b"shader") && cursor.eat(b':') && cursor.eat_text(b"mesa_shader_"))
        .then(|| cursor.word())
}

fn starts_impl(mut cursor: Cursor) -> bool {
    cursor.eat_word(b"impl") && !function_name(&mut cursor).is_empty() && {
        cursor.skip_blank_lines();
        cursor.peek() == b'{'
    }
}

/// Names keep their case, since two functions may differ in nothing else. GLSL's hold brackets and
/// semicolons.
fn function_name<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let start = cursor.at;
    let name =
        cursor.take_while(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'{' | b'}'));
    cursor.written(start, start + name.len())
}

/// Reads from `shader:` to the brace that ends its last function.
fn shader<'a>(cursor: &mut Cursor<'a>, body: &mut Body<'a>) -> Parsed<Shader> {
    let start = cursor.at;
    let stage_name = stage(*cursor).unwrap_or_default();
    let Some(shader_stage) = graphics::modes::stage_named(stage_name) else {
        return Err(cursor.error(format!(
            "{} shaders are not supported, only compute shaders and the stages of a draw",
            shown(stage_name)
        )));
    };
    cursor.skip_line();
    let mut header = Header::new(start, shader_stage);
    body.reads_trap_registers = false;
    body.stage = shader_stage;
    let mut functions = Functions::default();
    loop {
        let last_line = *cursor;
        cursor.skip_blank_lines();
        let at = cursor.at;
        if cursor.eat_word(b"impl") {
            let name = function_name(cursor);
            body.comments_are_marks = header.is_of_mesa_26();
            body.declared_shapes = header.declared_shapes;
            let function = body.parse(cursor, &mut functions)?;
            functions.define(name, at, function)?;
        } else if cursor.eat_word(b"decl_function") {
            let name = function_name(cursor);
            if cursor.line().to_ascii_lowercase().contains("(entrypoint)") {
                functions.entry = Some(name);
            }
        } else if body::looks_like_code(*cursor) {
            return Err(cursor.error("this code is outside any `impl`; check the braces above it"));
        } else if !functions.order.is_empty() {
            *cursor = last_line;
            break;
        } else if cursor.at_end() || stage(*cursor).is_some() {
            return Err(Diagnostic::at(start, "the shader has no `impl`"));
        } else {
            header.read_line(cursor)?;
        }
    }
    let (main, callees) = functions.link(start)?;
    let mut aco = log::AcoProgram::find(*cursor);
    aco.has_trap_registers |= body.reads_trap_registers;
    header.complete_from(&aco, &main, &callees);
    let info = header.finish(std::iter::once(&main).chain(&callees))?;
    let shader = Shader {
        info,
        main,
        callees,
        source_map: Default::default(),
    };
    crate::validate(&shader)?;
    Ok(shader)
}

struct Named<'a> {
    name: &'a str,
    first_mention: usize,
    function: Option<Function>,
}

/// The functions of a shader, numbered as they are first mentioned.
#[derive(Default)]
struct Functions<'a> {
    numbers: HashMap<&'a str, u32>,
    named: Vec<Named<'a>>,
    /// The numbers of those that have a body, in the order of the text.
    order: Vec<u32>,
    entry: Option<&'a str>,
}

impl<'a> Functions<'a> {
    fn number(&mut self, name: &'a str, at: usize) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.named.push(Named {
                name,
                first_mention: at,
                function: None,
            });
            self.named.len() as u32 - 1
        })
    }

    fn define(&mut self, name: &'a str, at: usize, function: Function) -> Parsed<()> {
        let number = self.number(name, at);
        self.order.push(number);
        match self.named[number as usize].function.replace(function) {
            Some(_) => Err(Diagnostic::at(
                at,
                format!("`{}` has two bodies", shown(name.as_bytes())),
            )),
            None => Ok(()),
        }
    }

    /// Sets the entry point apart, and makes each call name its callee's place among the others.
    fn link(mut self, shader: usize) -> Parsed<(Function, Vec<Function>)> {
        if let Some(missing) = self.named.iter().find(|named| named.function.is_none()) {
            let name = shown(missing.name.as_bytes());
            return Err(Diagnostic::at(
                missing.first_mention,
                format!("`{name}` is called but has no `impl`"),
            ));
        }
        let entry = match self.order[..] {
            [only] => only,
            _ => *(self.numbers.get(self.entry.unwrap_or("main"))).ok_or_else(|| {
                Diagnostic::at(
                    shader,
                    "no function is named `main` or marked `(entrypoint)`",
                )
            })?,
        };
        self.order.retain(|&number| number != entry);
        let mut places = vec![None; self.named.len()];
        for (place, &number) in self.order.iter().enumerate() {
            places[number as usize] = Some(place as u32);
        }
        let mut linked = |number: u32| {
            let mut function = self.named[number as usize]
                .function
                .take()
                .unwrap_or_default();
            for inst in function.insts.iter_mut().filter(|inst| inst.op == Op::Call) {
                if let Attrs::Index(callee) = &mut inst.attrs {
                    *callee = places[*callee as usize].ok_or_else(|| {
                        Diagnostic::at(inst.source as usize, "the entry point cannot be called")
                    })?;
                }
            }
            Ok(function)
        };
        Ok((
            linked(entry)?,
            self.order
                .iter()
                .map(|&number| linked(number))
                .collect::<Parsed<_>>()?,
        ))
    }
}

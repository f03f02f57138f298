//! Carries out macros, repetitions, conditions and inclusions, as `llvm-mc` does.
//!
//! Requires: nothing of the text; a line that is none of these passes through unread.
//! Ensures:  the text has none of these directives, and each byte can be traced to its file.
//! Cost:     linear in the input and the output, which `input.rs` limits.
//!
//! It runs before any instruction has a size. So it follows the symbols that hold plain numbers,
//! and a condition or a count that depends on an address is refused.

mod conditions;
mod input;
mod macros;
mod origins;

use super::assemble::BLOCKS;
use super::cursor::{Cursor, Parsed, quoted};
use super::expression::{Scope, Value};
use crate::Target;
use conditions::{Arm, Condition, Test, known_number};
use input::{Body, Frame, Input, MAX_LINES, Rounds, Runaway, Source};
use macros::{Bindings, Macro, Signature};
use origins::{Call, CallKind, Line, Place};
pub use origins::{Expansion, SourceFile};
use shc_support::{Diagnostic, HashMap};
use std::rc::Rc;

const MAX_WARNINGS: usize = 100;

/// The directives that open a body, and those that close it.
struct Brackets {
    opening: &'static [&'static str],
    closing: &'static [&'static str],
}

const MACRO: Brackets = Brackets {
    opening: &[".macro"],
    closing: &[".endm", ".endmacro"],
};
const REPETITION: Brackets = Brackets {
    opening: &[".rept", ".rep", ".irp", ".irpc"],
    closing: &[".endr"],
};

/// Finds the file that an `.include` names, given that name and the name of the file with the
/// directive. Its error is the cause, in words.
pub type FindFile<'a> = dyn FnMut(&str, &str) -> Result<SourceFile, String> + 'a;

/// Expands a listing that starts with `symbols` defined. The error is a message with its places.
pub fn expand(
    listing: SourceFile,
    target: Target,
    symbols: &[(String, i64)],
    find_file: &mut FindFile,
) -> Result<Expansion, String> {
    let mut expander = Expander {
        expansion: Expansion::default(),
        input: Input::new(),
        scope: Scope::new(target),
        macros: HashMap::default(),
        macro_uses: 0,
        conditions: Vec::new(),
        block_end: None,
        included: HashMap::default(),
        find_file,
    };
    let file = expander.expansion.add_file(listing)?;
    let place = Place { file, offset: 0 };
    for (name, number) in symbols {
        expander.scope.symbols.insert(
            name.clone().into(),
            Some(Value {
                number: *number,
                ..Value::default()
            }),
        );
        expander.expansion.push(&Line {
            text: format!("{name} = {number}"),
            place,
            call: None,
            verbatim_bytes: None,
        });
    }
    expander.input.frames.push(Frame {
        source: Source::File(place),
        call: None,
        outer_conditions: 0,
    });
    expander.run()?;
    Ok(expander.expansion)
}

/// Whether [`expand`] takes this directive, given in lower case, out of the text.
pub(super) fn is_expanded(directive: &str) -> bool {
    Test::of(directive).is_some()
        || directive == ".include"
        || [MACRO, REPETITION]
            .iter()
            .any(|body| body.opening.contains(&directive))
}

enum Stop {
    /// At an offset into the line that is being read.
    Fault(Diagnostic),
    Runaway(Runaway),
    /// In another file, and already rendered.
    Elsewhere(String),
}

impl From<Diagnostic> for Stop {
    fn from(fault: Diagnostic) -> Self {
        Self::Fault(fault)
    }
}

impl From<Runaway> for Stop {
    fn from(runaway: Runaway) -> Self {
        Self::Runaway(runaway)
    }
}

struct Expander<'a, 'b> {
    expansion: Expansion,
    input: Input,
    /// A symbol that is no plain number is there as an unknown one.
    scope: Scope<'static>,
    macros: HashMap<Rc<str>, Macro>,
    macro_uses: u64,
    conditions: Vec<Condition>,
    /// The directive that ends the descriptor or the metadata which the lines are in.
    block_end: Option<&'static str>,
    /// The files that have been read, by the arguments of `find_file`.
    included: HashMap<(String, String), usize>,
    find_file: &'a mut FindFile<'b>,
}

impl Expander<'_, '_> {
    fn run(&mut self) -> Result<(), String> {
        while let Some(frame) = self.input.frames.last() {
            let call = frame.call;
            match self.input.line(&self.expansion) {
                Ok(Some(line)) => self
                    .statement(&line)
                    .map_err(|stop| self.explain(stop, &line))?,
                Ok(None) => self.end_round()?,
                Err(runaway) => {
                    let Call { place, parent, .. } =
                        self.expansion.calls[call.expect("only a call has a limit")];
                    let line = Line {
                        text: String::new(),
                        place,
                        call: parent,
                        verbatim_bytes: None,
                    };
                    return Err(self.explain(runaway.into(), &line));
                }
            }
        }
        Ok(())
    }

    fn explain(&mut self, stop: Stop, line: &Line) -> String {
        let fault = match stop {
            Stop::Fault(fault) => fault,
            Stop::Runaway(Runaway(cause)) => line.cursor().error(cause),
            Stop::Elsewhere(message) => return message,
        };
        let start = self.expansion.push(line);
        self.expansion.render(&fault.within(start))
    }

    /// At the end of a file or of a body.
    fn end_round(&mut self) -> Result<(), String> {
        if let Some(Condition { line, .. }) = self.pop_own_condition() {
            return Err(self.explain(
                line.cursor().error("this condition has no `.endif`").into(),
                &line,
            ));
        }
        self.input
            .frames
            .pop_if(|frame| !frame.repeat(&mut self.expansion));
        Ok(())
    }

    fn statement(&mut self, line: &Line) -> Result<(), Stop> {
        let mut start = line.cursor();
        if let Some(end) = self.block_end {
            self.block_end = Some(end).filter(|end| !start.peek_word().eq_ignore_ascii_case(end));
            self.expansion.push(line);
            return Ok(());
        }
        if self.is_skipping() {
            let mut rest = start;
            let directive = rest.word().to_ascii_lowercase();
            return Ok(self.conditional(&directive, line, start, rest).map(drop)?);
        }
        self.labels(&mut start);
        if !self.takes(start) {
            self.pass_on(line, start);
            return Ok(());
        }
        if start.offset() > line.cursor().offset() {
            // The labels belong before whatever the rest of the line becomes.
            let text = line.text[..start.offset()].to_owned();
            self.expansion.push(&Line {
                text,
                verbatim_bytes: None,
                ..*line
            });
        }
        self.carry_out(line, start)
    }

    /// Takes the labels that a line starts with.
    fn labels(&mut self, cursor: &mut Cursor) {
        loop {
            let mut ahead = *cursor;
            let name = ahead.name();
            if name.is_empty() || ahead.rest().starts_with("::") || !ahead.eat(":") {
                return;
            }
            self.scope
                .symbols
                .insert(name.to_owned().into(), Some(Value::UNKNOWN));
            *cursor = ahead;
        }
    }

    /// Whether the statement is carried out here, and not by the assembler.
    fn takes(&self, mut cursor: Cursor) -> bool {
        #[rustfmt::skip]
        const OTHERS: [&str; 12] = [
            ".elseif", ".else", ".endif", ".endm", ".endmacro", ".endr", ".exitm", ".purgem", ".err", ".error",
            ".warning", ".altmacro",
        ];
        let word = cursor.word();
        let directive = if word.starts_with('.') {
            word.to_ascii_lowercase()
        } else {
            String::new()
        };
        // The text that `.ifb` asks about may start with a `=`.
        let is_assignment = cursor.eat("=") && Test::of(&directive).is_none();
        !is_assignment
            && (self.macros.contains_key(word)
                || is_expanded(&directive)
                || OTHERS.contains(&&*directive))
    }

    /// Gives the assembler a line, and notes what it means for the lines after it.
    fn pass_on(&mut self, line: &Line, mut cursor: Cursor) {
        self.expansion.push(line);
        if let Some((name, expression)) = cursor.assignment() {
            let value = self
                .scope
                .whole_expression(expression)
                .filter(Value::is_plain);
            self.scope
                .symbols
                .insert(name.to_owned().into(), value.or(Some(Value::UNKNOWN)));
            return;
        }
        let word = cursor.word();
        self.block_end = BLOCKS
            .iter()
            .find(|(start, _)| start.eq_ignore_ascii_case(word))
            .map(|&(_, end)| end);
        if word.eq_ignore_ascii_case(".end") {
            self.input.frames.clear();
        }
    }

    fn carry_out(&mut self, line: &Line, start: Cursor) -> Result<(), Stop> {
        let mut rest = start;
        let word = rest.word();
        let directive = word.to_ascii_lowercase();
        if self.conditional(&directive, line, start, rest)? {
            return Ok(());
        }
        // A macro may have the name of a directive.
        if let Some(used) = self.macros.get_mut(word) {
            let arguments = used.signature.arguments(start)?;
            let bindings = Bindings {
                signature: used.signature.clone(),
                arguments,
                serial: Some(self.macro_uses),
                count: used.uses,
            };
            used.uses += 1;
            self.macro_uses += 1;
            let body = Body::new(used.body.clone(), bindings, Rounds::One);
            let kind = CallKind::Macro(used.name.clone());
            return self.enter(Source::Body(body), kind, line);
        }
        match directive.as_str() {
            ".macro" => self.define_macro(start, rest),
            ".rept" | ".rep" | ".irp" | ".irpc" => self.repeat(&directive, line, start, rest),
            ".include" => self.include(line, rest),
            ".exitm" => Ok(rest.expect_end().and_then(|()| self.exit(start))?),
            ".purgem" => match self.macros.remove(rest.peek_word()) {
                Some(_) => Ok(()),
                None => Err(rest
                    .error(format!("there is no macro {}", quoted(rest.peek_word())))
                    .into()),
            },
            ".warning" => {
                self.warn(line, rest.name());
                Ok(())
            }
            ".err" | ".error" => Err(start
                .error(format!("the listing stops itself: {:.500}", rest.name()))
                .into()),
            ".altmacro" => Err(start.error("`.altmacro` is not supported").into()),
            _ => Err(start
                .error(format!("this `{directive}` ends nothing"))
                .into()),
        }
    }

    fn is_skipping(&self) -> bool {
        self.conditions
            .last()
            .is_some_and(|condition| condition.arm != Arm::Taken)
    }

    /// The innermost condition, if the current file or body has opened it.
    fn pop_own_condition(&mut self) -> Option<Condition> {
        let is_own = self.conditions.len() > self.input.frames.last()?.outer_conditions;
        self.conditions.pop_if(|_| is_own)
    }

    /// Carries out a directive of the `.if` family, and says whether it was one.
    fn conditional(
        &mut self,
        directive: &str,
        line: &Line,
        start: Cursor,
        mut rest: Cursor,
    ) -> Parsed<bool> {
        if let Some(test) = Test::of(directive) {
            let arm = if self.is_skipping() {
                Arm::Over
            } else {
                Arm::taken_if(test.holds(rest, &self.scope)?)
            };
            self.conditions.push(Condition {
                line: line.clone(),
                arm,
                has_else: false,
            });
            return Ok(true);
        } else if ![".elseif", ".else", ".endif"].contains(&directive) {
            return Ok(false);
        }
        let open = self.pop_own_condition();
        let mut open =
            open.ok_or_else(|| start.error(format!("this `{directive}` has no `.if`")))?;
        open.arm = match (directive, open.arm) {
            (".endif", _) => return rest.expect_end().map(|()| true),
            _ if open.has_else => return Err(start.error("this condition has had its `.else`")),
            (".elseif", Arm::NotYet) => Arm::taken_if(known_number(&mut rest, &self.scope)? != 0),
            (".elseif", _) => {
                rest.take(rest.rest().len());
                Arm::Over
            }
            (_, Arm::NotYet) => Arm::Taken,
            _ => Arm::Over,
        };
        open.has_else = directive == ".else";
        self.conditions.push(open);
        rest.expect_end().map(|()| true)
    }

    fn define_macro(&mut self, start: Cursor, mut rest: Cursor) -> Result<(), Stop> {
        let name: Rc<str> = match rest.peek_word() {
            "" => return Err(rest.error("expected the name of the macro").into()),
            name if self.macros.contains_key(name) => {
                return Err(rest
                    .error(format!("the macro {} is defined twice", quoted(name)))
                    .into());
            }
            _ => rest.word().into(),
        };
        rest.eat(",");
        let signature = Signature::read(rest)?.into();
        let body = self.body(&MACRO, start)?;
        self.macros.insert(
            name.clone(),
            Macro {
                name,
                signature,
                body,
                uses: 0,
            },
        );
        Ok(())
    }

    fn repeat(
        &mut self,
        directive: &str,
        line: &Line,
        start: Cursor,
        mut rest: Cursor,
    ) -> Result<(), Stop> {
        let mut bindings = Bindings::default();
        let rounds = if directive.starts_with(".irp") {
            let mut signature = Signature::default();
            signature.add(&mut rest)?;
            rest.expect(",")?;
            bindings.signature = signature.into();
            bindings.serial = Some(self.macro_uses);
            Rounds::Values(if directive == ".irpc" {
                characters(&mut rest)?
            } else {
                values(&mut rest)?
            })
        } else {
            let negative = rest.error("the count is negative");
            Rounds::Count(
                known_number(&mut rest, &self.scope)?
                    .try_into()
                    .map_err(|_| negative)?,
            )
        };
        let lines = self.body(&REPETITION, start)?;
        if rounds.count() > 0 && !lines.is_empty() {
            self.enter(
                Source::Body(Body::new(lines, bindings, rounds)),
                CallKind::Repetition(0),
                line,
            )?;
        }
        Ok(rest.expect_end()?)
    }

    /// Reads the lines up to the directive that closes the one at `start`.
    fn body(&mut self, brackets: &Brackets, start: Cursor) -> Result<Rc<[Line]>, Stop> {
        let mut lines = Vec::new();
        let mut depth = 0usize;
        while let Some(line) = self.input.line(&self.expansion)? {
            let cursor = line.cursor();
            let is_among = |names: &[&str]| {
                names
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(cursor.peek_word()))
            };
            if is_among(brackets.closing) && depth == 0 {
                return Ok(lines.into());
            }
            depth = depth + usize::from(is_among(brackets.opening))
                - usize::from(is_among(brackets.closing));
            if !cursor.is_done() {
                // The listing's own lines are free, unless they are kept.
                self.input.spend(usize::from(line.call.is_none()), 0)?;
                lines.push(line);
            }
        }
        Err(start
            .error(format!(
                "{} has no `{}`",
                quoted(start.peek_word()),
                brackets.closing[0]
            ))
            .into())
    }

    fn include(&mut self, line: &Line, mut rest: Cursor) -> Result<(), Stop> {
        let start = rest;
        let key = (
            rest.string()?.to_owned(),
            self.expansion.files[line.place.file].source.name.clone(),
        );
        rest.expect_end()?;
        let file = match self.included.get(&key) {
            Some(&file) => file,
            None => {
                let source =
                    (self.find_file)(&key.0, &key.1).map_err(|cause| start.error(cause))?;
                let file = self.expansion.add_file(source).map_err(Stop::Elsewhere)?;
                self.included.insert(key, file);
                file
            }
        };
        self.input
            .spend(0, self.expansion.files[file].clean.len())?;
        self.enter(
            Source::File(Place { file, offset: 0 }),
            CallKind::Inclusion,
            line,
        )
    }

    fn enter(&mut self, source: Source, kind: CallKind, line: &Line) -> Result<(), Stop> {
        let call = Some(self.expansion.calls.len());
        self.expansion.calls.push(Call {
            kind,
            place: start_of(line),
            parent: line.call,
        });
        Ok(self.input.enter(Frame {
            source,
            call,
            outer_conditions: self.conditions.len(),
        })?)
    }

    /// Leaves the innermost macro or repeated block, with all its rounds.
    fn exit(&mut self, start: Cursor) -> Parsed {
        let frames = &mut self.input.frames;
        let body = frames
            .iter()
            .rposition(|frame| matches!(frame.source, Source::Body(_)));
        let body = body.ok_or_else(|| start.error("`.exitm` is outside any macro"))?;
        self.conditions.truncate(frames[body].outer_conditions);
        frames.truncate(body);
        Ok(())
    }

    fn warn(&mut self, line: &Line, text: &str) {
        if self.expansion.warnings.len() < MAX_WARNINGS {
            let text: String = text.chars().filter(|c| !c.is_control()).take(500).collect();
            let warning = format!(
                "{}: warning: {text}",
                self.expansion.name_place(start_of(line))
            );
            self.expansion.warnings.push(warning);
        }
    }
}

/// The place after the indentation.
fn start_of(line: &Line) -> Place {
    Place {
        offset: line.place.offset + line.cursor().offset(),
        ..line.place
    }
}

/// The list of an `.irp`, without the empty values at its end. One past the limit is enough to
/// refuse it.
fn values(cursor: &mut Cursor) -> Parsed<Vec<String>> {
    let mut values = Vec::new();
    while !cursor.is_done() && values.len() <= MAX_LINES {
        values.push(macros::argument(cursor)?);
        cursor.eat(",");
    }
    while values.pop_if(|last| last.is_empty()).is_some() {}
    Ok(values)
}

/// The same for an `.irpc`.
fn characters(cursor: &mut Cursor) -> Parsed<Vec<String>> {
    Ok(macros::argument(cursor)?
        .chars()
        .take(MAX_LINES + 1)
        .map(String::from)
        .collect())
}

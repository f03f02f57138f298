//! Reads the control flow of one function, and joins its phis to their predecessors.

use super::cursor::{Cursor, Parsed, shown};
use super::image::Shapes;
use super::{Functions, marks, spelling};
use crate::*;
use shc_abi::ShaderStage;
use shc_support::{Diagnostic, HashMap, Id};
use std::ops::Range;

/// What the numbers in the text stand for.
#[derive(Default)]
pub struct Numbered<T> {
    /// Each entry has the generation that wrote it, so that starting a function costs nothing.
    dense: Vec<(u32, T)>,
    /// Numbers that are too large for a text of this size to have used densely.
    sparse: HashMap<u32, T>,
    dense_limit: usize,
    generation: u32,
}

impl<T: Copy + Default> Numbered<T> {
    /// Prepares for a text of this many bytes.
    fn restart(&mut self, bytes: usize) -> &mut Self {
        self.dense.clear();
        (self.dense_limit, self.generation) = (bytes, 0);
        self
    }

    fn clear(&mut self) {
        self.generation += 1;
        self.sparse = HashMap::default();
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(&(generation, item)) => (generation == self.generation).then_some(item),
            None => self.sparse.get(&number).copied(),
        }
    }

    /// Whether the number was new.
    #[inline]
    pub fn insert(&mut self, number: u32, item: T) -> bool {
        let index = number as usize;
        if index >= self.dense_limit {
            return self.sparse.insert(number, item).is_none();
        }
        if index >= self.dense.len() {
            self.dense
                .resize((2 * index + 64).min(self.dense_limit), (0, T::default()));
        }
        std::mem::replace(&mut self.dense[index], (self.generation, item)).0 != self.generation
    }
}

/// `LABEL: VALUE`, which may both lie ahead.
pub struct PhiOperand {
    pub label: u32,
    pub value: u32,
    pub at: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Nest {
    Then,
    Else,
    Loop,
    Scope,
}

struct Open<'a> {
    nest: Nest,
    /// `None` in code that nothing reaches.
    construct: Option<ConstructId>,
    label: &'a [u8],
    at: usize,
}

/// The tables that grow with a function, which one text after another can use.
#[derive(Default)]
pub struct Tables {
    builder: Builder,
    values: Numbered<Value>,
    labels: Numbered<Option<BlockId>>,
    cfg: Cfg,
}

pub struct Body<'a> {
    pub cursor: Cursor<'a>,
    pub builder: &'a mut Builder,
    pub values: &'a mut Numbered<Value>,
    pub phis: Vec<(Value, Range<usize>)>,
    pub phi_operands: Vec<PhiOperand>,
    pub operands: Vec<Value>,
    /// Mesa 26 printed the text, so a comment where it prints marks is no person's remark.
    pub comments_are_marks: bool,
    pub reads_trap_registers: bool,
    pub stage: ShaderStage,
    pub declared_shapes: Shapes,
    /// The number in the latest `block` line.
    last_label: u32,
    /// `None` for a block that nothing reaches.
    labels: &'a mut Numbered<Option<BlockId>>,
    open: Vec<Open<'a>>,
    cfg: &'a mut Cfg,
}

/// Whether a line can only be part of a function.
pub fn looks_like_code(mut cursor: Cursor) -> bool {
    skip_marks(&mut cursor);
    let is_value = |cursor: &Cursor| cursor.peek() == b'%' || cursor.rest().starts_with(b"ssa_");
    match cursor.word() {
        b"" => cursor.peek() == b'}' || cursor.eat(b'@') && spelling::op(cursor.word()).is_some(),
        b"block" => block_number(&mut cursor).is_ok(),
        b"loop" | b"scope" => cursor.peek() == b'{',
        b"intrinsic" => spelling::op(cursor.word()).is_some(),
        [b'v', b'e', b'c', b'0'..=b'9', ..] => cursor.peek().is_ascii_digit(),
        b"if" | [b'0'..=b'9', ..] => {
            is_value(&cursor) && cursor.rest().get(1).is_some_and(u8::is_ascii_alphanumeric)
        }
        _ => false,
    }
}

/// The `con` and `div` marks of a dump are sometimes stale, so they are not kept.
#[inline]
pub fn skip_marks(cursor: &mut Cursor) {
    if matches!(cursor.rest().first_chunk(), Some(b"con " | b"div ")) {
        cursor.advance(4);
    }
}

/// `b3`, or `block_3` in the older dialects.
pub fn block_number(cursor: &mut Cursor) -> Parsed<u32> {
    if !cursor.eat_text(b"block_") && !cursor.eat(b'b') {
        return Err(cursor.expected("a block such as `b3`"));
    }
    let at = cursor.at;
    u32::try_from(cursor.decimal()?)
        .map_err(|_| Diagnostic::at(at, "the number of this block is too large"))
}

impl<'a> Body<'a> {
    pub fn new(
        cursor: Cursor<'a>,
        Tables {
            builder,
            values,
            labels,
            cfg,
        }: &'a mut Tables,
    ) -> Self {
        Self {
            cursor,
            builder,
            values: values.restart(cursor.rest().len()),
            phis: Vec::new(),
            phi_operands: Vec::new(),
            operands: Vec::new(),
            comments_are_marks: false,
            reads_trap_registers: false,
            stage: ShaderStage::default(),
            declared_shapes: Shapes::default(),
            last_label: 0,
            labels: labels.restart(cursor.rest().len()),
            open: Vec::new(),
            cfg,
        }
    }

    /// Reads from a function's opening brace to its closing one.
    pub(super) fn parse(
        &mut self,
        cursor: &mut Cursor<'a>,
        functions: &mut Functions<'a>,
    ) -> Parsed<Function> {
        // A `return` breaks from a scope around the whole body. Few functions have one, and those
        // are read again.
        for returns in [false, true] {
            self.cursor = *cursor;
            self.builder.restart();
            self.values.clear();
            self.labels.clear();
            self.phis.clear();
            self.phi_operands.clear();
            self.open.clear();
            let whole = returns.then(|| self.builder.begin_scope());
            if self.statements(whole, functions)? {
                break;
            }
        }
        *cursor = self.cursor;
        self.resolve_phis()?;
        Ok(self.builder.function.clone())
    }

    /// False if there is a `return` but no scope for it to leave.
    fn statements(
        &mut self,
        whole: Option<ConstructId>,
        functions: &mut Functions<'a>,
    ) -> Parsed<bool> {
        let function_start = self.cursor.at;
        self.open_brace()?;
        loop {
            self.cursor.skip_blank_lines();
            let start = self.cursor;
            self.builder.source = start.at as u32;
            skip_marks(&mut self.cursor);
            let first = self.cursor;
            let is_instruction =
                matches!(first.peek(), b'0'..=b'9' | b'@') && self.builder.is_reachable();
            let keyword = if first.peek().is_ascii_lowercase() {
                self.cursor.word()
            } else {
                b""
            };
            match keyword {
                _ if is_instruction => self.instruction()?,
                b"block" => self.label()?,
                b"if" => self.begin_if(start.at)?,
                b"loop" => self.begin(Nest::Loop, start.at, Builder::begin_loop)?,
                b"scope" => self.begin(Nest::Scope, start.at, Builder::begin_scope)?,
                b"break" => self.jump(start.at, false)?,
                b"continue" => self.jump(start.at, true)?,
                b"return" if !self.builder.is_reachable() => {}
                b"return" => match whole {
                    Some(scope) => self.builder.jump(Jump::Break(scope)),
                    None => return Ok(false),
                },
                b"decl_var" => self.cursor.skip_line(),
                b"" if self.cursor.eat(b'}') => match self.open.pop() {
                    Some(open) => self.close(open)?,
                    None => break,
                },
                _ if first.at_end() || keyword == b"impl" || super::stage(first).is_some() => {
                    let at = self.open.last().map_or(function_start, |open| open.at);
                    return Err(Diagnostic::at(
                        at,
                        "this is never closed: a `}` is missing, or the text is cut short",
                    ));
                }
                _ if !self.builder.is_reachable() => {
                    self.cursor = first;
                    self.cursor
                        .take_while(|byte| !matches!(byte, b'}' | b'\n' | b'/' | b'#'));
                    if self.cursor.peek() != b'}' {
                        self.cursor.skip_line();
                    }
                }
                b"call" => self.call(functions)?,
                _ => {
                    self.cursor = first;
                    self.instruction()?;
                }
            }
            if self.builder.function.insts.len() > MAX_INSTRUCTIONS {
                return Err(start.error(format!(
                    "a function may have at most {MAX_INSTRUCTIONS} instructions"
                )));
            }
        }
        if whole.is_some() {
            self.builder.end();
        }
        Ok(true)
    }

    fn open_brace(&mut self) -> Parsed<()> {
        let line = self.cursor;
        self.cursor.skip_blank_lines();
        if self.cursor.eat(b'{') {
            Ok(())
        } else {
            Err(line.expected("`{`"))
        }
    }

    fn label(&mut self) -> Parsed<()> {
        let at = self.cursor.at;
        let number = block_number(&mut self.cursor)?;
        if !self.labels.insert(
            number,
            self.builder
                .is_reachable()
                .then(|| self.builder.current_block()),
        ) {
            return Err(Diagnostic::at(
                at,
                format!("there is already a block {number}"),
            ));
        }
        self.last_label = number;
        self.cursor.expect(b':')
    }

    /// After an instruction that has become an if. A phi names the end of a block, so the label of
    /// the block `before` passes to the one after the if.
    pub fn carry_label_on(&mut self, before: BlockId) {
        if self.labels.get(self.last_label) == Some(Some(before)) {
            self.labels
                .insert(self.last_label, Some(self.builder.current_block()));
        }
    }

    fn begin_if(&mut self, at: usize) -> Parsed<()> {
        let condition = if self.builder.is_reachable() {
            self.operand()?
        } else {
            self.cursor.take_while(|byte| !matches!(byte, b'{' | b'\n'));
            return self.push(Nest::Then, None, b"", at);
        };
        marks::skip_selection_control(&mut self.cursor)?;
        let ty = self.builder.ty(condition);
        if ty != Type::BOOL {
            return Err(Diagnostic::at(
                at,
                format!("the condition of an `if` must have type 1, not {ty}"),
            ));
        }
        let construct = self.builder.begin_if(condition);
        self.push(Nest::Then, Some(construct), b"", at)
    }

    fn begin(
        &mut self,
        nest: Nest,
        at: usize,
        begin: fn(&mut Builder) -> ConstructId,
    ) -> Parsed<()> {
        let label = self.cursor.word();
        let construct = self.builder.is_reachable().then(|| begin(self.builder));
        if nest == Nest::Loop {
            let hint = self.loop_hint()?;
            if let Some(construct) = construct {
                self.builder.function.constructs[construct].hint = hint;
            }
        }
        self.push(nest, construct, label, at)
    }

    fn loop_hint(&mut self) -> Parsed<Hint> {
        if !self.cursor.eat(b'(') {
            return marks::loop_control(&mut self.cursor);
        }
        let unknown = self.cursor.expected("`unroll` or `dont_unroll`");
        let hint = spelling::find(&spelling::HINTS, self.cursor.word()).ok_or(unknown)?;
        self.cursor.expect(b')')?;
        Ok(hint)
    }

    fn push(
        &mut self,
        nest: Nest,
        construct: Option<ConstructId>,
        label: &'a [u8],
        at: usize,
    ) -> Parsed<()> {
        self.open.push(Open {
            nest,
            construct,
            label,
            at,
        });
        if self.open.len().max(self.builder.depth()) > MAX_NESTING {
            return Err(Diagnostic::at(
                at,
                format!("control flow may nest at most {MAX_NESTING} deep"),
            ));
        }
        self.open_brace()
    }

    fn close(&mut self, open: Open<'a>) -> Parsed<()> {
        let mut same_line = self.cursor;
        if open.nest == Nest::Loop && same_line.eat_word(b"continue") && same_line.peek() == b'{' {
            return Err(self
                .cursor
                .error("a loop's `continue` construct is not supported"));
        }
        if open.nest == Nest::Then {
            if open.construct.is_some() {
                self.builder.begin_else();
            }
            self.cursor.skip_blank_lines();
            if self.cursor.eat_word(b"else") {
                self.open.push(Open {
                    nest: Nest::Else,
                    ..open
                });
                return self.open_brace();
            }
        }
        if open.construct.is_some() {
            self.builder.end();
        }
        Ok(())
    }

    fn jump(&mut self, at: usize, is_continue: bool) -> Parsed<()> {
        let label = self.cursor.word();
        let is_target = |open: &&Open| {
            if label.is_empty() {
                open.nest == Nest::Loop
            } else {
                open.label == label
            }
        };
        let refused = |message: String| Err(Diagnostic::at(at, message));
        match self.open.iter().rfind(is_target) {
            None if label.is_empty() => refused("this jump is not inside a loop".into()),
            None => refused(format!(
                "no loop or scope around this jump is named `{}`",
                shown(label)
            )),
            Some(open) if is_continue && open.nest != Nest::Loop => {
                refused("only a loop can be continued".into())
            }
            Some(&Open {
                construct: Some(target),
                ..
            }) if self.builder.is_reachable() => {
                self.builder.jump(if is_continue {
                    Jump::Continue(target)
                } else {
                    Jump::Break(target)
                });
                Ok(())
            }
            Some(_) => Ok(()),
        }
    }

    /// Gives each phi its operands in the order of its block's predecessors, less those that
    /// nothing reaches.
    fn resolve_phis(&mut self) -> Parsed<()> {
        const MISSING: Value = Value(u32::MAX);
        if self.phis.is_empty() {
            return Ok(());
        }
        self.cfg.compute(&self.builder.function);
        let mut block = BlockId(0);
        for (phi, range) in &self.phis {
            let function = &self.builder.function;
            // Values are numbered in the order of the text, so the blocks of the phis only move
            // forward.
            while function
                .block_insts(block)
                .last()
                .is_none_or(|last| last < phi)
            {
                block = BlockId::new(block.index() + 1);
            }
            let preds = self.cfg.preds(block);
            self.operands.clear();
            self.operands.resize(preds.len(), MISSING);
            for &PhiOperand { label, value, at } in &self.phi_operands[range.clone()] {
                let refused = |cause: &str| Diagnostic::at(at, format!("block {label} {cause}"));
                let Some(pred) = self
                    .labels
                    .get(label)
                    .ok_or_else(|| refused("does not exist"))?
                else {
                    continue;
                };
                let slot = self.cfg.phi_slot(pred);
                if preds.get(slot) != Some(&pred) {
                    return Err(refused("does not lead to this phi"));
                }
                let value = self
                    .values
                    .get(value)
                    .ok_or_else(|| Diagnostic::at(at, format!("%{value} is not defined")))?;
                if std::mem::replace(&mut self.operands[slot], value) != MISSING {
                    return Err(refused("gives this phi two operands"));
                }
            }
            let given = self
                .operands
                .iter()
                .filter(|&&operand| operand != MISSING)
                .count();
            if given != preds.len() {
                let message = format!(
                    "{} blocks lead to this phi, but it has operands for {given}",
                    preds.len()
                );
                return Err(Diagnostic::at(function[*phi].source as usize, message));
            }
            self.builder.set_args(*phi, &self.operands);
        }
        Ok(())
    }
}

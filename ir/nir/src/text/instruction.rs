//! Reads one instruction. Its operands are checked later, by the validator.

use super::body::{Body, PhiOperand, block_number, skip_marks};
use super::cursor::{Cursor, Parsed, shown};
use super::spelling::{self, FLAGS, Spelling};
use super::{Functions, attributes, function_name, marks};
use crate::*;
use shc_support::Diagnostic;

impl<'a> Body<'a> {
    pub fn instruction(&mut self) -> Parsed<()> {
        let has_result =
            self.cursor.peek().is_ascii_digit() || self.cursor.rest().starts_with(b"vec");
        let mut result = None;
        let mut ty = Type::VOID;
        if has_result {
            ty = result_type(&mut self.cursor)?;
            result = Some((self.cursor.at, value_number(&mut self.cursor)?));
            self.cursor.expect(b'=')?;
        }
        let value = self.operation(ty)?;
        if let Some((at, number)) = result
            && !self.values.insert(number, value)
        {
            return Err(Diagnostic::at(at, format!("%{number} is defined twice")));
        }
        self.end_of_instruction()
    }

    /// `call NAME OPERAND, ...`
    pub(super) fn call(&mut self, functions: &mut Functions<'a>) -> Parsed<()> {
        let at = self.cursor.at;
        let callee = functions.number(function_name(&mut self.cursor), at);
        self.operand_list()?;
        self.builder
            .inst(Op::Call, Type::VOID, &self.operands, Attrs::Index(callee));
        self.end_of_instruction()
    }

    fn end_of_instruction(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'}' {
            Ok(())
        } else {
            self.cursor.expect_line_end()
        }
    }

    fn operation(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.cursor;
        if start.peek() == b'(' {
            return self.tex(ty);
        }
        let marked_intrinsic = self.cursor.eat(b'@') || self.cursor.eat_word(b"intrinsic");
        let name = self.cursor.word();
        let spelling = spelling::op(name)
            .filter(|found| found.op != Op::LoadBufferAmd || !self.loads_by_format());
        let Some(spelling) = spelling else {
            let restated = self.restated_op(start, name, ty)?;
            return restated
                .ok_or_else(|| unknown_op(start, name, marked_intrinsic || ty != Type::VOID));
        };
        let op = spelling.op;
        if op == Op::Call || (ty == Type::VOID) != (op.info().result == VOID) {
            let cause = if ty == Type::VOID {
                "needs a result, as in `32 %1 = ...`"
            } else {
                "has no result"
            };
            return Err(start.error(format!("`{}` {cause}", shown(name))));
        }
        if spelling.suffix != 0
            && spelling.suffix
                != if op == Op::Vec {
                    ty.components
                } else {
                    ty.bits
                }
        {
            return Err(start.error(format!(
                "`{}` cannot give a result of type {ty}",
                shown(name)
            )));
        }
        match op {
            Op::Const => self.constant(ty),
            Op::Undef => {
                let undefined = self.builder.undef(ty.bits);
                Ok(self
                    .builder
                    .vector(&[undefined; 16][..ty.components.into()]))
            }
            Op::Phi => self.phi(ty),
            _ if op.is(Properties::IMAGE) => self.image_intrinsic(spelling, ty),
            _ if op.is(Properties::INTRINSIC) => self.intrinsic(spelling, ty),
            _ => self.alu(op, ty),
        }
    }

    /// The operands of an ALU op other than `mov`, and the flags before and after them.
    pub(super) fn alu_operands(&mut self) -> Parsed<Flags> {
        let flags = flags(&mut self.cursor)?;
        self.operand_list()?;
        Ok(flags | marks::float_controls(self.cursor, self.comments_are_marks)?)
    }

    fn alu(&mut self, op: Op, ty: Type) -> Parsed<Value> {
        if op == Op::Mov {
            // A copy changes no bit, so no flag bears on it.
            flags(&mut self.cursor)?;
            let at = self.cursor.at;
            let whole = self.whole_operand()?;
            let components = self.builder.ty(whole).components;
            let (swizzle, taken) = self
                .swizzle(whole)?
                .unwrap_or((Swizzle::new(0..components), components));
            if taken != ty.components {
                return Err(Diagnostic::at(
                    at,
                    format!("`mov` of {taken} component(s) cannot give type {ty}"),
                ));
            }
            marks::float_controls(self.cursor, self.comments_are_marks)?;
            return Ok(self
                .builder
                .inst(Op::Mov, ty, &[whole], Attrs::Swizzle(swizzle)));
        }
        let flags = self.alu_operands()?;
        let value = self.builder.inst(op, ty, &self.operands, Attrs::None);
        self.builder.function.insts[value].flags = flags;
        Ok(value)
    }

    fn intrinsic(&mut self, spelling: &Spelling, ty: Type) -> Parsed<Value> {
        self.operands.clear();
        // Today's dialect leaves out an empty list of operands, so a bracket may also open the
        // attributes.
        let mut inside = self.cursor;
        if inside.eat(b'(') && (inside.peek() == b')' || starts_value(&mut inside)) {
            self.cursor = inside;
            self.operand_list()?;
            self.cursor.expect(b')')?;
        }
        if spelling.op.is(Properties::GRAPHICS) {
            return self.graphics_intrinsic(spelling.op, ty);
        }
        let data = match self.operands.first() {
            Some(&stored) if ty == Type::VOID => self.builder.ty(stored),
            _ => ty,
        };
        let start = self.cursor;
        match attributes::parse(&mut self.cursor, spelling, data)? {
            (Attrs::Memory(memory), variation) => {
                self.restated_access(start, spelling.op, ty, memory, variation)
            }
            (attrs, _) => Ok(self.builder.inst(spelling.op, ty, &self.operands, attrs)),
        }
    }

    /// `(BITS, ...)`. The same number may follow in other notations, after `=` or in a comment.
    fn constant(&mut self, ty: Type) -> Parsed<Value> {
        let cursor = &mut self.cursor;
        self.operands.clear();
        for component in 0..ty.components {
            cursor.expect(if component == 0 { b'(' } else { b',' })?;
            let at = cursor.at;
            let bits = match cursor.peek() {
                b't' if ty.bits == 1 && cursor.eat_word(b"true") => 1,
                b'f' if ty.bits == 1 && cursor.eat_word(b"false") => 0,
                _ => cursor.integer()?,
            };
            if !(-(1 << (ty.bits - 1))..1 << ty.bits).contains(&bits) {
                return Err(Diagnostic::at(
                    at,
                    format!("the constant does not fit in {} bit(s)", ty.bits),
                ));
            }
            if cursor.peek() == b'=' {
                cursor.take_while(|byte| !matches!(byte, b',' | b')' | b'\n'));
            }
            self.operands
                .push(self.builder.constant(ty.bits, bits as u64));
        }
        cursor.expect(b')')?;
        if cursor.peek() == b'=' {
            cursor.skip_line();
        }
        Ok(self.builder.vector(&self.operands))
    }

    fn phi(&mut self, ty: Type) -> Parsed<Value> {
        let first = self.phi_operands.len();
        loop {
            let at = self.cursor.at;
            let label = block_number(&mut self.cursor)?;
            self.cursor.expect(b':')?;
            self.phi_operands.push(PhiOperand {
                label,
                value: value_number(&mut self.cursor)?,
                at,
            });
            skip_constant_hint(&mut self.cursor)?;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        let phi = self.builder.phi(ty, &[]);
        self.phis.push((phi, first..self.phi_operands.len()));
        Ok(phi)
    }

    pub(super) fn operand_list(&mut self) -> Parsed<()> {
        self.operands.clear();
        self.cursor.skip_comments();
        if self.cursor.at_line_end() || matches!(self.cursor.peek(), b')' | b'}') {
            return Ok(());
        }
        loop {
            let operand = self.operand()?;
            self.operands.push(operand);
            if !self.cursor.eat(b',') {
                return Ok(());
            }
        }
    }

    /// A value, or some of its components through a new `mov`.
    #[inline(always)]
    pub fn operand(&mut self) -> Parsed<Value> {
        let whole = self.whole_operand()?;
        if self.cursor.peek() == b'.' {
            self.swizzled(whole)
        } else {
            Ok(whole)
        }
    }

    fn swizzled(&mut self, whole: Value) -> Parsed<Value> {
        let ty = self.builder.ty(whole);
        Ok(match self.swizzle(whole)? {
            Some((swizzle, taken))
                if taken != ty.components || swizzle != Swizzle::new(0..taken) =>
            {
                self.builder.inst(
                    Op::Mov,
                    Type::vector(ty.bits, taken),
                    &[whole],
                    Attrs::Swizzle(swizzle),
                )
            }
            _ => whole,
        })
    }

    #[inline(always)]
    fn whole_operand(&mut self) -> Parsed<Value> {
        let value = self.bare_operand()?;
        skip_constant_hint(&mut self.cursor)?;
        Ok(value)
    }

    /// `%7`, and nothing after it.
    #[inline(always)]
    pub fn bare_operand(&mut self) -> Parsed<Value> {
        let at = self.cursor.at;
        let number = value_number(&mut self.cursor)?;
        self.values
            .get(number)
            .ok_or_else(|| Diagnostic::at(at, format!("%{number} is not defined before this use")))
    }

    /// `.xy`, and how many components it takes.
    #[inline]
    fn swizzle(&mut self, value: Value) -> Parsed<Option<(Swizzle, u8)>> {
        let at = self.cursor.at;
        if !self.cursor.eat(b'.') {
            return Ok(None);
        }
        let letters = self.cursor.word();
        let ty = self.builder.ty(value);
        let components = letters
            .iter()
            .filter_map(|&letter| spelling::component(letter).filter(|&c| c < ty.components));
        if !(1..=16).contains(&letters.len()) || components.clone().count() != letters.len() {
            return Err(Diagnostic::at(
                at,
                format!("`.{}` does not name components of a {ty}", shown(letters)),
            ));
        }
        let swizzle = Swizzle::new(components);
        skip_constant_hint(&mut self.cursor)?;
        Ok(Some((swizzle, letters.len() as u8)))
    }
}

/// `32x4`, or `vec4 32` in the older dialects.
fn result_type(cursor: &mut Cursor) -> Parsed<Type> {
    let at = cursor.at;
    let (bits, components) = if cursor.eat_text(b"vec") {
        let components = cursor.decimal()?;
        (cursor.decimal()?, components)
    } else {
        (
            cursor.decimal()?,
            if cursor.eat(b'x') {
                cursor.decimal()?
            } else {
                1
            },
        )
    };
    if !matches!((bits, components), (1 | 8 | 16 | 32 | 64, 1..=16)) {
        return Err(Diagnostic::at(
            at,
            "a type has 1 to 16 components of 1, 8, 16, 32 or 64 bits",
        ));
    }
    skip_marks(cursor);
    Ok(Type::vector(bits as u8, components as u8))
}

fn starts_value(cursor: &mut Cursor) -> bool {
    cursor.skip_comments();
    cursor.peek() == b'%' || cursor.rest().starts_with(b"ssa_")
}

/// `%7`, or `ssa_7` in the older dialects.
#[inline(always)]
fn value_number(cursor: &mut Cursor) -> Parsed<u32> {
    cursor.skip_comments();
    let at = cursor.at;
    if !cursor.eat(b'%') && !cursor.eat_text(b"ssa_") {
        return Err(cursor.expected("a value such as `%7`"));
    }
    u32::try_from(cursor.decimal()?)
        .map_err(|_| Diagnostic::at(at, "the number of this value is too large"))
}

/// A constant operand repeats its value in brackets, for the reader.
#[inline(always)]
fn skip_constant_hint(cursor: &mut Cursor) -> Parsed<()> {
    if cursor.eat(b'(') {
        cursor.take_while(|byte| !matches!(byte, b')' | b'%' | b'\n'));
        cursor.expect(b')')?;
    }
    Ok(())
}

fn flags(cursor: &mut Cursor) -> Parsed<Flags> {
    let mut flags = Flags::empty();
    loop {
        let at = cursor.at;
        if cursor.eat(b'!') {
            flags |= Flags::EXACT;
        } else if cursor.eat(b'.') {
            let word = cursor.word();
            let unknown = || Diagnostic::at(at, format!("unsupported modifier `.{}`", shown(word)));
            flags |= spelling::find(&FLAGS, word).ok_or_else(unknown)?;
        } else {
            return Ok(flags);
        }
    }
}

#[cold]
fn unknown_op(start: Cursor, name: &[u8], is_instruction: bool) -> Diagnostic {
    let name = shown(name);
    if name.is_empty() || !is_instruction {
        start.expected("an instruction")
    } else {
        start
            .error(format!("unsupported op `{name}`"))
            .suggesting(&name, spelling::op_names())
    }
}

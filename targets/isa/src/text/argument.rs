//! An operand as it is written, before it is known which of the op's places it fills.

use super::cursor::{Cursor, Parsed, quoted};
use super::expression::{Scope, Value};
use super::names;
use crate::{Half, Operand, Reg, Type, VgprList};
use half::{bf16, f16};

#[derive(Clone, Copy)]
pub enum Written {
    /// A register, or `off`.
    Register(Operand, Option<Half>),
    Integer(Value),
    Float(f64),
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub start: Cursor<'a>,
    pub written: Written,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    pub lit: bool,
}

impl<'a> Argument<'a> {
    pub fn plain(start: Cursor<'a>, written: Written) -> Self {
        Self {
            start,
            written,
            neg: false,
            abs: false,
            sext: false,
            lit: false,
        }
    }

    pub fn parse(cursor: &mut Cursor<'a>, scope: &Scope) -> Parsed<Self> {
        let (start, mut ahead) = (*cursor, *cursor);
        if cursor.eat("[") {
            let list = vgpr_list(cursor, scope)?;
            return Ok(Self::plain(start, Written::Register(list, None)));
        }
        // Before a number, a minus is its sign.
        let minus = ahead.eat("-")
            && (ahead.eat("|")
                || ahead.eat_word("abs", "(")
                || ahead.eat_word("lit", "(")
                || !matches!(register(&mut ahead, scope), Ok(None)))
            && cursor.eat("-");
        let [neg, sext, abs] = ["neg", "sext", "abs"].map(|name| cursor.eat_word(name, "("));
        let (bars, lit) = (cursor.eat("|"), cursor.eat_word("lit", "("));
        let written = match register(cursor, scope)?.or_else(|| float(cursor).map(Written::Float)) {
            Some(written) => written,
            None if bars => Written::Integer(scope.term(cursor)?),
            None => Written::Integer(scope.expression(cursor)?),
        };
        for (open, close) in [(lit, ")"), (bars, "|"), (abs, ")"), (sext, ")"), (neg, ")")] {
            if open {
                cursor.expect(close)?;
            }
        }
        Ok(Self {
            start,
            written,
            neg: neg != minus,
            abs: abs || bars,
            sext,
            lit,
        })
    }

    pub fn has_modifiers(&self) -> bool {
        self.neg || self.abs || self.sext || self.lit
    }

    /// The operand in a place of this type, and whether a constant must take the literal word.
    pub fn operand(&self, ty: Type) -> Parsed<(Operand, bool)> {
        let bits = match self.written {
            Written::Register(..) if self.lit => Err("`lit` is for constants"),
            Written::Register(operand, _) => return Ok((operand, false)),
            Written::Integer(Value {
                labels: 0,
                number,
                forward,
                ..
            }) => {
                integer_bits(number, ty, self.lit).map(|(bits, literal)| (bits, literal || forward))
            }
            Written::Integer(_) => {
                Err("an address is not known before loading; subtract another label from it")
            }
            Written::Float(value) => float_bits(value, ty).map(|bits| (bits, false)),
        };
        let (bits, literal) = bits.map_err(|cause| self.start.error(cause))?;
        Ok((
            Operand::Const(bits),
            (literal || self.lit) && ty.is_inline(bits),
        ))
    }
}

/// For a double, a number of 32 bits is the high half.
fn integer_bits(number: i64, ty: Type, lit: bool) -> Result<(u64, bool), &'static str> {
    let fits = |bits: u32| (-1 << (bits - 1)..1 << bits).contains(&number);
    match ty.bits() {
        16 if fits(16) => Ok(((number as u16).into(), ty == Type::B16 && number > 0x7fff)),
        32 if fits(32) => Ok(((number as u32).into(), false)),
        64 if ty.is_inline(number as u64) && !lit => Ok((number as u64, false)),
        64 if fits(32) => Ok((ty.literal_value(number as u32), ty != Type::F64 || lit)),
        64 if ty.fits_literal(number as u64) => Ok((number as u64, false)),
        16 => Err("the number does not fit 16 bits"),
        _ => Err("the number does not fit 32 bits"),
    }
}

fn float_bits(value: f64, ty: Type) -> Result<u64, &'static str> {
    let single = (value as f32).to_bits();
    let (bits, finite) = match ty {
        Type::F16 | Type::PackedF16 => (
            f16::from_f64(value).to_bits().into(),
            f16::from_f64(value).is_finite(),
        ),
        // The inline 1/2π is cut off, not rounded.
        Type::PackedBf16 if Type::F32.is_inline(single.into()) => ((single >> 16).into(), true),
        Type::PackedBf16 => (
            bf16::from_f64(value).to_bits().into(),
            bf16::from_f64(value).is_finite(),
        ),
        _ if ty.bits() == 64 => (value.to_bits(), value.is_finite()),
        _ => (single.into(), (value as f32).is_finite()),
    };
    match ty {
        _ if !finite => Err("the number is too large for the operand's type"),
        _ if ty.is_inline(bits) => Ok(bits),
        Type::F64 if !ty.fits_literal(bits) => {
            Err("a literal holds only the high 32 bits of a double")
        }
        Type::B16 | Type::B64 | Type::I64 => {
            Err("this integer operand takes a float only if it is an inline constant")
        }
        _ => Ok(bits),
    }
}

/// A decimal number with a point or an exponent.
fn float(cursor: &mut Cursor) -> Option<f64> {
    let mut ahead = *cursor;
    let sign = if ahead.eat("-") { -1.0 } else { 1.0 };
    let (rest, mut length) = (ahead.rest(), ahead.peek_word().len());
    if rest[..length].ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
        length += 1 + rest[length + 1..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
    }
    let text = ahead.take(length);
    let value: f64 = text
        .contains(['.', 'e', 'E'])
        .then(|| text.parse().ok())??;
    *cursor = ahead;
    Some(sign * value)
}

/// What follows the `[` of a scattered address. Brackets round one operand change nothing.
fn vgpr_list(cursor: &mut Cursor, scope: &Scope) -> Parsed<Operand> {
    let mut regs = Vec::new();
    loop {
        let start = *cursor;
        let operand = match register(cursor, scope)? {
            Some(Written::Register(operand, None)) if operand.is_vector() => operand,
            _ => return Err(start.error("expected a VGPR")),
        };
        if regs.is_empty() && cursor.eat("]") {
            return Ok(operand);
        }
        regs.extend(operand.regs());
        let list = VgprList::new(&regs).ok_or_else(|| {
            start.error(format!("a list holds up to {} VGPRs", VgprList::CAPACITY))
        })?;
        if cursor.eat("]") {
            return Ok(Operand::List(list));
        }
        cursor.expect(",")?;
    }
}

/// Leaves the cursor alone if no register is next.
fn register(cursor: &mut Cursor, scope: &Scope) -> Parsed<Option<Written>> {
    let (start, mut ahead) = (*cursor, *cursor);
    let word = ahead.word();
    let special = names::REGISTERS
        .iter()
        .find(|(name, ..)| name.eq_ignore_ascii_case(word));
    let special = special.map(|&(_, reg, dwords)| Operand::reg(reg, dwords.max(1)));
    if let Some(operand) = special.or(word.eq_ignore_ascii_case("off").then_some(Operand::None)) {
        *cursor = ahead;
        return Ok(Some(Written::Register(operand, None)));
    }

    let (prefix, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_alphabetic).count());
    let files = [
        ("v", Reg::VGPR0, 256),
        ("s", Reg(0), 106),
        ("a", Reg::AGPR0, 256),
        ("acc", Reg::AGPR0, 256),
        ("ttmp", Reg::TTMP0, 16),
    ];
    let Some(&(name, base, count)) = files
        .iter()
        .find(|file| file.0.eq_ignore_ascii_case(prefix))
    else {
        return Ok(None);
    };
    let (digits, mut suffix) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let (first, last) = if rest.is_empty() && ahead.eat("[") {
        let first = scope.number(&mut ahead, 0..=count - 1)?;
        let last = if ahead.eat(":") {
            scope.number(&mut ahead, first..=(first + 31).min(count - 1))?
        } else {
            first
        };
        ahead.expect("]")?;
        suffix = if ahead.rest().starts_with('.') {
            ahead.word()
        } else {
            ""
        };
        (first, last)
    } else if digits.is_empty() || !(suffix.is_empty() || suffix.starts_with('.')) {
        return Ok(None);
    } else {
        let number = digits.parse().ok().filter(|&number| number < count);
        let number = number.ok_or_else(|| {
            start.error(format!(
                "there is no {}; the last is {name}{}",
                quoted(word),
                count - 1
            ))
        })?;
        (number, number)
    };
    let half = match suffix {
        "" => None,
        ".l" | ".L" if base == Reg::VGPR0 => Some(Half::Low),
        ".h" | ".H" if base == Reg::VGPR0 => Some(Half::High),
        _ => return Err(start.error("only a VGPR has a suffix, which is `.l` or `.h`")),
    };
    *cursor = ahead;
    Ok(Some(Written::Register(
        Operand::reg(base.offset(first as u32), (last - first + 1) as u8),
        half,
    )))
}

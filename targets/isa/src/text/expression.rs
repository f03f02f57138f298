//! Integer expressions over symbols and labels, with the precedence of the GNU assembler.

use super::cursor::{Cursor, Parsed, quoted};
use crate::Target;
use shc_support::HashMap;
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::RangeInclusive;

const MAX_NESTING: u32 = 64;
/// The parts of `symbol@rel32@lo` and its like.
const RELOCATIONS: [&str; 8] = [
    "rel32",
    "rel64",
    "abs32",
    "abs64",
    "gotpcrel",
    "gotpcrel32",
    "lo",
    "hi",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub number: i64,
    /// Labels added less labels subtracted: 0 for a plain number, 1 for an address.
    pub labels: i64,
    /// It depends on something defined further down, so it must not decide any size.
    pub forward: bool,
    /// A stand-in for what no pass has computed yet, or only a linker can. It is 0.
    pub unknown: bool,
}

impl Value {
    pub const UNKNOWN: Self = Self {
        number: 0,
        labels: 0,
        forward: true,
        unknown: true,
    };

    /// Whether it is a number that depends on no address and on nothing further down.
    pub fn is_plain(&self) -> bool {
        self.labels == 0 && !self.forward
    }
}

/// LLVM defines these as the three parts of the target's number: 10, 3 and 0 for gfx1030.
const VERSION_SYMBOLS: [[&str; 3]; 2] = [
    [
        ".amdgcn.gfx_generation_number",
        ".amdgcn.gfx_generation_minor",
        ".amdgcn.gfx_generation_stepping",
    ],
    [
        ".option.machine_version_major",
        ".option.machine_version_minor",
        ".option.machine_version_stepping",
    ],
];

/// A symbol whose value cannot be had is a fault only where it is used: listings define many that
/// no code needs.
pub type Symbols<'a> = HashMap<Cow<'a, str>, Option<Value>>;

#[derive(Default)]
pub struct Scope<'a> {
    pub symbols: Symbols<'a>,
    /// The symbols at the end of the pass before, if there was one.
    pub earlier: Option<Symbols<'a>>,
    /// The value of `.`.
    pub here: i64,
    /// Relocations are resolved, rather than left as 0.
    pub links: bool,
    pub looked_ahead: Cell<bool>,
    pub used_unknown: Cell<bool>,
    pub used_label: Cell<bool>,
    pub used_relocation: Cell<bool>,
}

/// Longer spellings first, with their precedence.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<<", 6), (">>", 6),
    ("<", 3), (">", 3), ("+", 4), ("-", 4), ("|", 5), ("^", 5), ("&", 5), ("*", 6), ("/", 6), ("%", 6),
];

impl Scope<'_> {
    /// With the symbols that every listing starts with.
    pub fn new(target: Target) -> Self {
        let number: i64 = target.info().name["gfx".len()..]
            .parse()
            .expect("no target has a hexadecimal digit");
        let parts = [number / 100, number / 10 % 10, number % 10].map(|number| {
            Some(Value {
                number,
                ..Value::default()
            })
        });
        let symbols = VERSION_SYMBOLS
            .into_iter()
            .flat_map(|names| names.map(Cow::from).into_iter().zip(parts));
        Self {
            symbols: symbols.collect(),
            ..Self::default()
        }
    }

    /// The value of the rest of a line, if it has one.
    pub fn whole_expression(&self, mut cursor: Cursor) -> Option<Value> {
        self.expression(&mut cursor)
            .ok()
            .filter(|_| cursor.is_done())
    }

    pub fn expression(&self, cursor: &mut Cursor) -> Parsed<Value> {
        self.binary(cursor, 0, 0)
    }

    /// An expression without operators outside parentheses, as between the bars of an absolute
    /// value.
    pub fn term(&self, cursor: &mut Cursor) -> Parsed<Value> {
        self.unary(cursor, 0)
    }

    /// A number that is known where it stands.
    pub fn number(&self, cursor: &mut Cursor, range: RangeInclusive<i64>) -> Parsed<i64> {
        let (start, value) = (*cursor, self.expression(cursor)?);
        match value {
            Value { forward: true, .. } => {
                Err(start.error("this needs a value that is defined above it"))
            }
            Value {
                labels: 0, number, ..
            } if range.contains(&number) => Ok(number),
            _ => Err(start.error(format!(
                "expected a number from {} to {}",
                range.start(),
                range.end()
            ))),
        }
    }

    fn binary(&self, cursor: &mut Cursor, above: u8, depth: u32) -> Parsed<Value> {
        let mut left = self.unary(cursor, depth)?;
        while let Some(&(operator, level)) = OPERATORS
            .iter()
            .find(|(symbol, _)| cursor.rest().starts_with(symbol))
            && level > above
        {
            let start = *cursor;
            cursor.eat(operator);
            let right = self.binary(cursor, level, depth + 1)?;
            left = apply(operator, left, right).map_err(|cause| start.error(cause))?;
        }
        Ok(left)
    }

    fn unary(&self, cursor: &mut Cursor, depth: u32) -> Parsed<Value> {
        let start = *cursor;
        if depth > MAX_NESTING {
            return Err(start.error(format!(
                "the expression is nested more than {MAX_NESTING} deep"
            )));
        }
        for (symbol, operator, left) in
            [("-", "-", 0), ("+", "+", 0), ("~", "^", -1), ("!", "!", 0)]
        {
            if cursor.eat(symbol) {
                let (left, right) = (
                    Value {
                        number: left,
                        ..Value::default()
                    },
                    self.unary(cursor, depth + 1)?,
                );
                return apply(operator, left, right).map_err(|cause| start.error(cause));
            }
        }
        if cursor.eat("(") {
            let inner = self.binary(cursor, 0, depth + 1)?;
            return cursor.expect(")").map(|()| inner);
        }
        match cursor.name() {
            "" => Err(start.error("expected a register, a number or a symbol")),
            "." => Ok(Value {
                number: self.here,
                labels: 1,
                ..Value::default()
            }),
            name if self.links && cursor.rest().starts_with('@') => {
                self.relative(start, name, cursor, depth)
            }
            _ if cursor.rest().starts_with('@') => {
                while cursor.eat("@") {
                    cursor.one_of(&RELOCATIONS)?;
                }
                self.used_relocation.set(true);
                Ok(Value::UNKNOWN)
            }
            word if word
                .strip_suffix(['b', 'f'])
                .is_some_and(|label| label.parse::<u32>().is_ok()) =>
            {
                Err(start.error("numbered labels are not supported; give the label a name"))
            }
            word if word.starts_with(|first: char| first.is_ascii_digit()) => {
                let number = integer(word).ok_or_else(|| {
                    start.error(format!("{} is not an integer of 64 bits", quoted(word)))
                })?;
                Ok(Value {
                    number,
                    ..Value::default()
                })
            }
            name => {
                let value = self
                    .symbol(name)
                    .map_err(|cause| start.error(format!("{} {cause}", quoted(name))))?;
                self.used_unknown
                    .set(self.used_unknown.get() || value.unknown);
                self.used_label
                    .set(self.used_label.get() || value.labels != 0);
                Ok(value)
            }
        }
    }

    /// A half of the distance from the instruction's literal to a symbol. What is added to it
    /// counts before the halving.
    fn relative(
        &self,
        start: Cursor,
        name: &str,
        cursor: &mut Cursor,
        depth: u32,
    ) -> Parsed<Value> {
        let mut has = |part| cursor.eat("@") && cursor.eat_word(part, "");
        let half = has("rel32")
            .then(|| cursor.eat("@"))
            .filter(|&has_half| has_half);
        half.ok_or_else(|| {
            start.error("of the relocations, only `@rel32@lo` and `@rel32@hi` can be linked")
        })?;
        let shift = 32 * cursor.one_of(&["lo", "hi"])?;
        let addend = if cursor.rest().starts_with(['+', '-']) {
            self.unary(cursor, depth + 1)?.number
        } else {
            0
        };
        let symbol = self
            .symbol(name)
            .map_err(|cause| start.error(format!("{} {cause}", quoted(name))))?;
        self.used_relocation.set(true);
        self.used_unknown
            .set(self.used_unknown.get() || symbol.unknown);
        let distance = symbol
            .number
            .wrapping_add(addend)
            .wrapping_sub(self.here + 4);
        Ok(Value {
            number: ((distance >> shift) as i32).into(),
            labels: 0,
            forward: true,
            ..symbol
        })
    }

    fn symbol(&self, name: &str) -> Result<Value, &'static str> {
        const NO_VALUE: &str = "has no value that code can use";
        if let Some(value) = self.symbols.get(name) {
            return value.ok_or(NO_VALUE);
        }
        self.looked_ahead.set(true);
        let Some(earlier) = &self.earlier else {
            return Ok(Value::UNKNOWN);
        };
        Ok(Value {
            forward: true,
            ..earlier
                .get(name)
                .ok_or("is not a register, and is not defined")?
                .ok_or(NO_VALUE)?
        })
    }
}

fn integer(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .map(|bits| bits as i64)
}

fn apply(operator: &str, left: Value, right: Value) -> Result<Value, &'static str> {
    let (forward, a, b) = (left.forward || right.forward, left.number, right.number);
    if left.unknown || right.unknown {
        return Ok(Value {
            forward,
            unknown: true,
            ..Value::default()
        });
    }
    let labels = match operator {
        "+" => left.labels.wrapping_add(right.labels),
        "-" => left.labels.wrapping_sub(right.labels),
        _ if left.labels != 0 || right.labels != 0 => {
            return Err("an address can only be added to or subtracted from");
        }
        _ => 0,
    };
    let number = match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" | "%" if b == 0 => return Err("division by zero"),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" | ">>" if !(0..64).contains(&b) => return Err("a shift must be by 0 to 63 bits"),
        "<<" => a << b,
        ">>" => (a as u64 >> b) as i64,
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "!" => i64::from(b == 0),
        "||" => i64::from(a != 0 || b != 0),
        "&&" => i64::from(a != 0 && b != 0),
        // A comparison that holds is all ones.
        "==" => -i64::from(a == b),
        "!=" | "<>" => -i64::from(a != b),
        "<=" => -i64::from(a <= b),
        ">=" => -i64::from(a >= b),
        "<" => -i64::from(a < b),
        _ => -i64::from(a > b),
    };
    Ok(Value {
        number,
        labels,
        forward,
        unknown: false,
    })
}

//! The `.if` family.

use super::origins::Line;
use crate::text::cursor::{Cursor, Parsed, quoted};
use crate::text::expression::Scope;

/// An `.if` whose `.endif` is still to come.
pub struct Condition {
    pub line: Line,
    pub arm: Arm,
    pub has_else: bool,
}

/// What becomes of the lines of the current arm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arm {
    Taken,
    /// They are skipped, and a later arm may be taken.
    NotYet,
    /// They are skipped, and so is every later arm.
    Over,
}

impl Arm {
    pub fn taken_if(holds: bool) -> Self {
        if holds { Self::Taken } else { Self::NotYet }
    }
}

/// What a directive of the family asks.
#[derive(Clone, Copy)]
pub enum Test {
    Number(fn(i64) -> bool),
    /// Whether the symbol is defined, or with `false` whether it is not. The others go likewise.
    Defined(bool),
    Blank(bool),
    /// Two texts, parted by a comma.
    SameText(bool),
    /// Two texts in quotes.
    SameString(bool),
}

impl Test {
    /// The directive is in lower case.
    pub fn of(directive: &str) -> Option<Self> {
        Some(match directive {
            ".if" | ".ifne" => Self::Number(|number| number != 0),
            ".ifeq" => Self::Number(|number| number == 0),
            ".ifge" => Self::Number(|number| number >= 0),
            ".ifgt" => Self::Number(|number| number > 0),
            ".ifle" => Self::Number(|number| number <= 0),
            ".iflt" => Self::Number(|number| number < 0),
            ".ifdef" => Self::Defined(true),
            ".ifndef" | ".ifnotdef" => Self::Defined(false),
            ".ifb" => Self::Blank(true),
            ".ifnb" => Self::Blank(false),
            ".ifc" => Self::SameText(true),
            ".ifnc" => Self::SameText(false),
            ".ifeqs" => Self::SameString(true),
            ".ifnes" => Self::SameString(false),
            _ => return None,
        })
    }

    pub fn holds(self, mut cursor: Cursor, scope: &Scope) -> Parsed<bool> {
        let start = cursor;
        let holds = match self {
            Self::Number(test) => test(known_number(&mut cursor, scope)?),
            Self::Defined(wanted) => match cursor.name() {
                "" => return Err(start.error("expected the name of a symbol")),
                name => scope.symbols.contains_key(name) == wanted,
            },
            Self::Blank(wanted) => return Ok(cursor.is_done() == wanted),
            Self::SameText(wanted) => {
                let first = text_before_comma(&mut cursor)?;
                return Ok((first == cursor.rest()) == wanted);
            }
            Self::SameString(wanted) => {
                let first = cursor.string()?;
                cursor.expect(",")?;
                (first == cursor.string()?) == wanted
            }
        };
        cursor.expect_end().map(|()| holds)
    }
}

/// Takes the comma too. One in quotes does not count.
fn text_before_comma<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    let start = *cursor;
    while let Some(first) = cursor.rest().chars().next().filter(|&first| first != ',') {
        _ = if first == '"' {
            cursor.string()?
        } else {
            cursor.take(first.len_utf8())
        };
    }
    let text = &start.rest()[..cursor.offset() - start.offset()];
    cursor.expect(",").map(|()| text.trim_end())
}

/// An expression that decides which lines there are, and so comes before any address.
pub fn known_number(cursor: &mut Cursor, scope: &Scope) -> Parsed<i64> {
    let start = *cursor;
    match scope.expression(cursor)? {
        value if value.is_plain() => Ok(value.number),
        _ => Err(start.error(format!(
            "{} needs symbols that are defined above it, and cannot depend on an address",
            quoted(start.rest()[..cursor.offset() - start.offset()].trim_end())
        ))),
    }
}

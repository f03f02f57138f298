//! A line of a kernel descriptor.

use super::cursor::{Cursor, Parsed};
use super::expression::{Scope, Value};

/// `.amdhsa_ieee_mode 1`, or `float_mode = 192`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assignment {
    /// In lower case.
    pub name: String,
    /// The offset of the name in the text.
    pub source: usize,
    /// The value as it is written.
    pub expression: String,
    /// What that comes to, or why it has no value.
    pub value: Result<i64, shc_support::Diagnostic>,
}

impl Assignment {
    pub(super) fn read(mut line: Cursor, scope: &Scope) -> Self {
        let (source, name) = (line.offset(), line.word().to_ascii_lowercase());
        line.eat("=");
        Self {
            name,
            source,
            expression: line.rest().into(),
            value: number(line, scope),
        }
    }
}

fn number(start: Cursor, scope: &Scope) -> Parsed<i64> {
    let mut cursor = start;
    match scope.expression(&mut cursor)? {
        Value {
            number,
            labels: 0,
            unknown: false,
            ..
        } => cursor.expect_end().map(|()| number),
        _ => Err(start.error("expected a number")),
    }
}

//! The parameters of a macro, the arguments of its uses, and putting the one in place of the other.

use super::origins::Line;
use crate::text::cursor::{Cursor, Parsed, is_in_word, quoted};
use shc_support::HashMap;
use std::fmt::Write;
use std::rc::Rc;

/// The head of a macro, or the one parameter of an `.irp`.
#[derive(Default)]
pub struct Signature {
    parameters: Vec<Parameter>,
    by_name: HashMap<String, usize>,
    /// The indices of those marked `:req`.
    required: Vec<usize>,
}

struct Parameter {
    name: String,
    default: String,
    /// It is marked `:vararg`, and so takes the rest of the line as it stands.
    takes_rest: bool,
}

pub struct Macro {
    pub name: Rc<str>,
    pub signature: Rc<Signature>,
    pub body: Rc<[Line]>,
    /// How often it has been used.
    pub uses: u64,
}

/// By the index of their parameter.
pub type Arguments = HashMap<usize, String>;

impl Signature {
    /// Reads `a, b:req, c=1, rest:vararg`. The commas are optional.
    pub fn read(mut cursor: Cursor) -> Parsed<Self> {
        let mut signature = Self::default();
        while !cursor.is_done() {
            if signature
                .parameters
                .last()
                .is_some_and(|last| last.takes_rest)
            {
                return Err(cursor.error("a `:vararg` parameter must be the last"));
            }
            let index = signature.add(&mut cursor)?;
            if cursor.eat(":") {
                match cursor.one_of(&["req", "vararg"])? {
                    0 => signature.required.push(index),
                    _ => signature.parameters[index].takes_rest = true,
                }
            }
            if cursor.eat("=") {
                signature.parameters[index].default = argument(&mut cursor)?;
            }
            cursor.eat(",");
        }
        Ok(signature)
    }

    /// Reads the name of one more parameter, and returns its index.
    pub fn add(&mut self, cursor: &mut Cursor) -> Parsed<usize> {
        let start = *cursor;
        let name = cursor.word();
        let index = self.parameters.len();
        if name.is_empty() {
            return Err(start.error("expected the name of a parameter"));
        } else if self.by_name.insert(name.into(), index).is_some() {
            return Err(start.error(format!("there are two parameters named {}", quoted(name))));
        }
        self.parameters.push(Parameter {
            name: name.into(),
            default: String::new(),
            takes_rest: false,
        });
        Ok(index)
    }

    /// Reads the arguments of a use, which stands at its macro's name. An empty one is not given.
    pub fn arguments(&self, start: Cursor) -> Parsed<Arguments> {
        let mut cursor = start;
        let name = cursor.word();
        let mut arguments = Arguments::default();
        let mut has_keywords = false;
        let mut position = 0;
        while !cursor.is_done() {
            let index = match self.keyword(&mut cursor)? {
                Some(index) => {
                    has_keywords = true;
                    index
                }
                None if has_keywords => {
                    return Err(cursor.error("after an argument with a name, all need one"));
                }
                None if position < self.parameters.len() => position,
                None => {
                    return Err(
                        cursor.error(format!("{} takes {position} argument(s)", quoted(name)))
                    );
                }
            };
            let value = if self.parameters[index].takes_rest {
                cursor.take(cursor.rest().len()).to_owned()
            } else {
                argument(&mut cursor)?
            };
            if !value.is_empty() {
                arguments.insert(index, value);
            }
            cursor.eat(",");
            position += 1;
        }
        match self
            .required
            .iter()
            .find(|index| !arguments.contains_key(index))
        {
            Some(&index) => Err(start.error(format!(
                "{} needs a value for {}",
                quoted(name),
                quoted(&self.parameters[index].name)
            ))),
            None => Ok(arguments),
        }
    }

    /// Takes `name=`, if that is next.
    fn keyword(&self, cursor: &mut Cursor) -> Parsed<Option<usize>> {
        let mut ahead = *cursor;
        let name = ahead.word();
        if name.is_empty() || ahead.rest().starts_with("==") || !ahead.eat("=") {
            return Ok(None);
        }
        let unknown = || {
            let names = self
                .parameters
                .iter()
                .map(|parameter| parameter.name.as_str());
            cursor
                .error(format!("the macro has no parameter {}", quoted(name)))
                .suggesting(name, names)
        };
        let index = *self.by_name.get(name).ok_or_else(unknown)?;
        *cursor = ahead;
        Ok(Some(index))
    }
}

/// Reads up to a comma or a blank outside parentheses. Quotes are dropped, and so are the blanks
/// around an operator.
pub fn argument(cursor: &mut Cursor) -> Parsed<String> {
    let start = *cursor;
    let mut value = String::new();
    let mut depth = 0usize;
    let mut follows_blank = false;
    while let Some(first) = cursor.rest().chars().next() {
        let operator = operator_length(cursor.rest());
        if depth == 0 && (first == ',' || (follows_blank && operator.is_none())) {
            break;
        }
        let before = cursor.offset();
        let (token, length) = match first {
            '=' if operator.is_none() => {
                return Err(cursor.error("an argument with a `=` must be in quotes"));
            }
            '"' => {
                let inner = cursor.string()?;
                (inner, inner.len() + 2)
            }
            _ => {
                let token = cursor.take(operator.unwrap_or(first.len_utf8()));
                (token, token.len())
            }
        };
        value += token;
        match first {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let blanks = cursor.offset() - before - length;
        if depth > 0 {
            value.extend(std::iter::repeat_n(' ', blanks));
        }
        follows_blank = blanks > 0 && operator.is_none();
    }
    if depth > 0 {
        Err(start.error("this argument lacks a `)`"))
    } else {
        Ok(value)
    }
}

/// The length of the operator that the text starts with. Blanks beside one part no arguments.
fn operator_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'=' | b'!' | b'<' | b'>', b'=', ..] => Some(2),
        [
            b'+' | b'-' | b'*' | b'/' | b'~' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>',
            ..,
        ] => Some(1),
        _ => None,
    }
}

/// What the backslashes of a body stand for.
#[derive(Default)]
pub struct Bindings {
    pub signature: Rc<Signature>,
    pub arguments: Arguments,
    /// `\@`: the uses of all macros before this one. A `.rept` leaves it as it stands.
    pub serial: Option<u64>,
    /// `\+`: the earlier uses of this macro, or the earlier repetitions.
    pub count: u64,
}

impl Bindings {
    /// Nothing, if the result would be longer than `room`.
    pub fn substitute(&self, mut rest: &str, room: usize) -> Option<String> {
        let mut text = String::with_capacity(rest.len());
        while let Some((before, after)) = rest.split_once('\\') {
            text += before;
            let name = &after[..after.bytes().take_while(|&byte| is_in_word(byte)).count()];
            let taken = if let Some(&index) = self.signature.by_name.get(name) {
                text += self
                    .arguments
                    .get(&index)
                    .unwrap_or(&self.signature.parameters[index].default);
                name.len()
            } else if let Some(number) = self.counter(after) {
                write!(text, "{number}").ok()?;
                1
            } else if after.starts_with("()") {
                2
            } else {
                // It may be a parameter of a macro that this one defines.
                text.push('\\');
                0
            };
            rest = &after[taken..];
            if text.len() > room {
                return None;
            }
        }
        Some(text + rest)
    }

    fn counter(&self, after_backslash: &str) -> Option<u64> {
        match after_backslash.bytes().next()? {
            b'@' => self.serial,
            b'+' => Some(self.count),
            _ => None,
        }
    }
}

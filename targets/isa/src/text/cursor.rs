//! A place in one line of assembly, and the tokens that can be read there.

use shc_support::{Diagnostic, without_line_number};

pub type Parsed<T = ()> = Result<T, Diagnostic>;

/// The text with spaces for comments, colour codes and every other kind of blank, and `\n` for
/// every line end, so that each byte keeps its offset.
pub fn without_comments(text: &str) -> Parsed<String> {
    let mut clean = String::with_capacity(text.len());
    let mut line_is_blank = true;
    while let Some(first) = text[clean.len()..].chars().next() {
        let rest = &text[clean.len()..];
        let line_end = || rest.find(['\n', '\r']).unwrap_or(rest.len());
        let (length, keep) = match first {
            ';' => (line_end(), false),
            '#' if line_is_blank => (line_end(), false),
            '/' if rest.starts_with("//") => (line_end(), false),
            '/' if rest.starts_with("/*") => {
                let end = rest[2..]
                    .find("*/")
                    .ok_or_else(|| Diagnostic::at(clean.len(), "this comment is never closed"))?;
                (end + 4, false)
            }
            '\x1b' if rest.starts_with("\x1b[") => (colour_code_length(rest), false),
            '"' => (
                rest[1..]
                    .find(['"', '\n', '\r'])
                    .filter(|&end| rest[1 + end..].starts_with('"'))
                    .map_or(1, |end| end + 2),
                true,
            ),
            _ => (
                first.len_utf8(),
                !first.is_whitespace() && first != '\u{feff}',
            ),
        };
        match first {
            '\n' | '\r' => clean.push('\n'),
            _ if keep => clean.push_str(&rest[..length]),
            _ => clean.extend(std::iter::repeat_n(' ', length)),
        }
        line_is_blank = matches!(first, '\n' | '\r') || (line_is_blank && !keep);
    }
    Ok(clean)
}

/// Of a terminal's `ESC [ 1;31 m`.
fn colour_code_length(text: &str) -> usize {
    let end = 2 + text[2..]
        .bytes()
        .take_while(|&byte| byte.is_ascii_digit() || byte == b';')
        .count();
    end + usize::from(text[end..].starts_with(['m', 'K']))
}

/// A cursor for each line of cleaned text.
pub fn lines(text: &str) -> impl Iterator<Item = Cursor<'_>> {
    let mut end = 0;
    text.split_inclusive('\n').map(move |text| {
        let start = end;
        end += text.len();
        let cursor = line(text);
        Cursor {
            end: start + cursor.end,
            ..cursor
        }
    })
}

/// A cursor for one line of cleaned text.
pub fn line(text: &str) -> Cursor<'_> {
    let text = text.trim_end();
    Cursor {
        rest: without_line_number(text.trim_start()),
        end: text.len(),
    }
}

/// Whether a name or a number can hold this byte.
pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// It always stands on a token or at the end of the line.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a str,
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// The offset in the whole text.
    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.offset(), message)
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.error(format!("expected `{symbol}`")))
        }
    }

    pub fn expect_end(&self) -> Parsed {
        if self.is_done() {
            Ok(())
        } else {
            Err(self.error("expected the end of the line"))
        }
    }

    /// A name or a number, or nothing.
    pub fn word(&mut self) -> &'a str {
        self.take(
            self.rest
                .bytes()
                .position(|byte| !is_in_word(byte))
                .unwrap_or(self.rest.len()),
        )
    }

    pub fn peek_word(mut self) -> &'a str {
        self.word()
    }

    /// Takes `name` and the `symbol` after it if both are next, in any letter case.
    pub fn eat_word(&mut self, name: &str, symbol: &str) -> bool {
        let mut ahead = *self;
        let found =
            ahead.word().eq_ignore_ascii_case(name) && (symbol.is_empty() || ahead.eat(symbol));
        if found {
            *self = ahead;
        }
        found
    }

    /// Text in quotes, or else a word.
    pub fn name(&mut self) -> &'a str {
        self.in_quotes().unwrap_or_else(|| self.word())
    }

    /// Text in quotes.
    pub fn string(&mut self) -> Parsed<&'a str> {
        self.in_quotes()
            .ok_or_else(|| self.error("expected a text between two `\"`"))
    }

    fn in_quotes(&mut self) -> Option<&'a str> {
        let length = self.rest.strip_prefix('"')?.find('"')?;
        Some(&self.take(length + 2)[1..][..length])
    }

    /// The name and the expression, if the line is `name = x`, `.set name, x` or the like.
    pub fn assignment(mut self) -> Option<(&'a str, Self)> {
        let word = self.word();
        if self.eat("=") {
            return Some((word, self)).filter(|_| !word.is_empty());
        }
        let is_directive = [".set", ".equ", ".equiv"]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(word));
        let name = is_directive.then(|| self.name())?;
        self.eat(",").then_some((name, self))
    }

    /// The index of the next word among `names`.
    pub fn one_of(&mut self, names: &[&str]) -> Parsed<usize> {
        let (start, word) = (*self, self.word());
        let index = names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(word));
        index.ok_or_else(|| start.error(format!("expected one of {}", names.join(", "))))
    }
}

/// A word of the input, cut short enough for a message.
pub fn quoted(word: &str) -> String {
    format!("`{word:.60}`")
}

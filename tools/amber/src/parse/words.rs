//! Splits a script into lines of words, without comments and with continued lines joined.

use crate::format::Scalar;
use shc_support::Diagnostic;

pub type Parsed<T = ()> = Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl Word<'_> {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.at, message)
    }

    pub fn is_not(self, wanted: &str) -> Diagnostic {
        let upper = self.text.to_ascii_uppercase();
        let is_keyword = wanted
            .split(|c: char| !c.is_ascii_uppercase() && !"_-".contains(c))
            .any(|word| word == upper);
        let hint = if is_keyword {
            " (keywords are in upper case)"
        } else {
            ""
        };
        self.error(format!(
            "expected {wanted}, found `{:.40}`{hint}",
            self.text
        ))
    }

    pub fn bits(self, scalar: Scalar) -> Parsed<u64> {
        scalar.parse(self.text).map_err(|cause| self.error(cause))
    }

    /// A decimal or hexadecimal integer from 0 to `limit`.
    pub fn count(self, what: &str, limit: u32) -> Parsed<u32> {
        let number = match self.text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => self.text.parse(),
        };
        match number.map_err(|_| self.is_not(what))? {
            number if number > limit.into() => {
                Err(self.error(format!("{what} can be at most {limit}")))
            }
            number => Ok(number as u32),
        }
    }
}

#[derive(Clone)]
pub struct Words<'a> {
    text: &'a str,
    at: usize,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = &self.text[self.at..];
        &rest[..rest.find('\n').unwrap_or(rest.len())]
    }

    fn skip_line(&mut self) {
        self.at = (self.at + self.rest_of_line().len() + 1).min(self.text.len());
    }

    /// The next word on this line.
    pub fn word(&mut self) -> Option<Word<'a>> {
        loop {
            let rest = self.text[self.at..].trim_start_matches(|c| c != '\n' && is_space(c));
            self.at = self.text.len() - rest.len();
            let text = &rest[..rest.find(|c| c == '#' || is_space(c)).unwrap_or(rest.len())];
            if text == "\\" && self.rest_of_line().trim_end() == "\\" {
                self.skip_line();
                continue;
            }
            let word = Word { text, at: self.at };
            self.at += text.len();
            return (!text.is_empty()).then_some(word);
        }
    }

    /// The next word on this line or a later one.
    pub fn any_word(&mut self) -> Option<Word<'a>> {
        loop {
            match self.word() {
                None if self.at < self.text.len() => self.skip_line(),
                word => return word,
            }
        }
    }

    /// All that is left of this line, up to a comment.
    pub fn remainder(&mut self) -> Word<'a> {
        self.at = self.peek().map_or(self.at, |word| word.at);
        let word = Word {
            text: self
                .rest_of_line()
                .split('#')
                .next()
                .unwrap_or("")
                .trim_end(),
            at: self.at,
        };
        self.at += word.text.len();
        word
    }

    pub fn peek(&self) -> Option<Word<'a>> {
        self.clone().word()
    }

    pub fn need(&mut self, what: &str) -> Parsed<Word<'a>> {
        self.word().ok_or_else(|| {
            Diagnostic::at(
                self.at,
                format!("expected {what} before the end of the line"),
            )
        })
    }

    /// Takes the keyword if it comes next.
    pub fn take(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|word| word.text == keyword) && self.word().is_some()
    }

    pub fn keyword(&mut self, keyword: &str) -> Parsed {
        let word = self.need(keyword)?;
        if word.text == keyword {
            Ok(())
        } else {
            Err(word.is_not(keyword))
        }
    }

    pub fn count(&mut self, what: &str, limit: u32) -> Parsed<u32> {
        self.need(what)?.count(what, limit)
    }

    pub fn positive_count(&mut self, what: &str, limit: u32) -> Parsed<u32> {
        let word = self.need(what)?;
        match word.count(what, limit)? {
            0 => Err(word.error(format!("{what} cannot be 0"))),
            count => Ok(count),
        }
    }

    pub fn byte(&mut self, what: &str) -> Parsed<u8> {
        Ok(self.count(what, u8::MAX.into())? as u8)
    }

    /// `on` or `off`.
    pub fn switch(&mut self) -> Parsed<bool> {
        self.one_of(&[("on", true), ("off", false)])
    }

    /// A keyword, and a number after it.
    pub fn named_number(&mut self, keyword: &str) -> Parsed<f32> {
        self.keyword(keyword)?;
        self.number("a number")
    }

    /// A finite float.
    pub fn number(&mut self, what: &str) -> Parsed<f32> {
        let word = self.need(what)?;
        let number = word.text.parse().ok().filter(|it: &f32| it.is_finite());
        number.ok_or_else(|| word.is_not(what))
    }

    /// The value that a table gives the next word.
    pub fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Parsed<T> {
        let names: Vec<_> = table.iter().map(|row| row.0).collect();
        let wanted = format!("one of {}", names.join(", "));
        let word = self.need(&wanted)?;
        let row = table.iter().find(|row| row.0 == word.text);
        row.map(|row| row.1).ok_or_else(|| word.is_not(&wanted))
    }

    pub fn end_line(&mut self) -> Parsed {
        self.word()
            .map_or(Ok(()), |word| Err(word.is_not("the end of the line")))
    }

    /// The next word inside the block that `opening` began, or nothing at its `END`.
    pub fn in_block(&mut self, opening: Word) -> Parsed<Option<Word<'a>>> {
        let word = self.any_word().ok_or_else(|| has_no_end(opening))?;
        Ok((word.text != "END").then_some(word))
    }

    /// The lines after this one, as they are, up to one that holds only `END`.
    pub fn verbatim(&mut self, opening: Word) -> Parsed<Word<'a>> {
        self.end_line()?;
        self.skip_line();
        let start = self.at;
        while self.at < self.text.len() {
            let line = self.rest_of_line();
            if line
                .split('#')
                .next()
                .is_some_and(|code| code.trim_matches(is_space) == "END")
            {
                let text = &self.text[start..self.at];
                self.at += line.len();
                return Ok(Word { text, at: start });
            }
            self.skip_line();
        }
        Err(has_no_end(opening))
    }
}

fn has_no_end(opening: Word) -> Diagnostic {
    opening.error(format!("this {} has no END", opening.text))
}

//! Tokens, read straight from the bytes of the text.

use shc_base::Diagnostic;

pub type Parsed<T> = Result<T, Diagnostic>;

/// The text in lower case, with each unusual space and byte-order mark blanked. Every byte keeps its offset.
pub fn normalise(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_ascii_lowercase();
    if !text.is_ascii() {
        let is_blank = |c: char| !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        for (at, blank) in text.match_indices(is_blank) {
            bytes[at..at + blank.len()].fill(b' ');
        }
    }
    bytes
}

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

/// Every method that consumes a token also consumes the spaces after it, and none passes the end of a line unasked.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    original: &'a str,
    pub at: usize,
    /// Each line starts with its number, as on a paste site.
    pub numbered: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(normalised: &'a [u8], original: &'a str) -> Self {
        let mut cursor = Self { bytes: normalised, original, at: 0, numbered: false };
        cursor.skip_spaces();
        cursor
    }

    pub fn text_len(&self) -> usize {
        self.bytes.len()
    }

    /// The next byte. The end of the text reads as the end of a line.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.bytes.get(self.at).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.bytes.len()
    }

    #[inline]
    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b'\r')
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    /// Skips spaces and comments, up to the end of the line at most.
    #[inline]
    pub fn skip_comments(&mut self) {
        while matches!(self.peek(), b'/' | b'#') {
            match self.rest() {
                [b'/', b'*', ..] => {
                    self.at += 2;
                    while !self.at_line_end() && !self.eat_text(b"*/") {
                        self.at += 1;
                    }
                }
                [b'/', b'/', ..] | [b'#', ..] => self.skip_line(),
                _ => return,
            }
        }
    }

    /// Moves to the end of this line.
    pub fn skip_line(&mut self) {
        self.at += self.rest().iter().position(|&byte| byte == b'\n' || byte == b'\r').unwrap_or(self.rest().len());
    }

    /// Moves to the next token, on this line or a later one.
    pub fn skip_blank_lines(&mut self) {
        self.skip_comments();
        while self.at_line_end() && !self.at_end() {
            self.at += 1;
            while self.rest().starts_with(b"    ") {
                self.at += 4;
            }
            self.skip_spaces();
            if self.numbered {
                self.skip_line_number();
            }
            self.skip_comments();
        }
    }

    /// Skips `12.`, `12:`, `12 |` or the like, and says whether there was one.
    pub fn skip_line_number(&mut self) -> bool {
        let numbered = !self.take_while(|byte| byte.is_ascii_digit()).is_empty();
        if numbered && matches!(self.peek(), b'.' | b':' | b'|' | b')') {
            self.advance(1);
        }
        numbered
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        self.skip_spaces();
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn eat_text(&mut self, text: &[u8]) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    /// Like `eat_text`, but not the start of a longer word.
    #[inline]
    pub fn eat_word(&mut self, word: &[u8]) -> bool {
        !self.rest().get(word.len()).is_some_and(|&next| IS_WORD[usize::from(next)]) && self.eat_text(word)
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        self.skip_comments();
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    pub fn expect_line_end(&mut self) -> Parsed<()> {
        self.skip_comments();
        if self.at_line_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[inline]
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let taken = &rest[..rest.iter().position(|&byte| !accept(byte)).unwrap_or(rest.len())];
        self.advance(taken.len());
        taken
    }

    /// Letters, digits and underscores; perhaps none.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| IS_WORD[usize::from(byte)])
    }

    /// A word that may also hold hyphens.
    pub fn key(&mut self) -> &'a [u8] {
        self.take_while(|byte| IS_WORD[usize::from(byte)] || byte == b'-')
    }

    /// The rest of the line as it was written.
    pub fn line(&mut self) -> &'a str {
        let start = self.at;
        self.skip_line();
        self.written(start, self.at).trim()
    }

    /// The original text between two offsets.
    pub fn written(&self, start: usize, end: usize) -> &'a str {
        &self.original[self.original.floor_char_boundary(start)..self.original.floor_char_boundary(end)]
    }

    #[inline]
    pub fn digits<const RADIX: u32>(&mut self) -> Parsed<u64> {
        let start = self.at;
        let mut number = 0u64;
        while let Some(digit) = char::from(self.peek()).to_digit(RADIX) {
            let next = number.checked_mul(RADIX.into()).and_then(|shifted| shifted.checked_add(digit.into()));
            number = next.ok_or_else(|| Diagnostic::at(start, "the number does not fit in 64 bits"))?;
            self.at += 1;
        }
        if self.at == start {
            return Err(self.expected("a number"));
        }
        self.skip_spaces();
        Ok(number)
    }

    /// Decimal or hexadecimal, perhaps negative. The 2019 dialect pads with spaces after `0x`.
    pub fn integer(&mut self) -> Parsed<i128> {
        let negative = self.eat(b'-');
        let magnitude = i128::from(if self.eat_text(b"0x") { self.digits::<16>()? } else { self.digits::<10>()? });
        Ok(if negative { -magnitude } else { magnitude })
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let start = self.at;
        let number = self.integer()?;
        T::try_from(number).map_err(|_| Diagnostic::at(start, format!("{number} is out of range here")))
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.at, message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let mut ahead = *self;
        let found = match ahead.line().split_whitespace().next() {
            Some(token) => format!("`{}`", token.chars().take(40).collect::<String>()),
            None if self.at_end() => "the end of the text".into(),
            None => "the end of the line".into(),
        };
        self.error(format!("expected {what}, found {found}"))
    }
}

/// A token, short enough for a message.
pub fn shown(token: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&token[..token.len().min(80)])
}

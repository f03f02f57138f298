//! Tokens, read straight from the bytes of the text.

use shc_support::Diagnostic;

pub type Parsed<T> = Result<T, Diagnostic>;

/// The text in lower case, with one kind of line end, and with a plain space for any other or for a
/// byte-order mark. Every byte keeps its offset.
pub fn normalise(text: &str, bytes: &mut Vec<u8>) {
    bytes.clear();
    bytes.extend(text.bytes().map(|byte| {
        let byte = if byte == b'\r' { b'\n' } else { byte };
        if byte == b'\t' {
            b' '
        } else {
            byte.to_ascii_lowercase()
        }
    }));
    if !text.is_ascii() {
        let is_blank =
            |c: char| !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        for (at, blank) in text.match_indices(is_blank) {
            bytes[at..at + blank.len()].fill(b' ');
        }
    }
}

/// Eight copies of a byte.
const fn splat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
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

/// Every method that consumes a token also consumes the spaces after it, and none passes the end of
/// a line unasked.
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
        let mut cursor = Self {
            bytes: normalised,
            original,
            at: 0,
            numbered: false,
        };
        cursor.skip_spaces();
        cursor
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
        self.peek() == b'\n'
    }

    /// The next eight bytes, the first lowest. Dumps are mostly runs of spaces and comments, whose
    /// lengths a loop over single bytes would mispredict.
    #[inline]
    fn peek_eight(&self) -> u64 {
        match self.rest().first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => self
                .rest()
                .iter()
                .rfold(splat(b'\n'), |bytes, &byte| bytes << 8 | u64::from(byte)),
        }
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        while self.peek() == b' ' {
            self.at += (self.peek_eight() ^ splat(b' ')).trailing_zeros() as usize / 8;
        }
    }

    /// Skips spaces and comments, up to the end of the line at most.
    #[inline]
    pub fn skip_comments(&mut self) {
        if matches!(self.peek(), b'/' | b'#') {
            self.skip_some_comments();
        }
    }

    fn skip_some_comments(&mut self) {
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
        while !self.at_line_end() {
            // Subtracting one borrows first in the lowest byte that is zero.
            let others = self.peek_eight() ^ splat(b'\n');
            self.at += (others.wrapping_sub(splat(1)) & !others & splat(0x80)).trailing_zeros()
                as usize
                / 8;
        }
    }

    /// Moves to the next token, on this line or a later one.
    pub fn skip_blank_lines(&mut self) {
        self.skip_comments();
        while self.at_line_end() && !self.at_end() {
            self.at += 1;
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
        !self
            .rest()
            .get(word.len())
            .is_some_and(|&next| IS_WORD[usize::from(next)])
            && self.eat_text(word)
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        self.skip_comments();
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.expected_byte(byte))
        }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Diagnostic {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    #[inline]
    pub fn expect_line_end(&mut self) -> Parsed<()> {
        self.skip_comments();
        if self.at_line_end() {
            Ok(())
        } else {
            Err(self.expected("the end of the line"))
        }
    }

    #[inline]
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let taken = &rest[..rest
            .iter()
            .position(|&byte| !accept(byte))
            .unwrap_or(rest.len())];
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
        &self.original
            [self.original.floor_char_boundary(start)..self.original.floor_char_boundary(end)]
    }

    /// Nearly every number is short, and so needs no check for overflow.
    #[inline(always)]
    pub fn decimal(&mut self) -> Parsed<u64> {
        let (mut bytes, mut number, mut length) = (self.peek_eight() ^ splat(b'0'), 0, 0);
        // After eight digits, the shifted-in ones end the loop.
        while bytes & 0xff < 10 {
            (bytes, number, length) = (
                bytes >> 8 | 0xff << 56,
                10 * number + (bytes & 0xff),
                length + 1,
            );
        }
        if !(1..8).contains(&length) {
            return self.digits::<10>();
        }
        self.advance(length);
        Ok(number)
    }

    pub fn digits<const RADIX: u32>(&mut self) -> Parsed<u64> {
        let (mut number, mut length) = (0u64, 0);
        for digit in self
            .rest()
            .iter()
            .map_while(|&byte| char::from(byte).to_digit(RADIX))
        {
            let next = number
                .checked_mul(RADIX.into())
                .and_then(|shifted| shifted.checked_add(digit.into()));
            number = next.ok_or_else(|| self.error("the number does not fit in 64 bits"))?;
            length += 1;
        }
        if length == 0 {
            return Err(self.expected("a number"));
        }
        self.advance(length);
        Ok(number)
    }

    /// Decimal or hexadecimal, perhaps negative. The 2019 dialect pads with spaces after `0x`.
    pub fn integer(&mut self) -> Parsed<i128> {
        let negative = self.eat(b'-');
        let magnitude = i128::from(if self.eat_text(b"0x") {
            self.digits::<16>()?
        } else {
            self.decimal()?
        });
        Ok(if negative { -magnitude } else { magnitude })
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let start = self.at;
        let number = self.integer()?;
        T::try_from(number)
            .map_err(|_| Diagnostic::at(start, format!("{number} is out of range here")))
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

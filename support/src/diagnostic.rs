//! Why an input was refused, and where.

use std::fmt;

/// A fault in the input. The place is a byte offset, which becomes a line and a column only when it
/// is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The byte of the input at which the fault lies, if it has a place.
    pub offset: Option<usize>,
    /// What is wrong, and where possible what to do about it.
    pub message: String,
}

impl Diagnostic {
    /// A fault of the input as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            offset: None,
            message: message.into(),
        }
    }

    /// A fault at this byte of the input.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset: Some(offset),
            message: message.into(),
        }
    }

    /// The same fault, for an input that starts `start` bytes into a larger one.
    pub fn within(self, start: usize) -> Self {
        Self {
            offset: Some(start + self.offset.unwrap_or(0)),
            ..self
        }
    }

    /// Ends the message with the known name that a mistyped word may have meant, if one is close.
    pub fn suggesting<'a>(mut self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        self.message
            .extend(crate::nearest(word, known).map(|name| format!("; did you mean `{name}`?")));
        self
    }

    /// The line and the column, both from 1, and the text of that line.
    pub fn locate<'a>(&self, text: &'a str) -> Option<(usize, usize, &'a str)> {
        let (before, after) = text.split_at(text.floor_char_boundary(self.offset?));
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let end = before.len() + after.find('\n').unwrap_or(after.len());
        Some((
            before.matches('\n').count() + 1,
            before[start..].chars().count() + 1,
            text[start..end].trim_end(),
        ))
    }

    /// `file:line:column: error: cause`, then the line with a mark under the place.
    pub fn render(&self, file: &str, text: &str) -> String {
        const CONTEXT: usize = 100;
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let message: String = self
            .message
            .chars()
            .map(|c| if c == '\n' { c } else { printable(c) })
            .collect();
        let Some((line, column, source)) = self.locate(text) else {
            return format!("{file}: error: {message}");
        };
        let hidden = column.saturating_sub(CONTEXT);
        let shown: String = source
            .chars()
            .skip(hidden)
            .take(2 * CONTEXT)
            .map(printable)
            .collect();
        format!(
            "{file}:{line}:{column}: error: {message}\n    {shown}\n    {:>1$}",
            "^",
            column - hidden
        )
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn columns_count_characters() {
        let text = "one\r\n\u{a0}two three\r\n";
        let shown = Diagnostic::at(text.find("three").unwrap(), "no").render("f", text);
        assert_eq!(shown, "f:2:6: error: no\n    \u{a0}two three\n         ^");
    }

    #[test]
    fn a_place_past_the_end_is_the_end() {
        assert_eq!(Diagnostic::at(99, "no").locate("ab"), Some((1, 3, "ab")));
    }
}

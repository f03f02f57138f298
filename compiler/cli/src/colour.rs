//! Colour, for a terminal only. `NO_COLOR` turns it off, and `CLICOLOR_FORCE` on.

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use std::fmt::Display;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const TITLE: Style = Style::new().bold();

/// Text for standard output.
pub fn paint(style: Style, text: impl Display) -> String {
    match AutoStream::choice(&std::io::stdout()) {
        ColorChoice::Never => text.to_string(),
        _ => format!("{style}{text}{style:#}"),
    }
}

/// Messages for standard error, with each one's `error:` or `warning:` in colour.
pub fn diagnostics(messages: &str) -> String {
    if AutoStream::choice(&std::io::stderr()) == ColorChoice::Never {
        return messages.into();
    }
    let coloured = |line: &str| {
        let labels = [("error:", BAD), ("warning:", DOUBTFUL)].into_iter();
        match labels
            .filter_map(|(label, style)| Some((line.find(label)?, label, style)))
            .min_by_key(|found| found.0)
        {
            // An indented line quotes the input.
            Some((_, label, style)) if !line.starts_with(' ') => {
                line.replacen(label, &format!("{style}{label}{style:#}"), 1)
            }
            _ => line.into(),
        }
    };
    messages.split_inclusive('\n').map(coloured).collect()
}

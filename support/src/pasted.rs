//! What pasting and logging add to a text.

use std::borrow::Cow;

/// Drops the `12.` or `12` that a paste site or `cat -n` puts first. Eight digits would be a word
/// of code.
pub fn without_line_number(line: &str) -> &str {
    after_line_number(line).map_or(line, str::trim_start)
}

/// What follows such a number, with its indentation.
pub fn after_line_number(line: &str) -> Option<&str> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = line[digits..]
        .strip_prefix('.')
        .unwrap_or(&line[digits..])
        .chars();
    ((1..8).contains(&digits) && rest.next().is_none_or(char::is_whitespace))
        .then_some(rest.as_str())
}

const ESCAPE: char = '\u{1b}';

/// The text with spaces in place of a terminal's colour codes, and of a timestamp at the start of
/// each line.
///
/// Every word keeps its offset, so a place in the result is the same place in the original.
pub fn without_log_marks(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains(ESCAPE) {
        text = Cow::Owned(
            text.split_inclusive(char::is_whitespace)
                .map(without_colour)
                .collect(),
        );
    }
    if may_hold_timestamp(&text) && lines(&text).any(|line| find_timestamp(line).is_some()) {
        text = Cow::Owned(lines(&text).map(without_timestamp).collect());
    }
    text
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['\n', '\r'])
}

/// A code may stand inside a word, as `grep --color` puts it, so the word is closed up and then
/// padded.
fn without_colour(word_and_space: &str) -> Cow<'_, str> {
    if !word_and_space.contains(ESCAPE) {
        return word_and_space.into();
    }
    let word = word_and_space.trim_end();
    let mut rest = word;
    while let Some(after) = after_colour_code(rest) {
        rest = after;
    }
    let mut clean = " ".repeat(word.len() - rest.len());
    while let Some(next) = rest.chars().next() {
        rest = after_colour_code(rest).unwrap_or_else(|| {
            clean.push(next);
            &rest[next.len_utf8()..]
        });
    }
    clean += &" ".repeat(word.len() - clean.len());
    (clean + &word_and_space[word.len()..]).into()
}

/// `ESC[1;31m`, or the `ESC[K` and `ESC(B` that go with it.
fn after_colour_code(text: &str) -> Option<&str> {
    let code = text.strip_prefix(ESCAPE)?;
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';' || c == ':';
    code.strip_prefix("(B").or_else(|| {
        code.strip_prefix('[')?
            .trim_start_matches(is_parameter)
            .strip_prefix(['m', 'K'])
    })
}

/// A quick test, which spares clean text the walk over its lines.
fn may_hold_timestamp(text: &str) -> bool {
    let is_clock = |(at, _)| after_shape(&text[at..], ":00:0").is_some();
    let is_uptime = |(at, _)| after_uptime(&text[at + 1..]).is_some();
    text.match_indices(':').any(is_clock) || text.match_indices('[').any(is_uptime)
}

fn without_timestamp(line: &str) -> Cow<'_, str> {
    match find_timestamp(line) {
        Some(stamp) => [
            &line[..stamp.start],
            &" ".repeat(stamp.len()),
            &line[stamp.end..],
        ]
        .concat()
        .into(),
        None => line.into(),
    }
}

/// It comes first, or after the line's number.
fn find_timestamp(line: &str) -> Option<std::ops::Range<usize>> {
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    let first = line.trim_start_matches(is_blank);
    let second = first.trim_start_matches(|c: char| c.is_ascii_digit() || is_blank(c));
    let third = second
        .strip_prefix(['.', ':', '|', ')'])
        .unwrap_or(second)
        .trim_start();
    let after_number = after_line_number(first).map(str::trim_start);
    let starts = [
        Some(first),
        after_number,
        Some(third).filter(|_| second.len() < first.len()),
    ];
    starts.into_iter().flatten().find_map(|start| {
        let rest = after_timestamp(start)?;
        Some(line.len() - start.len()..line.len() - rest.len())
    })
}

fn after_timestamp(text: &str) -> Option<&str> {
    let rest = match text.strip_prefix('[') {
        Some(inside) => after_uptime(inside).or_else(|| after_time(inside)?.strip_prefix(']'))?,
        None => after_time(text)?,
    };
    Some(
        after_sender(rest)
            .or_else(|| after_first_of(rest, &[":", " |"]))
            .unwrap_or(rest),
    )
}

/// The kernel's `  12.345678]`.
fn after_uptime(text: &str) -> Option<&str> {
    after_shape(text.trim_start_matches(' '), "9.009]")
}

/// A time of day, perhaps with a date, a fraction of a second and a zone.
fn after_time(text: &str) -> Option<&str> {
    const DATES: [&str; 5] = [
        "0000-00-00T",
        "0000-00-00 ",
        "0000/00/00 ",
        "00-00 ",
        "aaa 9 ",
    ];
    let rest = after_shape(after_first_of(text, &DATES).unwrap_or(text), "00:00:00")?;
    let rest = after_first_of(rest, &[".9", ",9"]).unwrap_or(rest);
    Some(after_first_of(rest, &["Z", "+00:00", "-00:00", "+0000", "-0000"]).unwrap_or(rest))
}

/// The system log's ` host program[12]:`, or Android's ` 12 34 I tag:`.
fn after_sender(text: &str) -> Option<&str> {
    let (sender, rest) = text.split_once(':')?;
    let is_system_log = sender.split_whitespace().count() == 2
        && sender
            .split_once('[')
            .is_some_and(|(_, process)| after_shape(process, "9]") == Some(""));
    // A listing's `s_load_dword s[0:1]` has no closing bracket before its colon.
    (is_system_log || after_shape(sender, " 9 9 a ").is_some()).then_some(rest)
}

fn after_first_of<'a>(text: &'a str, shapes: &[&str]) -> Option<&'a str> {
    shapes.iter().find_map(|shape| after_shape(text, shape))
}

/// In a shape, `0` is a digit, `9` any number of them, `a` a letter, and a space any number of
/// spaces.
fn after_shape<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    shape.chars().try_fold(text, |rest, part| match part {
        '0' => rest.strip_prefix(is_digit),
        '9' => Some(rest.strip_prefix(is_digit)?.trim_start_matches(is_digit)),
        'a' => rest.strip_prefix(|c: char| c.is_ascii_alphabetic()),
        ' ' => Some(rest.strip_prefix(' ')?.trim_start_matches(' ')),
        _ => rest.strip_prefix(part),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn timestamps_become_spaces() {
        for stamp in [
            "2026-03-01T09:15:02.1234567Z",
            "2026-03-01 09:15:02,123",
            "2026-03-01T09:15:02+01:00",
            "[2026-03-01 09:15:02]",
            "[09:15:02.5]",
            "09:15:02 |",
            "[   12.345678]",
            "Mar  1 09:15:02",
            "Mar 01 09:15:02 desk game[412]:",
            "03-01 09:15:02.123  412  415 I MESA    :",
        ] {
            let log = |stamp: &str| {
                format!("title\n{stamp} name: a\r\n{stamp}\n  7\t{stamp} s[0:1]\n8:{stamp} 32 %1")
            };
            assert_eq!(
                without_log_marks(&log(stamp)),
                log(&" ".repeat(stamp.len()))
            );
        }
    }

    #[test]
    fn colour_codes_become_spaces_and_split_no_word() {
        let coloured =
            "\x1b[32m09:15:02\x1b[0m \x1b[1mf\x1b[01;31m\x1b[Kadd\x1b(B\x1b[m é\x1b[0m\n";
        let clean = without_log_marks(coloured);
        assert_eq!(clean.split_whitespace().collect::<Vec<_>>(), ["fadd", "é"]);
        assert_eq!(
            (clean.len(), clean.find('f')),
            (coloured.len(), coloured.find('f'))
        );
        assert!(clean.ends_with('\n'));
    }

    #[test]
    fn what_only_resembles_them_stays() {
        for text in [
            "name: 09:15:02",
            "[000032] 00000001",
            "[1.5] 2",
            "12.345678 3",
            "# at 09:15:02",
            "\x1b[2J",
        ] {
            assert_eq!(without_log_marks(text), text);
        }
    }
}

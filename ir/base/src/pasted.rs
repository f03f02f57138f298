//! What pasting adds to a text.

/// Drops the `12.` or `12` that a paste site or `cat -n` puts first. Eight digits would be a word of code.
pub fn without_line_number(line: &str) -> &str {
    after_line_number(line).map_or(line, str::trim_start)
}

/// What follows such a number, with its indentation.
pub fn after_line_number(line: &str) -> Option<&str> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = line[digits..].strip_prefix('.').unwrap_or(&line[digits..]).chars();
    ((1..8).contains(&digits) && rest.next().is_none_or(char::is_whitespace)).then_some(rest.as_str())
}

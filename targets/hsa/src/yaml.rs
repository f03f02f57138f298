//! Metadata as a listing writes it: in YAML.

use crate::metadata::MAX_DEPTH;
use rmpv::Value;
use shc_support::Diagnostic;
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

/// The first document of the text. Aliases are refused, since a few of them can stand for
/// gigabytes.
pub fn parse(text: &str) -> Result<Value, Diagnostic> {
    // Blanked timestamps indent every line, but `---` must start one.
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let margin = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(indentation)
        .min()
        .unwrap_or(0);
    let error = |marker: &Marker, cause: &str| {
        let line: usize = text
            .split_inclusive('\n')
            .take(marker.line().saturating_sub(1))
            .map(str::len)
            .sum();
        let column: usize = text[line..]
            .chars()
            .take(margin + marker.col())
            .map(char::len_utf8)
            .sum();
        Diagnostic::at(line + column, format!("in the metadata: {cause}"))
    };
    let is_comment =
        |line: &str| line.trim_start().starts_with(';') || line.trim_start().starts_with("//");
    let lines = text
        .trim_end()
        .lines()
        .map(|line| line.get(margin..).unwrap_or_default());
    let lines = lines.map(|line| shc_support::after_line_number(line.trim_start()).unwrap_or(line));
    let lines = lines.flat_map(|line| {
        if is_comment(line) { "" } else { line }
            .chars()
            .chain(['\n'])
    });
    let mut parser = Parser::new(lines.map(|character| {
        if character == '\u{a0}' {
            ' '
        } else {
            character
        }
    }));
    let mut open: Vec<Vec<Value>> = Vec::new();
    loop {
        let (event, marker) = parser
            .next_token()
            .map_err(|fault| error(fault.marker(), fault.info()))?;
        let finished = match event {
            Event::Alias(_) => return Err(error(&marker, "aliases are not supported")),
            Event::StreamEnd => return Err(error(&marker, "there is no document")),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return Err(error(
                    &marker,
                    &format!("this is nested more than {MAX_DEPTH} deep"),
                ));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default()),
            Event::MappingEnd => {
                let mut items = open.pop().unwrap_or_default().into_iter();
                Value::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
            }
            Event::Scalar(word, TScalarStyle::Plain, _, None) => match Yaml::from_str(&word) {
                Yaml::Integer(number) => number.into(),
                Yaml::Boolean(truth) => truth.into(),
                _ => word.into(),
            },
            Event::Scalar(word, ..) => word.into(),
            Event::Nothing | Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {
                continue;
            }
        };
        match open.last_mut() {
            Some(items) => items.push(finished),
            None => return Ok(finished),
        }
    }
}

pub fn print(document: &Value) -> String {
    let mut text = String::from("---\n");
    print_block(document, 0, &mut text);
    text + "...\n"
}

/// The first line is indented already. A document is never deeper than [`MAX_DEPTH`] allows.
fn print_block(value: &Value, indent: usize, text: &mut String) {
    let margin = |index: usize| " ".repeat(if index == 0 { 0 } else { indent });
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                *text += &format!("{}- ", margin(index));
                print_block(item, indent + 2, text);
            }
        }
        Value::Map(entries) if !entries.is_empty() => {
            for (index, (key, item)) in entries.iter().enumerate() {
                let is_block = item.as_array().is_some_and(|it| !it.is_empty()) || item.is_map();
                let gap = if is_block {
                    format!("\n{}", " ".repeat(indent + 2))
                } else {
                    " ".into()
                };
                *text += &format!("{}{}:{gap}", margin(index), scalar(key));
                print_block(item, indent + 2, text);
            }
        }
        _ => *text += &(scalar(value) + "\n"),
    }
}

fn scalar(value: &Value) -> String {
    /// LLVM reads these as booleans and floats, even in quotes.
    const KEYWORDS: [&str; 11] = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "inf", "infinity", "nan",
    ];
    let word = match value {
        Value::Integer(_) | Value::Boolean(_) | Value::F32(_) | Value::F64(_) => {
            return value.to_string();
        }
        Value::Array(_) => return "[]".into(),
        Value::Map(_) => return "{}".into(),
        _ => value.as_str().unwrap_or(""),
    };
    let is_text = word
        .trim_start_matches('.')
        .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !KEYWORDS
            .iter()
            .any(|keyword| keyword.eq_ignore_ascii_case(word));
    if is_text
        && word
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
    {
        return word.into();
    }
    let escape = |character: char| match character {
        ' '..='~' if !"\"\\".contains(character) => character.to_string(),
        _ => format!("\\U{:08x}", u32::from(character)),
    };
    format!(
        "{}\"{}\"",
        if is_text { "" } else { "!str " },
        word.chars().map(escape).collect::<String>()
    )
}

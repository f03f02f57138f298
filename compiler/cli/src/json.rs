//! Reads the files of settings, each of which is one JSON object.

use crate::io::{self, Failure, Outcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, de};
use shc_support::Diagnostic;
use std::path::Path;
use std::str::FromStr;

const VERSION: u32 = 1;

/// A string, spelled as dumps spell its type.
pub struct Spelled<T>(pub T);

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Spelled<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: String = String::deserialize(deserializer)?
            .split_whitespace()
            .collect();
        text.parse().map(Self).map_err(de::Error::custom)
    }
}

/// Judges the key `version`, which a file may leave out.
pub fn check_version(version: Option<u32>) -> Result<(), String> {
    match version {
        None | Some(VERSION) => Ok(()),
        Some(other) => Err(format!(
            "the file is in version {other} of the format, but this shc reads {VERSION}"
        )),
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    // No name in the file depends on letter case, and a title above the object is no part of it.
    let lowercase = text.to_ascii_lowercase();
    let lines = lowercase.split_inclusive('\n');
    let title: usize = lines
        .take_while(|line| !line.trim_start().starts_with('{'))
        .map(str::len)
        .sum();
    let start = if title == text.len() { 0 } else { title };
    let json = &lowercase[start..];
    serde_json::from_str(json).map_err(|error| {
        let above = json
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let at = start + above.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        Diagnostic::at(text.floor_char_boundary(at), cause)
    })
}

/// Reads the file as a `File`, and gives what `meaning` makes of that.
pub fn read<File: DeserializeOwned, T>(
    path: &Path,
    meaning: impl FnOnce(File) -> Result<T, String>,
) -> Outcome<T> {
    let bytes = io::read(path)?;
    let text = io::text(&bytes);
    let meant = parse(&text).and_then(|file| meaning(file).map_err(Diagnostic::new));
    meant.map_err(|fault| Failure::Input(fault.render(&io::name(path), &text)))
}

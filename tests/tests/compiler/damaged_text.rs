//! Machine IR with small random edits. Each must end in code or in a message: a panic shows that a
//! pass takes something for granted which the validator does not check.

use crate::machine_text::{corpora, shaders};
use fastrand::Rng;
use rayon::prelude::*;
use shc::{Compiler, Config, Error, Input, Options};
use std::panic::catch_unwind;

/// Longer texts take more time and have no more kinds of line.
const MOST_LINES: usize = 160;

/// A pass for each form that a dump can have, up to the listings inside `emit`.
const DUMPED: [&str; 8] = [
    "select",
    "exec",
    "spill",
    "allocate",
    "expand",
    "branches",
    "linearize",
    "waits",
];

/// The inputs of the file tests, and dumps of the small NIR shaders of the corpora.
fn originals() -> Vec<(String, Config)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/filetests");
    let files = walkdir::WalkDir::new(folder).sort_by_file_name();
    let mut texts: Vec<String> = Vec::new();
    for file in files.into_iter().flatten() {
        if file
            .path()
            .extension()
            .is_some_and(|it| it == "mir" || it == "s")
        {
            let whole = std::fs::read_to_string(file.path()).unwrap();
            let parts = whole
                .split("// gives:\n")
                .flat_map(|part| part.split("// refuses:\n"));
            texts.extend(parts.map(String::from));
        }
    }
    for (index, (_, script)) in corpora().enumerate() {
        let mut options = Options::new(Config::ALL[index % Config::ALL.len()]);
        options.max_vgprs = index.is_multiple_of(3).then_some(8);
        for text in shaders(&script, "NIR")
            .into_iter()
            .filter(|text| text.lines().count() < MOST_LINES / 2)
        {
            // A shader that is refused in this configuration just gives fewer dumps.
            _ = Compiler::new().compile_traced(
                Input::NirText(text),
                &options,
                &mut |pass, program| {
                    if DUMPED.contains(&pass) {
                        texts.push(program.to_string());
                    }
                },
            );
        }
    }
    let short = texts
        .into_iter()
        .filter(|text| text.lines().count() <= MOST_LINES);
    short
        .filter_map(|text| {
            let config = shc::machine_text_config(&text)?.ok()?;
            Some((text, config))
        })
        .collect()
}

fn damage(text: &str, random: &mut Rng) -> String {
    let separators: &[char] = match random.u8(..3) {
        0 => &['\n'],
        _ => &[' ', '\n', ':', '[', '-'],
    };
    let mut pieces: Vec<&str> = text.split_inclusive(separators).collect();
    let at = random.usize(..pieces.len());
    // A piece of the same kind is the likeliest to get past the parser.
    let kind = |piece: &str| {
        let first = piece.trim_start().chars().next();
        (
            first.filter(|first| !first.is_ascii_digit()),
            piece.chars().last(),
        )
    };
    let alike = (0..pieces.len()).filter(|&other| kind(pieces[other]) == kind(pieces[at]));
    let similar = random.choice(alike.collect::<Vec<_>>()).unwrap();
    let any = random.usize(..pieces.len());
    match random.u8(..7) {
        0 => _ = pieces.remove(at),
        1 => pieces.insert(at, pieces[any]),
        2 => pieces[at] = pieces[any],
        3 => pieces.swap(at, similar),
        _ => pieces[at] = pieces[similar],
    }
    pieces.concat()
}

#[test]
fn damaged_text_ends_in_code_or_a_message() {
    let originals = originals();
    let seeds = if std::env::var_os("SHC_FULL").is_some() {
        40_000
    } else {
        3000
    };
    let try_seed = |seed: u64| {
        let mut random = Rng::with_seed(seed);
        let (original, config) = random.choice(&originals).unwrap();
        let mut text = damage(original, &mut random);
        if random.bool() {
            text = damage(&text, &mut random);
        }
        let mut options = Options::new(*config);
        // Tight limits take the text through the spiller too.
        if random.u8(..4) == 0 {
            options.max_vgprs = Some(random.u32(4..12));
            options.max_sgprs = Some(random.u32(12..24));
        }
        match catch_unwind(|| Compiler::new().compile(Input::MachineText(&text), &options)) {
            Ok(Err(Error::Internal { .. })) | Err(_) => Err(format!("seed {seed}:\n{text}")),
            Ok(outcome) => Ok(outcome.is_ok()),
        }
    };
    let outcomes: Vec<Result<bool, String>> = (0..seeds).into_par_iter().map(try_seed).collect();
    let faults: Vec<&str> = outcomes
        .iter()
        .filter_map(|it| Some(it.as_ref().err()?.as_str()))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    // The edits are a test only if many get through the passes, and many do not.
    let compiled = outcomes.iter().filter(|it| **it == Ok(true)).count() as u64;
    assert!(
        (seeds / 10..seeds * 9 / 10).contains(&compiled),
        "{compiled} of {seeds} compile"
    );
}

//! Input and output that every command shares.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tempfile::NamedTempFile;

const INPUT_LIMIT: u64 = 64 << 20;

/// How a command ends when it does not succeed.
pub enum Failure {
    /// Bad input: the message is printed, and the status is 1.
    Input(String),
    /// A failed expectation or a finding that the command has printed already: the status is 1.
    Reported,
    /// Options that do not fit together: the status is 2.
    Usage(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn of_file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("{}: error: {cause}", name(path)))
    }

    pub fn report(self) -> ExitCode {
        match &self {
            Self::Input(message) => warn(message),
            Self::Usage(message) => warn(&format!("error: {message}")),
            Self::Reported => {}
        }
        ExitCode::from(match self {
            Self::Input(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        })
    }
}

/// What diagnostics call an input.
pub fn name(path: &Path) -> String {
    if path == "-" {
        "<stdin>".into()
    } else {
        path.display().to_string()
    }
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    read_up_to(path, INPUT_LIMIT)
}

pub fn read_up_to(path: &Path, limit: u64) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut fill = |source: &mut dyn Read| source.take(limit + 1).read_to_end(&mut bytes);
    let size = if path == "-" {
        fill(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| fill(&mut file))
    };
    if size.map_err(|error| Failure::of_file(path, error))? as u64 > limit {
        return Err(Failure::of_file(
            path,
            format!("the input is over the limit of {} MiB", limit >> 20),
        ));
    }
    Ok(bytes)
}

/// A byte-order mark says which Unicode it is; PowerShell's `>` writes UTF-16. A log's timestamps
/// and colour codes become spaces.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    match shc_support::without_log_marks(&text) {
        Cow::Owned(clean) => clean.into(),
        Cow::Borrowed(_) => text,
    }
}

/// Writes to standard output. The work goes on when nobody reads any more, so that files and the
/// status stay true.
pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    print_if_read(bytes).map(drop)
}

/// As `print`, and tells whether anybody reads.
pub fn print_if_read(bytes: impl AsRef<[u8]>) -> Outcome<bool> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Input(format!(
            "error: cannot write to standard output: {error}"
        ))),
        written => Ok(written.is_ok()),
    }
}

/// Writes a line to standard error.
pub fn warn(message: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", crate::colour::diagnostics(message));
}

/// Replaces a file as a whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_together(&[(path, bytes)])
}

/// As `write`, but no file is replaced until all have been written beside their places.
pub fn write_together(outputs: &[(&Path, impl AsRef<[u8]>)]) -> Outcome {
    let mut staged = Vec::new();
    for (path, bytes) in outputs {
        let written = match stage(path)? {
            Some((mut file, place)) => file
                .write_all(bytes.as_ref())
                .map(|()| staged.push((path, file, place))),
            None if *path == "-" => Ok(print(bytes)?),
            None => std::fs::write(path, bytes),
        };
        written.map_err(|error| Failure::of_file(path, error))?;
    }
    staged.into_iter().try_for_each(|(path, file, place)| {
        file.persist(place)
            .map(drop)
            .map_err(|error| Failure::of_file(path, error.error))
    })
}

pub fn require_apart(input: &Path, output: &Path) -> Outcome {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(input), Ok(output)) if input == output && input.is_file() => {
            Err(Failure::Usage("the output would replace the input".into()))
        }
        _ => Ok(()),
    }
}

/// Refuses, before long work, the outputs that could not be written after it.
pub fn require_writable(outputs: &[&Path]) -> Outcome {
    let mut places = std::collections::HashSet::new();
    match outputs.iter().find_map(|path| {
        stage(path)
            .map(|it| it.is_some_and(|it| !places.insert(it.1)).then_some(path))
            .transpose()
    }) {
        Some(repeated) => Err(Failure::Usage(format!(
            "{} is given for two outputs",
            name(repeated?)
        ))),
        None => Ok(()),
    }
}

/// An empty file beside the output, and the output's full path. There is none for standard output,
/// a device or a pipe, which must be written to and not replaced.
fn stage(path: &Path) -> Outcome<Option<(NamedTempFile, PathBuf)>> {
    if path.is_dir() {
        return Err(Failure::of_file(
            path,
            io::Error::from(io::ErrorKind::IsADirectory),
        ));
    } else if path == "-" || (path.exists() && !path.is_file()) {
        return Ok(None);
    }
    let create = || -> io::Result<_> {
        let place = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let file = tempfile::Builder::new().make_in(place.parent().unwrap_or(&place), |name| {
            File::create_new(name)
        })?;
        Ok((file, place))
    };
    create()
        .map(Some)
        .map_err(|error| Failure::of_file(path, error))
}

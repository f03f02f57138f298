//! Input and output that every command shares.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

const INPUT_LIMIT: u64 = 64 << 20;

/// How a command ends when it does not succeed.
pub enum Failure {
    /// Bad input: the message is printed, and the status is 1.
    Input(String),
    /// A failed expectation or a finding that the command has printed already: the status is 1.
    Reported,
    /// Options that do not fit together: the status is 2.
    Usage(String),
    /// Nobody reads the output any more.
    ClosedPipe,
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
            Self::Reported | Self::ClosedPipe => {}
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Input(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        })
    }
}

/// What diagnostics call an input.
pub fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut fill = |source: &mut dyn Read| source.take(INPUT_LIMIT + 1).read_to_end(&mut bytes);
    let size = if path == "-" { fill(&mut io::stdin()) } else { File::open(path).and_then(|mut file| fill(&mut file)) };
    if size.map_err(|error| Failure::of_file(path, error))? as u64 > INPUT_LIMIT {
        return Err(Failure::of_file(path, format!("the input is over the limit of {} MiB", INPUT_LIMIT >> 20)));
    }
    Ok(bytes)
}

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_ref()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Input(format!("error: cannot write to standard output: {error}")),
    })
}

/// Writes a line to standard error.
pub fn warn(message: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{message}");
}

/// Replaces a file as a whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    if path == "-" {
        return print(bytes);
    }
    let replace = || -> io::Result<()> {
        // A device or a pipe, such as /dev/null, must be written to and not replaced.
        if path.exists() && !path.is_file() {
            return std::fs::write(path, bytes);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        file.write_all(bytes)?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|error| Failure::of_file(path, error))
}

//! Runs other programs for tests, and finds the outside data that some tests need.
//!
//! Whatever is missing is a panic, so such a test fails and is never skipped. This crate knows
//! nothing of the compiler, so the tests of any crate can use it.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

/// A program that has run to its end.
#[derive(Debug)]
pub struct Run {
    command: String,
    /// Its exit status.
    pub status: i32,
    /// What it wrote to standard output, which need not be text.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: String,
}

impl Run {
    /// Runs the command. Panics if it cannot be started, or if a signal ends it.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = match command.output() {
            Ok(output) => output,
            Err(error) => panic!("{command:?} cannot be started: {error}"),
        };
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let Some(status) = output.status.code() else {
            panic!("{command:?}: {}\n{stderr}", output.status);
        };
        Self {
            command: format!("{command:?}"),
            status,
            stdout: output.stdout,
            stderr,
        }
    }

    /// The same, with these bytes as its standard input.
    #[track_caller]
    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        // A pipe would block for good if the program wrote much before it had read everything.
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(input).expect("room for the input");
        file.rewind().expect("a file that can seek");
        Self::of(command.stdin(file))
    }

    /// Panics, with all that it printed, unless its status was 0.
    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(
            self.status == 0,
            "{} ended with status {}:\n{}{}",
            self.command,
            self.status,
            self.text(),
            self.stderr
        );
        self
    }

    /// Panics unless it succeeded without a warning: standard error must be empty.
    #[track_caller]
    pub fn expect_quiet_success(self) -> Self {
        let run = self.expect_success();
        assert!(
            run.stderr.is_empty(),
            "{} warned:\n{}",
            run.command,
            run.stderr
        );
        run
    }

    /// Its standard output, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

/// What a command that must succeed prints.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    Run::of(command).expect_success().text()
}

/// The folder that an environment variable, such as `SHC_SHARED`, must name.
#[track_caller]
pub fn folder(variable: &str) -> PathBuf {
    match std::env::var_os(variable) {
        Some(path) => path.into(),
        None => panic!("{variable} must name a folder"),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Run {
        Run::with_input(Command::new("sh").args(["-c", script]), b"given")
    }

    #[test]
    fn the_streams_and_the_status_are_kept_apart() {
        let run = shell("cat; printf warned >&2; exit 3");
        assert_eq!(run.text(), "given");
        assert_eq!(run.stderr, "warned");
        assert_eq!(run.status, 3);
    }

    #[test]
    #[should_panic(expected = "ended with status 1")]
    fn a_failure_is_no_success() {
        shell("exit 1").expect_success();
    }

    #[test]
    #[should_panic(expected = "warned:\nodd")]
    fn a_warning_is_no_quiet_success() {
        shell("printf odd >&2").expect_quiet_success();
    }

    #[test]
    #[should_panic(expected = "cannot be started")]
    fn a_missing_tool_is_a_failure() {
        Run::of(&mut Command::new("./no-such-tool"));
    }
}

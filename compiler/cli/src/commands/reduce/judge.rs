//! Runs the user's command on a candidate, and says whether it fails as it did on the input.

use crate::io::{self, Failure, Outcome};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

/// What stands for the candidate's path in the command.
const PLACEHOLDER: &str = "{}";

#[derive(clap::Args)]
#[group(skip)]
pub struct Test {
    /// Count only a failure whose output holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    matching: Option<String>,
    /// Stop a run after this long. If the input itself is stopped, the hang is the failure
    /// [default: ten times the first run, plus 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The command, which is run without a shell. `{}` stands for the file to try, which otherwise
    /// comes last
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number from 0.001 to 1000000")
}

pub struct Judge<'a> {
    test: &'a Test,
    folder: tempfile::TempDir,
    candidate: PathBuf,
    timeout: Option<Duration>,
    /// How the command ended on the input; None if it was stopped.
    failure: Option<ExitStatus>,
    pub runs: usize,
}

impl<'a> Judge<'a> {
    /// Learns how the command fails on `text`, which `what` names in messages.
    pub fn new(test: &'a Test, extension: &str, text: &str, what: &str) -> Outcome<Self> {
        let folder =
            tempfile::tempdir().map_err(|error| Failure::of_file(&std::env::temp_dir(), error))?;
        let candidate = folder.path().join("candidate").with_extension(extension);
        let mut judge = Self {
            test,
            folder,
            candidate,
            timeout: test.timeout,
            failure: None,
            runs: 0,
        };
        let start = Instant::now();
        judge.failure = judge.run(text)?;
        judge
            .timeout
            .get_or_insert(10 * start.elapsed() + Duration::from_secs(1));
        if judge.failure.is_some_and(|status| status.success()) {
            return Err(Failure::Input(format!(
                "error: the command succeeds on {what}, so there is nothing to keep"
            )));
        }
        if !judge.output_matches()? {
            return Err(Failure::Input(format!(
                "error: the command fails on {what}, but without that text"
            )));
        }
        Ok(judge)
    }

    pub fn still_fails(&mut self, text: &str) -> Outcome<bool> {
        Ok(self.run(text)? == self.failure && self.output_matches()?)
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("output")
    }

    fn output_matches(&self) -> Outcome<bool> {
        let Some(wanted) = &self.test.matching else {
            return Ok(true);
        };
        Ok(String::from_utf8_lossy(&io::read(&self.log())?).contains(wanted))
    }

    fn command(&self) -> Command {
        let path = self.candidate.as_os_str();
        let filled = |word: &OsString| match word.to_str() {
            Some(word) => word
                .split(PLACEHOLDER)
                .map(OsStr::new)
                .collect::<Vec<_>>()
                .join(path),
            None => word.clone(),
        };
        let mut command = Command::new(&self.test.command[0]);
        let words = &self.test.command[1..];
        command.args(words.iter().map(filled));
        if words.iter().all(|word| filled(word) == *word) {
            command.arg(path);
        }
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    fn run(&mut self, text: &str) -> Outcome<Option<ExitStatus>> {
        self.runs += 1;
        let run = || -> std::io::Result<_> {
            fs::write(&self.candidate, text)?;
            let log = File::create(self.log())?;
            let mut child = self
                .command()
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .spawn()?;
            let Some(timeout) = self.timeout else {
                return child.wait().map(Some);
            };
            let status = child.wait_timeout(timeout)?;
            if status.is_none() {
                stop(&mut child)?;
            }
            Ok(status)
        };
        run().map_err(|error| {
            Failure::Input(format!(
                "error: cannot run {}: {error}",
                self.test.command[0].display()
            ))
        })
    }
}

/// Ends the command with its process group, or else what a wrapper script has started would spin
/// on.
fn stop(child: &mut Child) -> std::io::Result<ExitStatus> {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    child.kill()?;
    child.wait()
}

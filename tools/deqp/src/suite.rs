//! Starts `deqp-vk`, reads its verdicts, and starts it again if it dies or hangs in a case.

use crate::journal::Outcome;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// What the driver says when a chip has no graphics stage, or no images.
const REFUSALS: [&str; 2] = ["has no graphics", "has no image"];

pub struct Suite {
    pub program: PathBuf,
    pub manifest: PathBuf,
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub timeout: Duration,
}

/// A verdict is a line such as `  Pass (all is well)`.
fn verdict(line: &str) -> Option<Outcome> {
    match line.strip_prefix("  ")?.split_once(" (")?.0 {
        "Pass" | "QualityWarning" | "CompatibilityWarning" => Some(Outcome::Pass),
        "NotSupported" => Some(Outcome::NotSupported),
        "Fail" | "ResourceError" | "InternalError" | "Crash" | "Timeout" | "DeviceLost"
        | "Waiver" => Some(Outcome::Fail),
        _ => None,
    }
}

impl Suite {
    /// Each job has files of its own. The suite finds its data beside itself.
    fn command(&self, job: usize) -> Command {
        let file = |option: &str, suffix: &str| {
            format!(
                "--deqp-{option}={}/job{job}.{suffix}",
                self.folder.display()
            )
        };
        let mut command = Command::new(&self.program);
        command
            .current_dir(self.program.with_file_name(""))
            .stdin(Stdio::null());
        command
            .env("VK_DRIVER_FILES", &self.manifest)
            .env("SHC_CLAIM_GRAPHICS", "1")
            .env("SHC_VALIDATE", "1");
        command.args([
            file("log-filename", "qpa"),
            file("shadercache-filename", "cache"),
        ]);
        // Not `--deqp-compute-only`: it would skip most of `robustness`, whose buffers are all
        // marked as vertex buffers too.
        command.args([
            "--deqp-shadercache-truncate=disable",
            "--deqp-log-flush=disable",
            "--deqp-log-images=disable",
            "--deqp-log-shader-sources=disable",
        ]);
        command.args(&self.arguments);
        command
    }

    /// The cases of a group, one a line. They are kept in the folder, since the suite is slow to
    /// list them.
    pub fn list(&self, group: &str) -> io::Result<String> {
        let kept = self.folder.join(format!("{group}.txt"));
        if !kept.exists() {
            let pattern = format!("--deqp-case=dEQP-VK.{group}.*");
            let done = self
                .command(0)
                .args(["--deqp-runmode=stdout-caselist", &pattern])
                .output()?;
            let text = String::from_utf8_lossy(&done.stdout);
            let cases: Vec<_> = text
                .lines()
                .filter_map(|line| line.strip_prefix("TEST: "))
                .collect();
            if !done.status.success() || cases.is_empty() {
                let cause = String::from_utf8_lossy(&done.stderr);
                return Err(io::Error::other(format!(
                    "it lists no case of {group} ({}) {}",
                    done.status,
                    cause.trim()
                )));
            }
            std::fs::write(&kept, cases.join("\n"))?;
        }
        std::fs::read_to_string(kept)
    }

    /// Runs every case in a configuration such as `gfx1010-64`, and gives `record` each outcome
    /// with its reason.
    pub fn run(
        &self,
        job: usize,
        config: &str,
        mut cases: Vec<&str>,
        record: impl Fn(&str, Outcome, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        while !cases.is_empty() {
            let before = cases.len();
            let last_words =
                self.run_once(job, config, &cases.join("\n"), |case, outcome, detail| {
                    cases.retain(|&other| other != case);
                    let is_refused = outcome == Outcome::Fail
                        && REFUSALS.iter().any(|refusal| detail.contains(refusal));
                    record(
                        case,
                        if is_refused {
                            Outcome::Refused
                        } else {
                            outcome
                        },
                        detail,
                    )
                })?;
            if cases.len() == before {
                return Err(io::Error::other(format!(
                    "it does not start {} on {config}: {last_words}",
                    cases[0]
                )));
            }
        }
        Ok(())
    }

    /// Returns what the suite said after its last verdict.
    fn run_once(
        &self,
        job: usize,
        config: &str,
        list: &str,
        mut record: impl FnMut(&str, Outcome, &str) -> io::Result<()>,
    ) -> io::Result<String> {
        let (target, wave_size) = config.split_once('-').unwrap_or((config, ""));
        let list_path = self.folder.join(format!("job{job}.cases"));
        let (output, input) = io::pipe()?;
        std::fs::write(&list_path, format!("{list}\n"))?;
        let mut child = (self
            .command(job)
            .arg(format!("--deqp-caselist-file={}", list_path.display())))
        .envs([("SHC_TARGET", target), ("SHC_WAVE", wave_size)])
        .stdout(input.try_clone()?)
        .stderr(input)
        .spawn()?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output)
                .split(b'\n')
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });

        let mut case = None::<String>;
        let mut said = Vec::new();
        let end = loop {
            let line = match lines.recv_timeout(self.timeout) {
                Ok(line) => String::from_utf8_lossy(&line).into_owned(),
                Err(end) => break end,
            };
            if let Some(name) = line
                .strip_prefix("Test case '")
                .and_then(|rest| rest.strip_suffix("'.."))
            {
                case = Some(name.into());
                said = Vec::new();
            } else if !line.trim().is_empty() {
                said.push(line.trim().to_owned());
                if let Some(outcome) = verdict(&line)
                    && let Some(case) = case.take()
                {
                    record(&case, outcome, &std::mem::take(&mut said).join("; "))?;
                }
            }
        };
        if end == mpsc::RecvTimeoutError::Timeout {
            child.kill()?;
            said.push(format!("no verdict in {} s", self.timeout.as_secs()));
        }
        said.push(child.wait()?.to_string());
        let said = said.join("; ");
        case.map_or(Ok(()), |case| record(&case, Outcome::Fail, &said))?;
        Ok(said)
    }
}

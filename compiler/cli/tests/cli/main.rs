//! The `shc` command, run as a user runs it.

mod abi;
mod archives;
#[allow(dead_code)]
#[path = "../../../../ir/spirv/tests/spirv/assembler.rs"]
mod assembler;
mod assembly;
mod captures;
mod check;
mod compare;
mod compile;
mod explain;
mod fossils;
mod help;
mod launch;
mod layout;
mod limits;
mod link;
mod logs;
mod manual;
#[cfg(unix)]
mod reduce;
mod releases;
mod run;
mod trace;

use std::process::{Command, Stdio};

const SHC: &str = env!("CARGO_BIN_EXE_shc");

/// A temporary working directory.
struct Folder(tempfile::TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    /// Runs `shc` here. Spaces separate the arguments.
    fn shc(&self, arguments: &str) -> Run {
        self.run(Command::new(SHC).args(arguments.split(' ')))
    }

    fn run(&self, command: &mut Command) -> Run {
        let run = shc_testing::Run::of(command.current_dir(&self.0).stdin(Stdio::null()));
        Run {
            status: run.status,
            stdout: run.text(),
            stderr: run.stderr,
        }
    }
}

/// The assembler calls this for a float constant.
fn float_bits(bits: u32, value: f64) -> u64 {
    assert_eq!(bits, 32, "these shaders have no other floats");
    (value as f32).to_bits().into()
}

impl Run {
    /// What `--json` printed.
    fn objects(&self) -> Vec<serde_json::Value> {
        let lines = self.stdout.lines();
        Vec::from_iter(lines.map(|line| serde_json::from_str(line).unwrap()))
    }
}

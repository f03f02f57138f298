//! Mesa as a witness: RADV for the bytes of descriptors, and lavapipe for what texels read as.
//!
//! Each is driven by a small C program. `.ci/peer-data` unpacks Mesa into `SHC_PEER_DATA`.

mod cases;
mod lavapipe;
mod radv;
mod random;
mod requests;

use std::path::{Path, PathBuf};
use std::process::Command;

use shc_testing::{Run, folder};
use tempfile::TempDir;

fn is_full() -> bool {
    std::env::var_os("SHC_FULL").is_some()
}

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

fn mesa() -> PathBuf {
    folder("SHC_PEER_DATA").join("mesa")
}

/// A compiled C program, and the manifest of the driver that it is to load.
struct Probe(TempDir);

impl Probe {
    fn build(source: &str, driver: &Path) -> Self {
        assert!(driver.exists(), "{} is missing", driver.display());
        let probe = Self(TempDir::new().unwrap());
        let peers = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/texture/peers");
        let mut cc = Command::new("cc");
        cc.args(["-Wall", "-Wextra", "-Werror", "-o"])
            .arg(probe.program());
        Run::of(cc.arg(peers.join(source)).arg("-lvulkan")).expect_quiet_success();
        let icd = format!(r#"{{"library_path": {driver:?}, "api_version": "1.3.0"}}"#);
        let manifest = format!(r#"{{"file_format_version": "1.0.0", "ICD": {icd}}}"#);
        std::fs::write(probe.manifest(), manifest).unwrap();
        probe
    }

    fn program(&self) -> PathBuf {
        self.0.path().join("probe")
    }

    fn manifest(&self) -> PathBuf {
        self.0.path().join("driver.json")
    }

    /// `command` starts the program.
    fn ask(&self, command: &mut Command, requests: &requests::Requests) -> Answers {
        command.env("VK_ICD_FILENAMES", self.manifest());
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        let run = Run::with_input(command, &requests.0);
        assert_eq!(run.status, 0, "{}", run.stderr);
        Answers(run.stdout.into_iter())
    }
}

struct Answers(std::vec::IntoIter<u8>);

impl Answers {
    fn words<const N: usize>(&mut self) -> [u32; N] {
        [(); N].map(|()| u32::from_le_bytes(self.bytes(4).try_into().unwrap()))
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        let padded = self.0.by_ref().take(count.next_multiple_of(4));
        Vec::from_iter(padded)[..count].to_vec()
    }
}

/// Fails with the first few differences.
#[track_caller]
fn expect_none(differences: &[String], cases: usize) {
    let first = differences[..differences.len().min(10)].join("\n");
    assert!(
        differences.is_empty(),
        "{} of {cases} cases differ:\n{first}",
        differences.len()
    );
}

//! A capture: the folder in which the driver keeps an application's pipelines and what they did.
//!
//! | Path | Holds |
//! |---|---|
//! | `capture.json` | The format's name and version |
//! | `pipelines/ID.json` | A [`Recipe`](crate::Recipe), with the ids of its modules |
//! | `modules/ID.spv` | SPIR-V |
//! | `code/ID.bin` | The code that the driver made of one stage |
//! | `runs/TIME-PROCESS.jsonl` | The [`Event`]s of one device, one a line |
//!
//! An id is the hash of a file, and a file gets its name only once it is whole. So any number of
//! threads and processes can write to one folder without a lock. A run is only ever appended to,
//! and an event follows the files that it names. So a crash can damage only the last line of a run.

mod events;
mod read;
mod write;

pub use events::{Event, StageCode, StageWork};
pub use read::{Capture, History, Made};
pub use write::Recorder;

use serde::{Deserialize, Serialize};
use std::path::Path;

/// The version that is written, and the latest that is read.
pub const VERSION: u32 = 1;

const FORMAT: &str = "shc capture";
const MARKER: &str = "capture.json";
const PIPELINES: &str = "pipelines";
const MODULES: &str = "modules";
const CODE: &str = "code";
const RUNS: &str = "runs";

/// Every version has these two keys.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: String,
    version: u64,
}

/// Refuses a folder whose marker is not that of a known version.
fn check_marker(folder: &Path) -> Result<(), String> {
    let Marker { format, version } = read::json(&folder.join(MARKER))
        .map_err(|cause| format!("cannot read {MARKER}: {cause}"))?;
    if format != FORMAT {
        return Err(format!("{MARKER} is not that of a capture"));
    }
    if !(1..=VERSION.into()).contains(&version) {
        return Err(format!(
            "the capture is in version {version} of the format, but this shc reads up to {VERSION}"
        ));
    }
    Ok(())
}

/// Code as a driver uploads it, and as a capture stores it.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

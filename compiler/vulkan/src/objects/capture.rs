//! What a device writes for `SHC_CAPTURE`. A capture that fails never fails the application.

use crate::abi;
use shc::{Binary, Config, ShaderStage};
use shc_corpus::capture::{Event, Recorder, StageWork};
use shc_corpus::{Id, Recipe};
use shc_gpu::Report;
use std::io;
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Capture {
    recorder: Recorder,
    /// Nothing is written after a failure, so that what is there stays whole.
    has_failed: AtomicBool,
}

/// An application may create many devices, and is told only once.
fn complain(folder: &Path, cause: io::Error) {
    static COMPLAINT: Once = Once::new();
    COMPLAINT.call_once(|| {
        abi::report(format_args!(
            "SHC_CAPTURE: cannot write to {}: {cause}; the application goes on without it",
            folder.display()
        ));
    });
}

pub fn work(stage: ShaderStage, invocations: u64, report: &Report) -> StageWork {
    StageWork {
        stage: stage.name().into(),
        invocations,
        executed: report.executed,
        // A stage that started no wave has no time.
        cycles: report.cycles.unwrap_or(0),
    }
}

impl Capture {
    pub fn open(folder: &Path, config: Config) -> Option<Self> {
        let recorder = Recorder::open(folder, config).map_err(|cause| complain(folder, cause));
        Some(Self {
            recorder: recorder.ok()?,
            has_failed: AtomicBool::new(false),
        })
    }

    pub fn is_running(&self) -> bool {
        !self.has_failed.load(Relaxed)
    }

    fn checked<T>(&self, written: io::Result<T>) -> Option<T> {
        let stop = |cause| {
            self.has_failed.store(true, Relaxed);
            complain(self.recorder.folder(), cause);
        };
        written.map_err(stop).ok()
    }

    pub fn pipeline(&self, recipe: &Recipe<&[u8]>) -> Option<Id> {
        self.checked(self.recorder.pipeline(recipe))
    }

    pub fn code(&self, pipeline: Id, binaries: &[Binary]) {
        self.checked(self.recorder.code(pipeline, binaries));
    }

    pub fn note(&self, event: &Event) {
        self.checked(self.recorder.note(event));
    }
}

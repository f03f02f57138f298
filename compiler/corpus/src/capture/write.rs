//! Writes a capture.

use super::{
    CODE, Event, FORMAT, MARKER, MODULES, Marker, PIPELINES, RUNS, StageCode, VERSION, bytes_of,
};
use crate::{Id, Recipe};
use shc::{Binary, Config};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// Adds the work of one device to a capture. Any thread may call it.
pub struct Recorder {
    folder: PathBuf,
    config: Config,
    /// Its file is made on first use, since many devices are only asked what they offer.
    run: Mutex<Option<File>>,
    /// The pipelines whose creation is in the run.
    created: Mutex<HashSet<Id>>,
}

/// Gives the file its name only once it is whole.
fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}

fn write_line(file: &mut File, event: &Event) -> io::Result<()> {
    let mut line = serde_json::to_vec(event)?;
    line.push(b'\n');
    file.write_all(&line)
}

impl Recorder {
    /// Starts a capture in the folder, or goes on with the one that is there.
    pub fn open(folder: &Path, config: Config) -> io::Result<Self> {
        // The application may change its working directory later.
        let folder = std::path::absolute(folder)?;
        fs::create_dir_all(&folder)?;
        if !folder.join(MARKER).exists() {
            let marker = Marker {
                format: FORMAT.into(),
                version: VERSION.into(),
            };
            let text = serde_json::to_string(&marker)? + "\n";
            write_whole(&folder, MARKER, text.as_bytes())?;
        }
        super::check_marker(&folder).map_err(io::Error::other)?;
        for part in [PIPELINES, MODULES, CODE, RUNS] {
            fs::create_dir_all(folder.join(part))?;
        }
        Ok(Self {
            folder,
            config,
            run: Mutex::default(),
            created: Mutex::default(),
        })
    }

    /// The capture's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn store(&self, part: &str, extension: &str, bytes: &[u8]) -> io::Result<Id> {
        let id = Id::of(bytes);
        let folder = self.folder.join(part);
        let name = format!("{id}.{extension}");
        // A loss of power can leave a file with its name but without its content.
        if !fs::metadata(folder.join(&name)).is_ok_and(|file| file.len() == bytes.len() as u64) {
            write_whole(&folder, &name, bytes)?;
        }
        Ok(id)
    }

    /// Stores a pipeline and its modules, unless the capture has them.
    pub fn pipeline(&self, recipe: &Recipe<&[u8]>) -> io::Result<Id> {
        // If the compiler fails on the first pipeline, the run still tells for which chip.
        self.with_run(|_| Ok(()))?;
        let mut stored = recipe.with_modules(|module| self.store(MODULES, "spv", module))?;
        stored.stages.sort_by_key(|stage| stage.kind);
        for set in &mut stored.layout.sets {
            set.sort_by_key(|binding| binding.binding);
        }
        let text = serde_json::to_string(&stored)? + "\n";
        self.store(PIPELINES, "json", text.as_bytes())
    }

    /// Stores the code of a pipeline, unless the run has it.
    pub fn code(&self, pipeline: Id, binaries: &[Binary]) -> io::Result<()> {
        // The lock is held to the end, so that no other thread draws before the event is written.
        let mut created = self.created.lock().unwrap();
        if !created.insert(pipeline) {
            return Ok(());
        }
        let stage = |binary: &Binary| {
            Ok(StageCode {
                stage: binary.stage().name().into(),
                wave_size: binary.config.wave_size,
                code: self.store(CODE, "bin", &bytes_of(&binary.words))?,
                statistics: serde_json::from_value(serde_json::to_value(binary.statistics)?)?,
            })
        };
        let stages = binaries.iter().map(stage).collect::<io::Result<_>>()?;
        self.note(&Event::Create { pipeline, stages })
    }

    /// Appends an event to the run.
    pub fn note(&self, event: &Event) -> io::Result<()> {
        self.with_run(|file| write_line(file, event))
    }

    fn with_run(&self, work: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut run = self.run.lock().unwrap();
        let file = match &mut *run {
            Some(file) => file,
            None => run.insert(self.start_run()?),
        };
        work(file)
    }

    /// The names of runs sort by their age.
    fn start_run(&self) -> io::Result<File> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let name = format!("{:020}-{}.jsonl", now.as_nanos(), std::process::id());
        let mut file = File::create_new(self.folder.join(RUNS).join(name))?;
        let start = Event::Start {
            target: self.config.target.name().into(),
            wave_size: self.config.wave_size,
            build: shc::BUILD.into(),
        };
        write_line(&mut file, &start)?;
        Ok(file)
    }
}

//! Reads a capture.

use super::{CODE, Event, FORMAT, MARKER, MODULES, Marker, PIPELINES, RUNS, StageCode, StageWork};
use crate::{Id, Recipe};
use serde::de::DeserializeOwned;
use shc::Config;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// No file but a run, and no line of a run, has more bytes.
const LIMIT: u64 = 64 << 20;

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LIMIT {
        let cause = format!("it is over the limit of {} MiB", LIMIT >> 20);
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

/// An editor may have put a byte-order mark first.
fn parse<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
}

pub(super) fn json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(parse(&bytes(path)?)?)
}

/// The files with this extension, in order of name. An empty folder may have been lost in a copy.
fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, String> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let paths = (folder.read_dir()).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> =
        paths.map_err(|cause| format!("cannot list {}: {cause}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    Ok(paths)
}

/// A folder that the driver has written, in a version that is known.
pub struct Capture {
    folder: PathBuf,
}

impl Capture {
    /// Whether the folder is a capture, of any version. Another program may have a file with the
    /// marker's name, and a capture's own marker may be damaged.
    pub fn is_at(folder: &Path) -> bool {
        let marker = folder.join(MARKER);
        let names_format = || json(&marker).is_ok_and(|it: Marker| it.format == FORMAT);
        let has_pipelines = || {
            let files = files_in(&folder.join(PIPELINES), "json").unwrap_or_default();
            files.iter().any(|path| Self::pipeline_in(path).is_some())
        };
        marker.is_file() && (names_format() || has_pipelines())
    }

    /// The folder of the capture whose marker this file is.
    pub fn marked_by(path: &Path) -> Option<&Path> {
        (path.parent()).filter(|folder| path.ends_with(MARKER) && Self::is_at(folder))
    }

    /// The folder of the capture that has this file or folder as a part.
    pub fn around(path: &Path) -> Option<PathBuf> {
        let inner = if path.is_dir() { path } else { path.parent()? };
        let name = inner.join(".").canonicalize().ok()?;
        let mut parts = [PIPELINES, MODULES, CODE, RUNS].into_iter();
        let part = parts.find(|part| name.ends_with(part))?;
        let folder = match inner.ends_with(part) {
            true => inner.parent()?.into(),
            false => inner.join(".."),
        };
        Some(folder).filter(|folder| Self::is_at(folder))
    }

    /// Whether some capture has this file as its marker or in one of its parts.
    pub fn has_file(path: &Path) -> bool {
        Self::marked_by(path).is_some() || Self::around(path).is_some()
    }

    /// The id of the pipeline that a file of a capture holds, if it holds one.
    pub fn pipeline_in(path: &Path) -> Option<Id> {
        let name = path.file_name()?.to_str()?;
        name.strip_suffix(".json")?.parse().ok()
    }

    /// Refuses a later version by its number.
    pub fn open(folder: &Path) -> Result<Self, String> {
        super::check_marker(folder)?;
        Ok(Self {
            folder: folder.into(),
        })
    }

    /// The file of a pipeline.
    pub fn path_of(&self, pipeline: Id) -> PathBuf {
        (self.folder.join(PIPELINES)).join(format!("{pipeline}.json"))
    }

    /// The file of some code that the driver made.
    pub fn path_of_code(&self, code: Id) -> PathBuf {
        self.folder.join(CODE).join(format!("{code}.bin"))
    }

    /// In order of their ids.
    pub fn pipelines(&self) -> Result<Vec<Id>, String> {
        let files = files_in(&self.folder.join(PIPELINES), "json")?;
        Ok(Vec::from_iter(
            files.iter().filter_map(|path| Self::pipeline_in(path)),
        ))
    }

    /// A pipeline with its modules.
    pub fn recipe(&self, pipeline: Id) -> Result<Recipe<Vec<u8>>, String> {
        let stored: Recipe<Id> = json(&self.path_of(pipeline)).map_err(|it| it.to_string())?;
        stored.with_modules(|id| {
            let path = self.folder.join(MODULES).join(format!("{id}.spv"));
            let shown = path.display();
            match bytes(&path) {
                Ok(module) if Id::of(&module) == *id => Ok(module),
                Ok(_) => Err(format!("{shown} is damaged: its hash is not its name")),
                Err(cause) => Err(format!("cannot read {shown}: {cause}")),
            }
        })
    }

    /// The files of its runs, from the oldest.
    pub fn runs(&self) -> Result<Vec<PathBuf>, String> {
        files_in(&self.folder.join(RUNS), "jsonl")
    }
}

/// What became of one pipeline in one configuration.
pub struct Made {
    /// The chip, and the wave size of a stage that requires none.
    pub config: Config,
    /// The latest code of each hardware stage, with the sums of its work.
    pub stages: Vec<(StageCode, StageWork)>,
    /// Its dispatches or draws.
    pub calls: u64,
}

/// The sums of some runs. Its size does not depend on the number of their draws.
#[derive(Default)]
pub struct History {
    /// For each pipeline its configurations, with the latest last.
    made: HashMap<Id, Vec<Made>>,
    /// The first debug name of each pipeline or module that has one.
    names: HashMap<Id, String>,
    /// For each pipeline, the cycles and the label of its costliest call that has one.
    labels: HashMap<Id, (u64, String)>,
    /// That of the latest run.
    pub config: Option<Config>,
    /// A warning for each run of which something could not be read.
    pub warnings: Vec<String>,
}

impl History {
    /// Takes what is whole of each run.
    pub fn of(runs: &[PathBuf]) -> Self {
        let mut history = Self::default();
        for path in runs {
            if let Err(cause) = history.add_run(path) {
                let warning = format!("{}: warning: {cause}", path.display());
                history.warnings.push(warning);
            }
        }
        history
    }

    fn add_run(&mut self, path: &Path) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        let mut config = None;
        let mut first_fault = None;
        let mut left_out = 0u64;
        let mut line = Vec::new();
        for number in 1u64.. {
            line.clear();
            if (&mut file).take(LIMIT).read_until(b'\n', &mut line)? == 0 {
                break;
            } else if line.trim_ascii().is_empty() {
                continue;
            }
            let event = parse(&line).map_err(|_| "it is cut short or malformed".into());
            if let Err(cause) = event.and_then(|event| self.add(&mut config, event)) {
                first_fault.get_or_insert_with(|| format!("line {number} is left out, as {cause}"));
                left_out += 1;
            }
        }
        match (first_fault, left_out) {
            (None, _) => Ok(()),
            (Some(fault), 1) => Err(io::Error::other(fault)),
            (Some(fault), all) => Err(io::Error::other(format!(
                "{fault}; {all} lines are left out in all"
            ))),
        }
    }

    /// `config` is that of the event's run.
    fn add(&mut self, config: &mut Option<Config>, event: Event) -> Result<(), String> {
        let started = config.ok_or("its run has no start");
        match event {
            Event::Start {
                target, wave_size, ..
            } => {
                let own = (target.parse()).and_then(|target| Config::new(target, wave_size));
                *config = Some(own.map_err(|cause| cause.to_string())?);
                self.config = *config;
            }
            Event::Name { of, name } => _ = self.names.entry(of).or_insert(name),
            Event::Create { pipeline, stages } => self.create(started?, pipeline, stages),
            Event::Dispatch {
                pipeline,
                label,
                stages,
                ..
            }
            | Event::Draw {
                pipeline,
                label,
                stages,
                ..
            } => {
                let config = started?;
                let mut all = self.made.get_mut(&pipeline).into_iter().flatten();
                let made = all.find(|made| made.config == config);
                let made = made.ok_or("its pipeline was never created")?;
                made.calls += 1;
                if let Some(label) = label.filter(|label| !label.is_empty()) {
                    let cycles = (stages.iter().map(|it| it.cycles)).fold(0, u64::saturating_add);
                    if self
                        .labels
                        .get(&pipeline)
                        .is_none_or(|&(most, _)| cycles > most)
                    {
                        self.labels.insert(pipeline, (cycles, label));
                    }
                }
                for (_, sum) in &mut made.stages {
                    if let Some(work) = stages.iter().find(|work| work.stage == sum.stage) {
                        sum.invocations = sum.invocations.saturating_add(work.invocations);
                        sum.executed = sum.executed.saturating_add(work.executed);
                        sum.cycles = sum.cycles.saturating_add(work.cycles);
                    }
                }
            }
        }
        Ok(())
    }

    /// The work of earlier runs still counts only if they had the same code.
    fn create(&mut self, config: Config, pipeline: Id, stages: Vec<StageCode>) {
        let all = self.made.entry(pipeline).or_default();
        let earlier = all.iter().position(|made| made.config == config);
        let earlier = earlier.map(|index| all.remove(index));
        let same = earlier.filter(|made| made.stages.iter().map(|(code, _)| code).eq(&stages));
        let without_work = |code: StageCode| {
            let work = StageWork {
                stage: code.stage.clone(),
                invocations: 0,
                executed: 0,
                cycles: 0,
            };
            (code, work)
        };
        all.push(same.unwrap_or_else(|| Made {
            config,
            stages: stages.into_iter().map(without_work).collect(),
            calls: 0,
        }));
    }

    /// The configurations in which the driver made a pipeline, with the latest last.
    pub fn made(&self, pipeline: Id) -> &[Made] {
        self.made.get(&pipeline).map_or(&[], Vec::as_slice)
    }

    /// The pipelines that the driver made, in order of their ids.
    pub fn pipelines(&self) -> Vec<Id> {
        let mut all = Vec::from_iter(self.made.keys().copied());
        all.sort();
        all
    }

    /// A pipeline's debug name. One that has none is called by its label, and by the debug names
    /// of its modules or else what those tell.
    pub fn name(&self, pipeline: Id, recipe: Option<&Recipe<Vec<u8>>>) -> Option<String> {
        let given = |id| self.names.get(&id).cloned();
        given(pipeline).or_else(|| {
            let label = self.labels.get(&pipeline).map(|(_, label)| label.clone());
            let of_modules = recipe.and_then(|recipe| {
                let mut names = Vec::from_iter(
                    (recipe.stages.iter()).filter_map(|it| given(Id::of(&it.module))),
                );
                names.dedup();
                match names[..] {
                    [] => recipe.inferred_name(),
                    _ => Some(names.join(" + ")),
                }
            });
            (label.into_iter().chain(of_modules)).reduce(|label, own| format!("{label}: {own}"))
        })
    }
}

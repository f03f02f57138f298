//! What the inputs stand for: files that are compiled alone or together, and stored pipelines.

use super::Args;
use crate::batch::{self, Input};
use crate::io::{self, Failure, Outcome};
use crate::stored::{self, Captured, Stored};
use shc::ShaderStage;
use shc_corpus::capture::Capture;
use shc_fossilize::{Archives, Flaw};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const EXTENSIONS: [&str; 7] = ["nir", "spv", "comp", "vert", "frag", "spvasm", "foz"];
/// The files that a folder stands for only under `--link`.
const OF_PIPELINES: [&str; 5] = ["tesc", "tese", "geom", "task", "mesh"];

/// Whether the name of a graphics shader may end in this, before any extension of its language.
fn is_stage(part: &str) -> bool {
    let is_named =
        |&stage: &ShaderStage| stage.extension() == part && stage != ShaderStage::Compute;
    ShaderStage::ALL.iter().any(is_named)
}

/// What is compiled at once.
pub enum Unit {
    /// One file, or the files of one pipeline.
    Files {
        paths: Vec<PathBuf>,
        is_pipeline: bool,
    },
    Stored(Stored),
}

/// The path without its stage, which the files of a pipeline share, and that stage: `x..spv` and
/// `vert` for `x.vert.spv`.
fn pipeline_and_stage(path: &Path) -> Option<(PathBuf, String)> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let mut parts: Vec<_> = name.split('.').collect();
    let stage = parts.iter().rposition(|part| is_stage(part))?;
    let stage = std::mem::take(&mut parts[stage]).to_owned();
    Some((path.with_file_name(parts.join(".")), stage))
}

/// Whether files that are given one by one can only be one pipeline, whatever else they are called.
fn is_one_pipeline(inputs: &[Input]) -> bool {
    let stages = inputs.iter().filter_map(|it| pipeline_and_stage(&it.path));
    let stages: HashSet<_> = stages.map(|(_, stage)| stage).collect();
    inputs.iter().all(|input| !input.found) && (inputs.len() <= 2 || stages.len() == inputs.len())
}

/// In the order of their first files.
fn of_files(inputs: Vec<Input>, link: bool) -> Vec<Unit> {
    let is_one_pipeline = is_one_pipeline(&inputs);
    let mut units = Vec::new();
    let mut pipelines = HashMap::new();
    for input in inputs {
        let pipeline = match link {
            false => None,
            true if is_one_pipeline => Some(PathBuf::new()),
            true => pipeline_and_stage(&input.path).map(|(pipeline, _)| pipeline),
        };
        let is_pipeline = pipeline.is_some();
        let next = units.len();
        let index = pipeline.map_or(next, |name| *pipelines.entry(name).or_insert(next));
        match units.get_mut(index) {
            Some(Unit::Files { paths, .. }) => paths.push(input.path),
            _ => units.push(Unit::Files {
                paths: vec![input.path],
                is_pipeline,
            }),
        }
    }
    units
}

/// The capture of which this is the file of one pipeline.
fn capture_with_pipeline(path: &Path) -> Option<(PathBuf, shc_corpus::Id)> {
    let id = Capture::pipeline_in(path)?;
    Some((Capture::around(path)?, id))
}

/// All that is to be compiled.
#[derive(Default)]
pub struct Units {
    /// Those of this shard. Stored pipelines come last.
    pub list: Vec<Unit>,
    /// Whether a capture or an archive could not be read whole. That has been reported.
    pub has_failed: bool,
}

impl Units {
    pub fn find(args: &Args) -> Outcome<Self> {
        let of_pipelines = OF_PIPELINES.into_iter().filter(|_| args.link);
        let extensions: Vec<_> = EXTENSIONS.into_iter().chain(of_pipelines).collect();
        let is_of_capture = |path: &Path| {
            Capture::marked_by(path).is_some() || capture_with_pipeline(path).is_some()
        };
        let mut inputs = batch::find_also(&args.inputs, &extensions, is_of_capture)?;
        // A whole capture stands for its pipelines, and not for its modules.
        let captures = inputs.iter().filter_map(|it| Capture::marked_by(&it.path));
        let captures: HashSet<_> = captures.map(PathBuf::from).collect();
        if !captures.is_empty() {
            let is_part = |path| Capture::around(path).is_some_and(|it| captures.contains(&it));
            inputs = Vec::from_iter(inputs.iter().filter(|it| !is_part(&it.path)).cloned());
        }

        let mut units = Self::default();
        let mut opened = HashMap::new();
        let mut archives = Vec::new();
        let mut files = Vec::new();
        for input in inputs {
            if let Some(folder) = Capture::marked_by(&input.path) {
                let added = units.add_capture(folder);
                units.report(added);
            } else if let Some((folder, id)) = capture_with_pipeline(&input.path) {
                let from = opened.entry(folder).or_insert_with_key(|folder| {
                    units.report(Captured::open(folder, None)).map(Arc::new)
                });
                let stored = from.clone().map(|from| Stored::Captured(from, id));
                units.list.extend(stored.map(Unit::Stored));
            } else if stored::is_archive(&input.path) {
                archives.push(input.path);
            } else {
                files.push(input);
            }
        }
        units.add_archives(archives);
        units.choose(&args.pipeline)?;
        if !units.list.is_empty() {
            args.check_for_stored()?;
        }
        if args.verify && !files.is_empty() {
            let file = io::name(&files[0].path);
            return Err(Failure::Usage(format!(
                "`--verify` needs a capture, but {file} is none"
            )));
        }
        units.list.splice(..0, of_files(files, args.link));
        units.list = args.batch.of_this_shard(units.list);
        Ok(units)
    }

    /// A bad input does not stop the others.
    fn report<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        self.has_failed |= outcome.is_err();
        outcome.map_err(Failure::report).ok()
    }

    fn add_capture(&mut self, folder: &Path) -> Outcome {
        let from = Arc::new(Captured::open(folder, None)?);
        let refuse = |cause| Failure::of_file(folder, cause);
        let pipelines = from.capture.pipelines().map_err(refuse)?;
        if pipelines.is_empty() {
            return Err(refuse("this capture holds no pipeline".into()));
        }
        let unit = |id| Unit::Stored(Stored::Captured(from.clone(), id));
        self.list.extend(pipelines.into_iter().map(unit));
        Ok(())
    }

    /// They count as one game's, so a pipeline may have its modules in any of them.
    fn add_archives(&mut self, paths: Vec<PathBuf>) {
        let Some(first) = paths.first().cloned() else {
            return;
        };
        let from = Arc::new(Archives::open(paths));
        for (path, fault) in &from.faults {
            let cause = match fault {
                Ok(flaw @ Flaw::CutShort { .. }) => {
                    io::warn(&format!("{}: warning: {flaw}", path.display()));
                    continue;
                }
                Ok(flaw) => flaw.to_string(),
                Err(cause) => cause.clone(),
            };
            self.report::<()>(Err(Failure::of_file(path, cause)));
        }
        if from.pipelines().is_empty() && from.faults.iter().all(|(_, fault)| fault.is_ok()) {
            self.report::<()>(Err(Failure::of_file(
                &first,
                "the archive holds no pipeline",
            )));
        }
        let unit = |&pipeline| Unit::Stored(Stored::Archived(from.clone(), pipeline));
        self.list.extend(from.pipelines().iter().map(unit));
    }

    /// Keeps the stored pipelines whose hashes start with one of these, if any are given.
    fn choose(&mut self, prefixes: &[String]) -> Outcome {
        let has = |unit: &Unit, prefix: &String| match unit {
            Unit::Stored(it) => (it.id().to_string()).starts_with(&prefix.to_ascii_lowercase()),
            Unit::Files { .. } => false,
        };
        let is_absent = |prefix: &&String| !self.list.iter().any(|unit| has(unit, prefix));
        if let Some(absent) = prefixes.iter().find(is_absent) {
            let cause = format!("error: no stored pipeline's hash starts with `{absent}`");
            return Err(Failure::Input(cause));
        }
        if !prefixes.is_empty() {
            (self.list).retain(|unit| prefixes.iter().any(|prefix| has(unit, prefix)));
        }
        Ok(())
    }
}

impl Unit {
    /// The files that it is read from.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Files { paths, .. } => paths.clone(),
            Self::Stored(stored) => vec![stored.file()],
        }
    }
}

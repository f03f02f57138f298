//! Which files are compiled together.

use super::Args;
use crate::io::Outcome;
use crate::source::OTHER_STAGES;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 6] = ["nir", "spv", "comp", "vert", "frag", "spvasm"];

/// Whether the name of a graphics shader may end in this, before any extension of its language.
fn is_stage(part: &str) -> bool {
    matches!(part, "vert" | "frag") || OTHER_STAGES.iter().any(|&(other, _)| other == part)
}

/// One file, or the files of one pipeline.
pub struct Unit {
    pub paths: Vec<PathBuf>,
    pub is_pipeline: bool,
}

/// The path without its stage, which the files of a pipeline share: `x..spv` for `x.vert.spv`.
fn pipeline_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let mut parts: Vec<_> = name.split('.').collect();
    let stage = parts.iter().rposition(|part| is_stage(part))?;
    parts[stage] = "";
    Some(path.with_file_name(parts.join(".")))
}

impl Unit {
    /// Those of this shard, in the order of their first files.
    pub fn find(args: &Args) -> Outcome<Vec<Self>> {
        // A pipeline with a stage that shc lacks must be refused, and not compiled without it.
        let others = OTHER_STAGES
            .iter()
            .filter(|_| args.link)
            .map(|&(other, _)| other);
        let extensions: Vec<_> = EXTENSIONS.into_iter().chain(others).collect();
        let inputs = crate::batch::find(&args.inputs, &extensions)?;
        let is_one_pipeline = inputs.len() <= 2 && inputs.iter().all(|input| !input.found);
        let mut units = Vec::<Self>::new();
        let mut pipelines = HashMap::new();
        for input in inputs {
            let pipeline = match args.link {
                false => None,
                true if is_one_pipeline => Some(PathBuf::new()),
                true => pipeline_of(&input.path),
            };
            let is_pipeline = pipeline.is_some();
            let next = units.len();
            let index = pipeline.map_or(next, |name| *pipelines.entry(name).or_insert(next));
            if index == next {
                units.push(Self {
                    paths: Vec::new(),
                    is_pipeline,
                });
            }
            units[index].paths.push(input.path);
        }
        Ok(args.batch.of_this_shard(units))
    }
}

//! Pipelines that an application has left behind, in a capture or in Fossilize archives.

use crate::io::{self, Failure, Outcome};
use shc::{Binary, Config};
use shc_corpus::capture::{Capture, History, bytes_of};
use shc_corpus::{Id, Recipe};
use shc_fossilize::Archives;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A capture, and the sums of its runs.
pub struct Captured {
    pub capture: Capture,
    pub history: History,
}

impl Captured {
    /// Takes only `run`, if that is given. Warns of any run that is not whole.
    pub fn open(folder: &Path, run: Option<&Path>) -> Outcome<Self> {
        let refuse = |cause| Failure::of_file(folder, cause);
        let capture = Capture::open(folder).map_err(refuse)?;
        let runs = run.map_or_else(|| capture.runs(), |run| Ok(vec![run.into()]));
        let history = History::of(&runs.map_err(refuse)?);
        history.warnings.iter().for_each(|line| io::warn(line));
        Ok(Self { capture, history })
    }
}

/// By its extension or its magic number. An archive is read out of order, so a pipe is never one.
pub fn is_archive(path: &Path) -> bool {
    let has_magic = || {
        let mut start = [0; shc_fossilize::MAGIC.len()];
        let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == *shc_fossilize::MAGIC
    };
    let extension = path.extension().unwrap_or_default();
    path.is_file() && (extension.eq_ignore_ascii_case("foz") || has_magic())
}

/// A name from an application, as one line of text that is not too long.
pub fn printable(name: String) -> String {
    const MOST_CHARACTERS: usize = 200;
    let shown = name.chars().take(MOST_CHARACTERS);
    shown
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}

/// One pipeline, which is not read until it is compiled.
pub enum Stored {
    Captured(Arc<Captured>, Id),
    Archived(Arc<Archives>, shc_fossilize::Pipeline),
}

/// A pipeline that has been read.
pub struct Loaded<'a> {
    pub stored: &'a Stored,
    pub recipe: Recipe<Vec<u8>>,
    pub name: Option<String>,
}

impl Stored {
    pub fn id(&self) -> Id {
        match self {
            Self::Captured(_, id) => *id,
            Self::Archived(_, pipeline) => pipeline.hash,
        }
    }

    /// The file that it is read from.
    pub fn file(&self) -> PathBuf {
        match self {
            Self::Captured(from, id) => from.capture.path_of(*id),
            Self::Archived(from, pipeline) => from.path_of(*pipeline).into(),
        }
    }

    /// What results and messages call it. An archive counts as a folder.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Captured(..) => self.file(),
            Self::Archived(..) => self.file().join(self.id().to_string()),
        }
    }

    /// That for which the driver last compiled it.
    pub fn config(&self) -> Option<Config> {
        let Self::Captured(from, id) = self else {
            return None;
        };
        let latest = from.history.made(*id).last();
        latest.map(|made| made.config).or(from.history.config)
    }

    /// None for a library without a shader.
    pub fn load(&self) -> Outcome<Option<Loaded<'_>>> {
        let recipe = match self {
            Self::Captured(from, id) => from.capture.recipe(*id).map(Some),
            Self::Archived(from, pipeline) => from.recipe(*pipeline),
        };
        let recipe = recipe.map_err(|cause| Failure::of_file(&self.path(), cause))?;
        Ok(recipe.map(|recipe| {
            let name = match self {
                Self::Captured(from, id) => from.history.name(*id, Some(&recipe)),
                Self::Archived(..) => recipe.inferred_name(),
            };
            Loaded {
                stored: self,
                recipe,
                name: name.map(printable),
            }
        }))
    }

    /// Demands that a stage has the bytes that the driver made in this configuration.
    pub fn verify(&self, config: Config, binary: &Binary) -> Result<(), String> {
        let Self::Captured(from, id) = self else {
            return Err("an archive holds no code to compare with".into());
        };
        let made = from.history.made(*id).iter();
        let mut stages = (made.filter(|made| made.config == config)).flat_map(|made| &made.stages);
        let (captured, _) = (stages.find(|(code, _)| code.stage == binary.stage().name()))
            .ok_or_else(|| format!("the capture has no code of it for {config}"))?;
        if Id::of(&bytes_of(&binary.words)) == captured.code {
            return Ok(());
        }
        let path = from.capture.path_of_code(captured.code);
        Err(format!("the code differs from {}", path.display()))
    }
}

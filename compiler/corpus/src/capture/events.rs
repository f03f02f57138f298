//! The lines of a run.

use crate::Id;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Something that happened on a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The first line of a run.
    Start {
        /// The chip.
        target: String,
        /// That of a stage which requires none.
        wave_size: u32,
        /// The build of the compiler.
        build: String,
    },
    /// A pipeline was created for the first time in this run.
    Create {
        /// Its id.
        pipeline: Id,
        /// The code of each hardware stage, in the order in which they run.
        stages: Vec<StageCode>,
    },
    /// The application gave a debug name.
    Name {
        /// A pipeline or a module.
        of: Id,
        /// The name.
        name: String,
    },
    /// A dispatch has ended.
    Dispatch {
        /// Its pipeline.
        pipeline: Id,
        /// The innermost debug label around it.
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<String>,
        /// The workgroups in each dimension.
        groups: [u32; 3],
        /// What its one stage did.
        stages: Vec<StageWork>,
    },
    /// A draw has ended. An indirect command has an event for each of its draws.
    Draw {
        /// Its pipeline.
        pipeline: Id,
        /// The innermost debug label around it.
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<String>,
        /// The vertices or indices of one instance.
        vertices: u32,
        /// The instances.
        instances: u32,
        /// What each hardware stage did.
        stages: Vec<StageWork>,
    },
}

/// The code of one hardware stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageCode {
    /// The stage's name.
    pub stage: String,
    /// The lanes of its waves.
    pub wave_size: u32,
    /// The id of what the driver uploaded.
    pub code: Id,
    /// Its figures, by the keys of `shc --json`.
    pub statistics: BTreeMap<String, u64>,
}

/// The work of one hardware stage in a dispatch or a draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageWork {
    /// The stage's name.
    pub stage: String,
    /// Its invocations, but for helpers.
    pub invocations: u64,
    /// Instructions, summed over the waves.
    pub executed: u64,
    /// The cycles that the timing model gives it on one compute unit.
    pub cycles: u64,
}

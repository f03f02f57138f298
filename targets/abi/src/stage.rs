//! The stage of a shader, and what follows from it for each of its waves.
//!
//! A pass never works these facts out from a count of invocations: a graphics stage has no such
//! count, and a guess would drop its barriers or take its exec mask to be full. It asks the stage.
//! Every method here matches exhaustively, so a new stage does not compile until it has answered.

use std::fmt;
use std::str::FromStr;

/// The stage that a shader was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ShaderStage {
    /// It runs for each invocation of a dispatch.
    #[default]
    Compute,
    /// It runs for each vertex of a draw.
    Vertex,
    /// It runs for each point of a patch, and says how finely the patch is divided.
    TessellationControl,
    /// It runs for each vertex that the tessellator makes.
    TessellationEvaluation,
    /// It runs for each primitive, and emits others in its place.
    Geometry,
    /// It exports the vertices that a geometry shader has left in memory. The compiler makes one
    /// for a chip without NGG.
    GeometryCopy,
    /// It runs in workgroups, each of which launches workgroups of a mesh shader.
    Task,
    /// It runs in workgroups, each of which makes vertices and primitives.
    Mesh,
    /// It runs for each pixel or sample that a primitive covers.
    Fragment,
}

impl ShaderStage {
    /// Every stage. Those of a pipeline are in the order in which they run.
    pub const ALL: &[Self] = &[
        Self::Compute,
        Self::Vertex,
        Self::TessellationControl,
        Self::TessellationEvaluation,
        Self::Geometry,
        Self::GeometryCopy,
        Self::Task,
        Self::Mesh,
        Self::Fragment,
    ];

    /// As JSON spells it. Messages have a space in place of the underscore.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::TessellationControl => "tessellation_control",
            Self::TessellationEvaluation => "tessellation_evaluation",
            Self::Geometry => "geometry",
            Self::GeometryCopy => "geometry_copy",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Fragment => "fragment",
        }
    }

    /// What the name of a GLSL file ends in, after its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Compute => "comp",
            Self::Vertex => "vert",
            Self::TessellationControl => "tesc",
            Self::TessellationEvaluation => "tese",
            Self::Geometry => "geom",
            Self::GeometryCopy => "copy",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Fragment => "frag",
        }
    }

    /// Whether the shader chooses a workgroup size, and has shared memory.
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Refuses a list that is not that of a graphics pipeline. It must be sorted.
    #[doc(hidden)]
    pub fn check_pipeline(stages: &[Self]) -> Result<(), String> {
        use ShaderStage::*;
        let before_rasteriser = stages.strip_suffix(&[Fragment]).unwrap_or(stages);
        let is_valid = match before_rasteriser {
            [Mesh] | [Task, Mesh] => true,
            [Vertex, rest @ ..] => {
                let tessellation = [TessellationControl, TessellationEvaluation];
                let rest = rest.strip_prefix(&tessellation).unwrap_or(rest);
                matches!(rest, [] | [Geometry] | [Geometry, GeometryCopy])
            }
            _ => false,
        };
        if is_valid {
            return Ok(());
        }
        let names: Vec<_> = stages.iter().map(Self::to_string).collect();
        Err(format!(
            "a pipeline has one vertex shader or one mesh shader, no stage twice, and both \
             tessellation stages or neither, but these stages are [{}]",
            names.join(", ")
        ))
    }
}

impl fmt::Display for ShaderStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name().replace('_', " "))
    }
}

/// By its name, or by its extension.
impl FromStr for ShaderStage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let word = text.to_ascii_lowercase().replace([' ', '-'], "_");
        let stages = || Self::ALL.iter().copied();
        let found = stages().find(|stage| stage.name() == word || stage.extension() == word);
        found.ok_or_else(|| {
            let written = stages().filter(|&stage| stage != Self::GeometryCopy);
            let names: Vec<_> = written.map(Self::name).collect();
            format!("`{text}` is not among the stages: {}", names.join(", "))
        })
    }
}

/// The hardware stage that a shader runs as, with the facts that only that stage has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Launched by a dispatch, in workgroups that share LDS and meet at barriers.
    Compute {
        /// Invocations along x, y and z. They fill the waves in order, x first.
        workgroup_size: [u32; 3],
    },
    /// The legacy vertex stage, in which each wave is alone and each lane has a vertex. A vertex
    /// shader that is not lowered yet sees these facts on every chip.
    Vertex,
    /// A group of whole patches. Each lane has up to one input vertex, and then up to one
    /// invocation of the control shader.
    Hull {
        /// The most lanes of a group.
        lanes: u32,
    },
    /// A group of the legacy geometry stage. Each lane has up to one input vertex, and then up to
    /// one invocation of the geometry shader, which emits its vertices to memory.
    Geometry {
        /// The most lanes of a group.
        lanes: u32,
    },
    /// A group of the geometry stage. Each lane has up to one vertex and one primitive.
    Ngg {
        /// The most lanes of a group.
        lanes: u32,
    },
    /// Each wave is alone, and each four lanes are two by two pixels.
    Fragment,
}

/// The lanes that are active when a wave starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryExec {
    /// Every lane of every wave.
    Full,
    /// The lanes from 0 up without a gap, at least one. Some wave lacks its last lanes.
    LowLanes,
    /// The covered pixels of each quad: any lanes, but at least one.
    CoveredPixels,
    /// The hardware leaves exec undefined, and the shader's first instruction must set it.
    Undefined,
}

impl Default for Stage {
    /// A compute shader of one invocation.
    fn default() -> Self {
        Self::compute([1; 3])
    }
}

impl Stage {
    /// A compute shader with so many invocations along x, y and z.
    pub const fn compute(workgroup_size: [u32; 3]) -> Self {
        Self::Compute { workgroup_size }
    }

    /// Whether two shaders can share its waves. The hardware then has s0 to s7 for its own
    /// arguments, and leaves exec to the code.
    pub fn is_merged(self) -> bool {
        match self {
            Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => true,
            Self::Compute { .. } | Self::Vertex | Self::Fragment => false,
        }
    }

    /// The invocations of a group along x, y and z, which bound the local invocation id.
    #[inline]
    pub fn workgroup_size(self) -> [u32; 3] {
        match self {
            Self::Compute { workgroup_size } => workgroup_size,
            Self::Hull { lanes } | Self::Geometry { lanes } | Self::Ngg { lanes } => [lanes, 1, 1],
            // The invocations of these share nothing.
            Self::Vertex | Self::Fragment => [1; 3],
        }
    }

    /// The most invocations that share LDS and barriers. It bounds the local invocation index and
    /// sets occupancy; what holds for a wave is for the other methods to say.
    #[inline]
    pub fn invocations_in_group(self) -> u32 {
        self.workgroup_size()
            .into_iter()
            .fold(1, u32::saturating_mul)
    }

    /// The exec mask with which the hardware starts a wave.
    #[inline]
    pub fn exec_at_entry(self, wave_size: u32) -> EntryExec {
        match self {
            Self::Compute { .. } if self.invocations_in_group().is_multiple_of(wave_size) => {
                EntryExec::Full
            }
            Self::Compute { .. } | Self::Vertex => EntryExec::LowLanes,
            Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => EntryExec::Undefined,
            Self::Fragment => EntryExec::CoveredPixels,
        }
    }

    /// The most waves that share LDS and barriers, at least one. A lone wave needs no barrier.
    #[inline]
    pub fn waves_in_group(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } | Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => {
                self.invocations_in_group().div_ceil(wave_size).max(1)
            }
            Self::Vertex | Self::Fragment => 1,
        }
    }

    /// Whether a quad can have lanes that only help its derivatives, and are off at entry.
    #[inline]
    pub fn has_helper_lanes(self) -> bool {
        match self {
            Self::Compute { .. } | Self::Vertex => false,
            Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => false,
            Self::Fragment => true,
        }
    }

    /// No lane from this one up is ever active, in any wave. It is at least 1.
    #[inline]
    pub fn lanes_in_use(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } => self.invocations_in_group().clamp(1, wave_size),
            Self::Vertex | Self::Fragment => wave_size,
            Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => wave_size,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workgroup_fills_its_waves_in_order() {
        let facts = |size, wave_size| {
            let stage = Stage::compute(size);
            (
                stage.exec_at_entry(wave_size),
                stage.waves_in_group(wave_size),
                stage.lanes_in_use(wave_size),
            )
        };
        assert_eq!(facts([8, 4, 1], 32), (EntryExec::Full, 1, 32));
        assert_eq!(facts([8, 4, 1], 64), (EntryExec::LowLanes, 1, 32));
        assert_eq!(facts([5, 5, 3], 32), (EntryExec::LowLanes, 3, 32));
        assert_eq!(facts([16, 4, 4], 64), (EntryExec::Full, 4, 64));
    }
}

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
    /// It runs for each pixel or sample that a primitive covers.
    Fragment,
}

impl ShaderStage {
    /// Every stage. Those of a pipeline are in the order in which they run.
    pub const ALL: &[Self] = &[Self::Compute, Self::Vertex, Self::Fragment];

    /// As messages and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
        }
    }
}

impl fmt::Display for ShaderStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for ShaderStage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut stages = Self::ALL.iter().copied();
        stages
            .find(|stage| stage.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not `compute`, `vertex` or `fragment`"))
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

    /// The stage that its shader was written for.
    pub fn shader_stage(self) -> ShaderStage {
        match self {
            Self::Compute { .. } => ShaderStage::Compute,
            Self::Vertex | Self::Ngg { .. } => ShaderStage::Vertex,
            Self::Fragment => ShaderStage::Fragment,
        }
    }

    /// The invocations of a group along x, y and z, which bound the local invocation id.
    #[inline]
    pub fn workgroup_size(self) -> [u32; 3] {
        match self {
            Self::Compute { workgroup_size } => workgroup_size,
            Self::Ngg { lanes } => [lanes, 1, 1],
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
            Self::Ngg { .. } => EntryExec::Undefined,
            Self::Fragment => EntryExec::CoveredPixels,
        }
    }

    /// The most waves that share LDS and barriers, at least one. A lone wave needs no barrier.
    #[inline]
    pub fn waves_in_group(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } | Self::Ngg { .. } => {
                self.invocations_in_group().div_ceil(wave_size).max(1)
            }
            Self::Vertex | Self::Fragment => 1,
        }
    }

    /// Whether a quad can have lanes that only help its derivatives, and are off at entry.
    #[inline]
    pub fn has_helper_lanes(self) -> bool {
        match self {
            Self::Compute { .. } | Self::Vertex | Self::Ngg { .. } => false,
            Self::Fragment => true,
        }
    }

    /// No lane from this one up is ever active, in any wave. It is at least 1.
    #[inline]
    pub fn lanes_in_use(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } => self.invocations_in_group().clamp(1, wave_size),
            Self::Vertex | Self::Ngg { .. } | Self::Fragment => wave_size,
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

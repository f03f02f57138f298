//! The stage of a shader, and what follows from it for each of its waves.
//!
//! A pass never works these facts out from a count of invocations: a graphics stage has no such
//! count, and a guess would drop its barriers or take its exec mask to be full. It asks the stage.
//! Every method here matches exhaustively, so a new stage does not compile until it has answered.

/// The hardware stage that a shader runs as, with the facts that only that stage has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Launched by a dispatch, in workgroups that share LDS and meet at barriers.
    Compute {
        /// Invocations along x, y and z. They fill the waves in order, x first.
        workgroup_size: [u32; 3],
    },
}

/// The lanes that are active when a wave starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryExec {
    /// Every lane of every wave.
    Full,
    /// The lanes from 0 up without a gap, at least one. Some wave lacks its last lanes.
    LowLanes,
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

    /// The invocations of a group along x, y and z, which bound the local invocation id.
    #[inline]
    pub fn workgroup_size(self) -> [u32; 3] {
        match self {
            Self::Compute { workgroup_size } => workgroup_size,
        }
    }

    /// The most invocations that share LDS and barriers. It bounds the local invocation index and
    /// sets occupancy; what holds for a wave is for the other methods to say.
    #[inline]
    pub fn invocations_in_group(self) -> u32 {
        match self {
            Self::Compute { workgroup_size } => {
                workgroup_size.into_iter().fold(1, u32::saturating_mul)
            }
        }
    }

    /// The exec mask with which the hardware starts a wave.
    #[inline]
    pub fn exec_at_entry(self, wave_size: u32) -> EntryExec {
        match self {
            Self::Compute { .. } if self.invocations_in_group().is_multiple_of(wave_size) => {
                EntryExec::Full
            }
            Self::Compute { .. } => EntryExec::LowLanes,
        }
    }

    /// The most waves that share LDS and barriers, at least one. A lone wave needs no barrier.
    #[inline]
    pub fn waves_in_group(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } => self.invocations_in_group().div_ceil(wave_size).max(1),
        }
    }

    /// Whether a quad can have lanes that only help its derivatives, and are off at entry.
    #[inline]
    pub fn has_helper_lanes(self) -> bool {
        match self {
            Self::Compute { .. } => false,
        }
    }

    /// No lane from this one up is ever active, in any wave. It is at least 1.
    #[inline]
    pub fn lanes_in_use(self, wave_size: u32) -> u32 {
        match self {
            Self::Compute { .. } => self.invocations_in_group().clamp(1, wave_size),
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

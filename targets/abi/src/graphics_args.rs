//! Where the arguments of the graphics stages arrive.
//!
//! | Stage | SGPRs | VGPRs |
//! |---|---|---|
//! | Legacy vertex | The user's from s0, then `scratch_offset` | Each in its fixed place |
//! | Hull, legacy geometry, NGG | The hardware's in s0 to s7, then the user's | Each in its fixed place |
//! | Fragment | The user's from s0, then `prim_mask` and the rest | Those enabled, from v0 |
//!
//! `draw/delivery.rs` has the fixed places.

use crate::{Arg, ArgKind, Convention, Stage};
use crate::{FIRST_NGG_USER_SGPR, MAX_GRAPHICS_USER_SGPRS, MAX_USER_SGPRS};
use std::ops::Range;

#[doc(hidden)]
impl Stage {
    /// The SGPRs in which the user-data registers arrive.
    pub fn user_sgprs(self) -> Range<u32> {
        let (first, count) = match self {
            Self::Compute { .. } => (0, MAX_USER_SGPRS),
            Self::Vertex | Self::Fragment => (0, MAX_GRAPHICS_USER_SGPRS),
            Self::Hull { .. } | Self::Geometry { .. } | Self::Ngg { .. } => {
                (FIRST_NGG_USER_SGPR.into(), MAX_GRAPHICS_USER_SGPRS)
            }
        };
        first..first + count
    }

    /// The stage that an `args:` line is for, by an argument that each stage always lists. Its
    /// group has one lane.
    pub fn of_args(line: &[Arg]) -> Self {
        let has = |kind| line.iter().any(|arg| arg.kind == kind);
        if has(ArgKind::RelativeIds) {
            Self::Hull { lanes: 1 }
        } else if has(ArgKind::OutputRingOffset) {
            Self::Geometry { lanes: 1 }
        } else if has(ArgKind::WaveInfo) {
            Self::Ngg { lanes: 1 }
        } else if has(ArgKind::VertexId) || has(ArgKind::TessU) {
            Self::Vertex
        } else if has(ArgKind::PrimMask) {
            Self::Fragment
        } else {
            Self::default()
        }
    }

    /// The argument that leads to the base of scratch memory.
    pub fn scratch_base(self) -> ArgKind {
        match self {
            Self::Compute { .. } => ArgKind::Scratch,
            _ => ArgKind::Rings,
        }
    }

    /// Whether an argument needs user SGPRs. A merged stage has registers of its own for `rings`.
    pub fn takes_user_sgprs(self, kind: ArgKind) -> bool {
        kind.is_user() && !(self.is_merged() && kind == ArgKind::Rings)
    }

    /// The arguments that are listed even if nothing reads them. The hardware writes these whatever
    /// is enabled, so a wave must have their registers.
    pub(crate) fn standing_args(self) -> &'static [ArgKind] {
        match self {
            Self::Compute { .. } => &[],
            Self::Vertex => &[ArgKind::VertexId],
            Self::Hull { .. } => &[ArgKind::WaveInfo, ArgKind::RelativeIds, ArgKind::VertexId],
            Self::Geometry { .. } => &[
                ArgKind::OutputRingOffset,
                ArgKind::WaveInfo,
                ArgKind::VertexId,
            ],
            Self::Ngg { .. } => &[ArgKind::WaveInfo, ArgKind::VertexId],
            Self::Fragment => &[ArgKind::PrimMask],
        }
    }
}

impl Convention {
    /// The fixed arguments as they arrive in a stage. [`Convention::args`] numbers the user-data
    /// registers, which a merged stage has from s8, and its `scratch` is a graphics stage's `rings`.
    #[doc(hidden)]
    pub fn args_in(&self, stage: Stage) -> impl Iterator<Item = Arg> + Clone {
        self.args.iter().map(move |&arg| {
            let kind = match arg.kind {
                ArgKind::Scratch => stage.scratch_base(),
                kind => kind,
            };
            let register = match stage.takes_user_sgprs(kind) {
                true => arg.register + stage.user_sgprs().start as u8,
                false => 0,
            };
            Arg {
                kind,
                register,
                ..arg
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Abi, PixelInput};
    use ArgKind::*;
    use pretty_assertions::assert_eq;
    use shc_isa::{Config, Target};

    const NGG: Stage = Stage::Ngg { lanes: 256 };

    fn line(target: Target, stage: Stage, fixed: &str, read: &[ArgKind]) -> String {
        let mut convention = Convention::new();
        convention.args = Arg::parse_list(fixed).unwrap();
        let abi = Abi::of_stage(Config::new(target, 64).unwrap(), stage, &convention, []);
        let args = abi.assign(&[], read.iter().copied()).unwrap();
        Vec::from_iter(args.iter().map(Arg::to_string)).join(" ")
    }

    #[test]
    fn each_generation_has_its_places_for_the_ids_of_a_vertex() {
        let read = [InstanceId, Set(0), BaseVertex];
        assert_eq!(
            line(Target::Gfx900, Stage::Vertex, "", &read),
            "rings=s[0:1] base_vertex=s2 set0=s3 scratch_offset=s4 vertex_id=v0 instance_id=v1"
        );
        assert_eq!(
            line(Target::Gfx1010, NGG, "", &read),
            "rings=s[0:1] wave_info=s3 scratch_offset=s5 base_vertex=s8 set0=s9 vertex_id=v5 instance_id=v8"
        );
        assert_eq!(
            line(Target::Gfx1200, NGG, "", &read),
            "wave_info=s3 base_vertex=s8 set0=s9 vertex_id=v3 instance_id=v4"
        );
    }

    #[test]
    fn a_convention_numbers_the_user_data_registers() {
        let fixed = "scratch=s[0:1] set0=s20";
        assert_eq!(
            line(Target::Gfx1100, NGG, fixed, &[DrawId]),
            "rings=s[0:1] set0=s28 wave_info=s3 draw_id=s29 vertex_id=v5"
        );
    }

    #[test]
    fn a_fragment_shader_enables_the_barycentrics_that_the_chip_needs() {
        let inputs = |read: &[PixelInput]| {
            let read = Vec::from_iter(read.iter().copied().map(Pixel));
            line(Target::Gfx1100, Stage::Fragment, "", &read)
        };
        assert_eq!(inputs(&[]), "prim_mask=s0 persp_center=v[0:1]");
        assert_eq!(
            inputs(&[PixelInput::FragX, PixelInput::LinearCenter]),
            "prim_mask=s0 linear_center=v[0:1] frag_x=v2"
        );
        assert_eq!(
            inputs(&[PixelInput::FragW, PixelInput::LinearCenter]),
            "prim_mask=s0 persp_center=v[0:1] linear_center=v[2:3] frag_w=v4"
        );
    }
}

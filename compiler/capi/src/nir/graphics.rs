//! What only a graphics shader has: its modes, and the places of its inputs and
//! outputs.

use super::narrow;
use crate::Failure;
use crate::sized::{chosen, known_flags};
use crate::state::ShcPrimitive;
use shc::nir::{FragmentModes, Info, Location};
use shc::{Domain, InputPrimitive, Primitive, ShaderStage, Spacing, Varying, Winding};

/// The depth and stencil tests come before the fragment shader.
pub const SHC_FRAGMENT_EARLY_TESTS: u32 = 1;
/// `load_sample_mask_in` gives the samples that have passed those tests.
pub const SHC_FRAGMENT_POST_DEPTH_COVERAGE: u32 = 2;
/// It runs for each sample.
pub const SHC_FRAGMENT_SAMPLE_SHADING: u32 = 4;

/// What kind of input or output is meant: one of the `SHC_LOCATION_` constants.
pub type ShcLocationKind = u32;
/// A vertex shader's output or a fragment shader's input, by its number.
pub const SHC_LOCATION_VARYING: ShcLocationKind = 0;
/// A vertex shader's input, by its number.
pub const SHC_LOCATION_ATTRIBUTE: ShcLocationKind = 1;
/// A fragment's colour, by the number of its attachment.
pub const SHC_LOCATION_COLOR: ShcLocationKind = 2;
/// The first (0) or second (1) four distances: the clip distances, and then the cull distances.
pub const SHC_LOCATION_DISTANCES: ShcLocationKind = 3;
/// A vertex's place in clip space.
pub const SHC_LOCATION_POSITION: ShcLocationKind = 4;
/// The size of a point.
pub const SHC_LOCATION_POINT_SIZE: ShcLocationKind = 5;
/// The layer of the attachments.
pub const SHC_LOCATION_LAYER: ShcLocationKind = 6;
/// The viewport index.
pub const SHC_LOCATION_VIEWPORT: ShcLocationKind = 7;
/// The primitive id.
pub const SHC_LOCATION_PRIMITIVE_ID: ShcLocationKind = 8;
/// The place within a point.
pub const SHC_LOCATION_POINT_COORD: ShcLocationKind = 9;
/// The second colour of dual-source blending.
pub const SHC_LOCATION_SECOND_COLOR: ShcLocationKind = 10;
/// A fragment's depth.
pub const SHC_LOCATION_DEPTH: ShcLocationKind = 11;
/// Its stencil reference.
pub const SHC_LOCATION_STENCIL: ShcLocationKind = 12;
/// The samples that it may cover.
pub const SHC_LOCATION_SAMPLE_MASK: ShcLocationKind = 13;
/// The first (0) or second (1) four cull distances, for an op with an offset. For such an op
/// `SHC_LOCATION_DISTANCES` has only those that clip.
pub const SHC_LOCATION_CULL_DISTANCES: ShcLocationKind = 14;
/// A control shader's output for the whole patch, by its number.
pub const SHC_LOCATION_PATCH: ShcLocationKind = 15;
/// The four outer tessellation levels.
pub const SHC_LOCATION_OUTER_LEVELS: ShcLocationKind = 16;
/// The two inner ones.
pub const SHC_LOCATION_INNER_LEVELS: ShcLocationKind = 17;

/// The execution modes of tessellation and geometry. Either tessellation shader may leave a field at 0
/// for the other to give.
#[repr(C)]
pub struct ShcPrimitiveModes {
    /// The shape of a patch: 1 for triangles, 2 for quads, 3 for isolines.
    pub domain: u32,
    /// 1 for equal, 2 for fractional odd, 3 for fractional even spacing.
    pub spacing: u32,
    /// 1 for clockwise, 2 for anticlockwise triangles.
    pub winding: u32,
    /// 1 if the tessellator makes points.
    pub point_mode: u32,
    /// The points that a control shader puts out, or the most vertices that a geometry shader emits.
    pub output_vertices: u32,
    /// The vertices of a geometry shader's input primitive: 1, 2 or 3, or with adjacency 4 or 6.
    pub input_vertices: u32,
    /// What a geometry shader emits.
    pub output_primitive: ShcPrimitive,
    /// Its invocations for each primitive. The default is 1.
    pub invocations: u32,
}

impl ShcPrimitiveModes {
    pub(super) fn read_into(&self, info: &mut Info) -> Result<(), Failure> {
        match info.shader_stage {
            ShaderStage::TessellationControl | ShaderStage::TessellationEvaluation => {
                self.read_tessellation(info)
            }
            ShaderStage::Geometry => self.read_geometry(info),
            _ => Ok(()),
        }
    }

    fn read_tessellation(&self, info: &mut Info) -> Result<(), Failure> {
        use Spacing::{Equal, FractionalEven, FractionalOdd};
        let domains = [
            None,
            Some(Domain::Triangles),
            Some(Domain::Quads),
            Some(Domain::Isolines),
        ];
        let spacings = [None, Some(Equal), Some(FractionalOdd), Some(FractionalEven)];
        let windings = [None, Some(Winding::Clockwise), Some(Winding::Anticlockwise)];
        let modes = &mut info.tessellation;
        modes.domain = chosen(&domains, self.domain, "domain")?;
        modes.spacing = chosen(&spacings, self.spacing, "spacing")?;
        modes.winding = chosen(&windings, self.winding, "winding")?;
        modes.point_mode = chosen(&[false, true], self.point_mode, "point_mode")?;
        let points: u8 = narrow(self.output_vertices, "output_vertices")?;
        modes.output_points = (points > 0).then_some(points);
        Ok(())
    }

    fn read_geometry(&self, info: &mut Info) -> Result<(), Failure> {
        use InputPrimitive::*;
        let inputs = [Points, Lines, Triangles, LinesAdjacency, TrianglesAdjacency];
        let input = inputs
            .into_iter()
            .find(|&input| input as u32 == self.input_vertices);
        let outputs = [
            None,
            Some(Primitive::Points),
            Some(Primitive::Lines),
            Some(Primitive::Triangles),
        ];
        let output = chosen(&outputs, self.output_primitive, "output_primitive")?;
        let modes = &mut info.geometry;
        (modes.input, modes.output) = input.zip(output).ok_or_else(|| {
            Failure::argument("a geometry shader needs 1, 2, 3, 4 or 6 `input_vertices`, and an `output_primitive`")
        })?;
        modes.max_vertices = narrow(self.output_vertices, "output_vertices")?;
        modes.invocations = narrow(self.invocations.max(1), "invocations")?;
        Ok(())
    }
}

pub(super) fn location_of(kind: ShcLocationKind, number: u8) -> Result<Location, Failure> {
    let locations = [
        Location::Varying(Varying::Location(number)),
        Location::Attribute(number),
        Location::Color(number),
        Location::Varying(Varying::Distances(number)),
        Location::Position,
        Location::PointSize,
        Location::Varying(Varying::Layer),
        Location::Varying(Varying::Viewport),
        Location::Varying(Varying::PrimitiveId),
        Location::Varying(Varying::PointCoord),
        Location::SecondColor,
        Location::Depth,
        Location::Stencil,
        Location::SampleMask,
        Location::CullDistances(number),
        Location::Patch(number),
        Location::OuterLevels,
        Location::InnerLevels,
    ];
    chosen(&locations, kind, "location_kind")
}

pub(super) fn fragment_modes_of(flags: u32) -> Result<FragmentModes, Failure> {
    known_flags(flags, 2 * SHC_FRAGMENT_SAMPLE_SHADING - 1)?;
    Ok(FragmentModes {
        early_tests: flags & SHC_FRAGMENT_EARLY_TESTS != 0,
        post_depth_coverage: flags & SHC_FRAGMENT_POST_DEPTH_COVERAGE != 0,
        sample_shading: flags & SHC_FRAGMENT_SAMPLE_SHADING != 0,
        ..FragmentModes::default()
    })
}

//! What a graphics shader must know of its pipeline.

use crate::sized::{chosen, copy_known_fields, known_flags};
use crate::{Failure, array};
use shc::{Blending, ColorTarget, DomainOrigin, GraphicsState, InputRate, Primitive};
use shc::{ProvokingVertex, ShaderStage, UnmatchedInputs, VertexAttribute};

/// The stage of a shader: one of the `SHC_STAGE_` constants, or 0 where there is a default.
pub type ShcStage = u32;
/// It runs for each invocation of a dispatch.
pub const SHC_STAGE_COMPUTE: ShcStage = 1;
/// It runs for each vertex of a draw.
pub const SHC_STAGE_VERTEX: ShcStage = 2;
/// It runs for each pixel or sample that a primitive covers.
pub const SHC_STAGE_FRAGMENT: ShcStage = 3;
/// It runs for each point of a patch, and says how finely the patch is divided.
pub const SHC_STAGE_TESSELLATION_CONTROL: ShcStage = 4;
/// It runs for each vertex that the tessellator makes.
pub const SHC_STAGE_TESSELLATION_EVALUATION: ShcStage = 5;
/// It runs for each primitive, and emits others in its place.
pub const SHC_STAGE_GEOMETRY: ShcStage = 6;
/// It exports what a geometry shader has left in memory. The compiler makes one for gfx900.
pub const SHC_STAGE_GEOMETRY_COPY: ShcStage = 7;
/// It runs in workgroups, each of which launches workgroups of a mesh shader.
pub const SHC_STAGE_TASK: ShcStage = 8;
/// It runs in workgroups, each of which makes vertices and primitives.
pub const SHC_STAGE_MESH: ShcStage = 9;

/// By their constants.
const STAGES: [Option<ShaderStage>; 10] = [
    None,
    Some(ShaderStage::Compute),
    Some(ShaderStage::Vertex),
    Some(ShaderStage::Fragment),
    Some(ShaderStage::TessellationControl),
    Some(ShaderStage::TessellationEvaluation),
    Some(ShaderStage::Geometry),
    Some(ShaderStage::GeometryCopy),
    Some(ShaderStage::Task),
    Some(ShaderStage::Mesh),
];

pub(crate) fn read_stage(stage: ShcStage) -> Result<Option<ShaderStage>, Failure> {
    chosen(&STAGES, stage, "stage")
}

pub(crate) fn share_stage(stage: ShaderStage) -> ShcStage {
    let constant = STAGES.iter().position(|&known| known == Some(stage));
    constant.expect("each stage has a constant") as ShcStage
}

/// Where one input of a vertex shader lies.
#[repr(C)]
pub struct ShcVertexAttribute {
    /// The shader's location.
    pub location: u32,
    /// The vertex buffer, whose descriptor holds the stride.
    pub binding: u32,
    /// Its `VkFormat`.
    pub format: u32,
    /// Bytes from the start of a vertex.
    pub offset: u32,
    /// Its `VkVertexInputRate`: 0 for each vertex, 1 for each instance.
    pub rate: u32,
    /// The instances that share an element, which is usually 1. With 0, all share the first.
    pub divisor: u32,
    /// A power of two that divides the buffer's address and its stride, or 0 if none is known.
    pub buffer_alignment: u32,
}

/// What blending reads of a shader's colour: 0 without blending, or a `SHC_BLENDING_` constant.
pub type ShcBlending = u32;
/// Only the channels that are written.
pub const SHC_BLENDING_ON: ShcBlending = 1;
/// Its alpha too, though the attachment may have none.
pub const SHC_BLENDING_WITH_SOURCE_ALPHA: ShcBlending = 2;

/// One colour attachment.
#[repr(C)]
pub struct ShcColorTarget {
    /// Its `VkFormat`, or 0 if there is no attachment at this location.
    pub format: u32,
    /// The channels that are written, from bit 0 for red.
    pub write_mask: u32,
    /// What blending reads.
    pub blending: ShcBlending,
}

/// A kind of primitive: 0 if that is not known, or one of the `SHC_PRIMITIVE_` constants.
pub type ShcPrimitive = u32;
/// Points, whose size the vertex shader gives.
pub const SHC_PRIMITIVE_POINTS: ShcPrimitive = 1;
/// Lines.
pub const SHC_PRIMITIVE_LINES: ShcPrimitive = 2;
/// Filled triangles.
pub const SHC_PRIMITIVE_TRIANGLES: ShcPrimitive = 3;

/// Each draw is repeated for several views, with the view as the layer.
pub const SHC_STATE_MULTIVIEW: u32 = 1;
/// The last vertex gives a primitive its flat inputs, and not the first.
pub const SHC_STATE_LAST_VERTEX_PROVOKES: u32 = 2;
/// A vertex shader that is compiled alone passes the primitive id on.
pub const SHC_STATE_PASSES_PRIMITIVE_ID: u32 = 4;
/// The fragment shader runs for each sample, even if it does not ask for that.
pub const SHC_STATE_SAMPLE_SHADING: u32 = 8;
/// The alpha of the output at location 0 thins out the coverage.
pub const SHC_STATE_ALPHA_TO_COVERAGE: u32 = 16;
/// The first attachment is blended with the output of index 1 too.
pub const SHC_STATE_DUAL_SOURCE: u32 = 32;
/// A fragment input without a matching output is undefined, and no error.
pub const SHC_STATE_ALLOW_UNMATCHED_INPUTS: u32 = 64;

/// The part of a graphics pipeline's state that code depends on. It grows as `ShcOptions` does.
#[repr(C)]
pub struct ShcGraphicsState {
    /// `sizeof(ShcGraphicsState)`.
    pub size: usize,
    /// If it is null, the inputs have 32-bit components and are packed into binding 0.
    pub attributes: *const ShcVertexAttribute,
    /// The entries of `attributes`.
    pub attribute_count: usize,
    /// The attachments, by location. If it is null, each output has one: R8G8B8A8_UNORM for floats,
    /// and four channels of 32 bits for integers.
    pub colors: *const ShcColorTarget,
    /// The entries of `colors`.
    pub color_count: usize,
    /// Any of the `SHC_STATE_` constants.
    pub flags: u32,
    /// What is rasterised, after the polygon mode.
    pub primitive: ShcPrimitive,
    /// What is assembled, if a polygon mode makes `primitive` something else.
    pub topology: ShcPrimitive,
    /// The samples of a pixel. The default is 1.
    pub samples: u32,
    /// The vertices of a patch. By default they are as many as the control shader puts out.
    pub patch_control_points: u32,
    /// Its `VkTessellationDomainOrigin`: 0 for the upper left, 1 for the lower left.
    pub domain_origin: u32,
}

impl ShcVertexAttribute {
    fn read(&self) -> Result<VertexAttribute, Failure> {
        let divisor = self.divisor;
        let mut attribute =
            VertexAttribute::new(self.location, self.binding, self.format, self.offset);
        attribute.rate = chosen(
            &[InputRate::Vertex, InputRate::Instance { divisor }],
            self.rate,
            "rate",
        )?;
        attribute.buffer_alignment = self.buffer_alignment.max(1);
        Ok(attribute)
    }
}

impl ShcColorTarget {
    fn read(&self) -> Result<ColorTarget, Failure> {
        let mut target = ColorTarget::new(self.format);
        // The state's check refuses a mask as wide as that.
        target.write_mask = self.write_mask.try_into().unwrap_or(u8::MAX);
        let ways = [Blending::Off, Blending::On, Blending::WithSourceAlpha];
        target.blending = chosen(&ways, self.blending, "blending")?;
        Ok(target)
    }
}

/// # Safety
/// As for `shc_compile`.
pub(crate) unsafe fn read_state(given: *const ShcGraphicsState) -> Result<GraphicsState, Failure> {
    let mut state = GraphicsState::new();
    if given.is_null() {
        return Ok(state);
    }
    let given = unsafe { copy_known_fields(given, "ShcGraphicsState") }?;
    known_flags(given.flags, 2 * SHC_STATE_ALLOW_UNMATCHED_INPUTS - 1)?;
    let has = |flag: u32| given.flags & flag != 0;

    let attributes = unsafe { array(given.attributes, given.attribute_count, "attributes") }?;
    if !given.attributes.is_null() {
        state.attributes = Some(
            attributes
                .iter()
                .map(ShcVertexAttribute::read)
                .collect::<Result<_, _>>()?,
        );
    }
    let colors = unsafe { array(given.colors, given.color_count, "colors") }?;
    if !given.colors.is_null() {
        state.colors = Some(
            colors
                .iter()
                .map(ShcColorTarget::read)
                .collect::<Result<_, _>>()?,
        );
    }
    let primitives = [
        None,
        Some(Primitive::Points),
        Some(Primitive::Lines),
        Some(Primitive::Triangles),
    ];
    state.primitive = chosen(&primitives, given.primitive, "primitive")?;
    state.topology = chosen(&primitives, given.topology, "topology")?;
    state.samples = given.samples.max(1);
    state.patch_control_points = Some(given.patch_control_points).filter(|&points| points > 0);
    let origins = [DomainOrigin::UpperLeft, DomainOrigin::LowerLeft];
    state.domain_origin = chosen(&origins, given.domain_origin, "domain_origin")?;
    state.multiview = Some(has(SHC_STATE_MULTIVIEW));
    state.passes_primitive_id = has(SHC_STATE_PASSES_PRIMITIVE_ID);
    state.sample_shading = has(SHC_STATE_SAMPLE_SHADING);
    state.alpha_to_coverage = has(SHC_STATE_ALPHA_TO_COVERAGE);
    state.dual_source = Some(has(SHC_STATE_DUAL_SOURCE));
    if has(SHC_STATE_LAST_VERTEX_PROVOKES) {
        state.provoking_vertex = ProvokingVertex::Last;
    }
    if has(SHC_STATE_ALLOW_UNMATCHED_INPUTS) {
        state.unmatched_inputs = UnmatchedInputs::Undefined;
    }
    Ok(state)
}

//! The part of a graphics pipeline's state that the code of its shaders depends on.
//!
//! AMD's chips have no unit that fetches vertices, and none that converts a fragment's colour for
//! its attachment. The shaders do both, and so must know the formats.

use crate::{MAX_PATCH_POINTS, Robustness};

/// The locations of a stage's inputs or outputs, and the bindings of vertex buffers.
pub const MAX_LOCATIONS: u32 = 32;
/// The colour attachments of a pipeline.
pub const MAX_COLOR_TARGETS: usize = 8;
/// The samples of a pixel.
const MAX_SAMPLES: u32 = 8;

/// What a graphics shader must know of its pipeline. Start from the default, and set
/// the fields that differ. A field that is `None` is taken from the shaders.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GraphicsState {
    /// Where the vertex shader's inputs lie. By default they have 32-bit components, and are packed
    /// into binding 0 in order of location.
    pub attributes: Option<Vec<VertexAttribute>>,
    /// What is rasterised, after the polygon mode. By default the code is right for all three, but
    /// for the barycentric coordinates, which are those of a triangle.
    pub primitive: Option<Primitive>,
    /// What is assembled, if a polygon mode makes `primitive` something else. It says which vertex
    /// is the last of a primitive: without either field, the third.
    pub topology: Option<Primitive>,
    /// The vertex that gives a primitive its flat inputs.
    pub provoking_vertex: ProvokingVertex,
    /// Whether each draw is repeated for several views, with the view as the layer. By default it
    /// is if a shader reads the view index.
    pub multiview: Option<bool>,
    /// Has a vertex shader that is compiled alone pass the primitive id on.
    pub passes_primitive_id: bool,
    /// The samples of a pixel: 1, 2, 4 or 8.
    pub samples: u32,
    /// Runs the fragment shader for each sample, even if it does not ask for that.
    pub sample_shading: bool,
    /// Whether the alpha of the output at location 0 thins out the coverage.
    pub alpha_to_coverage: bool,
    /// The colour attachments, by location. By default each output has one: `R8G8B8A8_UNORM` for
    /// floats, and four channels of 32 bits for integers.
    pub colors: Option<Vec<ColorTarget>>,
    /// Whether the first attachment is blended with the output of index 1 too. By default it is if
    /// the shader has that output.
    pub dual_source: Option<bool>,
    /// What becomes of a fragment input for which the vertex shader has no output.
    pub unmatched_inputs: UnmatchedInputs,
    /// The vertices of a patch that a draw assembles, from 1 to 32. By default they are as many as
    /// the control shader puts out.
    pub patch_control_points: Option<u32>,
    /// The corner of the tessellator's domain at which its coordinates are 0.
    pub domain_origin: DomainOrigin,
}

impl GraphicsState {
    /// The default: one sample, no blending, and the formats that the shaders imply.
    pub const fn new() -> Self {
        Self {
            attributes: None,
            primitive: None,
            topology: None,
            provoking_vertex: ProvokingVertex::First,
            multiview: None,
            passes_primitive_id: false,
            samples: 1,
            sample_shading: false,
            alpha_to_coverage: false,
            colors: None,
            dual_source: None,
            unmatched_inputs: UnmatchedInputs::Refused,
            patch_control_points: None,
            domain_origin: DomainOrigin::UpperLeft,
        }
    }

    /// Refuses numbers that are out of range. Whether a format is supported is for lowering to say.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), String> {
        if !self.samples.is_power_of_two() || self.samples > MAX_SAMPLES {
            return Err(format!(
                "a pixel has 1, 2, 4 or 8 samples, not {}",
                self.samples
            ));
        }
        if let Some(points) = self.patch_control_points
            && !(1..=MAX_PATCH_POINTS.into()).contains(&points)
        {
            return Err(format!(
                "a patch has 1 to {MAX_PATCH_POINTS} control points, not {points}"
            ));
        }
        let colors = self.colors.as_deref().unwrap_or_default();
        if colors.len() > MAX_COLOR_TARGETS {
            return Err(format!(
                "there are at most {MAX_COLOR_TARGETS} colour attachments"
            ));
        }
        if let Some(location) = colors.iter().position(|color| color.write_mask > 0xf) {
            return Err(format!(
                "the write mask of colour attachment {location} has more than 4 bits"
            ));
        }
        let mut taken = 0u32;
        for attribute in self.attributes.iter().flatten() {
            let location = attribute.location;
            if location >= MAX_LOCATIONS || attribute.binding >= MAX_LOCATIONS {
                return Err(format!(
                    "the attribute at location {location} must have a location and a binding below {MAX_LOCATIONS}"
                ));
            }
            if !attribute.buffer_alignment.is_power_of_two() {
                return Err(format!(
                    "the alignment of the attribute at location {location} is no power of two"
                ));
            }
            if taken >> location & 1 != 0 {
                return Err(format!("two attributes have location {location}"));
            }
            taken |= 1 << location;
        }
        Ok(())
    }
}

impl Default for GraphicsState {
    fn default() -> Self {
        Self::new()
    }
}

/// Where one input of a vertex shader lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// The shader's location.
    pub location: u32,
    /// The vertex buffer, whose descriptor holds the stride.
    pub binding: u32,
    /// The number of its `VkFormat`.
    pub format: u32,
    /// Bytes from the start of a vertex.
    pub offset: u32,
    /// What indexes the buffer.
    pub rate: InputRate,
    /// A power of two that divides both the buffer's address and its stride. Wider loads need more.
    pub buffer_alignment: u32,
}

impl VertexAttribute {
    /// An attribute of each vertex, in a buffer of whose alignment nothing is known but what Vulkan
    /// asks for: that each component is aligned to its size.
    pub const fn new(location: u32, binding: u32, format: u32, offset: u32) -> Self {
        Self {
            location,
            binding,
            format,
            offset,
            rate: InputRate::Vertex,
            buffer_alignment: 1,
        }
    }

    /// Its descriptor's place in the table of vertex buffers. That is its binding, but under
    /// [`Robustness::BufferAccess2`] its location: a descriptor counts whole vertices, and how many
    /// lie within the buffer depends on where the attribute ends.
    pub fn descriptor(&self, robustness: Robustness) -> u32 {
        if robustness >= Robustness::BufferAccess2 {
            self.location
        } else {
            self.binding
        }
    }
}

/// What indexes a vertex buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputRate {
    /// The vertex index.
    Vertex,
    /// The first instance, plus one for every `divisor` instances after it.
    Instance {
        /// With 0, all instances read the first one's element.
        divisor: u32,
    },
}

/// What is rasterised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// Squares, whose size the vertex shader gives.
    Points,
    /// Segments between two vertices.
    Lines,
    /// Filled triangles.
    Triangles,
}

/// The vertex that gives a primitive its flat inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProvokingVertex {
    /// Vulkan's default.
    First,
    /// OpenGL's default.
    Last,
}

/// The corner of the tessellator's domain at which its coordinates are 0. It decides what
/// clockwise means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DomainOrigin {
    /// Vulkan's default.
    UpperLeft,
    /// OpenGL's.
    LowerLeft,
}

/// One colour attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ColorTarget {
    /// The number of its `VkFormat`, or 0 if there is no attachment at this location.
    pub format: u32,
    /// The channels that are written, from bit 0 for red.
    pub write_mask: u8,
    /// What blending reads of the shader's colour.
    pub blending: Blending,
}

impl ColorTarget {
    /// An attachment of which every channel is written, without blending.
    pub const fn new(format: u32) -> Self {
        Self {
            format,
            write_mask: 0xf,
            blending: Blending::Off,
        }
    }
}

/// What blending reads of a shader's colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blending {
    /// There is no blending.
    Off,
    /// Only the channels that are written.
    On,
    /// Its alpha too, though the attachment may have none.
    WithSourceAlpha,
}

/// What becomes of a fragment input for which the vertex shader has no output of the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnmatchedInputs {
    /// It is an error that names the location.
    Refused,
    /// Its value is undefined. Real applications have such inputs, and drivers let them pass.
    Undefined,
}

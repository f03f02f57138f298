//! What an application says of a pipeline, as far as code can depend on it.
//!
//! A capture stores these types as JSON, so a change to one needs a new
//! [version](crate::capture::VERSION), and the older forms must still be read. Formats, descriptor
//! types and other enumerants keep Vulkan's numbers.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// A pipeline. `Module` stands for the SPIR-V of a stage: its bytes, or where they are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe<Module> {
    /// In any order.
    pub stages: Vec<Stage<Module>>,
    /// Its descriptor sets and push constants.
    pub layout: Layout,
    /// Whether the device has the feature `nullDescriptor`.
    pub null_descriptors: bool,
    /// A compute pipeline has none.
    pub graphics: Option<Graphics>,
}

impl<Module> Recipe<Module> {
    /// The same pipeline, with each module in another form.
    pub fn with_modules<Other, Error>(
        &self,
        mut convert: impl FnMut(&Module) -> Result<Other, Error>,
    ) -> Result<Recipe<Other>, Error> {
        let stages = self.stages.iter().map(|stage| {
            Ok(Stage {
                kind: stage.kind,
                module: convert(&stage.module)?,
                entry: stage.entry.clone(),
                specialization: stage.specialization.clone(),
                subgroup_size: stage.subgroup_size,
                robustness: stage.robustness,
            })
        });
        Ok(Recipe {
            stages: stages.collect::<Result<_, _>>()?,
            layout: self.layout.clone(),
            null_descriptors: self.null_descriptors,
            graphics: self.graphics.clone(),
        })
    }

    /// The state that the pipeline does not give.
    pub fn open(&self) -> impl Iterator<Item = Open> {
        self.graphics.iter().flat_map(|it| &it.open).copied()
    }
}

/// One shader of a pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage<Module> {
    /// Which stage it is.
    #[serde(rename = "stage")]
    pub kind: StageKind,
    /// Its SPIR-V.
    pub module: Module,
    /// The name of its entry point.
    pub entry: String,
    /// Values for its specialization constants.
    pub specialization: Vec<Constant>,
    /// The size that it requires, if any.
    pub subgroup_size: Option<u32>,
    /// The strictest level among its kinds of buffer.
    pub robustness: Robustness,
}

/// The stages of Vulkan, also those that the compiler lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "these are Vulkan's names")]
pub enum StageKind {
    Compute,
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Task,
    Mesh,
    Fragment,
    /// Any stage of a ray tracing pipeline.
    RayTracing,
}

impl StageKind {
    /// From a `VkShaderStageFlagBits`.
    pub fn from_vulkan(bit: u32) -> Result<Self, String> {
        Ok(match bit {
            0x1 => Self::Vertex,
            0x2 => Self::TessellationControl,
            0x4 => Self::TessellationEvaluation,
            0x8 => Self::Geometry,
            0x10 => Self::Fragment,
            0x20 => Self::Compute,
            0x40 => Self::Task,
            0x80 => Self::Mesh,
            0x100 | 0x200 | 0x400 | 0x800 | 0x1000 | 0x2000 => Self::RayTracing,
            _ => return Err(format!("the shader stage {bit:#x} is not known")),
        })
    }
}

impl fmt::Display for StageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::TessellationControl => "tessellation control",
            Self::TessellationEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Fragment => "fragment",
            Self::RayTracing => "ray tracing",
        })
    }
}

/// The value of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constant {
    /// Its `SpecId`.
    pub id: u32,
    /// The bits of the value, whatever its type.
    pub bits: u64,
}

impl Constant {
    /// From a `VkSpecializationMapEntry` and the data that it points into.
    pub fn read(id: u32, offset: usize, size: usize, data: &[u8]) -> Result<Self, String> {
        let bytes = data.get(offset..).and_then(|rest| rest.get(..size));
        let bytes =
            bytes.ok_or_else(|| format!("specialization constant {id} lies outside its data"))?;
        let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Ok(Self { id, bits })
    }
}

/// What an access outside its buffer must do, by the feature that asks for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Robustness {
    /// Anything.
    #[default]
    None,
    /// `robustBufferAccess`.
    BufferAccess,
    /// `robustBufferAccess2`.
    BufferAccess2,
}

/// The numbers of a `VkPipelineRobustnessCreateInfo`. Images are always robust.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "these are Vulkan's names")]
pub struct Behaviours {
    pub storage_buffers: u32,
    pub uniform_buffers: u32,
    pub vertex_inputs: u32,
}

impl Behaviours {
    /// The level of a stage, on a device whose features give the level `device`.
    pub fn level(self, stage: StageKind, device: Robustness) -> Robustness {
        let level = |behaviour| match behaviour {
            1 => Robustness::None,
            2 => Robustness::BufferAccess,
            3 => Robustness::BufferAccess2,
            _ => device,
        };
        let buffers = level(self.storage_buffers).max(level(self.uniform_buffers));
        match stage {
            StageKind::Vertex => buffers.max(level(self.vertex_inputs)),
            _ => buffers,
        }
    }
}

/// A `VkPipelineLayout`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// The bindings of each set. A set that is left out has none.
    pub sets: Vec<Vec<Binding>>,
    /// The driver's own convention does not depend on these, but another's may.
    pub push_constants: Vec<PushRange>,
}

/// A `VkDescriptorSetLayoutBinding`. The driver writes an immutable sampler to the set like any
/// other, so code does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    /// Its number in the set.
    pub binding: u32,
    /// A `VkDescriptorType`.
    pub descriptor_type: u32,
    /// For an inline uniform block it is the size in bytes.
    pub count: u32,
    /// Whether each set has a count of its own, up to `count`.
    pub variable: bool,
}

/// A `VkPushConstantRange`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PushRange {
    /// A mask of `VkShaderStageFlagBits`.
    pub stages: u32,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// The state of a graphics pipeline that code depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Graphics {
    /// The vertex input.
    pub attributes: Vec<Attribute>,
    /// A `VkPrimitiveTopology`. One that is dynamic still keeps this kind of primitive.
    pub topology: u32,
    /// The vertices of a patch, or 0 without tessellation.
    pub patch_control_points: u32,
    /// A `VkTessellationDomainOrigin`.
    #[serde(default)]
    pub domain_origin: u32,
    /// A `VkPolygonMode`.
    pub polygon_mode: u32,
    /// A `VkProvokingVertexModeEXT`.
    pub provoking_vertex: u32,
    /// A bit for each view. Without multiview it is 0.
    pub view_mask: u32,
    /// The samples of a pixel.
    pub samples: u32,
    /// None without sample shading.
    pub min_sample_shading: Option<f32>,
    /// As in Vulkan.
    pub alpha_to_coverage: bool,
    /// The colour attachments, by location.
    pub colors: Vec<Color>,
    /// The state that is dynamic, or belongs to another library. Its fields above mean nothing.
    pub open: BTreeSet<Open>,
}

/// One input of the vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    /// The shader's location.
    pub location: u32,
    /// The vertex buffer.
    pub binding: u32,
    /// A `VkFormat`.
    pub format: u32,
    /// Bytes from the start of a vertex.
    pub offset: u32,
    /// Only an attribute of each instance has one.
    pub divisor: Option<u32>,
}

/// One colour attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Color {
    /// A `VkFormat`, or 0 if there is no attachment at this location.
    pub format: u32,
    /// The channels that are written, from bit 0 for red.
    pub write_mask: u8,
    /// The `VkBlendFactor`s of the source and the destination for colour, and then for alpha. None
    /// without blending.
    pub blend_factors: Option<[u32; 4]>,
}

/// State that code depends on, but that a pipeline may leave until it is linked or draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "`assumption` tells of each")]
pub enum Open {
    OtherStages,
    Attributes,
    Topology,
    PolygonMode,
    ProvokingVertex,
    Samples,
    AlphaToCoverage,
    Attachments,
    WriteMasks,
    Blending,
}

impl Open {
    /// What the compiler is told in its place.
    pub fn assumption(self) -> String {
        let (state, assumed) = match self {
            Self::OtherStages => ("its other stages", "this one is compiled alone"),
            Self::Attributes => ("its attributes", "they have 32-bit components"),
            Self::Topology => ("its topology", "the code suits any"),
            Self::PolygonMode => ("its polygon mode", "the code suits any"),
            Self::ProvokingVertex => ("its provoking vertex", "that is the first"),
            Self::Samples => ("its samples", "a pixel has one"),
            Self::AlphaToCoverage => ("alpha to coverage", "that is off"),
            Self::Attachments => ("its attachments", "each output has a default one"),
            Self::WriteMasks => ("its write masks", "every channel is written"),
            Self::Blending => ("its blending", "that reads the colour and its alpha"),
        };
        format!("the pipeline leaves {state} open, so {assumed}")
    }
}

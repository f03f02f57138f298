//! Vulkan's create infos as Fossilize writes them in JSON, with only the fields that code can
//! depend on. A handle is a hash, and a structure that Vulkan ignores is left out.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shc_corpus::Id;

/// The hash of `VK_NULL_HANDLE`.
pub const NULL: Id = Id(0);

/// A structure of a `pNext` chain.
pub trait Link: DeserializeOwned {
    /// Its `VkStructureType`.
    const TYPE: u64;
}

macro_rules! links {
    ($($name:ident = $number:literal { $($fields:tt)* })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($fields)* }

        impl Link for $name {
            const TYPE: u64 = $number;
        }
    )*};
}

links! {
    Rendering = 1_000_044_002 {
        pub view_mask: u32,
        #[serde(default)]
        pub color_attachment_formats: Vec<u32>,
    }
    Multiview = 1_000_053_000 {
        #[serde(default)]
        pub view_masks: Vec<u32>,
    }
    PipelineRobustness = 1_000_068_000 {
        pub storage_buffers: u32,
        pub uniform_buffers: u32,
        pub vertex_inputs: u32,
    }
    DomainOrigin = 1_000_117_003 {
        pub domain_origin: u32,
    }
    HeapMappings = 1_000_135_006 {}
    YcbcrConversion = 1_000_156_000 {}
    BindingFlags = 1_000_161_000 {
        #[serde(default)]
        pub binding_flags: Vec<u32>,
    }
    Divisors = 1_000_190_001 {
        #[serde(default)]
        pub vertex_binding_divisors: Vec<Divisor>,
    }
    RequiredSubgroupSize = 1_000_225_001 {
        pub required_subgroup_size: u32,
    }
    AttachmentLocations = 1_000_232_001 {
        pub color_attachment_locations: Option<Vec<u32>>,
    }
    ProvokingVertex = 1_000_254_001 {
        pub provoking_vertex_mode: u32,
    }
    Robustness2Features = 1_000_286_000 {
        pub robust_buffer_access2: u32,
        pub null_descriptor: u32,
    }
    Libraries = 1_000_290_000 {
        pub libraries: Vec<Id>,
    }
    LibraryParts = 1_000_320_002 {
        pub flags: u32,
    }
    WiderFlags = 1_000_470_005 {
        pub flags: u64,
    }
}

#[derive(Default, Deserialize)]
pub struct Chain(Vec<Value>);

impl Chain {
    pub fn find<T: Link>(&self) -> Result<Option<T>, String> {
        let link = self.0.iter().find(|link| link["sType"] == T::TYPE);
        (link.map(T::deserialize).transpose())
            .map_err(|cause| format!("its structure of type {} is malformed: {cause}", T::TYPE))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Features {
    pub robust_buffer_access: u32,
    pub p_next: Chain,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Module {
    pub code_size: usize,
    /// The SPIR-V in base64, if it does not follow the JSON as varints.
    pub code: Option<String>,
    #[serde(default)]
    pub varint_offset: usize,
    #[serde(default)]
    pub varint_size: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sampler {
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetLayout {
    #[serde(default)]
    pub bindings: Vec<Binding>,
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    pub binding: u32,
    pub descriptor_type: u32,
    pub descriptor_count: u32,
    #[serde(default)]
    pub immutable_samplers: Vec<Id>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PipelineLayout {
    pub set_layouts: Vec<Id>,
    pub push_constant_ranges: Vec<PushRange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PushRange {
    pub stage_flags: u32,
    pub offset: u32,
    pub size: u32,
}

/// Either form of a render pass.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderPass {
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    pub subpasses: Vec<Subpass>,
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Deserialize)]
pub struct Attachment {
    pub format: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subpass {
    /// The first form has it in the chain.
    pub view_mask: u32,
    pub color_attachments: Vec<Reference>,
}

#[derive(Deserialize)]
pub struct Reference {
    pub attachment: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    pub stage: u32,
    pub module: Id,
    pub name: String,
    #[serde(default)]
    pub specialization_info: Specialization,
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Specialization {
    /// In base64.
    pub data: String,
    pub map_entries: Vec<MapEntry>,
}

#[derive(Deserialize)]
pub struct MapEntry {
    #[serde(rename = "constantID")]
    pub constant_id: u32,
    pub offset: usize,
    pub size: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ComputePipeline {
    pub layout: Id,
    pub stage: Stage,
    #[serde(default)]
    pub p_next: Chain,
}

/// A derived pipeline has all its own state, so its base is not needed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GraphicsPipeline {
    pub flags: u64,
    pub layout: Id,
    pub render_pass: Id,
    pub subpass: usize,
    pub stages: Vec<Stage>,
    pub dynamic_state: DynamicState,
    pub vertex_input_state: VertexInput,
    pub input_assembly_state: InputAssembly,
    pub tessellation_state: Tessellation,
    pub rasterization_state: Rasterization,
    pub multisample_state: Option<Multisample>,
    pub color_blend_state: ColorBlend,
    pub p_next: Chain,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DynamicState {
    pub dynamic_state: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VertexInput {
    pub attributes: Vec<Attribute>,
    pub bindings: Vec<VertexBinding>,
    pub p_next: Chain,
}

#[derive(Deserialize)]
pub struct Attribute {
    pub location: u32,
    pub binding: u32,
    pub format: u32,
    pub offset: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VertexBinding {
    pub binding: u32,
    pub input_rate: u32,
}

#[derive(Deserialize)]
pub struct Divisor {
    pub binding: u32,
    pub divisor: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct InputAssembly {
    pub topology: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tessellation {
    pub patch_control_points: u32,
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rasterization {
    pub rasterizer_discard_enable: u32,
    pub polygon_mode: u32,
    #[serde(default)]
    pub p_next: Chain,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Multisample {
    pub rasterization_samples: u32,
    pub sample_shading_enable: u32,
    pub min_sample_shading: f32,
    pub alpha_to_coverage_enable: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ColorBlend {
    pub attachments: Vec<AttachmentBlend>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentBlend {
    pub blend_enable: u32,
    pub src_color_blend_factor: u32,
    pub dst_color_blend_factor: u32,
    pub src_alpha_blend_factor: u32,
    pub dst_alpha_blend_factor: u32,
    pub color_blend_op: u32,
    pub color_write_mask: u32,
}

//! Writes Fossilize archives by the documented format, and the objects of a small game.

use crate::assembler::{assemble, bytes};
use serde_json::{Value, json};

pub const APPLICATION: u32 = 0;
pub const SAMPLER: u32 = 1;
pub const SET_LAYOUT: u32 = 2;
pub const PIPELINE_LAYOUT: u32 = 3;
pub const MODULE: u32 = 4;
pub const RENDER_PASS: u32 = 5;
pub const GRAPHICS: u32 = 6;
pub const COMPUTE: u32 = 7;
pub const RAY_TRACING: u32 = 9;

const DECLARATIONS: &str = "
    OpDecorate %constant SpecId 7
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 1
    OpDecorate %data Binding 2
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %zero = OpConstant %uint 0
    %constant = OpSpecConstant %float 1.0
    %Data = OpTypeStruct %float
    %to_data = OpTypePointer StorageBuffer %Data
    %to_float = OpTypePointer StorageBuffer %float
    %input = OpTypePointer Input %vec4
    %output = OpTypePointer Output %vec4
    %data = OpVariable %to_data StorageBuffer";

/// `%scale` is the word of set 1, binding 2, times specialization constant 7.
fn shader(head: &str, variables: &str, body: &str) -> Vec<u32> {
    assemble(&format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        {head}
        {DECLARATIONS}
        {variables}
        %main = OpFunction %void None %function
        %start = OpLabel
        %place = OpAccessChain %to_float %data %zero
        %word = OpLoad %float %place
        %scale = OpFMul %float %word %constant
        {body}
        OpReturn
        OpFunctionEnd"
    ))
}

/// By the extension of its file, and by its hash.
pub fn modules() -> [(&'static str, u64, Vec<u32>); 3] {
    let compute = shader(
        r#"OpEntryPoint GLCompute %main "scale" %data
        OpExecutionMode %main LocalSize 64 1 1"#,
        "",
        "OpStore %place %scale",
    );
    let vertex = shader(
        r#"OpEntryPoint Vertex %main "main" %data %given %position %passed
        OpDecorate %given Location 1
        OpDecorate %position BuiltIn Position
        OpDecorate %passed Location 0"#,
        "%given = OpVariable %input Input
        %position = OpVariable %output Output
        %passed = OpVariable %output Output",
        "%value = OpLoad %vec4 %given
        OpStore %position %value
        OpStore %passed %value",
    );
    let fragment = shader(
        r#"OpEntryPoint Fragment %main "main" %data %passed %colour
        OpExecutionMode %main OriginUpperLeft
        OpName %data "exposure"
        OpDecorate %passed Location 0
        OpDecorate %colour Location 1"#,
        "%passed = OpVariable %input Input
        %colour = OpVariable %output Output",
        "%value = OpLoad %vec4 %passed
        %scaled = OpVectorTimesScalar %vec4 %value %scale
        OpStore %colour %scaled",
    );
    [
        ("comp", 0x41, compute),
        ("vert", 0x42, vertex),
        ("frag", 0x43, fragment),
    ]
}

pub fn write_modules(folder: &crate::Folder) {
    for (extension, _, words) in modules() {
        folder.write(&format!("own.{extension}.spv"), bytes(&words));
    }
}

pub fn hash(number: u64) -> String {
    format!("{number:016x}")
}

#[derive(Clone)]
pub struct Archive {
    pub bytes: Vec<u8>,
    /// Otherwise its entries have no CRC either.
    pub is_compressed: bool,
}

impl Archive {
    pub fn new() -> Self {
        Self {
            bytes: b"\x81FOSSILIZEDB\0\0\0\x06".to_vec(),
            is_compressed: true,
        }
    }

    pub fn entry(&mut self, tag: u32, hash: u64, payload: &[u8]) -> &mut Self {
        let (stored, flags) = match self.is_compressed {
            true => (miniz_oxide::deflate::compress_to_vec_zlib(payload, 1), 2),
            false => (payload.to_vec(), 1),
        };
        let crc = self.is_compressed.then(|| crc32fast::hash(&stored));
        let numbers = [
            stored.len() as u32,
            flags,
            crc.unwrap_or(0),
            payload.len() as u32,
        ];
        self.bytes.extend(format!("{tag:024x}{hash:016x}").bytes());
        self.bytes.extend(numbers.map(u32::to_le_bytes).concat());
        self.bytes.extend(stored);
        self
    }

    fn document(tag: u32, number: u64, info: Value) -> Vec<u8> {
        let kind = match tag {
            SAMPLER => "samplers",
            SET_LAYOUT => "setLayouts",
            PIPELINE_LAYOUT => "pipelineLayouts",
            MODULE => "shaderModules",
            RENDER_PASS => "renderPasses",
            GRAPHICS => "graphicsPipelines",
            COMPUTE => "computePipelines",
            _ => "raytracingPipelines",
        };
        (json!({"version": 6, kind: {hash(number): info}}).to_string()).into_bytes()
    }

    pub fn object(&mut self, tag: u32, number: u64, info: Value) -> &mut Self {
        self.entry(tag, number, &Self::document(tag, number, info))
    }

    pub fn module(&mut self, number: u64, words: &[u32]) -> &mut Self {
        let mut varints = Vec::new();
        for mut word in words.iter().copied() {
            while word >= 0x80 {
                varints.push(word as u8 | 0x80);
                word >>= 7;
            }
            varints.push(word as u8);
        }
        let info =
            json!({"varintOffset": 0, "varintSize": varints.len(), "codeSize": 4 * words.len()});
        let payload = [Self::document(MODULE, number, info), vec![0], varints];
        self.entry(MODULE, number, &payload.concat())
    }

    /// All that the pipelines below name.
    pub fn shared_objects(&mut self) -> &mut Self {
        let features = json!({"robustBufferAccess": 1});
        let application = json!({"version": 6, "physicalDeviceFeatures": features});
        self.entry(APPLICATION, 1, application.to_string().as_bytes());
        self.object(SAMPLER, 0x11, json!({"magFilter": 1}));
        let bindings = json!([
            {"binding": 2, "descriptorType": 7, "descriptorCount": 1},
            {"binding": 0, "descriptorType": 1, "descriptorCount": 2, "immutableSamplers": [hash(0x11), hash(0x11)]},
        ]);
        self.object(SET_LAYOUT, 0x21, json!({"bindings": bindings}));
        self.object(
            PIPELINE_LAYOUT,
            0x31,
            json!({"setLayouts": [hash(0), hash(0x21)]}),
        );
        for (_, number, words) in modules() {
            self.module(number, &words);
        }
        let colours = json!([{"attachment": u32::MAX}, {"attachment": 1}]);
        let pass = json!({
            "attachments": [{"format": 37}, {"format": 100}],
            "subpasses": [{}, {"colorAttachments": colours}],
        });
        self.object(RENDER_PASS, 0x51, pass)
    }
}

/// What the layout, the device and the pipelines here come to, in the terms of the options.
pub const ABI: &str = r#"{"robustness": "buffer_access", "bindings": [
    {"set": 1, "binding": 0, "kind": "combined_image_sampler", "count": 2, "offset": 0},
    {"set": 1, "binding": 2, "offset": 96}]}"#;
pub const STATE: &str = r#"{"primitive": "lines", "topology": "triangles", "samples": 4, "sample_shading": true,
    "attributes": [{"location": 1, "binding": 1, "format": "R8G8B8A8_UNORM", "offset": 12, "divisor": 3}],
    "colors": [null, {"format": "R32_SFLOAT", "write_mask": "r", "blending": "with_source_alpha"}]}"#;
pub const SPECIALIZATION: &str = "--spec 7=3.0";

pub fn stage(bit: u32, module: u64, name: &str) -> Value {
    // Two bytes of padding, and 3.0.
    let entry = json!({"constantID": 7, "offset": 2, "size": 4});
    let constants = json!({"dataSize": 6, "data": "//8AAEBA", "mapEntries": [entry]});
    json!({"stage": bit, "module": hash(module), "name": name, "specializationInfo": constants})
}

pub fn compute() -> Value {
    json!({"layout": hash(0x31), "stage": stage(0x20, 0x41, "scale")})
}

pub fn graphics() -> Value {
    let blend = json!({"blendEnable": 1, "colorWriteMask": 1, "colorBlendOp": 0,
        "srcColorBlendFactor": 6, "dstColorBlendFactor": 1, "srcAlphaBlendFactor": 1, "dstAlphaBlendFactor": 0});
    let divisors =
        json!({"sType": 1000190001, "vertexBindingDivisors": [{"binding": 5, "divisor": 3}]});
    json!({
        "flags": 0, "layout": hash(0x31), "renderPass": hash(0x51), "subpass": 1,
        "stages": [stage(0x10, 0x43, "main"), stage(0x1, 0x42, "main")],
        "vertexInputState": {
            "attributes": [{"location": 1, "binding": 5, "format": 37, "offset": 12}],
            "bindings": [{"binding": 5, "stride": 16, "inputRate": 1}],
            "pNext": [divisors],
        },
        "inputAssemblyState": {"topology": 4},
        "rasterizationState": {"rasterizerDiscardEnable": 0, "polygonMode": 1},
        "multisampleState": {"rasterizationSamples": 4, "sampleShadingEnable": 1, "minSampleShading": 0.5, "alphaToCoverageEnable": 0},
        "colorBlendState": {"attachments": [blend, blend]},
    })
}

/// A create info with some of its fields replaced.
pub fn changed(mut info: Value, changes: Value) -> Value {
    let changes = changes.as_object().unwrap().clone();
    info.as_object_mut().unwrap().extend(changes);
    info
}

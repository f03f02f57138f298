//! A picture of eight pixels in a row, and a pipeline whose colour tells which vertex was drawn.

use crate::assembler::assemble;
use crate::host::{Buffer, Host};
use crate::picture::{GENERAL, Picture, everything, first_layer, shape};
use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stages};

/// Passes on the sum of attribute 1, and of the vertex index, the draw index and the view index at
/// bits 8, 12 and 16. Attribute 0 is the position.
pub const VERTEX: &str = r#"
    OpCapability Shader
    OpCapability DrawParameters
    OpCapability MultiView
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %xy %given %vertex %draw %view %position %size %value
    OpDecorate %xy Location 0
    OpDecorate %given Location 1
    OpDecorate %vertex BuiltIn VertexIndex
    OpDecorate %draw BuiltIn DrawIndex
    OpDecorate %view BuiltIn ViewIndex
    OpDecorate %position BuiltIn Position
    OpDecorate %size BuiltIn PointSize
    OpDecorate %value Location 3
    TYPES
    %in_vec4 = OpTypePointer Input %vec4
    %out_vec4 = OpTypePointer Output %vec4
    %out_float = OpTypePointer Output %float
    %one = OpConstant %float 1.0
    %sixteen = OpConstant %uint 16
    %byte = OpConstant %uint 256
    %xy = OpVariable %in_vec4 Input
    %given = OpVariable %in_uint Input
    %vertex = OpVariable %in_uint Input
    %draw = OpVariable %in_uint Input
    %view = OpVariable %in_uint Input
    %position = OpVariable %out_vec4 Output
    %size = OpVariable %out_float Output
    %value = OpVariable %out_uint Output
    %main = OpFunction %void None %function
    %start = OpLabel
    %place = OpLoad %vec4 %xy
    OpStore %position %place
    OpStore %size %one
    %a = OpLoad %uint %view
    %b = OpLoad %uint %draw
    %c = OpLoad %uint %vertex
    %d = OpLoad %uint %given
    %a0 = OpIMul %uint %a %sixteen
    %ab = OpIAdd %uint %a0 %b
    %ab0 = OpIMul %uint %ab %sixteen
    %abc = OpIAdd %uint %ab0 %c
    %abc0 = OpIMul %uint %abc %byte
    %sum = OpIAdd %uint %abc0 %d
    OpStore %value %sum
    OpReturn
    OpFunctionEnd"#;

/// Its colour is `%result`. Binding 4 is an input attachment.
const FRAGMENT: &str = r#"
    OpCapability Shader
    OpCapability InputAttachment
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %passed %colour %earlier
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %passed Location 3
    OpDecorate %passed Flat
    OpDecorate %colour Location 0
    OpDecorate %earlier DescriptorSet 0
    OpDecorate %earlier Binding 4
    OpDecorate %earlier InputAttachmentIndex 0
    TYPES
    %uvec2 = OpTypeVector %uint 2
    %uvec4 = OpTypeVector %uint 4
    %here = OpConstantNull %uvec2
    %Earlier = OpTypeImage %uint DimSubpassData 0 0 0 2 Unknown
    %to_earlier = OpTypePointer UniformConstant %Earlier
    %earlier = OpVariable %to_earlier UniformConstant
    %passed = OpVariable %in_uint Input
    %colour = OpVariable %out_uint Output
    %main = OpFunction %void None %function
    %start = OpLabel
    %value = OpLoad %uint %passed
    RESULT
    OpStore %colour %result
    OpReturn
    OpFunctionEnd"#;

const TYPES: &str = "
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %in_uint = OpTypePointer Input %uint
    %out_uint = OpTypePointer Output %uint";

pub const AS_PASSED: &str = "%result = OpCopyObject %uint %value";
pub const PLUS_INPUT_ATTACHMENT: &str = "%image = OpLoad %Earlier %earlier
    %texel = OpImageRead %uvec4 %image %here
    %red = OpCompositeExtract %uint %texel 0
    %result = OpIAdd %uint %value %red";

pub const FORMAT: vk::Format = vk::Format::R32_UINT;
pub const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
/// What the picture is cleared to.
pub const BLANK: u32 = 0xb;
/// Vertices 0 to 7 are the centres of the pixels. From this one on, three make a clockwise
/// triangle over them all.
pub const TRIANGLE: u32 = 8;
pub const PATCH_POINTS: u32 = 5;

pub fn columns(first: i32, width: u32) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: first, y: 0 },
        extent: vk::Extent2D { width, height: 1 },
    }
}

pub fn colour(value: u32) -> vk::ClearValue {
    let color = vk::ClearColorValue { uint32: [value; 4] };
    vk::ClearValue { color }
}

/// What differs between the pipelines of the tests. By default they draw points.
pub struct Plan<'a> {
    pub result: &'a str,
    pub topology: vk::PrimitiveTopology,
    pub dynamic: &'a [vk::DynamicState],
    pub samples: vk::SampleCountFlags,
    pub sample_mask: u32,
    /// For attribute 1, which is per instance.
    pub divisor: u32,
    pub pass: vk::RenderPass,
    pub subpass: u32,
    pub view_mask: u32,
    pub depth_format: vk::Format,
    pub origin: vk::TessellationDomainOrigin,
    pub last_stage: Stages,
    /// The stages before that one, with their sources.
    pub first_stages: &'a [(Stages, &'a str)],
    /// The formats of the attachments then lie at a wild address.
    pub discards: bool,
    pub wave_sizes: [u32; 2],
    pub flags: vk::PipelineCreateFlags,
    pub cache: vk::PipelineCache,
}

impl Default for Plan<'_> {
    fn default() -> Self {
        Self {
            result: AS_PASSED,
            topology: vk::PrimitiveTopology::POINT_LIST,
            dynamic: &[],
            samples: vk::SampleCountFlags::TYPE_1,
            sample_mask: u32::MAX,
            divisor: 1,
            pass: Default::default(),
            subpass: 0,
            view_mask: 0,
            depth_format: Default::default(),
            origin: Default::default(),
            last_stage: Stages::FRAGMENT,
            first_stages: &[(Stages::VERTEX, VERTEX)],
            discards: false,
            wave_sizes: [64; 2],
            flags: Default::default(),
            cache: Default::default(),
        }
    }
}

impl Plan<'_> {
    pub unsafe fn create(&self, host: &Host) -> VkResult<vk::Pipeline> {
        let [first, last] = self.wave_sizes;
        let sizes = self.first_stages.iter().map(|_| first).chain([last]);
        let mut sizes = Vec::from_iter(sizes.map(|size| {
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(size)
        }));
        let sources = [self.first_stages, &[(self.last_stage, FRAGMENT)]].concat();
        let stages = Vec::from_iter(sources.iter().zip(&mut sizes).map(|(source, size)| {
            let text = source.1.replace("TYPES", TYPES);
            let code = assemble(&text.replace("RESULT", self.result));
            let stage = host.pipeline_info(&code).stage;
            stage.stage(source.0).push_next(size)
        }));

        let mut origin = vk::PipelineTessellationDomainOriginStateCreateInfo::default()
            .domain_origin(self.origin);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(PATCH_POINTS)
            .push_next(&mut origin);

        let binding = vk::VertexInputBindingDescription::default();
        let per_instance = binding.input_rate(vk::VertexInputRate::INSTANCE);
        let bindings = [binding.stride(8), per_instance.binding(5).stride(4)];
        let attribute = vk::VertexInputAttributeDescription::default();
        let attributes = [
            attribute.format(vk::Format::R32G32_SFLOAT),
            attribute.location(1).binding(5).format(FORMAT),
        ];
        let divisors = [vk::VertexInputBindingDivisorDescriptionKHR {
            binding: 5,
            divisor: self.divisor,
        }];
        let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoKHR::default()
            .vertex_binding_divisors(&divisors);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes)
            .push_next(&mut divisors);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology);
        let viewports = [vk::Viewport::default()
            .width(8.0)
            .height(1.0)
            .min_depth(0.5)
            .max_depth(1.0)];
        let scissors = [columns(0, 8)];
        let viewports = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .rasterizer_discard_enable(self.discards);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(self.samples)
            .sample_mask(std::slice::from_ref(&self.sample_mask));
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let writes = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(self.dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[FORMAT])
            .depth_attachment_format(self.depth_format)
            .view_mask(self.view_mask);
        if self.discards {
            rendering.p_color_attachment_formats = std::ptr::dangling();
        }
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(self.flags)
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewports)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(host.layout)
            .render_pass(self.pass)
            .subpass(self.subpass)
            .push_next(&mut rendering);
        let made = (host.device).create_graphics_pipelines(self.cache, &[info], None);
        made.map(|made| made[0]).map_err(|(_, error)| error)
    }
}

pub struct Scene {
    pub host: Host,
    /// It has three layers.
    pub picture: Picture,
    pub view: vk::ImageView,
    positions: Buffer,
    /// 0x10, 0x20 and so on.
    instances: Buffer,
}

impl Scene {
    pub unsafe fn new() -> Self {
        let host = Host::with_uniforms(vk::DescriptorType::INPUT_ATTACHMENT, 1);
        let picture = Picture::new(&host, shape(FORMAT, [8, 1]).array_layers(3));
        let view = vk::ImageViewCreateInfo::default()
            .image(picture.image)
            .view_type(vk::ImageViewType::TYPE_2D_ARRAY)
            .format(FORMAT)
            .subresource_range(everything());
        let centres = (0..8).map(|x| [(x as f32 + 0.5) / 4.0 - 1.0, 0.0]);
        let corners = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
        let positions = Vec::from_iter(centres.chain(corners).flatten().map(f32::to_bits));
        Self {
            view: host.device.create_image_view(&view, None).unwrap(),
            positions: host.buffer(&positions),
            instances: host.buffer(&[0x10, 0x20, 0x30, 0x40]),
            picture,
            host,
        }
    }

    /// With the vertex buffers.
    pub unsafe fn bind(&self, commands: vk::CommandBuffer, plan: &Plan) {
        let device = &self.host.device;
        device.cmd_bind_pipeline(commands, GRAPHICS, plan.create(&self.host).unwrap());
        device.cmd_bind_vertex_buffers(commands, 0, &[self.positions.handle], &[0]);
        device.cmd_bind_vertex_buffers(commands, 5, &[self.instances.handle], &[0]);
    }

    /// Clears the picture, and renders to it. `more` adds to the information.
    pub unsafe fn render(
        &self,
        commands: vk::CommandBuffer,
        more: vk::RenderingInfo,
        draws: impl FnOnce(),
    ) {
        let colours = [vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(colour(BLANK))];
        let info = more.render_area(columns(0, 8)).layer_count(1);
        let info = info.color_attachments(&colours);
        self.host.device.cmd_begin_rendering(commands, &info);
        draws();
        self.host.device.cmd_end_rendering(commands);
    }

    pub unsafe fn layer(&self, layer: u32) -> Vec<u32> {
        let layers = first_layer().base_array_layer(layer);
        let download = |commands| self.picture.download(&self.host, commands, layers);
        self.host.run(download).unwrap()
    }

    /// The picture after some draws with one pipeline.
    pub unsafe fn drawn(&self, plan: &Plan, draws: impl FnOnce(vk::CommandBuffer)) -> Vec<u32> {
        let record = |commands| {
            self.bind(commands, plan);
            self.render(commands, Default::default(), || draws(commands));
        };
        self.host.run(record).unwrap();
        self.layer(0)
    }
}

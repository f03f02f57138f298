//! Reads the fixed-function state of a graphics pipeline.
//!
//! A pointer to state that does not count may be anything, so each is followed only if it counts.

use crate::abi::{self, Result};
use crate::objects::fixed_state::{FixedState, cull_mode, front_face};
use crate::objects::render_pass::Targets;
use crate::pipeline::compile::refuse;
use ash::vk::{self, DynamicState as Dynamic};
use shc_corpus::recipe::{Attribute, Color, Graphics};
use shc_gpu::draw::{
    AttachmentBlend, Blend, BlendEquation, BlendEquations, BlendFactor, BlendOp, DepthBias,
    LineMode, LogicOp, Multisample, PolygonMode, ProvokingVertex, Rasterization,
};

/// The structures of a `VkGraphicsPipelineCreateInfo`. One that does not count is all zeros.
pub struct Given<'a> {
    pub dynamic: &'a [Dynamic],
    vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    assembly: vk::PipelineInputAssemblyStateCreateInfo<'a>,
    tessellation: vk::PipelineTessellationStateCreateInfo<'a>,
    rasterization: vk::PipelineRasterizationStateCreateInfo<'a>,
    viewports: vk::PipelineViewportStateCreateInfo<'a>,
    multisample: vk::PipelineMultisampleStateCreateInfo<'a>,
    depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    blend: vk::PipelineColorBlendStateCreateInfo<'a>,
}

unsafe fn or_zeros<T: Copy + Default>(structure: *const T) -> T {
    structure.as_ref().copied().unwrap_or_default()
}

fn is_on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

/// If so, the state of what follows the rasteriser is ignored, and its pointers may be wild.
pub unsafe fn always_discards(info: &vk::GraphicsPipelineCreateInfo) -> bool {
    let dynamic = or_zeros(info.p_dynamic_state);
    let dynamic = abi::array(dynamic.p_dynamic_states, dynamic.dynamic_state_count);
    is_on(or_zeros(info.p_rasterization_state).rasterizer_discard_enable)
        && !dynamic.contains(&Dynamic::RASTERIZER_DISCARD_ENABLE)
}

fn attachment_blend(given: &vk::PipelineColorBlendAttachmentState) -> AttachmentBlend {
    let factor = |it: vk::BlendFactor| BlendFactor::from_vulkan(it.as_raw()).unwrap_or_default();
    let equation = |source, destination, op: vk::BlendOp| BlendEquation {
        source: factor(source),
        destination: factor(destination),
        op: BlendOp::from_vulkan(op.as_raw()).unwrap_or_default(),
    };
    let equations = BlendEquations {
        colour: equation(
            given.src_color_blend_factor,
            given.dst_color_blend_factor,
            given.color_blend_op,
        ),
        alpha: equation(
            given.src_alpha_blend_factor,
            given.dst_alpha_blend_factor,
            given.alpha_blend_op,
        ),
    };
    AttachmentBlend {
        equations: is_on(given.blend_enable).then_some(equations),
        write_mask: given.color_write_mask.as_raw() as u8 & 0xf,
    }
}

fn colour(format: vk::Format, blend: &vk::PipelineColorBlendAttachmentState) -> Color {
    let factors = [
        blend.src_color_blend_factor,
        blend.dst_color_blend_factor,
        blend.src_alpha_blend_factor,
        blend.dst_alpha_blend_factor,
    ];
    Color {
        format: format.as_raw().cast_unsigned(),
        write_mask: blend.color_write_mask.as_raw() as u8 & 0xf,
        blend_factors: is_on(blend.blend_enable)
            .then(|| factors.map(|it| it.as_raw().cast_unsigned())),
    }
}

unsafe fn attributes(input: &vk::PipelineVertexInputStateCreateInfo) -> Vec<Attribute> {
    let bindings = abi::array(
        input.p_vertex_binding_descriptions,
        input.vertex_binding_description_count,
    );
    let divisors = abi::find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(input.p_next);
    let divisors = divisors.map_or(&[][..], |it| {
        abi::array(
            it.p_vertex_binding_divisors,
            it.vertex_binding_divisor_count,
        )
    });
    let attribute = |given: &vk::VertexInputAttributeDescription| {
        let buffer = bindings.iter().find(|it| it.binding == given.binding);
        let divisor = divisors.iter().find(|it| it.binding == given.binding);
        let is_instanced = buffer.is_some_and(|it| it.input_rate == vk::VertexInputRate::INSTANCE);
        Attribute {
            location: given.location,
            binding: given.binding,
            format: given.format.as_raw().cast_unsigned(),
            offset: given.offset,
            divisor: is_instanced.then(|| divisor.map_or(1, |it| it.divisor)),
        }
    };
    let all = abi::array(
        input.p_vertex_attribute_descriptions,
        input.vertex_attribute_description_count,
    );
    all.iter().map(attribute).collect()
}

impl<'a> Given<'a> {
    pub unsafe fn new(
        info: &vk::GraphicsPipelineCreateInfo<'a>,
        targets: &Targets,
    ) -> Result<Self> {
        let dynamic = or_zeros(info.p_dynamic_state);
        let mut given = Self {
            dynamic: abi::array(dynamic.p_dynamic_states, dynamic.dynamic_state_count),
            vertex_input: Default::default(),
            assembly: Default::default(),
            tessellation: Default::default(),
            rasterization: or_zeros(info.p_rasterization_state),
            viewports: Default::default(),
            multisample: Default::default(),
            depth_stencil: Default::default(),
            blend: Default::default(),
        };
        for &state in given.dynamic {
            if !FixedState::default().take(state, &FixedState::default()) {
                let cause = format_args!("the dynamic state {state:?} is not supported");
                return Err(refuse(cause));
            }
        }
        let stages = abi::array(info.p_stages, info.stage_count);
        let has = |stage| stages.iter().any(|it| it.stage == stage);
        if has(vk::ShaderStageFlags::TESSELLATION_CONTROL) {
            given.tessellation = or_zeros(info.p_tessellation_state);
        }
        if !has(vk::ShaderStageFlags::MESH_EXT) {
            given.vertex_input = or_zeros(info.p_vertex_input_state);
            given.assembly = or_zeros(info.p_input_assembly_state);
        }
        if !always_discards(info) {
            given.viewports = or_zeros(info.p_viewport_state);
            given.multisample = or_zeros(info.p_multisample_state);
            if targets.has_depth_or_stencil {
                given.depth_stencil = or_zeros(info.p_depth_stencil_state);
            }
            if (targets.colours.iter()).any(|&format| format != vk::Format::UNDEFINED) {
                given.blend = or_zeros(info.p_color_blend_state);
            }
        }
        Ok(given)
    }

    fn samples(&self) -> u32 {
        self.multisample.rasterization_samples.as_raw().max(1)
    }

    /// The part of the state that code depends on. No dynamic state can change any of it: even a
    /// dynamic topology keeps its kind of primitive.
    pub unsafe fn for_compiler(&self, targets: &Targets) -> Graphics {
        let multisample = &self.multisample;
        let blends = abi::array(self.blend.p_attachments, self.blend.attachment_count);
        let colours = targets.colours.iter().zip(blends);
        let origin = abi::find::<vk::PipelineTessellationDomainOriginStateCreateInfo>(
            self.tessellation.p_next,
        );
        Graphics {
            attributes: attributes(&self.vertex_input),
            topology: self.assembly.topology.as_raw().cast_unsigned(),
            patch_control_points: self.tessellation.patch_control_points,
            domain_origin: origin.map_or(0, |it| it.domain_origin.as_raw().cast_unsigned()),
            polygon_mode: self.rasterization.polygon_mode.as_raw().cast_unsigned(),
            provoking_vertex: self.provoking_vertex().as_raw().cast_unsigned(),
            view_mask: targets.view_mask,
            samples: self.samples(),
            min_sample_shading: is_on(multisample.sample_shading_enable)
                .then_some(multisample.min_sample_shading),
            alpha_to_coverage: is_on(multisample.alpha_to_coverage_enable),
            colors: colours
                .map(|(&format, blend)| colour(format, blend))
                .collect(),
            open: Default::default(),
        }
    }

    unsafe fn provoking_vertex(&self) -> vk::ProvokingVertexModeEXT {
        let chain = self.rasterization.p_next;
        abi::find::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(chain)
            .map_or_else(Default::default, |it| it.provoking_vertex_mode)
    }

    unsafe fn rasterization(&self) -> Result<Rasterization> {
        let given = &self.rasterization;
        let depth_clamp = is_on(given.depth_clamp_enable);
        let clip = abi::find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(given.p_next);
        let lines = abi::find::<vk::PipelineRasterizationLineStateCreateInfoKHR>(given.p_next);
        let line_mode = lines.map_or(0, |it| it.line_rasterization_mode.as_raw());
        let provoking = self.provoking_vertex().as_raw();
        Ok(Rasterization {
            discard: is_on(given.rasterizer_discard_enable),
            depth_clip: clip.map_or(!depth_clamp, |it| is_on(it.depth_clip_enable)),
            depth_clamp,
            polygon_mode: PolygonMode::from_vulkan(given.polygon_mode.as_raw())
                .ok_or_else(|| refuse("its polygon mode is not supported"))?,
            cull_mode: cull_mode(given.cull_mode),
            front_face: front_face(given.front_face),
            depth_bias: None,
            line_width: given.line_width,
            // Smooth lines may be asked for by a pipeline that draws none.
            line_mode: LineMode::from_vulkan(line_mode).unwrap_or_default(),
            provoking_vertex: ProvokingVertex::from_vulkan(provoking).unwrap_or_default(),
        })
    }

    unsafe fn blend(&self) -> Blend {
        let given = &self.blend;
        let attachments = abi::array(given.p_attachments, given.attachment_count);
        let logic_op = LogicOp::from_vulkan(given.logic_op.as_raw());
        Blend {
            attachments: attachments.iter().map(attachment_blend).collect(),
            logic_op: logic_op.filter(|_| is_on(given.logic_op_enable)),
            constants: given.blend_constants,
        }
    }

    pub unsafe fn fixed_state(&self) -> Result<FixedState> {
        let tests = &self.depth_stencil;
        let mut state = FixedState {
            topology: self.assembly.topology,
            primitive_restart: is_on(self.assembly.primitive_restart_enable),
            rasterization: self.rasterization()?,
            has_depth_bias: is_on(self.rasterization.depth_bias_enable),
            depth_bias: DepthBias {
                constant: self.rasterization.depth_bias_constant_factor,
                slope: self.rasterization.depth_bias_slope_factor,
                clamp: self.rasterization.depth_bias_clamp,
            },
            multisample: Multisample {
                samples: self.samples(),
                sample_mask: *self.multisample.p_sample_mask.as_ref().unwrap_or(&u32::MAX),
                alpha_to_coverage: is_on(self.multisample.alpha_to_coverage_enable),
                alpha_to_one: is_on(self.multisample.alpha_to_one_enable),
            },
            tests_depth: is_on(tests.depth_test_enable),
            writes_depth: is_on(tests.depth_write_enable),
            depth_compare: tests.depth_compare_op,
            tests_depth_bounds: is_on(tests.depth_bounds_test_enable),
            depth_bounds: [tests.min_depth_bounds, tests.max_depth_bounds],
            tests_stencil: is_on(tests.stencil_test_enable),
            stencil: [tests.front, tests.back],
            blend: self.blend(),
            ..FixedState::default()
        };
        for binding in abi::array(
            self.vertex_input.p_vertex_binding_descriptions,
            self.vertex_input.vertex_binding_description_count,
        ) {
            let stride = state.strides.get_mut(binding.binding as usize);
            *stride.ok_or_else(|| refuse("a vertex binding is past the limit"))? = binding.stride;
        }
        // Where the count is dynamic too, it is 0 here.
        let given = &self.viewports;
        if !self.dynamic.contains(&Dynamic::VIEWPORT) {
            state.viewports = abi::array(given.p_viewports, given.viewport_count).to_vec();
        }
        if !self.dynamic.contains(&Dynamic::SCISSOR) {
            state.scissors = abi::array(given.p_scissors, given.scissor_count).to_vec();
        }
        Ok(state)
    }
}

//! Graphics pipelines: the part of their state that the compiler needs, and the code that it gives.

use crate::abi::{self, Result};
use crate::capabilities::limits::MAX_VERTEX_BINDINGS;
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::cache::Cache;
use crate::objects::descriptors::bytes_of;
use crate::objects::fixed_state::FixedState;
use crate::objects::pipeline::{Code, GraphicsPipeline, Pipeline, VertexSource, Work};
use crate::objects::render_pass::Targets;
use crate::pipeline::compile::{Origin, flags, obtain, refuse};
use crate::pipeline::fixed_state::{Given, always_discards};
use crate::pipeline::stage;
use ash::vk;
use shc::{Binary, Blending, ColorTarget, GraphicsState, InputRate, Primitive, ProvokingVertex};
use shc::{Robustness, ShaderStage, StageInput, UnmatchedInputs, VertexAttribute};
use shc_gpu::draw::{self, AttachmentBlend, BlendFactor, PolygonMode, Topology};
use shc_gpu::{VulkanPipeline, VulkanStage};
use shc_texture::VertexFormat;

unsafe fn targets(info: &vk::GraphicsPipelineCreateInfo) -> Result<Targets> {
    if let Some(pass) = info.render_pass.optional() {
        return (pass.targets(info.subpass)).ok_or_else(|| refuse("its subpass does not exist"));
    }
    let dynamic = abi::find::<vk::PipelineRenderingCreateInfo>(info.p_next);
    if always_discards(info) {
        let view_mask = dynamic.map_or(0, |it| it.view_mask);
        return Ok(Targets {
            view_mask,
            ..Targets::default()
        });
    }
    Ok(dynamic.map_or_else(Targets::default, |it| Targets {
        colours: abi::array(it.p_color_attachment_formats, it.color_attachment_count).to_vec(),
        has_depth_or_stencil: [it.depth_attachment_format, it.stencil_attachment_format]
            != [vk::Format::UNDEFINED; 2],
        view_mask: it.view_mask,
    }))
}

unsafe fn input_rate(input: &vk::PipelineVertexInputStateCreateInfo, binding: u32) -> InputRate {
    let bindings = abi::array(
        input.p_vertex_binding_descriptions,
        input.vertex_binding_description_count,
    );
    let is_instanced = bindings
        .iter()
        .any(|it| it.binding == binding && it.input_rate == vk::VertexInputRate::INSTANCE);
    if !is_instanced {
        return InputRate::Vertex;
    }
    let divisors =
        abi::find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(input.p_next).map(|it| {
            abi::array(
                it.p_vertex_binding_divisors,
                it.vertex_binding_divisor_count,
            )
        });
    let own = divisors.and_then(|all| all.iter().find(|it| it.binding == binding));
    InputRate::Instance {
        divisor: own.map_or(1, |it| it.divisor),
    }
}

/// The attributes, and the entries of the table of vertex buffers that they are read through.
///
/// A descriptor counts whole elements, and how many lie within the buffer depends on where in an
/// element the attribute ends. So for robust access each attribute has a descriptor of its own.
unsafe fn attributes(
    input: &vk::PipelineVertexInputStateCreateInfo,
    robustness: Robustness,
) -> Result<(Vec<VertexAttribute>, Vec<VertexSource>)> {
    let mut attributes = Vec::new();
    let mut sources = Vec::new();
    for given in abi::array(
        input.p_vertex_attribute_descriptions,
        input.vertex_attribute_description_count,
    ) {
        let format = VertexFormat::from_vulkan(given.format.as_raw())
            .ok_or_else(|| refuse(format_args!("an attribute cannot be {:?}", given.format)))?;
        if given.binding.max(given.location) as usize >= MAX_VERTEX_BINDINGS {
            return Err(refuse(
                "an attribute's location or binding is past the limit",
            ));
        }
        let (entry, overhang) = match robustness {
            Robustness::None => (given.binding, 0),
            _ => (given.location, given.offset + format.bytes() - 1),
        };
        sources.resize(
            sources.len().max(entry as usize + 1),
            VertexSource::default(),
        );
        sources[entry as usize] = VertexSource {
            binding: given.binding as usize,
            overhang,
        };
        let format = given.format.as_raw().cast_unsigned();
        let mut attribute = VertexAttribute::new(given.location, entry, format, given.offset);
        attribute.rate = input_rate(input, given.binding);
        attributes.push(attribute);
    }
    Ok((attributes, sources))
}

/// Whether the blending of an attachment has one of these factors.
fn has_factor(blend: &AttachmentBlend, factors: &[BlendFactor]) -> bool {
    let equations = blend.equations.iter().flat_map(|it| [it.colour, it.alpha]);
    let mut own = equations.flat_map(|equation| [equation.source, equation.destination]);
    own.any(|factor| factors.contains(&factor))
}

fn colour_target(format: vk::Format, blend: &AttachmentBlend) -> ColorTarget {
    use BlendFactor::*;
    let of_alpha = [
        SourceAlpha,
        OneMinusSourceAlpha,
        SourceAlphaSaturate,
        Source1Alpha,
        OneMinusSource1Alpha,
    ];
    let mut target = ColorTarget::new(format.as_raw().cast_unsigned());
    target.write_mask = blend.write_mask;
    target.blending = match blend.equations {
        None => Blending::Off,
        Some(_) if has_factor(blend, &of_alpha) => Blending::WithSourceAlpha,
        Some(_) => Blending::On,
    };
    target
}

/// What the code depends on. No dynamic state can change any of it: even a dynamic topology keeps
/// its kind of primitive.
fn compiler_state(given: &Given, fixed: &FixedState, targets: &Targets) -> Result<GraphicsState> {
    use BlendFactor::*;
    let topology = Topology::from_vulkan(fixed.topology.as_raw())
        .ok_or_else(|| refuse("patches need tessellation, which is not supported"))?;
    let assembled = match topology.corners() {
        1 => Primitive::Points,
        2 => Primitive::Lines,
        _ => Primitive::Triangles,
    };
    let of_second_source = [
        Source1Colour,
        OneMinusSource1Colour,
        Source1Alpha,
        OneMinusSource1Alpha,
    ];
    let blends = &fixed.blend.attachments;
    let colours = targets.colours.iter().zip(blends);

    let mut state = GraphicsState::new();
    state.topology = Some(assembled);
    state.primitive = Some(match (assembled, fixed.rasterization.polygon_mode) {
        (Primitive::Triangles, PolygonMode::Point) => Primitive::Points,
        (Primitive::Triangles, PolygonMode::Line) => Primitive::Lines,
        _ => assembled,
    });
    state.provoking_vertex = match fixed.rasterization.provoking_vertex {
        draw::ProvokingVertex::First => ProvokingVertex::First,
        draw::ProvokingVertex::Last => ProvokingVertex::Last,
    };
    state.multiview = Some(targets.view_mask != 0);
    state.samples = fixed.multisample.samples;
    state.sample_shading = given.shades_samples();
    state.alpha_to_coverage = fixed.multisample.alpha_to_coverage;
    state.colors = Some(Vec::from_iter(
        colours.map(|(&format, blend)| colour_target(format, blend)),
    ));
    state.dual_source = Some(blends.iter().any(|it| has_factor(it, &of_second_source)));
    state.unmatched_inputs = UnmatchedInputs::Undefined;
    Ok(state)
}

fn code_of(binary: &Binary) -> VulkanStage {
    VulkanStage {
        code: bytes_of(&binary.words),
        data_start: binary.data_start * size_of::<u32>(),
        relocations: binary.relocations.clone(),
    }
}

pub unsafe fn build(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::GraphicsPipelineCreateInfo,
) -> Result<(Pipeline, Origin)> {
    let target = device.gpu.settings.config.target;
    if !device.gpu.settings.draws() {
        abi::report(format_args!("{target} has no graphics stage"));
        return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
    }
    let mut stages = abi::array(info.p_stages, info.stage_count).to_vec();
    // Before any state is read, since a pipeline with a mesh shader lacks some.
    for stage in &stages {
        stage::kind(stage)?;
    }
    let targets = targets(info)?;
    let given = Given::new(info, &targets)?;
    if always_discards(info) {
        stages.retain(|it| it.stage != vk::ShaderStageFlags::FRAGMENT);
    }
    let fixed = given.fixed_state()?;
    let convention = stage::convention(device, info.layout, info.p_next, &stages);
    let (attributes, vertex_sources) = attributes(&given.vertex_input, convention.robustness)?;
    let mut state = compiler_state(&given, &fixed, &targets)?;
    state.attributes = Some(attributes);

    let mut shaders = Vec::new();
    for stage in &stages {
        let mut options = stage::options(device, stage, convention.clone())?;
        options.state = state.clone();
        shaders.push((stage::input(stage)?, options));
    }
    let inputs = shaders.iter().map(|(input, options)| StageInput {
        input: *input,
        options,
    });
    let flags = flags(info.p_next, info.flags);
    let compiled = obtain(cache, flags, &inputs.collect::<Vec<_>>())?;
    let Code::Graphics(code) = &*compiled.code else {
        return Err(refuse("it has a compute shader"));
    };

    let stage = |stage| code.stage(stage).map(code_of);
    let graphics = GraphicsPipeline {
        shaders: VulkanPipeline {
            target,
            vertex: stage(ShaderStage::Vertex).unwrap_or_default(),
            fragment: stage(ShaderStage::Fragment),
            registers: code.registers(),
            convention,
        },
        args: Vec::from_iter(code.stages.iter().flat_map(|it| &it.args).copied()),
        layout: info.layout.share(),
        vertex_sources,
        fixed,
        dynamic: given.dynamic.to_vec(),
    };
    let pipeline = Pipeline {
        code: compiled.code,
        listings: compiled.listings,
        work: Work::Graphics(Box::new(graphics)),
    };
    Ok((pipeline, compiled.origin))
}

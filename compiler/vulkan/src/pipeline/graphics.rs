//! Graphics pipelines: what they draw to, and what a draw needs of their code.

use crate::abi::{self, Result};
use crate::capabilities::limits::MAX_VERTEX_BINDINGS;
use crate::execution::device::Device;
use crate::handle::Handle;
use crate::objects::cache::Cache;
use crate::objects::descriptors::bytes_of;
use crate::objects::pipeline::{Code, GraphicsPipeline, Pipeline, VertexSource, Work};
use crate::objects::render_pass::Targets;
use crate::pipeline::compile::{Origin, flags, obtain, refuse};
use crate::pipeline::fixed_state::{Given, always_discards};
use crate::pipeline::stage;
use ash::vk;
use shc::{Binary, Options, Robustness};
use shc_corpus::recipe::{Attribute, StageKind};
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
        reads_depth_or_stencil: false,
        view_mask: it.view_mask,
    }))
}

/// The entries of the table of vertex buffers, in the order in which the compiler was told of them.
/// Under robust access each attribute has its own, which must end where that attribute can.
fn vertex_sources(given: &[Attribute], options: &Options) -> Vec<VertexSource> {
    let mut sources = Vec::new();
    for (given, compiled) in given.iter().zip(options.state.attributes.iter().flatten()) {
        let format = VertexFormat::from_vulkan(given.format.cast_signed());
        let overhang = match options.convention.robustness {
            Robustness::None => 0,
            _ => format.map_or(0, |format| given.offset + format.bytes() - 1),
        };
        let entry = compiled.binding as usize;
        sources.resize(sources.len().max(entry + 1), VertexSource::default());
        sources[entry] = VertexSource {
            binding: given.binding as usize,
            overhang,
        };
    }
    sources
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
    for stage in &stages {
        if stage::kind(stage)? == StageKind::Mesh && !device.gpu.settings.has_mesh_shaders() {
            abi::report(format_args!("{target} has no mesh shaders"));
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
    }
    let targets = targets(info)?;
    let given = Given::new(info, &targets)?;
    if always_discards(info) {
        stages.retain(|it| it.stage != vk::ShaderStageFlags::FRAGMENT);
    }
    let fixed = given.fixed_state()?;
    let state = given.for_compiler(&targets);
    let attributes = state.attributes.clone();
    if (attributes.iter()).any(|it| it.binding.max(it.location) as usize >= MAX_VERTEX_BINDINGS) {
        return Err(refuse(
            "an attribute's location or binding is past the limit",
        ));
    }
    let mut recipe = stage::recipe(device, info.layout, info.p_next, &stages)?;
    recipe.graphics = Some(state);
    let flags = flags(info.p_next, info.flags);
    let compiled = obtain(&device.gpu, cache, flags, &recipe)?;
    let vertex_sources = vertex_sources(&attributes, &compiled.options);
    let Code::Graphics(code) = &*compiled.code else {
        return Err(refuse("it has a compute shader"));
    };

    let mut graphics = GraphicsPipeline {
        shaders: VulkanPipeline {
            target,
            stages: Vec::from_iter(code.stages.iter().map(|it| (it.stage(), code_of(it)))),
            registers: code.registers(),
            convention: compiled.options.convention,
        },
        args: Vec::from_iter(code.stages.iter().flat_map(|it| &it.args).copied()),
        layout: info.layout.share(),
        vertex_sources,
        fixed,
        dynamic: given.dynamic.to_vec(),
        captured: compiled.captured,
    };
    if targets.reads_depth_or_stencil
        || flags.contains(vk::PipelineCreateFlags2KHR::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT)
    {
        graphics.shaders.test_late();
    }
    let pipeline = Pipeline {
        code: compiled.code,
        listings: compiled.listings,
        work: Work::Graphics(Box::new(graphics)),
    };
    Ok((pipeline, compiled.origin))
}

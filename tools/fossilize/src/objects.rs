//! Makes a recipe of a pipeline, from the objects that it names.

use crate::graphics::Parts;
use crate::infos::{self, Chain, NULL};
use crate::store::{Archives, Content, Pipeline};
use crate::stream::Tag;
use base64::Engine;
use serde::Deserialize;
use shc_corpus::recipe::{Behaviours, Binding, Constant, Layout, PushRange, Robustness};
use shc_corpus::recipe::{Stage, StageKind};
use shc_corpus::{Id, Recipe};
use std::collections::BTreeSet;

const VARIABLE_DESCRIPTOR_COUNT: u32 = 0x8;
/// Those of the compiler. They bound the work that a damaged pipeline can ask for.
const MAX_SETS: usize = 32;
/// A graphics pipeline has at most this many.
const MAX_STAGES: usize = 5;

/// What the features of the application's device say of all its pipelines.
#[derive(Clone, Copy, Default)]
struct Device {
    robustness: Robustness,
    null_descriptors: bool,
}

fn base64(text: &str) -> Result<Vec<u8>, String> {
    let decoded = base64::engine::general_purpose::STANDARD.decode(text);
    decoded.map_err(|cause| format!("its base64 is malformed: {cause}"))
}

/// Each word is stored 7 bits a byte, from the lowest. Bit 7 says that another byte follows.
fn from_varints(varints: &[u8]) -> Option<Vec<u8>> {
    let mut module = Vec::with_capacity(2 * varints.len());
    for varint in varints.split_inclusive(|byte| byte & 0x80 == 0) {
        if varint.len() > 5 || varint.last()? & 0x80 != 0 {
            return None;
        }
        let word = (varint.iter().rev()).fold(0, |word, byte| word << 7 | u64::from(byte & 0x7f));
        module.extend(u32::try_from(word).ok()?.to_le_bytes());
    }
    Some(module)
}

fn spirv(content: Content, hash: Id) -> Result<Vec<u8>, String> {
    let info: infos::Module = content.info(hash)?;
    let module = match &info.code {
        Some(text) => Some(base64(text)?),
        None => (content.binary.get(info.varint_offset..))
            .and_then(|rest| from_varints(rest.get(..info.varint_size)?)),
    };
    (module.filter(|module| module.len() == info.code_size))
        .ok_or_else(|| "its SPIR-V does not unpack to its size".into())
}

/// `pipeline` is the chain of the pipeline or the library that gives the stage.
fn stage(given: &infos::Stage, pipeline: &Chain, device: Device) -> Result<Stage<Id>, String> {
    let kind = StageKind::from_vulkan(given.stage)?;
    if given.p_next.find::<infos::HeapMappings>()?.is_some() {
        return Err("descriptor heaps are not supported".into());
    }
    let own = given.p_next.find::<infos::PipelineRobustness>()?;
    let behaviours = own.or(pipeline.find()?).map(|it| Behaviours {
        storage_buffers: it.storage_buffers,
        uniform_buffers: it.uniform_buffers,
        vertex_inputs: it.vertex_inputs,
    });
    let data = base64(&given.specialization_info.data)?;
    let entries = given.specialization_info.map_entries.iter();
    let constants = entries.map(|it| Constant::read(it.constant_id, it.offset, it.size, &data));
    let required = given.p_next.find::<infos::RequiredSubgroupSize>()?;
    Ok(Stage {
        kind,
        module: given.module,
        entry: given.name.clone(),
        specialization: constants.collect::<Result<_, _>>()?,
        subgroup_size: required.map(|it| it.required_subgroup_size),
        robustness: (behaviours.unwrap_or_default()).level(kind, device.robustness),
    })
}

impl Archives {
    /// A pipeline with its layout, its state and its modules. None for a library that has no
    /// shader of its own to compile.
    pub fn recipe(&self, pipeline: Pipeline) -> Result<Option<Recipe<Vec<u8>>>, String> {
        let device = self.device(pipeline)?;
        let (stages, layout, graphics) = match pipeline.tag {
            Tag::ComputePipeline => {
                let info: infos::ComputePipeline = self.info(pipeline.tag, pipeline.hash)?;
                let only = stage(&info.stage, &info.p_next, device)?;
                (vec![only], self.layout([info.layout])?, None)
            }
            Tag::GraphicsPipeline => {
                let parts = Parts::gather(self, pipeline.hash)?;
                let stages = parts.stages().map(|(it, chain)| stage(it, chain, device));
                let stages = stages.collect::<Result<Vec<_>, _>>()?;
                if stages.is_empty() && parts.is_library() {
                    return Ok(None);
                } else if stages.len() > MAX_STAGES {
                    return Err(format!("it has more than {MAX_STAGES} stages"));
                }
                let graphics = parts.state(self)?;
                (stages, self.layout(parts.layouts())?, Some(graphics))
            }
            _ => return Err("ray tracing pipelines are not supported".into()),
        };
        let recipe = Recipe {
            stages,
            layout,
            null_descriptors: device.null_descriptors,
            graphics,
        };
        let module = |&hash: &Id| self.read(Tag::Module, hash, |content| spirv(content, hash));
        recipe.with_modules(module).map(Some)
    }

    fn device(&self, pipeline: Pipeline) -> Result<Device, String> {
        let Some(hash) = self.application_of(pipeline) else {
            return Ok(Device::default());
        };
        self.read(Tag::Application, hash, |content| {
            let features = Option::deserialize(&content.json["physicalDeviceFeatures"]);
            let features: infos::Features =
                (features.map_err(|cause| cause.to_string())?).unwrap_or_default();
            let second = features.p_next.find::<infos::Robustness2Features>()?;
            let robustness = match &second {
                Some(second) if second.robust_buffer_access2 != 0 => Robustness::BufferAccess2,
                _ if features.robust_buffer_access != 0 => Robustness::BufferAccess,
                _ => Robustness::None,
            };
            Ok(Device {
                robustness,
                null_descriptors: second.is_some_and(|it| it.null_descriptor != 0),
            })
        })
    }

    /// The union of some layouts. A library may leave out the sets that only another one uses.
    fn layout(&self, hashes: impl IntoIterator<Item = Id>) -> Result<Layout, String> {
        let mut layout = Layout::default();
        for hash in hashes.into_iter().filter(|&hash| hash != NULL) {
            let info: infos::PipelineLayout = self.info(Tag::PipelineLayout, hash)?;
            if info.set_layouts.len() > MAX_SETS {
                return Err(format!("its layout has more than {MAX_SETS} sets"));
            }
            let sets = layout.sets.len().max(info.set_layouts.len());
            layout.sets.resize(sets, Vec::new());
            for (set, &hash) in layout.sets.iter_mut().zip(&info.set_layouts) {
                if set.is_empty() && hash != NULL {
                    *set = self.set(hash)?;
                }
            }
            if layout.push_constants.is_empty() {
                let range = |it: &infos::PushRange| PushRange {
                    stages: it.stage_flags,
                    offset: it.offset,
                    size: it.size,
                };
                layout.push_constants = info.push_constant_ranges.iter().map(range).collect();
            }
        }
        Ok(layout)
    }

    fn set(&self, hash: Id) -> Result<Vec<Binding>, String> {
        let info: infos::SetLayout = self.info(Tag::SetLayout, hash)?;
        let samplers = info.bindings.iter().flat_map(|it| &it.immutable_samplers);
        for &hash in BTreeSet::from_iter(samplers.filter(|&&hash| hash != NULL)) {
            let sampler: infos::Sampler = self.info(Tag::Sampler, hash)?;
            // The shader would have to do the conversion.
            if sampler.p_next.find::<infos::YcbcrConversion>()?.is_some() {
                return Err("samplers with a Y'CbCr conversion are not supported".into());
            }
        }
        let flags = info.p_next.find::<infos::BindingFlags>()?;
        let flags = flags.map(|it| it.binding_flags).unwrap_or_default();
        let binding = |(index, given): (usize, &infos::Binding)| {
            let descriptor_type = given.descriptor_type;
            if shc_corpus::layout::kind_of(descriptor_type).is_none() {
                return Err(format!(
                    "VkDescriptorType {descriptor_type} is not supported"
                ));
            }
            Ok(Binding {
                binding: given.binding,
                descriptor_type,
                count: given.descriptor_count,
                variable: (flags.get(index)).is_some_and(|it| it & VARIABLE_DESCRIPTOR_COUNT != 0),
            })
        };
        info.bindings.iter().enumerate().map(binding).collect()
    }
}

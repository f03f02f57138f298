//! The `PIPELINE` and `DERIVE_PIPELINE` blocks.

use super::words::{Parsed, Word};
use super::{Named, Parser, needs_rays, unsupported};
use crate::format::Scalar;
use crate::script::{Attached, Language, Pipeline, WaveSize};
use shc_abi::ShaderStage;
use shc_gpu::Resource;
use shc_support::HashMap;

const MAX_PIPELINES: usize = 1024;

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self, opening: Word) -> Parsed {
        const KINDS: &str = "`compute` or `graphics`";
        let kind = self.words.need(KINDS)?;
        let graphics = match kind.text {
            "compute" => None,
            "graphics" => {
                self.script.needs_graphics.get_or_insert(kind.at);
                Some(Box::default())
            }
            "raytracing" | "ray_tracing" => return Err(needs_rays(kind)),
            _ => return Err(kind.is_not(KINDS)),
        };
        let at = self
            .declare(Named::Pipeline, self.script.pipelines.len())?
            .at;
        let empty = Pipeline {
            at,
            stages: Vec::new(),
            wave_sizes: Default::default(),
            descriptors: Vec::new(),
            push_constants: None,
            graphics,
        };
        self.pipeline_body(opening, empty)
    }

    pub(super) fn derived_pipeline(&mut self, opening: Word) -> Parsed {
        let name = self.declare(Named::Pipeline, self.script.pipelines.len())?;
        self.words.keyword("FROM")?;
        let parent = self.reference(Named::Pipeline)?;
        let parent = self
            .script
            .pipelines
            .get(parent)
            .ok_or_else(|| name.error("a pipeline cannot derive from itself"));
        self.pipeline_body(
            opening,
            Pipeline {
                at: name.at,
                ..parent?.clone()
            },
        )
    }

    fn pipeline_body(&mut self, opening: Word, mut pipeline: Pipeline<'a>) -> Parsed {
        if self.script.pipelines.len() == MAX_PIPELINES {
            return Err(opening.error(format!(
                "a script can have at most {MAX_PIPELINES} pipelines"
            )));
        }
        self.words.end_line()?;
        while let Some(word) = self.words.in_block(opening)? {
            self.pipeline_statement(word, &mut pipeline)?;
            self.words.end_line()?;
        }
        if pipeline.stages.is_empty() {
            return Err(opening.error("this pipeline has no shader: ATTACH one"));
        }
        if let Some(graphics) = &mut pipeline.graphics {
            self.end_stages(opening, &mut pipeline.stages)?;
            let is_plain =
                |it: &Attached| matches!(it.stage, ShaderStage::Vertex | ShaderStage::Fragment);
            graphics.makes_primitives = !pipeline.stages.iter().all(is_plain);
            graphics.has_meshes = pipeline
                .stages
                .iter()
                .any(|it| it.stage == ShaderStage::Mesh);
            self.end_graphics(opening, graphics)?;
        }
        self.check_layouts(opening, &pipeline)?;
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    /// Machine code for a merged stage bears the name of its second shader, and takes the place of
    /// both.
    fn end_stages(&self, opening: Word, attached: &mut Vec<Attached>) -> Parsed {
        use ShaderStage::*;
        let mut stages: Vec<_> = attached.iter().map(|it| it.stage).collect();
        let is_code =
            |it: &&Attached| self.script.shaders[it.shader].language == Language::MachineCode;
        let merged = attached
            .iter()
            .filter(is_code)
            .filter_map(|it| match it.stage {
                Geometry if stages.contains(&TessellationControl) => Some(TessellationEvaluation),
                Geometry | TessellationControl => Some(Vertex),
                _ => None,
            });
        let merged: Vec<_> = merged.collect();
        attached.retain(|it| !merged.contains(&it.stage));
        stages.extend(merged);
        stages.sort();
        stages.dedup();
        match stages[..] {
            [Fragment] => Err(opening.error("this pipeline has no vertex shader")),
            _ => ShaderStage::check_pipeline(&stages).map_err(|cause| opening.error(cause)),
        }
    }

    fn pipeline_statement(&mut self, word: Word, pipeline: &mut Pipeline<'a>) -> Parsed {
        let is_graphical = match &mut pipeline.graphics {
            Some(graphics) => self.graphics(word, graphics)?,
            None => self.graphics(word, &mut Default::default())?,
        };
        match word.text {
            _ if is_graphical && pipeline.graphics.is_some() => Ok(()),
            // Amber takes it anywhere, and the Khronos suite has it in compute pipelines.
            "FRAMEBUFFER_SIZE" => Ok(()),
            _ if is_graphical => Err(word.error("this statement needs a graphics pipeline")),
            "ATTACH" => self.attach(pipeline),
            "BIND" => self.bind(pipeline),
            "SUBGROUP" => self.subgroup(word, pipeline),
            "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" | "SET" => Err(unsupported(word)),
            _ if pipeline.graphics.is_some() => Err(word.is_not(
                "ATTACH, BIND, VERTEX_DATA, INDEX_DATA, FRAMEBUFFER_SIZE, VIEWPORT, DEPTH, \
                 STENCIL, BLEND, POLYGON_MODE, other state or END",
            )),
            _ => Err(word.is_not("ATTACH, BIND, SUBGROUP or END")),
        }
    }

    /// On the device an image has another layout than a buffer, so nothing can be both at once.
    fn check_layouts(&self, opening: Word, pipeline: &Pipeline) -> Parsed {
        let targets = pipeline.graphics.iter().flat_map(|it| it.targets.all());
        let mut seen_as_image: HashMap<_, _> = targets.map(|it| (it.index, true)).collect();
        for resource in pipeline.descriptors.iter().flat_map(|it| &it.resource) {
            let is_image = matches!(resource, Resource::Image { .. });
            if *seen_as_image.entry(resource.index()).or_insert(is_image) != is_image {
                let name = self.script.buffers[resource.index()].name;
                return Err(opening.error(format!(
                    "this pipeline binds `{name}` both as an image and as a buffer"
                )));
            }
        }
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Pipeline<'a>) -> Parsed {
        let name = self.words.need("the name of a shader")?;
        let shader = self.look_up(Named::Shader, name)?;
        let declared = self.script.shaders[shader].stage;
        let named = match self.words.take("TYPE") {
            true => self.stage()?,
            false => None,
        };
        let stage = named.or(declared).unwrap_or(ShaderStage::Compute);
        if declared.is_some_and(|declared| declared != stage) {
            return Err(name.error(format!("`{}` is no {stage} shader", name.text)));
        }
        if (stage == ShaderStage::Compute) == pipeline.graphics.is_some() {
            return Err(name.error(format!("this pipeline can have no {stage} shader")));
        }
        let fresh = Attached {
            stage,
            shader,
            entry: None,
            constants: Vec::new(),
        };
        let place = pipeline.stages.partition_point(|other| other.stage < stage);
        match pipeline.stages.get_mut(place) {
            Some(old) if (old.stage, old.shader) == (stage, shader) => {}
            Some(old) if old.stage == stage => *old = fresh,
            _ => pipeline.stages.insert(place, fresh),
        }
        let attached = &mut pipeline.stages[place];
        while let Some(word) = self.words.word() {
            match word.text {
                "TYPE" if self.stage()?.is_none_or(|again| again == stage) => {}
                "ENTRY_POINT" => attached.entry = Some(self.words.need("a name")?.text),
                "SPECIALIZE" => {
                    let id = self.words.count("a constant's id", u32::MAX)?;
                    self.words.keyword("AS")?;
                    let name = self.words.need("a type")?;
                    let scalar = Scalar::from_name(name.text)
                        .ok_or_else(|| name.is_not("a type such as `uint32`"))?;
                    let bits = self.words.need("a value")?.bits(scalar)?;
                    match attached.constants.binary_search_by_key(&id, |&(id, _)| id) {
                        Ok(index) => attached.constants[index].1 = bits,
                        Err(index) => attached.constants.insert(index, (id, bits)),
                    }
                }
                _ => return Err(word.is_not("ENTRY_POINT or SPECIALIZE")),
            }
        }
        Ok(())
    }

    fn subgroup(&mut self, opening: Word, pipeline: &mut Pipeline) -> Parsed {
        let shader = self.reference(Named::Shader)?;
        while let Some(word) = self.words.in_block(opening)? {
            match word.text {
                // Waves are always filled in order and have one size, which satisfies either
                // setting.
                "FULLY_POPULATED" | "VARYING_SIZE" => {
                    let value = self.words.need("`on` or `off`")?;
                    if !matches!(value.text, "on" | "off") {
                        return Err(value.is_not("`on` or `off`"));
                    }
                }
                "REQUIRED_SIZE" => {
                    let size = self.words.need("a size")?;
                    let size = Some(match size.text {
                        "MIN" => WaveSize::Smallest,
                        "32" => WaveSize::Exactly(32),
                        "64" | "MAX" => WaveSize::Exactly(64),
                        _ => return Err(size.is_not("32, 64, MIN or MAX")),
                    });
                    match self.script.shaders[shader].stage {
                        Some(stage) => pipeline.wave_sizes[stage as usize] = size,
                        None => pipeline.wave_sizes.fill(size),
                    }
                }
                _ => return Err(word.is_not("FULLY_POPULATED, VARYING_SIZE, REQUIRED_SIZE or END")),
            }
        }
        Ok(())
    }
}

//! The `PIPELINE` and `DERIVE_PIPELINE` blocks.

use super::words::{Parsed, Word};
use super::{Named, Parser, needs_graphics, unsupported};
use crate::format::Scalar;
use crate::script::{Pipeline, WaveSize};
use shc_gpu::Resource;
use shc_support::HashMap;

const NOT_ATTACHED: usize = usize::MAX;
const MAX_PIPELINES: usize = 1024;

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self, opening: Word) -> Parsed {
        self.compute_stage()?;
        let at = self
            .declare(Named::Pipeline, self.script.pipelines.len())?
            .at;
        let empty = Pipeline {
            at,
            shader: NOT_ATTACHED,
            entry: None,
            constants: Vec::new(),
            wave_size: None,
            descriptors: Vec::new(),
            push_constants: None,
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
            match word.text {
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "SUBGROUP" => self.subgroup(word, &mut pipeline)?,
                "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" | "SET" => return Err(unsupported(word)),
                "FRAMEBUFFER_SIZE" | "VERTEX_DATA" | "INDEX_DATA" | "VIEWPORT" => {
                    return Err(needs_graphics(word));
                }
                _ => return Err(word.is_not("ATTACH, BIND, SUBGROUP or END")),
            }
            self.words.end_line()?;
        }
        if pipeline.shader == NOT_ATTACHED {
            return Err(opening.error("this pipeline has no shader: ATTACH one"));
        }
        self.check_layouts(opening, &pipeline)?;
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    /// On the device an image has another layout than a buffer, so nothing can be both at once.
    fn check_layouts(&self, opening: Word, pipeline: &Pipeline) -> Parsed {
        let mut seen_as_image = HashMap::default();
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
        let shader = self.reference(Named::Shader)?;
        if std::mem::replace(&mut pipeline.shader, shader) != shader {
            pipeline.entry = None;
            pipeline.constants = Vec::new();
        }
        while let Some(word) = self.words.word() {
            match word.text {
                "TYPE" => self.compute_stage()?,
                "ENTRY_POINT" => pipeline.entry = Some(self.words.need("a name")?.text),
                "SPECIALIZE" => {
                    let id = self.words.count("a constant's id", u32::MAX)?;
                    self.words.keyword("AS")?;
                    let name = self.words.need("a type")?;
                    let scalar = Scalar::from_name(name.text)
                        .ok_or_else(|| name.is_not("a type such as `uint32`"))?;
                    let bits = self.words.need("a value")?.bits(scalar)?;
                    match pipeline.constants.binary_search_by_key(&id, |&(id, _)| id) {
                        Ok(index) => pipeline.constants[index].1 = bits,
                        Err(index) => pipeline.constants.insert(index, (id, bits)),
                    }
                }
                _ => return Err(word.is_not("ENTRY_POINT or SPECIALIZE")),
            }
        }
        Ok(())
    }

    fn subgroup(&mut self, opening: Word, pipeline: &mut Pipeline) -> Parsed {
        self.reference(Named::Shader)?;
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
                    pipeline.wave_size = Some(match size.text {
                        "MIN" => WaveSize::Smallest,
                        "32" => WaveSize::Exactly(32),
                        "64" | "MAX" => WaveSize::Exactly(64),
                        _ => return Err(size.is_not("32, 64, MIN or MAX")),
                    });
                }
                _ => return Err(word.is_not("FULLY_POPULATED, VARYING_SIZE, REQUIRED_SIZE or END")),
            }
        }
        Ok(())
    }
}

//! The `PIPELINE` and `DERIVE_PIPELINE` blocks.

use super::words::{Parsed, Word};
use super::{Named, Parser, needs_graphics, needs_images, unsupported};
use crate::format::Scalar;
use crate::script::{Bind, Pipeline, WaveSize};
use shc_abi::{MAX_PUSH_BYTES, MAX_SETS};

const NOT_ATTACHED: usize = usize::MAX;
const MAX_BINDINGS: usize = 4096;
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
            binds: Vec::new(),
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
        self.script.pipelines.push(pipeline);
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

    fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        const KINDS: &str =
            "`storage`, `uniform`, `storage_dynamic`, `uniform_dynamic` or `push_constant`";
        let form = self.words.need("BUFFER or BUFFER_ARRAY")?;
        match form.text {
            "BUFFER" | "BUFFER_ARRAY" => {}
            "SAMPLER" | "SAMPLER_ARRAY" => return Err(needs_images(form)),
            _ => return Err(form.is_not("BUFFER or BUFFER_ARRAY")),
        }
        let mut buffers = vec![self.reference(Named::Buffer)?];
        while form.text == "BUFFER_ARRAY" && self.words.peek().is_some_and(|word| word.text != "AS")
        {
            buffers.push(self.reference(Named::Buffer)?);
        }
        self.words.keyword("AS")?;
        let kind = self.words.need(KINDS)?;
        match kind.text {
            "storage" | "uniform" | "storage_dynamic" | "uniform_dynamic" => {
                self.descriptors(kind, &buffers, pipeline)
            }
            "push_constant" => match buffers[..] {
                [buffer] if self.script.buffers[buffer].data.len() <= MAX_PUSH_BYTES as usize => {
                    pipeline.push_constants = Some(buffer);
                    Ok(())
                }
                _ => Err(kind.error(format!(
                    "push constants are one buffer of at most {MAX_PUSH_BYTES} bytes"
                ))),
            },
            "color" | "depth_stencil" | "resolve" => Err(needs_graphics(kind)),
            name if name.contains("image") || name.contains("texel") => Err(needs_images(kind)),
            _ => Err(kind.is_not(KINDS)),
        }
    }

    fn descriptors(&mut self, kind: Word, buffers: &[usize], pipeline: &mut Pipeline) -> Parsed {
        self.words.keyword("DESCRIPTOR_SET")?;
        let set = self.words.count("a descriptor set", MAX_SETS - 1)?;
        self.words.keyword("BINDING")?;
        let binding = self.words.count("a binding", u32::MAX)?;

        let mut places = vec![(0, None); buffers.len()];
        while let Some(word) = self.words.word() {
            match word.text {
                "OFFSET" if !kind.text.ends_with("_dynamic") => {
                    return Err(word.error(
                        "OFFSET is for dynamic buffers; the others take DESCRIPTOR_OFFSET",
                    ));
                }
                "OFFSET" | "DESCRIPTOR_OFFSET" => {
                    for (start, _) in &mut places {
                        *start = usize::saturating_add(
                            *start,
                            self.words.count("an offset", u32::MAX)? as usize,
                        );
                    }
                }
                "DESCRIPTOR_RANGE" => {
                    for (_, size) in &mut places {
                        let whole = self.words.take("-1");
                        *size = if whole {
                            None
                        } else {
                            Some(self.words.count("a range", u32::MAX)? as usize)
                        };
                    }
                }
                _ => return Err(word.is_not("OFFSET, DESCRIPTOR_OFFSET or DESCRIPTOR_RANGE")),
            }
        }
        let mut elements = Vec::new();
        for (&index, (start, size)) in buffers.iter().zip(places) {
            let name = self.script.buffers[index].name;
            let length = self.script.buffers[index].data.len();
            let end = size.map_or(length, |size| start.saturating_add(size));
            if start >= end || end > length {
                return Err(kind.error(format!(
                    "bytes {start} to {end} are no part of `{name}`, which has {length}"
                )));
            }
            elements.push((index, start..end));
        }
        let bind = Bind {
            set,
            binding,
            elements,
        };
        match pipeline
            .binds
            .binary_search_by_key(&(set, binding), |bind| (bind.set, bind.binding))
        {
            Ok(index) => pipeline.binds[index] = bind,
            Err(index) => pipeline.binds.insert(index, bind),
        }
        if pipeline
            .binds
            .iter()
            .map(|bind| bind.elements.len())
            .sum::<usize>()
            > MAX_BINDINGS
        {
            return Err(kind.error(format!(
                "a pipeline can bind at most {MAX_BINDINGS} buffers"
            )));
        }
        Ok(())
    }
}

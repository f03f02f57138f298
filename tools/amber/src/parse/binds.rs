//! The `BIND` statement.

use super::images::ViewOptions;
use super::words::{Parsed, Word};
use super::{Named, Parser};
use crate::script::Pipeline;
use shc_abi::{DescriptorKind, MAX_PUSH_BYTES, MAX_SETS};
use shc_gpu::{Descriptor, Resource};
use shc_texture::{Numeric, SamplerState};
use std::ops::Range;

const MAX_DESCRIPTORS: usize = 4096;

/// A dynamic offset is fixed for the pipeline, so it is only added to the descriptor's own.
const KINDS: [(&str, DescriptorKind); 9] = [
    ("storage", DescriptorKind::Buffer),
    ("uniform", DescriptorKind::Buffer),
    ("storage_dynamic", DescriptorKind::Buffer),
    ("uniform_dynamic", DescriptorKind::Buffer),
    ("storage_image", DescriptorKind::StorageImage),
    ("sampled_image", DescriptorKind::SampledImage),
    (
        "combined_image_sampler",
        DescriptorKind::CombinedImageSampler,
    ),
    ("storage_texel_buffer", DescriptorKind::TexelBuffer),
    ("uniform_texel_buffer", DescriptorKind::TexelBuffer),
];

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        const FORMS: &str = "BUFFER, SAMPLER or ACCELERATION_STRUCTURE, or one of them with _ARRAY";
        let form = self.words.need(FORMS)?;
        let elements = match form.text {
            "BUFFER" | "BUFFER_ARRAY" => {
                let buffers = self.names(form, "AS", Self::buffer_or_null)?;
                self.words.keyword("AS")?;
                if let Some(word) = self.words.peek().filter(|it| it.text == "push_constant") {
                    self.words.word();
                    pipeline.push_constants = Some(self.push_constants(word, &buffers)?);
                    return Ok(());
                }
                self.buffer_descriptors(&buffers)?
            }
            "SAMPLER" | "SAMPLER_ARRAY" => {
                let samplers = self.names(form, "DESCRIPTOR_SET", Self::named_sampler)?;
                let empty = self.empty_descriptor(DescriptorKind::Sampler)?;
                let with = |sampler| Descriptor {
                    sampler: Some(sampler),
                    ..empty.clone()
                };
                samplers.into_iter().map(with).collect()
            }
            "ACCELERATION_STRUCTURE" | "ACCELERATION_STRUCTURE_ARRAY" => {
                let scenes = self.names(form, "DESCRIPTOR_SET", Self::scene_or_null)?;
                let empty = self.empty_descriptor(DescriptorKind::AccelerationStructure)?;
                let with = |scene| Descriptor {
                    scene,
                    ..empty.clone()
                };
                scenes.into_iter().map(with).collect()
            }
            _ => return Err(form.is_not(FORMS)),
        };
        let place = |descriptor: &Descriptor| (descriptor.set, descriptor.binding);
        let own = place(&elements[0]);
        let all = &mut pipeline.descriptors;
        let start = all.partition_point(|other| place(other) < own);
        let end = all.partition_point(|other| place(other) <= own);
        all.splice(start..end, elements);
        if all.len() > MAX_DESCRIPTORS {
            return Err(form.error(format!(
                "a pipeline can bind at most {MAX_DESCRIPTORS} descriptors"
            )));
        }
        Ok(())
    }

    /// One name, or for an array all of those before the keyword `end`.
    fn names<T>(
        &mut self,
        form: Word,
        end: &str,
        one: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut all = vec![one(self)?];
        while form.text.ends_with("_ARRAY") && self.words.peek().is_some_and(|it| it.text != end) {
            all.push(one(self)?);
        }
        Ok(all)
    }

    fn buffer_or_null(&mut self) -> Parsed<Option<usize>> {
        if !self.names.contains_key(&(Named::Buffer, "NULL")) && self.words.take("NULL") {
            self.script.has_null_descriptors = true;
            return Ok(None);
        }
        self.sized_buffer().map(Some)
    }

    fn named_sampler(&mut self) -> Parsed<SamplerState> {
        let index = self.reference(Named::Sampler)?;
        Ok(self.samplers[index])
    }

    fn push_constants(&self, word: Word, buffers: &[Option<usize>]) -> Parsed<usize> {
        match *buffers {
            [Some(buffer)] if self.script.buffers[buffer].data.len() <= MAX_PUSH_BYTES as usize => {
                Ok(buffer)
            }
            _ => Err(word.error(format!(
                "push constants are one buffer of at most {MAX_PUSH_BYTES} bytes"
            ))),
        }
    }

    /// Reads the set and the binding.
    fn empty_descriptor(&mut self, kind: DescriptorKind) -> Parsed<Descriptor> {
        self.words.keyword("DESCRIPTOR_SET")?;
        let set = self.words.count("a descriptor set", MAX_SETS - 1)?;
        self.words.keyword("BINDING")?;
        Ok(Descriptor {
            set,
            binding: self.words.count("a binding", u32::MAX)?,
            kind,
            resource: None,
            sampler: None,
            scene: None,
        })
    }

    /// Reads all that follows `AS`.
    fn buffer_descriptors(&mut self, buffers: &[Option<usize>]) -> Parsed<Vec<Descriptor>> {
        let usage = self.words.clone().need("the kind of the binding")?;
        let kind = self.words.one_of(&KINDS).map_err(|_| {
            usage.is_not(&format!(
                "{} or push_constant",
                KINDS.map(|row| row.0).join(", ")
            ))
        })?;
        let mut sampler = None;
        if kind == DescriptorKind::CombinedImageSampler {
            self.words.keyword("SAMPLER")?;
            sampler = Some(self.named_sampler()?);
        }
        let empty = self.empty_descriptor(kind)?;
        let resources = match kind {
            DescriptorKind::Buffer | DescriptorKind::TexelBuffer => {
                self.parts_of_buffers(usage, kind, buffers)?
            }
            _ => self.views(usage, kind, buffers)?,
        };
        let with = |resource| Descriptor {
            resource,
            sampler,
            ..empty.clone()
        };
        Ok(resources.into_iter().map(with).collect())
    }

    fn views(
        &mut self,
        usage: Word,
        kind: DescriptorKind,
        buffers: &[Option<usize>],
    ) -> Parsed<Vec<Option<Resource>>> {
        let mut options = ViewOptions::default();
        while let Some(word) = self.words.word() {
            self.view_option(word, &mut options)?;
        }
        self.script.needs_images.get_or_insert(usage.at);
        let resource = |index: usize| {
            let buffer = &self.script.buffers[index];
            let refuse = |cause: &str| usage.error(format!("`{}`: {cause}", buffer.name));
            let image = buffer
                .image
                .ok_or_else(|| refuse("it is no image; declare it with IMAGE"))?;
            let view = options.view_of(&image, kind).map_err(|it| refuse(&it))?;
            Ok(Resource::Image {
                index,
                image,
                view,
                is_resident: buffer.is_resident,
            })
        };
        buffers
            .iter()
            .map(|it| it.map(resource).transpose())
            .collect()
    }

    fn parts_of_buffers(
        &mut self,
        usage: Word,
        kind: DescriptorKind,
        buffers: &[Option<usize>],
    ) -> Parsed<Vec<Option<Resource>>> {
        let parts = self.parts(usage, kind, buffers.len())?;
        let mut formats = buffers.iter().zip(&parts).filter_map(|(&index, part)| {
            let format = part.format.or(self.script.buffers[index?].texels)?;
            (kind == DescriptorKind::TexelBuffer && format.numeric() == Numeric::Srgb)
                .then_some(format)
        });
        if let Some(format) = formats.next() {
            return Err(self.lacks(usage, format!("no chip has texel buffers of {format}")));
        }
        let resource = |index: usize, part: Part| {
            let buffer = &self.script.buffers[index];
            let name = buffer.name;
            let length = buffer.data.len();
            let Range { start, end } = part.within(length);
            if start >= end || end > length {
                return Err(usage.error(format!(
                    "bytes {start} to {end} are no part of `{name}`, which has {length}"
                )));
            }
            let range = start..end;
            match part.format.or(buffer.texels) {
                _ if kind == DescriptorKind::Buffer => Ok(Resource::Buffer { index, range }),
                Some(format) if format.suits_buffers() => Ok(Resource::Texels {
                    index,
                    range,
                    format,
                }),
                _ => Err(usage.error(format!("no texel buffer can have the type of `{name}`"))),
            }
        };
        let elements = buffers.iter().zip(parts);
        elements
            .map(|(buffer, part)| buffer.map(|index| resource(index, part)).transpose())
            .collect()
    }

    /// Reads the offsets, ranges and format of so many buffers.
    fn parts(&mut self, usage: Word, kind: DescriptorKind, count: usize) -> Parsed<Vec<Part>> {
        let mut parts = vec![Part::default(); count];
        while let Some(word) = self.words.word() {
            match word.text {
                "OFFSET" if !usage.text.ends_with("_dynamic") => {
                    return Err(word.error(
                        "OFFSET is for dynamic buffers; the others take DESCRIPTOR_OFFSET",
                    ));
                }
                "OFFSET" | "DESCRIPTOR_OFFSET" => {
                    for part in &mut parts {
                        let offset = self.words.count("an offset", u32::MAX)?;
                        part.start = part.start.saturating_add(offset as usize);
                    }
                }
                "DESCRIPTOR_RANGE" => {
                    for part in &mut parts {
                        part.size = match self.words.take("-1") {
                            true => None,
                            false => Some(self.words.count("a range", u32::MAX)? as usize),
                        };
                    }
                }
                "FORMAT" if kind == DescriptorKind::TexelBuffer => {
                    let format = self.texel_format()?;
                    for part in &mut parts {
                        part.format = Some(format);
                    }
                }
                _ => return Err(word.is_not("OFFSET, DESCRIPTOR_OFFSET or DESCRIPTOR_RANGE")),
            }
        }
        Ok(parts)
    }
}

/// Some bytes of a buffer. Without a size they reach its end.
#[derive(Clone, Copy, Default)]
struct Part {
    start: usize,
    size: Option<usize>,
    /// Of its texels, if not the buffer's own.
    format: Option<shc_texture::Format>,
}

impl Part {
    fn within(self, length: usize) -> Range<usize> {
        self.start
            ..self
                .size
                .map_or(length, |size| self.start.saturating_add(size))
    }
}

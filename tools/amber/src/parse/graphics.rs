//! The statements of a graphics pipeline that name its attachments and its vertex data.

use super::images::plain_image;
use super::state::DeclaredState;
use super::words::{Parsed, Word};
use super::{Named, Parser};
use crate::drawing::{IndexBuffer, Target, Targets, VertexInput, VertexSource};
use crate::format::Class;
use shc_abi::{InputRate, MAX_COLOR_TARGETS, MAX_LOCATIONS, VertexAttribute};
use shc_gpu::draw::IndexKind;
use shc_texture::{Image, ImageKind, VertexFormat};

/// The most that RADV offers for an attribute's offset and for a stride.
const MAX_OFFSET: u32 = 2047;
const MAX_STRIDE: u32 = 2048;
const MAX_VIEWS: u32 = 8;
/// Of the address at which a vertex buffer is placed.
const BUFFER_ALIGNMENT: u32 = 16;

/// What only a graphics pipeline has.
#[derive(Clone, Debug, Default)]
pub struct Graphics {
    pub state: DeclaredState,
    /// In order of location.
    pub inputs: Vec<VertexInput>,
    pub indices: Option<IndexBuffer>,
    /// Whether a shader decides what is rasterised, and not a draw's topology.
    pub makes_primitives: bool,
    /// Whether it has a mesh shader, and so draws grids in place of vertices.
    pub has_meshes: bool,
    extent: Option<[u32; 2]>,
    view_mask: u32,
    colours: Vec<Option<Level>>,
    resolves: Vec<Level>,
    depth_stencil: Option<Level>,
    /// What the five above come to, once the pipeline has ended.
    pub targets: Targets,
}

/// A level of a buffer that may have no shape yet.
#[derive(Clone, Copy, Debug)]
struct Level {
    index: usize,
    level: u32,
}

impl Graphics {
    pub fn samples(&self) -> u32 {
        let first = self.targets.drawn().next();
        first.map_or(1, |target| target.image.samples)
    }
}

/// An attribute in binding 0, which a draw changes.
pub(super) fn vertex_input(
    location: u32,
    format: VertexFormat,
    stride: u32,
    source: VertexSource,
) -> VertexInput {
    let mut attribute = VertexAttribute::new(location, 0, format.to_vulkan() as u32, 0);
    attribute.buffer_alignment = 1 << (stride | BUFFER_ALIGNMENT).trailing_zeros();
    VertexInput {
        attribute,
        stride,
        source,
    }
}

impl Parser<'_> {
    /// Reads the statement that `word` opens, if it is one that only a graphics pipeline has.
    pub(super) fn graphics(&mut self, word: Word, graphics: &mut Graphics) -> Parsed<bool> {
        match word.text {
            "FRAMEBUFFER_SIZE" => {
                let mut side = |what| self.words.positive_count(what, Image::MAX_SIDE);
                graphics.extent = Some([side("a width")?, side("a height")?]);
            }
            "VIEW_MASK" => graphics.view_mask = self.words.count("a mask", (1 << MAX_VIEWS) - 1)?,
            "VERTEX_DATA" => {
                let input = self.vertex_data(word)?;
                let location = |input: &VertexInput| input.attribute.location;
                match graphics
                    .inputs
                    .binary_search_by_key(&location(&input), location)
                {
                    Ok(place) => graphics.inputs[place] = input,
                    Err(place) => graphics.inputs.insert(place, input),
                }
            }
            "INDEX_DATA" => graphics.indices = Some(self.index_data(word)?),
            "BIND" => return self.attachment(graphics),
            _ => return self.state(word, &mut graphics.state),
        }
        Ok(true)
    }

    fn vertex_data(&mut self, opening: Word) -> Parsed<VertexInput> {
        const RATES: [(&str, InputRate); 2] = [
            ("vertex", InputRate::Vertex),
            ("instance", InputRate::Instance { divisor: 1 }),
        ];
        let index = self.sized_buffer()?;
        let words = &mut self.words;
        words.keyword("LOCATION")?;
        let location = words.count("a location", MAX_LOCATIONS - 1)?;
        let mut rate = InputRate::Vertex;
        let mut format = None;
        let mut offset = 0;
        let mut stride = None;
        while let Some(word) = words.word() {
            match word.text {
                "RATE" => rate = words.one_of(&RATES)?,
                "OFFSET" => offset = words.count("an offset", MAX_OFFSET)?,
                "STRIDE" => stride = Some(words.count("a stride", MAX_STRIDE)?),
                "FORMAT" => {
                    let name = words.need("a format")?;
                    let unknown = || name.is_not("a vertex format such as `R32G32_SFLOAT`");
                    format = Some(VertexFormat::from_name(name.text).ok_or_else(unknown)?);
                }
                _ => return Err(word.is_not("RATE, FORMAT, OFFSET or STRIDE")),
            }
        }
        let buffer = &self.script.buffers[index];
        let own_stride = buffer.format.size(buffer.format.rows) as u32;
        let stride = stride.unwrap_or(format.map_or(own_stride, VertexFormat::bytes));
        let format = format.or_else(|| match buffer.texels {
            Some(texels) => VertexFormat::from_vulkan(texels.to_vulkan()),
            None => VertexFormat::from_name(&buffer.format.name_as_format()?),
        });
        let format = format.ok_or_else(|| {
            let name = buffer.name;
            opening.error(format!(
                "no attribute has the type of `{name}`: give a FORMAT"
            ))
        })?;
        let alignment = format.alignment();
        if !stride.is_multiple_of(alignment) {
            return Err(opening.error(format!(
                "the stride of {format} must be a multiple of {alignment}"
            )));
        }
        let mut input = vertex_input(location, format, stride, VertexSource::Buffer(index));
        input.attribute.offset = offset;
        input.attribute.rate = rate;
        Ok(input)
    }

    fn index_data(&mut self, opening: Word) -> Parsed<IndexBuffer> {
        let index = self.sized_buffer()?;
        let format = self.script.buffers[index].format;
        let is_integer = format.scalar.class != Class::Float;
        let kind = match format.size(format.scalars_in_element()) {
            _ if !is_integer || format.scalars_in_element() > 1 => None,
            1 => Some(IndexKind::U8),
            2 => Some(IndexKind::U16),
            4 => Some(IndexKind::U32),
            _ => None,
        };
        let kind = kind.ok_or_else(|| opening.error("indices are integers of 8, 16 or 32 bits"))?;
        Ok(IndexBuffer { index, kind })
    }

    /// The kind of attachment that the rest of a `BIND` names, if it names one.
    fn kind_of_attachment(&self) -> Option<Word<'_>> {
        let mut ahead = self.words.clone();
        let is_bound = ahead.take("BUFFER") && ahead.word().is_some() && ahead.take("AS");
        let is_attachment =
            |kind: &Word| matches!(kind.text, "color" | "depth_stencil" | "resolve");
        ahead.word().filter(|kind| is_bound && is_attachment(kind))
    }

    fn attachment(&mut self, graphics: &mut Graphics) -> Parsed<bool> {
        if self.kind_of_attachment().is_none() {
            return Ok(false);
        }
        self.words.keyword("BUFFER")?;
        let index = self.reference(Named::Buffer)?;
        self.words.keyword("AS")?;
        let kind = self.words.need("a kind")?;
        let buffer = &self.script.buffers[index];
        let suits = |format: shc_texture::Format| match kind.text {
            "depth_stencil" => !format.is_colour(),
            _ => format.is_colour() && !format.is_compressed() && !format.is_64_bit(),
        };
        if !buffer.texels.is_some_and(suits) {
            let name = buffer.name;
            return Err(kind.error(format!("`{name}` has no format for `{}`", kind.text)));
        }
        let mut bound = Level { index, level: 0 };
        match kind.text {
            "depth_stencil" => graphics.depth_stencil = Some(bound),
            "resolve" => graphics.resolves.push(bound),
            _ => {
                self.words.keyword("LOCATION")?;
                let last = MAX_COLOR_TARGETS as u32 - 1;
                let location = self.words.count("a location", last)? as usize;
                if self.words.take("BASE_MIP_LEVEL") {
                    bound.level = self.words.count("a level", Image::MAX_SIDE.ilog2())?;
                }
                let count = graphics.colours.len().max(location + 1);
                graphics.colours.resize(count, None);
                graphics.colours[location] = Some(bound);
            }
        }
        Ok(true)
    }

    /// Checks the attachments of a pipeline that has ended, and gives a shape to those without.
    pub(super) fn end_graphics(&mut self, opening: Word, graphics: &mut Graphics) -> Parsed {
        const DEFAULT_EXTENT: [u32; 2] = [250, 250];
        let extent = graphics.extent.or_else(|| {
            let mut bound = graphics
                .colours
                .iter()
                .flatten()
                .chain(&graphics.depth_stencil);
            bound.find_map(|&Level { index, level }| {
                let [width, height, _] = self.script.buffers[index].image?.extent;
                Some([width, height].map(|side| (side >> level).max(1)))
            })
        });
        let extent = extent.unwrap_or(DEFAULT_EXTENT);
        let mut target = |level: Option<Level>| {
            let shaped = level.map(|level| self.target(opening, level, extent));
            shaped.transpose()
        };
        let mut targets = Targets {
            extent,
            view_mask: graphics.view_mask,
            depth_stencil: target(graphics.depth_stencil)?,
            ..Targets::default()
        };
        let mut resolves = graphics.resolves.iter().copied();
        for &level in &graphics.colours {
            let colour = target(level)?;
            let has_samples = colour.filter(|colour| colour.image.samples > 1);
            let resolve = target(has_samples.and_then(|_| resolves.next()))?;
            if let (Some(from), Some(to)) = (colour, resolve)
                && (to.image.samples > 1 || to.image.format != from.image.format)
            {
                return Err(opening.error("a resolve needs one sample, and its colour's format"));
            }
            targets.colours.push(colour);
            targets.resolves.push(resolve);
        }
        if resolves.next().is_some() {
            return Err(opening.error("each resolve needs a colour attachment of several samples"));
        }
        let layers = targets.all().map(|target| target.image.layers);
        targets.layers = layers.min().unwrap_or(1);
        graphics.targets = targets;
        check_together(graphics).map_err(|cause| opening.error(cause))
    }

    fn target(&mut self, opening: Word, bound: Level, extent: [u32; 2]) -> Parsed<Target> {
        let Level { index, level } = bound;
        let buffer = &self.script.buffers[index];
        let name = buffer.name;
        let refuse = |cause: &str| opening.error(format!("the attachment `{name}`: {cause}"));
        if let Some(format) = buffer.texels.filter(|_| buffer.data.is_empty()) {
            let mut image = plain_image(format, extent[0] << level, extent[1] << level);
            image.levels = buffer.levels;
            image.check().map_err(|cause| refuse(&cause.0))?;
            self.reserve(opening, image.size() as usize)?;
            self.script.buffers[index].give_shape(image);
        }
        let image = self.script.buffers[index].image;
        let image = image
            .filter(|image| image.kind != ImageKind::D3)
            .ok_or_else(|| refuse("it is no 1D or 2D image"))?;
        if level >= image.levels {
            return Err(refuse(&format!("it has no level {level}")));
        }
        let [width, height, _] = image.subresource(image.format.aspects()[0], level).extent;
        if width < extent[0] || height < extent[1] {
            return Err(refuse(&format!(
                "it has {width} by {height} pixels, but FRAMEBUFFER_SIZE is {} by {}",
                extent[0], extent[1]
            )));
        }
        Ok(Target {
            index,
            image,
            level,
        })
    }
}

fn check_together(graphics: &Graphics) -> Result<(), &'static str> {
    let targets = &graphics.targets;
    let samples = graphics.samples();
    if targets.drawn().any(|it| it.image.samples != samples) {
        return Err("the attachments differ in their count of samples");
    }
    let has_attachments = targets.all().next().is_some();
    if has_attachments && targets.view_mask.checked_shr(targets.layers).unwrap_or(0) != 0 {
        return Err("each view of VIEW_MASK needs a layer in every attachment");
    }
    let mut levels: Vec<_> = targets.all().map(|it| (it.index, it.level)).collect();
    levels.sort_unstable();
    if levels.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err("one image is bound as two attachments");
    }
    Ok(())
}

//! A script as it was read. Every `at` is a byte offset in its text.

use crate::drawing::Drawing;
use crate::format::Format;
use crate::parse::Graphics;
use crate::tools::SourceLanguage;
use shc_abi::{Binding, ShaderStage};
use shc_gpu::{Descriptor, bindings_of, host_parts};
use shc_support::Diagnostic;
use shc_texture::{Aspect, Image};
use std::ops::Range;
use std::sync::OnceLock;

/// An AmberScript test of compute and graphics pipelines, with their buffers and images.
#[derive(Debug, Default)]
pub struct Script<'a> {
    pub(crate) shaders: Vec<Shader<'a>>,
    pub(crate) buffers: Vec<Buffer<'a>>,
    pub(crate) pipelines: Vec<Pipeline<'a>>,
    pub(crate) steps: Vec<Step>,
    /// Whether the script asks for the feature `robustBufferAccess`.
    pub(crate) robust: bool,
    /// Where it asks for cooperative matrices, which only some targets have.
    pub(crate) needs_matrices: Option<usize>,
    /// Where it first asks for ray queries, or declares an acceleration structure.
    pub(crate) needs_rays: Option<usize>,
    /// Where it first binds an image.
    pub(crate) needs_images: Option<usize>,
    /// Where it first declares a graphics pipeline.
    pub(crate) needs_graphics: Option<usize>,
    /// What it needs that no target has. The script was not read past that, and so is empty.
    pub(crate) lacks: Option<Diagnostic>,
    /// Where it asks for more samples than any chip has.
    pub(crate) too_many_samples: Option<usize>,
    pub(crate) has_null_descriptors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Nir,
    MachineCode,
    SpirvHex,
    Passthrough,
    Source(SourceLanguage),
}

#[derive(Debug)]
pub struct Shader<'a> {
    pub name: &'a str,
    pub at: usize,
    /// A `multi` shader has none before it is attached.
    pub stage: Option<ShaderStage>,
    pub language: Language,
    pub environment: &'a str,
    pub text: &'a str,
    pub text_at: usize,
    /// By stage. Made on first use, so that one call of an outside tool serves every configuration.
    pub modules: [OnceLock<Result<Vec<u8>, Diagnostic>>; ShaderStage::ALL.len()],
}

/// A `BUFFER` or an `IMAGE`.
#[derive(Debug)]
pub struct Buffer<'a> {
    pub name: &'a str,
    /// How the script writes its values.
    pub format: Format,
    /// How a shader reads it as texels, if any format has its type.
    pub texels: Option<shc_texture::Format>,
    pub image: Option<Image>,
    pub is_resident: bool,
    /// The levels that a buffer with only a format gets as an attachment.
    pub levels: u32,
    /// Empty until a `COPY` or a framebuffer gives a size to a buffer that has only a format.
    pub data: Vec<u8>,
}

impl Buffer<'_> {
    pub fn give_shape(&mut self, image: Image) {
        self.image = Some(image);
        self.data = vec![0; host_parts(&image).map(|part| part.bytes.len()).sum()];
    }

    /// Its shape, if its texels can be read as colours.
    pub fn with_pixels(&self) -> Result<Image, String> {
        let is_plain = |image: &Image| !image.format.is_compressed() && !image.format.is_64_bit();
        self.image.filter(is_plain).ok_or_else(|| {
            let name = self.name;
            format!("`{name}` has no pixels: it is no image, is compressed, or has 64 bits")
        })
    }

    /// How the script writes the values at a byte. Those of a stencil plane are bytes.
    pub fn format_at(&self, offset: usize) -> Format {
        let mut parts = self.image.iter().flat_map(host_parts);
        if parts.any(|part| part.aspect == Aspect::Stencil && part.bytes.contains(&offset)) {
            return Format::of_texels(shc_texture::Format::S8_UINT);
        }
        self.format
    }
}

#[derive(Clone, Debug)]
pub struct Pipeline<'a> {
    pub at: usize,
    /// In the order in which they run.
    pub stages: Vec<Attached<'a>>,
    /// By stage.
    pub wave_sizes: [Option<WaveSize>; ShaderStage::ALL.len()],
    /// Sorted by set and binding.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<usize>,
    pub graphics: Option<Box<Graphics>>,
}

/// A shader in a pipeline.
#[derive(Clone, Debug)]
pub struct Attached<'a> {
    pub stage: ShaderStage,
    pub shader: usize,
    pub entry: Option<&'a str>,
    /// Specialization constants: id and bits.
    pub constants: Vec<(u32, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Exactly(u32),
    Smallest,
}

impl Pipeline<'_> {
    pub fn push_bytes(&self, contents: &[Vec<u8>]) -> Vec<u8> {
        let bytes = self.push_constants.map(|buffer| contents[buffer].clone());
        bytes.unwrap_or_default()
    }

    pub fn layout(&self) -> Vec<Binding> {
        let entry = |elements: &[Descriptor]| Binding {
            set: elements[0].set,
            binding: elements[0].binding,
            count: elements.len() as u32,
        };
        bindings_of(&self.descriptors).map(entry).collect()
    }
}

/// A `REPEAT` block, or one command.
#[derive(Debug)]
pub struct Step {
    pub times: u32,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub enum Command {
    Run {
        at: usize,
        pipeline: usize,
        groups: [u32; 3],
    },
    Draw {
        at: usize,
        pipeline: usize,
        drawing: Box<Drawing>,
    },
    SetClearValue {
        pipeline: usize,
        value: ClearValue,
    },
    Clear {
        pipeline: usize,
    },
    Copy {
        from: usize,
        to: usize,
    },
    Expect {
        buffer: usize,
        check: Check,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum ClearValue {
    Colour([u8; 4]),
    Depth(f32),
    Stencil(u8),
}

#[derive(Debug)]
pub enum Check {
    /// Each value has its place in the text. The tolerances are taken in turn.
    Values {
        format: Format,
        offset: usize,
        comparator: Comparator,
        tolerances: Vec<Tolerance>,
        values: Vec<(usize, u64)>,
    },
    SameAs {
        at: usize,
        other: usize,
    },
    RootMeanSquare {
        at: usize,
        other: usize,
        limit: f64,
    },
    Histogram {
        at: usize,
        other: usize,
        limit: f64,
    },
    Pixels(Pixels),
}

/// A rectangle of one colour.
#[derive(Debug)]
pub struct Pixels {
    pub at: usize,
    pub columns: Range<u32>,
    pub rows: Range<u32>,
    /// Red, green and blue, and perhaps alpha.
    pub colour: Vec<f64>,
    pub tolerances: Vec<Tolerance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

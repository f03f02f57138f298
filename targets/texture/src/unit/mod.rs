//! The texture unit. This file finds, reads and writes single texels; `lod` chooses levels, and
//! `filter` the texels in them.
//!
//! It goes by the descriptor's type, which need not be the one that the shader declared. So a
//! layer, face or slice is always the third coordinate, and a coordinate that is not given is 0.

mod cube;
mod filter;
mod lod;

pub use filter::{Lookup, Sampling};
pub use lod::{Gradients, Lod};

use shc_isa::{Dim, Generation};

use crate::descriptor::{BorderOrder, ImageDescriptor, Pitches};
use crate::layout::{Chain, Plane, minified, pitch_unit};
use crate::{Format, Swizzle, Texel, TexelFormat, TexelMemory, Unsupported, compressed};

/// One texel of a view. A negative coordinate, as a large one, is out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The column.
    pub x: u32,
    /// The row.
    pub y: u32,
    /// The layer, the slice, or a cube's face plus 6 times its layer.
    pub z: u32,
    /// The level, from the view's first.
    pub level: u32,
    /// The sample of a multisampled image.
    pub sample: u32,
}

/// What a read gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetched {
    /// Red, green, blue and alpha, or the four texels of a gather.
    pub texel: Texel,
    /// Whether every texel that went into it was resident.
    pub is_resident: bool,
}

impl Fetched {
    #[inline]
    fn resident(texel: Texel) -> Self {
        Self {
            texel,
            is_resident: true,
        }
    }
}

/// A view of an image, as the texture unit reads it from a descriptor.
#[derive(Clone, Debug)]
pub struct Texture {
    image: ImageDescriptor,
    chain: Chain,
    /// The view's levels. A null descriptor has none.
    levels: u32,
}

/// One level of a view.
#[derive(Clone, Copy)]
struct Level {
    /// Of its first layer.
    address: u64,
    row_pitch: u64,
    /// The width, the height, and the layers or slices.
    extent: [u32; 3],
}

impl Texture {
    /// Reads a descriptor. A null one gives a texture that reads as zero and drops stores.
    pub fn decode(generation: Generation, words: &[u32; 8]) -> Result<Self, Unsupported> {
        let Some(mut image) = ImageDescriptor::decode(generation, words)? else {
            return Ok(Self::null());
        };
        if image.dim == Dim::D3 && !image.is_sliced {
            image.first_layer = 0;
        }
        let side = image.format.encoding.packing.block_side();
        let element_bytes = image.format.bytes() * image.samples;
        let plane = Plane {
            generation,
            row_bytes: match image.pitches {
                Pitches::Columns(columns) => columns * pitch_unit(element_bytes),
                _ => image.width.div_ceil(side) * element_bytes,
            },
            rows: image.height.div_ceil(side),
            levels: image.levels,
        };
        let mut chain = plane.chain();
        if let Pitches::Stated { row, layer } = image.pitches {
            chain.levels[0].row_pitch = row;
            chain.layer_pitch = layer;
        }
        let end_level = (image.last_level + 1).min(image.levels);
        let has_layers = image.first_layer <= image.last_layer;
        let levels = end_level.saturating_sub(image.first_level) * u32::from(has_layers);
        Ok(Self {
            image,
            chain,
            levels,
        })
    }

    fn null() -> Self {
        let image = ImageDescriptor {
            address: 0,
            dim: Dim::D2,
            format: TexelFormat {
                swizzle: const { Swizzle::spelled("0000") },
                ..Format::R32_UINT.texel_format()
            },
            border_order: BorderOrder::PLAIN,
            width: 1,
            height: 1,
            levels: 0,
            samples: 1,
            first_level: 0,
            last_level: 0,
            first_layer: 0,
            last_layer: 0,
            is_sliced: false,
            min_lod: 0.0,
            pitches: Pitches::Implied,
        };
        Self {
            image,
            chain: Chain::default(),
            levels: 0,
        }
    }

    /// Whether it has no texel, as when the descriptor is null.
    fn is_null(&self) -> bool {
        self.levels == 0
    }

    /// The view's format, with its swizzle.
    pub fn format(&self) -> TexelFormat {
        self.image.format
    }

    /// What `image_get_resinfo` gives: a level's width, height and depth, and the view's levels.
    /// An array's layers follow its last size, and a cube counts as six. Other sizes are 0.
    pub fn resinfo(&self, level: u32) -> [u32; 4] {
        if level >= self.levels {
            return [0, 0, 0, self.levels];
        }
        let [width, height, depth] = self.level(level).extent;
        match self.image.dim {
            Dim::D1 => [width, 0, 0, self.levels],
            Dim::D1Array => [width, depth, 0, self.levels],
            _ => [width, height, depth, self.levels],
        }
    }

    /// Where a texel, or the compressed block that holds it, starts; nothing if it is out of range.
    /// An atomic works on the bytes there, if they are resident.
    pub fn address_of(&self, at: Position) -> Option<u64> {
        if !self.can_read(at.level) || at.sample >= self.image.samples {
            return None;
        }
        let level = self.level(at.level);
        let texel = [at.x, at.y, at.z];
        let is_inside = (0..3).all(|axis| texel[axis] < level.extent[axis]);
        let sample = u64::from(at.sample * self.image.format.bytes());
        is_inside.then(|| self.address_in(&level, texel).wrapping_add(sample))
    }

    /// Reads one texel. Out of range its stored channels are 0.
    pub fn fetch<M: TexelMemory>(&self, memory: &M, at: Position) -> Result<Fetched, M::Error> {
        let mut fetched = match self.address_of(at) {
            Some(address) => self.read(memory, address, at.x, at.y)?,
            None => Fetched::resident([0; 4]),
        };
        fetched.texel = self.image.format.arrange(fetched.texel);
        Ok(fetched)
    }

    /// Writes one texel, unless it is out of range, not resident, or compressed.
    pub fn store<M: TexelMemory>(
        &self,
        memory: &M,
        at: Position,
        texel: Texel,
    ) -> Result<(), M::Error> {
        let format = self.image.format;
        match self.address_of(at) {
            Some(address)
                if memory.is_resident(address) && !format.encoding.packing.is_compressed() =>
            {
                memory.store_block(address, format.bytes(), format.pack(texel))
            }
            _ => Ok(()),
        }
    }

    /// Whether the view has this level, and its least LOD leaves it readable.
    fn can_read(&self, level: u32) -> bool {
        level < self.levels && self.image.first_level + level >= self.image.min_lod as u32
    }

    /// `level` counts from the view's first, and is one that it has.
    #[inline]
    fn level(&self, level: u32) -> Level {
        let image = &self.image;
        let level = image.first_level + level;
        let place = self.chain.levels[level as usize];
        let layers = image.last_layer - image.first_layer + 1;
        let depth = match image.dim {
            Dim::D3 if !image.is_sliced => minified(layers, level),
            _ => layers,
        };
        let start = place.offset + u64::from(image.first_layer) * self.chain.layer_pitch;
        Level {
            address: image.address.wrapping_add(start),
            row_pitch: place.row_pitch,
            extent: [
                minified(image.width, level),
                minified(image.height, level),
                depth,
            ],
        }
    }

    #[inline]
    fn address_in(&self, level: &Level, [x, y, z]: [u32; 3]) -> u64 {
        let packing = self.image.format.encoding.packing;
        let shift = packing.block_side().trailing_zeros();
        let offset = u64::from(z) * self.chain.layer_pitch
            + u64::from(y >> shift) * level.row_pitch
            + u64::from((x >> shift) * packing.bytes() * self.image.samples);
        level.address.wrapping_add(offset)
    }

    /// The stored channels of the texel in column `x` and row `y`, whose block is at `address`.
    #[inline]
    fn read<M: TexelMemory>(
        &self,
        memory: &M,
        address: u64,
        x: u32,
        y: u32,
    ) -> Result<Fetched, M::Error> {
        if !memory.is_resident(address) {
            return Ok(Fetched {
                texel: [0; 4],
                is_resident: false,
            });
        }
        let encoding = self.image.format.encoding;
        let bits = memory.load_block(address, encoding.packing.bytes())?;
        Ok(Fetched::resident(if encoding.packing.is_compressed() {
            compressed::texels(encoding, &[bits], [[x, y]])[0]
        } else {
            encoding.unpack(bits)
        }))
    }
}

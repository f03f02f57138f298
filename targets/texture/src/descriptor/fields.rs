//! An image descriptor, between its eight words and its fields.

use shc_abi::{DescriptorField as Field, ImageFields};
use shc_isa::{Dim, Generation};

use crate::layout::MAX_LEVELS;
use crate::{Encoding, Select, Swizzle, TexelFormat, Unsupported, Usage};

/// Which of a border's red, green, blue and alpha stands for each stored channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BorderOrder(usize);

impl BorderOrder {
    const SWIZZLES: [Swizzle; 6] = [
        Swizzle::spelled("xyzw"),
        Swizzle::spelled("xwyz"),
        Swizzle::spelled("wzyx"),
        Swizzle::spelled("wxyz"),
        Swizzle::spelled("zyxw"),
        Swizzle::spelled("yxwz"),
    ];

    /// The order that a format's own swizzle undoes.
    pub fn undoing(format: Swizzle) -> Self {
        use Select::{X, Y};
        Self(match format.0 {
            [_, _, Y, X] => 2,
            [_, _, _, X] => 3,
            [X, Y, _, _] => 0,
            [X, _, _, _] => 1,
            [_, X, _, _] => 5,
            _ => 4,
        })
    }

    pub const PLAIN: Self = Self(0);

    pub fn swizzle(self) -> Swizzle {
        Self::SWIZZLES[self.0]
    }
}

/// How a descriptor tells the distances between rows and layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pitches {
    /// They follow from the image's size.
    Implied,
    /// The one level has rows of so many elements.
    Columns(u32),
    /// A chain of levels on gfx9 has so many rows, which also follows from the size.
    ChainRows(u32),
    /// Both, in bytes. No chip has this form: it is our own, for a view of a compressed level's
    /// blocks as texels, and takes the words that would locate compression data.
    Stated { row: u64, layer: u64 },
}

/// What an image descriptor says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageDescriptor {
    pub address: u64,
    pub dim: Dim,
    pub format: TexelFormat,
    pub border_order: BorderOrder,
    /// Of the image's level 0.
    pub width: u32,
    pub height: u32,
    /// Of the image, and not of the view.
    pub levels: u32,
    pub samples: u32,
    pub first_level: u32,
    pub last_level: u32,
    pub first_layer: u32,
    /// Or a 3D image's last slice.
    pub last_layer: u32,
    /// The layers of a 3D image are slices of the view's level.
    pub is_sliced: bool,
    /// Counted from the image's level 0.
    pub min_lod: f32,
    pub pitches: Pitches,
}

/// The fields that no shader reads. [`ImageFields`] has the others.
struct Fields {
    format: Field,
    image_last_level: Field,
    min_lod: Field,
    border_order: Field,
    /// Trades the quality of filtering for speed.
    performance: Field,
}

const ADDRESS_HIGH: Field = Field::new(1, 0, 8);
const TILING: Field = Field::new(3, 20, 5);
const LINEAR: u32 = 0;
/// The types below this are those of buffers.
const FIRST_IMAGE_TYPE: u32 = 8;
const GFX9_PITCH: Field = Field::new(4, 13, 16);
const GFX10_RESOURCE_LEVEL: Field = Field::new(2, 31, 1);
/// The most that a block of compressed memory can hold: 1 is for 256 bytes.
const GFX12_UNCOMPRESSED_BLOCK: Field = Field::new(6, 15, 1);
/// On gfx12 the page tables say what is compressed. These only allow it, for reads and for stores.
const GFX12_COMPRESSED_READS: Field = Field::new(6, 21, 1);
const GFX12_COMPRESSED_STORES: Field = Field::new(6, 20, 1);
/// The tiling mode of [`Pitches::Stated`], and its fields, which count units of so many bytes.
const STATED: u32 = 12;
const STATED_ROW: Field = Field::new(6, 22, 10);
const STATED_LAYER: Field = Field::new(7, 0, 32);
const STATED_UNIT: u64 = 128;
/// A LOD has 8 bits of fraction.
const LOD_UNIT: f32 = 256.0;

impl Fields {
    const fn of(generation: Generation) -> Self {
        const GFX10: Fields = Fields {
            format: Field::new(1, 20, 9),
            image_last_level: Field::new(5, 4, 4),
            min_lod: Field::new(1, 8, 12),
            border_order: Field::new(3, 25, 3),
            performance: Field::new(5, 20, 3),
        };
        match generation {
            Generation::Gfx9 => Self {
                format: Field::new(1, 20, 10),
                image_last_level: Field::new(5, 28, 4),
                border_order: Field::new(4, 29, 3),
                performance: Field::new(2, 28, 3),
                ..GFX10
            },
            Generation::Gfx10 => GFX10,
            Generation::Gfx11 => Self {
                format: Field::new(1, 20, 8),
                image_last_level: Field::new(1, 16, 4),
                min_lod: Field::new(5, 27, 12),
                ..GFX10
            },
            Generation::Gfx12 => Self {
                format: Field::new(1, 17, 8),
                image_last_level: Field::new(1, 12, 5),
                min_lod: Field::new(5, 26, 13),
                ..GFX10
            },
        }
    }
}

impl ImageDescriptor {
    pub fn encode(&self, generation: Generation, usage: Usage) -> [u32; 8] {
        let sizes = ImageFields::of(generation);
        let fields = Fields::of(generation);
        let mut words = [0; 8];
        words[0] = (self.address >> 8) as u32;
        words[3] = self.format.swizzle.bits();
        let mut put = |field: Field, value: u32| field.write(&mut words, value);
        put(ADDRESS_HIGH, (self.address >> 40) as u32);
        put(
            fields.format,
            self.format.encoding.number(generation).unwrap_or(0),
        );
        put(fields.border_order, self.border_order.0 as u32);
        put(
            fields.min_lod,
            (self.min_lod.clamp(0.0, 15.0) * LOD_UNIT) as u32,
        );
        put(fields.performance, 4);
        put(sizes.kind, FIRST_IMAGE_TYPE + self.dim as u32);
        put(sizes.width, self.width - 1);
        put(sizes.height, self.height - 1);
        put(sizes.first_layer, self.first_layer);
        put(sizes.last_layer, self.last_layer);
        if self.dim.is_multisampled() {
            put(sizes.last_level, self.samples.ilog2());
            put(fields.image_last_level, self.samples.ilog2());
        } else {
            put(sizes.first_level, self.first_level);
            put(sizes.last_level, self.last_level);
            put(fields.image_last_level, self.levels - 1);
        }
        if let Some(field) = sizes.is_sliced {
            put(field, self.is_sliced.into());
        }
        match generation {
            Generation::Gfx10 => put(GFX10_RESOURCE_LEVEL, 1),
            Generation::Gfx12 => {
                put(GFX12_UNCOMPRESSED_BLOCK, 1);
                put(GFX12_COMPRESSED_READS, 1);
                put(GFX12_COMPRESSED_STORES, (usage == Usage::Storage).into());
            }
            Generation::Gfx9 | Generation::Gfx11 => {}
        }
        match self.pitches {
            Pitches::Implied => {}
            Pitches::Columns(count) | Pitches::ChainRows(count) => {
                put(pitch_field(generation), count - 1);
            }
            Pitches::Stated { row, layer } => {
                put(TILING, STATED);
                put(STATED_ROW, (row / STATED_UNIT) as u32);
                put(STATED_LAYER, (layer / STATED_UNIT) as u32);
            }
        }
        words
    }

    /// Gives nothing for a null descriptor.
    pub fn decode(generation: Generation, words: &[u32; 8]) -> Result<Option<Self>, Unsupported> {
        let sizes = ImageFields::of(generation);
        let fields = Fields::of(generation);
        let get = |field: Field| field.read(words);
        let refuse = |what: &str, field: Field| {
            let value = get(field);
            Unsupported(format!(
                "an image descriptor has {what} {value}, which is not supported"
            ))
        };
        if words[1] == 0 {
            return Ok(None);
        }
        let dim = match get(sizes.kind).checked_sub(FIRST_IMAGE_TYPE) {
            Some(number) => Dim::ALL[number as usize],
            None => return Err(refuse("the type", sizes.kind)),
        };
        let encoding = Encoding::from_number(generation, get(fields.format))
            .ok_or_else(|| refuse("the format", fields.format))?;
        let border_order = get(fields.border_order) as usize;
        if border_order >= BorderOrder::SWIZZLES.len() {
            return Err(refuse("the border swizzle", fields.border_order));
        }
        let address = u64::from(words[0]) << 8 | u64::from(get(ADDRESS_HIGH)) << 40;
        let mut image = Self {
            // An address has 48 bits, and a sign.
            address: ((address << 16) as i64 >> 16) as u64,
            dim,
            format: TexelFormat {
                encoding,
                swizzle: Swizzle::from_bits(words[3])?,
            },
            border_order: BorderOrder(border_order),
            width: get(sizes.width) + 1,
            height: get(sizes.height) + 1,
            levels: get(fields.image_last_level) + 1,
            samples: 1,
            first_level: get(sizes.first_level),
            last_level: get(sizes.last_level),
            first_layer: get(sizes.first_layer),
            last_layer: get(sizes.last_layer),
            is_sliced: sizes.is_sliced.is_some_and(|field| get(field) == 1),
            min_lod: get(fields.min_lod) as f32 / LOD_UNIT,
            pitches: Pitches::Implied,
        };
        if dim.is_multisampled() {
            if image.last_level > 4 {
                return Err(refuse("a log2 of samples of", sizes.last_level));
            }
            image.samples = 1 << image.last_level;
            image.levels = 1;
            image.first_level = 0;
            image.last_level = 0;
        }
        if image.levels as usize > MAX_LEVELS {
            return Err(refuse("the last level", fields.image_last_level));
        }
        let pitch = get(pitch_field(generation)) + 1;
        match (get(TILING), generation) {
            (STATED, _) => {
                image.pitches = Pitches::Stated {
                    row: u64::from(get(STATED_ROW)) * STATED_UNIT,
                    layer: u64::from(get(STATED_LAYER)) * STATED_UNIT,
                }
            }
            (LINEAR, Generation::Gfx9) if image.levels > 1 => {
                image.pitches = Pitches::ChainRows(pitch);
            }
            (LINEAR, Generation::Gfx9) => image.pitches = Pitches::Columns(pitch),
            (LINEAR, _) if dim == Dim::D2 && image.levels == 1 && pitch >= image.width.max(2) => {
                image.pitches = Pitches::Columns(pitch);
                image.last_layer = 0;
            }
            (LINEAR, _) => {}
            _ => return Err(refuse("the tiling mode", TILING)),
        }
        Ok(Some(image))
    }
}

/// From gfx1030 on a plain 2D image may keep a pitch where an array has its last layer.
fn pitch_field(generation: Generation) -> Field {
    match generation {
        Generation::Gfx9 => GFX9_PITCH,
        Generation::Gfx10 | Generation::Gfx11 => Field::new(4, 0, 14),
        Generation::Gfx12 => Field::new(4, 0, 16),
    }
}

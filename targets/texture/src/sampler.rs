//! Samplers: their state, and their descriptors of four words.

use shc_abi::DescriptorField as Field;
use shc_isa::Generation;

use crate::Unsupported;

/// How the texels or levels near a point become one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// The nearest alone.
    #[default]
    Nearest,
    /// The two nearest along each axis.
    Linear,
}

/// What lies beyond an image's edge. Its number is the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    /// The image again.
    #[default]
    Repeat = 0,
    /// The image again, mirrored every other time.
    MirroredRepeat = 1,
    /// The texel at the edge.
    ClampToEdge = 2,
    /// One mirror image before the start, and then the texel at the edge.
    MirrorClampToEdge = 3,
    /// The border colour.
    ClampToBorder = 6,
}

/// When a reference value passes against a texel's depth. Its number is that of `VkCompareOp`,
/// and has a bit each for less, equal and greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compare {
    /// Never. A sampler that does not compare has this too.
    #[default]
    Never,
    /// If it is less.
    Less,
    /// If they are equal.
    Equal,
    /// If it is less or equal.
    LessOrEqual,
    /// If it is greater.
    Greater,
    /// If they differ.
    NotEqual,
    /// If it is greater or equal.
    GreaterOrEqual,
    /// Always.
    Always,
}

impl Compare {
    /// All of them, by number.
    pub const ALL: [Self; 8] = [
        Self::Never,
        Self::Less,
        Self::Equal,
        Self::LessOrEqual,
        Self::Greater,
        Self::NotEqual,
        Self::GreaterOrEqual,
        Self::Always,
    ];

    /// Whether `reference` passes against `depth`.
    #[inline]
    pub fn passes(self, reference: f32, depth: f32) -> bool {
        match reference.partial_cmp(&depth) {
            Some(order) => self as u8 >> (order as i8 + 1) & 1 != 0,
            None => matches!(self, Self::NotEqual | Self::Always),
        }
    }
}

/// How a linear filter combines texels. Its number is that of `VkSamplerReductionMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// By their weights.
    #[default]
    WeightedAverage,
    /// The least of those that have any weight, in each channel.
    Min,
    /// The greatest.
    Max,
}

/// The colour beyond an image's edge, in integers or floats as the image has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Border {
    /// 0, 0, 0, 0.
    #[default]
    TransparentBlack,
    /// 0, 0, 0, 1.
    OpaqueBlack,
    /// 1, 1, 1, 1.
    OpaqueWhite,
    /// An entry of the [table](crate::TexelMemory::border_table).
    Table(u32),
}

impl Border {
    /// The size of an entry of the table, which has at most 4,096.
    pub const ENTRY_BYTES: u32 = 16;
}

/// A sampler as Vulkan describes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerState {
    /// The filter where the LOD is at most 0.
    pub mag_filter: Filter,
    /// The filter elsewhere.
    pub min_filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// For each axis.
    pub address_modes: [AddressMode; 3],
    /// Added to every LOD.
    pub lod_bias: f32,
    /// The least LOD.
    pub min_lod: f32,
    /// The greatest LOD.
    pub max_lod: f32,
    /// The most points along the footprint of one sample. Below 2 there is no anisotropy.
    pub max_anisotropy: u32,
    /// For lookups that have a reference value.
    pub compare: Compare,
    /// The border colour.
    pub border: Border,
    /// How texels are combined.
    pub reduction: Reduction,
    /// Coordinates count texels, and do not run from 0 to 1.
    pub is_unnormalised: bool,
    /// A filter reaches from a cube's face into the next. If not, the address modes hold.
    pub has_seamless_cubes: bool,
}

impl Default for SamplerState {
    /// Nearest texels of a repeating image, with no limit on the LOD.
    fn default() -> Self {
        Self {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mip_filter: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            max_anisotropy: 1,
            compare: Compare::Never,
            border: Border::TransparentBlack,
            reduction: Reduction::WeightedAverage,
            is_unnormalised: false,
            has_seamless_cubes: true,
        }
    }
}

const ADDRESS_MODES: [Field; 3] = [
    Field::new(0, 0, 3),
    Field::new(0, 3, 3),
    Field::new(0, 6, 3),
];
const ANISOTROPY_LOG2: Field = Field::new(0, 9, 3);
const COMPARE: Field = Field::new(0, 12, 3);
const UNNORMALISED: Field = Field::new(0, 15, 1);
const ANISOTROPY_THRESHOLD: Field = Field::new(0, 16, 3);
const ANISOTROPY_BIAS: Field = Field::new(0, 21, 6);
const TRUNCATE: Field = Field::new(0, 27, 1);
const CUBE_SEAMS: Field = Field::new(0, 28, 1);
const REDUCTION: Field = Field::new(0, 29, 2);
const LOD_BIAS: Field = Field::new(2, 0, 14);
/// Bit 0 of a filter is for linear, and bit 1 for anisotropic.
const MAG_FILTER: Field = Field::new(2, 20, 2);
const MIN_FILTER: Field = Field::new(2, 22, 2);
/// 0 keeps to the first level; 1 is nearest and 2 linear.
const MIP_FILTER: Field = Field::new(2, 26, 2);
const BORDER: Field = Field::new(3, 30, 2);
/// Two switches that gfx9 needs on.
const GFX9_COMPATIBLE: Field = Field::new(0, 31, 1);
const GFX9_PRECISE_FILTER: Field = Field::new(2, 30, 1);
/// A LOD has 8 bits of fraction.
const LOD_UNIT: f32 = 256.0;

/// The fields that move between families.
struct Fields {
    min_lod: Field,
    max_lod: Field,
    /// The greatest value that those two are given.
    lod_limit: f32,
    /// Narrows the blend between levels, to save time under anisotropy.
    mip_shortcut: Field,
    border_entry: Field,
}

impl Fields {
    const fn of(generation: Generation) -> Self {
        let oldest = Self {
            min_lod: Field::new(1, 0, 12),
            max_lod: Field::new(1, 12, 12),
            lod_limit: 15.0,
            mip_shortcut: Field::new(1, 24, 4),
            border_entry: Field::new(3, 0, 12),
        };
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => oldest,
            Generation::Gfx11 => Self {
                border_entry: Field::new(3, 18, 12),
                ..oldest
            },
            Generation::Gfx12 => Self {
                min_lod: Field::new(1, 0, 13),
                max_lod: Field::new(1, 13, 13),
                lod_limit: 17.0,
                mip_shortcut: Field::new(2, 30, 4),
                border_entry: Field::new(3, 18, 12),
            },
        }
    }
}

impl SamplerState {
    /// The descriptor that RADV would write.
    pub fn descriptor(&self, generation: Generation) -> [u32; 4] {
        let fields = Fields::of(generation);
        let mut words = [0; 4];
        let mut put = |field: Field, value: u32| field.write(&mut words, value);
        let fixed = |lod: f32, least, most| (lod.clamp(least, most) * LOD_UNIT) as i32 as u32;

        for (field, mode) in ADDRESS_MODES.into_iter().zip(self.address_modes) {
            put(field, mode as u32);
        }
        put(COMPARE, self.compare as u32);
        put(UNNORMALISED, self.is_unnormalised.into());
        put(CUBE_SEAMS, (!self.has_seamless_cubes).into());
        put(REDUCTION, self.reduction as u32);

        let anisotropy = self.max_anisotropy.clamp(1, 16).ilog2();
        let anisotropic = if anisotropy > 0 { 2 } else { 0 };
        put(MAG_FILTER, self.mag_filter as u32 | anisotropic);
        put(MIN_FILTER, self.min_filter as u32 | anisotropic);
        put(MIP_FILTER, self.mip_filter as u32 + 1);
        if anisotropy > 0 {
            put(ANISOTROPY_LOG2, anisotropy);
            put(ANISOTROPY_THRESHOLD, anisotropy / 2);
            put(ANISOTROPY_BIAS, anisotropy);
            put(fields.mip_shortcut, anisotropy + 6);
        }
        // Vulkan's nearest texel is the one that holds the point, with no rounding before.
        let is_nearest = [self.mag_filter, self.min_filter] == [Filter::Nearest; 2];
        put(TRUNCATE, is_nearest.into());

        put(fields.min_lod, fixed(self.min_lod, 0.0, fields.lod_limit));
        put(fields.max_lod, fixed(self.max_lod, 0.0, fields.lod_limit));
        if generation == Generation::Gfx9 {
            put(LOD_BIAS, fixed(self.lod_bias, -16.0, 16.0));
            put(GFX9_COMPATIBLE, 1);
            put(GFX9_PRECISE_FILTER, 1);
        } else {
            put(LOD_BIAS, fixed(self.lod_bias, -32.0, 31.0));
        }

        match self.border {
            Border::TransparentBlack => {}
            Border::OpaqueBlack => put(BORDER, 1),
            Border::OpaqueWhite => put(BORDER, 2),
            Border::Table(entry) => {
                put(BORDER, 3);
                put(fields.border_entry, entry);
            }
        }
        words
    }
}

/// A sampler as the texture unit reads it from a descriptor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// What it says in Vulkan's terms.
    pub state: SamplerState,
    /// Only the view's first level is read.
    pub(crate) ignores_levels: bool,
    /// An array's layer is cut off and not rounded, which is why shaders round it themselves.
    pub(crate) truncates_layers: bool,
}

impl Sampler {
    /// Reads a descriptor.
    pub fn decode(generation: Generation, words: &[u32; 4]) -> Result<Self, Unsupported> {
        let fields = Fields::of(generation);
        let get = |field: Field| field.read(words);
        let refuse = |what: &str, number: u32| {
            Unsupported(format!(
                "a sampler has the {what} {number}, which is not supported"
            ))
        };
        let address_mode = |axis: usize| match get(ADDRESS_MODES[axis]) {
            0 => Ok(AddressMode::Repeat),
            1 => Ok(AddressMode::MirroredRepeat),
            2 => Ok(AddressMode::ClampToEdge),
            3 => Ok(AddressMode::MirrorClampToEdge),
            6 => Ok(AddressMode::ClampToBorder),
            other => Err(refuse("address mode", other)),
        };
        let filter = |field| [Filter::Nearest, Filter::Linear][get(field) as usize & 1];
        let unused_bits = 32 - LOD_BIAS.bits;
        let state = SamplerState {
            mag_filter: filter(MAG_FILTER),
            min_filter: filter(MIN_FILTER),
            mip_filter: match get(MIP_FILTER) {
                0 | 1 => Filter::Nearest,
                2 => Filter::Linear,
                other => return Err(refuse("mip filter", other)),
            },
            address_modes: [address_mode(0)?, address_mode(1)?, address_mode(2)?],
            lod_bias: ((get(LOD_BIAS) << unused_bits) as i32 >> unused_bits) as f32 / LOD_UNIT,
            min_lod: get(fields.min_lod) as f32 / LOD_UNIT,
            max_lod: get(fields.max_lod) as f32 / LOD_UNIT,
            max_anisotropy: match get(MIN_FILTER) & 2 {
                0 => 1,
                _ => 1 << get(ANISOTROPY_LOG2).min(4),
            },
            compare: Compare::ALL[get(COMPARE) as usize],
            border: match get(BORDER) {
                0 => Border::TransparentBlack,
                1 => Border::OpaqueBlack,
                2 => Border::OpaqueWhite,
                _ => Border::Table(get(fields.border_entry)),
            },
            reduction: match get(REDUCTION) {
                0 => Reduction::WeightedAverage,
                1 => Reduction::Min,
                2 => Reduction::Max,
                other => return Err(refuse("reduction mode", other)),
            },
            is_unnormalised: get(UNNORMALISED) != 0,
            has_seamless_cubes: get(CUBE_SEAMS) == 0,
        };
        Ok(Self {
            state,
            ignores_levels: get(MIP_FILTER) == 0,
            // From gfx11 on the kernel sets a mode in which the bit spares layers.
            truncates_layers: get(TRUNCATE) != 0 && generation < Generation::Gfx11,
        })
    }
}

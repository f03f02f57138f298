//! Where an image descriptor keeps the image's size, which shader code reads to answer queries.

use shc_isa::Generation;

/// A run of bits in a descriptor. One that passes bit 31 goes on at bit 0 of the next word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorField {
    /// The word that holds its lowest bit.
    pub word: u8,
    /// The place of that bit in the word.
    pub shift: u8,
    /// Its length.
    pub bits: u8,
}

impl DescriptorField {
    /// The field of so many bits that starts at bit `shift` of `word`.
    pub const fn new(word: u8, shift: u8, bits: u8) -> Self {
        Self { word, shift, bits }
    }

    /// Whether it goes on in the next word.
    pub const fn is_split(self) -> bool {
        self.shift + self.bits > 32
    }

    /// Its value in a descriptor.
    #[inline]
    pub fn read(self, words: &[u32]) -> u32 {
        let word = usize::from(self.word);
        let mut both = u64::from(words[word]);
        if self.is_split() {
            both |= u64::from(words[word + 1]) << 32;
        }
        (both >> self.shift & self.mask()) as u32
    }

    /// Puts the low bits of `value` into a descriptor in which the field is still zero.
    pub fn write(self, words: &mut [u32], value: u32) {
        let word = usize::from(self.word);
        let both = (u64::from(value) & self.mask()) << self.shift;
        words[word] |= both as u32;
        if self.is_split() {
            words[word + 1] |= (both >> 32) as u32;
        }
    }

    const fn mask(self) -> u64 {
        (1 << self.bits) - 1
    }
}

/// The fields of an image descriptor that tell its size. Sizes are those of the image's level 0,
/// whatever level the view starts at. A null descriptor is all zero, and no other has 0 in word 1.
#[derive(Clone, Copy, Debug)]
pub struct ImageFields {
    /// The width, less 1.
    pub width: DescriptorField,
    /// The height, less 1.
    pub height: DescriptorField,
    /// The view's last layer, or a 3D image's depth less 1. A cube counts as six layers.
    pub last_layer: DescriptorField,
    /// The view's first layer.
    pub first_layer: DescriptorField,
    /// The view's first level.
    pub first_level: DescriptorField,
    /// The view's last level, or log2 of a multisampled image's samples.
    pub last_level: DescriptorField,
    /// 8 to 15: 1D, 2D, 3D, cube, 1D array, 2D array, multisampled, multisampled array.
    pub kind: DescriptorField,
    /// 1 if the layer fields of a 3D image select slices of the view's level.
    pub is_sliced: Option<DescriptorField>,
    /// The `kind` of a plain 2D image, if such an image may keep its pitch in `last_layer`. An
    /// image of one layer has that kind even in a view that is an array.
    pub kind_with_pitch: Option<u32>,
}

impl ImageFields {
    /// The fields of a family of chips.
    pub const fn of(generation: Generation) -> &'static Self {
        match generation {
            Generation::Gfx9 => &GFX9,
            Generation::Gfx10 | Generation::Gfx11 => &GFX10,
            Generation::Gfx12 => &GFX12,
        }
    }
}

const PLAIN_2D: u32 = 9;

const GFX9: ImageFields = ImageFields {
    width: DescriptorField::new(2, 0, 14),
    height: DescriptorField::new(2, 14, 14),
    last_layer: DescriptorField::new(4, 0, 13),
    first_layer: DescriptorField::new(5, 0, 13),
    first_level: DescriptorField::new(3, 12, 4),
    last_level: DescriptorField::new(3, 16, 4),
    kind: DescriptorField::new(3, 28, 4),
    is_sliced: None,
    kind_with_pitch: None,
};

const GFX10: ImageFields = ImageFields {
    width: DescriptorField::new(1, 30, 14),
    first_layer: DescriptorField::new(4, 16, 13),
    is_sliced: Some(DescriptorField::new(5, 0, 4)),
    kind_with_pitch: Some(PLAIN_2D),
    ..GFX9
};

const GFX12: ImageFields = ImageFields {
    width: DescriptorField::new(1, 30, 16),
    height: DescriptorField::new(2, 14, 16),
    last_layer: DescriptorField::new(4, 0, 14),
    first_layer: DescriptorField::new(4, 16, 14),
    first_level: DescriptorField::new(1, 25, 5),
    last_level: DescriptorField::new(3, 15, 5),
    is_sliced: Some(DescriptorField::new(5, 4, 1)),
    kind_with_pitch: Some(PLAIN_2D),
    ..GFX9
};

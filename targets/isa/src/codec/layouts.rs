//! Where each generation keeps the fields of its memory instructions.

use super::words::Field;
use crate::{Cache, Features, Format, Generation, Op, Target};

const NO: Field = Field::ABSENT;

const fn bit(at: u8) -> Field {
    Field::bit(at)
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// The first word with only the bits that name the encoding, and which bits those are.
    pub pattern: u32,
    pub pattern_mask: u32,
    pub words: usize,
    pub opcode: Field,
    /// The top bit of the opcode, where it lies apart.
    pub opcode_high: Field,
    /// What the op table adds to the opcode.
    pub first_opcode: u32,
    pub result: Field,
    /// In the order of the op's sources.
    pub sources: [Field; 4],
    pub offset: Field,
    /// One for each bit of `Cache`.
    pub cache: [Field; 6],
    pub offen: Field,
    pub idxen: Field,
    /// The data and the result are AGPRs.
    pub agprs: Field,
    /// Scratch has a vector address.
    pub has_address: Field,
    /// The format of a `tbuffer` op.
    pub format: Field,
    pub tfe: Field,
    /// The bit for what shc does not cover: loads straight into LDS.
    pub unsupported: Field,
}

impl Layout {
    pub fn cache_bits(&self) -> Cache {
        Cache::from_bits_retain(Field::present(&self.cache))
    }
}

const SMEM_GFX9: Layout = Layout {
    pattern: 0xc000_0000,
    pattern_mask: 0xfc00_0000,
    words: 2,
    opcode: Field(18, 8),
    opcode_high: NO,
    first_opcode: 0,
    result: Field(6, 7),
    sources: [Field(0, 6), Field(57, 7), NO, NO],
    offset: Field(32, 21),
    cache: [bit(16), NO, NO, NO, NO, NO],
    offen: NO,
    idxen: NO,
    agprs: NO,
    has_address: NO,
    format: NO,
    tfe: NO,
    unsupported: NO,
};
const SMEM_GFX10: Layout = Layout {
    pattern: 0xf400_0000,
    cache: [bit(16), NO, bit(14), NO, NO, NO],
    ..SMEM_GFX9
};
const SMEM_GFX11: Layout = Layout {
    cache: [bit(14), NO, bit(13), NO, NO, NO],
    ..SMEM_GFX10
};
const SMEM_GFX12: Layout = Layout {
    opcode: Field(13, 6),
    offset: Field(32, 24),
    cache: [bit(23), bit(24), NO, bit(21), bit(22), NO],
    ..SMEM_GFX10
};

const DS_GFX9: Layout = Layout {
    pattern: 0xd800_0000,
    opcode: Field(17, 8),
    result: Field(56, 8),
    sources: [Field(32, 8), Field(40, 8), Field(48, 8), NO],
    offset: Field(0, 16),
    cache: [NO; 6],
    opcode_high: bit(16),
    ..SMEM_GFX9
};
const DS_GFX9_SCOPED: Layout = Layout {
    agprs: bit(25),
    ..DS_GFX9
};
const DS_GFX10: Layout = Layout {
    opcode: Field(18, 8),
    opcode_high: bit(17),
    ..DS_GFX9
};

const BUFFER_GFX9: Layout = Layout {
    pattern: 0xe000_0000,
    opcode: Field(18, 7),
    result: Field(40, 8),
    sources: [Field(32, 8), Field(48, 5), Field(56, 8), Field(40, 8)],
    offset: Field(0, 12),
    cache: [bit(14), bit(17), NO, NO, NO, NO],
    offen: bit(12),
    idxen: bit(13),
    tfe: bit(55),
    unsupported: bit(16),
    ..SMEM_GFX9
};
const BUFFER_GFX9_SCOPED: Layout = Layout {
    cache: [bit(14), bit(17), NO, NO, NO, bit(15)],
    agprs: bit(55),
    tfe: NO,
    ..BUFFER_GFX9
};
const BUFFER_GFX10: Layout = Layout {
    opcode: Field(18, 8),
    cache: [bit(14), bit(54), bit(15), NO, NO, NO],
    ..BUFFER_GFX9
};
const BUFFER_GFX11: Layout = Layout {
    cache: [bit(14), bit(12), bit(13), NO, NO, NO],
    offen: bit(54),
    idxen: bit(55),
    tfe: bit(53),
    unsupported: NO,
    ..BUFFER_GFX10
};
const BUFFER_GFX12: Layout = Layout {
    pattern: 0xc400_0000,
    words: 3,
    opcode: Field(14, 8),
    result: Field(32, 8),
    sources: [Field(64, 8), Field(43, 5), Field(0, 7), Field(32, 8)],
    offset: Field(72, 24),
    cache: [bit(52), bit(53), bit(54), bit(50), bit(51), NO],
    offen: bit(62),
    idxen: bit(63),
    format: Field(55, 7),
    tfe: bit(22),
    ..SMEM_GFX9
};

const TYPED_GFX9: Layout = Layout {
    pattern: 0xe800_0000,
    opcode: Field(15, 4),
    first_opcode: 0x100,
    cache: [bit(14), bit(54), NO, NO, NO, NO],
    format: Field(19, 7),
    unsupported: NO,
    ..BUFFER_GFX9
};
const TYPED_GFX9_SCOPED: Layout = Layout {
    cache: [bit(14), bit(54), NO, NO, NO, bit(53)],
    agprs: bit(55),
    tfe: NO,
    ..TYPED_GFX9
};
const TYPED_GFX10: Layout = Layout {
    opcode: Field(16, 3),
    opcode_high: bit(53),
    cache: BUFFER_GFX10.cache,
    ..TYPED_GFX9
};
const TYPED_GFX11: Layout = Layout {
    pattern: TYPED_GFX9.pattern,
    opcode: TYPED_GFX9.opcode,
    first_opcode: TYPED_GFX9.first_opcode,
    format: TYPED_GFX9.format,
    ..BUFFER_GFX11
};

const FLAT_GFX9: Layout = Layout {
    pattern: 0xdc00_0000,
    pattern_mask: 0xfc00_c000,
    opcode: Field(18, 7),
    result: Field(56, 8),
    sources: [Field(32, 8), Field(48, 7), Field(40, 8), NO],
    offset: Field(0, 13),
    cache: [bit(16), bit(17), NO, NO, NO, NO],
    unsupported: bit(13),
    ..SMEM_GFX9
};
const FLAT_GFX9_SCOPED: Layout = Layout {
    cache: [bit(16), bit(17), NO, NO, NO, bit(25)],
    agprs: bit(55),
    has_address: bit(13),
    unsupported: NO,
    ..FLAT_GFX9
};
const FLAT_GFX10: Layout = Layout {
    offset: Field(0, 12),
    cache: [bit(16), bit(17), bit(12), NO, NO, NO],
    ..FLAT_GFX9
};
const FLAT_GFX11: Layout = Layout {
    pattern_mask: 0xfc03_0000,
    cache: [bit(14), bit(15), bit(13), NO, NO, NO],
    has_address: bit(55),
    unsupported: NO,
    ..FLAT_GFX9
};
const FLAT_GFX12: Layout = Layout {
    pattern: 0xec00_0000,
    pattern_mask: 0xff00_0000,
    sources: [Field(64, 8), Field(0, 7), Field(55, 8), NO],
    offen: NO,
    idxen: NO,
    has_address: bit(49),
    format: NO,
    tfe: NO,
    ..BUFFER_GFX12
};

/// Flat, scratch and global share a layout, and differ in the two lowest bits of the pattern.
const fn family(smem: Layout, ds: Layout, buffer: Layout, typed: Layout, flat: Layout) -> Layouts {
    let segment = 1 << flat.pattern_mask.trailing_zeros();
    let scratch = Layout {
        pattern: flat.pattern + segment,
        ..flat
    };
    let global = Layout {
        pattern: flat.pattern + 2 * segment,
        has_address: NO,
        ..flat
    };
    [
        smem,
        ds,
        buffer,
        Layout {
            has_address: NO,
            ..flat
        },
        global,
        scratch,
        typed,
    ]
}

type Layouts = [Layout; FORMATS.len()];

/// The last is for the `tbuffer` ops.
pub const FORMATS: [Format; 7] = [
    Format::Smem,
    Format::Ds,
    Format::Buffer,
    Format::Flat,
    Format::Global,
    Format::Scratch,
    Format::Buffer,
];

static GFX9: Layouts = family(SMEM_GFX9, DS_GFX9, BUFFER_GFX9, TYPED_GFX9, FLAT_GFX9);
static GFX9_SCOPED: Layouts = family(
    SMEM_GFX9,
    DS_GFX9_SCOPED,
    BUFFER_GFX9_SCOPED,
    TYPED_GFX9_SCOPED,
    FLAT_GFX9_SCOPED,
);
static GFX10: Layouts = family(SMEM_GFX10, DS_GFX10, BUFFER_GFX10, TYPED_GFX10, FLAT_GFX10);
static GFX11: Layouts = family(SMEM_GFX11, DS_GFX10, BUFFER_GFX11, TYPED_GFX11, FLAT_GFX11);
static GFX12: Layouts = family(SMEM_GFX12, DS_GFX10, BUFFER_GFX12, BUFFER_GFX12, FLAT_GFX12);

/// In the order of `FORMATS`.
pub fn layouts(target: Target) -> &'static Layouts {
    match target.generation() {
        Generation::Gfx9 if target.info().has(Features::SCOPE_BITS) => &GFX9_SCOPED,
        Generation::Gfx9 => &GFX9,
        Generation::Gfx10 => &GFX10,
        Generation::Gfx11 => &GFX11,
        Generation::Gfx12 => &GFX12,
    }
}

pub fn layout(target: Target, op: Op) -> &'static Layout {
    let info = op.info();
    let index = match info.typed {
        Some(typed) if typed.has_format => Some(FORMATS.len() - 1),
        _ => FORMATS.iter().position(|&known| known == info.format),
    };
    &layouts(target)[index.unwrap_or(0)]
}

//! What exports and interpolation instructions keep in `Mods::imm`.

use crate::fields::field;
use crate::{Format, Generation, Inst, Op, Target};

/// The message that asks for room for a group's exports, with `vertices | primitives << 12` in m0.
pub const GS_ALLOC_REQ: i32 = 9;

/// Where an export sends its four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExportTarget {
    /// One of the eight colour attachments.
    Color(u8),
    /// Depth, stencil, the sample mask and the alpha for coverage.
    Depth,
    /// Nothing but the mask of surviving pixels. It is gone from gfx11 on.
    Null,
    /// The position, then such vectors as the clip distances: four, or five from gfx10 on.
    Position(u8),
    /// The vertex indices of a primitive, from gfx10 on.
    Primitive,
    /// The even (0) or odd (1) pixels' two colours for dual-source blending, from gfx11 on.
    DualSource(u8),
    /// One of the 32 vectors that the fragment shader interpolates, before gfx11.
    Parameter(u8),
}

impl ExportTarget {
    /// Every target that some chip has.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..64).filter_map(Self::from_code)
    }

    /// Whether the chip has it.
    pub fn exists_on(self, target: Target) -> bool {
        let family = target.generation();
        match self {
            _ if !Op::exp.exists_on(target) => false,
            Self::Color(index) => index < 8,
            Self::Depth | Self::Position(0..4) => true,
            Self::Position(4) | Self::Primitive => family >= Generation::Gfx10,
            Self::Position(_) => false,
            Self::DualSource(index) => index < 2 && family >= Generation::Gfx11,
            Self::Null => family < Generation::Gfx11,
            Self::Parameter(index) => index < 32 && family < Generation::Gfx11,
        }
    }

    /// Whether it is one of a fragment shader's.
    pub fn takes_pixels(self) -> bool {
        matches!(
            self,
            Self::Color(_) | Self::Depth | Self::Null | Self::DualSource(_)
        )
    }

    /// The target that has this number in an instruction, and in NIR.
    pub fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0..8 => Self::Color(code),
            8 => Self::Depth,
            9 => Self::Null,
            12..=16 => Self::Position(code - 12),
            20 => Self::Primitive,
            21 | 22 => Self::DualSource(code - 21),
            32..64 => Self::Parameter(code - 32),
            _ => return None,
        })
    }

    /// An index past its range gets a reserved number, and never that of another target.
    pub(crate) fn code(self) -> u8 {
        const RESERVED: u8 = 10;
        match self {
            Self::Color(index @ 0..8) => index,
            Self::Depth => 8,
            Self::Null => 9,
            Self::Position(index @ 0..=4) => 12 + index,
            Self::Primitive => 20,
            Self::DualSource(index @ 0..2) => 21 + index,
            Self::Parameter(index @ 0..32) => 32 + index,
            _ => RESERVED,
        }
    }
}

/// The immediate of an export. Its fields lie where the instruction's first word has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export {
    /// Where the data goes.
    pub target: ExportTarget,
    /// Before gfx11: the first two sources hold two 16-bit channels each, and there are no others.
    pub compressed: bool,
    /// It is the last export of its kind.
    pub done: bool,
    /// Before gfx11: exec tells which pixels survive.
    pub valid_mask: bool,
    /// From gfx11 on: m0 holds the row of a mesh shader's outputs.
    pub row: bool,
}

impl Export {
    /// An export with no flag set.
    pub const fn to(target: ExportTarget) -> Self {
        Self {
            target,
            compressed: false,
            done: false,
            valid_mask: false,
            row: false,
        }
    }

    /// Reads the fields, unless the target's number is a reserved one.
    pub fn decode(imm: i32) -> Option<Self> {
        Some(Self {
            target: ExportTarget::from_code(field(imm, 4, 6))?,
            compressed: field(imm, 10, 1) != 0,
            done: field(imm, 11, 1) != 0,
            valid_mask: field(imm, 12, 1) != 0,
            row: field(imm, 13, 1) != 0,
        })
    }

    /// The same without the flags that the target lacks.
    pub fn kept_by(self, target: Target) -> Self {
        let is_early = target.generation() < Generation::Gfx11;
        Self {
            compressed: self.compressed && is_early,
            valid_mask: self.valid_mask && is_early,
            row: self.row && !is_early,
            ..self
        }
    }

    /// The value for `Mods::imm`.
    pub fn encode(self) -> i32 {
        i32::from(self.target.code()) << 4
            | i32::from(self.compressed) << 10
            | i32::from(self.done) << 11
            | i32::from(self.valid_mask) << 12
            | i32::from(self.row) << 13
    }
}

/// One of the three values that the LDS holds for a channel of an attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coefficient {
    /// The second vertex's value less the first's.
    #[default]
    P10,
    /// The third vertex's value less the first's.
    P20,
    /// The first vertex's value.
    P0,
}

impl Coefficient {
    /// In the order of their codes.
    pub const ALL: [Self; 3] = [Self::P10, Self::P20, Self::P0];
}

/// The immediate of an interpolation or a direct load. The fields that an op lacks are 0, and a
/// wait of 0 is the longest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    /// The attribute's channel, from 0 for x to 3 for w.
    pub channel: u8,
    /// The attribute, up to [`Self::LAST_ATTRIBUTE`].
    pub attribute: u8,
    /// The attribute is the high half of its dwords.
    pub high: bool,
    /// What `v_interp_mov_f32` reads.
    pub coefficient: Coefficient,
    /// The count of the export counter that a [`Format::Vinterp`] op waits for. 7 waits for
    /// nothing.
    pub wait_exp: u8,
    /// How many VALU instructions may be unfinished when a direct load starts. 15 is any number.
    pub wait_vdst: u8,
    /// On gfx12, a direct load does not wait for memory instructions to read their VGPRs.
    pub skips_vm_vsrc: bool,
}

impl Interpolation {
    /// The greatest number of an attribute.
    pub const LAST_ATTRIBUTE: u8 = 32;

    /// Reads the fields.
    pub fn decode(imm: i32) -> Self {
        Self {
            channel: field(imm, 0, 2),
            attribute: field(imm, 2, 6),
            high: field(imm, 8, 1) != 0,
            coefficient: Coefficient::ALL[usize::from(field(imm, 9, 2).min(2))],
            wait_exp: field(imm, 11, 3),
            wait_vdst: field(imm, 14, 4),
            skips_vm_vsrc: field(imm, 18, 1) != 0,
        }
    }

    /// The value for `Mods::imm`. A wait beyond its field becomes the greatest, and a channel or an
    /// attribute beyond its own gives a value that the encoder refuses.
    pub fn encode(self) -> i32 {
        if self.channel > 3 || self.attribute > 63 {
            return -1;
        }
        i32::from(self.channel)
            | i32::from(self.attribute) << 2
            | i32::from(self.high) << 8
            | (self.coefficient as i32) << 9
            | i32::from(self.wait_exp.min(7)) << 11
            | i32::from(self.wait_vdst.min(15)) << 14
            | i32::from(self.skips_vm_vsrc) << 18
    }

    /// The same with only the fields that the op has on the target.
    pub fn kept_by(self, op: Op, target: Target) -> Self {
        let format = op.info().format;
        let mut kept = Self::default();
        if op.names_attribute() {
            kept.channel = self.channel;
            kept.attribute = self.attribute;
        }
        if op == Op::v_interp_mov_f32 {
            kept.coefficient = self.coefficient;
        }
        match format {
            Format::Interp => kept.high = self.high && op.vintrp_opcode(target).is_none(),
            Format::Vinterp => kept.wait_exp = self.wait_exp,
            Format::LdsDirect => {
                kept.wait_vdst = self.wait_vdst;
                kept.skips_vm_vsrc = self.skips_vm_vsrc && target.generation() >= Generation::Gfx12;
            }
            _ => {}
        }
        kept
    }
}

impl Op {
    /// Whether it reads an attribute from the LDS, at the place that m0 gives.
    #[inline]
    pub fn names_attribute(self) -> bool {
        self.info().format == Format::Interp || self == Self::lds_param_load
    }

    /// Whether it has fields that do the work of a wait before it, as the interpolations and the
    /// direct loads from gfx11 on do.
    #[inline]
    pub fn has_own_waits(self) -> bool {
        matches!(self.info().format, Format::Vinterp | Format::LdsDirect)
    }

    /// Its opcode in VINTRP, the encoding of one word that the 32-bit interpolations have.
    pub(crate) fn vintrp_opcode(self, target: Target) -> Option<u16> {
        let first = Self::v_interp_p1_f32.opcode(target);
        let opcode = self.opcode(target).wrapping_sub(first);
        (self.info().format == Format::Interp && opcode < 3).then_some(opcode)
    }
}

impl Inst {
    /// The same, with any [waits of its own](Op::has_own_waits) set to wait for nothing.
    pub fn without_own_waits(self, target: Target) -> Self {
        if !self.op.has_own_waits() {
            return self;
        }
        let fields = Interpolation {
            wait_exp: u8::MAX,
            wait_vdst: u8::MAX,
            skips_vm_vsrc: true,
            ..Interpolation::decode(self.mods.imm)
        };
        self.with_imm(fields.kept_by(self.op, target).encode())
    }
}

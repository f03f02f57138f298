//! How a pass reads its sources.

use shc_isa::{Operand, Reg, Type};

use super::{Column, Extent, ZEROS};
use crate::float::{F16, F32, F64, Format};
use crate::registers::{Lanes, Registers, low_bits};
use crate::rows::{LANE_BITS, vectorised};

/// What the bits of a source or a result mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float(Format),
    Integer { bits: u32, signed: bool },
}

impl Number {
    pub const WORD: Self = Self::Integer {
        bits: 32,
        signed: false,
    };

    /// For a packed type, one element.
    pub fn of(ty: Type, signed: bool) -> Self {
        match ty {
            Type::F16 | Type::PackedF16 => Self::Float(F16),
            Type::F32 | Type::PackedF32 => Self::Float(F32),
            Type::F64 => Self::Float(F64),
            Type::PackedBf16 => Self::Float(Format {
                exponent_bits: 8,
                fraction_bits: 7,
            }),
            Type::PackedB16 => Self::Integer { bits: 16, signed },
            _ => Self::Integer {
                bits: ty.bits(),
                signed,
            },
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Integer { signed: true, .. })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => 1 + format.exponent_bits + format.fraction_bits,
            Self::Integer { bits, .. } => bits,
        }
    }

    /// The value of fetched bits, which are extended to a dword already. A float gives its bits.
    pub fn integer(self, bits: u64) -> i128 {
        match self {
            Self::Integer {
                signed: true,
                bits: 64,
            } => (bits as i64).into(),
            Self::Integer { signed: true, .. } => (bits as i32).into(),
            _ => bits.into(),
        }
    }

    /// The nearest integer of this type.
    pub fn saturate(self, value: i128) -> u64 {
        let greatest = i128::from(low_bits(self.bits() - u32::from(self.is_signed())));
        value.clamp(if self.is_signed() { !greatest } else { 0 }, greatest) as u64
    }
}

/// Moves a field within a dword: up to the top, down again with its sign, and through a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub up: u32,
    pub down: u32,
    pub mask: u32,
}

impl Field {
    pub const WHOLE: Self = Self {
        up: 0,
        down: 0,
        mask: u32::MAX,
    };

    #[inline]
    pub fn apply(self, word: u32) -> u32 {
        (word.wrapping_shl(self.up) as i32).wrapping_shr(self.down) as u32 & self.mask
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Vector(Reg),
    /// Through the instruction's DPP pattern.
    Shuffled(Reg),
    Uniform(Operand),
    /// The lane's own bit of a mask.
    MaskBit(Operand),
    LaneNumber,
    /// One lane of the quad, active or not.
    InQuad(Reg, u8),
    /// P0, P10 or P20 of the quad's primitive, by its place in the LDS.
    Coefficient(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub origin: Origin,
    pub number: Number,
    /// Of a 64-bit source, this and `flipped` apply to the high dword.
    pub field: Field,
    pub flipped: u32,
}

impl Source {
    pub fn word(origin: Origin) -> Self {
        Self {
            origin,
            number: Number::WORD,
            field: Field::WHOLE,
            flipped: 0,
        }
    }

    /// Reads `bits` bits from bit `first` on. If they are fewer than `number` has, `sign_extends`
    /// says how they grow.
    pub fn part(
        origin: Origin,
        number: Number,
        (first, bits): (u32, u32),
        sign_extends: bool,
    ) -> Self {
        let wanted = number.bits().min(32);
        let mask = match () {
            _ if bits < wanted && !sign_extends => low_bits(bits),
            _ if number.is_signed() => u64::MAX,
            _ => low_bits(wanted),
        };
        let down = 32 - bits.min(wanted);
        Self {
            origin,
            number,
            field: Field {
                up: down - first,
                down,
                mask: mask as u32,
            },
            flipped: 0,
        }
    }

    /// These modifiers work on the top bit of any type.
    pub fn with_signs(mut self, abs: bool, neg: bool) -> Self {
        let sign = 1 << ((self.number.bits() - 1) % 32);
        self.field.mask &= if abs { !sign } else { u32::MAX };
        self.flipped = if neg { sign } else { 0 };
        self
    }

    #[inline]
    pub fn modified(&self, word: u32) -> u32 {
        self.field.apply(word) ^ self.flipped
    }

    #[inline]
    pub(super) fn fetch<'a>(
        &self,
        registers: &'a Registers,
        extent: &Extent,
        room: &'a mut Column,
    ) -> [&'a Lanes; 2] {
        let [low, high] = room;
        if self.number.bits() < 64 {
            return [self.dword(0, registers, extent, low), &ZEROS];
        }
        let unmodified = Self {
            field: Field::WHOLE,
            flipped: 0,
            ..*self
        };
        [
            unmodified.dword(0, registers, extent, low),
            self.dword(1, registers, extent, high),
        ]
    }

    #[inline(never)]
    pub(super) fn dword<'a>(
        &self,
        index: u32,
        registers: &'a Registers,
        extent: &Extent,
        room: &'a mut Lanes,
    ) -> &'a Lanes {
        vectorised(
            #[inline(always)]
            move || self.read_lanes(index, registers, extent, room),
        )
    }

    #[inline(always)]
    fn read_lanes<'a>(
        &self,
        index: u32,
        registers: &'a Registers,
        extent: &Extent,
        room: &'a mut Lanes,
    ) -> &'a Lanes {
        let source = *self;
        let modified = |word| source.modified(word);
        let words = &mut room[..extent.width];
        match self.origin {
            Origin::Vector(reg) => {
                let row = registers.vector(reg.offset(index));
                if self.field == Field::WHOLE && self.flipped == 0 {
                    return row;
                }
                for (word, &raw) in words.iter_mut().zip(row) {
                    *word = modified(raw);
                }
            }
            Origin::Shuffled(reg) => {
                let row = registers.vector(reg.offset(index));
                for (lane, word) in words.iter_mut().enumerate() {
                    let from = extent
                        .shuffle
                        .and_then(|shuffle| shuffle.source(lane, extent.exec));
                    *word = modified(from.map_or(0, |from| row[from]));
                }
            }
            Origin::Uniform(operand) => words.fill(modified(
                (registers.uniform(operand) >> (32 * index)) as u32,
            )),
            Origin::MaskBit(operand) => {
                let mask = registers.uniform(operand);
                for (half, words) in words.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                    let mask = (mask >> (32 * half)) as u32;
                    for (word, &bit) in words.iter_mut().zip(&LANE_BITS) {
                        *word = (mask & bit != 0).into();
                    }
                }
            }
            Origin::InQuad(reg, lane) => {
                let sources = registers.vector(reg).as_chunks::<4>().0;
                for (quad, source) in words.as_chunks_mut::<4>().0.iter_mut().zip(sources) {
                    *quad = [modified(source[usize::from(lane % 4)]); 4];
                }
            }
            Origin::Coefficient(place) => {
                let quads = words.as_chunks_mut::<4>().0;
                for (quad, source) in quads.iter_mut().zip(extent.coefficients) {
                    *quad = [modified(source[usize::from(place)]); 4];
                }
            }
            Origin::LaneNumber => {
                for (word, lane) in words.iter_mut().zip(0..) {
                    *word = lane;
                }
            }
        }
        room
    }
}

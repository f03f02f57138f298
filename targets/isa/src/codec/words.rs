//! Bit fields of an instruction, and the numbers by which they name operands.

use super::{Checked, Slot, require};
use crate::{Config, Generation, Inst, Operand, Place, Reg, Target};

/// The first bit, counted through all the words of an instruction, and the width. No field spans
/// two words.
#[derive(Clone, Copy)]
pub struct Field(pub u8, pub u8);

impl Field {
    /// A field that an encoding lacks. It holds only 0.
    pub const ABSENT: Self = Self(0, 0);

    pub const fn bit(at: u8) -> Self {
        Self(at, 1)
    }

    /// A bit for each of these one-bit fields that the encoding has.
    pub fn present(fields: &[Self]) -> u8 {
        let widths = fields.iter().rev().map(|field| field.1);
        widths.fold(0, |bits, width| bits << 1 | width)
    }

    pub const fn max(self) -> u32 {
        ((1u64 << self.1) - 1) as u32
    }
}

pub const LITERAL: u32 = 255;
pub const FIRST_VGPR: u32 = 256;

/// gfx9 keeps flat_scratch and xnack_mask where later chips have four more SGPRs.
const GFX9_SPECIALS: u16 = 102;

/// The number of a scalar register. gfx11 exchanged those of m0 and null.
#[inline]
pub fn scalar_code(reg: Reg, target: Target) -> u32 {
    u32::from(match reg {
        Reg::M0 | Reg::NULL if target.generation() >= Generation::Gfx11 => reg.0 ^ 1,
        _ if (Reg::FLAT_SCRATCH..=Reg::XNACK_MASK_HI).contains(&reg) => {
            reg.0 - Reg::FLAT_SCRATCH.0 + GFX9_SPECIALS
        }
        _ => reg.0,
    })
}

fn scalar_reg(code: u32, target: Target) -> Reg {
    match (code as u16, target.generation()) {
        (code @ GFX9_SPECIALS..106, Generation::Gfx9) => {
            Reg(code - GFX9_SPECIALS + Reg::FLAT_SCRATCH.0)
        }
        (code @ (124 | 125), Generation::Gfx11 | Generation::Gfx12) => Reg(code ^ 1),
        (code, _) => Reg(code),
    }
}

/// The longest encoding, apart from a literal: gfx10's image instruction with 13 addresses.
const MAX_WORDS: usize = 5;

/// An instruction's words as they are put together.
pub struct Writer {
    pub config: Config,
    words: [u32; MAX_WORDS],
    count: usize,
    pub literal: Option<u32>,
}

impl Writer {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            words: [0; MAX_WORDS],
            count: 1,
            literal: None,
        }
    }

    /// Sets the bits that name the encoding, and the length without a literal.
    #[inline]
    pub fn start(&mut self, pattern: u32, words: usize) {
        self.words[0] |= pattern;
        self.count = words;
    }

    /// Drops the bits of `value` that the field has no room for.
    #[inline]
    pub fn put(&mut self, field: Field, value: impl Into<u32>) {
        self.words[usize::from(field.0 / 32)] |= (value.into() & field.max()) << (field.0 % 32);
    }

    /// Puts each bit into a field of its own, the lowest first.
    pub fn put_bits(&mut self, fields: &[Field], bits: u8) {
        for (bit, &field) in fields.iter().enumerate() {
            self.put(field, bits >> bit);
        }
    }

    /// The number of a register in a field for results, or for one register file alone. 0 for an
    /// absent operand.
    #[inline]
    pub fn register(&self, operand: Operand) -> u32 {
        match operand.as_reg() {
            Some(reg) if reg.is_vector() => reg.number(),
            Some(reg) => scalar_code(reg, self.config.target),
            None => 0,
        }
    }

    /// The 9-bit number of a source. A constant that is not inline claims the literal word.
    #[inline]
    pub fn source(&mut self, inst: &Inst, index: usize) -> Checked<u32> {
        match inst.srcs[index] {
            Operand::None => Ok(0),
            Operand::Reg { reg, .. } if reg.is_vector() => Ok(FIRST_VGPR + reg.number()),
            Operand::Reg { reg, .. } => Ok(scalar_code(reg, self.config.target)),
            Operand::Const(bits) => self.constant(inst, index, bits),
            Operand::List(_) => Err(Slot::Src(index).fault("does not fit one field")),
        }
    }

    fn constant(&mut self, inst: &Inst, index: usize, bits: u64) -> Checked<u32> {
        let ty = inst.src_type(index, self.config);
        let forced = inst.forced_literals >> index & 1 != 0
            || inst.op.info().srcs[index].place == Place::Literal;
        if let Some(code) = ty.inline_code(bits).filter(|_| !forced) {
            return Ok(code.into());
        }
        if !ty.fits_literal(bits) {
            return Err(Slot::Src(index).fault("does not fit a literal of 32 bits"));
        }
        let word = ty.literal_word(bits);
        if *self.literal.get_or_insert(word) != word {
            return Err(Slot::Src(index).fault("would be a second literal"));
        }
        Ok(LITERAL)
    }

    pub fn len(&self) -> usize {
        self.count + usize::from(self.literal.is_some())
    }

    pub fn words(&self) -> impl Iterator<Item = u32> + use<> {
        self.words.into_iter().take(self.count).chain(self.literal)
    }

    #[inline]
    pub fn append_to(&self, out: &mut Vec<u32>) {
        out.extend(self.words());
    }
}

/// An instruction's words as they are taken apart. Words past the end read as 0 until `finish`
/// objects.
pub struct Reader<'a> {
    pub config: Config,
    words: &'a [u32],
    /// The length without a literal.
    pub count: usize,
    pub has_literal: bool,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u32], config: Config) -> Self {
        Self {
            config,
            words,
            count: 1,
            has_literal: false,
        }
    }

    pub fn get(&self, field: Field) -> u32 {
        self.words
            .get(usize::from(field.0 / 32))
            .map_or(0, |word| word >> (field.0 % 32) & field.max())
    }

    pub fn byte(&self, field: Field) -> u8 {
        self.get(field) as u8
    }

    pub fn flag(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// A bit from each field, the lowest first.
    pub fn bits(&self, fields: &[Field]) -> u8 {
        let bits = fields.iter().rev().map(|&field| self.byte(field));
        bits.fold(0, |bits, bit| bits << 1 | bit)
    }

    pub fn signed(&self, field: Field) -> i32 {
        (self.get(field) << (32 - field.1)) as i32 >> (32 - field.1)
    }

    /// Sets a result from its number in the file that the op writes.
    pub fn def(&self, inst: &mut Inst, index: usize, code: u32) -> Checked {
        let reg = match inst.op.info().defs[index].place {
            Place::Sgpr if code >= 128 => return Err(Slot::Def(index).fault("is not a register")),
            Place::Sgpr => scalar_reg(code, self.config.target),
            Place::Agpr => Reg::agpr(code),
            _ => Reg::vgpr(code),
        };
        inst.defs[index] = Operand::reg(reg, inst.def_dwords(index, self.config));
        Ok(())
    }

    /// Sets a source from its 9-bit number.
    pub fn source(&mut self, inst: &mut Inst, index: usize, code: u32) -> Checked {
        let (ty, place) = (
            inst.src_type(index, self.config),
            inst.op.info().srcs[index].place,
        );
        let dwords = inst.src_dwords(index, self.config);
        inst.srcs[index] = match code {
            FIRST_VGPR.. if place == Place::Agpr => {
                Operand::reg(Reg::agpr(code - FIRST_VGPR), dwords)
            }
            FIRST_VGPR.. => Operand::reg(Reg::vgpr(code - FIRST_VGPR), dwords),
            0..128 | 235..=238 | 251..=253 => {
                Operand::reg(scalar_reg(code, self.config.target), dwords)
            }
            LITERAL => {
                self.has_literal = true;
                let bits = ty.literal_value(self.words.get(self.count).copied().unwrap_or(0));
                inst.forced_literals |=
                    u8::from(place != Place::Literal && ty.is_inline(bits)) << index;
                Operand::Const(bits)
            }
            _ => Operand::Const(
                ty.inline_value(code as u16)
                    .ok_or(Slot::Src(index).fault("has a reserved number"))?,
            ),
        };
        Ok(())
    }

    pub fn finish(self) -> Checked<usize> {
        let count = self.count + usize::from(self.has_literal);
        require(
            count <= self.words.len(),
            "the code ends inside the instruction",
        )
        .map(|()| count)
    }
}

/// The same registers in the AGPR file, if the operand is in VGPRs and `agpr` is set.
pub fn in_file(operand: Operand, agpr: bool) -> Operand {
    match operand {
        Operand::Reg { reg, dwords } if agpr && reg.is_vgpr() => {
            Operand::reg(Reg::agpr(reg.number()), dwords)
        }
        _ => operand,
    }
}

pub fn is_agpr(operand: Operand) -> bool {
    operand.as_reg().is_some_and(Reg::is_agpr)
}

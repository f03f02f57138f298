//! The address of an image instruction: its coordinates, and all else that its form asks for.
//!
//! The op table says which value lies in which dword, or half of one. Wherever the encoding can
//! name each dword by itself it does, so that no value is copied into a tuple. The allocator then
//! still tries to put them side by side, since that encoding is the shorter.

use super::ImageAccess;
use crate::Selection;
use crate::alu::{Half, Side};
use arrayvec::ArrayVec;
use shc_isa::Op::v_lshl_or_b32;
use shc_isa::{self as isa, AddressPart, TexelMods, VgprList};
use shc_machine::{Class, Operand};
use shc_nir::{Dim, Op, Value};

/// The dwords of an address, or the operands that hold them.
type Parts = ArrayVec<Operand, { VgprList::CAPACITY }>;

/// The bits that the hardware reads of the offset along each axis.
const OFFSET_MASK: u32 = 0x3f;
/// The middle of the only row of a 1D image that is stored as 2D.
pub(super) const MIDDLE_OF_ROW: Operand = Operand::constant(0.5f32.to_bits());
/// 0.5 as an f16.
const HALF_OF_ONE_F16: u32 = 0x3800;

/// Where a value of the address comes from.
#[derive(Clone, Copy)]
enum Source {
    Component(Value, u8),
    Word(Operand),
}

impl Selection<'_> {
    /// The operands of the address, in VGPRs.
    pub(super) fn image_address(
        &mut self,
        access: &ImageAccess,
        column: isa::Image,
        texel: TexelMods,
    ) -> Option<Parts> {
        let target = self.config.target;
        let mut dwords = Parts::new();
        for slots in column
            .address(texel, target)
            .chunk_by(|a, b| a.dword == b.dword)
        {
            let first = self.address_source(access, slots[0].part)?;
            dwords.push(match slots {
                [_, second] => {
                    let second = self.address_source(access, second.part)?;
                    self.pair_of_halves(first, second)
                }
                // The bits above a lone half may be anything.
                _ => self.word_of(first),
            });
        }

        if self.has_strict_coordinates(access.value) {
            let tuple = self.strict_address(access.operands.coord?, &dwords)?;
            return Some(Parts::from_iter([tuple]));
        }
        if let Some(tuple) = self.existing_tuple(Class::vector(dwords.len() as u8), &dwords) {
            return Some(Parts::from_iter([tuple]));
        }
        let mut parts = Parts::new();
        let mut rest = &dwords[..];
        for size in column.address_groups(texel, target) {
            let (group, later) = rest.split_at(size.into());
            rest = later;
            parts.push(match *group {
                [unread] if unread.is_undefined() => parts[0],
                [dword] => self.in_vgprs(dword),
                _ => self.address_tuple(access, group),
            });
        }
        Some(parts)
    }

    /// If the tuple is just the coordinates, it is their `vec`. All accesses to that place then
    /// share it.
    fn address_tuple(&mut self, access: &ImageAccess, dwords: &[Operand]) -> Operand {
        let size = dwords.len() as u8;
        if let Some(coord) = access.operands.coord
            && let vector = self.selected(coord).operand
            && vector.is_vector()
            && vector.dwords() == size
            && (0..size).all(|at| self.dword(vector, at) == dwords[usize::from(at)])
        {
            return vector;
        }
        self.collect_as(Class::vector(size), dwords)
    }

    fn address_source(&mut self, access: &ImageAccess, part: AddressPart) -> Option<Source> {
        let operands = &access.operands;
        let scalar = |value: Option<Value>| Some(Source::Component(value?, 0));
        // A 1D image that is stored as 2D does not change along its second axis.
        let gradient = |vector: Value, axis: u8| {
            if axis < self.nir[vector].ty.components {
                Source::Component(vector, axis)
            } else {
                Source::Word(Operand::ZERO)
            }
        };
        match part {
            AddressPart::Offset => Some(Source::Word(self.packed_offset(operands.offset?))),
            AddressPart::Bias => scalar(operands.bias),
            AddressPart::Reference => scalar(operands.comparator),
            AddressPart::Ddx(axis) => Some(gradient(operands.ddx?, axis)),
            AddressPart::Ddy(axis) => Some(gradient(operands.ddy?, axis)),
            AddressPart::Coordinate(index) => self.coordinate(access, index),
            AddressPart::Lod => scalar(operands.lod),
            AddressPart::Clamp => scalar(operands.min_lod),
        }
    }

    /// One of the coordinates that the hardware's shape of the image has.
    fn coordinate(&self, access: &ImageAccess, mut index: u8) -> Option<Source> {
        let coord = access.operands.coord?;
        let ty = self.nir[coord].ty;
        if access.image.dim == Dim::D1 && self.config.info().lacks_1d_images && index > 0 {
            // The image is 2D, with one row. A sample aims at its middle, so as to blend no border.
            if index == 1 {
                return Some(Source::Word(match (access.op.samples(), ty.bits) {
                    (false, _) => Operand::ZERO,
                    (true, 16) => Operand::constant(HALF_OF_ONE_F16),
                    (true, _) => MIDDLE_OF_ROW,
                }));
            }
            index -= 1;
        }
        Some(match access.operands.sample {
            _ if index < ty.components => Source::Component(coord, index),
            Some(sample) => Source::Component(sample, 0),
            // A query of the LOD has a place for the layer, but does not depend on it.
            None => Source::Word(Operand::undefined(1)),
        })
    }

    /// A dword that has the value from its bit 0 on.
    fn word_of(&mut self, source: Source) -> Operand {
        match source {
            Source::Word(word) => word,
            Source::Component(value, index) => {
                self.component(value, index, self.nir[value].ty.bits)
            }
        }
    }

    fn pair_of_halves(&mut self, low: Source, high: Source) -> Operand {
        let [low, high] = [low, high].map(|source| match source {
            Source::Word(word) => Half::low(word),
            Source::Component(value, _) if self.nir[value].ty.components == 1 => self.half(value),
            Source::Component(vector, index) => self.half_of(vector, index),
        });
        if high.word.is_undefined() && low.side == Side::Low {
            return low.word;
        }
        let high = if high.word.is_undefined() { low } else { high };
        self.pack_halves(low, high)
    }

    /// The offset along each axis, in a byte of its own. Mostly they are constants.
    fn packed_offset(&mut self, offset: Value) -> Operand {
        let mut constant = 0;
        let mut variable = Operand::ZERO;
        for axis in 0..self.nir[offset].ty.components {
            let along = self.component(offset, axis, 32);
            let shift = 8 * u32::from(axis);
            if let Some(bits) = along.bits() {
                constant |= (bits as u32 & OFFSET_MASK) << shift;
                continue;
            }
            let field = self.word_op(Op::Iand, along, Operand::constant(OFFSET_MASK));
            variable = if shift == 0 {
                field
            } else {
                self.valu(v_lshl_or_b32, [field, Operand::constant(shift), variable])
            };
        }
        self.word_op(Op::Ior, variable, Operand::constant(constant))
    }
}

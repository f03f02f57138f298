//! Spreads an address over the sources of a memory instruction and its offset field.
//!
//! The hardware adds up to three terms for free. Which they are depends on the space:
//!
//! | Space   | In VGPRs             | In SGPRs             | In the instruction |
//! |---------|----------------------|----------------------|--------------------|
//! | LDS     | The offset           |                      | A constant         |
//! | Buffer  | The offset, if any   | The descriptor       | A constant         |
//! | Texels  | The index            | The descriptor       |                    |
//! | Scratch | The offset, or ...   | ... the offset       | A constant         |
//! | Global  | A 32-bit offset      | A 64-bit address     | A constant         |
//! | Global  | A 64-bit address     |                      | A constant         |

use crate::Selection;
use crate::alu::{Direction, Unit};
use crate::builder::{Pair, Sources};
use shc_isa::{Reg, Space};
use shc_machine::{MemoryModifiers, Operand};
use shc_nir::{Access, Op};

/// The bytes of the widest NIR access. Its later parts add less than this to the constant.
const WIDEST_ACCESS: i32 = 64;

/// The greatest offset that an LDS instruction holds.
const MOST_LDS_OFFSET: i32 = 0xffff;

/// Where an access goes: `offset + constant` bytes into `resource`.
#[derive(Clone, Copy)]
pub struct Location {
    pub space: Space,
    /// A descriptor, a 64-bit address, or `OFF`.
    pub resource: Operand,
    /// The number of a texel in a texel buffer, whose descriptor has the stride. The offset is 0.
    pub index: Option<Operand>,
    pub offset: Operand,
    pub constant: i32,
    pub access: Access,
}

impl Location {
    pub fn advanced(self, bytes: u8) -> Self {
        let constant = self.constant.wrapping_add(bytes.into());
        Self { constant, ..self }
    }
}

/// A location as an instruction takes it.
pub struct Address {
    /// The sources that come before the data.
    pub sources: Sources,
    pub modifiers: MemoryModifiers,
}

/// An offset as the two terms that the hardware adds.
pub struct SplitOffset {
    /// What needs a register, if anything does.
    pub register: Option<Operand>,
    /// What the instruction's field holds.
    pub field: i32,
}

impl Selection<'_> {
    /// The terms of a global address add up in 64 bits. So a constant that the field cannot hold
    /// must not join the 32-bit offset, where the sum could wrap; it joins the address.
    pub(super) fn without_wrapping_offset(&mut self, location: Location) -> Location {
        if location.space != Space::Global || location.constant == 0 {
            return location;
        }
        let cannot_wrap = match location.offset.bits() {
            Some(offset) => {
                let sum = offset as i64 + i64::from(location.constant);
                (0..=i64::from(i32::MAX)).contains(&sum)
            }
            None => {
                let most = self.config.info().global_offset.end() - WIDEST_ACCESS;
                (0..=most).contains(&location.constant)
            }
        };
        if cannot_wrap {
            location
        } else {
            self.with_constant_in_address(location)
        }
    }

    /// Adds the constant of a global location to its 64-bit address.
    pub(super) fn with_constant_in_address(&mut self, location: Location) -> Location {
        let unit = Unit::of(&[location.resource]);
        let address = self.pair(location.resource);
        let constant = self.pair(Operand::signed(location.constant, 2));
        Location {
            resource: self.wide_sum(unit, Direction::Add, address, constant),
            constant: 0,
            ..location
        }
    }

    /// The sum of a 64-bit address and an unsigned 32-bit offset.
    pub(super) fn add_offset(&mut self, unit: Unit, address: Operand, offset: Operand) -> Operand {
        let address = self.pair(address);
        self.wide_sum(unit, Direction::Add, address, Pair::zero_extended(offset))
    }

    /// Splits `offset + constant` for a field that holds 0 to `most`.
    pub(super) fn split_offset(
        &mut self,
        offset: Operand,
        constant: i32,
        most: i32,
    ) -> SplitOffset {
        if let Some(offset) = offset.bits() {
            // The register gets a multiple of the field's range. Accesses near each other then
            // have the same one, and can share it.
            let total = (offset as u32).wrapping_add_signed(constant);
            let field = total % (most as u32 + 1);
            let rest = total - field;
            return SplitOffset {
                register: (rest != 0).then_some(Operand::constant(rest)),
                field: field as i32,
            };
        }
        if (0..=most).contains(&constant) {
            return SplitOffset {
                register: Some(offset),
                field: constant,
            };
        }
        SplitOffset {
            register: Some(self.word_op(Op::Iadd, offset, Operand::signed(constant, 1))),
            field: 0,
        }
    }

    /// A location for an instruction of the vector unit.
    pub(super) fn address(&mut self, location: Location) -> Address {
        let info = self.config.info();
        let most = match location.space {
            Space::Lds => MOST_LDS_OFFSET,
            Space::Buffer => *info.buffer_offset.end(),
            _ => *info.global_offset.end(),
        };
        let SplitOffset { register, field } =
            self.split_offset(location.offset, location.constant, most);
        let sources: &[Operand] = match location.space {
            Space::Lds => &[self.in_vgprs(register.unwrap_or(Operand::ZERO))],
            Space::Buffer => &self.buffer_sources(location.resource, location.index.or(register)),
            Space::Scratch => &self.scratch_sources(register),
            _ => &self.global_sources(location.resource, register),
        };
        Address {
            sources: sources.iter().copied().collect(),
            modifiers: MemoryModifiers {
                offset: field,
                offen: location.space == Space::Buffer && register.is_some(),
                idxen: location.index.is_some(),
                ..MemoryModifiers::default()
            },
        }
    }

    fn buffer_sources(&mut self, descriptor: Operand, offset: Option<Operand>) -> [Operand; 3] {
        // Even a uniform offset goes in a VGPR: the bounds check may leave the scalar one out.
        let vector_offset = offset.map_or(Operand::OFF, |offset| self.in_vgprs(offset));
        let descriptor = self.in_sgprs(descriptor);
        [vector_offset, descriptor, self.no_scalar_offset()]
    }

    /// A buffer instruction's scalar offset of 0.
    pub(super) fn no_scalar_offset(&self) -> Operand {
        if self.config.info().buffer_constant_soffset {
            Operand::ZERO
        } else {
            Operand::fixed(Reg::NULL, 1)
        }
    }

    /// The vector offset and the scalar one. Some chips must have one of them, even if it is 0.
    fn scratch_sources(&mut self, offset: Option<Operand>) -> [Operand; 2] {
        match offset {
            Some(offset) if offset.is_vector() => [offset, Operand::OFF],
            Some(offset) => [Operand::OFF, self.in_sgprs(offset)],
            None if self.config.info().scratch_without_address => [Operand::OFF, Operand::OFF],
            None => [Operand::OFF, self.in_sgprs(Operand::ZERO)],
        }
    }

    /// The vector term and the scalar one. With an address in SGPRs the VGPR cannot be left out.
    fn global_sources(&mut self, address: Operand, offset: Option<Operand>) -> [Operand; 2] {
        if !address.is_vector() {
            let offset = self.in_vgprs(offset.unwrap_or(Operand::ZERO));
            return [offset, self.in_sgprs(address)];
        }
        match offset {
            Some(offset) => [self.add_offset(Unit::Vector, address, offset), Operand::OFF],
            None => [address, Operand::OFF],
        }
    }
}

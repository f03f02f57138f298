//! Buffer descriptors: where an access goes, and whether it is in range.

use shc_isa::{Generation, Operand};

use crate::registers::Registers;

#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    pub base: u64,
    pub records: u64,
    stride: u64,
    /// The records whose elements are interleaved, if the buffer is swizzled.
    interleaved: Option<u64>,
    /// The size of those elements.
    element_bytes: u64,
    /// A lane's number is added to its index.
    adds_lane: bool,
    check: Check,
}

/// What must be below what for an access to be in range.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Check {
    /// The offset, below the records, which count bytes.
    Raw,
    /// The index, below the records.
    Index,
    /// That, and the offset below the stride.
    IndexAndOffset,
    /// Only a buffer without records fails.
    Nothing,
    /// The descriptor has no format, which marks it as unbound.
    Unbound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    Inside,
    Outside,
    /// Outside only if the scalar offset counts in the check, on which AMD's own sources disagree.
    Doubtful,
}

impl Descriptor {
    pub fn read(
        registers: &Registers,
        operand: Operand,
        generation: Generation,
        is_indexed: bool,
    ) -> Self {
        let first = operand.as_reg().unwrap_or_default();
        let half = |index| {
            if first.is_widthless() {
                0
            } else {
                registers.scalar(first.offset(index), 2)
            }
        };
        let low = half(0);
        let high = half(2);
        let stride = low >> 48 & 0x3fff;
        let word3 = high >> 32;
        let swizzle_bits = if generation >= Generation::Gfx11 {
            low >> 62
        } else {
            low >> 63
        };
        let adds_lane = word3 >> 23 & 1 != 0;
        let check = match (generation, word3 >> 28 & 3) {
            (Generation::Gfx9, _) if adds_lane => Check::Nothing,
            (Generation::Gfx9, _) if word3 >> 15 & 0xf == 0 => Check::Unbound,
            (Generation::Gfx9, _) if stride != 0 && is_indexed => Check::Index,
            (Generation::Gfx9, _) => Check::Raw,
            _ if word3 >> 12 & 0x7f == 0 && !adds_lane => Check::Unbound,
            (_, 0) => Check::IndexAndOffset,
            (_, 1) => Check::Index,
            (_, 2) => Check::Nothing,
            _ if swizzle_bits != 0 && stride != 0 => Check::IndexAndOffset,
            _ => Check::Raw,
        };
        let interleaved = (swizzle_bits != 0).then_some(8 << (word3 >> 21 & 3));
        let base = ((low << 16) as i64 >> 16) as u64;
        Self {
            base,
            records: high & 0xffff_ffff,
            stride,
            interleaved,
            element_bytes: if swizzle_bits == 3 { 16 } else { 4 },
            adds_lane,
            check,
        }
    }

    pub fn is_swizzled(&self) -> bool {
        self.interleaved.is_some()
    }

    pub fn swizzles_vectors(&self) -> bool {
        self.element_bytes == 16
    }

    pub fn index_of(&self, index: u32, lane: usize) -> u64 {
        u64::from(index) + if self.adds_lane { lane as u64 } else { 0 }
    }

    /// The bytes that a scalar load may reach.
    pub fn scalar_size(&self) -> u64 {
        self.records * self.stride.max(1)
    }

    pub fn address(&self, index: u64, offset: u64, scalar_offset: u64) -> u64 {
        let start = self.base.wrapping_add(scalar_offset);
        start.wrapping_add(self.distance(index, offset))
    }

    /// The distance from the base.
    fn distance(&self, index: u64, offset: u64) -> u64 {
        match self.interleaved {
            Some(records) => {
                let element = self.element_bytes;
                (index / records * self.stride + offset / element * element) * records
                    + index % records * element
                    + offset % element
            }
            None => index * self.stride + offset,
        }
    }

    /// For an access that ends just before byte `end` of its record.
    pub fn range(&self, index: u64, end: u64, scalar_offset: u64) -> Range {
        let is_inside = match self.check {
            Check::Raw if end <= self.records && end + scalar_offset > self.records => {
                return Range::Doubtful;
            }
            Check::Raw => end <= self.records,
            Check::Index => index < self.records,
            Check::IndexAndOffset => index < self.records && end <= self.stride,
            Check::Nothing => self.records != 0,
            Check::Unbound => false,
        };
        if is_inside {
            Range::Inside
        } else {
            Range::Outside
        }
    }
}

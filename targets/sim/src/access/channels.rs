//! Channels between a texel and the registers of an image or typed buffer instruction.

use shc_isa::{Reg, TargetInfo};
use shc_texture::{Fetched, Numeric, Texel};

use crate::float::{F16, F32, Rounding};
use crate::registers::{Registers, lanes_of};

/// Which channels an instruction moves, and how they lie in its registers.
#[derive(Clone, Copy)]
pub struct Channels {
    /// A bit for each. They fill the registers without gaps.
    pub mask: u8,
    /// Each takes half a register.
    pub d16: bool,
    /// The halves that come before the first.
    pub skipped_halves: usize,
    /// What the format's channels mean, which decides how they narrow and widen.
    pub numeric: Numeric,
}

impl Channels {
    /// Each channel, with its register and the first of its bits there.
    fn places(self, first: Reg) -> impl Iterator<Item = (usize, Reg, u32)> {
        let halves_each = if self.d16 { 1 } else { 2 };
        let halves = (self.skipped_halves as u32..).step_by(halves_each);
        let channels = lanes_of(self.mask.into()).zip(halves);
        channels.map(move |(channel, half)| (channel, first.offset(half / 2), half % 2 * 16))
    }

    /// Writes the results of these lanes.
    pub fn write(
        self,
        registers: &mut Registers,
        chip: &TargetInfo,
        first: Reg,
        lanes: u64,
        results: &[Fetched],
    ) {
        for (channel, reg, shift) in self.places(first) {
            let row = registers.vector_mut(reg);
            let values = lanes_of(lanes).map(|lane| (lane, results[lane].texel[channel]));
            if !self.d16 {
                values.for_each(|(lane, value)| row[lane] = value);
                continue;
            }
            let follows_own_half = shift != 0 && self.skipped_halves == 0;
            let kept = if chip.d16_keeps_other_half || follows_own_half {
                !(0xffff << shift)
            } else {
                0
            };
            for (lane, value) in values {
                row[lane] = row[lane] & kept | u32::from(self.narrow(value)) << shift;
            }
        }
    }

    /// The texel that one lane stores.
    pub fn read(self, registers: &Registers, chip: &TargetInfo, first: Reg, lane: usize) -> Texel {
        let mut texel = [0; 4];
        for (index, (channel, reg, shift)) in self.places(first).enumerate() {
            let word = registers.vector(reg)[lane];
            let value = if self.d16 {
                self.widen((word >> shift) as u16)
            } else {
                word
            };
            if index == 0 && chip.stores_repeat_first_channel {
                texel.fill(value);
            }
            texel[channel] = value;
        }
        texel
    }

    /// Integers saturate. How a chip rounds floats is not published.
    fn narrow(self, value: u32) -> u16 {
        match self.numeric {
            Numeric::Uint => value.min(u16::MAX.into()) as u16,
            Numeric::Sint => (value as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u16,
            _ => F16.narrow(F32.widen(value.into()), Rounding::NearestEven) as u16,
        }
    }

    fn widen(self, half: u16) -> u32 {
        match self.numeric {
            Numeric::Uint => half.into(),
            Numeric::Sint => half as i16 as u32,
            _ => widen_half(half).to_bits(),
        }
    }
}

/// The float that 16 bits stand for.
pub fn widen_half(half: u16) -> f32 {
    f32::from_bits(F32.narrow(F16.widen(half.into()), Rounding::NearestEven) as u32)
}

//! What each atomic operation leaves in memory.

use shc_isa::Atomic;

use crate::float::{Arithmetic, F16, F32, F64, Format, Mode, Rounding};

const BF16: Format = Format {
    exponent_bits: 8,
    fraction_bits: 7,
};

#[derive(Clone, Copy)]
pub struct Update {
    pub atomic: Atomic,
    pub bytes: usize,
    /// The denormal modes that apply.
    pub mode: Mode,
}

impl Update {
    /// `other` is the value to compare with, or the bits that a masked or sets.
    pub fn apply(self, old: u64, data: u64, other: u64) -> u64 {
        let spare = 64 - 8 * self.bytes;
        let is_less = ((data << spare) as i64) < (old << spare) as i64;
        let format = if self.bytes == 8 { F64 } else { F32 };
        let packed_sum = |format| {
            let half = |first: u32| {
                self.float(
                    format,
                    Arithmetic::add,
                    old >> first & 0xffff,
                    data >> first & 0xffff,
                )
            };
            half(0) | half(16) << 16
        };
        let data_if = |is_taken: bool| if is_taken { data } else { old };
        match self.atomic {
            Atomic::Swap => data,
            Atomic::CompareSwap => data_if(old == other),
            Atomic::Add => old.wrapping_add(data),
            Atomic::Sub => old.wrapping_sub(data),
            Atomic::ReverseSub => data.wrapping_sub(old),
            Atomic::ClampedSub => old.saturating_sub(data),
            Atomic::ConditionalSub => old.checked_sub(data).unwrap_or(old),
            Atomic::SignedMin => data_if(is_less),
            Atomic::SignedMax => data_if(!is_less),
            Atomic::UnsignedMin => old.min(data),
            Atomic::UnsignedMax => old.max(data),
            Atomic::And => old & data,
            Atomic::Or => old | data,
            Atomic::Xor => old ^ data,
            Atomic::MaskedOr => old & !data | other,
            Atomic::Increment if old >= data => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > data => data,
            Atomic::Decrement => old - 1,
            Atomic::FloatAdd => self.float(format, Arithmetic::add, old, data),
            Atomic::FloatMin => self.float(format, Arithmetic::min, old, data),
            Atomic::FloatMax => self.float(format, Arithmetic::max, old, data),
            Atomic::FloatCompareSwap => data_if(self.read(format, old) == self.read(format, other)),
            Atomic::PackedF16Add => packed_sum(F16),
            Atomic::PackedBf16Add => packed_sum(BF16),
        }
    }

    fn read(self, format: Format, bits: u64) -> f64 {
        format.widen(if self.mode.keeps_input_denormals(format) {
            bits
        } else {
            format.flush(bits)
        })
    }

    /// Atomics always round to nearest.
    fn float(
        self,
        format: Format,
        operation: fn(Arithmetic, f64, f64) -> f64,
        old: u64,
        data: u64,
    ) -> u64 {
        let unit = Arithmetic {
            format,
            rounding: Rounding::NearestEven,
            ieee: false,
        };
        let bits = format.narrow(
            operation(unit, self.read(format, old), self.read(format, data)),
            unit.rounding,
        );
        if self.mode.keeps_output_denormals(format) {
            bits
        } else {
            format.flush(bits)
        }
    }
}

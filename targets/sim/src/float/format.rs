//! The three float formats, and the way from their bits to an `f64` and back.

/// In the order of the mode register's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

pub const F16: Format = Format {
    exponent_bits: 5,
    fraction_bits: 10,
};
pub const F32: Format = Format {
    exponent_bits: 8,
    fraction_bits: 23,
};
pub const F64: Format = Format {
    exponent_bits: 11,
    fraction_bits: 52,
};

/// A finite number: `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Parts {
    pub fn of(value: f64) -> Self {
        let (field, fraction) = F64.fields(value.to_bits());
        let significand = u128::from(fraction | u64::from(field != 0) << F64.fraction_bits);
        Self {
            negative: value.is_sign_negative(),
            significand,
            exponent: field.max(1) + F64.least_exponent() - 1,
        }
    }

    /// The exponent of the power of two just above the magnitude.
    pub fn top(self) -> i32 {
        self.exponent + (u128::BITS - self.significand.leading_zeros()) as i32
    }
}

impl Format {
    pub const fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent of the least denormal.
    const fn least_exponent(self) -> i32 {
        1 - self.bias() - self.fraction_bits as i32
    }

    /// The exponent field and the fraction.
    pub const fn fields(self, bits: u64) -> (i32, u64) {
        (
            ((bits & self.infinity()) >> self.fraction_bits) as i32,
            bits & ((1 << self.fraction_bits) - 1),
        )
    }

    /// A denormal becomes the zero of its sign.
    pub const fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    /// The bit that `v_cmp_class` tests for this value.
    pub fn class(self, bits: u64) -> u32 {
        let (field, fraction) = self.fields(bits);
        let is_special = bits & self.infinity() == self.infinity();
        let size = match (field, fraction) {
            (_, 1..) if is_special => return (fraction >> (self.fraction_bits - 1)) as u32,
            _ if is_special => 3,
            (0, 0) => 0,
            (0, _) => 1,
            _ => 2,
        };
        if bits & self.sign() == 0 {
            6 + size
        } else {
            5 - size
        }
    }

    /// The same value as an `f64`. A NaN keeps its payload, and stays signalling if it was.
    pub fn widen(self, bits: u64) -> f64 {
        if self == F64 {
            return f64::from_bits(bits);
        }
        let (field, fraction) = self.fields(bits);
        let aligned = fraction << (F64.fraction_bits - self.fraction_bits);
        let magnitude = match field {
            0 => (fraction as f64 * power_of_two(self.least_exponent())).to_bits(),
            _ if bits & self.infinity() == self.infinity() => F64.infinity() | aligned,
            _ => power_of_two(field - self.bias()).to_bits() | aligned,
        };
        f64::from_bits(magnitude | u64::from(bits & self.sign() != 0) << 63)
    }

    /// The bits of `value` rounded to this format. A NaN keeps the top of its payload.
    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        if self == F64 {
            return value.to_bits();
        }
        if !value.is_finite() {
            let payload = F64.fields(value.to_bits()).1 >> (F64.fraction_bits - self.fraction_bits);
            let sign = if value.is_sign_negative() {
                self.sign()
            } else {
                0
            };
            return sign | self.infinity() | payload.max(value.is_nan().into());
        }
        if self == F32 && rounding == Rounding::NearestEven {
            return (value as f32).to_bits().into();
        }
        self.round(Parts::of(value), rounding)
    }

    /// The bits of a number of at most 127 significant bits, rounded to this format.
    pub fn round(self, number: Parts, rounding: Rounding) -> u64 {
        let sign = if number.negative { self.sign() } else { 0 };
        if number.significand == 0 {
            return sign;
        }
        let away = rounding
            == if number.negative {
                Rounding::Down
            } else {
                Rounding::Up
            };
        if number.top() > self.bias() + 1 {
            return sign
                | (self.infinity() - u64::from(!away && rounding != Rounding::NearestEven));
        }
        let last_place = (number.top() - 1 - self.fraction_bits as i32).max(self.least_exponent());
        // Two bits stay below the last place: the half, and whether anything lies under that.
        let guarded =
            shift_keeping_sticky(number.significand, number.exponent - last_place + 2) as u64;
        let round_up = match rounding {
            Rounding::NearestEven => guarded & 2 != 0 && guarded & 5 != 0,
            _ => away && guarded & 3 != 0,
        };
        // The leading bit adds one to the exponent field, and so does a carry out of the fraction.
        let field = (last_place - self.least_exponent()) as u64;
        sign | ((field << self.fraction_bits) + (guarded >> 2) + u64::from(round_up))
    }
}

/// `value * 2^places`, with the lowest bit set if any bit falls off.
pub fn shift_keeping_sticky(value: u128, places: i32) -> u128 {
    match places {
        0.. => value << places,
        -127.. => value >> -places | u128::from(value << (128 + places) != 0),
        _ => u128::from(value != 0),
    }
}

/// For the exponent of a normal `f64`.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64.bias()) as u64) << F64.fraction_bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::f16;
    use pretty_assertions::assert_eq;

    #[test]
    fn every_half_survives_the_round_trip() {
        for bits in 0..=u16::MAX {
            let value = F16.widen(bits.into());
            assert!(value.is_nan() || value == f16::from_bits(bits).to_f64());
            assert_eq!(F16.narrow(value, Rounding::Up), bits.into());
        }
    }

    #[test]
    fn the_quick_widening_of_halves_agrees_with_the_library() {
        for bits in 0..=u16::MAX {
            let ours = shc_texture::half_to_float(bits);
            assert_eq!(ours.to_bits(), f16::from_bits(bits).to_f32().to_bits());
        }
    }

    #[test]
    fn rounding_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let fraction = random.u64(..1 << 52) & u64::MAX << random.u32(..52);
            let value = f64::from_bits(random.u64(860..1160) << 52 | fraction);
            let round =
                |value, rounding| f32::from_bits(F32.round(Parts::of(value), rounding) as u32);
            assert_eq!(round(value, Rounding::NearestEven), value as f32);
            let below = round(value, Rounding::Down);
            let above = round(value, Rounding::Up);
            assert!(f64::from(below) <= value && value < below.next_up().into());
            assert!(f64::from(above.next_down()) < value && value <= above.into());
            assert_eq!(round(-value, Rounding::TowardZero), -below);
            let single = value as f32;
            assert_eq!(
                F16.narrow(single.into(), Rounding::NearestEven),
                f16::from_f32(single).to_bits().into()
            );
        }
    }
}

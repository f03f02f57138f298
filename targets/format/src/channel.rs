//! One channel between its stored bits and the 32 bits that a shader has, by Vulkan's rules.
//!
//! Where Vulkan leaves a choice, a store rounds to the nearest even value, and clamps an integer
//! that does not fit.

use std::sync::LazyLock;

use half::f16;

use crate::{Numeric, Texel};

/// The exponent of a 10-bit, 11-bit, 16-bit or shared-exponent float has five bits.
const EXPONENT_BITS: u32 = 5;
const EXPONENT_BIAS: i32 = 15;
const SHARED_MANTISSA_BITS: u32 = 9;

/// The linear value of each sRGB byte.
static FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| from_srgb(byte as f64) as f32));
/// The linear value at which each sRGB byte gives way to the next.
static SRGB_STEPS: LazyLock<[f64; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| from_srgb(byte as f64 + 0.5)));

fn from_srgb(byte: f64) -> f64 {
    match byte / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    }
}

#[inline]
pub fn mask(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// The float that the bits of a half stand for. A NaN keeps its payload, and becomes quiet.
///
/// It has no branch and no call, so that a loop over channels or lanes vectorises.
#[inline(always)]
pub fn half_to_float(half: u16) -> f32 {
    const DIFFERENCE_OF_BIASES: u32 = (127 - 15) << 23;
    const LEAST_DENORMAL: f32 = 1.0 / (1 << 24) as f32;
    const INFINITY: i32 = 0x7c00;
    const QUIET: u32 = 1 << 22;
    let magnitude = i32::from(half & 0x7fff);
    let normal = ((magnitude as u32) << 13) + DIFFERENCE_OF_BIASES;
    let denormal = (magnitude as f32 * LEAST_DENORMAL).to_bits();
    let finite = if magnitude < 0x400 { denormal } else { normal };
    let exponent = u32::from(magnitude >= INFINITY) * f32::INFINITY.to_bits();
    let quiet = u32::from(magnitude > INFINITY) * QUIET;
    f32::from_bits(u32::from(half & 0x8000) << 16 | finite | exponent | quiet)
}

#[inline(always)]
pub fn unpack(numeric: Numeric, width: u32, field: u32) -> u32 {
    let signed = ((field << (32 - width)) as i32) >> (32 - width);
    let value = match numeric {
        Numeric::Uint => return field,
        Numeric::Sint => return signed as u32,
        Numeric::Float if width == 32 => return field,
        Numeric::Float if width == 16 => half_to_float(field as u16),
        // A narrower float is a half without its sign and the end of its mantissa.
        Numeric::Float => half_to_float((field << (15 - width)) as u16),
        Numeric::Unorm => field as f32 / mask(width) as f32,
        Numeric::Snorm => (signed as f32 / (mask(width) >> 1) as f32).max(-1.0),
        Numeric::Uscaled => field as f32,
        Numeric::Sscaled => signed as f32,
        Numeric::Srgb => FROM_SRGB[field as usize & 0xff],
    };
    value.to_bits()
}

#[inline(always)]
pub fn pack(numeric: Numeric, width: u32, channel: u32) -> u32 {
    let float = f32::from_bits(channel);
    let value = f64::from(float);
    let most = i64::from(mask(width));
    let most_signed = most >> 1;
    let field = match numeric {
        Numeric::Uint => i64::from(channel).min(most),
        Numeric::Sint => i64::from(channel as i32).clamp(-most_signed - 1, most_signed),
        Numeric::Float if width == 32 => channel.into(),
        Numeric::Float if width == 16 => f16::from_f32(float).to_bits().into(),
        Numeric::Float => pack_unsigned_float(width - EXPONENT_BITS, value).into(),
        Numeric::Unorm => rounded(value * most as f64, 0, most),
        Numeric::Snorm => rounded(value * most_signed as f64, -most_signed, most_signed),
        Numeric::Uscaled => rounded(value, 0, most),
        Numeric::Sscaled => rounded(value, -most_signed - 1, most_signed),
        Numeric::Srgb => SRGB_STEPS.partition_point(|&step| step <= value) as i64,
    };
    (field & most) as u32
}

/// The nearest integer within bounds, or the even one of two. A NaN gives 0.
#[inline(always)]
fn rounded(value: f64, least: i64, most: i64) -> i64 {
    // Floats of this size are 1 apart, so the sum rounds, and its bits count the integers. Plain
    // x86-64 has no instruction that rounds, and would call a function.
    const WHOLE: f64 = (3u64 << 51) as f64;
    let number = if value.is_nan() { 0.0 } else { value };
    (number.clamp(least as f64, most as f64) + WHOLE).to_bits() as i64 - WHOLE.to_bits() as i64
}

/// The exponent of a positive number's leading bit, but at least `least`.
fn exponent_of(value: f64, least: i32) -> i32 {
    ((value.to_bits() >> 52) as i32 - 1023).max(least)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A negative value becomes 0, and a finite one stays finite.
fn pack_unsigned_float(mantissa_bits: u32, value: f64) -> u32 {
    let infinity = mask(EXPONENT_BITS) << mantissa_bits;
    if value.is_nan() {
        return infinity | 1 << (mantissa_bits - 1);
    }
    if value <= 0.0 {
        return 0;
    }
    if value.is_infinite() {
        return infinity;
    }
    let least_exponent = 1 - EXPONENT_BIAS;
    let exponent = exponent_of(value, least_exponent);
    let scaled = value * power_of_two(mantissa_bits as i32 - exponent);
    let significand = rounded(scaled, 0, u32::MAX.into());
    // The significand's leading bit, which a denormal lacks, adds the last 1 to the exponent.
    let bits = (((exponent - least_exponent) as u32) << mantissa_bits) + significand as u32;
    bits.min(infinity - 1)
}

/// What 1 in a mantissa is worth, given the exponent's field.
fn shared_unit(exponent: i32) -> f64 {
    power_of_two(exponent - EXPONENT_BIAS - SHARED_MANTISSA_BITS as i32)
}

pub fn unpack_shared_exponent(bits: u32) -> Texel {
    let unit = shared_unit((bits >> (3 * SHARED_MANTISSA_BITS)) as i32) as f32;
    let channel = |index: u32| {
        let mantissa = bits >> (index * SHARED_MANTISSA_BITS) & mask(SHARED_MANTISSA_BITS);
        (mantissa as f32 * unit).to_bits()
    };
    [channel(0), channel(1), channel(2), 0]
}

pub fn pack_shared_exponent([x, y, z, _]: Texel) -> u32 {
    let most_mantissa = f64::from(mask(SHARED_MANTISSA_BITS));
    let most = most_mantissa * shared_unit(mask(EXPONENT_BITS) as i32);
    let channels = [x, y, z].map(|bits| match f64::from(f32::from_bits(bits)) {
        value if value > 0.0 => value.min(most),
        _ => 0.0,
    });
    let largest = channels.into_iter().fold(0.0, f64::max);
    let mut exponent = exponent_of(largest, -EXPONENT_BIAS - 1) + EXPONENT_BIAS + 1;
    if (largest / shared_unit(exponent)).round() > most_mantissa {
        exponent += 1;
    }
    channels.iter().rev().fold(exponent as u32, |above, value| {
        above << SHARED_MANTISSA_BITS | (value / shared_unit(exponent)).round() as u32
    })
}

//! The types of a buffer's elements: their names, their layout and the numbers that they hold.

use half::f16;
use shc_texture::Numeric;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// How far apart two numbers of one type are. Two NaNs count as equal, and a NaN is far from
    /// any number.
    pub fn distance(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.abs_diff(b) as f64,
            _ => match (self.as_float(), other.as_float()) {
                (a, b) if a == b || (a.is_nan() && b.is_nan()) => 0.0,
                (a, b) if a.is_nan() || b.is_nan() => f64::INFINITY,
                (a, b) => (a - b).abs(),
            },
        }
    }
}

impl Scalar {
    pub fn from_name(name: &str) -> Option<Self> {
        let (class, bits) = match name {
            "float16" => (Class::Float, "16"),
            "float" => (Class::Float, "32"),
            "double" => (Class::Float, "64"),
            _ => match name.strip_prefix("uint") {
                Some(bits) => (Class::Unsigned, bits),
                None => (Class::Signed, name.strip_prefix("int")?),
            },
        };
        let bytes = 1
            << ["8", "16", "32", "64"]
                .iter()
                .position(|known| *known == bits)?;
        Some(Self { class, bytes })
    }

    fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    /// The bits of a literal. Hexadecimal digits give the bits themselves, of a float too.
    pub fn parse(self, text: &str) -> Result<u64, String> {
        let magnitude = text.strip_prefix('-').unwrap_or(text);
        let integer = match magnitude
            .strip_prefix("0x")
            .or(magnitude.strip_prefix("0X"))
        {
            Some(_) if self.class == Class::Float && magnitude != text => None,
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|n| {
                if magnitude == text {
                    n.into()
                } else {
                    -i128::from(n)
                }
            }),
            None if self.class == Class::Float => {
                let value = text
                    .parse()
                    .map_err(|_| format!("`{text}` is not a number"))?;
                return Ok(self.encode(Number::Float(value)));
            }
            None => match text.split_once('.') {
                Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => {
                    whole.parse().ok()
                }
                _ => text.parse::<i128>().ok(),
            },
        };
        let kind = if self.class == Class::Float {
            "a number"
        } else {
            "an integer"
        };
        let integer = integer.ok_or_else(|| format!("`{text}` is not {kind}"))?;
        // Scripts write -1 for an unsigned word of ones, and 0xffffffff for a signed one.
        if !(-(1 << (self.bits() - 1))..1 << self.bits()).contains(&integer) {
            return Err(format!("`{text}` does not fit in {} bits", self.bits()));
        }
        Ok(integer as u64 & u64::MAX >> (64 - self.bits()))
    }

    /// Rounds a float, and wraps an integer.
    pub fn encode(self, number: Number) -> u64 {
        match (number, self.bytes) {
            (Number::Integer(value), _) => value as u64 & u64::MAX >> (64 - self.bits()),
            (Number::Float(value), 2) => f16::from_f64(value).to_bits().into(),
            (Number::Float(value), 4) => (value as f32).to_bits().into(),
            (Number::Float(value), _) => value.to_bits(),
        }
    }

    pub fn decode(self, bits: u64) -> Number {
        let unused = 64 - self.bits();
        match (self.class, self.bytes) {
            (Class::Unsigned, _) => Number::Integer(bits.into()),
            (Class::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Class::Float, 2) => Number::Float(f16::from_bits(bits as u16).to_f64()),
            (Class::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Class::Float, _) => Number::Float(f64::from_bits(bits)),
        }
    }

    pub fn read(self, data: &[u8], offset: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..self.bytes].copy_from_slice(&data[offset..][..self.bytes]);
        u64::from_le_bytes(bytes)
    }

    /// The value, and its bits where they say more.
    pub fn show(self, bits: u64) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.decode(bits) {
            Number::Integer(value @ 0..10) => write!(f, "{value}"),
            Number::Integer(value) => write!(f, "{value} ({bits:#x})"),
            Number::Float(value) if self.bytes == 8 => write!(f, "{value:?} ({bits:#x})"),
            Number::Float(value) => write!(f, "{:?} ({bits:#x})", value as f32),
        })
    }
}

/// A scalar, vector or matrix type. Its scalars lie in columns of `rows`, each `stride` bytes after
/// the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub scalar: Scalar,
    pub rows: usize,
    pub columns: usize,
    stride: usize,
}

impl Format {
    /// Reads `uint32`, `vec3<float>` or `mat2x4<double>`, with or without the `[]` that makes it an
    /// array's element.
    pub fn from_name(name: &str, std140: bool) -> Option<Self> {
        let element = name.strip_suffix("[]").unwrap_or(name);
        let (shape, scalar) = element
            .strip_suffix('>')
            .map_or(Some(("", element)), |open| open.split_once('<'))?;
        let (columns, rows) = match *shape.as_bytes() {
            [] => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
            [
                b'm',
                b'a',
                b't',
                columns @ b'2'..=b'4',
                b'x',
                rows @ b'2'..=b'4',
            ] => (columns - b'0', rows - b'0'),
            _ => return None,
        };
        let scalar = Scalar::from_name(scalar)?;
        let rows = usize::from(rows);
        let columns = usize::from(columns);
        let alignment = if std140 && (columns > 1 || element != name) {
            16
        } else {
            1
        };
        let stride = (scalar.bytes * rows.next_power_of_two()).next_multiple_of(alignment);
        Some(Self {
            scalar,
            rows,
            columns,
            stride,
        })
    }

    /// A texel's stored channels in their order in memory, without padding. A packed format is one
    /// word, and a compressed block is its bytes. Of two planes this is the first.
    pub fn of_texels(texels: shc_texture::Format) -> Self {
        let texels = texels.plane(texels.aspects()[0]);
        let stride = texels.bytes() as usize;
        let is_packed = texels.name().contains("_PACK");
        let rows = if texels.is_compressed() {
            stride
        } else if is_packed {
            1
        } else {
            texels.channels()
        };
        let class = match texels.numeric() {
            _ if is_packed || texels.is_compressed() => Class::Unsigned,
            Numeric::Float => Class::Float,
            Numeric::Snorm | Numeric::Sscaled | Numeric::Sint => Class::Signed,
            _ => Class::Unsigned,
        };
        Self {
            scalar: Scalar {
                class,
                bytes: stride / rows,
            },
            rows,
            columns: 1,
            stride,
        }
    }

    /// The format whose red, green, blue and alpha are this type's scalars, unconverted.
    pub fn as_texels(self) -> Option<shc_texture::Format> {
        shc_texture::Format::from_name(&self.name_as_format()?)
            .filter(|&texels| Self::of_texels(texels) == self)
    }

    /// The name that such a format would have. A matrix has none.
    pub fn name_as_format(self) -> Option<String> {
        let bits = self.scalar.bits();
        let channel = |letter| format!("{letter}{bits}");
        let channels: String = "RGBA".chars().take(self.rows).map(channel).collect();
        let numeric = match self.scalar.class {
            Class::Signed => "SINT",
            Class::Unsigned => "UINT",
            Class::Float => "SFLOAT",
        };
        (self.columns == 1).then(|| format!("{channels}_{numeric}"))
    }

    pub fn scalars_in_element(self) -> usize {
        self.rows * self.columns
    }

    /// The byte offset of a scalar.
    pub fn offset(self, index: usize) -> usize {
        index / self.rows * self.stride + index % self.rows * self.scalar.bytes
    }

    /// The bytes that this many scalars take, in whole columns.
    pub fn size(self, scalars: usize) -> usize {
        scalars.div_ceil(self.rows).saturating_mul(self.stride)
    }

    pub fn lay_out(self, scalars: impl ExactSizeIterator<Item = u64>) -> Vec<u8> {
        let mut data = vec![0; self.size(scalars.len())];
        for (index, bits) in scalars.enumerate() {
            data[self.offset(index)..][..self.scalar.bytes]
                .copy_from_slice(&bits.to_le_bytes()[..self.scalar.bytes]);
        }
        data
    }

    /// The byte offset and the bits of each scalar in a buffer.
    pub fn scalars(self, data: &[u8]) -> impl Iterator<Item = (usize, u64)> {
        let offsets =
            (0..data.len() / self.stride * self.rows).map(move |index| self.offset(index));
        offsets.map(move |offset| (offset, self.scalar.read(data, offset)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn layouts_follow_glsl() {
        let fourth_scalar = |name, std140| Format::from_name(name, std140).unwrap().offset(3);
        assert_eq!(fourth_scalar("vec3<float>", false), 16);
        assert_eq!(fourth_scalar("vec3<double>", false), 32);
        assert_eq!(
            [false, true].map(|std140| fourth_scalar("mat2x2<float>", std140)),
            [12, 20]
        );
        assert_eq!(
            [false, true].map(|std140| fourth_scalar("int16[]", std140)),
            [6, 48]
        );
        assert_eq!(fourth_scalar("float", true), 12);
    }

    #[test]
    fn literals_give_their_bits() {
        let bits = |name, text| Scalar::from_name(name).unwrap().parse(text).ok();
        assert_eq!(bits("uint8", "-1"), Some(0xff));
        assert_eq!(bits("int32", "7.0"), Some(7));
        assert_eq!(bits("uint64", "18446744073709551615"), Some(u64::MAX));
        assert_eq!(bits("float16", "-2"), Some(0xc000));
        assert_eq!(bits("float", "0x7fc00001"), Some(0x7fc0_0001));
        for (name, text) in [
            ("uint8", "256"),
            ("int8", "-129"),
            ("int32", "1.5"),
            ("float", "1,5"),
            ("float", "-0x1"),
        ] {
            assert_eq!(bits(name, text), None, "{text}");
        }
    }
}

//! Swizzles: which stored channel, or which constant, each channel of a result is.

use crate::{Texel, Unsupported};

/// The source of one channel. Its number is the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// The constant 0.
    Zero = 0,
    /// The constant 1.
    One = 1,
    /// The first channel, which in a view's swizzle is red.
    X = 4,
    /// The second, or green.
    Y = 5,
    /// The third, or blue.
    Z = 6,
    /// The fourth, or alpha.
    W = 7,
}

impl Select {
    /// The channel that it reads, unless it is a constant.
    #[inline]
    pub fn channel(self) -> Option<usize> {
        (self as usize).checked_sub(Self::X as usize)
    }
}

/// The sources of red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle(pub [Select; 4]);

impl Swizzle {
    /// Leaves every channel in its place.
    pub const IDENTITY: Self = Self::spelled("xyzw");

    /// From four of `xyzw01`.
    pub const fn spelled(letters: &str) -> Self {
        const fn select(letter: u8) -> Select {
            match letter {
                b'0' => Select::Zero,
                b'1' => Select::One,
                b'x' => Select::X,
                b'y' => Select::Y,
                b'z' => Select::Z,
                b'w' => Select::W,
                _ => panic!("a swizzle is spelled with xyzw01"),
            }
        }
        let &[r, g, b, a] = letters.as_bytes() else {
            panic!("a swizzle has four letters")
        };
        Self([select(r), select(g), select(b), select(a)])
    }

    /// So many channels in their places, and the rest from 0, 0, 0 and 1.
    pub fn first(channels: usize) -> Self {
        let mut swizzle = const { Self::spelled("0001") };
        swizzle.0[..channels].copy_from_slice(&Self::IDENTITY.0[..channels]);
        swizzle
    }

    /// From the low 12 bits of a descriptor's word 3.
    pub fn from_bits(word: u32) -> Result<Self, Unsupported> {
        let select = |channel: u32| match word >> (3 * channel) & 7 {
            0 => Ok(Select::Zero),
            1 => Ok(Select::One),
            reserved @ (2 | 3) => Err(Unsupported(format!(
                "a descriptor has the reserved channel select {reserved}"
            ))),
            channel => Ok(Self::IDENTITY.0[channel as usize - 4]),
        };
        Ok(Self([select(0)?, select(1)?, select(2)?, select(3)?]))
    }

    /// The low 12 bits of a descriptor's word 3.
    pub fn bits(self) -> u32 {
        (0..4).map(|i| (self.0[i] as u32) << (3 * i)).sum()
    }

    /// The one swizzle that does this and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self(next.0.map(|it| it.channel().map_or(it, |i| self.0[i])))
    }

    /// Picks the channels from stored ones. `one` has the bits of the constant 1.
    #[inline]
    pub fn apply(self, [x, y, z, w]: Texel, one: u32) -> Texel {
        let by_number = [0, one, 0, 0, x, y, z, w];
        std::array::from_fn(|channel| by_number[self.0[channel] as usize])
    }

    /// Puts channels where `apply` takes them from. If two come from one place, the first wins.
    #[inline]
    pub fn undo(self, texel: Texel) -> Texel {
        if self == Self::IDENTITY {
            return texel;
        }
        let mut stored = [0; 4];
        for (select, value) in self.0.into_iter().zip(texel).rev() {
            if let Some(channel) = select.channel() {
                stored[channel] = value;
            }
        }
        stored
    }
}

impl Default for Swizzle {
    fn default() -> Self {
        Self::IDENTITY
    }
}

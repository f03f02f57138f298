//! Which channels of a texel an instruction moves. Each takes a VGPR, or half of one.
//!
//! A texel of 64 bits is two channels to the hardware. The shader sees it as the first component.
//! The descriptor makes the other two channels the 64-bit number 1, which is the fourth component.

use super::ImageAccess;
use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Space;
use shc_machine::{Class, Operand};
use shc_nir::{Op, Value};

/// A bit for each of the hardware's four channels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Channels(pub u8);

impl Channels {
    pub const ALL: Self = Self::first(4);
    /// The first component of a texel of 64 bits, and its fourth.
    const WIDE_X: Self = Self(0b0011);
    const WIDE_W: Self = Self(0b1100);

    pub const fn first(count: u8) -> Self {
        Self((1 << count) - 1)
    }

    pub fn count(self) -> u8 {
        self.0.count_ones() as u8
    }

    /// With all that come before the last.
    pub fn without_gaps(self) -> Self {
        Self::first(self.0.ilog2() as u8 + 1)
    }

    fn iter(self) -> impl Iterator<Item = u8> {
        (0..4).filter(move |channel| self.0 >> channel & 1 != 0)
    }
}

impl Selection<'_> {
    /// The components of a load's result before any residency code.
    fn texel_components(&self, access: &ImageAccess) -> u8 {
        self.nir[access.value].ty.components - u8::from(access.image.is_sparse)
    }

    /// Those that some op reads of a load. An instruction cannot fetch fewer than one.
    pub(super) fn channels_read(&self, access: &ImageAccess) -> Channels {
        let components = Channels::first(self.texel_components(access));
        let read = self.selected(access.value).read_components & components.0;
        let reads_w = read & 0b1000 != 0;
        match self.nir[access.value].ty.bits {
            64 if reads_w && read & 1 != 0 => Channels::ALL,
            64 if reads_w => Channels::WIDE_W,
            64 => Channels::WIDE_X,
            _ => Channels(read.max(1)),
        }
    }

    /// The value of a load, from the VGPRs with the channels that it fetched and any residency code.
    pub(super) fn texel_of(
        &mut self,
        access: &ImageAccess,
        mut loaded: Operand,
        fetched: Channels,
    ) -> Operand {
        if self.may_race(Space::Image, access.qualifiers()) {
            loaded = self.keep_uniform(access.value, Space::Image, loaded);
        }
        let components = self.texel_components(access);
        if self.nir[access.value].ty.bits != 64 {
            self.note_skipped(access.value, Channels::first(components).0 & !fetched.0);
            return loaded;
        }
        let zero = Operand::signed(0, 2);
        let wide = |channels: Channels, first: u8| match fetched.0 & channels.0 {
            0 => zero,
            _ => loaded.part(first, 2),
        };
        let x = wide(Channels::WIDE_X, 0);
        let w = wide(Channels::WIDE_W, fetched.count() - 2);
        let mut parts = ArrayVec::<Operand, 6>::from_iter([x, zero, zero, w]);
        parts.truncate(components.into());
        if access.image.is_sparse {
            parts.extend([loaded.dword(fetched.count()), Operand::ZERO]);
        }
        match parts[..] {
            [only] => only,
            _ => self.collect(&parts),
        }
    }

    /// The channels of some data that are not undefined, or else the first.
    pub(super) fn channels_defined(&self, data: Value) -> Channels {
        let ty = self.nir[data].ty;
        if ty.bits == 64 {
            return Channels::WIDE_X;
        }
        let mut defined = Channels::first(ty.components);
        if self.nir[data].op == Op::Vec {
            for (channel, &component) in self.nir.args(data).iter().enumerate() {
                if self.nir[component].op == Op::Undef {
                    defined.0 &= !(1 << channel);
                }
            }
        }
        Channels(defined.0.max(1))
    }

    /// An image store fills the channels that it is not sent: with 0, or on some chips with the
    /// first that it is sent. Those that would get that value anyway need no register.
    pub(super) fn channels_to_store(&self, data: Value) -> Channels {
        let defined = self.channels_defined(data);
        let bits = self.nir[data].ty.bits;
        if self.nir[data].op != Op::Vec || bits == 64 {
            return defined;
        }
        let components = self.nir.args(data);
        let first = defined.0.trailing_zeros() as u8;
        let is_filled_in = |channel: u8| {
            let component = components[usize::from(channel)];
            if self.config.info().stores_repeat_first_channel {
                channel != first && component == components[usize::from(first)]
            } else {
                self.nir.constant(component) == Some(0)
            }
        };
        let needed = defined.iter().filter(|&channel| !is_filled_in(channel));
        let sent = Channels(needed.fold(0, |mask, channel| mask | 1 << channel).max(1));
        // Halves are packed already, and closing a gap would only take more instructions. Without
        // gaps the first channel is sent, and so it is the one that is repeated.
        match bits {
            16 if first > 0 => defined.without_gaps(),
            16 => sent.without_gaps(),
            _ => sent,
        }
    }

    /// These channels of some data, in consecutive VGPRs. Halves have no gaps.
    pub(super) fn store_data(&mut self, data: Value, sent: Channels) -> Operand {
        let whole = self.operand(data);
        let dwords: ArrayVec<Operand, 4> = match self.nir[data].ty.bits {
            16 => (0..sent.count().div_ceil(2))
                .map(|index| self.dword(whole, index))
                .collect(),
            _ => sent.iter().map(|index| self.dword(whole, index)).collect(),
        };
        match dwords[..] {
            [only] => self.in_vgprs(only),
            _ if whole.is_vector() && dwords.len() == whole.dwords().into() => whole,
            _ => self.collect_as(Class::vector(dwords.len() as u8), &dwords),
        }
    }
}

//! Cuts values into the scalars that they are in memory, and puts other types together from those.

use shc_nir::simplify::Simplifier;
use shc_nir::*;
use smallvec::SmallVec;

/// One bit for each byte of an access.
pub type Bytes = u128;

/// The bytes of those components of a type that are in a mask.
pub fn bytes_of(ty: Type, components: u16) -> Bytes {
    let size = ty.bits / 8;
    let wanted = (0..ty.components).filter(|index| components >> index & 1 == 1);
    wanted.fold(0, |bytes, index| {
        bytes | ((1 << size) - 1) << (size * index)
    })
}

/// Scalars that lie one after another in memory.
#[derive(Default)]
pub struct Pieces {
    /// Each with its first byte.
    scalars: SmallVec<[(u32, Value); 16]>,
    /// Where the next one goes.
    pub bytes: u32,
}

impl Pieces {
    pub fn push(&mut self, s: &mut Simplifier, value: Value) {
        let ty = s.ty(value);
        if ty == Type::vector(16, 2) {
            let word = build!(s, (Pack32_2x16 value));
            return self.push(s, word);
        }
        for component in 0..ty.components {
            let scalar = s.channel(value, component);
            if ty.bits == 64 {
                for half in [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY] {
                    let word = s.alu(half, &[scalar]);
                    self.push(s, word);
                }
            } else {
                self.scalars.push((self.bytes, scalar));
                self.bytes += u32::from(ty.bits / 8);
            }
        }
    }

    /// Leaves a gap before the value.
    pub fn push_at(&mut self, s: &mut Simplifier, start: u32, value: Value) {
        self.bytes = start;
        self.push(s, value);
    }

    /// The bytes from `start` on, as another type.
    pub fn take(&self, s: &mut Simplifier, start: u32, ty: Type) -> Value {
        self.take_some(s, start, ty, Bytes::MAX)
    }

    /// The components whose bytes are not `wanted` are undefined.
    pub fn take_some(&self, s: &mut Simplifier, start: u32, ty: Type, wanted: Bytes) -> Value {
        s.vector_of(ty.components, |s, index| match index * (ty.bits / 8) {
            at if wanted >> at & 1 == 0 => s.undef(ty.bits),
            at => self.scalar(s, start + u32::from(at), ty.bits),
        })
    }

    fn scalar(&self, s: &mut Simplifier, start: u32, bits: u8) -> Value {
        let (first, piece) =
            self.scalars[self.scalars.partition_point(|&(first, _)| first <= start) - 1];
        let (shift, size) = (8 * (start - first) as u8, s.ty(piece).bits);
        if shift + bits > size {
            let [low, high] =
                [0, bits / 16].map(|half| self.scalar(s, start + u32::from(half), bits / 2));
            return match bits {
                64 => build!(s, (Pack64_2x32Split low high)),
                32 => build!(s, (Pack32_2x16Split low high)),
                _ => {
                    // What lies above the high byte is cut off with the result.
                    let [high] = s.operands(Op::U2u, high).unwrap_or([high]);
                    build!(s, (U2u 16 (Ior (Ishl (U2u 32 high) 8) (U2u 32 low))))
                }
            };
        }
        match (bits, shift) {
            _ if bits == size => piece,
            (16, 0) => build!(s, (Unpack32_2x16SplitX piece)),
            (16, 16) => build!(s, (Unpack32_2x16SplitY piece)),
            (_, 0) => build!(s, (U2u bits piece)),
            _ => build!(s, (U2u bits (Ushr piece shift))),
        }
    }
}

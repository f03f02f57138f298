//! The texels of BC1 to BC7 blocks, which `bcdec_rs` decodes.

use std::array::from_fn;
use std::cell::RefCell;

use crate::{Encoding, Numeric, Packing, Texel};

const SIDE: usize = 4;
const TEXELS: usize = SIDE * SIDE;
/// A prime, so that every bit of a block bears on its slot.
const REMEMBERED: usize = 251;

#[derive(Clone, Copy)]
struct Decoded {
    encoding: Encoding,
    bits: u128,
    texels: [Texel; TEXELS],
}

thread_local! {
    /// Neighbouring samples read the same few blocks. An entry goes by a block's bits and not by
    /// its address, so no store can make it stale.
    static RECENT: RefCell<Vec<Option<Decoded>>> = RefCell::new(vec![None; REMEMBERED]);
}

/// The stored channels of some texels, each given by its block and its column and row in the image.
pub fn texels<const N: usize>(
    encoding: Encoding,
    blocks: &[u128; N],
    places: [[u32; 2]; N],
) -> [Texel; N] {
    RECENT.with_borrow_mut(|recent| {
        from_fn(|index| {
            let [column, row] = places[index].map(|at| at as usize % SIDE);
            remembered(recent, encoding, blocks[index])[row * SIDE + column]
        })
    })
}

#[inline(always)]
fn remembered(recent: &mut [Option<Decoded>], encoding: Encoding, bits: u128) -> &[Texel; TEXELS] {
    let slot = (bits as u64 ^ (bits >> 64) as u64) % REMEMBERED as u64;
    let entry = &mut recent[slot as usize];
    if (entry.as_ref()).is_some_and(|block| block.bits != bits || block.encoding != encoding) {
        *entry = None;
    }
    let block = entry.get_or_insert_with(|| Decoded {
        encoding,
        bits,
        texels: decode(encoding, &bits.to_le_bytes()),
    });
    &block.texels
}

#[inline(never)]
fn decode(encoding: Encoding, block: &[u8]) -> [Texel; TEXELS] {
    let of_bytes = |decoder: fn(&[u8], &mut [u8], usize)| {
        let mut bytes = [0; 4 * TEXELS];
        decoder(block, &mut bytes, 4 * SIDE);
        from_fn(|texel| from_fn(|i| encoding.unpack_channel(i, 8, bytes[4 * texel + i].into())))
    };
    let of_floats = |decoder: fn(&[u8], &mut [f32], usize, bool)| {
        let channels = encoding.packing.channels();
        let mut floats = [0.0; 3 * TEXELS];
        let is_signed = encoding.numeric == Numeric::Snorm;
        decoder(block, &mut floats, channels * SIDE, is_signed);
        from_fn(|texel| {
            let own = &floats[channels * texel..][..channels];
            from_fn(|i| own.get(i).map_or(0, |value| value.to_bits()))
        })
    };
    match encoding.packing {
        Packing::Bc1 => of_bytes(bcdec_rs::bc1),
        Packing::Bc2 => of_bytes(bcdec_rs::bc2),
        Packing::Bc3 => of_bytes(bcdec_rs::bc3),
        Packing::Bc4 => of_floats(bcdec_rs::bc4_float),
        Packing::Bc5 => of_floats(bcdec_rs::bc5_float),
        Packing::Bc6 => of_floats(bcdec_rs::bc6h_float),
        Packing::Bc7 => of_bytes(bcdec_rs::bc7),
        plain => unreachable!("{plain:?} is not compressed"),
    }
}

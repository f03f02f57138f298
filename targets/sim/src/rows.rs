//! Loops over a row of lanes, in forms that the host's vector instructions can run.

use crate::registers::Lanes;

/// Runs `work` as compiled for AVX2 and FMA, if the host has those. That reaches only as far as
/// inlining does, so the closure and what it calls are marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Whether `mul_add` is an instruction within [`vectorised`], and not a slow call.
pub fn host_has_fma() -> bool {
    !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

/// Testing a mask against these vectorises, where shifting it by the lane does not.
pub const LANE_BITS: [u32; 32] = {
    let mut bits = [0; 32];
    let mut lane = 0;
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes that a loop must cover to reach all of these: half a row, or a whole one.
#[inline(always)]
pub fn width_of(lanes: u64) -> usize {
    if lanes >> 32 == 0 { 32 } else { 64 }
}

/// A bit for each word that passes, in half a row or a whole one.
#[inline(always)]
pub fn mask_where(words: &[u32], test: impl Fn(u32) -> bool) -> u64 {
    let mut mask = 0;
    for (half, words) in words.as_chunks::<32>().0.iter().enumerate() {
        let mut bits = 0;
        for (&word, &bit) in words.iter().zip(&LANE_BITS) {
            bits |= if test(word) { bit } else { 0 };
        }
        mask |= u64::from(bits) << (32 * half);
    }
    mask
}

/// Sets each of `lanes` in `row` to `merge(old, new)`. `new` is half a row or a whole one.
#[inline(always)]
pub fn blend(row: &mut Lanes, new: &[u32], lanes: u64, merge: impl Fn(u32, u32) -> u32) {
    let halves = row.as_chunks_mut::<32>().0.iter_mut();
    for (half, (row, new)) in halves.zip(new.as_chunks::<32>().0).enumerate() {
        let mask = (lanes >> (32 * half)) as u32;
        // With a copy, the host's compiler sees that no store changes what it has yet to read.
        let new = *new;
        for lane in 0..32 {
            let taken = if mask & LANE_BITS[lane] != 0 {
                u32::MAX
            } else {
                0
            };
            row[lane] ^= (row[lane] ^ merge(row[lane], new[lane])) & taken;
        }
    }
}

//! The rings through which the stages of a draw pass their results, and the table that a shader
//! finds them in.

use shc_abi::{MAX_PARAMETERS, RegisterWrite};
use shc_isa::{Generation, Target};
use shc_sim::{Fault, POISON};

use super::setup::{halves, scratch_words};
use crate::draw::sample_positions;
use crate::gpu::Gpu;
use crate::tables::buffer_descriptor;

/// The attribute ring's address and size are counted in these.
const ATTRIBUTE_UNIT: u32 = 1 << 16;
/// Room for the parameters of the largest group, and for a choice of where they lie.
const ATTRIBUTE_BYTES: u32 = 256 * 16 * MAX_PARAMETERS as u32 + ATTRIBUTE_UNIT;
const ATTRIBUTE_ADDRESS: u64 = 0x8000_0000;

/// The factor ring, which the off-chip ring follows.
const FACTOR_ADDRESS: u64 = 0x8100_0000;
const FACTOR_BYTES: u32 = 8 << 10;
const OFFCHIP_BLOCKS: u32 = 3;
const OFFCHIP_BYTES: u32 = OFFCHIP_BLOCKS * (32 << 10);

const EMITTED_ADDRESS: u64 = 0x8200_0000;

/// Those that one pipeline needs.
#[derive(Clone, Copy)]
pub struct Rings {
    target: Target,
    has_patches: bool,
    /// The size of the legacy geometry stage's ring, if there is that stage.
    emitted_bytes: Option<u32>,
}

impl Rings {
    pub fn of(target: Target, registers: &[RegisterWrite]) -> Self {
        const VGT_LS_HS_CONFIG: u32 = 0x28b58;
        const VGT_GSVS_RING_ITEMSIZE: u32 = 0x28ab0;
        let bits = |address| {
            let write = registers.iter().rfind(|write| write.address == address);
            write.map(|write| write.bits)
        };
        // A group has up to four waves, and the chip has a choice of where they lie.
        let bytes_of_group = |dwords_of_lane: u32| 4 * 256 * (dwords_of_lane & 0x7fff) + 4096;
        let has_legacy_stages = target.generation() <= Generation::Gfx10;
        let emitted = bits(VGT_GSVS_RING_ITEMSIZE).filter(|_| has_legacy_stages);
        Self {
            target,
            has_patches: bits(VGT_LS_HS_CONFIG).is_some(),
            emitted_bytes: emitted.map(bytes_of_group),
        }
    }

    fn has_attributes(self) -> bool {
        self.target.generation() >= Generation::Gfx11
    }

    /// Sets their memory aside, and adds the writes that tell the chip of it.
    pub fn place(self, gpu: &mut Gpu, writes: &mut Vec<(u32, u32)>) -> Result<(), Fault> {
        const SPI_ATTRIBUTE_RING_BASE: u32 = 0x31118;
        const SPI_ATTRIBUTE_RING_SIZE: u32 = 0x3111c;
        const VGT_GSVS_RING_SIZE: u32 = 0x30904;
        const VGT_TF_RING_SIZE: u32 = 0x30938;
        const VGT_HS_OFFCHIP_PARAM: u32 = 0x3093c;
        const VGT_TF_MEMORY_BASE: u32 = 0x30940;
        if self.has_attributes() {
            gpu.add_ring(ATTRIBUTE_ADDRESS, ATTRIBUTE_BYTES)?;
            writes.extend([
                (
                    SPI_ATTRIBUTE_RING_BASE,
                    ATTRIBUTE_ADDRESS as u32 / ATTRIBUTE_UNIT,
                ),
                (
                    SPI_ATTRIBUTE_RING_SIZE,
                    ATTRIBUTE_BYTES / ATTRIBUTE_UNIT - 1,
                ),
            ]);
        }
        if self.has_patches {
            let base_high = match self.target.generation() {
                Generation::Gfx9 => 0x30944,
                Generation::Gfx10 | Generation::Gfx11 => 0x30984,
                Generation::Gfx12 => 0x3099c,
            };
            gpu.add_ring(FACTOR_ADDRESS, FACTOR_BYTES + OFFCHIP_BYTES)?;
            writes.extend([
                (VGT_TF_RING_SIZE, FACTOR_BYTES / 4),
                (VGT_HS_OFFCHIP_PARAM, OFFCHIP_BLOCKS - 1),
                (VGT_TF_MEMORY_BASE, (FACTOR_ADDRESS >> 8) as u32),
                (base_high, (FACTOR_ADDRESS >> 40) as u32),
            ]);
        }
        if let Some(bytes) = self.emitted_bytes {
            gpu.add_ring(EMITTED_ADDRESS, bytes)?;
            writes.push((VGT_GSVS_RING_SIZE, bytes >> 8));
        }
        Ok(())
    }

    /// What the argument `rings` points to. The entry of a ring that is not there is poison, or leads
    /// to no memory.
    pub fn table(self) -> Vec<u32> {
        const EMITTED_FOR_COPY: usize = 3;
        const EMITTED: usize = 4;
        const FACTORS: usize = 5;
        const OFFCHIP: usize = 6;
        const OF_MESHES: std::ops::Range<usize> = 7..10;
        const ATTRIBUTES: usize = 10;
        const SAMPLE_POSITIONS: usize = 11;
        let plain = |address, bytes| buffer_descriptor(self.target, address, bytes);
        let mut entries = [[POISON; 4]; SAMPLE_POSITIONS];
        entries[0][..2].copy_from_slice(&scratch_words());
        if let Some(bytes) = self.emitted_bytes {
            entries[EMITTED_FOR_COPY] = plain(EMITTED_ADDRESS, bytes);
            entries[EMITTED] = emitting_descriptor(self.target);
        }
        if self.has_patches {
            entries[FACTORS] = plain(FACTOR_ADDRESS, FACTOR_BYTES);
            entries[OFFCHIP] = plain(FACTOR_ADDRESS + u64::from(FACTOR_BYTES), OFFCHIP_BYTES);
        }
        entries[OF_MESHES].copy_from_slice(&super::mesh::descriptors(self.target));
        if self.has_attributes() {
            entries[ATTRIBUTES] = attribute_descriptor();
        }
        // Those of one sample, then of two, four and eight: each list starts at its length less one.
        let positions = [1, 2, 4, 8]
            .into_iter()
            .filter_map(sample_positions)
            .flatten();
        let positions = positions.flatten().map(|value| value.to_bits());
        entries.into_iter().flatten().chain(positions).collect()
    }
}

const SELECTS_XYZW: u32 = 0xfac;

/// The shader adds the stride, which is 16 bytes for each parameter.
fn attribute_descriptor() -> [u32; 4] {
    const SWIZZLES_16_BYTES: u32 = 3 << 30;
    const FOUR_FLOATS: u32 = 63 << 12;
    const INTERLEAVES_32: u32 = 2 << 21;
    let [low, high] = halves(ATTRIBUTE_ADDRESS);
    let word3 = SELECTS_XYZW | FOUR_FLOATS | INTERLEAVES_32;
    [low, high | SWIZZLES_16_BYTES, ATTRIBUTE_BYTES, word3]
}

/// A legacy geometry shader adds the stride, which is all that a lane emits, and the lanes.
fn emitting_descriptor(target: Target) -> [u32; 4] {
    const SWIZZLES: u32 = 1 << 31;
    const INTERLEAVES_16: u32 = 1 << 21;
    const ADDS_LANE: u32 = 1 << 23;
    const GFX9_DWORD_ELEMENTS: u32 = 7 << 12 | 1 << 19;
    const GFX10_UNCHECKED_FLOATS: u32 = 22 << 12 | 1 << 24 | 2 << 28;
    let own = match target.generation() {
        Generation::Gfx9 => GFX9_DWORD_ELEMENTS,
        _ => GFX10_UNCHECKED_FLOATS,
    };
    let [low, high] = halves(EMITTED_ADDRESS);
    [
        low,
        high | SWIZZLES,
        0,
        SELECTS_XYZW | INTERLEAVES_16 | ADDS_LANE | own,
    ]
}

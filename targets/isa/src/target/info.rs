//! The record of a chip: what it has and allows.

use super::{Counters, Features};
use crate::{Access, Cache, Op};
use std::ops::RangeInclusive;

/// A family of instruction encodings. Its chips share their opcodes and the layout of their words,
/// but for what their [`Features`] say. The order is that of age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 5 and CDNA.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4.
    Gfx12,
}

impl Generation {
    pub(crate) const COUNT: usize = Self::Gfx12 as usize + 1;
}

/// How a wave comes by the base address of its scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchSetup {
    /// The program adds its wave offset to the base, into `flat_scratch`.
    Register,
    /// The program writes that sum with `s_setreg_b32`.
    Setreg,
    /// The hardware sets it before the wave starts.
    Preset,
}

/// The cheapest way for a wave64 to reach the other 32 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AcrossHalves {
    /// DPP's `row_bcast` and `ds_bpermute_b32` see the whole wave.
    Direct,
    /// Each half writes a VGPR that both halves see.
    SharedVgprs,
    /// `v_permlane64_b32` exchanges the halves.
    Permlane64,
}

/// Where the hardware tells a wave its index in the workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveIndex {
    /// Bits 11:6 of the group info hold the ordered-append term, which is the index only while the
    /// dispatch initiator has `ORDERED_APPEND_*` at 0.
    OrderedAppend,
    /// The manual has it in bits 24:20 of the group info, but RADV reads bits 11:6.
    Disputed,
    /// Bits 24:20 of the group info.
    GroupInfo,
    /// Bits 29:25 of ttmp8.
    Ttmp,
}

impl WaveIndex {
    /// Whether the index can be taken from the hardware whatever the driver does.
    pub const fn is_reliable(self) -> bool {
        matches!(self, Self::GroupInfo | Self::Ttmp)
    }
}

/// How accesses become visible to the whole device. Each compute unit has a cache of its own,
/// which a coherent access must pass by and an acquire must empty.
#[derive(Clone, Copy, Debug)]
pub struct Coherence {
    /// The bits that take a vector load to the cache that the device shares.
    pub load: Cache,
    /// The same for a store.
    pub store: Cache,
    /// The same for an atomic.
    pub atomic: Cache,
    /// The same for a scalar load.
    pub scalar_load: Cache,
    /// What a store needs besides, if the fixed-function hardware is to read it.
    pub fixed_function: Cache,
    /// The instructions of an acquire, in order, each with its cache bits.
    pub invalidates: &'static [(Op, Cache)],
    /// The one of an acquire within a workgroup in WGP mode. None on a chip without that mode.
    pub invalidate_in_wgp: Option<(Op, Cache)>,
}

impl TargetInfo {
    /// Whether its compute units come in pairs, over which a workgroup can spread.
    pub const fn has_wgps(&self) -> bool {
        self.coherence.invalidate_in_wgp.is_some()
    }
}

impl Coherence {
    /// The bits that make a vector access of this kind coherent.
    pub const fn bits(&self, access: Access) -> Cache {
        match access {
            Access::Load => self.load,
            Access::Store => self.store,
            Access::Atomic(_) => self.atomic,
        }
    }
}

/// What a chip has and allows. Register counts that depend on the wave size are methods of
/// [`Config`](crate::Config).
#[derive(Clone, Debug)]
pub struct TargetInfo {
    /// LLVM's name for the chip.
    pub name: &'static str,
    /// The number of the chip in the flags of an ELF header.
    pub elf_machine: u8,
    /// Its family of encodings.
    pub generation: Generation,
    /// What sets it apart within its family.
    pub features: Features,
    /// Waves can have 32 lanes, as well as 64.
    pub wave32: bool,

    /// Addressable SGPRs, besides vcc.
    pub sgprs: u32,
    /// The SGPRs of a SIMD and their granule, where they can limit occupancy.
    pub sgpr_file: Option<(u32, u32)>,
    /// SGPRs that a wave takes beyond the ones it counts: vcc, and flat_scratch and xnack_mask
    /// where they are SGPRs.
    pub reserved_sgprs: u32,
    /// Addressable VGPRs.
    pub vgprs: u32,
    /// Addressable accumulation registers, which share the file of the VGPRs.
    pub agprs: u32,
    /// The VGPRs of a SIMD in wave64; wave32 has twice as many.
    pub vgpr_file: u32,
    /// The allocation granule in wave64; that of wave32 is twice as large.
    pub vgpr_granule: u32,
    /// The granule in which a kernel descriptor counts VGPRs in wave64; that of wave32 is twice as
    /// large.
    pub descriptor_vgpr_granule: u32,
    /// Tuples of VGPRs and AGPRs start at a multiple of this.
    pub vgpr_alignment: u32,
    /// The most waves on one SIMD.
    pub max_waves: u32,
    /// The SIMDs over which a workgroup spreads in CU mode.
    pub simds_per_cu: u32,
    /// The LDS of a compute unit, all of which one workgroup may take.
    pub lds_bytes: u32,
    /// The LDS is set aside in multiples of so many bytes.
    pub lds_granule: u32,

    /// Distinct SGPRs and literals that a VALU instruction may read. 64-bit shifts may read only
    /// one.
    pub constant_bus: u32,
    /// A VOP3 instruction may be followed by a literal.
    pub vop3_literal: bool,
    /// The short encodings can work on bytes and words of their operands.
    pub sdwa: bool,
    /// DPP can permute each eight lanes freely.
    pub dpp8: bool,
    /// DPP is not confined to the short encodings.
    pub dpp_on_vop3: bool,
    /// The second source of a DPP instruction may be scalar.
    pub dpp_scalar_src1: bool,
    /// DPP's `wave_shl` and its kin, and `row_bcast`.
    pub dpp_across_rows: bool,
    /// DPP's `row_share`, `row_xmask` and `fi`.
    pub dpp_row_share: bool,
    /// 16-bit operands of the short encodings name a half of v0 to v127.
    pub true16: bool,
    /// A wave32 can issue two VALU instructions as one.
    pub vopd: bool,
    /// The scalar unit has float arithmetic.
    pub scalar_floats: bool,
    /// Once the vector unit has read a pair of SGPRs, every later write to it must be waited for.
    pub tracks_valu_sgpr_reads: bool,
    /// There is a `null` register.
    pub null: bool,
    /// `v_cmpx` writes a mask as well as exec.
    pub cmpx_writes_mask: bool,
    /// A d16 load leaves the other half of its register alone.
    pub d16_keeps_other_half: bool,
    /// The lanes among which `ds_bpermute_b32` picks in wave64.
    pub bpermute_reach: u32,
    /// How a wave64 reaches its other half.
    pub across_halves: AcrossHalves,
    /// A wave may start an ALU instruction before its previous one has finished.
    pub overlaps_arithmetic: bool,
    /// A wave64 runs as two halves, and another wave may access memory between them.
    pub wave64_in_halves: bool,
    /// A WMMA wants the whole of both factors in every 16 lanes, and a register for each element
    /// of its sum.
    pub repeats_matrix_factors: bool,
    /// `s_getpc_b64` gives the 48 bits of the address without their sign.
    pub getpc_drops_sign: bool,
    /// A wave can give its VGPRs back before its stores have finished, by a message.
    pub frees_vgprs_early: bool,
    /// A branch over exactly 0x3f dwords goes wrong.
    pub branch_offset_bug: bool,
    /// All waves of an NGG group must have started before one asks for room for the exports.
    pub early_allocation_bug: bool,
    /// `v_mad_u64_u32` and `v_mad_i64_i32` go wrong if the result overlaps a source.
    pub mad64_overlap_bug: bool,

    /// A buffer's scalar load takes only the non-negative part.
    pub smem_offset: RangeInclusive<i32>,
    /// The immediate offsets of a buffer instruction.
    pub buffer_offset: RangeInclusive<i32>,
    /// For scratch too.
    pub global_offset: RangeInclusive<i32>,
    /// The immediate offsets that work for every flat address.
    pub flat_offset: RangeInclusive<i32>,
    /// A buffer instruction's scalar offset may be an inline constant. If not, zero is `null`.
    pub buffer_constant_soffset: bool,
    /// Word 3 of a raw buffer descriptor.
    pub buffer_word3: u32,
    /// The operands into which an image's address may be scattered; 0 if it must be one tuple.
    /// `Image::address_groups` applies this and the next.
    pub scattered_addresses: u8,
    /// The last of those operands is a tuple of all that remain. If not, a longer address cannot
    /// be scattered at all.
    pub scatters_in_part: bool,
    /// A scattered address makes the instruction longer than a tuple does.
    pub scattering_takes_words: bool,
    /// 16-bit addresses have 16-bit derivatives. If not, only the `_g16` ops have those.
    pub a16_has_gradients: bool,
    /// Drivers store a 1D image as a 2D one, so its address needs a second coordinate.
    pub lacks_1d_images: bool,
    /// An image store fills the channels that `dmask` leaves out with the first that it has. If
    /// not, they become 0.
    pub stores_repeat_first_channel: bool,
    /// A gather with `d16` is skipped unless the wave has four VGPRs from its result on, though it
    /// writes only two.
    pub d16_gather_bug: bool,
    /// An `s_clause` must not cover an image instruction with a scattered address.
    pub scattered_clause_bug: bool,
    /// The counters of unfinished memory operations.
    pub counters: Counters,
    /// The barrier is `s_barrier_signal` and `s_barrier_wait`.
    pub split_barrier: bool,
    /// The instructions that one `s_clause` may cover; 0 without clauses.
    pub max_clause: u32,
    /// Stores may form clauses, as loads may.
    pub store_clauses: bool,
    /// How accesses are made coherent across the device.
    pub coherence: Coherence,
    /// The cache of a compute unit keeps the accesses of all its waves in order.
    pub unit_orders_accesses: bool,
    /// An LDS compare-and-swap has the value to compare with in `data0` and the new one in `data1`.
    /// If not, they are the other way round, as in vector memory.
    pub lds_compares_first: bool,

    /// How a wave comes by its scratch base.
    pub scratch_setup: ScratchSetup,
    /// The granule of a wave's scratch memory, in bytes.
    pub scratch_granule: u32,
    /// A scratch access can go by its immediate offset alone.
    pub scratch_without_address: bool,
    /// A scratch access can add a vector and a scalar address.
    pub scratch_with_both_addresses: bool,
    /// Scratch address registers may be negative, so that any offset can be folded.
    pub scratch_signed_address: bool,
    /// The local ids come in v0, 10 bits each.
    pub packed_local_ids: bool,
    /// The workgroup ids come in ttmp9 and ttmp7.
    pub ids_in_ttmp: bool,
    /// Where a wave finds its index in the workgroup.
    pub wave_index: WaveIndex,
    /// By Vulkan's default convention the workgroup counts come in SGPRs, and not by address.
    pub grid_in_sgprs: bool,
    /// In wave32, a wave's SGPRs are set up wrongly unless there are at least 16 to set up.
    pub sgpr_init_bug: bool,
    /// An HSA kernel's first arguments can arrive in SGPRs.
    pub kernarg_preload: bool,
    /// The prefetcher reads past the last instruction: code is aligned to this many bytes ...
    pub padding_alignment: u32,
    /// ... and followed by this many more.
    pub padding_bytes: u32,
    /// `s_code_end` or `s_nop 0`.
    pub padding_word: u32,
}

impl TargetInfo {
    /// Whether the chip has all of these features.
    #[inline]
    pub const fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether it has the rasteriser of gfx1030 or a later one, which can shade coarsely, and says
    /// how it has rotated a triangle's vertices.
    pub fn has_rdna2_rasteriser(&self) -> bool {
        self.generation >= Generation::Gfx10 && !self.has(Features::FIRST_NGG)
    }
}

/// The chips for which a row of a table holds, as a question about their family or features.
pub(crate) type Chips = fn(&TargetInfo) -> bool;

//! The six chips and what each can do. Passes ask for a capability, never for a generation.

use crate::{Access, Cache, Op};
use shc_support::Diagnostic;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// A chip. The order is that of the generations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Gfx900,
    Gfx942,
    #[default]
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx1200,
}

/// The family of instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// How a wave comes by the base address of its scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchSetup {
    /// The program adds its wave offset to the base, into `flat_scratch`.
    Register,
    /// The program writes that sum with `s_setreg_b32`.
    Setreg,
    Preset,
}

/// The cheapest way for a wave64 to reach the other 32 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AcrossHalves {
    /// DPP's `row_bcast` and `ds_bpermute_b32` see the whole wave.
    Direct,
    SharedVgprs,
    Permlane64,
}

/// Which counters track memory operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counters {
    /// vmcnt for loads and stores, lgkmcnt for LDS and SMEM.
    Joint,
    /// As `Joint`, but stores count in vscnt.
    SeparateStores,
    /// loadcnt, storecnt, dscnt and kmcnt.
    Split,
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
    /// The instructions of an acquire, in order, each with its cache bits.
    pub invalidates: &'static [(Op, Cache)],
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

/// What a chip has and allows. Register counts that depend on the wave size are methods of [`Config`].
#[derive(Clone, Debug)]
pub struct TargetInfo {
    pub name: &'static str,
    pub generation: Generation,
    pub wave32: bool,

    /// Addressable SGPRs, besides vcc.
    pub sgprs: u32,
    /// The SGPRs of a SIMD and their granule, where they can limit occupancy.
    pub sgpr_file: Option<(u32, u32)>,
    /// SGPRs that a wave takes beyond the ones it counts: vcc, and flat_scratch and xnack_mask where they are SGPRs.
    pub reserved_sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    /// The VGPRs of a SIMD in wave64; wave32 has twice as many.
    pub vgpr_file: u32,
    /// The allocation granule in wave64; that of wave32 is twice as large.
    pub vgpr_granule: u32,
    /// The granule in which a kernel descriptor counts VGPRs in wave64; that of wave32 is twice as large.
    pub descriptor_vgpr_granule: u32,
    /// Tuples of VGPRs and AGPRs start at a multiple of this.
    pub vgpr_alignment: u32,
    pub max_waves: u32,
    pub simds_per_cu: u32,
    pub lds_bytes: u32,
    pub lds_granule: u32,

    /// Distinct SGPRs and literals that a VALU instruction may read. 64-bit shifts may read only one.
    pub constant_bus: u32,
    pub vop3_literal: bool,
    pub sdwa: bool,
    pub dpp8: bool,
    pub dpp_on_vop3: bool,
    pub dpp_scalar_src1: bool,
    /// DPP's `wave_shl` and its kin, and `row_bcast`.
    pub dpp_across_rows: bool,
    /// DPP's `row_share`, `row_xmask` and `fi`.
    pub dpp_row_share: bool,
    /// 16-bit operands of the short encodings name a half of v0 to v127.
    pub true16: bool,
    pub vopd: bool,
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
    /// `v_mad_u64_u32` and `v_mad_i64_i32` go wrong if the result overlaps a source.
    pub mad64_overlap_bug: bool,

    /// A buffer's scalar load takes only the non-negative part.
    pub smem_offset: RangeInclusive<i32>,
    pub buffer_offset: RangeInclusive<i32>,
    /// For scratch too.
    pub global_offset: RangeInclusive<i32>,
    pub flat_offset: RangeInclusive<i32>,
    /// A buffer instruction's scalar offset may be an inline constant. If not, zero is `null`.
    pub buffer_constant_soffset: bool,
    /// Word 3 of a raw buffer descriptor.
    pub buffer_word3: u32,
    pub counters: Counters,
    /// The greatest value of vmcnt, vscnt, loadcnt and storecnt.
    pub max_vmem_count: u32,
    /// The greatest value of lgkmcnt or dscnt.
    pub max_lds_count: u32,
    /// The greatest value of lgkmcnt or kmcnt.
    pub max_smem_count: u32,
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

    pub scratch_setup: ScratchSetup,
    /// The granule of a wave's scratch memory, in bytes.
    pub scratch_granule: u32,
    pub scratch_without_address: bool,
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
    pub kernarg_preload: bool,
    /// The prefetcher reads past the last instruction: code is aligned to this many bytes ...
    pub padding_alignment: u32,
    /// ... and followed by this many more.
    pub padding_bytes: u32,
    /// `s_code_end` or `s_nop 0`.
    pub padding_word: u32,
}

const fn signed(bits: u32) -> RangeInclusive<i32> {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

const GFX900: TargetInfo = TargetInfo {
    name: "gfx900",
    generation: Generation::Gfx9,
    wave32: false,
    sgprs: 102,
    sgpr_file: Some((800, 16)),
    reserved_sgprs: 6,
    vgprs: 256,
    agprs: 0,
    vgpr_file: 256,
    vgpr_granule: 4,
    descriptor_vgpr_granule: 4,
    vgpr_alignment: 1,
    max_waves: 10,
    simds_per_cu: 4,
    lds_bytes: 65536,
    lds_granule: 512,
    constant_bus: 1,
    vop3_literal: false,
    sdwa: true,
    dpp8: false,
    dpp_on_vop3: false,
    dpp_scalar_src1: false,
    dpp_across_rows: true,
    dpp_row_share: false,
    true16: false,
    vopd: false,
    scalar_floats: false,
    tracks_valu_sgpr_reads: false,
    null: false,
    cmpx_writes_mask: true,
    d16_keeps_other_half: true,
    bpermute_reach: 64,
    across_halves: AcrossHalves::Direct,
    overlaps_arithmetic: false,
    wave64_in_halves: false,
    repeats_matrix_factors: false,
    getpc_drops_sign: false,
    frees_vgprs_early: false,
    branch_offset_bug: false,
    mad64_overlap_bug: false,
    smem_offset: signed(21),
    buffer_offset: 0..=4095,
    global_offset: signed(13),
    flat_offset: 0..=4095,
    buffer_constant_soffset: true,
    buffer_word3: 0x0002_7fac,
    counters: Counters::Joint,
    max_vmem_count: 63,
    max_lds_count: 15,
    max_smem_count: 15,
    split_barrier: false,
    max_clause: 0,
    store_clauses: false,
    coherence: Coherence {
        load: Cache::GLC,
        store: Cache::GLC,
        atomic: Cache::empty(),
        scalar_load: Cache::GLC,
        // The `_vol` form drops only lines of the memory type that HSA gives its buffers.
        invalidates: &[(Op::buffer_wbinvl1, Cache::empty())],
    },
    unit_orders_accesses: true,
    lds_compares_first: true,
    scratch_setup: ScratchSetup::Register,
    scratch_granule: 1024,
    scratch_without_address: false,
    scratch_with_both_addresses: false,
    scratch_signed_address: false,
    packed_local_ids: false,
    ids_in_ttmp: false,
    wave_index: WaveIndex::OrderedAppend,
    grid_in_sgprs: false,
    sgpr_init_bug: false,
    kernarg_preload: false,
    padding_alignment: 4,
    padding_bytes: 0,
    padding_word: 0xbf80_0000,
};

const GFX942: TargetInfo = TargetInfo {
    name: "gfx942",
    agprs: 256,
    vgpr_file: 512,
    vgpr_granule: 8,
    descriptor_vgpr_granule: 8,
    vgpr_alignment: 2,
    max_waves: 8,
    d16_keeps_other_half: false,
    scratch_setup: ScratchSetup::Preset,
    scratch_without_address: true,
    scratch_with_both_addresses: true,
    packed_local_ids: true,
    wave_index: WaveIndex::Disputed,
    kernarg_preload: true,
    coherence: Coherence {
        load: Cache::SC1,
        store: Cache::SC1,
        invalidates: &[(Op::buffer_inv, Cache::SC1)],
        ..GFX900.coherence
    },
    padding_alignment: 64,
    padding_bytes: 1024,
    ..GFX900
};

const GFX1010: TargetInfo = TargetInfo {
    name: "gfx1010",
    generation: Generation::Gfx10,
    wave32: true,
    sgprs: 106,
    sgpr_file: None,
    reserved_sgprs: 2,
    vgpr_file: 512,
    max_waves: 20,
    simds_per_cu: 2,
    constant_bus: 2,
    vop3_literal: true,
    dpp8: true,
    dpp_across_rows: false,
    dpp_row_share: true,
    null: true,
    cmpx_writes_mask: false,
    bpermute_reach: 32,
    across_halves: AcrossHalves::SharedVgprs,
    global_offset: signed(12),
    // The offset is ignored when the address is a global one.
    flat_offset: 0..=0,
    buffer_word3: 0x3101_6fac,
    counters: Counters::SeparateStores,
    max_lds_count: 63,
    max_smem_count: 63,
    max_clause: 63,
    overlaps_arithmetic: true,
    wave64_in_halves: true,
    branch_offset_bug: true,
    coherence: Coherence {
        load: Cache::GLC.union(Cache::DLC),
        scalar_load: Cache::GLC.union(Cache::DLC),
        invalidates: &[
            (Op::buffer_gl1_inv, Cache::empty()),
            (Op::buffer_gl0_inv, Cache::empty()),
        ],
        ..GFX900.coherence
    },
    unit_orders_accesses: false,
    scratch_setup: ScratchSetup::Setreg,
    padding_alignment: 64,
    padding_bytes: 192,
    padding_word: 0xbf9f_0000,
    ..GFX900
};

const GFX1030: TargetInfo = TargetInfo {
    name: "gfx1030",
    vgpr_granule: 8,
    max_waves: 16,
    lds_granule: 1024,
    flat_offset: 0..=2047,
    branch_offset_bug: false,
    wave_index: WaveIndex::GroupInfo,
    grid_in_sgprs: true,
    scratch_without_address: true,
    ..GFX1010
};

const GFX1100: TargetInfo = TargetInfo {
    name: "gfx1100",
    generation: Generation::Gfx11,
    vgpr_file: 768,
    vgpr_granule: 12,
    sdwa: false,
    dpp_on_vop3: true,
    true16: true,
    vopd: true,
    across_halves: AcrossHalves::Permlane64,
    global_offset: signed(13),
    flat_offset: 0..=4095,
    buffer_word3: 0x3001_6fac,
    max_clause: 32,
    store_clauses: true,
    coherence: Coherence {
        load: Cache::GLC,
        store: Cache::empty(),
        scalar_load: Cache::GLC,
        ..GFX1030.coherence
    },
    lds_compares_first: false,
    repeats_matrix_factors: true,
    frees_vgprs_early: true,
    mad64_overlap_bug: true,
    sgpr_init_bug: true,
    scratch_setup: ScratchSetup::Preset,
    scratch_granule: 256,
    scratch_with_both_addresses: true,
    packed_local_ids: true,
    padding_alignment: 128,
    padding_bytes: 384,
    ..GFX1030
};

const GFX1200: TargetInfo = TargetInfo {
    name: "gfx1200",
    generation: Generation::Gfx12,
    dpp_scalar_src1: true,
    scalar_floats: true,
    tracks_valu_sgpr_reads: true,
    bpermute_reach: 64,
    smem_offset: signed(24),
    buffer_offset: 0..=(1 << 23) - 1,
    global_offset: signed(24),
    flat_offset: signed(24),
    buffer_constant_soffset: false,
    counters: Counters::Split,
    max_smem_count: 31,
    split_barrier: true,
    scratch_signed_address: true,
    ids_in_ttmp: true,
    wave_index: WaveIndex::Ttmp,
    coherence: Coherence {
        load: Cache::SCOPE_DEV,
        store: Cache::SCOPE_DEV,
        atomic: Cache::SCOPE_DEV,
        scalar_load: Cache::SCOPE_DEV,
        invalidates: &[(Op::global_inv, Cache::SCOPE_DEV)],
    },
    repeats_matrix_factors: false,
    getpc_drops_sign: true,
    mad64_overlap_bug: false,
    sgpr_init_bug: false,
    ..GFX1100
};

static INFO: [TargetInfo; 6] = [GFX900, GFX942, GFX1010, GFX1030, GFX1100, GFX1200];

impl Target {
    pub const ALL: [Self; 6] = [
        Self::Gfx900,
        Self::Gfx942,
        Self::Gfx1010,
        Self::Gfx1030,
        Self::Gfx1100,
        Self::Gfx1200,
    ];

    #[inline]
    pub fn info(self) -> &'static TargetInfo {
        &INFO[self as usize]
    }

    #[inline]
    pub fn generation(self) -> Generation {
        self.info().generation
    }
}

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL
            .into_iter()
            .find(|target| target.info().name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let known = Self::ALL.map(|target| target.info().name);
                Diagnostic::new(format!(
                    "unknown target `{name}` (the targets are {})",
                    known.join(", ")
                ))
                .suggesting(&name.to_ascii_lowercase(), known)
            })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.info().name)
    }
}

/// A target with one of its wave sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    pub target: Target,
    pub wave_size: u32,
}

impl Config {
    pub const ALL: [Self; 10] = {
        let mut all = [Self {
            target: Target::Gfx900,
            wave_size: 64,
        }; 10];
        all[1].target = Target::Gfx942;
        let mut index = 2;
        while index < all.len() {
            all[index] = Self {
                target: Target::ALL[1 + index / 2],
                wave_size: 32 << (index % 2),
            };
            index += 1;
        }
        all
    };

    pub fn new(target: Target, wave_size: u32) -> Result<Self, Diagnostic> {
        match wave_size {
            32 if !target.info().wave32 => Err(Diagnostic::new(format!(
                "{target} has no wave32; its waves have 64 lanes"
            ))),
            32 | 64 => Ok(Self { target, wave_size }),
            _ => Err(Diagnostic::new(format!(
                "a wave has 32 or 64 lanes, not {wave_size}"
            ))),
        }
    }

    #[inline]
    pub fn info(self) -> &'static TargetInfo {
        self.target.info()
    }

    /// The SGPRs that a lane mask takes.
    #[inline]
    pub fn mask_dwords(self) -> u8 {
        (self.wave_size / 32) as u8
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            target: Target::default(),
            wave_size: 64,
        }
    }
}

/// Such as `gfx1010-64`.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.target, self.wave_size)
    }
}

//! One record for each chip. A chip of a known family needs nothing else.

use super::features::features;
use super::{AcrossHalves, Coherence, Counters, Generation, ScratchSetup, TargetInfo, WaveIndex};
use crate::{Cache, Op};
use std::ops::RangeInclusive;

/// Makes each record a variant of `Target`, and a constant from which later records can start.
macro_rules! targets {
    ($($(#[$doc:meta])* $variant:ident: $constant:ident = $record:expr;)*) => {
        /// A chip. Later releases add more.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Target {
            $($(#[$doc])* $variant,)*
        }

        impl Target {
            /// Every chip that shc compiles for.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        $(const $constant: TargetInfo = $record;)*

        pub(super) static RECORDS: [TargetInfo; Target::COUNT] = [$($constant),*];
    };
}

const fn signed(bits: u32) -> RangeInclusive<i32> {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

targets! {
    /// Vega 10, of GCN 5.
    Gfx900: GFX900 = TargetInfo {
        name: "gfx900",
        elf_machine: 0x2c,
        generation: Generation::Gfx9,
        features: features!(
            MAD_F32 | IMAGES | GRAPHICS | XNACK | DRAIN_BEFORE_BARRIER | NEGATIVE_SCRATCH_BUG
        ),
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
        early_allocation_bug: false,
        mad64_overlap_bug: false,
        smem_offset: signed(21),
        buffer_offset: 0..=4095,
        global_offset: signed(13),
        flat_offset: 0..=4095,
        buffer_constant_soffset: true,
        buffer_word3: 0x0002_7fac,
        scattered_addresses: 0,
        scatters_in_part: false,
        scattering_takes_words: true,
        a16_has_gradients: true,
        lacks_1d_images: true,
        stores_repeat_first_channel: false,
        d16_gather_bug: true,
        scattered_clause_bug: false,
        counters: Counters::GFX9,
        split_barrier: false,
        max_clause: 0,
        store_clauses: false,
        coherence: Coherence {
            load: Cache::GLC,
            store: Cache::GLC,
            atomic: Cache::empty(),
            scalar_load: Cache::GLC,
            fixed_function: Cache::empty(),
            // The `_vol` form drops only lines of the memory type that HSA gives its buffers.
            invalidates: &[(Op::buffer_wbinvl1, Cache::empty())],
invalidate_in_wgp: None,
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

    /// MI300, of CDNA 3.
    Gfx942: GFX942 = TargetInfo {
        name: "gfx942",
        elf_machine: 0x4c,
        features: features!(
            FMA_MIX | FMAC | FMAC_F64 | PACKED_F32 | INTEGER_64 | DOT | MFMA | FLOAT_ATOMICS
            | SCOPE_BITS | ROW_BROADCAST | WHOLE_DOT_SOURCES | CHIPLETS | XNACK | SRAM_ECC
            | CDNA3_HAZARDS
        ),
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

    /// Navi 10, of RDNA 1.
    Gfx1010: GFX1010 = TargetInfo {
        name: "gfx1010",
        elf_machine: 0x33,
        generation: Generation::Gfx10,
        features: features!(
            MAD_F32 | SCALAR_WRITEBACK | XNACK | VMEM_SGPR_HAZARD | SMEM_SGPR_HAZARD
            | EXEC_OVERWRITE_HAZARD | LDS_BRANCH_HAZARD | CMPX_PERMLANE_HAZARD | PREFETCH_BUG
            | FLAT_OFFSET_BUG | UNALIGNED_SCRATCH_BUG | IMAGES | GRAPHICS | SCATTERED_ADDRESS_HAZARDS
            | FIRST_NGG
        ),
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
        scattered_addresses: 5,
        a16_has_gradients: false,
        lacks_1d_images: false,
        d16_gather_bug: false,
        scattered_clause_bug: true,
        counters: Counters::GFX10,
        max_clause: 63,
        overlaps_arithmetic: true,
        wave64_in_halves: true,
        branch_offset_bug: true,
        early_allocation_bug: true,
        coherence: Coherence {
            load: Cache::GLC.union(Cache::DLC),
            scalar_load: Cache::GLC.union(Cache::DLC),
            invalidates: &[
                (Op::buffer_gl1_inv, Cache::empty()),
                (Op::buffer_gl0_inv, Cache::empty()),
            ],
            invalidate_in_wgp: Some((Op::buffer_gl0_inv, Cache::empty())),
            ..GFX900.coherence
        },
        unit_orders_accesses: false,
        scratch_setup: ScratchSetup::Setreg,
        padding_alignment: 64,
        padding_bytes: 192,
        padding_word: 0xbf9f_0000,
        ..GFX900
    };

    /// Navi 21, of RDNA 2.
    Gfx1030: GFX1030 = TargetInfo {
        name: "gfx1030",
        elf_machine: 0x36,
        features: features!(
            FMA_LEGACY | DOT | CLAMPED_SUB | IMAGES | GRAPHICS | RAYS | HOLD_COUNT | CYCLE_REGISTER
        ),
        vgpr_granule: 8,
        max_waves: 16,
        lds_granule: 1024,
        flat_offset: 0..=2047,
        scattered_addresses: 13,
        scattered_clause_bug: false,
        branch_offset_bug: false,
        early_allocation_bug: false,
        wave_index: WaveIndex::GroupInfo,
        grid_in_sgprs: true,
        scratch_without_address: true,
        ..GFX1010
    };

    /// Navi 22, of RDNA 2. It differs from gfx1030 only in its size.
    Gfx1031: GFX1031 = TargetInfo {
        name: "gfx1031",
        elf_machine: 0x37,
        ..GFX1030
    };

    /// Navi 31, of RDNA 3.
    Gfx1100: GFX1100 = TargetInfo {
        name: "gfx1100",
        elf_machine: 0x41,
        generation: Generation::Gfx11,
        features: features!(
            IMAGES | GRAPHICS | HOLD_COUNT | CYCLE_REGISTER | TRANS_USE_HAZARD | SCRATCH_CARRY_BUG
        ),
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
        scattered_addresses: 5,
        scatters_in_part: true,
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

    /// Navi 44, of RDNA 4.
    Gfx1200: GFX1200 = TargetInfo {
        name: "gfx1200",
        elf_machine: 0x48,
        generation: Generation::Gfx12,
        scattering_takes_words: false,
        features: features!(IMAGES | GRAPHICS | HOLD_COUNT),
        dpp_scalar_src1: true,
        scalar_floats: true,
        tracks_valu_sgpr_reads: true,
        bpermute_reach: 64,
        smem_offset: signed(24),
        buffer_offset: 0..=(1 << 23) - 1,
        global_offset: signed(24),
        flat_offset: signed(24),
        buffer_constant_soffset: false,
        stores_repeat_first_channel: true,
        counters: Counters::GFX12,
        split_barrier: true,
        scratch_signed_address: true,
        ids_in_ttmp: true,
        wave_index: WaveIndex::Ttmp,
        coherence: Coherence {
            load: Cache::SCOPE_DEV,
            store: Cache::SCOPE_DEV,
            atomic: Cache::SCOPE_DEV,
            scalar_load: Cache::SCOPE_DEV,
            fixed_function: Cache::SCOPE_SYS,
            invalidates: &[(Op::global_inv, Cache::SCOPE_DEV)],
            invalidate_in_wgp: Some((Op::global_inv, Cache::SCOPE_SE)),
        },
        repeats_matrix_factors: false,
        getpc_drops_sign: true,
        mad64_overlap_bug: false,
        sgpr_init_bug: false,
        ..GFX1100
    };
}

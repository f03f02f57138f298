//! What sets a chip apart from others of its family, in the terms that tables ask about.

bitflags::bitflags! {
    /// What rows of the op table, the codec and the hazard rules may ask of a chip, beside its
    /// family. Passes do not read these: they ask whether an op exists, or read a field of
    /// [`TargetInfo`](super::TargetInfo).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        // Instructions that only some chips of a family have. A family that has one
        // throughout does not ask for the feature.

        /// `v_mad_f32` and its other forms, which round the product and flush denormals.
        const MAD_F32 = 1;
        /// `v_fma_legacy_f32`, which takes the opcode of `v_mad_legacy_f32`.
        const FMA_LEGACY = 1 << 1;
        /// `v_fma_mix_f32` and its kin, which take the opcodes of `v_mad_mix_f32`.
        const FMA_MIX = 1 << 2;
        /// The short forms of a fused multiply-add, and `v_xnor_b32`, which came with them.
        const FMAC = 1 << 3;
        /// `v_fmac_f64`, which takes the short opcode of `v_mul_legacy_f32`.
        const FMAC_F64 = 1 << 4;
        /// Arithmetic on two floats in a pair of registers.
        const PACKED_F32 = 1 << 5;
        /// `v_mov_b64` and `v_lshl_add_u64`.
        const INTEGER_64 = 1 << 6;
        /// Dot products of packed halves, bytes and nibbles.
        const DOT = 1 << 7;
        /// MFMA matrix ops, and the moves to and from AGPRs.
        const MFMA = 1 << 8;
        /// Atomics that add floats in memory, and those on doubles and packed halves.
        const FLOAT_ATOMICS = 1 << 9;
        /// The atomic subtraction that stops at zero.
        const CLAMPED_SUB = 1 << 10;
        /// `s_dcache_wb`.
        const SCALAR_WRITEBACK = 1 << 11;
        /// Image instructions, and `tfe` on buffer loads.
        const IMAGES = 1 << 33;
        /// The ray instructions, and `image_msaa_load`, which came with them.
        const RAYS = 1 << 34;
        /// Exports and interpolation.
        const GRAPHICS = 1 << 36;

        // Encodings and registers.

        /// Memory ops have `sc0`, `nt` and `sc1` for cache bits, with `buffer_inv` and
        /// `buffer_wbl2` to match, and a bit that puts their data in AGPRs.
        const SCOPE_BITS = 1 << 12;
        /// DPP has `row_newbcast`, which is `row_share` by another name.
        const ROW_BROADCAST = 1 << 13;
        /// `s_waitcnt_depctr` has the field `hold_cnt`.
        const HOLD_COUNT = 1 << 14;
        /// Dot products take no `op_sel`.
        const WHOLE_DOT_SOURCES = 1 << 15;
        /// The hardware register `SHADER_CYCLES`.
        const CYCLE_REGISTER = 1 << 16;
        /// The hardware register `XCC_ID`, which tells the chiplet.
        const CHIPLETS = 1 << 17;
        /// A memory instruction can be replayed after a page fault, if the driver turns that on.
        const XNACK = 1 << 18;
        /// The registers can have error correction, if the driver turns that on.
        const SRAM_ECC = 1 << 19;

        // Hazards and faults. The rules in `hazards` say what each forbids.

        /// VALU results are forwarded as on CDNA 3, which needs more wait states than the rest
        /// of gfx9.
        const CDNA3_HAZARDS = 1 << 20;
        /// With XNACK, all memory operations must end before a barrier.
        const DRAIN_BEFORE_BARRIER = 1 << 21;
        /// A scalar write can overtake a vector memory read of the register.
        const VMEM_SGPR_HAZARD = 1 << 22;
        /// A VALU write can overtake a scalar load's read of the register.
        const SMEM_SGPR_HAZARD = 1 << 23;
        /// A VALU write of exec can overtake another unit's read of it.
        const EXEC_OVERWRITE_HAZARD = 1 << 24;
        /// LDS and vector memory accesses can overtake each other across a branch.
        const LDS_BRANCH_HAZARD = 1 << 25;
        /// `v_permlane` can read exec before a `v_cmpx` has written it.
        const CMPX_PERMLANE_HAZARD = 1 << 26;
        /// A VALU instruction does not wait for a transcendental's result.
        const TRANS_USE_HAZARD = 1 << 27;
        /// `s_inst_prefetch` can hang the wave.
        const PREFETCH_BUG = 1 << 28;
        /// A flat access ignores its offset when the address is a global one.
        const FLAT_OFFSET_BUG = 1 << 29;
        /// A negative offset on a scalar scratch address is known to fault. Code avoids it on
        /// all of gfx9.
        const NEGATIVE_SCRATCH_BUG = 1 << 30;
        /// A negative offset that is no multiple of 4 misplaces a scratch access with a vector
        /// address.
        const UNALIGNED_SCRATCH_BUG = 1 << 31;
        /// A scratch access is misplaced if the low two bits of its two addresses carry.
        const SCRATCH_CARRY_BUG = 1 << 32;
        /// An image instruction with a scattered address disturbs some of its neighbours.
        const SCATTERED_ADDRESS_HAZARDS = 1 << 35;
        /// Its NGG stage is the first of the kind, and hangs where later ones do not: on a group
        /// that is too full or exports nothing, and on a request for space without a barrier.
        const FIRST_NGG = 1 << 45;
    }
}

/// `features!(DOT | MFMA)` is their union, as a constant.
macro_rules! features {
    ($($feature:ident)|*) => { $crate::Features::empty()$(.union($crate::Features::$feature))* };
}

pub(crate) use features;

//! Packed, mixed-precision, dot and matrix ops.

family! { $ packed_rows:
    // Two halves at once.
    vop3p(&[VPK], &[PK, PK]).packed() => {
        v_pk_add_i16     [2 2 2 2 2 2] .commutes();
        v_pk_add_u16     [10 10 10 10 10 10] .commutes();
        v_pk_sub_i16     [3 3 3 3 3 3];
        v_pk_sub_u16     [11 11 11 11 11 11];
        v_pk_mul_lo_u16  [1 1 1 1 1 1] .commutes();
        v_pk_min_i16     [8 8 8 8 8 8] .commutes();
        v_pk_max_i16     [7 7 7 7 7 7] .commutes();
        v_pk_min_u16     [13 13 13 13 13 13] .commutes();
        v_pk_max_u16     [12 12 12 12 12 12] .commutes();
        v_pk_lshlrev_b16 [4 4 4 4 4 4] .reversed();
        v_pk_lshrrev_b16 [5 5 5 5 5 5] .reversed();
        v_pk_ashrrev_i16 [6 6 6 6 6 6] .reversed();
    }
    vop3p(&[VPK], &[PK, PK, PK]).packed().commutes() => {
        v_pk_mad_i16 [0 0 0 0 0 0];
        v_pk_mad_u16 [9 9 9 9 9 9];
    }
    vop3p(&[VPKF], &[PKF, PKF]).packed().commutes() => {
        v_pk_add_f16     [15 15 15 15 15 15];
        v_pk_mul_f16     [16 16 16 16 16 16];
        v_pk_min_f16     [17 17 17 17 17 27] .gfx12("v_pk_min_num_f16");
        v_pk_max_f16     [18 18 18 18 18 28] .gfx12("v_pk_max_num_f16");
        v_pk_minimum_f16 [_ _ _ _ _ 29];
        v_pk_maximum_f16 [_ _ _ _ _ 30];
    }
    vop3p(&[VPKF], &[PKF, PKF, PKF]).packed().commutes() => {
        v_pk_fma_f16 [14 14 14 14 14 14] .accumulating(v_pk_fmac_f16);
    }
    vop(&[VPKF], &[PKF, PKF]).plain().short_only().packed().commutes().accumulates() => {
        v_pk_fmac_f16 [_ 0x13c 0x13c 0x13c 0x13c 0x13c];
    }
    vop3p(&[VPKF32], &[PKF32, PKF32]).packed() => {
        v_pk_add_f32 [_ 50 _ _ _ _] .commutes();
        v_pk_mul_f32 [_ 49 _ _ _ _] .commutes();
        v_pk_mov_b32 [_ 51 _ _ _ _];
    }
    vop3p(&[VPKF32], &[PKF32, PKF32, PKF32]).packed() => {
        v_pk_fma_f32 [_ 48 _ _ _ _] .commutes();
    }

    // Each source is an f32, or an f16 from either half. `Inst::src_type` tells which.
    vop3p(&[VF32], &[F32, F32, F32]).mix() => {
        v_fma_mix_f32 [_ 32 32 32 32 32];
        v_mad_mix_f32 [32 _ _ _ _ _];
    }
    vop3p(&[VF16], &[F32, F32, F32]).mix().keeps_half().reads_def() => {
        v_fma_mixlo_f16 [_ 33 33 33 33 33];
        v_fma_mixhi_f16 [_ 34 34 34 34 34];
        v_mad_mixlo_f16 [33 _ _ _ _ _];
        v_mad_mixhi_f16 [34 _ _ _ _ _];
    }

    // Dot products.
    vop3p(&[VF32], &[PKF, PKF, F32]).dot().takes(DPP).single_issue() => {
        v_dot2_f32_f16 [_ 35 _ 19 19 19] .commutes().accumulating(v_dot2c_f32_f16);
    }
    vop3p(&[VF32], &[PKBF, PKBF, F32]).dot().takes(DPP).single_issue() => {
        v_dot2_f32_bf16 [_ _ _ _ 26 26] .commutes();
    }
    vop3p(&[V32], &[PK, PK, B32]).dot().commutes() => {
        v_dot2_i32_i16 [_ 38 _ 20 _ _] .accumulating(v_dot2c_i32_i16);
        v_dot2_u32_u16 [_ 39 _ 21 _ _];
    }
    vop3p(&[V32], &[B32, B32, B32]).dot().commutes() => {
        v_dot4_i32_i8  [_ 40 _ 22 _ _] .accumulating(v_dot4c_i32_i8);
        v_dot4_u32_u8  [_ 41 _ 23 23 23];
        v_dot4_i32_iu8 [_ _ _ _ 22 22] .takes(NEG);
        v_dot8_i32_i4  [_ 42 _ 24 _ _] .accumulating(v_dot8c_i32_i4);
        v_dot8_u32_u4  [_ 43 _ 25 25 25];
        v_dot8_i32_iu4 [_ _ _ _ 24 24] .takes(NEG);
    }
    vop(&[VF16], &[PKF, PKF, F16]).dot().commutes().lacks(CLAMP).lacks(OMOD).single_issue() => {
        v_dot2_f16_f16 [_ _ _ _ 0x266 0x266];
    }
    vop(&[VF32], &[PKF, PKF]).dot().commutes().accumulates().short_only().lacks(CLAMP).lacks(OMOD) => {
        v_dot2c_f32_f16 [_ 0x137 _ 0x102 0x102 _] .vopd(12).single_issue().gfx11("v_dot2acc_f32_f16");
    }
    vop(&[V32], &[PK, PK]).dot().commutes().accumulates().short_only() => {
        v_dot2c_i32_i16 [_ 0x138 _ _ _ _];
    }
    vop(&[V32], &[B32, B32]).dot().commutes().accumulates().short_only() => {
        v_dot4c_i32_i8 [_ 0x139 _ 0x10d _ _];
        v_dot8c_i32_i4 [_ 0x13a _ _ _ _];
    }

    // WMMA. The sizes of the tuples depend on the target and the wave size.
    wmma!(F32 <- PackedF16).timing(Timing::Wmma16).takes(NEG) => {
        v_wmma_f32_16x16x16_f16 [_ _ _ _ 64 64];
    }
    wmma!(F32 <- PackedBf16).timing(Timing::Wmma16).takes(NEG) => {
        v_wmma_f32_16x16x16_bf16 [_ _ _ _ 65 65];
    }
    wmma!(PackedF16 <- PackedF16).timing(Timing::Wmma16).takes(NEG).takes(OP_SEL) => {
        v_wmma_f16_16x16x16_f16 [_ _ _ _ 66 66];
    }
    wmma!(PackedBf16 <- PackedBf16).timing(Timing::Wmma16).takes(NEG).takes(OP_SEL) => {
        v_wmma_bf16_16x16x16_bf16 [_ _ _ _ 67 67];
    }
    wmma!(B32 <- B32).timing(Timing::Wmma8).takes(NEG).takes(CLAMP) => {
        v_wmma_i32_16x16x16_iu8 [_ _ _ _ 68 68];
    }
    wmma!(B32 <- B32).timing(Timing::Wmma4).takes(NEG).takes(CLAMP) => {
        v_wmma_i32_16x16x16_iu4 [_ _ _ _ 69 69];
    }

    // MFMA: the type and the registers of the sum, those of each factor, and the passes.
    mfma!(F32 * 4 <- PackedF16 * 2, 4) => {
        v_mfma_f32_16x16x16_f16 [_ 77 _ _ _ _];
    }
    mfma!(F32 * 16 <- PackedF16 * 2, 8) => {
        v_mfma_f32_32x32x8_f16 [_ 76 _ _ _ _];
    }
    mfma!(F32 * 4 <- PackedBf16 * 2, 4) => {
        v_mfma_f32_16x16x16_bf16 [_ 97 _ _ _ _];
    }
    mfma!(F32 * 16 <- PackedBf16 * 2, 8) => {
        v_mfma_f32_32x32x8_bf16 [_ 96 _ _ _ _];
    }
    mfma!(B32 * 4 <- B32 * 2, 4) => {
        v_mfma_i32_16x16x32_i8 [_ 87 _ _ _ _];
    }
    mfma!(B32 * 16 <- B32 * 2, 8) => {
        v_mfma_i32_32x32x16_i8 [_ 86 _ _ _ _];
    }
    mfma!(F32 * 4 <- PackedF16 * 2, 2) => {
        v_mfma_f32_4x4x4_16b_f16 [_ 74 _ _ _ _];
    }
    mfma!(F32 * 4 <- F32 * 1, 8) => {
        v_mfma_f32_16x16x4_f32 [_ 69 _ _ _ _];
    }
    mfma!(F32 * 16 <- F32 * 1, 16) => {
        v_mfma_f32_32x32x2_f32 [_ 68 _ _ _ _];
    }
}

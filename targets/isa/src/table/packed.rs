//! Packed, mixed-precision, dot and matrix ops.

rows! { $ packed_rows:
    // Two halves at once.
    vop3p(&[VPK], &[PK, PK]).packed() => {
        v_pk_add_i16     { gfx9 gfx10 gfx11 gfx12: 2 } .commutes();
        v_pk_add_u16     { gfx9 gfx10 gfx11 gfx12: 10 } .commutes();
        v_pk_sub_i16     { gfx9 gfx10 gfx11 gfx12: 3 };
        v_pk_sub_u16     { gfx9 gfx10 gfx11 gfx12: 11 };
        v_pk_mul_lo_u16  { gfx9 gfx10 gfx11 gfx12: 1 } .commutes();
        v_pk_min_i16     { gfx9 gfx10 gfx11 gfx12: 8 } .commutes();
        v_pk_max_i16     { gfx9 gfx10 gfx11 gfx12: 7 } .commutes();
        v_pk_min_u16     { gfx9 gfx10 gfx11 gfx12: 13 } .commutes();
        v_pk_max_u16     { gfx9 gfx10 gfx11 gfx12: 12 } .commutes();
        v_pk_lshlrev_b16 { gfx9 gfx10 gfx11 gfx12: 4 } .reversed();
        v_pk_lshrrev_b16 { gfx9 gfx10 gfx11 gfx12: 5 } .reversed();
        v_pk_ashrrev_i16 { gfx9 gfx10 gfx11 gfx12: 6 } .reversed();
    }
    vop3p(&[VPK], &[PK, PK, PK]).packed().commutes() => {
        v_pk_mad_i16 { gfx9 gfx10 gfx11 gfx12: 0 };
        v_pk_mad_u16 { gfx9 gfx10 gfx11 gfx12: 9 };
    }
    vop3p(&[VPKF], &[PKF, PKF]).packed().commutes() => {
        v_pk_add_f16     { gfx9 gfx10 gfx11 gfx12: 15 };
        v_pk_mul_f16     { gfx9 gfx10 gfx11 gfx12: 16 };
        v_pk_min_f16     { gfx9 gfx10 gfx11: 17, gfx12: 27 } .gfx12("v_pk_min_num_f16");
        v_pk_max_f16     { gfx9 gfx10 gfx11: 18, gfx12: 28 } .gfx12("v_pk_max_num_f16");
        v_pk_minimum_f16 { gfx12: 29 };
        v_pk_maximum_f16 { gfx12: 30 };
    }
    vop3p(&[VPKF], &[PKF, PKF, PKF]).packed().commutes() => {
        v_pk_fma_f16 { gfx9 gfx10 gfx11 gfx12: 14 } .accumulating(v_pk_fmac_f16);
    }
    vop(&[VPKF], &[PKF, PKF]).plain().short_only().packed().commutes().accumulates() => {
        v_pk_fmac_f16 { gfx9: 0x13c if FMAC, gfx10 gfx11 gfx12: 0x13c };
    }
    vop3p(&[VPKF32], &[PKF32, PKF32]).packed() => {
        v_pk_add_f32 { gfx9: 50 if PACKED_F32 } .commutes();
        v_pk_mul_f32 { gfx9: 49 if PACKED_F32 } .commutes();
        v_pk_mov_b32 { gfx9: 51 if PACKED_F32 };
    }
    vop3p(&[VPKF32], &[PKF32, PKF32, PKF32]).packed() => {
        v_pk_fma_f32 { gfx9: 48 if PACKED_F32 } .commutes();
    }

    // Each source is an f32, or an f16 from either half. `Inst::src_type` tells which.
    vop3p(&[VF32], &[F32, F32, F32]).mix() => {
        v_fma_mix_f32 { gfx9: 32 if FMA_MIX, gfx10 gfx11 gfx12: 32 };
        v_mad_mix_f32 { gfx9: 32 unless FMA_MIX };
    }
    vop3p(&[VF16], &[F32, F32, F32]).mix().keeps_half().reads_def() => {
        v_fma_mixlo_f16 { gfx9: 33 if FMA_MIX, gfx10 gfx11 gfx12: 33 };
        v_fma_mixhi_f16 { gfx9: 34 if FMA_MIX, gfx10 gfx11 gfx12: 34 };
        v_mad_mixlo_f16 { gfx9: 33 unless FMA_MIX };
        v_mad_mixhi_f16 { gfx9: 34 unless FMA_MIX };
    }

    // Dot products.
    vop3p(&[VF32], &[PKF, PKF, F32]).dot().takes(DPP).single_issue() => {
        v_dot2_f32_f16 { gfx9: 35 if DOT, gfx10: 19 if DOT, gfx11 gfx12: 19 } .commutes().accumulating(v_dot2c_f32_f16);
    }
    vop3p(&[VF32], &[PKBF, PKBF, F32]).dot().takes(DPP).single_issue() => {
        v_dot2_f32_bf16 { gfx11 gfx12: 26 } .commutes();
    }
    vop3p(&[V32], &[PK, PK, B32]).dot().commutes() => {
        v_dot2_i32_i16 { gfx9: 38 if DOT, gfx10: 20 if DOT } .accumulating(v_dot2c_i32_i16);
        v_dot2_u32_u16 { gfx9: 39 if DOT, gfx10: 21 if DOT };
    }
    vop3p(&[V32], &[B32, B32, B32]).dot().commutes() => {
        v_dot4_i32_i8  { gfx9: 40 if DOT, gfx10: 22 if DOT } .accumulating(v_dot4c_i32_i8);
        v_dot4_u32_u8  { gfx9: 41 if DOT, gfx10: 23 if DOT, gfx11 gfx12: 23 };
        v_dot4_i32_iu8 { gfx11 gfx12: 22 } .takes(NEG);
        v_dot8_i32_i4  { gfx9: 42 if DOT, gfx10: 24 if DOT } .accumulating(v_dot8c_i32_i4);
        v_dot8_u32_u4  { gfx9: 43 if DOT, gfx10: 25 if DOT, gfx11 gfx12: 25 };
        v_dot8_i32_iu4 { gfx11 gfx12: 24 } .takes(NEG);
    }
    vop(&[VF16], &[PKF, PKF, F16]).dot().commutes().lacks(CLAMP).lacks(OMOD).single_issue() => {
        v_dot2_f16_f16 { gfx11 gfx12: 0x266 };
    }
    vop(&[VF32], &[PKF, PKF]).dot().commutes().accumulates().short_only().lacks(CLAMP).lacks(OMOD) => {
        v_dot2c_f32_f16 { gfx9: 0x137 if DOT, gfx10: 0x102 if DOT, gfx11: 0x102 } .vopd(12).single_issue().gfx11("v_dot2acc_f32_f16");
    }
    vop(&[V32], &[PK, PK]).dot().commutes().accumulates().short_only() => {
        v_dot2c_i32_i16 { gfx9: 0x138 if DOT };
    }
    vop(&[V32], &[B32, B32]).dot().commutes().accumulates().short_only() => {
        v_dot4c_i32_i8 { gfx9: 0x139 if DOT, gfx10: 0x10d if DOT };
        v_dot8c_i32_i4 { gfx9: 0x13a if DOT };
    }

    // WMMA. The sizes of the tuples depend on the target and the wave size.
    wmma!(F32 <- PackedF16).timing(Timing::Wmma16).takes(NEG) => {
        v_wmma_f32_16x16x16_f16 { gfx11 gfx12: 64 };
    }
    wmma!(F32 <- PackedBf16).timing(Timing::Wmma16).takes(NEG) => {
        v_wmma_f32_16x16x16_bf16 { gfx11 gfx12: 65 };
    }
    wmma!(PackedF16 <- PackedF16).timing(Timing::Wmma16).takes(NEG).takes(OP_SEL) => {
        v_wmma_f16_16x16x16_f16 { gfx11 gfx12: 66 };
    }
    wmma!(PackedBf16 <- PackedBf16).timing(Timing::Wmma16).takes(NEG).takes(OP_SEL) => {
        v_wmma_bf16_16x16x16_bf16 { gfx11 gfx12: 67 };
    }
    wmma!(B32 <- B32).timing(Timing::Wmma8).takes(NEG).takes(CLAMP) => {
        v_wmma_i32_16x16x16_iu8 { gfx11 gfx12: 68 };
    }
    wmma!(B32 <- B32).timing(Timing::Wmma4).takes(NEG).takes(CLAMP) => {
        v_wmma_i32_16x16x16_iu4 { gfx11 gfx12: 69 };
    }

    // MFMA: the type and the registers of the sum, those of each factor, and the passes.
    mfma!(F32 * 4 <- PackedF16 * 2, 4) => {
        v_mfma_f32_16x16x16_f16 { gfx9: 77 if MFMA };
    }
    mfma!(F32 * 16 <- PackedF16 * 2, 8) => {
        v_mfma_f32_32x32x8_f16 { gfx9: 76 if MFMA };
    }
    mfma!(F32 * 4 <- PackedBf16 * 2, 4) => {
        v_mfma_f32_16x16x16_bf16 { gfx9: 97 if MFMA };
    }
    mfma!(F32 * 16 <- PackedBf16 * 2, 8) => {
        v_mfma_f32_32x32x8_bf16 { gfx9: 96 if MFMA };
    }
    mfma!(B32 * 4 <- B32 * 2, 4) => {
        v_mfma_i32_16x16x32_i8 { gfx9: 87 if MFMA };
    }
    mfma!(B32 * 16 <- B32 * 2, 8) => {
        v_mfma_i32_32x32x16_i8 { gfx9: 86 if MFMA };
    }
    mfma!(F32 * 4 <- PackedF16 * 2, 2) => {
        v_mfma_f32_4x4x4_16b_f16 { gfx9: 74 if MFMA };
    }
    mfma!(F32 * 4 <- F32 * 1, 8) => {
        v_mfma_f32_16x16x4_f32 { gfx9: 69 if MFMA };
    }
    mfma!(F32 * 16 <- F32 * 1, 16) => {
        v_mfma_f32_32x32x2_f32 { gfx9: 68 if MFMA };
    }
}

//! Scalar arithmetic.

rows! { $ scalar_rows:
    // Moves and selects.
    sop1(&[R32], &[S32]) => {
        s_mov_b32  { gfx9: 0, gfx10: 3, gfx11 gfx12: 0 } .short_immediate(s_movk_i32);
        s_cmov_b32 { gfx9: 2, gfx10: 5, gfx11 gfx12: 2 } .reads(SCC).reads_def();
    }
    sop1(&[R64], &[S64]) => {
        s_mov_b64  { gfx9: 1, gfx10: 4, gfx11 gfx12: 1 };
        s_cmov_b64 { gfx9: 3, gfx10: 6, gfx11 gfx12: 3 } .reads(SCC).reads_def();
    }
    sopk(&[R32], &[]).imm(Signed) => {
        s_movk_i32  { gfx9 gfx10 gfx11 gfx12: 0 };
        s_cmovk_i32 { gfx9: 1, gfx10 gfx11 gfx12: 2 } .reads(SCC).reads_def();
        s_addk_i32  { gfx9: 14, gfx10 gfx11 gfx12: 15 } .writes(SCC).reads_def().gfx12("s_addk_co_i32");
        s_mulk_i32  { gfx9: 15, gfx10 gfx11 gfx12: 16 } .reads_def();
    }
    sop2(&[R32], &[S32, S32]).reads(SCC) => {
        s_cselect_b32 { gfx9 gfx10: 10, gfx11 gfx12: 48 };
    }
    sop2(&[R64], &[S64, S64]).reads(SCC) => {
        s_cselect_b64 { gfx9 gfx10: 11, gfx11 gfx12: 49 };
    }
    sop1(&[R32], &[R32]).relative() => {
        s_movrels_b32 { gfx9: 42, gfx10: 46, gfx11 gfx12: 64 };
    }
    sop1(&[R64], &[R64]).relative() => {
        s_movrels_b64 { gfx9: 43, gfx10: 47, gfx11 gfx12: 65 };
    }
    sop1(&[R32], &[S32]).relative() => {
        s_movreld_b32 { gfx9: 44, gfx10: 48, gfx11 gfx12: 66 };
    }
    sop1(&[R64], &[S64]).relative() => {
        s_movreld_b64 { gfx9: 45, gfx10: 49, gfx11 gfx12: 67 };
    }

    // Integers.
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_add_u32       { gfx9 gfx10 gfx11 gfx12: 0 } .commutes().gfx12("s_add_co_u32");
        s_sub_u32       { gfx9 gfx10 gfx11 gfx12: 1 } .gfx12("s_sub_co_u32");
        s_add_i32       { gfx9 gfx10 gfx11 gfx12: 2 } .commutes().short_immediate(s_addk_i32).gfx12("s_add_co_i32");
        s_sub_i32       { gfx9 gfx10 gfx11 gfx12: 3 } .gfx12("s_sub_co_i32");
        s_addc_u32      { gfx9 gfx10 gfx11 gfx12: 4 } .commutes().reads(SCC).gfx12("s_add_co_ci_u32");
        s_subb_u32      { gfx9 gfx10 gfx11 gfx12: 5 } .reads(SCC).gfx12("s_sub_co_ci_u32");
        s_min_i32       { gfx9 gfx10: 6, gfx11 gfx12: 18 } .commutes();
        s_min_u32       { gfx9 gfx10: 7, gfx11 gfx12: 19 } .commutes();
        s_max_i32       { gfx9 gfx10: 8, gfx11 gfx12: 20 } .commutes();
        s_max_u32       { gfx9 gfx10: 9, gfx11 gfx12: 21 } .commutes();
        s_absdiff_i32   { gfx9: 42, gfx10: 44, gfx11 gfx12: 6 } .commutes();
        s_lshl1_add_u32 { gfx9 gfx10: 46, gfx11 gfx12: 14 };
        s_lshl2_add_u32 { gfx9 gfx10: 47, gfx11 gfx12: 15 };
        s_lshl3_add_u32 { gfx9 gfx10: 48, gfx11 gfx12: 16 };
        s_lshl4_add_u32 { gfx9 gfx10: 49, gfx11 gfx12: 17 };
    }
    sop2(&[R32], &[S32, S32]).commutes() => {
        s_mul_i32    { gfx9: 36, gfx10: 38, gfx11 gfx12: 44 } .short_immediate(s_mulk_i32);
        s_mul_hi_u32 { gfx9: 44, gfx10: 53, gfx11 gfx12: 45 };
        s_mul_hi_i32 { gfx9: 45, gfx10: 54, gfx11 gfx12: 46 };
    }
    sop2(&[R64], &[S64, S64]) => {
        s_add_nc_u64 { gfx12: 83 } .commutes();
        s_sub_nc_u64 { gfx12: 84 };
        s_mul_u64    { gfx12: 85 } .commutes();
    }
    sop1(&[R32], &[S32]) => {
        s_abs_i32      { gfx9: 48, gfx10: 52, gfx11 gfx12: 21 } .writes(SCC);
        s_sext_i32_i8  { gfx9: 22, gfx10: 25, gfx11 gfx12: 14 };
        s_sext_i32_i16 { gfx9: 23, gfx10: 26, gfx11 gfx12: 15 };
    }

    // Bits.
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_and_b32   { gfx9: 12, gfx10: 14, gfx11 gfx12: 22 } .commutes();
        s_or_b32    { gfx9: 14, gfx10: 16, gfx11 gfx12: 24 } .commutes();
        s_xor_b32   { gfx9: 16, gfx10: 18, gfx11 gfx12: 26 } .commutes();
        s_nand_b32  { gfx9: 22, gfx10: 24, gfx11 gfx12: 28 } .commutes();
        s_nor_b32   { gfx9: 24, gfx10: 26, gfx11 gfx12: 30 } .commutes();
        s_xnor_b32  { gfx9: 26, gfx10: 28, gfx11 gfx12: 32 } .commutes();
        s_andn2_b32 { gfx9: 18, gfx10: 20, gfx11 gfx12: 34 } .gfx11("s_and_not1_b32");
        s_orn2_b32  { gfx9: 20, gfx10: 22, gfx11 gfx12: 36 } .gfx11("s_or_not1_b32");
    }
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_lshl_b32 { gfx9: 28, gfx10: 30, gfx11 gfx12: 8 };
        s_lshr_b32 { gfx9: 30, gfx10: 32, gfx11 gfx12: 10 };
        s_bfe_u32  { gfx9: 37, gfx10: 39, gfx11 gfx12: 38 };
        s_ashr_i32 { gfx9: 32, gfx10: 34, gfx11 gfx12: 12 };
        s_bfe_i32  { gfx9: 38, gfx10: 40, gfx11 gfx12: 39 };
    }
    sop1(&[R32], &[S32]) => {
        s_not_b32      { gfx9: 4, gfx10: 7, gfx11 gfx12: 30 } .writes(SCC);
        s_wqm_b32      { gfx9: 6, gfx10: 9, gfx11 gfx12: 28 } .writes(SCC);
        s_quadmask_b32 { gfx9: 40, gfx10: 44, gfx11 gfx12: 26 } .writes(SCC);
        s_brev_b32     { gfx9: 8, gfx10: 11, gfx11 gfx12: 4 };
    }
    sop1(&[R32], &[S32]) => {
        s_bcnt0_i32_b32 { gfx9: 10, gfx10: 13, gfx11 gfx12: 22 } .writes(SCC);
        s_bcnt1_i32_b32 { gfx9: 12, gfx10: 15, gfx11 gfx12: 24 } .writes(SCC);
        s_ff0_i32_b32   { gfx9: 14, gfx10: 17 };
        s_ff1_i32_b32   { gfx9: 16, gfx10: 19, gfx11 gfx12: 8 } .gfx11("s_ctz_i32_b32");
        s_flbit_i32_b32 { gfx9: 18, gfx10: 21, gfx11 gfx12: 10 } .gfx11("s_clz_i32_u32");
        s_flbit_i32     { gfx9: 20, gfx10: 23, gfx11 gfx12: 12 } .gfx11("s_cls_i32");
    }
    sop1(&[R32], &[S32]).reads_def() => {
        s_bitset0_b32 { gfx9: 24, gfx10: 27, gfx11 gfx12: 16 };
        s_bitset1_b32 { gfx9: 26, gfx10: 29, gfx11 gfx12: 18 };
    }
    sop2(&[R64], &[S64, S64]).writes(SCC) => {
        s_and_b64   { gfx9: 13, gfx10: 15, gfx11 gfx12: 23 } .commutes();
        s_or_b64    { gfx9: 15, gfx10: 17, gfx11 gfx12: 25 } .commutes();
        s_xor_b64   { gfx9: 17, gfx10: 19, gfx11 gfx12: 27 } .commutes();
        s_nand_b64  { gfx9: 23, gfx10: 25, gfx11 gfx12: 29 } .commutes();
        s_nor_b64   { gfx9: 25, gfx10: 27, gfx11 gfx12: 31 } .commutes();
        s_xnor_b64  { gfx9: 27, gfx10: 29, gfx11 gfx12: 33 } .commutes();
        s_andn2_b64 { gfx9: 19, gfx10: 21, gfx11 gfx12: 35 } .gfx11("s_and_not1_b64");
        s_orn2_b64  { gfx9: 21, gfx10: 23, gfx11 gfx12: 37 } .gfx11("s_or_not1_b64");
    }
    sop2(&[R64], &[S64, S32]).writes(SCC) => {
        s_lshl_b64 { gfx9: 29, gfx10: 31, gfx11 gfx12: 9 };
        s_lshr_b64 { gfx9: 31, gfx10: 33, gfx11 gfx12: 11 };
        s_bfe_u64  { gfx9: 39, gfx10: 41, gfx11 gfx12: 40 };
    }
    sop1(&[R64], &[S64]) => {
        s_not_b64      { gfx9: 5, gfx10: 8, gfx11 gfx12: 31 } .writes(SCC);
        s_wqm_b64      { gfx9: 7, gfx10: 10, gfx11 gfx12: 29 } .writes(SCC);
        s_quadmask_b64 { gfx9: 41, gfx10: 45, gfx11 gfx12: 27 } .writes(SCC);
        s_brev_b64     { gfx9: 9, gfx10: 12, gfx11 gfx12: 5 };
    }
    sop1(&[R32], &[S64]) => {
        s_bcnt0_i32_b64 { gfx9: 11, gfx10: 14, gfx11 gfx12: 23 } .writes(SCC);
        s_bcnt1_i32_b64 { gfx9: 13, gfx10: 16, gfx11 gfx12: 25 } .writes(SCC);
        s_ff0_i32_b64   { gfx9: 15, gfx10: 18 };
        s_ff1_i32_b64   { gfx9: 17, gfx10: 20, gfx11 gfx12: 9 } .gfx11("s_ctz_i32_b64");
        s_flbit_i32_b64 { gfx9: 19, gfx10: 22, gfx11 gfx12: 11 } .gfx11("s_clz_i32_u64");
    }
    sop1(&[R64], &[S32]).reads_def() => {
        s_bitset0_b64 { gfx9: 25, gfx10: 28, gfx11 gfx12: 17 };
        s_bitset1_b64 { gfx9: 27, gfx10: 30, gfx11 gfx12: 19 };
    }
    sop2(&[R64], &[SI64, S32]).writes(SCC) => {
        s_ashr_i64 { gfx9: 33, gfx10: 35, gfx11 gfx12: 13 };
        s_bfe_i64  { gfx9: 40, gfx10: 42, gfx11 gfx12: 41 };
    }
    sop1(&[R32], &[SI64]) => {
        s_flbit_i32_i64 { gfx9: 21, gfx10: 24, gfx11 gfx12: 13 } .gfx11("s_cls_i32_i64");
    }
    sop2(&[R32], &[S32, S32]) => {
        s_bfm_b32         { gfx9: 34, gfx10: 36, gfx11 gfx12: 42 };
        s_pack_ll_b32_b16 { gfx9 gfx10 gfx11 gfx12: 50 };
        s_pack_lh_b32_b16 { gfx9 gfx10 gfx11 gfx12: 51 };
        s_pack_hl_b32_b16 { gfx11 gfx12: 53 };
        s_pack_hh_b32_b16 { gfx9 gfx10 gfx11 gfx12: 52 };
    }
    sop2(&[R64], &[S32, S32]) => {
        s_bfm_b64 { gfx9: 35, gfx10: 37, gfx11 gfx12: 43 };
    }
    sop1(&[R64], &[S32]) => {
        s_bitreplicate_b64_b32 { gfx9: 55, gfx10: 59, gfx11 gfx12: 20 };
    }

    // The exec mask.
    sop1(&[R32], &[S32]).reads(EXEC).writes(EXEC).writes(SCC) => {
        s_and_saveexec_b32   { gfx10: 60, gfx11 gfx12: 32 };
        s_or_saveexec_b32    { gfx10: 61, gfx11 gfx12: 34 };
        s_xor_saveexec_b32   { gfx10: 62, gfx11 gfx12: 36 };
        s_nand_saveexec_b32  { gfx10: 65, gfx11 gfx12: 38 };
        s_nor_saveexec_b32   { gfx10: 66, gfx11 gfx12: 40 };
        s_xnor_saveexec_b32  { gfx10: 67, gfx11 gfx12: 42 };
        s_andn1_saveexec_b32 { gfx10: 68, gfx11 gfx12: 44 } .gfx11("s_and_not0_saveexec_b32");
        s_andn2_saveexec_b32 { gfx10: 63, gfx11 gfx12: 48 } .gfx11("s_and_not1_saveexec_b32");
        s_orn1_saveexec_b32  { gfx10: 69, gfx11 gfx12: 46 } .gfx11("s_or_not0_saveexec_b32");
        s_orn2_saveexec_b32  { gfx10: 64, gfx11 gfx12: 50 } .gfx11("s_or_not1_saveexec_b32");
        s_andn1_wrexec_b32   { gfx10: 70, gfx11 gfx12: 52 } .gfx11("s_and_not0_wrexec_b32");
        s_andn2_wrexec_b32   { gfx10: 71, gfx11 gfx12: 54 } .gfx11("s_and_not1_wrexec_b32");
    }
    sop1(&[R64], &[S64]).reads(EXEC).writes(EXEC).writes(SCC) => {
        s_and_saveexec_b64   { gfx9: 32, gfx10: 36, gfx11 gfx12: 33 };
        s_or_saveexec_b64    { gfx9: 33, gfx10: 37, gfx11 gfx12: 35 };
        s_xor_saveexec_b64   { gfx9: 34, gfx10: 38, gfx11 gfx12: 37 };
        s_nand_saveexec_b64  { gfx9: 37, gfx10: 41, gfx11 gfx12: 39 };
        s_nor_saveexec_b64   { gfx9: 38, gfx10: 42, gfx11 gfx12: 41 };
        s_xnor_saveexec_b64  { gfx9: 39, gfx10 gfx11 gfx12: 43 };
        s_andn1_saveexec_b64 { gfx9: 51, gfx10: 55, gfx11 gfx12: 45 } .gfx11("s_and_not0_saveexec_b64");
        s_andn2_saveexec_b64 { gfx9: 35, gfx10: 39, gfx11 gfx12: 49 } .gfx11("s_and_not1_saveexec_b64");
        s_orn1_saveexec_b64  { gfx9: 52, gfx10: 56, gfx11 gfx12: 47 } .gfx11("s_or_not0_saveexec_b64");
        s_orn2_saveexec_b64  { gfx9: 36, gfx10: 40, gfx11 gfx12: 51 } .gfx11("s_or_not1_saveexec_b64");
        s_andn1_wrexec_b64   { gfx9: 53, gfx10: 57, gfx11 gfx12: 53 } .gfx11("s_and_not0_wrexec_b64");
        s_andn2_wrexec_b64   { gfx9: 54, gfx10: 58, gfx11 gfx12: 55 } .gfx11("s_and_not1_wrexec_b64");
    }

    // Floats. A 16-bit result clears the high half.
    sop2(&[RF32], &[SF32, SF32]) => {
        s_add_f32     { gfx12: 64 } .commutes();
        s_sub_f32     { gfx12: 65 };
        s_mul_f32     { gfx12: 68 } .commutes();
        s_min_num_f32 { gfx12: 66 } .commutes();
        s_max_num_f32 { gfx12: 67 } .commutes();
        s_minimum_f32 { gfx12: 79 } .commutes();
        s_maximum_f32 { gfx12: 80 } .commutes();
        s_fmac_f32    { gfx12: 71 } .commutes().reads_def();
    }
    sop1(&[RF32], &[SF32]) => {
        s_ceil_f32  { gfx12: 96 };
        s_floor_f32 { gfx12: 97 };
        s_trunc_f32 { gfx12: 98 };
        s_rndne_f32 { gfx12: 99 };
    }
    sop2(&[RF16], &[SF16, SF16]) => {
        s_add_f16     { gfx12: 73 } .commutes();
        s_sub_f16     { gfx12: 74 };
        s_mul_f16     { gfx12: 77 } .commutes();
        s_min_num_f16 { gfx12: 75 } .commutes();
        s_max_num_f16 { gfx12: 76 } .commutes();
        s_minimum_f16 { gfx12: 81 } .commutes();
        s_maximum_f16 { gfx12: 82 } .commutes();
        s_fmac_f16    { gfx12: 78 } .commutes().reads_def();
    }
    sop1(&[RF16], &[SF16]) => {
        s_ceil_f16  { gfx12: 107 };
        s_floor_f16 { gfx12: 108 };
        s_trunc_f16 { gfx12: 109 };
        s_rndne_f16 { gfx12: 110 };
    }
    sop2(&[RF32], &[SF32, SF32, KF32]) => {
        s_fmaak_f32 { gfx12: 69 } .commutes();
    }
    sop2(&[RF32], &[SF32, KF32, SF32]) => {
        s_fmamk_f32 { gfx12: 70 };
    }
    sop2(&[R32], &[SF32, SF32]) => {
        s_cvt_pk_rtz_f16_f32 { gfx12: 72 };
    }
    sop1(&[RF32], &[S32]) => {
        s_cvt_f32_i32    { gfx12: 100 };
        s_cvt_f32_u32    { gfx12: 101 };
        s_cvt_hi_f32_f16 { gfx12: 106 };
    }
    sop1(&[R32], &[SF32]) => {
        s_cvt_i32_f32 { gfx12: 102 };
        s_cvt_u32_f32 { gfx12: 103 };
    }
    sop1(&[RF16], &[SF32]) => {
        s_cvt_f16_f32 { gfx12: 104 };
    }
    sop1(&[RF32], &[SF16]) => {
        s_cvt_f32_f16 { gfx12: 105 };
    }
}

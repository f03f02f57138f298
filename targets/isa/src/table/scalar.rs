//! Scalar arithmetic.

family! { $ scalar_rows:
    // Moves and selects.
    sop1(&[R32], &[S32]) => {
        s_mov_b32  [0 0 3 3 0 0] .short_immediate(s_movk_i32);
        s_cmov_b32 [2 2 5 5 2 2] .reads(SCC).reads_def();
    }
    sop1(&[R64], &[S64]) => {
        s_mov_b64  [1 1 4 4 1 1];
        s_cmov_b64 [3 3 6 6 3 3] .reads(SCC).reads_def();
    }
    sopk(&[R32], &[]).imm(Signed) => {
        s_movk_i32  [0 0 0 0 0 0];
        s_cmovk_i32 [1 1 2 2 2 2] .reads(SCC).reads_def();
        s_addk_i32  [14 14 15 15 15 15] .writes(SCC).reads_def().gfx12("s_addk_co_i32");
        s_mulk_i32  [15 15 16 16 16 16] .reads_def();
    }
    sop2(&[R32], &[S32, S32]).reads(SCC) => {
        s_cselect_b32 [10 10 10 10 48 48];
    }
    sop2(&[R64], &[S64, S64]).reads(SCC) => {
        s_cselect_b64 [11 11 11 11 49 49];
    }
    sop1(&[R32], &[R32]).relative() => {
        s_movrels_b32 [42 42 46 46 64 64];
    }
    sop1(&[R64], &[R64]).relative() => {
        s_movrels_b64 [43 43 47 47 65 65];
    }
    sop1(&[R32], &[S32]).relative() => {
        s_movreld_b32 [44 44 48 48 66 66];
    }
    sop1(&[R64], &[S64]).relative() => {
        s_movreld_b64 [45 45 49 49 67 67];
    }

    // Integers.
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_add_u32       [0 0 0 0 0 0] .commutes().gfx12("s_add_co_u32");
        s_sub_u32       [1 1 1 1 1 1] .gfx12("s_sub_co_u32");
        s_add_i32       [2 2 2 2 2 2] .commutes().short_immediate(s_addk_i32).gfx12("s_add_co_i32");
        s_sub_i32       [3 3 3 3 3 3] .gfx12("s_sub_co_i32");
        s_addc_u32      [4 4 4 4 4 4] .commutes().reads(SCC).gfx12("s_add_co_ci_u32");
        s_subb_u32      [5 5 5 5 5 5] .reads(SCC).gfx12("s_sub_co_ci_u32");
        s_min_i32       [6 6 6 6 18 18] .commutes();
        s_min_u32       [7 7 7 7 19 19] .commutes();
        s_max_i32       [8 8 8 8 20 20] .commutes();
        s_max_u32       [9 9 9 9 21 21] .commutes();
        s_absdiff_i32   [42 42 44 44 6 6] .commutes();
        s_lshl1_add_u32 [46 46 46 46 14 14];
        s_lshl2_add_u32 [47 47 47 47 15 15];
        s_lshl3_add_u32 [48 48 48 48 16 16];
        s_lshl4_add_u32 [49 49 49 49 17 17];
    }
    sop2(&[R32], &[S32, S32]).commutes() => {
        s_mul_i32    [36 36 38 38 44 44] .short_immediate(s_mulk_i32);
        s_mul_hi_u32 [44 44 53 53 45 45];
        s_mul_hi_i32 [45 45 54 54 46 46];
    }
    sop2(&[R64], &[S64, S64]) => {
        s_add_nc_u64 [_ _ _ _ _ 83] .commutes();
        s_sub_nc_u64 [_ _ _ _ _ 84];
        s_mul_u64    [_ _ _ _ _ 85] .commutes();
    }
    sop1(&[R32], &[S32]) => {
        s_abs_i32      [48 48 52 52 21 21] .writes(SCC);
        s_sext_i32_i8  [22 22 25 25 14 14];
        s_sext_i32_i16 [23 23 26 26 15 15];
    }

    // Bits.
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_and_b32   [12 12 14 14 22 22] .commutes();
        s_or_b32    [14 14 16 16 24 24] .commutes();
        s_xor_b32   [16 16 18 18 26 26] .commutes();
        s_nand_b32  [22 22 24 24 28 28] .commutes();
        s_nor_b32   [24 24 26 26 30 30] .commutes();
        s_xnor_b32  [26 26 28 28 32 32] .commutes();
        s_andn2_b32 [18 18 20 20 34 34] .gfx11("s_and_not1_b32");
        s_orn2_b32  [20 20 22 22 36 36] .gfx11("s_or_not1_b32");
    }
    sop2(&[R32], &[S32, S32]).writes(SCC) => {
        s_lshl_b32 [28 28 30 30 8 8];
        s_lshr_b32 [30 30 32 32 10 10];
        s_bfe_u32  [37 37 39 39 38 38];
        s_ashr_i32 [32 32 34 34 12 12];
        s_bfe_i32  [38 38 40 40 39 39];
    }
    sop1(&[R32], &[S32]) => {
        s_not_b32      [4 4 7 7 30 30] .writes(SCC);
        s_wqm_b32      [6 6 9 9 28 28] .writes(SCC);
        s_quadmask_b32 [40 40 44 44 26 26] .writes(SCC);
        s_brev_b32     [8 8 11 11 4 4];
    }
    sop1(&[R32], &[S32]) => {
        s_bcnt0_i32_b32 [10 10 13 13 22 22] .writes(SCC);
        s_bcnt1_i32_b32 [12 12 15 15 24 24] .writes(SCC);
        s_ff0_i32_b32   [14 14 17 17 _ _];
        s_ff1_i32_b32   [16 16 19 19 8 8] .gfx11("s_ctz_i32_b32");
        s_flbit_i32_b32 [18 18 21 21 10 10] .gfx11("s_clz_i32_u32");
        s_flbit_i32     [20 20 23 23 12 12] .gfx11("s_cls_i32");
    }
    sop1(&[R32], &[S32]).reads_def() => {
        s_bitset0_b32 [24 24 27 27 16 16];
        s_bitset1_b32 [26 26 29 29 18 18];
    }
    sop2(&[R64], &[S64, S64]).writes(SCC) => {
        s_and_b64   [13 13 15 15 23 23] .commutes();
        s_or_b64    [15 15 17 17 25 25] .commutes();
        s_xor_b64   [17 17 19 19 27 27] .commutes();
        s_nand_b64  [23 23 25 25 29 29] .commutes();
        s_nor_b64   [25 25 27 27 31 31] .commutes();
        s_xnor_b64  [27 27 29 29 33 33] .commutes();
        s_andn2_b64 [19 19 21 21 35 35] .gfx11("s_and_not1_b64");
        s_orn2_b64  [21 21 23 23 37 37] .gfx11("s_or_not1_b64");
    }
    sop2(&[R64], &[S64, S32]).writes(SCC) => {
        s_lshl_b64 [29 29 31 31 9 9];
        s_lshr_b64 [31 31 33 33 11 11];
        s_bfe_u64  [39 39 41 41 40 40];
    }
    sop1(&[R64], &[S64]) => {
        s_not_b64      [5 5 8 8 31 31] .writes(SCC);
        s_wqm_b64      [7 7 10 10 29 29] .writes(SCC);
        s_quadmask_b64 [41 41 45 45 27 27] .writes(SCC);
        s_brev_b64     [9 9 12 12 5 5];
    }
    sop1(&[R32], &[S64]) => {
        s_bcnt0_i32_b64 [11 11 14 14 23 23] .writes(SCC);
        s_bcnt1_i32_b64 [13 13 16 16 25 25] .writes(SCC);
        s_ff0_i32_b64   [15 15 18 18 _ _];
        s_ff1_i32_b64   [17 17 20 20 9 9] .gfx11("s_ctz_i32_b64");
        s_flbit_i32_b64 [19 19 22 22 11 11] .gfx11("s_clz_i32_u64");
    }
    sop1(&[R64], &[S32]).reads_def() => {
        s_bitset0_b64 [25 25 28 28 17 17];
        s_bitset1_b64 [27 27 30 30 19 19];
    }
    sop2(&[R64], &[SI64, S32]).writes(SCC) => {
        s_ashr_i64 [33 33 35 35 13 13];
        s_bfe_i64  [40 40 42 42 41 41];
    }
    sop1(&[R32], &[SI64]) => {
        s_flbit_i32_i64 [21 21 24 24 13 13] .gfx11("s_cls_i32_i64");
    }
    sop2(&[R32], &[S32, S32]) => {
        s_bfm_b32         [34 34 36 36 42 42];
        s_pack_ll_b32_b16 [50 50 50 50 50 50];
        s_pack_lh_b32_b16 [51 51 51 51 51 51];
        s_pack_hl_b32_b16 [_ _ _ _ 53 53];
        s_pack_hh_b32_b16 [52 52 52 52 52 52];
    }
    sop2(&[R64], &[S32, S32]) => {
        s_bfm_b64 [35 35 37 37 43 43];
    }
    sop1(&[R64], &[S32]) => {
        s_bitreplicate_b64_b32 [55 55 59 59 20 20];
    }

    // The exec mask.
    sop1(&[R32], &[S32]).reads(EXEC).writes(EXEC).writes(SCC) => {
        s_and_saveexec_b32   [_ _ 60 60 32 32];
        s_or_saveexec_b32    [_ _ 61 61 34 34];
        s_xor_saveexec_b32   [_ _ 62 62 36 36];
        s_nand_saveexec_b32  [_ _ 65 65 38 38];
        s_nor_saveexec_b32   [_ _ 66 66 40 40];
        s_xnor_saveexec_b32  [_ _ 67 67 42 42];
        s_andn1_saveexec_b32 [_ _ 68 68 44 44] .gfx11("s_and_not0_saveexec_b32");
        s_andn2_saveexec_b32 [_ _ 63 63 48 48] .gfx11("s_and_not1_saveexec_b32");
        s_orn1_saveexec_b32  [_ _ 69 69 46 46] .gfx11("s_or_not0_saveexec_b32");
        s_orn2_saveexec_b32  [_ _ 64 64 50 50] .gfx11("s_or_not1_saveexec_b32");
        s_andn1_wrexec_b32   [_ _ 70 70 52 52] .gfx11("s_and_not0_wrexec_b32");
        s_andn2_wrexec_b32   [_ _ 71 71 54 54] .gfx11("s_and_not1_wrexec_b32");
    }
    sop1(&[R64], &[S64]).reads(EXEC).writes(EXEC).writes(SCC) => {
        s_and_saveexec_b64   [32 32 36 36 33 33];
        s_or_saveexec_b64    [33 33 37 37 35 35];
        s_xor_saveexec_b64   [34 34 38 38 37 37];
        s_nand_saveexec_b64  [37 37 41 41 39 39];
        s_nor_saveexec_b64   [38 38 42 42 41 41];
        s_xnor_saveexec_b64  [39 39 43 43 43 43];
        s_andn1_saveexec_b64 [51 51 55 55 45 45] .gfx11("s_and_not0_saveexec_b64");
        s_andn2_saveexec_b64 [35 35 39 39 49 49] .gfx11("s_and_not1_saveexec_b64");
        s_orn1_saveexec_b64  [52 52 56 56 47 47] .gfx11("s_or_not0_saveexec_b64");
        s_orn2_saveexec_b64  [36 36 40 40 51 51] .gfx11("s_or_not1_saveexec_b64");
        s_andn1_wrexec_b64   [53 53 57 57 53 53] .gfx11("s_and_not0_wrexec_b64");
        s_andn2_wrexec_b64   [54 54 58 58 55 55] .gfx11("s_and_not1_wrexec_b64");
    }

    // Floats. A 16-bit result clears the high half.
    sop2(&[RF32], &[SF32, SF32]) => {
        s_add_f32     [_ _ _ _ _ 64] .commutes();
        s_sub_f32     [_ _ _ _ _ 65];
        s_mul_f32     [_ _ _ _ _ 68] .commutes();
        s_min_num_f32 [_ _ _ _ _ 66] .commutes();
        s_max_num_f32 [_ _ _ _ _ 67] .commutes();
        s_minimum_f32 [_ _ _ _ _ 79] .commutes();
        s_maximum_f32 [_ _ _ _ _ 80] .commutes();
        s_fmac_f32    [_ _ _ _ _ 71] .commutes().reads_def();
    }
    sop1(&[RF32], &[SF32]) => {
        s_ceil_f32  [_ _ _ _ _ 96];
        s_floor_f32 [_ _ _ _ _ 97];
        s_trunc_f32 [_ _ _ _ _ 98];
        s_rndne_f32 [_ _ _ _ _ 99];
    }
    sop2(&[RF16], &[SF16, SF16]) => {
        s_add_f16     [_ _ _ _ _ 73] .commutes();
        s_sub_f16     [_ _ _ _ _ 74];
        s_mul_f16     [_ _ _ _ _ 77] .commutes();
        s_min_num_f16 [_ _ _ _ _ 75] .commutes();
        s_max_num_f16 [_ _ _ _ _ 76] .commutes();
        s_minimum_f16 [_ _ _ _ _ 81] .commutes();
        s_maximum_f16 [_ _ _ _ _ 82] .commutes();
        s_fmac_f16    [_ _ _ _ _ 78] .commutes().reads_def();
    }
    sop1(&[RF16], &[SF16]) => {
        s_ceil_f16  [_ _ _ _ _ 107];
        s_floor_f16 [_ _ _ _ _ 108];
        s_trunc_f16 [_ _ _ _ _ 109];
        s_rndne_f16 [_ _ _ _ _ 110];
    }
    sop2(&[RF32], &[SF32, SF32, KF32]) => {
        s_fmaak_f32 [_ _ _ _ _ 69] .commutes();
    }
    sop2(&[RF32], &[SF32, KF32, SF32]) => {
        s_fmamk_f32 [_ _ _ _ _ 70];
    }
    sop2(&[R32], &[SF32, SF32]) => {
        s_cvt_pk_rtz_f16_f32 [_ _ _ _ _ 72];
    }
    sop1(&[RF32], &[S32]) => {
        s_cvt_f32_i32    [_ _ _ _ _ 100];
        s_cvt_f32_u32    [_ _ _ _ _ 101];
        s_cvt_hi_f32_f16 [_ _ _ _ _ 106];
    }
    sop1(&[R32], &[SF32]) => {
        s_cvt_i32_f32 [_ _ _ _ _ 102];
        s_cvt_u32_f32 [_ _ _ _ _ 103];
    }
    sop1(&[RF16], &[SF32]) => {
        s_cvt_f16_f32 [_ _ _ _ _ 104];
    }
    sop1(&[RF32], &[SF16]) => {
        s_cvt_f32_f16 [_ _ _ _ _ 105];
    }
}

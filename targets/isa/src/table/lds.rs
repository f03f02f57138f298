//! Local data share ops, and the lane exchanges that use its crossbar.

family! { $ lds_rows:
    // Loads.
    ds(&[D1], &[V32]) => {
        ds_read_u8  [58 58 58 58 58 58] .load(1).gfx11("ds_load_u8");
        ds_read_i8  [57 57 57 57 57 57] .load(1).signed().gfx11("ds_load_i8");
        ds_read_u16 [60 60 60 60 60 60] .load(2).gfx11("ds_load_u16");
        ds_read_i16 [59 59 59 59 59 59] .load(2).signed().gfx11("ds_load_i16");
        ds_read_b32 [54 54 54 54 54 54] .load(4).gfx11("ds_load_b32");
    }
    ds(&[D16], &[V32]).reads_def() => {
        ds_read_u8_d16     [86 86 162 162 162 162] .load(1).d16(Low).gfx11("ds_load_u8_d16");
        ds_read_u8_d16_hi  [87 87 163 163 163 163] .load(1).d16(High).gfx11("ds_load_u8_d16_hi");
        ds_read_i8_d16     [88 88 164 164 164 164] .load(1).signed().d16(Low).gfx11("ds_load_i8_d16");
        ds_read_i8_d16_hi  [89 89 165 165 165 165] .load(1).signed().d16(High).gfx11("ds_load_i8_d16_hi");
        ds_read_u16_d16    [90 90 166 166 166 166] .load(2).d16(Low).gfx11("ds_load_u16_d16");
        ds_read_u16_d16_hi [91 91 167 167 167 167] .load(2).d16(High).gfx11("ds_load_u16_d16_hi");
    }
    ds(&[D2], &[V32]) => {
        ds_read_b64      [118 118 118 118 118 118] .load(8).gfx11("ds_load_b64");
        ds_read2_b32     [55 55 55 55 55 55] .load(4).pair(4).gfx11("ds_load_2addr_b32");
        ds_read2st64_b32 [56 56 56 56 56 56] .load(4).pair(256).gfx11("ds_load_2addr_stride64_b32");
    }
    ds(&[D3], &[V32]) => {
        ds_read_b96 [254 254 254 254 254 254] .load(12).gfx11("ds_load_b96");
    }
    ds(&[D4], &[V32]) => {
        ds_read_b128     [255 255 255 255 255 255] .load(16).gfx11("ds_load_b128");
        ds_read2_b64     [119 119 119 119 119 119] .load(8).pair(8).gfx11("ds_load_2addr_b64");
        ds_read2st64_b64 [120 120 120 120 120 120] .load(8).pair(512).gfx11("ds_load_2addr_stride64_b64");
    }
    ds(&[D1], &[]).reads(M0) => {
        ds_read_addtid_b32 [182 182 177 177 177 177] .load(4).gfx11("ds_load_addtid_b32");
    }

    // Stores.
    ds(&[], &[V32, D1]) => {
        ds_write_b8         [30 30 30 30 30 30] .store(1).gfx11("ds_store_b8");
        ds_write_b16        [31 31 31 31 31 31] .store(2).gfx11("ds_store_b16");
        ds_write_b32        [13 13 13 13 13 13] .store(4).gfx11("ds_store_b32");
        ds_write_b8_d16_hi  [84 84 160 160 160 160] .store(1).d16(High).gfx11("ds_store_b8_d16_hi");
        ds_write_b16_d16_hi [85 85 161 161 161 161] .store(2).d16(High).gfx11("ds_store_b16_d16_hi");
    }
    ds(&[], &[V32, D2]) => {
        ds_write_b64 [77 77 77 77 77 77] .store(8).gfx11("ds_store_b64");
    }
    ds(&[], &[V32, D3]) => {
        ds_write_b96 [222 222 222 222 222 222] .store(12).gfx11("ds_store_b96");
    }
    ds(&[], &[V32, D4]) => {
        ds_write_b128 [223 223 223 223 223 223] .store(16).gfx11("ds_store_b128");
    }
    ds(&[], &[V32, D1, D1]) => {
        ds_write2_b32     [14 14 14 14 14 14] .store(4).pair(4).gfx11("ds_store_2addr_b32");
        ds_write2st64_b32 [15 15 15 15 15 15] .store(4).pair(256).gfx11("ds_store_2addr_stride64_b32");
    }
    ds(&[], &[V32, D2, D2]) => {
        ds_write2_b64     [78 78 78 78 78 78] .store(8).pair(8).gfx11("ds_store_2addr_b64");
        ds_write2st64_b64 [79 79 79 79 79 79] .store(8).pair(512).gfx11("ds_store_2addr_stride64_b64");
    }
    ds(&[], &[UNUSED, D1]).reads(M0) => {
        ds_write_addtid_b32 [29 29 176 176 176 176] .store(4).gfx11("ds_store_addtid_b32");
    }

    // Atomics.
    ds(&[], &[V32, D1]) => {
        ds_add_u32       [0 0 0 0 0 0] .atomic(Add);
        ds_sub_u32       [1 1 1 1 1 1] .atomic(Sub);
        ds_rsub_u32      [2 2 2 2 2 2] .atomic(ReverseSub);
        ds_sub_clamp_u32 [_ _ _ _ _ 153] .atomic(ClampedSub);
        ds_cond_sub_u32  [_ _ _ _ _ 152] .atomic(ConditionalSub);
        ds_inc_u32       [3 3 3 3 3 3] .atomic(Increment);
        ds_dec_u32       [4 4 4 4 4 4] .atomic(Decrement);
        ds_min_i32       [5 5 5 5 5 5] .atomic(SignedMin);
        ds_max_i32       [6 6 6 6 6 6] .atomic(SignedMax);
        ds_min_u32       [7 7 7 7 7 7] .atomic(UnsignedMin);
        ds_max_u32       [8 8 8 8 8 8] .atomic(UnsignedMax);
        ds_and_b32       [9 9 9 9 9 9] .atomic(And);
        ds_or_b32        [10 10 10 10 10 10] .atomic(Or);
        ds_xor_b32       [11 11 11 11 11 11] .atomic(Xor);
        ds_add_f32       [21 21 21 21 21 21] .atomic(FloatAdd);
        ds_min_f32       [18 18 18 18 18 18] .atomic(FloatMin).gfx12("ds_min_num_f32");
        ds_max_f32       [19 19 19 19 19 19] .atomic(FloatMax).gfx12("ds_max_num_f32");
        ds_pk_add_f16    [_ 23 _ _ _ 154] .atomic(PackedF16Add);
        ds_pk_add_bf16   [_ 24 _ _ _ 155] .atomic(PackedBf16Add);
    }
    ds(&[], &[V32, D1, D1]) => {
        ds_mskor_b32 [12 12 12 12 12 12] .atomic(MaskedOr);
        ds_cmpst_b32 [16 16 16 16 16 16] .atomic(CompareSwap).gfx11("ds_cmpstore_b32");
        ds_cmpst_f32 [17 17 17 17 17 _] .atomic(FloatCompareSwap).gfx11("ds_cmpstore_f32");
    }
    ds(&[D1], &[V32, D1]) => {
        ds_wrxchg_rtn_b32    [45 45 45 45 45 45] .atomic(Swap).gfx11("ds_storexchg_rtn_b32");
        ds_add_rtn_u32       [32 32 32 32 32 32] .atomic(Add);
        ds_sub_rtn_u32       [33 33 33 33 33 33] .atomic(Sub);
        ds_rsub_rtn_u32      [34 34 34 34 34 34] .atomic(ReverseSub);
        ds_sub_clamp_rtn_u32 [_ _ _ _ _ 169] .atomic(ClampedSub);
        ds_cond_sub_rtn_u32  [_ _ _ _ _ 168] .atomic(ConditionalSub);
        ds_inc_rtn_u32       [35 35 35 35 35 35] .atomic(Increment);
        ds_dec_rtn_u32       [36 36 36 36 36 36] .atomic(Decrement);
        ds_min_rtn_i32       [37 37 37 37 37 37] .atomic(SignedMin);
        ds_max_rtn_i32       [38 38 38 38 38 38] .atomic(SignedMax);
        ds_min_rtn_u32       [39 39 39 39 39 39] .atomic(UnsignedMin);
        ds_max_rtn_u32       [40 40 40 40 40 40] .atomic(UnsignedMax);
        ds_and_rtn_b32       [41 41 41 41 41 41] .atomic(And);
        ds_or_rtn_b32        [42 42 42 42 42 42] .atomic(Or);
        ds_xor_rtn_b32       [43 43 43 43 43 43] .atomic(Xor);
        ds_add_rtn_f32       [53 53 85 85 121 121] .atomic(FloatAdd);
        ds_min_rtn_f32       [50 50 50 50 50 50] .atomic(FloatMin).gfx12("ds_min_num_rtn_f32");
        ds_max_rtn_f32       [51 51 51 51 51 51] .atomic(FloatMax).gfx12("ds_max_num_rtn_f32");
        ds_pk_add_rtn_f16    [_ 183 _ _ _ 170] .atomic(PackedF16Add);
        ds_pk_add_rtn_bf16   [_ 184 _ _ _ 171] .atomic(PackedBf16Add);
    }
    ds(&[D1], &[V32, D1, D1]) => {
        ds_mskor_rtn_b32 [44 44 44 44 44 44] .atomic(MaskedOr);
        ds_cmpst_rtn_b32 [48 48 48 48 48 48] .atomic(CompareSwap).gfx11("ds_cmpstore_rtn_b32");
        ds_cmpst_rtn_f32 [49 49 49 49 49 _] .atomic(FloatCompareSwap).gfx11("ds_cmpstore_rtn_f32");
    }
    ds(&[], &[V32, D2]) => {
        ds_add_u64  [64 64 64 64 64 64] .atomic(Add);
        ds_sub_u64  [65 65 65 65 65 65] .atomic(Sub);
        ds_rsub_u64 [66 66 66 66 66 66] .atomic(ReverseSub);
        ds_inc_u64  [67 67 67 67 67 67] .atomic(Increment);
        ds_dec_u64  [68 68 68 68 68 68] .atomic(Decrement);
        ds_min_i64  [69 69 69 69 69 69] .atomic(SignedMin);
        ds_max_i64  [70 70 70 70 70 70] .atomic(SignedMax);
        ds_min_u64  [71 71 71 71 71 71] .atomic(UnsignedMin);
        ds_max_u64  [72 72 72 72 72 72] .atomic(UnsignedMax);
        ds_and_b64  [73 73 73 73 73 73] .atomic(And);
        ds_or_b64   [74 74 74 74 74 74] .atomic(Or);
        ds_xor_b64  [75 75 75 75 75 75] .atomic(Xor);
        ds_add_f64  [_ 92 _ _ _ _] .atomic(FloatAdd);
        ds_min_f64  [82 82 82 82 82 82] .atomic(FloatMin).gfx12("ds_min_num_f64");
        ds_max_f64  [83 83 83 83 83 83] .atomic(FloatMax).gfx12("ds_max_num_f64");
    }
    ds(&[], &[V32, D2, D2]) => {
        ds_mskor_b64 [76 76 76 76 76 76] .atomic(MaskedOr);
        ds_cmpst_b64 [80 80 80 80 80 80] .atomic(CompareSwap).gfx11("ds_cmpstore_b64");
        ds_cmpst_f64 [81 81 81 81 81 _] .atomic(FloatCompareSwap).gfx11("ds_cmpstore_f64");
    }
    ds(&[D2], &[V32, D2]) => {
        ds_wrxchg_rtn_b64 [109 109 109 109 109 109] .atomic(Swap).gfx11("ds_storexchg_rtn_b64");
        ds_add_rtn_u64    [96 96 96 96 96 96] .atomic(Add);
        ds_sub_rtn_u64    [97 97 97 97 97 97] .atomic(Sub);
        ds_rsub_rtn_u64   [98 98 98 98 98 98] .atomic(ReverseSub);
        ds_inc_rtn_u64    [99 99 99 99 99 99] .atomic(Increment);
        ds_dec_rtn_u64    [100 100 100 100 100 100] .atomic(Decrement);
        ds_min_rtn_i64    [101 101 101 101 101 101] .atomic(SignedMin);
        ds_max_rtn_i64    [102 102 102 102 102 102] .atomic(SignedMax);
        ds_min_rtn_u64    [103 103 103 103 103 103] .atomic(UnsignedMin);
        ds_max_rtn_u64    [104 104 104 104 104 104] .atomic(UnsignedMax);
        ds_and_rtn_b64    [105 105 105 105 105 105] .atomic(And);
        ds_or_rtn_b64     [106 106 106 106 106 106] .atomic(Or);
        ds_xor_rtn_b64    [107 107 107 107 107 107] .atomic(Xor);
        ds_add_rtn_f64    [_ 124 _ _ _ _] .atomic(FloatAdd);
        ds_min_rtn_f64    [114 114 114 114 114 114] .atomic(FloatMin).gfx12("ds_min_num_rtn_f64");
        ds_max_rtn_f64    [115 115 115 115 115 115] .atomic(FloatMax).gfx12("ds_max_num_rtn_f64");
    }
    ds(&[D2], &[V32, D2, D2]) => {
        ds_mskor_rtn_b64 [108 108 108 108 108 108] .atomic(MaskedOr);
        ds_cmpst_rtn_b64 [112 112 112 112 112 112] .atomic(CompareSwap).gfx11("ds_cmpstore_rtn_b64");
        ds_cmpst_rtn_f64 [113 113 113 113 113 _] .atomic(FloatCompareSwap).gfx11("ds_cmpstore_rtn_f64");
    }

    // One addition of the number of active lanes, for the whole wave.
    ds(&[D1], &[]).reads(M0).cross_lane() => {
        ds_append  [190 190 62 62 62 62] .atomic(Add);
        ds_consume [189 189 61 61 61 61] .atomic(Sub);
    }

    // These touch no memory.
    ds(&[D1], &[V32]).cross_lane() => {
        ds_swizzle_b32 [61 61 53 53 53 53];
    }
    ds(&[D1], &[V32, D1]).cross_lane() => {
        ds_permute_b32     [62 62 178 178 178 178];
        ds_bpermute_b32    [63 63 179 179 179 179];
        ds_bpermute_fi_b32 [_ _ _ _ _ 205];
    }
}

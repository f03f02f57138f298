//! Scalar, buffer, global, flat and scratch memory, and their caches.

family! { $ memory_rows:
    // Scalar loads by address.
    smem(&[R32], &[R64, R32]) => {
        s_load_u8    [_ _ _ _ _ 9] .load(1);
        s_load_i8    [_ _ _ _ _ 8] .load(1).signed();
        s_load_u16   [_ _ _ _ _ 11] .load(2);
        s_load_i16   [_ _ _ _ _ 10] .load(2).signed();
        s_load_dword [0 0 0 0 0 0] .load(4).gfx11("s_load_b32");
    }
    smem(&[R64], &[R64, R32]) => {
        s_load_dwordx2 [1 1 1 1 1 1] .load(8).gfx11("s_load_b64");
    }
    smem(&[R96], &[R64, R32]) => {
        s_load_dwordx3 [_ _ _ _ _ 5] .load(12).gfx12("s_load_b96");
    }
    smem(&[R128], &[R64, R32]) => {
        s_load_dwordx4 [2 2 2 2 2 2] .load(16).gfx11("s_load_b128");
    }
    smem(&[R256], &[R64, R32]) => {
        s_load_dwordx8 [3 3 3 3 3 3] .load(32).gfx11("s_load_b256");
    }
    smem(&[R512], &[R64, R32]) => {
        s_load_dwordx16 [4 4 4 4 4 4] .load(64).gfx11("s_load_b512");
    }

    // Scalar loads by descriptor.
    smem(&[R32], &[R128, R32]) => {
        s_buffer_load_u8    [_ _ _ _ _ 25] .load(1);
        s_buffer_load_i8    [_ _ _ _ _ 24] .load(1).signed();
        s_buffer_load_u16   [_ _ _ _ _ 27] .load(2);
        s_buffer_load_i16   [_ _ _ _ _ 26] .load(2).signed();
        s_buffer_load_dword [8 8 8 8 8 16] .load(4).gfx11("s_buffer_load_b32");
    }
    smem(&[R64], &[R128, R32]) => {
        s_buffer_load_dwordx2 [9 9 9 9 9 17] .load(8).gfx11("s_buffer_load_b64");
    }
    smem(&[R96], &[R128, R32]) => {
        s_buffer_load_dwordx3 [_ _ _ _ _ 21] .load(12).gfx12("s_buffer_load_b96");
    }
    smem(&[R128], &[R128, R32]) => {
        s_buffer_load_dwordx4 [10 10 10 10 10 18] .load(16).gfx11("s_buffer_load_b128");
    }
    smem(&[R256], &[R128, R32]) => {
        s_buffer_load_dwordx8 [11 11 11 11 11 19] .load(32).gfx11("s_buffer_load_b256");
    }
    smem(&[R512], &[R128, R32]) => {
        s_buffer_load_dwordx16 [12 12 12 12 12 20] .load(64).gfx11("s_buffer_load_b512");
    }

    // Buffer memory.
    buffer(&[D1], &[ADDRESS, R128, S32]) => {
        buffer_load_ubyte  [16 16 8 8 16 16] .load(1).gfx11("buffer_load_u8");
        buffer_load_sbyte  [17 17 9 9 17 17] .load(1).signed().gfx11("buffer_load_i8");
        buffer_load_ushort [18 18 10 10 18 18] .load(2).gfx11("buffer_load_u16");
        buffer_load_sshort [19 19 11 11 19 19] .load(2).signed().gfx11("buffer_load_i16");
        buffer_load_dword  [20 20 12 12 20 20] .load(4).gfx11("buffer_load_b32");
    }
    buffer(&[D16], &[ADDRESS, R128, S32]).reads_def() => {
        buffer_load_ubyte_d16    [32 32 32 32 30 30] .load(1).d16(Low).gfx11("buffer_load_d16_u8");
        buffer_load_ubyte_d16_hi [33 33 33 33 33 33] .load(1).d16(High).gfx11("buffer_load_d16_hi_u8");
        buffer_load_sbyte_d16    [34 34 34 34 31 31] .load(1).signed().d16(Low).gfx11("buffer_load_d16_i8");
        buffer_load_sbyte_d16_hi [35 35 35 35 34 34] .load(1).signed().d16(High).gfx11("buffer_load_d16_hi_i8");
        buffer_load_short_d16    [36 36 36 36 32 32] .load(2).d16(Low).gfx11("buffer_load_d16_b16");
        buffer_load_short_d16_hi [37 37 37 37 35 35] .load(2).d16(High).gfx11("buffer_load_d16_hi_b16");
    }
    buffer(&[D2], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx2 [21 21 13 13 21 21] .load(8).gfx11("buffer_load_b64");
    }
    buffer(&[D3], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx3 [22 22 15 15 22 22] .load(12).gfx11("buffer_load_b96");
    }
    buffer(&[D4], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx4 [23 23 14 14 23 23] .load(16).gfx11("buffer_load_b128");
    }
    buffer(&[], &[ADDRESS, R128, S32, D1]) => {
        buffer_store_byte         [24 24 24 24 24 24] .store(1).gfx11("buffer_store_b8");
        buffer_store_short        [26 26 26 26 25 25] .store(2).gfx11("buffer_store_b16");
        buffer_store_dword        [28 28 28 28 26 26] .store(4).gfx11("buffer_store_b32");
        buffer_store_byte_d16_hi  [25 25 25 25 36 36] .store(1).d16(High).gfx11("buffer_store_d16_hi_b8");
        buffer_store_short_d16_hi [27 27 27 27 37 37] .store(2).d16(High).gfx11("buffer_store_d16_hi_b16");
    }
    buffer(&[], &[ADDRESS, R128, S32, D2]) => {
        buffer_store_dwordx2 [29 29 29 29 27 27] .store(8).gfx11("buffer_store_b64");
    }
    buffer(&[], &[ADDRESS, R128, S32, D3]) => {
        buffer_store_dwordx3 [30 30 31 31 28 28] .store(12).gfx11("buffer_store_b96");
    }
    buffer(&[], &[ADDRESS, R128, S32, D4]) => {
        buffer_store_dwordx4 [31 31 30 30 29 29] .store(16).gfx11("buffer_store_b128");
    }
    buffer(&[D1], &[ADDRESS, R128, S32, D1]) => {
        buffer_atomic_swap         [64 64 48 48 51 51] .atomic(Swap).gfx11("buffer_atomic_swap_b32");
        buffer_atomic_add          [66 66 50 50 53 53] .atomic(Add).gfx11("buffer_atomic_add_u32");
        buffer_atomic_sub          [67 67 51 51 54 54] .atomic(Sub).gfx11("buffer_atomic_sub_u32");
        buffer_atomic_smin         [68 68 53 53 56 56] .atomic(SignedMin).gfx11("buffer_atomic_min_i32");
        buffer_atomic_umin         [69 69 54 54 57 57] .atomic(UnsignedMin).gfx11("buffer_atomic_min_u32");
        buffer_atomic_smax         [70 70 55 55 58 58] .atomic(SignedMax).gfx11("buffer_atomic_max_i32");
        buffer_atomic_umax         [71 71 56 56 59 59] .atomic(UnsignedMax).gfx11("buffer_atomic_max_u32");
        buffer_atomic_and          [72 72 57 57 60 60] .atomic(And).gfx11("buffer_atomic_and_b32");
        buffer_atomic_or           [73 73 58 58 61 61] .atomic(Or).gfx11("buffer_atomic_or_b32");
        buffer_atomic_xor          [74 74 59 59 62 62] .atomic(Xor).gfx11("buffer_atomic_xor_b32");
        buffer_atomic_inc          [75 75 60 60 63 63] .atomic(Increment).gfx11("buffer_atomic_inc_u32");
        buffer_atomic_dec          [76 76 61 61 64 64] .atomic(Decrement).gfx11("buffer_atomic_dec_u32");
        buffer_atomic_csub         [_ _ _ 52 55 55]
            .atomic(ClampedSub).gfx11("buffer_atomic_csub_u32").gfx12("buffer_atomic_sub_clamp_u32");
        buffer_atomic_cond_sub_u32 [_ _ _ _ _ 80] .atomic(ConditionalSub);
        buffer_atomic_add_f32      [_ 77 _ _ 86 86] .atomic(FloatAdd);
        buffer_atomic_fmin         [_ _ 63 63 81 81]
            .atomic(FloatMin).gfx11("buffer_atomic_min_f32").gfx12("buffer_atomic_min_num_f32");
        buffer_atomic_fmax         [_ _ 64 64 82 82]
            .atomic(FloatMax).gfx11("buffer_atomic_max_f32").gfx12("buffer_atomic_max_num_f32");
        buffer_atomic_pk_add_f16   [_ 78 _ _ _ 89] .atomic(PackedF16Add);
        buffer_atomic_pk_add_bf16  [_ _ _ _ _ 90] .atomic(PackedBf16Add);
    }
    buffer(&[D1], &[ADDRESS, R128, S32, D2]) => {
        buffer_atomic_cmpswap  [65 65 49 49 52 52] .atomic(CompareSwap).gfx11("buffer_atomic_cmpswap_b32");
        buffer_atomic_fcmpswap [_ _ 62 62 80 _] .atomic(FloatCompareSwap).gfx11("buffer_atomic_cmpswap_f32");
    }
    buffer(&[D2], &[ADDRESS, R128, S32, D2]) => {
        buffer_atomic_swap_x2 [96 96 80 80 65 65] .atomic(Swap).gfx11("buffer_atomic_swap_b64");
        buffer_atomic_add_x2  [98 98 82 82 67 67] .atomic(Add).gfx11("buffer_atomic_add_u64");
        buffer_atomic_sub_x2  [99 99 83 83 68 68] .atomic(Sub).gfx11("buffer_atomic_sub_u64");
        buffer_atomic_smin_x2 [100 100 85 85 69 69] .atomic(SignedMin).gfx11("buffer_atomic_min_i64");
        buffer_atomic_umin_x2 [101 101 86 86 70 70] .atomic(UnsignedMin).gfx11("buffer_atomic_min_u64");
        buffer_atomic_smax_x2 [102 102 87 87 71 71] .atomic(SignedMax).gfx11("buffer_atomic_max_i64");
        buffer_atomic_umax_x2 [103 103 88 88 72 72] .atomic(UnsignedMax).gfx11("buffer_atomic_max_u64");
        buffer_atomic_and_x2  [104 104 89 89 73 73] .atomic(And).gfx11("buffer_atomic_and_b64");
        buffer_atomic_or_x2   [105 105 90 90 74 74] .atomic(Or).gfx11("buffer_atomic_or_b64");
        buffer_atomic_xor_x2  [106 106 91 91 75 75] .atomic(Xor).gfx11("buffer_atomic_xor_b64");
        buffer_atomic_inc_x2  [107 107 92 92 76 76] .atomic(Increment).gfx11("buffer_atomic_inc_u64");
        buffer_atomic_dec_x2  [108 108 93 93 77 77] .atomic(Decrement).gfx11("buffer_atomic_dec_u64");
        buffer_atomic_add_f64 [_ 79 _ _ _ _] .atomic(FloatAdd);
        buffer_atomic_min_f64 [_ 80 95 95 _ _] .atomic(FloatMin).gfx10("buffer_atomic_fmin_x2");
        buffer_atomic_max_f64 [_ 81 96 96 _ _] .atomic(FloatMax).gfx10("buffer_atomic_fmax_x2");
    }
    buffer(&[D2], &[ADDRESS, R128, S32, D4]) => {
        buffer_atomic_cmpswap_x2  [97 97 81 81 66 66] .atomic(CompareSwap).gfx11("buffer_atomic_cmpswap_b64");
        buffer_atomic_fcmpswap_x2 [_ _ 94 94 _ _] .atomic(FloatCompareSwap);
    }

    // Global memory.
    global(&[D1], &[ADDRESS, R64]) => {
        global_load_ubyte  [16 16 8 8 16 16] .load(1).gfx11("global_load_u8");
        global_load_sbyte  [17 17 9 9 17 17] .load(1).signed().gfx11("global_load_i8");
        global_load_ushort [18 18 10 10 18 18] .load(2).gfx11("global_load_u16");
        global_load_sshort [19 19 11 11 19 19] .load(2).signed().gfx11("global_load_i16");
        global_load_dword  [20 20 12 12 20 20] .load(4).gfx11("global_load_b32");
    }
    global(&[D16], &[ADDRESS, R64]).reads_def() => {
        global_load_ubyte_d16    [32 32 32 32 30 30] .load(1).d16(Low).gfx11("global_load_d16_u8");
        global_load_ubyte_d16_hi [33 33 33 33 33 33] .load(1).d16(High).gfx11("global_load_d16_hi_u8");
        global_load_sbyte_d16    [34 34 34 34 31 31] .load(1).signed().d16(Low).gfx11("global_load_d16_i8");
        global_load_sbyte_d16_hi [35 35 35 35 34 34] .load(1).signed().d16(High).gfx11("global_load_d16_hi_i8");
        global_load_short_d16    [36 36 36 36 32 32] .load(2).d16(Low).gfx11("global_load_d16_b16");
        global_load_short_d16_hi [37 37 37 37 35 35] .load(2).d16(High).gfx11("global_load_d16_hi_b16");
    }
    global(&[D2], &[ADDRESS, R64]) => {
        global_load_dwordx2 [21 21 13 13 21 21] .load(8).gfx11("global_load_b64");
    }
    global(&[D3], &[ADDRESS, R64]) => {
        global_load_dwordx3 [22 22 15 15 22 22] .load(12).gfx11("global_load_b96");
    }
    global(&[D4], &[ADDRESS, R64]) => {
        global_load_dwordx4 [23 23 14 14 23 23] .load(16).gfx11("global_load_b128");
    }
    global(&[], &[ADDRESS, R64, D1]) => {
        global_store_byte         [24 24 24 24 24 24] .store(1).gfx11("global_store_b8");
        global_store_short        [26 26 26 26 25 25] .store(2).gfx11("global_store_b16");
        global_store_dword        [28 28 28 28 26 26] .store(4).gfx11("global_store_b32");
        global_store_byte_d16_hi  [25 25 25 25 36 36] .store(1).d16(High).gfx11("global_store_d16_hi_b8");
        global_store_short_d16_hi [27 27 27 27 37 37] .store(2).d16(High).gfx11("global_store_d16_hi_b16");
    }
    global(&[], &[ADDRESS, R64, D2]) => {
        global_store_dwordx2 [29 29 29 29 27 27] .store(8).gfx11("global_store_b64");
    }
    global(&[], &[ADDRESS, R64, D3]) => {
        global_store_dwordx3 [30 30 31 31 28 28] .store(12).gfx11("global_store_b96");
    }
    global(&[], &[ADDRESS, R64, D4]) => {
        global_store_dwordx4 [31 31 30 30 29 29] .store(16).gfx11("global_store_b128");
    }
    global(&[D1], &[ADDRESS, R64, D1]) => {
        global_atomic_swap         [64 64 48 48 51 51] .atomic(Swap).gfx11("global_atomic_swap_b32");
        global_atomic_add          [66 66 50 50 53 53] .atomic(Add).gfx11("global_atomic_add_u32");
        global_atomic_sub          [67 67 51 51 54 54] .atomic(Sub).gfx11("global_atomic_sub_u32");
        global_atomic_smin         [68 68 53 53 56 56] .atomic(SignedMin).gfx11("global_atomic_min_i32");
        global_atomic_umin         [69 69 54 54 57 57] .atomic(UnsignedMin).gfx11("global_atomic_min_u32");
        global_atomic_smax         [70 70 55 55 58 58] .atomic(SignedMax).gfx11("global_atomic_max_i32");
        global_atomic_umax         [71 71 56 56 59 59] .atomic(UnsignedMax).gfx11("global_atomic_max_u32");
        global_atomic_and          [72 72 57 57 60 60] .atomic(And).gfx11("global_atomic_and_b32");
        global_atomic_or           [73 73 58 58 61 61] .atomic(Or).gfx11("global_atomic_or_b32");
        global_atomic_xor          [74 74 59 59 62 62] .atomic(Xor).gfx11("global_atomic_xor_b32");
        global_atomic_inc          [75 75 60 60 63 63] .atomic(Increment).gfx11("global_atomic_inc_u32");
        global_atomic_dec          [76 76 61 61 64 64] .atomic(Decrement).gfx11("global_atomic_dec_u32");
        global_atomic_csub         [_ _ _ 52 55 55]
            .atomic(ClampedSub).gfx11("global_atomic_csub_u32").gfx12("global_atomic_sub_clamp_u32");
        global_atomic_cond_sub_u32 [_ _ _ _ _ 80] .atomic(ConditionalSub);
        global_atomic_add_f32      [_ 77 _ _ 86 86] .atomic(FloatAdd);
        global_atomic_fmin         [_ _ 63 63 81 81]
            .atomic(FloatMin).gfx11("global_atomic_min_f32").gfx12("global_atomic_min_num_f32");
        global_atomic_fmax         [_ _ 64 64 82 82]
            .atomic(FloatMax).gfx11("global_atomic_max_f32").gfx12("global_atomic_max_num_f32");
        global_atomic_pk_add_f16   [_ 78 _ _ _ 89] .atomic(PackedF16Add);
        global_atomic_pk_add_bf16  [_ 82 _ _ _ 90] .atomic(PackedBf16Add);
    }
    global(&[D1], &[ADDRESS, R64, D2]) => {
        global_atomic_cmpswap  [65 65 49 49 52 52] .atomic(CompareSwap).gfx11("global_atomic_cmpswap_b32");
        global_atomic_fcmpswap [_ _ 62 62 80 _] .atomic(FloatCompareSwap).gfx11("global_atomic_cmpswap_f32");
    }
    global(&[D2], &[ADDRESS, R64, D2]) => {
        global_atomic_swap_x2 [96 96 80 80 65 65] .atomic(Swap).gfx11("global_atomic_swap_b64");
        global_atomic_add_x2  [98 98 82 82 67 67] .atomic(Add).gfx11("global_atomic_add_u64");
        global_atomic_sub_x2  [99 99 83 83 68 68] .atomic(Sub).gfx11("global_atomic_sub_u64");
        global_atomic_smin_x2 [100 100 85 85 69 69] .atomic(SignedMin).gfx11("global_atomic_min_i64");
        global_atomic_umin_x2 [101 101 86 86 70 70] .atomic(UnsignedMin).gfx11("global_atomic_min_u64");
        global_atomic_smax_x2 [102 102 87 87 71 71] .atomic(SignedMax).gfx11("global_atomic_max_i64");
        global_atomic_umax_x2 [103 103 88 88 72 72] .atomic(UnsignedMax).gfx11("global_atomic_max_u64");
        global_atomic_and_x2  [104 104 89 89 73 73] .atomic(And).gfx11("global_atomic_and_b64");
        global_atomic_or_x2   [105 105 90 90 74 74] .atomic(Or).gfx11("global_atomic_or_b64");
        global_atomic_xor_x2  [106 106 91 91 75 75] .atomic(Xor).gfx11("global_atomic_xor_b64");
        global_atomic_inc_x2  [107 107 92 92 76 76] .atomic(Increment).gfx11("global_atomic_inc_u64");
        global_atomic_dec_x2  [108 108 93 93 77 77] .atomic(Decrement).gfx11("global_atomic_dec_u64");
        global_atomic_add_f64 [_ 79 _ _ _ _] .atomic(FloatAdd);
        global_atomic_min_f64 [_ 80 95 95 _ _] .atomic(FloatMin).gfx10("global_atomic_fmin_x2");
        global_atomic_max_f64 [_ 81 96 96 _ _] .atomic(FloatMax).gfx10("global_atomic_fmax_x2");
    }
    global(&[D2], &[ADDRESS, R64, D4]) => {
        global_atomic_cmpswap_x2  [97 97 81 81 66 66] .atomic(CompareSwap).gfx11("global_atomic_cmpswap_b64");
        global_atomic_fcmpswap_x2 [_ _ 94 94 _ _] .atomic(FloatCompareSwap);
    }

    // Flat memory.
    flat(&[D1], &[V64, UNUSED]) => {
        flat_load_ubyte  [16 16 8 8 16 16] .load(1).gfx11("flat_load_u8");
        flat_load_sbyte  [17 17 9 9 17 17] .load(1).signed().gfx11("flat_load_i8");
        flat_load_ushort [18 18 10 10 18 18] .load(2).gfx11("flat_load_u16");
        flat_load_sshort [19 19 11 11 19 19] .load(2).signed().gfx11("flat_load_i16");
        flat_load_dword  [20 20 12 12 20 20] .load(4).gfx11("flat_load_b32");
    }
    flat(&[D16], &[V64, UNUSED]).reads_def() => {
        flat_load_ubyte_d16    [32 32 32 32 30 30] .load(1).d16(Low).gfx11("flat_load_d16_u8");
        flat_load_ubyte_d16_hi [33 33 33 33 33 33] .load(1).d16(High).gfx11("flat_load_d16_hi_u8");
        flat_load_sbyte_d16    [34 34 34 34 31 31] .load(1).signed().d16(Low).gfx11("flat_load_d16_i8");
        flat_load_sbyte_d16_hi [35 35 35 35 34 34] .load(1).signed().d16(High).gfx11("flat_load_d16_hi_i8");
        flat_load_short_d16    [36 36 36 36 32 32] .load(2).d16(Low).gfx11("flat_load_d16_b16");
        flat_load_short_d16_hi [37 37 37 37 35 35] .load(2).d16(High).gfx11("flat_load_d16_hi_b16");
    }
    flat(&[D2], &[V64, UNUSED]) => {
        flat_load_dwordx2 [21 21 13 13 21 21] .load(8).gfx11("flat_load_b64");
    }
    flat(&[D3], &[V64, UNUSED]) => {
        flat_load_dwordx3 [22 22 15 15 22 22] .load(12).gfx11("flat_load_b96");
    }
    flat(&[D4], &[V64, UNUSED]) => {
        flat_load_dwordx4 [23 23 14 14 23 23] .load(16).gfx11("flat_load_b128");
    }
    flat(&[], &[V64, UNUSED, D1]) => {
        flat_store_byte         [24 24 24 24 24 24] .store(1).gfx11("flat_store_b8");
        flat_store_short        [26 26 26 26 25 25] .store(2).gfx11("flat_store_b16");
        flat_store_dword        [28 28 28 28 26 26] .store(4).gfx11("flat_store_b32");
        flat_store_byte_d16_hi  [25 25 25 25 36 36] .store(1).d16(High).gfx11("flat_store_d16_hi_b8");
        flat_store_short_d16_hi [27 27 27 27 37 37] .store(2).d16(High).gfx11("flat_store_d16_hi_b16");
    }
    flat(&[], &[V64, UNUSED, D2]) => {
        flat_store_dwordx2 [29 29 29 29 27 27] .store(8).gfx11("flat_store_b64");
    }
    flat(&[], &[V64, UNUSED, D3]) => {
        flat_store_dwordx3 [30 30 31 31 28 28] .store(12).gfx11("flat_store_b96");
    }
    flat(&[], &[V64, UNUSED, D4]) => {
        flat_store_dwordx4 [31 31 30 30 29 29] .store(16).gfx11("flat_store_b128");
    }
    flat(&[D1], &[V64, UNUSED, D1]) => {
        flat_atomic_swap         [64 64 48 48 51 51] .atomic(Swap).gfx11("flat_atomic_swap_b32");
        flat_atomic_add          [66 66 50 50 53 53] .atomic(Add).gfx11("flat_atomic_add_u32");
        flat_atomic_sub          [67 67 51 51 54 54] .atomic(Sub).gfx11("flat_atomic_sub_u32");
        flat_atomic_smin         [68 68 53 53 56 56] .atomic(SignedMin).gfx11("flat_atomic_min_i32");
        flat_atomic_umin         [69 69 54 54 57 57] .atomic(UnsignedMin).gfx11("flat_atomic_min_u32");
        flat_atomic_smax         [70 70 55 55 58 58] .atomic(SignedMax).gfx11("flat_atomic_max_i32");
        flat_atomic_umax         [71 71 56 56 59 59] .atomic(UnsignedMax).gfx11("flat_atomic_max_u32");
        flat_atomic_and          [72 72 57 57 60 60] .atomic(And).gfx11("flat_atomic_and_b32");
        flat_atomic_or           [73 73 58 58 61 61] .atomic(Or).gfx11("flat_atomic_or_b32");
        flat_atomic_xor          [74 74 59 59 62 62] .atomic(Xor).gfx11("flat_atomic_xor_b32");
        flat_atomic_inc          [75 75 60 60 63 63] .atomic(Increment).gfx11("flat_atomic_inc_u32");
        flat_atomic_dec          [76 76 61 61 64 64] .atomic(Decrement).gfx11("flat_atomic_dec_u32");
        flat_atomic_csub         [_ _ _ _ _ 55] .atomic(ClampedSub).gfx12("flat_atomic_sub_clamp_u32");
        flat_atomic_cond_sub_u32 [_ _ _ _ _ 80] .atomic(ConditionalSub);
        flat_atomic_add_f32      [_ 77 _ _ 86 86] .atomic(FloatAdd);
        flat_atomic_fmin         [_ _ 63 63 81 81]
            .atomic(FloatMin).gfx11("flat_atomic_min_f32").gfx12("flat_atomic_min_num_f32");
        flat_atomic_fmax         [_ _ 64 64 82 82]
            .atomic(FloatMax).gfx11("flat_atomic_max_f32").gfx12("flat_atomic_max_num_f32");
        flat_atomic_pk_add_f16   [_ 78 _ _ _ 89] .atomic(PackedF16Add);
        flat_atomic_pk_add_bf16  [_ 82 _ _ _ 90] .atomic(PackedBf16Add);
    }
    flat(&[D1], &[V64, UNUSED, D2]) => {
        flat_atomic_cmpswap  [65 65 49 49 52 52] .atomic(CompareSwap).gfx11("flat_atomic_cmpswap_b32");
        flat_atomic_fcmpswap [_ _ 62 62 80 _] .atomic(FloatCompareSwap).gfx11("flat_atomic_cmpswap_f32");
    }
    flat(&[D2], &[V64, UNUSED, D2]) => {
        flat_atomic_swap_x2 [96 96 80 80 65 65] .atomic(Swap).gfx11("flat_atomic_swap_b64");
        flat_atomic_add_x2  [98 98 82 82 67 67] .atomic(Add).gfx11("flat_atomic_add_u64");
        flat_atomic_sub_x2  [99 99 83 83 68 68] .atomic(Sub).gfx11("flat_atomic_sub_u64");
        flat_atomic_smin_x2 [100 100 85 85 69 69] .atomic(SignedMin).gfx11("flat_atomic_min_i64");
        flat_atomic_umin_x2 [101 101 86 86 70 70] .atomic(UnsignedMin).gfx11("flat_atomic_min_u64");
        flat_atomic_smax_x2 [102 102 87 87 71 71] .atomic(SignedMax).gfx11("flat_atomic_max_i64");
        flat_atomic_umax_x2 [103 103 88 88 72 72] .atomic(UnsignedMax).gfx11("flat_atomic_max_u64");
        flat_atomic_and_x2  [104 104 89 89 73 73] .atomic(And).gfx11("flat_atomic_and_b64");
        flat_atomic_or_x2   [105 105 90 90 74 74] .atomic(Or).gfx11("flat_atomic_or_b64");
        flat_atomic_xor_x2  [106 106 91 91 75 75] .atomic(Xor).gfx11("flat_atomic_xor_b64");
        flat_atomic_inc_x2  [107 107 92 92 76 76] .atomic(Increment).gfx11("flat_atomic_inc_u64");
        flat_atomic_dec_x2  [108 108 93 93 77 77] .atomic(Decrement).gfx11("flat_atomic_dec_u64");
        flat_atomic_add_f64 [_ 79 _ _ _ _] .atomic(FloatAdd);
        flat_atomic_min_f64 [_ 80 95 95 _ _] .atomic(FloatMin).gfx10("flat_atomic_fmin_x2");
        flat_atomic_max_f64 [_ 81 96 96 _ _] .atomic(FloatMax).gfx10("flat_atomic_fmax_x2");
    }
    flat(&[D2], &[V64, UNUSED, D4]) => {
        flat_atomic_cmpswap_x2  [97 97 81 81 66 66] .atomic(CompareSwap).gfx11("flat_atomic_cmpswap_b64");
        flat_atomic_fcmpswap_x2 [_ _ 94 94 _ _] .atomic(FloatCompareSwap);
    }

    // Scratch memory.
    scratch(&[D1], &[V32, R32]) => {
        scratch_load_ubyte  [16 16 8 8 16 16] .load(1).gfx11("scratch_load_u8");
        scratch_load_sbyte  [17 17 9 9 17 17] .load(1).signed().gfx11("scratch_load_i8");
        scratch_load_ushort [18 18 10 10 18 18] .load(2).gfx11("scratch_load_u16");
        scratch_load_sshort [19 19 11 11 19 19] .load(2).signed().gfx11("scratch_load_i16");
        scratch_load_dword  [20 20 12 12 20 20] .load(4).gfx11("scratch_load_b32");
    }
    scratch(&[D16], &[V32, R32]).reads_def() => {
        scratch_load_ubyte_d16    [32 32 32 32 30 30] .load(1).d16(Low).gfx11("scratch_load_d16_u8");
        scratch_load_ubyte_d16_hi [33 33 33 33 33 33] .load(1).d16(High).gfx11("scratch_load_d16_hi_u8");
        scratch_load_sbyte_d16    [34 34 34 34 31 31] .load(1).signed().d16(Low).gfx11("scratch_load_d16_i8");
        scratch_load_sbyte_d16_hi [35 35 35 35 34 34] .load(1).signed().d16(High).gfx11("scratch_load_d16_hi_i8");
        scratch_load_short_d16    [36 36 36 36 32 32] .load(2).d16(Low).gfx11("scratch_load_d16_b16");
        scratch_load_short_d16_hi [37 37 37 37 35 35] .load(2).d16(High).gfx11("scratch_load_d16_hi_b16");
    }
    scratch(&[D2], &[V32, R32]) => {
        scratch_load_dwordx2 [21 21 13 13 21 21] .load(8).gfx11("scratch_load_b64");
    }
    scratch(&[D3], &[V32, R32]) => {
        scratch_load_dwordx3 [22 22 15 15 22 22] .load(12).gfx11("scratch_load_b96");
    }
    scratch(&[D4], &[V32, R32]) => {
        scratch_load_dwordx4 [23 23 14 14 23 23] .load(16).gfx11("scratch_load_b128");
    }
    scratch(&[], &[V32, R32, D1]) => {
        scratch_store_byte         [24 24 24 24 24 24] .store(1).gfx11("scratch_store_b8");
        scratch_store_short        [26 26 26 26 25 25] .store(2).gfx11("scratch_store_b16");
        scratch_store_dword        [28 28 28 28 26 26] .store(4).gfx11("scratch_store_b32");
        scratch_store_byte_d16_hi  [25 25 25 25 36 36] .store(1).d16(High).gfx11("scratch_store_d16_hi_b8");
        scratch_store_short_d16_hi [27 27 27 27 37 37] .store(2).d16(High).gfx11("scratch_store_d16_hi_b16");
    }
    scratch(&[], &[V32, R32, D2]) => {
        scratch_store_dwordx2 [29 29 29 29 27 27] .store(8).gfx11("scratch_store_b64");
    }
    scratch(&[], &[V32, R32, D3]) => {
        scratch_store_dwordx3 [30 30 31 31 28 28] .store(12).gfx11("scratch_store_b96");
    }
    scratch(&[], &[V32, R32, D4]) => {
        scratch_store_dwordx4 [31 31 30 30 29 29] .store(16).gfx11("scratch_store_b128");
    }

    // Caches.
    smem(&[], &[]).cache_control() => {
        s_dcache_inv     [32 32 32 32 33 33];
        s_dcache_inv_vol [34 34 _ _ _ _];
        s_dcache_wb      [33 33 33 _ _ _];
        s_gl1_inv        [_ _ 31 31 32 _];
    }
    buffer(&[], &[]).cache_control() => {
        buffer_wbinvl1     [62 _ _ _ _ _];
        buffer_wbinvl1_vol [63 _ _ _ _ _];
        buffer_wbl2        [_ 40 _ _ _ _];
        buffer_inv         [_ 41 _ _ _ _];
        buffer_gl0_inv     [_ _ 113 113 43 _];
        buffer_gl1_inv     [_ _ 114 114 44 _];
    }
    global(&[], &[]).cache_control() => {
        global_inv   [_ _ _ _ _ 43];
        global_wb    [_ _ _ _ _ 44];
        global_wbinv [_ _ _ _ _ 79];
    }
}

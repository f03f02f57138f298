//! Scalar, buffer, global, flat and scratch memory, and their caches.

rows! { $ memory_rows:
    // Scalar loads by address.
    smem(&[R32], &[R64, R32]) => {
        s_load_u8    { gfx12: 9 } .load(1);
        s_load_i8    { gfx12: 8 } .load(1).signed();
        s_load_u16   { gfx12: 11 } .load(2);
        s_load_i16   { gfx12: 10 } .load(2).signed();
        s_load_dword { gfx9 gfx10 gfx11 gfx12: 0 } .load(4).gfx11("s_load_b32");
    }
    smem(&[R64], &[R64, R32]) => {
        s_load_dwordx2 { gfx9 gfx10 gfx11 gfx12: 1 } .load(8).gfx11("s_load_b64");
    }
    smem(&[R96], &[R64, R32]) => {
        s_load_dwordx3 { gfx12: 5 } .load(12).gfx12("s_load_b96");
    }
    smem(&[R128], &[R64, R32]) => {
        s_load_dwordx4 { gfx9 gfx10 gfx11 gfx12: 2 } .load(16).gfx11("s_load_b128");
    }
    smem(&[R256], &[R64, R32]) => {
        s_load_dwordx8 { gfx9 gfx10 gfx11 gfx12: 3 } .load(32).gfx11("s_load_b256");
    }
    smem(&[R512], &[R64, R32]) => {
        s_load_dwordx16 { gfx9 gfx10 gfx11 gfx12: 4 } .load(64).gfx11("s_load_b512");
    }

    // Scalar loads by descriptor.
    smem(&[R32], &[R128, R32]) => {
        s_buffer_load_u8    { gfx12: 25 } .load(1);
        s_buffer_load_i8    { gfx12: 24 } .load(1).signed();
        s_buffer_load_u16   { gfx12: 27 } .load(2);
        s_buffer_load_i16   { gfx12: 26 } .load(2).signed();
        s_buffer_load_dword { gfx9 gfx10 gfx11: 8, gfx12: 16 } .load(4).gfx11("s_buffer_load_b32");
    }
    smem(&[R64], &[R128, R32]) => {
        s_buffer_load_dwordx2 { gfx9 gfx10 gfx11: 9, gfx12: 17 } .load(8).gfx11("s_buffer_load_b64");
    }
    smem(&[R96], &[R128, R32]) => {
        s_buffer_load_dwordx3 { gfx12: 21 } .load(12).gfx12("s_buffer_load_b96");
    }
    smem(&[R128], &[R128, R32]) => {
        s_buffer_load_dwordx4 { gfx9 gfx10 gfx11: 10, gfx12: 18 } .load(16).gfx11("s_buffer_load_b128");
    }
    smem(&[R256], &[R128, R32]) => {
        s_buffer_load_dwordx8 { gfx9 gfx10 gfx11: 11, gfx12: 19 } .load(32).gfx11("s_buffer_load_b256");
    }
    smem(&[R512], &[R128, R32]) => {
        s_buffer_load_dwordx16 { gfx9 gfx10 gfx11: 12, gfx12: 20 } .load(64).gfx11("s_buffer_load_b512");
    }

    // Buffer memory.
    buffer(&[D1], &[ADDRESS, R128, S32]) => {
        buffer_load_ubyte  { gfx9: 16, gfx10: 8, gfx11 gfx12: 16 } .load(1).gfx11("buffer_load_u8");
        buffer_load_sbyte  { gfx9: 17, gfx10: 9, gfx11 gfx12: 17 } .load(1).signed().gfx11("buffer_load_i8");
        buffer_load_ushort { gfx9: 18, gfx10: 10, gfx11 gfx12: 18 } .load(2).gfx11("buffer_load_u16");
        buffer_load_sshort { gfx9: 19, gfx10: 11, gfx11 gfx12: 19 } .load(2).signed().gfx11("buffer_load_i16");
        buffer_load_dword  { gfx9: 20, gfx10: 12, gfx11 gfx12: 20 } .load(4).gfx11("buffer_load_b32");
    }
    buffer(&[D16], &[ADDRESS, R128, S32]).reads_def() => {
        buffer_load_ubyte_d16    { gfx9 gfx10: 32, gfx11 gfx12: 30 } .load(1).d16(Low).gfx11("buffer_load_d16_u8");
        buffer_load_ubyte_d16_hi { gfx9 gfx10 gfx11 gfx12: 33 } .load(1).d16(High).gfx11("buffer_load_d16_hi_u8");
        buffer_load_sbyte_d16    { gfx9 gfx10: 34, gfx11 gfx12: 31 } .load(1).signed().d16(Low).gfx11("buffer_load_d16_i8");
        buffer_load_sbyte_d16_hi { gfx9 gfx10: 35, gfx11 gfx12: 34 } .load(1).signed().d16(High).gfx11("buffer_load_d16_hi_i8");
        buffer_load_short_d16    { gfx9 gfx10: 36, gfx11 gfx12: 32 } .load(2).d16(Low).gfx11("buffer_load_d16_b16");
        buffer_load_short_d16_hi { gfx9 gfx10: 37, gfx11 gfx12: 35 } .load(2).d16(High).gfx11("buffer_load_d16_hi_b16");
    }
    buffer(&[D2], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx2 { gfx9: 21, gfx10: 13, gfx11 gfx12: 21 } .load(8).gfx11("buffer_load_b64");
    }
    buffer(&[D3], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx3 { gfx9: 22, gfx10: 15, gfx11 gfx12: 22 } .load(12).gfx11("buffer_load_b96");
    }
    buffer(&[D4], &[ADDRESS, R128, S32]) => {
        buffer_load_dwordx4 { gfx9: 23, gfx10: 14, gfx11 gfx12: 23 } .load(16).gfx11("buffer_load_b128");
    }
    buffer(&[], &[ADDRESS, R128, S32, D1]) => {
        buffer_store_byte         { gfx9 gfx10 gfx11 gfx12: 24 } .store(1).gfx11("buffer_store_b8");
        buffer_store_short        { gfx9 gfx10: 26, gfx11 gfx12: 25 } .store(2).gfx11("buffer_store_b16");
        buffer_store_dword        { gfx9 gfx10: 28, gfx11 gfx12: 26 } .store(4).gfx11("buffer_store_b32");
        buffer_store_byte_d16_hi  { gfx9 gfx10: 25, gfx11 gfx12: 36 } .store(1).d16(High).gfx11("buffer_store_d16_hi_b8");
        buffer_store_short_d16_hi { gfx9 gfx10: 27, gfx11 gfx12: 37 } .store(2).d16(High).gfx11("buffer_store_d16_hi_b16");
    }
    buffer(&[], &[ADDRESS, R128, S32, D2]) => {
        buffer_store_dwordx2 { gfx9 gfx10: 29, gfx11 gfx12: 27 } .store(8).gfx11("buffer_store_b64");
    }
    buffer(&[], &[ADDRESS, R128, S32, D3]) => {
        buffer_store_dwordx3 { gfx9: 30, gfx10: 31, gfx11 gfx12: 28 } .store(12).gfx11("buffer_store_b96");
    }
    buffer(&[], &[ADDRESS, R128, S32, D4]) => {
        buffer_store_dwordx4 { gfx9: 31, gfx10: 30, gfx11 gfx12: 29 } .store(16).gfx11("buffer_store_b128");
    }
    buffer(&[D1], &[ADDRESS, R128, S32, D1]) => {
        buffer_atomic_swap         { gfx9: 64, gfx10: 48, gfx11 gfx12: 51 } .atomic(Swap).gfx11("buffer_atomic_swap_b32");
        buffer_atomic_add          { gfx9: 66, gfx10: 50, gfx11 gfx12: 53 } .atomic(Add).gfx11("buffer_atomic_add_u32");
        buffer_atomic_sub          { gfx9: 67, gfx10: 51, gfx11 gfx12: 54 } .atomic(Sub).gfx11("buffer_atomic_sub_u32");
        buffer_atomic_smin         { gfx9: 68, gfx10: 53, gfx11 gfx12: 56 } .atomic(SignedMin).gfx11("buffer_atomic_min_i32");
        buffer_atomic_umin         { gfx9: 69, gfx10: 54, gfx11 gfx12: 57 } .atomic(UnsignedMin).gfx11("buffer_atomic_min_u32");
        buffer_atomic_smax         { gfx9: 70, gfx10: 55, gfx11 gfx12: 58 } .atomic(SignedMax).gfx11("buffer_atomic_max_i32");
        buffer_atomic_umax         { gfx9: 71, gfx10: 56, gfx11 gfx12: 59 } .atomic(UnsignedMax).gfx11("buffer_atomic_max_u32");
        buffer_atomic_and          { gfx9: 72, gfx10: 57, gfx11 gfx12: 60 } .atomic(And).gfx11("buffer_atomic_and_b32");
        buffer_atomic_or           { gfx9: 73, gfx10: 58, gfx11 gfx12: 61 } .atomic(Or).gfx11("buffer_atomic_or_b32");
        buffer_atomic_xor          { gfx9: 74, gfx10: 59, gfx11 gfx12: 62 } .atomic(Xor).gfx11("buffer_atomic_xor_b32");
        buffer_atomic_inc          { gfx9: 75, gfx10: 60, gfx11 gfx12: 63 } .atomic(Increment).gfx11("buffer_atomic_inc_u32");
        buffer_atomic_dec          { gfx9: 76, gfx10: 61, gfx11 gfx12: 64 } .atomic(Decrement).gfx11("buffer_atomic_dec_u32");
        buffer_atomic_csub         { gfx10: 52 if CLAMPED_SUB, gfx11 gfx12: 55 }
            .atomic(ClampedSub).gfx11("buffer_atomic_csub_u32").gfx12("buffer_atomic_sub_clamp_u32");
        buffer_atomic_cond_sub_u32 { gfx12: 80 } .atomic(ConditionalSub);
        buffer_atomic_add_f32      { gfx9: 77 if FLOAT_ATOMICS, gfx11 gfx12: 86 } .atomic(FloatAdd);
        buffer_atomic_fmin         { gfx10: 63, gfx11 gfx12: 81 }
            .atomic(FloatMin).gfx11("buffer_atomic_min_f32").gfx12("buffer_atomic_min_num_f32");
        buffer_atomic_fmax         { gfx10: 64, gfx11 gfx12: 82 }
            .atomic(FloatMax).gfx11("buffer_atomic_max_f32").gfx12("buffer_atomic_max_num_f32");
        buffer_atomic_pk_add_f16   { gfx9: 78 if FLOAT_ATOMICS, gfx12: 89 } .atomic(PackedF16Add);
        buffer_atomic_pk_add_bf16  { gfx12: 90 } .atomic(PackedBf16Add);
    }
    buffer(&[D1], &[ADDRESS, R128, S32, D2]) => {
        buffer_atomic_cmpswap  { gfx9: 65, gfx10: 49, gfx11 gfx12: 52 } .atomic(CompareSwap).gfx11("buffer_atomic_cmpswap_b32");
        buffer_atomic_fcmpswap { gfx10: 62, gfx11: 80 } .atomic(FloatCompareSwap).gfx11("buffer_atomic_cmpswap_f32");
    }
    buffer(&[D2], &[ADDRESS, R128, S32, D2]) => {
        buffer_atomic_swap_x2 { gfx9: 96, gfx10: 80, gfx11 gfx12: 65 } .atomic(Swap).gfx11("buffer_atomic_swap_b64");
        buffer_atomic_add_x2  { gfx9: 98, gfx10: 82, gfx11 gfx12: 67 } .atomic(Add).gfx11("buffer_atomic_add_u64");
        buffer_atomic_sub_x2  { gfx9: 99, gfx10: 83, gfx11 gfx12: 68 } .atomic(Sub).gfx11("buffer_atomic_sub_u64");
        buffer_atomic_smin_x2 { gfx9: 100, gfx10: 85, gfx11 gfx12: 69 } .atomic(SignedMin).gfx11("buffer_atomic_min_i64");
        buffer_atomic_umin_x2 { gfx9: 101, gfx10: 86, gfx11 gfx12: 70 } .atomic(UnsignedMin).gfx11("buffer_atomic_min_u64");
        buffer_atomic_smax_x2 { gfx9: 102, gfx10: 87, gfx11 gfx12: 71 } .atomic(SignedMax).gfx11("buffer_atomic_max_i64");
        buffer_atomic_umax_x2 { gfx9: 103, gfx10: 88, gfx11 gfx12: 72 } .atomic(UnsignedMax).gfx11("buffer_atomic_max_u64");
        buffer_atomic_and_x2  { gfx9: 104, gfx10: 89, gfx11 gfx12: 73 } .atomic(And).gfx11("buffer_atomic_and_b64");
        buffer_atomic_or_x2   { gfx9: 105, gfx10: 90, gfx11 gfx12: 74 } .atomic(Or).gfx11("buffer_atomic_or_b64");
        buffer_atomic_xor_x2  { gfx9: 106, gfx10: 91, gfx11 gfx12: 75 } .atomic(Xor).gfx11("buffer_atomic_xor_b64");
        buffer_atomic_inc_x2  { gfx9: 107, gfx10: 92, gfx11 gfx12: 76 } .atomic(Increment).gfx11("buffer_atomic_inc_u64");
        buffer_atomic_dec_x2  { gfx9: 108, gfx10: 93, gfx11 gfx12: 77 } .atomic(Decrement).gfx11("buffer_atomic_dec_u64");
        buffer_atomic_add_f64 { gfx9: 79 if FLOAT_ATOMICS } .atomic(FloatAdd);
        buffer_atomic_min_f64 { gfx9: 80 if FLOAT_ATOMICS, gfx10: 95 } .atomic(FloatMin).gfx10("buffer_atomic_fmin_x2");
        buffer_atomic_max_f64 { gfx9: 81 if FLOAT_ATOMICS, gfx10: 96 } .atomic(FloatMax).gfx10("buffer_atomic_fmax_x2");
    }
    buffer(&[D2], &[ADDRESS, R128, S32, D4]) => {
        buffer_atomic_cmpswap_x2  { gfx9: 97, gfx10: 81, gfx11 gfx12: 66 } .atomic(CompareSwap).gfx11("buffer_atomic_cmpswap_b64");
        buffer_atomic_fcmpswap_x2 { gfx10: 94 } .atomic(FloatCompareSwap);
    }

    // Global memory.
    global(&[D1], &[ADDRESS, R64]) => {
        global_load_ubyte  { gfx9: 16, gfx10: 8, gfx11 gfx12: 16 } .load(1).gfx11("global_load_u8");
        global_load_sbyte  { gfx9: 17, gfx10: 9, gfx11 gfx12: 17 } .load(1).signed().gfx11("global_load_i8");
        global_load_ushort { gfx9: 18, gfx10: 10, gfx11 gfx12: 18 } .load(2).gfx11("global_load_u16");
        global_load_sshort { gfx9: 19, gfx10: 11, gfx11 gfx12: 19 } .load(2).signed().gfx11("global_load_i16");
        global_load_dword  { gfx9: 20, gfx10: 12, gfx11 gfx12: 20 } .load(4).gfx11("global_load_b32");
    }
    global(&[D16], &[ADDRESS, R64]).reads_def() => {
        global_load_ubyte_d16    { gfx9 gfx10: 32, gfx11 gfx12: 30 } .load(1).d16(Low).gfx11("global_load_d16_u8");
        global_load_ubyte_d16_hi { gfx9 gfx10 gfx11 gfx12: 33 } .load(1).d16(High).gfx11("global_load_d16_hi_u8");
        global_load_sbyte_d16    { gfx9 gfx10: 34, gfx11 gfx12: 31 } .load(1).signed().d16(Low).gfx11("global_load_d16_i8");
        global_load_sbyte_d16_hi { gfx9 gfx10: 35, gfx11 gfx12: 34 } .load(1).signed().d16(High).gfx11("global_load_d16_hi_i8");
        global_load_short_d16    { gfx9 gfx10: 36, gfx11 gfx12: 32 } .load(2).d16(Low).gfx11("global_load_d16_b16");
        global_load_short_d16_hi { gfx9 gfx10: 37, gfx11 gfx12: 35 } .load(2).d16(High).gfx11("global_load_d16_hi_b16");
    }
    global(&[D2], &[ADDRESS, R64]) => {
        global_load_dwordx2 { gfx9: 21, gfx10: 13, gfx11 gfx12: 21 } .load(8).gfx11("global_load_b64");
    }
    global(&[D3], &[ADDRESS, R64]) => {
        global_load_dwordx3 { gfx9: 22, gfx10: 15, gfx11 gfx12: 22 } .load(12).gfx11("global_load_b96");
    }
    global(&[D4], &[ADDRESS, R64]) => {
        global_load_dwordx4 { gfx9: 23, gfx10: 14, gfx11 gfx12: 23 } .load(16).gfx11("global_load_b128");
    }
    global(&[], &[ADDRESS, R64, D1]) => {
        global_store_byte         { gfx9 gfx10 gfx11 gfx12: 24 } .store(1).gfx11("global_store_b8");
        global_store_short        { gfx9 gfx10: 26, gfx11 gfx12: 25 } .store(2).gfx11("global_store_b16");
        global_store_dword        { gfx9 gfx10: 28, gfx11 gfx12: 26 } .store(4).gfx11("global_store_b32");
        global_store_byte_d16_hi  { gfx9 gfx10: 25, gfx11 gfx12: 36 } .store(1).d16(High).gfx11("global_store_d16_hi_b8");
        global_store_short_d16_hi { gfx9 gfx10: 27, gfx11 gfx12: 37 } .store(2).d16(High).gfx11("global_store_d16_hi_b16");
    }
    global(&[], &[ADDRESS, R64, D2]) => {
        global_store_dwordx2 { gfx9 gfx10: 29, gfx11 gfx12: 27 } .store(8).gfx11("global_store_b64");
    }
    global(&[], &[ADDRESS, R64, D3]) => {
        global_store_dwordx3 { gfx9: 30, gfx10: 31, gfx11 gfx12: 28 } .store(12).gfx11("global_store_b96");
    }
    global(&[], &[ADDRESS, R64, D4]) => {
        global_store_dwordx4 { gfx9: 31, gfx10: 30, gfx11 gfx12: 29 } .store(16).gfx11("global_store_b128");
    }
    global(&[D1], &[ADDRESS, R64, D1]) => {
        global_atomic_swap         { gfx9: 64, gfx10: 48, gfx11 gfx12: 51 } .atomic(Swap).gfx11("global_atomic_swap_b32");
        global_atomic_add          { gfx9: 66, gfx10: 50, gfx11 gfx12: 53 } .atomic(Add).gfx11("global_atomic_add_u32");
        global_atomic_sub          { gfx9: 67, gfx10: 51, gfx11 gfx12: 54 } .atomic(Sub).gfx11("global_atomic_sub_u32");
        global_atomic_smin         { gfx9: 68, gfx10: 53, gfx11 gfx12: 56 } .atomic(SignedMin).gfx11("global_atomic_min_i32");
        global_atomic_umin         { gfx9: 69, gfx10: 54, gfx11 gfx12: 57 } .atomic(UnsignedMin).gfx11("global_atomic_min_u32");
        global_atomic_smax         { gfx9: 70, gfx10: 55, gfx11 gfx12: 58 } .atomic(SignedMax).gfx11("global_atomic_max_i32");
        global_atomic_umax         { gfx9: 71, gfx10: 56, gfx11 gfx12: 59 } .atomic(UnsignedMax).gfx11("global_atomic_max_u32");
        global_atomic_and          { gfx9: 72, gfx10: 57, gfx11 gfx12: 60 } .atomic(And).gfx11("global_atomic_and_b32");
        global_atomic_or           { gfx9: 73, gfx10: 58, gfx11 gfx12: 61 } .atomic(Or).gfx11("global_atomic_or_b32");
        global_atomic_xor          { gfx9: 74, gfx10: 59, gfx11 gfx12: 62 } .atomic(Xor).gfx11("global_atomic_xor_b32");
        global_atomic_inc          { gfx9: 75, gfx10: 60, gfx11 gfx12: 63 } .atomic(Increment).gfx11("global_atomic_inc_u32");
        global_atomic_dec          { gfx9: 76, gfx10: 61, gfx11 gfx12: 64 } .atomic(Decrement).gfx11("global_atomic_dec_u32");
        global_atomic_csub         { gfx10: 52 if CLAMPED_SUB, gfx11 gfx12: 55 }
            .atomic(ClampedSub).gfx11("global_atomic_csub_u32").gfx12("global_atomic_sub_clamp_u32");
        global_atomic_cond_sub_u32 { gfx12: 80 } .atomic(ConditionalSub);
        global_atomic_add_f32      { gfx9: 77 if FLOAT_ATOMICS, gfx11 gfx12: 86 } .atomic(FloatAdd);
        global_atomic_fmin         { gfx10: 63, gfx11 gfx12: 81 }
            .atomic(FloatMin).gfx11("global_atomic_min_f32").gfx12("global_atomic_min_num_f32");
        global_atomic_fmax         { gfx10: 64, gfx11 gfx12: 82 }
            .atomic(FloatMax).gfx11("global_atomic_max_f32").gfx12("global_atomic_max_num_f32");
        global_atomic_pk_add_f16   { gfx9: 78 if FLOAT_ATOMICS, gfx12: 89 } .atomic(PackedF16Add);
        global_atomic_pk_add_bf16  { gfx9: 82 if FLOAT_ATOMICS, gfx12: 90 } .atomic(PackedBf16Add);
    }
    global(&[D1], &[ADDRESS, R64, D2]) => {
        global_atomic_cmpswap  { gfx9: 65, gfx10: 49, gfx11 gfx12: 52 } .atomic(CompareSwap).gfx11("global_atomic_cmpswap_b32");
        global_atomic_fcmpswap { gfx10: 62, gfx11: 80 } .atomic(FloatCompareSwap).gfx11("global_atomic_cmpswap_f32");
    }
    global(&[D2], &[ADDRESS, R64, D2]) => {
        global_atomic_swap_x2 { gfx9: 96, gfx10: 80, gfx11 gfx12: 65 } .atomic(Swap).gfx11("global_atomic_swap_b64");
        global_atomic_add_x2  { gfx9: 98, gfx10: 82, gfx11 gfx12: 67 } .atomic(Add).gfx11("global_atomic_add_u64");
        global_atomic_sub_x2  { gfx9: 99, gfx10: 83, gfx11 gfx12: 68 } .atomic(Sub).gfx11("global_atomic_sub_u64");
        global_atomic_smin_x2 { gfx9: 100, gfx10: 85, gfx11 gfx12: 69 } .atomic(SignedMin).gfx11("global_atomic_min_i64");
        global_atomic_umin_x2 { gfx9: 101, gfx10: 86, gfx11 gfx12: 70 } .atomic(UnsignedMin).gfx11("global_atomic_min_u64");
        global_atomic_smax_x2 { gfx9: 102, gfx10: 87, gfx11 gfx12: 71 } .atomic(SignedMax).gfx11("global_atomic_max_i64");
        global_atomic_umax_x2 { gfx9: 103, gfx10: 88, gfx11 gfx12: 72 } .atomic(UnsignedMax).gfx11("global_atomic_max_u64");
        global_atomic_and_x2  { gfx9: 104, gfx10: 89, gfx11 gfx12: 73 } .atomic(And).gfx11("global_atomic_and_b64");
        global_atomic_or_x2   { gfx9: 105, gfx10: 90, gfx11 gfx12: 74 } .atomic(Or).gfx11("global_atomic_or_b64");
        global_atomic_xor_x2  { gfx9: 106, gfx10: 91, gfx11 gfx12: 75 } .atomic(Xor).gfx11("global_atomic_xor_b64");
        global_atomic_inc_x2  { gfx9: 107, gfx10: 92, gfx11 gfx12: 76 } .atomic(Increment).gfx11("global_atomic_inc_u64");
        global_atomic_dec_x2  { gfx9: 108, gfx10: 93, gfx11 gfx12: 77 } .atomic(Decrement).gfx11("global_atomic_dec_u64");
        global_atomic_add_f64 { gfx9: 79 if FLOAT_ATOMICS } .atomic(FloatAdd);
        global_atomic_min_f64 { gfx9: 80 if FLOAT_ATOMICS, gfx10: 95 } .atomic(FloatMin).gfx10("global_atomic_fmin_x2");
        global_atomic_max_f64 { gfx9: 81 if FLOAT_ATOMICS, gfx10: 96 } .atomic(FloatMax).gfx10("global_atomic_fmax_x2");
    }
    global(&[D2], &[ADDRESS, R64, D4]) => {
        global_atomic_cmpswap_x2  { gfx9: 97, gfx10: 81, gfx11 gfx12: 66 } .atomic(CompareSwap).gfx11("global_atomic_cmpswap_b64");
        global_atomic_fcmpswap_x2 { gfx10: 94 } .atomic(FloatCompareSwap);
    }

    // Flat memory.
    flat(&[D1], &[V64, UNUSED]) => {
        flat_load_ubyte  { gfx9: 16, gfx10: 8, gfx11 gfx12: 16 } .load(1).gfx11("flat_load_u8");
        flat_load_sbyte  { gfx9: 17, gfx10: 9, gfx11 gfx12: 17 } .load(1).signed().gfx11("flat_load_i8");
        flat_load_ushort { gfx9: 18, gfx10: 10, gfx11 gfx12: 18 } .load(2).gfx11("flat_load_u16");
        flat_load_sshort { gfx9: 19, gfx10: 11, gfx11 gfx12: 19 } .load(2).signed().gfx11("flat_load_i16");
        flat_load_dword  { gfx9: 20, gfx10: 12, gfx11 gfx12: 20 } .load(4).gfx11("flat_load_b32");
    }
    flat(&[D16], &[V64, UNUSED]).reads_def() => {
        flat_load_ubyte_d16    { gfx9 gfx10: 32, gfx11 gfx12: 30 } .load(1).d16(Low).gfx11("flat_load_d16_u8");
        flat_load_ubyte_d16_hi { gfx9 gfx10 gfx11 gfx12: 33 } .load(1).d16(High).gfx11("flat_load_d16_hi_u8");
        flat_load_sbyte_d16    { gfx9 gfx10: 34, gfx11 gfx12: 31 } .load(1).signed().d16(Low).gfx11("flat_load_d16_i8");
        flat_load_sbyte_d16_hi { gfx9 gfx10: 35, gfx11 gfx12: 34 } .load(1).signed().d16(High).gfx11("flat_load_d16_hi_i8");
        flat_load_short_d16    { gfx9 gfx10: 36, gfx11 gfx12: 32 } .load(2).d16(Low).gfx11("flat_load_d16_b16");
        flat_load_short_d16_hi { gfx9 gfx10: 37, gfx11 gfx12: 35 } .load(2).d16(High).gfx11("flat_load_d16_hi_b16");
    }
    flat(&[D2], &[V64, UNUSED]) => {
        flat_load_dwordx2 { gfx9: 21, gfx10: 13, gfx11 gfx12: 21 } .load(8).gfx11("flat_load_b64");
    }
    flat(&[D3], &[V64, UNUSED]) => {
        flat_load_dwordx3 { gfx9: 22, gfx10: 15, gfx11 gfx12: 22 } .load(12).gfx11("flat_load_b96");
    }
    flat(&[D4], &[V64, UNUSED]) => {
        flat_load_dwordx4 { gfx9: 23, gfx10: 14, gfx11 gfx12: 23 } .load(16).gfx11("flat_load_b128");
    }
    flat(&[], &[V64, UNUSED, D1]) => {
        flat_store_byte         { gfx9 gfx10 gfx11 gfx12: 24 } .store(1).gfx11("flat_store_b8");
        flat_store_short        { gfx9 gfx10: 26, gfx11 gfx12: 25 } .store(2).gfx11("flat_store_b16");
        flat_store_dword        { gfx9 gfx10: 28, gfx11 gfx12: 26 } .store(4).gfx11("flat_store_b32");
        flat_store_byte_d16_hi  { gfx9 gfx10: 25, gfx11 gfx12: 36 } .store(1).d16(High).gfx11("flat_store_d16_hi_b8");
        flat_store_short_d16_hi { gfx9 gfx10: 27, gfx11 gfx12: 37 } .store(2).d16(High).gfx11("flat_store_d16_hi_b16");
    }
    flat(&[], &[V64, UNUSED, D2]) => {
        flat_store_dwordx2 { gfx9 gfx10: 29, gfx11 gfx12: 27 } .store(8).gfx11("flat_store_b64");
    }
    flat(&[], &[V64, UNUSED, D3]) => {
        flat_store_dwordx3 { gfx9: 30, gfx10: 31, gfx11 gfx12: 28 } .store(12).gfx11("flat_store_b96");
    }
    flat(&[], &[V64, UNUSED, D4]) => {
        flat_store_dwordx4 { gfx9: 31, gfx10: 30, gfx11 gfx12: 29 } .store(16).gfx11("flat_store_b128");
    }
    flat(&[D1], &[V64, UNUSED, D1]) => {
        flat_atomic_swap         { gfx9: 64, gfx10: 48, gfx11 gfx12: 51 } .atomic(Swap).gfx11("flat_atomic_swap_b32");
        flat_atomic_add          { gfx9: 66, gfx10: 50, gfx11 gfx12: 53 } .atomic(Add).gfx11("flat_atomic_add_u32");
        flat_atomic_sub          { gfx9: 67, gfx10: 51, gfx11 gfx12: 54 } .atomic(Sub).gfx11("flat_atomic_sub_u32");
        flat_atomic_smin         { gfx9: 68, gfx10: 53, gfx11 gfx12: 56 } .atomic(SignedMin).gfx11("flat_atomic_min_i32");
        flat_atomic_umin         { gfx9: 69, gfx10: 54, gfx11 gfx12: 57 } .atomic(UnsignedMin).gfx11("flat_atomic_min_u32");
        flat_atomic_smax         { gfx9: 70, gfx10: 55, gfx11 gfx12: 58 } .atomic(SignedMax).gfx11("flat_atomic_max_i32");
        flat_atomic_umax         { gfx9: 71, gfx10: 56, gfx11 gfx12: 59 } .atomic(UnsignedMax).gfx11("flat_atomic_max_u32");
        flat_atomic_and          { gfx9: 72, gfx10: 57, gfx11 gfx12: 60 } .atomic(And).gfx11("flat_atomic_and_b32");
        flat_atomic_or           { gfx9: 73, gfx10: 58, gfx11 gfx12: 61 } .atomic(Or).gfx11("flat_atomic_or_b32");
        flat_atomic_xor          { gfx9: 74, gfx10: 59, gfx11 gfx12: 62 } .atomic(Xor).gfx11("flat_atomic_xor_b32");
        flat_atomic_inc          { gfx9: 75, gfx10: 60, gfx11 gfx12: 63 } .atomic(Increment).gfx11("flat_atomic_inc_u32");
        flat_atomic_dec          { gfx9: 76, gfx10: 61, gfx11 gfx12: 64 } .atomic(Decrement).gfx11("flat_atomic_dec_u32");
        flat_atomic_csub         { gfx12: 55 } .atomic(ClampedSub).gfx12("flat_atomic_sub_clamp_u32");
        flat_atomic_cond_sub_u32 { gfx12: 80 } .atomic(ConditionalSub);
        flat_atomic_add_f32      { gfx9: 77 if FLOAT_ATOMICS, gfx11 gfx12: 86 } .atomic(FloatAdd);
        flat_atomic_fmin         { gfx10: 63, gfx11 gfx12: 81 }
            .atomic(FloatMin).gfx11("flat_atomic_min_f32").gfx12("flat_atomic_min_num_f32");
        flat_atomic_fmax         { gfx10: 64, gfx11 gfx12: 82 }
            .atomic(FloatMax).gfx11("flat_atomic_max_f32").gfx12("flat_atomic_max_num_f32");
        flat_atomic_pk_add_f16   { gfx9: 78 if FLOAT_ATOMICS, gfx12: 89 } .atomic(PackedF16Add);
        flat_atomic_pk_add_bf16  { gfx9: 82 if FLOAT_ATOMICS, gfx12: 90 } .atomic(PackedBf16Add);
    }
    flat(&[D1], &[V64, UNUSED, D2]) => {
        flat_atomic_cmpswap  { gfx9: 65, gfx10: 49, gfx11 gfx12: 52 } .atomic(CompareSwap).gfx11("flat_atomic_cmpswap_b32");
        flat_atomic_fcmpswap { gfx10: 62, gfx11: 80 } .atomic(FloatCompareSwap).gfx11("flat_atomic_cmpswap_f32");
    }
    flat(&[D2], &[V64, UNUSED, D2]) => {
        flat_atomic_swap_x2 { gfx9: 96, gfx10: 80, gfx11 gfx12: 65 } .atomic(Swap).gfx11("flat_atomic_swap_b64");
        flat_atomic_add_x2  { gfx9: 98, gfx10: 82, gfx11 gfx12: 67 } .atomic(Add).gfx11("flat_atomic_add_u64");
        flat_atomic_sub_x2  { gfx9: 99, gfx10: 83, gfx11 gfx12: 68 } .atomic(Sub).gfx11("flat_atomic_sub_u64");
        flat_atomic_smin_x2 { gfx9: 100, gfx10: 85, gfx11 gfx12: 69 } .atomic(SignedMin).gfx11("flat_atomic_min_i64");
        flat_atomic_umin_x2 { gfx9: 101, gfx10: 86, gfx11 gfx12: 70 } .atomic(UnsignedMin).gfx11("flat_atomic_min_u64");
        flat_atomic_smax_x2 { gfx9: 102, gfx10: 87, gfx11 gfx12: 71 } .atomic(SignedMax).gfx11("flat_atomic_max_i64");
        flat_atomic_umax_x2 { gfx9: 103, gfx10: 88, gfx11 gfx12: 72 } .atomic(UnsignedMax).gfx11("flat_atomic_max_u64");
        flat_atomic_and_x2  { gfx9: 104, gfx10: 89, gfx11 gfx12: 73 } .atomic(And).gfx11("flat_atomic_and_b64");
        flat_atomic_or_x2   { gfx9: 105, gfx10: 90, gfx11 gfx12: 74 } .atomic(Or).gfx11("flat_atomic_or_b64");
        flat_atomic_xor_x2  { gfx9: 106, gfx10: 91, gfx11 gfx12: 75 } .atomic(Xor).gfx11("flat_atomic_xor_b64");
        flat_atomic_inc_x2  { gfx9: 107, gfx10: 92, gfx11 gfx12: 76 } .atomic(Increment).gfx11("flat_atomic_inc_u64");
        flat_atomic_dec_x2  { gfx9: 108, gfx10: 93, gfx11 gfx12: 77 } .atomic(Decrement).gfx11("flat_atomic_dec_u64");
        flat_atomic_add_f64 { gfx9: 79 if FLOAT_ATOMICS } .atomic(FloatAdd);
        flat_atomic_min_f64 { gfx9: 80 if FLOAT_ATOMICS, gfx10: 95 } .atomic(FloatMin).gfx10("flat_atomic_fmin_x2");
        flat_atomic_max_f64 { gfx9: 81 if FLOAT_ATOMICS, gfx10: 96 } .atomic(FloatMax).gfx10("flat_atomic_fmax_x2");
    }
    flat(&[D2], &[V64, UNUSED, D4]) => {
        flat_atomic_cmpswap_x2  { gfx9: 97, gfx10: 81, gfx11 gfx12: 66 } .atomic(CompareSwap).gfx11("flat_atomic_cmpswap_b64");
        flat_atomic_fcmpswap_x2 { gfx10: 94 } .atomic(FloatCompareSwap);
    }

    // Scratch memory.
    scratch(&[D1], &[V32, R32]) => {
        scratch_load_ubyte  { gfx9: 16, gfx10: 8, gfx11 gfx12: 16 } .load(1).gfx11("scratch_load_u8");
        scratch_load_sbyte  { gfx9: 17, gfx10: 9, gfx11 gfx12: 17 } .load(1).signed().gfx11("scratch_load_i8");
        scratch_load_ushort { gfx9: 18, gfx10: 10, gfx11 gfx12: 18 } .load(2).gfx11("scratch_load_u16");
        scratch_load_sshort { gfx9: 19, gfx10: 11, gfx11 gfx12: 19 } .load(2).signed().gfx11("scratch_load_i16");
        scratch_load_dword  { gfx9: 20, gfx10: 12, gfx11 gfx12: 20 } .load(4).gfx11("scratch_load_b32");
    }
    scratch(&[D16], &[V32, R32]).reads_def() => {
        scratch_load_ubyte_d16    { gfx9 gfx10: 32, gfx11 gfx12: 30 } .load(1).d16(Low).gfx11("scratch_load_d16_u8");
        scratch_load_ubyte_d16_hi { gfx9 gfx10 gfx11 gfx12: 33 } .load(1).d16(High).gfx11("scratch_load_d16_hi_u8");
        scratch_load_sbyte_d16    { gfx9 gfx10: 34, gfx11 gfx12: 31 } .load(1).signed().d16(Low).gfx11("scratch_load_d16_i8");
        scratch_load_sbyte_d16_hi { gfx9 gfx10: 35, gfx11 gfx12: 34 } .load(1).signed().d16(High).gfx11("scratch_load_d16_hi_i8");
        scratch_load_short_d16    { gfx9 gfx10: 36, gfx11 gfx12: 32 } .load(2).d16(Low).gfx11("scratch_load_d16_b16");
        scratch_load_short_d16_hi { gfx9 gfx10: 37, gfx11 gfx12: 35 } .load(2).d16(High).gfx11("scratch_load_d16_hi_b16");
    }
    scratch(&[D2], &[V32, R32]) => {
        scratch_load_dwordx2 { gfx9: 21, gfx10: 13, gfx11 gfx12: 21 } .load(8).gfx11("scratch_load_b64");
    }
    scratch(&[D3], &[V32, R32]) => {
        scratch_load_dwordx3 { gfx9: 22, gfx10: 15, gfx11 gfx12: 22 } .load(12).gfx11("scratch_load_b96");
    }
    scratch(&[D4], &[V32, R32]) => {
        scratch_load_dwordx4 { gfx9: 23, gfx10: 14, gfx11 gfx12: 23 } .load(16).gfx11("scratch_load_b128");
    }
    scratch(&[], &[V32, R32, D1]) => {
        scratch_store_byte         { gfx9 gfx10 gfx11 gfx12: 24 } .store(1).gfx11("scratch_store_b8");
        scratch_store_short        { gfx9 gfx10: 26, gfx11 gfx12: 25 } .store(2).gfx11("scratch_store_b16");
        scratch_store_dword        { gfx9 gfx10: 28, gfx11 gfx12: 26 } .store(4).gfx11("scratch_store_b32");
        scratch_store_byte_d16_hi  { gfx9 gfx10: 25, gfx11 gfx12: 36 } .store(1).d16(High).gfx11("scratch_store_d16_hi_b8");
        scratch_store_short_d16_hi { gfx9 gfx10: 27, gfx11 gfx12: 37 } .store(2).d16(High).gfx11("scratch_store_d16_hi_b16");
    }
    scratch(&[], &[V32, R32, D2]) => {
        scratch_store_dwordx2 { gfx9 gfx10: 29, gfx11 gfx12: 27 } .store(8).gfx11("scratch_store_b64");
    }
    scratch(&[], &[V32, R32, D3]) => {
        scratch_store_dwordx3 { gfx9: 30, gfx10: 31, gfx11 gfx12: 28 } .store(12).gfx11("scratch_store_b96");
    }
    scratch(&[], &[V32, R32, D4]) => {
        scratch_store_dwordx4 { gfx9: 31, gfx10: 30, gfx11 gfx12: 29 } .store(16).gfx11("scratch_store_b128");
    }

    // Caches.
    smem(&[], &[]).cache_control() => {
        s_dcache_inv     { gfx9 gfx10: 32, gfx11 gfx12: 33 };
        s_dcache_inv_vol { gfx9: 34 };
        s_dcache_wb      { gfx9: 33, gfx10: 33 if SCALAR_WRITEBACK };
        s_gl1_inv        { gfx10: 31, gfx11: 32 };
    }
    buffer(&[], &[]).cache_control() => {
        buffer_wbinvl1     { gfx9: 62 unless SCOPE_BITS };
        buffer_wbinvl1_vol { gfx9: 63 unless SCOPE_BITS };
        buffer_wbl2        { gfx9: 40 if SCOPE_BITS };
        buffer_inv         { gfx9: 41 if SCOPE_BITS };
        buffer_gl0_inv     { gfx10: 113, gfx11: 43 };
        buffer_gl1_inv     { gfx10: 114, gfx11: 44 };
    }
    global(&[], &[]).cache_control() => {
        global_inv   { gfx12: 43 };
        global_wb    { gfx12: 44 };
        global_wbinv { gfx12: 79 };
    }
}

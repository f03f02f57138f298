//! Local data share ops, and the lane exchanges that use its crossbar.

rows! { $ lds_rows:
    // Loads.
    ds(&[D1], &[V32]) => {
        ds_read_u8  { gfx9 gfx10 gfx11 gfx12: 58 } .load(1).gfx11("ds_load_u8");
        ds_read_i8  { gfx9 gfx10 gfx11 gfx12: 57 } .load(1).signed().gfx11("ds_load_i8");
        ds_read_u16 { gfx9 gfx10 gfx11 gfx12: 60 } .load(2).gfx11("ds_load_u16");
        ds_read_i16 { gfx9 gfx10 gfx11 gfx12: 59 } .load(2).signed().gfx11("ds_load_i16");
        ds_read_b32 { gfx9 gfx10 gfx11 gfx12: 54 } .load(4).gfx11("ds_load_b32");
    }
    ds(&[D16], &[V32]).reads_def() => {
        ds_read_u8_d16     { gfx9: 86, gfx10 gfx11 gfx12: 162 } .load(1).d16(Low).gfx11("ds_load_u8_d16");
        ds_read_u8_d16_hi  { gfx9: 87, gfx10 gfx11 gfx12: 163 } .load(1).d16(High).gfx11("ds_load_u8_d16_hi");
        ds_read_i8_d16     { gfx9: 88, gfx10 gfx11 gfx12: 164 } .load(1).signed().d16(Low).gfx11("ds_load_i8_d16");
        ds_read_i8_d16_hi  { gfx9: 89, gfx10 gfx11 gfx12: 165 } .load(1).signed().d16(High).gfx11("ds_load_i8_d16_hi");
        ds_read_u16_d16    { gfx9: 90, gfx10 gfx11 gfx12: 166 } .load(2).d16(Low).gfx11("ds_load_u16_d16");
        ds_read_u16_d16_hi { gfx9: 91, gfx10 gfx11 gfx12: 167 } .load(2).d16(High).gfx11("ds_load_u16_d16_hi");
    }
    ds(&[D2], &[V32]) => {
        ds_read_b64      { gfx9 gfx10 gfx11 gfx12: 118 } .load(8).gfx11("ds_load_b64");
        ds_read2_b32     { gfx9 gfx10 gfx11 gfx12: 55 } .load(4).pair(4).gfx11("ds_load_2addr_b32");
        ds_read2st64_b32 { gfx9 gfx10 gfx11 gfx12: 56 } .load(4).pair(256).gfx11("ds_load_2addr_stride64_b32");
    }
    ds(&[D3], &[V32]) => {
        ds_read_b96 { gfx9 gfx10 gfx11 gfx12: 254 } .load(12).gfx11("ds_load_b96");
    }
    ds(&[D4], &[V32]) => {
        ds_read_b128     { gfx9 gfx10 gfx11 gfx12: 255 } .load(16).gfx11("ds_load_b128");
        ds_read2_b64     { gfx9 gfx10 gfx11 gfx12: 119 } .load(8).pair(8).gfx11("ds_load_2addr_b64");
        ds_read2st64_b64 { gfx9 gfx10 gfx11 gfx12: 120 } .load(8).pair(512).gfx11("ds_load_2addr_stride64_b64");
    }
    ds(&[D1], &[]).reads(M0) => {
        ds_read_addtid_b32 { gfx9: 182, gfx10 gfx11 gfx12: 177 } .load(4).gfx11("ds_load_addtid_b32");
    }

    // Stores.
    ds(&[], &[V32, D1]) => {
        ds_write_b8         { gfx9 gfx10 gfx11 gfx12: 30 } .store(1).gfx11("ds_store_b8");
        ds_write_b16        { gfx9 gfx10 gfx11 gfx12: 31 } .store(2).gfx11("ds_store_b16");
        ds_write_b32        { gfx9 gfx10 gfx11 gfx12: 13 } .store(4).gfx11("ds_store_b32");
        ds_write_b8_d16_hi  { gfx9: 84, gfx10 gfx11 gfx12: 160 } .store(1).d16(High).gfx11("ds_store_b8_d16_hi");
        ds_write_b16_d16_hi { gfx9: 85, gfx10 gfx11 gfx12: 161 } .store(2).d16(High).gfx11("ds_store_b16_d16_hi");
    }
    ds(&[], &[V32, D2]) => {
        ds_write_b64 { gfx9 gfx10 gfx11 gfx12: 77 } .store(8).gfx11("ds_store_b64");
    }
    ds(&[], &[V32, D3]) => {
        ds_write_b96 { gfx9 gfx10 gfx11 gfx12: 222 } .store(12).gfx11("ds_store_b96");
    }
    ds(&[], &[V32, D4]) => {
        ds_write_b128 { gfx9 gfx10 gfx11 gfx12: 223 } .store(16).gfx11("ds_store_b128");
    }
    ds(&[], &[V32, D1, D1]) => {
        ds_write2_b32     { gfx9 gfx10 gfx11 gfx12: 14 } .store(4).pair(4).gfx11("ds_store_2addr_b32");
        ds_write2st64_b32 { gfx9 gfx10 gfx11 gfx12: 15 } .store(4).pair(256).gfx11("ds_store_2addr_stride64_b32");
    }
    ds(&[], &[V32, D2, D2]) => {
        ds_write2_b64     { gfx9 gfx10 gfx11 gfx12: 78 } .store(8).pair(8).gfx11("ds_store_2addr_b64");
        ds_write2st64_b64 { gfx9 gfx10 gfx11 gfx12: 79 } .store(8).pair(512).gfx11("ds_store_2addr_stride64_b64");
    }
    ds(&[], &[UNUSED, D1]).reads(M0) => {
        ds_write_addtid_b32 { gfx9: 29, gfx10 gfx11 gfx12: 176 } .store(4).gfx11("ds_store_addtid_b32");
    }

    // The one use of the global data share: RADV counts the primitives of NGG there. Its bit counts
    // as bit 8 of the opcode, and m0 holds its size.
    ds(&[], &[V32, D1]).reads(M0) => {
        ds_add_u32_gds { gfx10 gfx11: 256 } .atomic(Add);
    }

    // Atomics.
    ds(&[], &[V32, D1]) => {
        ds_add_u32       { gfx9 gfx10 gfx11 gfx12: 0 } .atomic(Add);
        ds_sub_u32       { gfx9 gfx10 gfx11 gfx12: 1 } .atomic(Sub);
        ds_rsub_u32      { gfx9 gfx10 gfx11 gfx12: 2 } .atomic(ReverseSub);
        ds_sub_clamp_u32 { gfx12: 153 } .atomic(ClampedSub);
        ds_cond_sub_u32  { gfx12: 152 } .atomic(ConditionalSub);
        ds_inc_u32       { gfx9 gfx10 gfx11 gfx12: 3 } .atomic(Increment);
        ds_dec_u32       { gfx9 gfx10 gfx11 gfx12: 4 } .atomic(Decrement);
        ds_min_i32       { gfx9 gfx10 gfx11 gfx12: 5 } .atomic(SignedMin);
        ds_max_i32       { gfx9 gfx10 gfx11 gfx12: 6 } .atomic(SignedMax);
        ds_min_u32       { gfx9 gfx10 gfx11 gfx12: 7 } .atomic(UnsignedMin);
        ds_max_u32       { gfx9 gfx10 gfx11 gfx12: 8 } .atomic(UnsignedMax);
        ds_and_b32       { gfx9 gfx10 gfx11 gfx12: 9 } .atomic(And);
        ds_or_b32        { gfx9 gfx10 gfx11 gfx12: 10 } .atomic(Or);
        ds_xor_b32       { gfx9 gfx10 gfx11 gfx12: 11 } .atomic(Xor);
        ds_add_f32       { gfx9 gfx10 gfx11 gfx12: 21 } .atomic(FloatAdd);
        ds_min_f32       { gfx9 gfx10 gfx11 gfx12: 18 } .atomic(FloatMin).gfx12("ds_min_num_f32");
        ds_max_f32       { gfx9 gfx10 gfx11 gfx12: 19 } .atomic(FloatMax).gfx12("ds_max_num_f32");
        ds_pk_add_f16    { gfx9: 23 if FLOAT_ATOMICS, gfx12: 154 } .atomic(PackedF16Add);
        ds_pk_add_bf16   { gfx9: 24 if FLOAT_ATOMICS, gfx12: 155 } .atomic(PackedBf16Add);
    }
    ds(&[], &[V32, D1, D1]) => {
        ds_mskor_b32 { gfx9 gfx10 gfx11 gfx12: 12 } .atomic(MaskedOr);
        ds_cmpst_b32 { gfx9 gfx10 gfx11 gfx12: 16 } .atomic(CompareSwap).gfx11("ds_cmpstore_b32");
        ds_cmpst_f32 { gfx9 gfx10 gfx11: 17 } .atomic(FloatCompareSwap).gfx11("ds_cmpstore_f32");
    }
    ds(&[D1], &[V32, D1]) => {
        ds_wrxchg_rtn_b32    { gfx9 gfx10 gfx11 gfx12: 45 } .atomic(Swap).gfx11("ds_storexchg_rtn_b32");
        ds_add_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 32 } .atomic(Add);
        ds_sub_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 33 } .atomic(Sub);
        ds_rsub_rtn_u32      { gfx9 gfx10 gfx11 gfx12: 34 } .atomic(ReverseSub);
        ds_sub_clamp_rtn_u32 { gfx12: 169 } .atomic(ClampedSub);
        ds_cond_sub_rtn_u32  { gfx12: 168 } .atomic(ConditionalSub);
        ds_inc_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 35 } .atomic(Increment);
        ds_dec_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 36 } .atomic(Decrement);
        ds_min_rtn_i32       { gfx9 gfx10 gfx11 gfx12: 37 } .atomic(SignedMin);
        ds_max_rtn_i32       { gfx9 gfx10 gfx11 gfx12: 38 } .atomic(SignedMax);
        ds_min_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 39 } .atomic(UnsignedMin);
        ds_max_rtn_u32       { gfx9 gfx10 gfx11 gfx12: 40 } .atomic(UnsignedMax);
        ds_and_rtn_b32       { gfx9 gfx10 gfx11 gfx12: 41 } .atomic(And);
        ds_or_rtn_b32        { gfx9 gfx10 gfx11 gfx12: 42 } .atomic(Or);
        ds_xor_rtn_b32       { gfx9 gfx10 gfx11 gfx12: 43 } .atomic(Xor);
        ds_add_rtn_f32       { gfx9: 53, gfx10: 85, gfx11 gfx12: 121 } .atomic(FloatAdd);
        ds_min_rtn_f32       { gfx9 gfx10 gfx11 gfx12: 50 } .atomic(FloatMin).gfx12("ds_min_num_rtn_f32");
        ds_max_rtn_f32       { gfx9 gfx10 gfx11 gfx12: 51 } .atomic(FloatMax).gfx12("ds_max_num_rtn_f32");
        ds_pk_add_rtn_f16    { gfx9: 183 if FLOAT_ATOMICS, gfx12: 170 } .atomic(PackedF16Add);
        ds_pk_add_rtn_bf16   { gfx9: 184 if FLOAT_ATOMICS, gfx12: 171 } .atomic(PackedBf16Add);
    }
    ds(&[D1], &[V32, D1, D1]) => {
        ds_mskor_rtn_b32 { gfx9 gfx10 gfx11 gfx12: 44 } .atomic(MaskedOr);
        ds_cmpst_rtn_b32 { gfx9 gfx10 gfx11 gfx12: 48 } .atomic(CompareSwap).gfx11("ds_cmpstore_rtn_b32");
        ds_cmpst_rtn_f32 { gfx9 gfx10 gfx11: 49 } .atomic(FloatCompareSwap).gfx11("ds_cmpstore_rtn_f32");
    }
    ds(&[], &[V32, D2]) => {
        ds_add_u64  { gfx9 gfx10 gfx11 gfx12: 64 } .atomic(Add);
        ds_sub_u64  { gfx9 gfx10 gfx11 gfx12: 65 } .atomic(Sub);
        ds_rsub_u64 { gfx9 gfx10 gfx11 gfx12: 66 } .atomic(ReverseSub);
        ds_inc_u64  { gfx9 gfx10 gfx11 gfx12: 67 } .atomic(Increment);
        ds_dec_u64  { gfx9 gfx10 gfx11 gfx12: 68 } .atomic(Decrement);
        ds_min_i64  { gfx9 gfx10 gfx11 gfx12: 69 } .atomic(SignedMin);
        ds_max_i64  { gfx9 gfx10 gfx11 gfx12: 70 } .atomic(SignedMax);
        ds_min_u64  { gfx9 gfx10 gfx11 gfx12: 71 } .atomic(UnsignedMin);
        ds_max_u64  { gfx9 gfx10 gfx11 gfx12: 72 } .atomic(UnsignedMax);
        ds_and_b64  { gfx9 gfx10 gfx11 gfx12: 73 } .atomic(And);
        ds_or_b64   { gfx9 gfx10 gfx11 gfx12: 74 } .atomic(Or);
        ds_xor_b64  { gfx9 gfx10 gfx11 gfx12: 75 } .atomic(Xor);
        ds_add_f64  { gfx9: 92 if FLOAT_ATOMICS } .atomic(FloatAdd);
        ds_min_f64  { gfx9 gfx10 gfx11 gfx12: 82 } .atomic(FloatMin).gfx12("ds_min_num_f64");
        ds_max_f64  { gfx9 gfx10 gfx11 gfx12: 83 } .atomic(FloatMax).gfx12("ds_max_num_f64");
    }
    ds(&[], &[V32, D2, D2]) => {
        ds_mskor_b64 { gfx9 gfx10 gfx11 gfx12: 76 } .atomic(MaskedOr);
        ds_cmpst_b64 { gfx9 gfx10 gfx11 gfx12: 80 } .atomic(CompareSwap).gfx11("ds_cmpstore_b64");
        ds_cmpst_f64 { gfx9 gfx10 gfx11: 81 } .atomic(FloatCompareSwap).gfx11("ds_cmpstore_f64");
    }
    ds(&[D2], &[V32, D2]) => {
        ds_wrxchg_rtn_b64 { gfx9 gfx10 gfx11 gfx12: 109 } .atomic(Swap).gfx11("ds_storexchg_rtn_b64");
        ds_add_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 96 } .atomic(Add);
        ds_sub_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 97 } .atomic(Sub);
        ds_rsub_rtn_u64   { gfx9 gfx10 gfx11 gfx12: 98 } .atomic(ReverseSub);
        ds_inc_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 99 } .atomic(Increment);
        ds_dec_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 100 } .atomic(Decrement);
        ds_min_rtn_i64    { gfx9 gfx10 gfx11 gfx12: 101 } .atomic(SignedMin);
        ds_max_rtn_i64    { gfx9 gfx10 gfx11 gfx12: 102 } .atomic(SignedMax);
        ds_min_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 103 } .atomic(UnsignedMin);
        ds_max_rtn_u64    { gfx9 gfx10 gfx11 gfx12: 104 } .atomic(UnsignedMax);
        ds_and_rtn_b64    { gfx9 gfx10 gfx11 gfx12: 105 } .atomic(And);
        ds_or_rtn_b64     { gfx9 gfx10 gfx11 gfx12: 106 } .atomic(Or);
        ds_xor_rtn_b64    { gfx9 gfx10 gfx11 gfx12: 107 } .atomic(Xor);
        ds_add_rtn_f64    { gfx9: 124 if FLOAT_ATOMICS } .atomic(FloatAdd);
        ds_min_rtn_f64    { gfx9 gfx10 gfx11 gfx12: 114 } .atomic(FloatMin).gfx12("ds_min_num_rtn_f64");
        ds_max_rtn_f64    { gfx9 gfx10 gfx11 gfx12: 115 } .atomic(FloatMax).gfx12("ds_max_num_rtn_f64");
    }
    ds(&[D2], &[V32, D2, D2]) => {
        ds_mskor_rtn_b64 { gfx9 gfx10 gfx11 gfx12: 108 } .atomic(MaskedOr);
        ds_cmpst_rtn_b64 { gfx9 gfx10 gfx11 gfx12: 112 } .atomic(CompareSwap).gfx11("ds_cmpstore_rtn_b64");
        ds_cmpst_rtn_f64 { gfx9 gfx10 gfx11: 113 } .atomic(FloatCompareSwap).gfx11("ds_cmpstore_rtn_f64");
    }

    // One addition of the number of active lanes, for the whole wave.
    ds(&[D1], &[]).reads(M0).cross_lane() => {
        ds_append  { gfx9: 190, gfx10 gfx11 gfx12: 62 } .atomic(Add);
        ds_consume { gfx9: 189, gfx10 gfx11 gfx12: 61 } .atomic(Sub);
    }

    // These touch no memory.
    ds(&[D1], &[V32]).cross_lane() => {
        ds_swizzle_b32 { gfx9: 61, gfx10 gfx11 gfx12: 53 };
    }
    ds(&[D1], &[V32, D1]).cross_lane() => {
        ds_permute_b32     { gfx9: 62, gfx10 gfx11 gfx12: 178 };
        ds_bpermute_b32    { gfx9: 63, gfx10 gfx11 gfx12: 179 };
        ds_bpermute_fi_b32 { gfx12: 205 };
    }
}

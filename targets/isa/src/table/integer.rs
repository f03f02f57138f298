//! Vector moves, lane operations and integer arithmetic.

rows! { $ integer_rows:
    // Moves and selects.
    vop(&[], &[]).lacks(DPP).lacks(SDWA) => {
        v_nop { gfx9: 0x140, gfx10 gfx11 gfx12: 0x180 } .side_effects();
    }
    vop(&[V32], &[B32]) => {
        v_mov_b32 { gfx9: 0x141, gfx10 gfx11 gfx12: 0x181 } .vopd(8).single_issue();
    }
    vop(&[V16], &[B16]) => {
        v_mov_b16 { gfx11 gfx12: 0x19c } .single_issue();
    }
    vop(&[V64], &[B64]) => {
        v_mov_b64 { gfx9: 0x178 if INTEGER_64 };
    }
    vop(&[V32], &[B32, B32, MASK]).takes(NEG).takes(ABS) => {
        v_cndmask_b32 { gfx9: 0x100, gfx10 gfx11 gfx12: 0x101 } .vopd(9).single_issue();
    }
    vop(&[V16], &[B16, B16, MASK]).takes(NEG).takes(ABS) => {
        v_cndmask_b16 { gfx11 gfx12: 0x25d } .single_issue();
    }
    vop(&[V32], &[V32]).swaps() => {
        v_swap_b32 { gfx9: 0x191, gfx10 gfx11 gfx12: 0x1e5 };
    }
    vop(&[V16], &[V16]).swaps() => {
        v_swap_b16 { gfx11 gfx12: 0x1e6 };
    }
    vop(&[V32], &[B32]).plain().relative() => {
        v_movreld_b32 { gfx10 gfx11 gfx12: 0x1c2 };
    }
    vop(&[V32], &[V32]).plain().relative() => {
        v_movrels_b32  { gfx10 gfx11 gfx12: 0x1c3 };
        v_movrelsd_b32 { gfx10 gfx11 gfx12: 0x1c4 };
    }
    vop(&[A32], &[A32]).plain().short_only() => {
        v_accvgpr_mov_b32 { gfx9: 0x192 if MFMA };
    }
    vop3p(&[V32], &[A32]).plain() => {
        v_accvgpr_read_b32 { gfx9: 88 if MFMA };
    }
    vop3p(&[A32], &[B32]).plain() => {
        v_accvgpr_write_b32 { gfx9: 89 if MFMA };
    }

    // Lanes.
    vop(&[R32], &[V32]).lane_access() => {
        v_readfirstlane_b32 { gfx9: 0x142, gfx10 gfx11 gfx12: 0x182 } .short_only();
    }
    vop(&[R32], &[V32, S32]).lane_access().ignores_exec() => {
        v_readlane_b32 { gfx9: 0x289, gfx10 gfx11 gfx12: 0x360 };
    }
    vop(&[V32], &[S32, S32]).lane_access().ignores_exec().reads_def() => {
        v_writelane_b32 { gfx9: 0x28a, gfx10 gfx11 gfx12: 0x361 };
    }
    vop(&[V32], &[V32, S32, S32]).permlane().takes(OP_SEL).reads_def() => {
        v_permlane16_b32  { gfx10: 0x377, gfx11 gfx12: 0x25b };
        v_permlanex16_b32 { gfx10: 0x378, gfx11 gfx12: 0x25c };
    }
    vop(&[V32], &[V32, V32]).permlane().takes(OP_SEL).reads_def() => {
        v_permlane16_var_b32  { gfx12: 0x30f };
        v_permlanex16_var_b32 { gfx12: 0x310 };
    }
    vop(&[V32], &[V32]).permlane().short_only() => {
        v_permlane64_b32 { gfx11 gfx12: 0x1e7 };
    }
    vop(&[V32], &[B32, B32]) => {
        v_mbcnt_lo_u32_b32 { gfx9: 0x28c, gfx10: 0x365, gfx11 gfx12: 0x31f };
        v_mbcnt_hi_u32_b32 { gfx9: 0x28d, gfx10: 0x366, gfx11 gfx12: 0x320 };
    }

    // 32-bit arithmetic.
    vop(&[V32], &[B32, B32]).takes(CLAMP) => {
        v_add_u32     { gfx9: 0x134, gfx10 gfx11 gfx12: 0x125 } .commutes().vopd(16).gfx10("v_add_nc_u32");
        v_sub_u32     { gfx9: 0x135, gfx10 gfx11 gfx12: 0x126 } .commutes_to(v_subrev_u32).gfx10("v_sub_nc_u32");
        v_subrev_u32  { gfx9: 0x136, gfx10 gfx11 gfx12: 0x127 } .reverses(v_sub_u32).gfx10("v_subrev_nc_u32");
        v_add_i32     { gfx9: 0x29c, gfx10: 0x37f, gfx11 gfx12: 0x326 } .commutes().gfx10("v_add_nc_i32");
        v_sub_i32     { gfx9: 0x29d, gfx10: 0x376, gfx11 gfx12: 0x325 } .gfx10("v_sub_nc_i32");
        v_mul_i32_i24 { gfx9: 0x106, gfx10 gfx11 gfx12: 0x109 } .commutes();
        v_mul_u32_u24 { gfx9: 0x108, gfx10 gfx11 gfx12: 0x10b } .commutes();
    }
    vop(&[V32, MASK], &[B32, B32]).takes(CLAMP) => {
        v_add_co_u32    { gfx9: 0x119, gfx10: 0x30f, gfx11 gfx12: 0x300 } .commutes();
        v_sub_co_u32    { gfx9: 0x11a, gfx10: 0x310, gfx11 gfx12: 0x301 } .commutes_to(v_subrev_co_u32);
        v_subrev_co_u32 { gfx9: 0x11b, gfx10: 0x319, gfx11 gfx12: 0x302 } .reverses(v_sub_co_u32);
    }
    vop(&[V32, MASK], &[B32, B32, MASK]).takes(CLAMP) => {
        v_addc_co_u32    { gfx9: 0x11c, gfx10: 0x128, gfx11 gfx12: 0x120 } .commutes().gfx10("v_add_co_ci_u32");
        v_subb_co_u32    { gfx9: 0x11d, gfx10: 0x129, gfx11 gfx12: 0x121 } .commutes_to(v_subbrev_co_u32).gfx10("v_sub_co_ci_u32");
        v_subbrev_co_u32 { gfx9: 0x11e, gfx10: 0x12a, gfx11 gfx12: 0x122 } .reverses(v_subb_co_u32).gfx10("v_subrev_co_ci_u32");
    }
    vop(&[V32], &[B32, B32]).commutes() => {
        v_min_i32        { gfx9: 0x10c, gfx10 gfx11 gfx12: 0x111 };
        v_max_i32        { gfx9: 0x10d, gfx10 gfx11 gfx12: 0x112 };
        v_min_u32        { gfx9: 0x10e, gfx10 gfx11 gfx12: 0x113 };
        v_max_u32        { gfx9: 0x10f, gfx10 gfx11 gfx12: 0x114 };
        v_mul_hi_i32_i24 { gfx9: 0x107, gfx10 gfx11 gfx12: 0x10a };
        v_mul_hi_u32_u24 { gfx9: 0x109, gfx10 gfx11 gfx12: 0x10c };
    }
    vop(&[V32], &[B32, B32]).commutes().plain().timing(Timing::QuarterRate) => {
        v_mul_lo_u32 { gfx9: 0x285, gfx10: 0x169, gfx11 gfx12: 0x32c };
        v_mul_hi_u32 { gfx9: 0x286, gfx10: 0x16a, gfx11 gfx12: 0x32d };
        v_mul_hi_i32 { gfx9: 0x287, gfx10: 0x16c, gfx11 gfx12: 0x32e };
    }
    vop(&[V32], &[B32, B32, B32]).commutes() => {
        v_add3_u32     { gfx9: 0x1ff, gfx10: 0x36d, gfx11 gfx12: 0x255 };
        v_add_lshl_u32 { gfx9: 0x1fe, gfx10: 0x347, gfx11 gfx12: 0x247 };
        v_xad_u32      { gfx9: 0x1f3, gfx10: 0x345, gfx11 gfx12: 0x245 };
        v_min3_i32     { gfx9: 0x1d1, gfx10: 0x152, gfx11 gfx12: 0x21a };
        v_min3_u32     { gfx9: 0x1d2, gfx10: 0x153, gfx11 gfx12: 0x21b };
        v_max3_i32     { gfx9: 0x1d4, gfx10: 0x155, gfx11 gfx12: 0x21d };
        v_max3_u32     { gfx9: 0x1d5, gfx10: 0x156, gfx11 gfx12: 0x21e };
        v_med3_i32     { gfx9: 0x1d7, gfx10: 0x158, gfx11 gfx12: 0x220 };
        v_med3_u32     { gfx9: 0x1d8, gfx10: 0x159, gfx11 gfx12: 0x221 };
        v_minmax_i32   { gfx11 gfx12: 0x265 };
        v_minmax_u32   { gfx11 gfx12: 0x263 };
        v_maxmin_i32   { gfx11 gfx12: 0x264 };
        v_maxmin_u32   { gfx11 gfx12: 0x262 };
        v_lerp_u8      { gfx9: 0x1cd, gfx10: 0x14d, gfx11 gfx12: 0x215 };
    }
    vop(&[V32], &[B32, B32, B32]).takes(CLAMP) => {
        v_mad_i32_i24 { gfx9: 0x1c2, gfx10: 0x142, gfx11 gfx12: 0x20a } .commutes();
        v_mad_u32_u24 { gfx9: 0x1c3, gfx10: 0x143, gfx11 gfx12: 0x20b } .commutes();
        v_sad_u8      { gfx9: 0x1d9, gfx10: 0x15a, gfx11 gfx12: 0x222 } .commutes();
        v_sad_hi_u8   { gfx9: 0x1da, gfx10: 0x15b, gfx11 gfx12: 0x223 } .commutes();
        v_sad_u16     { gfx9: 0x1db, gfx10: 0x15c, gfx11 gfx12: 0x224 } .commutes();
        v_sad_u32     { gfx9: 0x1dc, gfx10: 0x15d, gfx11 gfx12: 0x225 } .commutes();
        v_msad_u8     { gfx9: 0x1e4, gfx10: 0x171, gfx11 gfx12: 0x239 };
    }
    vop(&[V32], &[B16, B16, B32]).takes(CLAMP).commutes() => {
        v_mad_u32_u16 { gfx9: 0x1f1, gfx10: 0x373, gfx11 gfx12: 0x259 };
        v_mad_i32_i16 { gfx9: 0x1f2, gfx10: 0x375, gfx11 gfx12: 0x25a };
    }

    // 32-bit logic.
    vop(&[V32], &[B32]) => {
        v_not_b32   { gfx9: 0x16b, gfx10 gfx11 gfx12: 0x1b7 };
        v_bfrev_b32 { gfx9: 0x16c, gfx10 gfx11 gfx12: 0x1b8 };
        v_ffbh_u32  { gfx9: 0x16d, gfx10 gfx11 gfx12: 0x1b9 } .gfx11("v_clz_i32_u32");
        v_ffbl_b32  { gfx9: 0x16e, gfx10 gfx11 gfx12: 0x1ba } .gfx11("v_ctz_i32_b32");
        v_ffbh_i32  { gfx9: 0x16f, gfx10 gfx11 gfx12: 0x1bb } .gfx11("v_cls_i32");
    }
    vop(&[V32], &[B32, B32]) => {
        v_and_b32        { gfx9: 0x113, gfx10 gfx11 gfx12: 0x11b } .commutes().vopd(18);
        v_or_b32         { gfx9: 0x114, gfx10 gfx11 gfx12: 0x11c } .commutes();
        v_xor_b32        { gfx9: 0x115, gfx10 gfx11 gfx12: 0x11d } .commutes();
        v_xnor_b32       { gfx9: 0x13d if FMAC, gfx10 gfx11 gfx12: 0x11e } .commutes();
        v_lshlrev_b32    { gfx9: 0x112, gfx10: 0x11a, gfx11 gfx12: 0x118 } .reversed().vopd(17);
        v_lshrrev_b32    { gfx9: 0x110, gfx10: 0x116, gfx11 gfx12: 0x119 } .reversed();
        v_ashrrev_i32    { gfx9: 0x111, gfx10: 0x118, gfx11 gfx12: 0x11a } .reversed();
        v_bcnt_u32_b32   { gfx9: 0x28b, gfx10: 0x364, gfx11 gfx12: 0x31e };
        v_bfm_b32        { gfx9: 0x293, gfx10: 0x363, gfx11 gfx12: 0x31d };
        v_cvt_pk_u16_u32 { gfx9: 0x297, gfx10: 0x36a, gfx11 gfx12: 0x323 };
        v_cvt_pk_i16_i32 { gfx9: 0x298, gfx10: 0x36b, gfx11 gfx12: 0x324 };
    }
    vop(&[V32], &[B32, B32, B32]) => {
        v_and_or_b32   { gfx9: 0x201, gfx10: 0x371, gfx11 gfx12: 0x257 } .commutes();
        v_or3_b32      { gfx9: 0x202, gfx10: 0x372, gfx11 gfx12: 0x258 } .commutes();
        v_xor3_b32     { gfx10: 0x178, gfx11 gfx12: 0x240 } .commutes();
        v_lshl_or_b32  { gfx9: 0x200, gfx10: 0x36f, gfx11 gfx12: 0x256 };
        v_lshl_add_u32 { gfx9: 0x1fd, gfx10: 0x346, gfx11 gfx12: 0x246 };
        v_bfe_u32      { gfx9: 0x1c8, gfx10: 0x148, gfx11 gfx12: 0x210 };
        v_bfe_i32      { gfx9: 0x1c9, gfx10: 0x149, gfx11 gfx12: 0x211 };
        v_bfi_b32      { gfx9: 0x1ca, gfx10: 0x14a, gfx11 gfx12: 0x212 };
        v_perm_b32     { gfx9: 0x1ed, gfx10: 0x344, gfx11 gfx12: 0x244 };
    }

    // From gfx11 on the shift is a 16-bit operand.
    vop(&[V32], &[B32, B32, B16]) => {
        v_alignbit_b32  { gfx9: 0x1ce, gfx10: 0x14e, gfx11 gfx12: 0x216 };
        v_alignbyte_b32 { gfx9: 0x1cf, gfx10: 0x14f, gfx11 gfx12: 0x217 };
    }

    // 64 bits.
    vop(&[V64], &[B32, B64]).shift64() => {
        v_lshlrev_b64 { gfx9: 0x28f, gfx10: 0x2ff, gfx11: 0x33c, gfx12: 0x11f };
        v_lshrrev_b64 { gfx9: 0x290, gfx10: 0x300, gfx11 gfx12: 0x33d };
    }
    vop(&[V64], &[B32, I64]).shift64() => {
        v_ashrrev_i64 { gfx9: 0x291, gfx10: 0x301, gfx11 gfx12: 0x33e };
    }
    vop(&[V64], &[B64, B32, B64]).timing(Timing::Valu64) => {
        v_lshl_add_u64 { gfx9: 0x208 if INTEGER_64 };
    }
    vop(&[V64, MASK], &[B32, B32, B64]).takes(CLAMP).commutes().timing(Timing::Valu64) => {
        v_mad_u64_u32 { gfx9: 0x1e8, gfx10: 0x176, gfx11 gfx12: 0x2fe } .gfx12("v_mad_co_u64_u32");
    }
    vop(&[V64, MASK], &[B32, B32, I64]).takes(CLAMP).commutes().timing(Timing::Valu64) => {
        v_mad_i64_i32 { gfx9: 0x1e9, gfx10: 0x177, gfx11 gfx12: 0x2ff } .gfx12("v_mad_co_i64_i32");
    }

    // 16 bits.
    vop(&[V16], &[B16, B16]).takes(CLAMP).single_issue() => {
        v_add_u16    { gfx9: 0x126, gfx10 gfx11 gfx12: 0x303 } .commutes().gfx10("v_add_nc_u16");
        v_sub_u16    { gfx9: 0x127, gfx10 gfx11 gfx12: 0x304 } .commutes_to(v_subrev_u16).gfx10("v_sub_nc_u16");
        v_subrev_u16 { gfx9: 0x128 } .reverses(v_sub_u16);
        v_add_i16    { gfx9: 0x29e, gfx10 gfx11 gfx12: 0x30d } .commutes().keeps_half().gfx10("v_add_nc_i16");
        v_sub_i16    { gfx9: 0x29f, gfx10 gfx11 gfx12: 0x30e } .keeps_half().gfx10("v_sub_nc_i16");
    }
    vop(&[V16], &[B16, B16]).single_issue() => {
        v_mul_lo_u16  { gfx9: 0x129, gfx10 gfx11 gfx12: 0x305 } .commutes();
        v_min_i16     { gfx9: 0x132, gfx10 gfx11 gfx12: 0x30c } .commutes();
        v_max_i16     { gfx9: 0x130, gfx10 gfx11 gfx12: 0x30a } .commutes();
        v_min_u16     { gfx9: 0x131, gfx10 gfx11 gfx12: 0x30b } .commutes();
        v_max_u16     { gfx9: 0x12f, gfx10 gfx11 gfx12: 0x309 } .commutes();
        v_and_b16     { gfx11 gfx12: 0x362 } .commutes();
        v_or_b16      { gfx11 gfx12: 0x363 } .commutes();
        v_xor_b16     { gfx11 gfx12: 0x364 } .commutes();
        v_lshlrev_b16 { gfx9: 0x12a, gfx10: 0x314, gfx11 gfx12: 0x338 } .reversed();
        v_lshrrev_b16 { gfx9: 0x12b, gfx10: 0x307, gfx11 gfx12: 0x339 } .reversed();
        v_ashrrev_i16 { gfx9: 0x12c, gfx10: 0x308, gfx11 gfx12: 0x33a } .reversed();
    }
    vop(&[V16], &[B16, B16, B16]).takes(CLAMP).commutes().keeps_half() => {
        v_mad_u16  { gfx9: 0x204, gfx10: 0x340, gfx11 gfx12: 0x241 } .single_issue();
        v_mad_i16  { gfx9: 0x205, gfx10: 0x35e, gfx11 gfx12: 0x253 } .single_issue();
        v_min3_i16 { gfx9: 0x1f5, gfx10: 0x352, gfx11 gfx12: 0x24a };
        v_min3_u16 { gfx9: 0x1f6, gfx10: 0x353, gfx11 gfx12: 0x24b };
        v_max3_i16 { gfx9: 0x1f8, gfx10: 0x355, gfx11 gfx12: 0x24d };
        v_max3_u16 { gfx9: 0x1f9, gfx10: 0x356, gfx11 gfx12: 0x24e };
        v_med3_i16 { gfx9: 0x1fb, gfx10: 0x358, gfx11 gfx12: 0x250 };
        v_med3_u16 { gfx9: 0x1fc, gfx10: 0x359, gfx11 gfx12: 0x251 };
    }
    vop(&[V16], &[B16, B16, B16]).takes(CLAMP).commutes() => {
        v_mad_legacy_u16 { gfx9: 0x1eb };
        v_mad_legacy_i16 { gfx9: 0x1ec };
    }
    vop(&[V16], &[B16]) => {
        v_not_b16 { gfx11 gfx12: 0x1e9 } .single_issue();
    }
    vop(&[V32], &[B16]) => {
        v_cvt_i32_i16 { gfx11 gfx12: 0x1ea };
        v_cvt_u32_u16 { gfx11 gfx12: 0x1eb };
    }
    vop(&[V16], &[B32]) => {
        v_sat_pk_u8_i16 { gfx9: 0x18f, gfx10 gfx11 gfx12: 0x1e2 };
    }
}

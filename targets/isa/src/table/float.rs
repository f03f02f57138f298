//! Vector floats and conversions.

rows! { $ float_rows:
    // 32 bits.
    vop(&[VF32], &[F32, F32]).single_issue() => {
        v_add_f32        { gfx9: 0x101, gfx10 gfx11 gfx12: 0x103 } .commutes().vopd(4);
        v_sub_f32        { gfx9: 0x102, gfx10 gfx11 gfx12: 0x104 } .commutes_to(v_subrev_f32).vopd(5);
        v_subrev_f32     { gfx9: 0x103, gfx10 gfx11 gfx12: 0x105 } .reverses(v_sub_f32).vopd(6);
        v_mul_f32        { gfx9: 0x105, gfx10 gfx11 gfx12: 0x108 } .commutes().vopd(3);
        v_mul_legacy_f32 { gfx9: 0x104 unless FMAC_F64, gfx9: 0x2a1 if FMAC_F64, gfx10 gfx11 gfx12: 0x107 } .commutes().vopd(7).gfx11("v_mul_dx9_zero_f32");
        v_min_f32        { gfx9: 0x10a, gfx10 gfx11: 0x10f, gfx12: 0x115 } .commutes().vopd(11).gfx12("v_min_num_f32");
        v_max_f32        { gfx9: 0x10b, gfx10 gfx11: 0x110, gfx12: 0x116 } .commutes().vopd(10).gfx12("v_max_num_f32");
        v_minimum_f32    { gfx12: 0x365 } .commutes();
        v_maximum_f32    { gfx12: 0x366 } .commutes();
    }
    vop(&[VF32], &[F32, F32, F32]).commutes() => {
        v_fma_f32            { gfx9: 0x1cb, gfx10: 0x14b, gfx11 gfx12: 0x213 }
            .forms(v_fmac_f32, v_fmamk_f32, v_fmaak_f32).single_issue();
        v_mad_f32            { gfx9: 0x1c1 if MAD_F32, gfx10: 0x141 if MAD_F32 } .forms(v_mac_f32, v_madmk_f32, v_madak_f32);
        v_fma_legacy_f32     { gfx10: 0x140 if FMA_LEGACY, gfx11 gfx12: 0x209 }
            .accumulating(v_fmac_legacy_f32).lacks(DPP).gfx11("v_fma_dx9_zero_f32");
        v_mad_legacy_f32     { gfx9: 0x1c0 if MAD_F32, gfx10: 0x140 if MAD_F32 } .accumulating(v_mac_legacy_f32);
        v_min3_f32           { gfx9: 0x1d0, gfx10: 0x151, gfx11: 0x219, gfx12: 0x229 } .gfx12("v_min3_num_f32");
        v_max3_f32           { gfx9: 0x1d3, gfx10: 0x154, gfx11: 0x21c, gfx12: 0x22a } .gfx12("v_max3_num_f32");
        v_med3_f32           { gfx9: 0x1d6, gfx10: 0x157, gfx11: 0x21f, gfx12: 0x231 } .gfx12("v_med3_num_f32");
        v_minmax_f32         { gfx11: 0x25f, gfx12: 0x268 } .gfx12("v_minmax_num_f32");
        v_maxmin_f32         { gfx11: 0x25e, gfx12: 0x269 } .gfx12("v_maxmin_num_f32");
        v_minimum3_f32       { gfx12: 0x22d };
        v_maximum3_f32       { gfx12: 0x22e };
        v_minimummaximum_f32 { gfx12: 0x26c };
        v_maximumminimum_f32 { gfx12: 0x26d };
    }
    vop(&[VF32], &[F32, F32]).commutes().accumulates() => {
        v_fmac_f32        { gfx9: 0x13b if FMAC, gfx10 gfx11 gfx12: 0x12b } .vopd(0).single_issue();
        v_mac_f32         { gfx9: 0x116 if MAD_F32, gfx10: 0x11f if MAD_F32 };
        v_fmac_legacy_f32 { gfx10: 0x106 if FMA_LEGACY, gfx11: 0x106 } .lacks(DPP).gfx11("v_fmac_dx9_zero_f32");
        v_mac_legacy_f32  { gfx10: 0x106 if MAD_F32 } .lacks(DPP);
    }
    vop(&[VF32], &[F32, KF32, F32]).plain().short_only() => {
        v_fmamk_f32 { gfx9: 0x117 if FMAC, gfx10 gfx11 gfx12: 0x12c } .vopd(2).single_issue();
        v_madmk_f32 { gfx9: 0x117 if MAD_F32, gfx10: 0x120 if MAD_F32 };
    }
    vop(&[VF32], &[F32, F32, KF32]).plain().short_only().commutes() => {
        v_fmaak_f32 { gfx9: 0x118 if FMAC, gfx10 gfx11 gfx12: 0x12d } .vopd(1).single_issue();
        v_madak_f32 { gfx9: 0x118 if MAD_F32, gfx10: 0x121 if MAD_F32 };
    }
    vop(&[VF32], &[F32]) => {
        v_fract_f32      { gfx9: 0x15b, gfx10 gfx11 gfx12: 0x1a0 };
        v_trunc_f32      { gfx9: 0x15c, gfx10 gfx11 gfx12: 0x1a1 };
        v_ceil_f32       { gfx9: 0x15d, gfx10 gfx11 gfx12: 0x1a2 };
        v_rndne_f32      { gfx9: 0x15e, gfx10 gfx11 gfx12: 0x1a3 };
        v_floor_f32      { gfx9: 0x15f, gfx10 gfx11 gfx12: 0x1a4 };
        v_frexp_mant_f32 { gfx9: 0x174, gfx10 gfx11 gfx12: 0x1c0 };
    }
    vop(&[VF32], &[F32]).trans() => {
        v_rcp_f32       { gfx9: 0x162, gfx10 gfx11 gfx12: 0x1aa };
        v_rcp_iflag_f32 { gfx9: 0x163, gfx10 gfx11 gfx12: 0x1ab };
        v_rsq_f32       { gfx9: 0x164, gfx10 gfx11 gfx12: 0x1ae };
        v_sqrt_f32      { gfx9: 0x167, gfx10 gfx11 gfx12: 0x1b3 };
        v_exp_f32       { gfx9: 0x160, gfx10 gfx11 gfx12: 0x1a5 };
        v_log_f32       { gfx9: 0x161, gfx10 gfx11 gfx12: 0x1a7 };
        v_sin_f32       { gfx9: 0x169, gfx10 gfx11 gfx12: 0x1b5 };
        v_cos_f32       { gfx9: 0x16a, gfx10 gfx11 gfx12: 0x1b6 };
    }
    vop(&[RF32], &[SF32]).scalar_trans() => {
        v_s_rcp_f32  { gfx12: 0x284 };
        v_s_rsq_f32  { gfx12: 0x286 };
        v_s_sqrt_f32 { gfx12: 0x288 };
        v_s_exp_f32  { gfx12: 0x280 };
        v_s_log_f32  { gfx12: 0x282 };
    }
    vop(&[VF32], &[F32, B32]) => {
        v_ldexp_f32 { gfx9: 0x288, gfx10: 0x362, gfx11 gfx12: 0x31c };
    }
    vop(&[V32], &[F32]).lacks(OMOD) => {
        v_frexp_exp_i32_f32 { gfx9: 0x173, gfx10 gfx11 gfx12: 0x1bf };
    }
    vop(&[VF32], &[F32, F32, F32]) => {
        v_cubeid_f32    { gfx9: 0x1c4, gfx10: 0x144, gfx11 gfx12: 0x20c };
        v_cubesc_f32    { gfx9: 0x1c5, gfx10: 0x145, gfx11 gfx12: 0x20d };
        v_cubetc_f32    { gfx9: 0x1c6, gfx10: 0x146, gfx11 gfx12: 0x20e };
        v_cubema_f32    { gfx9: 0x1c7, gfx10: 0x147, gfx11 gfx12: 0x20f };
        v_div_fixup_f32 { gfx9: 0x1de, gfx10: 0x15f, gfx11 gfx12: 0x227 } .lacks(DPP);
        v_div_fmas_f32  { gfx9: 0x1e2, gfx10: 0x16f, gfx11 gfx12: 0x237 } .lacks(DPP).reads(VCC);
    }
    vop(&[VF32, MASK], &[F32, F32, F32]).lacks(DPP).lacks(ABS) => {
        v_div_scale_f32 { gfx9: 0x1e0, gfx10: 0x16d, gfx11 gfx12: 0x2fc };
    }

    // 16 bits.
    vop(&[VF16], &[F16, F16]).single_issue() => {
        v_add_f16     { gfx9: 0x11f, gfx10 gfx11 gfx12: 0x132 } .commutes();
        v_sub_f16     { gfx9: 0x120, gfx10 gfx11 gfx12: 0x133 } .commutes_to(v_subrev_f16);
        v_subrev_f16  { gfx9: 0x121, gfx10 gfx11 gfx12: 0x134 } .reverses(v_sub_f16);
        v_mul_f16     { gfx9: 0x122, gfx10 gfx11 gfx12: 0x135 } .commutes();
        v_min_f16     { gfx9: 0x12e, gfx10 gfx11: 0x13a, gfx12: 0x130 } .commutes().gfx12("v_min_num_f16");
        v_max_f16     { gfx9: 0x12d, gfx10 gfx11: 0x139, gfx12: 0x131 } .commutes().gfx12("v_max_num_f16");
        v_minimum_f16 { gfx12: 0x367 } .commutes();
        v_maximum_f16 { gfx12: 0x368 } .commutes();
    }
    vop(&[VF16], &[F16, F16, F16]).commutes().keeps_half() => {
        v_fma_f16            { gfx9: 0x206, gfx10: 0x34b, gfx11 gfx12: 0x248 }
            .forms(v_fmac_f16, v_fmamk_f16, v_fmaak_f16).single_issue();
        v_mad_f16            { gfx9: 0x203 } .forms(v_mac_f16, v_madmk_f16, v_madak_f16);
        v_min3_f16           { gfx9: 0x1f4, gfx10: 0x351, gfx11: 0x249, gfx12: 0x22b } .gfx12("v_min3_num_f16");
        v_max3_f16           { gfx9: 0x1f7, gfx10: 0x354, gfx11: 0x24c, gfx12: 0x22c } .gfx12("v_max3_num_f16");
        v_med3_f16           { gfx9: 0x1fa, gfx10: 0x357, gfx11: 0x24f, gfx12: 0x232 } .gfx12("v_med3_num_f16");
        v_minmax_f16         { gfx11: 0x261, gfx12: 0x26a } .gfx12("v_minmax_num_f16");
        v_maxmin_f16         { gfx11: 0x260, gfx12: 0x26b } .gfx12("v_maxmin_num_f16");
        v_minimum3_f16       { gfx12: 0x22f };
        v_maximum3_f16       { gfx12: 0x230 };
        v_minimummaximum_f16 { gfx12: 0x26e };
        v_maximumminimum_f16 { gfx12: 0x26f };
    }
    vop(&[VF16], &[F16, F16, F16]) => {
        v_div_fixup_f16        { gfx9: 0x207, gfx10: 0x35f, gfx11 gfx12: 0x254 } .keeps_half();
        v_div_fixup_legacy_f16 { gfx9: 0x1ef };
        v_fma_legacy_f16       { gfx9: 0x1ee } .commutes();
        v_mad_legacy_f16       { gfx9: 0x1ea } .commutes();
    }
    vop(&[VF16], &[F16, F16]).commutes().accumulates().keeps_half() => {
        v_fmac_f16 { gfx10 gfx11 gfx12: 0x136 } .single_issue();
        v_mac_f16  { gfx9: 0x123 };
    }
    vop(&[VF16], &[F16, KF16, F16]).plain().takes(OP_SEL).short_only().keeps_half() => {
        v_fmamk_f16 { gfx10 gfx11 gfx12: 0x137 } .single_issue();
        v_madmk_f16 { gfx9: 0x124 };
    }
    vop(&[VF16], &[F16, F16, KF16]).plain().takes(OP_SEL).short_only().keeps_half().commutes() => {
        v_fmaak_f16 { gfx10 gfx11 gfx12: 0x138 } .single_issue();
        v_madak_f16 { gfx9: 0x125 };
    }
    vop(&[VF16], &[F16]) => {
        v_fract_f16      { gfx9: 0x188, gfx10 gfx11 gfx12: 0x1df };
        v_trunc_f16      { gfx9: 0x186, gfx10 gfx11 gfx12: 0x1dd };
        v_ceil_f16       { gfx9: 0x185, gfx10 gfx11 gfx12: 0x1dc };
        v_rndne_f16      { gfx9: 0x187, gfx10 gfx11 gfx12: 0x1de };
        v_floor_f16      { gfx9: 0x184, gfx10 gfx11 gfx12: 0x1db };
        v_frexp_mant_f16 { gfx9: 0x182, gfx10 gfx11 gfx12: 0x1d9 };
    }
    vop(&[VF16], &[F16]).trans() => {
        v_rcp_f16  { gfx9: 0x17d, gfx10 gfx11 gfx12: 0x1d4 };
        v_rsq_f16  { gfx9: 0x17f, gfx10 gfx11 gfx12: 0x1d6 };
        v_sqrt_f16 { gfx9: 0x17e, gfx10 gfx11 gfx12: 0x1d5 };
        v_exp_f16  { gfx9: 0x181, gfx10 gfx11 gfx12: 0x1d8 };
        v_log_f16  { gfx9: 0x180, gfx10 gfx11 gfx12: 0x1d7 };
        v_sin_f16  { gfx9: 0x189, gfx10 gfx11 gfx12: 0x1e0 };
        v_cos_f16  { gfx9: 0x18a, gfx10 gfx11 gfx12: 0x1e1 };
    }
    vop(&[RF16], &[SF16]).scalar_trans() => {
        v_s_rcp_f16  { gfx12: 0x285 };
        v_s_rsq_f16  { gfx12: 0x287 };
        v_s_sqrt_f16 { gfx12: 0x289 };
        v_s_exp_f16  { gfx12: 0x281 };
        v_s_log_f16  { gfx12: 0x283 };
    }
    vop(&[VF16], &[F16, B16]) => {
        v_ldexp_f16 { gfx9: 0x133, gfx10 gfx11 gfx12: 0x13b };
    }
    vop(&[V16], &[F16]) => {
        v_frexp_exp_i16_f16 { gfx9: 0x183, gfx10 gfx11 gfx12: 0x1da };
    }
    vop(&[V32], &[F16, F16]).lacks(OMOD) => {
        v_pack_b32_f16       { gfx9: 0x2a0, gfx10 gfx11 gfx12: 0x311 };
        v_cvt_pknorm_i16_f16 { gfx9: 0x299, gfx10 gfx11 gfx12: 0x312 } .gfx11("v_cvt_pk_norm_i16_f16");
        v_cvt_pknorm_u16_f16 { gfx9: 0x29a, gfx10 gfx11 gfx12: 0x313 } .gfx11("v_cvt_pk_norm_u16_f16");
    }

    // 64 bits.
    vop(&[VF64], &[F64, F64]).commutes() => {
        v_add_f64     { gfx9: 0x280, gfx10: 0x164, gfx11: 0x327, gfx12: 0x102 } .timing(Timing::DoubleAdd);
        v_mul_f64     { gfx9: 0x281, gfx10: 0x165, gfx11: 0x328, gfx12: 0x106 };
        v_min_f64     { gfx9: 0x282, gfx10: 0x166, gfx11: 0x329, gfx12: 0x10d } .gfx12("v_min_num_f64");
        v_max_f64     { gfx9: 0x283, gfx10: 0x167, gfx11: 0x32a, gfx12: 0x10e } .gfx12("v_max_num_f64");
        v_minimum_f64 { gfx12: 0x341 };
        v_maximum_f64 { gfx12: 0x342 };
        v_fmac_f64    { gfx9: 0x104 if FMAC_F64 } .accumulates();
    }
    vop(&[VF64], &[F64, F64, F64]) => {
        v_fma_f64       { gfx9: 0x1cc, gfx10: 0x14c, gfx11 gfx12: 0x214 } .commutes().accumulating(v_fmac_f64);
        v_div_fixup_f64 { gfx9: 0x1df, gfx10: 0x160, gfx11 gfx12: 0x228 };
        v_div_fmas_f64  { gfx9: 0x1e3, gfx10: 0x170, gfx11 gfx12: 0x238 } .reads(VCC);
    }
    vop(&[VF64, MASK], &[F64, F64, F64]).lacks(ABS) => {
        v_div_scale_f64 { gfx9: 0x1e1, gfx10: 0x16e, gfx11 gfx12: 0x2fd };
    }
    vop(&[VF64], &[F64]) => {
        v_fract_f64      { gfx9: 0x172, gfx10 gfx11 gfx12: 0x1be };
        v_trunc_f64      { gfx9: 0x157, gfx10 gfx11 gfx12: 0x197 };
        v_ceil_f64       { gfx9: 0x158, gfx10 gfx11 gfx12: 0x198 };
        v_rndne_f64      { gfx9: 0x159, gfx10 gfx11 gfx12: 0x199 };
        v_floor_f64      { gfx9: 0x15a, gfx10 gfx11 gfx12: 0x19a };
        v_frexp_mant_f64 { gfx9: 0x171, gfx10 gfx11 gfx12: 0x1bd };
    }
    vop(&[VF64], &[F64]).trans().timing(Timing::DoubleTrans) => {
        v_rcp_f64  { gfx9: 0x165, gfx10 gfx11 gfx12: 0x1af };
        v_rsq_f64  { gfx9: 0x166, gfx10 gfx11 gfx12: 0x1b1 };
        v_sqrt_f64 { gfx9: 0x168, gfx10 gfx11 gfx12: 0x1b4 };
    }
    vop(&[VF64], &[F64, B32]) => {
        v_ldexp_f64      { gfx9: 0x284, gfx10: 0x168, gfx11 gfx12: 0x32b };
        v_trig_preop_f64 { gfx9: 0x292, gfx10: 0x174, gfx11 gfx12: 0x32f };
    }
    vop(&[V32], &[F64]) => {
        v_frexp_exp_i32_f64 { gfx9: 0x170, gfx10 gfx11 gfx12: 0x1bc };
    }

    // Conversions.
    vop(&[VF32], &[B32]) => {
        v_cvt_f32_i32    { gfx9: 0x145, gfx10 gfx11 gfx12: 0x185 };
        v_cvt_f32_u32    { gfx9: 0x146, gfx10 gfx11 gfx12: 0x186 };
        v_cvt_f32_ubyte0 { gfx9: 0x151, gfx10 gfx11 gfx12: 0x191 };
        v_cvt_f32_ubyte1 { gfx9: 0x152, gfx10 gfx11 gfx12: 0x192 };
        v_cvt_f32_ubyte2 { gfx9: 0x153, gfx10 gfx11 gfx12: 0x193 };
        v_cvt_f32_ubyte3 { gfx9: 0x154, gfx10 gfx11 gfx12: 0x194 };
        v_cvt_off_f32_i4 { gfx9: 0x14e, gfx10 gfx11 gfx12: 0x18e };
    }
    vop(&[V32], &[F32]) => {
        v_cvt_i32_f32     { gfx9: 0x148, gfx10 gfx11 gfx12: 0x188 };
        v_cvt_u32_f32     { gfx9: 0x147, gfx10 gfx11 gfx12: 0x187 };
        v_cvt_rpi_i32_f32 { gfx9: 0x14c, gfx10 gfx11 gfx12: 0x18c } .lacks(OMOD).gfx11("v_cvt_nearest_i32_f32");
        v_cvt_flr_i32_f32 { gfx9: 0x14d, gfx10 gfx11 gfx12: 0x18d } .lacks(OMOD).gfx11("v_cvt_floor_i32_f32");
    }
    vop(&[VF16], &[F32]) => {
        v_cvt_f16_f32 { gfx9: 0x14a, gfx10 gfx11 gfx12: 0x18a };
    }
    vop(&[VF32], &[F16]) => {
        v_cvt_f32_f16 { gfx9: 0x14b, gfx10 gfx11 gfx12: 0x18b };
    }
    vop(&[VF16], &[B16]) => {
        v_cvt_f16_i16 { gfx9: 0x17a, gfx10 gfx11 gfx12: 0x1d1 };
        v_cvt_f16_u16 { gfx9: 0x179, gfx10 gfx11 gfx12: 0x1d0 };
    }
    vop(&[V16], &[F16]) => {
        v_cvt_i16_f16      { gfx9: 0x17c, gfx10 gfx11 gfx12: 0x1d3 };
        v_cvt_u16_f16      { gfx9: 0x17b, gfx10 gfx11 gfx12: 0x1d2 };
        v_cvt_norm_i16_f16 { gfx9: 0x18d, gfx10 gfx11 gfx12: 0x1e3 };
        v_cvt_norm_u16_f16 { gfx9: 0x18e, gfx10 gfx11 gfx12: 0x1e4 };
    }
    vop(&[VPKF], &[F32, F32]) => {
        v_cvt_pkrtz_f16_f32 { gfx9: 0x296, gfx10 gfx11 gfx12: 0x12f } .gfx11("v_cvt_pk_rtz_f16_f32");
    }
    vop(&[V32], &[F32, F32]).lacks(OMOD) => {
        v_cvt_pknorm_i16_f32 { gfx9: 0x294, gfx10: 0x368, gfx11 gfx12: 0x321 } .gfx11("v_cvt_pk_norm_i16_f32");
        v_cvt_pknorm_u16_f32 { gfx9: 0x295, gfx10: 0x369, gfx11 gfx12: 0x322 } .gfx11("v_cvt_pk_norm_u16_f32");
        v_cvt_pk_i16_f32     { gfx11 gfx12: 0x306 };
        v_cvt_pk_u16_f32     { gfx11 gfx12: 0x307 };
    }
    vop(&[V32], &[F32, B32, B32]).lacks(OMOD) => {
        v_cvt_pk_u8_f32 { gfx9: 0x1dd, gfx10: 0x15e, gfx11 gfx12: 0x226 };
    }
    vop(&[V32], &[F64]).timing(Timing::DoubleConvert) => {
        v_cvt_i32_f64 { gfx9: 0x143, gfx10 gfx11 gfx12: 0x183 };
        v_cvt_u32_f64 { gfx9: 0x155, gfx10 gfx11 gfx12: 0x195 };
    }
    vop(&[VF64], &[B32]).timing(Timing::DoubleConvert) => {
        v_cvt_f64_i32 { gfx9: 0x144, gfx10 gfx11 gfx12: 0x184 };
        v_cvt_f64_u32 { gfx9: 0x156, gfx10 gfx11 gfx12: 0x196 };
    }
    vop(&[VF32], &[F64]).timing(Timing::DoubleConvert) => {
        v_cvt_f32_f64 { gfx9: 0x14f, gfx10 gfx11 gfx12: 0x18f };
    }
    vop(&[VF64], &[F32]).timing(Timing::DoubleConvert) => {
        v_cvt_f64_f32 { gfx9: 0x150, gfx10 gfx11 gfx12: 0x190 };
    }
}

//! Comparisons. Their commuted, inverse and `v_cmpx` forms follow from their conditions.

rows! { $ compare_rows:
    sopc(&[], &[S32, S32]).compare(Domain::Signed) => {
        s_cmp_lt_i32 { gfx9 gfx10 gfx11 gfx12: 4 } .when(Lt).short_immediate(s_cmpk_lt_i32);
        s_cmp_eq_i32 { gfx9 gfx10 gfx11 gfx12: 0 } .when(Eq).short_immediate(s_cmpk_eq_i32);
        s_cmp_le_i32 { gfx9 gfx10 gfx11 gfx12: 5 } .when(Le).short_immediate(s_cmpk_le_i32);
        s_cmp_gt_i32 { gfx9 gfx10 gfx11 gfx12: 2 } .when(Gt).short_immediate(s_cmpk_gt_i32);
        s_cmp_lg_i32 { gfx9 gfx10 gfx11 gfx12: 1 } .when(Lg).short_immediate(s_cmpk_lg_i32);
        s_cmp_ge_i32 { gfx9 gfx10 gfx11 gfx12: 3 } .when(Ge).short_immediate(s_cmpk_ge_i32);
    }
    sopc(&[], &[S32, S32]).compare(Domain::Unsigned) => {
        s_cmp_lt_u32 { gfx9 gfx10 gfx11 gfx12: 10 } .when(Lt).short_immediate(s_cmpk_lt_u32);
        s_cmp_eq_u32 { gfx9 gfx10 gfx11 gfx12: 6 } .when(Eq).short_immediate(s_cmpk_eq_u32);
        s_cmp_le_u32 { gfx9 gfx10 gfx11 gfx12: 11 } .when(Le).short_immediate(s_cmpk_le_u32);
        s_cmp_gt_u32 { gfx9 gfx10 gfx11 gfx12: 8 } .when(Gt).short_immediate(s_cmpk_gt_u32);
        s_cmp_lg_u32 { gfx9 gfx10 gfx11 gfx12: 7 } .when(Lg).short_immediate(s_cmpk_lg_u32);
        s_cmp_ge_u32 { gfx9 gfx10 gfx11 gfx12: 9 } .when(Ge).short_immediate(s_cmpk_ge_u32);
    }
    sopc(&[], &[S64, S64]).compare(Domain::Unsigned) => {
        s_cmp_eq_u64 { gfx9 gfx10: 18, gfx11 gfx12: 16 } .when(Eq);
        s_cmp_lg_u64 { gfx9 gfx10: 19, gfx11 gfx12: 17 } .when(Lg);
    }
    sopc(&[], &[SF32, SF32]).compare(Domain::Float) => {
        s_cmp_lt_f32  { gfx12: 65 } .when(Lt);
        s_cmp_eq_f32  { gfx12: 66 } .when(Eq);
        s_cmp_le_f32  { gfx12: 67 } .when(Le);
        s_cmp_gt_f32  { gfx12: 68 } .when(Gt);
        s_cmp_lg_f32  { gfx12: 69 } .when(Lg);
        s_cmp_ge_f32  { gfx12: 70 } .when(Ge);
        s_cmp_o_f32   { gfx12: 71 } .when(Ordered);
        s_cmp_u_f32   { gfx12: 72 } .when(Unordered);
        s_cmp_nge_f32 { gfx12: 73 } .when(Nge);
        s_cmp_nlg_f32 { gfx12: 74 } .when(Nlg);
        s_cmp_ngt_f32 { gfx12: 75 } .when(Ngt);
        s_cmp_nle_f32 { gfx12: 76 } .when(Nle);
        s_cmp_neq_f32 { gfx12: 77 } .when(Neq);
        s_cmp_nlt_f32 { gfx12: 78 } .when(Nlt);
    }
    sopc(&[], &[SF16, SF16]).compare(Domain::Float) => {
        s_cmp_lt_f16  { gfx12: 81 } .when(Lt);
        s_cmp_eq_f16  { gfx12: 82 } .when(Eq);
        s_cmp_le_f16  { gfx12: 83 } .when(Le);
        s_cmp_gt_f16  { gfx12: 84 } .when(Gt);
        s_cmp_lg_f16  { gfx12: 85 } .when(Lg);
        s_cmp_ge_f16  { gfx12: 86 } .when(Ge);
        s_cmp_o_f16   { gfx12: 87 } .when(Ordered);
        s_cmp_u_f16   { gfx12: 88 } .when(Unordered);
        s_cmp_nge_f16 { gfx12: 89 } .when(Nge);
        s_cmp_nlg_f16 { gfx12: 90 } .when(Nlg);
        s_cmp_ngt_f16 { gfx12: 91 } .when(Ngt);
        s_cmp_nle_f16 { gfx12: 92 } .when(Nle);
        s_cmp_neq_f16 { gfx12: 93 } .when(Neq);
        s_cmp_nlt_f16 { gfx12: 94 } .when(Nlt);
    }
    sopk(&[], &[R32]).imm(Signed).writes(SCC).compare(Domain::Signed) => {
        s_cmpk_lt_i32 { gfx9: 6, gfx10 gfx11: 7 } .when(Lt);
        s_cmpk_eq_i32 { gfx9: 2, gfx10 gfx11: 3 } .when(Eq);
        s_cmpk_le_i32 { gfx9: 7, gfx10 gfx11: 8 } .when(Le);
        s_cmpk_gt_i32 { gfx9: 4, gfx10 gfx11: 5 } .when(Gt);
        s_cmpk_lg_i32 { gfx9: 3, gfx10 gfx11: 4 } .when(Lg);
        s_cmpk_ge_i32 { gfx9: 5, gfx10 gfx11: 6 } .when(Ge);
    }
    sopk(&[], &[R32]).imm(Unsigned).writes(SCC).compare(Domain::Unsigned) => {
        s_cmpk_lt_u32 { gfx9: 12, gfx10 gfx11: 13 } .when(Lt);
        s_cmpk_eq_u32 { gfx9: 8, gfx10 gfx11: 9 } .when(Eq);
        s_cmpk_le_u32 { gfx9: 13, gfx10 gfx11: 14 } .when(Le);
        s_cmpk_gt_u32 { gfx9: 10, gfx10 gfx11: 11 } .when(Gt);
        s_cmpk_lg_u32 { gfx9: 9, gfx10 gfx11: 10 } .when(Lg);
        s_cmpk_ge_u32 { gfx9: 11, gfx10 gfx11: 12 } .when(Ge);
    }
    sopc(&[], &[S32, S32]) => {
        s_bitcmp0_b32 { gfx9 gfx10 gfx11 gfx12: 12 };
        s_bitcmp1_b32 { gfx9 gfx10 gfx11 gfx12: 13 };
    }
    sopc(&[], &[S64, S32]) => {
        s_bitcmp0_b64 { gfx9 gfx10 gfx11 gfx12: 14 };
        s_bitcmp1_b64 { gfx9 gfx10 gfx11 gfx12: 15 };
    }
    vop(&[MASK], &[F16, F16]).compare(Domain::Float) => {
        v_cmp_f_f16   { gfx9: 0x020, gfx10: 0x0c8, gfx11: 0x000 } .when(False);
        v_cmp_lt_f16  { gfx9: 0x021, gfx10: 0x0c9, gfx11 gfx12: 0x001 } .when(Lt);
        v_cmp_eq_f16  { gfx9: 0x022, gfx10: 0x0ca, gfx11 gfx12: 0x002 } .when(Eq);
        v_cmp_le_f16  { gfx9: 0x023, gfx10: 0x0cb, gfx11 gfx12: 0x003 } .when(Le);
        v_cmp_gt_f16  { gfx9: 0x024, gfx10: 0x0cc, gfx11 gfx12: 0x004 } .when(Gt);
        v_cmp_lg_f16  { gfx9: 0x025, gfx10: 0x0cd, gfx11 gfx12: 0x005 } .when(Lg);
        v_cmp_ge_f16  { gfx9: 0x026, gfx10: 0x0ce, gfx11 gfx12: 0x006 } .when(Ge);
        v_cmp_o_f16   { gfx9: 0x027, gfx10: 0x0cf, gfx11 gfx12: 0x007 } .when(Ordered);
        v_cmp_u_f16   { gfx9: 0x028, gfx10: 0x0e8, gfx11 gfx12: 0x008 } .when(Unordered);
        v_cmp_nge_f16 { gfx9: 0x029, gfx10: 0x0e9, gfx11 gfx12: 0x009 } .when(Nge);
        v_cmp_nlg_f16 { gfx9: 0x02a, gfx10: 0x0ea, gfx11 gfx12: 0x00a } .when(Nlg);
        v_cmp_ngt_f16 { gfx9: 0x02b, gfx10: 0x0eb, gfx11 gfx12: 0x00b } .when(Ngt);
        v_cmp_nle_f16 { gfx9: 0x02c, gfx10: 0x0ec, gfx11 gfx12: 0x00c } .when(Nle);
        v_cmp_neq_f16 { gfx9: 0x02d, gfx10: 0x0ed, gfx11 gfx12: 0x00d } .when(Neq);
        v_cmp_nlt_f16 { gfx9: 0x02e, gfx10: 0x0ee, gfx11 gfx12: 0x00e } .when(Nlt);
        v_cmp_tru_f16 { gfx9: 0x02f, gfx10: 0x0ef, gfx11: 0x00f } .when(True).gfx11("v_cmp_t_f16");
    }
    vop(&[MASK], &[F16, F16]).compare(Domain::Float).writes(EXEC) => {
        v_cmpx_f_f16   { gfx9: 0x030, gfx10: 0x0d8, gfx11: 0x080 } .when(False);
        v_cmpx_lt_f16  { gfx9: 0x031, gfx10: 0x0d9, gfx11 gfx12: 0x081 } .when(Lt);
        v_cmpx_eq_f16  { gfx9: 0x032, gfx10: 0x0da, gfx11 gfx12: 0x082 } .when(Eq);
        v_cmpx_le_f16  { gfx9: 0x033, gfx10: 0x0db, gfx11 gfx12: 0x083 } .when(Le);
        v_cmpx_gt_f16  { gfx9: 0x034, gfx10: 0x0dc, gfx11 gfx12: 0x084 } .when(Gt);
        v_cmpx_lg_f16  { gfx9: 0x035, gfx10: 0x0dd, gfx11 gfx12: 0x085 } .when(Lg);
        v_cmpx_ge_f16  { gfx9: 0x036, gfx10: 0x0de, gfx11 gfx12: 0x086 } .when(Ge);
        v_cmpx_o_f16   { gfx9: 0x037, gfx10: 0x0df, gfx11 gfx12: 0x087 } .when(Ordered);
        v_cmpx_u_f16   { gfx9: 0x038, gfx10: 0x0f8, gfx11 gfx12: 0x088 } .when(Unordered);
        v_cmpx_nge_f16 { gfx9: 0x039, gfx10: 0x0f9, gfx11 gfx12: 0x089 } .when(Nge);
        v_cmpx_nlg_f16 { gfx9: 0x03a, gfx10: 0x0fa, gfx11 gfx12: 0x08a } .when(Nlg);
        v_cmpx_ngt_f16 { gfx9: 0x03b, gfx10: 0x0fb, gfx11 gfx12: 0x08b } .when(Ngt);
        v_cmpx_nle_f16 { gfx9: 0x03c, gfx10: 0x0fc, gfx11 gfx12: 0x08c } .when(Nle);
        v_cmpx_neq_f16 { gfx9: 0x03d, gfx10: 0x0fd, gfx11 gfx12: 0x08d } .when(Neq);
        v_cmpx_nlt_f16 { gfx9: 0x03e, gfx10: 0x0fe, gfx11 gfx12: 0x08e } .when(Nlt);
        v_cmpx_tru_f16 { gfx9: 0x03f, gfx10: 0x0ff, gfx11: 0x08f } .when(True).gfx11("v_cmpx_t_f16");
    }
    vop(&[MASK], &[F32, F32]).compare(Domain::Float) => {
        v_cmp_f_f32   { gfx9: 0x040, gfx10: 0x000, gfx11: 0x010 } .when(False);
        v_cmp_lt_f32  { gfx9: 0x041, gfx10: 0x001, gfx11 gfx12: 0x011 } .when(Lt);
        v_cmp_eq_f32  { gfx9: 0x042, gfx10: 0x002, gfx11 gfx12: 0x012 } .when(Eq);
        v_cmp_le_f32  { gfx9: 0x043, gfx10: 0x003, gfx11 gfx12: 0x013 } .when(Le);
        v_cmp_gt_f32  { gfx9: 0x044, gfx10: 0x004, gfx11 gfx12: 0x014 } .when(Gt);
        v_cmp_lg_f32  { gfx9: 0x045, gfx10: 0x005, gfx11 gfx12: 0x015 } .when(Lg);
        v_cmp_ge_f32  { gfx9: 0x046, gfx10: 0x006, gfx11 gfx12: 0x016 } .when(Ge);
        v_cmp_o_f32   { gfx9: 0x047, gfx10: 0x007, gfx11 gfx12: 0x017 } .when(Ordered);
        v_cmp_u_f32   { gfx9: 0x048, gfx10: 0x008, gfx11 gfx12: 0x018 } .when(Unordered);
        v_cmp_nge_f32 { gfx9: 0x049, gfx10: 0x009, gfx11 gfx12: 0x019 } .when(Nge);
        v_cmp_nlg_f32 { gfx9: 0x04a, gfx10: 0x00a, gfx11 gfx12: 0x01a } .when(Nlg);
        v_cmp_ngt_f32 { gfx9: 0x04b, gfx10: 0x00b, gfx11 gfx12: 0x01b } .when(Ngt);
        v_cmp_nle_f32 { gfx9: 0x04c, gfx10: 0x00c, gfx11 gfx12: 0x01c } .when(Nle);
        v_cmp_neq_f32 { gfx9: 0x04d, gfx10: 0x00d, gfx11 gfx12: 0x01d } .when(Neq);
        v_cmp_nlt_f32 { gfx9: 0x04e, gfx10: 0x00e, gfx11 gfx12: 0x01e } .when(Nlt);
        v_cmp_tru_f32 { gfx9: 0x04f, gfx10: 0x00f, gfx11: 0x01f } .when(True).gfx11("v_cmp_t_f32");
    }
    vop(&[MASK], &[F32, F32]).compare(Domain::Float).writes(EXEC) => {
        v_cmpx_f_f32   { gfx9: 0x050, gfx10: 0x010, gfx11: 0x090 } .when(False);
        v_cmpx_lt_f32  { gfx9: 0x051, gfx10: 0x011, gfx11 gfx12: 0x091 } .when(Lt);
        v_cmpx_eq_f32  { gfx9: 0x052, gfx10: 0x012, gfx11 gfx12: 0x092 } .when(Eq);
        v_cmpx_le_f32  { gfx9: 0x053, gfx10: 0x013, gfx11 gfx12: 0x093 } .when(Le);
        v_cmpx_gt_f32  { gfx9: 0x054, gfx10: 0x014, gfx11 gfx12: 0x094 } .when(Gt);
        v_cmpx_lg_f32  { gfx9: 0x055, gfx10: 0x015, gfx11 gfx12: 0x095 } .when(Lg);
        v_cmpx_ge_f32  { gfx9: 0x056, gfx10: 0x016, gfx11 gfx12: 0x096 } .when(Ge);
        v_cmpx_o_f32   { gfx9: 0x057, gfx10: 0x017, gfx11 gfx12: 0x097 } .when(Ordered);
        v_cmpx_u_f32   { gfx9: 0x058, gfx10: 0x018, gfx11 gfx12: 0x098 } .when(Unordered);
        v_cmpx_nge_f32 { gfx9: 0x059, gfx10: 0x019, gfx11 gfx12: 0x099 } .when(Nge);
        v_cmpx_nlg_f32 { gfx9: 0x05a, gfx10: 0x01a, gfx11 gfx12: 0x09a } .when(Nlg);
        v_cmpx_ngt_f32 { gfx9: 0x05b, gfx10: 0x01b, gfx11 gfx12: 0x09b } .when(Ngt);
        v_cmpx_nle_f32 { gfx9: 0x05c, gfx10: 0x01c, gfx11 gfx12: 0x09c } .when(Nle);
        v_cmpx_neq_f32 { gfx9: 0x05d, gfx10: 0x01d, gfx11 gfx12: 0x09d } .when(Neq);
        v_cmpx_nlt_f32 { gfx9: 0x05e, gfx10: 0x01e, gfx11 gfx12: 0x09e } .when(Nlt);
        v_cmpx_tru_f32 { gfx9: 0x05f, gfx10: 0x01f, gfx11: 0x09f } .when(True).gfx11("v_cmpx_t_f32");
    }
    vop(&[MASK], &[F64, F64]).compare(Domain::Float) => {
        v_cmp_f_f64   { gfx9: 0x060, gfx10 gfx11: 0x020 } .when(False);
        v_cmp_lt_f64  { gfx9: 0x061, gfx10 gfx11 gfx12: 0x021 } .when(Lt);
        v_cmp_eq_f64  { gfx9: 0x062, gfx10 gfx11 gfx12: 0x022 } .when(Eq);
        v_cmp_le_f64  { gfx9: 0x063, gfx10 gfx11 gfx12: 0x023 } .when(Le);
        v_cmp_gt_f64  { gfx9: 0x064, gfx10 gfx11 gfx12: 0x024 } .when(Gt);
        v_cmp_lg_f64  { gfx9: 0x065, gfx10 gfx11 gfx12: 0x025 } .when(Lg);
        v_cmp_ge_f64  { gfx9: 0x066, gfx10 gfx11 gfx12: 0x026 } .when(Ge);
        v_cmp_o_f64   { gfx9: 0x067, gfx10 gfx11 gfx12: 0x027 } .when(Ordered);
        v_cmp_u_f64   { gfx9: 0x068, gfx10 gfx11 gfx12: 0x028 } .when(Unordered);
        v_cmp_nge_f64 { gfx9: 0x069, gfx10 gfx11 gfx12: 0x029 } .when(Nge);
        v_cmp_nlg_f64 { gfx9: 0x06a, gfx10 gfx11 gfx12: 0x02a } .when(Nlg);
        v_cmp_ngt_f64 { gfx9: 0x06b, gfx10 gfx11 gfx12: 0x02b } .when(Ngt);
        v_cmp_nle_f64 { gfx9: 0x06c, gfx10 gfx11 gfx12: 0x02c } .when(Nle);
        v_cmp_neq_f64 { gfx9: 0x06d, gfx10 gfx11 gfx12: 0x02d } .when(Neq);
        v_cmp_nlt_f64 { gfx9: 0x06e, gfx10 gfx11 gfx12: 0x02e } .when(Nlt);
        v_cmp_tru_f64 { gfx9: 0x06f, gfx10 gfx11: 0x02f } .when(True).gfx11("v_cmp_t_f64");
    }
    vop(&[MASK], &[F64, F64]).compare(Domain::Float).writes(EXEC) => {
        v_cmpx_f_f64   { gfx9: 0x070, gfx10: 0x030, gfx11: 0x0a0 } .when(False);
        v_cmpx_lt_f64  { gfx9: 0x071, gfx10: 0x031, gfx11 gfx12: 0x0a1 } .when(Lt);
        v_cmpx_eq_f64  { gfx9: 0x072, gfx10: 0x032, gfx11 gfx12: 0x0a2 } .when(Eq);
        v_cmpx_le_f64  { gfx9: 0x073, gfx10: 0x033, gfx11 gfx12: 0x0a3 } .when(Le);
        v_cmpx_gt_f64  { gfx9: 0x074, gfx10: 0x034, gfx11 gfx12: 0x0a4 } .when(Gt);
        v_cmpx_lg_f64  { gfx9: 0x075, gfx10: 0x035, gfx11 gfx12: 0x0a5 } .when(Lg);
        v_cmpx_ge_f64  { gfx9: 0x076, gfx10: 0x036, gfx11 gfx12: 0x0a6 } .when(Ge);
        v_cmpx_o_f64   { gfx9: 0x077, gfx10: 0x037, gfx11 gfx12: 0x0a7 } .when(Ordered);
        v_cmpx_u_f64   { gfx9: 0x078, gfx10: 0x038, gfx11 gfx12: 0x0a8 } .when(Unordered);
        v_cmpx_nge_f64 { gfx9: 0x079, gfx10: 0x039, gfx11 gfx12: 0x0a9 } .when(Nge);
        v_cmpx_nlg_f64 { gfx9: 0x07a, gfx10: 0x03a, gfx11 gfx12: 0x0aa } .when(Nlg);
        v_cmpx_ngt_f64 { gfx9: 0x07b, gfx10: 0x03b, gfx11 gfx12: 0x0ab } .when(Ngt);
        v_cmpx_nle_f64 { gfx9: 0x07c, gfx10: 0x03c, gfx11 gfx12: 0x0ac } .when(Nle);
        v_cmpx_neq_f64 { gfx9: 0x07d, gfx10: 0x03d, gfx11 gfx12: 0x0ad } .when(Neq);
        v_cmpx_nlt_f64 { gfx9: 0x07e, gfx10: 0x03e, gfx11 gfx12: 0x0ae } .when(Nlt);
        v_cmpx_tru_f64 { gfx9: 0x07f, gfx10: 0x03f, gfx11: 0x0af } .when(True).gfx11("v_cmpx_t_f64");
    }
    vop(&[MASK], &[B16, B16]).compare(Domain::Signed) => {
        v_cmp_f_i16  { gfx9: 0x0a0 } .when(False);
        v_cmp_lt_i16 { gfx9: 0x0a1, gfx10: 0x089, gfx11 gfx12: 0x031 } .when(Lt);
        v_cmp_eq_i16 { gfx9: 0x0a2, gfx10: 0x08a, gfx11 gfx12: 0x032 } .when(Eq);
        v_cmp_le_i16 { gfx9: 0x0a3, gfx10: 0x08b, gfx11 gfx12: 0x033 } .when(Le);
        v_cmp_gt_i16 { gfx9: 0x0a4, gfx10: 0x08c, gfx11 gfx12: 0x034 } .when(Gt);
        v_cmp_ne_i16 { gfx9: 0x0a5, gfx10: 0x08d, gfx11 gfx12: 0x035 } .when(Lg);
        v_cmp_ge_i16 { gfx9: 0x0a6, gfx10: 0x08e, gfx11 gfx12: 0x036 } .when(Ge);
        v_cmp_t_i16  { gfx9: 0x0a7 } .when(True);
    }
    vop(&[MASK], &[B16, B16]).compare(Domain::Signed).writes(EXEC) => {
        v_cmpx_f_i16  { gfx9: 0x0b0 } .when(False);
        v_cmpx_lt_i16 { gfx9: 0x0b1, gfx10: 0x099, gfx11 gfx12: 0x0b1 } .when(Lt);
        v_cmpx_eq_i16 { gfx9: 0x0b2, gfx10: 0x09a, gfx11 gfx12: 0x0b2 } .when(Eq);
        v_cmpx_le_i16 { gfx9: 0x0b3, gfx10: 0x09b, gfx11 gfx12: 0x0b3 } .when(Le);
        v_cmpx_gt_i16 { gfx9: 0x0b4, gfx10: 0x09c, gfx11 gfx12: 0x0b4 } .when(Gt);
        v_cmpx_ne_i16 { gfx9: 0x0b5, gfx10: 0x09d, gfx11 gfx12: 0x0b5 } .when(Lg);
        v_cmpx_ge_i16 { gfx9: 0x0b6, gfx10: 0x09e, gfx11 gfx12: 0x0b6 } .when(Ge);
        v_cmpx_t_i16  { gfx9: 0x0b7 } .when(True);
    }
    vop(&[MASK], &[B16, B16]).compare(Domain::Unsigned) => {
        v_cmp_f_u16  { gfx9: 0x0a8 } .when(False);
        v_cmp_lt_u16 { gfx9 gfx10: 0x0a9, gfx11 gfx12: 0x039 } .when(Lt);
        v_cmp_eq_u16 { gfx9 gfx10: 0x0aa, gfx11 gfx12: 0x03a } .when(Eq);
        v_cmp_le_u16 { gfx9 gfx10: 0x0ab, gfx11 gfx12: 0x03b } .when(Le);
        v_cmp_gt_u16 { gfx9 gfx10: 0x0ac, gfx11 gfx12: 0x03c } .when(Gt);
        v_cmp_ne_u16 { gfx9 gfx10: 0x0ad, gfx11 gfx12: 0x03d } .when(Lg);
        v_cmp_ge_u16 { gfx9 gfx10: 0x0ae, gfx11 gfx12: 0x03e } .when(Ge);
        v_cmp_t_u16  { gfx9: 0x0af } .when(True);
    }
    vop(&[MASK], &[B16, B16]).compare(Domain::Unsigned).writes(EXEC) => {
        v_cmpx_f_u16  { gfx9: 0x0b8 } .when(False);
        v_cmpx_lt_u16 { gfx9 gfx10 gfx11 gfx12: 0x0b9 } .when(Lt);
        v_cmpx_eq_u16 { gfx9 gfx10 gfx11 gfx12: 0x0ba } .when(Eq);
        v_cmpx_le_u16 { gfx9 gfx10 gfx11 gfx12: 0x0bb } .when(Le);
        v_cmpx_gt_u16 { gfx9 gfx10 gfx11 gfx12: 0x0bc } .when(Gt);
        v_cmpx_ne_u16 { gfx9 gfx10 gfx11 gfx12: 0x0bd } .when(Lg);
        v_cmpx_ge_u16 { gfx9 gfx10 gfx11 gfx12: 0x0be } .when(Ge);
        v_cmpx_t_u16  { gfx9: 0x0bf } .when(True);
    }
    vop(&[MASK], &[B32, B32]).compare(Domain::Signed) => {
        v_cmp_f_i32  { gfx9: 0x0c0, gfx10: 0x080, gfx11: 0x040 } .when(False);
        v_cmp_lt_i32 { gfx9: 0x0c1, gfx10: 0x081, gfx11 gfx12: 0x041 } .when(Lt);
        v_cmp_eq_i32 { gfx9: 0x0c2, gfx10: 0x082, gfx11 gfx12: 0x042 } .when(Eq);
        v_cmp_le_i32 { gfx9: 0x0c3, gfx10: 0x083, gfx11 gfx12: 0x043 } .when(Le);
        v_cmp_gt_i32 { gfx9: 0x0c4, gfx10: 0x084, gfx11 gfx12: 0x044 } .when(Gt);
        v_cmp_ne_i32 { gfx9: 0x0c5, gfx10: 0x085, gfx11 gfx12: 0x045 } .when(Lg);
        v_cmp_ge_i32 { gfx9: 0x0c6, gfx10: 0x086, gfx11 gfx12: 0x046 } .when(Ge);
        v_cmp_t_i32  { gfx9: 0x0c7, gfx10: 0x087, gfx11: 0x047 } .when(True);
    }
    vop(&[MASK], &[B32, B32]).compare(Domain::Signed).writes(EXEC) => {
        v_cmpx_f_i32  { gfx9: 0x0d0, gfx10: 0x090, gfx11: 0x0c0 } .when(False);
        v_cmpx_lt_i32 { gfx9: 0x0d1, gfx10: 0x091, gfx11 gfx12: 0x0c1 } .when(Lt);
        v_cmpx_eq_i32 { gfx9: 0x0d2, gfx10: 0x092, gfx11 gfx12: 0x0c2 } .when(Eq);
        v_cmpx_le_i32 { gfx9: 0x0d3, gfx10: 0x093, gfx11 gfx12: 0x0c3 } .when(Le);
        v_cmpx_gt_i32 { gfx9: 0x0d4, gfx10: 0x094, gfx11 gfx12: 0x0c4 } .when(Gt);
        v_cmpx_ne_i32 { gfx9: 0x0d5, gfx10: 0x095, gfx11 gfx12: 0x0c5 } .when(Lg);
        v_cmpx_ge_i32 { gfx9: 0x0d6, gfx10: 0x096, gfx11 gfx12: 0x0c6 } .when(Ge);
        v_cmpx_t_i32  { gfx9: 0x0d7, gfx10: 0x097, gfx11: 0x0c7 } .when(True);
    }
    vop(&[MASK], &[B32, B32]).compare(Domain::Unsigned) => {
        v_cmp_f_u32  { gfx9: 0x0c8, gfx10: 0x0c0, gfx11: 0x048 } .when(False);
        v_cmp_lt_u32 { gfx9: 0x0c9, gfx10: 0x0c1, gfx11 gfx12: 0x049 } .when(Lt);
        v_cmp_eq_u32 { gfx9: 0x0ca, gfx10: 0x0c2, gfx11 gfx12: 0x04a } .when(Eq);
        v_cmp_le_u32 { gfx9: 0x0cb, gfx10: 0x0c3, gfx11 gfx12: 0x04b } .when(Le);
        v_cmp_gt_u32 { gfx9: 0x0cc, gfx10: 0x0c4, gfx11 gfx12: 0x04c } .when(Gt);
        v_cmp_ne_u32 { gfx9: 0x0cd, gfx10: 0x0c5, gfx11 gfx12: 0x04d } .when(Lg);
        v_cmp_ge_u32 { gfx9: 0x0ce, gfx10: 0x0c6, gfx11 gfx12: 0x04e } .when(Ge);
        v_cmp_t_u32  { gfx9: 0x0cf, gfx10: 0x0c7, gfx11: 0x04f } .when(True);
    }
    vop(&[MASK], &[B32, B32]).compare(Domain::Unsigned).writes(EXEC) => {
        v_cmpx_f_u32  { gfx9: 0x0d8, gfx10: 0x0d0, gfx11: 0x0c8 } .when(False);
        v_cmpx_lt_u32 { gfx9: 0x0d9, gfx10: 0x0d1, gfx11 gfx12: 0x0c9 } .when(Lt);
        v_cmpx_eq_u32 { gfx9: 0x0da, gfx10: 0x0d2, gfx11 gfx12: 0x0ca } .when(Eq);
        v_cmpx_le_u32 { gfx9: 0x0db, gfx10: 0x0d3, gfx11 gfx12: 0x0cb } .when(Le);
        v_cmpx_gt_u32 { gfx9: 0x0dc, gfx10: 0x0d4, gfx11 gfx12: 0x0cc } .when(Gt);
        v_cmpx_ne_u32 { gfx9: 0x0dd, gfx10: 0x0d5, gfx11 gfx12: 0x0cd } .when(Lg);
        v_cmpx_ge_u32 { gfx9: 0x0de, gfx10: 0x0d6, gfx11 gfx12: 0x0ce } .when(Ge);
        v_cmpx_t_u32  { gfx9: 0x0df, gfx10: 0x0d7, gfx11: 0x0cf } .when(True);
    }
    vop(&[MASK], &[I64, I64]).compare(Domain::Signed) => {
        v_cmp_f_i64  { gfx9: 0x0e0, gfx10: 0x0a0, gfx11: 0x050 } .when(False);
        v_cmp_lt_i64 { gfx9: 0x0e1, gfx10: 0x0a1, gfx11 gfx12: 0x051 } .when(Lt);
        v_cmp_eq_i64 { gfx9: 0x0e2, gfx10: 0x0a2, gfx11 gfx12: 0x052 } .when(Eq);
        v_cmp_le_i64 { gfx9: 0x0e3, gfx10: 0x0a3, gfx11 gfx12: 0x053 } .when(Le);
        v_cmp_gt_i64 { gfx9: 0x0e4, gfx10: 0x0a4, gfx11 gfx12: 0x054 } .when(Gt);
        v_cmp_ne_i64 { gfx9: 0x0e5, gfx10: 0x0a5, gfx11 gfx12: 0x055 } .when(Lg);
        v_cmp_ge_i64 { gfx9: 0x0e6, gfx10: 0x0a6, gfx11 gfx12: 0x056 } .when(Ge);
        v_cmp_t_i64  { gfx9: 0x0e7, gfx10: 0x0a7, gfx11: 0x057 } .when(True);
    }
    vop(&[MASK], &[I64, I64]).compare(Domain::Signed).writes(EXEC) => {
        v_cmpx_f_i64  { gfx9: 0x0f0, gfx10: 0x0b0, gfx11: 0x0d0 } .when(False);
        v_cmpx_lt_i64 { gfx9: 0x0f1, gfx10: 0x0b1, gfx11 gfx12: 0x0d1 } .when(Lt);
        v_cmpx_eq_i64 { gfx9: 0x0f2, gfx10: 0x0b2, gfx11 gfx12: 0x0d2 } .when(Eq);
        v_cmpx_le_i64 { gfx9: 0x0f3, gfx10: 0x0b3, gfx11 gfx12: 0x0d3 } .when(Le);
        v_cmpx_gt_i64 { gfx9: 0x0f4, gfx10: 0x0b4, gfx11 gfx12: 0x0d4 } .when(Gt);
        v_cmpx_ne_i64 { gfx9: 0x0f5, gfx10: 0x0b5, gfx11 gfx12: 0x0d5 } .when(Lg);
        v_cmpx_ge_i64 { gfx9: 0x0f6, gfx10: 0x0b6, gfx11 gfx12: 0x0d6 } .when(Ge);
        v_cmpx_t_i64  { gfx9: 0x0f7, gfx10: 0x0b7, gfx11: 0x0d7 } .when(True);
    }
    vop(&[MASK], &[B64, B64]).compare(Domain::Unsigned) => {
        v_cmp_f_u64  { gfx9: 0x0e8, gfx10: 0x0e0, gfx11: 0x058 } .when(False);
        v_cmp_lt_u64 { gfx9: 0x0e9, gfx10: 0x0e1, gfx11 gfx12: 0x059 } .when(Lt);
        v_cmp_eq_u64 { gfx9: 0x0ea, gfx10: 0x0e2, gfx11 gfx12: 0x05a } .when(Eq);
        v_cmp_le_u64 { gfx9: 0x0eb, gfx10: 0x0e3, gfx11 gfx12: 0x05b } .when(Le);
        v_cmp_gt_u64 { gfx9: 0x0ec, gfx10: 0x0e4, gfx11 gfx12: 0x05c } .when(Gt);
        v_cmp_ne_u64 { gfx9: 0x0ed, gfx10: 0x0e5, gfx11 gfx12: 0x05d } .when(Lg);
        v_cmp_ge_u64 { gfx9: 0x0ee, gfx10: 0x0e6, gfx11 gfx12: 0x05e } .when(Ge);
        v_cmp_t_u64  { gfx9: 0x0ef, gfx10: 0x0e7, gfx11: 0x05f } .when(True);
    }
    vop(&[MASK], &[B64, B64]).compare(Domain::Unsigned).writes(EXEC) => {
        v_cmpx_f_u64  { gfx9: 0x0f8, gfx10: 0x0f0, gfx11: 0x0d8 } .when(False);
        v_cmpx_lt_u64 { gfx9: 0x0f9, gfx10: 0x0f1, gfx11 gfx12: 0x0d9 } .when(Lt);
        v_cmpx_eq_u64 { gfx9: 0x0fa, gfx10: 0x0f2, gfx11 gfx12: 0x0da } .when(Eq);
        v_cmpx_le_u64 { gfx9: 0x0fb, gfx10: 0x0f3, gfx11 gfx12: 0x0db } .when(Le);
        v_cmpx_gt_u64 { gfx9: 0x0fc, gfx10: 0x0f4, gfx11 gfx12: 0x0dc } .when(Gt);
        v_cmpx_ne_u64 { gfx9: 0x0fd, gfx10: 0x0f5, gfx11 gfx12: 0x0dd } .when(Lg);
        v_cmpx_ge_u64 { gfx9: 0x0fe, gfx10: 0x0f6, gfx11 gfx12: 0x0de } .when(Ge);
        v_cmpx_t_u64  { gfx9: 0x0ff, gfx10: 0x0f7, gfx11: 0x0df } .when(True);
    }
    vop(&[MASK], &[F16, B16]).compare(Domain::Float).when(Class).lacks(CLAMP) => {
        v_cmp_class_f16  { gfx9: 0x014, gfx10: 0x08f, gfx11 gfx12: 0x07d };
        v_cmpx_class_f16 { gfx9: 0x015, gfx10: 0x09f, gfx11 gfx12: 0x0fd } .writes(EXEC);
    }
    vop(&[MASK], &[F32, B32]).compare(Domain::Float).when(Class).lacks(CLAMP) => {
        v_cmp_class_f32  { gfx9: 0x010, gfx10: 0x088, gfx11 gfx12: 0x07e };
        v_cmpx_class_f32 { gfx9: 0x011, gfx10: 0x098, gfx11 gfx12: 0x0fe } .writes(EXEC);
    }
    vop(&[MASK], &[F64, B32]).compare(Domain::Float).when(Class).lacks(CLAMP) => {
        v_cmp_class_f64  { gfx9: 0x012, gfx10: 0x0a8, gfx11 gfx12: 0x07f };
        v_cmpx_class_f64 { gfx9: 0x013, gfx10: 0x0b8, gfx11 gfx12: 0x0ff } .writes(EXEC);
    }
}

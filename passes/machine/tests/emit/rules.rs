//! Each rule of the checker: a fault that it reports and that the group `emit` fixes, and near
//! misses that are neither reported nor changed. The figures are the hardware's, so a near miss
//! often lies one instruction beyond the window.

use crate::{
    NO_HINTS, NOT_DONE, assert_adds, before_and_after, code, configs, findings, finish, words,
};
use pretty_assertions::assert_eq;
use shc_isa::hazards::Level::{self, Error, Pedantic, Warning};
use shc_isa::hazards::{CheckOptions, check, rule_names};

struct Case {
    rule: &'static str,
    on: &'static str,
    level: Level,
    /// The statements that start with `+` are the fix.
    faults: &'static [&'static str],
    near_misses: &'static [&'static str],
}

const fn case(
    (rule, on, level): (&'static str, &'static str, Level),
    faults: &'static [&'static str],
    near_misses: &'static [&'static str],
) -> Case {
    Case {
        rule,
        on,
        level,
        faults,
        near_misses,
    }
}

#[rustfmt::skip]
const WAITS: &[Case] = &[
    case(("wait", "gfx9 gfx10 gfx11", Error), &[
        "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0); v_mov_b32 v2, v1",
        "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0); v_mov_b32 v1, 0",
        "global_load_dwordx2 v[2:3], v0, s[0:1]; global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(1); v_mov_b32 v4, v3",
        "s_load_dword s2, s[0:1], 0; s_load_dword s3, s[0:1], 4; +s_waitcnt lgkmcnt(0); s_mov_b32 s4, s2",
        "ds_read_b32 v1, v0; ds_write_b32 v0, v2; +s_waitcnt lgkmcnt(1); v_mov_b32 v2, v1",
        "ds_read_b32 v1, v0; +s_waitcnt lgkmcnt(0); global_load_dword v1, v0, s[0:1]",
        "flat_load_dword v1, v[2:3]; +s_waitcnt vmcnt(0) lgkmcnt(0); v_mov_b32 v2, v1",
        "global_load_dword v1, v0, s[0:1]; 62 * global_load_dword v2, v0, s[0:1]; +s_waitcnt vmcnt(62); v_mov_b32 v3, v1",
    ], &[
        "global_load_dword v1, v0, s[0:1]; v_mov_b32 v0, v2",
        "global_store_dword v0, v1, s[0:1]; v_mov_b32 v1, 0",
        "2 * global_load_dword v1, v0, s[0:1]",
        "ds_write_b32 v0, v1; ds_read_b32 v1, v0",
    ]),
    case(("wait", "gfx9", Error), &[
        "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v2, s[0:1]; +s_waitcnt vmcnt(1); v_mov_b32 v3, v1",
    ], &[]),
    case(("wait", "gfx9", Warning), &[
        "ds_read_b32 v1, v0; 15 * ds_write_b32 v0, v2; +s_waitcnt lgkmcnt(14); v_mov_b32 v3, v1",
        "ds_read_b32 v1, v0; 300 * ds_write_b32 v0, v2; +s_waitcnt lgkmcnt(14); v_mov_b32 v3, v1",
    ], &[]),
    case(("wait", "gfx9 gfx10 gfx11", Warning), &[
        "global_load_dword v1, v0, s[0:1]; 63 * global_load_dword v2, v0, s[0:1]; +s_waitcnt vmcnt(62); v_mov_b32 v3, v1",
    ], &["70 * global_load_dword v1, v0, s[0:1]"]),
    case(("wait", "gfx10 gfx11", Error), &[
        "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v2, s[0:1]; +s_waitcnt vmcnt(0); v_mov_b32 v3, v1",
        "ds_read_b32 v1, v0; 15 * ds_write_b32 v0, v2; +s_waitcnt lgkmcnt(15); v_mov_b32 v3, v1",
    ], &[]),
    case(("wait", "gfx12", Error), &[
        "global_load_b32 v1, v0, s[0:1]; +s_wait_loadcnt 0; global_load_b32 v1, v0, s[0:1]",
        "s_load_b32 s2, s[0:1], 0; +s_wait_kmcnt 0; s_mov_b32 s4, s2",
        "ds_load_b32 v1, v0; s_load_b32 s2, s[0:1], 0; ds_load_b32 v2, v0; +s_wait_dscnt 1; v_mov_b32 v3, v1",
        "global_load_b32 v1, v0, s[0:1]; ds_load_b32 v2, v0; +s_wait_loadcnt_dscnt 0; v_add_f32 v3, v1, v2",
    ], &["global_load_b32 v1, v0, s[0:1]; global_load_b32 v2, v0, s[0:1]"]),
    case(("wait", "gfx900", Error), &[
        "image_sample v1, v0, s[0:7], s[8:11] dmask:1; +s_waitcnt vmcnt(0); image_load v1, v0, s[0:7] dmask:1",
    ], &["2 * image_sample v1, v0, s[0:7], s[8:11] dmask:1"]),
    case(("wait", "gfx10 gfx11", Error), &[
        "image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D; image_load v2, v0, s[0:7] dmask:1 dim:1D; +s_waitcnt vmcnt(1); v_mov_b32 v3, v1",
        "image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D; +s_waitcnt vmcnt(0); image_load v1, v0, s[0:7] dmask:1 dim:1D",
        "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0); image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D",
        "global_load_dword v2, v0, s[0:1]; +s_waitcnt vmcnt(0); image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D",
        "image_load v[1:2], v0, s[0:7] dmask:1 dim:1D tfe; +s_waitcnt vmcnt(0); v_mov_b32 v3, v2",
    ], &[
        "2 * image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D",
        "global_load_dword v1, v0, s[0:1]; image_load v1, v0, s[0:7] dmask:1 dim:1D",
        "global_load_dword v3, v0, s[0:1]; image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D",
    ]),
    case(("wait", "gfx1030 gfx11", Error), &[
        "image_bvh_intersect_ray v[12:15], v[0:10], s[0:3]; +s_waitcnt vmcnt(0); image_sample v12, v0, s[0:7], s[8:11] dmask:1 dim:1D",
    ], &[]),
    case(("wait", "gfx12", Error), &[
        "image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D; image_load v2, v0, s[0:7] dmask:1 dim:1D; +s_wait_samplecnt 0; v_mov_b32 v3, v1",
        "image_load v2, v0, s[0:7] dmask:1 dim:1D; image_sample v1, v0, s[0:7], s[8:11] dmask:1 dim:1D; +s_wait_loadcnt 0; v_mov_b32 v3, v2",
        "image_msaa_load v[4:7], v[0:2], s[0:7] dmask:1 dim:2D_MSAA; +s_wait_samplecnt 0; v_mov_b32 v3, v7",
        "image_bvh_intersect_ray v[12:15], v[0:10], s[0:3]; +s_wait_bvhcnt 0; v_mov_b32 v3, v12",
        "image_bvh8_intersect_ray v[12:21], v[0:10], s[0:3]; +s_wait_bvhcnt 0; v_mov_b32 v3, v9",
    ], &["image_bvh8_intersect_ray v[12:21], v[0:10], s[0:3]; v_mov_b32 v3, v10"]),
    case(("wait", "gfx9 gfx10 gfx11", Pedantic), &["ds_read_b32 v1, v0; +s_waitcnt lgkmcnt(0); ds_read_b32 v1, v0"], &[]),
    case(("barrier-wait", "gfx9 gfx10 gfx11", Warning), &[
        "ds_write_b32 v0, v1; +s_waitcnt lgkmcnt(0); s_barrier",
    ], &["global_load_dword v1, v0, s[0:1]; s_barrier"]),
];

#[rustfmt::skip]
const GFX9: &[Case] = &[
    case(("valu-sgpr-vmem", "gfx9", Error), &[
        "v_readfirstlane_b32 s1, v0; +s_nop 4; global_load_dword v1, v0, s[0:1]",
        "v_readfirstlane_b32 s1, v0; 4 * SALU; +s_nop 0; global_load_dword v1, v0, s[0:1]",
    ], &[
        "v_readfirstlane_b32 s1, v0; 5 * SALU; global_load_dword v1, v0, s[0:1]",
        "v_readfirstlane_b32 s2, v0; global_load_dword v1, v0, s[0:1]",
        "s_mov_b32 s1, 0; global_load_dword v1, v0, s[0:1]",
    ]),
    case(("valu-sgpr-vmem", "gfx900", Pedantic), &["v_cmpx_eq_u32 vcc, 0, v0; +s_nop 4; global_load_dword v1, v0, s[0:1]"], &[]),
    case(("valu-sgpr-vmem", "gfx942", Error), &["v_cmpx_eq_u32 vcc, 0, v0; +s_nop 4; global_load_dword v1, v0, s[0:1]"], &[]),
    case(("valu-sgpr-lane", "gfx9", Error), &[
        "v_readfirstlane_b32 s1, v0; 2 * SALU; +s_nop 1; v_readlane_b32 s2, v1, s1",
        "v_readfirstlane_b32 s1, v0; 3 * SALU; +s_nop 0; v_writelane_b32 v1, 0, s1",
    ], &[
        "v_readfirstlane_b32 s1, v0; 4 * SALU; v_readlane_b32 s2, v1, s1",
        "v_readfirstlane_b32 s1, v0; 2 * SALU; v_writelane_b32 v1, s1, 0",
    ]),
    case(("valu-vcc-div-fmas", "gfx9", Error), &[
        "v_cmp_eq_u32 vcc, 0, v0; 2 * SALU; +s_nop 1; v_div_fmas_f32 v1, v2, v3, v4",
    ], &[
        "v_cmp_eq_u32 vcc, 0, v0; 4 * SALU; v_div_fmas_f32 v1, v2, v3, v4",
        "s_mov_b64 vcc, 0; v_div_fmas_f32 v1, v2, v3, v4",
    ]),
    case(("valu-exec-dpp", "gfx9", Error), &["v_cmpx_eq_u32 vcc, 0, v0; +s_nop 4; v_mov_b32 v1, v2 row_shr:1"], &[
        "v_cmpx_eq_u32 vcc, 0, v0; 5 * VALU; v_mov_b32 v1, v2 row_shr:1",
        "s_mov_b64 exec, 1; v_mov_b32 v1, v2 row_shr:1",
    ]),
    case(("valu-vgpr-dpp", "gfx9", Error), &["v_mov_b32 v2, 0; +s_nop 1; v_mov_b32 v1, v2 row_shr:1"], &[
        "v_mov_b32 v2, 0; 2 * SALU; v_mov_b32 v1, v2 row_shr:1",
        "v_mov_b32 v3, 0; v_mov_b32 v1, v2 row_shr:1",
    ]),
    case(("valu-vgpr-dpp", "gfx900", Pedantic), &[
        "v_mov_b32 v1, 0; +s_nop 1; v_mov_b32 v1, v2 row_shr:1",
        "v_mov_b32 v3, 0; +s_nop 1; v_add_f32 v1, v2, v3 row_shr:1",
    ], &[]),
    case(("valu-vgpr-dpp", "gfx942", Error), &["v_mov_b32 v1, 0; +s_nop 1; v_mov_b32 v1, v2 row_shr:1"], &[]),
    case(("setreg", "gfx9", Error), &[
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; +s_nop 1; s_getreg_b32 s1, hwreg(HW_REG_MODE)",
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; +s_nop 1; s_setreg_b32 hwreg(HW_REG_MODE, 4, 4), s0",
    ], &["s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; 2 * SALU; s_getreg_b32 s1, hwreg(HW_REG_MODE)"]),
    case(("setreg", "gfx900", Warning), &[
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0; +s_nop 1; s_getreg_b32 s1, hwreg(HW_REG_STATUS)",
    ], &[]),
    case(("salu-m0", "gfx9", Error), &["s_mov_b32 m0, 1; +s_nop 0; s_movrels_b32 s1, s2"], &[
        "s_mov_b32 m0, 1; SALU; s_movrels_b32 s1, s2",
        "s_mov_b32 m0, 1; v_mov_b32 v0, m0",
    ]),
    case(("store-data", "gfx900", Error), &["global_store_dwordx3 v0, v[4:6], s[0:1]; +s_nop 0; v_mov_b32 v5, 0"], &[
        "global_store_dwordx2 v0, v[4:5], s[0:1]; v_mov_b32 v5, 0",
        "global_store_dwordx3 v0, v[4:6], s[0:1]; v_mov_b32 v0, v5",
        "buffer_store_dwordx4 v[4:7], off, s[0:3], s4; v_mov_b32 v5, 0",
    ]),
    case(("vskip", "gfx9", Warning), &["s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0; +s_nop 1; VALU"], &[
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 28), s0; VALU",
    ]),
];

#[rustfmt::skip]
const GFX942: &[Case] = &[
    case(("store-data", "gfx942", Error), &["buffer_store_dwordx4 v[4:7], off, s[0:3], 0; +s_nop 1; v_mov_b32 v5, 0"], &[
        "buffer_store_dwordx4 v[4:7], off, s[0:3], 0; 2 * SALU; v_mov_b32 v5, 0",
    ]),
    case(("store-data", "gfx942", Warning), &["buffer_store_dwordx4 v[4:7], off, s[0:3], s4; +s_nop 0; v_mov_b32 v5, 0"], &[]),
    case(("valu-sgpr-valu", "gfx942", Error), &[
        "v_cmp_eq_u32 vcc, 0, v0; +s_nop 1; v_cndmask_b32 v1, v2, v3, vcc",
        "v_readfirstlane_b32 s1, v0; +s_nop 1; v_mov_b32 v1, s1",
    ], &["v_readfirstlane_b32 s1, v0; 2 * SALU; v_mov_b32 v1, s1", "v_readfirstlane_b32 s1, v0; s_mov_b32 s2, s1"]),
    case(("valu-vgpr-readlane", "gfx942", Error), &["v_mov_b32 v0, 1; +s_nop 0; v_readfirstlane_b32 s1, v0"], &[
        "v_mov_b32 v0, 1; SALU; v_readfirstlane_b32 s1, v0",
    ]),
    case(("valu-exec-lane", "gfx942", Error), &["v_cmpx_eq_u32 vcc, 0, v0; +s_nop 3; v_readfirstlane_b32 s1, v0"], &[
        "s_mov_b64 exec, 1; v_readfirstlane_b32 s1, v0",
    ]),
    case(("trans-use", "gfx942", Error), &["v_rcp_f32 v1, v0; +s_nop 0; v_add_f32 v2, v1, v1"], &[
        "v_rcp_f32 v1, v0; v_sqrt_f32 v2, v1",
    ]),
    case(("partial-write", "gfx942", Error), &[
        "v_mov_b32_sdwa v1, v0 dst_sel:WORD_1; +s_nop 0; v_add_f32 v2, v1, v1",
        "v_fma_f16 v1, v0, v0, v0 op_sel:[0,0,0,1]; +s_nop 0; v_mov_b32 v1, 0",
    ], &["v_mov_b32_sdwa v1, v0 src0_sel:WORD_1; v_add_f32 v2, v1, v1"]),
    case(("dot-result", "gfx942", Error), &[
        "v_dot4_u32_u8 v1, v2, v3, 0; +s_nop 2; v_mov_b32 v4, v1",
        "v_dot4_u32_u8 v1, v2, v3, 0; +s_nop 2; v_dot4_u32_u8 v4, v1, v3, 0",
        "v_dot4_u32_u8 v1, v2, v3, 0; +s_nop 2; v_dot4_i32_i8 v4, v2, v3, v1",
    ], &["v_dot4_u32_u8 v1, v2, v3, 0; v_dot4_u32_u8 v1, v2, v3, v1"]),
    case(("valu-vgpr-mfma", "gfx942", Error), &[
        "v_mov_b32 v1, 0; +s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0",
        "v_accvgpr_write_b32 a1, 0; +s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]",
    ], &["v_mov_b32 v4, 0; v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], a[4:7]"]),
    case(("valu-exec-mfma", "gfx942", Error), &[
        "v_cmpx_eq_u32 vcc, 0, v0; +s_nop 3; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0",
    ], &["s_mov_b64 exec, -1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0"]),
    case(("mfma-addend", "gfx942", Error), &[
        "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0; +s_nop 4; v_mfma_f32_16x16x16_f16 a[8:11], v[0:1], v[2:3], a[2:5]",
        "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0; +s_nop 7; v_mfma_f32_16x16x4_f32 a[8:11], v0, v1, a[2:5]",
    ], &["2 * v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]"]),
    case(("mfma-result", "gfx942", Error), &[
        "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0; +s_nop 6; v_accvgpr_read_b32 v4, a3",
        "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0; +s_nop 10; global_store_dword v0, a9, s[0:1]",
        "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0; +s_nop 9; v_mov_b32 v4, 0",
        "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0; +s_nop 9; v_mfma_f32_16x16x4_f32 a[0:3], v4, v1, 0",
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0; +s_nop 6; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[6:7], 0",
    ], &["v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0; 7 * SALU; v_accvgpr_read_b32 v4, a3"]),
    case(("mfma-addend-overwrite", "gfx942", Error), &[
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]; +s_nop 2; v_mov_b32 v9, 0",
    ], &[
        "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]; v_mov_b32 v1, 0",
        "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, v[8:11]; v_mov_b32 v9, 0",
    ]),
];

#[rustfmt::skip]
const GFX10: &[Case] = &[
    case(("writelane-scattered", "gfx1010", Warning), &[
        "v_writelane_b32 v9, s0, 0; +s_nop 0; image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D",
    ], &[
        "v_writelane_b32 v9, s0, 0; SALU; image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D",
        "v_writelane_b32 v9, s0, 0; image_load v1, v[2:3], s[0:7] dmask:1 dim:2D",
    ]),
    case(("vmem-sgpr-overwrite", "gfx1010", Error), &[
        "global_load_dword v1, v0, s[0:1]; 9 * SALU; +s_waitcnt_depctr depctr_vm_vsrc(0); s_mov_b32 s1, 0",
        "global_store_dword v0, v1, s[0:1]; +s_waitcnt_depctr depctr_vm_vsrc(0); s_load_dword s1, s[2:3], 0",
        "ds_write_b32 v0, v1; +s_waitcnt_depctr depctr_vm_vsrc(0); s_mov_b32 exec_lo, 0",
    ], &["global_load_dword v1, v0, s[0:1]; VALU; s_mov_b32 s1, 0", "global_load_dword v1, v0, s[0:1]; s_mov_b32 s2, s1"]),
    case(("vmem-sgpr-overwrite", "gfx1010", Pedantic), &[
        "global_load_dword v1, v0, s[0:1]; s_waitcnt vmcnt(0); +s_waitcnt_depctr depctr_vm_vsrc(0); s_mov_b32 s1, 0",
    ], &[]),
    case(("smem-sgpr-overwrite", "gfx1010", Error), &[
        "s_load_dword s2, s[0:1], 0; 9 * VALU; +s_mov_b32 null, 0; v_readfirstlane_b32 s1, v0",
    ], &[
        "s_load_dword s2, s[0:1], 0; SALU; v_readfirstlane_b32 s1, v0",
        "s_load_dword s2, s[0:1], 0; s_waitcnt lgkmcnt(0); v_readfirstlane_b32 s1, v0",
    ]),
    case(("exec-overwrite", "gfx1010", Error), &[
        "s_mov_b32 s0, exec_lo; +s_waitcnt_depctr depctr_sa_sdst(0); v_cmpx_eq_u32 0, v0",
    ], &["s_mov_b32 s0, exec_lo; v_cmp_eq_u32 VCC, 0, v0; v_cmpx_eq_u32 0, v0"]),
    case(("exec-overwrite", "gfx1010", Pedantic), &[
        "ds_write_b32 v0, v1; +s_waitcnt_depctr depctr_sa_sdst(0); v_cmpx_eq_u32 0, v0",
        "s_mov_b32 s0, exec_lo; v_readlane_b32 s2, v0, 0; +s_waitcnt_depctr depctr_sa_sdst(0); v_cmpx_eq_u32 0, v0",
        "s_mov_b32 s0, exec_lo; v_readfirstlane_b32 s2, v0; +s_waitcnt_depctr depctr_sa_sdst(0); v_cmpx_eq_u32 0, v0",
    ], &[]),
    case(("lds-branch-vmem", "gfx1010", Error), &[
        "ds_read_b32 v1, v0; s_cbranch_scc0 end; +s_waitcnt_vscnt null, 0; global_load_dword v2, v0, s[0:1]; end:",
        "global_store_dword v0, v1, s[0:1]; s_branch on; on:; +s_waitcnt_vscnt null, 0; ds_write_b32 v0, v1",
    ], &[
        "ds_read_b32 v1, v0; global_load_dword v2, v0, s[0:1]",
        "ds_read_b32 v1, v0; s_branch on; on:; ds_read_b32 v2, v0",
    ]),
    case(("lds-branch-vmem", "gfx1010", Pedantic), &[
        "ds_read_b32 v1, v0; s_branch on; on:; +s_waitcnt_vscnt null, 0; flat_load_dword v2, v[4:5]",
    ], &[]),
    case(("branch-0x3f", "gfx1010", Error), &["s_cbranch_scc0 end; +s_nop 0; 63 * SALU; end:"], &[
        "s_cbranch_scc0 end; 62 * SALU; end:",
        "s_cbranch_scc0 end; 64 * SALU; end:",
    ]),
    case(("cmpx-permlane", "gfx1010 gfx11 gfx12", Error), &[
        "v_cmpx_eq_u32 0, v0; SALU; +v_mov_b32 v2, v2; v_permlane16_b32 v1, v2, s0, s1",
    ], &["v_cmpx_eq_u32 0, v0; VALU; v_permlane16_b32 v1, v2, s0, s1"]),
    case(("cmpx-permlane", "gfx11 gfx12", Warning), &[
        "v_cmpx_eq_u32 0, v0; v_nop; +v_mov_b32 v2, v2; v_permlanex16_b32 v1, v2, s0, s1",
    ], &[]),
    case(("atomic-denorm-mode", "gfx10", Error), &["global_atomic_fmax v0, v1, s[0:1]; +s_nop 2; s_denorm_mode 0"], &[
        "global_atomic_fmax v0, v1, s[0:1]; VALU; s_denorm_mode 0",
        "global_atomic_add v0, v1, s[0:1]; s_denorm_mode 0",
    ]),
];

#[rustfmt::skip]
const GFX11: &[Case] = &[
    case(("trans-use", "gfx11", Error), &[
        "v_rcp_f32 v1, v0; 5 * VALU; 9 * SALU; +s_waitcnt_depctr depctr_va_vdst(0); v_add_f32 v2, v1, v1",
        "v_rcp_f32 v1, v0; v_rcp_f32 v3, v0; +s_waitcnt_depctr depctr_va_vdst(0); v_sqrt_f32 v2, v1",
        "top:; +s_waitcnt_depctr depctr_va_vdst(0); v_add_f32 v2, v1, v1; v_rcp_f32 v1, v0; s_cbranch_scc0 top",
    ], &[
        "v_rcp_f32 v1, v0; 6 * VALU; v_add_f32 v2, v1, v1",
        "v_rcp_f32 v1, v0; 2 * v_rcp_f32 v3, v0; v_add_f32 v2, v1, v1",
        "v_rcp_f32 v1, v0; ds_store_b32 v0, v0; v_add_f32 v2, v1, v1",
    ]),
    case(("partial-forwarding", "gfx1100-64", Error), &[
        "v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 0; +s_waitcnt_depctr depctr_va_vdst(0); v_add_f32 v3, v1, v2",
        "v_mov_b32 v1, 0; 2 * VALU; s_mov_b64 exec, -1; v_mov_b32 v2, 0; 4 * VALU; +s_waitcnt_depctr depctr_va_vdst(0); v_add_f32 v3, v1, v2",
    ], &[
        "v_mov_b32 v1, 0; v_mov_b32 v2, 0; s_mov_b64 exec, -1; v_add_f32 v3, v1, v2",
        "v_mov_b32 v1, 0; 3 * VALU; s_mov_b64 exec, -1; v_mov_b32 v2, 0; v_add_f32 v3, v1, v2",
        "v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 0; 5 * VALU; v_add_f32 v3, v1, v2",
    ]),
    case(("partial-forwarding", "gfx1100-64", Pedantic), &[
        "v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 0; +s_waitcnt_depctr depctr_va_vdst(0); v_mov_b32 v1, v2 row_shr:1",
    ], &["v_mov_b32 v1, 0; s_mov_b64 exec, -1; v_mov_b32 v2, 0; v_mov_b32 v1, v2"]),
    case(("trans-use", "gfx11", Pedantic), &[
        "v_rcp_f32 v1, v0; +s_waitcnt_depctr depctr_va_vdst(0); v_mov_b32 v1, v2 row_shr:1",
    ], &["v_rcp_f32 v1, v0; v_mov_b32 v1, v2"]),
    case(("mask-overwrite", "gfx1100-64", Error), &[
        "v_cndmask_b32 v1, 0, 1, s[2:3]; s_mov_b64 s[2:3], 0; +s_waitcnt_depctr depctr_sa_sdst(0); s_mov_b32 s4, s2",
        "v_cndmask_b32 v1, 0, 1, s[2:3]; v_readfirstlane_b32 s2, v0; +s_waitcnt_depctr depctr_va_sdst(0); v_mov_b32 v2, s2",
        "v_cndmask_b32 v1, 0, 1, vcc; v_cmp_eq_u32 vcc, 0, v0; +s_waitcnt_depctr depctr_va_vcc(0); v_cndmask_b32 v2, 0, 1, vcc",
    ], &["v_mov_b32 v1, s2; s_mov_b64 s[2:3], 0; s_mov_b32 s4, s2"]),
    case(("mask-overwrite", "gfx1100-64", Pedantic), &[
        "v_cndmask_b32 v1, 0, 1, s[2:3]; v_mov_b32 v2, s8; s_mov_b64 s[2:3], 0; +s_waitcnt_depctr depctr_sa_sdst(0); s_mov_b32 s4, s2",
    ], &[]),
    // A result that the next WMMA takes as A or as B needs a VALU instruction between them; as C it
    // needs nothing, whatever the ops, the modifiers and the second result.
    case(("wmma-factor", "gfx1100-32", Error), &[
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; +v_nop; v_wmma_f32_16x16x16_bf16 v[8:15], v[0:7], v[56:63], v[8:15]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; +v_nop; v_wmma_f32_16x16x16_bf16 v[8:15], v[56:63], v[0:7], v[8:15]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; SALU; +v_nop; v_wmma_f32_16x16x16_f16 v[16:23], v[7:14], v[56:63], v[16:23]",
    ], &[
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; VALU; v_wmma_f32_16x16x16_bf16 v[8:15], v[0:7], v[56:63], v[8:15]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; VALU; v_wmma_f32_16x16x16_bf16 v[8:15], v[56:63], v[0:7], v[8:15]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_bf16 v[0:7], v[56:63], v[64:71], v[0:7]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; VALU; v_wmma_f32_16x16x16_bf16 v[0:7], v[56:63], v[64:71], v[0:7]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_f16 v[0:7], v[56:63], v[64:71], v[0:7]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_f16 v[8:15], v[56:63], v[64:71], v[0:7]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_f16 v[0:7], v[56:63], v[64:71], v[0:7] neg_lo:[0,0,1] neg_hi:[0,0,1]",
        "v_wmma_f32_16x16x16_bf16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_f16 v[0:7], v[56:63], v[64:71], v[0:7]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_wmma_f32_16x16x16_bf16 v[0:7], v[56:63], v[64:71], v[0:7] neg_lo:[0,0,1] neg_hi:[0,0,1]",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:47], v[48:55], v[0:7]; v_mov_b32 v8, v0",
    ]),
    case(("wmma-factor", "gfx1200-32", Error), &[
        "v_wmma_f32_16x16x16_f16 v[0:7], v[40:43], v[44:47], v[0:7]; +v_nop; v_wmma_f32_16x16x16_f16 v[8:15], v[4:7], v[44:47], v[8:15]",
    ], &["2 * v_wmma_f32_16x16x16_f16 v[0:7], v[40:43], v[44:47], v[0:7]"]),
    case(("vgpr-release", "gfx11 gfx12", Error), &["SALU; +s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"], &[
        "SALU; s_sendmsg sendmsg(MSG_INTERRUPT)",
    ]),
    case(("wait", "gfx11", Error), &[
        "scratch_store_b32 v0, v1, off; s_nop 0; +s_waitcnt_vscnt null, 0; +s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
    ], &["global_store_b32 v0, v1, s[0:1]; s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"]),
];

#[rustfmt::skip]
const GFX12: &[Case] = &[
    case(("sgpr-overwrite", "gfx12", Error), &[
        "v_mov_b32 v1, s3; s_mov_b32 s2, 0; 9 * SALU; +s_wait_alu depctr_sa_sdst(0); s_mov_b32 s4, s2",
        "v_mov_b32 v1, s2; s_mov_b32 s2, 0; 10 * SALU; +s_wait_alu depctr_sa_sdst(0); v_mov_b32 v1, s2",
        "v_mov_b32 v1, s2; v_readfirstlane_b32 s2, v0; +s_wait_alu depctr_va_sdst(0); v_mov_b32 v1, s2",
        "v_cndmask_b32 v1, 0, 1, VCC; v_cmp_eq_u32 VCC, 0, v0; +s_wait_alu depctr_va_vcc(0); v_cndmask_b32 v2, 0, 1, VCC",
    ], &[
        "v_mov_b32 v1, s4; s_mov_b32 s2, 0; v_mov_b32 v1, s2",
        "v_mov_b32 v1, s2; s_mov_b32 s2, 0; s_load_b32 s8, s[0:1], 0; v_mov_b32 v1, s2",
        "v_mov_b32 v1, s2; v_readfirstlane_b32 s2, v0; s_mov_b32 s4, s2",
    ]),
    case(("sgpr-overwrite", "gfx12", Warning), &[
        "v_mov_b32 v1, s20; v_add_co_u32 v2, MASK, v0, v0; +s_wait_alu depctr_va_sdst(0); v_mov_b32 v1, s20",
    ], &[]),
    case(("sgpr-overwrite", "gfx12", Pedantic), &[
        "v_mov_b32 v1, s2; s_mov_b32 s2, 0; 10 * SALU; +s_wait_alu depctr_sa_sdst(0); s_mov_b32 s4, s2",
        "v_mov_b32 v1, s2; s_mov_b32 s2, 0; global_store_b32 v0, v0, s[0:1]; +s_wait_alu depctr_sa_sdst(0); v_mov_b32 v1, s2",
    ], &[]),
];

/// What the compiler never emits, or what matters only with XNACK. The group `emit` fixes neither.
#[rustfmt::skip]
const AVOIDED: &[Case] = &[
    case(("barrier-wait", "gfx900", Pedantic), &[
        "global_store_dword v0, v1, s[0:1]; +s_waitcnt vmcnt(0); s_barrier",
    ], &["VALU; s_barrier"]),
    case(("xnack-replay", "gfx9 gfx1010", Error), &[
        "s_load_dword s2, s[0:1], 0; +s_nop 0; s_load_dword s0, s[4:5], 0",
    ], &["s_load_dword s2, s[0:1], 0; s_load_dword s3, s[0:1], 4"]),
    case(("xnack-replay", "gfx9", Error), &[
        "global_load_dword v0, v0, s[0:1]; +s_nop 0; global_load_dword v2, v3, s[0:1]",
        "global_load_dword v1, v0, s[0:1]; +s_nop 0; global_store_dword v0, v2, s[0:1]",
    ], &["global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]"]),
    case(("barrier-wait", "gfx10 gfx11", Warning), &[
        "ds_write_b32 v0, v1; +s_waitcnt_depctr depctr_vm_vsrc(0); s_barrier",
        "s_waitcnt_depctr depctr_vm_vsrc(0); ds_write_b32 v0, v1; s_waitcnt_depctr depctr_vm_vsrc(1); s_barrier",
    ], &[]),
    case(("vopd-parity", "gfx1100-32", Pedantic), &[
        "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v4",
        "v_dual_add_f32 v0, v2, v5 :: v_dual_add_f32 v1, v3, v7",
    ], &["v_dual_add_f32 v0, v2, v5 :: v_dual_add_f32 v1, v3, v6", "v_dual_mov_b32 v0, v3 :: v_dual_mov_b32 v1, v0"]),
    case(("vopd-overwrite", "gfx1200-32", Warning), &["v_dual_mov_b32 v0, v3 :: v_dual_add_f32 v1, v2, v0"], &[
        "v_dual_add_f32 v1, v2, v0 :: v_dual_mov_b32 v0, v3",
        "v_dual_add_f32 v0, v2, v5 :: v_dual_add_f32 v1, v4, v7",
    ]),
    case(("dpp-reversed", "gfx", Warning), &["v_subrev_u32 v1, v2, v3 row_shr:1"], &[
        "v_sub_u32 v1, v2, v3 row_shr:1",
        "v_subrev_f32 v1, v2, v3 row_shr:1",
        "v_subrev_u32 v1, v2, v3",
    ]),
    case(("dpp-reversed", "gfx9 gfx10", Warning), &["v_lshlrev_b32 v1, v2, v3 row_shr:1"], &[]),
    case(("dpp-reversed", "gfx11 gfx12", Warning), &[], &["v_lshlrev_b32 v1, v2, v3 row_shr:1"]),
    case(("scattered-length", "gfx1010", Error), &[
        "image_sample_d v1, [v2, v4, v6, v8, v10, v12], s[0:7], s[8:11] dmask:1 dim:2D",
    ], &["image_sample_c_l v1, [v2, v4, v6, v8, v10], s[0:7], s[8:11] dmask:1 dim:3D"]),
    case(("scattered-clause", "gfx1010", Error), &[
        "s_clause 1; image_load v5, v0, s[0:7] dmask:1 dim:1D; image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D",
    ], &["s_clause 1; 2 * image_load v5, v0, s[0:7] dmask:1 dim:1D; image_load v1, [v4, v2], s[0:7] dmask:1 dim:2D"]),
    case(("prefetch", "gfx1010", Error), &["s_inst_prefetch 1"], &["s_nop 1"]),
    case(("flat-offset", "gfx1010", Error), &["flat_load_dword v1, v[2:3] offset:4"], &["flat_load_dword v1, v[2:3]"]),
    case(("scratch-offset", "gfx9", Error), &["scratch_load_dword v1, off, s0 offset:-4"], &["scratch_load_dword v1, off, s0 offset:4"]),
    case(("scratch-offset", "gfx1010", Error), &["scratch_load_ubyte v1, v0, off offset:-3"], &["scratch_load_ubyte v1, v0, off offset:-4"]),
    case(("mad64-overlap", "gfx11", Error), &["v_mad_u64_u32 v[0:1], null, v1, v2, 0"], &["v_mad_u64_u32 v[0:1], null, v2, v3, 0"]),
    case(("wmma-overlap", "gfx1100-32", Warning), &["v_wmma_f32_16x16x16_f16 v[0:7], v[0:7], v[8:15], v[16:23]"], &[
        "v_wmma_f32_16x16x16_f16 v[0:7], v[16:23], v[8:15], v[0:7]",
    ]),
];

#[rustfmt::skip]
const GRAPHICS: &[Case] = &[
    case(("wait", "gfx900 gfx10 gfx11", Error), &[
        "exp mrt0 v0, v1, off, v3; +s_waitcnt expcnt(0); v_mov_b32 v3, 0",
        "exp mrt0 v0, v1, off, v3; +s_waitcnt expcnt(0); s_mov_b32 exec_lo, 1",
        "exp pos0 v0, v1, v2, v3; +s_waitcnt expcnt(0); global_load_dword v2, v4, s[0:1]",
        "exp pos0 v0, v0, v0, v0; exp pos1 v1, v1, v1, v1; +s_waitcnt expcnt(1); v_mov_b32 v0, 0",
        "exp pos0 v0, v0, v0, v0; exp pos1 v1, v1, v1, v1; +s_waitcnt expcnt(0); s_mov_b32 exec_lo, 1",
        "global_load_dword v2, v4, s[0:1]; +s_waitcnt vmcnt(0); exp pos0 v0, v1, v2, v3",
    ], &["exp mrt0 v0, v1, off, v3; v_mov_b32 v2, v3; s_mov_b32 s0, exec_lo"]),
    case(("wait", "gfx900 gfx10", Error), &[
        "exp pos0 v0, v0, v0, v0; exp param0 v1, v1, v1, v1; +s_waitcnt expcnt(0); v_mov_b32 v0, 0",
        "exp mrt0 v0, v0, v1, v1 compr; +s_waitcnt expcnt(0); v_interp_mov_f32 v1, p0, attr0.x",
    ], &[]),
    case(("wait", "gfx11", Error), &[
        "lds_param_load v2, attr0.x; +s_waitcnt expcnt(0); v_mov_b32 v3, v2",
        "lds_param_load v2, attr0.x; +s_waitcnt expcnt(0); lds_param_load v2, attr0.y",
        "exp mrt0 v2, v2, v2, v2; +s_waitcnt expcnt(0); lds_direct_load v2",
    ], &[]),
    case(("wait", "gfx12", Error), &[
        "export mrt0 v0, v1, off, v3; +s_wait_expcnt 0; v_mov_b32 v3, 0",
    ], &[]),
    case(("wait", "gfx11 gfx12", Error), &[], &[
        "lds_param_load v2, attr0.x; lds_param_load v3, attr0.y; v_interp_p10_f32 v4, v2, v0, v2 wait_exp:1; v_mov_b32 v5, v2",
        "lds_param_load v2, attr0.x; v_interp_p10_f32 v4, v5, v0, v5 wait_exp:0; v_mov_b32 v5, v2",
    ]),
    case(("salu-m0", "gfx900", Error), &["s_mov_b32 m0, s2; +s_nop 0; v_interp_p1_f32 v2, v0, attr0.x"], &[
        "s_mov_b32 m0, s2; SALU; v_interp_p1_f32 v2, v0, attr0.x",
    ]),
    case(("memory-direct-load", "gfx11", Error), &[
        "global_store_b32 v0, v2, s[0:1]; +s_waitcnt_depctr depctr_vm_vsrc(0); lds_param_load v2, attr0.x",
        "ds_load_b32 v3, v2; +s_waitcnt_depctr depctr_vm_vsrc(0); lds_param_load v2, attr0.x",
    ], &[
        "global_store_b32 v0, v2, s[0:1]; VALU; lds_param_load v2, attr0.x",
        "global_store_b32 v0, v2, s[0:1]; lds_param_load v3, attr0.x",
    ]),
    case(("trans-use", "gfx11", Error), &[], &["v_rcp_f32 v1, v0; exp mrt0 v0, v0, v0, v0; v_mov_b32 v2, v1"]),
];

/// The group `emit` fixes these in a field of the instruction, and adds none.
#[rustfmt::skip]
const FOLDED: &[Case] = &[
    case(("wait", "gfx11", Error), &[
        "lds_param_load v2, attr0.x; +s_waitcnt expcnt(0); v_interp_p10_f32 v3, v2, v0, v2 wait_exp:1",
        "lds_param_load v2, attr0.x; exp mrt0 v0, v0, v0, v0; +s_waitcnt expcnt(0); v_interp_p10_f32 v3, v2, v0, v2 wait_exp:1",
    ], &[]),
    case(("wait", "gfx12", Error), &[
        "ds_param_load v2, attr0.x; ds_param_load v3, attr0.y; +s_wait_expcnt 1; v_interp_p10_f32 v4, v2, v0, v2 wait_exp:7",
    ], &[]),
    case(("valu-direct-load", "gfx11", Error), &[
        "v_mov_b32 v3, v2; +s_waitcnt_depctr depctr_va_vdst(0); lds_param_load v2, attr0.x wait_vdst:1",
        "v_mov_b32 v2, 0; 3 * VALU; +s_waitcnt_depctr depctr_va_vdst(0); lds_param_load v2, attr0.x wait_vdst:4",
        "v_mov_b32 v2, 0; 14 * VALU; +s_waitcnt_depctr depctr_va_vdst(0); lds_direct_load v2 wait_vdst:15",
        "v_rcp_f32 v3, v2; 3 * VALU; +s_waitcnt_depctr depctr_va_vdst(0); lds_param_load v2, attr0.x wait_vdst:3",
        "v_mov_b32 v2, 0; v_rcp_f32 v4, v5; VALU; +s_waitcnt_depctr depctr_va_vdst(0); lds_param_load v2, attr0.x wait_vdst:1",
    ], &[
        "v_rcp_f32 v3, v2; lds_param_load v2, attr0.x wait_vdst:0",
        "v_mov_b32 v2, 0; 3 * VALU; lds_param_load v2, attr0.x wait_vdst:3",
        "v_mov_b32 v2, 0; 15 * VALU; lds_direct_load v2 wait_vdst:15",
        "v_rcp_f32 v3, v2; v_mov_b32 v4, v2; VALU; lds_param_load v2, attr0.x wait_vdst:1",
        "v_mov_b32 v2, 0; exp mrt0 v0, v0, v0, v0; lds_direct_load v2 wait_vdst:15",
    ]),
    case(("valu-direct-load", "gfx12", Error), &[
        "v_mov_b32 v3, v2; +s_wait_alu depctr_va_vdst(0); ds_param_load v2, attr0.x wait_va_vdst:1",
    ], &["v_mov_b32 v3, v2; VALU; ds_param_load v2, attr0.x wait_va_vdst:1"]),
    case(("memory-direct-load", "gfx12", Error), &[
        "global_load_b32 v3, v2, s[0:1]; +s_wait_alu depctr_vm_vsrc(0); ds_param_load v2, attr0.x wait_vm_vsrc:1",
    ], &["global_load_b32 v3, v2, s[0:1]; ds_param_load v2, attr0.x wait_vm_vsrc:0"]),
];

/// No wait mends these. They are for selection to get right.
#[rustfmt::skip]
const EXPORTS: &[Case] = &[
    case(("export-order", "gfx900 gfx10 gfx11", Error), &[
        "exp mrt0 v0, v0, v0, v0 done; exp mrt1 v0, v0, v0, v0 done",
        "exp mrt0 v0, v0, v0, v0; exp mrt0 v0, v0, v0, v0 done",
        "exp mrt0 v0, v0, v0, v0; exp mrtz v0, off, off, off done",
        "exp pos0 v0, v0, v0, v0; exp pos2 v0, v0, v0, v0 done",
        "top:; exp pos0 v0, v0, v0, v0 done; s_cbranch_scc1 top",
    ], &[
        "exp mrtz v0, off, off, off; exp mrt2 v0, v0, v0, v0; exp mrt0 v0, v0, v0, v0 done",
        "s_cbranch_scc1 quit; exp mrt0 v0, v0, v0, v0 done; s_endpgm; quit:; exp mrt0 off, off, off, off done",
    ]),
    case(("export-order", "gfx10", Error), &[
        "exp prim v0, off, off, off done; s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)",
    ], &[
        "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ); exp prim v0, off, off, off done; exp pos0 v0, v0, v0, v0 done; exp param0 v0, v0, v0, v0",
    ]),
    case(("export-order", "gfx1010", Error), &[
        "s_cbranch_scc1 real; exp prim v0, off, off, off done; exp pos0 v0, v1, v2, v3 done; real:; exp prim v4, off, off, off done",
    ], &[
        "s_cbranch_scc1 real; exp prim v0, off, off, off done; exp pos0 v1, v1, v1, v1 done; real:; exp prim v4, off, off, off done",
    ]),
    case(("export-order", "gfx11", Error), &["exp dual_src_blend1 v0, v0, v0, v0 done"], &[
        "exp dual_src_blend0 v0, v0, v0, v0; exp dual_src_blend1 v0, v0, v0, v0 done",
    ]),
    case(("export-done", "gfx900 gfx10 gfx11", Error), &[
        "exp mrt0 v0, v0, v0, v0; +exp mrt1 v0, v0, v0, v0 done",
        "exp pos0 v0, v0, v0, v0; s_cbranch_scc1 end; exp pos1 v0, v0, v0, v0 done; end:",
    ], &["s_cbranch_execz end; exp pos0 v0, v0, v0, v0 done; end:"]),
    case(("attribute-wait", "gfx11", Warning), &[
        "buffer_store_b128 v[0:3], v4, s[0:3], s4 idxen; +s_waitcnt_vscnt null, 0; exp pos0 v0, v0, v0, v0 done",
    ], &["buffer_store_b128 v[0:3], v4, s[0:3], s4 offen; exp pos0 v0, v0, v0, v0 done"]),
];

fn fixed_cases() -> impl Iterator<Item = &'static Case> {
    [WAITS, GFX9, GFX942, GFX10, GFX11, GFX12, GRAPHICS]
        .into_iter()
        .flatten()
}

/// Those that hold without XNACK.
fn plain_cases() -> impl Iterator<Item = &'static Case> {
    fixed_cases().chain(FOLDED).chain(EXPORTS)
}

#[test]
fn every_rule_has_a_fault_and_a_near_miss() {
    // That rule follows only an instruction that breaks another, and has a test of its own.
    for rule in rule_names().filter(|&rule| rule != "scattered-buffer") {
        let mut cases = plain_cases()
            .chain(AVOIDED)
            .filter(|case| case.rule == rule);
        assert!(
            cases.any(|case| !case.faults.is_empty() && !case.near_misses.is_empty()),
            "{rule}"
        );
    }
}

#[test]
fn faults_are_reported_and_near_misses_are_not() {
    let mut wrong = Vec::new();
    for (case, xnack) in plain_cases()
        .map(|case| (case, false))
        .chain(AVOIDED.iter().map(|case| (case, true)))
    {
        let options = CheckOptions {
            xnack,
            ..CheckOptions::strictest()
        };
        for config in configs(case.on) {
            let mut expect = |text: &str, expected: &[(&str, Level)]| {
                let findings = check(&words(text, config), config, &options).unwrap();
                let found: Vec<_> = findings
                    .iter()
                    .filter(|finding| finding.rule != NOT_DONE || case.rule == NOT_DONE)
                    .map(|finding| (finding.rule, finding.level))
                    .collect();
                wrong.extend((found != expected).then(|| format!("{config}: {text}: {found:?}")));
            };
            for (before, after) in case.faults.iter().map(|text| before_and_after(text)) {
                expect(&before, &[(case.rule, case.level)]);
                if after != before {
                    expect(&after, &[]);
                }
            }
            case.near_misses.iter().for_each(|text| expect(text, &[]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_buffer_offset_with_bit_1_or_2_must_not_follow_a_long_scattered_address() {
    let config = configs("gfx1010")[0];
    let sample = "image_sample_d v1, [v2, v4, v6, v8, v10, v12], s[0:7], s[8:11] dmask:1 dim:2D";
    for (between, offset, is_reported) in [
        ("", 2, true),
        ("", 4, true),
        ("", 9, false),
        ("SALU; ", 4, false),
    ] {
        let text =
            format!("{sample}; {between}buffer_load_ubyte v3, off, s[0:3], 0 offset:{offset}");
        let findings = check(&words(&text, config), config, &CheckOptions::default()).unwrap();
        let mut rules = findings.iter().map(|finding| finding.rule);
        assert_eq!(
            rules.any(|rule| rule == "scattered-buffer"),
            is_reported,
            "{text}"
        );
    }
}

#[test]
fn the_last_stage_fixes_the_faults_and_leaves_the_near_misses() {
    for case in fixed_cases() {
        case.faults
            .iter()
            .chain(case.near_misses)
            .for_each(|text| assert_adds(case.on, &NO_HINTS, text));
    }
}

#[test]
fn the_last_stage_fixes_some_faults_in_the_instruction_itself() {
    for case in FOLDED {
        for config in configs(case.on) {
            for (before, _) in case.faults.iter().map(|text| before_and_after(text)) {
                // `finish` holds its output to the checker.
                let fixed = finish(&code(&before, config), &NO_HINTS);
                let size = words(&before, config).len();
                assert_eq!(fixed.code().len(), size, "{config}: {before}");
            }
        }
        for text in case.near_misses {
            assert_adds(case.on, &NO_HINTS, text);
        }
    }
}

#[test]
fn gfx1030_lacks_the_hazards_of_earlier_chips() {
    for case in GFX9
        .iter()
        .chain(GFX10)
        .filter(|case| case.rule != "atomic-denorm-mode")
    {
        for text in case.faults {
            let text = before_and_after(text)
                .0
                .replace("v_cmpx_eq_u32 vcc,", "v_cmpx_eq_u32");
            assert_adds("gfx1030-64", &NO_HINTS, &text);
        }
    }
}

#[test]
fn a_wait_for_sources_orders_lds_writes_only_within_a_compute_unit() {
    let config = configs("gfx1100")[0];
    let code = words(
        "ds_write_b32 v0, v1; s_waitcnt_depctr depctr_vm_vsrc(0); s_barrier",
        config,
    );
    let options = CheckOptions {
        wgp_mode: true,
        ..CheckOptions::default()
    };
    let rules: Vec<_> = check(&code, config, &options)
        .unwrap()
        .iter()
        .map(|finding| finding.rule)
        .collect();
    assert_eq!(rules, ["barrier-wait"]);
}

#[test]
fn a_finding_names_both_instructions_the_rule_and_the_fix() {
    let config = configs("gfx900")[0];
    let found = findings(
        &words("v_mov_b32 v2, 0; SALU; v_mov_b32 v1, v2 row_shr:1", config),
        config,
    );
    let expected = "\
0x8: error: v2: DPP reads a VGPR before a VALU write of it has landed [valu-vgpr-dpp]
    v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
0x0: note: it follows
    v_mov_b32_e32 v2, 0
  fix: put `s_nop 0` before it";
    assert_eq!(
        found.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [expected]
    );
}

//! Exports and interpolation, which only the graphics stages have.
//!
//! A channel of an attribute is `P0 + i * P10 + j * P20`, where the LDS holds the three
//! coefficients and a pixel's i and j are in VGPRs. An `interp` row has its VOP3 opcode.

rows! { $ graphics_rows:
    export(&[], &[V32, V32, V32, V32]).side_effects().exec(ExecNeed::Exact) => {
        exp { gfx9: 0 if GRAPHICS, gfx10 gfx11 gfx12: 0 } .gfx12("export");
    }
    sopp().imm(Unsigned).side_effects().flags(Flags::GRAPHICS) => {
        s_wait_event { gfx11 gfx12: 11 } .timing(Timing::Wait);
    }

    // Before gfx11 the VALU reads the coefficients from the LDS itself.
    interp(&[VF32], &[VF32]) => {
        v_interp_p1_f32   { gfx9: 0x270 if GRAPHICS, gfx10: 0x200 };
        v_interp_p2_f32   { gfx9: 0x271 if GRAPHICS, gfx10: 0x201 } .reads_def();
        v_interp_p1ll_f16 { gfx9: 0x274 if GRAPHICS, gfx10: 0x342 };
    }
    interp(&[VF32], &[]) => {
        v_interp_mov_f32 { gfx9: 0x272 if GRAPHICS, gfx10: 0x202 };
    }
    // The second source holds P0 of both halves.
    interp(&[VF32], &[VF32, VPKF]) => {
        v_interp_p1lv_f16 { gfx9: 0x275 if GRAPHICS, gfx10: 0x343 };
    }
    interp(&[VF16], &[VF32, VF32]).lacks(OMOD) => {
        v_interp_p2_legacy_f16 { gfx9: 0x276 if GRAPHICS };
        v_interp_p2_f16        { gfx9: 0x277 if GRAPHICS, gfx10: 0x35a } .takes(OP_SEL).keeps_half();
    }

    // From gfx11 on a load spreads them over the lanes of a quad. It writes all four lanes of any
    // quad that has an active one.
    lds_direct(&[V32], &[]).reads(M0).cross_lane().exec(ExecNeed::WholeQuad) => {
        lds_param_load  { gfx11 gfx12: 0 } .gfx12("ds_param_load");
        lds_direct_load { gfx11 gfx12: 1 } .gfx12("ds_direct_load");
    }
    // These take the coefficients from those lanes, active or not.
    vinterp(&[VF32], &[VF32, VF32, VF32]) => {
        v_interp_p10_f32      { gfx11 gfx12: 0 };
        v_interp_p2_f32_inreg { gfx11 gfx12: 1 } .gfx11("v_interp_p2_f32");
    }
    vinterp(&[VF32], &[VF16, VF32, VF16]).takes(OP_SEL) => {
        v_interp_p10_f16_f32     { gfx11 gfx12: 2 };
        v_interp_p10_rtz_f16_f32 { gfx11 gfx12: 4 };
    }
    vinterp(&[VF16], &[VF16, VF32, VF32]).takes(OP_SEL) => {
        v_interp_p2_f16_f32     { gfx11 gfx12: 3 };
        v_interp_p2_rtz_f16_f32 { gfx11 gfx12: 5 };
    }
}

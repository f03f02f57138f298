//! Branches, waits, barriers, hints and hardware registers.

rows! { $ control_rows:
    // Control flow.
    sopp().branch() => {
        s_branch { gfx9 gfx10: 2, gfx11 gfx12: 32 };
    }
    sopp().branch().flags(Flags::CONDITIONAL) => {
        s_cbranch_scc0   { gfx9 gfx10: 4, gfx11 gfx12: 33 } .reads(SCC);
        s_cbranch_scc1   { gfx9 gfx10: 5, gfx11 gfx12: 34 } .reads(SCC);
        s_cbranch_vccz   { gfx9 gfx10: 6, gfx11 gfx12: 35 } .reads(VCC);
        s_cbranch_vccnz  { gfx9 gfx10: 7, gfx11 gfx12: 36 } .reads(VCC);
        s_cbranch_execz  { gfx9 gfx10: 8, gfx11 gfx12: 37 } .reads(EXEC);
        s_cbranch_execnz { gfx9 gfx10: 9, gfx11 gfx12: 38 } .reads(EXEC);
    }
    sopk(&[R64], &[]).branch() => {
        s_call_b64 { gfx9: 21, gfx10: 22, gfx11 gfx12: 20 };
    }
    sop1(&[R64], &[]) => {
        s_getpc_b64 { gfx9: 28, gfx10: 31, gfx11 gfx12: 71 };
    }
    sop1(&[], &[R64]).indirect_jump() => {
        s_setpc_b64 { gfx9: 29, gfx10: 32, gfx11 gfx12: 72 };
    }
    sop1(&[R64], &[R64]).indirect_jump() => {
        s_swappc_b64 { gfx9: 30, gfx10: 33, gfx11 gfx12: 73 };
    }
    sopp().side_effects() => {
        s_endpgm     { gfx9 gfx10: 1, gfx11 gfx12: 48 } .flags(Flags::ENDS_PROGRAM);
        s_code_end   { gfx10 gfx11 gfx12: 31 } .flags(Flags::ENDS_PROGRAM);
        s_trap       { gfx9 gfx10: 18, gfx11 gfx12: 16 } .imm(Unsigned);
        s_sethalt    { gfx9 gfx10: 13, gfx11 gfx12: 2 } .imm(Unsigned);
        s_wakeup     { gfx9 gfx10: 3, gfx11 gfx12: 52 };
        s_icache_inv { gfx9 gfx10: 19, gfx11 gfx12: 60 } .cache_control();
    }
    sopp().imm(Message).message() => {
        s_sendmsg { gfx9 gfx10: 16, gfx11 gfx12: 54 } .reads(M0);
    }

    // Waits.
    sopp().wait() => {
        s_waitcnt        { gfx9 gfx10: 12, gfx11 gfx12: 9 } .imm(Waitcnt);
        s_waitcnt_depctr { gfx10: 35, gfx11 gfx12: 8 } .imm(Depctr).gfx12("s_wait_alu");
        s_wait_idle      { gfx10: 34, gfx11 gfx12: 10 };
    }
    sopk(&[], &[R32]).wait().imm(Unsigned) => {
        s_waitcnt_vscnt   { gfx10: 23, gfx11: 24 };
        s_waitcnt_vmcnt   { gfx10: 24, gfx11: 25 };
        s_waitcnt_expcnt  { gfx10: 25, gfx11: 26 };
        s_waitcnt_lgkmcnt { gfx10: 26, gfx11: 27 };
    }
    sopp().wait().imm(Unsigned) => {
        s_wait_loadcnt        { gfx12: 64 };
        s_wait_storecnt       { gfx12: 65 };
        s_wait_samplecnt      { gfx12: 66 };
        s_wait_bvhcnt         { gfx12: 67 };
        s_wait_expcnt         { gfx12: 68 };
        s_wait_dscnt          { gfx12: 70 };
        s_wait_kmcnt          { gfx12: 71 };
        s_wait_loadcnt_dscnt  { gfx12: 72 };
        s_wait_storecnt_dscnt { gfx12: 73 };
    }

    // Barriers.
    sopp().barrier() => {
        s_barrier      { gfx9 gfx10: 10, gfx11: 61 };
        s_barrier_wait { gfx12: 20 } .imm(Signed);
    }
    sop1(&[], &[S32]).barrier() => {
        s_barrier_signal { gfx12: 78 };
    }

    // Hints.
    sopp().hint() => {
        s_nop           { gfx9 gfx10 gfx11 gfx12: 0 } .imm(Unsigned);
        s_sleep         { gfx9 gfx10: 14, gfx11 gfx12: 3 } .imm(Unsigned);
        s_setprio       { gfx9 gfx10: 15, gfx11 gfx12: 53 } .imm(Unsigned);
        s_clause        { gfx10: 33, gfx11 gfx12: 5 } .imm(Unsigned);
        s_inst_prefetch { gfx10: 32, gfx11: 4 } .imm(Unsigned).gfx11("s_set_inst_prefetch_distance");
        s_delay_alu     { gfx11 gfx12: 7 } .imm(DelayAlu).timing(Timing::Wait);
    }
    sopk(&[], &[]).hint().imm(Unsigned) => {
        s_version { gfx10 gfx11 gfx12: 1 };
    }

    // Hardware registers.
    sopk(&[R32], &[]).imm(Hwreg).side_effects() => {
        s_getreg_b32 { gfx9: 17, gfx10: 18, gfx11 gfx12: 17 };
    }
    sopk(&[], &[R32]).imm(Hwreg).side_effects() => {
        s_setreg_b32 { gfx9: 18, gfx10: 19, gfx11 gfx12: 18 };
    }
    sopk(&[], &[K32]).imm(Hwreg).side_effects() => {
        s_setreg_imm32_b32 { gfx9: 20, gfx10: 21, gfx11 gfx12: 19 };
    }
    sopp().imm(Unsigned).side_effects() => {
        s_round_mode  { gfx10: 36, gfx11 gfx12: 17 };
        s_denorm_mode { gfx10: 37, gfx11 gfx12: 18 };
    }
    smem(&[R64], &[]).side_effects() => {
        s_memtime     { gfx9 gfx10: 36 };
        s_memrealtime { gfx9 gfx10: 37 };
    }
    sop1(&[R32], &[]).imm(Message).message() => {
        s_sendmsg_rtn_b32 { gfx11 gfx12: 76 };
    }
    sop1(&[R64], &[]).imm(Message).message() => {
        s_sendmsg_rtn_b64 { gfx11 gfx12: 77 };
    }
}

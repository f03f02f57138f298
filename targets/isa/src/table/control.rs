//! Branches, waits, barriers, hints and hardware registers.

family! { $ control_rows:
    // Control flow.
    sopp().branch() => {
        s_branch [2 2 2 2 32 32];
    }
    sopp().branch().flags(Flags::CONDITIONAL) => {
        s_cbranch_scc0   [4 4 4 4 33 33] .reads(SCC);
        s_cbranch_scc1   [5 5 5 5 34 34] .reads(SCC);
        s_cbranch_vccz   [6 6 6 6 35 35] .reads(VCC);
        s_cbranch_vccnz  [7 7 7 7 36 36] .reads(VCC);
        s_cbranch_execz  [8 8 8 8 37 37] .reads(EXEC);
        s_cbranch_execnz [9 9 9 9 38 38] .reads(EXEC);
    }
    sopk(&[R64], &[]).branch() => {
        s_call_b64 [21 21 22 22 20 20];
    }
    sop1(&[R64], &[]) => {
        s_getpc_b64 [28 28 31 31 71 71];
    }
    sop1(&[], &[R64]).indirect_jump() => {
        s_setpc_b64 [29 29 32 32 72 72];
    }
    sop1(&[R64], &[R64]).indirect_jump() => {
        s_swappc_b64 [30 30 33 33 73 73];
    }
    sopp().side_effects() => {
        s_endpgm     [1 1 1 1 48 48] .flags(Flags::ENDS_PROGRAM);
        s_code_end   [_ _ 31 31 31 31] .flags(Flags::ENDS_PROGRAM);
        s_trap       [18 18 18 18 16 16] .imm(Unsigned);
        s_sethalt    [13 13 13 13 2 2] .imm(Unsigned);
        s_wakeup     [3 3 3 3 52 52];
        s_icache_inv [19 19 19 19 60 60] .cache_control();
    }
    sopp().imm(Message).message() => {
        s_sendmsg [16 16 16 16 54 54] .reads(M0);
    }

    // Waits.
    sopp().wait() => {
        s_waitcnt        [12 12 12 12 9 9] .imm(Waitcnt);
        s_waitcnt_depctr [_ _ 35 35 8 8] .imm(Depctr).gfx12("s_wait_alu");
        s_wait_idle      [_ _ 34 34 10 10];
    }
    sopk(&[], &[R32]).wait().imm(Unsigned) => {
        s_waitcnt_vscnt   [_ _ 23 23 24 _];
        s_waitcnt_vmcnt   [_ _ 24 24 25 _];
        s_waitcnt_expcnt  [_ _ 25 25 26 _];
        s_waitcnt_lgkmcnt [_ _ 26 26 27 _];
    }
    sopp().wait().imm(Unsigned) => {
        s_wait_loadcnt        [_ _ _ _ _ 64];
        s_wait_storecnt       [_ _ _ _ _ 65];
        s_wait_samplecnt      [_ _ _ _ _ 66];
        s_wait_bvhcnt         [_ _ _ _ _ 67];
        s_wait_expcnt         [_ _ _ _ _ 68];
        s_wait_dscnt          [_ _ _ _ _ 70];
        s_wait_kmcnt          [_ _ _ _ _ 71];
        s_wait_loadcnt_dscnt  [_ _ _ _ _ 72];
        s_wait_storecnt_dscnt [_ _ _ _ _ 73];
    }

    // Barriers.
    sopp().barrier() => {
        s_barrier      [10 10 10 10 61 _];
        s_barrier_wait [_ _ _ _ _ 20] .imm(Signed);
    }
    sop1(&[], &[S32]).barrier() => {
        s_barrier_signal [_ _ _ _ _ 78];
    }

    // Hints.
    sopp().hint() => {
        s_nop           [0 0 0 0 0 0] .imm(Unsigned);
        s_sleep         [14 14 14 14 3 3] .imm(Unsigned);
        s_setprio       [15 15 15 15 53 53] .imm(Unsigned);
        s_clause        [_ _ 33 33 5 5] .imm(Unsigned);
        s_inst_prefetch [_ _ 32 32 4 _] .imm(Unsigned).gfx11("s_set_inst_prefetch_distance");
        s_delay_alu     [_ _ _ _ 7 7] .imm(DelayAlu).timing(Timing::Wait);
    }
    sopk(&[], &[]).hint().imm(Unsigned) => {
        s_version [_ _ 1 1 1 1];
    }

    // Hardware registers.
    sopk(&[R32], &[]).imm(Hwreg).side_effects() => {
        s_getreg_b32 [17 17 18 18 17 17];
    }
    sopk(&[], &[R32]).imm(Hwreg).side_effects() => {
        s_setreg_b32 [18 18 19 19 18 18];
    }
    sopk(&[], &[K32]).imm(Hwreg).side_effects() => {
        s_setreg_imm32_b32 [20 20 21 21 19 19];
    }
    sopp().imm(Unsigned).side_effects() => {
        s_round_mode  [_ _ 36 36 17 17];
        s_denorm_mode [_ _ 37 37 18 18];
    }
    smem(&[R64], &[]).side_effects() => {
        s_memtime     [36 36 36 36 _ _];
        s_memrealtime [37 37 37 37 _ _];
    }
    sop1(&[R32], &[]).imm(Message).message() => {
        s_sendmsg_rtn_b32 [_ _ _ _ 76 76];
    }
    sop1(&[R64], &[]).imm(Message).message() => {
        s_sendmsg_rtn_b64 [_ _ _ _ 77 77];
    }
}

//! Each fault, beside the nearest program that is sound.

use pretty_assertions::assert_eq;
use shc_gpu::Space;

use crate::*;

/// The register that is used too early, if one is.
#[track_caller]
fn unwaited(config: Config, text: &str) -> Option<String> {
    match Trial::new(config, &format!("v_mov_b32 v9, 0 | {text}"))
        .run()
        .err()?
        .kind
    {
        FaultKind::Unwaited { register, .. } => Some(register),
        other => panic!("{other}"),
    }
}

#[test]
fn a_fault_names_its_instruction_and_wave() {
    let text = "s_cmp_eq_u32 s2, 2 | s_cbranch_scc0 end | v_cmpx_le_u32 32, v0 | ds_read_b32 v1, v0 | v_not_b32 v2, v1
        end:";
    let fault = Trial::new(GFX1030, text)
        .waves(2)
        .with(|it| it.groups = 4)
        .run()
        .unwrap_err();
    assert_eq!(
        fault.to_string(),
        "v1 is used before the wait for the load at byte 0xc: `v_not_b32_e32 v2, v1` at byte 0x14, \
         in wave 1 of workgroup (2, 0, 0)"
    );
}

#[test]
fn a_wait_covers_only_the_older_loads() {
    let loads = "global_load_dword v1, v9, s[0:1] | global_load_dwordx2 v[2:3], v9, s[0:1]";
    for config in [GFX900, GFX1030] {
        let after = |rest| unwaited(config, &format!("{loads} | {rest}"));
        assert_eq!(after("s_waitcnt vmcnt(1) | v_mov_b32 v4, v1"), None);
        assert_eq!(
            after("s_waitcnt vmcnt(1) | v_mov_b32 v4, v3").unwrap(),
            "v3"
        );
        assert_eq!(
            after("s_waitcnt lgkmcnt(0) | v_mov_b32 v1, 0").unwrap(),
            "v1"
        );
    }
}

#[test]
fn stores_count_with_loads_only_on_gfx9() {
    let text =
        "global_load_dword v1, v9, s[0:1] | global_store_dword v9, v0, s[0:1] | s_waitcnt vmcnt(1)
        v_mov_b32 v2, v1";
    assert_eq!(
        [GFX900, GFX1030].map(|config| unwaited(config, text)),
        [None, Some("v1".into())]
    );
}

#[test]
fn scalar_loads_complete_in_any_order() {
    let loads = "s_load_b32 s4, s[0:1], 0 | s_load_b32 s5, s[0:1], 4";
    let text = |left| format!("{loads} | s_wait_kmcnt {left} | s_mov_b32 s6, s4");
    assert_eq!(
        [0, 1].map(|left| unwaited(GFX1200, &text(left))),
        [None, Some("s4".into())]
    );
}

#[test]
fn a_full_counter_forces_older_loads_home() {
    let text = |later| {
        format!(
            "ds_read_b32 v1, v9 | {} v_mov_b32 v2, v1",
            "ds_write_b32 v9, v0\n".repeat(later)
        )
    };
    assert_eq!(
        [14, 15].map(|later| unwaited(GFX900, &text(later))),
        [Some("v1".into()), None]
    );
}

#[test]
fn two_loads_of_one_register_need_a_wait_on_gfx12() {
    let text = "global_load_b32 v1, v9, s[0:1] | global_load_b32 v1, v9, s[0:1]";
    assert_eq!(
        [GFX1100, GFX1200].map(|config| unwaited(config, text)),
        [None, Some("v1".into())]
    );
}

#[test]
fn other_lanes_of_a_pending_register_are_free_before_gfx11() {
    let text = |load| {
        format!("s_mov_b32 exec_lo, 1 | {load} v1, v9 | s_mov_b32 exec_lo, 2 | v_mov_b32 v1, 0")
    };
    assert_eq!(unwaited(GFX1030, &text("ds_read_b32")), None);
    assert_eq!(unwaited(GFX1100, &text("ds_load_b32")).unwrap(), "v1");
}

#[test]
fn a_barrier_without_a_wait_lets_stale_data_through() {
    let read_across = |wait| {
        let text = format!(
            "v_lshlrev_b32 v2, 2, v0 | ds_write_b32 v2, v0 | {wait} | s_barrier
             v_xor_b32 v2, 128, v2 | ds_read_b32 v1, v2 | s_waitcnt lgkmcnt(0)"
        );
        Trial::of_v1(GFX1030, &text).waves(2).values()[..64].to_vec()
    };
    let exchanged: Vec<u32> = (0..64).map(|lane| lane ^ 32).collect();
    assert_eq!(read_across("s_waitcnt lgkmcnt(0)"), exchanged);
    assert_eq!(read_across("s_waitcnt_depctr depctr_vm_vsrc(0)"), exchanged);
    for too_weak in [
        "s_nop 0",
        "s_waitcnt_depctr depctr_vm_vsrc(1)",
        "s_waitcnt_depctr depctr_sa_sdst(0)",
    ] {
        assert!(read_across(too_weak).contains(&0xdead_beef), "{too_weak}");
    }
}

#[test]
fn a_wait_for_sources_orders_global_stores_but_ends_no_load() {
    const SOURCES: &str = "s_waitcnt_depctr depctr_vm_vsrc(0)";
    const WGP_MODE: u32 = 1 << 29;
    let read_across = |wait, mode: u32| {
        let text = format!(
            "v_lshlrev_b32 v2, 2, v0 | global_store_b32 v2, v0, s[0:1] offset:256 | {wait} | s_barrier
             v_xor_b32 v2, 128, v2 | global_load_b32 v1, v2, s[0:1] offset:256 | s_waitcnt vmcnt(0)"
        );
        Trial::of_v1(GFX1100, &text)
            .waves(2)
            .adjusted(move |it| it.shader.rsrc[0] |= mode)
            .values()[..64]
            .to_vec()
    };
    let exchanged: Vec<u32> = (0..64).map(|lane| lane ^ 32).collect();
    assert_eq!(read_across(SOURCES, 0), exchanged);
    assert_ne!(read_across(SOURCES, WGP_MODE), exchanged);
    assert_ne!(read_across("s_nop 0", 0), exchanged);
    let unwaited = Trial::of_v1(
        GFX1100,
        &format!("v_mov_b32 v2, 0 | ds_load_b32 v1, v2 | {SOURCES}"),
    );
    assert!(matches!(unwaited.fault(), FaultKind::Unwaited { .. }));
}

#[test]
fn accesses_end_where_their_memory_does() {
    let cases = [
        (Space::Global, "global_load_b32 v1, v9, s[0:1]", 1024),
        (Space::Global, "global_store_b32 v9, v0, s[0:1]", 1024),
        (Space::Global, "global_atomic_add_u32 v9, v0, s[0:1]", 1024),
        (Space::Global, "s_load_b32 s4, s[0:1], null", 1024),
        (Space::Lds, "ds_load_b32 v1, v9", 1024),
        (Space::Lds, "ds_store_b32 v9, v0", 1024),
        (Space::Scratch, "scratch_store_b32 v9, v0, off", 16),
    ];
    for (expected, access, size) in cases {
        let at = |offset: u32| {
            Trial::new(
                GFX1100,
                &format!("v_mov_b32 v9, 0 | {access} offset:{offset}"),
            )
            .with(|it| it.kernel.scratch_bytes = 16)
        };
        assert!(at(size - 4).run().is_ok(), "{access}");
        assert!(
            matches!(at(size).fault(), FaultKind::OutOfRange { space, .. } if space == expected),
            "{access}"
        );
    }
}

#[test]
fn scratch_needs_its_base_where_that_is_not_preset() {
    let trial = Trial::new(GFX1030, "scratch_store_dword off, v0, off")
        .with(|it| it.kernel.scratch_bytes = 16);
    assert!(matches!(
        trial.fault(),
        FaultKind::OutOfRange {
            space: Space::Scratch,
            ..
        }
    ));
}

#[test]
fn an_atomic_must_be_aligned() {
    let at = |offset| {
        Trial::new(
            GFX1030,
            &format!("v_mov_b32 v9, {offset} | ds_add_u64 v9, v[0:1]"),
        )
    };
    assert!(at(8).run().is_ok());
    assert_eq!(
        at(4).fault(),
        FaultKind::Misaligned {
            space: Space::Lds,
            address: 4,
            alignment: 8
        }
    );
}

#[test]
fn registers_must_be_declared() {
    let trial = |text| Trial::new(GFX1030, text);
    let beyond = |register: &str, declared| FaultKind::UndeclaredRegister {
        register: register.into(),
        declared,
    };
    assert!(
        trial("v_lshlrev_b64 v[14:15], s7, v[0:1] | s_mov_b32 m0, 14 | v_movrels_b32 v1, v1")
            .run()
            .is_ok()
    );
    assert_eq!(
        trial("v_lshlrev_b64 v[15:16], 1, v[0:1]").fault(),
        beyond("v16", 16)
    );
    assert_eq!(
        Trial::new(GFX900, "v_mov_b32 v1, s16")
            .with(|it| it.kernel.sgprs = 8)
            .fault(),
        beyond("s16", 16)
    );
    assert_eq!(
        trial("s_mov_b32 m0, 15 | v_movrels_b32 v1, v1").fault(),
        beyond("v16", 16)
    );
}

#[test]
fn both_halves_cannot_write_a_shared_vgpr_at_once() {
    let trial = Trial::new(GFX1010, "v_mov_b32 v16, v0").with(|it| it.kernel.shared_vgprs = 8);
    assert_eq!(
        trial.fault(),
        FaultKind::SharedVgprConflict {
            register: "v16".into(),
            lane: 0
        }
    );
}

#[test]
fn a_barrier_needs_a_signal_from_every_wave_that_lives() {
    let first_wave_skips = |skipped, rest| {
        let text =
            format!("v_cmp_eq_u32 vcc_lo, 0, v0 | s_cbranch_vccnz on | {skipped} | on: | {rest}");
        Trial::new(GFX1200, &text).waves(2)
    };
    assert!(
        first_wave_skips("s_barrier_signal -1 | s_barrier_wait -1", "")
            .run()
            .is_ok()
    );
    assert_eq!(
        first_wave_skips("s_barrier_signal -1", "s_barrier_wait -1").fault(),
        FaultKind::Deadlock
    );
}

#[test]
fn a_wave_stops_at_the_step_limit() {
    let text = "s_mov_b32 s4, 9 | again: | s_sub_u32 s4, s4, 1 | s_cbranch_scc0 again";
    let limited = |limit| Trial::new(GFX900, text).with(|it| it.options.step_limit = limit);
    assert_eq!(limited(22).run().unwrap().1.executed, 22);
    assert_eq!(limited(21).fault(), FaultKind::StepLimit(21));
}

#[test]
fn what_cannot_be_executed_is_named() {
    let message = |text| Trial::new(GFX1030, text).fault().to_string();
    assert_eq!(message("s_trap 2"), "the code trapped");
    assert_eq!(
        message("s_memtime s[4:5]"),
        "the simulator does not model `s_memtime`"
    );
    assert_eq!(
        message("s_branch 1"),
        "cannot decode: execution has left the code"
    );
    assert_eq!(
        message("s_code_end"),
        "cannot decode: execution has reached the padding after the code"
    );
    assert!(matches!(
        Trial::new(GFX1030, ".long 0xffffffff").fault(),
        FaultKind::Decode(_)
    ));
}

#[test]
fn impossible_launches_are_refused() {
    let refusal = |change: fn(&mut Requirements)| {
        Trial::new(GFX900, "")
            .with(|it| change(&mut it.kernel))
            .fault()
            .to_string()
    };
    assert!(refusal(|it| it.workgroup_size = [64, 17, 1]).contains("1088 invocations"));
    assert!(refusal(|it| it.workgroup_size[2] = 0).contains("empty"));
    assert!(refusal(|it| it.shared_bytes = 65537).contains("65537 bytes of LDS"));
    assert!(refusal(|it| it.shared_vgprs = 8).contains("8 shared VGPRs"));
    assert!(
        refusal(|it| {
            it.workgroup_size[0] = 1024;
            it.vgprs = 65;
        })
        .contains("do not fit a compute unit")
    );
}

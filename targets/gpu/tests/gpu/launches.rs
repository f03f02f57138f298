//! The Vulkan convention, threads and interleaving.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use shc_gpu::{BoundBuffer, Dispatch, VulkanKernel};
use shc_isa::Op;

use crate::*;

#[test]
fn a_dispatch_passes_descriptors_and_push_constants_and_keeps_to_bounds() {
    let text = "s_mov_b32 s1, 0xffff8000 | s_load_dwordx8 s[8:15], s[0:1], 0 | s_waitcnt lgkmcnt(0)
        v_lshlrev_b32 v0, 2, v0 | buffer_load_dword v1, v0, s[8:11], 0 offen | s_waitcnt vmcnt(0)
        s_add_u32 s2, s2, s4 | v_add3_u32 v1, v1, s2, 0 | buffer_store_dword v1, v0, s[12:15], 0 offen";
    for config in [GFX900, GFX1010] {
        let Trial {
            code, mut kernel, ..
        } = Trial::new(config, text);
        kernel.args = Arg::parse_list("set1=s0 push4=s2 group_y=s4 local_x=v0").unwrap();
        let kernel = VulkanKernel::from_requirements(code, &kernel).unwrap();
        let mut memory = Memory::new();
        let [input, output] = [&[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0][..], &[0; 16]]
            .map(|it| memory.upload(it).unwrap());
        let mut dispatch = Dispatch::new([1; 3]);
        let bound = |binding, address, bytes| BoundBuffer {
            set: 1,
            binding,
            address,
            bytes,
        };
        dispatch.buffers = vec![bound(7, output, 12), bound(2, input, 8)];
        dispatch.push_constants = vec![0, 0, 0, 0, 10];
        dispatch.base_group = [0, 100, 0];
        shc_gpu::dispatch(&memory, &kernel, &dispatch, &Options::default()).unwrap();
        assert_eq!(dwords(&memory, output, 4), [111, 112, 110, 0]);
    }
}

#[test]
fn the_last_wave_may_be_partial() {
    let trial =
        Trial::of_v1(GFX1030, "v_mov_b32 v1, exec_lo").with(|it| it.kernel.workgroup_size[0] = 35);
    assert_eq!(trial.values()[31..36], [u32::MAX, 7, 7, 7, 0]);
}

#[test]
fn the_report_counts_every_wave_and_names_only_ops_that_ran() {
    let trial = Trial::new(GFX1030, "s_branch end | v_nop | end:")
        .waves(2)
        .with(|it| it.groups = 3);
    let report = trial.run().unwrap().1;
    assert_eq!(
        (report.executed, report.cycles, report.ops),
        (12, None, [Op::s_branch, Op::s_endpgm].into())
    );
}

#[test]
fn threads_and_seeds_change_nothing_for_a_sound_program() {
    let text = "v_mov_b32 v9, 0 | v_mov_b32 v1, s2 | global_atomic_add v9, v1, s[0:1]";
    let run = |threads, interleave| {
        let mut trial = Trial::new(GFX1030, text)
            .waves(2)
            .with(|it| it.groups = 6000);
        trial.options.threads = threads;
        trial.options.interleave = interleave;
        trial.options.timing = true;
        trial.run().unwrap()
    };
    let alone = run(1, None);
    assert_eq!(alone.0[0], 64 * (0..6000).sum::<u32>());
    for (threads, seed) in [(4, None), (0, Some(1)), (1, Some(2))] {
        assert_eq!(run(threads, seed), alone);
    }
}

#[test]
fn the_first_faulty_workgroup_is_reported_on_any_number_of_threads() {
    for threads in [1, 4] {
        let mut trial = Trial::new(
            GFX1030,
            "s_cmp_lt_u32 s2, 30000 | s_cbranch_scc1 end | s_trap 2 | end:",
        );
        trial.groups = 40_000;
        trial.options.threads = threads;
        assert_eq!(trial.run().unwrap_err().site.unwrap().group, [30_000, 0, 0]);
    }
}

#[test]
fn seeds_bring_out_a_race_and_repeat_it() {
    let text = "v_mov_b32 v9, 0 | global_load_dword v1, v9, s[0:1] | s_waitcnt vmcnt(0) | v_add_u32 v1, 1, v1
        global_store_dword v9, v1, s[0:1]";
    let count = |seed| {
        Trial::new(GFX900, text)
            .waves(8)
            .with(|it| it.options.interleave = seed)
            .values()[0]
    };
    assert_eq!(count(None), 8);
    let counts = || (0..32).map(|seed| count(Some(seed))).collect::<Vec<_>>();
    assert!(BTreeSet::from_iter(counts()).len() > 2);
    assert_eq!(counts(), counts());
}

#[test]
fn a_wave_that_spins_lets_the_others_run() {
    let text =
        "v_mov_b32 v9, 0 | v_mov_b32 v8, 1 | v_cmp_eq_u32 vcc_lo, 0, v0 | s_cbranch_vccnz spin
        global_store_dword v9, v8, s[0:1]
        spin: | global_load_dword v1, v9, s[0:1] glc dlc | s_waitcnt vmcnt(0)
        v_cmp_eq_u32 vcc_lo, 0, v1 | s_cbranch_vccnz spin";
    assert_eq!(Trial::new(GFX1030, text).waves(2).values()[0], 1);
}

#[test]
fn the_store_of_a_wave_at_a_barrier_reaches_one_that_spins() {
    let text =
        "v_mov_b32 v9, 0 | v_mov_b32 v8, 1 | v_cmp_eq_u32 vcc_lo, 0, v0 | s_cbranch_vccnz spin
        global_store_dword v9, v8, s[0:1] | s_branch meet
        spin: | global_load_dword v1, v9, s[0:1] glc dlc | s_waitcnt vmcnt(0)
        v_cmp_eq_u32 vcc_lo, 0, v1 | s_cbranch_vccnz spin
        meet: | s_barrier";
    assert_eq!(Trial::new(GFX1030, text).waves(2).values()[0], 1);
}

#[test]
fn the_scalar_cache_does_not_see_vector_stores() {
    let reloaded = |between| {
        let text = format!(
            "s_load_dword s4, s[0:1], 0 | s_waitcnt lgkmcnt(0) | v_mov_b32 v9, 0 | v_mov_b32 v8, 5
             global_store_dword v9, v8, s[0:1] | s_waitcnt vmcnt(0) | {between}
             s_load_dword s4, s[0:1], 0 | s_waitcnt lgkmcnt(0) | v_mov_b32 v1, s4"
        );
        Trial::of_v1(GFX900, &text).values()[1]
    };
    assert_eq!(["s_nop 0", "s_dcache_inv"].map(reloaded), [0, 5]);
}

#[test]
fn code_that_is_decoded_already_reports_and_faults_as_new_code_does() {
    let decoded = shc_gpu::DecodedCode::default();
    let trial = |value: u32, groups| {
        let text = format!(
            "v_mov_b32 v1, {value} | s_cmp_eq_u32 s2, 0 | s_cbranch_scc1 end | v_nop | end:"
        );
        Trial::of_v1(GFX900, &text).with(|it| {
            it.groups = groups;
            it.options.decoded = Some(decoded.clone());
        })
    };
    // Only the second workgroup reaches the `v_nop`.
    for (value, groups) in [(1, 2), (1, 1), (2, 1), (1, 2)] {
        let (data, report) = trial(value, groups).run().unwrap();
        assert_eq!(data[0], value);
        assert_eq!(report.ops.contains(&Op::v_nop), groups == 2);
    }
    let cramped = trial(1, 1).with(|it| it.kernel.vgprs = 8);
    assert!(matches!(
        cramped.fault(),
        FaultKind::UndeclaredRegister { .. }
    ));
}

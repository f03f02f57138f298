//! The interpreter's control flow, subgroups and memory. Each body leaves a lane's result in `%99`.

use crate::support::*;
use pretty_assertions::assert_eq;
use shc_nir::UNSPECIFIED;

const UNKNOWN: u32 = UNSPECIFIED as u32;

fn try_lanes(invocations: u32, wave_size: u32, body: &str) -> Result<Vec<u32>, String> {
    run(
        &read(&shader(
            invocations,
            &format!("{body}\n@store_ssbo (%99, %out, %own)"),
        )),
        wave_size,
        invocations as usize,
    )
}

#[track_caller]
fn lanes(invocations: u32, body: &str) -> Vec<u32> {
    try_lanes(invocations, 64, body).unwrap()
}

#[test]
fn phis_swap_at_once_and_each_lane_keeps_its_last_trip() {
    let body = "loop {
        block b1:
        32 %99 = phi b0: %c3, b2: %2
        32 %2 = phi b0: %c4, b2: %99
        32 %3 = phi b0: %c0, b2: %5
        1 %4 = ieq %3, %lane
        if %4 { break }
        block b2:
        32 %5 = iadd %3, %c1
    }";
    assert_eq!(lanes(4, body), [3, 4, 3, 4]);
}

#[test]
fn lanes_that_continue_or_leave_are_idle_until_they_rejoin() {
    // Lane 0 leaves both constructs, and lane 1 sits out the first trip.
    let body = "1 %1 = load_const (true)
    scope away {
        block b1:
        loop {
            block b2:
            32 %2 = phi b1: %c0, b4: %c1
            1 %3 = ieq %lane, %c0
            if %3 {
                block b3:
                break away
            }
            32 %4 = iadd %lane, %2
            1 %5 = ieq %4, %c1
            if %5 {
                block b4:
                continue
            }
            32 %6 = @ballot (%1)
            break
        }
        block b5:
        32 %7 = @ballot (%1)
        32 %8 = ishl %7, %c4
        32 %9 = ior %8, %6
    }
    32 %99 = phi b3: %c0, b5: %9";
    assert_eq!(lanes(4, body), [0, 0xe2, 0xec, 0xec]);
}

#[test]
fn subgroup_ops_see_only_active_lanes() {
    // Of six lanes, lane 2 is idle and keeps a 2. The operand `%own` is 0, 4, (8), 12, 16, 20.
    for (op, expected) in [
        ("@ballot (%1)", [0x3b, 0x3b, 2, 0x3b, 0x3b, 0x3b]),
        ("@last_invocation", [5, 5, 2, 5, 5, 5]),
        ("@read_invocation (%own, %c3)", [12, 12, 2, 12, 12, 12]),
        ("@shuffle_xor (%own, %c1)", [4, 0, 2, UNKNOWN, 20, 16]),
        ("@shuffle_up (%own, %c1)", [UNKNOWN, 0, 2, UNKNOWN, 12, 16]),
        (
            "@rotate (%own, %c1) (cluster_size=4)",
            [4, UNKNOWN, 2, 0, 20, UNKNOWN],
        ),
        (
            "@quad_swap_diagonal (%own)",
            [12, UNKNOWN, 2, 0, UNKNOWN, UNKNOWN],
        ),
        (
            "@quad_swizzle_amd (%own) (swizzle_mask=1231, fetch_inactive=0)",
            [4, 0, 2, 4, 20, 0],
        ),
        (
            "@reduce (%own) (reduction_op=iadd)",
            [52, 52, 2, 52, 52, 52],
        ),
        (
            "@reduce (%own) (reduction_op=umax, cluster_size=2)",
            [4, 4, 2, 12, 20, 20],
        ),
        (
            "@inclusive_scan (%own) (reduction_op=iadd)",
            [0, 4, 2, 16, 32, 52],
        ),
        (
            "@exclusive_scan (%own) (reduction_op=imax)",
            [1 << 31, 0, 2, 4, 12, 16],
        ),
        ("@mbcnt_amd (%c3, %c4)", [4, 5, 2, 6, 6, 6]),
    ] {
        let body = format!(
            "1 %1 = ine %lane, %c2\nif %1 {{\nblock b1:\n32 %2 = {op}\n}} else {{\nblock b2:\n}}\n32 %99 = phi b1: %2, b2: %c2"
        );
        assert_eq!(lanes(6, &body), expected, "{op}");
    }
}

#[test]
fn the_wave_size_divides_a_workgroup() {
    let count =
        |wave_size| try_lanes(70, wave_size, "32 %99 = @reduce (%c1) (reduction_op=iadd)").unwrap();
    assert_eq!(count(32), [[32; 64].as_slice(), &[6; 6]].concat());
    assert_eq!(count(64), [[64; 64].as_slice(), &[6; 6]].concat());
}

#[test]
fn a_barrier_waits_for_every_wave() {
    let body = "@store_shared (%lane, %own)
        @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)
        32 %1 = load_const (508)
        32 %2 = isub %1, %own
        32 %99 = @load_shared (%2)";
    assert_eq!(
        try_lanes(128, 32, body).unwrap(),
        (0..128).rev().collect::<Vec<_>>()
    );
}

#[test]
fn atomics_give_the_old_value() {
    for (atomic, expected) in [
        ("@shared_atomic (%c0, %c3) (atomic_op=iadd)", [1, 4, 7, 10]),
        ("@shared_atomic (%c0, %own) (atomic_op=xchg)", [1, 0, 4, 8]),
        (
            "@shared_atomic (%c0, %c2) (atomic_op=inc_wrap)",
            [1, 2, 0, 1],
        ),
        (
            "@shared_atomic (%c0, %c2) (atomic_op=dec_wrap)",
            [1, 0, 2, 1],
        ),
        ("@shared_atomic_swap (%c0, %lane, %c4)", [1, 1, 4, 4]),
    ] {
        assert_eq!(
            lanes(4, &format!("@store_shared (%c1, %c0)\n32 %99 = {atomic}")),
            expected,
            "{atomic}"
        );
    }
}

#[test]
fn scratch_is_private_and_a_store_writes_only_its_mask() {
    let body = "@store_scratch (%lane, %c0)
        16x2 %1 = load_const (0x1111, 0x2222)
        @store_scratch (%1, %c0) (wrmask=y)
        32 %99 = @load_scratch (%c0)";
    assert_eq!(lanes(2, body), [0x2222_0000, 0x2222_0001]);
}

#[test]
fn past_the_end_of_a_buffer_loads_give_zero_and_stores_are_dropped() {
    let body = "32x2 %1 = vec2 %c3, %c4
        @store_ssbo (%1, %out, %c0)
        32x2 %2 = @load_ssbo (%out, %c0)
        32 %99 = iadd %2.x, %2.y";
    assert_eq!(lanes(1, body), [3]);
}

#[test]
fn undefined_behaviour_is_an_error() {
    for (body, cause) in [
        (
            "@store_shared (%c1, %c0) (base=512)",
            "past the end of shared memory",
        ),
        (
            "@store_scratch (%c1, %c0) (base=16)",
            "past the end of scratch memory",
        ),
        (
            "@store_shared (%c1, %c2) (align_mul=4)",
            "not 0 past a multiple of 4",
        ),
        (
            "64 %1 = load_const (0x10)\n@store_global (%c1, %1)",
            "outside every buffer",
        ),
        (
            "32 %1 = @vulkan_resource_index (%c0) (desc_set=0, binding=1)",
            "nothing is bound to binding 1",
        ),
        ("loop {\n}", "has not ended after 20000 steps"),
    ] {
        let fault = run(&read(&shader(1, body)), 64, 1).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}

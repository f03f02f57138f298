//! Waits and fixes across branches and back edges.

use crate::{NO_HINTS, assert_adds, code, configs, findings, finish, words};
use shc_isa::hazards::Level;

const LOAD: &str = "global_load_dword v1, v0, s[0:1]";
const OTHER_LOAD: &str = "global_load_dword v2, v0, s[0:1]";
const USE: &str = "v_mov_b32 v3, v1";

#[test]
fn a_join_takes_the_count_of_the_shorter_path() {
    let text = format!(
        "{LOAD}; {OTHER_LOAD}; s_cbranch_scc0 join; {OTHER_LOAD}; join:; +s_waitcnt vmcnt(1); {USE}"
    );
    assert_adds("gfx9 gfx10 gfx11", &NO_HINTS, &text);
}

#[test]
fn a_wait_that_can_be_skipped_is_made_again() {
    let wait = "+s_waitcnt vmcnt(0)";
    assert_adds(
        "gfx9 gfx10",
        &NO_HINTS,
        &format!("{LOAD}; s_cbranch_scc0 join; {wait}; {USE}; join:; {wait}; {USE}"),
    );
}

#[test]
fn a_load_for_the_next_trip_is_awaited_at_the_top_of_the_loop() {
    let text =
        format!("top:; +s_waitcnt vmcnt(1); {USE}; {LOAD}; {OTHER_LOAD}; s_cbranch_scc0 top");
    assert_adds("gfx9 gfx10 gfx11", &NO_HINTS, &text);
}

#[test]
fn a_fence_waits_for_the_stores_of_the_trip_before() {
    let text = "top:; s_waitcnt_vscnt null, 0; s_barrier; global_store_dword v0, v1, s[0:1]; s_cbranch_scc0 top";
    assert_adds("gfx10 gfx11", &NO_HINTS, text);
}

#[test]
fn a_fence_with_nothing_to_wait_for_is_dropped() {
    let config = configs("gfx1030")[0];
    let given = code(
        "ds_write_b32 v0, v1; s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0; s_barrier",
        config,
    );
    let expected = words(
        "ds_write_b32 v0, v1; s_waitcnt lgkmcnt(0); s_barrier",
        config,
    );
    assert_eq!(finish(&given, &NO_HINTS).code(), expected);
}

#[test]
fn a_scalar_load_on_the_same_counter_makes_the_wait_a_full_one() {
    let text = format!(
        "s_load_dword s2, s[0:1], 0; ds_read_b32 v1, v0; ds_read_b32 v2, v0; +s_waitcnt lgkmcnt(0); {USE}"
    );
    assert_adds("gfx9 gfx10 gfx11", &NO_HINTS, &text);
}

#[test]
fn wait_states_are_those_of_the_shortest_path() {
    let store = "global_store_dwordx4 v0, v[4:7], s[0:1]";
    assert_adds(
        "gfx942",
        &NO_HINTS,
        &format!("{store}; s_cbranch_scc0 join; 9 * SALU; join:; +s_nop 0; v_mov_b32 v5, 0"),
    );
}

#[test]
fn the_other_arm_of_a_divergent_if_is_no_error() {
    let config = configs("gfx1030-64")[0];
    let levels = |second_arm: &str| {
        let text = format!(
            "s_and_saveexec_b64 s[2:3], vcc; s_cbranch_execz other; {LOAD}; other:; {second_arm}; v_mov_b32 v1, 0"
        );
        findings(&words(&text, config), config)
            .iter()
            .map(|finding| finding.level)
            .collect::<Vec<_>>()
    };
    assert_eq!(levels("s_andn2_b64 exec, s[2:3], exec"), [Level::Pedantic]);
    assert_eq!(levels("s_mov_b64 exec, s[2:3]"), [Level::Error]);
}

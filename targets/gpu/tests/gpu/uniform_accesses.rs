//! Accesses whose lanes have one address, of which the simulator carries out only the first where
//! nobody could tell.

use pretty_assertions::assert_eq;

use crate::*;

/// Dword `n` of the data starts as `FIRST + n`.
const FIRST: u32 = 0x1111_0100;
/// A raw buffer over the data, in s[4:7].
const BUFFER: &str =
    "s_mov_b32 s4, s0 | s_mov_b32 s5, s1 | s_mov_b32 s6, 1024 | s_mov_b32 s7, 0x31016fac";

/// The data after a wave64 in which v1 starts as the lane's number, and v2 as the offset of dword
/// 100. The first 64 dwords are what v1 ends as.
fn data_after(text: &str) -> Vec<u32> {
    let text = format!(
        "{BUFFER} | v_mov_b32 v1, v0 | v_mov_b32 v2, 400 | {text}
         s_waitcnt vmcnt(0) lgkmcnt(0) | s_mov_b64 exec, -1"
    );
    let trial = Trial::of_v1(GFX1010, &text);
    (trial.with(|it| it.data = (FIRST..FIRST + 256).collect())).values()
}

#[track_caller]
fn assert_loads(text: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(
        data_after(text)[..64],
        Vec::from_iter((0..64).map(expected))
    );
}

#[test]
fn a_load_reaches_the_active_lanes_alone() {
    for load in [
        "global_load_dword v1, v2, s[0:1]",
        "buffer_load_dword v1, v2, s[4:7], 0 offen",
        "buffer_load_format_x v1, off, s[4:7], 0 offset:400",
    ] {
        assert_loads(&format!("v_cmpx_lt_u32 20, v0 | {load}"), |lane| {
            if lane > 20 { FIRST + 100 } else { lane }
        });
    }
}

#[test]
fn every_dword_of_a_result_is_shared_even_over_the_address() {
    let load =
        "global_load_dwordx2 v[2:3], v2, s[0:1] | s_waitcnt vmcnt(0) | v_add_nc_u32 v1, v2, v3";
    assert_loads(load, |_| 2 * FIRST + 201);
}

#[test]
fn one_lane_with_another_address_gets_its_own_value() {
    for odd in [0, 31, 32, 63] {
        let expected = |lane| FIRST + if lane == odd { 2 } else { 100 };
        let change = format!("v_writelane_b32 v2, 8, {odd}");
        assert_loads(
            &format!("{change} | global_load_dword v1, v2, s[0:1]"),
            expected,
        );
        // The index is the same, and the offset after it is not.
        let load = "v_mov_b32 v1, 0 | buffer_load_dword v1, v[1:2], s[4:7], 0 idxen offen";
        assert_loads(&format!("{change} | {load}"), expected);
    }
}

#[test]
fn a_load_of_a_half_keeps_the_other_half_of_each_lane() {
    let load = "global_load_short_d16_hi v1, v2, s[0:1]";
    assert_loads(load, |lane| (FIRST + 100) << 16 | lane);
}

#[test]
fn the_same_operand_can_be_another_place_in_each_lane() {
    // A stride of 4, and the lane's number added to the index.
    let adds_lane = "s_or_b32 s5, s5, 4 << 16 | s_bitset1_b32 s7, 23";
    let load = format!("{adds_lane} | buffer_load_dword v1, v2, s[4:7], 0 offen");
    assert_loads(&load, |lane| FIRST + 100 + lane);
    let lds =
        "s_mov_b32 m0, 0 | v_add_nc_u32 v3, 7, v0 | ds_write_addtid_b32 v3 | ds_read_addtid_b32 v1";
    assert_loads(lds, |lane| lane + 7);
}

#[test]
fn the_last_lane_of_a_store_wins_and_every_lane_of_an_atomic_counts() {
    let dword_after = |text| data_after(text)[100];
    assert_eq!(dword_after("global_store_dword v2, v2, s[0:1]"), 400);
    assert_eq!(dword_after("global_store_dword v2, v0, s[0:1]"), 63);
    assert_eq!(
        dword_after("global_atomic_add v2, v2, s[0:1]"),
        FIRST + 100 + 64 * 400
    );
}

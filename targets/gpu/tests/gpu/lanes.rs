//! Values that cross lanes. Each lane starts with its number in v0 and 99 in v1.

use pretty_assertions::assert_eq;

use crate::*;

#[track_caller]
fn check(config: Config, text: &str, expected: impl Fn(u32) -> u32) {
    let exec = if config.wave_size == 64 {
        "b64 exec"
    } else {
        "b32 exec_lo"
    };
    let mut trial = Trial::of_v1(
        config,
        &format!("v_mov_b32 v1, 99 | {text} | s_mov_{exec}, -1"),
    );
    trial.kernel.shared_vgprs = if config == GFX1010 { 8 } else { 0 };
    let expected: Vec<_> = (0..config.wave_size).map(expected).collect();
    assert_eq!(
        trial.values()[..expected.len()],
        expected,
        "{text} on {config}"
    );
}

#[test]
fn dpp_without_a_source_writes_zero_or_nothing() {
    let shifted = |outside| move |lane: u32| if lane % 16 < 3 { outside } else { lane - 3 };
    check(GFX1100, "v_mov_b32 v1, v0 row_shr:3", shifted(99));
    check(
        GFX1100,
        "v_mov_b32 v1, v0 row_shr:3 bound_ctrl:1",
        shifted(0),
    );
    let even = "s_mov_b32 exec_lo, 0x55555555 | v_mov_b32 v1, v0 row_xmask:1";
    check(GFX1100, even, |_| 99);
    check(GFX1100, &format!("{even} fi:1"), |lane| {
        if lane % 2 == 0 { lane + 1 } else { 99 }
    });
}

#[test]
fn dpp_masks_suppress_writes() {
    let text = "v_mov_b32 v1, v0 row_bcast:15 row_mask:0xa bank_mask:0x7";
    check(GFX900, text, |lane| {
        if lane & 16 != 0 && lane % 16 < 12 {
            lane / 16 * 16 - 1
        } else {
            99
        }
    });
}

#[test]
fn dpp_moves_the_second_source_of_reversed_integer_ops() {
    let swapped = |op: &str| format!("v_mul_u32_u24 v2, 100, v0 | {op} quad_perm:[1,0,3,2]");
    let difference = |lane: u32| (100 * (lane ^ 1)).wrapping_sub(lane);
    for config in [GFX900, GFX1030, GFX1100, GFX1200] {
        check(config, &swapped("v_subrev_u32 v1, v0, v2"), difference);
        check(config, &swapped("v_sub_u32 v1, v2, v0"), difference);
        // A float subtract is reversed by its signs, and is no exception.
        let floats = "v_cvt_f32_u32 v3, v0 | v_subrev_f32 v1, v3, v3 quad_perm:[1,0,3,2]";
        check(config, floats, |lane| {
            (lane as f32 - (lane ^ 1) as f32).to_bits()
        });
    }
    check(
        GFX900,
        &swapped("v_subrev_co_u32 v1, vcc, v0, v2"),
        difference,
    );
    check(GFX900, &swapped("v_subrev_u16 v1, v0, v2"), |lane| {
        difference(lane) & 0xffff
    });
    check(GFX1030, &swapped("v_lshlrev_b32 v1, v0, v2"), |lane| {
        (100 * (lane ^ 1)) << lane
    });
    check(GFX1100, &swapped("v_lshlrev_b32 v1, v0, v2"), |lane| {
        (100 * lane) << (lane ^ 1)
    });
}

#[test]
fn a_permute_reaches_across_the_halves_on_gfx9_and_gfx12() {
    let text = "v_xor_b32 v2, 33, v0 | v_lshlrev_b32 v2, 2, v2 | ds_bpermute_b32 v1, v2, v0";
    check(GFX900, &format!("{text} | s_waitcnt lgkmcnt(0)"), |lane| {
        lane ^ 33
    });
    check(GFX1010, &format!("{text} | s_waitcnt lgkmcnt(0)"), |lane| {
        lane ^ 1
    });
    check(
        Config {
            wave_size: 64,
            ..GFX1200
        },
        &format!("{text} | s_wait_dscnt 0"),
        |lane| lane ^ 33,
    );
}

#[test]
fn a_shared_vgpr_joins_the_halves() {
    let text =
        "s_mov_b32 exec_lo, 0 | v_mov_b32 v16, v0 | s_not_b64 exec, exec | v_mov_b32 v1, v16";
    check(GFX1010, text, |lane| if lane < 32 { lane + 32 } else { 99 });
}

#[test]
fn single_lanes_are_reached_whatever_exec_holds() {
    let text = "s_mov_b32 exec_lo, 0 | v_readlane_b32 s4, v0, 39 | v_writelane_b32 v1, s4, 2";
    check(GFX1030, text, |lane| if lane == 2 { 7 } else { 99 });
}

#[test]
fn a_compare_clears_the_bits_of_inactive_lanes() {
    let text = "s_mov_b32 exec_lo, 0xf0 | v_cmp_ne_u32 vcc_lo, 5, v0 | s_mov_b32 exec_lo, -1 | v_mov_b32 v1, vcc_lo";
    check(GFX1030, text, |_| 0xd0);
}

#[test]
fn both_halves_of_a_pair_read_before_either_writes() {
    check(
        GFX1100,
        "v_mov_b32 v2, v0 | v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2",
        |lane| lane,
    );
}

#[test]
fn a_short_result_clears_the_other_half_only_on_gfx9() {
    check(GFX900, "v_mov_b32 v1, -1 | v_add_u16 v1, 1, v0", |lane| {
        lane + 1
    });
    check(
        GFX1030,
        "v_mov_b32 v1, -1 | v_add_nc_u16 v1, 1, v0",
        |lane| 0xffff_0001 + lane,
    );
}

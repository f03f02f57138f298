//! The timing model gives the figures that `docs/simulator.md` states.

use pretty_assertions::assert_eq;

use crate::*;

fn cycles(trial: Trial) -> u64 {
    trial
        .with(|it| it.options.timing = true)
        .run()
        .unwrap()
        .1
        .cycles
        .unwrap()
}

/// The cycles that one more copy of the text adds to a wave.
fn period(config: Config, text: &str) -> u64 {
    let copies = |count| {
        cycles(Trial::new(
            config,
            &format!("v_mov_b32 v9, 0\n{}", format!("{text}\n").repeat(count)),
        ))
    };
    copies(9) - copies(8)
}

const INDEPENDENT: &str = "v_add_f32 v1, v0, v0";
const DEPENDENT: &str = "v_add_f32 v1, v1, v1";

#[test]
fn independent_instructions_go_at_the_rate_of_their_unit() {
    let texts = [
        INDEPENDENT,
        "v_mul_lo_u32 v1, v0, v0",
        "v_rcp_f32 v1, v0",
        "v_fma_f64 v[2:3], 1.0, 1.0, 1.0",
    ];
    assert_eq!(texts.map(|text| period(GFX900, text)), [4, 16, 16, 64]);
    assert_eq!(texts.map(|text| period(GFX1030, text)), [1, 4, 4, 16]);
    assert_eq!(texts.map(|text| period(GFX1010, text)), [2, 8, 8, 32]);
}

#[test]
fn dependent_instructions_wait_for_the_latency() {
    let texts = [
        DEPENDENT,
        "v_mul_lo_u32 v1, v1, v1",
        "v_rcp_f32 v1, v1",
        "s_add_u32 s4, s4, 1",
    ];
    assert_eq!(texts.map(|text| period(GFX900, text)), [4, 16, 16, 4]);
    assert_eq!(texts.map(|text| period(GFX1030, text)), [5, 8, 10, 2]);
}

#[test]
fn gfx11_issues_pairs_and_some_wide_instructions_at_once() {
    assert_eq!(
        period(GFX1100, "v_dual_mov_b32 v1, v0 :: v_dual_mov_b32 v2, v3"),
        1
    );
    let wide = Config {
        wave_size: 64,
        ..GFX1100
    };
    assert_eq!(
        [INDEPENDENT, "v_add_nc_u32 v1, v0, v0"].map(|text| period(wide, text)),
        [1, 2]
    );
}

#[test]
fn loads_overlap_until_they_are_awaited() {
    let awaited = |loads| period(GFX1030, &format!("{loads} | s_waitcnt 0"));
    assert_eq!(awaited("global_load_dword v1, v9, s[0:1]"), 321);
    assert_eq!(
        awaited("global_load_dword v1, v9, s[0:1] | global_load_dword v2, v9, s[0:1]"),
        322
    );
    assert_eq!(awaited("ds_read_b32 v1, v9"), 21);
    assert_eq!(awaited("s_load_dword s4, s[0:1], 0"), 31);
}

#[test]
fn occupancy_hides_latency() {
    let text = "v_mov_b32 v9, 0 | global_load_dword v1, v9, s[0:1] | s_waitcnt vmcnt(0)";
    let alone = cycles(Trial::new(GFX1030, text));
    let many = |vgprs| {
        cycles(Trial::new(GFX1030, text).with(|it| {
            it.groups = 320;
            it.kernel.vgprs = vgprs;
        }))
    };
    // Two SIMDs hold 16 waves each, or 4 of 256 VGPRs.
    assert_eq!([many(64), many(256)], [10 * alone, 40 * alone]);
}

#[test]
fn a_stall_without_a_delay_hint_blocks_other_waves() {
    let hinted = format!("s_delay_alu instid0(VALU_DEP_1) | {DEPENDENT}");
    assert_eq!(
        [period(GFX1100, DEPENDENT), period(GFX1100, &hinted)],
        [5, 5]
    );
    let many = |config, text: &str| {
        cycles(Trial::new(config, &format!("{text}\n").repeat(100)).with(|it| it.groups = 64))
    };
    // Each SIMD runs 32 waves. All but the first addition of each would stall for four cycles.
    assert_eq!(
        [many(GFX1030, DEPENDENT), many(GFX1100, &hinted)],
        [32 * 100; 2]
    );
    assert_eq!(many(GFX1100, DEPENDENT), 32 * (100 + 99 * 4));
}

#[test]
fn a_barrier_waits_for_the_slowest_wave() {
    let load_if = |branch, label| {
        format!("{branch} {label} | global_load_dword v1, v9, s[0:1] | s_waitcnt 0 | {label}:")
    };
    let time = |between| {
        let first = load_if("s_cbranch_vccz", "one");
        let second = load_if("s_cbranch_vccnz", "two");
        let text = format!(
            "v_mov_b32 v9, 0 | v_cmp_eq_u32 vcc_lo, 0, v0 | {first} | {between} | {second}"
        );
        cycles(Trial::new(GFX1030, &text).waves(2))
    };
    assert_eq!(
        ["s_nop 0", "s_barrier"].map(|between| time(between) / 320),
        [1, 2]
    );
}

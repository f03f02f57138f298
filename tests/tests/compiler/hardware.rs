//! What real chips need and the simulator cannot show, checked on the emitted code.

use crate::compile;
use shc::{Config, Target};
use std::fmt::Write;

fn shader(invocations: u32, body: &str) -> String {
    crate::storing(
        &format!("workgroup_size: {invocations}, 1, 1\nshared_size: 16"),
        body,
    )
}

#[test]
fn a_uniform_value_that_can_race_is_taken_from_one_lane() {
    let cases = [
        (
            "32 %8 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)",
            "v_readfirstlane_b32",
        ),
        (
            "32 %8 = @load_ssbo (%1, %0) (access=volatile, align_mul=4, align_offset=0)",
            "v_readfirstlane_b32",
        ),
        ("32 %8 = @shared_append_amd (base=0)", "v_readlane_b32"),
    ];
    for (load, wanted) in cases {
        for config in Config::ALL {
            let assembly = compile(
                &shader(128, &format!("{load}\n32 %9 = iadd %8, %2")),
                config,
            )
            .assembly();
            let has_halves =
                config.wave_size == 64 && !matches!(config.target, Target::Gfx900 | Target::Gfx942);
            assert_eq!(
                assembly.contains(wanted),
                has_halves,
                "{config}\n{assembly}"
            );
        }
    }
}

#[test]
fn an_acquire_on_gfx900_empties_the_whole_cache() {
    let body =
        "@barrier (execution_scope=NONE, memory_scope=DEVICE, mem_semantics=ACQ, mem_modes=ssbo)
        32 %9 = @load_ssbo (%1, %3) (access=volatile, align_mul=4, align_offset=0)";
    let assembly = compile(
        &shader(64, body),
        Config {
            target: Target::Gfx900,
            wave_size: 64,
        },
    )
    .assembly();
    assert!(
        assembly.lines().any(|line| line.trim() == "buffer_wbinvl1"),
        "{assembly}"
    );
}

/// 140 values, all live at once, each of which then goes through `step` from `%IN` to the 32 bits
/// of `%OUT`.
fn under_pressure(step: &str) -> String {
    let mut body = "16 %5 = load_const (0x429a)\n".to_owned();
    let access = "(access=volatile, align_mul=4, align_offset=0)";
    for index in 100..240 {
        writeln!(body, "32 %{index} = @load_ssbo (%1, %3) {access}").unwrap();
    }
    for index in (100..240).rev() {
        let lines = step
            .replace("IN", &index.to_string())
            .replace("NEXT", &(100 + index * 7 % 140).to_string());
        writeln!(body, "{}", lines.replace("OUT", &format!("9{index}"))).unwrap();
    }
    for index in 100..240 {
        writeln!(
            body,
            "@store_ssbo (%9{index}, %1, %3) (wrmask=x, {}",
            &access[1..]
        )
        .unwrap();
    }
    shader(64, &(body + "32 %9 = mov %2"))
}

#[test]
fn half_floats_with_a_literal_may_lie_above_v127() {
    let text = under_pressure(
        "16 %1IN = unpack_32_2x16_split_x %IN\n16 %2IN = ffma %1IN, %1IN, %5\n32 %OUT = u2u32 %2IN",
    );
    for target in [Target::Gfx1100, Target::Gfx1200] {
        let assembly = compile(&text, Config::new(target, 64).unwrap()).assembly();
        assert!(
            assembly.contains("v_fma_f16 v130") || assembly.contains("v_fmac_f16_e64 v130"),
            "{assembly}"
        );
    }
}

#[test]
fn no_vopd_pair_is_one_that_goes_wrong() {
    let text = under_pressure("32 %1IN = fmul! %IN, %NEXT\n32 %OUT = fsub! %1IN, %IN");
    for target in [Target::Gfx1100, Target::Gfx1200] {
        let assembly = compile(&text, Config::new(target, 32).unwrap()).assembly();
        let vgprs = |half: &str| -> Vec<u32> {
            half.split([' ', ','])
                .filter_map(|word| word.strip_prefix('v')?.parse().ok())
                .collect()
        };
        let pairs: Vec<_> = assembly
            .lines()
            .filter_map(|line| line.split_once("::"))
            .collect();
        assert!(pairs.len() > 10, "{assembly}");
        for (first, second) in pairs {
            let (x, y) = (vgprs(first), vgprs(second));
            let is_safe = match target {
                Target::Gfx1100 => x[1] % 2 != y[1] % 2 && x[2] % 2 != y[2] % 2,
                _ => !y[1..].contains(&x[0]),
            };
            assert!(is_safe, "{target}: {first}::{second}");
        }
    }
}

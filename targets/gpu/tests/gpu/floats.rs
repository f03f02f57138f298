//! Float modes, and the error of transcendental instructions.

use pretty_assertions::assert_eq;

use crate::*;

const FLUSHING: u8 = 0xc0;
const KEEPING: u8 = 0xf0;

/// What an instruction leaves in v1 for each set of operands in v2, v3 and v4.
fn results(instruction: &str, operands: &[[f32; 3]], change: impl FnOnce(&mut Trial)) -> Vec<f32> {
    let text = format!(
        "v_lshl_add_u32 v5, s2, 5, v0 | v_mul_u32_u24 v5, 12, v5 | global_load_dwordx3 v[2:4], v5, s[0:1]
         s_waitcnt vmcnt(0) | {instruction} | global_store_dword v5, v1, s[0:1]"
    );
    let mut trial = Trial::new(GFX1030, &text).with(change);
    trial.groups = operands.len().div_ceil(32) as u32;
    trial.data = operands
        .as_flattened()
        .iter()
        .map(|value| value.to_bits())
        .collect();
    trial.data.resize(96 * trial.groups as usize, 0);
    trial
        .values()
        .into_iter()
        .step_by(3)
        .take(operands.len())
        .map(f32::from_bits)
        .collect()
}

fn result(instruction: &str, operands: [f32; 3], float_mode: u8) -> u32 {
    results(instruction, &[operands], |it| {
        it.kernel.float_mode = float_mode
    })[0]
        .to_bits()
}

/// Short fractions make ties, and the exponents reach denormals and overflow.
fn samples() -> Vec<[f32; 3]> {
    let mut random = fastrand::Rng::with_seed(5);
    let mut sample = || {
        let exponent = [
            random.u32(..3),
            random.u32(60..68),
            random.u32(115..140),
            random.u32(..256),
        ][random.usize(..4)];
        f32::from_bits(random.u32(..) & 0x807f_ffff & u32::MAX << random.u32(..24) | exponent << 23)
    };
    (0..40_000)
        .map(|_| [sample(), sample(), sample()])
        .collect()
}

#[test]
fn arithmetic_agrees_with_the_host_in_both_denormal_modes() {
    type OnHost = fn([f32; 3]) -> f32;
    let operations: [(&str, OnHost); 5] = [
        ("v_add_f32 v1, v2, v3", |[a, b, _]| a + b),
        ("v_mul_f32 v1, -v2, |v3|", |[a, b, _]| -a * b.abs()),
        ("v_fma_f32 v1, v2, v3, v4", |[a, b, c]| a.mul_add(b, c)),
        ("v_floor_f32 v1, v2", |[a, ..]| a.floor()),
        ("v_rndne_f32 v1, v2", |[a, ..]| a.round_ties_even()),
    ];
    let samples = samples();
    for ((instruction, on_host), mode) in operations
        .into_iter()
        .flat_map(|it| [(it, FLUSHING), (it, KEEPING)])
    {
        let flush = |value: f32| {
            if mode == FLUSHING && value.is_subnormal() {
                0f32.copysign(value)
            } else {
                value
            }
        };
        for (operands, found) in samples.iter().zip(results(instruction, &samples, |it| {
            it.kernel.float_mode = mode
        })) {
            let expected = flush(on_host(operands.map(flush)));
            let is_same =
                found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(
                is_same,
                "{instruction} of {operands:?} in mode {mode:#x} is {found:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn a_fused_sum_is_rounded_once() {
    // The exact result lies just below a tie, which rounding to an f64 first would reach.
    let operands = [1.0 + f32::EPSILON, 1.0 - f32::EPSILON, 16_777_218.0];
    assert_eq!(
        result("v_fma_f32 v1, v2, v3, v4", operands, KEEPING),
        16_777_218f32.to_bits()
    );
}

#[test]
fn the_mode_sets_the_direction_of_rounding() {
    let sum = |sign: f32, way: u8| {
        result(
            "v_add_f32 v1, v2, v3",
            [sign, sign * 1e-30, 0.0],
            KEEPING | way,
        ) & 1
    };
    assert_eq!(
        [0, 1, 2, 3].map(|way| [sum(1.0, way), sum(-1.0, way)]),
        [[0, 0], [1, 0], [0, 1], [0, 0]]
    );
    assert_eq!(
        result(
            "s_round_mode 1 | v_add_f32 v1, v2, v3",
            [1.0, 1e-30, 0.0],
            KEEPING
        ) & 1,
        1
    );
}

#[test]
fn minimum_and_maximum_order_zeros_and_pass_over_nans() {
    let both = |a, b| {
        ["min", "max"].map(|name| result(&format!("v_{name}_f32 v1, v2, v3"), [a, b, 0.0], KEEPING))
    };
    assert_eq!([both(0.0, -0.0), both(-0.0, 0.0)], [[1 << 31, 0]; 2]);
    assert_eq!(
        [both(f32::NAN, 2.0), both(2.0, f32::NAN)],
        [[2f32.to_bits(); 2]; 2]
    );
    let signalling = [[f32::from_bits(0x7f80_0001), 2.0, 0.0]];
    let least = |ieee: bool| {
        let set_mode = move |registers: &mut DispatchRegisters| {
            registers.shader.rsrc[0] |= u32::from(ieee) << 23
        };
        results("v_min_f32 v1, v2, v3", &signalling, |it| {
            it.adjust = Box::new(set_mode)
        })[0]
            .to_bits()
    };
    assert_eq!([false, true].map(least), [2f32.to_bits(), 0x7fc0_0001]);
}

#[test]
fn the_output_modifier_works_only_when_denormals_are_flushed() {
    let doubled =
        |mode| f32::from_bits(result("v_add_f32 v1, v2, v3 mul:2", [1.0, 2.0, 0.0], mode));
    assert_eq!([FLUSHING, KEEPING].map(doubled), [6.0, 3.0]);
}

#[test]
fn inexact_transcendentals_are_wrong_by_less_than_an_ulp() {
    let operands: Vec<_> = (1..200)
        .map(|step| [step as f32 * 0.173, 0.0, 0.0])
        .collect();
    type OnHost = fn(f64) -> f64;
    let functions: [(&str, OnHost); 5] = [
        ("rcp", f64::recip),
        ("rsq", |a| a.sqrt().recip()),
        ("sqrt", f64::sqrt),
        ("exp", f64::exp2),
        ("log", f64::log2),
    ];
    for (name, on_host) in functions {
        let instruction = format!("v_{name}_f32 v1, v2");
        let [exact, inexact] = [false, true].map(|on| {
            results(&instruction, &operands, |it| {
                it.options.inexact_transcendentals = on
            })
        });
        for ((&[a, ..], exact), inexact) in operands.iter().zip(exact).zip(inexact) {
            let truth = on_host(a.into());
            assert_eq!(exact, truth as f32, "{name} of {a}");
            assert_eq!(
                exact.to_bits().abs_diff(inexact.to_bits()),
                u32::from(truth != exact.into()),
                "{name} of {a}"
            );
            assert!(
                (exact.min(inexact).into()..=exact.max(inexact).into()).contains(&truth),
                "{name} of {a}"
            );
        }
    }
}

/// What an instruction leaves in v[6:7] for doubles in v[8:13].
fn double_result(instruction: &str, operands: [f64; 3]) -> f64 {
    let text = format!(
        "v_mov_b32 v5, 0 | global_load_dwordx4 v[8:11], v5, s[0:1] | global_load_dwordx2 v[12:13], v5, s[0:1] offset:16
         s_waitcnt vmcnt(0) | {instruction} | global_store_dwordx2 v5, v[6:7], s[0:1]"
    );
    let mut trial = Trial::new(GFX1030, &text);
    trial.data = operands
        .iter()
        .flat_map(|value| [value.to_bits() as u32, (value.to_bits() >> 32) as u32])
        .collect();
    let values = trial.values();
    f64::from_bits(u64::from(values[1]) << 32 | u64::from(values[0]))
}

#[test]
fn div_fmas_scales_up_from_an_addend_of_two() {
    for (addend, direction) in [(0.5f32, -1), (1.0, -1), (-1.75, -1), (2.0, 1), (-2.0, 1)] {
        let single = result(
            "s_mov_b32 vcc_lo, -1 | v_div_fmas_f32 v1, v2, v3, v4",
            [3.0, 5.0, addend],
            KEEPING,
        );
        assert_eq!(
            f32::from_bits(single),
            (15.0 + addend) * 2f32.powi(64 * direction)
        );
        let instruction =
            "s_mov_b32 vcc_lo, -1 | v_div_fmas_f64 v[6:7], v[8:9], v[10:11], v[12:13]";
        let double = double_result(instruction, [3.0, 5.0, addend.into()]);
        assert_eq!(
            double,
            f64::from(15.0 + addend) * 2f64.powi(128 * direction)
        );
    }
}

#[test]
fn div_scale_flags_zeros_and_quotients_that_may_be_denormal() {
    let cases = |least: f64| {
        [
            (3.0, 0.0, 1u32),
            (0.0, 3.0, 1),
            (least, 1.0, 1),
            (least, least, 0),
            (3.0, 5.0, 0),
        ]
    };
    for (numerator, denominator, flag) in cases(f32::MIN_POSITIVE.into()) {
        let instruction = "v_div_scale_f32 v1, vcc_lo, v2, v3, v2 | v_cndmask_b32 v1, 0, 1, vcc_lo";
        assert_eq!(
            result(
                instruction,
                [numerator as f32, denominator as f32, 0.0],
                KEEPING
            ),
            flag
        );
    }
    for (numerator, denominator, flag) in cases(f64::MIN_POSITIVE) {
        let instruction = "v_div_scale_f64 v[6:7], vcc_lo, v[8:9], v[10:11], v[8:9]
                           v_cndmask_b32 v1, 0, 1, vcc_lo | v_cvt_f64_u32 v[6:7], v1";
        assert_eq!(
            double_result(instruction, [numerator, denominator, 0.0]),
            f64::from(flag)
        );
    }
}

#[test]
fn the_steps_of_a_division_give_the_hosts_quotient() {
    let steps = "v_div_scale_f32 v6, null, v3, v3, v2 | v_div_scale_f32 v7, vcc_lo, v2, v3, v2
                 v_rcp_f32 v8, v6 | v_fma_f32 v9, -v6, v8, 1.0 | v_fma_f32 v8, v9, v8, v8
                 v_mul_f32 v10, v7, v8 | v_fma_f32 v9, -v6, v10, v7 | v_fma_f32 v10, v9, v8, v10
                 v_fma_f32 v9, -v6, v10, v7 | v_div_fmas_f32 v1, v9, v8, v10 | v_div_fixup_f32 v1, v1, v3, v2";
    let samples = &samples()[..8000];
    for (&[a, b, _], found) in samples
        .iter()
        .zip(results(steps, samples, |it| it.kernel.float_mode = KEEPING))
    {
        assert!(
            found.to_bits() == (a / b).to_bits() || found.is_nan() && (a / b).is_nan(),
            "{a:e} / {b:e}: {found:e}"
        );
    }
}

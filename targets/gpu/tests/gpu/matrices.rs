//! The modifiers and the faults of matrix instructions. LLVM's kernels prove the layouts.

use pretty_assertions::assert_eq;

use crate::*;

const GFX942: Config = Config {
    target: Target::Gfx942,
    wave_size: 64,
};

/// The first register of the result, when all the registers of A, of B and of C hold one dword
/// each.
fn product(config: Config, [a, b, c]: [u32; 3], instruction: &str) -> Trial {
    let fill = |(first, dword): (u32, u32)| {
        (first..first + 8).map(move |at| format!("v_mov_b32 v{at}, {dword:#x} | "))
    };
    let fills: String = [(16, a), (24, b), (32, c)]
        .into_iter()
        .flat_map(fill)
        .collect();
    Trial::of_v1(config, &format!("{fills}{instruction} | v_mov_b32 v1, v32"))
        .with(|it| it.kernel.vgprs = 40)
}

#[test]
fn modifiers_act_on_the_factors_and_the_addend() {
    // The halves are 1 and 2, and 3 and 4, so that a pair of products is 3 + 8.
    let floats = |c| [0x4000_3c00, 0x4400_4200, c];
    let [single, half] =
        ["f32", "f16"].map(|sum| format!("v_wmma_{sum}_16x16x16_f16 v[32:39], v[16:23], v[24:31]"));
    let bytes = "v_wmma_i32_16x16x16_iu8 v[32:39], v[16:19], v[24:27], v[32:39]";
    let minus_two = (-2f32).to_bits();
    for (operands, instruction, expected) in [
        (
            floats(minus_two),
            format!("{single}, v[32:39]"),
            86f32.to_bits(),
        ),
        (floats(0), format!("{single}, 1.0"), 89f32.to_bits()),
        (
            floats(minus_two),
            format!("{single}, v[32:39] neg_lo:[1,0,0]"),
            38f32.to_bits(),
        ),
        (
            floats(minus_two),
            format!("{single}, v[32:39] neg_hi:[0,1,1]"),
            (-38f32).to_bits(),
        ),
        (
            floats(minus_two),
            format!("{single}, v[32:39] neg_lo:[0,0,1]"),
            90f32.to_bits(),
        ),
        (
            floats(0x4000_3c00),
            format!("{half}, v[32:39]"),
            0x4000_5590,
        ),
        (
            floats(0x4000_3c00),
            format!("{half}, v[32:39] op_sel:[0,0,1]"),
            0x55a0_3c00,
        ),
        ([u32::MAX, 0x0202_0202, 1], bytes.into(), 16 * 255 * 2 + 1),
        (
            [u32::MAX, 0x0202_0202, 1],
            format!("{bytes} neg_lo:[1,0,0]"),
            -31i32 as u32,
        ),
        (
            [0x0101_0101, 0x0101_0101, i32::MAX as u32],
            bytes.into(),
            i32::MAX as u32 + 16,
        ),
        (
            [0x0101_0101, 0x0101_0101, i32::MAX as u32],
            format!("{bytes} clamp"),
            i32::MAX as u32,
        ),
    ] {
        assert_eq!(
            product(GFX1100, operands, &instruction).values()[..32],
            [expected; 32],
            "{instruction}"
        );
    }
}

#[test]
fn inactive_lanes_take_part() {
    let text = "s_mov_b64 exec, 1 | v_mfma_i32_16x16x32_i8 v[32:35], v[16:17], v[24:25], 3 | s_mov_b64 exec, -1";
    assert_eq!(
        product(GFX942, [u32::MAX, 0x0202_0202, 0], text).values()[..64],
        [-61i32 as u32; 64]
    );
}

#[test]
fn gfx1100_needs_its_factors_in_every_16_lanes() {
    let text = "v_mov_b32 v25, v0 | v_wmma_i32_16x16x16_iu8 v[32:39], v[16:19], v[24:27], 0";
    assert_eq!(
        product(GFX1100, [0; 3], text).fault(),
        FaultKind::UnequalCopies {
            register: "v25".into(),
            lane: 16
        }
    );
}

#[test]
fn broadcasts_are_refused() {
    let text = "v_mfma_f32_4x4x4_16b_f16 v[32:35], v[16:17], v[24:25], 0 cbsz:1";
    assert!(matches!(
        product(GFX942, [0; 3], text).fault(),
        FaultKind::Unsupported(_)
    ));
}

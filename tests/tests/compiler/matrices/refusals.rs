//! What has no instruction is refused by name.

use super::{MFMA, WMMA, module};
use crate::options;
use shc::{Compiler, Config, Error, Input, Target};

fn refusal(input: Input, config: Config) -> String {
    match Compiler::new().compile(input, &options(config)) {
        Err(Error::Input(fault)) => fault.message,
        other => panic!("{config}: {:?}", other.map(drop)),
    }
}

fn product(lanes: u32, factor: &str, sum: &str) -> String {
    format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {lanes}, 1, 1\nshared_size: 64\nimpl main {{\nblock b0:
        32 %0 = load_const (0x00000000)
        {factor} %1 = @load_shared (%0)
        {sum} %2 = @load_shared (%0)
        {sum} %3 = @cmat_muladd_amd (%1, %1, %2) (saturate=0, cmat_signed=A|B|C|Result)
        @store_shared (%3, %0)\n}}"
    )
}

#[test]
fn a_target_without_the_instructions() {
    for config in Config::ALL
        .into_iter()
        .filter(|config| !shc::has_matrix_instructions(config.target))
    {
        for input in [
            Input::Spirv(&module("tiled-f16")),
            Input::NirText(&product(64, "16x16", "32x4")),
        ] {
            let cause = refusal(input, config);
            assert!(cause.contains("WMMA or MFMA instructions"), "{cause}");
        }
    }
}

#[test]
fn operands_that_do_not_fit() {
    let crossed = Config {
        target: Target::Gfx1200,
        wave_size: 64,
    };
    for (config, lanes, factor, sum, expected) in [
        (
            WMMA,
            64,
            "16x16",
            "32x4",
            "operands of wave64, not of wave32",
        ),
        (WMMA, 48, "16x16", "32x8", "needs whole waves"),
        (
            WMMA,
            32,
            "16x8",
            "32x8",
            "a layout that gfx1100 does not use",
        ),
        (
            MFMA,
            64,
            "16x4",
            "32x4",
            "a layout that gfx942 does not use",
        ),
        (
            crossed,
            64,
            "32x4",
            "32x4",
            "no matrix instruction gives a 32x4 from a 32x4",
        ),
        (crossed, 64, "8x4", "16x4", "no matrix instruction"),
    ] {
        let cause = refusal(Input::NirText(&product(lanes, factor, sum)), config);
        assert!(cause.contains(expected), "{cause}");
    }
}

/// Lowers each operand of each matrix instruction by one.
#[test]
fn a_damaged_matrix_instruction_is_refused_or_compiled() {
    let words = crate::words(&module("elements"));
    let starts = std::iter::successors(Some(5), |&at| {
        Some(at + (words[at] >> 16) as usize).filter(|&at| at < words.len())
    });
    let matrix_ops =
        spirv::Op::TypeCooperativeMatrixKHR as u32..=spirv::Op::CooperativeMatrixLengthKHR as u32;
    let (mut compiler, mut refused) = (Compiler::new(), 0);
    for start in starts.filter(|&at| matrix_ops.contains(&(words[at] & 0xffff))) {
        for at in start + 1..start + (words[start] >> 16) as usize {
            let mut damaged = words.clone();
            damaged[at] = damaged[at].wrapping_sub(1);
            let bytes: Vec<u8> = damaged.into_iter().flat_map(u32::to_le_bytes).collect();
            match compiler.compile(Input::Spirv(&bytes), &options(MFMA)) {
                Err(Error::Input(_)) => refused += 1,
                outcome => drop(outcome.unwrap()),
            }
        }
    }
    assert!(refused > 50, "{refused}");
}

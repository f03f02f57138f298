//! Machine code from LLVM: our own kernels, and seeded random ones with tangled control flow.

use shc_isa::Config;
use shc_testing::Run;
use std::process::Command;

fn pipe(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let run = Run::with_input(Command::new(program).args(args), input);
    run.expect_success().stdout
}

fn value(rng: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 {
        return rng
            .choice(["a", "b", "c", "d", "n", "m", "ID"])
            .unwrap()
            .into();
    }
    let [x, y, z] = [depth - 1, rng.u32(..depth), 0].map(|depth| value(rng, depth));
    match rng.u32(..11) {
        0 => format!("data[{x}]"),
        1 => format!("shared[{x} & 63]"),
        2 => format!("table[{z} + {}]", rng.u32(..99)),
        3 => format!("({x} < {y} ? {z} : 5)"),
        4 => format!("(uint)__builtin_amdgcn_rcpf({x})"),
        5 => format!("__builtin_amdgcn_readfirstlane({x})"),
        6 => format!("(uint)(((ulong){x} * {y} + {z}) >> 30)"),
        7 => format!("((global ushort *)data)[{x}]"),
        _ => format!("({x} {} {y})", rng.choice(["+", "*", "^", "-"]).unwrap()),
    }
}

fn statements(rng: &mut fastrand::Rng, depth: u32, in_loop: bool) -> String {
    let statement = |rng: &mut fastrand::Rng| {
        let (x, y) = (value(rng, 2), value(rng, 1));
        match rng.u32(..if depth == 0 { 6 } else { 9 }) {
            0 => format!("data[{y}] = {x};"),
            1 => format!("shared[{y} & 63] = {x};"),
            2 if in_loop => format!(
                "if ({x} == {y}) {};",
                rng.choice(["break", "continue"]).unwrap()
            ),
            3 => format!("((global uint4 *)data)[{y}] = (uint4)(a, b, c, d);"),
            6 | 7 => {
                let [then, otherwise] = [(); 2].map(|()| statements(rng, depth - 1, in_loop));
                format!("if ({x} > {y}) {{ {then} }} else {{ {otherwise} }}")
            }
            8 => format!(
                "for (uint k = 0; k < {y}; k++) {{ {} }}",
                statements(rng, depth - 1, true)
            ),
            _ => format!("{} = {x};", rng.choice(["a", "b", "c", "d"]).unwrap()),
        }
    };
    (0..rng.u32(2..6)).map(|_| statement(rng) + "\n").collect()
}

/// The text section of all the kernels together.
pub fn compile(config: Config, random_kernels: u64) -> Vec<u32> {
    let mut source = include_str!("kernels.cl").to_owned();
    for seed in 0..random_kernels {
        let body = statements(&mut fastrand::Rng::with_seed(seed), 3, false);
        source += &format!(
            "kernel void random{seed}(global uint *data, constant uint *table, local uint *shared, uint n, uint m) {{
                uint a = data[ID], b = table[n], c = ID, d = m;
                {body}
                data[ID] = a + b + c + d;
            }}"
        );
    }
    let wave = if config.wave_size == 64 {
        "-mwavefrontsize64"
    } else {
        "-mno-wavefrontsize64"
    };
    let chip = [
        format!("-mcpu={}", config.target),
        format!("-DWAVE={}", config.wave_size),
    ];
    let language = [
        "-x",
        "cl",
        "-cl-std=CL2.0",
        "--target=amdgcn-amd-amdhsa",
        "-nogpulib",
        "-O2",
        "-w",
    ];
    let args = [
        &language[..],
        &[&chip[0], &chip[1], wave, "-c", "-o", "-", "-"],
    ]
    .concat();
    let object = pipe("clang-22", &args, source.as_bytes());
    crate::words(&pipe(
        "llvm-objcopy-22",
        &["-O", "binary", "--only-section=.text", "-", "-"],
        &object,
    ))
}

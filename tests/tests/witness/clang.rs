//! The C files of `corpora/witness` must give the same values on the simulator as on the host.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;
use shc_gpu::{Argument, Launch, Memory, Options};
use shc_hsa::CodeObject;
use shc_isa::{Config, Op, Target};
use shc_testing::{Run, output_of};

use crate::root;

/// As in `witness.h`.
const ROWS: usize = 256;
const LINES: usize = 512;
const SLOT_BYTES: usize = 16;

struct Source {
    name: &'static str,
    host_flags: &'static [&'static str],
    gpu_flags: &'static [&'static str],
    /// Whether the rows meet at barriers, and so cannot each be a workgroup.
    rows_cooperate: bool,
}

const PLAIN: Source = Source {
    name: "",
    host_flags: &[],
    gpu_flags: &[],
    rows_cooperate: false,
};
const SOURCES: [Source; 4] = [
    Source {
        name: "integers.c",
        ..PLAIN
    },
    Source {
        name: "floats.c",
        ..PLAIN
    },
    Source {
        name: "flushed.c",
        host_flags: &["-mdaz-ftz"],
        gpu_flags: &[
            "-fgpu-flush-denormals-to-zero",
            "-Xclang",
            "-fdenormal-fp-math-f32=preserve-sign",
        ],
        ..PLAIN
    },
    Source {
        name: "memory.c",
        gpu_flags: &[
            "-mllvm",
            "-amdgpu-atomic-optimizer-strategy=DPP",
            "-fatomic-ignore-denormal-mode",
        ],
        rows_cooperate: true,
        ..PLAIN
    },
];

/// The ops that LLVM's code has executed on its way to the host's values.
pub static OPS: LazyLock<BTreeSet<Op>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let inputs = folder.path().join("inputs");
    fs::write(&inputs, rows()).unwrap();
    let findings = SOURCES.par_iter().flat_map(|source| {
        let expected = source.on_host(&inputs);
        let on_gpu = |config| source.on_simulator(config, &inputs, &expected);
        Config::ALL.into_par_iter().map(on_gpu).collect::<Vec<_>>()
    });
    let (ops, failures): (Vec<_>, Vec<_>) = findings.unzip();
    assert!(
        failures.concat().is_empty(),
        "\n{}",
        failures.concat().join("\n")
    );
    ops.into_iter().flatten().collect()
});

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn llvm_code_computes_what_the_host_does() {
    assert!(
        OPS.contains(&Op::v_lshl_add_u64),
        "no code for gfx942 has run"
    );
}

impl Source {
    fn path(&self) -> PathBuf {
        root().join("corpora/witness").join(self.name)
    }

    fn clang(&self, output: &Path) -> Command {
        let mut clang = Command::new("clang-22");
        clang.args([
            "-w",
            "-ffp-contract=off",
            "-fno-math-errno",
            "-fno-strict-aliasing",
            "-fwrapv",
        ]);
        clang.arg(self.path()).arg("-o").arg(output);
        clang
    }

    fn on_host(&self, inputs: &Path) -> Vec<u8> {
        let program = inputs.with_file_name(format!("{}-host", self.name));
        output_of(
            self.clang(&program)
                .args(["-O0", "-fexcess-precision=16", "-pthread", "-lm"])
                .args(self.host_flags),
        );
        Run::of(Command::new(program).stdin(File::open(inputs).unwrap()))
            .expect_success()
            .stdout
    }

    fn compile(&self, config: Config, output: &Path) -> CodeObject {
        let mut clang = self.clang(output);
        clang.args(["-O2", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-mcumode"]);
        clang
            .arg(format!("-mcpu={}", config.target))
            .args(self.gpu_flags);
        clang.arg(if config.wave_size == 64 {
            "-mwavefrontsize64"
        } else {
            "-mno-wavefrontsize64"
        });
        // The older targets reach scratch through a buffer unless they are told otherwise.
        if config.target == Target::Gfx900 || config.wave_size == 32 {
            clang.args([
                "-Xclang",
                "-target-feature",
                "-Xclang",
                "+enable-flat-scratch",
            ]);
        }
        output_of(&mut clang);
        CodeObject::read(&fs::read(output).unwrap()).unwrap()
    }

    /// Returns the ops that ran, and what went wrong.
    fn on_simulator(
        &self,
        config: Config,
        inputs: &Path,
        expected: &[u8],
    ) -> (BTreeSet<Op>, Vec<String>) {
        let name = format!("{}-{}-{}", self.name, config.target, config.wave_size);
        let object = self.compile(config, &inputs.with_file_name(name));
        let (rows, text) = (
            fs::read(inputs).unwrap(),
            fs::read_to_string(self.path()).unwrap(),
        );
        let (mut ops, mut failures) = (BTreeSet::new(), Vec::new());
        // With a row for each workgroup all values are uniform, which brings out the scalar
        // instructions.
        let shapes = [
            ("row_per_lane", 1, ROWS as u32),
            ("row_per_workgroup", ROWS as u32, 1),
        ];
        for &(kernel, groups, size) in &shapes[..if self.rows_cooperate { 1 } else { 2 }] {
            let mut memory = Memory::new();
            let contents = [&rows[..], &vec![0; expected.len()], &[0; 8 * LINES]];
            let buffers = contents.map(|it| memory.upload(it).unwrap());
            let mut launch = Launch::new([groups, 1, 1], [size, 1, 1]);
            let argument = |(address, contents): (u64, &[u8])| Argument::Buffer {
                address,
                bytes: contents.len() as u32,
            };
            launch.arguments = buffers.into_iter().zip(contents).map(argument).collect();
            let mut options = Options::default();
            options.interleave = Some(config.wave_size.into());
            let place = format!("{kernel} of {} on {config}", self.name);
            match shc_gpu::launch(
                &object,
                object.kernel(Some(kernel)).unwrap(),
                &mut memory,
                &launch,
                &options,
            ) {
                Ok(report) => {
                    ops.extend(report.ops);
                    let found = memory.read(buffers[1], expected.len()).unwrap();
                    failures.extend(
                        differences(&text, expected, &found, &rows)
                            .map(|it| format!("{place}: {it}")),
                    );
                }
                Err(fault) => failures.push(format!("{place}: {fault}")),
            }
        }
        (ops, failures)
    }
}

/// The first wrong row of each line.
fn differences(
    text: &str,
    expected: &[u8],
    found: &[u8],
    rows: &[u8],
) -> impl Iterator<Item = String> {
    let word = |bytes: &[u8], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
    assert_eq!(expected.len(), LINES * ROWS * SLOT_BYTES);
    assert!(
        expected.iter().any(|&byte| byte != 0),
        "the host gave no values"
    );
    // `memory.c` keeps its own data in the slots of the first two lines.
    (2..LINES).filter_map(move |line| {
        let values = |row| [expected, found].map(|slots| word(slots, 2 * (line * ROWS + row)));
        let leeway = |row| word(expected, 2 * (line * ROWS + row) + 1);
        let row = (0..ROWS)
            .find(|&row| !are_alike(values(row), leeway(row) as u32, leeway(row) >> 32))?;
        let ([expected, found], case) =
            (values(row), text.lines().nth(line - 1).unwrap_or("").trim());
        let operands: Vec<_> = (0..12).map(|index| word(rows, 12 * row + index)).collect();
        Some(format!(
            "line {line}, `{case}`, gives {found:#x} for {expected:#x} in row {row}: {operands:x?}"
        ))
    })
}

/// Integers must be equal. Floats may be some ulps apart, and one NaN is as good as another.
fn are_alike([a, b]: [u64; 2], float_bits: u32, ulps: u64) -> bool {
    let infinity = match float_bits {
        0 => return a == b,
        16 => 0x7c00,
        32 => 0x7f80_0000,
        _ => f64::INFINITY.to_bits(),
    };
    let mask = u64::MAX >> (64 - float_bits);
    (0..64).step_by(float_bits as usize).all(|first| {
        let [a, b] = [a, b].map(|value| value >> first & mask);
        let [a_is_nan, b_is_nan] = [a, b].map(|value| value & mask >> 1 > infinity);
        if a_is_nan || b_is_nan {
            a_is_nan && b_is_nan
        } else {
            a.abs_diff(b) <= ulps
        }
    })
}

/// For each row, three words of integers, of halves, of singles and of doubles.
fn rows() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut words = Vec::new();
    for _ in 0..ROWS {
        for (bits, fraction_bits) in [
            (8 << random.u32(..4), None),
            (16, Some(10)),
            (32, Some(23)),
            (64, Some(52)),
        ] {
            let mut word = || {
                let mut element = || match fraction_bits {
                    None => integer(&mut random, bits),
                    Some(fraction_bits) => float(&mut random, bits, fraction_bits),
                };
                (0..64)
                    .step_by(bits as usize)
                    .map(|first| element() << first)
                    .sum::<u64>()
            };
            let [a, b, c] = [word(), word(), word()];
            words.extend(if random.u8(..8) == 0 {
                [a, a, c]
            } else {
                [a, b, c]
            });
        }
    }
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}

fn integer(random: &mut fastrand::Rng, bits: u32) -> u64 {
    let near =
        |centre: u64, random: &mut fastrand::Rng| centre.wrapping_add_signed(random.i64(-2..=2));
    let value = match random.u8(..6) {
        0 => near(0, random),
        1 => near(1 << (bits - 1), random),
        2 => random.u64(..) >> random.u32(..64),
        _ => random.u64(..),
    };
    value & u64::MAX >> (64 - bits)
}

/// Often a zero, a denormal, an infinity or a quiet NaN, and often near 1 with a short fraction.
fn float(random: &mut fastrand::Rng, bits: u32, fraction_bits: u32) -> u64 {
    let top = (1 << (bits - 1 - fraction_bits)) - 1;
    let fraction = random.u64(..1 << fraction_bits)
        & u64::MAX
            << random
                .u32(..2 * fraction_bits)
                .saturating_sub(fraction_bits);
    let (exponent, fraction) = match random.u8(..20) {
        0 => (0, 0),
        1 | 2 => (0, fraction),
        3 => (top, 0),
        4 => (top, fraction | 1 << (fraction_bits - 1)),
        5 => (top - 1, fraction),
        6..10 => (random.u64(1..top), fraction),
        _ => (top / 2 - 4 + random.u64(..10), fraction),
    };
    u64::from(random.bool()) << (bits - 1) | exponent << fraction_bits | fraction
}

//! The simulator's CPU time over that of single-threaded lavapipe, and the cost of a small
//! dispatch.
//!
//! Both run the same GLSL, the simulator as ACO's code, and must agree on the results. It needs
//! Linux, and `SHC_SHARED` for `tools/peer`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shc_abi::Arg;
use shc_abi::Requirements;
use shc_gpu::{BoundBuffer, Dispatch, Memory, Options, VulkanKernel};
use shc_isa::{Config, Target};

type Outcome<T> = Result<T, Box<dyn Error>>;

const ROUNDS: u32 = 1000;
/// Lavapipe gets more work, so that its start does not drown the measurement.
const LAVAPIPE_GROUPS: u32 = 20_000;
const SIMULATOR_GROUPS: u32 = 500;
const SMALL_DISPATCHES: u32 = 5000;
const REPEATS: usize = 3;

/// A name, the type of the state, and one round on `a` and `b`.
const WORKLOADS: [(&str, &str, &str); 2] = [
    (
        "floats",
        "vec4",
        "a = fma(a, vec4(0.75), b.yzwx); b = fma(a, vec4(-0.125), b * 0.5) + float(gl_LocalInvocationID.x + 1);",
    ),
    (
        "integers",
        "uvec4",
        "a = (a ^ b.yzwx >> 7) * 2654435761u; b += a << 3 ^ b >> 5;",
    ),
];

fn shader(ty: &str, round: &str) -> String {
    format!(
        "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Data {{ uint rounds; }};
        layout(binding = 1) buffer Results {{ float results[]; }};
        void main() {{
            {ty} a = {ty}(gl_GlobalInvocationID.x) + {ty}(1, 2, 3, 4), b = a.wzyx;
            for (uint left = rounds; left > 0; left--) {{ {round} }}
            if (gl_WorkGroupID.x == 0 || a.x + b.y == 12345) results[gl_LocalInvocationID.x] = dot(vec4(a), vec4(b));
        }}\n"
    )
}

/// The CPU seconds that some work takes, in this process and in its children: the least of several
/// runs.
fn cpu_seconds(mut work: impl FnMut() -> Outcome<()>) -> Outcome<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let ticks = || -> Outcome<f64> {
        let status = fs::read_to_string("/proc/self/stat")?;
        Ok(status
            .split(' ')
            .skip(13)
            .take(4)
            .map(str::parse::<f64>)
            .sum::<Result<_, _>>()?)
    };
    (0..REPEATS).try_fold(f64::INFINITY, |least, _| {
        let before = ticks()?;
        work()?;
        Ok(least.min((ticks()? - before) / TICKS_PER_SECOND))
    })
}

fn peer(arguments: &[&str], path: &Path) -> Outcome<()> {
    let shared = PathBuf::from(std::env::var_os("SHC_SHARED").ok_or("SHC_SHARED is not set")?);
    let output = Command::new(shared.join("tools/peer"))
        .args(arguments)
        .arg(path)
        .env("LP_NUM_THREADS", "1")
        .output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stdout).into())
    }
}

fn compiled_by_aco(source: &str, config: Config, folder: &str) -> Outcome<VulkanKernel> {
    let path = Path::new(folder).join("speed.comp");
    fs::write(&path, source)?;
    let target = config.target.to_string();
    let wave = config.wave_size.to_string();
    peer(
        &[
            "dump", "--target", &target, "--wave", &wave, "--out", folder,
        ],
        &path,
    )?;
    let nir = fs::read_to_string(path.with_extension("nir"))?;
    let args = nir
        .lines()
        .find_map(|line| line.strip_prefix("args:"))
        .ok_or("the dump has no `args:`")?;
    let mut kernel = Requirements::new(config);
    kernel.args = Arg::parse_list(args).map_err(|(_, cause)| cause)?;
    kernel.workgroup_size[0] = 64;
    kernel.vgprs = 32;
    Ok(VulkanKernel::from_requirements(
        fs::read(path.with_extension("bin"))?,
        &kernel,
    )?)
}

/// Returns the results, and the instructions that were executed.
fn simulate(kernel: &VulkanKernel, groups: u32, rounds: u32) -> Outcome<(Vec<f32>, u64)> {
    let mut memory = Memory::new();
    let data = memory.upload(&rounds.to_le_bytes())?;
    let results = memory.allocate(4 * 64)?;
    let mut dispatch = Dispatch::new([groups, 1, 1]);
    let bound = |binding, address, bytes| BoundBuffer {
        set: 0,
        binding,
        address,
        bytes,
    };
    dispatch.buffers = vec![bound(0, data, 4), bound(1, results, 4 * 64)];
    let executed = shc_gpu::dispatch(&memory, kernel, &dispatch, &Options::default())?.executed;
    Ok((
        memory
            .read(results, 4 * 64)?
            .as_chunks()
            .0
            .iter()
            .map(|&it| f32::from_le_bytes(it))
            .collect(),
        executed,
    ))
}

fn lavapipe_seconds(source: &str, groups: u32, results: &[f32], folder: &str) -> Outcome<f64> {
    let path = Path::new(folder).join("speed.amber");
    let results: String = results
        .iter()
        .map(|result| format!(" {result:.6}"))
        .collect();
    let script = format!(
        "SHADER compute main GLSL\n{source}END
        BUFFER data DATA_TYPE uint32 SIZE 1 FILL {ROUNDS}
        BUFFER results DATA_TYPE float SIZE 64 FILL 0
        PIPELINE compute main
        ATTACH main
        BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
        BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN main {groups} 1 1
        EXPECT results IDX 0 TOLERANCE 0.01% EQ{results}\n"
    );
    fs::write(&path, script)?;
    cpu_seconds(|| peer(&["run"], &path))
}

fn main() -> Outcome<()> {
    let folder = env!("CARGO_TARGET_TMPDIR");
    for (name, ty, round) in WORKLOADS {
        let source = shader(ty, round);
        let mut theirs = None;
        for config in [
            Config::new(Target::Gfx1010, 64)?,
            Config::new(Target::Gfx1100, 32)?,
        ] {
            let kernel = compiled_by_aco(&source, config, folder)?;
            let (results, executed) = simulate(&kernel, 1, ROUNDS)?;
            let lavapipe = |groups| lavapipe_seconds(&source, groups, &results, folder);
            let theirs = match theirs {
                Some(seconds) => seconds,
                None => *theirs.insert(
                    (lavapipe(1 + LAVAPIPE_GROUPS)? - lavapipe(1)?) / f64::from(LAVAPIPE_GROUPS),
                ),
            };
            let ours = cpu_seconds(|| simulate(&kernel, SIMULATOR_GROUPS, ROUNDS).map(drop))?;
            let ours = ours / f64::from(SIMULATOR_GROUPS);
            let small = cpu_seconds(|| {
                (0..SMALL_DISPATCHES).try_for_each(|_| simulate(&kernel, 1, 1).map(drop))
            })?;
            println!(
                "{name} on {config}: {:.1} times lavapipe ({:.0} and {:.1} µs a workgroup), {:.0} ns an instruction; \
                 a dispatch of {} instructions takes {:.0} µs",
                ours / theirs,
                1e6 * ours,
                1e6 * theirs,
                1e9 * ours / executed as f64,
                simulate(&kernel, 1, 1)?.1,
                1e6 * small / f64::from(SMALL_DISPATCHES),
            );
        }
    }
    Ok(())
}

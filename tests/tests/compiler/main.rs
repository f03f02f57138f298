//! The library from end to end: what it makes of a shader, and what that code then does on the
//! simulator.

mod baseline;
mod caching;
mod conventions;
mod damaged_text;
mod divergence;
mod dumps;
mod hardware;
mod launches;
mod limits;
mod llvm;
mod machine_images;
mod machine_text;
mod matrices;
mod releases;
mod samples;
mod selection;
mod spilling;
mod stages;

use shc::{Binary, Compiler, Config, Input, Options};
use shc_gpu::{BoundBuffer, Dispatch, Memory};
use shc_testing::folder;

const COLLATZ: &str = include_str!("../../../corpora/compute.nir");

fn options(config: Config) -> Options {
    let mut options = Options::new(config);
    options.validate = true;
    options
}

fn compile(text: &str, config: Config) -> Binary {
    let compiled = Compiler::new().compile(Input::NirText(text), &options(config));
    compiled.unwrap_or_else(|error| {
        panic!(
            "{config}: {}",
            shc::Diagnostic::from(error).render("shader", text)
        )
    })
}

/// `%2` is the lane's index, and `%3` its offset in the buffer `%1`. The body leaves its result in
/// `%9`.
fn storing(header: &str, body: &str) -> String {
    format!(
        "shader: MESA_SHADER_COMPUTE\n{header}\nimpl main {{\nblock b0:
        32 %0 = load_const (0x00000000)
        32 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
        32 %2 = @load_local_invocation_index
        32 %4 = load_const (0x00000004)
        32 %3 = imul %2, %4
        {body}
        @store_ssbo (%9, %1, %3) (wrmask=x, align_mul=4, align_offset=0)\n}}\n"
    )
}

/// The program as one pass leaves it.
fn dump(text: &str, config: Config, pass: &str) -> String {
    let mut dump = String::new();
    let mut keep = |name: &'static str, program: &dyn std::fmt::Display| {
        if name == pass {
            dump = program.to_string();
        }
    };
    Compiler::new()
        .compile_observed(Input::NirText(text), &options(config), &mut keep)
        .unwrap();
    dump
}

/// Runs workgroups along x. The buffers are the bindings of set 0, and come back as the shader left
/// them.
fn run<const N: usize>(binary: &Binary, groups: u32, buffers: [&[u32]; N]) -> [Vec<u32>; N] {
    let (mut memory, mut dispatch) = (Memory::new(), Dispatch::new([groups, 1, 1]));
    for (binding, words) in (0..).zip(buffers) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let address = memory.upload(&bytes).unwrap();
        dispatch.buffers.push(BoundBuffer {
            set: 0,
            binding,
            address,
            bytes: bytes.len() as u32,
        });
    }
    shc_gpu::dispatch(
        &memory,
        &shc_amber::kernel_of(binary),
        &dispatch,
        &Default::default(),
    )
    .unwrap();
    std::array::from_fn(|index| {
        let BoundBuffer { address, bytes, .. } = dispatch.buffers[index];
        words(&memory.read(address, bytes as usize).unwrap())
    })
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

//! Shaders that shc compiles for HSA. The scripts of `corpora` are run this way too, among the
//! tests of `shc-tests`.

use crate::*;
use pretty_assertions::assert_eq;

/// Each invocation stores its index plus a push constant, a dword of the buffer that another push
/// constant picks, that buffer's size and the count of workgroups along y. Its index passes through
/// LDS and scratch.
const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 2, 3, 1
shared_size: 24
scratch: 24
bindings: 0:3 1:0[2]
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000004)
    32 %2 = load_const (0x00000010)
    32 %3 = @load_local_invocation_index
    32 %4 = imul %3, %1
    @store_shared (%3, %4) (base=0, wrmask=x, align_mul=4, align_offset=0)
    32 %5 = @load_shared (%4) (base=0, access=volatile, align_mul=4, align_offset=0)
    @store_scratch (%5, %4) (wrmask=x, align_mul=4, align_offset=0)
    32 %6 = imul %5, %1
    32 %7 = @load_scratch (%6) (align_mul=4, align_offset=0)
    32x2 %8 = @load_push_constant (%0) (base=0, range=8, align_mul=4, align_offset=0)
    32 %9 = mov %8.y
    32 %10 = @vulkan_resource_index (%9) (desc_set=1, binding=0, desc_type=SSBO)
    32 %11 = @load_ssbo (%10, %4) (align_mul=4, align_offset=0)
    32 %12 = @get_ssbo_size (%10)
    32x3 %13 = @load_num_workgroups
    32 %14 = iadd %7, %8.x
    32x4 %15 = vec4 %14, %11, %12, %13.y
    32 %16 = @vulkan_resource_index (%0) (desc_set=0, binding=3, desc_type=SSBO)
    32 %17 = imul %3, %2
    @store_ssbo (%15, %16, %17) (wrmask=xyzw, align_mul=16, align_offset=0)
}";

/// The shader in every configuration, and once more with preloaded arguments.
pub fn compiled() -> impl Iterator<Item = (shc::Binary, Vec<u8>)> {
    Config::ALL
        .into_iter()
        .map(|config| (config, false))
        .chain([(GFX942, true)])
        .map(|(config, preload)| {
            let mut options = shc::Options::new(config);
            options.hsa = true;
            options.kernarg_preload = preload;
            options.validate = true;
            let binary = shc::Compiler::new()
                .compile(shc::Input::NirText(SHADER), &options)
                .unwrap();
            let file = binary.code_object("main").unwrap();
            (binary, file)
        })
}

pub fn trial() -> Trial {
    let trial = Trial::new([1, 5, 1], [2, 3, 1])
        .buffer(&[0; 96])
        .buffer(&[0; 8])
        .buffer(&bytes_of(&[7, 8, 9, 10]));
    trial.value(100u32.to_le_bytes()).value(1u32.to_le_bytes())
}

#[track_caller]
pub fn assert_runs(file: &[u8]) {
    let expected = [7, 8, 9, 10, 0, 0]
        .into_iter()
        .zip(100..)
        .flat_map(|(loaded, index)| [index, loaded, 16, 5]);
    assert_eq!(
        trial().run(file, None).unwrap().integers(0),
        expected.collect::<Vec<_>>()
    );
}

#[test]
fn buffers_and_push_constants_are_arguments() {
    for (_, file) in compiled() {
        assert_runs(&file);
        assert_eq!(findings(&file), [""; 0]);
    }
}

#[test]
fn a_listing_assembles_to_the_same_object() {
    for (binary, file) in compiled() {
        let listing = listing_of(&file);
        assert!(assemble(&listing, binary.config) == file, "{listing}");
        let pasted = listing.replace('\n', "\r\n").replace("  ", " \u{a0}");
        assert!(assemble(&pasted, binary.config) == file, "{pasted}");
    }
}

#[test]
fn firmware_that_cannot_preload_runs_the_prologue() {
    let listing = listing_of(&compiled().last().unwrap().1);
    let without = listing.replace("kernarg_preload_length 11", "kernarg_preload_length 0");
    assert!(without != listing);
    assert_runs(&assemble(&without, GFX942));
}

#[test]
fn every_dump_compiles_on_to_a_kernel_that_runs() {
    for (config, preload) in [(Config::default(), false), (GFX942, true)] {
        let mut options = shc::Options::new(config);
        options.hsa = true;
        options.kernarg_preload = preload;
        options.validate = true;
        let mut dumps = Vec::new();
        let mut keep = |pass, dump: &dyn std::fmt::Display| dumps.push((pass, dump.to_string()));
        let mut compiler = shc::Compiler::new();
        let whole = compiler.compile_observed(shc::Input::NirText(SHADER), &options, &mut keep);
        // The last is a listing.
        dumps.pop();
        for (pass, dump) in dumps {
            let input = match shc::machine_text_config(&dump) {
                Some(_) => shc::Input::MachineText(&dump),
                None => shc::Input::NirText(&dump),
            };
            assert_eq!(compiler.compile(input, &options), whole, "{pass}");
        }
        assert_runs(&whole.unwrap().code_object("main").unwrap());
    }
}

#[test]
fn nir_that_was_lowered_for_vulkan_runs_as_a_kernel() {
    for config in Config::ALL {
        for optimize in [true, false] {
            let mut options = shc::Options::new(config);
            options.optimize = optimize;
            options.validate = true;
            let mut compiler = shc::Compiler::new();
            let lowered = compiler.run_passes(shc::Input::NirText(SHADER), &options, &["lower"]);
            options.hsa = true;
            let binary = compiler.compile(shc::Input::NirText(&lowered.unwrap()), &options);
            assert_runs(&binary.unwrap().code_object("main").unwrap());
        }
    }
}

#[test]
fn what_a_launch_cannot_give_is_refused() {
    let dump = |header: &str| {
        format!(
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\n{header}\nimpl main {{\nblock b0:
            32 %0 = @load_scalar_arg_amd (base=0)\n32 %1 = load_const (0xffff8000)\n64 %2 = pack_64_2x32_split %0, %1
            32 %3 = load_const (0x00000010)\n32x4 %4 = @load_smem_amd (%2, %3) (align_mul=16, align_offset=0)
            @store_ssbo (%3, %4, %3) (wrmask=x, align_mul=4, align_offset=0)\n}}"
        )
    };
    for (header, preload, cause) in [
        ("args: set0=s2\nbindings: 0:0[2]", false, ""),
        (
            "args: set0=s2\nbindings: 0:0",
            false,
            "a `bindings:` line must list what the shader reads of set 0",
        ),
        (
            "args: set0=s2\nbindings: 0:0[2000]",
            false,
            "a kernel can have at most 1024 buffers as arguments",
        ),
        ("", false, "an `args:` line must say what this is"),
        (
            "args: set0=s2\nbindings: 0:0[2]",
            true,
            "gfx1010 cannot preload kernel arguments; gfx942 can",
        ),
    ] {
        let mut options = shc::Options::default();
        options.hsa = true;
        options.kernarg_preload = preload;
        let outcome = shc::Compiler::new().compile(shc::Input::NirText(&dump(header)), &options);
        assert_eq!(
            outcome
                .err()
                .map_or(String::new(), |error| Diagnostic::from(error).message),
            cause
        );
    }
}

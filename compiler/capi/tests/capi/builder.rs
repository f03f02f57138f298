//! NIR that is built through the C interface, and misused.

use pretty_assertions::assert_eq;
use shc_capi::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

/// The status of a compile, and its message or its assembly.
fn compiled(build: impl FnOnce(*mut ShcShader)) -> (ShcStatus, String) {
    unsafe {
        let info = ShcShaderInfo {
            size: size_of::<ShcShaderInfo>(),
            workgroup_size: [4, 1, 1],
            ..std::mem::zeroed()
        };
        let shader = shc_shader_create(&info);
        build(shader);
        let compiler = shc_compiler_create();
        let mut binary = null_mut();
        let status = shc_compile(
            compiler,
            SHC_LANGUAGE_SHADER,
            shader.cast(),
            0,
            null(),
            &mut binary,
        );
        let text = if status == SHC_SUCCESS {
            shc_binary_assembly(binary)
        } else {
            shc_compiler_message(compiler)
        };
        let text = CStr::from_ptr(text).to_string_lossy().into_owned();
        shc_binary_destroy(binary);
        shc_compiler_destroy(compiler);
        shc_shader_destroy(shader);
        (status, text)
    }
}

fn attributes() -> ShcAttributes {
    ShcAttributes {
        size: size_of::<ShcAttributes>(),
        ..Default::default()
    }
}

#[test]
fn an_image_op_takes_its_operands_by_name() {
    let (status, built) = compiled(|shader| unsafe {
        let zero = shc_shader_constant(shader, 32, 0);
        let place = ShcAttributes {
            binding: 2,
            kind: SHC_DESCRIPTOR_STORAGE_IMAGE,
            ..attributes()
        };
        let image = shc_shader_instruction(
            shader,
            shc_op(c"vulkan_resource_index".as_ptr()),
            32,
            1,
            &zero,
            1,
            &place,
        );
        let coord = shc_shader_instruction(
            shader,
            shc_op(c"load_local_invocation_index".as_ptr()),
            32,
            1,
            null(),
            0,
            null(),
        );
        let op = shc_op(c"bindless_image_atomic".as_ptr());
        let size = size_of::<ShcImageOp>();
        let add = ShcImageOp {
            size,
            op,
            texels: SHC_TEXELS_UINT,
            atomic: SHC_ATOMIC_UMAX,
            image,
            coord,
            data: coord,
            ..std::mem::zeroed()
        };
        shc_shader_image(shader, 32, 1, &add);
    });
    assert_eq!(status, SHC_SUCCESS, "{built}");
    assert!(
        built.contains("image_atomic_umax") && built.contains("SQ_RSRC_IMG_1D"),
        "{built}"
    );
}

#[test]
fn the_first_misuse_is_reported_with_its_call() {
    type Misuse = fn(*mut ShcShader);
    let cases: [(Misuse, &str); 7] = [
        (
            |shader| unsafe { shc_shader_end(shader) },
            "call 1: nothing is open",
        ),
        (
            |shader| unsafe { shc_shader_begin_if(shader, 77) },
            "call 1: the shader has no value 77",
        ),
        (
            |shader| unsafe { shc_shader_begin_else(shader) },
            "call 1: an else must follow",
        ),
        (
            |shader| _ = unsafe { shc_shader_begin_loop(shader) },
            "without its end",
        ),
        (
            |shader| unsafe { shc_shader_continue(shader, shc_shader_begin_scope(shader)) },
            "call 2: this jump cannot name",
        ),
        (
            |shader| _ = unsafe { shc_shader_alu(shader, shc_op(c"iaddd".as_ptr()), null(), 0) },
            "call 1: there is no op 0",
        ),
        (
            |shader| unsafe {
                let operands = [
                    shc_shader_constant(shader, 32, 1),
                    shc_shader_constant(shader, 16, 1),
                ];
                shc_shader_alu(shader, shc_op(c"iadd".as_ptr()), operands.as_ptr(), 2);
            },
            "call 3: `iadd`",
        ),
    ];
    for (misuse, cause) in cases {
        let (status, message) = compiled(misuse);
        assert!(
            status != SHC_SUCCESS && message.contains(cause),
            "`{message}` lacks `{cause}`"
        );
    }
}

#[test]
fn no_sequence_of_calls_is_a_bug_in_the_compiler() {
    let mut compiles = 0;
    for seed in 0..20_000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (status, message) = compiled(|shader| unsafe {
            let mut values = [1, 32, 32, 64]
                .map(|bits| shc_shader_constant(shader, bits, rng.u64(..3)))
                .to_vec();
            for _ in 0..rng.usize(1..5) {
                let operands = [(); 4].map(|()| values[rng.usize(..values.len())]);
                let [bits, components] =
                    [[0, 0], [1, 1], [32, 1], [32, 1], [32, 3], [64, 1]][rng.usize(..6)];
                let op = rng.u32(1..=shc::nir::Op::ALL.len() as u32);
                let given = ShcAttributes {
                    align_mul: 4,
                    atomic: rng.u32(..2),
                    reduction: op,
                    bits: 32,
                    ..attributes()
                };
                match rng.u8(..12) {
                    0 => shc_shader_begin_if(shader, operands[0]),
                    1 => _ = shc_shader_begin_loop(shader),
                    2 => shc_shader_break(shader, 1),
                    3 | 4 => shc_shader_end(shader),
                    5 => values.push(shc_shader_vector(shader, operands.as_ptr(), rng.usize(..5))),
                    6 | 7 => values.push(shc_shader_alu(
                        shader,
                        op,
                        operands.as_ptr(),
                        rng.usize(..4),
                    )),
                    _ => values.push(shc_shader_instruction(
                        shader,
                        op,
                        bits,
                        components,
                        operands.as_ptr(),
                        rng.usize(..4),
                        &given,
                    )),
                }
            }
        });
        assert!(status != SHC_ERROR_INTERNAL, "seed {seed}: {message}");
        compiles += u32::from(status == SHC_SUCCESS);
    }
    assert!(compiles > 100, "only {compiles} shaders were valid");
}

#[test]
fn radvs_preset_places_the_bindings() {
    let entry = |binding, kind, count| ShcBindingLayout {
        binding,
        kind,
        count,
        ..Default::default()
    };
    let mut bindings = [
        entry(3, SHC_DESCRIPTOR_BUFFER, 1),
        entry(1, SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER, 2),
        entry(2, SHC_DESCRIPTOR_DYNAMIC_BUFFER, 1),
    ];
    let mut convention = ShcConvention {
        size: size_of::<ShcConvention>(),
        ..unsafe { std::mem::zeroed() }
    };
    let status = unsafe { shc_convention_radv(&mut convention, bindings.as_mut_ptr(), 3, 20) };
    assert_eq!(
        (status, convention.dynamic_offset, convention.address_high),
        (SHC_SUCCESS, 32, 0xffff_8000)
    );
    let places = bindings.map(|it| [it.offset, it.stride, it.sampler_offset]);
    assert_eq!(places, [[192, 16, 0], [0, 96, 80], [0, 16, 0]]);
}

#[test]
fn bytes_that_are_no_binary_have_a_status_each() {
    let status = |bytes: &[u8]| unsafe {
        shc_binary_from_bytes(bytes.as_ptr().cast(), bytes.len(), &mut null_mut())
    };
    assert_eq!(status(b"\x7fELF"), SHC_ERROR_FOREIGN_BYTES);
    assert_eq!(status(b"shc\0\x09\0\0\0"), SHC_ERROR_UNKNOWN_VERSION);
    assert_eq!(status(b"shc\0\x01\0\0\0"), SHC_ERROR_DAMAGED_BYTES);
}

//! The interface, called from Rust.

use crate::SHADER;
use pretty_assertions::assert_eq;
use shc_capi::*;
use std::ffi::CStr;
use std::mem::offset_of;
use std::ptr::{null, null_mut};
use std::slice::from_raw_parts;

fn defaults() -> ShcOptions {
    ShcOptions {
        size: size_of::<ShcOptions>(),
        ..unsafe { std::mem::zeroed() }
    }
}

/// The compiler is destroyed first, since a binary must outlast it.
fn compile(
    language: ShcLanguage,
    source: &str,
    options: *const ShcOptions,
) -> Result<*mut ShcBinary, (ShcStatus, String)> {
    unsafe {
        let (compiler, mut binary) = (shc_compiler_create(), std::ptr::dangling_mut());
        let status = shc_compile(
            compiler,
            language,
            source.as_ptr().cast(),
            source.len(),
            options,
            &mut binary,
        );
        let message = CStr::from_ptr(shc_compiler_message(compiler))
            .to_str()
            .unwrap()
            .to_owned();
        shc_compiler_destroy(compiler);
        assert_eq!(
            (binary.is_null(), !message.is_empty()),
            (status != SHC_SUCCESS, status != SHC_SUCCESS)
        );
        if status == SHC_SUCCESS {
            Ok(binary)
        } else {
            Err((status, message))
        }
    }
}

#[test]
fn invented_registers_take_a_flag() {
    let text = SHADER.replace(
        "@load_push_constant (%0) (base=8, range=4, align_mul=4, align_offset=0)",
        "@load_scalar_arg_amd (base=3)",
    );
    let (status, message) = compile(SHC_LANGUAGE_NIR, &text, null()).unwrap_err();
    assert!(
        status == SHC_ERROR_INPUT && message.contains("no `args:` line"),
        "{message}"
    );
    let options = ShcOptions {
        flags: SHC_ALLOW_ASSUMPTIONS,
        ..defaults()
    };
    let binary = compile(SHC_LANGUAGE_NIR, &text, &options).unwrap();
    unsafe {
        assert!(
            CStr::from_ptr((*binary).assumptions)
                .to_string_lossy()
                .contains("no `args:` line")
        );
        shc_binary_destroy(binary);
    }
}

#[test]
fn a_binary_is_that_of_the_rust_interface() {
    let layout = [
        ShcBinding {
            set: 1,
            binding: 0,
            count: 5,
        },
        ShcBinding {
            set: 1,
            binding: 3,
            count: 1,
        },
    ];
    let given = ShcOptions {
        target: c"gfx1100".as_ptr(),
        wave_size: 32,
        layout: layout.as_ptr(),
        layout_count: 2,
        ..defaults()
    };
    let mut options = shc::Options::new(shc::Config::new(shc::Target::Gfx1100, 32).unwrap());
    options.layout = Some(
        layout
            .map(
                |ShcBinding {
                     set,
                     binding,
                     count,
                 }| shc::Binding {
                    set,
                    binding,
                    count,
                },
            )
            .into(),
    );
    let expected = shc::Compiler::new()
        .compile(shc::Input::NirText(SHADER), &options)
        .unwrap();
    unsafe {
        let pointer = compile(SHC_LANGUAGE_NIR, SHADER, &given).unwrap();
        let binary = &*pointer;
        assert_eq!(
            (from_raw_parts(binary.words, binary.word_count), binary.rsrc),
            (&expected.words[..], expected.rsrc)
        );
        assert_eq!((binary.workgroup_size, binary.wave_size), ([8, 4, 1], 32));
        assert_eq!(
            from_raw_parts(binary.bindings, binary.binding_count),
            &layout[1..]
        );
        let args = from_raw_parts(binary.args, binary.arg_count)
            .iter()
            .map(|arg| (arg.kind, arg.index, arg.first_register));
        assert_eq!(
            args.collect::<Vec<_>>(),
            [(SHC_ARG_SET, 1, 0), (SHC_ARG_PUSH, 8, 1)]
        );
        // The descriptor comes after five others of 16 bytes.
        assert!(
            CStr::from_ptr(shc_binary_assembly(pointer))
                .to_str()
                .unwrap()
                .contains("0x50")
        );
        shc_binary_destroy(pointer);
    }
}

#[test]
fn bad_input_is_named_and_placed() {
    let (status, message) = compile(
        SHC_LANGUAGE_NIR,
        &SHADER.replace("load_const", "load_konst"),
        null(),
    )
    .unwrap_err();
    assert!(
        status == SHC_ERROR_INPUT
            && message.starts_with("5:13: ")
            && message.contains("load_konst"),
        "{message}"
    );
    for source in ["", "\0", SHADER] {
        assert_eq!(
            compile(SHC_LANGUAGE_SPIRV, source, null()).unwrap_err().0,
            SHC_ERROR_INPUT
        );
    }
}

#[test]
fn bad_options_are_named() {
    let cases = [
        (
            ShcOptions {
                size: 0,
                ..defaults()
            },
            "`size`",
        ),
        (
            ShcOptions {
                target: c"gfx7".as_ptr(),
                ..defaults()
            },
            "gfx7",
        ),
        (
            ShcOptions {
                target: c"gfx900".as_ptr(),
                wave_size: 32,
                ..defaults()
            },
            "wave32",
        ),
        (
            ShcOptions {
                flags: 0x101,
                ..defaults()
            },
            "0x100",
        ),
        (
            ShcOptions {
                layout_count: 1,
                ..defaults()
            },
            "`layout`",
        ),
        (
            ShcOptions {
                specialization_count: 1,
                ..defaults()
            },
            "`specialization`",
        ),
    ];
    for (options, cause) in cases {
        let (status, message) = compile(SHC_LANGUAGE_NIR, SHADER, &options).unwrap_err();
        assert!(
            status == SHC_ERROR_ARGUMENT && message.contains(cause),
            "{message}"
        );
    }
    assert_eq!(
        compile(7, SHADER, null()).unwrap_err().0,
        SHC_ERROR_ARGUMENT
    );
}

#[test]
fn null_pointers_are_refused() {
    unsafe {
        let (compiler, source, mut binary) =
            (shc_compiler_create(), SHADER.as_ptr().cast(), null_mut());
        for (compiler, source, out) in [
            (null_mut(), source, &raw mut binary),
            (compiler, null(), &raw mut binary),
            (compiler, source, null_mut()),
        ] {
            assert_eq!(
                shc_compile(
                    compiler,
                    SHC_LANGUAGE_NIR,
                    source,
                    SHADER.len(),
                    null(),
                    out
                ),
                SHC_ERROR_ARGUMENT
            );
        }
        assert!(shc_binary_assembly(null()).is_null());
        shc_binary_destroy(null_mut());
        shc_compiler_destroy(null_mut());
        shc_compiler_destroy(compiler);
    }
}

/// Options as a later header might declare them.
#[repr(C)]
struct NewerOptions {
    known: ShcOptions,
    added: [u32; 2],
}

fn wave_size_from(options: *const ShcOptions) -> Result<u32, (ShcStatus, String)> {
    let binary = compile(SHC_LANGUAGE_NIR, SHADER, options)?;
    unsafe {
        assert_eq!((*binary).size, size_of::<ShcBinary>());
        let wave_size = (*binary).wave_size;
        shc_binary_destroy(binary);
        Ok(wave_size)
    }
}

#[test]
fn fields_past_an_older_size_take_their_defaults() {
    let mut options = defaults();
    options.wave_size = 32;
    // This would be refused if it were read.
    options.layout_count = 1;
    options.size = offset_of!(ShcOptions, layout);
    assert_eq!(wave_size_from(&options), Ok(32));
    options.size = offset_of!(ShcOptions, wave_size);
    assert_eq!(wave_size_from(&options), Ok(64));
}

#[test]
fn a_newer_size_is_taken_only_while_its_new_fields_are_zero() {
    let mut options = NewerOptions {
        known: defaults(),
        added: [0, 0],
    };
    options.known.size = size_of::<NewerOptions>();
    options.known.wave_size = 32;
    assert_eq!(wave_size_from((&raw const options).cast()), Ok(32));
    options.added[1] = 1;
    let (status, message) = wave_size_from((&raw const options).cast()).unwrap_err();
    assert_eq!(status, SHC_ERROR_ARGUMENT);
    assert!(message.contains("newer than this library"), "{message}");
}

#[test]
fn a_size_that_no_header_gives_is_refused() {
    for size in [1, offset_of!(ShcOptions, target) + 1, 1 << 20] {
        let (status, message) = wave_size_from(&ShcOptions { size, ..defaults() }).unwrap_err();
        assert_eq!(status, SHC_ERROR_ARGUMENT);
        assert!(message.contains("`size`"), "{message}");
    }
}

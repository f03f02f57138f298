//! The header, and the C example against both libraries.

use crate::SHADER;
use pretty_assertions::assert_eq;
use std::process::Command;

fn output(command: &mut Command) -> String {
    let done = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        done.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8(done.stdout).unwrap()
}

#[test]
#[ignore = "needs cbindgen 0.28 or later (Debian's cbindgen-web)"]
fn the_header_is_up_to_date() {
    assert_eq!(
        output(
            Command::new("cbindgen")
                .arg("src/lib.rs")
                .args(["--config", "cbindgen.toml"])
        ),
        include_str!("../../include/shc.h")
    );
}

#[test]
#[ignore = "needs a C compiler"]
fn the_example_runs_with_either_library() {
    let (folder, libraries) = (
        tempfile::tempdir().unwrap(),
        std::env::current_exe().unwrap().with_file_name(""),
    );
    let (program, shader) = (
        folder.path().join("compile"),
        folder.path().join("shader.nir"),
    );
    std::fs::write(&shader, SHADER).unwrap();
    for library in ["libshc_capi.so", "libshc_capi.a"] {
        let flags = [
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pedantic",
            "-Iinclude",
            "examples/compile.c",
        ];
        output(
            Command::new("cc")
                .args(flags)
                .arg(libraries.join(library))
                .args(["-lm", "-o"])
                .arg(&program),
        );
        let printed = output(Command::new(&program).arg("gfx1200").arg(&shader));
        for part in [
            "; s2 = address of set 1",
            "; s3 = push constant at byte 8",
            "buffer_store_b32",
            "s_endpgm",
        ] {
            assert!(
                printed.contains(part),
                "{library}: no `{part}` in:\n{printed}"
            );
        }
    }
}

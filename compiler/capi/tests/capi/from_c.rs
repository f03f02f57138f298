//! The header, and the C example against both libraries.

use crate::SHADER;
use pretty_assertions::assert_eq;
use shc_testing::output_of;
use std::process::Command;

#[test]
#[ignore = "needs cbindgen 0.28 or later (Debian's cbindgen-web)"]
fn the_header_is_up_to_date() {
    assert_eq!(
        output_of(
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
    run_example("examples/compile.c", "include");
}

#[test]
#[ignore = "needs a C compiler"]
fn the_example_and_header_of_8224bec_run_with_either_library() {
    let programs = "../../tests/releases/8224bec/programs";
    run_example(&format!("{programs}/compile.c"), programs);
}

fn run_example(source: &str, header_folder: &str) {
    let folder = tempfile::tempdir().unwrap();
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let program = folder.path().join("compile");
    let shader = folder.path().join("shader.nir");
    std::fs::write(&shader, SHADER).unwrap();
    for library in ["libshc_capi.so", "libshc_capi.a"] {
        let flags = [
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pedantic",
            "-I",
            header_folder,
            source,
        ];
        output_of(
            Command::new("cc")
                .args(flags)
                .arg(libraries.join(library))
                .args(["-lm", "-o"])
                .arg(&program),
        );
        let printed = output_of(Command::new(&program).arg("gfx1200").arg(&shader));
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

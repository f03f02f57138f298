//! The header, and the C examples against both libraries.

use crate::SHADER;
use pretty_assertions::assert_eq;
use shc_testing::output_of;
use std::path::{Path, PathBuf};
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

fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("")
}

fn strict_c(source: &str, program: &Path) -> Command {
    let mut cc = Command::new("cc");
    cc.args([
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pedantic",
        source,
        "-o",
    ])
    .arg(program);
    cc
}

#[test]
#[ignore = "needs a C compiler, pkg-config and readelf"]
fn the_driver_builds_with_pkg_config_and_its_dispatch_is_right() {
    let prefix = tempfile::tempdir().unwrap();
    let installed = prefix.path().join("lib");
    output_of(
        Command::new("./install.sh")
            .arg(prefix.path())
            .arg(libraries()),
    );
    let program = prefix.path().join("driver");
    for (descriptions, folder) in [
        (libraries(), libraries()),
        (installed.join("pkgconfig"), installed),
    ] {
        let flags = output_of(
            Command::new("pkg-config")
                .args(["--cflags", "--libs", "shc"])
                .env("PKG_CONFIG_PATH", descriptions),
        );
        output_of(strict_c("examples/driver.c", &program).args(flags.split_whitespace()));
        let needs = output_of(Command::new("readelf").arg("-d").arg(&program));
        assert!(needs.contains("[libshc_capi.so.0]"), "{needs}");

        for config in shc::Config::ALL {
            let modes: &[&[&str]] = if config.info().has_wgps() {
                &[&[], &["wgp"]]
            } else {
                &[&[]]
            };
            for &mode in modes {
                let mut driver = Command::new(&program);
                driver
                    .args([config.target.to_string(), config.wave_size.to_string()])
                    .args(mode);
                let text = output_of(driver.env("LD_LIBRARY_PATH", &folder));
                let submission = shc_gpu::Submission::parse(&text).unwrap();
                assert_eq!(
                    submission.run(config.target, &Default::default()),
                    Ok(128),
                    "{config} {mode:?}"
                );
            }
        }
    }
}

fn run_example(source: &str, header_folder: &str) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("compile");
    let shader = folder.path().join("shader.nir");
    std::fs::write(&shader, SHADER).unwrap();
    for library in ["libshc_capi.so", "libshc_capi.a"] {
        let mut cc = strict_c(source, &program);
        output_of(
            cc.args(["-I", header_folder])
                .arg(libraries().join(library))
                .arg("-lm"),
        );
        let printed = output_of(
            Command::new(&program)
                .arg("gfx1200")
                .arg(&shader)
                .env("LD_LIBRARY_PATH", libraries()),
        );
        for part in [
            "; s0 = address of set 1",
            "; s1 = push constant at byte 8",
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

//! The runner, on a script that stands in for the suite.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

/// Gives the status, the table, and a line for each case that ran.
fn run_in(folder: &Path, arguments: &str) -> (i32, String, String) {
    let suite = folder.join("suite.sh");
    let log = folder.join("ran");
    if !suite.exists() {
        std::fs::copy("tests/runner/suite.sh", &suite).unwrap();
    }
    std::fs::write(&log, "").unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_shc-deqp"))
        .arg(&suite)
        .arg("--driver")
        .arg(&suite)
        .arg("--out")
        .arg(folder.join("out"))
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    (
        done.status.code().unwrap(),
        String::from_utf8(done.stdout).unwrap(),
        std::fs::read_to_string(&log).unwrap(),
    )
}

#[test]
fn a_run_outlives_a_crash_and_a_hang_and_can_be_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let run = |more: &str| {
        let common = "--groups ssbo --timeout 2 --configs gfx900-64,gfx1200-32";
        run_in(folder.path(), &format!("{common} {more}"))
    };

    let (status, table, ran) = run("--case dEQP-VK.ssbo.a.passes");
    assert!(
        status == 0 && table.contains("| ssbo | 1 | 0 | 0 | 0 | 5 |"),
        "{table}"
    );
    assert_eq!(
        ran,
        "dEQP-VK.ssbo.a.passes gfx1200 32\ndEQP-VK.ssbo.a.passes gfx900 64\n"
    );

    let (status, table, ran) = run("");
    assert!(
        status == 1 && table.contains("| ssbo | 2 | 1 | 2 | 1 | 0 |"),
        "{table}"
    );
    assert!(
        table.contains("FAIL dEQP-VK.ssbo.crashes on gfx") && table.contains("no verdict in 2 s"),
        "{table}"
    );
    assert_eq!(ran.lines().count(), 5, "{ran}");

    assert_eq!(run("--percent 0"), (1, table, String::new()));
    assert_eq!(run("--case dEQP-VK.ssbo.wrong.frag").0, 1);
}

#[test]
fn an_image_case_moves_on_from_the_chip_without_images() {
    let folder = tempfile::tempdir().unwrap();
    let arguments =
        "--groups binding_model.shader_access --words image --configs gfx942-64,gfx900-64";
    let (status, table, ran) = run_in(folder.path(), arguments);
    assert!(
        status == 0 && table.contains("| all | 2 | 0 | 0 | 0 | 0 |"),
        "{table}"
    );
    let chips: Vec<_> = ran.lines().map(|line| line.split(' ').nth(1)).collect();
    assert_eq!(chips, ["gfx900", "gfx942", "gfx900"].map(Some));
}

#[test]
fn graphics_cases_run_on_the_chips_that_draw() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "--stages graphics --groups glsl --configs gfx942-64,gfx900-64";
    let (status, table, ran) = run_in(folder.path(), arguments);
    assert!(
        status == 0 && table.contains("| glsl | 2 | 0 | 0 | 0 | 0 |"),
        "{table}"
    );
    assert!(!ran.contains("gfx942"), "{ran}");
    assert_eq!(run_in(folder.path(), "--groups ubo").0, 2);
}

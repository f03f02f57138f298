//! The runner, on a script that stands in for the suite.
#![cfg(unix)]

use std::process::Command;

#[test]
fn a_run_outlives_a_crash_and_a_hang_and_can_be_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("suite.sh");
    let log = folder.path().join("ran");
    std::fs::copy("tests/runner/suite.sh", &suite).unwrap();
    let run = |more: &str| {
        std::fs::write(&log, "").unwrap();
        let mut runner = Command::new(env!("CARGO_BIN_EXE_shc-deqp"));
        runner
            .arg(&suite)
            .arg("--driver")
            .arg(&suite)
            .arg("--out")
            .arg(folder.path().join("out"));
        let done = runner
            .args("--groups ssbo --timeout 2 --configs gfx900-64,gfx1200-32".split(' '))
            .args(more.split_whitespace());
        let done = done.output().unwrap();
        (
            done.status.code().unwrap(),
            String::from_utf8(done.stdout).unwrap(),
            std::fs::read_to_string(&log).unwrap(),
        )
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

//! A script, statistics and a code object that were stored with 8224bec still open whole.

use crate::Folder;
use pretty_assertions::assert_eq;
use std::path::Path;

/// A folder with copies of these files of the release.
fn with_stored(paths: &[&str]) -> Folder {
    let folder = Folder::new();
    for path in paths {
        let stored = Path::new("../../tests/releases/8224bec").join(path);
        let name = stored.file_name().unwrap().to_str().unwrap();
        folder.write(name, std::fs::read(&stored).unwrap());
    }
    folder
}

#[test]
fn a_script_of_nir_and_machine_code_passes() {
    let run = with_stored(&["stored/flow.amber"]).shc("run flow.amber");
    assert!(run.stdout.ends_with("1 passed, 0 failed\n"), "{run:?}");
}

#[test]
fn statistics_pair_with_those_of_today() {
    let folder = with_stored(&[
        "stored/statistics.jsonl",
        "dumps/flow.nir",
        "dumps/lanes.nir",
        "dumps/spills.nir",
    ]);
    let today = folder.shc("--json --target gfx1100 --wave 32 flow.nir lanes.nir spills.nir");
    folder.write("today.jsonl", today.stdout);
    let run = folder.shc("compare statistics.jsonl today.jsonl");
    assert!(
        run.stdout.starts_with("3 compared, on gfx1100 wave32"),
        "{run:?}"
    );
    // The file has 28, 43 and 65.
    let totals = run
        .stdout
        .lines()
        .find(|line| line.starts_with("instructions"));
    assert_eq!(totals.unwrap().split_whitespace().nth(1), Some("136"));
}

#[test]
fn a_code_object_is_listed_checked_and_launched() {
    let folder = with_stored(&["stored/flow.hsaco"]);
    let repeated = |dwords: [u32; 4]| dwords.map(u32::to_le_bytes).concat().repeat(16);
    folder.write("values", repeated([1, 6, 7, 27]));
    for command in [
        "check flow.hsaco",
        "disasm flow.hsaco -o flow.s",
        "as flow.s -o again.hsaco",
        "launch flow.hsaco --groups 1 --group-size 64 --arg inout:values out:steps:256",
    ] {
        let run = folder.shc(command);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{command}");
    }
    // The Collatz steps of each value.
    assert_eq!(folder.read("steps"), repeated([0, 8, 16, 111]));
}

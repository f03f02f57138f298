//! `shc compare`: its sums, its pairing, and the forms in which people save results.

use crate::{Folder, Run};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

fn shaders(rows: [(&str, u32, u32, u32); 4]) -> String {
    let object = |(path, instructions, spilled, waves): (&str, u32, u32, u32)| {
        json!({"path": format!("old/{path}"), "shader": 1, "target": "gfx1010", "wave_size": 64,
            "instructions": instructions, "spilled_vgprs": spilled, "lds": 0, "waves": waves, "bindings": [{"set": 0}]})
    };
    rows.map(|row| format!("{}\n", object(row))).concat()
}

fn before() -> String {
    shaders([
        ("a.nir", 100, 0, 10),
        ("b.nir", 200, 0, 20),
        ("c.nir", 700, 0, 20),
        ("gone.nir", 5, 0, 1),
    ])
}

fn after() -> String {
    shaders([
        ("c.nir", 630, 0, 20),
        ("a.nir", 50, 3, 20),
        ("b.nir", 220, 0, 20),
        ("new.nir", 9, 0, 1),
    ])
}

const REPORT: &str = "\
3 compared, on gfx1010 wave64

                     before        after    change  helped    hurt  in affected
instructions           1000          900   -10.00%       2       1      -10.00%
spilled_vgprs             0            3    from 0       0       1       from 0
waves                    50           60   +20.00%       1       0     +100.00%

instructions hurt (1):
    +10.00%       200 -> 220       old/b.nir

instructions helped (2):
    -50.00%       100 -> 50        old/a.nir
    -10.00%       700 -> 630       old/c.nir

spilled_vgprs hurt (1):
     from 0         0 -> 3         old/a.nir

waves helped (1):
   +100.00%        10 -> 20        old/a.nir

Only before (1):
  old/gone.nir

Only after (1):
  old/new.nir
";

fn compare(before: &str, after: &str, options: &str) -> Run {
    let folder = Folder::new();
    folder.write("before", before);
    folder.write("after", after);
    folder.shc(&format!("compare before after{options}"))
}

#[test]
fn totals_cover_the_shaders_of_both_runs() {
    let run = compare(&before(), &after(), "");
    assert_eq!(
        (run.status, run.stdout.as_str(), run.stderr.as_str()),
        (0, REPORT, "")
    );
    assert!(
        compare(&before(), &after(), " --top 1")
            .stdout
            .contains("50        old/a.nir\n  and 1 more\n")
    );
}

#[test]
fn saved_forms_give_the_same_report() {
    let text = after();
    let array: Value = text
        .lines()
        .map(|line| line.parse::<Value>().unwrap())
        .collect();
    for form in [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")),
        format!(
            "$ shc --json old\nx.nir:3:1: error: no\n    impl main {{\n{text}3 passed, 0 failed"
        ),
        text.replace("{\"path", "12:00:01 {\u{a0}\"path"),
        text.replace("old/", "./old/"),
        text.replace("old/", "old\\\\"),
        text.repeat(2),
        format!("{array}"),
        format!("{array:#}"),
    ] {
        assert_eq!(compare(&before(), &form, "").stdout, REPORT, "{form}");
    }
}

#[test]
fn runs_in_other_folders_or_for_other_targets_are_paired() {
    let run = compare(
        &before(),
        &after()
            .replace("old/", "/x/new/")
            .replace("gfx1010", "gfx1100"),
        "",
    );
    let title = "3 compared, from gfx1010 wave64 to gfx1100 wave64, paired by their paths within old/ and /x/new/";
    assert_eq!(
        run.stdout,
        REPORT
            .replace("old/", "")
            .replace("3 compared, on gfx1010 wave64", title)
    );
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_place() {
    for (text, message) in [
        (
            after() + &before(),
            "after:5:1: error: old/a.nir on gfx1010 wave64 is listed above with other figures",
        ),
        (
            after() + "{\"path\":\"d",
            "after:5:1: error: this JSON object is cut short",
        ),
        (
            after().replace("220", "\"many\""),
            "after:3:1: error: `instructions` is not a whole number",
        ),
        (
            after().replace(".nir", ".spv"),
            "after: error: no shader or script here is also in before",
        ),
        ("PASS a.amber\n".into(), "after: error: no results here"),
    ] {
        let run = compare(&before(), &text, "");
        assert!(
            run.status == 1 && run.stdout.is_empty() && run.stderr.starts_with(message),
            "{run:?}"
        );
    }
}

#[test]
fn a_script_that_fails_is_named_and_in_no_total() {
    let folder = Folder::new();
    let results = |second: &str| {
        folder.write("a.amber", crate::run::GOOD);
        folder.write("b.amber", second);
        folder
            .shc("run --json --all-targets a.amber b.amber")
            .stdout
    };
    let before = results(crate::run::GOOD);
    let after = results(&crate::run::GOOD.replace("2 3\n", "7 3\n"));
    let executed = |line: &str| line.parse::<Value>().unwrap()["executed"].as_u64().unwrap();
    let sum: u64 = before.lines().take(10).map(executed).sum();
    let report = compare(&before, &after, "").stdout;
    assert!(
        report.starts_with("10 compared\n")
            && report.contains(&format!("executed {sum:18} {sum:12}")),
        "{report}"
    );
    assert!(
        report.contains("No longer passing (10):\n  b.amber on gfx1010 wave32\n"),
        "{report}"
    );
}

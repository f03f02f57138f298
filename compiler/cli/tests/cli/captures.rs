//! Captures: compiling them again, `shc profile`, and `shc compare` on them.

use crate::Folder;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use std::path::PathBuf;

/// What the driver wrote in version 1 of the format: a compute pipeline with a name, a graphics
/// pipeline, and one that does not fit its layout.
const STORED: &str = "../../tests/releases/capture-1";
const COMPUTE: &str = "fa10916b88d7665f";
const GRAPHICS: &str = "f0434603e2e29145";
const MISFIT: &str = "81313d01e5a3133a";

impl Folder {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Copies the stored capture, but for the files whose paths have `without` in them.
    fn copy_capture(&self, name: &str, without: &[&str]) {
        for entry in walkdir::WalkDir::new(STORED) {
            let from = entry.unwrap().into_path();
            let to = self.path(name).join(from.strip_prefix(STORED).unwrap());
            if from.is_dir() {
                std::fs::create_dir(to).unwrap();
            } else if !without.iter().any(|it| from.to_str().unwrap().contains(it)) {
                std::fs::copy(from, to).unwrap();
            }
        }
    }

    fn write_run(&self, path: &str, events: &[Value]) {
        self.write(
            path,
            String::from_iter(events.iter().map(|it| format!("{it}\n"))),
        );
    }
}

fn start(target: &str) -> Value {
    json!({"event": "start", "target": target, "wave_size": 64, "build": ""})
}

fn create(pipeline: &str, stages: &[(&str, &str)]) -> Value {
    let stage = |(stage, code): &(&str, &str)| json!({"stage": stage, "wave_size": 64, "code": code, "statistics": {"vgprs": 7, "waves": 16}});
    json!({"event": "create", "pipeline": pipeline, "stages": Vec::from_iter(stages.iter().map(stage))})
}

fn work(stage: &str, cycles: u64) -> Value {
    json!({"stage": stage, "invocations": 1, "executed": cycles / 10, "cycles": cycles})
}

/// Two dispatches of 100 cycles each, and a draw of 100 cycles and these.
fn frame(target: &str, fragment_cycles: u64) -> Vec<Value> {
    let stages = [work("compute", 100)];
    let dispatch =
        json!({"event": "dispatch", "pipeline": COMPUTE, "groups": [1, 1, 1], "stages": stages});
    let stages = [work("vertex", 100), work("fragment", fragment_cycles)];
    vec![
        start(target),
        create(COMPUTE, &[("compute", COMPUTE)]),
        create(GRAPHICS, &[("vertex", COMPUTE), ("fragment", COMPUTE)]),
        json!({"event": "name", "of": GRAPHICS, "name": "sky\n\u{1b}box"}),
        dispatch.clone(),
        json!({"event": "draw", "pipeline": GRAPHICS, "vertices": 3, "instances": 1, "stages": stages}),
        dispatch,
    ]
}

#[test]
fn a_capture_of_version_1_opens_whole_and_compiles_for_any_target() {
    let folder = Folder::new();
    folder.copy_capture("old", &[]);
    for (option, target) in [("", "gfx1030"), (" --target gfx900", "gfx900")] {
        let run = folder.shc(&format!("old --json --validate{option}"));
        let shader = |it: &Value| json!([it["path"], it["stage"], it["target"], it["name"]]);
        let path = |id| format!("old/pipelines/{id}.json");
        let mut shaders = Vec::from_iter(run.objects().iter().map(shader));
        shaders.sort_by_key(|it| it[1].to_string());
        let expected = [
            json!([path(COMPUTE), "compute", target, "count up"]),
            json!([path(GRAPHICS), "fragment", target, null]),
            json!([path(GRAPHICS), "vertex", target, null]),
        ];
        assert_eq!(shaders, expected);
        let refusal = format!("{}: error: in the compute shader: ", path(MISFIT));
        assert!(run.status == 1 && run.stderr.contains(&refusal), "{run:?}");
        assert!(run.stderr.ends_with("2 pipelines compiled, 1 failed\n"));
    }
    // The application gave specialization constant 7 the value 9, and put its output 32 bytes on.
    let run = folder.shc(&format!("old/pipelines/{COMPUTE}.json"));
    assert!(
        run.stdout.contains(" 9") && run.stdout.contains("0x20"),
        "{run:?}"
    );
    let profile = folder.shc("profile old --json").objects();
    let mut invocations = Vec::from_iter(profile.iter().map(|it| it["invocations"].as_u64()));
    invocations.sort();
    assert_eq!(invocations, [3, 8, 8].map(Some));
}

#[test]
fn verify_demands_the_bytes_that_the_run_names() {
    let folder = Folder::new();
    folder.copy_capture("new", &["runs/", GRAPHICS, MISFIT]);
    folder.shc("new --target gfx1100 -o code.bin");
    let code = shc_corpus::Id::of(&folder.read("code.bin")).to_string();
    folder.write_run(
        "new/runs/1.jsonl",
        &[start("gfx1100"), create(COMPUTE, &[("compute", &code)])],
    );
    let run = folder.shc("new --verify");
    let summary = "1 pipeline compiled to the same bytes, 0 failed\n";
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, "", summary));
    for (option, cause) in [
        (
            "--no-optimize",
            &*format!("differs from new/code/{code}.bin"),
        ),
        ("--wave 32", "the capture has no code of it for gfx1100-32"),
    ] {
        let run = folder.shc(&format!("new --verify {option}"));
        assert!(run.status == 1 && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn the_report_ranks_pipelines_by_their_share_of_the_cycles() {
    let folder = Folder::new();
    folder.copy_capture("new", &["runs/"]);
    folder.write_run("new/runs/1.jsonl", &frame("gfx1100", 500));
    let [graphics, compute] = [GRAPHICS, COMPUTE].map(|id| &id[..8]);
    let report = format!(
        "\
gfx1100-64: 800 cycles in the timing model, from 3 draws and dispatches with 2 of 2 pipelines

 share       cycles     executed   calls  pipeline  most in    vgprs waves  name
 75.0%          600           60       1  {graphics}  fragment       7    16  sky  box
 25.0%          200           20       2  {compute}  compute        7    16
"
    );
    assert_eq!(folder.shc("profile new").stdout, report);
    let short = folder.shc("profile new --top 1").stdout;
    assert!(
        short.ends_with("box\n 25.0%          200 in 1 more\n"),
        "{short}"
    );

    // Runs add up, but only those of one configuration.
    folder.write_run("new/runs/2.jsonl", &frame("gfx1100", 100));
    folder.write_run("new/runs/3.jsonl", &frame("gfx900", 100));
    let both = folder.shc("profile new").stdout;
    assert!(
        both.starts_with("gfx1100-64: 1200 ") && both.contains("\ngfx900-64: 400 "),
        "{both}"
    );
    assert!(
        folder
            .shc("profile new --target gfx900")
            .stdout
            .starts_with("gfx900")
    );
    assert_eq!(folder.shc("profile new/runs/1.jsonl").stdout, report);
}

#[test]
fn compare_takes_captures_and_their_figures() {
    let folder = Folder::new();
    for (name, target, cycles) in [("before", "gfx1030", 500), ("after", "gfx1100", 400)] {
        folder.copy_capture(name, &["runs/", MISFIT]);
        folder.write_run(&format!("{name}/runs/1.jsonl"), &frame(target, cycles));
        folder.write(
            &format!("{name}.jsonl"),
            folder.shc(&format!("profile {name} --json")).stdout,
        );
    }
    let report = folder.shc("compare before after").stdout;
    let words = |start| {
        let line = report.lines().find(|line| line.starts_with(start));
        Vec::from_iter(line.expect(&report).split_whitespace()).join(" ")
    };
    assert_eq!(
        words("cycles"),
        "cycles (model) 800 700 -12.50% 1 0 -20.00%"
    );
    assert_eq!(words("vgprs"), "vgprs 21 21 0% 0 0 0%");
    assert!(
        report.contains(&format!("{GRAPHICS}.json, shader 2 (sky  box)")),
        "{report}"
    );
    assert_eq!(
        folder.shc("compare before.jsonl after.jsonl").stdout,
        report
    );

    // A second run into one folder doubles its sums, and the report says so.
    let warning = "Called another number of times";
    assert!(!report.contains(warning), "{report}");
    folder.write_run("after/runs/2.jsonl", &frame("gfx1100", 400));
    assert!(folder.shc("compare before after").stdout.contains(warning));
    let one_run = folder.shc("compare before after/runs/2.jsonl");
    assert_eq!(one_run.stdout, report);

    // The graphics pipeline requires wave64, so this has both sizes.
    folder.write("static.jsonl", folder.shc("before --json --wave 32").stdout);
    let report = folder.shc("compare before static.jsonl").stdout;
    assert!(
        report.starts_with("3 compared, from gfx1030 wave64 to gfx1030\n"),
        "{report}"
    );
}

#[test]
fn what_a_crash_leaves_whole_is_used() {
    let folder = Folder::new();
    folder.copy_capture("new", &["runs/", MISFIT]);
    folder.write_run("new/runs/1.jsonl", &frame("gfx1100", 500));
    let whole = folder.read("new/runs/1.jsonl");
    folder.write("new/runs/1.jsonl", &whole[..whole.len() - 9]);
    folder.write("new/pipelines/.tmpAbCdEf", "{\"stages\":");
    let warning =
        "new/runs/1.jsonl: warning: line 7 is left out, as it is cut short or malformed\n";
    let run = folder.shc("profile new");
    assert!(run.stdout.starts_with("gfx1100-64: 700 "), "{run:?}");
    assert_eq!((run.status, &*run.stderr), (0, warning));
    let run = folder.shc(". --json");
    assert_eq!((run.status, run.objects().len()), (0, 3));

    folder.write(&format!("new/pipelines/{GRAPHICS}.json"), "{\"stages\":");
    let run = folder.shc("new --json");
    assert_eq!((run.status, run.objects().len()), (1, 1));
    assert!(run.stderr.contains(&format!("{GRAPHICS}.json: error: ")));
}

#[test]
fn a_later_version_and_a_later_stage_are_refused_by_name() {
    let folder = Folder::new();
    folder.copy_capture("new", &[COMPUTE, MISFIT]);
    let path = &format!("new/pipelines/{GRAPHICS}.json");
    let text = String::from_utf8(folder.read(path)).unwrap();
    folder.write(path, text.replace("\"vertex\"", "\"ray_tracing\""));
    assert!(
        folder
            .shc("new")
            .stderr
            .contains("ray tracing shaders are not supported")
    );

    folder.write(
        "new/capture.json",
        r#"{"format": "shc capture", "version": 2, "more": 1}"#,
    );
    let refusal =
        "new: error: the capture is in version 2 of the format, but this shc reads up to 1\n";
    for command in ["new", path, "profile new", "compare new new"] {
        let run = folder.shc(command);
        assert_eq!((run.status, &*run.stderr), (1, refusal), "{command}");
    }
    let run = folder.shc("profile new/modules");
    assert!(run.status == 1 && run.stderr.contains("not a capture"));
}

#[test]
fn a_module_is_neither_overwritten_nor_compiled_when_damaged() {
    let folder = Folder::new();
    folder.copy_capture("new", &[GRAPHICS, MISFIT]);
    let recipe = folder.read(&format!("new/pipelines/{COMPUTE}.json"));
    let recipe: Value = serde_json::from_slice(&recipe).unwrap();
    let hash = recipe["stages"][0]["module"].as_str().unwrap();
    let module = &format!("new/modules/{hash}.spv");
    for output in [module, "new/capture.json"] {
        let run = folder.shc(&format!("new -o {output}"));
        assert!(run.status == 2 && run.stderr.contains("would replace"));
    }

    // The generator's number changes no code.
    let mut bytes = folder.read(module);
    bytes[8] ^= 1;
    folder.write(module, bytes);
    let run = folder.shc("new");
    assert!(run.status == 1 && run.stderr.contains("is damaged"));
}

#[test]
fn another_program_s_capture_json_leaves_a_folder_plain() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("other/pipelines")).unwrap();
    folder.write("other/capture.json", r#"{"frames": 3}"#);
    let shader = std::fs::read("../../corpora/compute.nir").unwrap();
    folder.write("other/pipelines/compute.nir", shader);
    let run = folder.shc("other --json");
    assert_eq!((run.status, run.objects().len()), (0, 1));
}

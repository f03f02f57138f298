//! `shc run`: what it prints, where, and its exit status.

use crate::Folder;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use std::process::Command;

pub const GOOD: &str = "SHADER compute index NIR
shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
impl main {
    block b0:
    32 %0 = @load_local_invocation_index
    32 %1 = load_const (0x00000004)
    32 %2 = imul %0, %1
    32 %3 = load_const (0x00000000)
    32 %4 = @vulkan_resource_index (%3) (desc_set=0, binding=0, desc_type=SSBO)
    @store_ssbo (%0, %4, %2) (wrmask=x, align_mul=4, align_offset=0)
}
END
BUFFER out DATA_TYPE uint32 SIZE 4 FILL 9
PIPELINE compute main
  ATTACH index
  BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN main 1 1 1
EXPECT out IDX 0 EQ 0 1 2 3
";

fn scripts() -> Folder {
    let folder = Folder::new();
    for name in ["mixed/a", "none"] {
        std::fs::create_dir_all(folder.0.path().join(name)).unwrap();
    }
    for (name, text) in [
        ("good.amber", GOOD.to_owned()),
        (
            "wave32.amber",
            GOOD.replace(
                "ATTACH index",
                "ATTACH index\nSUBGROUP index\nREQUIRED_SIZE 32\nEND",
            ),
        ),
        (
            "own.amber",
            GOOD.replace(
                "workgroup_size",
                "target: gfx1100\nwave_size: 32\nworkgroup_size",
            ),
        ),
        ("glsl.amber", GOOD.replace(" NIR", " GLSL")),
        ("binary.amber", "\u{3}\u{2}#\u{7}\0".to_owned()),
        ("mixed/a/wrong.amber", GOOD.replace("2 3\n", "7 3\n")),
        ("mixed/b.AMBER", GOOD.to_owned()),
        ("mixed/old.amber", "[compute shader]\n[test]\n".to_owned()),
        ("mixed/typo.amber", GOOD.replace("RUN main", "RUN mian")),
        ("none/notes.txt", String::new()),
    ] {
        folder.write(name, text);
    }
    folder
}

/// The status, the output and the diagnostics.
fn run(arguments: &str) -> (i32, String, String) {
    let done = scripts().shc(format!("run {arguments}").trim_end());
    (done.status, done.stdout, done.stderr)
}

fn objects(arguments: &str) -> Vec<Value> {
    run(&format!("--json {arguments}"))
        .1
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_pass_prints_only_the_count() {
    for arguments in [
        "good.amber",
        "good.amber --validate --no-optimize --max-vgprs 16 --max-sgprs 40",
        "good.amber --interleave 3 --inexact-transcendentals --threads 0",
        "--interpret good.amber",
        "--interpret=optimized good.amber",
        "--interpret=lowered good.amber",
    ] {
        assert_eq!(
            run(arguments),
            (0, "1 passed, 0 failed\n".into(), String::new()),
            "{arguments}"
        );
    }
    assert_eq!(
        run("--all-targets good.amber own.amber").1,
        "11 passed, 0 failed\n"
    );
}

#[test]
fn a_folder_is_searched_and_reported_in_order() {
    let (status, output, diagnostics) = run("mixed");
    assert_eq!(status, 1);
    assert_eq!(
        output,
        "FAIL mixed/a/wrong.amber on gfx1010-64\nSKIP mixed/old.amber: shc does not read VkScript\n\
         FAIL mixed/typo.amber\n1 passed, 2 failed, 1 skipped\n"
    );
    assert_eq!(
        diagnostics,
        "mixed/a/wrong.amber:20:25: error: `out` holds 2 at byte 8, expected 7
    EXPECT out IDX 0 EQ 0 1 7 3
                            ^
mixed/typo.amber:19:5: error: no pipeline named `mian` is declared above
    RUN mian 1 1 1
        ^\n"
    );
}

#[test]
fn bad_input_is_named_with_status_1() {
    for (arguments, cause) in [
        ("missing.amber good.amber", "missing.amber: error: "),
        ("none", "none: error: this folder holds no .amber file"),
        ("mixed/old.amber", "this is VkScript"),
        ("binary.amber", "binary.amber:1:1: error: expected SHADER"),
        (
            "good.amber --step-limit 2",
            "good.amber:19:1: error: the wave has not ended after 2 instructions",
        ),
    ] {
        let (status, _, diagnostics) = run(arguments);
        assert!(
            status == 1 && diagnostics.contains(cause),
            "{arguments}: status {status}: {diagnostics}"
        );
        assert!(!diagnostics.contains(|c: char| c.is_control() && c != '\n'));
    }
}

#[test]
fn standard_input_is_read_and_a_missing_tool_is_named_with_its_package() {
    let folder = scripts();
    let input = std::fs::File::open(folder.0.path().join("glsl.amber")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_shc"));
    let done = command
        .args(["run", "-"])
        .env("PATH", folder.0.path())
        .stdin(input)
        .output()
        .unwrap();
    let message = "<stdin>:1:16: error: glslangValidator is not on PATH; Debian's package glslang-tools has it";
    assert_eq!(
        (
            done.status.code(),
            String::from_utf8_lossy(&done.stderr).lines().next()
        ),
        (Some(1), Some(message))
    );
}

#[test]
fn bad_usage_has_status_2() {
    for arguments in [
        "",
        "--wave 16 -",
        "--target gfx803 -",
        "--target gfx900 --wave 32 -",
        "--all-targets --wave 32 -",
    ] {
        let (status, output, _) = run(arguments);
        assert_eq!((status, output.as_str()), (2, ""), "{arguments}");
    }
}

#[test]
fn skips_alone_are_no_success() {
    let (status, output, _) = run("--target gfx900 wave32.amber");
    assert_eq!(
        (status, output.lines().last()),
        (1, Some("0 passed, 0 failed, 1 skipped"))
    );
    assert_eq!(run("--target gfx900 wave32.amber good.amber").0, 0);
}

#[test]
fn json_is_one_object_a_line() {
    let all = objects("mixed");
    let column = |key: &str| {
        all.iter()
            .map(|object| object[key].clone())
            .collect::<Value>()
    };
    assert_eq!(
        column("path"),
        json!([
            "mixed/a/wrong.amber",
            "mixed/b.AMBER",
            "mixed/old.amber",
            "mixed/typo.amber"
        ])
    );
    assert_eq!(column("passed"), json!([false, true, false, false]));
    assert_eq!(column("skipped"), json!([false, false, true, false]));
    assert_eq!(column("target"), json!(["gfx1010", "gfx1010", null, null]));
    assert!(
        all[0]["messages"][0]
            .as_str()
            .unwrap()
            .contains("expected 7")
    );
}

#[test]
fn statistics_are_the_same_as_text_and_as_json() {
    let object = objects("good.amber").remove(0);
    let [executed, cycles] = ["executed", "cycles"].map(|key| object[key].as_u64().unwrap());
    assert!(0 < executed && executed < cycles);
    let line = format!(
        "PASS good.amber on gfx1010-64: {executed} instructions executed, {cycles} cycles (model)"
    );
    assert_eq!(
        run("--stats good.amber").1.lines().next(),
        Some(line.as_str())
    );
}

#[test]
fn the_configuration_comes_from_the_options_or_the_launch_header() {
    let config = |arguments| {
        objects(arguments)
            .iter()
            .map(|o| json!([o["target"], o["wave_size"]]))
            .collect::<Value>()
    };
    assert_eq!(
        config("own.amber good.amber"),
        json!([["gfx1100", 32], ["gfx1010", 64]])
    );
    assert_eq!(
        config("--target gfx1200 --wave 32 good.amber"),
        json!([["gfx1200", 32]])
    );
}

/// Draws the left of two pixels in red, and expects it to be green.
const DRAWS: &str = "SHADER vertex corners PASSTHROUGH
SHADER fragment red NIR
shader: MESA_SHADER_FRAGMENT
impl main {
    32x4 %0 = load_const (0x3f800000, 0, 0, 0x3f800000)
    @store_output (%0) (wrmask=xyzw, component=0, src_type=float32, io location=FRAG_RESULT_DATA0)
}
END
BUFFER frame FORMAT B8G8R8A8_UNORM
IMAGE other FORMAT R8_UNORM WIDTH 1 FILL 7
PIPELINE graphics main
  ATTACH corners
  ATTACH red
  FRAMEBUFFER_SIZE 2 1
  BIND BUFFER frame AS color LOCATION 0
END
RUN main DRAW_RECT POS 0 0 SIZE 1 1
EXPECT frame IDX 0 0 EQ_RGB 0 255 0
";

#[test]
fn a_framebuffer_is_saved_though_the_script_fails() {
    let folder = scripts();
    folder.write("draws.amber", DRAWS);
    let saved = |options: &str| {
        let done = folder.shc(&format!("run draws.amber --png out.png{options}"));
        assert_eq!(done.status, 1, "{}", done.stderr);
        let file = std::fs::read(folder.0.path().join("out.png")).unwrap();
        let decoder = png::Decoder::new(std::io::Cursor::new(file));
        let mut reader = decoder.read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    };
    assert_eq!(saved(""), [255, 0, 0, 255, 0, 0, 0, 0]);
    assert_eq!(saved(" --png-of other"), [7, 0, 0, 255]);
    for (arguments, cause) in [
        ("good.amber --png x.png", "draws to no colour attachment"),
        ("draws.amber --png x.png --png-of frames", "no image named"),
        ("mixed --png x.png", "takes one script"),
    ] {
        let done = folder.shc(&format!("run {arguments}"));
        assert!(
            done.status != 0 && done.stderr.contains(cause),
            "{}",
            done.stderr
        );
    }
}

#[test]
fn a_draw_has_statistics_and_a_trace_of_each_stage() {
    let folder = scripts();
    folder.write("draws.amber", DRAWS.replace("0 255 0", "255 0 0"));
    let output = |options: &str| {
        let done = folder.shc(&format!("run draws.amber {options}"));
        assert_eq!(done.status, 0, "{}", done.stderr);
        done.stdout
    };
    let figures: Value = serde_json::from_str(&output("--json")).unwrap();
    assert!(figures["cycles"].as_u64().unwrap() > figures["executed"].as_u64().unwrap());
    assert!(output("--trace").contains("exp pos0"));
    assert!(output("--trace --trace-pixel 0,0").contains("exp mrt0"));
}

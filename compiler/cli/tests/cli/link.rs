//! `--link` and `--state`.

use crate::Folder;
use pretty_assertions::assert_eq;
use serde_json::Value;

/// Passes two components of its attribute on, at locations 2 and 7.
const VERTEX: &str = "shader: MESA_SHADER_VERTEX
impl main {
    block b0:
    32 %0 = @load_input (component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC0)
    32 %1 = @load_input (component=1, dest_type=float32, io location=VERT_ATTRIB_GENERIC0)
    @store_output (%0) (component=0, src_type=float32, io location=VARYING_SLOT_POS)
    @store_output (%0) (component=0, src_type=float32, io location=VARYING_SLOT_VAR2)
    @store_output (%1) (component=0, src_type=float32, io location=VARYING_SLOT_VAR7)
}
";

const FRAGMENT: &str = "shader: MESA_SHADER_FRAGMENT
impl main {
    block b0:
    32x2 %0 = @load_barycentric_pixel (interp_mode=smooth)
    32 %1 = @load_interpolated_input (%0) (component=0, dest_type=float32, io location=VARYING_SLOT_VAR7)
    @store_output (%1) (component=0, src_type=float32, io location=FRAG_RESULT_DATA0)
}
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.vert.nir", VERTEX);
    folder.write("a.frag.nir", FRAGMENT);
    folder
}

fn objects(folder: &Folder, arguments: &str) -> Vec<Value> {
    let run = folder.shc(&format!("--json --validate {arguments}"));
    assert_eq!(run.status, 0, "{run:?}");
    let lines = run.stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn bits(object: &Value, register: &str) -> u64 {
    let mut registers = object["registers"].as_array().unwrap().iter();
    let found = registers.find(|write| write["name"] == register);
    found.expect(register)["bits"].as_u64().unwrap()
}

#[test]
fn each_stage_has_an_object_with_its_share_of_the_registers() {
    let folder = folder();
    // The count of parameters is one more than its field, which starts at bit 1.
    for (option, parameters, source) in [("", 1, 0), (" --skip link", 2, 1)] {
        let stages = objects(&folder, &format!("--link a.frag.nir a.vert.nir{option}"));
        let [vertex, fragment] = &stages[..] else {
            panic!("{stages:?}");
        };
        assert_eq!(
            [&vertex["stage"], &vertex["path"]],
            ["vertex", "a.vert.nir"]
        );
        assert_eq!(
            [&fragment["stage"], &fragment["path"]],
            ["fragment", "a.frag.nir"]
        );
        assert_eq!(bits(vertex, "SPI_VS_OUT_CONFIG"), (parameters - 1) << 1);
        assert_eq!(bits(fragment, "SPI_PS_INPUT_CNTL_0"), source);
    }
}

#[test]
fn a_folder_is_linked_by_name() {
    let folder = folder();
    folder.write("depth.vert.nir", VERTEX);
    let stages = objects(&folder, "--link .");
    let paths: Vec<_> = stages.iter().map(|stage| &stage["path"]).collect();
    assert_eq!(paths, ["./a.vert.nir", "./a.frag.nir", "./depth.vert.nir"]);
    const NO_PARAMETERS: u64 = 1 << 7;
    assert_eq!(bits(&stages[2], "SPI_VS_OUT_CONFIG"), NO_PARAMETERS);
}

#[test]
fn stages_that_do_not_match_are_told_by_location() {
    let folder = folder();
    folder.write("b.frag.nir", FRAGMENT.replace("VAR7", "VAR9"));
    let run = folder.shc("--link a.vert.nir b.frag.nir");
    assert!(
        run.status == 1 && run.stderr.starts_with("b.frag.nir:5:"),
        "{run:?}"
    );
    for option in ["", " --skip link"] {
        let run = folder.shc(&format!("--link a.vert.nir b.frag.nir{option}"));
        assert!(
            run.status == 1 && run.stderr.contains("location 9"),
            "{run:?}"
        );
    }
    folder.write("lenient.json", r#"{"unmatched_inputs": "undefined"}"#);
    assert_eq!(
        objects(&folder, "--link a.vert.nir b.frag.nir --state lenient.json").len(),
        2
    );
}

#[test]
fn an_output_need_only_be_declared() {
    let folder = folder();
    folder.write(
        "a.vert.nir",
        VERTEX.replace("impl", "declared_outputs: 9.x:float32\nimpl"),
    );
    folder.write("a.frag.nir", FRAGMENT.replace("VAR7", "VAR9"));
    assert_eq!(objects(&folder, "--link .").len(), 2);
    const NO_PARAMETER: u64 = 1 << 5;
    let alone = objects(&folder, "--link . --skip link");
    assert_eq!(bits(&alone[1], "SPI_PS_INPUT_CNTL_0"), NO_PARAMETER);
}

#[test]
fn what_is_no_pipeline_is_refused() {
    let folder = folder();
    for (arguments, named) in [
        ("--link a.frag.nir", "one vertex shader"),
        ("--link a.vert.nir a.vert.nir", "[vertex, vertex]"),
        ("a.frag.nir --target gfx942", "gfx942"),
        ("a.frag.nir --emit hsaco", "HSA"),
        ("a.frag.nir --stage vertex", "not a vertex shader"),
    ] {
        let run = folder.shc(arguments);
        assert!(run.status == 1 && run.stderr.contains(named), "{run:?}");
    }
}

#[test]
fn the_manuals_state_decides_the_fetch_and_the_export() {
    let page = include_str!("../../../../docs/pipelines.md");
    let state = page
        .split("```")
        .find_map(|block| block.strip_prefix("json"))
        .unwrap();
    let folder = folder();
    let format_with = |state: &str| {
        folder.write("state.json", state);
        let stages = objects(&folder, "--link a.vert.nir a.frag.nir --state state.json");
        bits(&stages[1], "SPI_SHADER_COL_FORMAT")
    };
    const FOUR_HALVES: u64 = 4;
    const ONE_FLOAT: u64 = 1;
    assert_eq!(format_with(state), FOUR_HALVES);
    assert_eq!(
        format_with(&state.replace("R16G16B16A16_SFLOAT", "R32_SFLOAT")),
        ONE_FLOAT
    );

    let fetches_typed = |state: &str| {
        folder.write("state.json", state);
        folder
            .shc("a.vert.nir --state state.json")
            .stdout
            .contains("tbuffer_load")
    };
    assert!(!fetches_typed(state));
    assert!(fetches_typed(
        &state.replace("R32G32B32_SFLOAT", "R16G16_SNORM")
    ));
}

#[test]
fn no_command_writes_over_its_settings() {
    let folder = folder();
    folder.write("s.json", "{}");
    folder.write("a.amber", "");
    for arguments in [
        "a.frag.nir --state s.json -o s.json",
        "explain a.frag.nir --state s.json -o s.json",
        "explain a.frag.nir --abi s.json -o s.json",
        "reduce a.frag.nir --state s.json -o s.json -- true {}",
        "run a.amber --abi s.json --png s.json",
    ] {
        assert_eq!(folder.shc(arguments).status, 2, "{arguments}");
        assert_eq!(folder.read("s.json"), b"{}");
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn one_module_may_hold_both_stages() {
    let function = |name| {
        format!(
            "%{name} = OpFunction %void None %type\n%{name}_start = OpLabel\nOpReturn\nOpFunctionEnd\n"
        )
    };
    let start = "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %f \"shade\"\nOpEntryPoint Vertex %v \"main\"
        OpExecutionMode %f OriginUpperLeft\n%void = OpTypeVoid\n%type = OpTypeFunction %void\n";
    let folder = Folder::new();
    folder.write(
        "both.spvasm",
        start.to_owned() + &function("f") + &function("v"),
    );
    let stages = objects(&folder, "--link both.spvasm");
    let stages: Vec<_> = stages.iter().map(|object| &object["stage"]).collect();
    assert_eq!(stages, ["vertex", "fragment"]);
}

#[test]
fn a_wrong_state_is_named() {
    let folder = folder();
    for (state, named) in [
        (r#"{"samples": 3}"#, "not 3"),
        (r#"{"colours": []}"#, "`colours`"),
        (r#"{"colors": [{"format": "RGBA8"}]}"#, "`RGBA8`"),
        (
            r#"{"attributes": [{"location": 32, "format": "R8_UNORM"}]}"#,
            "location 32",
        ),
        (r#"{"version": 2}"#, "version 2"),
    ] {
        folder.write("state.json", state);
        let run = folder.shc("a.frag.nir --state state.json");
        assert!(run.status == 1 && run.stderr.contains(named), "{run:?}");
    }
}

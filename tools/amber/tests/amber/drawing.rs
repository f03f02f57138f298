//! Graphics pipelines: what their statements do, and which are refused or skipped.

use crate::refusals::assert_refused;
use crate::{messages, run_on};
use pretty_assertions::assert_eq;
use shc_amber::{Engine, Options, Report, Script};
use shc_isa::{Config, Target};

/// Opens a pipeline that draws red to a framebuffer of 4 by 2 pixels.
const RED: &str = "SHADER vertex corners PASSTHROUGH
SHADER fragment red NIR
shader: MESA_SHADER_FRAGMENT
impl main {
    32x4 %0 = load_const (0x3f800000, 0, 0, 0x3f800000)
    @store_output (%0) (wrmask=xyzw, component=0, src_type=float32, io location=FRAG_RESULT_DATA0)
}
END
BUFFER frame FORMAT B8G8R8A8_UNORM
BUFFER tests FORMAT D32_SFLOAT_S8_UINT
BUFFER left DATA_TYPE vec3<float> DATA 9 9 9  -1 -1 0.5  0 -1 0.5  -1 1 0.5  0 1 0.5 END
IMAGE samples FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 4 HEIGHT 2 SAMPLES 4
PIPELINE graphics draw
  ATTACH red
  ATTACH corners
  FRAMEBUFFER_SIZE 4 2
  BIND BUFFER frame AS color LOCATION 0
";

fn run(statements: &str) -> Report {
    let text = format!("{RED}{statements}");
    run_on(Config::default(), Engine::Simulator, &text)
}

#[track_caller]
fn passes(statements: &str) {
    let report = run(statements);
    assert!(
        report.passed(),
        "{:?} {:?}",
        report.skipped,
        messages(&report)
    );
}

#[test]
fn a_rectangle_is_in_pixels_and_a_clear_comes_before_it() {
    passes(
        "END\nCLEAR_COLOR draw 0 51 102 255\nCLEAR draw\nRUN draw DRAW_RECT POS 1 1 SIZE 2 1
        EXPECT frame IDX 1 1 SIZE 2 1 EQ_RGBA 255 0 0 255
        EXPECT frame IDX 0 0 SIZE 4 1 EQ_RGBA 0 51 102 255
        EXPECT frame IDX 16 EQ 102 51 0 255  0 0 255 255  0 0 255 255  102 51 0 255",
    );
    let wrong = run("END\nRUN draw DRAW_GRID POS 0 0 SIZE 3 2 CELLS 3 2
        EXPECT frame IDX 0 0 SIZE 4 2 EQ_RGB 255 0 0");
    assert_eq!(
        messages(&wrong),
        ["`frame` holds 0 0 0 at pixel 3, 0, expected 255 0 0; wrong pixels: 2"]
    );
}

#[test]
fn stencil_values_follow_the_depths_and_a_derived_pipeline_keeps_the_state() {
    passes(
        "VERTEX_DATA left LOCATION 0\nBIND BUFFER tests AS depth_stencil
        DEPTH\nWRITE on\nCOMPARE_OP less\nEND
        STENCIL front_and_back\nTEST on\nPASS_OP increment_and_wrap\nEND\nEND
        DERIVE_PIPELINE tested FROM draw\nDEPTH\nTEST on\nEND\nEND
        CLEAR_STENCIL draw 7\nCLEAR draw
        REPEAT 2\nRUN tested DRAW_ARRAY AS TRIANGLE_STRIP START_IDX 1\nEND
        EXPECT tests IDX 0 EQ 0.5 0.5 1 1
        EXPECT tests IDX 32 EQ 8 8 7 7",
    );
}

#[test]
fn a_picture_is_of_the_image_that_the_last_draw_resolved_to() {
    let text = format!(
        "{RED}BIND BUFFER samples AS color LOCATION 0\nBIND BUFFER frame AS resolve\nEND
        RUN draw DRAW_RECT POS 0 0 SIZE 1.5 1\nEXPECT samples IDX 0 0 EQ_RGB 255 0 0"
    );
    let script = Script::parse(&text).unwrap();
    let report = script.run(Config::default(), &Options::default());
    assert_eq!(messages(&report), [""; 0]);
    let picture = script.picture(&report, None).unwrap();
    assert_eq!([picture.width, picture.height], [4, 2]);
    assert_eq!(
        picture.bytes[..12],
        [255, 0, 0, 255, 128, 0, 0, 128, 0, 0, 0, 0]
    );
    let refusal = script.picture(&report, Some("left")).unwrap_err();
    assert!(refusal.contains("`left` has no pixels"), "{refusal}");
}

#[test]
fn what_is_lacking_is_skipped_by_name() {
    let reason = |config, engine, statements: &str| {
        let text = format!(
            "{RED}END\n{statements}\nRUN draw DRAW_RECT POS 0 0 SIZE 1 1\nEXPECT frame IDX 0 EQ 0"
        );
        run_on(config, engine, &text).skipped.unwrap().message
    };
    let usual = |statements| reason(Config::default(), Engine::Simulator, statements);
    assert_eq!(
        usual("IMAGE i FORMAT R8G8B8_SRGB WIDTH 1"),
        "no chip has images or texel buffers of R8G8B8_SRGB"
    );
    assert_eq!(
        usual("DEVICE_EXTENSION VK_EXT_depth_range_unrestricted"),
        "shc has no `VK_EXT_depth_range_unrestricted`"
    );
    assert!(
        usual("BUFFER b DATA_TYPE uint8 DATA 256 END\nIMAGE i FORMAT R8G8B8_SRGB WIDTH 1")
            .contains("no chip")
    );
    let without_graphics = Config::new(Target::Gfx942, 64).unwrap();
    assert_eq!(
        reason(without_graphics, Engine::Simulator, ""),
        "gfx942 has no graphics stages"
    );
    let hsa = Engine::CodeObject { preload: false };
    assert_eq!(
        reason(Config::default(), hsa, ""),
        "an HSA launch cannot draw"
    );
}

#[test]
fn mistakes_are_placed() {
    let in_pipeline = |statements: &str| format!("{RED}{statements}");
    let at_its_end = |statements: &str| in_pipeline(statements).replace("PIPELINE", "^PIPELINE");
    let cases = [
        ("^CLEAR add".into(), "needs a graphics pipeline"),
        ("IN_PIPELINE ^POLYGON_MODE line".into(), "needs a graphics"),
        ("SHADER fragment f ^PASSTHROUGH".into(), "only a vertex"),
        (in_pipeline("ATTACH ^add"), "no compute shader"),
        (in_pipeline("FRAMEBUFFER_SIZE ^0 1"), "cannot be 0"),
        (
            in_pipeline("BIND BUFFER frame AS ^depth_stencil"),
            "no format for",
        ),
        (
            in_pipeline("BIND BUFFER frame AS color LOCATION ^8"),
            "at most 7",
        ),
        (
            in_pipeline("^VERTEX_DATA left LOCATION 0 STRIDE 6"),
            "multiple of 4",
        ),
        (in_pipeline("^INDEX_DATA left"), "indices are integers"),
        (in_pipeline("BLEND\nCOLOR_OP ^multiply"), "one of add"),
        (
            at_its_end("BIND BUFFER frame AS color LOCATION 1\nEND"),
            "two attachments",
        ),
        (
            at_its_end("BIND BUFFER samples AS color LOCATION 1\nEND"),
            "count of samples",
        ),
        (
            at_its_end("BIND BUFFER samples AS resolve\nEND"),
            "several samples",
        ),
        (at_its_end("VIEW_MASK 2\nEND"), "needs a layer"),
        (
            at_its_end("BIND BUFFER samples AS color LOCATION 0\nFRAMEBUFFER_SIZE 5 2\nEND"),
            "it has 4 by 2 pixels",
        ),
        (in_pipeline("END\nRUN draw ^1 1 1"), "expected DRAW_RECT"),
        (
            in_pipeline("END\nRUN draw ^DRAW_ARRAY AS LINE_LIST"),
            "needs a COUNT",
        ),
        (
            in_pipeline("END\nRUN draw DRAW_ARRAY AS LINE_LIST ^INDEXED"),
            "no INDEX_DATA",
        ),
        (
            in_pipeline(
                "VERTEX_DATA left LOCATION 0\nEND\nRUN draw ^DRAW_ARRAY AS LINE_LIST COUNT 6",
            ),
            "past the 5 elements",
        ),
        (
            in_pipeline("END\nRUN draw ^DRAW_ARRAY AS LINE_LIST COUNT 5000 INSTANCE_COUNT 5000"),
            "at most 16777216 vertices",
        ),
    ];
    assert_refused(&cases.each_ref().map(|(text, cause)| (&**text, *cause)));
}

#[test]
fn a_fault_of_machine_code_is_placed() {
    for (header, cause) in [
        ("registers: b020", "a write such as"),
        ("registers: b020=0|rings.x", "a write such as"),
        ("vgprs: 4", "`registers:` or `code:`"),
        ("target: gfx900", "is code for gfx900"),
    ] {
        let text = format!(
            "SHADER vertex v MACHINE-CODE\n{header}\ncode:\nbf810000\nEND
            BUFFER b DATA_TYPE uint8 DATA 0 END\nPIPELINE graphics p\nATTACH v\nEND
            RUN p DRAW_ARRAY AS POINT_LIST COUNT 1\nEXPECT b IDX 0 EQ 0"
        );
        let failures = messages(&run_on(Config::default(), Engine::Simulator, &text));
        assert!(failures[0].contains(cause), "{failures:?}");
    }
}

/// No number in a script makes the runner panic.
#[test]
fn any_number_is_refused_or_drawn() {
    let statements = "VERTEX_DATA left LOCATION 0 OFFSET 12 STRIDE 12\nFRAMEBUFFER_SIZE 4 2
        BIND BUFFER frame AS color LOCATION 0 BASE_MIP_LEVEL 0\nVIEW_MASK 0\nLINE_WIDTH 1
        VIEWPORT 0 0 SIZE 4 2 MIN_DEPTH 0 MAX_DEPTH 1 INDEX 0\nEND\nCLEAR_DEPTH draw 1\nCLEAR draw
        RUN draw DRAW_ARRAY AS LINE_STRIP START_IDX 0 COUNT 2 START_INSTANCE 0 INSTANCE_COUNT 1
        RUN draw DRAW_GRID POS 0 0 SIZE 4 2 CELLS 1 1\nEXPECT frame IDX 0 0 EQ_RGB 255 0 0";
    let words: Vec<_> = statements.split_inclusive([' ', '\n']).collect();
    for place in (0..words.len()).filter(|&at| words[at].trim().parse::<u32>().is_ok()) {
        for number in ["0", "14", "4294967295", "-1e38"] {
            let mut changed = words.clone();
            let word = words[place].replace(words[place].trim(), number);
            changed[place] = &word;
            if let Ok(script) = Script::parse(&format!("{RED}{}", changed.concat())) {
                script.run(Config::default(), &Options::default());
            }
        }
    }
}

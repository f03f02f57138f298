//! A script that cannot be run gets its cause and its place, and never a panic.

use crate::ADD;
use pretty_assertions::assert_eq;
use shc_amber::{Engine, Options, Script};
use shc_isa::Config;

/// Each case is statements to follow `ADD`, with `^` before the word at fault, and a part of the
/// message.
#[track_caller]
pub fn assert_refused(cases: &[(&str, &str)]) {
    for (statements, cause) in cases {
        let statements = statements.replace("IN_PIPELINE ", "DERIVE_PIPELINE p FROM add\n");
        let text = format!("{ADD}{}", statements.replace('^', ""));
        let error = Script::parse(&text).expect_err(&statements);
        assert!(error.message.contains(cause), "{statements}: {error}");
        assert_eq!(
            error.offset,
            statements.find('^').map(|at| ADD.len() + at),
            "{statements}: {error}"
        );
    }
}

#[test]
fn vkscript_is_named() {
    let text = "# a test\n[compute shader]\nvoid main() {}\n\n[test]\ncompute 1 1 1\n";
    assert!(
        Script::parse(text)
            .unwrap_err()
            .message
            .contains("this is VkScript")
    );
    assert!(!shc_amber::is_vkscript(ADD));
}

#[test]
fn rays_are_named() {
    assert_refused(&[
        ("SHADER ^miss m GLSL", "ray-tracing"),
        ("PIPELINE ^raytracing r", "ray-tracing"),
        ("^ACCELERATION_STRUCTURE TOP_LEVEL t", "has no END"),
        (
            "ACCELERATION_STRUCTURE TOP_LEVEL t\nBOTTOM_LEVEL_INSTANCE ^b",
            "no bottom-level structure named `b`",
        ),
        (
            "ACCELERATION_STRUCTURE BOTTOM_LEVEL b\n^GEOMETRY AABBS\n0 0 0 1 1\nEND",
            "6 numbers",
        ),
        (
            "ACCELERATION_STRUCTURE BOTTOM_LEVEL b\nGEOMETRY AABBS\nEND\nGEOMETRY ^TRIANGLES",
            "not both",
        ),
    ]);
}

#[test]
fn the_rest_of_amberscript_is_named() {
    assert_refused(&[
        ("^STRUCT s", "`STRUCT` is not supported"),
        (
            "SHADER compute s GLSL ^FILE s.comp",
            "`FILE` is not supported",
        ),
        (
            "BUFFER b DATA_TYPE uint8 SIZE 1 ^FILE b.bin",
            "`FILE` is not supported",
        ),
        ("IN_PIPELINE ^SHADER_OPTIMIZATION add", "is not supported"),
        ("SHADER compute s ^HLSL", "expected GLSL, SPIRV-ASM"),
    ]);
}

#[test]
fn mistakes_are_placed() {
    assert_refused(&[
        ("# a comment^\rRUN add 1 1 1", "bare carriage return"),
        ("^\u{1b}[32mRUN add 1 1 1", "colour code"),
        ("^run add 1 1 1", "keywords are in upper case"),
        ("RUN ^sub 1 1 1", "no pipeline named `sub`"),
        ("RUN add 1 1^", "before the end of the line"),
        ("RUN add 1 1 1 ^1", "expected the end of the line"),
        ("RUN add ^-1 1 1", "expected a number of workgroups"),
        ("BUFFER ^ten DATA_TYPE uint8 DATA 1 END", "already a buffer"),
        (
            "BUFFER b DATA_TYPE ^vec5<float> SIZE 1 FILL 0",
            "expected a type",
        ),
        (
            "BUFFER b DATA_TYPE uint8 DATA 1 ^256 END",
            "does not fit in 8 bits",
        ),
        ("BUFFER b DATA_TYPE float DATA ^1,5 END", "not a number"),
        ("^BUFFER b DATA_TYPE uint8 DATA END", "cannot be empty"),
        ("^BUFFER b DATA_TYPE uint8 DATA 1 2", "has no END"),
        ("^SHADER compute s NIR\nimpl", "has no END"),
        ("SHADER compute s GLSL TARGET_ENV ^spv2.0", "an environment"),
        ("^PIPELINE compute p\nEND", "has no shader"),
        ("DERIVE_PIPELINE ^p FROM p\nEND", "from itself"),
        (
            "IN_PIPELINE BIND BUFFER ten AS ^storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 8",
            "no part of `ten`",
        ),
        (
            "IN_PIPELINE BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0 ^OFFSET 4",
            "for dynamic buffers",
        ),
        (
            "IN_PIPELINE SUBGROUP add\nREQUIRED_SIZE ^8",
            "32, 64, MIN or MAX",
        ),
        (
            "REPEAT 2\n^REPEAT 2",
            "expected RUN, EXPECT, COPY, CLEAR or END",
        ),
        (
            "COPY words TO ^ten",
            "`words` has 32 bytes, but `ten` has 4",
        ),
        (
            "EXPECT words EQ_BUFFER ^ten",
            "`words` has 32 bytes, but `ten` has 4",
        ),
        ("EXPECT words IDX 28 EQ 7 ^8", "lies at byte 32"),
        ("EXPECT words IDX 0 EQ^", "expected a value"),
        ("EXPECT words IDX 0 TOLERANCE 1 ^LT 7", "only with EQ"),
        ("EXPECT words IDX 0 TOLERANCE ^inf EQ 7", "a tolerance"),
    ]);
}

#[test]
fn a_script_that_cannot_fail_is_refused() {
    assert_refused(&[
        ("RUN add 1 1 1", "expects nothing"),
        (
            "RUN add 1 1 1\nREPEAT 0\nEXPECT ten IDX 0 EQ 10\nEND",
            "expects nothing",
        ),
        ("EXPECT ten IDX 0 EQ 10", "runs nothing"),
        ("RUN add 1 0 1\nEXPECT ten IDX 0 EQ 10", "runs nothing"),
    ]);
    assert!(Script::parse("").is_err());
}

#[test]
fn limits_are_stated() {
    assert_refused(&[
        (
            "BUFFER b DATA_TYPE mat4x4<double> ^SIZE 4000000000 FILL 0",
            "limit of 1024 MiB",
        ),
        (
            "^REPEAT 4000000000\nRUN add 1 1 1\nEND",
            "limit of 1000000 commands",
        ),
        ("RUN add 1 ^65536 1", "at most 65535"),
        (
            "BUFFER b DATA_TYPE uint32 SIZE 999 FILL 0\nIN_PIPELINE BIND BUFFER b AS ^push_constant",
            "at most",
        ),
    ]);
}

#[test]
fn any_mutation_ends_in_a_result_or_a_message() {
    let script = format!(
        "{ADD}BUFFER f DATA_TYPE vec3<float> STD140 SIZE 2 SERIES_FROM 0.5 INC_BY 1
        DERIVE_PIPELINE p FROM add\nATTACH add ENTRY_POINT main SPECIALIZE 1 AS float 2
        SUBGROUP add\nREQUIRED_SIZE MIN\nEND
        BIND BUFFER_ARRAY words f AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 4 8 DESCRIPTOR_RANGE 8 -1\nEND
        REPEAT 2\nRUN p 2 1 1\nCOPY f TO words\nEND
        EXPECT f IDX 4 TOLERANCE 1% 2 EQ 1.5 2.5 3.5\nEXPECT words EQ_BUFFER f\nEXPECT f RMSE_BUFFER f TOLERANCE 1\n"
    );
    let words: Vec<&str> = script.split_inclusive([' ', '\n']).collect();
    let odd = [
        "",
        "\n",
        "\\\n",
        "# ",
        "é",
        "0 ",
        "3 ",
        "31 ",
        "-1 ",
        "0x ",
        "4294967295 ",
        "99999999999999999999 ",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut options = Options::default();
    let mut ran = 0;
    options.engine = Engine::Interpreter;
    for _ in 0..5000 {
        let mut mutant = words.clone();
        for _ in 0..rng.usize(1..3) {
            let source = if rng.bool() { &words[..] } else { &odd };
            mutant[rng.usize(..words.len())] = source[rng.usize(..source.len())];
        }
        let text = mutant.concat();
        let errors =
            Script::parse(&text).map(|script| script.run(Config::default(), &options).failures);
        ran += usize::from(errors.is_ok());
        for error in errors.unwrap_or_else(|error| vec![error]) {
            assert!(error.render("script", &text).starts_with("script:"));
        }
    }
    assert!(ran > 500, "only {ran} mutants ran");
}

//! The languages of shaders, and the configurations that scripts choose.

use crate::{ADD, messages, run_on};
use pretty_assertions::assert_eq;
use shc_amber::{Engine, Script};
use shc_isa::{Config, Target};

/// A script whose one shader must leave `expected` in the first word of binding 0.
fn script(language: &str, shader: &str, attach: &str, expected: u32) -> String {
    format!(
        "SHADER compute s {language}\n{shader}\nEND
        BUFFER out DATA_TYPE uint32 DATA 0 END
        PIPELINE compute p\nATTACH s {attach}\nBIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 0\nEND
        RUN p 1 1 1\nEXPECT out IDX 0 EQ {expected}"
    )
}

/// Each failure's message, and the script from its place on.
fn failures(text: &str) -> Vec<(String, &str)> {
    let failures = run_on(Config::default(), Engine::Simulator, text)
        .failures
        .into_iter();
    failures
        .map(|failure| (failure.message, &text[failure.offset.unwrap()..]))
        .collect()
}

#[track_caller]
fn assert_fails(text: &str, cause: &str, place: &str) {
    let failures = failures(text);
    assert!(
        matches!(&failures[..], [(message, at)] if message.contains(cause) && at.starts_with(place)),
        "{failures:?}"
    );
}

/// Stores 42, as `llvm-mc` encodes it.
const MACHINE_CODE: &str = "target: gfx1010
wave_size: 64
args: set0=s0
workgroup_size: 1, 1, 1
shared_size: 0
scratch: 0
vgprs: 4
shared_vgprs: 0
float_mode: 0xc0
code:
be8103ff ffff8000  # s_mov_b32 s1, 0xffff8000
f4080100 fa000000  # s_load_dwordx4 s[4:7], s[0:1], 0
7e0002aa           # v_mov_b32 v0, 42
bf8cc07f           # s_waitcnt lgkmcnt(0)
e0700000 80010000  # buffer_store_dword v0, off, s[4:7], 0
bf810000           # s_endpgm";

#[test]
fn machine_code_runs_as_it_is() {
    let report = run_on(
        Config::default(),
        Engine::Simulator,
        &script("MACHINE-CODE", MACHINE_CODE, "", 42),
    );
    assert_eq!((report.failures, report.executed), (vec![], 6));
}

#[test]
fn faults_of_machine_code_are_placed() {
    let changed = |old, new| script("MACHINE-CODE", &MACHINE_CODE.replace(old, new), "", 42);
    assert_fails(&changed("bf8cc07f", ""), "before the wait", "RUN");
    assert_fails(
        &changed("7e0002aa", "7e0002ag"),
        "a hexadecimal word",
        "7e0002ag",
    );
    assert_fails(
        &changed("scratch:", "stack:"),
        "expected `target:`",
        "stack:",
    );
    assert_fails(
        &changed("set0=s0", "set0=s0 local_x=v3"),
        "would arrive in v0",
        "s MACHINE-CODE",
    );
    assert_fails(&changed("1, 1, 1", "1, 1"), "three sizes", "1, 1");
    assert_fails(&changed("gfx1010", "gfx803"), "gfx803", "gfx803");
    assert_fails(
        &changed("gfx1010", "gfx1030"),
        "cannot run on gfx1010-64",
        "s MACHINE-CODE",
    );
    let interpreted = run_on(Config::default(), Engine::Interpreter, &changed("", ""));
    assert_eq!(
        messages(&interpreted),
        ["the interpreter cannot run machine code"]
    );
}

#[test]
fn a_launch_header_gives_the_script_its_configuration() {
    let code = MACHINE_CODE
        .replace("gfx1010", "gfx1030")
        .replace("64", "32");
    let own = |text: &str| Script::parse(text).unwrap().own_config();
    assert_eq!(
        own(&script("MACHINE-CODE", &code, "", 42)),
        Config::new(Target::Gfx1030, 32).ok()
    );
    assert_eq!(
        own(&format!("{ADD}RUN add 1 1 1\nEXPECT ten IDX 0 EQ 10")),
        None
    );
}

#[test]
fn a_fault_in_nir_is_placed_in_the_script() {
    let text = format!(
        "{}RUN add 1 1 1\nEXPECT ten IDX 0 EQ 10",
        ADD.replace("iadd", "ifrob")
    );
    assert_fails(&text, "ifrob", "ifrob");
}

#[test]
fn a_required_subgroup_size_overrides_the_configuration() {
    let shader = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nimpl main {\nblock b0:
        32 %0 = @load_subgroup_size
        32 %1 = load_const (0x00000000)
        32 %2 = @vulkan_resource_index (%1) (desc_set=0, binding=0, desc_type=SSBO)
        @store_ssbo (%0, %2, %1) (wrmask=x, align_mul=4, align_offset=0)\n}";
    let run = |target, wave_size, size, expected| {
        let subgroup = format!(
            "\nSUBGROUP s\nFULLY_POPULATED on\nVARYING_SIZE off\nREQUIRED_SIZE {size}\nEND"
        );
        run_on(
            Config { target, wave_size },
            Engine::Simulator,
            &script("NIR", shader, &subgroup, expected),
        )
    };
    assert!(
        run(Target::Gfx1100, 64, "32", 32).passed() && run(Target::Gfx1100, 32, "MAX", 64).passed()
    );
    assert!(
        run(Target::Gfx1100, 64, "MIN", 32).passed() && run(Target::Gfx900, 64, "MIN", 64).passed()
    );
    let skipped = run(Target::Gfx900, 64, "32", 32);
    assert!(
        !skipped.passed()
            && skipped
                .skipped
                .unwrap()
                .message
                .contains("gfx900 has no wave32")
    );
}

/// The entry point `put` stores specialization constant 3, whose default is 7.
const MODULE: &str = "\
    07230203 00010000 00070000 0000000d 00000000 00020011 00000001 0003000e 00000000 00000001 0004000f 00000005
    00000001 00747570 00060010 00000001 00000011 00000001 00000001 00000001 00040047 00000002 00000001 00000003
    00030047 00000003 00000003 00050048 00000003 00000000 00000023 00000000 00040047 00000004 00000022 00000000
    00040047 00000004 00000021 00000000 00020013 00000005 00030021 00000006 00000005 00040015 00000007 00000020
    00000000 0003001e 00000003 00000007 00040020 00000008 00000002 00000003 00040020 00000009 00000002 00000007
    0004002b 00000007 0000000a 00000000 00040032 00000007 00000002 00000007 0004003b 00000008 00000004 00000002
    00050036 00000005 00000001 00000000 00000006 000200f8 0000000b 00050041 00000009 0000000c 00000004 0000000a
    0003003e 0000000c 00000002 000100fd 00010038";

#[test]
fn spirv_is_read_as_words_or_bytes_and_specialized() {
    let words = MODULE
        .split_whitespace()
        .map(|word| u32::from_str_radix(word, 16).unwrap());
    let bytes: String = words
        .flat_map(u32::to_le_bytes)
        .map(|byte| format!("{byte:#04x}, "))
        .collect();
    assert_eq!(failures(&script("SPIRV-HEX", MODULE, "", 7)), []);
    assert_eq!(
        failures(&script(
            "SPIRV-HEX",
            &bytes,
            "ENTRY_POINT put SPECIALIZE 3 AS uint32 9",
            9
        )),
        []
    );
    assert_fails(
        &script("SPIRV-HEX", MODULE, "ENTRY_POINT get", 7),
        "get",
        "s SPIRV-HEX",
    );
    assert_fails(
        &script("SPIRV-HEX", &MODULE[..62], "", 7),
        "",
        "s SPIRV-HEX",
    );
    assert_fails(
        &script("SPIRV-HEX", "03 02 23 07 00010000", "", 7),
        "a byte like those before it",
        "00010000",
    );
}

#[test]
#[ignore = "needs glslangValidator and spirv-as"]
fn source_goes_through_the_tools_and_their_faults_are_placed() {
    let glsl = "#version 450\nlayout(binding = 0) buffer Out { uint word; };\nvoid main() {\n  word = 5;\n}";
    assert_eq!(
        failures(&script("GLSL TARGET_ENV vulkan1.1spv1.4", glsl, "", 5)),
        []
    );
    assert_fails(
        &script("GLSL", &glsl.replace("word = 5", "wort = 5"), "", 5),
        "undeclared",
        "wort",
    );
    assert_fails(
        &script("SPIRV-ASM", "OpCapability Shader\nOpFrob", "", 5),
        "spirv-as",
        "OpFrob",
    );
}

//! `shc launch`, and code objects in the other commands.

use crate::Folder;
use pretty_assertions::assert_eq;

/// Adds its third argument to each dword of its second, and stores the sums in its first.
const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 2, 1, 1
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000004)
    32x3 %2 = @load_global_invocation_id
    32 %3 = imul %2.x, %1
    32 %4 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=SSBO)
    32 %5 = @load_ssbo (%4, %3) (align_mul=4, align_offset=0)
    32 %6 = @load_push_constant (%0) (base=0, range=4, align_mul=4, align_offset=0)
    32 %7 = iadd %5, %6
    32 %8 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
    @store_ssbo (%7, %8, %3) (wrmask=x, align_mul=4, align_offset=0)
}";

/// Stores its workgroup's id along y, from where a launch with a dispatch pointer leaves it.
const BARE: &str = "s_load_dwordx2 s[0:1], s[2:3], 0
v_mov_b32 v1, s5
s_waitcnt lgkmcnt(0)
global_store_dword v0, v1, s[0:1]
s_endpgm";

fn bytes(dwords: [u32; 4]) -> Vec<u8> {
    dwords.map(u32::to_le_bytes).concat()
}

fn with_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("add.nir", SHADER);
    folder.write("in", bytes([1, 2, 3, 4]));
    assert_eq!(
        folder
            .shc("add.nir --target gfx942 --emit hsaco -o add")
            .stderr,
        ""
    );
    folder
}

#[test]
fn a_shader_runs_as_an_object_and_as_a_listing() {
    let folder = with_kernel();
    for command in [
        "add.nir --target gfx1200 --wave 32 -o other.hsaco",
        "add.nir --target gfx942 --hsa --kernarg-preload --kernel-name sum -o preloaded.s",
        "disasm add -o add.s",
        "as add.s -o again",
        "check add other.hsaco preloaded.s",
    ] {
        let run = folder.shc(command);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{command}");
    }
    assert_eq!(folder.read("again"), folder.read("add"));
    for (kernel, addend) in ["add", "add.s", "other.hsaco", "preloaded.s --kernel sum"]
        .into_iter()
        .zip(10..)
    {
        let arguments = format!("--arg out:sums:16 --arg in:in u32:{addend}");
        assert_eq!(
            folder
                .shc(&format!(
                    "launch {kernel} --groups 2,1,1 --group-size 2 {arguments}"
                ))
                .stderr,
            ""
        );
        assert_eq!(
            folder.read("sums"),
            bytes([1, 2, 3, 4].map(|dword| dword + addend))
        );
    }
    let run = folder.shc("launch add --groups 1 --group-size 2 --first-group 1 --stats --arg inout:sums in:in i32:-1");
    assert!(run.stdout.contains(" instructions, "), "{run:?}");
    assert_eq!(folder.read("sums"), bytes([14, 15, 2, 3]));
}

#[test]
fn flags_give_a_bare_listing_its_launch_state() {
    let folder = Folder::new();
    folder.write("bare.s", BARE);
    let command = "launch bare.s --groups 1 --group-size 1 --first-group 0,7 --arg out:id:4";
    assert_eq!(
        folder
            .shc(&format!("{command} --set user_sgpr_dispatch_ptr=1"))
            .stderr,
        ""
    );
    assert_eq!(folder.read("id"), [7, 0, 0, 0]);
    let run = folder.shc(command);
    assert!(
        run.status == 1
            && run
                .stderr
                .starts_with("bare.s:1:1: error: an access of 8 bytes"),
        "{run:?}"
    );
}

#[test]
fn a_hazard_in_an_object_is_found() {
    let folder = Folder::new();
    folder.write("bare.s", BARE.replace("s_waitcnt lgkmcnt(0)", ""));
    assert_eq!(
        folder
            .shc("as bare.s --target gfx900 --emit hsaco -o bare")
            .status,
        0
    );
    let run = folder.shc("check bare");
    assert!(
        run.status == 1 && run.stderr.starts_with("bare:0x1") && run.stderr.contains("[wait]"),
        "{run:?}"
    );
}

#[test]
fn bad_input_touches_no_file() {
    let folder = with_kernel();
    folder.write("cut", &folder.read("add")[..700]);
    folder.write("kept", "as it was");
    folder.shc("disasm add -o add.s");
    let files = folder.file_count();
    for (rest, status, cause) in [
        ("add --arg inout:kept in:in", 1, "takes 3 arguments, not 2"),
        (
            "add --arg inout:kept out:new:4 u32:1 u32:2",
            1,
            "takes 3 arguments, not 4",
        ),
        (
            "add --arg inout:kept in:in u64:1",
            1,
            "argument 3 must be a value of 4 bytes",
        ),
        (
            "add --arg inout:kept u32:1 in:in",
            1,
            "argument 2 must be a buffer",
        ),
        ("add --arg inout:kept in:absent u32:1", 1, "absent: error:"),
        (
            "add --arg inout:kept out:nowhere/new:4 u32:1",
            1,
            "nowhere/new: error:",
        ),
        ("add --arg inout:kept out:./kept:4 u32:1", 2, "two outputs"),
        ("add --arg out:add:4 in:in u32:1", 2, "replace the input"),
        (
            "add --arg inout:kept in:in u32:4294967296",
            2,
            "from 0 to 4294967295",
        ),
        ("add --arg out:kept in:in u32:1", 2, "out:FILE:BYTES"),
        (
            "add --step-limit 3 --arg inout:kept in:in u32:1",
            1,
            "has not ended",
        ),
        (
            "add --lds 70000 --arg inout:kept in:in u32:1",
            1,
            "bytes of LDS",
        ),
        (
            "add --kernel other --arg inout:kept in:in u32:1",
            1,
            "no kernel `other`, only `main`",
        ),
        (
            "add --set ieee_mode=1 --arg inout:kept in:in u32:1",
            2,
            "`--set` is not for a code object",
        ),
        (
            "add --target gfx1100 --arg inout:kept in:in u32:1",
            1,
            "is for gfx942, not for gfx1100",
        ),
        (
            "add.s --target gfx900 --arg inout:kept in:in u32:1",
            1,
            "is for gfx942, not for gfx900",
        ),
        (
            "add --wave 32 --arg inout:kept in:in u32:1",
            1,
            "waves of 64 lanes",
        ),
        (
            "cut --arg inout:kept in:in u32:1",
            1,
            "the ELF file is damaged",
        ),
        ("in --arg inout:kept in:in u32:1", 1, "not assembly text"),
    ] {
        let run = folder.shc(&format!("launch --groups 2 --group-size 2 {rest}"));
        assert!(
            run.status == status && run.stderr.contains(cause),
            "{rest}: {run:?}"
        );
        assert_eq!(
            (folder.read("kept"), folder.file_count()),
            (b"as it was".into(), files),
            "{rest}"
        );
    }
    let run = folder.shc("launch add --groups 1 --group-size 4 --arg inout:kept in:in u32:1");
    assert!(
        run.stderr.contains("requires a workgroup size of 2,1,1"),
        "{run:?}"
    );
}

#[test]
#[ignore = "needs glslang-tools"]
fn push_constants_have_the_size_of_their_block() {
    let folder = Folder::new();
    for (unused, dwords) in [
        ("", 0),
        ("layout(row_major) mat2x3 m;", 6),
        ("mat2x3 m;", 7),
        ("vec3 v[2];", 7),
    ] {
        let shader = format!(
            "#version 450
            layout(local_size_x = 4) in;
            layout(push_constant) uniform Push {{ uint terms[4]; {unused} }};
            layout(binding = 0) buffer Data {{ uint data[]; }};
            void main() {{ data[gl_LocalInvocationID.x] = terms[3 - gl_LocalInvocationID.x] + data.length(); }}"
        );
        folder.write("a.comp", shader);
        assert_eq!(folder.shc("a.comp -o a.hsaco").stderr, "");
        let arguments = format!(
            "out:data:16 u32:10 u32:20 u32:30 u32:40{}",
            " f32:0".repeat(dwords)
        );
        assert_eq!(
            folder
                .shc(&format!(
                    "launch a.hsaco --groups 1 --group-size 4 --arg {arguments}"
                ))
                .stderr,
            ""
        );
        assert_eq!(folder.read("data"), bytes([44, 34, 24, 14]));
    }
}

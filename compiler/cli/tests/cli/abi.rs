//! `--abi` and `shc submit`.

use crate::Folder;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const SCRIPT: &str = "SHADER compute add NIR
shader: MESA_SHADER_COMPUTE
workgroup_size: 2, 1, 1
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000001)
    32 %2 = @load_local_invocation_index
    32 %3 = load_const (0x00000002)
    32 %4 = ishl %2, %3
    32 %5 = @vulkan_resource_index (%1) (desc_set=0, binding=0)
    32 %6 = @vulkan_resource_index (%0) (desc_set=0, binding=1)
    32 %7 = @vulkan_resource_index (%0) (desc_set=1, binding=0)
    32 %8 = @load_ssbo (%5, %4) (align_mul=4, align_offset=0)
    32 %9 = @load_ubo (%6, %4) (align_mul=4, align_offset=0)
    32 %10 = iadd %8, %9
    @store_ssbo (%10, %7, %4) (wrmask=x, align_mul=4, align_offset=0)
}
END
BUFFER a DATA_TYPE uint32 DATA 1 2 END
BUFFER b DATA_TYPE uint32 DATA 10 20 END
BUFFER c DATA_TYPE uint32 DATA 300 400 END
BUFFER sums DATA_TYPE uint32 SIZE 2 FILL 0
PIPELINE compute main
  ATTACH add
  BIND BUFFER_ARRAY a b AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER c AS uniform DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER sums AS storage DESCRIPTOR_SET 1 BINDING 0
END
RUN main 1 1 1
EXPECT sums IDX 0 EQ 310 420
";

/// The conventions that the manual shows.
fn shown() -> Vec<&'static str> {
    let blocks = include_str!("../../../../docs/conventions.md")
        .split("```json\n")
        .skip(1);
    blocks.filter_map(|rest| rest.split("```").next()).collect()
}

fn folder_with(abi: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("abi.json", abi);
    folder.write("add.amber", SCRIPT);
    folder.write(
        "add.nir",
        &SCRIPT[SCRIPT.find("shader:").unwrap()..SCRIPT.find("END").unwrap()],
    );
    folder
}

#[test]
fn the_conventions_of_the_manual_compile_and_run() {
    let args = [
        json!(["set_table=s[0:1]", "dynamic_address=s[4:5]", "local_x=v0"]),
        json!([
            "scratch=s[0:1]",
            "set0=s2",
            "push_address=s3",
            "scratch_offset=s4",
            "local_x=v0"
        ]),
    ];
    assert_eq!(shown().len(), args.len());
    for (abi, args) in shown().into_iter().zip(args) {
        let folder = folder_with(abi);
        let run = folder.shc("run add.amber --abi abi.json");
        assert_eq!((run.status, &*run.stderr), (0, ""), "{}", run.stdout);
        let figures: Value =
            serde_json::from_str(&folder.shc("add.nir --abi abi.json --json").stdout).unwrap();
        assert_eq!(figures["args"], args);
        let last = figures["registers"].as_array().unwrap().last().unwrap();
        assert_eq!(
            last,
            &json!({"name": "COMPUTE_DISPATCH_INITIATOR", "address": 0xb800, "bits": 1, "supplied": null})
        );
    }
}

#[test]
fn a_convention_reads_the_same_however_it_was_saved() {
    let clean = shown()[0];
    let listing = |abi: &[u8]| folder_with(abi).shc("add.nir --abi abi.json").stdout;
    let expected = listing(clean.as_bytes());
    assert!(expected.contains("s_endpgm"));
    for saved in [
        clean.replace('\n', "\r\n\r\n"),
        clean.to_uppercase(),
        format!("\u{feff}Our driver's {{ABI}}:\n\n{clean}"),
    ] {
        assert_eq!(listing(saved.as_bytes()), expected, "{saved}");
    }
}

#[test]
fn a_fault_in_a_convention_is_placed_or_named() {
    for (abi, message) in [
        (
            "{\n\"mood\": \"wgp\"}",
            "abi.json:2:6: error: unknown field `mood`",
        ),
        ("{\"mode\": \"simd\"}", "expected `cu` or `wgp`"),
        (
            "{\"args\": [\"set99=s0\"]}",
            "`set99` must name one of the 32 sets",
        ),
        ("{\"version\": 2}", "version 2"),
        (
            "{\"bindings\": [{\"set\": 3, \"binding\": 4}]}",
            "binding 4 of set 3 has no `offset`",
        ),
        (
            "{\"args\": [\"a=s[0:1]\", \"b=s1\"]}",
            "abi.json: error: `b=s1` shares a register",
        ),
        ("{\"bindings\": []}", "the layout has no binding 0 in set 0"),
        (
            r#"{"instances": {"root": 0, "index_and_mask": 8, "offset_and_flags": 12,
                "world_to_object": 16, "id": 60, "object_to_world": 80}}"#,
            "an instance's `id` overlaps its `world_to_object`",
        ),
        ("", "abi.json:1:1"),
    ] {
        let run = folder_with(abi).shc("add.nir --abi abi.json");
        assert!(
            run.status == 1 && run.stderr.contains(message),
            "{abi}: {run:?}"
        );
    }
}

/// A driver made of the keys of `--json` alone, for a wave32 shader that stores 7 times its index.
#[test]
fn the_registers_in_the_statistics_are_all_needed_and_are_enough() {
    let folder = Folder::new();
    folder.write(
        "seven.nir",
        "shader: MESA_SHADER_COMPUTE\ntarget: gfx1100\nwave_size: 32\nworkgroup_size: 40, 1, 1\nimpl main {\nblock b0:
        32 %0 = load_const (0)\n32 %1 = load_const (4)\n32 %2 = load_const (7)
        32 %3 = @load_local_invocation_index\n32 %4 = imul %3, %1\n32 %5 = imul %3, %2
        32 %6 = @vulkan_resource_index (%0) (desc_set=0, binding=0)
        @store_ssbo (%5, %6, %4) (align_mul=4, align_offset=0)\n}\n",
    );
    let figures: Value =
        serde_json::from_str(&folder.shc("seven.nir --json -o seven.bin").stdout).unwrap();
    let code = folder.read("seven.bin");
    let code: String = code
        .as_chunks()
        .0
        .iter()
        .map(|&word| format!(" {:x}", u32::from_le_bytes(word)))
        .collect();
    let write = |register: &Value| {
        let supplied = match register["supplied"].as_str() {
            Some("code_address[39:8]") => 0x100_0000,
            Some("set0[31:0]") => 0x4000,
            Some("end_group_x" | "end_group_y" | "end_group_z") => 1,
            _ => 0,
        };
        format!(
            "write {:x} {:x}\n",
            register["address"].as_u64().unwrap(),
            register["bits"].as_u64().unwrap() | supplied
        )
    };
    let writes: Vec<_> = figures["registers"]
        .as_array()
        .unwrap()
        .iter()
        .map(write)
        .collect();
    let submit = |writes: &[String], factor: u32| {
        let expected: String = (0..40)
            .map(|index| format!(" {:x}", factor * index))
            .collect();
        let zeros = " 0".repeat(40);
        let memory = format!("memory ffff800000004000 0 5 a0 30016fac\nmemory 500000000{zeros}");
        folder.write(
            "s.txt",
            format!(
                "A title\r\nTARGET gfx1100\ncode{code}\n{memory}\n{}expect 500000000{expected}\n",
                writes.concat()
            ),
        );
        folder.shc("submit s.txt")
    };
    assert_eq!(submit(&writes, 7).stdout, "40 words are as expected\n");
    assert!(
        submit(&writes, 8)
            .stderr
            .contains("word 1 is 00000007, not 00000008")
    );
    for left_out in 0..writes.len() {
        let rest = [&writes[..left_out], &writes[left_out + 1..]].concat();
        assert_eq!(submit(&rest, 7).status, 1, "without {}", writes[left_out]);
    }
}

#[test]
fn mutable_descriptors_serve_as_buffers() {
    let folder = folder_with(
        r#"{"bindings": [
            {"set": 0, "binding": 0, "kind": "mutable", "count": 2, "offset": 32},
            {"set": 0, "binding": 1, "kind": "mutable", "offset": 0},
            {"set": 1, "binding": 0, "kind": "mutable", "count": 0, "offset": 16}]}"#,
    );
    let stepped = "32 %11 = @vulkan_resource_index (%0) (desc_set=0, binding=0)
        32 %12 = @vulkan_resource_index (%0) (desc_set=0, binding=1)
        32x3 %15 = @load_workgroup_id
        1 %13 = ieq %15.x, %0
        32 %14 = bcsel %13, %11, %12
        32 %5 = @vulkan_resource_reindex (%14, %1)";
    let direct = "32 %5 = @vulkan_resource_index (%1) (desc_set=0, binding=0)";
    folder.write("stepped.amber", SCRIPT.replace(direct, stepped));
    let run = folder.shc("run add.amber stepped.amber --abi abi.json");
    assert!(run.stdout.ends_with("2 passed, 0 failed\n"), "{run:?}");
}
